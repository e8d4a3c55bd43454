"""The drawing, the view of a step before and after, and the diff of two files."""

import os
import pathlib
import re
import shutil
import signal
import subprocess

import pytest
from harness import FIXTURES, run
from stand_in import answering
from terminal import eventually

EMPTY = FIXTURES / "pt2" / "empty_slice.pt2"
FORK = """dimscope 1
input x: f32[2, 3]
relu = aten.relu.default(x) @module(block)
sin = aten.sin.default(relu) @module(block)
cos = aten.cos.default(relu) @module(block)
add = aten.add.Tensor(sin, cos) @module(block)
neg = aten.neg.default(add)
tanh = aten.tanh.default(neg)
exp = aten.exp.default(tanh)
output exp
"""


def selected(name):
    return re.compile(rf"┃ (▸ )?{name}\b")


def fork(folder, name="fork.dsg", text=FORK):
    (folder / name).write_text(text)
    return name


def test_a_pass_is_drawn_exported_undone_and_saved(tui, tmp_path):
    terminal = tui(shutil.copy(EMPTY, tmp_path), env={"NO_COLOR": "1"})
    terminal.wait("slice_1")
    terminal.command("pass replace-empty-with-full")
    both_cats = re.compile("~ cat.*~ cat", re.DOTALL)
    screen = terminal.wait("before", "after", "+1 -1 ~1", "╎ - slice_1", "║ + full", both_cats)
    left = "\n".join(line[:39] for line in screen.splitlines())
    right = "\n".join(line[40:] for line in screen.splitlines())
    assert "- slice_1" in left and "~ cat" in left and "full " not in left
    assert "+ full" in right and "~ cat" in right and "slice_1" not in right

    terminal.keys("t").wait("@@ change 1 of 1", "- slice_1", "+ full")
    terminal.command("dot change.dot").wait("wrote change.dot")
    svg = subprocess.check_output(["dot", "-Tsvg", tmp_path / "change.dot"], text=True)
    assert "slice_1" in svg and "+ full" in svg
    terminal.command("undo").wait("slice_1", absent=["@@"])
    terminal.command("write saved.pt2")
    eventually((tmp_path / "saved.pt2").exists)
    run("diff", EMPTY, tmp_path / "saved.pt2")


def test_changes_are_visited_in_turn_with_their_orders(tui):
    terminal = tui(
        FIXTURES / "pt2" / "const_mixed.pt2",
        "-c",
        "pass normalize-constant-dim-order",
        size=(160, 50),
    )
    first = terminal.wait("change 1 of", "» 0,2,1,3 permuted", "» 0,1,2,3 contiguous")
    count = re.search(r"change 1 of (\d+)", first)[1]
    terminal.keys("]").wait("change 2 of")
    terminal.keys("[", "[").wait(f"change {count} of {count}")
    terminal.type("/b_scratch\r").wait("~ b_scratch", "» 3,2,1,0", "» data")
    terminal.keys("Enter").wait(re.compile(r"^> *~ *c_permuted", re.M), absent=["before"])


def test_the_selection_moves_from_box_to_box_and_the_picture_follows(tui, tmp_path):
    terminal = tui(fork(tmp_path), "-c", "goto relu", "-c", "draw", size=(80, 40))
    screen = terminal.wait(selected("relu"), "↓1", absent=["tanh"])
    left, right = sorted(["sin", "cos"], key=screen.find)
    terminal.keys("j", "Left").wait(selected(left))
    terminal.keys("Right").wait(selected(right))
    terminal.keys("h").wait(selected("relu"))
    terminal.keys(*"jjjjj").wait(selected("exp"), "output", absent=["relu"])
    terminal.keys("-", "-").wait("radius 1", "tanh", absent=["neg"])
    terminal.keys("+").wait("radius 2", "neg")
    terminal.keys("v").wait(re.compile(r"^>.* exp", re.M))


def test_modules_close_and_open(tui, tmp_path):
    terminal = tui(fork(tmp_path), "-c", "goto sin", "-c", "draw", size=(80, 40))
    terminal.wait(selected("sin"))
    terminal.keys("z").wait(selected("block"), "4 ops", absent=["│ cos"])
    terminal.keys("Enter").wait(selected("sin"), "│ cos")
    terminal.keys("m").wait("overview", selected("block"), "output")


def test_a_tall_picture_pans_and_a_click_selects(tui, tmp_path):
    env = {"DIMSCOPE_MOUSE": "1", "TERM": "xterm-256color"}
    terminal = tui(fork(tmp_path), "-c", "goto relu", "-c", "draw", size=(80, 14), env=env)
    terminal.wait(selected("relu"), "more", absent=["│ neg"])
    lines = terminal.keys(*"J" * 8).wait("│ neg", "↓1").splitlines()
    (row,) = [number for number, line in enumerate(lines) if "│ neg" in line]
    terminal.click(lines[row].index("neg"), row).wait(selected("neg"))


def test_ascii_and_every_size(tui):
    terminal = tui(EMPTY, "-c", "pass replace-empty-with-full", env={"LC_ALL": "C"})
    assert terminal.wait(": - slice_1", "| + full").isascii()
    for size in (1, 1), (3, 2), (20, 5):
        terminal.resize(*size).keys("j", "t", "t", "v", "j", "v", "c")
    terminal.resize(160, 50).wait(": - slice_1", "| + full")


def test_dot_exports_the_view_or_what_is_asked_for_and_spares_files(tui, tmp_path):
    terminal = tui(fork(tmp_path, "fork.dot"), "-c", "goto x", "-c", "draw")
    terminal.wait(selected("x"))
    terminal.command("dot view.dot").wait("wrote view.dot")
    assert "relu" in (view := (tmp_path / "view.dot").read_text()) and "tanh" not in view
    terminal.command("dot view.dot all").wait("view.dot exists. Replace it?")
    terminal.keys("n").wait(":dot! replaces")
    assert (tmp_path / "view.dot").read_text() == view
    terminal.command("dot! view.dot all").wait("wrote view.dot")
    assert "tanh" in (tmp_path / "view.dot").read_text()
    terminal.command("dot block.svg block").wait("wrote block.svg")
    assert "outside the module" in (tmp_path / "block.svg").read_text()
    terminal.command("dot! fork.dot").wait("the model itself")
    assert (tmp_path / "fork.dot").read_text() == FORK


def test_diff_shows_another_file(tui, tmp_path):
    other = fork(tmp_path, "other.dsg", FORK.replace("aten.tanh", "aten.sigmoid"))
    terminal = tui(fork(tmp_path))
    terminal.wait("relu")
    terminal.command("diff").wait("no differences")
    terminal.command(f"diff {other}").wait("other.dsg", "» aten.tanh", "» aten.sigmoid")
    terminal.keys("t").wait("operator: aten.tanh.default -> aten.sigmoid.default")
    terminal.keys("q").wait("NAME")


@pytest.mark.skipif(
    not os.path.exists("/proc/thread-self/children"), reason="/proc does not list children here"
)
def test_a_stuck_graphviz_blocks_no_key_and_its_crash_costs_one_drawing(tui, tmp_path):
    """Graphviz waits for ever on a plugin list that is a pipe."""
    plugins = tmp_path / "plugins"
    plugins.mkdir()
    for name in "config6", "config6a", "config7", "config8":
        os.mkfifo(plugins / name)
    terminal = tui(fork(tmp_path), "-c", "draw", env={"GVBINDIR": str(plugins)})
    terminal.wait("laying out")
    terminal.keys("j").wait("laying out", "aten.relu")
    children = pathlib.Path(f"/proc/{terminal.pid()}/task/{terminal.pid()}/children")
    os.kill(int(children.read_text()), signal.SIGSEGV)
    terminal.wait("Graphviz crashed")
    terminal.keys("v").wait("NAME", "relu")


def test_compare_hands_python_the_model_as_opened_even_after_a_save(tui, tmp_path):
    copy = "__import__('shutil').copy(file['path'], 'ab'[file['side']] + '.pt2')"
    answering(tmp_path, f"{{'trouble': [{copy} for file in request['files']] and 'a verdict'}}")
    terminal = tui(shutil.copy(EMPTY, tmp_path / "model.pt2"))
    terminal.wait("slice_1")
    terminal.command("compare ./python").wait("no edits")
    terminal.command("pass replace-empty-with-full").command("write")
    terminal.command("compare ./python").wait("a verdict")
    run("diff", EMPTY, tmp_path / "a.pt2")
    run("diff", tmp_path / "model.pt2", tmp_path / "b.pt2")
    run("diff", tmp_path / "a.pt2", tmp_path / "b.pt2", status=1)


def test_a_tall_change_is_drawn_tightly_and_v_leads_on_to_the_listing(tui, tmp_path):
    chain = [f"dead{i + 1} = aten.sin.default(dead{i})" for i in range(5)]
    text = "\n".join(["dimscope 1", "input dead0: f32[2]", *chain, "output dead0", ""])
    terminal = tui(fork(tmp_path, text=text), "-c", "pass dce")
    terminal.wait("5 removed", *(f"╎ - sin  dead{i} " for i in (1, 5)), absent=["more"])
    terminal.keys("v").wait("drawing")
    terminal.keys("v").wait("NAME")


def test_a_change_that_repeats_is_shown_once_with_its_count(tui, tmp_path):
    lines = ["dimscope 1", "input v0: f32[2]"]
    for i in range(6):
        lines += [
            f"a{i} = aten.sin.default(v{i})",
            f"b{i} = aten.cos.default(a{i})",
            f"copy{i} = aten.clone.default(b{i})",
            f"c{i} = aten.exp.default(copy{i})",
            f"v{i + 1} = aten.tanh.default(c{i})",
        ]
    text = "\n".join([*lines, "output v6", ""])
    terminal = tui(fork(tmp_path, text=text), "-c", "pass remove-noops")
    terminal.wait("change 1 of 1, x 6", "copy0")


def test_the_overview_bundles_what_lies_between_modules(tui, tmp_path):
    modules = ["first"] * 5 + [None] * 8 + ["last"] * 5
    lines = [
        f"v{i + 1} = aten.sin.default(v{i})" + (f" @module({module})" if module else "")
        for i, module in enumerate(modules)
    ]
    text = "\n".join(["dimscope 1", "input v0: f32[2]", *lines, "output v18", ""])
    terminal = tui(fork(tmp_path, text=text), "-c", "goto v6", "-c", "overview", size=(80, 40))
    terminal.wait(selected("other operators"), "8 ops", "▸ first", "▸ last", "output")
    terminal.keys("Enter").wait(selected("sin  v6"), "v7", absent=["other operators"])
