"""Lua passes, with PyTorch as the judge."""

import re

import pytest
import same_outputs
import torch
from harness import FIXTURES, ROOT, apply_passes, ask
from torch import nn


def operators(path):
    return [op for graph in ask("info", path)["graphs"] for op in graph["ops"]]


def apply_and_compare(before, name, folder):
    after = folder / "after.pt2"
    assert apply_passes(before, [name], after)
    same_outputs.compare_pt2(str(before), str(after))
    return operators(after)


def export(folder, module, *inputs, core=False, dynamic=None):
    program = torch.export.export(module.eval(), inputs, dynamic_shapes=dynamic)
    torch.export.save(program.run_decompositions() if core else program, folder / "before.pt2")
    return folder / "before.pt2"


def test_the_manuals_example_caps_each_relu(tmp_path):
    manual = (ROOT / "man" / "dimscope-lua.3").read_text()
    (tmp_path / "cap.lua").write_text(re.search(r"\.Bd -literal\n(.*?)\.Ed", manual, re.S)[1])
    before, after = FIXTURES / "pt2" / "resnet.core.pt2", tmp_path / "after.pt2"
    ask("run", before, "-p", f"{tmp_path / 'cap.lua'} limit=0.25", "-o", after)

    program = torch.export.load(before)
    wanted = program.module()
    for node in wanted.graph.find_nodes(op="call_function", target=torch.ops.aten.relu.default):
        node.target, node.args = torch.ops.aten.clamp.default, (node.args[0], 0.0, 0.25)
    wanted.recompile()
    args, _ = program.example_inputs
    torch.testing.assert_close(torch.export.load(after).module()(*args), wanted(*args))
    assert "aten.relu.default" not in operators(after)


@pytest.mark.parametrize("name", ["resnet.pt2", "resnet.core.pt2"])
def test_batch_norm_folds_out_of_resnet(name, tmp_path):
    left = apply_and_compare(FIXTURES / "pt2" / name, "fold-batch-norm", tmp_path)
    assert not [op for op in left if "batch_norm" in op]


class Convolutions(nn.Module):
    def __init__(self):
        super().__init__()
        shared = nn.Conv2d(4, 4, 3, padding="same", groups=2)
        self.branches = nn.ModuleList(
            [
                nn.Sequential(shared, nn.BatchNorm2d(4), shared, nn.BatchNorm2d(4, affine=False)),
                nn.Sequential(nn.ConvTranspose2d(4, 6, 2, 2, groups=2), nn.BatchNorm2d(6, 0.5)),
                nn.Sequential(nn.Conv2d(4, 2, 3), nn.BatchNorm2d(2)).to(
                    memory_format=torch.channels_last
                ),
                nn.Sequential(nn.Flatten(2), nn.Conv1d(4, 3, 2, bias=False), nn.BatchNorm1d(3)),
                nn.Sequential(nn.Unflatten(1, (2, 2)), nn.Conv3d(2, 3, 2), nn.BatchNorm3d(3)),
            ]
        )
        for tensor in self.state_dict().values():
            if tensor.is_floating_point():
                tensor.uniform_(0.25, 1)

    def forward(self, x):
        return [branch(x) for branch in self.branches]


@pytest.mark.parametrize("core", [False, True])
def test_batch_norm_folds_into_every_sort_of_convolution(core, tmp_path):
    torch.manual_seed(0)
    before = export(tmp_path, Convolutions(), torch.randn(2, 4, 5, 5), core=core)
    left = apply_and_compare(before, "fold-batch-norm", tmp_path)
    assert not [op for op in left if "batch_norm" in op]


class Gated(nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.second = nn.Linear(4, 4), nn.Linear(4, 2, bias=False)

    def forward(self, x):
        x = self.first(x.to(torch.float32))
        gate = x.sigmoid()
        y = self.second(gate * x)
        return y * y.sigmoid(), gate


@pytest.mark.parametrize(
    ("name", "gone"),
    [("fuse-silu", "mul"), ("fuse-linear", "mm"), ("remove-asserts", "_assert")],
)
def test_the_other_plugins_keep_the_outputs(name, gone, tmp_path):
    dynamic = ({0: torch.export.Dim("batch", max=8)},)
    before = export(tmp_path, Gated(), torch.randn(3, 4), core=True, dynamic=dynamic)
    assert not [op for op in apply_and_compare(before, name, tmp_path) if gone in op]
