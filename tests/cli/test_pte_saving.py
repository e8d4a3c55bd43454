"""Editing and saving a .pte. That the results run is shown in interop/executorch_."""

import shutil
import struct

import pytest
from harness import FIXTURES, ask, each, lua_pass, models, run
from tiny_files import pte_method, pte_program, pte_tensor

PTE = FIXTURES / "pte"
TARGET = ("--target", "executorch-1.6")


def text(path):
    return run("print", path).stdout


def edit(path, out, *passes):
    return ask("run", path, *TARGET, *each("-p", passes), "-o", out)


def total(path):
    return sum(row["bytes"] for row in ask("memory", path))


@pytest.mark.parametrize("path", models("pte/*pte"), ids=lambda p: p.name)
def test_it_saves_as_it_was_and_plans_no_larger(path, tmp_path):
    out = tmp_path / path.name
    run("run", path, "-o", out)
    assert text(out) == text(path)
    edit(path, out, "plan-memory")
    assert total(out) <= total(path)
    assert "memory-overlap" not in run("check", out, status=None).stdout
    again = tmp_path / f"again{path.suffix}"
    edit(path, again, "plan-memory")
    assert again.read_bytes() == out.read_bytes()


def test_a_field_that_would_be_lost_is_named(tmp_path):
    odd = pte_tensor()
    odd[1][11] = 1
    path, out = tmp_path / "new.pte", tmp_path / "out.pte"
    path.write_bytes(pte_program(pte_method([odd, pte_tensor()])))
    run("info", path)
    assert "Tensor has a field (number 11)" in run("run", path, "-o", out, status=2).stderr
    assert not out.exists()


def test_a_wrong_plan_is_reported_refused_and_mended(tmp_path):
    data = (PTE / "kv_cache.pte").read_bytes()
    cache, elsewhere = (struct.pack("<II", offset, 1) for offset in (1536, 768))  # in arena 1
    assert data.count(cache) == 1
    path, out = tmp_path / "bad.pte", tmp_path / "out.pte"
    path.write_bytes(data.replace(cache, elsewhere))
    findings = [f for f in ask("check", path, status=1) if f["rule"] == "memory-overlap"]
    assert "over v2" in findings[0]["message"] and findings[0]["pass"] == "plan-memory"
    assert "plan-memory" in run("run", path, "-o", out, status=2).stderr
    assert not out.exists()
    edit(path, out, "plan-memory")
    run("check", out)


def test_undo_brings_back_the_plan_and_the_methods(tmp_path):
    path, plain, undone = PTE / "two_methods.pte", tmp_path / "plain.pte", tmp_path / "undone.pte"
    first, second = (graph["name"] for graph in ask("info", path)["graphs"][:2])
    steps = ["plan-memory", "move-weights to=ptd"]
    steps += [f"drop-method name={first}", f"rename-method from={second} to=main"]
    commands = [f"pass {step}" for step in steps] + ["undo"] * len(steps) + [f"write {undone}"]
    assert run(path, *TARGET, *each("-c", commands)).stdout == text(path)
    run("run", path, "-o", plain)
    assert undone.read_bytes() == plain.read_bytes()


def test_new_numbers_get_a_note_and_jumps_follow_them(tmp_path):
    out = tmp_path / "out.pte"
    run(PTE / "control_flow.pte", "-c", "bypass v8", "-c", f"write {out}")
    assert 'destination="0:7"' in text(out) and 'destination="0:13"' in text(out)
    (folded,) = edit(PTE / "kv_cache.pte", out, "fold-constant-layouts")
    (packed,) = edit(
        PTE / "kv_cache.pte", out, "plan-memory views=false reorder=false alignment=256"
    )
    assert "ETRecord" in str(folded["notes"])
    assert packed["changed"] and "ETRecord" not in str(packed["notes"])


def test_a_loop_keeps_its_counter_through_dce():
    assert not ask("run", PTE / "map_loop.pte", "-p", "dce")[0]["changed"]


def test_extract_does_not_drop_a_jump_that_matters():
    done = run("run", PTE / "control_flow.pte", "-p", "extract to=v13", status=2)
    assert "before the branch or loop at 0:2" in done.stderr


def test_in_place_false_undoes_what_a_plan_shared(tmp_path):
    shared, apart = tmp_path / "shared.pte", tmp_path / "apart.pte"
    assert "in place" in str(edit(PTE / "dynamic_image.pte", shared, "plan-memory alignment=256"))
    (result,) = edit(shared, apart, "plan-memory in_place=false")
    assert result["changed"] and "call" not in str(result["notes"])


@pytest.mark.parametrize(
    ("name", "script", "cause"),
    [
        (
            "int4.xnnpack.pte",
            "if graph.parent then graph.nodes[1].result.name = 'z' end",
            "delegate",
        ),
        ("opaque_delegate.pte", "graph:node('v5').args.size = 1", "delegate"),
        ("kv_cache.pte", "graph:node('v15').op = 'aten.mish.default'", "no kernel"),
        ("kv_cache.pte", "graph:value('v15').name = 'z'", "no names"),
        ("control_flow.pte", "graph:node('v28').args.self = graph:value('v8')", "one branch"),
    ],
)
def test_what_cannot_be_saved_is_refused_at_once(name, script, cause, tmp_path):
    assert cause in run("run", PTE / name, "-p", lua_pass(tmp_path, script), status=2).stderr


def test_a_fully_delegated_model_has_nothing_to_win():
    (result,) = ask("run", PTE / "int4.xnnpack.pte", *TARGET, "-p", "plan-memory")
    assert not result["changed"] and "fully delegated" in result["notes"][0]


def test_an_edited_weight_leaves_the_old_program_its_data(tmp_path):
    path, data = tmp_path / "model.pte", tmp_path / "model.ptd"
    edit(PTE / "kv_cache.pte", path, "move-weights to=ptd")
    old, before = shutil.copy(path, tmp_path / "old.pte"), text(path)
    first = data.read_bytes()
    assert edit(path, path, "fold-constant-layouts")[0]["changed"]
    assert text(old) == before
    assert "missing" not in run("info", path).stderr
    data.write_bytes(first)
    assert "missing" in run("info", path).stderr


def test_a_bundle_keeps_its_cases_while_they_fit(tmp_path):
    path, out = PTE / "bundled.cases.bpte", tmp_path / "out.bpte"
    edit(path, out, "rename-method to=main", "plan-memory alignment=256")
    cases = [ask("info", p)["test_cases"] for p in (path, out)]
    assert cases[0] and cases[1] == [case | {"graph": "main"} for case in cases[0]]
    run("run", out, "-o", tmp_path / "alone.pte")
    assert (tmp_path / "alone.pte").read_bytes()[4:8] == b"ET12"


@pytest.mark.parametrize("path", models("device/*.pte")[::3], ids=lambda p: p.stem)
def test_a_fix_that_check_names_applies(path):
    for spec in {finding["pass"] for finding in ask("check", path, status=None)} - {None}:
        run("run", path, "-p", spec)


def test_memory_gives_the_bound_and_the_peak(tmp_path):
    (row,) = ask("memory", PTE / "opaque_delegate.pte")
    assert (row["graph"], row["arena"], row["bytes"], row["lower_bound"]) == (
        "forward",
        1,
        384,
        384,
    )
    assert row["peak"] == ["v2", "v3", "v5", "v6"]
    graph = tmp_path / "g.dsg"
    graph.write_text(
        "dimscope 1\nprogram g aten\ninput x: f32[4]{1}\na: f32[4]{1} = aten.sin.default(x)\n"
        "v: f32[2, 2]{2, 1} = aten.view.default(a, size=[2, 2])\n"
        "y: f64[2, 2]{2, 1} = aten._to_copy.default(v, dtype=float64)\noutput y\n"
    )
    (row,) = ask("memory", graph)
    assert (row["arena"], row["lower_bound"], row["peak"]) == (None, 48, ["y", "a"])


def test_memory_draws_before_and_after(tmp_path):
    picture = tmp_path / "plans.svg"
    words = ("memory", PTE / "kv_cache.pte", *TARGET, "-p", "plan-memory")
    assert "Before: forward, arena 1" in run(*words).stdout
    run(*words, "-o", picture)
    assert all(part in picture.read_text() for part in ("Before: ", "After: ", ">v16<"))
