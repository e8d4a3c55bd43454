"""The manual is complete, and the commands that the docs show give what they show."""

import os
import re
import subprocess

import pytest
from harness import DIMSCOPE, ROOT, ask, run

MANUAL = (ROOT / "man" / "dimscope.1").read_text().replace("\\&", "")
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
# tests/lua runs the Lua tutorial, whose commands need the files that it shows.
CONSOLE_PAGES = [p for p in PAGES if "```console" in p.read_text() and p.name != "lua.md"]
SUBCOMMANDS = re.findall(r"^  ([a-z]+)  ", run("--help").stdout, re.MULTILINE)


def undocumented(names, macros):
    """Those that no line of the manual marks up with one of these macros."""
    marked = re.findall(rf"\b(?:{macros}) (.*?)(?= [A-Z][a-z]\b|$)", MANUAL, re.MULTILINE)
    words = {word.lstrip(":") for text in marked for word in text.split()}
    assert names
    return sorted(set(names) - words)


def test_subcommands_and_their_options():
    assert undocumented(SUBCOMMANDS, "Cm") == []
    helps = "".join(run(*name.split(), "--help").stdout for name in ["", *SUBCOMMANDS])
    assert undocumented(re.findall(r"^  (?:-., )?-(-[a-z-]+)", helps, re.MULTILINE), "Fl") == []


def test_passes_their_options_and_rules():
    passes = ask("passes")
    assert undocumented([entry["name"] for entry in passes + ask("rules")], "Cm") == []
    assert undocumented([option for entry in passes for option in entry["options"]], "Cm") == []


def test_the_docs_describe_each_pass_and_rule():
    def words(*pages):
        text = "".join((ROOT / "docs" / page).read_text() for page in pages)
        return set(re.findall(r"(?:`|^## |, )([a-z-]+)", text, re.MULTILINE))

    assert {entry["name"] for entry in ask("passes")} <= words("passes.md", "formats/pte.md")
    assert {entry["name"] for entry in ask("rules")} <= words("check.md")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\(([^)#:]+)(?:#[^)]*)?\)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []


@pytest.mark.parametrize("page", CONSOLE_PAGES, ids=lambda page: page.name)
def test_console_examples(page, tmp_path):
    """A line of three dots stands for any lines."""
    path = os.path.dirname(DIMSCOPE) + os.pathsep + os.environ["PATH"]
    (tmp_path / "tests").symlink_to(ROOT / "tests")
    sessions = "".join(re.findall(r"^```console\n(.*?)^```", page.read_text(), re.M | re.S))
    for example in re.split(r"^\$ ", sessions, flags=re.M)[1:]:
        command, *shown = example.splitlines()
        done = subprocess.run(
            command,
            shell=True,
            cwd=tmp_path,
            env=os.environ | {"PATH": path},
            capture_output=True,
            text=True,
        )
        pattern = "".join("(.*\n)*" if line == "..." else re.escape(line + "\n") for line in shown)
        assert done.returncode in (0, 1), done.stderr
        assert re.fullmatch(pattern, done.stdout), f"{command}\n{done.stdout}"
