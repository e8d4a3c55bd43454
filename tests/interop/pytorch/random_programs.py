"""Random PyTorch programs, as source text, so that one that fails can be read and cut down."""

import random
import re

import torch
import torch.nn.functional as F
from torch import nn

# `a` is a recent tensor, `b` any, `d` and `e` are dims of `a`, and `p` is an order of its dims.
VIEWS = """
a.permute(p)
a.transpose(d, e)
a.transpose(d, e).sin().transpose(d, e)
a.movedim(d, e)
a.unsqueeze(d)
a.unsqueeze(d).squeeze(d)
a.unsqueeze(d).unsqueeze(0).flatten(0, 1)
a.flatten()
a.flatten(1)
a.reshape(-1).view(a.shape)
a.reshape(a.shape[d], -1)
a.reshape(b.shape)
a.view(a.shape)
a.expand(a.shape)
a[None].expand(2, *a.shape)
a[:]
a[1:]
a[..., :2]
a[..., ::2]
a[..., :3][..., 1:]
a.narrow(d, 0, a.shape[d])
a.select(d, 0)
a.split(2, -1)[-1]
a.as_strided((2,), (1,))
"""
COPIES = """
a.clone()
a.contiguous()
a.detach()
a.to(a.dtype)
a.double().to(a.dtype)
a.to_dense()
a.clone(memory_format=torch.channels_last)
torch.permute_copy(a, p)
F.dropout(a, 0.5, False)
F.pad(a, (0, 0))
a.repeat([1] * a.dim())
a * 1
a + 0
a * torch.ones_like(a)
a + torch.zeros(b.shape[-1])
a * m.ones
m.zeros + a
"""
ARITHMETIC = """
a.sin()
a.relu()
a + b
a * b
a * a.sigmoid()
a - b.sum()
a * m.bias
a + (m.bias * 2 - m.matrix[1]).exp().clamp(max=2)
a * torch.arange(4).flip(0).div(3, rounding_mode="floor")
a @ torch.where(torch.ones(4, 4).tril() > 0, m.matrix, 0.5)
a + torch.cat([m.matrix.sum(0)[1:], m.state.mean()[None]])
a / (a.shape[d] + 1)
a.sum(d)
a.sum(d, keepdim=True)
a.cumsum(d)
a.softmax(d)
a.flip(d)
F.pad(a, (1, 2))
torch.cat([a, b], d)
torch.cat([a.narrow(d, 0, 0), a], d)
torch.cat([b[:0].cos(), a])
a @ m.matrix.t()
F.linear(a, m.matrix, m.bias)
m.norm(m.conv(a[None]))[0]
torch.ones(a.shape)
torch.arange(a.shape[d] + b.shape[0]).float()
torch.add(a, 1, out=torch.empty_like(a))
"""
BETWEEN_PERMUTES = """
F.pad(a.transpose(d, e), (1, 2)).transpose(d, e)
torch.cat([a.transpose(d, e), a.transpose(d, e).cos()], d).transpose(d, e)
torch.stack([a.permute(p), a.permute(p)], d).transpose(d, e)
a.transpose(d, e)[..., 1:].sin().transpose(d, e)
a.transpose(d, e).chunk(2, -1)[0].transpose(d, e)
a.transpose(d, e).softmax(0).transpose(d, e)
a.transpose(d, e).cumsum(d).flip(0).transpose(d, e)
a.transpose(d, e).repeat([2] + [1] * (a.dim() - 1)).transpose(d, e)
a.transpose(d, e).index_select(0, torch.tensor([0, 0])).transpose(d, e)
(a.transpose(d, e) - a.transpose(d, e).sum(d, keepdim=True)).transpose(d, e)
(a.transpose(d, e) * m.bias).transpose(d, e)
a.permute(p).sum(d)
a.permute(p).select(d, 0).cos()
a.permute(p).unsqueeze(d).transpose(d, e)
m.conv(a[None])
"""
WRITES = """
a.tanh_()
a.mul_(2)
b.add_(1)
a.add_(b.sum())
a.copy_(a.cos())
a[..., :1].zero_()
"""
DRAWS = """
torch.rand_like(a)
torch.randn(a.shape)
F.dropout(a, 0.5, True)
a.clone().normal_()
torch.bernoulli(a.sigmoid())
"""
COMPLEX = """
torch.complex(a, a.cos())
a * 1j
a.conj()
(a * (1 + 2j)).conj().resolve_conj()
(a * (2 + 1j)).conj().imag
a.resolve_conj()
a.resolve_neg()
a.real
torch.view_as_real(a)
"""
KINDS = {VIEWS: 6, COPIES: 5, ARITHMETIC: 6, BETWEEN_PERMUTES: 3, WRITES: 2, DRAWS: 1, COMPLEX: 1}
STARTS = ["m.state", "m.weight", "y", "x"]
EXAMPLE = 5, 7


class Program(nn.Module):
    def __init__(self, lines=(), outputs=()):
        super().__init__()
        torch.manual_seed(0)
        self.lines, self.outputs = list(lines), list(outputs)
        self.conv, self.norm = nn.Conv2d(3, 3, 1), nn.BatchNorm2d(3)
        self.norm.running_mean.normal_()
        self.matrix, self.bias = nn.Parameter(torch.randn(4, 4)), nn.Parameter(torch.randn(4))
        self.register_buffer("state", torch.randn(4, 3).t())
        self.register_buffer("weight", torch.randn(4, 3, 4).permute(1, 2, 0))
        self.ones, self.zeros = torch.ones(4), torch.zeros(1, 4)
        self.eval().requires_grad_(False)

    def scope(self, x, y):
        return {"torch": torch, "F": F, "m": self, "x": x, "y": y}

    def forward(self, x, y):
        scope = self.scope(x, y)
        exec("\n".join(self.lines), scope)
        return [scope[name] for name in self.outputs]

    def __str__(self):
        return "\n".join([*self.lines, f"return {', '.join(self.outputs)}"])


def inputs(rows, columns):
    generator = torch.Generator().manual_seed(rows)
    shapes = (3, rows, 4), (rows, columns, 4)
    return tuple(torch.randn(shape, generator=generator) for shape in shapes)


def random_expression(choose, names, scope):
    a, b = choose.choice(names[-3:] if choose.random() < 0.8 else names), choose.choice(names)
    rank = eval(a, scope).dim()
    d, e = choose.randrange(max(rank, 1)), choose.randrange(max(rank, 1))
    words = {"a": a, "b": b, "d": d, "e": e, "p": choose.sample(range(rank), rank)}
    (kind,) = choose.choices(list(KINDS), KINDS.values())
    template = choose.choice(kind.strip().splitlines())
    return re.sub(r"\b[abdep]\b", lambda word: str(words[word[0]]), template)


def random_program(seed, length=24):
    """Keeps the steps that work at two sizes, so that few of them tie one size to another."""
    choose = random.Random(seed)
    scopes = [Program().scope(*inputs(*sizes)) for sizes in (EXAMPLE, (11, 6))]
    names, expressions = list(STARTS), []
    while len(expressions) < length:
        repeats = expressions and choose.random() < 0.15
        text = (
            choose.choice(expressions) if repeats else random_expression(choose, names, scopes[0])
        )
        try:
            results = [eval(text, scope) for scope in scopes]
        except (RuntimeError, IndexError, TypeError, ValueError):
            continue
        if results[0].dim() > 5 or results[0].numel() > 5000:
            continue
        names.append(f"v{len(expressions)}")
        expressions.append(text)
        for scope, result in zip(scopes, results, strict=True):
            scope[names[-1]] = result
    made = names[len(STARTS) :]
    unread = [name for name in made if not re.search(rf"\b{name}\b", " ".join(expressions))]
    outputs = [name for name in unread if choose.random() < 0.8] + [choose.choice(made)]
    lines = [f"{name} = {text}" for name, text in zip(made, expressions, strict=True)]
    return Program(lines, dict.fromkeys(outputs))
