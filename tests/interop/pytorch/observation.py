"""All that the caller of a program can see of it."""

import copy
import dataclasses
import itertools

import same_outputs
import torch


@dataclasses.dataclass
class Observation:
    tensors: list  # the outputs and the inputs, after each of two seeded calls
    sharing: set  # which pairs of them share memory

    def check_against(self, wanted, where):
        torch.testing.assert_close(
            self.tensors,
            wanted.tensors,
            rtol=1e-4,
            atol=1e-4,
            equal_nan=True,
            msg=lambda text: f"{where}: {text}",
        )
        assert self.sharing <= wanted.sharing, where


def sharing(tensors):
    pairs = itertools.combinations(enumerate(tensors), 2)
    return {
        (i, j)
        for (i, a), (j, b) in pairs
        if a.numel() and a.untyped_storage() is b.untyped_storage()
    }


def observe(module, inputs):
    torch.manual_seed(0)
    seen = []
    for _ in range(2):
        given = copy.deepcopy(inputs)
        tensors = torch.utils._pytree.tree_leaves((module(*given), given))
        seen.append(same_outputs.detached(tensors))
    return Observation(seen, sharing(tensors))
