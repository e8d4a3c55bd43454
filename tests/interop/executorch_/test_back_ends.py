"""The layout passes for 1.6 and its back ends, with ExecuTorch's own lowering as the judge."""

import json
import pathlib
import re
import sys

import pytest
import torch
import torch.nn.functional as F
from executorch.backends.arm.tosa.compile_spec import TosaCompileSpec
from executorch.backends.arm.tosa.partitioner import TOSAPartitioner
from executorch.backends.arm.tosa.specification import TosaLoweringContext
from executorch.backends.arm.vgf import shaders
from executorch.backends.arm.vgf._passes.rewrite_grid_sampler_to_tosa_custom import (
    RewriteGridSamplerToTosaCustomPass,
)
from executorch.backends.arm.vgf.shaders.grid_sampler import build_grid_sampler_2d_payload
from executorch.exir import to_edge
from harness import FIXTURES, ROOT, ask, run
from torch import nn

sys.path.insert(0, str(ROOT / "scripts" / "probe"))
from whole_program import judge

SHADERS = pathlib.Path(shaders.__file__).parent
SPEC = TosaCompileSpec("TOSA-1.0+FP")
pytestmark = pytest.mark.filterwarnings("ignore")


def after(spec, source, folder, *options):
    if not isinstance(source, pathlib.Path):
        torch.export.save(source, source := folder / "before.pt2")
    run("run", source, "-p", spec, "-o", folder / "after.pt2", *options)
    return torch.export.load(folder / "after.pt2")


@pytest.mark.parametrize("name", ["cat_empty_channels_last", "topk_transposed"])
def test_legalized_for_the_newest_release(name, tmp_path):
    source = FIXTURES / "device" / f"{name}.pt2"
    program = after("legalize-dim-order", source, tmp_path, "--target", "executorch-1.6")
    assert judge(program, tmp_path / "a.pte").verdict == "runs"


def test_xnnpack_gets_contiguous_weights(tmp_path):
    model = nn.Sequential(nn.Conv2d(3, 4, 3), nn.BatchNorm2d(4)).eval()
    x = torch.randn(1, 3, 6, 6).to(memory_format=torch.channels_last)
    before = torch.export.export(model.to(memory_format=torch.channels_last), (x,))
    program = after("legalize-dim-order", before, tmp_path, "--target", "xnnpack")
    assert judge(before, tmp_path / "a.pte", xnnpack=True).verdict == "export-fails"
    assert judge(program, tmp_path / "a.pte", xnnpack=True).verdict == "runs"


class Sampler(nn.Module):
    def __init__(self, mode="bilinear", align=False, int8=False):
        super().__init__()
        self.mode, self.align, self.int8 = mode, align, int8

    def forward(self, image, grid):
        quantized, snorm = torch.ops.quantized_decomposed, (1 / 127, 0, -127, 127, torch.int8)
        if self.int8:
            image = quantized.dequantize_per_tensor(image, *snorm)
            grid = quantized.dequantize_per_tensor(grid, 0.01, 3, -128, 127, torch.int8)
        result = F.grid_sample(image, grid, self.mode, "border", self.align)
        return quantized.quantize_per_tensor(result, *snorm) if self.int8 else result


def sampler(batch, channels, **options):
    dtype = torch.int8 if options.get("int8") else torch.float32
    inputs = torch.ones(batch, channels, 6, 8, dtype=dtype), torch.ones(batch, 9, 5, 2, dtype=dtype)
    return torch.export.export(Sampler(**options), inputs)


def shader_call(graph):
    (node,) = (node for node in graph.nodes if "CUSTOM" in str(node.target))
    names = ("inputs", "operator_name", "domain_name", "implementation_attrs")
    inputs, name, domain, attributes = map(
        (dict(zip(names, node.args, strict=False)) | node.kwargs).get, names
    )
    types = [(tuple(value.meta["val"].shape), value.meta["val"].dtype) for value in inputs]
    return types, name, domain, json.loads(bytes(attributes))


@pytest.mark.parametrize(
    "batch, channels, mode, align",
    [
        (1, 3, "nearest", True),
        (2, 3, "bilinear", False),
        (1, 3, "bicubic", False),
        (1, 4, "bilinear", False),
    ],
)
def test_the_sampler_is_rewritten_as_arm_does_it(batch, channels, mode, align, tmp_path):
    before = sampler(batch, channels, mode=mode, align=align)
    ours = after(f"grid-sampler-to-nhwc shader={SHADERS}", before, tmp_path)
    with TosaLoweringContext(SPEC.tosa_spec):
        edge = to_edge(before).exported_program()
        theirs = RewriteGridSamplerToTosaCustomPass(edge)(edge.graph_module).graph_module
    assert shader_call(ours.graph) == shader_call(theirs.graph)


def test_the_int8_form(tmp_path):
    ours = after(f"grid-sampler-to-nhwc shader={SHADERS}", sampler(1, 3, int8=True), tmp_path)
    types, _, _, attributes = shader_call(ours.graph)
    int8, formats = torch.int8, ["VK_FORMAT_R32_SFLOAT", "VK_FORMAT_R32_SINT"]
    assert types == [
        ((1, 6, 8, 4), int8),
        ((1, 9, 5, 2), int8),
        ((1,), torch.float32),
        ((1,), torch.int32),
    ]
    assert attributes == build_grid_sampler_2d_payload(
        0, 1, False, (1, 4, 6, 8), (1, 3, 9, 5), int8, int8, int8, formats
    )
    assert sorted(v.item() for v in (ours.constants | ours.state_dict).values()) == pytest.approx(
        [0.01, 3]
    )
    assert "quantize" not in str(ours.graph)


def test_of_arms_shaders_only_the_one_that_fits_is_taken():
    def takes(file):
        spec = f"grid-sampler-to-nhwc shader={file}"
        done = run("run", FIXTURES / "pt2/grid_c4.pt2", "-p", spec, status=None)
        assert (done.returncode == 2) == ("does not fit" in done.stderr)
        return done.returncode == 0

    taken = sorted(f.name for f in SHADERS.glob("grid_sampler*.*[l4]") if takes(f))
    assert taken == ["grid_sampler_sampler.glsl", "grid_sampler_sampler.spirv.b64"]


def test_the_manuals_steps_lower_the_saved_file(tmp_path):
    (steps,) = re.findall(
        r"```python\n(.*?)```",
        (ROOT / "docs/passes.md").read_text().split("## grid-sampler")[1].split("\n## ")[0],
        re.S,
    )
    program = after(f"grid-sampler-to-nhwc shader={SHADERS}", sampler(1, 3), tmp_path)
    assert "cannot lower" in str(ask("check", tmp_path / "after.pt2"))
    # VGF's partitioner is TOSA's, followed by a converter that PyPI's wheel lacks.
    names = {"program": program, "spec": SPEC, "partitioner": TOSAPartitioner(SPEC)}
    exec(steps, names)
    assert len(names["lowered"].executorch_program.execution_plan[0].delegates) == 1
