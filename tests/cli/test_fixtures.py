"""Every binary fixture says which releases made it."""

from harness import FIXTURES


def test_made_by_lists_every_model():
    rows = (FIXTURES / "made_by.tsv").read_text().splitlines()[1:]
    endings = {".pt2", ".pte", ".bpte", ".onnx"}
    found = {str(p.relative_to(FIXTURES)) for p in FIXTURES.rglob("*") if p.suffix in endings}
    assert found == {row.split("\t")[0] for row in rows}, "make it with tests/fixtures/make/make.py"
