"""A model lowers no worse after the clean-ups, with ExecuTorch's partitioner as the judge."""

import pytest
import torch
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.backends.xnnpack.quantizer import xnnpack_quantizer
from executorch.exir import to_edge_transform_and_lower
from executorch.runtime import Runtime
from harness import each, run
from torch import nn
from torchao.quantization.pt2e import quantize_pt2e

CLEAN_UPS = ["remove-noops", "cse", "fuse-permutes", "fold-constant-layouts", "fuse-silu", "dce"]
X = torch.linspace(-1, 1, 32).view(1, 2, 4, 4)


class Residual(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv = nn.Conv2d(2, 2, 1)

    def forward(self, x):
        return self.conv(x) + x


class TwoHeads(nn.Module):
    def __init__(self):
        super().__init__()
        self.query, self.key = nn.Linear(4, 4), nn.Linear(4, 4)

    def forward(self, x):
        return self.query(x) * self.key(x)


class TwoItems(nn.Module):
    def forward(self, x):
        counts, parts = (x > 0.8).sum((0, 2, 3)), []
        for _ in range(3):
            start = counts[1].item()
            torch._check(start >= 0)
            torch._check(start <= 8)
            parts.append(x.flatten().narrow(0, start, 2))
        return torch.cat(parts)


def quantized():
    config = xnnpack_quantizer.get_symmetric_quantization_config()
    quantizer = xnnpack_quantizer.XNNPACKQuantizer().set_global(config)
    module = quantize_pt2e.prepare_pt2e(torch.export.export(Residual(), (X,)).module(), quantizer)
    module(X)
    return torch.export.export(quantize_pt2e.convert_pt2e(module), (X,))


def decomposed():
    return torch.export.export(TwoHeads(), (X,)).run_decompositions()


def cleaned(program, folder):
    before, after = folder / "before.pt2", folder / "after.pt2"
    torch.export.save(program, before)
    run("run", before, *each("-p", CLEAN_UPS), "-o", after)
    return torch.export.load(after)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("make", "tolerance"), [(quantized, 0.05), (decomposed, 1e-5)])
def test_xnnpack_still_takes_the_whole_model(make, tolerance, tmp_path):
    torch.manual_seed(0)
    program = make()
    edge = to_edge_transform_and_lower(
        cleaned(program, tmp_path), partitioner=[XnnpackPartitioner()]
    )
    lowered = edge.to_executorch()
    (plan,) = lowered.executorch_program.execution_plan
    assert (len(plan.delegates), plan.operators) == (1, [])
    loaded = Runtime.get().load_program(lowered.buffer)
    (got,) = loaded.load_method("forward").execute([X])
    torch.testing.assert_close(got, program.module()(X), rtol=0, atol=tolerance)


@pytest.mark.filterwarnings("ignore")
def test_two_items_of_equal_tensors_can_still_be_traced(tmp_path):
    program = cleaned(torch.export.export(TwoItems(), (X,)), tmp_path)
    torch.testing.assert_close(program.run_decompositions().module()(X), TwoItems()(X))
