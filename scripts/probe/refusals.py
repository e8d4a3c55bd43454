"""Finds conditions under which an operator always failed. op_table.h defines their language.

A condition is kept only if it holds for no call that passed.
"""

import itertools
import math
import operator
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

from calls import DTYPES
from observe import Tensor, Tried, has_passed

# Guesses from the kernels' source, and from refusals that were left unexplained.
CORNERS = {
    r"_fft_r2c": ["onesided=0"],
    r"fft_(fft|ifft)\.": ["self.dtype=c64,c128", "self.dtype!=c64,c128"],
    r"adaptive_avg_pool3d": ["output_size>1"],
    r"grid_sampler\.": ["input.rank=5"],
    r"_native_batch_norm_legit\.out": ["training=1"],
    r"(sum|logsumexp|nansum|nanmean)\.": ["self.rank=0 dim=0,-1"],
    r"(native_)?batch_norm\.": ["training=1 running_mean.rank=1"],
    r"instance_norm": ["use_input_stats=1 running_mean.rank=1"],
    r"unfold": ["self.rank=0"],
    r"linalg_(matrix_)?norm": ["ord=nuc"],
    r"linalg_matrix_norm": ["ord=2,-2"],
    r"linalg_matrix_power": ["n<0"],
}
SIGNS = {"<": operator.lt, ">": operator.gt, ">=": operator.ge, "=": operator.eq, "!=": operator.eq}
LARGEST_FLOAT = {"f16": 65504.0, "f32": 3.4028234663852886e38}


class Refusal(NamedTuple):
    conditions: str
    outcome: str
    kernel: str


def first_tensor(value: Any) -> Tensor | None:
    if isinstance(value, Tensor) or not isinstance(value, tuple):
        return value if isinstance(value, Tensor) else None
    return next((item for item in value if isinstance(item, Tensor)), None)


def limits(dtype: str) -> tuple[float, float]:
    if whole := re.fullmatch(r"([iu])(\d+)", dtype):
        past = 2 ** (int(whole[2]) - (whole[1] == "i"))
        return -past if whole[1] == "i" else 0, past - 1
    return -LARGEST_FLOAT.get(dtype, math.nan), LARGEST_FLOAT.get(dtype, math.nan)


def measure(args: dict[str, Any], quantity: str) -> list[Any]:
    name, _, aspect = quantity.partition(".")
    if name not in args:
        return []
    if not aspect:
        items = args[name] if type(args[name]) is tuple else [args[name]]
        return ["none" if v is None else math.nan if isinstance(v, Tensor) else v for v in items]
    tensor = first_tensor(args[name])
    if not tensor:
        return []
    dtype, shape = tensor
    if aspect == "span":
        dims = (dim for dim in measure(args, "dim") if isinstance(dim, int))
        return [shape[dim] for dim in dims if -len(shape) <= dim < len(shape)]
    if aspect in ("min", "max"):
        return [limits(dtype)[aspect == "max"]]
    known = {"dtype": dtype, "rank": len(shape), "numel": math.prod(shape), "shape": str(shape)}
    return [known[aspect]]


@cache
def parse(term: str) -> tuple[str, str, str, list[Any]]:
    left, sign, right = re.split(r"([=!<>]+)", term)
    return left, sign, right, [int(w) if re.fullmatch(r"-?\d+", w) else w for w in right.split(",")]


def term_holds(args: dict[str, Any], term: str) -> bool:
    left, sign, right, words = parse(term)
    paired = measure(args, right[1:]) if right[0] == "@" else None
    for at, item in enumerate(measure(args, left)):
        others = words if paired is None else paired[min(at, len(paired) - 1) :][:1]
        if others and all(isinstance(v, str) or math.isfinite(v) for v in (item, others[-1])):
            alike = (other for other in others if isinstance(other, str) == isinstance(item, str))
            if any(SIGNS[sign](item, other) for other in alike) != (sign == "!="):
                return True
    return False


def hold(args: dict[str, Any], conditions: str) -> bool:
    return conditions == "-" or all(term_holds(args, term) for term in conditions.split())


def without_dtypes(args: dict[str, Any]) -> str:
    return re.sub("'(" + "|".join(DTYPES.values()) + ")'", "None", repr(args))


def tensor_names(args: dict[str, Any]) -> list[str]:
    return [name for name, value in args.items() if first_tensor(value)]


def dtype_term(args: dict[str, Any], name: str) -> str:
    return f"{name}.dtype={measure(args, name + '.dtype')[0]}"


def dtype_guesses(args: dict[str, Any]) -> Iterator[str]:
    """From the widest to the narrowest."""
    names = tensor_names(args)
    pairs = list(itertools.combinations(names, 2))
    singles = [dtype_term(args, name) for name in names]
    doubles = [f"{dtype_term(args, a)} {dtype_term(args, b)}" for a, b in pairs]
    yield from singles
    yield from (f"{a}.dtype!=@{b}.dtype" for a, b in pairs if b != "result")
    yield from doubles
    modes = [f"{n}={v}" for n, v in args.items() if isinstance(v, str) and "mode" in n]
    modes += [f"{a}.shape!=@{b}.shape" for a, b in pairs if b != "result"][:1]
    modes += [f"{a}.{what}" for a in names[:1] for what in ("numel>0", "rank>1")]
    modes += [f"{b}.numel=1" for b in names[1:-1]]
    yield from (f"{mode} {dtypes}" for dtypes in singles + doubles for mode in modes)


def other_guesses(args: dict[str, Any]) -> Iterator[str]:
    names = tensor_names(args)
    for name in names:
        yield from (f"{name}.numel=0", f"{name}.span=0", f"{name}.numel=0 result.numel>0")
        yield f"{name}.numel=0 {name}.span>0"
    numbers = [name for name, value in args.items() if type(value) in (int, float)]
    # A kernel computes in its result's dtype, which may be wider than its operand's.
    for number, name in itertools.product(numbers, reversed(names)):
        for beyond in (f"{number}>@{name}.max", f"{number}<@{name}.min"):
            yield from (beyond, f"{beyond} {dtype_term(args, name)}")


def merged(refusals: list[Refusal]) -> list[Refusal]:
    """Joins those that differ in one dtype alone."""
    for place in (-1, -2):
        groups: dict[Any, list[str]] = defaultdict(list)
        for conditions, *rest in refusals:
            terms = conditions.split()
            if len(terms) >= -place and (found := re.fullmatch(r"(\w+.dtype=)(.*)", terms[place])):
                terms[place] = found[1] + "{}"
                groups[" ".join(terms), *rest].extend(found[2].split(","))
            else:
                groups[conditions, *rest] = []
        refusals = [
            Refusal(text.format(",".join(d for d in DTYPES.values() if d in dtypes)), *rest)
            for (text, *rest), dtypes in groups.items()
        ]
    return refusals


def corners_of(name: str) -> list[str]:
    return [c for op, some in CORNERS.items() if re.match("aten." + op, name) for c in some]


def explain(name: str, tried: list[Tried]) -> tuple[list[Refusal], list[Tried]]:
    """The refusals, and the calls that failed for a reason that was not found."""
    passed = [call.args for call in tried if has_passed(call.outcome)]
    failed = [call for call in tried if not has_passed(call.outcome)]
    sound_but_for_dtypes = set(map(without_dtypes, passed))
    refusals: list[Refusal] = []

    @cache
    def is_sound(conditions: str) -> bool:
        return not any(hold(args, conditions) for args in passed)

    def is_usable(call: Tried, guess: str) -> bool:
        return "?" not in guess and hold(call.args, guess) and is_sound(guess)

    def guesses(call: Tried) -> Iterator[str]:
        # Only a controlled experiment can blame a dtype.
        if without_dtypes(call.args) in sound_but_for_dtypes:
            yield from dtype_guesses(call.args)
        yield from corners_of(name)
        if passed:
            yield from other_guesses(call.args)

    for call in sorted(failed, key=lambda c: without_dtypes(c.args) not in sound_but_for_dtypes):
        if call not in failed:
            continue
        if found := next((g for g in guesses(call) if is_usable(call, g)), None):
            covered = [other for other in failed if hold(other.args, found)]
            commonest = Counter((other.outcome, other.kernel) for other in covered).most_common(1)
            refusals.append(Refusal(found, *commonest[0][0]))
            failed = [other for other in failed if not hold(other.args, found)]
    return merged(refusals), failed
