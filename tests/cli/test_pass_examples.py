"""Repeats each example of docs/passes.md: a `diff` block whose first line is the pass."""

import re

import pytest
from harness import ROOT, ask, run

TEXT = (ROOT / "docs" / "passes.md").read_text()
EXAMPLES = re.findall(r"^```diff\n:pass (.*?)\n(.*?)^```", TEXT, re.MULTILINE | re.DOTALL)


def marked(block, marks):
    return [line[2:] for line in block.splitlines() if line[0] in marks]


def graph_lines(path):
    """The program without its heading, and with payloads too long to read cut short."""
    lines = [line.strip() for line in run("print", path).stdout.splitlines()[1:]]
    lines = [line for line in lines if line not in ("", "program model aten")]
    return [re.sub(r'bytes\(".*"\)', "bytes(...)", line) for line in lines]


def test_examples_are_found():
    assert len(EXAMPLES) == TEXT.count("```diff") > 0


@pytest.mark.parametrize(("spec", "block"), EXAMPLES, ids=[spec for spec, _ in EXAMPLES])
def test_example(spec, block, tmp_path):
    before, after = tmp_path / "before.dsg", tmp_path / "after.dsg"
    before.write_text("\n".join(["dimscope 1", *marked(block, " -"), ""]))
    (result,) = ask("run", before, "-p", spec, "-o", after)
    assert graph_lines(after) == marked(block, " +")
    assert result["notes"] == marked(block, "#")
