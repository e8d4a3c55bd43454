"""Static ONNX models, made dynamic, against ONNX Runtime at other batch sizes."""

import numpy
import onnx
import pytest
from harness import ask, models, run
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
