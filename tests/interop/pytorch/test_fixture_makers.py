"""tests/fixtures/make still makes the graphs that are kept, and true reports on them."""

import subprocess
import sys

from harness import DIMSCOPE, FIXTURES, ROOT, ask


def test_programs_are_made_again(tmp_path):
    names = ["pt2/permute_chain.pt2", "device/relu_transposed.pt2"]
    subprocess.run(
        [sys.executable, FIXTURES / "make" / "make.py", "-o", tmp_path, *names], check=True
    )
    for name in names:
        made = ask("diff", FIXTURES / name, tmp_path / name, status=None)
        assert made["added"] == made["removed"] == 0
        assert {d["aspect"] for node in made["nodes"] for d in node["differences"]} <= {"values"}
    reported = [path.with_suffix("") for path in tmp_path.glob("*/*.json")]
    subprocess.run(
        [sys.executable, ROOT / "tests" / "match_expected.py", DIMSCOPE, *reported], check=True
    )
