"""Numbers and operators' names in patterns. tests/lua/api/patterns.lua has the rest."""

import pytest
from scripting import Bench

ONNX = """program model onnx opset 18
constant half: f32[] = [0.5]
constant cubic: f32[1] = [0.044715]
constant rough: f16[] = [0.044715]
constant halves: f32[2] = [0.5, 0.5]
constant flat: i64[2] = [1, -1]
input x: f32[2]
input h: f16[2]
input k: f32[]
a = onnx.Mul(x, half)
b = onnx.Mul(x, cubic)
c = onnx.Mul(h, rough)
d = onnx.Mul(x, halves)
e = onnx.Mul(x, k)
f = onnx.Reshape(x, flat)
g = onnx.LeakyRelu(x, alpha=0.10000000149011612)
output a, b, c, d, e, f, g
"""
ATEN = """constant two: f32[] = [2]
buffer moving: f32[] = [2]
input x: f32[2]
copy = aten.detach.default(two)
made = aten.scalar_tensor.default(2)
a = aten.mul.Tensor(x, 2.0)
b = aten.mul.Tensor(x, copy)
c = aten.mul.Tensor(x, made)
d = aten.mul.Tensor(x, moving)
e = aten.add_.Tensor(moving, 1)
f: f32[2] = mine.blur.default(x)
output a, b, c, d, f
"""


def search(pattern):
    return f"for _, root in graph:matches('{pattern}') do dimscope.note(root.name) end"


@pytest.mark.parametrize(
    ("graph", "pattern", "roots"),
    [
        (ONNX, "Mul(x, 0.5)", "a"),
        (ONNX, "Mul(x, 0.044715)", "bc"),
        (ONNX, "Mul(x, 0.044716)", "c"),
        (ONNX, "Mul(x, {0.5, 0.5})", "d"),
        (ONNX, "Mul(x, none)", ""),
        (ONNX, "Reshape(x, {1, -1})", "f"),
        (ONNX, "LeakyRelu{x, alpha = 0.1}", "g"),
        (ONNX, "Swish(x)", ""),
        (ATEN, "mul(x, 2)", "abc"),
        (ATEN, "Mul(x, 2)", ""),
        (ATEN, "blur(...)", "f"),
        (ATEN, "mine.sharpen.default(x)", ""),
    ],
    ids=lambda text: text[:24],
)
def test_what_matches(graph, pattern, roots, tmp_path):
    report, _ = Bench(tmp_path).load(graph).lua(search(pattern))
    assert report["notes"] == list(roots)


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        ("mul(x, sigmod(x))", "no operator 'sigmod'; did you mean sigmoid?"),
        ("Mull(x, y)", "did you mean Mul?"),
        ("cat({x, rellu(x)})", "did you mean relu?"),
        ("aten.relu(x)", "did you mean aten.relu.default?"),
        ("atem.relu.default(x)", "did you mean aten.relu.default?"),
        ("onnx.Sharpen(x)", "no operator 'onnx.Sharpen'"),
        ("emboss(x)", "give a custom one its full name"),
    ],
)
def test_a_misspelled_operator_is_refused(pattern, message, tmp_path):
    assert message in Bench(tmp_path).load(ATEN).failure(search(pattern))
