"""Holds `tensors --infer` against what real exports store, where one call at a time cannot show it:
control flow, arithmetic on sizes, and sizes that depend on data."""

import collections
import math

import pytest
import torch
import torch.nn.functional as F
from harness import ask
from match_expected import verdict
from torch._higher_order_ops import map as map_rows
from torch._higher_order_ops import scan, while_loop
from torch.export import Dim
from torchvision import ops


def size_arithmetic(x):
    n, m = x.shape
    lengths = n + m, n * m // 3, m % 4 + 1, torch.sym_max(n, m - 2), math.trunc(m / 2), n**2
    scaled = F.interpolate(x[None], scale_factor=0.7), x[:, : m // 2], x[1:-1], x[:, -n:]
    return [x.new_zeros(length) for length in lengths], scaled, x * m**-0.5, x.t().flatten()


def data_dependent(x):
    mask = x > 0
    count = mask.sum().item()
    torch._check(count >= 0)
    rows, columns = torch.where(mask)
    repeated = x.repeat_interleave(mask.sum(1), dim=0)
    found = x[mask], x[mask[:, 0]].t() + 1, mask.nonzero(), x.masked_select(mask), x[rows, columns]
    return found, repeated, torch.zeros(count, 2), x.unique(return_counts=True), rows.bincount()


def control_flow(x):
    chosen = torch.cond(x.sum() > 0, lambda y: y.t() * 2, lambda y: y.t() + 1, (x,))
    start = torch.tensor(0), x
    _, looped = while_loop(lambda i, y: i < 3, lambda i, y: (i + 1, y.sin()), start)
    mapped = map_rows(lambda row: row[:, None] * row, x)
    total, steps = scan(lambda sum_, row: (sum_ + row, row.cos()), x.new_zeros(x.shape[1]), x)
    return chosen + 1, looped + 1, mapped + 1, total + 1, steps + 1


def regions(x):
    with torch.no_grad():
        gram = x @ x.t()
    with torch.autocast("cpu", enabled=False):
        return (gram @ x).t().double()


class Wrapper(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


def stored_and_derived(function, path, dynamic):
    dims = ({0: Dim.DYNAMIC, 1: Dim.DYNAMIC},) if dynamic else None
    program = torch.export.export(Wrapper(function), (torch.randn(5, 11),), dynamic_shapes=dims)
    torch.export.save(program, path)
    return list(zip(ask("tensors", path), ask("tensors", path, "--infer"), strict=True))


@pytest.mark.parametrize(
    ("function", "dynamic"),
    [(size_arithmetic, True), (data_dependent, False), (control_flow, False), (regions, True)],
)
def test_derived_types_are_the_stored_ones(function, dynamic, tmp_path):
    pairs = stored_and_derived(function, tmp_path / "model.pt2", dynamic)
    symbols = ask("info", tmp_path / "model.pt2")["symbols"]
    point = dict.fromkeys(symbols, 7)
    if dynamic:
        point |= dict(zip(pairs[0][0]["shape"], (6, 17), strict=True))
    found = collections.defaultdict(list)
    for stored, derived in pairs:
        want = {key: stored[key] for key in ("dtype", "shape", "strides")}
        found[verdict(derived, want, [point])[0]].append((stored, derived))
    assert not found["wrong"]
    # --infer also forgets the symbols that stood for sizes that depend on data.
    assert bool(found["unknown"]) == (function is data_dependent)
    assert len(found["right"]) > 5


def test_torchvisions_operators(tmp_path):
    def detect(x):
        image = x.expand(2, 3, -1, -1).contiguous(memory_format=torch.channels_last)
        return ops.roi_align(image, x[:, :5], (2, 4)), ops.nms(x[:, :4], x[:, 4], 0.5)

    pairs = {a["name"]: (a, b) for a, b in stored_and_derived(detect, tmp_path / "m.pt2", False)}
    for name, keys in (("roi_align", ("dtype", "shape", "strides")), ("nms", ("dtype",))):
        stored, derived = pairs[name]
        assert [derived[key] for key in keys] == [stored[key] for key in keys]
    assert len(pairs["nms"][1]["shape"]) == 1


def test_autocast_dtypes_are_not_guessed(tmp_path):
    def mixed(x):
        with torch.autocast("cpu", dtype=torch.bfloat16):
            return x @ x.t()

    pairs = stored_and_derived(mixed, tmp_path / "model.pt2", False)
    assert any(stored["dtype"] == "bfloat16" for stored, _ in pairs)
    for stored, derived in pairs:
        assert derived["dtype"] in (None, stored["dtype"])
        assert derived["shape"] == stored["shape"]
