"""ONNX's own test models: a sixth of Debian's libonnx-testdata, or all under $ONNX_TESTDATA."""

import collections
import os
import pathlib

import onnx
import pytest
from harness import ask, run
from onnx_support import dtype_name

DATA = pathlib.Path(os.environ.get("ONNX_TESTDATA", "/usr/share/libonnx-testdata/data"))
MODELS = sorted(DATA.glob("*/*/model.onnx"))[:: 1 if "ONNX_TESTDATA" in os.environ else 6]
pytestmark = pytest.mark.skipif(not MODELS, reason="libonnx-testdata is not installed")


def recorded(path, kind, ports):
    """Yields each port that is a tensor, with its recorded value."""
    for index, port in enumerate(ports):
        if port.type.HasField("tensor_type"):
            yield port, onnx.load_tensor(path.parent / "test_data_set_0" / f"{kind}_{index}.pb")


def judge(path, model_file, counts):
    model = onnx.load(path)
    rows = ask("tensors", model_file, "--infer")
    rows = {row["name"]: row for row in rows if row["graph"] == rows[0]["graph"]}
    for port, tensor in recorded(path, "output", model.graph.output):
        row = rows.get(port.name, {"shape": None, "dtype": None})
        shape, wanted = row["shape"], list(tensor.dims)
        assert row["dtype"] in (None, dtype_name(port.type.tensor_type.elem_type)), path
        if shape is not None:
            assert len(shape) == len(wanted), path
            assert all(a == b for a, b in zip(shape, wanted, strict=True) if type(a) is int), path
        counts["resolved" if shape == wanted else "open"] += 1
        if shape != wanted:
            print("open:", path.parent.name, shape)


def test_each_saves_back_equal(tmp_path):
    for path in MODELS:
        run("run", path, "-o", tmp_path / "saved.onnx")
        assert onnx.load(tmp_path / "saved.onnx") == onnx.load(path), path


def test_no_inferred_shape_contradicts_the_recorded_output():
    counts = collections.Counter()
    for path in MODELS:
        judge(path, path, counts)
    print(len(MODELS), "models", counts)
    assert counts["resolved"] >= 0.7 * counts.total()


def test_nor_when_the_small_inputs_are_constants(tmp_path):
    """Most of these models take shapes and axes as inputs, which leaves their rules untried."""
    counts = collections.Counter()
    for path in MODELS:
        model = onnx.load(path)
        weights = {weight.name for weight in model.graph.initializer}
        inputs = [port for port in model.graph.input if port.name not in weights]
        small = [
            (port, tensor)
            for port, tensor in recorded(path, "input", inputs)
            if len(tensor.dims) <= 1 and tensor.data_type == port.type.tensor_type.elem_type
        ]
        for port, tensor in small:
            tensor.name = port.name
            model.graph.initializer.append(tensor)
        if small:
            onnx.save(model, tmp_path / "fed.onnx")
        judge(path, tmp_path / "fed.onnx" if small else path, counts)
    print(len(MODELS), "models", counts)
    assert counts["resolved"] >= 0.9 * counts.total()
