"""The subcommands that report, and how the command line is read."""

import shutil
import subprocess

import pytest
from harness import DIMSCOPE, FIXTURES, ROOT, ask, run

PT2 = FIXTURES / "pt2"
SUBCOMMANDS = "info tensors print check run dot diff compare strides passes rules".split()


@pytest.mark.parametrize("name", ["", *SUBCOMMANDS])
def test_help_has_examples(name):
    text = run(*name.split(), "--help").stdout
    assert f"Examples:\n  dimscope {name}" in text


@pytest.mark.parametrize(
    "args, message",
    [
        ([], "usage: dimscope [OPTION]... FILE"),
        (["infos", "x.pt2"], "'infos' is no command and no file"),
        (["info"], "usage: dimscope info"),
        (["print", "x.pt2", "--json"], "see dimscope print --help"),
        (["strides", "1,2", "1"], "2 sizes and 1 strides"),
        (["strides", "1,b", "1,1"], "'1,b' is not a list"),
        (["tensors", "--demo", "--where", "layout=nhwc"], "layout is one of contiguous"),
        (["tensors", "--demo", "--where", "size>3"], "no field 'size'"),
    ],
)
def test_misuse_gets_one_line(args, message):
    done = run(*args, status=2)
    assert message in done.stderr and done.stderr.count("\n") == 1 and not done.stdout


def test_strides():
    assert ask("strides", "1,2,2", "10,2,1") == {
        "dim_order": [0, 1, 2],
        "regenerated": [4, 2, 1],
        "valid": True,
        "layout": "contiguous",
        "message": None,
    }
    broadcast = ask("strides", "(2, 2)", "(0, 1)")
    assert (broadcast["dim_order"], broadcast["regenerated"]) == (None, None)
    assert "dim 0 has stride 10" in run("strides", "2,2,2", "10,2,1").stdout


def test_info_lists_programs_then_bodies():
    info = ask("info", PT2 / "control_flow.pt2")
    assert [graph["name"] for graph in info["graphs"]] == [
        "model",
        "model/true_graph_0",
        "model/false_graph_0",
    ]
    assert info["graphs"][0]["ops"]["higher_order.cond"] == 1
    cache = ask("info", PT2 / "kv_cache.core.pt2")["graphs"][0]
    assert (len(cache["inputs"]), len(cache["outputs"])) == (2, 1)
    text = run("info", PT2 / "dynamic_image.pt2").stdout
    assert "s31 in 1..8, exported at 2" in text and "guard" in text


@pytest.mark.parametrize(
    "where, names",
    [
        ("layout != contiguous kind=buffer", {"b_nhwc", "b_even", "b_odd", "b_scratch"}),
        ("layout=broadcast", {"c_wide"}),
        ("order=0,2,3,1 kind=weight", {"b_nhwc"}),
        ("op=sub,mul dtype=F32 rank>=4 bytes<1k", {"mul", "mul_1", "sub"}),
        ("dynamic", set()),
    ],
)
def test_where(where, names):
    rows = ask("tensors", PT2 / "const_mixed.pt2", "--where", where)
    assert {row["name"] for row in rows} == names


def test_where_by_symbol():
    rows = ask("tensors", PT2 / "empty_sometimes.pt2", "--where", "symbol=u0")
    assert [(row["name"], row["dynamic"]) for row in rows] == [("nonzero", True), ("mul", True)]


def test_a_failing_pass_saves_nothing(tmp_path):
    passes = ["-p", "dce", "-p", "detect-dynamic-dims"]
    done = run(
        "run", PT2 / "const_mixed.pt2", *passes, "-o", tmp_path / "o.pt2", "--json", status=2
    )
    assert "const_mixed.pt2" in done.stderr and not done.stdout
    assert not list(tmp_path.iterdir())


def test_steps_are_drawn_in_order(tmp_path):
    run("run", "--demo", "-p", "dce", "-p", "fuse-permutes", "--draw-steps", tmp_path / "steps")
    names = sorted(path.name for path in (tmp_path / "steps").iterdir())
    assert names == ["01-dce.dot", "02-fuse-permutes.dot"]


def test_without_a_terminal_it_prints():
    assert run("--demo").stdout == run("print", "--demo").stdout


def test_a_full_disk_under_standard_output_is_trouble():
    with open("/dev/full", "w") as full:
        done = subprocess.run([DIMSCOPE, "info", "--demo"], stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 2 and b"standard output" in done.stderr


def test_an_installed_program_finds_its_files_under_any_prefix(tmp_path):
    (tmp_path / "bin").mkdir()
    program = shutil.copy(DIMSCOPE, tmp_path / "bin")
    for folder in ("lua", "plugins", "demo"):
        shutil.copytree(ROOT / folder, tmp_path / "share" / "dimscope" / folder)
    done = subprocess.run([program, "run", "--demo", "-p", "fuse-silu"], capture_output=True)
    assert done.stdout == b"fuse-silu: no change\n", done.stderr
