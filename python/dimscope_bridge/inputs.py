"""The inputs to try: the user's, or those that the files hold and made-up ones."""

import importlib
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy

from .protocol import RUNTIMES, Json, Trouble, brief, require
from .runner import Feed

# How integers that are no indices are made up, and what is tried if the model refuses them.
USUAL, TAME, WIDE = range(3)


@dataclass
class Trial:
    label: str
    feed: Feed
    plan: Json | None = None  # the sizes that it was made up from


def describe(values: list[Any]) -> str:
    shapes = [str(list(value.shape)) for value in values if hasattr(value, "shape")]
    return ", ".join(shapes[:4]) + ", ..." * (len(shapes) > 4)


class Maker:
    """Makes up inputs for a pair of programs. Masks and positions repeat an example's."""

    def __init__(self, pair: Json, example: list[Any] | None) -> None:
        self.slots = pair["slots"]
        self.example = example or [None] * len(self.slots)
        self.random = numpy.random.default_rng(0)

    def integers(self, index: int, shape: list[int], limit: int, style: int) -> Any:
        """`limit` is 0, or the size of the dim that they index."""
        dtype, example = self.slots[index]["dtype"], self.example[index]
        if limit and style != TAME:
            return self.random.integers(0, limit, shape)
        if style == WIDE and dtype != "bool":
            return self.random.integers(0 if dtype.startswith("u") else -9, 10, shape)
        if numpy.ndim(example) == len(shape) and example is not None and example.size:
            rounds = (numpy.arange(n) % m for n, m in zip(shape, example.shape, strict=True))
            return example[numpy.ix_(*rounds)]
        if style == TAME:
            return numpy.full(shape, limit != 1)
        if dtype in ("uint8", "int8"):
            return self.random.integers(0, 256, shape)
        # It may be a mask, and one that hides a whole row has no defined result.
        values = numpy.asarray(self.random.integers(0, 2, shape))
        values[(..., slice(1)) if shape else ...] = 1
        return values

    def value(self, index: int, shape: Any, plan: Json, style: int) -> Any:
        """For what is no tensor, `shape` is its value, if that is known."""
        slot = self.slots[index]
        if not isinstance(shape, list):
            if shape is None and slot["needed"] and self.example[index] is None:
                raise Trouble(f"cannot make up the input {slot['name']}: give it with --inputs")
            return self.example[index] if shape is None else shape
        dtype = slot["dtype"]
        if "complex" in dtype:
            values = self.random.standard_normal(shape) + 1j * self.random.standard_normal(shape)
        elif "float" in dtype:
            values = self.random.standard_normal(shape)
        else:
            values = self.integers(index, shape, plan["limits"][index], style)
        dtype = "float32" if dtype.startswith(("bfloat", "float8")) else dtype
        return numpy.asarray(values).astype("str" if dtype == "string" else dtype)

    def make(self, plan: Json, style: int = USUAL) -> Trial:
        values = [self.value(i, shape, plan, style) for i, shape in enumerate(plan["shapes"])]
        label = f"made-up inputs of shape {describe(values)}" if describe(values) else "no tensors"
        label = f"made-up inputs at {plan['sizes']}" if plan["sizes"] else label
        return Trial(label + ", with integers from -9 to 9" * (style == WIDE), Feed(values), plan)

    def vary(self, default: Any) -> Any:
        """Another value for an input that has a default. A variance stays positive."""
        if default.dtype.kind == "f":
            change = self.random.uniform(0.25, 0.75, default.shape)
            return numpy.asarray(numpy.where(default == 0, 1, default) * change, default.dtype)
        if default.dtype.kind in "iub":
            return numpy.asarray(~default if default.dtype == bool else default + 1, default.dtype)
        return default

    def complete(self, given: dict[int, Any], plan: Json) -> list[Any]:
        """Makes up the inputs that were not given, at the sizes of those that were."""
        sizes = {
            name: size
            for index, value in given.items()
            for name, size in zip(self.slots[index]["dims"], numpy.shape(value), strict=False)
        }
        values = []
        for index, (slot, shape) in enumerate(zip(self.slots, plan["shapes"], strict=True)):
            if index in given:
                values.append(given[index])
                continue
            if isinstance(shape, list):
                dims = zip(slot["dims"], shape, strict=False)
                shape = [sizes.get(name, size) if name else size for name, size in dims]
            values.append(self.value(index, shape, plan, USUAL))
        return values


def by_slot(pair: Json, side: int, values: list[Any]) -> dict[int, Any]:
    inputs = pair["programs"][side]["inputs"]
    return {declared["slot"]: value for declared, value in zip(inputs, values, strict=False)}


def bundled(source: Json, pair: Json) -> Iterator[tuple[str, dict[int, Any]]]:
    require(*RUNTIMES["pte"])
    pte = importlib.import_module("dimscope_bridge.run_pte")
    name = pair["programs"][0]["name"]
    bundle = pte.read_bundle(source["path"])
    cases = [*pte.bundled_cases(bundle, name)] or [*pte.bundled_cases(bundle, "forward")]
    if not cases:
        raise Trouble(f"{source['label']} has no test case for {name}")
    for label, values in cases:
        yield f"{label} of {source['label']}", by_slot(pair, 0, values)


def read_arrays(source: Json) -> dict[str, Any]:
    label, name = source["label"], source["name"]
    try:
        loaded = numpy.load(source["path"], allow_pickle=False)
        arrays = loaded if isinstance(loaded, numpy.ndarray) else dict(loaded)
    except (OSError, ValueError, EOFError, zipfile.BadZipFile) as error:
        cause = "it is none, or holds objects" if "pickle" in str(error) else brief(error)
        raise Trouble(f"cannot read {label} as NumPy's .npy or .npz: {cause}") from error
    if isinstance(arrays, dict) and name:
        raise Trouble(f"{label} holds several arrays: give it with --inputs")
    if not isinstance(arrays, dict) and not name:
        raise Trouble(f"{label} holds one array and no name: give it with --input NAME={label}")
    return arrays if isinstance(arrays, dict) else {name: arrays}


def fit(slot: Json, array: Any, label: str) -> Any:
    dtype = slot["dtype"] or ""
    if not dtype and not slot["needed"] and array.size == 1:
        return array.item()
    if array.dtype.kind in "fc" and ("int" in dtype or dtype == "bool"):
        raise Trouble(f"{label}: {slot['name']} takes {dtype}, not {array.dtype}")
    return array.astype(array.dtype.newbyteorder("="))


def given_inputs(
    sources: list[Json], pair: Json, optional: set[str], notes: list[str]
) -> Iterator[tuple[str, dict[int, Any], dict[str, Any]]]:
    """Each set of the user's: its label, its values by slot, and those that replace defaults."""
    slots = {each["name"]: each["slot"] for p in pair["programs"][::-1] for each in p["inputs"]}
    values, defaults, labels = {}, {}, []
    for source in sources:
        with open(source["path"], "rb") as file:
            if file.read(8)[4:6] == b"BP":
                yield from ((label, case, {}) for label, case in bundled(source, pair))
                continue
        strangers = []
        for name, array in read_arrays(source).items():
            if name in slots:
                values[slots[name]] = fit(pair["slots"][slots[name]], array, source["label"])
            elif name in optional:
                defaults[name] = array
            else:
                strangers.append(name)
            if name in slots or name in optional:
                labels.append(source["label"])
        known = ", ".join(slot["name"] for slot in pair["slots"])
        if strangers and source["name"]:
            raise Trouble(f"there is no input {source['name']} (the inputs are {known})")
        if strangers:
            notes.append(
                f"{source['label']}: passed over {', '.join(strangers)} (the inputs are {known})"
            )
    if labels:
        yield "the inputs of " + ", ".join(dict.fromkeys(labels)), values, defaults
