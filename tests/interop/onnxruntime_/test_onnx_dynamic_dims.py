"""Static ONNX models, made dynamic, against ONNX Runtime at other batch sizes."""

import numpy
import onnx
import pytest
from harness import ask, models, run
from onnx_support import evaluate, parse, save
from same_outputs import compare_onnx, run_onnx

BATCHED = ("batch_recommender", "batch_heads", "resnet", "vit")


@pytest.mark.parametrize(
    "path",
    [path for path in models("onnx/*.onnx") if path.name.split(".")[0] in BATCHED],
    ids=lambda path: path.name,
)
def test_other_batch_sizes(path, tmp_path):
    out = tmp_path / "out.onnx"
    run("run", path, "-p", "detect-dynamic-dims", "-o", out)
    onnx.checker.check_model(str(out), full_check=True)
    feed, outputs = run_onnx(str(path))
    shapes = {row["name"]: row["shape"] for row in ask("tensors", out) if row["kind"] == "input"}
    dims = {name: shape.index("batch") for name, shape in shapes.items() if "batch" in shape}
    batch = next(feed[name].shape[dim] for name, dim in dims.items())
    for picks in ([1], [batch - 1, 0, 1, 0, 0, 1, 1]):
        picked = feed | {name: feed[name].take(picks, dim) for name, dim in dims.items()}
        for name, got in run_onnx(str(out), picked)[1].items():
            wanted = outputs[name].reshape(batch, -1)[picks].reshape(-1, *got.shape[1:])
            numpy.testing.assert_allclose(got, wanted, rtol=1e-4, atol=1e-5, strict=True)


@pytest.mark.parametrize("path", models("onnx/*.onnx"), ids=lambda path: path.name)
def test_fold_shapes(path, tmp_path):
    out = tmp_path / "out.onnx"
    run("run", path, "-p", "fold-shapes", "-o", out)
    compare_onnx(str(path), str(out))
    assert not ask("run", out, "-p", "fold-shapes")[0]["changed"]


def filled(name, dtype, *sizes, kinds=3):
    """A constant whose rows differ, unless it has just one kind of element."""
    count = numpy.prod(sizes)
    numbers = ", ".join(str(1 + i * sizes[0] // count % kinds) for i in range(count))
    return f"{name} = Constant<value = {dtype}{list(sizes)} {{{numbers}}}>() "


ROWS = "sizes = Shape(x) zero = Constant<value_int = 0>() rows = Gather(sizes, zero) "
LSTM = filled("w", "float", 1, 8, 4) + filled("r", "float", 1, 8, 2)
LSTM += "steps = Transpose<perm = [1, 0, 2]>(x) "
INDICES = filled("i", "int64", 6, 3, 1) + filled("u", "float", 6, 3, 1)
ROTARY = filled("cache", "float", 8, 2)
# The batch size, what is done to x: float[batch, 3, 4], and the reason to refuse.
TIED_TO_THE_BATCH = [
    (6, INDICES + "y = ScatterElements<axis = 2>(x, i, u)", "fixed size"),
    (
        6,
        filled("i", "int64", 1, 3, 1)
        + filled("u", "float", 1, 3, 1)
        + "y = ScatterElements<axis = 2>(x, i, u)",
        "fixed number of rows",
    ),
    (6, LSTM + filled("n", "int32", 6) + "y = LSTM<hidden_size = 2>(steps, w, r, , n)", "fixed"),
    (1, LSTM + filled("n", "int32", 1) + "y = LSTM<hidden_size = 2>(steps, w, r, , n)", "fixed"),
    (
        6,
        ROTARY
        + filled("p", "int64", 6, 3)
        + "y = RotaryEmbedding<num_heads = 1>(x, cache, cache, p)",
        "fixed size",
    ),
    (6, "flat = Flatten(x) eye = EyeLike(flat) y = Add(flat, eye)", "EyeLike"),
    (6, "count = Size(x) real = Cast<to = 1>(count) y = Div(x, real)", "number of rows"),
    (6, ROWS + "real = Cast<to = 1>(rows) root = Sqrt(real) y = Mul(x, root)", "number of rows"),
    (
        6,
        ROWS + "one = Constant<value_int = 1>() n = Range(zero, rows, one) real = Cast<to = 1>(n)"
        " turned = Transpose(x) y = Add(turned, real)",
        "its place in the batch",
    ),
]


def with_batch(size, body, folder):
    path = save(parse(f"g (float[{size}, 3, 4] x) => (y) {{ {body} }}", 23), folder / "in.onnx")
    assert evaluate(path)
    return path


@pytest.mark.parametrize(("size", "body", "reason"), TIED_TO_THE_BATCH, ids=lambda x: str(x)[-40:])
def test_what_is_tied_to_the_batch_is_refused(size, body, reason, tmp_path):
    path = with_batch(size, body, tmp_path)
    for spec in "detect-dynamic-dims", "set-dim input=x dim=0 value=8":
        assert reason in run("run", path, "-p", spec, status=2).stderr


@pytest.mark.parametrize("size", [1, 6])
@pytest.mark.parametrize(
    "call",
    [
        "y = ScatterElements<axis = 2>(x, i, u)",
        "y = RotaryEmbedding<num_heads = 1>(x, cache, cache, p)",
    ],
)
def test_operands_that_are_alike_for_all_rows_follow(size, call, tmp_path):
    def body(n):
        operands = (("i", "int64", n, 3, 1), ("u", "float", n, 3, 1), ("p", "int64", n, 3))
        return ROTARY + "".join(filled(*operand, kinds=1) for operand in operands) + call

    out = tmp_path / "out.onnx"
    run("run", with_batch(size, body(size), tmp_path), "-p", "detect-dynamic-dims", "-o", out)
    wanted = evaluate(with_batch(9, body(9), tmp_path))["y"]
    numpy.testing.assert_array_equal(evaluate(out, {"batch": 9})["y"], wanted, strict=True)
