"""Each hand edit, from its key."""

import re

import pytest
from harness import run
from sample import at, long_chain, row

# The node, the key, what is typed after the name, what then shows, and what no longer does.
EDITS = {
    "set-arg": ("twice", "e", "other 7.5", row("other", "7.5"), row("other", "2.0")),
    "set-op": ("wave", "E", "aten.tanh.default", row("~", "wave", "tanh"), row("wave", " sin ")),
    "rewire": ("spare", "r", "self act", row("spare", "[n, 4, 4, 4]"), row("spare", "[n, 3")),
    "rename": ("wave", "R", "ripple", at("ripple"), "wave"),
    "insert": ("twice", "i", "aten.permute.default [1, 0]", row("+", "permute", "[3, 2]"), "8 ops"),
    "bypass": ("wave", "b", "", "7 ops", row("wave", " sin ")),
    "delete": ("spare", "x", "", "7 ops", row("spare", " cos ")),
    "add-output": ("act", "A", "", row("act", "bounded output"), "total, twice\n"),
    "drop-output": ("twice", "X", "", re.compile("output +total\n"), row("twice", "static output")),
    "set-dim": ("image", "=", "0 5", row("image", "static input", "[5, 3, 4, 4]"), "[n, "),
}


@pytest.mark.parametrize("name", EDITS)
def test_an_edit_is_one_step_that_undoes(net, name):
    node, key, rest, shown, gone = EDITS[name]
    net.command(f"goto {node}").wait(gone, absent=[shown])
    net.type(key).wait(f":{name} {node}")
    net.type(f"{rest}\r").wait("step 1 of 1  modified")
    net.keys("Escape").wait(shown, absent=[gone])
    net.keys("u").wait(gone, "step 0 of 1", absent=["modified"])
    net.keys("C-r").wait("step 1 of 1")


def test_the_totals_of_a_large_graph_catch_up(tui, tmp_path):
    (tmp_path / "long.dsg").write_text(long_chain())
    terminal = tui("long.dsg").command("bypass v10").command("fold-level 0")
    terminal.wait("2099 ops", row("▸ block0", " 9 ops"), row("▸ block1", "10 ops"))
    terminal.keys("u").wait("2100 ops", row("▸ block0", "10 ops"))


def test_a_refusal_says_why(net):
    net.command("goto act").type("x\r").wait(re.compile("act.*last"), absent=["step "])


def test_a_recipe_of_passes_and_hand_edits_replays(net, tmp_path):
    for node, key, rest, _, _ in map(EDITS.get, ("set-arg", "insert", "rename", "set-dim")):
        net.command(f"goto {node}").type(f"{key}{rest}\r")
    net.command("pass dce").type("Uwsteps\r").command("write edited.dsg").wait("saved edited.dsg")
    net.wait("step 5 of 5")
    run("run", "net.dsg", "--recipe", "steps", "-o", "replayed.dsg", cwd=tmp_path)
    assert (tmp_path / "replayed.dsg").read_text() == (tmp_path / "edited.dsg").read_text()
