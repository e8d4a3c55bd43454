"""The prompt, the terminal, signals, and what happens to the file behind dimscope's back."""

import os
import re
import shutil
import signal
import termios

import pytest
from harness import FIXTURES, ask
from sample import NET, at, on, row
from terminal import eventually

COLOUR = re.compile(r"\x1b\[(\d+;)*(3[0-8]|9[0-7])[;m]")


@pytest.fixture
def model(tmp_path):
    (tmp_path / "net.dsg").write_text(NET)
    return tmp_path / "net.dsg"


def is_restored(terminal):
    tty, alternate = terminal.tmux("display", "-p", "#{pane_tty} #{alternate_on}").split()
    descriptor = os.open(tty, os.O_RDONLY | os.O_NOCTTY)
    modes = termios.tcgetattr(descriptor)[3]
    os.close(descriptor)
    return alternate == "0" and modes & termios.ICANON and modes & termios.ECHO


def test_prompt_editing_and_history(net):
    net.type(":oto junk").keys("C-w", "C-a", "g", "C-e").type("wavx").keys("BSpace", "e", "Enter")
    net.wait(at("wave"))
    net.command("goto act").command("redraw").type(":go").keys("Up", "Up", "Enter").wait(at("wave"))


def test_completion(net):
    net.type(":pas\t").wait(row("pass ", "passes"))
    net.type(" detect-d\tma\t").wait(":pass detect-dynamic-dims max=")
    net.keys("C-u").type("goto t\t").wait(row("total", "twice"))
    net.type("\t\t\r").wait(at("twice"))
    net.type(":write ne\t").wait(":write net.dsg")


def test_commands_run_in_order_and_typed_ahead_keys_follow(tui, model, tmp_path):
    terminal = tui(model, "-c", "rename act one", "-c", "rename one two")
    renames = "".join(f":rename n{i} n{i + 1}\r" for i in range(40))
    terminal.type(f":rename two n0\r{renames}:write out.dsg\rq")
    assert terminal.wait_for_exit() == 0
    assert "(n40, " in (tmp_path / "out.dsg").read_text()


def test_quitting_and_overwriting_ask(net, tmp_path):
    (tmp_path / "other.dsg").write_text("precious")
    net.command("rename act lively").keys("q").wait("(y/n)")
    net.keys("n").command("write other.dsg").wait("other.dsg", "(y/n)")
    net.keys("n").wait("? help")
    assert (tmp_path / "other.dsg").read_text() == "precious"
    net.keys("q", "y")
    assert net.wait_for_exit() == 0
    assert is_restored(net)


def test_a_long_message_gets_a_pager(net):
    net.command("lua for i = 1, 99 do print('line ' .. i) end").wait("line 1\n", "q close")
    net.keys("G").wait("line 99")
    net.type("/line 9\r" + "n" * 10).wait("line 10\n", absent=["line 99"])


def test_ctrl_c_stops_a_command_and_keeps_the_edits(net):
    net.command("rename act lively").command("lua while true do end").wait("Ctrl-C stops")
    net.keys("C-c").wait("lively", "modified", "? help")


def test_the_mouse(tui, model):
    terminal = tui(model, size=(100, 40), env={"DIMSCOPE_MOUSE": "1", "TERM": "xterm-256color"})
    lines = terminal.wait("▾ head").splitlines()
    y = next(y for y, line in enumerate(lines) if "▾ head" in line)
    terminal.click(20, y + 2).wait(at("wave"))
    terminal.click(20, 5, button=65).wait(at("twice"))
    terminal.click(20, y).wait(on("▾ head"))
    eventually(lambda: "▸ head" in terminal.type(f"\x1b[<0;21;{y + 1}M" * 2).screen())


def test_colours(tui, model):
    def colours(**env):
        terminal = tui(model, env=env)
        terminal.wait("? help")
        return {found.group() for found in COLOUR.finditer(terminal.screen(colours=True))}

    dark, light = colours(), colours(COLORFGBG="0;15")
    assert dark and light and dark != light
    assert not colours(NO_COLOR="1")


def test_ascii_without_utf8(tui, model):
    model.write_text(NET.replace("spare", "`模型`"))
    terminal = tui(model, size=(80, 40), env={"LC_ALL": "C"})
    assert terminal.wait("- head", row("????", "cos")).isascii()


def test_wide_and_hostile_names_stay_text_in_their_column(tui, model):
    hostile = "`\\x1b[2J\\x1b]0;t\\x07\\n\\xff`"
    model.write_text(NET.replace("spare", "`模型`").replace("twice", hostile))
    terminal = tui(model, size=(160, 40))
    lines = terminal.wait("\\x1b[2J\\x1b]0;t", "模型", "? help").splitlines()
    wide, plain = (next(line for line in lines if f"  {op}  " in line) for op in ("cos", "sin"))
    assert wide.index("cos") + 2 == plain.index("sin")
    terminal.type("/[2J\rRtame\r").wait(at("tame"))


def test_any_size_is_survived(net):
    net.command("goto wave")
    for size in (1, 1), (2, 30), (200, 2), (10, 5):
        net.resize(*size).keys("F", "q", "?", "q", ":", "Tab", "C-g")
    net.resize(160, 50).wait(at("wave"), re.compile("│ wave +aten.sin.default"))


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGQUIT, signal.SIGABRT])
def test_a_signal_restores_the_terminal(net, number):
    assert not is_restored(net)
    os.kill(net.pid(), number)
    assert net.wait_for_exit() == 128 + number
    eventually(lambda: is_restored(net))


def test_ctrl_z(tui, model):
    terminal = tui(model, job_control=True)
    terminal.wait("? help")
    terminal.keys("C-z")
    eventually(lambda: is_restored(terminal))
    terminal.keys("Enter").wait("? help")
    terminal.command("goto wave").wait(at("wave"))


def test_a_dropped_connection_keeps_the_steps(tui, model, private_home):
    first = tui(model)
    first.command("pass dce").command("rename act lively").wait("step 2 of 2")
    first.hang_up()
    eventually(lambda: any(path.is_file() for path in (private_home / "state").rglob("*.recipe")))
    second = tui(model, size=(80, 40))
    second.wait("2 unsaved steps", ":recover")
    second.command("recover").wait("lively", "step 2 of 2", absent=["spare", "unsaved steps:"])
    assert model.read_text() == NET


def test_a_rewritten_file_is_noticed_and_reloaded(tui, tmp_path):
    path = tmp_path / "model.pt2"
    shutil.copy(FIXTURES / "pt2/const_mixed.pt2", path)
    weight = next(t["name"] for t in ask("tensors", path) if t["kind"] not in ("input", "result"))
    terminal = tui(path)
    terminal.command(f"values {weight}").wait("mean")
    path.write_bytes(b"PK")
    terminal.wait("has changed on disk: F5 reloads")
    terminal.keys("q", "F5").wait("model.pt2:", weight)
    shutil.copy(FIXTURES / "pt2/empty_slice.pt2", path)
    terminal.keys("F5").wait(row("slice", "empty"), absent=["changed on disk", weight])


def test_a_bad_file_leaves_its_message_on_a_restored_terminal(tui):
    terminal = tui("missing.pt2")
    assert terminal.wait_for_exit() == 2
    eventually(lambda: "missing.pt2" in terminal.screen())
    assert is_restored(terminal)


def test_the_prompt_recalls_an_earlier_session(net, tui):
    net.command("goto wave").type("/spare\r").quit()
    later = tui("net.dsg")
    later.wait("? help")
    later.keys(":", "Up").wait(":goto wave")
    later.keys("C-g", "/", "Up").wait("/spare")


def test_a_command_may_be_typed_in_answer_to_a_question(net):
    net.command("pass dce").command("quit").wait("Quit anyway?")
    net.command("quit!")
    assert net.wait_for_exit() == 0


def test_keys_work_whatever_terminal_is_named(tui, tmp_path):
    (tmp_path / "net.dsg").write_text(NET)
    terminal = tui("net.dsg", env={"TERM": "vt100"})
    terminal.wait("? help")
    terminal.keys("End").wait(at("output"))
    terminal.type("\x1b[A").wait(at("spare"))


def test_tab_completes_conditions_choices_and_long_lists(net):
    net.type("flay\tperm\t\r").wait("where layout=permuted")
    net.type("flayout!=cont\t\r").wait("where layout!=contiguous")
    net.type(":sort by\t\r").wait("by bytes")
    net.type(":insert act aten.\t").wait(re.compile(r"^:insert act aten\.$", re.M), "and more")
