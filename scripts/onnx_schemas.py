#!/usr/bin/env python3
"""Prints src/ops/onnx/schemas.tsv from the registries of onnx and onnxruntime."""

import importlib
from collections.abc import Iterator
from typing import Any

onnx = importlib.import_module("onnx")
runtime = importlib.import_module("onnxruntime")

RANDOM = ("Bernoulli", "Multinomial", "Random", "Dropout", "BiasDropout", "Bitmask", "Sampling")
DATA_DEPENDENT = ("NonZero", "Unique", "Compress", "NonMaxSuppression")
KINDS = {"int", "float", "string", "tensor", "graph"}
TENSOR_CODES = {f"tensor({name.lower()})": code for name, code in onnx.TensorProto.DataType.items()}

HEADER = f"""\
# By scripts/onnx_schemas.py from onnx {onnx.__version__} and onnxruntime {runtime.__version__}.
# operator, first opset, tag, inputs, attributes, outputs. A row holds until the operator's next.
# An input or output is NAME[*][?]:VARIABLE:DTYPES. * marks a list and ? what may be left out.
# Those with the same VARIABLE above 0 have one dtype. DTYPES has a bit for each DataType allowed.
# An attribute is NAME[*][?]:KIND[:DEFAULT]."""


def operands(schema: Any, formals: list[Any], required: int) -> Iterator[str]:
    allowed = {c.type_param_str: c.allowed_type_strs for c in schema.type_constraints}
    variables = sorted(allowed)
    for index, formal in enumerate(formals):
        official = isinstance(schema, onnx.defs.OpSchema)
        variable = formal.type_str if official else formal.typeStr
        is_list = formal.option.name == "Variadic"
        optional = formal.option.name == "Optional" or (is_list and required <= index)
        shared = official and variable in allowed and formal.is_homogeneous
        dtypes = sum(
            {1 << TENSOR_CODES[t] for t in allowed.get(variable, [variable]) if t in TENSOR_CODES}
        )
        name = formal.name.replace(" ", "_").rstrip(".")
        name += "_input" * (formal.name in schema.attributes)
        number = variables.index(variable) + 1 if shared else 0
        yield f"{name}{'*' * is_list}{'?' * optional}:{number}:{dtypes:x}"


def spell(value: Any) -> str:
    if isinstance(value, list):
        return ",".join(map(spell, value))
    if isinstance(value, bytes):
        return value.decode()
    return f"{value:.7g}" if isinstance(value, float) else str(value)


def attributes(schema: Any) -> Iterator[str]:
    for name, attribute in sorted(schema.attributes.items()):
        kind = attribute.type.name.lower()
        is_list = kind.endswith("s")
        kind = kind.removesuffix("s")
        text = f"{name}{'*' * is_list}{'?' * (not attribute.required)}:"
        text += kind if kind in KINDS else "any"
        default = onnx.AttributeProto.FromString(attribute._default_value)
        if default.type and kind in ("int", "float", "string"):
            value = spell(onnx.helper.get_attribute_value(default))
            text += f":{value}" * (value != "" and " " not in value)
        yield text


def signature(schema: Any) -> str:
    tag = "data" if schema.name in DATA_DEPENDENT else "-"
    columns = (
        ["random" if schema.name.startswith(RANDOM) else tag],
        operands(schema, schema.inputs, schema.min_input),
        attributes(schema),
        operands(schema, schema.outputs, schema.min_output),
    )
    return "\t".join(" ".join(column) or "-" for column in columns)


def main() -> None:
    schemas = onnx.defs.get_all_schemas_with_history()
    for schema in runtime.capi.onnxruntime_pybind11_state.get_all_operator_schema():
        if schema.domain == "com.microsoft" or schema.name == "SimplifiedLayerNormalization":
            schemas.append(schema)
    print(HEADER)
    previous = None
    for schema in sorted(schemas, key=lambda s: (s.domain, s.name, s.since_version)):
        row = f"{schema.domain or 'onnx'}.{schema.name}", signature(schema)
        if row != previous:
            print(row[0], schema.since_version, row[1], sep="\t")
        previous = row


if __name__ == "__main__":
    main()
