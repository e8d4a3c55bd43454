"""MACs and parameters, against PyTorch's own counts."""

import pytest
import torch
import torchvision
from harness import ask, models
from torch import nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

# Those that torch.export.load can load and run; of control flow the counter sees one side only.
UNFIT = ("torch2", "edge", "two_programs", "no_weights", "custom", "int8", "control_flow")
PROGRAMS = [path for path in models("pt2/*.pt2") if not any(word in path.name for word in UNFIT)]


def counted_by_pytorch(program):
    args, kwargs = program.example_inputs
    # The counter has no formula for the CPU's fused attention.
    with sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:
        program.module(check_guards=False)(*args, **kwargs)
    return counter.get_total_flops() // 2


def at_example(path, program):
    names = ask("info", path)["graphs"][0]["inputs"]
    given = zip(names, torch.utils._pytree.tree_leaves(program.example_inputs), strict=True)
    sizes = [
        f"--input={name}={','.join(map(str, x.shape))}"
        for name, x in given
        if torch.is_tensor(x) and x.dim()
    ]
    return ask("cost", path, *sizes)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("path", PROGRAMS, ids=lambda path: path.name)
def test_macs_are_half_of_the_flop_counters(path):
    program = torch.export.load(path)
    cost = at_example(path, program)
    assert (
        cost["macs"] == counted_by_pytorch(program) == sum(row["macs"] or 0 for row in cost["rows"])
    )
    assert cost["parameters"] == sum(
        p.numel() for p in {p.data_ptr(): p for p in program.parameters()}.values()
    )


class Assorted(nn.Module):
    def __init__(self):
        super().__init__()
        self.up = nn.ConvTranspose2d(4, 6, 3, stride=2, groups=2)
        self.line = nn.Conv1d(3, 5, 2)
        self.cell = nn.GRUCell(7, 3)

    def forward(self, x):
        rows = x[0, :3, :, 0]
        product = torch.einsum("bij,bkj->bik", x[0], x[1])
        return (
            self.up(x),
            self.line(rows),
            self.cell(x[0, 0]),
            product,
            torch.baddbmm(product, product, product),
        )


@pytest.mark.parametrize(
    "make, shape, macs",
    [
        (torchvision.models.resnet18, (1, 3, 224, 224), 1_814_073_344),
        (Assorted, (2, 4, 5, 7), None),
    ],
)
def test_whole_models(make, shape, macs, tmp_path):
    program = torch.export.export(make().eval(), (torch.ones(shape),))
    torch.export.save(program, tmp_path / "model.pt2")
    assert ask("cost", tmp_path / "model.pt2")["macs"] == (macs or counted_by_pytorch(program))
