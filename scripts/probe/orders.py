"""Finds the row of kernels.tsv that agrees with what a kernel did, nearest to an earlier one."""

import itertools
from typing import NamedTuple

from observe import Ordered, has_passed
from one_kernel import Order


class Row(NamedTuple):
    same: frozenset[str] = frozenset()
    contiguous: frozenset[str] = frozenset()
    either: frozenset[str] = frozenset()
    reads: str = "-"


def kind(order: Order) -> str:
    if order == tuple(range(len(order))):
        return "contiguous"
    return "channels-last" if order in ((0, 2, 3, 1), (0, 2, 3, 4, 1)) else "other"


def refuses(row: Row, call: Ordered) -> bool:
    def kinds(names: frozenset[str]) -> set[str]:
        return {kind(order) for name, (_, order) in call.tensors.items() if name in names}

    return (
        len(kinds(row.same)) > 1
        or "other" in kinds(row.same | row.either)
        or bool(kinds(row.contiguous) - {"contiguous"})
    )


def nesting(shape: tuple[int, ...], order: Order) -> list[int]:
    return [dim - len(shape) for dim in order if shape[dim] > 1]


def is_shuffled(shape: tuple[int, ...], order: Order) -> bool:
    return nesting(shape, order) != sorted(nesting(shape, order))


def promises(reads: str, call: Ordered) -> bool:
    """Whether a kernel that reads so gets the right numbers; as kernel_call.c has it."""
    shuffled = [order for shape, order in call.tensors.values() if is_shuffled(shape, order)]
    shape, order = call.tensors.get(call.result, ((), ()))
    written = nesting(shape, order)
    if reads == "standard":
        return all(kind(order) == "channels-last" for order in shuffled)
    if reads == "flat":
        others = [found for tensor in call.tensors.values() if (found := nesting(*tensor))]
        if any(len(other) != len(written) for other in others):
            return not is_shuffled(shape, order)
        return all(other == written for other in others)
    if reads == "outer" and written and call.dim is not None:
        return not shuffled or written[0] == min(written) == call.dim % len(shape) - len(shape)
    return reads == "any" or not shuffled


def count_errors(row: Row, calls: list[Ordered]) -> int:
    return sum(refuses(row, call) == has_passed(call.outcome) for call in calls)


def sound_when_contiguous(calls: list[Ordered], outcomes: tuple[str, ...]) -> list[Ordered]:
    """Leaves out the calls that would go wrong in any order."""

    def shapes(call: Ordered) -> list[tuple[int, ...]]:
        return [shape for shape, _ in call.tensors.values()]

    plain = (c for c in calls if all(kind(o) == "contiguous" for _, o in c.tensors.values()))
    unsound = [shapes(call) for call in plain if call.outcome not in outcomes]
    return [call for call in calls if shapes(call) not in unsound]


def fit_checks(row: Row, calls: list[Ordered]) -> Row:
    calls = sound_when_contiguous(calls, ("runs", "wrong"))
    names = dict.fromkeys(name for call in calls for name in call.tensors)
    switches, best = list(itertools.product(range(3), names)), (count_errors(row, calls), row)
    for changes in itertools.chain(*(itertools.combinations(switches, n) for n in (1, 2, 3))):
        if not best[0]:
            break
        same, contiguous, either = (
            column ^ {name for at, name in changes if at == place}
            for place, column in enumerate(row[:3])
        )
        guess = Row(same, contiguous, either, row.reads)
        best = min(best, (count_errors(guess, calls), guess), key=lambda pair: pair[0])
    return best[1]


def fit_reads(earlier: str, calls: list[Ordered]) -> str:
    """It keeps the earlier word unless that is refuted, or was `-` and three calls do better.

    Only calls count whose tensors of one rank have one order, as the exporter's have.
    """

    def is_natural(call: Ordered) -> bool:
        orders = {order for _, order in call.tensors.values()}
        return len(orders) == len(set(map(len, orders))) and not promises("-", call)

    def outcomes(reads: str) -> list[str]:
        sound = sound_when_contiguous(calls, ("runs",))
        full = (c for c in sound if all(0 not in shape for shape, _ in c.tensors.values()))
        return [call.outcome for call in full if is_natural(call) and promises(reads, call)]

    if earlier != "-" and "wrong" not in outcomes(earlier):
        return earlier
    standard = outcomes("standard")
    return "standard" if "wrong" not in standard and standard.count("runs") >= 3 else "-"
