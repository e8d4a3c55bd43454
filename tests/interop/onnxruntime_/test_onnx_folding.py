"""fold-constants, against the outputs that ONNX records for its node tests, and ONNX Runtime."""

import collections
import os
import pathlib
import re

import numpy
import onnx
import pytest
from harness import ask
from onnx import numpy_helper
from onnx_support import assert_same, parse, save

DATA = pathlib.Path(os.environ.get("ONNX_TESTDATA", "/usr/share/libonnx-testdata/data"))
EVALUATED = """Abs Add And Cast CastLike Ceil Clip Concat ConstantOfShape Cos CumSum Div Dropout
Equal Erf Exp Expand Flatten Floor Gather GatherElements Greater GreaterOrEqual Identity IsNaN Less
LessOrEqual Log MatMul Max Min Mod Mul Neg Not Or Pad Pow Range Reciprocal ReduceMax ReduceMean
ReduceMin ReduceProd ReduceSum Relu Reshape Round ScatterND Shape Sigmoid Sign Sin Size Slice Split
Sqrt Squeeze Sub Sum Tanh Tile Transpose Trilu Unsqueeze Where Xor""".split()
# bfloat16 is recorded as another dtype. The others are no tensors of numbers, or are random.
NOT_COMPARABLE = "BFLOAT16|sequence|_opt|STRING|training"


def recorded(path, kind, ports):
    for index, port in enumerate(ports):
        tensor = onnx.load_tensor(path.parent / "test_data_set_0" / f"{kind}_{index}.pb")
        tensor.name = port.name
        yield tensor


def fold(model, folder, spec="fold-constants"):
    (result,) = ask("run", save(model, folder / "in.onnx"), "-p", spec, "-o", folder / "out.onnx")
    return onnx.load(folder / "out.onnx"), result["notes"]


@pytest.mark.skipif(not DATA.exists(), reason="libonnx-testdata is not installed")
def test_node_tests_with_their_inputs_as_weights(tmp_path):
    folded, left = collections.Counter(), []
    for path in sorted(DATA.glob("node/*/model.onnx")):
        model = onnx.load(path)
        ops = {node.op_type for node in model.graph.node} - {"Constant"}
        if not ops or not ops <= set(EVALUATED) or re.search(NOT_COMPARABLE, path.parent.name):
            continue
        model.graph.initializer.extend(recorded(path, "input", model.graph.input))
        del model.graph.input[:]
        model.ir_version = max(model.ir_version, 4)
        after, _ = fold(model, tmp_path, "fold-constants max_growth=1000000")
        if after.graph.node:
            left.append(path.parent.name)
            continue
        weights = {weight.name: weight for weight in after.graph.initializer}
        for wanted in recorded(path, "output", model.graph.output):
            got, wanted = map(numpy_helper.to_array, (weights[wanted.name], wanted))
            if got.dtype.kind == "f":
                numpy.testing.assert_allclose(
                    got, wanted, 1e-3, 1e-6, strict=True, err_msg=str(path)
                )
            else:
                numpy.testing.assert_array_equal(got, wanted, strict=True, err_msg=str(path))
        folded.update([*ops, "all"])
    print(folded["all"], "folded; left:", *left)
    assert set(EVALUATED) <= set(folded)
    assert len(left) < folded["all"] / 10


def with_weights(text, **arrays):
    model = parse(text)
    model.graph.initializer.extend(numpy_helper.from_array(v, k) for k, v in arrays.items())
    return model


def operators(model):
    return [node.op_type for node in model.graph.node if node.op_type != "Constant"]


def test_large_weights_are_computed_block_by_block(tmp_path):
    random = numpy.random.default_rng(0)
    model = with_weights(
        """g (float[2, 700] x) => (float[2, 301] y) {
            t = Transpose(a)
            scaled = Mul(t, row)
            picked = Gather<axis=1>(b, places)
            both = Concat<axis=1>(scaled, picked)
            back = Constant<value_ints=[-1]>()
            far = Constant<value_ints=[-9999]>()
            first = Constant<value_ints=[0]>()
            flipped = Slice(both, back, far, first, back)
            w = Tanh(flipped)
            y = MatMul(x, w)
        }""",
        a=random.standard_normal((201, 700), numpy.float32),
        b=random.standard_normal((700, 400), numpy.float32),
        row=random.standard_normal(201, numpy.float32),
        places=random.integers(-400, 400, 100),
    )
    after, _ = fold(model, tmp_path)
    assert operators(after) == ["MatMul"]
    assert_same(model, after)


def test_growth_is_limited_but_a_large_step_on_the_way_is_not(tmp_path):
    model = parse(
        """g (float[300, 300] x) => (float[300, 300] y)
            <int64[2] sizes = {300, 300}, int64[1] from = {7}, int64[1] to = {8}> {
            ones = ConstantOfShape<value=float[1] {1}>(sizes)
            added = Add(x, ones)
            mask = Trilu(ones)
            row = Slice(mask, from, to)
            y = Mul(added, row)
        }"""
    )
    after, notes = fold(model, tmp_path)
    assert operators(after) == ["ConstantOfShape", "Add", "Mul"]
    assert len(notes) == 1 and "max_growth" in notes[0]
    assert_same(model, after)
    assert operators(fold(model, tmp_path, "fold-constants max_growth=360000")[0]) == ["Add", "Mul"]


def test_quantized_weights_stay_quantized(tmp_path):
    model = parse(
        """g (float[2, 2] x) => (float[2, 2] y)
            <int8[2, 2] p = {1, 2, 3, 4}, int8[2, 2] q = {5, 6, 7, 8}, float scale = {0.5}> {
            t = Transpose(p)
            wide = Cast<to=1>(t)
            a = Mul(wide, scale)
            b = DequantizeLinear(q, scale)
            h = MatMul(x, a)
            y = MatMul(h, b)
        }"""
    )
    after, _ = fold(model, tmp_path)
    assert operators(after) == operators(model)[1:]
    assert_same(model, after)


@pytest.mark.parametrize(
    ("call", "reason"),
    [
        ("Div(k, zero)", "no integer"),
        ("Mul(k, k)", "no integer"),
        ("Gather(k, k)", "outside its dim"),
    ],
)
def test_what_has_no_sure_result_is_left(call, reason, tmp_path):
    model = with_weights(
        f"g () => (int64[20000] y) <int64 zero = {{0}}> {{ y = {call} }}",
        k=numpy.array([1] * 19999 + [2**40]),
    )
    after, notes = fold(model, tmp_path)
    assert after == model and reason in notes[0]


@pytest.mark.parametrize("count", [2, 20000])
def test_half_floats_that_would_overflow_are_left(count, tmp_path):
    """ONNX Runtime keeps float32 between these operators."""
    model = with_weights(
        f"g (float16[{count}] x) => (float16[{count}] y)"
        "{ s = Mul(w, w) t = Mul(s, x) y = Div(t, w) }",
        w=numpy.array([1] * (count - 1) + [300], numpy.float16),
    )
    after, notes = fold(model, tmp_path)
    assert after == model and "float16" in notes[0]
