"""Tries calls on the runtime, and keeps what it did with each."""

import itertools
import os
import random
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import calls
import torch
from calls import Call, tensors_in
from one_kernel import Order, Runtime, has_kernel, kernel_of, signature

CALLS, BASES, ASSIGNMENTS = 32, 3, 40  # for one operator, at most


class Tensor(NamedTuple):
    dtype: str
    shape: tuple[int, ...]


class Tried(NamedTuple):
    args: dict[str, Any]  # with `result`
    outcome: str  # as Runtime.run has it, or `missing`
    kernel: str  # the first that does not run


class Ordered(NamedTuple):
    tensors: dict[str, tuple[tuple[int, ...], Order]]  # shape and order, by parameter
    result: str
    dim: int | None
    outcome: str


def describe(value: Any) -> Any:
    if isinstance(value, torch.Tensor):
        return Tensor(calls.DTYPES.get(value.dtype, "?"), tuple(value.shape))
    if isinstance(value, list | tuple):
        return tuple(map(describe, value))
    if isinstance(value, torch.dtype):
        return calls.DTYPES.get(value, "?")
    return value if isinstance(value, int | float | None) else str(value)


def described(call: Call) -> dict[str, Any]:
    args = {name: describe(value) for name, value in call.args.items()}
    return args | {"result": describe((tensors_in(call.result) or [None])[0])}


def has_passed(outcome: str) -> bool:
    return outcome in ("runs", "wrong")


@dataclass
class Findings:
    tried: dict[str, dict[str, Tried]] = field(default_factory=lambda: defaultdict(dict))
    needs: dict[str, set[str]] = field(default_factory=dict)  # the kernels of every call
    ordered: dict[str, list[Ordered]] = field(default_factory=lambda: defaultdict(list))
    signatures: dict[str, str] = field(default_factory=dict)


class Observer:
    def __init__(self) -> None:
        self.runtime, self.found = Runtime(), Findings()
        self.confirmed: dict[Any, bool] = {}
        self.pool: dict[Any, dict[str, Call]] = defaultdict(dict)
        self.sound: dict[Any, list[Call]] = defaultdict(list)  # calls that a kernel took

    def add(self, some: Iterable[Call]) -> None:
        for call in some:
            self.pool[call.op].setdefault(repr(describe(list(call.args.values()))), call)

    def try_kernel(self, call: Call) -> Tried:
        kernel, args = kernel_of(call.op), described(call)
        if not has_kernel(call.op):
            return Tried(args, "missing", str(kernel))
        known = self.found.tried[str(kernel)]
        if repr(args) not in known:
            try:
                outcome = self.runtime.run(kernel, call.args, call.result, {})
            except (KeyError, TypeError, ValueError, RuntimeError):
                return Tried(args, "runs", "")  # no .pte can say this call
            known[repr(args)] = Tried(args, outcome, str(kernel))
            self.found.signatures[str(kernel)] = signature(kernel)
        return known[repr(args)]

    def confirms(self, call: Call, steps: list[Call]) -> bool:
        """That a decomposition needs a kernel which is missing is left to the exporter to say."""
        lacking = frozenset(s.op for s in steps if not has_kernel(s.op) and s.op is not call.op)
        if lacking and (call.op, lacking) not in self.confirmed:
            self.confirmed[call.op, lacking] = lacking <= set(calls.really_lowers_to(call))
        return not lacking or self.confirmed[call.op, lacking]

    def try_call(self, call: Call) -> tuple[bool, list[Call]]:
        """Whether it passed, and its kernel calls."""
        steps = calls.lower(call)
        if steps is None or not self.confirms(call, steps):
            return False, []
        if has_kernel(call.op) and not any(step.op is call.op for step in steps):
            self.try_kernel(call)  # a partitioner can keep the operator whole
        lacking = (step for step in steps if not has_kernel(step.op))
        verdicts = map(self.try_kernel, itertools.chain(lacking, steps))
        first = next((v for v in verdicts if not has_passed(v.outcome)), Tried({}, "runs", ""))
        name, args = str(call.op), described(call)
        kernels = {str(kernel_of(step.op)) for step in steps}
        self.found.tried[name][repr(args)] = first._replace(args=args)
        if all(t.numel() and t.dim() for t in call.tensors().values()):
            self.found.needs[name] = kernels & self.found.needs.get(name, kernels)
        return has_passed(first.outcome), steps

    def try_operator(self, op: Any) -> None:
        some = list(self.pool[op].values())
        some = some[: CALLS // 2] + random.Random(0).sample(
            rest := some[CALLS // 2 :], min(len(rest), CALLS // 2)
        )
        bases: dict[Any, Call] = {}
        for call in sorted(some, key=fullness, reverse=True):
            passed, steps = self.try_call(call)
            self.add(step for step in steps if step.op is not op)
            tensors = call.tensors()
            if passed and all(t.numel() for t in tensors.values()):
                shapes = {t.shape for t in tensors.values()}
                path = frozenset(step.op for step in steps)
                bases.setdefault((tuple(tensors), len(shapes) > 1, path), call)
                self.sound[op].append(call)
        chosen = list(bases.values())[:BASES]
        empty = [call for base in chosen for call in calls.with_empty_tensors(base)]
        for vary in (calls.with_other_dtypes, calls.with_large_numbers):
            for call in itertools.chain(*map(vary, chosen)):
                self.try_call(call)
        for call in empty if empty and pytorch_survives(empty) else ():
            self.try_call(call)

    def try_orders(self, op: Any) -> None:
        kernel = kernel_of(op)
        outs = [p.name for p in kernel._schema.arguments if p.is_out]
        for call in order_cases(self.sound[op]):
            results = call.result if len(outs) > 1 else [call.result]
            named = {name: tensors_in(r) for name, r in zip(outs, results, strict=False)}
            tensors = call.tensors() | {name: some[0] for name, some in named.items() if some}
            dim = call.args.get("dim", call.args.get("dims"))
            dim = dim[0] if isinstance(dim, list | tuple) and len(dim) == 1 else dim
            for orders in assignments(tensors):
                asked = {"dim_order": list(orders["out"])} if "dim_order" in call.args else {}
                outcome = self.runtime.run(kernel, call.args | asked, call.result, orders)
                self.found.ordered[str(kernel)].append(
                    Ordered(
                        {name: (tuple(t.shape), orders[name]) for name, t in tensors.items()},
                        (outs or ["self"])[0],
                        dim if isinstance(dim, int) else None,
                        outcome,
                    )
                )

    def try_all(self) -> Iterator[str]:
        """Yields each operator's name once it is done. Composite ones go first, as their steps
        are calls to try too."""
        done: set[Any] = set()
        while left := [op for op in self.pool if op not in done]:
            for op in sorted(left, key=lambda op: (has_kernel(op), str(op))):
                done.add(op)
                torch.default_generator.manual_seed(0)
                self.try_operator(op)
                if has_kernel(op):
                    self.try_orders(op)
                yield str(op)


def pytorch_survives(some: list[Call]) -> bool:
    """A few of its kernels divide by the size of an empty dim."""
    if not (child := os.fork()):
        for call in some:
            calls.lower(call)
        os._exit(0)
    return os.waitpid(child, 0)[1] == 0


def fullness(call: Call) -> tuple[int, int]:
    tensors = call.tensors().values()
    return len(tensors), sum(min(4, sum(size > 1 for size in t.shape)) for t in tensors)


def order_cases(sound: list[Call]) -> list[Call]:
    """Calls with as many images as can be had, one for each mix of ranks."""
    cases = [calls.with_shape(call, calls.IMAGE) for call in sound[:6] if call.tensors()]
    for call in cases[:1]:
        last = list(call.tensors())[-1]
        if call.tensors()[last].shape == calls.IMAGE and len(call.tensors()) > 1:
            cases.append(call.changed(lambda t: t[:1, :, :1, :1], [last]))
            cases.append(call.changed(lambda t: t[0, 0], [last]))
    chosen: dict[Any, Call] = {}
    for call in sorted(cases + sound, key=fullness, reverse=True):
        if len(chosen) < BASES + 1 and calls.lower(call) is not None:
            tensors = [*call.tensors().values(), *tensors_in(call.result)[:1]]
            if any(t.dim() > 1 for t in tensors):
                chosen.setdefault(tuple((t.dim(), 1 in t.shape) for t in tensors), call)
    return list(chosen.values())


def assignments(tensors: dict[str, Any]) -> list[dict[str, Order]]:
    """Each tensor contiguous, channels-last or reversed; all alike first, then mixed."""
    choices = []
    for rank in (t.dim() for t in tensors.values()):
        plain = tuple(range(rank))
        choices.append((plain, (0, *plain[2:], 1) if rank in (4, 5) else plain, plain[::-1]))
    mixed = sorted(set(itertools.product(*choices)))
    random.Random(0).shuffle(mixed)
    chosen = list(dict.fromkeys([*zip(*choices, strict=True), *mixed]))[:ASSIGNMENTS]
    return [dict(zip(tensors, orders, strict=True)) for orders in chosen]


def observer_of(infos: Iterable[Any], corners: Iterable[Call]) -> Observer:
    observer = Observer()
    observer.add(corners)
    for info in infos:
        observer.add(calls.sample_calls(info))
    return observer
