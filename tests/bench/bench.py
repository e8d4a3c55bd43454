"""make bench: each speed target beside its baseline from the same run, in CPU time or instructions.

docs/performance.md gives the method. Exits with 1 if a target is missed.
"""

import argparse
import fcntl
import multiprocessing
import os
import pathlib
import pty
import re
import select
import shutil
import statistics
import struct
import subprocess
import sys
import tempfile
import termios
import typing

sys.path.insert(0, str(pathlib.Path(__file__).resolve().parent.parent))

import inputs  # noqa: E402
from harness import DIMSCOPE, ROOT, ask, each, models  # noqa: E402
from peers import peers  # noqa: E402

JSON_LOADS = """
import json, sys, time, zipfile
archive = zipfile.ZipFile(sys.argv[1])
text = archive.read(next(name for name in archive.namelist() if name.endswith("/model.json")))
start = time.process_time()
graph = json.loads(text)
print(time.process_time() - start)
"""
NUMPY_REPACK = """
import numpy, time
weight = numpy.arange(8192 * 8192, dtype="float32").reshape(8192, 8192).T
start = time.process_time()
numpy.ascontiguousarray(weight)
print(time.process_time() - start)
"""
VISIT = """return { name = "visit", summary = "Count", run = function(graph)
  local counts = {}
  for node in graph:find_nodes() do counts[node.op] = (counts[node.op] or 0) + 1 end
end }"""
RESTING_SECONDS = 0.002


class Cost(typing.NamedTuple):
    seconds: float
    mebibytes: float


def output_of(*command):
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


class Bench:
    def __init__(self, options, folder):
        self.options, self.folder = options, folder
        self.missed = 0

    def make(self, maker, name, *args):
        """In a process of its own, as a child's peak memory starts at its parent's."""
        path = self.folder / name
        if not path.exists():
            process = multiprocessing.Process(target=maker, args=(path, *args))
            process.start()
            process.join()
        return path

    def best(self, once):
        return min(once() for _ in range(self.options.repeat))

    def measure(self, path, *task):
        def once():
            words = output_of(self.options.measure, ROOT, path, *task).split()
            return Cost(*map(float, words))

        return self.best(once)

    def instructions(self, path, *task):
        """Unlike time, they do not jump when a graph outgrows the processor's cache."""
        callgrind = (
            "valgrind",
            "--tool=callgrind",
            "--instr-atstart=no",
            f"--callgrind-out-file={self.folder / 'counts'}",
        )
        done = subprocess.run(
            [*callgrind, self.options.measure, ROOT, path, *task],
            capture_output=True,
            text=True,
            check=True,
        )
        count = int(re.search(r"Collected : (\d+)", done.stderr)[1])
        assert count, "nothing was counted: build measure again, now that valgrind is installed"
        return count / 1e6

    def command(self, *words):
        def once():
            child = subprocess.Popen(words, stdout=subprocess.DEVNULL)
            _, status, usage = os.wait4(child.pid, 0)
            child.returncode = os.waitstatus_to_exitcode(status)
            assert child.returncode == 0, words
            return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)

        return self.best(once)

    def python(self, code, *args):
        return self.best(lambda: float(output_of(self.options.python, "-c", code, *args)))

    def report(self, what, figure, against, baseline, limit, unit="ms"):
        scale = 1000 if unit == "ms" else 1
        ratio = figure / baseline
        self.missed += ratio > limit
        print(
            f"  {what:42} {figure * scale:9.4g} {unit:3}  {against:18} {baseline * scale:9.4g}"
            f"  ratio {ratio:5.2f}  limit {limit:<4g} {'MISSED' if ratio > limit else 'ok'}",
            flush=True,
        )

    def transformer(self, nodes):
        return self.make(inputs.transformer, f"{nodes}.pt2", nodes)


def opening(bench):
    """Opening"""
    path = bench.transformer(bench.options.nodes)
    cost = bench.command(DIMSCOPE, "info", path)
    bench.report("time", cost.seconds, "json.loads", bench.python(JSON_LOADS, path), 0.3)
    bench.report("memory", cost.mebibytes, "target", 450, 1, "MiB")


def heavy_against_light(bench, name, heavy, light):
    with_weights, without = bench.measure(heavy, "open"), bench.measure(light, "open")
    bench.report(f"{name}: opening", with_weights.seconds, "without weights", without.seconds, 1.2)
    added = max(with_weights.mebibytes - without.mebibytes, 0)
    bench.report(f"{name}: memory added", added, "target", 20, 1, "MiB")
    out = bench.folder / "out"
    out.mkdir()
    files = list(bench.folder.glob(f"{heavy.stem}.*"))
    copy = bench.command("cp", "--reflink=never", "--remove-destination", *files, out)
    shutil.rmtree(out)
    out.mkdir()
    save = bench.command(DIMSCOPE, "run", heavy, "-o", out / heavy.name)
    bench.report(f"{name}: saving", save.seconds, "cp", copy.seconds, 3)
    bench.report(f"{name}: memory of saving", save.mebibytes, "target", 100, 1, "MiB")
    shutil.rmtree(out)
    for file in files:
        file.unlink()


def weights(bench):
    """Gigabytes of weights, on 1,000 nodes"""
    size, row = bench.options.weights, inputs.MEBIBYTE // 4
    heavy = bench.make(inputs.transformer, "heavy.pt2", 1000, ((size, row), (row, 1)))
    heavy_against_light(bench, ".pt2", heavy, bench.transformer(1000))
    for name, external, mebibytes in ("inline", False, min(size, 2000)), ("external", True, size):
        heavy = bench.make(inputs.onnx_chain, "heavy.onnx", 1000, mebibytes, external)
        light = bench.make(inputs.onnx_chain, f"{name}.onnx", 1000, 1, external)
        heavy_against_light(bench, f"ONNX, {name}", heavy, light)


def tasks(bench, path):
    """By name: what to measure, and its limit as a multiple of opening."""
    info = ask("info", path)
    graph = info["graphs"][0]
    first, last = graph["inputs"][0], graph["outputs"][0]
    options = {"extract": f" from={first} to={last}", "set-dim": f" input={first} dim=0 max=64"}
    limits = {"simplify": 4}  # it is many passes, each run at least twice
    script = bench.folder / "visit.lua"
    script.write_text(VISIT)
    names = output_of(bench.options.measure, "passes").split()
    found = {name: (("pass", name + options.get(name, "")), limits.get(name, 1)) for name in names}
    return found | {
        "a Lua pass over every node": (("pass", script), 1),
        "inference": (("infer",), 1),
        "check": (("check",), 1),
        "diff": (("diff",), 4),
    }


def growth(bench, make):
    """`make` gives the model with so many nodes."""
    paths = make(bench.options.counted), make(bench.options.counted // 10)
    large, small = (tasks(bench, path) | {"opening": (("open",), None)} for path in paths)
    for name in large:
        runs = (paths[0], *large[name][0]), (paths[1], *small[name][0])
        work, tenth = (bench.instructions(*run) for run in runs)
        bench.report(f"{name}: growth", work, "a tenth the nodes", tenth, 13, "M")
        peak, tenth = (bench.measure(*run).mebibytes for run in runs)
        bench.report(f"{name}: growth", peak, "a tenth the nodes", tenth, 13, "MiB")


def work(bench):
    """Passes, inference, check and diff"""
    path = bench.transformer(bench.options.nodes)
    opened = bench.measure(path, "open")
    for name, (task, limit) in tasks(bench, path).items():
        bench.report(name, bench.measure(path, *task).seconds, "opening", opened.seconds, limit)


def blocks(bench):
    """Growth, in millions of instructions (M), on transformer blocks"""
    growth(bench, bench.transformer)


def scale_text(bench, maker):
    growth(bench, lambda nodes: bench.make(maker, f"{maker.__name__}{nodes}.dsg", nodes))


def chain(bench):
    """Growth on one long chain"""
    scale_text(bench, inputs.chain)


def fan(bench):
    """Growth on one value that every node uses"""
    scale_text(bench, inputs.fan)


def seconds_a_key(path, presses=300):
    """Presses j in the real interface, each time waiting for the screen."""
    terminal, device = pty.openpty()
    fcntl.ioctl(device, termios.TIOCSWINSZ, struct.pack("4H", 50, 160, 0, 0))
    child = subprocess.Popen(
        [DIMSCOPE, "--no-config", path],
        stdin=device,
        stdout=device,
        env=os.environ | {"TERM": "xterm-256color"},
        start_new_session=True,
    )

    def seconds_used():
        return int(pathlib.Path(f"/proc/{child.pid}/schedstat").read_text().split()[0]) / 1e9

    def drain(patience):
        while select.select([terminal], [], [], patience)[0]:
            os.read(terminal, 1 << 16)
            patience = min(patience, 0.002)

    try:
        # At rest it still looks at the file once a second.
        start = -1
        while seconds_used() - start > RESTING_SECONDS:
            start = seconds_used()
            drain(0.5)
            select.select([], [], [], 0.5)
        for _ in range(presses):
            os.write(terminal, b"j")
            drain(1)
        return (seconds_used() - start) / presses
    finally:
        child.kill()
        child.wait()
        os.close(terminal)
        os.close(device)


def interaction(bench):
    """Interaction"""
    paths = bench.transformer(bench.options.nodes), bench.transformer(1000)
    large, small = (bench.best(lambda path=path: seconds_a_key(path)) for path in paths)
    bench.report("a key press", large, "at 1,000 nodes", small, 2)
    large, small = (bench.measure(path, "edit").seconds for path in paths)
    bench.report("an edit and its undo", large, "at 1,000 nodes", small, 2)
    dot = bench.folder / "drawing.dot"
    drawing = bench.measure(paths[0], "draw", dot)
    plain = bench.command("dot", "-Tplain", dot)
    bench.report("a drawing of 60 nodes", drawing.seconds, "dot -Tplain", plain.seconds, 1.5)


def repacking(bench):
    """Repacking a transposed constant of 256 MiB"""
    if subprocess.run([bench.options.python, "-c", "import numpy"], capture_output=True).returncode:
        print("  skipped: the baseline needs NumPy; install python3-numpy, or give --python")
        return
    path = bench.make(inputs.transformer, "transposed.pt2", 1, ((8192, 8192), (1, 8192)))
    cost = bench.measure(path, "repack", "p_big")
    path.unlink()
    bench.report("time", cost.seconds, "ascontiguousarray", bench.python(NUMPY_REPACK), 1)


def planning(bench):
    """Memory plans"""
    path = bench.make(inputs.instructions, "instructions.pte", 10_000)
    opened, planned = (bench.measure(path, *task) for task in (["open"], ["pass", "plan-memory"]))
    bench.report("planning 10,000 instructions", planned.seconds, "opening", opened.seconds, 10)
    paths = bench.options.plans or models("memory/*.pte")
    if not paths:
        print("  skipped: the arenas need real models; give .pte files with --plans")
        return
    passes = each("-p", ["fold-constant-layouts", "remove-noops", "dce", "plan-memory"])
    rows = [ask("memory", path, *passes) for path in paths]
    after, before = (
        statistics.geometric_mean(sum(arena[key] for arena in row) / 1024 for row in rows)
        for key in ("bytes", "bytes_before")
    )
    bench.report(f"arenas of {len(paths)} models", after, "ExecuTorch's", before, 0.7, "KiB")


GROUPS = {
    f.__name__: f
    for f in (opening, weights, work, blocks, chain, fan, interaction, repacking, planning, peers)
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", help="the program built from measure.c")
    parser.add_argument("--only", nargs="+", choices=GROUPS, default=GROUPS)
    parser.add_argument("--nodes", type=int, default=100_000)
    parser.add_argument("--counted", type=int, default=10_000, help="the nodes, for growth")
    parser.add_argument("--weights", type=int, default=4500, metavar="MIB")
    parser.add_argument("--repeat", type=int, default=3, help="each figure is the best of these")
    parser.add_argument("--python", default=sys.executable, help="runs the baselines")
    parser.add_argument("--models", nargs="+", type=pathlib.Path, help="ONNX files to simplify")
    parser.add_argument("--plans", nargs="+", type=pathlib.Path, help=".pte files to plan")
    options = parser.parse_args()
    if {"blocks", "chain", "fan"} & set(options.only) and not shutil.which("valgrind"):
        parser.error(
            "growth is counted by valgrind; install it, or choose other groups with --only"
        )
    with tempfile.TemporaryDirectory(prefix="dimscope-bench-") as folder:
        os.environ["XDG_STATE_HOME"] = os.environ["XDG_CONFIG_HOME"] = folder
        bench = Bench(options, pathlib.Path(folder))
        for name in options.only:
            print(GROUPS[name].__doc__, flush=True)
            GROUPS[name](bench)
    print(f"{bench.missed} missed")
    return bench.missed > 0


if __name__ == "__main__":
    sys.exit(main())
