"""An ONNX model in ONNX Runtime, with its optimizer off so that the file's own graph runs."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy
import onnxruntime

from .protocol import Json, Trouble, brief
from .runner import Feed, Output, Result, Tensor

# ONNX Runtime shows only outputs, and holds them all. So layers come in batches, a run each.
BATCH_BYTES, FIRST_BATCH, LARGEST_BATCH = 128 << 20, 16, 256
NOT_IN_NUMPY = ("bfloat", "float8", "float4", "int4", "int2")


def field(number: int, payload: bytes) -> bytes:
    head, length = [number << 3 | 2], len(payload)
    while length > 127:
        head.append(length & 127 | 128)
        length >>= 7
    return bytes([*head, length]) + payload


def more_outputs(names: list[str]) -> bytes:
    """A ModelProto with only graph.output[].name. Appended to a file, protobuf merges the two."""
    return field(7, b"".join(field(12, field(1, name.encode())) for name in names))


def tensor_of(values: Any) -> Tensor:
    values = numpy.asarray(values)
    return Tensor(values, str(values.dtype))


class Model:
    def __init__(self, file: Json) -> None:
        self.file = file
        self.session = self.open([])
        self.outputs = [output.name for output in self.session.get_outputs()]
        self.optional = [each.name for each in self.session.get_overridable_initializers()]

    def open(self, shown: list[str]) -> Any:
        path = Path(self.file["path"])
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.enable_cpu_mem_arena = False
        options.add_session_config_entry(
            "session.model_external_initializers_file_folder_path", str(path.parent)
        )
        onnxruntime.set_seed(0)
        shown = [name for name in shown if name not in self.outputs]
        model = path.read_bytes() + more_outputs(shown) if shown else str(path)
        try:
            return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
        except Exception as error:
            label = self.file["label"]
            raise Trouble(f"ONNX Runtime cannot load {label}: {brief(error)}") from error

    def inputs(self, program: Json, feed: Feed) -> dict[str, Any]:
        given = {name: feed.defaults[name] for name in self.optional if name in feed.defaults}
        for declared in program["inputs"]:
            value = feed.slots[declared["slot"]]
            if declared["dtype"] not in (None, "string"):
                value = value.astype(declared["dtype"], copy=False)
            given[declared["name"]] = value
        return given

    def examples(self, program: Json) -> Iterator[tuple[str, list[Any]]]:
        yield from ()

    def defaults(self, program: Json) -> Iterator[str]:
        yield from self.optional

    def call(self, program: Json, feed: Feed, fresh: bool) -> Iterator[Result]:
        if fresh and program["stateful"]:
            self.session = self.open([])
        outputs = []
        values = self.session.run(None, self.inputs(program, feed))
        for name, value in zip(self.outputs, values, strict=True):
            if isinstance(value, list):
                for i, item in enumerate(value):
                    item = list(item.values()) if isinstance(item, dict) else item
                    outputs.append(Output(f"{name}[{i}]", f"{name}[{i}]", tensor_of(item)))
            elif value is not None:
                outputs.append(Output(name, name, tensor_of(value)))
        yield Result(outputs)

    def fetch(self, names: list[str], inputs: dict[str, Any]) -> dict[str, Any]:
        session = self.open(names)
        types = {output.name: output.type for output in session.get_outputs()}
        names = [
            name
            for name in names
            if types[name].startswith("tensor") and not any(t in types[name] for t in NOT_IN_NUMPY)
        ]
        return dict(zip(names, session.run(names, inputs) if names else [], strict=True))

    def layers(self, program: Json, feed: Feed) -> Iterator[tuple[str, Tensor]]:
        inputs, waiting = self.inputs(program, feed), list(program["tensors"])
        # A tensor's "bytes" hold at other sizes, so each batch tells how far off they are.
        most, growth = FIRST_BATCH, 1.0
        while waiting:
            sums = numpy.cumsum([tensor["bytes"] for tensor in waiting[:most]])
            count = max(1, int(numpy.searchsorted(sums * growth, BATCH_BYTES)))
            values = self.fetch([tensor["name"] for tensor in waiting[:count]], inputs)
            growth = sum(value.nbytes for value in values.values()) / max(1, sums[count - 1])
            most, waiting = min(2 * most, LARGEST_BATCH), waiting[count:]
            for name in list(values):
                yield name, tensor_of(values.pop(name))
