"""Small programs that between them use every part of the .pt2 schema."""

import collections

import torch
from torch import nn
from torch.export import Dim

Pair = collections.namedtuple("Pair", "low high")
torch.utils._pytree._register_namedtuple(Pair, serialized_type_name="pt2_zoo.Pair")


class Fn(nn.Module):
    def __init__(self, function, buffers=None, **attributes):
        super().__init__()
        self.function = function
        for name, value in attributes.items():
            setattr(self, name, value)
        for name, value in (buffers or {}).items():
            self.register_buffer(name, value)

    def forward(self, x):
        return self.function(self, x)


class Keywords(nn.Module):
    def forward(self, x, batch, *, scale, count, ratio, mode, nothing):
        y = x.relu() * scale + batch["a"][0] * count + batch["b"].sin() * ratio
        return {"sum": y, "rest": Pair(y.amin(), y.amax()), "none": nothing, "seven": 7}


class Derived(nn.Module):
    def forward(self, x, y):
        return torch.cat([x.relu(), y[1:]]).view(-1), y.shape[0] // 2


class Guarded(nn.Module):
    def forward(self, x, y):
        assert x.shape[0] % 2 == 0
        return (x.relu() + y).view(2, -1)


class Counted(nn.Module):
    def forward(self, x, count):
        return x.relu() * count, count + 1


class Outer(nn.Module):
    def __init__(self):
        super().__init__()
        self.first = nn.Sequential(nn.Linear(4, 4), nn.ReLU())
        self.second = nn.Linear(4, 4)
        self.second.weight = self.first[0].weight

    def forward(self, x):
        return self.second(self.first(x))


def loop(_, x):
    step = torch.zeros((), dtype=torch.int64)
    while_loop = torch._higher_order_ops.while_loop
    return while_loop(lambda i, t: i < 3, lambda i, t: (i + 1, t.relu() + 1), (step, x))[1]


def modes(m, x):
    with torch.autocast("cpu", dtype=torch.bfloat16):
        y = m.layer(x)
    with torch.no_grad():
        return y.float() + x.relu()


def unbacked(_, x):
    count = (x > 0).sum().item()
    torch._check(count >= 0)
    return x.relu()[x > 0] * 2, torch.ones(count), x.sum().item() * 2.5 + x


def arguments(_, x):
    y = x.relu().masked_fill(x > 1, float("-inf")).nan_to_num(float("nan"), neginf=-1e30)
    y = y[:, torch.tensor([0, 2])].to(torch.float64, memory_format=torch.contiguous_format)
    y = y + torch.full((3, 2), 2**63 + 2**20, dtype=torch.uint64).double().sub(2.0**63)
    first, _ = y.split(1, dim=1)
    return torch.div(first, 3, rounding_mode="floor"), x.max(dim=1).values, x * (1 + 2j)


def mutation(m, x):
    m.calls.add_(1)
    x.mul_(2)
    return x.relu() + m.calls


def effect(_, x):
    torch.ops.aten._print("called")
    return x.relu()


def odd_weights():
    shared = torch.randn(6, 4)
    buffers = {
        "half_": torch.randn(4, 3).bfloat16().t(),
        "phase": torch.randn(4, 3, dtype=torch.complex64).t(),
        "scalar": torch.tensor(2.0),
        "hollow": torch.zeros(0, 4),
        "top": shared[:3],
        "bottom": shared[3:],
        "gaps": shared[::2],
    }

    def function(m, x):
        y = torch.cat([m.hollow, x.relu()]) * m.scalar + m.top + m.bottom + m.gaps
        return y + m.half_ + m.phase + m.plain

    return Fn(function, buffers, plain=torch.randn(4, 3).t())


def export_all():
    """By name. Each program holds a ReLU, for edits to work on."""
    torch.manual_seed(0)
    x = torch.randn(3, 4)
    rows = Dim("rows", min=2, max=16)
    export = torch.export.export
    mapped = Fn(lambda _, x: torch._higher_order_ops.map(lambda row: row.relu() * 2, x))
    branch = Fn(lambda _, x: torch.cond(x.sum() > 0, lambda t: t.relu(), lambda t: t.cos(), (x,)))
    keywords = {"scale": x + 1, "count": 3, "ratio": 0.5, "mode": "fast", "nothing": None}
    mutating = export(Fn(mutation, {"calls": torch.zeros(1)}), (x.clone(),))
    return {
        "while_loop": export(Fn(loop), (x,)),
        "map": export(mapped, (x,)),
        "cond": export(branch, (x,), dynamic_shapes=({0: rows},)),
        "modes": export(Fn(modes, layer=nn.Linear(4, 4)), (x,)),
        "keywords": export(Keywords(), (x, {"a": [x + 2], "b": x + 3}), keywords),
        "derived": export(
            Derived(),
            (torch.randn(6, 4), torch.randn(7, 4)),
            dynamic_shapes=({0: 2 * rows}, {0: 2 * rows + 1}),
        ),
        "guarded": export(
            Guarded(),
            (torch.randn(6, 4), torch.randn(6, 4)),
            dynamic_shapes=({0: Dim.AUTO}, {0: Dim.AUTO}),
        ),
        "unbacked": export(Fn(unbacked), (x,)),
        "arguments": export(Fn(arguments), (x,)),
        "preserved": export(Outer(), (x,), preserve_module_call_signature=("first",)),
        "weights": export(odd_weights(), (x,)),
        "mutation": mutating,
        "mutation_core": mutating.run_decompositions(),
        "token": export(Fn(effect), (x,)).run_decompositions(),
        "dynamic_int": export(Counted(), (x, 5), dynamic_shapes=(None, Dim.DYNAMIC)),
    }
