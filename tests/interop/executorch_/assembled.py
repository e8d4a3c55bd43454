"""Random programs, put together instruction by instruction as ExecuTorch's emitter would.

That takes milliseconds where exporting takes seconds, and can nest what the exporter cannot. Each
tensor has bytes of its own, so the program's results owe nothing to any planner.
"""

import math
import random

import torch
from executorch.exir import schema
from executorch.exir._serialize._program import PTEFile, serialize_pte_binary

ROWS, WIDTH = 5, 8
FLOAT, BOOL = schema.ScalarType.FLOAT, schema.ScalarType.BOOL


class Assembler:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.dynamic = seed % 2 == 1
        self.values, self.instructions, self.operators, self.size = [], [], [], 0
        self.moved = set()
        weights = torch.linspace(-1, 1, WIDTH * WIDTH)
        self.constants = [schema.Buffer(b""), schema.Buffer(weights.sin().numpy().tobytes())]
        self.first_state = [schema.Buffer(b""), schema.Buffer(weights[:WIDTH].numpy().tobytes())]
        self.weight = self.tensor([WIDTH, WIDTH], False, place=None, data=1)
        self.state = self.tensor([WIDTH], False, data=1)
        lent = {"place": None} if seed % 5 == 4 else {}
        self.inputs = [self.tensor(**lent), self.tensor(**lent)]
        pool = self.block(self.inputs, 12, 2)
        self.outputs = [
            self.call("sin", a, out=self.tensor(**lent))
            for a in [pool[-1], *self.random.sample(pool, 2)]
        ]

    def add(self, value):
        self.values.append(schema.EValue(value))
        return len(self.values) - 1

    def tensor(self, sizes=(ROWS, WIDTH), bounded=None, dtype=FLOAT, place="new", data=0):
        if place == "new":
            place = schema.AllocationDetails(1, self.size, 0)
            self.size += (4 * math.prod(sizes) + 15) // 16 * 16
        dynamism = schema.TensorShapeDynamism(int(self.dynamic if bounded is None else bounded))
        order = list(range(len(sizes)))
        return self.add(
            schema.Tensor(dtype, 0, list(sizes), order, False, 0, data, place, dynamism)
        )

    def int(self, number):
        return self.add(schema.Int(number))

    def ints(self, *numbers):
        return self.add(schema.IntList([self.int(number) for number in numbers]))

    def kernel(self, name, overload, *args):
        operator = schema.Operator(name if "::" in name else f"aten::{name}", overload)
        if operator not in self.operators:
            self.operators.append(operator)
        self.emit(schema.KernelCall(self.operators.index(operator), list(args)))
        return args[-1]

    def call(self, name, *args, overload="out", out=None):
        out = self.tensor() if out is None else out
        return self.kernel(name, overload, *args, out, out)

    def emit(self, call):
        self.instructions.append(schema.Instruction(call))
        return call

    def view(self, a, *sizes):
        """`sizes` has -1 for the rows."""
        base, bounds = self.values[a].val, [ROWS if size < 0 else size for size in sizes]
        if self.dynamic or a in self.moved or not base.allocation_info:
            view = self.tensor(bounds, place=None)
            return self.kernel("executorch_prim::et_view", "default", a, self.ints(*sizes), view)
        return self.tensor(bounds, place=base.allocation_info)

    def total(self, a, *dims):
        out = self.tensor([WIDTH] if dims == (0,) else [], False)
        flags = self.add(schema.Bool(False)), self.add(schema.Null())
        return self.call("sum", a, self.ints(*dims), *flags, overload="IntList_out", out=out)

    def unary(self, a, b):
        return self.call(self.random.choice(["sin", "relu", "tanh", "neg", "alias_copy"]), a)

    def binary(self, a, b):
        return self.call("add", a, self.random.choice([b, b, self.state]), self.int(1))

    def broadcast(self, a, b):
        return self.call(
            "mul", self.call("sin", self.total(b, 0), out=self.tensor([WIDTH], False)), a
        )

    def flip(self, a, b):
        return self.call("flip", a, self.ints(1))

    def softmax(self, a, b):
        return self.call(
            "_softmax", a, self.int(self.random.randrange(2)), self.add(schema.Bool(False))
        )

    def linear(self, a, b):
        turned = self.tensor([WIDTH, WIDTH], False)
        return self.call(
            "mm", a, self.call("permute_copy", self.weight, self.ints(1, 0), out=turned)
        )

    def regroup(self, a, b):
        wide = self.call("unsqueeze_copy", a, self.int(1), out=self.tensor([ROWS, 1, WIDTH]))
        return self.call("squeeze_copy", wide, self.ints(1), overload="dims_out")

    def reshape(self, a, b):
        halves = self.view(a, -1, 2, WIDTH // 2)
        if self.random.random() < 0.7:
            halves = self.call("cos", halves, out=self.tensor([ROWS, 2, WIDTH // 2]))
        return self.view(halves, -1, WIDTH)

    def update(self, a, b):
        before = self.call("alias_copy", self.state, out=self.tensor([WIDTH], False))
        new = self.call("sin", self.total(a, 0), out=self.tensor([WIDTH], False))
        self.kernel("copy_", "", self.state, new, self.add(schema.Bool(False)), self.state)
        return self.call("mul", b, before)

    def branch(self, pool, depth):
        sums = [self.total(a, 0, 1) for a in self.random.sample(pool, 2)]
        test = self.call("gt", *sums, overload="Tensor_out", out=self.tensor([], False, BOOL))
        result = self.tensor()
        self.moved.add(result)
        jump = self.emit(schema.JumpFalseCall(test, 0))
        for side in range(2):
            self.emit(
                schema.MoveCall(self.block(pool, self.random.randrange(4), depth)[-1], result)
            )
            skip = (
                None if side else self.emit(schema.JumpFalseCall(self.add(schema.Bool(False)), 0))
            )
            jump.destination_instruction, jump = len(self.instructions), skip
        return result

    def loop(self, pool, depth):
        rows, counter, end = self.tensor(bounded=True), self.int(0), self.int(0)
        self.kernel("sym_size", "int", pool[0], self.int(0), end)
        start, body = len(self.instructions), self.block(pool, 3, depth)[-1]
        row = self.tensor([WIDTH], False)
        self.call("select_copy", body, self.int(0), counter, overload="int_out", out=row)
        self.kernel("executorch_prim::et_copy_index", "tensor", rows, row, counter)
        self.kernel("executorch_prim::add", "Scalar", counter, self.int(1), counter)
        done = self.kernel(
            "executorch_prim::eq", "Scalar", counter, end, self.add(schema.Bool(False))
        )
        self.emit(schema.JumpFalseCall(done, start))
        self.kernel("executorch_prim::sub", "Scalar", counter, end, counter)
        return rows

    def block(self, pool, length, depth):
        """The tensors that the next instruction can read; each is [rows, WIDTH]."""
        pool = list(pool)
        plain = [self.unary, self.unary, self.binary, self.binary, self.broadcast, self.flip]
        plain += [self.softmax, self.linear, self.regroup, self.reshape, self.update]
        for _ in range(length):
            if depth and self.random.random() < 0.17:
                pool.append(self.random.choice([self.branch, self.loop])(pool, depth - 1))
            else:
                a, b = self.random.choice(pool[-3:]), self.random.choice(pool)
                pool.append(self.random.choice(plain)(a, b))
        return pool

    def bytes(self):
        chain = schema.Chain(self.inputs, self.outputs, self.instructions, None)
        parts = self.values, self.inputs, self.outputs, [chain], self.operators, [], [0, self.size]
        plan = schema.ExecutionPlan("forward", schema.ContainerMetadata("", ""), *parts)
        program = schema.Program(0, [plan], self.constants, [], [], schema.SubsegmentOffsets(0, []))
        return bytes(serialize_pte_binary(PTEFile(program, self.first_state)))
