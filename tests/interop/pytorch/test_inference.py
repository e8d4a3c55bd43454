"""Holds each inference rule against PyTorch's fake tensors, which are what an export records.

The calls of inference_cases.py are written as one text graph without result types. INFERENCE_ROUNDS
sets how often each is drawn.
"""

import collections
import json
import logging
import math
import operator
import os
import random

import pytest
import torch
import torch.ao.quantization.fx._decomposed  # noqa: F401
from harness import ask
from inference_cases import FAMILIES
from torch._dispatch.python import enable_python_dispatcher
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.export._trace import _ignore_backend_decomps

ROUNDS = int(os.environ.get("INFERENCE_ROUNDS", "6"))
# The example sizes, and others at which the same symbolic answer has to hold.
POINTS = [dict(a=2, b=3, c=5, d=7, e=4), dict(a=5, b=2, c=8, d=3, e=6)]
FAKE_MODE = FakeTensorMode()
FAKE_MODE.cache_enabled = False
# Each rejected call would log a stack trace.
logging.getLogger("torch._subclasses.fake_tensor").disabled = True


class Size(int):
    """A number that remembers how it follows from the symbols."""

    def __new__(cls, value, text):
        size = super().__new__(cls, value)
        size.text = text
        return size

    def combine(self, other, function, sign):
        return Size(function(int(self), int(other)), f"({self.text} {sign} {spell(other)})")

    def __add__(self, other):
        return self.combine(other, operator.add, "+")

    def __mul__(self, other):
        return self if spell(other) == "1" else self.combine(other, operator.mul, "*")

    __radd__, __rmul__ = __add__, __mul__


def spell(size):
    return size.text if isinstance(size, Size) else str(size)


def name_of(constant):
    return str(constant).removeprefix("torch.")


class Operand:
    def __init__(self, rng, sizes, dtype, order):
        """Dense in `order` if that is given; else at times permuted, gapped or broadcast."""
        self.sizes, self.dtype, self.offset = sizes, dtype, 0
        style = "dense" if order else rng.choice(["dense"] * 3 + ["permuted"] * 2 + ["odd"])
        order = order or list(range(len(sizes)))
        if style != "dense":
            rng.shuffle(order)
        self.strides, step = [0] * len(sizes), 1
        for dim in reversed(order):
            twist = rng.choice([0, 1, 1, 2]) if style == "odd" else 1
            if twist:
                step = step * twist
                self.strides[dim], step = step, step * (sizes[dim] or 1)
        if style == "odd":
            self.offset = rng.choice([0, 2])

    def make(self):
        if not self.offset:
            return torch.empty_strided(self.sizes, self.strides, dtype=self.dtype)
        length = self.offset + 1 + sum(map(operator.mul, self.sizes, self.strides))
        return torch.empty(length, dtype=self.dtype).as_strided(
            self.sizes, self.strides, self.offset
        )

    def type(self):
        layout = ", ".join([*map(spell, self.strides), f"offset={self.offset}"])
        return f"{name_of(self.dtype)}[{', '.join(map(spell, self.sizes))}]{{{layout}}}"


def draw(family, seed, sizes):
    rng = random.Random(f"{family.__name__} {seed}")

    def tensor(*sizes, dtype=torch.float32, plain=False, last=False, order=None):
        rank = len(sizes)
        if rank in (4, 5) and not plain and not order and (last or rng.random() < 0.25):
            order = [0, *range(2, rank), 1]
        return Operand(rng, sizes, dtype, list(range(rank)) if plain else order)

    for name, *args in family(tensor, rng.choice, *sizes):
        keywords = args.pop() if isinstance(args[-1], dict) else {}
        namespace, _, name = name.rpartition("::")
        name, _, overload = name.partition(".")
        packet = getattr(getattr(torch.ops, namespace or "aten"), name)
        yield getattr(packet, overload or "default"), args, keywords


def to_tensors(arg):
    if isinstance(arg, list):
        return [to_tensors(item) for item in arg]
    return arg.make() if isinstance(arg, Operand) else arg


@pytest.fixture(autouse=True, scope="module")
def as_in_an_export():
    with enable_python_dispatcher(), _ignore_backend_decomps():
        yield


def results_of(op, args, keywords):
    """None if PyTorch rejects the call."""
    try:
        # Fake tensors allow a few views that real ones do not.
        if op in (torch.ops.aten.view.default, torch.ops.aten._unsafe_view.default):
            op(*to_tensors(args))
        with FAKE_MODE:
            results = op(*to_tensors(args), **keywords)
    except (RuntimeError, ValueError, IndexError, ArithmeticError, AssertionError):
        return None
    return list(results) if isinstance(results, list | tuple) else [results]


class Graph:
    def __init__(self):
        self.inputs, self.lines = [], []

    def argument(self, arg):
        if isinstance(arg, list):
            return f"[{', '.join(map(self.argument, arg))}]"
        if isinstance(arg, Operand | Size):
            name = f"x{len(self.inputs)}"
            kind = arg.type() if isinstance(arg, Operand) else f"int({arg.text})"
            self.inputs.append(f"input {name}: {kind}")
            return name
        if isinstance(arg, torch.dtype | torch.memory_format | torch.device):
            return json.dumps(name_of(arg))
        return "none" if arg is None else json.dumps(arg)

    def call(self, op, args, keywords, count):
        names = [f"y{len(self.lines)}_{i}" for i in range(count)]
        given = [*map(self.argument, args)]
        given += [f"{key}={self.argument(value)}" for key, value in keywords.items()]
        results = ", ".join(names)
        if str(op._schema).endswith("[]"):
            results = f"[{results}]"
        self.lines.append(f"{results} = {op}({', '.join(given)})")
        return names

    def infer(self, path):
        symbols = [f"symbol {name}: 2..64 example {size}" for name, size in POINTS[0].items()]
        path.write_text("\n".join(["dimscope 1", *symbols, *self.inputs, *self.lines, "output\n"]))
        return {row["name"]: row for row in ask("tensors", path, "--infer")}


def describe(arg):
    if isinstance(arg, list):
        return f"[{', '.join(map(describe, arg))}]"
    return arg.type() if isinstance(arg, Operand) else spell(arg)


def judge(row, want, point):
    """ "right", "unknown" or "wrong"; "loose" if only strides that address nothing differ."""
    if None in (row["dtype"], row["shape"]) or None in row["shape"]:
        return "unknown"

    def evaluate(dims):
        return [eval(str(dim), {"math": math}, dict(point)) for dim in dims]

    if row["dtype"] != name_of(want.dtype) or evaluate(row["shape"]) != list(want.shape):
        return "wrong"
    if row["strides"] is None or None in row["strides"]:
        return "unknown"
    pairs = zip(evaluate(row["strides"]), want.stride(), want.shape, strict=True)
    differing = [size for mine, theirs, size in pairs if mine != theirs]
    if want.numel() and any(size != 1 for size in differing):
        return "wrong"
    return "loose" if differing else "right"


def compare(calls, path):
    """`calls` holds (op, args, keywords, [(point, results)]). Returns descriptions by verdict."""
    graph, verdicts = Graph(), collections.defaultdict(list)
    names = [graph.call(op, args, keywords, len(runs[0][1])) for op, args, keywords, runs in calls]
    rows = graph.infer(path)
    for (op, args, keywords, runs), results in zip(calls, names, strict=True):
        for point, wanted in runs:
            for name, want in zip(results, wanted, strict=True):
                row = rows[name]
                mine = f"{row['dtype']} {row['shape']} {row['strides']}"
                theirs = f"{want.dtype} {list(want.shape)} {want.stride()}"
                call = f"{op}{describe(args)} {keywords or ''}"
                verdicts[judge(row, want, point)].append(f"{call}: {mine}, not {theirs}")
    return verdicts


def assert_agreement(verdicts):
    print({verdict: len(found) for verdict, found in verdicts.items()})
    for verdict in ("unknown", "loose"):
        print("".join(f"{verdict}: {line}\n" for line in verdicts[verdict]))
    assert not verdicts["wrong"], "".join(f"\nwrong: {line}" for line in verdicts["wrong"])
    assert len(verdicts["unknown"]) + len(verdicts["loose"]) <= 0.1 * len(verdicts["right"])


@pytest.mark.parametrize("family", FAMILIES)
def test_static_sizes(family, tmp_path):
    calls, drawn = [], set()
    for seed in range(ROUNDS):
        rng = random.Random(seed)
        sizes = [rng.choice([1, 2, 3, 4, 5]) for _ in range(5)]
        for call in draw(family, seed, sizes):
            drawn.add(call[0])
            if results := results_of(*call):
                calls.append((*call, [({}, results)]))
    assert drawn == {call[0] for call in calls}, "PyTorch rejected every call of an operator"
    assert_agreement(compare(calls, tmp_path / "static.dsg"))


@pytest.mark.parametrize("family", FAMILIES)
def test_symbolic_sizes(family, tmp_path):
    calls = []
    for seed in range(ROUNDS, ROUNDS + ROUNDS // 3):
        draws = [draw(family, seed, [Size(n, name) for name, n in at.items()]) for at in POINTS]
        for twins in zip(*draws, strict=True):
            runs = [(at, results_of(*call)) for at, call in zip(POINTS, twins, strict=True)]
            if all(results for _, results in runs):
                calls.append((*twins[0], runs))
    assert_agreement(compare(calls, tmp_path / "symbolic.dsg"))
