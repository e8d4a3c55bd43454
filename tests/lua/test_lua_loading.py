"""Where scripts come from, their options, and where their output goes."""

import json
import os
import signal
import subprocess

import pytest
from harness import DIMSCOPE, ask, run
from scripting import Bench

GRAPH = "input x: f32[2]\ny = aten.relu.default(x)\noutput y\n"


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def plugin(name, summary=""):
    return f'return {{ name = "{name}", summary = "{summary}", run = function() end }}'


def listed(*args, **options):
    done = run("passes", "--json", *args, **options)
    return {entry["name"]: entry for entry in json.loads(done.stdout)}, done.stderr


@pytest.fixture
def config(private_home):
    return private_home / "config" / "dimscope"


def test_plugins_load_from_each_place_and_later_ones_win(config, tmp_path):
    write(config / "plugins" / "a.lua", plugin("fuse-silu", "mine"))
    write(config / "plugins" / "B.LUA", "\ufeff-- saved on Windows\r\n" + plugin("own"))
    write(config / "lua" / "helper.lua", plugin("required"))
    write(config / "init.lua", 'dimscope.register((require("helper")))')
    one = write(tmp_path / "one.lua", plugin("one"))
    folder = write(tmp_path / "more" / "two.lua", plugin("two")).parent
    passes, problems = listed("--plugin", one, "--plugin", folder)
    assert {"own", "required", "one", "two", "fold-batch-norm"} <= set(passes)
    assert (passes["fuse-silu"]["summary"], problems) == ("mine", "")
    assert not {"own", "required"} & set(listed("--no-config")[0])


@pytest.mark.parametrize("name", ["absent.lua", "bad/syntax.lua", "bad", "empty"])
def test_a_named_plugin_that_does_not_load_is_trouble(tmp_path, name):
    write(tmp_path / "bad" / "syntax.lua", "return {")
    (tmp_path / "empty").mkdir()
    done = run("check", "--demo", "--plugin", tmp_path / name, status=2)
    assert done.stdout == "" and name in done.stderr


def test_nothing_loads_from_the_working_folder_or_beside_the_model(tmp_path):
    bench = Bench(tmp_path).load(GRAPH)
    for name in ("init", "dimscope", "helper", "keys", "plugins/a", "lua/dimscope/init"):
        write(tmp_path / f"{name}.lua", 'io.open("ran", "w"):close()')
    script = bench.script('assert(not pcall(require, "helper"))')
    run("run", "model.dsg", "-p", script, cwd=tmp_path, env=os.environ | {"LUA_PATH": "./?.lua"})
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("return {\n  name = ,", "bad.lua:2: unexpected symbol"),
        ("\nerror('no luck')", "bad.lua:2: no luck"),
        ("local forgotten = {}", "bad.lua: it returns no pass or rule"),
        ("return { name = 'x' }", "bad.lua: a pass needs 'run' to be a function, not nil"),
        ("return { run = print, option = {} }", "a pass has no field 'option' (cleanup, name,"),
        ("return { run = print, name = 'a b' }", "the name 'a b' may hold only"),
        ("return { run = print, options = { k = {} } }", "'k' needs a default, or a type"),
        (plugin("dce"), "dce"),
        ("os.exit(0)", "bad.lua:1: os.exit cannot end dimscope"),
    ],
)
def test_a_broken_plugin_is_reported_and_the_rest_load(config, text, problem):
    write(config / "plugins" / "bad.lua", text)
    write(config / "plugins" / "good.lua", plugin("good"))
    passes, problems = listed()
    assert "good" in passes
    assert problem in problems
    assert "bad.lua" in problems


def test_options_are_typed(tmp_path):
    bench = Bench(tmp_path).load(GRAPH)
    script = write(
        tmp_path / "typed.lua",
        """return {
          options = { n = 1, rate = 0.1, on = true, off = false, word = "a",
                      file = { type = "path", required = true }, unset = { type = "int" } },
          run = function(_, options) print(options) end }""",
    )
    report, _ = bench.apply(f"{script} n=3 rate=2 on=false 'file=a b'")
    assert report["pass"] == "typed"
    assert report["notes"] == [
        '{file = "a b", n = 3, off = false, on = false, rate = 2.0, word = "a"}'
    ]
    assert "1.5" in run("run", bench.model, "-p", f"{script} file=f n=1.5", status=2).stderr
    assert "file" in run("run", bench.model, "-p", script, status=2).stderr


def test_printing_never_reaches_the_terminal_by_itself(tmp_path):
    bench = Bench(tmp_path).load(GRAPH)
    script = bench.script(
        r"""print("\27[2J") io.write("a", 1, "\n") io.stdout:write("b\n") io.stderr:write("c\n")
        os.execute("echo d; echo e >&2") io.open("/dev/stdout", "w"):write("f\n"):close()
        print("b") print(io.read())"""
    )
    done = run("run", bench.model, "-p", script, "--json", input="typed\n")
    notes = json.loads(done.stdout)[0]["notes"]
    assert notes[1:] == ["a1", "b", "c", "d", "e", "f", "b (2)", "nil"]
    done = run("run", bench.model, "-p", script)
    assert "\x1b" not in done.stdout + done.stderr


def test_what_a_plugin_prints_as_it_loads_goes_to_standard_error(config):
    write(config / "plugins" / "loud.lua", 'print("hello")\n' + plugin("loud"))
    passes, problems = listed()
    assert "loud" in passes
    assert "loud.lua: hello" in problems


def test_ctrl_c_stops_a_loop_inside_pcall(tmp_path):
    bench = Bench(tmp_path).load(GRAPH)
    os.mkfifo(tmp_path / "started")
    script = bench.script(
        'io.open("started", "w"):close() while true do pcall(function() while 1 do end end) end'
    )
    command = [DIMSCOPE, "run", bench.model, "-p", script, "-o", bench.out]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        (tmp_path / "started").read_text()
        process.send_signal(signal.SIGINT)
        assert "pass.lua:2: interrupted" in process.communicate(timeout=60)[1]
    assert not bench.out.exists()


def test_rewrites_can_be_skipped(tmp_path):
    bench = Bench(tmp_path).load(
        "input x: f32[2]\na = aten.relu.default(x)\nb = aten.relu.default(a)\noutput b\n"
    )
    script = bench.script(
        """for node in graph:find_nodes{ op = "relu" } do
          graph:rewrite(node, function() node.op = "aten.abs.default" end) end"""
    )
    _, text = bench.apply(f"{script} skip_rewrites=1")
    assert "aten.relu.default(x)" in text
    assert "aten.abs.default(a)" in text


def test_a_rule_reports_findings_and_cannot_edit(tmp_path):
    bench = Bench(tmp_path).load(GRAPH)
    rule = write(
        tmp_path / "rule.lua",
        """return { name = "no-relu", check = function(graph, report)
          local y = graph:value("y")
          assert(select(2, pcall(function() y.name = "z" end)):find("a rule cannot edit"))
          report{ severity = "error", tensor = y, message = "a ReLU", fix = "cap it" } end }""",
    )
    [finding] = ask("check", bench.model, "--plugin", rule, status=1)
    wanted = {"rule": "no-relu", "severity": "error", "tensor": "y", "message": "a ReLU"}
    assert wanted.items() <= finding.items()
    assert "cap it" in finding["fix"]


def test_an_error_closes_the_variables_that_ask_for_it(tmp_path):
    script = (
        Bench(tmp_path)
        .load(GRAPH)
        .script(
            """local mark = { __close = function() io.open("closed", "w"):close() end }
        local _ <close> = setmetatable({}, mark)
        error("no luck")"""
        )
    )
    assert "no luck" in run("run", "model.dsg", "-p", script, cwd=tmp_path, status=2).stderr
    assert (tmp_path / "closed").exists()
