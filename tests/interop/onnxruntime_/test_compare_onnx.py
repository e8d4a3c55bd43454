"""dimscope compare, in this ONNX Runtime."""

import sys

import onnx
from harness import run


def model(path, body, shape="batch, 3"):
    header = '<ir_version: 8, opset_import: ["" : 18]>'
    graph = f"g (float[{shape}] x) => (float[{shape}] y) {{ {body} }}"
    onnx.save(onnx.parser.parse_model(f"{header}\n{graph}"), path)
    return path


def compare(a, b, *options, status):
    return run("compare", a, b, "--python", sys.executable, *options, status=status).stdout


def test_a_dynamic_dim_takes_the_size_that_the_other_model_fixes(tmp_path):
    a = model(tmp_path / "a.onnx", "y = Relu(x)")
    b = model(tmp_path / "b.onnx", "r = Relu(x) y = Relu(r)", shape="7, 3")
    assert "shape [7, 3]" in compare(a, b, status=0)


def test_the_largest_error_is_held_against_the_tolerance(tmp_path):
    a = model(tmp_path / "a.onnx", "y = Relu(x)")
    b = model(tmp_path / "b.onnx", "c = Constant<value_float = 0.5>() y = Max(x, c)")
    assert "y  largest error 0.5  DIFFERS" in compare(a, b, status=1)
    assert "y  largest error 0.5  same" in compare(a, b, "--atol", "0.6", status=0)


def test_nan_equals_only_nan(tmp_path):
    a = model(tmp_path / "a.onnx", "y = Sqrt(x)")
    b = model(tmp_path / "b.onnx", "r = Relu(x) y = Sqrt(r)")
    compare(a, a, status=0)
    assert "largest error inf" in compare(a, b, status=1)
