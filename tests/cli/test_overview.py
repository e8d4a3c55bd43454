"""`dot --overview`, and each of its switches."""

import re

import pytest
from harness import FIXTURES, run

BLOCK = """
  s{n} = onnx.Shape(h{n})
  q{n} = onnx.QuantizeLinear(h{n}, scale)
  d{n} = onnx.DequantizeLinear(q{n}, scale)
  m{n} = onnx.MatMul(d{n}, w)
  r{n} = onnx.Reshape(m{n}, s{n})
  h{next} = onnx.Add(r{n}, h{n})"""


def titles(dot):
    return re.findall(r'point-size="12"[^>]*><b>([^<]*)', dot)


@pytest.fixture
def stack(tmp_path):
    blocks = "".join(BLOCK.format(n=n, next=n + 1) for n in range(5))
    path = tmp_path / "stack.dsg"
    path.write_text(
        "dimscope 1\nprogram model onnx opset 18\n  input h0: f32[batch, 4]\n"
        f"  constant w: f32[4, 4] = ...\n  constant scale: f32[] = [0.5]{blocks}\n  output h5\n"
    )
    return path


@pytest.mark.parametrize(
    "switch, block, copies",
    [
        ("--hide-sizes", "QuantizeLinear DequantizeLinear MatMul Reshape Add", 5),
        ("--fold-quantization", "Shape MatMul Reshape Add", 5),
        ("--fold-repeats", "Shape QuantizeLinear DequantizeLinear MatMul Reshape Add", 1),
        ("--overview", "MatMul Reshape Add", 1),
    ],
)
def test_each_switch_does_its_part(stack, switch, block, copies):
    dot = run("dot", stack, switch).stdout
    assert sorted(titles(dot)) == sorted(["h0", *block.split() * copies, "output"])
    assert ("<b>x 5</b>" in dot) == (copies == 1)


def test_a_transformer_fits_a_page():
    dot = run("dot", FIXTURES / "onnx" / "bert.traced.onnx", "--overview").stdout
    assert 5 <= len(titles(dot)) <= 40 and "Softmax" in titles(dot) and "Shape" not in dot


def test_boxes_say_what_tells_operators_apart():
    assert "stride 2" in run("dot", FIXTURES / "pt2" / "resnet.pt2", "--overview").stdout
