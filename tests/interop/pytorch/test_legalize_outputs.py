"""legalize-dim-order keeps a model's numbers and its writes."""

import pytest
import same_outputs
import torch
import torch.nn.functional as F
from harness import ask
from verdicts import DIM_ORDER_RULES, name_of, verdicts


def legalize(before, after):
    (result,) = ask("run", before, "-p", "legalize-dim-order", "-o", after)
    same_outputs.compare_pt2(str(before), str(after))
    left = [f for f in ask("check", after) if f["rule"] in DIM_ORDER_RULES]
    return result, left


@pytest.mark.parametrize("path", [p for p, v, _ in verdicts(".pt2") if v != "runs"], ids=name_of)
def test_the_models_that_went_wrong_on_the_device(tmp_path, path):
    result, left = legalize(path, tmp_path / "after.pt2")
    assert result["changed"] and not left


def in_place_chain(_, x):
    return x.neg().relu_().mul_(2).add_(1)


def write_through_a_view(_, x):
    y = x.tanh()
    y[:, 0] = 1.5
    return y


def read_before_and_after_a_write(_, x):
    y = x.tanh()
    first = y.softmax(1)
    y.relu_()
    return first, y.softmax(1)


def write_to_a_copy(_, x):
    y = x.tanh()
    return (y * 2), y.contiguous().add_(1), y


def write_to_a_buffer(module, x):
    module.state.mul_(0.5)
    return module.state + x


def view_of_a_permute(_, x):
    return x.permute(0, 2, 3, 1).view(2, -1)


def branches(_, x):
    return torch.cond(x.sum() > 0, lambda t: t * 2, lambda t: t.sin(), (x,))


def conversion(_, x):
    return F.hardswish(x.contiguous().to(memory_format=torch.channels_last))


class Model(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function
        self.register_buffer("state", image())

    def forward(self, x):
        return self.function(self, x)


def image():
    return torch.randn(2, 3, 4, 5).to(memory_format=torch.channels_last)


@pytest.mark.parametrize("decompose", [False, True])
@pytest.mark.parametrize(
    "function",
    [
        in_place_chain,
        write_through_a_view,
        read_before_and_after_a_write,
        write_to_a_copy,
        write_to_a_buffer,
        view_of_a_permute,
        branches,
        conversion,
    ],
)
def test_writes_views_and_branches(tmp_path, function, decompose):
    torch.manual_seed(0)
    program = torch.export.export(Model(function), (image(),))
    torch.export.save(program.run_decompositions() if decompose else program, tmp_path / "m.pt2")
    result, left = legalize(tmp_path / "m.pt2", tmp_path / "after.pt2")
    assert result["changed"] and not left, result["notes"]
