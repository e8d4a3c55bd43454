"""Follows docs/lua.md as a reader would."""

import re
import shlex

from harness import ROOT, run

TUTORIAL = (ROOT / "docs" / "lua.md").read_text()


def follow_session(session, folder):
    output = ""
    for line in session.splitlines():
        if line.startswith("$ dimscope "):
            output = run(*shlex.split(line)[2:], cwd=folder).stdout
        elif line != "...":
            assert line in output


def test_every_example_runs(tmp_path, private_home):
    blocks = re.findall(r"(?:`([^`\n]+)`:\n\n)?```(\w+)\n(.*?)```", TUTORIAL, re.S)
    assert len(blocks) == TUTORIAL.count("```") // 2
    for name, language, text in blocks:
        if language == "console":
            follow_session(text, tmp_path)
            continue
        path = tmp_path / name.replace("~/.config", str(private_home / "config"))
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    (tmp_path / "recipe").write_text("goto gate\ntap\n")
    done = run("run", "model.dsg", "--recipe", "recipe", "-o", "tapped.dsg", cwd=tmp_path)
    assert done.stderr == ""
    assert "output relu, negated, gate" in (tmp_path / "tapped.dsg").read_text()

    cap = tmp_path / "cap.lua"
    cap.write_text(cap.read_text().replace("min =", "mn ="))
    problem = re.search(r"`(cap.lua:\d+: .*?)`", TUTORIAL)[1]
    assert problem in run("run", "model.dsg", "-p", "cap.lua", cwd=tmp_path, status=2).stderr


def test_the_printed_passes_are_the_real_ones():
    plugin = (ROOT / "plugins" / "replace_empty_with_full.lua").read_text()
    assert plugin[plugin.index("return {") :] in TUTORIAL
    manual = (ROOT / "man" / "dimscope-lua.3").read_text()
    assert re.search(r"\.Bd -literal\n(.*?)\.Ed", manual, re.S)[1] in TUTORIAL
