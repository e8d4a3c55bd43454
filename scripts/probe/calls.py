"""Calls of PyTorch's operators to try, and the kernel calls that lowering makes of each.

Exporting one program takes most of a second. So a call runs eagerly under the exporter's own
table of decompositions, and the few Edge passes that change dtypes are imitated.
"""

import contextlib
import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import torch
from executorch.exir.tracer import _default_decomposition_table
from one_kernel import has_kernel
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

aten = torch.ops.aten
DECOMPOSITIONS = dict(_default_decomposition_table().items())
DTYPES = {
    torch.bool: "bool", torch.uint8: "u8", torch.int8: "i8", torch.int16: "i16",
    torch.int32: "i32", torch.int64: "i64", torch.uint16: "u16", torch.uint32: "u32",
    torch.uint64: "u64", torch.float16: "f16", torch.bfloat16: "bf16", torch.float32: "f32",
    torch.float64: "f64", torch.complex64: "c64", torch.complex128: "c128",
    torch.float8_e4m3fn: "f8e4m3fn", torch.float8_e5m2: "f8e5m2",
}  # fmt: skip
CASTS_FIRST = {"add.Tensor", "sub.Tensor", "mul.Tensor", "div.Tensor", "div.Tensor_mode"}
CASTS_FIRST |= {"minimum.default", "cat.default", "stack.default"}
NO_INSTRUCTION = ("view.", "_unsafe_view.", "detach", "_assert", "sym_", "_local_scalar_dense")
LARGEST, SAMPLES = 4096, 24
IMAGE = (2, 3, 4, 5)


@dataclass
class Call:
    op: Any
    args: dict[str, Any]  # all of them, by name
    result: Any = None

    @staticmethod
    def of(op: Any, *args: Any, **kwargs: Any) -> "Call":
        named = {}
        for at, p in enumerate(op._schema.arguments):
            value = args[at] if at < len(args) else kwargs.get(p.name, p.default_value)
            if p.N and isinstance(value, int):
                value = [value] * p.N
            if isinstance(value, int) and "ScalarType" in str(p.real_type):
                value = torch.int64  # the only default that is not None
            if isinstance(value, int) and "MemoryFormat" in str(p.real_type):
                value = torch.contiguous_format
            named[p.name] = tree_map_only(torch.Tensor, dense_copy, value)
        return Call(op, named)

    def run(self, mode: Any = None) -> Any:
        parameters = self.op._schema.arguments
        args = self.changed(torch.clone, [p.name for p in parameters if p.is_write]).args
        keywords = {p.name: args[p.name] for p in parameters if p.kwarg_only}
        with mode or contextlib.nullcontext():
            return self.op(*(args[p.name] for p in parameters if not p.kwarg_only), **keywords)

    def tensors(self) -> dict[str, Any]:
        """The first tensor of each argument that has one."""
        firsts = ((name, tensors_in(value)[:1]) for name, value in self.args.items())
        return {name: first[0] for name, first in firsts if first}

    def changed(self, change: Callable[[Any], Any], names: Any) -> "Call":
        new = {name: tree_map_only(torch.Tensor, change, self.args[name]) for name in names}
        return Call(self.op, self.args | new)

    def given(self, **args: Any) -> "Call":
        return Call(self.op, self.args | args)


def tensors_in(value: Any) -> list[Any]:
    items = value if isinstance(value, list | tuple) else [value]
    return [item for item in items if isinstance(item, torch.Tensor)]


def dense_copy(tensor: Any) -> Any:
    return torch.empty(tensor.shape, dtype=tensor.dtype).copy_(tensor)


def sibling(op: Any, name: str) -> Any:
    return getattr(getattr(aten, name, None), op._overloadname, op)


def functional(op: Any) -> Any:
    name = op._opname
    if op is aten._native_batch_norm_legit.default:
        return aten._native_batch_norm_legit_functional.default
    if op.is_view:
        return sibling(op, name + "_copy")
    return sibling(op, name[:-1]) if name.endswith("_") and not name.endswith("__") else op


class Recorder(TorchDispatchMode):  # type: ignore[misc]
    """In inference mode it sees the operators that torch.export would."""

    def __init__(self) -> None:
        super().__init__()
        self.calls: list[Call] = []

    def __torch_dispatch__(self, op: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        self.calls.append(Call.of(op, *args, **kwargs or {}))
        return op(*args, **kwargs or {})


class Lowerer(Recorder):
    def __torch_dispatch__(self, op: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs, pure = kwargs or {}, functional(op) if op._opname.endswith("_") else op
        if pure in DECOMPOSITIONS or (pure._can_decompose() and not has_kernel(pure)):
            with self:
                result = DECOMPOSITIONS.get(pure, pure.decompose)(*args, **kwargs)
            if result is not NotImplemented:
                return result if pure is op else args[0].copy_(result)
        call = Call.of(functional(op), *args, **kwargs)
        call.result = op(*args, **kwargs)
        if not op.__name__.startswith(NO_INSTRUCTION) and tensors_in(call.result):
            self.add(call)
        return call.result

    def cast(self, tensor: Any, dtype: Any) -> Any:
        if tensor.dtype != dtype:
            self.add(Call(aten._to_copy.default, {"self": tensor}, tensor.to(dtype)))
        return tensor.to(dtype)

    def add(self, call: Call) -> None:
        for p in call.op._schema.arguments:
            if str(p.type) == "Tensor" and not isinstance(call.args.get(p.name), torch.Tensor):
                call.args[p.name] = torch.tensor(call.args[p.name])
        if call.op is aten.cat.default and call.result.numel():
            call.args["tensors"] = [part for part in call.args["tensors"] if part.numel()]
        if call.op.__name__ in CASTS_FIRST:
            dtype = call.result.dtype
            call.args = call.changed(lambda t: self.cast(t, dtype), call.tensors()).args
        ordered = {
            "_to_copy": "_to_dim_order_copy", "clone": "_clone_dim_order",
            "lift_fresh_copy": "_clone_dim_order", "empty": "_empty_dim_order",
            "empty_like": "_empty_dim_order",
        }.get(call.op._opname)  # fmt: skip
        if ordered:
            call.op = getattr(torch.ops.dim_order_ops, ordered).default
            order = list(range(call.result.dim()))
            call.args |= {"non_blocking": False, "dim_order": order, "size": [*call.result.shape]}
            call.args = {p.name: call.args.get(p.name) for p in call.op._schema.arguments}
        self.calls.append(call)


def lower(call: Call) -> list[Call] | None:
    """Sets the call's result. None if PyTorch itself refuses it."""
    try:
        call.result = call.run()
        if any(tensor.numel() > LARGEST**2 // 64 for tensor in tensors_in(call.result)):
            return None
        call.run(lowerer := Lowerer())
    except Exception:
        return None
    return lowerer.calls


class Model(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, call: Call) -> None:
        super().__init__()
        self.call = call

    def forward(self, *tensors: Any) -> Any:
        given = iter(tensors)
        return self.call.changed(lambda _: next(given), self.call.args).run()


def export(call: Call) -> Any:
    """A program of this one call, whose inputs are its tensors."""
    with torch.inference_mode(False):
        tensors = tuple(map(dense_copy, tensors_in(tree_leaves(call.args))))
        return torch.export.export(Model(call), tensors)


def really_lowers_to(call: Call) -> list[Any]:
    """By the real tracer, which also drops what is dead. Nothing if the call does not export."""
    with contextlib.suppress(Exception), torch.inference_mode(False):
        graph = export(call).run_decompositions(_default_decomposition_table()).graph
        graph.eliminate_dead_code()
        ops = (node.target for node in graph.nodes)
        return [functional(op) for op in ops if isinstance(op, torch._ops.OpOverload)]
    return []


def is_plain(call: Call) -> bool:
    leaves = tree_leaves(call.args)
    return (
        call.op.namespace == "aten"
        and not any(isinstance(leaf, complex | torch.Generator) for leaf in leaves)
        and all(t.numel() <= LARGEST and t.dtype in DTYPES for t in tensors_in(leaves))
        and not any(p.is_out for p in call.op._schema.arguments)
    )


def sample_calls(info: Any) -> Iterator[Call]:
    """From one entry of PyTorch's own database of operators and inputs that test them."""
    supported = info.supported_dtypes("cpu")
    dtype = next((d for d in (torch.float32, torch.int64, *DTYPES) if d in supported), None)
    samples = []
    torch.default_generator.manual_seed(0)
    with contextlib.suppress(Exception):
        every = info.sample_inputs("cpu", dtype, set_seed=False)
        samples = list(itertools.islice(every, 6 * SAMPLES))
    for at in sorted({i * len(samples) // SAMPLES for i in range(SAMPLES)} if samples else ()):
        recorder, sample = Recorder(), samples[at]
        with contextlib.suppress(Exception), recorder:
            info.op(sample.input, *sample.args, **sample.kwargs)
        yield from filter(is_plain, recorder.calls[:8])


def with_other_dtypes(base: Call) -> Iterator[Call]:
    """All tensors of the main dtype at once, then each alone, then the one that is asked for."""
    tensors = base.tensors()
    main = next((t.dtype for t in tensors.values() if t.is_floating_point()), None)
    main = main or next((t.dtype for t in tensors.values()), None)
    together = tuple(name for name, t in tensors.items() if t.dtype == main)
    groups = dict.fromkeys([together, together[1:], *((name,) for name in tensors)])
    for dtype in DTYPES:
        for names in filter(None, groups):
            if names == together or dtype.itemsize > 1 or not dtype.is_floating_point:
                yield base.changed(lambda t, d=dtype: t.to(d), names)  # type: ignore[misc]
        if "dtype" in base.args:
            yield base.given(dtype=dtype)


def with_shape(base: Call, shape: tuple[int, ...]) -> Call:
    """The tensors that have the first one's shape get this one."""
    tensors = base.tensors()
    old = next(iter(tensors.values())).shape

    def reshaped(tensor: Any) -> Any:
        if tensor.shape != old or not tensor.numel():
            return tensor
        return tensor.reshape(-1)[torch.randint(tensor.numel(), shape)]

    return base.changed(reshaped, tensors)


def with_empty_tensors(base: Call) -> Iterator[Call]:
    for first in list(base.tensors().values())[:1]:
        for dim in range(first.dim()):
            yield with_shape(base, (*first.shape[:dim], 0, *first.shape[dim + 1 :]))


def with_large_numbers(base: Call) -> Iterator[Call]:
    """Numbers that PyTorch lets pass though the tensor's dtype cannot hold them."""
    if "end" in base.args:
        return  # it would be a size
    tensors = base.tensors()
    floats = [name for name, t in tensors.items() if t.is_floating_point()] or list(tensors)
    for p in base.op._schema.arguments:
        if "number" not in str(p.type) and not (p.name not in tensors and str(p.type) == "Tensor"):
            continue
        for dtype, number in (
            (torch.int8, 1000), (torch.int8, -1000), (torch.uint8, -1), (torch.int32, 1 << 40),
            (torch.float16, 1e9), (torch.float16, -torch.inf), (torch.float32, -1e300),
        ):  # fmt: skip
            call = base.changed(lambda t, d=dtype: t.to(d), floats)  # type: ignore[misc]
            asked = {"dtype": dtype} if "dtype" in base.args and not tensors else {}
            yield call.given(**{p.name: number}, **asked)


def corner_calls() -> Iterator[Call]:
    """What the database lacks: the exporter's operators, and corners from the kernels' source."""
    x, quantized = torch.randn(IMAGE), torch.ops.quantized_decomposed
    q, channels, rows = (x * 9).to(torch.int8), torch.ones(3), torch.tensor([1, 0])
    limits = (-128, 127, torch.int8)
    yield Call.of(quantized.quantize_per_tensor.default, x, 0.1, 0, *limits)
    yield Call.of(quantized.dequantize_per_tensor.default, q, 0.1, 0, *limits)
    yield Call.of(quantized.quantize_per_channel.default, x, channels, channels.long(), 1, *limits)
    yield Call.of(aten.view_copy.default, x, [6, 20])
    yield Call.of(aten.to.dtype, x, torch.float64)
    yield Call.of(aten.to.dtype_layout, x, dtype=torch.float64)
    yield Call.of(aten.to.device, x, torch.device("cpu"), torch.float64)
    yield Call.of(aten._to_copy.default, x, dtype=torch.float64)
    yield Call.of(aten.type_as.default, x, x.double())
    yield Call.of(aten.copy_.default, x, x + 1)
    yield Call.of(aten.index.Tensor, x, [None, rows])
    yield Call.of(aten.index.Tensor, x, [x > 0])
    yield Call.of(aten.index_put.default, x, [rows], x + 1)
    yield Call.of(aten.index_put.default, x, [x > 0], torch.tensor(1.0))
    yield Call.of(aten.repeat_interleave.Tensor, rows)
    for name in ("add", "sub", "mul", "div", "remainder", "fmod", "floor_divide", "rsub"):
        for overload in {"Tensor", "Scalar"} & set(getattr(aten, name).overloads()):
            yield Call.of(getattr(getattr(aten, name), overload), x, 2)
    for name in ("eq", "ne", "lt", "le", "gt", "ge"):
        yield Call.of(getattr(aten, name).Scalar, x, 1)
    for name in ("bitwise_and", "bitwise_or", "bitwise_xor", "__and__", "__or__", "__xor__"):
        yield Call.of(getattr(aten, name).Scalar, q.long(), 1)
    for name in ("__lshift__", "__rshift__"):
        yield Call.of(getattr(aten, name).Scalar, q.long(), 1)
        yield Call.of(getattr(aten, name).Tensor, q.long(), torch.ones(5).long())
    for name in ("bitwise_left_shift", "bitwise_right_shift"):
        yield Call.of(getattr(aten, name).Tensor_Scalar, q.long(), 1)
    yield Call.of(aten.pow.Tensor_Scalar, x, 3)
    yield Call.of(aten.pow.Scalar, 2, x)
    yield Call.of(aten.clamp.default, x, -1, 1)
    yield Call.of(aten.clamp_min.default, x, 0)
    yield Call.of(aten.clamp_max.default, x, 0)
    yield Call.of(aten.masked_fill.Scalar, x, x > 0, 1)
    yield Call.of(aten.where.ScalarOther, x > 0, x, 1)
    yield Call.of(aten.where.ScalarSelf, x > 0, 1, x)
    yield Call.of(aten.bucketize.Scalar, 0.5, torch.arange(4.0))
    yield Call.of(aten.fft_fft.default, x.to(torch.complex64))
    for rest in ((None, None, True), (channels, channels, False)):
        yield Call.of(aten.instance_norm.default, x, channels, channels, *rest, 0.1, 1e-5, False)
    for training in (False, True):
        for running in ((channels, channels), (None, None))[: 1 + training]:
            yield Call.of(
                aten.batch_norm.default, x, channels, channels, *running, training, 0.1, 1e-5, False
            )
        yield Call.of(aten.dropout.default, x, 0.5, training)
    for size in ([1, 1, 1], [3, 2, 2], [2, 3, 3]):
        yield Call.of(aten.adaptive_avg_pool3d.default, x, size)
        yield Call.of(aten.adaptive_avg_pool2d.default, x, size[1:])
    for mode in ("constant", "reflect", "replicate", "circular"):
        for pad in ([1, 1, 1, 1], [-1, 1, 0, -1]):
            yield Call.of(aten.pad.default, x, pad, mode)
    for rank, name in enumerate(("1d", "2d", "3d"), 3):
        image, weight = (
            torch.randn([2, 4] + [5] * (rank - 2)),
            torch.randn([4, 2] + [2] * (rank - 2)),
        )
        transposed = getattr(aten, "conv_transpose" + name)
        for op in (
            getattr(aten, "conv" + name).default,
            getattr(transposed, transposed.overloads()[0]),
        ):
            yield Call.of(op, image, weight, torch.randn(4), groups=2)
    yield from alias_calls(x)


def alias_calls(x: Any) -> Iterator[Call]:
    """Operators that the database reaches only under another name."""
    unary = "absolute arccos arccosh arcsin arcsinh arctan arctanh fix negative special_digamma "
    unary += "special_erf special_erfc special_erfinv special_exp2 special_expit special_expm1 "
    unary += "special_gammaln special_i0 special_log1p special_logit special_sinc"
    for name in unary.split():
        yield Call.of(getattr(aten, name).default, x)
    for name in "greater greater_equal less less_equal multiply not_equal".split():
        yield Call.of(getattr(aten, name).Tensor, x, x + 1)
    for rank, name in enumerate(("1d", "2d", "3d"), 1):
        image = x[0] if rank == 1 else x
        yield Call.of(getattr(aten, "max_pool" + name).default, image, [2] * rank)
        for mode in ("reflection", "replication"):
            yield Call.of(getattr(aten, f"{mode}_pad{name}").default, image, [1, 1] * rank)
    for op in (aten.det, aten.inverse):
        yield Call.of(op.default, torch.randn(3, 3))
    for op in (aten.concat, aten.concatenate):
        yield Call.of(op.default, [x, x], 1)
    for op in (aten.hann_window, aten.hamming_window, aten.randperm):
        yield Call.of(op.default, 8)
    yield Call.of(aten.clip.default, x, -1, 1)
    yield Call.of(aten.slice_scatter.default, x, x[:1], 0, 0, 1)
    yield Call.of(aten.col2im.default, torch.randn(1, 4, 4), [3, 3], [2, 2], [1, 1], [0, 0], [1, 1])
    yield Call.of(aten.affine_grid_generator.default, torch.randn(2, 2, 3), list(IMAGE), False)
    yield Call.of(aten._upsample_bicubic2d_aa.default, x, [3, 3], False)
    yield Call.of(aten._upsample_bicubic2d_aa.vec, x, [3, 3], False, None)
    yield Call.of(aten.fake_quantize_per_tensor_affine.default, x, 0.1, 0, -128, 127)
    yield Call.of(aten.stft.default, torch.randn(32), 8, 4, 8, torch.ones(8), False, True, True)
