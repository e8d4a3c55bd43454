"""`simplify` beside the other simplifiers of ONNX, each with its defaults, from file to file."""

import shutil
import subprocess

from harness import DIMSCOPE, ask, models

PEERS = {
    "onnxslim": "import onnxslim; onnxslim.slim(source, target)",
    "onnxsim": "import onnx, onnxsim; onnx.save(onnxsim.simplify(onnx.load(source))[0], target)",
    "onnxscript": """
from onnxscript import ir, optimizer
ir.save(ir.external_data.load_to_model(optimizer.optimize(ir.load(source))), target)
""",
    "onnxruntime": """
import onnxruntime as ort
options = ort.SessionOptions()
options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_BASIC
options.intra_op_num_threads = 1
options.optimized_model_filepath = target
options.add_session_config_entry("session.optimized_model_external_initializers_file_name", "data")
ort.InferenceSession(source, options, providers=["CPUExecutionProvider"])
""",
}


def count_nodes(path):
    """Those of bodies too, but no Constant, which some tools turn into a weight."""
    graphs = ask("info", path)["graphs"]
    return sum(n for graph in graphs for op, n in graph["ops"].items() if op != "onnx.Constant")


def commands(python):
    """By tool, what makes its command line from two paths. A peer that is missing is left out."""
    found = {
        "simplify": lambda source, target: (DIMSCOPE, "run", source, "-p", "simplify", "-o", target)
    }
    for name, code in PEERS.items():
        if subprocess.run([python, "-c", f"import {name}"], capture_output=True).returncode == 0:
            program = f"import sys; source, target = sys.argv[1:]\n{code}"
            found[name] = lambda *paths, program=program: (python, "-c", program, *paths)
    return found


def peers(bench):
    """Simplifying ONNX"""
    tools = commands(bench.options.python)
    if "onnxruntime" not in tools:
        print(f"  skipped: give a --python that has {', '.join(PEERS)}")
        return
    paths = bench.options.models or models("onnx/*.onnx")
    ours, best, costs = 0, 0, {name: [] for name in tools}
    for path in paths:
        nodes = {}
        for name, command in tools.items():
            out = bench.folder / name / path.name
            out.parent.mkdir()
            costs[name].append(bench.command(*command(path, out)))
            nodes[name] = count_nodes(out)
            shutil.rmtree(out.parent)
        own, rival = nodes.pop("simplify"), min(nodes, key=nodes.get)
        bench.report(path.stem, own, rival, nodes[rival], 1, "ops")
        ours, best = ours + own, best + nodes[rival]
    # The targets for the whole are set for pretrained models, and not for the small fixtures.
    bench.report(
        "in all", ours, "the best of each", best, 0.82 if bench.options.models else 1, "ops"
    )
    seconds = {name: sum(cost.seconds for cost in runs) for name, runs in costs.items()}
    peak = {name: max(cost.mebibytes for cost in runs) for name, runs in costs.items()}
    for name in list(tools)[1:]:
        bench.report("time", seconds["simplify"], name, seconds[name], 0.25)
        bench.report(
            "memory", peak["simplify"], name, peak[name], 0.1 if bench.options.models else 1, "MiB"
        )
