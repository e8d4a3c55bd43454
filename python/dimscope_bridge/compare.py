"""Runs two models on the trials that dimscope planned, and measures what they give."""

import importlib
import itertools
import math
import pickle
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy

from .inputs import TAME, WIDE, Maker, Trial, by_slot, given_inputs
from .metrics import Distance, Tolerance, dequantize, measure_layer, measure_output, unlike
from .protocol import Json, Trouble, progress, require
from .runner import Abort, Feed, Output, Refusal, Result, Tensor, Worker


class Comparison:
    """Of one program of each file."""

    def __init__(self, request: Json, pair: Json, workers: list[Worker]) -> None:
        self.request, self.pair, self.workers = request, pair, workers
        self.formats = [worker.file["format"] for worker in workers]
        self.tolerance = Tolerance(**request["tolerance"])
        self.outputs: dict[str, Distance] = {}
        self.tried: list[str] = []
        self.notes: list[str] = []
        self.refusals: list[tuple[Trial, Refusal]] = []
        # For the layers: the first trial that shows a difference, or else the first that ran.
        self.telling: Trial | None = None
        self.differs = False

    def ask(self, side: int, method: str, *args: Any) -> Iterator[Any]:
        return self.workers[side].ask(method, self.pair["programs"][side], *args)

    def call(self, side: int, feed: Feed, fresh: bool = True) -> Result:
        results: list[Result] = list(self.ask(side, "call", feed, fresh))
        return results[0]

    def record(self, name: str, found: Distance) -> None:
        self.outputs[name] = self.outputs.get(name, found).worse(found)

    def pair_outputs(self, a: list[Output], b: list[Output]) -> Iterator[tuple[Output, Output]]:
        keys = [[output.key for output in outputs] for outputs in (a, b)]
        if self.formats[0] == self.formats[1] and all(
            all(each) and len(set(each)) == len(each) for each in keys
        ):
            lost, added = (
                [o for o in x if o.key not in y] for x, y in ((a, keys[1]), (b, keys[0]))
            )
            yield from ((o, b[keys[1].index(o.key)]) for o in a if o.key in keys[1])
            label = self.workers[1].label
            if len(lost) == len(added):
                yield from zip(lost, added, strict=True)
                for old, new in zip(lost, added, strict=True):
                    self.record(f"output {old.key}", unlike(f"is named {new.key} in {label}"))
            else:
                for outputs, fault in (lost, "is missing from"), (added, "is only in"):
                    for output in outputs:
                        self.record(f"output {output.key}", unlike(f"{fault} {label}"))
            if not lost + added and keys[0] != keys[1]:
                self.record("outputs", unlike(f"come in another order in {label}"))
            return
        if len(a) != len(b):
            self.record("outputs", unlike(f"{len(a)} against {len(b)}"))
        yield from zip(a, b, strict=False)

    def distances(self, a: Result, b: Result) -> Iterator[tuple[str, Distance]]:
        # A .pte returns the inputs that it writes, before its outputs.
        outputs = [a.outputs, b.outputs]
        if self.formats.count("pte") == 1:
            side = self.formats.index("pte")
            extra = len(outputs[side]) - len(outputs[1 - side])
            if 0 < extra <= len(self.pair["slots"]):
                outputs[side] = outputs[side][extra:]
        for x, y in self.pair_outputs(*outputs):
            yield x.name, replace(measure_output(x.tensor, y.tensor, self.tolerance), other=y.name)
        for name in (name for name in a.state if name in b.state):
            old, new = a.state[name], b.state[name]
            if old and new:
                yield name, measure_output(old, new, self.tolerance)
            elif old or new:
                yield name, unlike(f"is changed only by {self.workers[not old].label}")

    def attempt(self, trial: Trial) -> bool:
        """Inputs that A refuses prove nothing; if only B does, the two differ."""
        progress(f"Running both, trial {len(self.tried) + 1}", len(self.tried), self.planned)
        try:
            wanted = self.call(0, trial.feed)
        except Refusal as refusal:
            self.refusals.append((trial, refusal))
            return False
        label = trial.label
        found: list[tuple[str, Distance]] = []
        try:
            got = self.call(1, trial.feed)
            found += self.distances(wanted, got)
            states = [*wanted.state.items(), *got.state.items()]
            if any(p["stateful"] for p in self.pair["programs"]) or any(
                new and name.startswith("buffer") for name, new in states
            ):
                again = self.maker.make(trial.plan).feed if trial.plan else trial.feed
                if second := self.call_again(again):
                    label += ", called twice"
                    found += self.distances(second, self.call(1, again, False))
            self.tried.append(label)
        except Refusal as refusal:
            found.append((self.workers[1].label, unlike(f"does not run on {label}: {refusal}")))
        for name, distance in found:
            self.record(name, distance)
        differs = not all(distance.same for _, distance in found)
        if not self.telling or differs > self.differs:
            self.telling, self.differs = trial, differs
        return True

    def call_again(self, feed: Feed) -> Result | None:
        try:
            return self.call(0, feed, False)
        except Refusal:
            return None

    def attempt_plan(self, plan: Json) -> None:
        if self.attempt(self.maker.make(plan)):
            return
        if any("int" in (slot["dtype"] or "") for slot in self.pair["slots"]):
            tame = self.maker.make(plan, TAME)
            tame.plan = None
            self.attempt(tame)
            self.refusals.pop()

    def attempt_rows(self, plan: Json) -> None:
        """B runs at a size that A cannot. A runs on its pieces, and their results are joined."""
        trial, fixed, size = self.maker.make(plan), plan["fixed"], plan["size"]
        progress("Running at a size that only one takes")
        pieces = []
        for k in range(math.ceil(size / fixed)):
            values = list(trial.feed.slots)
            for i, shape in enumerate(plan["pieces"]):
                for axis, n in enumerate(shape if isinstance(shape, list) else []):
                    if n != values[i].shape[axis]:
                        values[i] = values[i].take(range(k * n, k * n + n), axis, mode="wrap")
            try:
                pieces.append(self.call(0, Feed(values)).outputs)
            except Refusal as refusal:
                self.refusals.append((trial, refusal))
                return
        a, b = (worker.label for worker in self.workers)
        try:
            got = self.call(1, trial.feed).outputs
            found = [
                (parts[0].name, measure_output(rows, whole.tensor, self.tolerance))
                for whole, *parts in zip(got, *pieces, strict=False)
                for rows in join([part.tensor for part in parts], whole.tensor, fixed, size)
            ]
            self.tried.append(f"{trial.label}, row by row against {a}")
        except Refusal as refusal:
            found = [(b, unlike(f"does not run on {trial.label}: {refusal}"))]
        for name, distance in found:
            if not distance.same and not plan["is_batch"]:
                cause = distance.fault or f"does not give the rows of {a}"
                self.notes.append(f"at {plan['sizes']}, which may be no batch: {name} {cause}")
            elif not distance.same:
                self.record(name if name == b else f"{name} at {plan['sizes']}", distance)

    def attempt_defaults(self, names: list[str], usual: Trial) -> None:
        program = {**self.pair["programs"][0], "tensors": [{"name": n, "bytes": 0} for n in names]}
        stored = dict(self.workers[0].ask("layers", program, usual.feed))
        # An integer often is a shape, which cannot change, so each is tried alone.
        floats = [name for name in stored if stored[name].values.dtype.kind == "f"]
        for group in filter(None, [floats, *([n] for n in stored if n not in floats)][:9]):
            feed = Feed(usual.feed.slots, {n: self.maker.vary(stored[n].values) for n in group})
            listed = ", ".join(group[:3]) + ", ..." * (len(group) > 3)
            self.attempt(Trial(f"another value than the default for {listed}", feed))

    def run_trials(self) -> None:
        progress("Loading the models")
        pair, plans = self.pair, self.pair["trials"]
        try:
            examples = [
                (label, by_slot(pair, side, values))
                for side in (0, 1)
                for label, values in self.ask(side, "examples")
            ]
            optional = [list(self.ask(side, "defaults")) for side in (0, 1)]
        except Refusal as refusal:
            raise Trouble(f"cannot load the models: {refusal}") from None
        first = examples[0][1] if examples else {}
        self.maker = Maker(pair, [first.get(i) for i in range(len(pair["slots"]))])
        for side, fault in (0, "is missing from"), (1, "is only in"):
            for name in optional[side] if self.formats[0] == self.formats[1] else []:
                if name not in optional[1 - side]:
                    self.record(f"input {name}", unlike(f"{fault} {self.workers[1].label}"))
        given = list(given_inputs(self.request["inputs"], pair, {*sum(optional, [])}, self.notes))
        if given:
            self.planned = len(given)
            for label, values, defaults in given:
                if lacking := [s["name"] for i, s in enumerate(pair["slots"]) if i not in values]:
                    label += f", with {', '.join(lacking)} made up"
                self.attempt(Trial(label, Feed(self.maker.complete(values, plans[0]), defaults)))
            return
        usable = {label: values for label, values in examples[::-1] if self.both_declare(values)}
        self.planned = len(usable) + len(plans)
        for label, values in reversed(usable.items()):
            self.attempt(Trial(label, Feed(self.maker.complete(values, plans[0]))))
        for plan in plans:
            self.attempt_plan(plan)
        if not self.telling:
            return
        usual = self.telling
        if optional[0]:
            self.attempt_defaults(optional[0], usual)
        for plan in pair["row_trials"]:
            self.attempt_rows(plan)
        # Such integers may be nonsense to the model, so they test only what was exact so far.
        exact = all(distance.max_error == 0 for distance in self.outputs.values())
        if exact and self.formats[0] == self.formats[1] != "pte" and usual.plan:
            slots = zip(pair["slots"], usual.plan["limits"], strict=True)
            if any("int" in (slot["dtype"] or "") and not limit for slot, limit in slots):
                if not self.attempt(self.maker.make(usual.plan, WIDE)):
                    self.refusals.pop()

    def both_declare(self, values: dict[int, Any]) -> bool:
        return all(
            low <= size <= high
            for index, value in values.items()
            for size, (low, high) in zip(
                numpy.shape(value), self.pair["slots"][index]["bounds"], strict=False
            )
        )

    def explain_refusals(self) -> None:
        a = self.workers[0].label
        if not self.refusals:
            return
        trial, why = self.refusals[0]
        refusal = f"does not run on {trial.label}: {why}"
        if self.telling:
            others = [t.plan["sizes"] if t.plan else t.label for t, _ in self.refusals[1:]]
            self.notes.append(f"{a} {refusal}")
            self.notes += [f"nor at {'; '.join(others)}"] * bool(others)
            return
        if self.formats[0] == "pte" or isinstance(why, Abort):
            try:
                self.call(1, trial.feed)
                self.record(a, unlike(refusal))
                return
            except Refusal:
                pass
        advice = "" if self.request["inputs"] else "; give inputs that it takes with --inputs"
        raise Trouble(f"{a} {refusal}{advice}")

    def layers(self, feed: Feed) -> Iterator[Json]:
        """The two run side by side. What B makes before it is needed waits on disk."""
        records = [{t["name"]: t for t in p["tensors"]} for p in self.pair["programs"]]
        candidates: dict[str, list[Json]] = {}
        for index, each in enumerate(self.pair["candidates"]):
            candidates.setdefault(each["a"], []).append({**each, "index": index})
        shelf = Shelf(self.ask(1, "layers", feed), [c["b"] for c in self.pair["candidates"]])
        for done, (name, tensor) in enumerate(self.ask(0, "layers", feed)):
            progress("Comparing layers", done, len(records[0]))
            for each in candidates[name]:
                if other := shelf.take(each["b"]):
                    a = dequantize(tensor, records[0][name])
                    b = dequantize(other, records[1][each["b"]])
                    found = measure_layer(a, b, each["may_permute"], self.tolerance)
                    if b is not other:
                        found.arranged = ", ".join(filter(None, ["dequantized", found.arranged]))
                    yield {"candidate": each["index"], **found.json()}
        if shelf.refusal:
            self.notes.append(f"{self.workers[1].label} gave no more layers: {shelf.refusal}")

    def answer(self) -> Json:
        self.run_trials()
        self.explain_refusals()
        layers: list[Json] = []
        if self.telling and self.pair["candidates"]:
            try:
                layers += self.layers(self.telling.feed)
            except Refusal as refusal:
                self.notes.append(f"{self.workers[0].label} gave no more layers: {refusal}")
            self.workers[1].stop()
        return {
            "outputs": [{"name": name, **found.json()} for name, found in self.outputs.items()],
            "layers": layers,
            "layers_on": self.telling.label if self.telling and layers else None,
            "tried": self.tried,
            "notes": self.notes,
        }


class Shelf:
    """Hands out a stream's tensors in any order, each as often as it is in `uses`."""

    def __init__(self, stream: Iterator[tuple[str, Tensor]], uses: list[str]) -> None:
        self.stream = stream
        self.uses = {name: len(list(each)) for name, each in itertools.groupby(sorted(uses))}
        self.files: dict[str, Path] = {}
        self.refusal: Refusal | None = None

    def keep(self, name: str, tensor: Tensor) -> None:
        self.files[name] = Path(f"layer-{len(self.files)}")
        self.files[name].write_bytes(pickle.dumps(tensor))

    def take(self, wanted: str) -> Tensor | None:
        self.uses[wanted] -= 1
        if wanted in self.files:
            kept: Tensor = pickle.loads(self.files[wanted].read_bytes())
            if not self.uses[wanted]:
                self.files[wanted].unlink()
            return kept
        try:
            for name, tensor in self.stream:
                if self.uses[name]:
                    self.keep(name, tensor)
                if name == wanted:
                    return tensor
        except Refusal as refusal:
            self.refusal = refusal
        return None


def join(parts: list[Tensor], whole: Tensor, fixed: int, size: int) -> list[Tensor]:
    """What `whole` should equal: the parts end to end, or each if it has no rows."""
    shapes = zip(parts[0].values.shape, whole.values.shape, strict=False)
    axes = [axis for axis, (a, b) in enumerate(shapes) if a != b and a * size == b * fixed]
    if len(axes) != 1 or len({part.values.shape for part in parts}) > 1:
        return parts
    joined = numpy.concatenate([part.values for part in parts], axes[0])
    return [Tensor(joined.take(range(whole.values.shape[axes[0]]), axes[0]), parts[0].dtype)]


def answer(request: Json) -> Json:
    numpy.seterr(all="ignore")
    files = request["files"]
    runners = [importlib.import_module(f"dimscope_bridge.run_{file['format']}") for file in files]
    if any(file["format"] != "onnx" for file in files):
        importlib.import_module("dimscope_bridge.pytorch").register_operators(request)
    for module in request["imports"]:
        require(module, module)
    workers = [Worker(file, runner.Model) for file, runner in zip(files, runners, strict=True)]
    try:
        return {"pairs": [Comparison(request, p, workers).answer() for p in request["pairs"]]}
    finally:
        for worker in workers:
            worker.stop()
