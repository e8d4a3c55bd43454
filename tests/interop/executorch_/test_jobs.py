"""The commands of docs/jobs.md, on small models under the same names."""

import re
import shlex
import shutil
import sys

import torch
from harness import FIXTURES, ROOT, ask, run
from onnxruntime.quantization import quantize_dynamic
from torch import nn


def test_the_commands_work(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DIMSCOPE_PYTHON", sys.executable)
    shutil.copy(FIXTURES / "onnx" / "bert.traced.onnx", "model.onnx")
    quantize_dynamic("model.onnx", "model_quantized.onnx")
    net = nn.Sequential(nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8), nn.ReLU()).eval()
    torch.export.save(torch.export.export(net, (torch.ones(1, 3, 8, 8),)), "resnet.pt2")
    commands = re.findall(r"^    dimscope (.*)", (ROOT / "docs" / "jobs.md").read_text(), re.M)
    for command in commands:
        done = run(*shlex.split(command), status=None)
        assert done.returncode in ((0, 1) if "quantized" in command else (0,)), done.stderr
    before, after = (ask("memory", name)[0]["bytes"] for name in ("resnet.pte", "small.pte"))
    assert after < before
