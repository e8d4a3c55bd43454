"""Runs the program under test."""

import json
import os
import pathlib
import subprocess

ROOT = pathlib.Path(__file__).resolve().parent.parent
FIXTURES = ROOT / "tests" / "fixtures"
DIMSCOPE = os.environ.get("DIMSCOPE", str(ROOT / "dimscope"))


def run(*args, status=0, **options):
    """Runs dimscope and checks its exit status, unless that is None."""
    command = [DIMSCOPE, *map(str, args)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
    assert status in (None, done.returncode), f"{command}: exit {done.returncode}\n{done.stderr}"
    return done


def ask(*args, status=0):
    return json.loads(run(*args, "--json", status=status).stdout)


def models(pattern):
    """The fixtures that match, such as "pt2/*.pt2", and more from $DIMSCOPE_CORPUS if it is set."""
    found = {path.name: path for path in FIXTURES.glob(pattern)}
    if "DIMSCOPE_CORPUS" in os.environ:
        corpus = pathlib.Path(os.environ["DIMSCOPE_CORPUS"])
        found |= {path.name: path for path in corpus.glob(pattern)}
    return [found[name] for name in sorted(found)]


def each(flag, values):
    """The words `-p a -p b`."""
    return [word for value in values for word in (flag, value)]


def apply_passes(path, specs, out):
    """Saves the result, and says whether there is a change. A second run has to find nothing."""
    results = ask("run", path, *each("-p", specs), "-o", out)
    assert not ask("run", out, "-p", specs[-1])[0]["changed"], specs
    return any(result["changed"] for result in results)


def lua_pass(folder, body):
    """Writes a pass whose `run` is this code, which has `graph` at hand."""
    path = folder / "edit.lua"
    path.write_text(
        f'return {{ name = "edit", summary = "Edit", run = function(graph) {body} end }}'
    )
    return path
