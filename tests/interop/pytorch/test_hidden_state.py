"""What PyTorch's schemas leave unsaid, found by calling its operators, against operators.tsv.

DIMSCOPE_SWEEP=1 tries every functional operator, which takes a minute, in place of a few.
"""

import contextlib
import faulthandler
import json
import os
import random
import signal
import warnings
from pathlib import Path

import pytest
import torch

TABLE = Path(__file__).parents[3] / "src/ops/aten/operators.tsv"
FEW = "to_dense dequantize conj_physical atleast_2d dropout mH fft_ifft svd view_as_real view sin"
# They need other devices or layouts, or are in no exported forward pass.
LEFT_OUT = "backward cudnn miopen mkldnn sparse nested _test fbgemm mps _foreach _remove_batch_dim"
SHAPES = [(3, 3), (3,), (), (1, 2, 3, 3), (1, 3, 3), (1, 1), (1,), (0,)]
DTYPES = [torch.int64, torch.bool, torch.complex64, torch.float16, torch.float64]
OPERANDS = [(shape, torch.float32) for shape in SHAPES] + [((3, 3), dtype) for dtype in DTYPES]


def rows():
    """The family and the details of each operator in the table."""
    found = {}
    for line in TABLE.read_text().splitlines():
        if line and not line.startswith("#"):
            family, _, details, words = line.split("\t")[:4]
            space = "aten."
            for word in words.split():
                if word.endswith("."):
                    space = word
                else:
                    found[space + word.partition("/")[0]] = f"{family} {details}"
    return found


def candidates(kind, like):
    name = str(kind)
    if name.startswith("Optional"):
        return [*candidates(kind.getElementType(), like), None]
    if name.startswith("List") and "Tensor" in name:
        return [[like.clone()], [like.clone(), like.clone()]]
    if name.startswith("List"):
        return [list(like.shape), [], [0], [1], [0, 0], [1, 1], [0, 1], list(like.shape[2:])]
    return {
        "Tensor": [like.clone(), torch.ones(()), torch.ones(3), torch.zeros(3).long()],
        "ScalarType": [like.dtype],
        "float": [0.0, 1.0, 0.5],
        "bool": [False, True],
        "str": ["none", "...", "ij", "constant"],
        "Device": ["cpu"],
    }.get(name, [0, 1, -1, 2, 3])


def tensors(thing):
    if isinstance(thing, list | tuple):
        return [tensor for item in thing for tensor in tensors(item)]
    return [thing] if isinstance(thing, torch.Tensor) and thing.layout == torch.strided else []


def share(a, b):
    return a.numel() and b.numel() and a.untyped_storage() is b.untyped_storage()


def minds_bits(op, first, rest, results):
    lazy = first.conj().resolve_conj().conj() if first.is_complex() else torch._neg_view(-first)
    try:
        answer = op(lazy, **rest)
    except RuntimeError:
        return True
    return isinstance(results, bool) and answer != results


def findings(op):
    rng, found, params = random.Random(0), set(), op._schema.arguments
    for trial in range(4 * len(OPERANDS)):
        shape, dtype = OPERANDS[trial % len(OPERANDS)]
        like, plain = (torch.rand(shape) * 2 + 0.1).to(dtype), trial < len(OPERANDS)
        first = candidates(params[0].real_type, like)[0]
        rest = {
            param.name: rng.choice(candidates(param.real_type, like)[: 1 if plain else None])
            for param in params[1:]
            if not param.has_default_value() or (not plain and rng.random() < 0.5)
        }
        with contextlib.suppress(Exception):
            results = op(first, **rest)
            given = [first] * (not params[0].alias_info)
            given += [rest.get(param.name) for param in params[1:] if not param.alias_info]
            if any(share(a, b) for a in tensors(given) for b in tensors(results)):
                found.add("alias")
            if any(result.is_conj() or result.is_neg() for result in tensors(results)):
                found.add("SETS_LAZY_BITS")
            if (dtype.is_complex or dtype.is_floating_point) and minds_bits(
                op, first, rest, results
            ):
                found.add("READS_LAZY_BITS")
    return found


def operators():
    for qualified in sorted(torch._C._dispatch_get_all_op_names()):
        space, _, rest = qualified.partition("::")
        name, _, overload = rest.partition(".")
        if space not in ("aten", "prims") or any(part in name for part in LEFT_OUT.split()):
            continue
        if "DIMSCOPE_SWEEP" in os.environ or name in FEW.split():
            op = getattr(getattr(getattr(torch.ops, space), name), overload or "default")
            params = op._schema.arguments
            if params and "Tensor" in str(params[0].type) and not op._schema.is_mutable:
                yield op


def findings_apart(ops):
    """In a child, which starts again after each operator that senseless arguments bring down."""
    while ops:
        reading, writing = os.pipe()
        if not (child := os.fork()):
            faulthandler.disable()
            warnings.simplefilter("ignore")
            for op in ops:
                signal.alarm(10)
                os.write(writing, json.dumps(sorted(findings(op))).encode() + b"\n")
            os._exit(0)
        os.close(writing)
        with open(reading) as pipe:
            lines = list(pipe)
        os.waitpid(child, 0)
        yield from zip(map(str, ops), map(json.loads, lines), strict=False)
        ops = ops[len(lines) + 1 :]


@pytest.mark.filterwarnings("ignore:.*fork")
def test_the_table_has_what_schemas_leave_unsaid():
    table, seen, missing = rows(), set(), []
    for op, found in findings_apart(list(operators())):
        row = table.get(op) or table.get(op.rpartition(".")[0], "")
        if row.startswith(("view", "cast", "dropout")):
            row += " alias"
        seen.update(found)
        missing += [f"{op}: {fact}" for fact in found if fact not in row]
    assert not missing
    assert seen == {"alias", "SETS_LAZY_BITS", "READS_LAZY_BITS"}
