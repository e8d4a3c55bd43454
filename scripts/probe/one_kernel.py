"""Runs one kernel of the installed ExecuTorch, in a program of one instruction."""

import faulthandler
import math
import os
import re
import resource
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import Any

import executorch.kernels.quantized  # noqa: F401  Registers the quantized kernels.
import torch
from executorch.exir import schema
from executorch.exir._serialize._flatbuffer_program import _program_to_flatbuffer
from executorch.exir.dialects._ops import ops
from executorch.exir.tensor import layout_enum, memory_format_enum, scalar_type_enum
from executorch.extension.pybindings import portable_lib
from torch.utils._pytree import tree_leaves

Order = tuple[int, ...]
SLACK = 1024  # after each tensor, since a kernel that misreads an order may write past its end


def dotted(name: str) -> str:
    name = name.replace("::", ".")
    return name if name.count(".") == 2 else name + ".default"


KERNELS = {dotted(name) for name in portable_lib._get_operator_names()}
KERNELS.add("executorch_prim.et_view.default")  # which the registry does not list


@cache
def kernel_of(op: Any) -> Any:
    """The operator that a .pte calls in its place; itself if it has no out variant."""
    if str(op) in KERNELS:
        return op
    try:
        edge = getattr(getattr(getattr(ops.edge, op.namespace), op._opname), op._overloadname)
        return edge.to_out_variant()
    except (RuntimeError, AssertionError, AttributeError):
        return op


def has_kernel(op: Any) -> bool:
    return str(kernel_of(op)) in KERNELS


def signature(kernel: Any) -> str:
    marks = {(True, True): ">", (True, False): "!"}
    words = (marks.get((a.is_write, a.is_out), "") + a.name for a in kernel._schema.arguments)
    return " ".join(words) + " @"


@dataclass
class Builder:
    """All tensors lie in one arena, which is also the method's only input and output."""

    orders: dict[str, Order]
    values: list[Any] = field(default_factory=list)
    arena: bytearray = field(default_factory=bytearray)
    results: list[tuple[int, Order]] = field(default_factory=list)

    def add(self, value: Any) -> int:
        self.values.append(schema.EValue(value))
        return len(self.values) - 1

    def place(self, dtype: Any, sizes: Sequence[int], order: Order, offset: int) -> int:
        where = schema.AllocationDetails(1, offset, 0)
        static, code = schema.TensorShapeDynamism.STATIC, scalar_type_enum(dtype)
        return self.add(
            schema.Tensor(code, 0, list(sizes), list(order), False, 0, 0, where, static)
        )

    def tensor(self, name: str, tensor: Any, is_result: bool) -> int:
        order = self.orders.get(name, ())
        order = order if len(order) == tensor.dim() else tuple(range(tensor.dim()))
        offset, size = len(self.arena), tensor.numel() * tensor.element_size()
        if is_result:
            self.results.append((offset, order))
        if size and not is_result:
            dense = torch.empty(tensor.numel(), dtype=tensor.dtype)
            dense.copy_(tensor.permute(order).reshape(-1))
            self.arena += dense.view(torch.uint8).numpy().tobytes()
        self.arena += bytes(offset + -(-size // 64) * 64 + SLACK - len(self.arena))
        return self.place(tensor.dtype, tensor.shape, order, offset)

    def argument(self, name: str, kind: str, value: Any, is_result: bool = False) -> int:
        if isinstance(value, torch.Tensor):
            return self.tensor(name, value, is_result)
        if isinstance(value, list | tuple):
            if "float" in kind:
                return self.add(schema.DoubleList([float(item) for item in value]))
            if "bool" in kind:
                return self.add(schema.BoolList(list(value)))
            items = [-1 if v is None else self.argument(name, "", v, is_result) for v in value]
            if "Optional[Tensor]" in kind:
                return self.add(schema.OptionalTensorList(items))
            return self.add((schema.TensorList if "Tensor" in kind else schema.IntList)(items))
        if value is None:
            return self.add(schema.Null())
        if isinstance(value, float) or "float" in kind:
            return self.add(schema.Double(float(value)))
        codes = {
            torch.dtype: scalar_type_enum,
            torch.memory_format: memory_format_enum,
            torch.layout: layout_enum,
        }
        if type(value) in codes:
            return self.add(schema.Int(int(codes[type(value)](value))))
        kinds = {bool: schema.Bool, int: schema.Int, str: schema.String}
        if "bool" in kind or "int" in kind:
            value = bool(value) if "bool" in kind else int(value)
        return self.add(kinds[type(value)](value))

    def program(self, kernel: Any, args: dict[str, Any], result: Any) -> bytes:
        parameters = kernel._schema.arguments
        several = sum(p.is_out for p in parameters) > 1
        results = iter(result if several else [result])
        call = [
            self.argument(
                p.name, str(p.type), next(results) if p.is_out else args[p.name], p.is_out
            )
            for p in parameters
        ]
        outs = [index for index, p in zip(call, parameters, strict=True) if p.is_write]
        call.append(self.add(schema.TensorList(outs)) if several else outs[0])
        whole = [self.place(torch.uint8, [len(self.arena)], (0,), 0)]
        chain = schema.Chain([], [], [schema.Instruction(schema.KernelCall(0, call))], None)
        operator = schema.Operator(kernel._schema.name, kernel._schema.overload_name)
        plan = schema.ExecutionPlan(
            "forward", schema.ContainerMetadata("", ""), self.values, whole, whole, [chain],
            [operator], [], [0, len(self.arena)],
        )  # fmt: skip
        program = schema.Program(0, [plan], [], [], [], schema.SubsegmentOffsets(0, [0]))
        return bytes(_program_to_flatbuffer(program).data)


def serve(line: Connection) -> None:
    faulthandler.disable()  # a kernel that crashes is an answer
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    while True:
        data, arena = line.recv()
        try:
            program = portable_lib._load_program_from_buffer(data)
            method = program.load_method("forward")
            (after,) = method([torch.frombuffer(arena, dtype=torch.uint8)])
            line.send(after.numpy().tobytes())
        except RuntimeError as error:
            code = re.search(r"0x:?([0-9a-f]+)", str(error))
            line.send(f"0x{code[1]}" if code else "aborts")


class Runtime:
    """A child process, made anew whenever a kernel aborts it."""

    def __init__(self) -> None:
        self.start()

    def start(self) -> None:
        self.line, theirs = Pipe()
        self.child = os.fork()
        if not self.child:
            self.line.close()
            try:
                serve(theirs)
            finally:
                os._exit(0)
        theirs.close()

    def ask(self, data: bytes, arena: bytearray) -> str | bytes:
        try:
            self.line.send((data, arena))
            answer: str | bytes = self.line.recv()
            return answer
        except (EOFError, OSError):
            os.waitpid(self.child, 0)
            self.start()
            return "aborts"

    def run(self, kernel: Any, args: dict[str, Any], result: Any, orders: dict[str, Order]) -> str:
        """`runs` with PyTorch's `result`, `wrong`, `aborts`, or the error's code."""
        builder = Builder(orders)
        answer = self.ask(builder.program(kernel, args, result), builder.arena)
        if isinstance(answer, str):
            return answer
        for (offset, order), wanted in zip(builder.results, tree_leaves(result), strict=False):
            if not wanted.numel():
                continue
            raw = bytearray(answer[offset : offset + wanted.numel() * wanted.element_size()])
            got = torch.frombuffer(raw, dtype=wanted.dtype)
            if not is_close(got, wanted.permute(order).reshape(-1)):
                return "wrong"
        return "runs"


def is_close(got: Any, wanted: Any) -> bool:
    wide = torch.complex128 if got.is_complex() else torch.float64
    slack = max(math.sqrt(torch.finfo(got.dtype).eps) if got.is_floating_point() else 0, 1e-4)
    return bool(torch.allclose(got.to(wide), wanted.to(wide), slack, slack, equal_nan=True))
