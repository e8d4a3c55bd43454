"""Seeded random ONNX graphs with symbolic sizes.

To add a pattern, write a function under @pattern. It takes a Builder, adds a few nodes, and returns
the name of its result. It need not be careful: the graph is run after each pattern, and one that
ONNX Runtime refuses is taken back. That run is also where `g.shape` comes from.
"""

import copy
import random

import numpy
import onnx
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

SYMBOLS = ("a", "b", "c")
EXAMPLE = 4  # every symbol has this size while the graph is built, so that unequal names do fit
END = 2**63 - 1
PATTERNS = []


def pattern(function):
    PATTERNS.append(function)
    return function


def session(model):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.enable_mem_reuse = False  # it goes by declared shapes, which may be false on purpose
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def with_all_results(model):
    """A copy that declares nothing, and gives every result of its main graph."""
    model = copy.deepcopy(model)
    del model.graph.output[:], model.graph.value_info[:]
    names = [name for node in model.graph.node for name in node.output if name]
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    return model


def feed(model, sizes):
    """Seeded inputs. Defaults are replaced too, unless `sizes` is a point with no "defaults"."""
    defaults = {tensor.name for tensor in model.graph.initializer}
    values = {}
    for port in model.graph.input:
        if port.name in defaults and not sizes.get("defaults"):
            continue
        tensor = port.type.tensor_type
        shape = [
            sizes[dim.dim_param] if dim.dim_param else dim.dim_value for dim in tensor.shape.dim
        ]
        numbers = numpy.random.default_rng(list(port.name.encode())).integers(-8, 9, shape)
        is_float = tensor.elem_type == TensorProto.FLOAT
        values[port.name] = numpy.asarray(
            numbers / 4 if is_float else numpy.full(shape, sizes["given"]),
            helper.tensor_dtype_to_np_dtype(tensor.elem_type),
        )
    return values


def results(runner, values):
    names = [port.name for port in runner.get_outputs()]
    return dict(zip(names, runner.run(None, values), strict=True))


def example_point():
    return dict.fromkeys((*SYMBOLS, "a + 1", "given"), EXAMPLE)


class Builder:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.opset = self.random.choice([13, 14, 17, 18, 20, 22, 23])
        self.nodes, self.inputs, self.weights, self.functions = [], [], [], []
        self.pool, self.shape, self.count = [], {}, 0

    def name(self, stem):
        self.count += 1
        return f"{stem.lower()}{self.count}"

    def choose(self, *choices):
        return self.random.choice(choices)

    def input(self, dims, dtype=TensorProto.FLOAT):
        self.inputs.append(helper.make_tensor_value_info(self.name("in"), dtype, dims))
        self.shape[self.inputs[-1].name] = [EXAMPLE if isinstance(d, str) else d for d in dims]
        return self.inputs[-1].name

    def constant(self, values, dtype=numpy.int64):
        """An initializer or a Constant, and now and then a default that callers may replace."""
        tensor = numpy_helper.from_array(numpy.asarray(values, dtype), self.name("k"))
        kind = self.random.random()
        if kind < 0.2:
            return self.op("Constant", value=tensor)
        self.weights.append(tensor)
        if kind > 0.96:
            port = helper.make_tensor_value_info(tensor.name, tensor.data_type, tensor.dims)
            self.inputs.append(port)
        return tensor.name

    def weight(self, shape, low=-8):
        count = int(numpy.prod(shape))
        values = [self.random.randint(low, 8) / 4 for _ in range(count)]
        return self.constant(numpy.reshape(values, shape), numpy.float32)

    def op(self, op, *operands, outputs=1, **attributes):
        """An operand that is no name becomes an int64 constant."""
        operands = [x if isinstance(x, str) else self.constant(x) for x in operands]
        names = [self.name(op) for _ in range(outputs)]
        self.nodes.append(helper.make_node(op, operands, names, **attributes))
        return names[0] if outputs == 1 else names

    def tensor(self, min_rank=1):
        """A float tensor, more often a recent one."""
        found = [x for x in self.pool if len(self.shape[x]) >= min_rank]
        return self.random.choice(found[-2:] if self.random.random() < 0.6 else found)

    def axis(self, x):
        return self.random.randrange(len(self.shape[x]))

    def order(self, x):
        return self.random.sample(range(len(self.shape[x])), len(self.shape[x]))

    def dim(self, x, axis):
        """One size of `x`, as a vector, in one of the ways that exporters spell it."""
        way = self.random.randrange(4)
        if way == 0 and self.opset >= 15:
            return self.op("Shape", x, start=axis, end=axis + 1)
        if way == 1:
            return self.op("Slice", self.op("Shape", x), [axis], [axis + 1])
        if way == 2:
            return self.op("Gather", self.op("Shape", x), [axis])
        return self.op("Unsqueeze", self.op("Gather", self.op("Shape", x), axis), [0])

    def size_like(self, number):
        """A vector that holds `number` in the example, and may hold another at other sizes."""
        dims = [(x, i) for x in self.pool for i, size in enumerate(self.shape[x]) if size == number]
        if not dims or self.random.random() < 0.15:
            return self.constant([number])
        return self.dim(*self.random.choice(dims))

    def size(self):
        """Any arithmetic on sizes, as a vector. It may be negative."""
        x = self.tensor()
        size = self.choose(*[self.dim] * 9, lambda *_: self.input([1], TensorProto.INT64))
        size = size(x, self.axis(x))
        for _ in range(self.choose(0, 1, 1, 2, 3)):
            op = self.choose("Add", "Sub", "Sub", "Mul", "Div", "Div", "Mod", "Min", "Max", "Neg")
            other = [self.choose(1, 2, 3, 4, -2)]
            if op not in ("Div", "Mod") and self.random.random() < 0.3:
                other = self.size_like(EXAMPLE)
            size = self.op(op, size) if op == "Neg" else self.op(op, size, other)
        return size

    def join(self, parts):
        return self.op("Concat", *parts, axis=0)

    def body(self, inputs, make):
        """A graph of the nodes that `make` adds; it returns the names and dtypes of the outputs."""
        outer, self.nodes = self.nodes, []
        outputs = [helper.make_tensor_value_info(name, dtype, None) for name, dtype in make()]
        graph, self.nodes = helper.make_graph(self.nodes, self.name("body"), inputs, outputs), outer
        return graph

    def model(self, outputs=(), declared=()):
        graph = helper.make_graph(
            self.nodes, "graph", self.inputs, outputs, self.weights, value_info=declared
        )
        imports = [helper.make_opsetid("", self.opset)]
        imports += [helper.make_opsetid("local", 1)] * bool(self.functions)
        return helper.make_model(
            graph, opset_imports=imports, ir_version=10, functions=self.functions
        )

    def grow(self):
        kept = [list(part) for part in (self.nodes, self.inputs, self.weights, self.functions)]
        try:
            result = self.random.choice(PATTERNS)(self)
            model = with_all_results(self.model())
            value = results(session(model), feed(model, example_point()))[result]
            fits = value.size <= 2000 and value.ndim <= 5 and (abs(value) < 1e3).all()
        except Exception as error:  # noqa: BLE001
            if not (isinstance(error, IndexError | ValueError) or "ONNXRuntimeError" in str(error)):
                raise
            fits = False
        if fits:
            self.shape[result] = list(value.shape)
            self.pool.append(result)
        else:
            self.nodes, self.inputs, self.weights, self.functions = kept

    def declaration(self, name, is_bold):
        """A bold one names each size as the example suggests, which is false at other sizes."""
        dims = [
            (self.choose(*SYMBOLS, size) if size == EXAMPLE else size) if is_bold else None
            for size in self.shape[name]
        ]
        return helper.make_tensor_value_info(name, TensorProto.FLOAT, dims)


def random_graph(seed):
    g = Builder(seed)
    sizes = (1, 2, 3, EXAMPLE) if seed % 6 == 5 else (*SYMBOLS * 4, 1, 2, 3, EXAMPLE, "a + 1")
    rank = g.choose(1, 2, 2, 3, 3, 4)
    for _ in range(g.choose(1, 2, 3)):
        g.pool.append(g.input([g.choose(*sizes) for _ in range(g.choose(rank, rank, 1, 3))]))
    first = len(g.pool)
    wanted = first + g.random.randint(3, 8)
    while len(g.pool) < wanted:
        g.grow()
    made, is_bold = list(dict.fromkeys(g.pool[first:])), seed % 4 == 3
    used = {name for node in g.nodes if node.op_type != "Shape" for name in node.input}
    outputs = [x for x in made if x not in used and g.random.random() < 0.8] or made[-1:]
    declared = [g.declaration(x, True) for x in made if is_bold and x not in outputs]
    return g.model([g.declaration(x, is_bold) for x in outputs], declared)


@pattern
def unary(g):
    return g.op(g.choose("Relu", "Neg", "Tanh", "Identity", "Abs", "Dropout"), g.tensor(0))


@pattern
def broadcast(g):
    return g.op(g.choose("Add", "Sub", "Mul", "Max"), g.tensor(0), g.tensor(0))


@pattern
def neutral_operand(g):
    x, (op, number) = g.tensor(), g.choose(("Add", 0), ("Sub", 0), ("Mul", 1), ("Div", 1))
    if g.choose(True, False):
        shape = g.choose([], [1], g.shape[x][-1:], [1] * (len(g.shape[x]) + 1))
        return g.op(op, x, g.constant(numpy.full(shape, number), numpy.float32))
    value = numpy_helper.from_array(numpy.array([number], numpy.float32))
    return g.op(op, x, g.op("ConstantOfShape", g.op("Shape", g.tensor()), value=value))


@pattern
def repeated(g):
    x, op = g.tensor(), g.choose("Relu", "Sigmoid")
    return g.op("Add", g.op(op, x), g.op(op, x))


@pattern
def silu(g):
    x = g.tensor(0)
    return g.op("Mul", x, g.op("Sigmoid", x))


@pattern
def expand(g):
    x = g.tensor()
    if g.choose(True, False):
        return g.op("Expand", x, g.op("Shape", g.tensor()))
    sizes = g.join([g.choose(g.size_like(size), [1], [-1]) for size in g.shape[x]])
    ones = g.constant([1] * len(g.shape[x]))
    return g.op("Expand", x, g.op("Where", g.op("Equal", sizes, [-1]), ones, sizes))


@pattern
def reshape(g):
    x = g.tensor()
    shape = list(g.shape[x])
    at, way = g.axis(x), g.random.randrange(5)
    if way == 0:
        shape[at : at + 2] = [int(numpy.prod(shape[at : at + 2]))]
    elif way == 1 and shape[at] % 2 == 0:
        shape[at : at + 1] = [2, shape[at] // 2]
    elif way == 2:
        g.random.shuffle(shape)
    elif way == 3:
        shape.insert(at, 1)
    parts = [g.size_like(size) for size in shape]
    if g.choose(True, False):
        parts[g.random.randrange(len(parts))] = g.choose([-1], [-1], [0])
    allowzero = {"allowzero": 1} if g.opset >= 14 and g.random.random() < 0.2 else {}
    return g.op("Reshape", x, g.join(parts), **allowzero)


@pattern
def flatten_and_back(g):
    x = g.tensor(2)
    flat = g.op(g.choose("Relu", "Identity"), g.op("Flatten", x, axis=g.axis(x)))
    return g.op("Reshape", flat, g.op("Shape", x))


@pattern
def squeeze(g):
    x = g.tensor()
    wide = g.op("Unsqueeze", x, [at := g.axis(x)])
    return g.choose(wide, g.op("Squeeze", wide, [at]), g.op("Squeeze", wide))


@pattern
def cut(g):
    x = g.tensor()

    def index():
        return g.size() if g.random.random() < 0.35 else [g.choose(0, 1, 2, 4, -1, -3, -9, 9)]

    start, end = g.choose(index(), [0]), g.choose(index(), index(), [END], [-END])
    return g.op("Slice", x, start, end, [g.axis(x)], [g.choose(1, 1, 1, 2, -1, -2)])


@pattern
def concat(g):
    x = g.tensor()
    axis = g.axis(x)
    empty = g.op("Slice", x, *g.choose(([0], [0]), ([EXAMPLE], [END]), (g.size(), [END])), [axis])
    return g.op("Concat", x, *g.choose([], [x], [empty], [empty], [g.op("Neg", x)]), axis=axis)


@pattern
def split(g):
    x = g.tensor()
    count = {"num_outputs": 2} if g.opset >= 18 else {}
    return g.choose(*g.op("Split", x, axis=g.axis(x), outputs=2, **count))


@pattern
def pad(g):
    x = g.tensor()
    return g.op("Pad", x, [g.choose(0, 0, 0, 0, 1, 2) for _ in g.shape[x] * 2])


@pattern
def tile(g):
    x = g.tensor()
    counts = [[1] for _ in g.shape[x]]
    counts[g.axis(x)] = g.choose([1], [2], g.op("Max", g.size(), [0]))
    return g.op("Tile", x, g.join(counts))


@pattern
def gather(g):
    x = g.tensor()
    return g.op("Gather", x, g.choose(0, -1, [0], [1, 0]), axis=g.axis(x))


@pattern
def transpose(g):
    x = g.tensor(2)
    return g.op("Transpose", x, perm=g.order(x))


@pattern
def between_transposes(g):
    x = g.tensor(2)
    order, axis = g.order(x), g.axis(x)
    y = g.op("Transpose", x, perm=order)
    middle = g.choose(
        lambda: g.op("Relu", y),
        lambda: g.op("Add", y, g.weight(g.choose([1], [g.shape[x][order[-1]]]))),
        lambda: g.op("Mul", y, g.op("Transpose", g.tensor(2), perm=order)),
        lambda: g.op("Add", y, g.tensor(0)),
        lambda: g.op("Softmax", y, axis=axis),
        lambda: g.op("Concat", y, y, axis=axis),
        lambda: g.op("ReduceSum", y, [axis]),
        lambda: g.op("Slice", y, [1], [3], [axis]),
        lambda: g.op("Pad", y, [g.choose(0, 1) for _ in order * 2]),
    )
    return g.op("Transpose", middle(), perm=numpy.argsort(order).tolist())


def along_an_axis(g, y, shape):
    """An operator that names axes or lists them, and the shape that it gives, but for sizes."""
    rank = len(shape)
    axis = g.random.randrange(-rank, rank)
    without, wider = [1] * (rank - 1), [1] * (rank + 1)
    count = {"num_outputs": 2} if g.opset >= 18 else {}
    scales = (
        g.constant(numpy.arange(1, shape[axis] + 1) / 4, numpy.float32)
        if g.random.random() < 0.1
        else None
    )
    if scales:
        integers = g.op("QuantizeLinear", y, scales, axis=axis)
        return g.op("Cast", integers, to=TensorProto.FLOAT), shape
    return g.choose(
        lambda: (g.op("Mul", y, g.weight(shape[axis:] if axis else [1])), shape),
        lambda: (g.op("Sub", y, g.op("ReduceSum", y, [axis])), shape),
        lambda: (g.op("ReduceSum", y, [axis], keepdims=0), without),
        lambda: (g.op("Gather", y, [0, -1, 0], axis=axis), [1] * rank),
        lambda: (g.op("Gather", y, 0, axis=axis), without),
        lambda: (g.op("Gather", y, [[0], [-1]], axis=axis), wider),
        lambda: (g.op("GatherElements", y, g.op("ArgMax", y, axis=axis), axis=axis), [1] * rank),
        lambda: (g.op("Unsqueeze", y, [axis]), wider),
        lambda: (g.op("Squeeze", g.op("Slice", y, [0], [1], [axis]), [axis]), without),
        lambda: (g.op("Slice", y, [1], [END]), [1] * rank),
        lambda: (g.choose(*g.op("Split", y, axis=axis, outputs=2, **count)), [1] * rank),
        lambda: (g.op("Tile", y, [g.choose(1, 1, 2) for _ in shape]), [1] * rank),
        lambda: (g.op("Expand", y, [g.choose(1, size) for size in shape]), shape),
        lambda: (g.op("CumSum", y, axis), shape),
        lambda: (g.op("TopK", y, [1], axis=axis, outputs=2)[0], [1] * rank),
    )()


@pattern
def chain_between_transposes(g):
    x = g.tensor(2)
    order = g.order(x)
    y, shape = g.op("Transpose", x, perm=order), [g.shape[x][i] for i in order]
    for _ in range(g.choose(1, 2, 3)):
        y, shape = along_an_axis(g, y, shape)
    back = numpy.argsort(order).tolist() if len(shape) == len(order) else None
    perm = back or g.random.sample(range(len(shape)), len(shape))
    return g.op("Transpose", y, perm=perm) if len(shape) > 1 and g.random.random() < 0.8 else y


@pattern
def reduce(g):
    x = g.tensor()
    return g.op("ReduceSum", x, [g.axis(x)], keepdims=g.choose(0, 1))


@pattern
def size_as_number(g):
    size = g.size()
    if g.random.random() < 0.3:
        size = g.op(g.choose("Equal", "Less"), size, g.choose([-1], [0], [2], g.size()))
    return g.op("Add", g.tensor(0), g.op("Cast", size, to=TensorProto.FLOAT))


@pattern
def shape_as_numbers(g):
    return g.op("Cast", g.op(g.choose("Shape", "Size"), g.tensor()), to=TensorProto.FLOAT)


@pattern
def positions(g):
    limit = g.op("Squeeze", g.size(), [0])
    steps = g.op("Range", g.choose(0, 0, 1), limit, g.choose(1, 1, 2, -1))
    return g.op("Cast", steps, to=TensorProto.FLOAT)


@pattern
def nonzero(g):
    return g.op("Cast", g.op("NonZero", g.op("Relu", g.tensor())), to=TensorProto.FLOAT)


@pattern
def linear(g):
    x = g.tensor(2)
    weight = g.weight([g.shape[x][-1], 2])
    if g.choose(True, False):
        weight = g.op("Transpose", g.weight([2, g.shape[x][-1]]))
    return g.op("Add", g.op("MatMul", x, weight), g.weight(g.choose([2], [1], [1, 2], [4, 1])))


@pattern
def convolution(g):
    x = g.tensor(3)
    spatial, kernel = len(g.shape[x]) - 2, g.choose(1, 2, 3)
    if g.random.random() < 0.3:
        x, shape = g.op("Pad", x, [0, 0, *[1] * spatial] * 2), g.shape[x]
        g.shape[x] = shape
    weight = g.weight([2, g.shape[x][1], *[kernel] * spatial])
    window = {"strides": [g.choose(1, 2)] * spatial, "pads": [g.choose(0, 1)] * 2 * spatial}
    y = g.op("Conv", x, weight, *[g.weight([2]) for _ in range(g.choose(0, 1))], **window)
    if g.choose(True, False):
        return g.op("BatchNormalization", y, *[g.weight([2], low=1) for _ in range(4)])
    return g.op(g.choose("Add", "Mul"), y, g.weight([2, *[1] * spatial]))


@pattern
def pool(g):
    x = g.tensor(3)
    spatial, kernel = len(g.shape[x]) - 2, g.choose(1, 2, 3)
    return g.op(
        "AveragePool",
        x,
        kernel_shape=[kernel] * spatial,
        strides=[g.choose(1, 2, 3)] * spatial,
        pads=[g.random.randrange(kernel)] * 2 * spatial,
        ceil_mode=g.choose(0, 1),
        count_include_pad=1,
    )


@pattern
def resize(g):
    x = g.tensor()
    scales = [1] * (len(g.shape[x]) - 1) + [g.choose(1, 2, 0.5, 1.5)]
    return g.op("Resize", x, "", g.constant(scales, numpy.float32))


@pattern
def quantized(g):
    scale, zero = g.constant(0.25, numpy.float32), g.constant(0, numpy.int8)
    # Whole numbers are common here, and at one the last bit would decide what Floor gives.
    offset = g.op("Constant", value_float=0.1234567)
    integers = g.op("QuantizeLinear", g.op("Floor", g.op("Add", g.tensor(), offset)), scale, zero)
    return g.op("DequantizeLinear", integers, scale, zero)


@pattern
def on_constants(g):
    x = g.tensor()
    size = g.shape[x][-1]
    steps = [
        lambda w: g.op(g.choose("Neg", "Abs", "Tanh", "Floor", "Transpose"), w),
        lambda w: g.op(g.choose("Add", "Mul", "Max", "MatMul"), w, g.weight([size, size])),
        lambda w: g.op("CastLike", g.op("Cast", w, to=TensorProto.INT32), x),
        lambda w: g.op("Slice", g.op("Tile", w, [1, 3]), [-2], [-2 - 2 * size], [1], [-2]),
        lambda w: g.op("Where", g.op("Less", w, g.weight([])), w, g.weight([size])),
        lambda w: g.op("Expand", g.op("Gather", w, -1, axis=1), [size, 1]),
        lambda w: g.op("Slice", g.op("Pad", w, [1, 0, 0, 0], mode="reflect"), [0], [size]),
    ]
    w = g.weight([size, size])
    for step in g.random.sample(steps, 3):
        w = step(w)
    return g.op("Add", x, g.op("ReduceSum", w, [g.choose(0, -1)], keepdims=0))


@pattern
def spelled_norm(g):
    x = g.tensor()
    axes = g.choose([-1], [-1], [-1], [-2, -1], [0])

    def mean(y):
        return g.op("ReduceMean", y, axes) if g.opset >= 18 else g.op("ReduceMean", y, axes=axes)

    d = g.choose(x, g.op("Sub", x, mean(x)), g.op("Sub", x, mean(x)))
    squares = g.op("Pow", d, g.constant(2, numpy.float32))
    root = g.op("Sqrt", g.op("Add", mean(squares), g.constant(g.choose(0.5, [0.1]), numpy.float32)))
    scaled = g.op("Mul", g.op("Div", d, root), g.weight(g.choose(g.shape[x][-1:], [1])))
    return g.op("Add", scaled, g.weight(g.shape[x][-1:]))


@pattern
def spelled_gelu(g):
    x = g.tensor()
    root, one, half = (g.constant(n, numpy.float32) for n in (2**0.5, 1, g.choose(0.5, [[0.5]], 1)))
    factors = g.random.sample([x, half, g.op("Add", g.op("Erf", g.op("Div", x, root)), one)], 3)
    return g.op("Mul", g.op("Mul", *factors[:2]), factors[2])


@pattern
def layer_and_constants(g):
    x = g.tensor(2)
    shape = g.shape[x]
    if len(shape) > 2 and g.choose(True, True, False):
        spatial = len(shape) - 2
        pads = [g.choose(0, 1, 2) if i % len(shape) > 1 else 0 for i in range(2 * len(shape))]
        y = g.op("Conv", g.op("Pad", x, pads), g.weight([4, shape[1], *[g.choose(1, 3)] * spatial]))
        channels = [4, *[1] * spatial]
    else:
        y, channels = g.op("MatMul", x, g.weight([shape[-1], 4])), [4]
    for op in g.random.choices(["Add", "Add", "Sub", "Mul", "Div"], k=2):
        y = g.op(op, y, g.weight(g.choose(channels, channels, [], [4], [4, 1]), low=1))
    return y


@pattern
def cut_twice(g):
    x = y = g.tensor()
    for axis in [g.axis(x)] * 2 if g.choose(True, False) else [g.axis(x), -1]:
        start, end = g.choose(0, 1, 1, -3), g.choose(END, END, 3, -1)
        y = g.op("Slice", y, [start], [end], [axis], [g.choose(1, 1, 1, 2)])
    return y


@pattern
def branch(g):
    condition = g.op(g.choose("Equal", "Less"), g.size(), g.choose([0], [1], [3], g.size()))
    condition = g.choose(condition, condition, g.constant(g.choose(True, False), bool))
    x = g.tensor()

    def make():
        inner = g.choose(lambda: g.op("Neg", x), lambda: g.op("Concat", x, x, axis=0))()
        return [(g.op("Expand", inner, g.op("Shape", g.choose(inner, x))), TensorProto.FLOAT)]

    return g.op("If", condition, then_branch=g.body([], make), else_branch=g.body([], make))


@pattern
def loop(g):
    x = g.tensor()
    turn, going, carried = g.name("turn"), g.name("going"), g.name("carried")
    inputs = [
        helper.make_tensor_value_info(turn, TensorProto.INT64, []),
        helper.make_tensor_value_info(going, TensorProto.BOOL, []),
        helper.make_tensor_value_info(carried, TensorProto.FLOAT, None),
    ]

    def make():
        step = g.choose(
            lambda: g.op("Concat", carried, x, axis=0),
            lambda: g.op("Expand", g.op("Neg", carried), g.op("Shape", x)),
            lambda: g.op("Slice", carried, [1], [END]),
        )
        return [(g.op("Identity", going), TensorProto.BOOL), (step(), TensorProto.FLOAT)]

    turns = g.choose(0, 2, g.op("Squeeze", g.op("Min", g.size(), [3]), [0]))
    return g.op("Loop", turns, g.constant(True, bool), x, body=g.body(inputs, make))


@pattern
def call(g):
    name = g.name("function")
    nodes = [
        helper.make_node("Add", ["p", "q"], ["sum"]),
        helper.make_node("Shape", ["sum"], ["shape"]),
        helper.make_node("Expand", ["p", "shape"], ["r"]),
    ]
    imports = [helper.make_opsetid("", g.opset)]
    g.functions.append(helper.make_function("local", name, ["p", "q"], ["r"], nodes, imports))
    return g.op(name, g.tensor(), g.tensor(), domain="local")


@pattern
def sequence(g):
    x = g.tensor()
    parts = g.op("SplitToSequence", x, g.choose(1, 2, [1, 3]), axis=g.axis(x))
    return g.op("SequenceAt", parts, g.choose(0, 1, -1))


def reshaped(g, x, shape, like):
    """Each size is a number, is left open, or is computed if `like` has it too."""
    parts = [g.size_like(size) if size in g.shape[like] else [size] for size in shape]
    if g.choose(True, False):
        parts[g.random.randrange(len(parts))] = [-1]
    allowzero = {"allowzero": 1} if g.opset >= 14 and g.random.random() < 0.3 else {}
    return g.op("Reshape", x, g.join(parts), **allowzero)


@pattern
def reshape_chain(g):
    x = y = g.tensor(2)
    for _ in range(g.choose(2, 3)):
        y = g.choose(
            lambda y: g.op("Unsqueeze", y, [g.choose(0, 1, -1)]),
            lambda y: g.op("Flatten", y, axis=g.choose(0, 1, 2)),
            lambda y: g.op("Reshape", y, g.choose([0, -1], [-1], [0, 0, -1], [-1, 2])),
            lambda y: reshaped(g, y, g.random.sample(g.shape[x], len(g.shape[x])), x),
        )(y)
    return y


@pattern
def reshapes_around_transpose(g):
    x = g.tensor(3)
    dims = [[size] for size in g.shape[x]]
    at = g.random.randrange(len(dims) - 1)
    dims[at : at + 2] = [dims[at] + dims[at + 1]]
    order = g.random.sample(range(len(dims)), len(dims))
    joined = reshaped(g, x, [int(numpy.prod(group)) for group in dims], x)
    turned = g.op("Transpose", joined, perm=order)
    return reshaped(g, turned, [size for axis in order for size in dims[axis]], x)


@pattern
def joined_sizes(g):
    parts = [g.choose(g.size, g.size, lambda: g.op("Shape", g.tensor()))() for _ in range(3)]
    return g.op("Cast", g.join(parts), to=TensorProto.FLOAT)


@pattern
def casts(g):
    x = g.op("Mul", g.tensor(0), g.constant(1.2345, numpy.float32))
    kinds = "BOOL", "INT8", "INT16", "INT64", "FLOAT16", "DOUBLE"
    x = g.op("Clip", x, g.constant(-99, numpy.float32), g.constant(99, numpy.float32))
    for kind in (*g.random.choices(kinds, k=g.choose(2, 3)), "FLOAT"):
        x = g.op("Cast", x, to=getattr(TensorProto, kind))
    return x


@pattern
def choice(g):
    x = g.tensor()
    condition = g.op("Less", x, g.op("Expand", g.tensor(0), g.op("Shape", g.tensor())))
    for _ in range(g.choose(0, 1, 2)):
        condition = g.op("Not", condition)
    return g.op("Where", condition, x, g.op("Neg", g.choose(x, g.op("Neg", g.tensor(0)))))
