"""A small model with a bit of everything that the views show."""

import re

NET = """dimscope 1
symbol n: 1..8 example 2
parameter w: f32[4, 3, 1, 1] = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, nan]
constant scale: f32[2, 3]{1, 2} = [10, 20, 30, 40, 50, 60]
input image: f32[n, 3, 4, 4]
conv = aten.conv2d.default(image, w) @module(stem.conv) @source("net.py:7")
act = aten.relu.default(conv) @module(stem.act)
last = aten.permute.default(act, [0, 2, 3, 1]) @module(head)
wave = aten.sin.default(last) @module(head)
both = aten.add.Tensor(wave, last) @module(head)
total = aten.sum.dim_IntList(both, [0]) @module(head)
twice = aten.mul.Tensor(scale, 2.0)
spare = aten.cos.default(image)
output total, twice
"""

# Three copies for cse to remove, one rewrite each.
REPEATS = """dimscope 1
input x: f32[2]
a = aten.relu.default(x)
copy1 = aten.relu.default(x)
copy2 = aten.relu.default(x)
copy3 = aten.relu.default(x)
all = aten.cat.default([a, copy1, copy2, copy3])
output all
"""


def long_chain():
    """More nodes than the listing measures afresh at each edit, ten to a block."""
    lines = ["dimscope 1", "input v0: f32[2]"]
    for i in range(2100):
        lines.append(f"v{i + 1} = aten.relu.default(v{i}) @module(block{i // 10}.part{i // 3})")
    return "\n".join([*lines, "output v2100", ""])


def on(text):
    """Matches a screen whose cursor is on a row with this word."""
    return re.compile(rf"^>[^│\n]*?(?<![\w.]){re.escape(text)}(?![\w.])", re.M)


def at(name):
    """Matches a screen whose cursor is on the row of this tensor."""
    return re.compile(rf"^>.. *{re.escape(name)} ", re.M)


def row(*words):
    """Matches a line that has these words, in this order."""
    return re.compile(".*".join(map(re.escape, words)))
