#!/usr/bin/env python3
"""Prints src/target/executorch/RELEASE/in_place.tsv, by running the installed ExecuTorch.

Each kernel is called in two programs that differ only in where its first result lies: apart, or on
an operand. It is listed if the two give the same bits in every trial that runs at all.
"""

import itertools
import os
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch
from executorch.exir import schema
from executorch.exir._serialize._program import PTEFile, serialize_pte_binary
from executorch.exir.tensor import scalar_type_enum
from executorch.runtime import Runtime

SIGNATURES = Path(__file__).parent.parent / "src/ops/signatures.tsv"
HEADING = """\
# The kernels that give the same bits when their first result lies exactly on an operand of the same
# dtype, sizes and dim order. Made by scripts/try_in_place.py. The first row names the release.
#
# operands     that it may lie on.
# operators    as a .pte names them."""
# Besides the pointwise ones. Each reads an element, or a row, before it writes there.
CANDIDATES = """_native_batch_norm_legit_no_training native_layer_norm _softmax _log_softmax
    gelu hardtanh leaky_relu elu where masked_fill floor_divide full_like""".split()
# These must fail, or the trial shows nothing.
CONTROLS = ["aten.flip.out", "aten.roll.out"]
# A tail after the vector loop; enough for several threads; one row; channels-last.
SHAPES = [
    ((2, 3, 5, 7), False),
    ((2, 8, 46, 47), False),
    ((1, 1, 1, 19), False),
    ((2, 3, 5, 7), True),
]
DTYPES = [
    torch.float32,
    torch.float16,
    torch.bfloat16,
    torch.float64,
    torch.int64,
    torch.int8,
    torch.bool,
]
NUMBERS: dict[str, Any] = {
    "min_val": -0.5,
    "min": -0.5,
    "eps": 1e-5,
    "momentum": 0.1,
    "approximate": "none",
}
NUMBERS |= {
    "rounding_mode": "floor",
    "dims": [3],
    "shifts": [2],
    "half_to_float": False,
    "memory_format": None,
}


def noise(shape: tuple[int, ...], dtype: torch.dtype) -> torch.Tensor:
    if dtype.is_floating_point:
        return (torch.randn(shape) + 0.5).to(dtype)
    return (
        torch.rand(shape) > 0.5 if dtype == torch.bool else torch.randint(1, 6, shape, dtype=dtype)
    )


def calls(
    op: Any, target: str, shape: tuple[int, ...], dtype: torch.dtype
) -> Iterator[dict[str, Any]]:
    """The other tensors have the same shape, or are broadcast in each way that kernels know."""
    name, seen = op._schema.name, set()
    shapes = [
        shape,
        (),
        (1,),
        shape[-1:],
        (*shape[:-1], 1),
        (shape[0], 1, *shape[2:]),
        (1, shape[1], 1, 1),
    ]
    for variant, other in enumerate(shapes):
        args: dict[str, Any] = {}
        for param in (p for p in op._schema.arguments if not p.is_out):
            kind = str(param.type)
            if "Tensor" in kind:
                own = (
                    shape[1:2] if "batch_norm" in name else shape[-1:] if "norm" in name else other
                )
                is_mask = param.name in ("condition", "mask")
                args[param.name] = noise(
                    shape if param.name == target else own, torch.bool if is_mask else dtype
                )
            elif param.name == "normalized_shape":
                args[param.name] = list(shape[-1:])
            elif param.name == "dim":
                args[param.name] = variant % len(shape)
            else:
                args[param.name] = NUMBERS.get(
                    param.name, 2 if param.name != "alpha" else 1 + variant % 2
                )
        key = str([getattr(value, "shape", value) for value in args.values()])
        if key not in seen:
            seen.add(key)
            yield args


def program(op: Any, args: dict[str, Any], results: list[torch.Tensor], over: str | None) -> bytes:
    values: list[schema.EValue] = []
    offsets: dict[str, int] = {}
    size = 0

    def add(value: Any, name: str = "") -> int:
        nonlocal size
        item: Any
        if isinstance(value, torch.Tensor):
            offsets[name] = offsets[over] if name == "result 0" and over else size
            size += (value.nbytes + 63) // 64 * 64
            place = schema.AllocationDetails(1, offsets[name], 0)
            order = [0, 2, 3, 1] if not value.is_contiguous() else list(range(value.dim()))
            kind, static = scalar_type_enum(value.dtype), schema.TensorShapeDynamism.STATIC
            item = schema.Tensor(kind, 0, list(value.shape), order, False, 0, 0, place, static)
        elif isinstance(value, list):
            item = schema.IntList([add(number) for number in value])
        else:
            kinds = {bool: schema.Bool, int: schema.Int, float: schema.Double, str: schema.String}
            item = schema.Null() if value is None else kinds[type(value)](value)
        values.append(schema.EValue(item))
        return len(values) - 1

    slots = [add(value, name) for name, value in args.items()]
    inputs = [
        slot
        for slot, value in zip(slots, args.values(), strict=True)
        if isinstance(value, torch.Tensor)
    ]
    outs = [add(result, f"result {i}") for i, result in enumerate(results)]
    values.append(schema.EValue(schema.TensorList(outs)))
    call = schema.KernelCall(0, [*slots, *outs, outs[0] if len(outs) == 1 else len(values) - 1])
    chain = schema.Chain(inputs, outs, [schema.Instruction(call)], None)
    operators = [schema.Operator(op._schema.name, op._schema.overload_name)]
    containers = schema.ContainerMetadata("", "")
    plan = schema.ExecutionPlan(
        "forward", containers, values, inputs, outs, [chain], operators, [], [0, size]
    )
    whole = schema.Program(0, [plan], [schema.Buffer(b"")], [], [], schema.SubsegmentOffsets(0, []))
    return bytes(serialize_pte_binary(PTEFile(whole)))


def run(data: bytes, args: dict[str, Any]) -> list[bytes]:
    method = Runtime.get().load_program(data).load_method("forward")
    results = method.execute([value for value in args.values() if isinstance(value, torch.Tensor)])
    return [result.contiguous().flatten().view(torch.uint8).numpy().tobytes() for result in results]


def result_types(op: Any, args: dict[str, Any]) -> list[torch.Tensor]:
    if "batch_norm" in op._schema.name:
        return [torch.empty_like(args["input"]), *(args["input"].new_empty(0) for _ in range(2))]
    made = (
        op.overloadpacket(*args.values())
        if "norm" in op._schema.name
        else op.overloadpacket(**args)
    )
    return list(made) if isinstance(made, tuple) else [made]


def try_operand(op: Any, target: str) -> bool:
    torch.manual_seed(0)
    n_run = 0
    for (shape, is_channels_last), dtype in itertools.product(SHAPES, DTYPES):
        if dtype != torch.float32 and shape != SHAPES[0][0]:
            continue
        trials = calls(op, target, shape, dtype)
        # Channels-last goes wrong with broadcasting and with softmax: in_place.c rules both out.
        for args in (
            itertools.islice(trials, int("softmax" not in op._schema.name))
            if is_channels_last
            else trials
        ):
            for name, value in args.items():
                if is_channels_last and getattr(value, "ndim", 0) == 4:
                    args[name] = value.contiguous(memory_format=torch.channels_last)
            try:
                results = result_types(op, args)
                if (results[0].dtype, results[0].shape) != (args[target].dtype, args[target].shape):
                    continue
                results[0] = torch.empty_like(args[target])
                apart = run(program(op, args, results, None), args)
            except (RuntimeError, TypeError):
                continue  # PyTorch or the kernel does not take such a call at all.
            n_run += 1
            if run(program(op, args, results, target), args) != apart:
                return False
    return n_run > 0


def works_in_place(op: Any, target: str) -> bool:
    """In a child, as a kernel may abort. One that does is not listed."""
    if (child := os.fork()) == 0:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        os._exit(0 if try_operand(op, target) else 1)
    return os.waitpid(child, 0)[1] == 0


def operands(name: str) -> list[str]:
    """Those that the kernel's first result may lie on."""
    _, base, overload = name.split(".")
    op = getattr(getattr(torch.ops.aten, base, None), overload, None)
    if not op:
        return []
    forms = [getattr(op.overloadpacket, form) for form in op.overloadpacket.overloads()]
    if not (
        any(torch.Tag.pointwise in form.tags for form in forms)
        or base in CANDIDATES
        or name in CONTROLS
    ):
        return []
    tensors = [p.name for p in op._schema.arguments if "Tensor" in str(p.type) and not p.is_out]
    return [
        target
        for target in (tensors[:1] if "norm" in base else tensors)
        if works_in_place(op, target)
    ]


def main() -> None:
    if any(operands(control) for control in CONTROLS):
        sys.exit("a kernel that cannot work in place passed the trial")
    rows = defaultdict(list)
    for name in sorted(set(re.findall(r"\baten\.\w+\.\w*out\w*", SIGNATURES.read_text()))):
        # memcpy between the same bytes is undefined, and a plain copy becomes a view anyway.
        if not re.search("clone|copy|conj", name) and (found := operands(name)):
            rows[" ".join(found)].append(name)
    print(HEADING)
    print("executorch-" + ".".join(version("executorch").split(".")[:2]))
    for listed, names in sorted(rows.items()):
        print(listed, " ".join(names), sep="\t")


if __name__ == "__main__":
    main()
