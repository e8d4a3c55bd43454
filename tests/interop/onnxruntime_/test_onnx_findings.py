"""`check` beside ONNX Runtime, on ONNX's own node tests with one thing broken in each.

The long mode, which prints what is missed: DIMSCOPE_SEEDS=3000 pytest -s on this file, or a range
such as DIMSCOPE_SEEDS=3000-6000.
"""

import collections
import concurrent.futures
import multiprocessing
import os
import pathlib
import random
import subprocess
import sys

import numpy
import onnx
import pytest
from harness import ROOT, ask
from onnx import helper, numpy_helper
from onnx_support import parse, save
from random_graphs import session

FIRST, _, END = os.environ.get("DIMSCOPE_SEEDS", "150").rpartition("-")
CASES = pathlib.Path(onnx.__file__).parent / "backend/test/data/node"


def load_case(folder):
    """Its small integer inputs become constants, as exporters write them."""
    model, feed = onnx.load(folder / "model.onnx"), {}
    for index, port in enumerate(list(model.graph.input)):
        tensor = onnx.load_tensor(folder / f"test_data_set_0/input_{index}.pb")
        tensor.name = port.name
        if index and tensor.data_type == onnx.TensorProto.INT64 and len(tensor.dims) < 2:
            model.graph.initializer.append(tensor)
            model.graph.input.remove(port)
        else:
            feed[port.name] = numpy_helper.to_array(tensor)
    return model, feed


def change_operand(model, feed, choice, change):
    name = choice.choice([name for name in model.graph.node[0].input if name])
    for tensor in model.graph.initializer:
        if tensor.name == name:
            tensor.CopyFrom(numpy_helper.from_array(change(numpy_helper.to_array(tensor)), name))
    for port in model.graph.input:
        if port.name == name:
            feed[name] = change(feed[name])
            dtype = helper.np_dtype_to_tensor_dtype(feed[name].dtype)
            port.CopyFrom(helper.make_tensor_value_info(name, dtype, feed[name].shape))


def damage(model, feed, choice):
    node, way = model.graph.node[0], choice.randrange(11)
    if way == 0:
        model.opset_import[0].version = choice.randint(7, 26)
    elif way == 1:
        node.attribute.pop(choice.randrange(len(node.attribute)))
    elif way == 2:
        choice.choice(node.attribute).name += "s"
    elif way == 3:
        node.input.pop() if choice.random() < 0.7 else node.input.append(node.input[0])
    elif way == 4:
        attribute = choice.choice([a for a in node.attribute if a.ints or "axis" in a.name])
        attribute.ints.append(1) if attribute.ints else setattr(attribute, "i", 7)
    elif way == 5:
        model.graph.output[0].type.tensor_type.elem_type = choice.choice([1, 6, 7, 10])
    elif way == 6:
        dtype = choice.choice(["float32", "float16", "int32", "int64"])
        change_operand(model, feed, choice, lambda x: x.astype(dtype))
    elif way == 7:
        change_operand(model, feed, choice, lambda x: numpy.asarray(x[0]))
    elif way == 8:
        change_operand(model, feed, choice, lambda x: x[None])
    elif way == 9:
        change_operand(model, feed, choice, lambda x: numpy.concatenate([x, x[..., :1]], -1))
    else:
        change_operand(model, feed, choice, lambda x: numpy.asarray(x + 7 * (x.dtype.kind == "i")))


def damaged_case(seed):
    choice = random.Random(seed)
    folders = [path for path in sorted(CASES.iterdir()) if "expanded" not in path.name]
    while True:
        try:
            model, feed = load_case(choice.choice(folders))
            session(model).run(None, feed)
            damage(model, feed, choice)
        except Exception:  # noqa: BLE001, S112
            continue  # the runtime lacks the case, or the damage does not apply to it
        return model, feed


def judge(seed, path):
    """What the runtime does with it: "runs", "fails" or "refuses", or lacks a "kernel"."""
    model, feed = damaged_case(seed)
    save(model, path)
    verdict = "refuses"
    try:
        runner = session(model)
        verdict = "fails"
        runner.run(None, feed)
    except Exception as error:  # noqa: BLE001
        return "kernel" if "NOT_IMPLEMENTED" in str(error) else verdict, str(error)
    return "runs", ""


def verdicts(seeds, path):
    """The runtime may crash on a damaged model, so it runs in another process."""
    pool = None
    for seed in seeds:
        pool = pool or concurrent.futures.ProcessPoolExecutor(
            1, multiprocessing.get_context("fork")
        )
        try:
            yield seed, *pool.submit(judge, seed, path).result()
        except concurrent.futures.process.BrokenProcessPool:
            pool = None


def test_errors_are_for_what_the_runtime_refuses(tmp_path):
    path, counts, false_alarms = tmp_path / "model.onnx", collections.Counter(), []
    for seed, verdict, message in verdicts(range(int(FIRST or 0), int(END)), path):
        findings = [row for row in ask("check", path, status=None) if row["severity"] != "note"]
        has_error = any(row["severity"] == "error" for row in findings)
        caught = bool(findings) if verdict == "kernel" else has_error
        counts[verdict, caught] += 1
        if verdict == "runs" and has_error:
            false_alarms.append((seed, findings[0]["message"]))
        elif verdict != "runs" and not caught:
            op = onnx.load(path).graph.node[0].op_type
            print(seed, verdict, op, " ".join(message.split())[-130:])
    print(dict(counts), *false_alarms, sep="\n")
    assert not false_alarms
    assert counts["refuses", True] >= 9 * counts["refuses", False]
    assert counts["runs", False] > 0 < counts["refuses", True]


@pytest.mark.parametrize(
    ("opset", "nodes"),
    [
        (12, "y = LayerNormalization(x, w)"),
        (9, "y = Affine<alpha = 1.0, beta = 0.0>(x)"),
        (28, "y = Mod<fmod = 1>(x, x)"),
    ],
)
def test_old_and_new_operators_that_the_runtime_has_are_no_error(opset, nodes, tmp_path):
    model = parse(f"g (float[2, 3] x, float[3] w) => (float[2, 3] y) {{ {nodes} }}", opset)
    session(model)
    findings = ask("check", save(model, tmp_path / "model.onnx"))
    assert {row["severity"] for row in findings} <= {"note"}


def test_the_table_is_that_of_this_runtime():
    """Its rows for kernels also depend on onnx, whose release here may be an earlier one."""
    script = [sys.executable, ROOT / "scripts/onnxruntime_support.py"]
    made = subprocess.run(script, capture_output=True, text=True, check=True).stdout
    kept = (ROOT / "src/target/onnxruntime/support.tsv").read_text()

    def plain(table):
        rows = table.splitlines()
        return [row for row in rows if row.startswith(("opset", "ir")) or row.endswith("retired")]

    assert plain(made) == plain(kept)
