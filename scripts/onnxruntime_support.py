#!/usr/bin/env python3
"""Prints src/target/onnxruntime/support.tsv from the installed onnxruntime and onnx."""

import importlib
import itertools
from collections.abc import Iterator
from typing import Any

onnx = importlib.import_module("onnx")
runtime = importlib.import_module("onnxruntime")
registry = runtime.capi.onnxruntime_pybind11_state

CODES = {f"tensor({name.lower()})": code for name, code in onnx.TensorProto.DataType.items()}
OFFICIAL = {
    (s.domain, s.name, s.since_version): s for s in onnx.defs.get_all_schemas_with_history()
}
KERNELS = [k for k in registry.get_all_opkernel_def() if k.provider == "CPUExecutionProvider"]
LAST = 999

HEADER = f"""\
# By scripts/onnxruntime_support.py from onnxruntime {runtime.__version__}.
# operator, first opset, last opset, and how the runtime departs from ops/onnx/schemas.tsv there:
#   own       it has the operator, which that table lacks
#   absent    it does not have the operator
#   retired   it refuses the operator
#   none      it has no CPU kernel for it
#   DTYPES... it has CPU kernels for only these dtypes of each input, with a bit for each DataType
# The rows `opset` and `ir` are the versions that it loads, and their last column is its release."""


def loads(opset: int, ir_version: int) -> bool:
    text = f'<ir_version: {ir_version}, opset_import: ["" : {opset}]>'
    model = onnx.parser.parse_model(text + "g (float[1] x) => (float[1] y) { y = Relu(x) }")
    try:
        runtime.InferenceSession(model.SerializeToString())
    except registry.Fail:
        return False
    return True


def bits(types: list[str]) -> int:
    return sum({1 << CODES[name] for name in types if name in CODES})


def serves(kernel: Any, schema: Any) -> bool:
    first, last = kernel.version_range
    is_in_range = first == schema.since_version or first < schema.since_version <= last < LAST
    return (kernel.domain, kernel.op_name) == (schema.domain, schema.name) and is_in_range


def kernel_dtypes(schema: Any) -> str | None:
    """None if there is a kernel for all that the schema allows."""
    kernels = [kernel.type_constraints for kernel in KERNELS if serves(kernel, schema)]
    if not kernels:
        return "none"
    allowed = {c.type_param_str: c.allowed_type_strs for c in schema.type_constraints}
    wanted, found = [], []
    for formal in schema.inputs:
        every = allowed.get(formal.typeStr, [formal.typeStr])
        types = [t for k in kernels for t in k.get(formal.typeStr, k.get(formal.name, every))]
        # Where it has no kernel for halves, it casts them to floats and back.
        types += ["tensor(float16)"] * ("tensor(float)" in types)
        wanted.append(bits(every))
        found.append(bits(types) & bits(every))
    return None if found == wanted else " ".join(f"{mask:x}" for mask in found)


def verdict(schema: Any) -> str | None:
    official = OFFICIAL.get((schema.domain, schema.name, schema.since_version))
    if schema.domain not in ("", "com.microsoft"):
        return "own"
    if schema.deprecated:
        return "retired"
    if not official:
        return kernel_dtypes(schema) if schema.domain else "own"
    # Without a kernel, an operator that is defined by others is replaced with them.
    is_function = official.has_function or official.has_context_dependent_function
    return None if is_function or schema.name == "Constant" else kernel_dtypes(schema)


def rows(versions: list[Any]) -> Iterator[tuple[int, int, str]]:
    runs = [(text, next(run).since_version) for text, run in itertools.groupby(versions, verdict)]
    for (text, first), (_, end) in zip(runs, [*runs[1:], (None, LAST + 1)], strict=True):
        if text:
            yield 1 if versions[0].domain else first, end - 1, text


def main() -> None:
    runtime.set_default_logger_severity(4)
    print(HEADER)
    release = ".".join(runtime.__version__.split(".")[:2])
    newest = next(opset for opset in itertools.count(18) if not loads(opset + 1, 8))
    print("opset", 1, newest, release, sep="\t")
    print("ir", 1, next(n for n in itertools.count(8) if not loads(18, n + 1)), release, sep="\t")
    schemas = sorted(
        registry.get_all_operator_schema(), key=lambda s: (s.domain, s.name, s.since_version)
    )
    for (domain, name), versions in itertools.groupby(schemas, lambda s: (s.domain, s.name)):
        for row in rows(list(versions)):
            print(f"{domain or 'onnx'}.{name}", *row, sep="\t")
    domains = {schema.domain for schema in schemas}
    for domain, name in sorted({key[:2] for key in OFFICIAL if key[0] not in domains}):
        print(f"{domain}.{name}", 1, LAST, "absent", sep="\t")


if __name__ == "__main__":
    main()
