"""make_demo.py OUT.pt2: exports the tutorial's model. Needs PyTorch.

It is a small keyword spotter with the flaws that real exports have: a batch size that is baked
in, a buffer that is stored transposed, permutes that cancel, and a tensor that is always empty.
"""

import re
import sys

import torch
from torch import Tensor, nn

BATCH, BANDS, FRAMES, CHANNELS, KEYWORDS = 4, 16, 24, 8, 12


class Frontend(nn.Module):  # type: ignore[misc]
    """Evens out the spectrogram."""

    gain: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("gain", torch.rand(FRAMES, BANDS).t(), persistent=False)

    def forward(self, spectrogram: Tensor) -> Tensor:
        return spectrogram * self.gain


class Block(nn.Module):  # type: ignore[misc]
    """Mixes the channels, which it wants last."""

    def __init__(self) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(CHANNELS)
        self.mix = nn.Linear(CHANNELS, CHANNELS)

    def forward(self, x: Tensor) -> Tensor:
        x = x.permute(0, 2, 3, 1)
        x = self.mix(self.norm(x))
        x = x.permute(0, 3, 1, 2)
        return torch.relu(x)


class Head(nn.Module):  # type: ignore[misc]
    """Pools over time. A streaming model would repeat some frames of context; this has none."""

    def __init__(self, context: int) -> None:
        super().__init__()
        self.context = context
        self.classifier = nn.Linear(CHANNELS * BANDS // 2, KEYWORDS)

    def forward(self, x: Tensor) -> Tensor:
        x = x.reshape(x.shape[0], -1, x.shape[3])
        past = torch.tanh(x[:, :, : self.context])
        x = torch.cat([past, x], dim=2)
        scores: Tensor = self.classifier(x.mean(dim=2))
        return scores


class KeywordSpotter(nn.Module):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.frontend = Frontend()
        self.stem = nn.Conv2d(1, CHANNELS, kernel_size=3, stride=2, padding=1)
        self.blocks = nn.Sequential(Block(), Block())
        self.head = Head(context=0)

    def forward(self, spectrogram: Tensor) -> Tensor:
        x = self.stem(self.frontend(spectrogram))
        scores: Tensor = self.head(self.blocks(x))
        return scores


def main(path: str) -> None:
    torch.manual_seed(0)
    program = torch.export.export(KeywordSpotter().eval(), (torch.rand(BATCH, 1, BANDS, FRAMES),))
    # The file should not depend on where it was made.
    for node in program.graph.nodes:
        if trace := node.meta.get("stack_trace"):
            node.meta["stack_trace"] = re.sub(r'"[^"]*/(torch/nn/|make_demo)', r'"\1', trace)
    torch.export.save(program, path)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
