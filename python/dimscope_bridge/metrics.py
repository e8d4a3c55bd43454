"""How far one tensor is from another."""

import itertools
import math
from dataclasses import dataclass
from typing import Any

import numpy

from .protocol import Json
from .runner import Tensor

CHUNK, SAMPLE = 1 << 18, 4096
# Four roundings of the short floats.
COARSE = {"float16": 2**-8, "bfloat16": 2**-5}
# Masks hold the lowest float, which would drown out the signal.
HUGE = 1e30
LARGEST_SCALE = 10.0
ALIKE_DB = 20


@dataclass
class Tolerance:
    rtol: float
    atol: float
    sqnr: float | None  # floats that reach it agree as well
    by_dtype: bool  # short floats get a wider rtol
    by_scale: bool  # an element near 0 is held to the error that a typical one may have


@dataclass
class Distance:
    max_error: float = 0.0
    sqnr_db: float = math.inf
    same: bool = True
    fault: str = ""  # what is wrong besides the numbers
    non_finite: str = ""  # which side holds NaN or infinity: "a", "b" or "both"
    arranged: str = ""  # what was done to B's to make it comparable
    other: str = ""  # the name of B's

    def worse(self, other: "Distance") -> "Distance":
        if math.isnan(self.max_error + other.max_error):
            return self if math.isnan(self.max_error) else other
        return Distance(
            max(self.max_error, other.max_error),
            min(self.sqnr_db, other.sqnr_db),
            self.same and other.same,
            self.fault or other.fault,
            self.non_finite or other.non_finite,
            other=self.other,
        )

    def json(self) -> Json:
        """JSON has no infinity, so numbers go as text."""
        return {k: repr(v) if isinstance(v, float) else v for k, v in vars(self).items()}


def unlike(fault: str) -> Distance:
    return Distance(math.nan, math.nan, False, fault)


def kinds(a: Tensor, b: Tensor) -> str:
    return f"{a.dtype}{list(a.values.shape)} against {b.dtype}{list(b.values.shape)}"


def sample(values: Any) -> Any:
    count = min(values.size, SAMPLE)
    return values.flat[numpy.random.default_rng(0).integers(0, max(values.size, 1), count)]


def typical_size(values: Any) -> float:
    sizes = abs(sample(values).astype("complex128"))
    sizes = sizes[(sizes > 0) & (sizes < HUGE)]
    return min(float(numpy.median(sizes)), LARGEST_SCALE) if sizes.size else 0.0


def measure(a: Tensor, b: Tensor, tolerance: Tolerance) -> Distance:
    """The two have one shape. NaN equals NaN."""
    x, y = a.values, b.values
    if "O" in x.dtype.kind + y.dtype.kind or "U" in x.dtype.kind + y.dtype.kind:
        return Distance() if numpy.array_equal(x, y) else Distance(math.inf, -math.inf, False)
    odd = [side for side, v in (("a", x), ("b", y)) if not numpy.isfinite(v).all()]
    found = Distance(non_finite="both" if len(odd) == 2 else "".join(odd))
    if numpy.array_equal(x, y):
        return found
    inexact = x.dtype.kind in "fc"
    rtol, floor = tolerance.rtol, typical_size(x) if tolerance.by_scale else 0.0
    if tolerance.by_dtype:
        rtol = max(rtol, COARSE.get(a.dtype, 0), COARSE.get(b.dtype, 0))
    wide = "complex128" if "c" in x.dtype.kind + y.dtype.kind else "float64"
    signal = noise = 0.0
    x, y = x.reshape(-1), y.reshape(-1)
    for start in range(0, x.size, CHUNK):
        p, q = x[start : start + CHUNK], y[start : start + CHUNK]
        equal = (p == q) | ((p != p) & (q != q))
        p, q = p.astype(wide), q.astype(wide)
        errors, sizes = numpy.where(equal, 0, abs(p - q)), abs(p)
        if not numpy.isfinite(errors).all():
            return Distance(math.inf, -math.inf, False, non_finite=found.non_finite)
        allowed = tolerance.atol + rtol * numpy.fmax(sizes, floor)
        found.same &= bool((equal | (inexact & (errors <= allowed))).all())
        found.max_error = max(found.max_error, float(errors.max()))
        signal += float(numpy.square(sizes[sizes < HUGE]).sum())
        noise += float(numpy.square(errors).sum())
    if noise:
        found.sqnr_db = 10 * math.log10(signal / noise) if signal / noise else -math.inf
    found.same |= inexact and tolerance.sqnr is not None and found.sqnr_db >= tolerance.sqnr
    return found


def measure_output(a: Tensor, b: Tensor, tolerance: Tolerance) -> Distance:
    if a.values.shape != b.values.shape:
        return unlike(kinds(a, b))
    found = measure(a, b, tolerance)
    if a.dtype != b.dtype:
        found.same, found.fault = False, kinds(a, b)
    return found


def dequantize(tensor: Tensor, record: Json) -> Tensor:
    if record["scale"] is None or tensor.values.dtype.kind not in "iu":
        return tensor
    values = (tensor.values.astype("float32") - record["zero_point"]) * record["scale"]
    return Tensor(numpy.asarray(values), "float32")


def measure_layer(a: Tensor, b: Tensor, may_permute: bool, tolerance: Tolerance) -> Distance:
    """B's may be A's in another shape or order of axes. The values tell which."""
    x, y = a.values, b.values
    if x.size != y.size or (x.dtype.kind in "fc") != (y.dtype.kind in "fc"):
        return unlike(kinds(a, b))
    wanted = Tensor(sample(x), a.dtype)

    def likeness(values: Any) -> float:
        return measure(wanted, Tensor(sample(values), b.dtype), tolerance).sqnr_db

    best, arranged = y.reshape(x.shape), "" if x.shape == y.shape else "reshaped"
    if (score := likeness(best)) < ALIKE_DB and y.ndim <= 6 and (may_permute or arranged):
        # A permutation has to be clearly better, lest chance pick one.
        score = max(score, 0) + 6
        for axes in itertools.permutations(range(y.ndim)):
            view = y.transpose(axes)
            if view.shape == x.shape and (found := likeness(view)) > score:
                best, score, arranged = view, found, "permuted " + ",".join(map(str, axes))
    result = measure(a, Tensor(best, b.dtype), tolerance)
    if arranged == "reshaped" and not result.same and result.sqnr_db < 6:
        return unlike(kinds(a, b))
    result.arranged = arranged
    return result
