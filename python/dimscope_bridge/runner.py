"""What compare asks of a runtime, and the process that keeps a runtime's abort from ending ours."""

import faulthandler
import multiprocessing
import os
import re
import signal
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from .protocol import Json, Trouble, brief


class Tensor(NamedTuple):
    values: Any  # a NumPy array; float32 stands in for the floats that NumPy lacks
    dtype: str


class Output(NamedTuple):
    name: str
    key: str  # what callers know it by, or ""
    tensor: Tensor


@dataclass
class Feed:
    slots: list[Any]  # the inputs of either model; a program's "inputs" say which it takes
    defaults: dict[str, Any] = field(default_factory=dict)


@dataclass
class Result:
    outputs: list[Output]
    # Each buffer and input, with its new contents if the call changed it.
    state: dict[str, Tensor | None] = field(default_factory=dict)


class Runner(Protocol):
    def examples(self, program: Json) -> Iterator[tuple[str, list[Any]]]:
        """The inputs that the file holds, each set with a label."""

    def defaults(self, program: Json) -> Iterator[str]:
        """The inputs that callers may leave out."""

    def call(self, program: Json, feed: Feed, fresh: bool) -> Iterator[Result]:
        """Unless `fresh`, with the state that the last call left."""

    def layers(self, program: Json, feed: Feed) -> Iterator[tuple[str, Tensor]]:
        """Those of the program's "tensors" that can be seen, as they are made."""


class Refusal(Exception):
    """The model did not run."""


class Abort(Refusal):
    """It took its process down."""


def serve(pipe: Connection, log: Path, open_model: Callable[[], Runner]) -> None:
    faulthandler.disable()
    os.dup2(os.open(log, os.O_WRONLY | os.O_CREAT | os.O_APPEND), 2)
    model = None
    while True:
        method, args = pipe.recv()
        os.ftruncate(2, 0)
        try:
            model = model or open_model()
            for item in getattr(model, method)(*args):
                pipe.send(item)
            pipe.send(None)
        except Trouble as trouble:
            pipe.send(trouble)
        except Exception as error:
            pipe.send(Refusal(logged_cause(log) or brief(error)))


def logged_cause(log: Path) -> str:
    """ExecuTorch raises only an error's number, and logs the rest after `[file.cpp:12]`."""
    lines = re.findall(r"^\[\w+\.(?:cpp|h):\d+\] (.*)", log.read_text(errors="replace"), re.M)
    causes = [
        line.strip()
        for line in lines
        if not re.search(r"cpuinfo|threadpool|^arg \d|^dim_order|^dtype|^\]|^\s*\d+,", line, re.I)
    ]
    return "; ".join(dict.fromkeys(causes[:1] + causes[-1:]))[:300]


class Worker:
    """A Runner in a process of its own, which is started again after an abort."""

    def __init__(self, file: Json, open_model: Callable[[Json], Runner]) -> None:
        self.file, self.open_model = file, open_model
        self.label: str = file["label"]
        self.log = Path(f"runtime-{id(self)}.log").absolute()
        self.process: Any = None

    def start(self) -> None:
        self.pipe, theirs = multiprocessing.Pipe()
        self.process = multiprocessing.get_context("fork").Process(
            target=serve, args=(theirs, self.log, lambda: self.open_model(self.file))
        )
        self.process.start()
        theirs.close()

    def stop(self) -> None:
        if self.process:
            self.process.kill()
            self.process.join()
            self.process = None

    def ask(self, method: str, *args: Any) -> Iterator[Any]:
        """What the Runner's method yields. Read it to its end, or else `stop`."""
        if not self.process:
            self.start()
        try:
            self.pipe.send((method, args))
            while (item := self.pipe.recv()) is not None:
                if isinstance(item, Exception):
                    raise item
                yield item
        except (EOFError, ConnectionError):
            self.process.join()
            code, self.process = self.process.exitcode, None
            how = signal.strsignal(-code) if code < 0 else f"exit status {code}"
            cause = logged_cause(self.log)
            raise Abort(f"the runtime aborted ({how}){cause and ': '}{cause}") from None
