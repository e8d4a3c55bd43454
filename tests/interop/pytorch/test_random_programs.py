"""Random programs through every pass and through random pipelines, with PyTorch as the judge.

The long mode: DIMSCOPE_SEEDS=300 pytest tests/interop/pytorch/test_random_programs.py, or a range
such as DIMSCOPE_SEEDS=300-600. A new pass joins by itself, if it runs without options.
"""

import contextlib
import functools
import json
import os
import random

import pytest
import torch
from harness import FIXTURES, ask, each, run
from observation import observe
from random_programs import EXAMPLE, inputs, random_program
from torch.export import Dim

FIRST, _, END = os.environ.get("DIMSCOPE_SEEDS", "4").rpartition("-")
# Rare cases, which only the long mode would come upon.
RARE_SEEDS = [2015, 3009, 3202, 4059]
SIZES = [EXAMPLE, (2, 2), (4, 3), (1, 6), (3, 1), (1, 1), (0, 2), (2, 0)]
# These refuse a program for which they cannot prove what they are asked for.
MAY_REFUSE = ("detect-dynamic-dims", "set-dim")


@functools.cache
def passes():
    plain = FIXTURES / "pt2/permute_chain.pt2"
    names = [row["name"] for row in ask("passes")]
    return [name for name in names if not run("run", plain, "-p", name, status=None).returncode]


def export(module, seed, path):
    """Saves it, and returns the sizes that it takes. One in five is static, one in three core."""
    rows, columns = Dim("rows", min=0, max=40), Dim("columns", min=0, max=40)
    choices = [({1: rows}, {0: rows, 1: columns})] * (seed % 5 != 4) + [None]
    for dynamic in choices:
        # PyTorch refuses a range in which some step would take another course.
        with contextlib.suppress(Exception):
            program = torch.export.export(module, inputs(*EXAMPLE), dynamic_shapes=dynamic)
            torch.export.save(program.run_decompositions() if seed % 3 == 2 else program, path)
            torch.export.load(path)
            return SIZES if dynamic else [EXAMPLE]
    return []


def observations(path, sizes, scale=1):
    """What it does at each size, or the error with which it stops."""
    module = torch.export.load(path).module()
    state = {name: x * scale for name, x in module.state_dict().items()}
    seen = {}
    for size in sizes:
        module.load_state_dict(state)
        try:
            seen[size] = observe(module, tuple(x * scale for x in inputs(*size)))
        except (RuntimeError, IndexError, AssertionError, ZeroDivisionError) as error:
            seen[size] = error
    return seen


def steady_observations(path, sizes):
    """Leaves out the sizes at which the original fails, or magnifies rounding beyond the tolerance,
    as the sine of a large sum does. No other order of summing could be judged there."""
    steady = {}
    nudged = observations(path, sizes, scale=1 + 2 * torch.finfo().eps)
    for size, seen in observations(path, sizes).items():
        if not isinstance(seen, Exception):
            with contextlib.suppress(AssertionError):
                nudged[size].check_against(seen, size)
                steady[size] = seen
    return steady


def pipelines(choose):
    yield from ([name] for name in passes())
    for length in (3, 6, 12):
        yield choose.choices([name for name in passes() if name not in MAY_REFUSE], k=length)


def variants(path, choose):
    """Each different file that the pipelines make of this one."""
    known = {run("print", path).stdout}
    for number, specs in enumerate(pipelines(choose)):
        out = path.with_name(f"{number}.pt2")
        status = None if specs[0] in MAY_REFUSE else 0
        done = run("run", path, *each("-p", specs), "-o", out, "--json", status=status)
        assert done.returncode in (0, 2), done.stderr
        assert "that failed" not in done.stdout and "stopped after" not in done.stdout, done.stdout
        if done.returncode or not any(result["changed"] for result in json.loads(done.stdout)):
            continue
        text = run("print", out).stdout
        if text not in known:
            known.add(text)
            yield specs, out


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("seed", sorted({*range(int(FIRST or 0), int(END)), *RARE_SEEDS}))
def test_no_pass_changes_what_a_program_does(seed, tmp_path):
    module, path = random_program(seed), tmp_path / "before.pt2"
    print(module)
    sizes = export(module, seed, path)
    wanted = steady_observations(path, sizes) if sizes else {}
    if not wanted:
        pytest.skip("PyTorch cannot export, save or load this program, or run it steadily")
    count = 0
    for specs, out in variants(path, random.Random(seed)):
        for size, got in observations(out, wanted).items():
            where = f"{out.name}, after {' '.join(specs)}, at {size}"
            assert not isinstance(got, Exception), f"{where}: {got}"
            got.check_against(wanted[size], where)
        count += 1
    assert count > 0
