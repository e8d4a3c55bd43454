"""Random graphs through every pass and through random pipelines, with ONNX Runtime as the judge.

The long mode: DIMSCOPE_SEEDS=2000 pytest tests/interop/onnxruntime_/test_random_graphs.py, or a
range such as DIMSCOPE_SEEDS=2000-4000. A new pass joins by itself, if it runs without options.
"""

import contextlib
import functools
import json
import os
import random
import tempfile

import numpy
import onnx
import pytest
from harness import ask, each, run
from onnx_support import save
from random_graphs import (
    SYMBOLS,
    example_point,
    feed,
    random_graph,
    results,
    session,
    with_all_results,
)

FIRST, _, END = os.environ.get("DIMSCOPE_SEEDS", "40").rpartition("-")
# Rare cases, which only the long mode would come upon.
RARE_SEEDS = [2464, 5066, 5917, 5993, 7302, 7459, 9003, 9131, 10224, 10475, 20387, 20867]
# These refuse a model for which they cannot prove what they are asked for.
MAY_REFUSE = ("detect-dynamic-dims", "set-dim")
# These are meant to change what callers pass, and are checked apart.
LEFT_OUT = ("channels-last",)


@functools.cache
def passes():
    with tempfile.TemporaryDirectory() as folder:
        plain = save("g (float[2, 3] x) => (float[2, 3] y) { y = Relu(x) }", f"{folder}/plain.onnx")
        names = [row["name"] for row in ask("passes") if row["name"] not in LEFT_OUT]
        return [name for name in names if not run("run", plain, "-p", name, status=None).returncode]


def points(choice):
    """Sizes for the symbols: all equal, one apart from the others, and at random."""
    example = example_point()
    found = [example, example | {"defaults": True}]
    found += [dict.fromkeys(example, size) for size in (0, 1, 2, 3, 7)]
    found += [example | {name: size} for name in example for size in (0, 1, 3, 6)]
    return found + [{name: choice.choice((0, 1, 1, 2, 5)) for name in example} for _ in range(12)]


def observe(model, all_points):
    """Pairs each point at which the model runs with its outputs."""
    runner, seen = session(model), []
    for point in all_points:
        with contextlib.suppress(Exception):
            seen.append((point, results(runner, feed(model, point))))
    return seen


def is_valid(model):
    try:
        onnx.checker.check_model(model, full_check=True)
    except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError):
        return False
    return True


def keeps_to_the_specification(model, values):
    """ONNX Runtime does not look at the other dims of an empty operand of Concat, and it makes up
    a size for a -1 beside a 0."""
    for node in model.graph.node:
        if node.op_type == "Reshape" and -1 in (target := values.get(node.input[1], ())):
            if 0 in numpy.array(values[node.output[0]].shape)[target != -1]:
                return False
        if node.op_type == "Concat" and node.input[0] in values:
            shapes = [values[name].shape for name in (*node.input, *node.output) if name in values]
            if len({tuple(numpy.delete(shape, node.attribute[0].i)) for shape in shapes}) > 1:
                return False
    return True


def assert_proofs_hold(path, seen):
    rows = [row for row in ask("tensors", path) if row["graph"] == "graph"]
    for point, values in seen:
        for row in rows:
            value, proved = values.get(row["name"]), row["proved_shape"]
            if proved is None or not isinstance(value, numpy.ndarray):
                continue
            assert len(proved) == value.ndim, (row, point)
            for size, real in zip(proved, value.shape, strict=True):
                text = str(size).replace("'a + 1'", str(point["a + 1"]))
                assert eval(text, dict(point)) in (None, real), (row, point, value.shape)


def grant(choice):
    """A set-dim, and the test of whether a point keeps to it."""
    one, other = choice.sample(SYMBOLS, 2)
    size = choice.choice((1, 2, 3, 4))
    option, holds = choice.choice(
        [
            (f"min={size}", lambda point: point[one] >= size),
            (f"max={size}", lambda point: point[one] <= size),
            (f"name={other}", lambda point: point[one] == point[other]),
            (f"value={size}", lambda point: point[one] == size),
        ]
    )
    # Renaming or fixing `a` does the same to the dim that is named after it.
    follows = one == "a" and option[:3] not in ("min", "max")
    return (
        f"set-dim symbol={one} {option}",
        lambda point: holds(point) and (not follows or point["a + 1"] == point["a"] + 1),
    )


def assert_same(path, specs, original, seen):
    out = path.with_name("after.onnx")
    done = run("run", path, *each("-p", specs), "-o", out, "--json", status=None)
    if done.returncode == 2 and any(f": {name}: " in done.stderr for name in MAY_REFUSE):
        return
    assert done.returncode == 0, (specs, done.stderr)
    changed = {result["pass"] for result in json.loads(done.stdout) if result["changed"]}
    if not changed:
        return
    after = onnx.load(out)
    if is_valid(original):
        onnx.checker.check_model(after, full_check=True)
    runner = session(after)
    for point, wanted in seen:
        if (point.get("defaults") and "freeze-defaults" in changed) or (
            "detect-dynamic-dims" in changed and point != example_point()
        ):
            continue
        try:
            got = results(runner, feed(original, point))
        except Exception as error:
            raise AssertionError((specs, point)) from error
        assert list(got) == list(wanted), specs
        for name, values in wanted.items():
            numpy.testing.assert_allclose(
                got[name], values, 1e-3, 1e-3, strict=True, err_msg=str((specs, name, point))
            )


def assert_rows_stay_apart(path):
    """Where detect-dynamic-dims says so, the first row does not notice what the others hold."""
    out = path.with_name("dynamic.onnx")
    done = run("run", path, "-p", "detect-dynamic-dims", "-o", out, status=None)
    if done.returncode or " becomes batch" not in done.stdout:
        return
    model = onnx.load(out)
    shapes = {row["name"]: row["shape"] or [] for row in ask("tensors", out)}
    dims = {name: shape.index("batch") for name, shape in shapes.items() if "batch" in shape}
    given = feed(model, example_point() | {"batch": 3})
    other = given | {x: given[x].take([0, 2, 0], dims[x]) for x in given if x in dims}
    runner = session(model)
    wanted, got = results(runner, given), results(runner, other)
    for name in set(wanted) & set(dims):
        first_rows = (values[name].take(0, dims[name]) for values in (got, wanted))
        numpy.testing.assert_allclose(*first_rows, 1e-3, 1e-3, err_msg=name)


def assert_same_with_channels_last(path, model, seen):
    out = path.with_name("nhwc.onnx")
    ports = {"inputs": model.graph.input, "outputs": model.graph.output}
    defaults = {tensor.name for tensor in model.graph.initializer}
    images = {
        option: [
            p.name
            for p in listed
            if len(p.type.tensor_type.shape.dim) == 4 and p.name not in defaults
        ]
        for option, listed in ports.items()
    }
    spec = " ".join(f"{option}={','.join(names) or 'none'}" for option, names in images.items())
    done = run("run", path, "-p", f"channels-last {spec}", "-o", out, status=None)
    if "is no image" in done.stderr or "callers now" not in done.stdout:
        assert done.returncode == 0 or "is no image" in done.stderr, done.stderr
        return

    def as_told(values):
        told = [name for name in values if f" {name} as " in done.stdout]
        return values | {name: values[name].transpose(0, 2, 3, 1) for name in told}

    runner = session(onnx.load(out))
    for point, wanted in seen:
        got = results(runner, as_told(feed(model, point)))
        for name, values in as_told(wanted).items():
            numpy.testing.assert_allclose(got[name], values, 1e-3, 1e-3, strict=True)


def those_that_act(path, names):
    """In one run, all before the first that changes something have seen the original."""
    while names:
        changes = [result["changed"] for result in ask("run", path, *each("-p", names))]
        if not any(changes):
            return
        yield names[changes.index(True)]
        names = names[changes.index(True) + 1 :]


@pytest.mark.parametrize("seed", sorted({*range(int(FIRST or 0), int(END)), *RARE_SEEDS}))
def test_passes_keep_what_a_graph_computes(seed, tmp_path):
    choice, model = random.Random(seed), random_graph(seed)
    path = save(model, tmp_path / "before.onnx")
    everything = observe(with_all_results(model), points(choice))
    everything = [pair for pair in everything if keeps_to_the_specification(model, pair[1])]
    assert_proofs_hold(path, everything)
    try:
        seen = observe(model, [point for point, _ in everything])
    except Exception as error:  # noqa: BLE001
        assert "ShapeInferenceError" in str(error)
        pytest.skip("ONNX Runtime does not load what this graph declares")

    tidying = [name for name in passes() if name not in MAY_REFUSE]
    for name in [*those_that_act(path, tidying), *set(passes()) & set(MAY_REFUSE)]:
        assert_same(path, [name], model, seen)
    assert_same_with_channels_last(path, model, seen)
    if seen:
        assert_rows_stay_apart(path)
    for _ in range(2):
        assert_same(path, choice.choices(tidying, k=12), model, seen)
        spec, holds = grant(choice)
        specs = [spec, *choice.sample(tidying, len(tidying))]
        granted = [pair for pair in seen if holds(pair[0])]
        if granted:
            assert_same(path, specs, model, granted)
