"""dimscope compare, in this PyTorch. Each run imports it afresh, so there are few."""

import sys

import pytest
import torch
from harness import FIXTURES, run

WRONG_PASS = """
return {
  name = "wrong",
  summary = "Replace each ReLU with a clamp that is not the same",
  run = function(graph)
    for node in graph:find_nodes{ op = "aten.relu.default" } do
      local clamp = graph:insert_before(node, "aten.clamp.default",
        { self = node.args.self, min = 0.25 })
      node.result:replace_all_uses_with(clamp.result)
      graph:erase(node)
    end
  end,
}
"""


def compare(a, b, status):
    return run("compare", a, b, "--python", sys.executable, status=status).stdout


class Counter(torch.nn.Module):
    def __init__(self, step):
        super().__init__()
        self.step = step
        self.register_buffer("count", torch.zeros(1))

    def forward(self, x, *, index):
        self.count.add_(self.step)
        return x.relu()[:, index]


def test_it_catches_a_pass_that_is_wrong_on_purpose(tmp_path):
    before, after = FIXTURES / "pt2" / "grid_c4.pt2", tmp_path / "after.pt2"
    (tmp_path / "wrong.lua").write_text(WRONG_PASS)
    run("run", before, "-p", "grid-sampler-to-nhwc", "-p", tmp_path / "wrong.lua", "-o", after)
    _, _, _, error, verdict = compare(before, after, 1).splitlines()[0].split()
    assert (float(error), verdict) == (pytest.approx(0.25), "DIFFERS")


def test_a_right_pass_agrees_at_more_than_one_size(tmp_path):
    before, after = FIXTURES / "pt2" / "dynamic_image.pt2", tmp_path / "after.pt2"
    run("run", before, "-p", "remove-noops", "-p", "dce", "-o", after)
    report = compare(before, after, 0)
    assert "the saved sample inputs" in report and "made-up inputs" in report


def test_without_samples_it_makes_up_inputs_and_sees_buffers(tmp_path):
    for step in 1, 2:
        program = torch.export.export(
            Counter(step),
            (torch.randn(3, 4),),
            {"index": torch.tensor([1, 3])},
            dynamic_shapes={"x": {0: torch.export.Dim("batch", max=8)}, "index": None},
        )
        program.example_inputs = None
        torch.export.save(program, tmp_path / f"{step}.pt2")
    report = compare(tmp_path / "1.pt2", tmp_path / "2.pt2", 1).splitlines()
    assert report[0].endswith("largest error 0  same")
    assert report[1].startswith("buffer count") and report[1].endswith("DIFFERS")
