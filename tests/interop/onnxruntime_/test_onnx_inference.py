"""Symbolic shapes, held against what ONNX Runtime computes at several sizes."""

import random

import pytest
from harness import ask, models
from onnx_support import judge_inference, parse, save

POINTS = [
    {"batch": 3, "seq": 11, "height": 40, "width": 56},
    {"batch": 2, "seq": 6, "height": 33, "width": 19},
]
IMAGE = "float[batch, 4, height, width] x"
TOKENS = "float[batch, seq, 8] x"


def ints(name, *numbers):
    listed = ", ".join(map(str, numbers))
    return f"{name} = Constant<value = int64[{len(numbers)}] {{{listed}}}>()\n"


def ones(name, *sizes):
    fill = f"{name} = ConstantOfShape<value = float[1] {{1}}>({name}_shape)\n"
    return ints(f"{name}_shape", *sizes) + fill


CASES = {
    "reshape copies a 0": (TOKENS, ints("s", 0, 0, 2, -1) + "y = Reshape(x, s)"),
    "reshape keeps a 0": ("float[0, 6] x", ints("s", 3, 0) + "y = Reshape<allowzero = 1>(x, s)"),
    "shape through where and expand": (
        TOKENS,
        ints("m", -1) + ints("one", 1) + "s = Shape<end = 2>(x) t = Concat<axis = 0>(s, m) "
        "e = Equal(t, m) w = Where(e, one, t) y = Expand(x, w)",
    ),
    "expand to a size that is a difference": (
        TOKENS,
        ints("m", -1) + ints("two", 2) + "n = Shape<start = 1, end = 2>(x) d = Sub(n, two) "
        "e = Equal(d, m) w = Where(e, two, d) y = Expand(m, w)",
    ),
    "shape through floats": (
        IMAGE,
        "s = Shape(x) f = Cast<to = 1>(s) k = Constant<value_floats = [1.0, 1.0, 1.5, 0.25]>() "
        "p = Mul(f, k) q = Floor(p) n = Cast<to = 7>(q) y = Resize(x, , , n) z = Resize(x, , k)",
    ),
    "padding to a multiple": (
        TOKENS,
        ints("four", 4) + ints("low", 0) + ints("axis", 1) + "n = Shape<start = 1, end = 2>(x) "
        "r = Mod(n, four) d = Sub(four, r) p = Concat<axis = 0>(low, d) y = Pad(x, p, , axis)",
    ),
    "range": (
        TOKENS,
        "s = Shape(x) i = Constant<value_int = 1>() k = Constant<value_int = 3>() "
        "n = Gather(s, i) y = Range(i, n, k) m = Neg(k) z = Range(n, i, m) a = ReduceProd(s) "
        "b = Reshape(x, a)",
    ),
    "uneven split": (TOKENS, "a, y = Split<axis = 1, num_outputs = 2>(x)"),
    "einsum": (
        TOKENS,
        'y = Einsum<equation = "...qd,...kd->...qk">(x, x) z = Einsum<equation = "cba">(x)',
    ),
    "recurrent": (
        TOKENS,
        ones("w", 2, 12, 8)
        + ones("r", 2, 12, 3)
        + 'y, h, c = LSTM<hidden_size = 3, direction = "bidirectional">(x, w, r)',
    ),
    "loop that keeps its shape": (
        TOKENS,
        "s = Shape(x) i = Constant<value_int = 1>() n = Gather(s, i) "
        "y, z = Loop<body = step (int64 k, bool c, a) => (d, b, e) "
        "{ d = Identity(c) b = Add(a, x) e = Neg(a) }>(n, , x)",
    ),
    "scan": (
        TOKENS,
        "y = Scan<num_scan_inputs = 1, scan_input_axes = [1], scan_output_axes = [2], "
        "body = step (a) => (b) { b = Relu(a) }>(x)",
    ),
    "if on a size": (
        TOKENS,
        ints("eight", 8) + "n = Shape<start = 2>(x) c = Equal(n, eight) "
        "y = If<then_branch = a () => (t) { t = Flatten(x) }, "
        "else_branch = b () => (e) { e = Relu(x) }>(c)",
    ),
    "sequence": (
        TOKENS,
        "s = SplitToSequence<axis = 1, keepdims = 0>(x) i = Constant<value_int = 1>() "
        "y = SequenceAt(s, i)",
    ),
    "com.microsoft": (
        TOKENS,
        ones("g", 8)
        + ones("w", 8, 24)
        + ones("b", 24)
        + "y, , , t = com.microsoft.SkipLayerNormalization(x, x, g) "
        "u = com.microsoft.BiasGelu(x, g) v = com.microsoft.FusedMatMul<transB = 1>(x, x) "
        "a = com.microsoft.Attention<num_heads = 2>(x, w, b) "
        "m, pk, pv = com.microsoft.MultiHeadAttention<num_heads = 2>(x, x, x)",
    ),
}


def assert_all_right(path):
    verdicts = judge_inference(path, POINTS)
    assert verdicts["right"]
    assert (verdicts["wrong"], verdicts["unknown"]) == ([], [])


@pytest.mark.parametrize("path", models("onnx/*.onnx"), ids=lambda path: path.name)
def test_exported_models(path):
    assert_all_right(path)


@pytest.mark.parametrize("name", CASES)
def test_case(name, tmp_path):
    inputs, body = CASES[name]
    assert_all_right(save(f"g ({inputs}) => (y) {{ {body} }}", tmp_path / "m.onnx"))


def test_random_windows(tmp_path):
    choose = random.Random(7)
    lines = []
    for i in range(60):
        kernel = [choose.randint(1, 4) for _ in range(2)]
        pads = [choose.randrange(kernel[k % 2]) for k in range(4)]
        window = f"kernel_shape = {kernel}, strides = {[choose.randint(1, 4) for _ in range(2)]}, "
        padding = choose.choice([f"pads = {pads}"] * 3 + ['auto_pad = "SAME_UPPER"'])
        dilated = f", dilations = [{choose.randint(1, 2)}, 1]" * padding.startswith("pads")
        lines += [
            ones(f"w{i}", 4, 2, *kernel),
            f"c{i} = Conv<group = 2, {window}{padding}{dilated}>(x, w{i})",
            f"t{i} = ConvTranspose<{window}{padding}{dilated}>(x, w{i})",
            f"y{i} = MaxPool<ceil_mode = {i % 2}, {window}pads = {pads}{dilated}>(x)",
        ]
    assert_all_right(save(f"g ({IMAGE}) => (y0) {{ {' '.join(lines)} }}", tmp_path / "m.onnx"))


def test_random_slices(tmp_path):
    choose = random.Random(7)
    bounds = [*range(-13, 14), -(2**63), 2**62]
    lines = [ints("axis", 1)]
    for i in range(300):
        lines += [
            ints(f"a{i}", choose.choice(bounds)),
            ints(f"b{i}", choose.choice(bounds)),
            ints(f"s{i}", choose.choice([1, 1, 2, 3, -1, -2])),
            f"y{i} = Slice(x, a{i}, b{i}, axis, s{i})",
        ]
    assert_all_right(save(f"g ({TOKENS}) => (y0) {{ {' '.join(lines)} }}", tmp_path / "m.onnx"))


def test_each_call_of_a_function_has_its_own_shape(tmp_path):
    model = parse(f"""g ({TOKENS}) => (y, z) {{
            y = local.Twice<along = 1>(x)
            z = local.Twice<along = 2>(y)
        }}
        <domain: "local", opset_import: ["" : 18]>
        Twice <along> (a) => (b) {{ b = Concat<axis: int = @along>(a, a) }}""")
    assert_all_right(save(model, tmp_path / "m.onnx"))


def test_what_a_loop_grows_is_not_guessed(tmp_path):
    path = save(
        f"""g ({TOKENS}, int64 n) => (y) {{
            y = Loop<body = step (int64 k, bool c, a) => (d, b) {{
                d = Identity(c) b = Concat<axis = 1>(a, x) }}>(n, , x)
        }}""",
        tmp_path / "m.onnx",
    )
    shapes = {row["name"]: row["shape"] for row in ask("tensors", path)}
    assert shapes["y"] == shapes["a"] == ["batch", None, 8]
