#!/usr/bin/env python3
"""probe_executorch.py EARLIER NEW: writes the tables of the installed ExecuTorch.

Both are folders of src/target/executorch, and may be the same. NEW gets kernels.tsv, needs.tsv,
refusals.tsv and exporter.tsv; new kernels are added to src/ops/signatures.tsv. What no row explains
is printed. It needs ExecuTorch and expecttest, and takes about ten minutes.
"""

import logging
import sys
import tempfile
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import calls
import orders
import refusals
import torch
import whole_program
from executorch.version import __version__
from observe import Findings, Tried, observer_of
from one_kernel import KERNELS

SIGNATURES = Path(__file__).resolve().parents[2] / "src/ops/signatures.tsv"
RELEASE = __version__.split("+")[0]
MADE = f"# Made by scripts/probe/probe_executorch.py, by running ExecuTorch {RELEASE}.\n"
HEADS = {
    "kernels": "# Its kernels, with the columns of ../1.5/kernels.tsv.\n",
    "needs": """# The kernels that every call of an operator became, whether they exist or not.
# One that is named as an operator has no out variant, so lowering itself raises.
""",
    "refusals": """# Calls that fail, though PyTorch takes them.
#
# conditions  see ../op_table.h.
# outcome     the error's code; aborts; or missing, if such a call needs a kernel that there is not.
# kernel      the one that fails, or - if it is the operator's only one.
# operators   kernels as a .pte names them, and operators as a .pt2 does.
""",
    "exporter": """# What its exporter does that 1.5's did not.
#
# settles-ties           channels-last strides are recorded so, though dims of size 1 tie
# drops-zero-strides     an input or weight with a stride of 0 is made dense
# normalizes-weights     every weight gets one of the two orders, before others are inferred
# loads-empty-constants  a program loads though none of its constants has any bytes
""",
}


def read_table(path: Path) -> dict[str, list[list[str]]]:
    """The rows of each operator, without the last column."""
    table = defaultdict(list)
    for line in path.read_text().splitlines():
        *columns, names = line.split("\t")
        for name in names.split() if not line.startswith("#") else ():
            table[name].append(columns)
    return dict(table)


def as_text(rows: Iterable[tuple[Iterable[str], str]]) -> str:
    alike = defaultdict(list)
    for columns, name in rows:
        alike[tuple(columns)].append(name)
    return "".join("\t".join((*k, " ".join(sorted(v)))) + "\n" for k, v in sorted(alike.items()))


def read_kernels(folder: Path) -> dict[str, orders.Row]:
    def row(same: str, contiguous: str, either: str, reads: str) -> orders.Row:
        a, b, c = (frozenset(names.split()) - {"-"} for names in (same, contiguous, either))
        return orders.Row(a, b, c, reads)

    return {name: row(*rows[0]) for name, rows in read_table(folder / "kernels.tsv").items()}


def kernel_rows(found: Findings, earlier: dict[str, orders.Row]) -> Iterator[tuple[Any, str]]:
    for kernel in sorted(KERNELS):
        before, tried = earlier.get(kernel, orders.Row()), found.ordered.get(kernel, [])
        row = orders.fit_checks(before, tried)
        row = row._replace(reads=orders.fit_reads(before.reads, tried))
        if row != before:
            print(kernel, "was", *map(sorted, before[:3]), before.reads, end=" ")
            print("is", *map(sorted, row[:3]), row.reads)
        yield [*(" ".join(sorted(names)) or "-" for names in row[:3]), row.reads], kernel


def kernels_calls(found: Findings, name: str) -> list[Tried]:
    """An operator that is just its kernel has been tried wherever that was."""
    (kernel, *others) = found.needs.get(name) or {name}
    calls = list(found.tried.get(kernel, {}).values())
    if others or kernel == name or kernel.split(".")[1] != name.split(".")[1] or not calls:
        return []
    alike = all(call.args.keys() == calls[0].args.keys() for call in found.tried[name].values())
    return calls if alike else []


def refusal_rows(found: Findings) -> Iterator[tuple[Any, str]]:
    for name, tried in sorted(found.tried.items()):
        needs = found.needs.get(name, {name} & KERNELS)
        if needs <= KERNELS:
            rows, left = refusals.explain(name, [*tried.values(), *kernels_calls(found, name)])
            for conditions, outcome, kernel in rows:
                named = "-" if {kernel} == needs else kernel
                if (
                    conditions in refusals.corners_of(name)
                    and kernel != name
                    and outcome != "missing"
                ):
                    named = (
                        " with ".join([kernel, *refusals.corners_of(kernel)[:1]])
                        if named != "-"
                        else named
                    )
                yield (conditions, outcome, named), name
            if left:
                print(name, f"fails in {len(left)} of {len(tried)} calls for no known reason")


class Adds(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, buffer: Any) -> None:
        super().__init__()
        self.register_buffer("addend", buffer, persistent=False)

    def forward(self, x: Any) -> Any:
        return x + self.addend


def habits() -> Iterator[str]:
    """Each is the reason that one small program runs."""
    tied = torch.randn(2, 1, 3, 3).as_strided((2, 1, 3, 3), (9, 1, 3, 1))
    trials = {
        "settles-ties": (torch.nn.ReLU(), tied),
        "drops-zero-strides": (torch.nn.ReLU(), torch.randn(3).expand(2, 3)),
        "normalizes-weights": (Adds(torch.randn(3, 2).t()), torch.randn(2, 3)),
        "loads-empty-constants": (Adds(torch.randn(0, 3)), torch.randn(1, 3)),
    }
    with tempfile.TemporaryDirectory() as folder:
        for habit, (model, x) in trials.items():
            program = torch.export.export(model, (x,))
            if whole_program.judge(program, Path(folder) / "trial.pte").verdict == "runs":
                yield habit


def write_tables(found: Findings, earlier: Path, new: Path) -> None:
    needs = ((sorted(kernels), name) for name, kernels in found.needs.items() if kernels)
    texts = {
        "kernels": as_text(kernel_rows(found, read_kernels(earlier))),
        "needs": as_text(([" ".join(kernels)], name) for kernels, name in needs),
        "refusals": as_text(refusal_rows(found)),
        "exporter": "".join(habit + "\n" for habit in habits()),
    }
    for name, text in texts.items():
        (new / f"{name}.tsv").write_text(MADE + HEADS[name] + text)
    unknown = KERNELS - set(read_table(SIGNATURES))
    with SIGNATURES.open("a") as signatures:
        signatures.write(as_text(([found.signatures[name]], name) for name in unknown))


def observe(choose: Any = list, corners: bool = True) -> Findings:
    """`choose` picks among the entries of PyTorch's database of operators."""
    from torch.testing._internal.common_methods_invocations import op_db

    torch.set_num_threads(1)  # a thread pool does not survive a fork
    torch.manual_seed(0)
    with torch.inference_mode(), torch.backends.mkldnn.flags(enabled=False):
        observer = observer_of(choose(op_db), calls.corner_calls() if corners else ())
        for name in observer.try_all():
            logging.info("tried %s", name)
    return observer.found


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    warnings.simplefilter("ignore")
    write_tables(observe(), Path(sys.argv[1]), Path(sys.argv[2]))
