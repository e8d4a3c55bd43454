"""A .pte or .bpte in ExecuTorch's runtime."""

import importlib
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from executorch.exir.tensor import get_scalar_type, stride_from_dim_order
from executorch.runtime import Runtime

from .protocol import Json, Trouble
from .pytorch import from_sample, from_torch, to_torch
from .runner import Feed, Output, Result, Tensor


def read_bundle(path: str) -> Any:
    """None unless the file is a .bpte."""
    with open(path, "rb") as file:
        if file.read(8)[4:6] != b"BP":
            return None
    serialize = importlib.import_module("executorch.devtools.bundled_program.serialize")
    return serialize.deserialize_from_flatbuffer_to_bundled_program(Path(path).read_bytes())


def from_bytes(data: bytes, record: Any, strides: Any) -> Any:
    dtype = get_scalar_type(record.scalar_type)
    if not data:
        return torch.empty(record.sizes, dtype=dtype)
    return torch.frombuffer(bytearray(data), dtype=dtype).as_strided(record.sizes, strides)


def bundled_value(value: Any) -> Any:
    if not hasattr(value, "sizes"):
        return next(iter(vars(value).values()))
    order = [dim if isinstance(dim, int) else dim[0] for dim in value.dim_order]
    return from_sample(from_bytes(value.data, value, stride_from_dim_order(value.sizes, order)))


def bundled_cases(bundle: Any, method: str) -> Iterator[tuple[str, list[Any]]]:
    for suite in bundle.method_test_suites:
        if suite.method_name == method:
            for number, case in enumerate(suite.test_cases, 1):
                yield f"bundled case {number}", [bundled_value(v.val) for v in case.inputs]


class Model:
    def __init__(self, file: Json) -> None:
        self.file, self.bundle = file, read_bundle(file["path"])
        runtime = Runtime.get()
        for backend in file["backends"]:
            if backend not in runtime.backend_registry.registered_backend_names:
                raise Trouble(
                    f"{file['label']} needs {backend}, which this Python's ExecuTorch was built "
                    "without: run it on its device, or compare a .pte that is lowered for XNNPACK"
                )
        if self.bundle:
            self.file = {**file, "path": str(Path(f"bundled-{file['side']}.pte").absolute())}
            Path(self.file["path"]).write_bytes(self.bundle.program)

    def load(self, program: Json, **options: Any) -> None:
        if self.file["data"]:
            options["data_path"] = self.file["data"][0]["path"]
        self.method = None
        self.program = Runtime.get().load_program(self.file["path"], **options)
        self.method = self.program.load_method(program["name"])

    def execute(self, program: Json, feed: Feed) -> Any:
        assert self.method
        # The method may keep pointers to them.
        self.inputs = [to_torch(feed.slots[each["slot"]], each) for each in program["inputs"]]
        return self.method.execute(self.inputs)

    def examples(self, program: Json) -> Iterator[tuple[str, list[Any]]]:
        if self.bundle:
            yield from bundled_cases(self.bundle, program["name"])

    def defaults(self, program: Json) -> Iterator[str]:
        yield from ()

    def call(self, program: Json, feed: Feed, fresh: bool) -> Iterator[Result]:
        if fresh:
            self.load(program)
        yield Result(
            [
                Output(name, "", from_torch(value))
                for name, value in zip(
                    program["outputs"], self.execute(program, feed), strict=False
                )
                if value is not None and not isinstance(value, str)
            ]
        )

    def layers(self, program: Json, feed: Feed) -> Iterator[tuple[str, Tensor]]:
        self.load(program, enable_etdump=True, debug_buffer_size=program["dump_bytes"])
        self.execute(program, feed)
        events, values = (Path(f"{name}-{self.file['side']}") for name in ("events", "values"))
        self.program.write_etdump_result_to_file(str(events), str(values))
        self.method = self.program = None
        serialize = importlib.import_module("executorch.devtools.etdump.serialize")
        logged: dict[str, list[Any]] = defaultdict(list)
        for run in serialize.deserialize_from_etdump_flatcc(events.read_bytes()).run_data:
            for event in filter(None, (event.debug_event for event in run.events or [])):
                entry = event.debug_entry
                records = entry.tensor_list.tensors if entry.tensor_list else [entry.tensor]
                logged[f"{event.chain_index}:{event.instruction_id}"] += filter(None, records)
        with values.open("rb") as file:
            for tensor in program["tensors"]:
                # A delegate logs its operands too, before its results.
                records = logged[tensor["instruction"]]
                if len(records) >= tensor["from_end"]:
                    record = records[-tensor["from_end"]]
                    size = get_scalar_type(record.scalar_type).itemsize
                    file.seek(record.offset)
                    data = file.read(torch.Size(record.sizes).numel() * size)
                    yield tensor["name"], from_torch(from_bytes(data, record, record.strides))
