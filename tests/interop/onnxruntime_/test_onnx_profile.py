"""ONNX Runtime's own profile comes back onto the nodes."""

import json
import statistics

import numpy as np
import onnxruntime
import pytest
from harness import FIXTURES, ask, run

RESNET = FIXTURES / "onnx" / "resnet.external.onnx"
LEVELS = onnxruntime.GraphOptimizationLevel


def profile_of(path, level, folder):
    options = onnxruntime.SessionOptions()
    options.enable_profiling, options.graph_optimization_level = True, level
    options.profile_file_prefix = str(folder / "profile")
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    (image,) = session.get_inputs()
    shape = [size if isinstance(size, int) else 2 for size in image.shape]
    for _ in range(3):
        session.run(None, {image.name: np.ones(shape, np.float32)})
    return session.end_profiling()


@pytest.mark.parametrize("level", [LEVELS.ORT_DISABLE_ALL, LEVELS.ORT_ENABLE_ALL])
def test_each_event_has_its_median(level, tmp_path):
    path, times = profile_of(RESNET, level, tmp_path), {}
    with open(path) as text:
        for event in json.load(text):
            if event["name"].endswith("_kernel_time"):
                times.setdefault(event["name"].removesuffix("_kernel_time"), []).append(
                    event["dur"] / 1000
                )
    cost = ask("cost", RESNET, "--profile", path)
    assert cost["runs"] == 3
    found = {row["event"]: row["ms"] for row in cost["rows"] if row["event"]}
    assert found == pytest.approx({name: statistics.median(ms) for name, ms in times.items()})
    if level == LEVELS.ORT_DISABLE_ALL:
        assert all(row["ms"] is not None for row in cost["rows"] if row["op"] == "onnx.Conv")
    other = FIXTURES / "onnx" / "permute_chain.traced.onnx"
    assert "not a profile of this model" in run("cost", other, "--profile", path, status=2).stderr
