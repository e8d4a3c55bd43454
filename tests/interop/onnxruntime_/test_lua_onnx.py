"""Lua passes on ONNX models, with ONNX Runtime as the judge."""

import numpy
import onnx
import pytest
import same_outputs
from harness import ask


def save(folder, text, shapes):
    model = onnx.parser.parse_model(text)
    random = numpy.random.default_rng(0)
    for name, shape in shapes.items():
        values = random.uniform(0.25, 1, shape).astype("float32")
        model.graph.initializer.append(onnx.numpy_helper.from_array(values, name))
    onnx.save(model, folder / "before.onnx")
    return folder / "before.onnx"


def apply_and_compare(before, name):
    after = before.with_name("after.onnx")
    ask("run", before, "-p", name, "-o", after)
    same_outputs.compare_onnx(str(before), str(after))
    return [node.op_type for node in onnx.load(after).graph.node]


@pytest.mark.parametrize("opset", [11, 18])
def test_batch_norm_folds(opset, tmp_path):
    before = save(
        tmp_path,
        f"""<ir_version: 8, opset_import: ["": {opset}]>
        net (float[batch, 4, 5, 5] x) => (float[batch, 6, 4, 4] y) {{
          a = Conv<group = 2>(x, w)
          b = BatchNormalization<epsilon = 0.5>(a, scale, shift, mean, var)
          c = ConvTranspose<group = 2>(b, up, shift)
          y = BatchNormalization(c, scale, shift, mean, var)
        }}""",
        {"w": (6, 2, 3, 3), "up": (6, 3, 2, 2), "scale": 6, "shift": 6, "mean": 6, "var": 6},
    )
    assert apply_and_compare(before, "fold-batch-norm") == ["Conv", "ConvTranspose"]


@pytest.mark.parametrize(("opset", "wanted"), [(18, ["Sigmoid", "Mul"]), (24, ["Swish"])])
def test_silu_is_fused_where_the_opset_has_it(opset, wanted, tmp_path):
    before = save(
        tmp_path,
        f"""<ir_version: 10, opset_import: ["": {opset}]>
        net (float[batch, 4] x) => (float[batch, 4] y) {{ s = Sigmoid(x)  y = Mul(x, s) }}""",
        {},
    )
    assert apply_and_compare(before, "fuse-silu") == wanted
