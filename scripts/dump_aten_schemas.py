#!/usr/bin/env python3
"""Prints PyTorch's operator registry as a table.

Usage: python scripts/dump_aten_schemas.py > src/ops/aten/schemas.tsv
"""

import importlib
import re
from collections.abc import Iterator
from typing import Any

TAGS = {
    "core": "core",
    "pointwise": "pointwise",
    "nondeterministic_seeded": "random",
    "dynamic_output_shape": "data",
    "data_dependent_output": "data",
    "inplace_view": "inplace_view",
    "maybe_aliasing_or_mutating": "maybe_aliasing",
}
NAMESPACES = ("aten", "prims", "quantized_decomposed")


def signature(schema: object) -> str:
    """The schema without its name, with words for the defaults that PyTorch prints as codes."""
    text = str(schema)
    text = text[text.index("(") :]
    text = re.sub(r"(ScalarType\?? \w+)=4\b", r"\1=int64", text)
    return re.sub(r"(MemoryFormat\?? \w+)=0\b", r"\1=contiguous_format", text)


def rows(torch: Any) -> Iterator[str]:
    # The dispatcher's list leaves out TorchScript's built-ins, which no export holds.
    for qualified in torch._C._dispatch_get_all_op_names():
        namespace, _, rest = qualified.partition("::")
        if namespace not in NAMESPACES:
            continue
        name, _, overload = rest.partition(".")
        overload = overload or "default"
        op = getattr(getattr(getattr(torch.ops, namespace), name), overload)
        tags = sorted({TAGS[tag.name] for tag in op.tags if tag.name in TAGS})
        yield f"{namespace}.{name}.{overload}\t{signature(op._schema)}\t{' '.join(tags)}".rstrip()


def main() -> None:
    torch = importlib.import_module("torch")
    importlib.import_module("torch.ao.quantization.fx._decomposed")
    print(f"# Made by scripts/dump_aten_schemas.py from PyTorch {torch.__version__}. Do not edit.")
    print("# Operator, signature, tags. Sorted by bytes, for a binary search.")
    print("\n".join(sorted(rows(torch))))


if __name__ == "__main__":
    main()
