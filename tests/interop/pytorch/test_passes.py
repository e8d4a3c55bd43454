"""The built-in passes, with PyTorch as the judge."""

import base64
import copy
import itertools
import json
import os

import pytest
import same_outputs
import torch
import torch.nn.functional as F
from harness import FIXTURES, apply_passes, ask, models, run
from observation import observe
from pass_models import MODELS, Stateful

PASSES = [
    "replace-empty-with-full",
    "prune-empty-cat",
    "normalize-constant-dim-order",
    "canonicalize-strides",
    "grid-sampler-to-nhwc",
    "remove-noops",
    "cse",
    "fuse-permutes",
    "fold-constant-layouts",
    "dce",
]
# PyTorch cannot load or run these.
UNRUNNABLE = ("torch2.5", ".edge", "two_programs", "no_weights")
THOROUGH = "DIMSCOPE_CORPUS" in os.environ
QUICK = "const_mixed const_then_view empty_subgraph empty_with_mutation empty_with_mutation.core "
QUICK += "control_flow grid_custom_fed_nchw grid_from_flow permute_chain strides_ambiguous"


def runnable_fixtures():
    paths = [p for p in models("pt2/*.pt2") if not any(part in p.name for part in UNRUNNABLE)]
    return [path for path in paths if THOROUGH or path.stem in QUICK.split()]


def variants(path, folder):
    """The files that the passes make of this one: all in a row, and if THOROUGH each by itself."""
    for number, specs in enumerate([PASSES, *([name] for name in PASSES if THOROUGH)]):
        out = folder / f"{number}-{specs[-1]}.pt2"
        if apply_passes(path, specs, out):
            yield out


def export(folder, module, inputs, dynamic=None, core=False):
    program = torch.export.export(module, inputs, dynamic_shapes=dynamic)
    path = folder / "before.pt2"
    torch.export.save(program.run_decompositions() if core else program, path)
    return path


def check_variants(path, inputs):
    wanted = observe(same_outputs.load_program(path).module(), inputs)
    count = 0
    for out in variants(path, path.parent):
        observe(same_outputs.load_program(out).module(), inputs).check_against(wanted, out.name)
        count += 1
    return count


def operators(path):
    return ask("info", path)["graphs"][0]["ops"]


@pytest.mark.parametrize("path", runnable_fixtures(), ids=lambda path: path.stem)
def test_each_fixture_computes_the_same(path, tmp_path):
    changed = list(variants(path, tmp_path))
    assert changed or THOROUGH
    for out in changed:
        if "fed_nchw" not in path.name or operators(out) != operators(path):
            same_outputs.compare_pt2(str(path), str(out))


@pytest.mark.parametrize("core", [False, True] if THOROUGH else [False])
@pytest.mark.parametrize("name", MODELS)
def test_tricky_models_compute_the_same(name, core, tmp_path):
    if core and name == "shared_and_tied_weights":
        pytest.skip("PyTorch cannot decompose a write to buffers that share storage")
    if core and name == "statistics_that_equal_parameters":
        pytest.skip("PyTorch decomposes the detach to an alias, and cannot run that itself")
    torch.manual_seed(0)
    module, inputs, *dynamic = MODELS[name]()
    path = export(tmp_path, module, copy.deepcopy(inputs), *dynamic, core=core)
    assert check_variants(path, inputs) > 0


def test_diff_sees_how_a_program_is_called(tmp_path):
    forms = {
        'dict["a", "b"](*, *)': lambda m, x: {"a": x + 1, "b": x * 2},
        'dict["b", "a"](*, *)': lambda m, x: {"b": x + 1, "a": x * 2},
        "tuple(*, list(*))": lambda m, x: (x + 1, [x * 2]),
    }
    paths = {
        form: export(tmp_path, Stateful(forward), (torch.ones(2),)).rename(tmp_path / f"{i}.pt2")
        for i, (form, forward) in enumerate(forms.items())
    }
    for old, new in itertools.combinations(forms, 2):
        assert f"{old} -> {new}" in run("diff", paths[old], paths[new], status=1).stdout


def test_the_empty_pass_removes_a_layer_and_its_weights(tmp_path):
    out = tmp_path / "out.pt2"
    apply_passes(FIXTURES / "pt2/empty_subgraph.pt2", ["replace-empty-with-full"], out)
    assert "aten.linear.default" not in operators(out)
    assert not torch.export.load(out).state_dict
    assert not apply_passes(
        FIXTURES / "pt2/empty_sometimes.pt2", ["replace-empty-with-full", "dce"], out
    )


def test_weights_that_only_a_body_used_leave_the_file(tmp_path):
    path, out = export(tmp_path, *MODELS["weights_that_die_in_bodies"]()), tmp_path / "out.pt2"
    apply_passes(path, ["replace-empty-with-full"], out)
    assert list(torch.export.load(out).state_dict) == ["kept"]


def test_no_permute_is_left_of_a_chain(tmp_path):
    out = tmp_path / "out.pt2"
    apply_passes(FIXTURES / "pt2/permute_chain.pt2", ["fuse-permutes"], out)
    assert not [name for name in operators(out) if "permute" in name]


def test_only_odd_weights_are_repacked(tmp_path):
    path, out = FIXTURES / "pt2/const_mixed.pt2", tmp_path / "out.pt2"
    apply_passes(path, ["normalize-constant-dim-order"], out)
    old, new = ({**p.state_dict, **p.constants} for p in map(torch.export.load, (path, out)))
    torch.testing.assert_close(new, old, rtol=0, atol=0)
    assert [name for name, tensor in new.items() if not tensor.is_contiguous()] == ["nhwc"]
    assert new["nhwc"].stride() == old["nhwc"].stride()


def shader_attributes(program):
    calls = [n for n in program.graph.nodes if "CUSTOM" in str(n.target)]
    return [json.loads(bytes(call.args[3])) for call in calls]


def test_every_sampling_mode_at_other_sizes(tmp_path):
    modes = ["bilinear", "nearest", "bicubic"], ["zeros", "border", "reflection"], [False, True]

    def forward(m, image, grid):
        volume = F.grid_sample(image[:, :, None], F.pad(grid, (0, 1))[:, None], align_corners=True)
        return [F.grid_sample(image, grid, *mode) for mode in itertools.product(*modes)], volume

    batch, height = torch.export.Dim("batch", max=4), torch.export.Dim("height", min=2, max=20)
    inputs = torch.randn(2, 3, 8, 6), torch.randn(2, 5, 7, 2)
    path = export(tmp_path, Stateful(forward), inputs, (({0: batch}, {0: batch, 1: height}),))
    out = tmp_path / "out.pt2"
    (result,) = ask("run", path, "-p", "grid-sampler-to-nhwc pad_channels=true", "-o", out)
    assert any("3-D" in note for note in result["notes"])
    assert any("no shader was given" in note for note in result["notes"])
    program = same_outputs.load_program(out)
    assert [a["workgroup_sizes"] for a in shader_attributes(program)] == [[1, 3, 4]] * 18
    other = torch.randn(3, 3, 8, 6), torch.randn(3, 11, 7, 2)
    got = program.module()(*other)
    torch.testing.assert_close(got, forward(None, *other))


SPIRV = b"\x03\x02\x23\x07" + bytes(range(200))
ENCODED = base64.b64encode(SPIRV).decode()


@pytest.mark.parametrize(
    ("content", "language", "code"),
    [
        (SPIRV, "SPIR-V", ENCODED),
        (base64.encodebytes(SPIRV).replace(b"\n", b"\r\n"), "SPIR-V", ENCODED),
        (b'\xef\xbb\xbf#version 450\r\n// "\xc3\xa9"\r\n', "GLSL", '#version 450\n// "\xe9"\n'),
    ],
    ids=["binary", "base64", "source"],
)
def test_the_shader_is_embedded(content, language, code, tmp_path):
    shader, out = tmp_path / "shader", tmp_path / "out.pt2"
    shader.write_bytes(content)
    spec = f"grid-sampler-to-nhwc shader={shader} pad_channels=true"
    run("run", FIXTURES / "pt2/grid_c3.pt2", "-p", spec, "-o", out)
    (attributes,) = shader_attributes(same_outputs.load_program(out))
    assert (attributes["shader_language"], attributes["shader_code"]) == (language, code)
    assert attributes["input_0_vkformat"] == "VK_FORMAT_R32G32B32A32_SFLOAT"
    assert attributes["input_0_sampler"]["min_filter"] == "VK_FILTER_NEAREST"


def intermediates(program):
    """Every tensor of one run, as it was when it was computed."""
    seen = {}

    class Recorder(torch.fx.Interpreter):
        def run_node(self, node):
            result = super().run_node(node)
            seen[node.name] = same_outputs.detached(result)
            return result

    inputs = program._graph_module_flat_inputs(*program.example_inputs)
    Recorder(program.graph_module).run(*inputs)
    return seen


@pytest.mark.parametrize(
    ("name", "sources", "targets"),
    [
        ("resnet", "max_pool2d", "batch_norm_2,relu__2"),
        ("dynamic_image", "relu", "flatten"),
        ("empty_sometimes", "nonzero", "mul"),
        ("kv_cache.core", "args_0,args_1", "bmm"),
    ],
)
def test_an_extracted_part_gives_the_same_tensors(name, sources, targets, tmp_path):
    path, out = FIXTURES / f"pt2/{name}.pt2", tmp_path / "out.pt2"
    apply_passes(path, [f"extract from={sources} to={targets}"], out)
    seen = intermediates(torch.export.load(path))
    got = torch.export.load(out).module()(*(seen[source] for source in sources.split(",")))
    wanted = [seen[target] for target in targets.split(",")]
    torch.testing.assert_close(torch.utils._pytree.tree_leaves(got), wanted)


class FillsLikeItsHead(torch.nn.Module):
    def forward(self, x):
        return torch.full_like(x[:1], 2.0) + 1


class SqueezesAndUnsqueezes(torch.nn.Module):
    def forward(self, x):
        return x.squeeze(0).unsqueeze(1).unsqueeze(1).squeeze(1).sin()


@pytest.mark.parametrize(("module", "least"), [(FillsLikeItsHead, 1), (SqueezesAndUnsqueezes, 2)])
def test_shapes_that_export_stores_for_sizes_above_one_are_not_relied_on(module, least, tmp_path):
    rows = torch.export.Dim("rows", min=0, max=9)
    path, out = export(tmp_path, module(), (torch.randn(4, 3),), ({0: rows},)), tmp_path / "o.pt2"
    (result,) = ask("run", path, "-p", "simplify", "-o", out)
    saved = torch.export.load(out).module()
    for x in torch.randn(0, 3), torch.randn(1, 3), torch.randn(5, 3):
        torch.testing.assert_close(saved(x), module()(x))
    (symbol,) = ask("info", path)["symbols"]
    grant = f"set-dim symbol={symbol} min={least}"
    assert any(f"`{grant}`" in note for note in result["notes"]), result["notes"]
    assert ask("run", path, "-p", grant, "-p", "simplify")[1]["removed"] > result["removed"]
