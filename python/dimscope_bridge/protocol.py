"""One request in, progress and one answer out. This file needs only the standard library."""

import importlib
import json
import os
import shlex
import sys
from pathlib import Path
from typing import Any

Json = dict[str, Any]
# Names in models and paths need not be UTF-8.
TEXT: Json = {"encoding": "utf-8", "errors": "surrogateescape"}


class Trouble(Exception):
    """Why there is no answer, in words for the user."""


def brief(error: BaseException) -> str:
    return " ".join(str(error.__cause__ or error).split())[:300] or type(error).__name__


def require(module: str, package: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise Trouble(
            f"{sys.executable} cannot import {module} ({brief(error)}): install it with "
            f"`{shlex.quote(sys.executable)} -m pip install {shlex.quote(package)}`, "
            "or name another Python (--python, python=PATH, $DIMSCOPE_PYTHON)"
        ) from error


def progress(label: str, done: int = 0, total: int = 0) -> None:
    Path("progress.new").write_text(f"{done} {total} {label}", **TEXT)
    os.replace("progress.new", "progress")


def answer(request: Json) -> Json:
    progress("Importing the frameworks")
    if request["job"] == "lower":
        require("executorch.exir", "executorch")
    else:
        for file in request["files"]:
            require(*RUNTIMES[file["format"]])
        require("numpy", "numpy")
    result: Json = importlib.import_module(f"dimscope_bridge.{request['job']}").answer(request)
    return result


RUNTIMES = {
    "pt2": ("torch", "torch"),
    "pte": ("executorch.runtime", "executorch"),
    "onnx": ("onnxruntime", "onnxruntime"),
}


def serve(folder: str) -> None:
    # From here on, no library can find anything in the user's folder, or leave anything there.
    os.chdir(folder)
    try:
        result = answer(json.loads(Path("request").read_text(**TEXT)))
    except Trouble as trouble:
        result = {"trouble": str(trouble)}
    except Exception as error:
        result = {"trouble": f"{sys.executable} failed: {type(error).__name__}: {brief(error)}"}
    Path("answer").write_text(json.dumps(result, ensure_ascii=False), **TEXT)
    # PyTorch takes seconds to shut down.
    os._exit(0)
