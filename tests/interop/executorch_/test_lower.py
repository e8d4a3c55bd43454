"""dimscope lower, with this ExecuTorch's partitioners."""

import executorch.backends.arm.ethosu  # noqa: F401  Imported once, for all the forks.
import pytest
import torch
from executorch.backends.arm import quantizer as arm
from harness import ask
from in_process import bridged, bridged_json
from torch import nn
from torchao.quantization.pt2e import quantize_pt2e

IMAGE = torch.linspace(-1, 1, 162).view(1, 2, 9, 9)


def save(folder, module):
    torch.export.save(torch.export.export(module, (IMAGE,)), folder / "model.pt2")
    return folder / "model.pt2"


@pytest.fixture
def pooled(tmp_path):
    pool = nn.AvgPool2d(2, ceil_mode=True)
    return save(tmp_path, nn.Sequential(nn.Conv2d(2, 2, 1), pool, nn.Conv2d(2, 2, 1)))


def delegates_of(pte):
    ops = ask("info", pte)["graphs"][0]["ops"]
    return sum(count for op, count in ops.items() if op.startswith("delegate."))


def test_xnnpack_gives_its_reason_and_a_file_that_runs(pooled, tmp_path):
    out = tmp_path / "out.pte"
    report = bridged_json("lower", pooled, "--target", "xnnpack", "-o", out, status=0)
    assert [(row["node"], row["reason"]) for row in report["fell_back"]] == [
        ("avg_pool2d", "ceil mode is not supported")
    ]
    assert [row["partition"] for row in report["nodes"]] == [1, None, 2]
    assert report["partitions"] == delegates_of(out) == 2
    bridged("compare", pooled, out, status=0)


@pytest.mark.parametrize(("backend", "partitions"), [(None, 0), ("tosa", 1)])
def test_other_back_ends(tmp_path, backend, partitions):
    model, out = save(tmp_path, nn.Conv2d(2, 2, 1)), tmp_path / "out.pte"
    target = ["--target", backend] if backend else []
    report = bridged_json("lower", model, *target, "-o", out, status=0)
    assert report["partitions"] == delegates_of(out) == partitions and not report["fell_back"]


def test_ethos_u55_refuses_a_long_stride(tmp_path):
    net = nn.Sequential(nn.Conv2d(2, 2, 1), nn.Conv2d(2, 2, 5, stride=4, padding=2))
    spec = executorch.backends.arm.ethosu.EthosUCompileSpec("ethos-u55-128")
    quantizer = arm.EthosUQuantizer(spec)
    quantizer.set_global(arm.get_symmetric_quantization_config())
    observed = quantize_pt2e.prepare_pt2e(torch.export.export(net, (IMAGE,)).module(), quantizer)
    observed(IMAGE)
    model = save(tmp_path, quantize_pt2e.convert_pt2e(observed))
    report = bridged_json("lower", model, "--target", "ethos-u55", status=0)
    [fallen] = [row for row in report["fell_back"] if not row["conversion"]]
    assert fallen["node"] == "conv2d_1" and "stride" in fallen["reason"]


def test_a_failure_names_its_node_and_saves_nothing(tmp_path):
    library = torch.library.Library("mine", "DEF")
    library.define("twice(Tensor x) -> Tensor")
    library.impl("twice", lambda x: x * 2, "CompositeExplicitAutograd")

    class Custom(nn.Module):
        def forward(self, x):
            return torch.ops.mine.twice(x.relu()).sin()

    said = bridged("lower", save(tmp_path, Custom()), "-o", tmp_path / "out.pte", status=2)
    assert "failed at twice (mine.twice.default)" in said and "out variant" in said
    assert [path.name for path in tmp_path.iterdir()] == ["model.pt2"]
