"""Static exports, made dynamic, against PyTorch at other sizes."""

import pytest
import torch
import torch.nn.functional as F
from harness import FIXTURES, ask, models, run
from torch import nn


class Attention(nn.Module):
    """PyTorch's own attention merges the batch with the heads, and with the steps."""

    def __init__(self):
        super().__init__()
        self.token = nn.Parameter(torch.randn(1, 1, 8))
        self.attention = nn.MultiheadAttention(8, 4, batch_first=True)

    def forward(self, x):
        x = torch.cat([self.token.expand(x.shape[0], -1, -1), x], 1)
        return self.attention(x, x + 1, x)[0][:, 0]


class Recurrent(nn.Module):
    def __init__(self):
        super().__init__()
        self.cell = nn.GRU(8, 4, batch_first=True)
        self.norm = nn.GroupNorm(2, 4)

    def forward(self, x):
        steps, _ = self.cell(x, torch.zeros(1, x.shape[0], 4))
        return self.norm(steps.transpose(1, 2)).flatten(1)


class Positions(nn.Module):
    def __init__(self):
        super().__init__()
        self.table = nn.Parameter(torch.randn(1, 16, 8))

    def forward(self, x):
        batch, steps, _ = x.shape
        x = x + self.table[:, :steps] + torch.arange(steps)[None, :, None]
        mask = torch.ones(steps, steps).tril().bool()
        heads = x.view(batch, steps, 2, 4).transpose(1, 2)
        mixed = F.scaled_dot_product_attention(heads, heads, heads, mask)
        return mixed.transpose(1, 2).reshape(batch * steps, 8)


class Gathering(nn.Module):
    def forward(self, x):
        batch = x.shape[0]
        picked = x[torch.arange(batch), x.sum(2).argmax(1)]
        doubled = torch.cat([picked, picked * 2]).view(2, batch, 8).sum(0)
        return doubled + x.new_ones(1, 8).repeat(batch, 1)


class Branching(nn.Module):
    def forward(self, x):
        batch = x.shape[0]
        return torch.cond(
            x.sum() > 0,
            lambda t: t.sin().reshape(batch, 40) + torch.ones(batch, 40),
            lambda t: t.cos().reshape(batch, 40).clone(),
            (x,),
        )


def exported(module, shape, decompose, path):
    program = torch.export.export(module.eval(), (torch.randn(shape),))
    torch.export.save(program.run_decompositions() if decompose else program, path)
    return path


def assert_agrees(path, module, shapes):
    loaded = torch.export.load(path).module()
    for shape in shapes:
        x = torch.randn(shape)
        torch.testing.assert_close(loaded(x), module(x), rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize(
    "make, batch, decompose",
    [
        (Attention, 4, False),
        (Attention, 4, True),
        (Attention, 1, False),
        (Attention, 1, True),
        (Recurrent, 4, False),
        (Recurrent, 2, True),
        (Positions, 2, True),
        (Positions, 1, False),
        (Gathering, 2, False),
        (Branching, 5, False),
    ],
)
def test_batch_follows_baked_sizes(make, batch, decompose, tmp_path):
    torch.manual_seed(0)
    module = make()
    static = exported(module, (batch, 5, 8), decompose, tmp_path / "static.pt2")
    spec = "detect-dynamic-dims"
    if make is Branching:
        assert "sum_1" in run("run", static, "-p", spec, status=2).stderr
        spec += " mix_rows=true"
    run("run", static, "-p", spec, "-o", tmp_path / "out.pt2")
    assert_agrees(tmp_path / "out.pt2", module, [(size, 5, 8) for size in (1, 3, 4, 7)])


@pytest.mark.parametrize("decompose", [False, True])
def test_samples_free_two_dims(decompose, tmp_path):
    module, out = Positions(), tmp_path / "out.pt2"
    static = exported(module, (2, 4, 8), decompose, tmp_path / "static.pt2")
    run("run", static, "-p", "detect-dynamic-dims samples=6x12x8", "-o", out)
    assert_agrees(out, module, [(2, 4, 8), (6, 12, 8), (3, 7, 8)])
    with pytest.raises(Exception, match="12"):
        torch.export.load(out).module()(torch.randn(2, 13, 8))

    refusal = run("run", static, "-p", "set-dim dim=1 max=17", status=2).stderr
    assert "add" in refusal and "16" in refusal


def test_symbol_is_renamed_widened_and_fixed(tmp_path):
    source, out = FIXTURES / "pt2" / "cnn.torch2.10.pt2", tmp_path / "out.pt2"
    original = torch.export.load(source)
    x = original.example_inputs[0][0][:1]
    wanted = original.module()(torch.cat([x, x]))[:1]

    done = run("run", source, "-p", "set-dim symbol=s31 name=rows max=20", "-o", out)
    assert "Python branches" in done.stdout
    assert ask("info", out)["symbols"] == {"rows": {"min": 2, "max": 20}}
    got = torch.export.load(out).module()(torch.cat([x] * 20))
    torch.testing.assert_close(got, torch.cat([wanted] * 20))

    run("run", source, "-p", "set-dim symbol=s31 value=5", "-o", out)
    fixed = torch.export.load(out)
    assert not fixed.range_constraints
    torch.testing.assert_close(fixed.module()(torch.cat([x] * 5)), torch.cat([wanted] * 5))


@pytest.mark.parametrize("name", ["nan", "oo", "zoo", "int_oo", "True", "false"])
def test_names_that_lose_their_range_are_refused(name):
    source = FIXTURES / "pt2" / "cnn.torch2.10.pt2"
    assert name in run("run", source, "-p", f"set-dim symbol=s31 name={name}", status=2).stderr


def test_dynamic_program_decomposes_again(tmp_path):
    """Lowering traces the program anew, which holds the saved symbols against PyTorch's own."""
    module, out = Attention(), tmp_path / "out.pt2"
    static = exported(module, (4, 5, 8), False, tmp_path / "static.pt2")
    run("run", static, "-p", "detect-dynamic-dims min=2 max=64", "-o", out)
    x = torch.randn(9, 5, 8)
    torch.testing.assert_close(torch.export.load(out).run_decompositions().module()(x), module(x))


BATCHED = ("batch_recommender", "batch_heads", "resnet", "convnext", "vit", "mobilenet_v3")


@pytest.mark.parametrize(
    "path",
    [path for path in models("pt2/*.pt2") if path.name.split(".")[0] in BATCHED],
    ids=lambda path: path.name,
)
def test_real_models_at_other_batch_sizes(path, tmp_path):
    """The static model, run on several batches, says what each sample has to give."""
    out = tmp_path / "out.pt2"
    run("run", path, "-p", "detect-dynamic-dims", "-o", out)
    assert not ask("run", out, "-p", "detect-dynamic-dims")[0]["changed"]
    shapes = [row["shape"] for row in ask("tensors", out) if row["kind"] == "input"]
    dims = [shape.index("batch") if "batch" in shape else None for shape in shapes]

    program = torch.export.load(path)
    static, dynamic = program.module(), torch.export.load(out).module()
    example = program.example_inputs[0]
    batches = [
        [
            torch.randn_like(x) if dim is not None and x.is_floating_point() else x
            for x, dim in zip(example, dims, strict=True)
        ]
        for _ in range(3)
    ]
    total = 3 * example[0].shape[dims[0]]
    wanted = torch.cat([static(*batch) for batch in batches])
    for size in (1, total - 1, total):
        inputs = [
            parts[0] if dim is None else torch.cat(parts, dim).narrow(dim, 0, size).contiguous()
            for parts, dim in zip(zip(*batches, strict=True), dims, strict=True)
        ]
        rows = len(wanted) // total * size
        torch.testing.assert_close(dynamic(*inputs), wanted[:rows], rtol=1e-3, atol=1e-4)


class Expression(nn.Module):
    def __init__(self, text):
        super().__init__()
        self.text = text
        self.register_buffer("places", torch.arange(6)[:, None] % 4)

    def forward(self, x):
        return eval(self.text, {"torch": torch, "x": x, "n": len(x), "places": self.places})


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("x.scatter(1, places, 1.0)", "fixed size"),
        ("x.scatter(1, places[:1], 1.0)", "fixed number of rows"),
        ("torch.isin(x, x * 2)", "isin"),
        ("torch.bucketize(x[:, 0], x[:, 1])", "bucketize"),
        ("x + torch.arange(n)[:, None]", "its place in the batch"),
        ("x[torch.arange(n), 0] * torch.arange(n)", "its place in the batch"),
        ("x + torch.arange(32.0).view(8, 4)[:n]", "its place in the batch"),
    ],
)
def test_what_is_tied_to_the_batch_is_refused(text, reason, tmp_path):
    static = exported(Expression(text), (6, 4), False, tmp_path / "static.pt2")
    for spec in "detect-dynamic-dims max=8", "set-dim input=x dim=0 value=8":
        assert reason in run("run", static, "-p", spec, status=2).stderr


@pytest.mark.parametrize("batch", [1, 6])
def test_indices_that_are_alike_for_all_rows_follow(batch, tmp_path):
    module = Expression("x.scatter(1, torch.ones(n, 2, dtype=torch.long), torch.zeros(n, 2))")
    static = exported(module, (batch, 4), False, tmp_path / "static.pt2")
    run("run", static, "-p", "detect-dynamic-dims", "-o", tmp_path / "out.pt2")
    assert_agrees(tmp_path / "out.pt2", module, [(1, 4), (9, 4)])
