"""The pass picker, the pipeline, single rewrites and the history."""

import subprocess

import pytest
from harness import FIXTURES, run
from sample import REPEATS, on, row


@pytest.fixture
def repeats(tui, tmp_path):
    (tmp_path / "repeats.dsg").write_text(REPEATS)
    return tui("repeats.dsg")


def saved(terminal):
    terminal.command("write out.dsg").wait("out.dsg", "? help", absent=["modified  "])
    return (terminal.folder / "out.dsg").read_text()


def test_the_main_job(tui, tmp_path):
    """Open, run a pass, see both drawings, export, undo, save."""
    original = FIXTURES / "pt2/empty_slice.pt2"
    terminal = tui(original, size=(120, 40))
    terminal.wait(row("slice", "empty"))
    terminal.command("pass replace-empty-with-full")
    terminal.wait("before", "after", "┌", "▼", "- slice", "+ full")
    terminal.command("dot change.dot").wait("change.dot", "? help")
    subprocess.run(["dot", "-Tsvg", "-O", tmp_path / "change.dot"], check=True)
    assert "full" in (tmp_path / "change.dot.svg").read_text()
    terminal.keys("u").wait("step 0 of 1", absent=["┌"])
    terminal.command("write undone.pt2").keys("q")
    assert terminal.wait_for_exit() == 0
    assert run("print", tmp_path / "undone.pt2").stdout == run("print", original).stdout


def test_the_picker_counts_and_runs(repeats):
    repeats.keys("p").wait(row("cse", "-3"), row("dce", "nothing"), absent=["step 1"])
    repeats.type("/cse\r").keys("Enter").wait("before", "after", "modified")
    repeats.keys("q").wait("2 ops", absent=["copy1"])


def test_simplify_opens_into_its_passes(repeats):
    repeats.command("pass simplify").wait(
        row("cse", "-3"), "before  after", row("5", "2", "in all")
    )
    repeats.keys("Enter").wait("after cse")
    repeats.keys("q", "u").wait("step 0 of 1")
    repeats.command("step simplify").wait("Pass 1 of simplify: cse")
    repeats.keys("q")
    repeats.command("unpack").wait(row("1", "dce", "next"), "merge-sizes")


def test_a_pipeline_advances_one_pass_at_a_time(net):
    net.command("queue dce").type("p/normalize-constant\raq").keys("P")
    net.wait(row("1", "dce", "next"), row("2", "normalize-constant-dim-order"))
    net.keys(".").wait("1 queued", "step 1 of 1")
    net.keys(".").wait("step 2 of 2", absent=["queued"])


def test_accept_and_skip_come_to_one_step_that_replays(repeats, tmp_path):
    repeats.command("step cse").wait("Rewrite 1 of cse, at copy1", "before")
    repeats.keys("y").wait("Rewrite 2 of cse", "1 accepted", "- relu  copy2", "-1 ~1")
    repeats.keys("n").wait("Rewrite 3 of cse", "1 skipped")
    repeats.keys("y").wait("step 1 of 1", absent=["Rewrite"])
    text = saved(repeats.command("recipe steps"))
    assert "copy2 " in text or "copy2:" in text
    assert "copy1" not in text and "copy3" not in text
    run("run", "repeats.dsg", "--recipe", "steps", "-o", "replayed.dsg", cwd=tmp_path)
    assert (tmp_path / "replayed.dsg").read_text() == text


def test_stopping_keeps_only_what_was_accepted(repeats):
    repeats.command("step cse").keys("q").wait("nothing has changed", absent=["modified"])
    text = saved(repeats.command("step cse").keys("y", "q"))
    assert "copy1" not in text and "copy2" in text and "copy3" in text


def test_the_history_goes_to_any_step(net):
    net.command("pass dce").command("rename act lively").keys("U")
    net.wait(row("1", "-1", "pass dce"), on("rename act lively"))
    net.keys("g", "Enter").wait("step 0 of 2", "(undone)", absent=["modified  "])
    net.keys("j", "v").wait("step 1 of 2", "before", row("- cos", "spare"))
