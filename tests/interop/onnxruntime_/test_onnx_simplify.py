"""What simplify makes of sizes, reshapes and weights, with ONNX Runtime as the judge."""

import itertools

import onnx
import pytest
from harness import apply_passes, ask, models, run
from onnx_support import assert_same, evaluate, judge_inference, parse, save

SIZES = """
    zero = Constant<value_int = 0>()
    one = Constant<value_int = 1>()
    front = Constant<value_ints = [0]>()
    r = Relu(x)
    shape = Shape(r)
    n0 = Gather(shape, zero)
    m0 = Gather(shape, one)
    n1 = Unsqueeze(n0, front)
    m1 = Unsqueeze(m0, front)
"""
# By name: the opset, the result's rank, what follows SIZES, and the operators that are left.
CASES = {
    "dims_are_copied": (
        13,
        4,
        """k = Constant<value_ints = [2, 3]>()
           t = Concat<axis = 0>(n1, m1, k)
           y = Reshape(r, t)""",
        "Relu Reshape",
    ),
    "one_dim_is_left_open": (
        13,
        2,
        """k = Constant<value_ints = [6]>()
           p0 = Mul(n0, m0)
           p = Unsqueeze(p0, front)
           t = Concat<axis = 0>(p, k)
           y = Reshape(r, t)""",
        "Relu Reshape",
    ),
    "no_open_dim_beside_one_that_may_be_empty": (
        18,
        3,
        """k = Constant<value_ints = [3]>()
           two = Constant<value_ints = [2]>()
           p = Mul(m1, two)
           t = Concat<axis = 0>(n1, p, k)
           y = Reshape<allowzero = 1>(r, t)""",
        "Concat Mul Relu Reshape Shape Shape",
    ),
    "swapped_dims_are_one_pick": (
        13,
        2,
        """t = Concat<axis = 0>(m1, n1)
           y = ConstantOfShape(t)""",
        "ConstantOfShape Gather Shape",
    ),
    "a_chain_is_one_reshape": (
        13,
        5,
        """k = Constant<value_ints = [0, 0, 2, 3]>()
           a = Reshape(r, k)
           b = Unsqueeze(a, front)
           c = Squeeze(b, front)
           last = Constant<value_ints = [4]>()
           y = Unsqueeze(c, last)""",
        "Relu Reshape",
    ),
    "reshapes_around_a_transpose": (
        18,
        4,
        """k = Constant<value_ints = [0, 0, 2, 3]>()
           a = Reshape(r, k)
           s = Sin(a)
           flat = Constant<value_ints = [-1, 2, 3]>()
           b = Reshape(s, flat)
           c = Transpose<perm = [0, 2, 1]>(b)
           tail = Constant<value_ints = [3, 2]>()
           t = Concat<axis = 0>(n1, m1, tail)
           y = Reshape<allowzero = 1>(c, t)""",
        "Relu Reshape Sin Transpose",
    ),
    "sizes_that_depend_on_data": (
        18,
        3,
        """found = NonZero(r)
           f = Cast<to = 1>(found)
           s = Shape(f)
           k = Constant<value_ints = [1]>()
           t = Concat<axis = 0>(s, k)
           y = Reshape(f, t)""",
        "Cast NonZero Relu Reshape",
    ),
    "zeros_and_ones": (
        13,
        3,
        """z = ConstantOfShape(shape)
           a = Add(z, r)
           ones = Constant<value = float[6] {1, 1, 1, 1, 1, 1}>()
           wide = Expand(ones, shape)
           y = Mul(a, wide)""",
        "Relu",
    ),
    "zeros_that_broadcast_stay": (
        13,
        3,
        """row = Constant<value_ints = [1]>()
           s = ReduceSum(r, row)
           z = ConstantOfShape(shape)
           y = Add(s, z)""",
        "Add ConstantOfShape ReduceSum Relu Shape",
    ),
    "short_chains": (
        13,
        3,
        """half = Cast<to = 10>(r)
           wide = Cast<to = 11>(half)
           back = Cast<to = 1>(wide)
           level = Constant<value_float = 0.5>()
           levels = Expand(level, shape)
           low = Less(back, levels)
           high = Not(low)
           w = Where(high, r, x)
           inner = Concat<axis = 1>(w, x)
           y = Concat<axis = -2>(r, inner)""",
        "Cast Cast Concat Less Relu Where",
    ),
    "a_state_of_zeros": (
        14,
        4,
        """w = Constant<value = float[1, 1, 6] {1, 2, 3, 4, 5, 6}>()
           u = Constant<value = float[1, 1, 1] {2}>()
           k = Constant<value_ints = [1]>()
           t = Concat<axis = 0>(k, m1, k)
           z = ConstantOfShape(t)
           y = RNN<hidden_size = 1>(r, w, u, "", "", z)""",
        "RNN Relu",
    ),
    "an_epsilon_stays": (
        13,
        3,
        """tiny = Constant<value_float = 1e-12>()
           y = Add(r, tiny)""",
        "Add Relu",
    ),
}


def operators(path):
    counts = ask("info", path)["graphs"][0]["ops"]
    names = [op.removeprefix("onnx.") for op, count in counts.items() for _ in range(count)]
    return " ".join(sorted(name for name in names if name != "Constant"))


def runs(model, sizes):
    try:
        return bool(evaluate(model, sizes))
    except Exception:  # ONNX Runtime's errors have no common base.
        return False


@pytest.mark.parametrize("name", CASES)
def test_fewer_nodes_compute_the_same_at_every_size(name, tmp_path):
    opset, rank, body, left = CASES[name]
    text = f"g (float[n, m, 6] x) => (float[{', '.join('?' * rank)}] y) {{ {SIZES} {body} }}"
    before, after = save(parse(text, opset), tmp_path / "before.onnx"), tmp_path / "after.onnx"
    apply_passes(before, ["simplify"], after)
    assert operators(after) == left
    points = [{"n": n, "m": m} for n, m in itertools.product((0, 1, 3), (0, 1, 4))]
    points = [sizes for sizes in points if runs(before, sizes)]
    assert len(points) >= 4
    for sizes in points:
        assert_same(before, after, sizes)


@pytest.mark.parametrize("path", models("onnx/*.onnx"), ids=lambda path: path.stem)
def test_each_fixture_computes_the_same(path, tmp_path):
    out = tmp_path / path.name
    (result,) = ask("run", path, "-p", "simplify", "-o", out)
    assert not [note for note in result["notes"] if "failed" in note or "stopped" in note]
    assert not ask("run", out, "-p", "simplify")[0]["changed"]
    assert_same(path, out, dict.fromkeys(ask("info", path)["symbols"], 32) | {"batch": 2})


# Of 5 cells the runtime makes 3 windows, and the loader 4.
MISCOUNTED = "p = MaxPool<ceil_mode = 1, kernel_shape = [2], strides = [2], pads = [1, 1]>"


def test_a_pool_that_the_loader_miscounts_keeps_its_operand_hidden(tmp_path):
    text = f"""g (float[1, 1, 5] x, float[1, 1, 3] z) => (float[1, 1, ?] y) {{
        one = Constant<value_ints = [1, 1, 1]>()
        sizes = Shape(x)
        target = Max(sizes, one)
        hidden = Reshape(x, target)
        {MISCOUNTED}(hidden)
        y = Sub(p, z)
    }}"""
    before, after = save(text, tmp_path / "before.onnx"), tmp_path / "after.onnx"
    (result,) = ask("run", before, "-p", "simplify", "-o", after)
    assert_same(before, after)
    assert any("would refuse the model" in note for note in result["notes"])


def test_a_size_at_which_the_loader_miscounts_a_pool_is_refused(tmp_path):
    text = f"""g (float[1, 1, n] x, float[1, 1, 3] z) => (float[1, 1, ?] y) {{
        {MISCOUNTED}(x)
        y = Sub(p, z)
    }}"""
    before, after = save(text, tmp_path / "before.onnx"), tmp_path / "after.onnx"
    assert runs(before, {"n": 5})
    assert not runs(parse(text.replace("1, n", "1, 5")), {})
    assert "opset 22" in run("run", before, "-p", "set-dim symbol=n value=5", status=2).stderr
    run("run", before, "-p", "set-dim symbol=n value=4", "-o", after)
    assert_same(before, after, {"n": 4})


def test_a_size_that_puts_a_0_beside_a_minus_1_is_refused(tmp_path):
    text = """g (float[n, 6] x) => (float[?, ?] y) <int64[1] two = {2}, int64[1] end = {99},
                                                    int64[2] target = {0, -1}> {
        rest = Slice(x, two, end)
        y = Reshape(rest, target)
    }"""
    before, after = save(text, tmp_path / "before.onnx"), tmp_path / "after.onnx"
    with pytest.raises(Exception, match="Product cannot be 0"):
        onnx.checker.check_model(parse(text.replace("[n,", "[2,")), full_check=True)
    assert "beside a size" in run("run", before, "-p", "set-dim symbol=n value=2", status=2).stderr
    run("run", before, "-p", "set-dim symbol=n value=3", "-o", after)
    assert_same(before, after, {"n": 3})


def test_a_stale_dtype_is_repaired(tmp_path):
    text = "g (float[2] x) => (float[2] y) <%s[2] c> { c = Relu(x) y = Neg(c) }"
    sound, stale = save(text % "float", tmp_path / "a.onnx"), tmp_path / "stale.onnx"
    stale.write_bytes(parse(text % "float16").SerializeToString())
    assert not runs(stale, {})
    apply_passes(stale, ["simplify"], tmp_path / "after.onnx")
    assert_same(sound, tmp_path / "after.onnx")


HASHED = """s = Shape<end = 1>(x) n = Cast<to = %d>(s) big = Constant<value = %s[1] {%d}>()
    seven = Constant<value = %s[1] {7}>() h = Mul(n, big) back = Div(h, big) r = Mod(back, seven)
    wide = Cast<to = 7>(r) y = ConstantOfShape(wide)"""
# Where the kernels, the loader and plain arithmetic part ways. The rank is that of y.
DISPUTED = [
    *(
        (
            1,
            f'p = {pool}<auto_pad = "SAME_UPPER", kernel_shape = [3], dilations = [2]>(x)'
            " s = Shape(p) y = Cast<to = 1>(s)",
        )
        for pool in ("MaxPool", "AveragePool", "LpPool")
    ),
    (
        1,
        "one = Constant<value_int = 1>() parts = SplitToSequence<axis = 1, keepdims = 0>(x, one)"
        " part = SequenceAt(parts, one) s = Shape(part) y = Cast<to = 1>(s)",
    ),
    (
        4,
        "to = Constant<value_ints = [0, 16, 1]>() signal = Reshape(x, to)"
        " four = Constant<value_int = 4>() z = STFT(signal, four, , four) y = Neg(z)",
    ),
    (1, HASHED % (6, "int32", 1103515245, "int32")),
    (1, HASHED % (7, "int64", 6364136223846793005, "int64")),
]


@pytest.mark.parametrize(("rank", "body"), DISPUTED, ids=lambda x: str(x)[:40])
def test_what_is_disputed_stays_as_it_runs(rank, body, tmp_path):
    text = f"g (float[n, 2, 8] x) => (float[{', '.join('?' * rank)}] y) {{ {body} }}"
    before, after = save(parse(text, 19), tmp_path / "before.onnx"), tmp_path / "after.onnx"
    for first in "simplify", "merge-slices", "set-dim symbol=n min=1":
        run("run", before, "-p", first, "-p", "infer-shapes", "-o", after)
        for size in 1, 3:
            assert_same(before, after, {"n": size})
            assert not judge_inference(after, [{"n": size}])["wrong"]
