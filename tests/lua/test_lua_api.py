"""Each file of api/ is a pass that asserts, run on the graph in its first comment."""

import pathlib
import re

import pytest
from harness import ROOT
from scripting import Bench

SCRIPTS = sorted((pathlib.Path(__file__).parent / "api").glob("*.lua"))


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda path: path.stem)
def test_api(script, tmp_path):
    graph = re.match(r"--\[=\[\n(.*?)\]=\]", script.read_text(), re.S)[1]
    report, _ = Bench(tmp_path).load(graph).apply(script)
    assert report["notes"][-1] == "reached the end"


def test_the_manual_and_the_annotations_name_every_member():
    manual = (ROOT / "man" / "dimscope-lua.3").read_text()
    library = "".join(path.read_text() for path in (ROOT / "lua").rglob("*.lua"))
    parts = ("graph", "node", "value", "roles", "edit", "build", "tensor", "sym")
    sources = "".join((ROOT / "src" / "script/bind" / f"{part}.c").read_text() for part in parts)
    members = set(re.findall(r'\{"([a-z]\w+)", [a-z_]+\}', sources))
    fields = (ROOT / "src" / "analysis" / "fields.c").read_text()
    members |= set(re.findall(r'\{"(\w+)", \w+,[^,]*(?:IN_LUA|EVERYWHERE)', fields))
    assert len(members) > 100
    assert {name for name in members if not re.search(rf"\b{name}\b", manual)} == set()
    declared = re.findall(r"(?:@field |function \w+:|^  )(\w+)", library, re.M)
    assert members - set(declared) == set()
