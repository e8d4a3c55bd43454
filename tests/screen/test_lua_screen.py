"""Lua in a real terminal."""

from terminal import eventually

GRAPH = "dimscope 1\ninput x: f32[2]\ny = aten.relu.default(x)\noutput y\n"

INIT = """
dimscope.bind("any", "<F5>", function(_, node) print("picked " .. node.name) end)
dimscope.run("goto y")
"""


def test_scripts_leave_the_terminal_and_the_edits_whole(tui, tmp_path, private_home):
    config = private_home / "config" / "dimscope"
    config.mkdir(parents=True)
    (config / "init.lua").write_text(INIT)
    (tmp_path / "model.dsg").write_text(GRAPH)
    terminal = tui("model.dsg", size=(100, 30), env={"XDG_CONFIG_HOME": str(config.parent)})
    terminal.wait("? help")
    terminal.keys("F5").wait("picked y")

    terminal.command("lua io.write('\\27[2J', 6 * 7)").wait("[2J42", "relu")
    terminal.command("lua os.exit(3)").wait("os.exit cannot end dimscope", "relu")
    terminal.command("lua node.name = 'ke' .. 'pt'").wait("kept")

    terminal.command(
        "lua node.name = 'lost' io.open('looping', 'w'):close() "
        "while true do pcall(function() while true do end end) end"
    )
    eventually((tmp_path / "looping").exists)
    terminal.keys("C-c").wait("interrupted")
    terminal.command("lua 'name is ' .. graph.outputs[1]").wait("name is kept")


def test_help_runs_no_script(tui, tmp_path):
    (tmp_path / "model.dsg").write_text(GRAPH)
    (tmp_path / "MINE.LUA").write_text("io.open('ran', 'w'):close()")
    terminal = tui("model.dsg")
    terminal.wait("? help")
    terminal.command("help MINE.LUA").wait("no command or pass")
    assert not (tmp_path / "ran").exists()
