"""What each fusion makes of a small graph, and what it has to leave, by ONNX Runtime."""

import numpy
import onnx
import pytest
from harness import apply_passes
from onnx import numpy_helper
from onnx_support import assert_same, parse, save

NUMBERS = {"one": 1, "two": 2, "three": 3, "half": 0.5, "eps": 0.25, "root2": 2**0.5}
NUMBERS |= {"near_root2": 1.41, "cubic": 0.044715, "slope": (2 / numpy.pi) ** 0.5}
SHAPES = {"row": [4], "row2": [4], "w": [4, 4], "k": [4, 4, 3], "column": [4, 1], "tall": [3, 4]}
INTS = {"at0": 0, "at1": 1, "back": -1, "by3": 3, "last": [-1], "i0": [0], "i1": [1], "i2": [2]}
INTS |= {"end": [2**63 - 1], "pads": [0, 0, 1, 0, 0, 1], "wide": [0, 0, 2, 0, 0, 2]}
WEIGHTS = {name: numpy.float32(number) for name, number in NUMBERS.items()}
WEIGHTS |= {name: numpy.int64(numbers) for name, numbers in INTS.items()}
WEIGHTS |= {
    name: numpy.random.default_rng(list(name.encode())).standard_normal(shape, numpy.float32)
    for name, shape in SHAPES.items()
}

ROOT = "s = Pow(d, two) v = ReduceMean(s, last) e = Add(v, eps) r = Sqrt(e)"
LAYER = f"m = ReduceMean(x, last) d = Sub(x, m) {ROOT} q = Div(d, r)"
RMS = f"d = Neg(x) {ROOT} i = Reciprocal(r) q = Mul(d, i) y = Mul(row, q)"
GELU = "d = Div(x, root2) e = Erf(d) g = Add(e, one) p = Mul(x, g) y = Mul(p, half)"
TANH = """c = Pow(x, three) t = Mul(c, cubic) s = Add(x, t) u = Mul(s, slope) h = Tanh(u)
    g = Add(one, h) p = Mul(x, half) y = Mul(p, g)"""
BRANCHES = """n = Size(row) c = Greater(n, at1) y = If(c) <
    then_branch = a () => (float[n, 4] t) <float own = {3}> {
        p = Mul(x, own) s = ReduceSum<keepdims=0>(x) deep = Less(s, own)
        t = If(deep) <then_branch = b () => (float[n, 4] u) { u = Neg(p) },
                      else_branch = c () => (float[n, 4] u) { u = Add(p, own) }>
    }, else_branch = d () => (float[n, 4] t) { t = Sin(x) }>"""
SAME = None
CASES = [
    ("fuse-layers", 18, "n, 4", f"{LAYER} p = Mul(q, row) y = Add(p, row2)", "LayerNormalization"),
    ("fuse-layers", 18, "4, 4", f"{LAYER} y = Mul(q, column)", "LayerNormalization Mul"),
    ("fuse-layers", 18, "4, n", f"{LAYER} y = Neg(q)", SAME),
    ("fuse-layers", 18, "n, 4", f"{LAYER} y = Neg(q)".replace("last", "i0"), SAME),
    ("fuse-layers", 23, "n, 4", RMS, "Neg RMSNormalization"),
    ("fuse-layers", 22, "n, 4", RMS, SAME),
    ("fuse-layers", 20, "n, 4", GELU, "Gelu"),
    ("fuse-layers", 20, "n, 4", TANH, "Gelu"),
    ("fuse-layers", 19, "n, 4", GELU, SAME),
    ("fuse-layers", 20, "n, 4", GELU.replace("root2", "near_root2"), SAME),
    ("fuse-conv-gemm", 18, "1, 4, n", "p = Pad(x, pads) y = Conv<pads=[0, 0]>(p, k)", "Conv"),
    ("fuse-conv-gemm", 18, "1, 4, n", "p = Pad(x, wide) y = Conv(p, k)", SAME),
    ("fuse-conv-gemm", 18, "n, 4, 5", "p = Pad(x, pads, one) y = Conv(p, k)", SAME),
    ("fuse-conv-gemm", 18, "n, 4, 6", "c = Conv(x, k) a = Sub(c, column) y = Div(a, two)", "Conv"),
    (
        "fuse-conv-gemm",
        18,
        "n, 4, 6",
        "c = ConvTranspose(x, k, row) y = Mul(column, c)",
        "ConvTranspose",
    ),
    ("fuse-conv-gemm", 18, "n, 4, 6", "c = Conv(x, k) y = Mul(c, row)", SAME),
    ("fuse-conv-gemm", 18, "n, 4", "m = MatMul(x, w) a = Add(row, m) y = Mul(a, row2)", "Gemm"),
    ("fuse-conv-gemm", 18, "n, 4", "m = Gemm<transB=1, alpha=2.0>(x, w) y = Mul(m, row)", "Gemm"),
    (
        "fuse-conv-gemm",
        18,
        "n, 2, 4",
        "m = MatMul(x, w) a = Add(m, row) y = Mul(a, row2)",
        "MatMul Add",
    ),
    ("fuse-conv-gemm", 18, "1, 4", "m = MatMul(x, w) y = Add(m, tall)", SAME),
    ("merge-slices", 18, "n, 4", "s = Slice(x, i1, last) y = Slice(s, i1, end)", "Slice"),
    ("merge-slices", 18, "n, 4", "s = Slice(x, i1, end) y = Slice(s, last, i0, i1, last)", "Slice"),
    ("merge-slices", 18, "n, 4", "s = Slice(x, i0, i2) y = Slice(s, i0, last)", SAME),
    (
        "merge-slices",
        18,
        "n, 4",
        "k2 = Shape<end=1>(x) s = Slice(x, i1, k2) y = Slice(s, i1, end)",
        SAME,
    ),
    ("merge-slices", 18, "9, n", "s = Slice(x, i1, last, i0, i2) y = Slice(s, i1, last)", "Slice"),
    (
        "merge-slices",
        18,
        "n, 4",
        "s = SplitToSequence<axis=1>(x, by3) y = SequenceAt(s, back)",
        "Split",
    ),
    (
        "merge-slices",
        18,
        "4, n",
        "s = SplitToSequence<keepdims=0>(x) a = SequenceAt(s, at1) y = Add(a, x)",
        "Gather Add",
    ),
    (
        "merge-slices",
        18,
        "4, n",
        "s = SplitToSequence(x, by3) y = ConcatFromSequence<axis=0>(s)",
        SAME,
    ),
    (
        "merge-slices",
        18,
        "4, n",
        "q = Squeeze(x) cuts = Constant<value_ints=[1, 3]>() s = SplitToSequence(q, cuts)"
        " a = SequenceAt(s, back) y = Flatten(a)",
        SAME,
    ),
    ("fold-branches", 18, "n, 4", BRANCHES, "Mul ReduceSum Less If"),
]


@pytest.mark.parametrize(("spec", "opset", "shape", "text", "left"), CASES, ids=range(len(CASES)))
def test_fusion(spec, opset, shape, text, left, tmp_path):
    unknown = ", ".join("?" * len(shape.split(",")))
    model = parse(f"g (float[{shape}] x) => (float[{unknown}] y) {{ {text} }}", opset)
    model.graph.initializer.extend(numpy_helper.from_array(v, k) for k, v in WEIGHTS.items())
    before, after = save(model, tmp_path / "before.onnx"), tmp_path / "after.onnx"
    assert apply_passes(before, [spec], after) == (left is not SAME)
    if left is not SAME:
        assert [node.op_type for node in onnx.load(after).graph.node] == left.split()
        for size in (1, 2, 5) if "Pad" in text else (0, 1, 2, 5):
            assert_same(before, after, {"n": size})
