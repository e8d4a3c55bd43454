"""dimscope compare, in this PyTorch."""

import numpy
import pytest
import torch
from harness import FIXTURES, run
from in_process import bridged, bridged_json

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
    return bridged("compare", a, b, status=status)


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


class Block(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.conv, self.norm = torch.nn.Conv2d(3, 4, 3), torch.nn.BatchNorm2d(4)
        self.middle, self.last = torch.nn.Linear(6, 6), torch.nn.Linear(6, 2)
        self.norm.running_mean.normal_()
        self.norm.running_var.uniform_(4, 9)

    def forward(self, x):
        return self.last(self.middle(self.norm(self.conv(x)).relu()).tanh())


@pytest.fixture
def block(tmp_path):
    torch.manual_seed(0)
    program = torch.export.export(Block().eval(), (torch.randn(1, 3, 8, 8),))
    torch.export.save(program, tmp_path / "block.pt2")
    return tmp_path / "block.pt2"


def test_a_changed_weight_is_found_at_its_reader_even_behind_a_folded_norm(block, tmp_path):
    folded, changed, weight = (tmp_path / name for name in ("folded.pt2", "changed.pt2", "w.npy"))
    run("run", block, "-p", "fold-batch-norm", "-p", "dce", "-o", folded)
    report = bridged_json("compare", block, folded, "--layers", status=0)
    assert ("batch_norm", "conv2d") in [(row["name"], row["other"]) for row in report["layers"]]

    run(folded, "-c", f"save-values p_middle_weight {weight}")
    values = numpy.load(weight)
    assert (values == torch.export.load(block).state_dict["middle.weight"].detach().numpy()).all()
    numpy.save(weight, values + numpy.eye(6))
    run(folded, "-c", f"load-values p_middle_weight {weight}", "-c", f"write {changed}")
    assert bridged_json("compare", block, changed, "--layers", status=1)["first"] == "linear"


def test_a_program_against_its_onnx_export(block, tmp_path):
    exported = tmp_path / "block.onnx"
    torch.manual_seed(0)
    torch.onnx.export(Block().eval(), (torch.randn(1, 3, 8, 8),), exported, dynamo=False)
    assert bridged_json("compare", block, exported, status=0)["outputs"][0]["max_error"] < 1e-5
    torch.onnx.export(Block().eval(), (torch.randn(1, 3, 8, 8),), exported, dynamo=False)
    assert bridged_json("compare", block, exported, status=1)["first"] == "linear_1"
