"""What `check` says of ONNX graphs. tests/interop holds its verdicts against ONNX Runtime."""

import pytest
from harness import ask


def check(tmp_path, opset, lines, *options):
    path = tmp_path / "model.dsg"
    path.write_text(
        f"dimscope 1\nprogram g onnx opset {opset}\ninput x: f32[n, 3]\n{lines}\noutput y\n"
    )
    return [row for row in ask("check", path, *options, status=None) if row["rule"] != "dead-code"]


@pytest.mark.parametrize(
    ("opset", "lines", "why", "fix"),
    [
        (13, "y: ? = onnx.Gelu(`0`: x)", "came with opset 20", "opset 20 or later"),
        (17, "y: ? = onnx.Rellu(`0`: x)", "no operator onnx.Rellu", "nearest name is onnx.Relu"),
        (17, "y: ? = onnx.FastGelu(`0`: x)", "no operator", "com.microsoft.FastGelu"),
        (13, "y: ? = onnx.Softmax(x, axes=1)", "no attribute 'axes'", "nearest name is 'axis'"),
        (13, "y: ? = onnx.Reshape(x, x, allowzero=1)", "no attribute", "opset 14"),
        (13, "y: ? = onnx.Reshape(x)", "needs the operand 'shape'", "Add the operand"),
        (13, "y: ? = onnx.Cast(x)", "needs the attribute 'to'", "Add the attribute"),
        (13, "input s: f32[2]\ny: ? = onnx.Upsample(x, s)", "withdrawn in opset 10", "opset 9"),
        (11, "input i: i64[3]\ny: ? = onnx.Min(i, i)", "does not take the int64", "opset 12"),
        (13, "y: ? = onnx.Softmax(x, axis=2)", "no dim 2", "Correct its arguments"),
        (13, "input z: f32[2]\ny: ? = onnx.Add(x, z)", "z: f32[2]", "Correct its arguments"),
        (13, "y: f16[n, 3] = onnx.Relu(x)", "stored as float16", "infer-shapes"),
        (13, "y = onnx.Mod(x, x)", "only with fmod=1", "Floor"),
        (99, "y = onnx.Relu(x)", "has opset 99", "earlier opset"),
    ],
)
def test_an_error_says_why_and_what_to_do(opset, lines, why, fix, tmp_path):
    (finding,) = check(tmp_path, opset, lines)
    assert finding["severity"] == "error"
    assert why in finding["message"] and fix in finding["fix"]


def test_a_false_declaration_is_a_note_and_causes_nothing_else(tmp_path):
    (finding,) = check(tmp_path, 18, "r: f32[n, 5] = onnx.Relu(x)\ny = onnx.Add(r, x)")
    assert (finding["rule"], finding["severity"]) == ("stored-shape", "note")


def test_a_missing_kernel_is_a_warning(tmp_path):
    (finding,) = check(tmp_path, 18, "input d: bf16[3]\ny = onnx.Abs(d)")
    assert (finding["rule"], finding["severity"]) == ("no-cpu-kernel", "warning")


@pytest.mark.parametrize(("sizes", "fails"), [("1,3", False), ("8,3", True)])
def test_a_given_size_is_held_against_a_baked_reshape(sizes, fails, tmp_path):
    lines = "constant s: i64[3] = [1, 3, 1]\ny = onnx.Reshape(x, s)"
    findings = check(tmp_path, 18, lines, "--input", f"x={sizes}")
    errors = [row["fix"] for row in findings if row["severity"] == "error"]
    assert ["detect-dynamic-dims" in fix for fix in errors] == [True] * fails
