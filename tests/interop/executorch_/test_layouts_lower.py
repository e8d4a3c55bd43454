"""What the layout passes leave for ExecuTorch's partitioners."""

import pytest
import torch
from executorch.backends.arm.tosa.compile_spec import TosaCompileSpec
from executorch.backends.arm.tosa.partitioner import TOSAPartitioner
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.backends.xnnpack.quantizer import xnnpack_quantizer
from executorch.exir import to_edge_transform_and_lower
from executorch.runtime import Runtime
from harness import ask, run
from torch import nn
from torchao.quantization.pt2e import quantize_pt2e

pytestmark = pytest.mark.filterwarnings("ignore")
X = torch.linspace(-1, 1, 90).view(1, 3, 5, 6)


class Between(nn.Module):
    def __init__(self, middle):
        super().__init__()
        torch.manual_seed(0)
        self.first, self.middle, self.last = nn.Conv2d(3, 4, 1), middle, nn.Conv2d(4, 2, 1)

    def forward(self, x):
        return self.last(self.middle(self.first(x)))


def in_nhwc(function):
    return lambda x: function(x.permute(0, 2, 3, 1)).permute(0, 3, 1, 2)


def after(program, spec, folder):
    torch.export.save(program, folder / "before.pt2")
    run("run", folder / "before.pt2", "-p", spec, "-o", folder / "after.pt2")
    return torch.export.load(folder / "after.pt2")


def lower(program, partitioners, folder):
    """The file, the operators of its method, and how many transposes its delegates have."""
    data = to_edge_transform_and_lower(program, partitioner=partitioners).to_executorch().buffer
    (folder / "lowered.pte").write_bytes(data)
    method, *bodies = (graph["ops"] for graph in ask("info", folder / "lowered.pte")["graphs"])
    moves = sum(count for ops in bodies for op, count in ops.items() if "transpose" in op.lower())
    return data, method, moves


def assert_runs(data, x, wanted, tolerance=1e-5):
    loaded = Runtime.get().load_program(data)
    (got,) = loaded.load_method("forward").execute([x])
    torch.testing.assert_close(got, wanted, rtol=0, atol=tolerance)


@pytest.mark.parametrize("backend", ["xnnpack", "tosa"])
def test_channels_last_leaves_no_transpose(backend, tmp_path):
    module = Between(nn.ReLU6())
    program = after(torch.export.export(module, (X,)), "channels-last", tmp_path)
    tosa = TOSAPartitioner(TosaCompileSpec("TOSA-1.0+FP"))
    data, method, moves = lower(
        program, [tosa if backend == "tosa" else XnnpackPartitioner()], tmp_path
    )
    assert (list(method.values()), moves) == ([1], 0)
    if backend == "xnnpack":
        assert_runs(data, X.contiguous(memory_format=torch.channels_last), module(X))


def test_channels_last_suits_the_portable_kernels(tmp_path):
    module = Between(lambda x: torch.cat([x[:, :2].softmax(1), x[:, 2:] * 2], 1))
    program = after(torch.export.export(module, (X,)), "channels-last", tmp_path)
    data, _, _ = lower(program, None, tmp_path)
    assert_runs(data, X.contiguous(memory_format=torch.channels_last), module(X))


def test_quantized_permutes_go_with_their_quantizers(tmp_path):
    program = torch.export.export(Between(in_nhwc(lambda x: torch.cat([x, x + x], 1))), (X,))
    config = xnnpack_quantizer.get_symmetric_quantization_config()
    quantizer = xnnpack_quantizer.XNNPACKQuantizer().set_global(config)
    module = quantize_pt2e.prepare_pt2e(program.module(), quantizer)
    module(X)
    program = torch.export.export(quantize_pt2e.convert_pt2e(module), (X,))
    wanted, fused = program.module()(X), after(program, "fuse-permutes", tmp_path)
    assert "permute" not in str(fused.graph)
    torch.testing.assert_close(fused.module()(X), wanted, rtol=0, atol=0)
    data, method, _ = lower(fused, [XnnpackPartitioner()], tmp_path)
    assert method == {"delegate.XnnpackBackend": 1}
    assert_runs(data, X, wanted, 0.02)
