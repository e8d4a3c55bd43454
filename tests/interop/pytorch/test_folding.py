"""fold-constants on ATen's operators, against PyTorch."""

import pytest
import torch
import torch.nn.functional as F
from harness import apply_passes
from torch import nn

# `w` is floats that are stored transposed, and `k` is integers.
EXPRESSIONS = """
torch.add(w, k, alpha=3) / 7
k.div(-2, rounding_mode="floor") + k.div(-2, rounding_mode="trunc") + k % -3 + k**2
k / 2 + w % 0.7 + 2**w
torch.logical_and(k > 0.5, w <= 0.1)
torch.where(w > 0, k, 0.5).clamp(min=-1)
(w * 10).to(torch.int32) + w.half().sigmoid()
w.abs().rsqrt().round() + w.erf()
torch.arange(1, 4, 0.25).view(3, 4) + torch.ones(3, 4).triu(1) + torch.full_like(k, 2)
w.sum(0) + w.mean() + k.amax(1, keepdim=True) + k.cumsum(1)
w @ w.t()
(k - 2048).half() + (k + 2049) + ((k - 2048).half() + 2049) + (k.half() / 64 * 70000 / 64)
(k - 256).bfloat16() + (k + 257)
torch.cat([w[1:, ::2], w.select(1, -1)[:2, None]], 1).repeat(2, 1, 2)
torch.stack([w.unbind(1)[2], w.split([1, 3], 1)[1][:, 0]], 1)
F.pad(w, (1, -1, 0, 2), value=3.0)
w.index_select(1, k[0].abs() % 4) + w.gather(0, k.abs() % 3) + F.embedding(k[1].abs() % 3, w).sum(0)
""".strip().splitlines()


class Constants(nn.Module):
    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.w = nn.Parameter(torch.randn(4, 3).t(), requires_grad=False)
        self.register_buffer("k", torch.arange(-5, 7).view(3, 4))

    def forward(self, x):
        scope = {"torch": torch, "F": F, "w": self.w, "k": self.k}
        return [x * eval(expression, scope) for expression in EXPRESSIONS]


@pytest.mark.filterwarnings("ignore")
def test_only_the_products_with_the_input_are_left(tmp_path):
    x = torch.tensor(1)
    torch.export.save(torch.export.export(Constants(), (x,)), tmp_path / "before.pt2")
    apply_passes(tmp_path / "before.pt2", ["fold-constants", "dce"], tmp_path / "after.pt2")
    after = torch.export.load(tmp_path / "after.pt2")
    for got, wanted, text in zip(after.module()(x), Constants()(x), EXPRESSIONS, strict=True):
        torch.testing.assert_close(got, wanted, msg=text)
    left = [str(node.target) for node in after.graph.nodes if node.op == "call_function"]
    left = [op for op in left if "assert" not in op]
    assert left == ["aten.mul.Tensor"] * len(EXPRESSIONS)
