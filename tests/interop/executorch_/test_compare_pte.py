"""dimscope compare, in this ExecuTorch's runtime."""

import torch
from executorch import exir
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.devtools import BundledProgram
from executorch.devtools.bundled_program.config import MethodTestCase, MethodTestSuite
from executorch.devtools.bundled_program.serialize import (
    serialize_from_bundled_program_to_flatbuffer,
)
from harness import FIXTURES
from in_process import bridged, bridged_json
from torch import nn


class Function(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function
        self.register_buffer("total", torch.zeros(3))

    def forward(self, x):
        return self.function(self, x)


def save(folder, name, module, example, *partitioners):
    program = torch.export.export(module, (example,))
    torch.export.save(program, folder / f"{name}.pt2")
    lowered = exir.to_edge_transform_and_lower(program, partitioner=list(partitioners))
    (folder / f"{name}.pte").write_bytes(lowered.to_executorch().buffer)
    return folder / f"{name}.pt2", folder / f"{name}.pte"


def test_a_kernel_that_misreads_channels_last_is_the_first_layer_off(tmp_path):
    image = torch.randn(2, 3, 4, 5).contiguous(memory_format=torch.channels_last)
    pair = save(tmp_path, "flip", Function(lambda _, x: x.sin().flip(1).cos()), image)
    report = bridged_json("compare", *pair, "--layers", status=1)
    assert [(row["name"], row["same"]) for row in report["layers"]] == [
        ("sin", True),
        ("flip", False),
        ("cos", False),
    ]


def test_a_delegate_is_compared_at_its_edges_with_the_program_and_another_pte(tmp_path):
    net = nn.Sequential(nn.Linear(4, 4), nn.ReLU(), nn.Softmax(0), nn.Linear(4, 2))
    program, delegated = save(tmp_path, "xnn", net, torch.randn(3, 4), XnnpackPartitioner())
    layers = bridged_json("compare", program, delegated, "--layers", status=0)["layers"]
    assert [row["name"] for row in layers] == ["relu", "softmax", "linear_1"]
    net[3].bias.data += 1
    _, portable = save(tmp_path, "portable", net, torch.randn(3, 4))
    layers = bridged_json("compare", portable, delegated, "--layers", status=1)["layers"]
    assert [row["same"] for row in layers] == [True, True, False]


def test_an_abort_is_a_result(tmp_path):
    pair = save(tmp_path, "empty", Function(lambda _, x: x.amax(1)), torch.ones(0, 3))
    assert "the runtime aborted" in bridged("compare", *pair, status=1)


def test_state_shows_in_the_second_call(tmp_path):
    def counter(step):
        return Function(lambda self, x: (x + self.total, self.total.add_(step))[0])

    program, same = save(tmp_path, "one", counter(1), torch.ones(3))
    _, other = save(tmp_path, "two", counter(2), torch.ones(3))
    assert "called twice" in bridged("compare", program, same, status=0)
    assert "largest error 1  DIFFERS" in bridged("compare", program, other, status=1)


def test_a_bundles_cases_are_inputs(tmp_path):
    exported = torch.export.export(nn.Hardtanh(0, 100), (torch.ones(2),))
    torch.export.save(exported, tmp_path / "clamp.pt2")
    case = MethodTestCase([torch.tensor([1.0, 107.0])], [torch.tensor([1.0, 107.0])])
    relu = exir.to_edge(torch.export.export(nn.ReLU(), (torch.ones(2),))).to_executorch()
    bundle = BundledProgram(relu, [MethodTestSuite("forward", [case])])
    (tmp_path / "relu.bpte").write_bytes(serialize_from_bundled_program_to_flatbuffer(bundle))
    said = bridged("compare", tmp_path / "clamp.pt2", tmp_path / "relu.bpte", status=1)
    assert "largest error 7 " in said and "ran on bundled case 1" in said


def test_external_weights_are_found():
    external = FIXTURES / "pte" / "external_weights.pte"
    bridged("compare", external, external, status=0)
