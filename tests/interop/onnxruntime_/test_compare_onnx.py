"""dimscope compare, in this ONNX Runtime."""

import sys

import numpy
import onnx
import pytest
from harness import ask, run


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
    assert "inputs at batch=7\n" in compare(a, b, status=0)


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


def graph(path, text):
    header = '<ir_version: 8, opset_import: ["" : 18]>'
    onnx.save(onnx.parser.parse_model(f"{header}\ng {text}"), path)
    return path


def report(folder, a, b, *options, status):
    files = graph(folder / "a.onnx", a), graph(folder / "b.onnx", b)
    return ask("compare", *files, "--python", sys.executable, *options, status=status)


def faults(found):
    return {row["name"]: row["fault"] for row in found["outputs"] if not row["same"]}


def test_a_broadcast_from_one_is_tried(tmp_path):
    inputs = "(float[n, 3] x, float[m, 3] z) => (float[n, 3] y)"
    a = inputs + "{ a = Add(x, z) s = Shape(a) y = Expand(x, s) }"
    found = report(tmp_path, a, inputs + "{ y = Identity(x) }", status=1)
    assert faults(found) == {"y": "float32[2, 3] against float32[1, 3]"}


def test_an_input_with_a_default_is_fed(tmp_path):
    inputs = "(float[3] x, float[1] gain) => (float[3] y) <float[1] gain = {1}>"
    a, b = inputs + "{ y = Mul(x, gain) }", inputs + "{ y = Identity(x) }"
    assert list(faults(report(tmp_path, a, b, status=1))) == ["y"]


def test_renamed_and_added_inputs_and_outputs_are_differences(tmp_path):
    a = "(float[3] x) => (float[3] y) { y = Relu(x) }"
    b = "(float[3] w) => (float[3] y, float[3] z) { y = Relu(w) z = Neg(w) }"
    found = faults(report(tmp_path, a, b, status=1))
    assert list(found) == ["input x", "output z"] and "named w" in found["input x"]


@pytest.mark.parametrize(("axis", "status"), [(1, 0), (0, 1)])
def test_a_freed_batch_has_to_keep_its_rows_apart(tmp_path, axis, status):
    body = f"{{ y = Softmax<axis = {axis}>(x) }}"
    a, b = (f"(float[{n}, 3] x) => (float[{n}, 3] y) {body}" for n in (2, "n"))
    assert any("row by row" in trial for trial in report(tmp_path, a, b, status=status)["tried"])


def test_made_up_indices_reach_the_whole_table_and_no_further(tmp_path):
    lookup = "(int64[64] i) => (float[64] y) <float[5] t = {1, 2, 3, 4, %d}> { y = Gather(t, i) }"
    found = report(tmp_path, lookup % 5, lookup % 7, status=1)
    assert found["outputs"][0]["max_error"] == 2 and not found["notes"]


def test_the_users_inputs_give_the_numbers_that_numpy_does(tmp_path):
    x = numpy.array([-1, 2, 3], "float32")
    numpy.savez(tmp_path / "in.npz", x=x, label=x)
    numpy.save(tmp_path / "x.npy", x.astype(">f8"))
    a, b = (f"(float[3] x) => (float[3] y) {{ y = {op}(x) }}" for op in ("Identity", "Relu"))
    found = report(tmp_path, a, b, "--inputs", tmp_path / "in.npz", status=1)
    assert found["outputs"][0]["sqnr_db"] == pytest.approx(10 * numpy.log10(14 / 1))
    assert len(found["tried"]) == 1 and "passed over label" in found["notes"][0]
    assert report(tmp_path, a, b, "--input", f"x={tmp_path}/x.npy", "--sqnr", 11, status=0)["same"]


def test_pickled_inputs_are_not_loaded(tmp_path):
    a = model(tmp_path / "a.onnx", "y = Relu(x)")
    numpy.savez(tmp_path / "in.npz", x=numpy.array([print], object))
    options = "--python", sys.executable, "--inputs", tmp_path / "in.npz"
    assert "holds objects" in run("compare", a, a, *options, status=2).stderr


CHAIN = "(float[4, 4, 4] x) => (float[4, 4, 4] y) { p = Abs(x) %s y = Neg(r) }"


def test_layers_name_the_first_that_is_off_and_the_first_nan(tmp_path):
    a, b = CHAIN % "q = Exp(p) r = Log(q)", CHAIN % "q = Neg(p) r = Log(q)"
    found = report(tmp_path, a, b, "--layers", status=1)
    assert [row["name"] for row in found["layers"]] == ["p", "q", "r", "y"]
    assert (found["first"], found["first_non_finite"]) == ("q", "r")


def test_a_moved_permutation_is_allowed_for_and_a_wrong_one_is_not(tmp_path):
    a = CHAIN % "t = Transpose<perm = [1, 2, 0]>(p) s = Sin(t) r = Cos(s)"
    moved = CHAIN % "s = Sin(p) t = Transpose<perm = [1, 2, 0]>(s) r = Cos(t)"
    layers = report(tmp_path, a, moved, "--layers", status=0)["layers"]
    assert "s" in [row["name"] for row in layers]
    wrong = a.replace("1, 2, 0", "2, 0, 1")
    assert report(tmp_path, a, wrong, "--layers", status=1)["first"] == "t"
