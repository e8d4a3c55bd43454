"""What dimscope reads and infers, against what each file's own maker reports."""

import collections

import pytest
from harness import DIMSCOPE, models
from match_expected import check

ALL = [
    path
    for pattern in ("pt2/*.pt2", "pte/*.pte", "device/*.pte", "onnx/*.onnx")
    for path in models(pattern)
    if path.with_name(path.name + ".json").exists()
]
# Its stored shapes are wrong on purpose.
INFERRED = [p for p in ALL if p.suffix != ".pte" and p.name != "grid_custom_fed_nchw.pt2"]


@pytest.mark.parametrize("paths, infer", [(ALL, False), (INFERRED, True)], ids=["stored", "infer"])
def test_nothing_is_wrong(paths, infer):
    counts = collections.Counter()
    for path in paths:
        check(DIMSCOPE, str(path), infer, counts)
    assert counts["wrong"] == 0
    assert counts["right"] >= 0.98 * counts.total() > 0
