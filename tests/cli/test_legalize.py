"""legalize-dim-order: where the copies go. The numbers are compared in interop/pytorch."""

import pytest
from harness import ask, run
from verdicts import name_of, verdicts

PASS = "legalize-dim-order"
LAST = "f32[2, 3, 4, 5]{60, 1, 15, 3}"


def inputs(path):
    rows = ask("tensors", path)
    return [(r["name"], r["shape"], r["dim_order"]) for r in rows if r["kind"] == "input"]


@pytest.mark.parametrize(("path", "verdict", "_"), verdicts(".pt2"), ids=name_of)
def test_it_changes_just_what_would_go_wrong_and_only_once(tmp_path, path, verdict, _):
    out = tmp_path / "out.pt2"
    first, second = ask("run", path, "-p", PASS, "-p", PASS, "-o", out)
    assert first["changed"] == (verdict != "runs")
    assert not second["changed"]
    if first["changed"]:
        assert [f for f in ask("check", out) if f["severity"] != "note"] == []
        assert inputs(out) == inputs(path) or path.stem == "zero_stride_input"


@pytest.fixture
def legalize(tmp_path):
    """Gives the tensors that get a copy, the layouts afterwards, and the notes."""

    def apply(body):
        before, after = tmp_path / "before.dsg", tmp_path / "after.dsg"
        before.write_text(f"dimscope 1\nprogram model aten\n{body}\n")
        (result,) = ask("run", before, "-p", PASS, "-o", after)
        calls = [line.partition("aten.clone.default(")[2] for line in after.read_text().split("\n")]
        layouts = {row["name"]: row["layout"] for row in ask("tensors", after)}
        return [call.split(",")[0] for call in calls if call], layouts, " ".join(result["notes"])

    return apply


def test_channels_last_lasts_until_the_kernel_that_refuses_it(legalize):
    copied, layouts, _ = legalize(f"""input x: {LAST}
        a: {LAST} = aten.relu.default(x)
        b: {LAST} = aten.mul.Tensor(a, other=2)
        c: {LAST} = aten.tanh.default(x)
        output b, c""")
    assert copied == ["a"]
    assert layouts["a"] == layouts["c"] == "channels_last"


def test_one_copy_before_a_fork_beats_two_after_it(legalize):
    copied, _, _ = legalize(f"""input x: {LAST}
        a: {LAST} = aten.relu.default(x)
        b: {LAST} = aten.tanh.default(x)
        c: {LAST} = aten.mul.Tensor(a, other=2)
        d: {LAST} = aten.mul.Tensor(b, other=3)
        output c, d""")
    assert copied == ["x"]


def test_one_copy_after_a_join_beats_two_before_it(legalize):
    copied, _, _ = legalize(f"""input x: {LAST}\ninput y: {LAST}
        a: {LAST} = aten.add.Tensor(x, y)
        b: {LAST} = aten.mul.Tensor(a, other=2)
        output b""")
    assert copied == ["a"]


def test_a_cast_is_asked_for_the_order_instead(legalize):
    copied, layouts, _ = legalize(f"""input x: {LAST.replace("f32", "f16")}
        a: {LAST} = aten.to.dtype(x, dtype=float32)
        b: {LAST} = aten.mul.Tensor(a, other=2)
        output b""")
    assert (copied, layouts["a"]) == ([], "contiguous")


def test_a_copy_that_is_there_anyway_is_used(legalize):
    copied, layouts, _ = legalize(f"""input x: {LAST}
        a: f32[2, 3, 4, 5]{{60, 20, 5, 1}} = aten.contiguous.default(x)
        b: {LAST} = aten.mul.Tensor(x, other=2)
        output a, b""")
    assert (copied, layouts["b"]) == ([], "contiguous")


def test_a_write_to_an_input_is_not_lost_in_a_copy(legalize):
    copied, _, notes = legalize(f"""input x: {LAST}
        a: {LAST} = aten.mul_.Tensor(x, other=2)
        output a""")
    assert copied == [] and "writes to the memory of x" in notes


@pytest.mark.parametrize(("path", "verdict", "_"), verdicts(".pte"), ids=name_of)
def test_it_mends_a_pte_and_keeps_its_inputs(tmp_path, path, verdict, _):
    out = tmp_path / "out.pte"
    run("run", path, "-p", PASS, "-o", out)
    assert [f for f in ask("check", out) if "dim-order" in f["rule"] and f["pass"] == PASS] == []
    assert [row[1:] for row in inputs(out)] == [row[1:] for row in inputs(path)]
