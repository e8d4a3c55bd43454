"""`tensors --infer` against what PyTorch reports for each fixture."""

import collections

import match_expected
from harness import DIMSCOPE, models


def test_inference_agrees_with_pytorch():
    counts = collections.Counter()
    for model in models("pt2/*.pt2"):
        # Its custom operator is fed the wrong layout on purpose.
        if model.name != "grid_custom_fed_nchw.pt2":
            match_expected.check(DIMSCOPE, str(model), True, counts)
    assert counts["wrong"] == 0
    assert counts["right"] > 0.98 * counts.total()
