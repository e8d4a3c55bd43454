#!/usr/bin/env python3
"""sweep.py FOLDER [SEED COUNT]: holds `dimscope check` against the real exporter and runtime.

With a seed it first makes that many random programs in FOLDER, and lowers and runs each. They are
written as a user would, and owe nothing to the calls that the tables were made from.
"""

import copy
import csv
import json
import logging
import os
import random
import subprocess
import sys
import warnings
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch import nn
from torch.nn import functional as F
from whole_program import judge

DIMSCOPE = Path(os.environ.get("DIMSCOPE", Path(__file__).resolve().parents[2] / "dimscope"))
DTYPES = [torch.float32] * 9 + [torch.float16, torch.bfloat16, torch.float64, torch.complex64]
DTYPES += [torch.int8, torch.uint8, torch.int32, torch.int64, torch.bool]
RULES = {
    "no-kernel": ["missing-kernel"],
    "dtype": ["kernel-dtype"],
    "empty": ["kernel-empty"],
    "argument": ["kernel-argument", "kernel-dtype", "kernel-empty"],  # the log does not tell
    "delegate": ["delegate-refuses"],
    "dim-order": ["kernel-dim-order", "silent-dim-order", "constant-dim-order"],
    "-": ["silent-dim-order", "buffer-state"],  # wrong numbers
}


def rows(x: Any, dtype: Any) -> Any:
    return torch.zeros(x.shape, dtype=dtype)


# Each takes an image, and most give one.
FUNCTIONS: dict[str, Callable[[Any], Any]] = {
    name: getattr(torch, name)
    for name in "abs neg exp sin tanh sigmoid relu floor round sign erf erfinv lgamma digamma "
    "square sinc frac logical_not isnan tril triu nan_to_num zeros_like clone".split()
} | {
    name: getattr(F, name)
    for name in "gelu silu mish hardswish hardsigmoid softplus elu leaky_relu relu6 logsigmoid "
    "normalize".split()
} | {
    "add": lambda x: x + x, "add_number": lambda x: x + 3, "scale": lambda x: x * 0.5,
    "divide": lambda x: x / 4, "power": lambda x: x**2, "modulo": lambda x: x % 3,
    "compare": lambda x: x > 1, "maximum": lambda x: torch.maximum(x, x.flip(0)),
    "clamp": lambda x: x.clamp(-1, 300), "hardtanh": lambda x: F.hardtanh(x, 0, 500),
    "where": lambda x: torch.where(x > 0, x, 0), "mask": lambda x: x.masked_fill(x > 1, -1),
    "bias": lambda x: x + x[:1, :, :1, :1], "softmax": lambda x: x.softmax(-1),
    "log_softmax": lambda x: x.log_softmax(1), "cumsum": lambda x: x.cumsum(2),
    "cumprod": lambda x: x.cumprod(2), "cummax": lambda x: x.cummax(1)[0],
    "cummin": lambda x: x.cummin(1)[0], "sort": lambda x: x.sort(-1)[0],
    "topk": lambda x: x.topk(2)[0], "median": lambda x: x.median(1, True)[0],
    "sum": lambda x: x.sum(1, True), "mean": lambda x: x.mean((2, 3), True),
    "amax": lambda x: x.amax(2, True), "amin": lambda x: x.amin(1, True),
    "argmin": lambda x: x.argmin(1, True), "prod": lambda x: x.prod(3, True),
    "std": lambda x: x.std(2, keepdim=True), "any": lambda x: x.any(1, True),
    "logsumexp": lambda x: x.logsumexp(3, True), "norm": lambda x: x.norm(dim=1, keepdim=True),
    "permute": lambda x: x.permute(0, 2, 1, 3), "transpose": lambda x: x.transpose(2, 3),
    "flatten": lambda x: x.flatten(1), "slice": lambda x: x[:, :, 1:], "flip": lambda x: x.flip(3),
    "roll": lambda x: x.roll(1, 2), "cat": lambda x: torch.cat([x, x], 1),
    "stack": lambda x: torch.stack([x, x]).flatten(0, 1), "chunk": lambda x: x.chunk(2, 3)[0],
    "repeat": lambda x: x.repeat(1, 2, 1, 1), "pad": lambda x: F.pad(x, (1, 2, 0, 1)),
    "reflect": lambda x: F.pad(x, (1, 1, 1, 1), "reflect"), "crop": lambda x: F.pad(x, (-1, 1)),
    "gather": lambda x: x.gather(1, rows(x, torch.int64)),
    "gather32": lambda x: x.gather(1, rows(x, torch.int32)),
    "scatter_add32": lambda x: x.scatter_add(2, rows(x, torch.int32), x),
    "index": lambda x: x[:, torch.tensor([1, 0])], "matmul": lambda x: x @ x.mT,
    "attention": lambda x: F.scaled_dot_product_attention(x, x, x),
    "max_pool": lambda x: F.max_pool2d(x, 2), "avg_pool": lambda x: F.avg_pool2d(x, 2),
    "max_pool3d": lambda x: F.max_pool3d(x, 2), "avg_pool3d": lambda x: F.avg_pool3d(x, 2),
    "adaptive_avg": lambda x: F.adaptive_avg_pool2d(x, 3),
    "adaptive_max": lambda x: F.adaptive_max_pool2d(x, 2),
    "nearest": lambda x: F.interpolate(x, scale_factor=2),
    "bilinear": lambda x: F.interpolate(x, (7, 9), mode="bilinear"),
    "bicubic": lambda x: F.interpolate(x, (7, 9), mode="bicubic"),
    "shuffle": lambda x: F.pixel_shuffle(x, 2), "fft": lambda x: torch.fft.fft(x).abs(),
    "rfft": lambda x: torch.view_as_real(torch.fft.rfft(x))[..., 0],
    "to_half": lambda x: x.half(), "to_int": lambda x: x.int(),
    "to_uint16": lambda x: x.abs().to(torch.uint16),
}  # fmt: skip
MODULES: dict[str, Callable[[Any], Any]] = {
    "conv": lambda x: nn.Conv2d(x.shape[1], 4, 3, padding=1),
    "depthwise": lambda x: nn.Conv2d(x.shape[1], x.shape[1], 3, padding=1, groups=x.shape[1]),
    "deconv": lambda x: nn.ConvTranspose2d(x.shape[1], 4, 2, 2, output_padding=1),
    "dilated_deconv": lambda x: nn.ConvTranspose2d(x.shape[1], 4, 2, output_padding=1, dilation=2),
    "linear": lambda x: nn.Linear(x.shape[-1], 6),
    "batch_norm": lambda x: nn.BatchNorm2d(x.shape[1]),
    "layer_norm": lambda x: nn.LayerNorm(x.shape[-1]),
    "group_norm": lambda x: nn.GroupNorm(1, x.shape[1]),
    "instance_norm": lambda x: nn.InstanceNorm2d(x.shape[1], affine=True),
    "rms_norm": lambda x: nn.RMSNorm(x.shape[-1]),
    "prelu": lambda x: nn.PReLU(x.shape[1]),
    "state": lambda x: State(x),
}


class State(nn.Module):  # type: ignore[misc]
    def __init__(self, x: Any) -> None:
        super().__init__()
        self.register_buffer("total", torch.full(x.shape, random.randrange(2), dtype=x.dtype))

    def forward(self, x: Any) -> Any:
        return self.total.add_(x) * 2


class Function(nn.Module):  # type: ignore[misc]
    def __init__(self, name: str) -> None:
        super().__init__()
        self.forward = FUNCTIONS[name]


def random_program() -> tuple[str, Any]:
    """Raises if PyTorch refuses the draw."""
    dtype, is_empty = random.choice(DTYPES), random.random() < 0.06
    shape = (0 if is_empty else random.randint(1, 2), random.choice((1, 3, 4)), 4, 6)
    x = (torch.randn(shape) * 2).to(dtype)
    tags = [str(dtype).removeprefix("torch.")] + ["empty"] * is_empty
    if random.random() < 0.3:
        x, tags = x.clone(memory_format=torch.channels_last), [*tags, "cl"]
    names = random.choices([*FUNCTIONS, *MODULES, *MODULES], k=random.randint(1, 3))
    model, y = nn.Sequential(), x
    for name in names:
        layer = Function(name) if name in FUNCTIONS else MODULES[name](y).eval()
        if y.is_floating_point() and random.random() < 0.7:
            layer = layer.to(y.dtype)
        y = copy.deepcopy(layer)(y)  # so that a state stays as it starts
        model.append(layer)
    return "-".join(names + tags), torch.export.export(model, (x,))


def make(folder: Path, seed: int, count: int) -> None:
    random.seed(seed)
    torch.manual_seed(seed)
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "verdicts.tsv").open("w", buffering=1) as table:
        print("name", "verdict", "cause", "message", sep="\t", file=table)
        while count:
            try:
                name, program = random_program()
            except Exception:
                continue
            xnnpack, count = random.random() < 0.2, count - 1
            name = f"{count}-{name}" + "_xnn" * xnnpack
            torch.export.save(program, folder / f"{name}.pt2")
            verdict, cause, log = judge(program, folder / f"{name}.pte", xnnpack)
            print(name, verdict, cause, log[:300], sep="\t", file=table)


def grade(path: Path, verdict: str, cause: str) -> str:
    target = "executorch-1.6" + ",xnnpack" * path.stem.endswith("_xnn")
    command = [str(DIMSCOPE), "check", str(path), "--json", "--target", target]
    findings = json.loads(subprocess.run(command, capture_output=True, check=False).stdout)
    if verdict == "runs":
        return "false alarm" if any(f["severity"] != "note" for f in findings) else "quiet"
    needed = ("error",) if verdict == "fails" and path.suffix == ".pte" else ("error", "warning")
    rules = {f["rule"] for f in findings if f["severity"] in needed}
    if path.suffix == ".pte" and verdict == "wrong" and "state" in path.stem and not rules:
        return "lost in lowering"
    return "caught" if rules & set(RULES[cause]) else "missed"


def score(folder: Path) -> Counter[tuple[str, str]]:
    counts: Counter[tuple[str, str]] = Counter()
    with (folder / "verdicts.tsv").open() as table:
        for row in csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE):
            for path in sorted(folder.glob(row["name"] + ".pt[2e]")):
                counts[path.suffix, mark := grade(path, row["verdict"], row["cause"])] += 1
                if mark in ("missed", "false alarm"):
                    print(mark, path.name, row["verdict"], row["cause"], row["message"])
    return counts


if __name__ == "__main__":
    if len(sys.argv) not in (2, 4):
        sys.exit(__doc__)
    warnings.simplefilter("ignore")
    logging.disable(logging.ERROR)
    torch.set_num_threads(1)  # a thread pool does not survive a fork
    if len(sys.argv) == 4:
        make(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]))
    for (ending, mark), number in sorted(score(Path(sys.argv[1])).items()):
        print(ending, mark, number)
