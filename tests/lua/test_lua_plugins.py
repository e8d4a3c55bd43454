"""The installed plugins. tests/interop holds their numbers against the real runtimes."""

import pytest
from harness import ask, models, run
from scripting import Bench

SILU = """input x: f32[4]
s = aten.sigmoid.default(x)
{between}
y = aten.mul.Tensor(s, x)
output {outputs}
"""

NORM = """parameter w: f32[2, 1, 1] = [1, 2]
parameter gamma: f32[2] = [3, 4]
buffer mean: f32[2] = [1, 0]
buffer var: f32[2] = [3, 15]
input x: f32[1, 1, 5]
c = aten.conv1d.default(x, w)
y = aten.batch_norm.default(c, gamma, none, mean, var, {training}, 0.1, 1.0, false)
output {outputs}
"""


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path)


def test_silu_replaces_both_nodes(bench):
    report, text = bench.load(SILU.format(between="", outputs="y")).apply("fuse-silu")
    assert (report["added"], report["removed"]) == (1, 2)
    assert "aten.silu.default(x)" in text


def test_a_sigmoid_with_another_user_stays_for_it(bench):
    _, text = bench.load(SILU.format(between="", outputs="y, s")).apply("fuse-silu")
    assert "aten.sigmoid.default(x)" in text
    assert "output silu, s" in text


@pytest.mark.parametrize("written", ["x", "s"])
def test_silu_does_not_fuse_across_a_write(bench, written):
    write = f"v = aten.view.default({written}, [4])\nw = aten.add_.Tensor(v, 1)"
    report, _ = bench.load(SILU.format(between=write, outputs="y")).apply("fuse-silu")
    assert not report["changed"]
    assert f"{written} is written to" in report["notes"][0]


def test_batch_norm_becomes_new_weights(bench):
    _, text = bench.load(NORM.format(training="false", outputs="y")).apply("fold-batch-norm")
    weights = [line.split(" = ")[1] for line in text.splitlines() if " = [" in line]
    assert weights == ["[1.5, 2.0]", "[-1.5, 0.0]"]
    assert "batch_norm" not in text


@pytest.mark.parametrize(
    ("graph", "reason"),
    [
        (NORM.format(training="true", outputs="y"), "stored statistics"),
        (NORM.format(training="false", outputs="y, c"), "c has other users"),
        (NORM.format(training="false", outputs="y, mean <- gamma"), "mean can change"),
        (NORM.format(training="false", outputs="y").replace("[3, 4]", "..."), "leaves its values"),
    ],
)
def test_batch_norm_is_left_with_the_reason(bench, graph, reason):
    report, _ = bench.load(graph).apply("fold-batch-norm")
    assert not report["changed"]
    assert reason in report["notes"][0]


def test_linear_is_fused_unless_it_is_scaled(bench):
    _, text = bench.load(
        """parameter w: f32[3, 3]
        parameter b: f32[3]
        input x: f32[2, 3]
        t = aten.permute.default(w, [1, 0])
        y = aten.addmm.default(b, x, t)
        z = aten.addmm.default(b, y, t, beta=2)
        output z"""
    ).apply("fuse-linear")
    assert "aten.linear.default(x, w, b)" in text
    assert "aten.addmm.default(b, linear, t, beta=2)" in text


def test_asserts_go_with_what_only_they_need(bench):
    report, text = bench.load(
        """input x: f32[s0]
        n = aten.sym_size.int(x, 0)
        ok = operator.ge(n, 2)
        aten._assert_scalar.default(ok, "too short")
        output x"""
    ).apply("remove-asserts")
    assert report["removed"] == 3
    assert "aten." not in text


def test_largest_activations_are_listed_without_views(bench):
    report, _ = bench.load(
        """symbol n: 1..8 example 4
        input x: f32[n, 256]
        small = aten.sum.default(x)
        wide = aten.cat.default([x, x])
        view = aten.t.default(wide)
        same = aten.relu.default(x)
        odd: ? = my.op(x)
        output small, view, same, odd"""
    ).apply("largest-activations count=2")
    assert not report["changed"]
    assert report["notes"] == [
        "8.0 KiB  wide  f32[2*n, 256]  aten.cat.default  (at the example sizes)",
        "4.0 KiB  same  f32[n, 256]  aten.relu.default  (at the example sizes)",
        "results of unknown size, which are left out: 1",
    ]


def test_double_precision_is_noted_where_it_starts(bench):
    bench.load(
        """input x: f32[2]
        wide = aten._to_copy.default(x, dtype=float64)
        y = aten.relu.default(wide)
        output y"""
    )
    findings = ask("check", bench.model)
    assert [f["tensor"] for f in findings if f["rule"] == "double-precision"] == ["wide"]


@pytest.mark.parametrize(
    "model", models("pt2/*.pt2") + models("onnx/*.onnx"), ids=lambda path: path.name
)
def test_the_lua_and_c_forms_of_the_empty_pass_agree(model, tmp_path):
    texts = []
    for name in ("replace-empty-with-full", "lua-replace-empty-with-full"):
        run("run", model, "-p", name, "-o", tmp_path / f"{name}.dsg")
        texts.append((tmp_path / f"{name}.dsg").read_text())
    assert texts[0] == texts[1]
