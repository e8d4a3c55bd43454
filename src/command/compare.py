"""Runs two models on the same inputs, and writes a report on their outputs.

compare.c compiles this in, without blank lines and unindented comments, and runs it as
python -c SCRIPT REPORT FORMAT A B RTOL ATOL [MODULE...]
"""

# ruff: noqa: E402
import sys

# Nothing in the working folder may be imported: it often holds what came with a model.
sys.path[:] = filter(None, sys.path)
import os

sys.path[:] = [path for path in sys.path if os.path.realpath(path) != os.path.realpath(".")]

import copy
import importlib
import math
from collections.abc import Iterator
from typing import Any

SAME, DIFFERENT, TROUBLE = 10, 11, 12
Outputs = list[tuple[str, Any]]
# The outputs, and by name each buffer and input, with whether the call changed it.
Result = tuple[Outputs, dict[str, tuple[Any, bool]]]


class Trouble(Exception):
    """Something that keeps the models from being compared."""


def require(module: str, package: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise Trouble(
            f"{sys.executable} cannot import {module} ({brief(error)}): install it with "
            f"`pip install {package}`, or name another Python (--python, :compare PYTHON)"
        ) from error


def brief(error: BaseException) -> str:
    return " ".join(str(error.__cause__ or error).split())[:300] or type(error).__name__


class Report:
    """The largest error of each output, over all the inputs that were tried."""

    def __init__(self, rtol: float, atol: float) -> None:
        self.rtol, self.atol = rtol, atol
        self.errors: dict[str, float] = {}
        self.faults: dict[str, str] = {}
        self.remarks: list[str] = []

    def add(self, first: Result, second: Result) -> None:
        """Outputs are tensors of PyTorch or arrays of NumPy, and go by position."""
        if len(first[0]) != len(second[0]):
            self.faults["outputs"] = f"{len(first[0])} against {len(second[0])}"
        pairs = [(name, a, b) for (name, a), (_, b) in zip(first[0], second[0], strict=False)]
        for name, (a, changed) in first[1].items():
            if name in second[1] and (changed or second[1][name][1]):
                pairs.append((name, a, second[1][name][0]))
        for name, a, b in pairs:
            if a.dtype != b.dtype or a.shape != b.shape:
                self.faults[name] = f"{a.dtype}{list(a.shape)} against {b.dtype}{list(b.shape)}"
                continue
            error, close = self.measure(a, b)
            self.errors[name] = max(self.errors.get(name, 0.0), error)
            if not close:
                self.faults.setdefault(name, "")

    def measure(self, a: Any, b: Any) -> tuple[float, bool]:
        kind = str(a.dtype)
        inexact = "float" in kind or "complex" in kind
        if inexact:
            a, b = widen(a), widen(b)
        differs = (a != b) & ((a == a) | (b == b))
        if not differs.any():
            return 0.0, True
        if "object" in kind or kind.startswith("<U"):
            return math.inf, False
        a, b = widen(a[differs]), widen(b[differs])
        errors = abs(a - b)
        largest = float(errors.max())
        if not math.isfinite(largest):
            return math.inf, False
        return largest, inexact and bool((errors <= self.atol + self.rtol * abs(a)).all())

    def lines(self) -> Iterator[str]:
        names = list({**self.errors, **self.faults})
        width = max(map(len, names), default=0)
        for name in names:
            finding = self.faults.get(name) or f"largest error {self.errors[name]:.3g}"
            yield f"{name:{width}}  {finding}  {'DIFFERS' if name in self.faults else 'same'}"
        yield from dict.fromkeys(self.remarks)
        verdict = "the models differ" if self.faults else "the models agree"
        yield f"{verdict} (rtol {self.rtol:g}, atol {self.atol:g})"


def widen(tensor: Any) -> Any:
    is_complex = "complex" in str(tensor.dtype)
    if hasattr(tensor, "astype"):
        return tensor.astype("complex128" if is_complex else "float64")
    return tensor.cdouble() if is_complex else tensor.double()


def run_trials(report: Report, models: list[Any], trials: list[tuple[str, Any]]) -> None:
    """Inputs that the first model rejects prove nothing; if only the second does, they differ."""
    first, second = models
    refusals = []
    for label, inputs in trials:
        try:
            wanted = first.run(inputs)
        except Exception as error:
            refusals.append(f"{first.path} does not run on {label}: {brief(error)}")
            continue
        try:
            got = second.run(inputs)
        except Exception as error:
            report.faults[second.path] = f"does not run on {label}: {brief(error)}"
            continue
        report.add(wanted, got)
        report.remarks.append(f"ran on {label}")
    if len(refusals) == len(trials):
        raise Trouble(refusals[0])
    report.remarks += refusals


def describe(shapes: list[Any]) -> str:
    return ", ".join(str(list(shape)) for shape in shapes[:4]) + (", ..." * (len(shapes) > 4))


def register_tosa(torch: Any) -> Any:
    """The grid sampler that tosa.CUSTOM stands for: its image comes in and goes out as NHWC."""
    if hasattr(torch.ops.tosa, "CUSTOM"):
        return None

    def grid_sample(inputs: Any, name: str, domain: str, attributes: Any) -> Any:
        prefix = "torch.nn.functional.grid_sample."
        if not name.startswith(prefix):
            raise NotImplementedError(f"{domain} {name} has no implementation: see --import")
        words = name[len(prefix) :].split(".")
        option = dict(zip(words[::2], words[1::2], strict=False))
        image, grid = inputs
        result = torch.nn.functional.grid_sample(
            image.permute(0, 3, 1, 2),
            grid,
            option["mode"],
            option["padding"],
            option["align_corners"] == "True",
        )
        return [result.permute(0, 2, 3, 1).contiguous()]

    library = torch.library.Library("tosa", "FRAGMENT")
    library.define(
        "CUSTOM(Tensor[] inputs, str operator_name, str domain_name, int[] implementation_attrs)"
        " -> Tensor[]"
    )
    library.impl("CUSTOM", grid_sample, "CompositeExplicitAutograd")
    return library


def load_programs(torch: Any, path: str) -> dict[str, Any]:
    def whole_archive(file: Any) -> Any:
        package = importlib.import_module("torch.export.pt2_archive._package")
        return package.load_pt2(file).exported_programs

    def one_program(file: Any) -> Any:
        return {"model": torch.export.load(file)}

    def edge_program(file: Any) -> Any:
        return {"model": importlib.import_module("executorch.exir").load(file.name)}

    errors = []
    for load in whole_archive, one_program, edge_program:
        try:
            with open(path, "rb") as file:
                if programs := load(file):
                    return dict(programs)
        except ImportError:
            continue
        except Exception as error:
            errors.append(brief(error))
    raise Trouble(
        f"PyTorch {torch.__version__} cannot load {path}: {errors[0] if errors else 'no program'}. "
        "It needs the release that saved it, executorch for the Edge dialect, "
        "and --import for custom operators"
    )


class TorchModel:
    def __init__(self, torch: Any, path: str, program: Any, prefix: str) -> None:
        self.torch, self.path, self.program, self.prefix = torch, path, program, prefix
        if any(weight.is_meta for weight in program.state_dict.values()):
            raise Trouble(f"{path} was saved without its weights, so it cannot run: try diff")
        self.tree = torch.utils._pytree
        self.module = program.module()
        specs = program.graph_signature.input_specs
        placeholders = [node for node in program.graph.nodes if node.op == "placeholder"]
        self.inputs = [
            (node.name, node.meta.get("val", getattr(spec.arg, "value", None)))
            for node, spec in zip(placeholders, specs, strict=False)
            if spec.kind.name == "USER_INPUT"
        ]
        self.buffers = {name: value.clone() for name, value in self.module.named_buffers()}

    def shapes(self) -> list[Any]:
        return [getattr(value, "shape", ()) for _, value in self.inputs]

    def samples(self) -> list[Any] | None:
        if not self.program.example_inputs:
            return None
        args, kwargs = self.program.example_inputs
        names = self.tree.tree_unflatten(self.inputs, self.program.call_spec.in_spec)[1]
        return list(self.tree.tree_leaves((args, {name: kwargs[name] for name in names})))

    def bounds(self, size: Any) -> tuple[float, float]:
        if isinstance(size, int):
            return size, size
        limits = self.program.range_constraints.get(size.node.expr)
        return (float(limits.lower), float(limits.upper)) if limits else (0, math.inf)

    def accepts(self, inputs: list[Any]) -> bool:
        return len(inputs) == len(self.inputs) and all(
            self.bounds(size)[0] <= actual <= self.bounds(size)[1]
            for shape, value in zip(self.shapes(), inputs, strict=False)
            for size, actual in zip(shape, getattr(value, "shape", ()), strict=False)
        )

    def run(self, inputs: list[Any]) -> Result:
        """Calls it twice, since the second call sees what the first wrote to buffers."""
        names = [str(name) for name in self.program.graph_signature.user_outputs]
        outputs: Outputs = []
        for _ in range(2):
            used = copy.deepcopy(inputs)
            args, kwargs = self.tree.tree_unflatten(used, self.program.call_spec.in_spec)
            self.torch.manual_seed(0)
            with self.torch.no_grad():
                leaves = self.tree.tree_leaves(self.module(*args, **kwargs))
            outputs += [
                (self.prefix + name, self.torch.as_tensor(leaf).clone())
                for name, leaf in zip(names, leaves, strict=False)
                if leaf is not None and not isinstance(leaf, str)
            ]
        state = [
            (f"buffer {name}", self.buffers[name], new) for name, new in self.module.named_buffers()
        ]
        state += [
            (f"input {i}", old, new) for i, (old, new) in enumerate(zip(inputs, used, strict=False))
        ]
        return outputs, {
            self.prefix + name: (new.clone(), not new.equal(old))
            for name, old, new in state
            if isinstance(new, self.torch.Tensor)
        }


def choose_sizes(models: list[TorchModel], step: int) -> list[list[int]]:
    """Input shapes that both declare they take, `step` away from the sizes at export."""
    values: dict[Any, int] = {}
    for model, other in models, models[::-1]:
        for shape, other_shape in zip(model.shapes(), other.shapes(), strict=False):
            for size, other_size in zip(shape, other_shape, strict=False):
                if isinstance(size, int) or not size.node.expr.is_Symbol:
                    continue
                lows, highs = zip(model.bounds(size), other.bounds(other_size), strict=False)
                low, high = max(lows), min(highs)
                usual = int(max(low, min(high, size.node.hint or 2)))
                chosen = usual + step if usual + step <= high else max(int(low), usual - step)
                values.setdefault((model, size.node.expr), chosen)

    def evaluate(model: TorchModel, size: Any) -> int:
        if isinstance(size, int):
            return size
        expression = size.node.expr
        if all((model, symbol) in values for symbol in expression.free_symbols):
            return int(expression.subs({s: values[model, s] for s in expression.free_symbols}))
        return int(size.node.hint or max(2, model.bounds(size)[0]))

    return [[evaluate(models[0], size) for size in shape] for shape in models[0].shapes()]


def make_input(torch: Any, declared: Any, shape: list[int], sample: Any) -> Any:
    """Random numbers, but for indices and masks, which repeat the sample's."""
    if not isinstance(declared, torch.Tensor):
        is_symbolic = hasattr(declared, "node")
        return (
            sample if sample is not None else declared.node.hint or 2 if is_symbolic else declared
        )
    if declared.is_floating_point() or declared.is_complex():
        values = torch.randn(shape).to(declared.dtype)
    elif sample is not None and sample.numel():
        values = sample
        for dim, size in enumerate(shape):
            values = values.index_select(dim, torch.arange(size) % values.shape[dim])
    else:
        values = torch.randint(0, 2, shape).to(declared.dtype)
    strides = [s if isinstance(s, int) else s.node.hint or 0 for s in declared.stride()]
    order = sorted(range(len(shape)), key=lambda dim: -strides[dim] if all(strides) else dim)
    return torch.empty_permuted(shape, order, dtype=declared.dtype).copy_(values)


def torch_trials(torch: Any, models: list[TorchModel]) -> list[tuple[str, Any]]:
    saved = [samples for model in models if (samples := model.samples()) is not None]
    usable = [samples for samples in saved if all(model.accepts(samples) for model in models)]
    trials = [("the saved sample inputs", samples) for samples in usable[:1]]
    tried = [[list(getattr(value, "shape", ())) for value in samples] for samples in usable[:1]]
    torch.manual_seed(0)
    for step in 0, 1:
        shapes = choose_sizes(models, step)
        if shapes in tried:
            continue
        tried.append(shapes)
        samples = saved[0] if saved else [None] * len(shapes)
        inputs = [
            make_input(torch, declared, shape, sample)
            for (_, declared), shape, sample in zip(models[0].inputs, shapes, samples, strict=False)
        ]
        trials.append((f"made-up inputs of shape {describe(shapes)}", inputs))
    return trials


def compare_pt2(report: Report, paths: list[str], modules: list[str]) -> None:
    torch = require("torch", "torch")
    for module in modules:
        require(module, module)
    try:
        importlib.import_module("torch.ao.quantization.fx._decomposed")
    except ImportError:
        report.remarks.append("this PyTorch has no quantized operators: try --import torchao")
    library = register_tosa(torch)  # noqa: F841  (the operator lasts as long as this does)
    first, second = (load_programs(torch, path) for path in paths)
    if len(first) == len(second) == 1:
        second = dict(zip(first, second.values(), strict=False))
    for name in sorted(first.keys() ^ second.keys()):
        report.faults[name] = "is a program of one file only"
    for name in sorted(first.keys() & second.keys()):
        prefix = f"{name}: " if len(first) > 1 else ""
        models = [
            TorchModel(torch, path, programs[name], prefix)
            for path, programs in zip(paths, (first, second), strict=False)
        ]
        run_trials(report, models, torch_trials(torch, models))


class OnnxModel:
    def __init__(self, runtime: Any, path: str) -> None:
        options = runtime.SessionOptions()
        options.graph_optimization_level = runtime.GraphOptimizationLevel.ORT_DISABLE_ALL
        runtime.set_seed(0)
        self.path = path
        try:
            self.session = runtime.InferenceSession(path, options, ["CPUExecutionProvider"])
        except Exception as error:
            raise Trouble(f"ONNX Runtime cannot load {path}: {brief(error)}") from error
        self.inputs = self.session.get_inputs()

    def run(self, inputs: list[Any]) -> Result:
        if len(inputs) != len(self.inputs):
            raise ValueError(f"it takes {len(self.inputs)} inputs, not {len(inputs)}")
        feed = {declared.name: value for declared, value in zip(self.inputs, inputs, strict=False)}
        outputs: Outputs = []
        for declared, value in zip(
            self.session.get_outputs(), self.session.run(None, feed), strict=False
        ):
            if isinstance(value, list):
                outputs += [(f"{declared.name}[{i}]", item) for i, item in enumerate(value)]
            elif value is not None:
                outputs.append((declared.name, value))
        return outputs, {}


def onnx_shapes(models: list[OnnxModel], batch: int, size: int) -> list[list[int]]:
    """A dim that either model fixes has that size, wherever its name comes again."""
    named: dict[Any, int] = {}
    pairs = [
        list(zip(a.shape, b.shape, strict=False))
        for a, b in zip(models[0].inputs, models[1].inputs, strict=False)
    ]
    for a, b in (dims for pair in pairs for dims in pair):
        if isinstance(a, str) and isinstance(b, int):
            named.setdefault(a, b)
    shapes = []
    for index, declared in enumerate(models[0].inputs):
        others = [b for _, b in pairs[index]] if index < len(pairs) else []
        shape = []
        for axis, dim in enumerate(declared.shape):
            other = others[axis] if axis < len(others) else None
            free = other if isinstance(other, int) else size if axis else batch
            shape.append(dim if isinstance(dim, int) else named.setdefault(dim or object(), free))
        shapes.append(shape)
    return shapes


def onnx_input(numpy: Any, random: Any, declared: Any, shape: list[int]) -> Any:
    kind = declared.type.removeprefix("tensor(").removesuffix(")")
    dtype = {"float": "float32", "double": "float64", "string": "str"}.get(kind, kind)
    values = random.standard_normal(shape) if "float" in dtype else random.integers(0, 2, shape)
    try:
        return numpy.asarray(values).astype(dtype)
    except TypeError as error:
        raise Trouble(f"cannot make up a {declared.type} for the input {declared.name}") from error


def compare_onnx(report: Report, paths: list[str], modules: list[str]) -> None:
    runtime, numpy = require("onnxruntime", "onnxruntime"), require("numpy", "numpy")
    for module in modules:
        require(module, module)
    models = [OnnxModel(runtime, path) for path in paths]
    random = numpy.random.default_rng(0)
    trials = {}
    # ONNX states no ranges, so the sizes are those that models are most likely to take.
    for batch, size in (2, 32), (3, 64), (1, 8):
        shapes = onnx_shapes(models, batch, size)
        inputs = [
            onnx_input(numpy, random, *pair) for pair in zip(models[0].inputs, shapes, strict=False)
        ]
        trials[f"made-up inputs of shape {describe(shapes)}"] = inputs
    run_trials(report, models, list(trials.items()))


def tolerance(text: str, default: float) -> float:
    try:
        number = float(text or default)
    except ValueError:
        number = math.nan
    if not number >= 0:
        raise Trouble(f"'{text}' is no tolerance: give a number such as 1e-3")
    return number


def main(report_path: str, kind: str, a: str, b: str, rtol: str, atol: str, *modules: str) -> int:
    try:
        report = Report(tolerance(rtol, 1e-4), tolerance(atol, 1e-5))
        (compare_onnx if kind == "onnx" else compare_pt2)(report, [a, b], list(modules))
        status, text = DIFFERENT if report.faults else SAME, "\n".join(report.lines())
    except Trouble as trouble:
        status, text = TROUBLE, str(trouble)
    except Exception as error:
        status, text = TROUBLE, f"cannot compare {a} with {b}: {brief(error)}"
    with open(report_path, "w", encoding="utf-8", errors="backslashreplace") as file:
        file.write(text + "\n")
    return status


sys.exit(main(*sys.argv[1:]))
