"""Calls of each operator that has an inference rule, on random sizes, strides and dtypes.

A case is (operator, arguments...), with keyword arguments in a final dict. `t` makes a tensor;
a, b, c, d and e are sizes. PyTorch may reject a case for the sizes that it is given.
"""

import torch

i32, i64, u8, i8, flag = torch.int32, torch.int64, torch.uint8, torch.int8, torch.bool
f16, f32, f64, c64 = torch.float16, torch.float32, torch.float64, torch.complex64
ANY = [f32, f32, f32, f16, torch.bfloat16, f64, i64, i32, u8, i8, flag]
FLOATS = [f32, f32, f16, f64]
FORMATS = [None, torch.preserve_format, torch.contiguous_format, torch.channels_last]

UNARY = """abs acos acosh angle asin asinh atan atanh ceil cos cosh deg2rad digamma erf erfc erfinv
exp exp2 expm1 floor i0 isfinite isinf isnan isneginf isposinf lgamma log log10 log1p log2
logical_not logit neg rad2deg reciprocal round rsqrt sgn sigmoid sign signbit sin sinc sinh
special_erf special_expit special_i0e special_ndtr special_entr sqrt square tan tanh trunc"""
ACTIVATIONS = """celu elu frac gelu hardshrink hardsigmoid hardswish hardtanh leaky_relu log_sigmoid
mish nan_to_num relu relu6 selu silu softplus softshrink relu_ silu_ sigmoid_ zero_ frexp.Tensor"""
BINARY = """add.Tensor sub.Tensor mul.Tensor div.Tensor rsub.Tensor true_divide.Tensor atan2 maximum
minimum max.other min.other fmax fmod.Tensor remainder.Tensor floor_divide pow.Tensor_Tensor
eq.Tensor ne.Tensor lt.Tensor le.Tensor gt.Tensor ge.Tensor logical_and logical_or logical_xor
copysign.Tensor xlogy.Tensor clamp_min.Tensor clamp.Tensor float_power.Tensor_Tensor"""
WITH_NUMBER = """add.Tensor add.Scalar sub.Scalar mul.Tensor mul.Scalar div.Tensor div.Scalar
rsub.Scalar fmod.Scalar remainder.Scalar pow.Tensor_Scalar eq.Scalar ne.Scalar lt.Scalar le.Scalar
gt.Scalar ge.Scalar clamp clamp_min clamp_max clip floor_divide fill.Scalar"""
BITWISE = """bitwise_and bitwise_or bitwise_xor __and__ __or__ __xor__ __lshift__ __rshift__"""


def pointwise(t, pick, a, b, c, d, e):
    def shape():
        return pick([(a, b, c, d), (a, b, c, d), (b, 1, d), (a, 1, 1, d), (c, d), (d,), ()])

    for op in UNARY.split():
        yield op, t(*shape(), dtype=pick(ANY))
    for op in ACTIVATIONS.split():
        yield op, t(*shape(), dtype=pick(FLOATS))
    for op in BINARY.split():
        yield op, t(*shape(), dtype=pick(ANY)), t(*shape(), dtype=pick(ANY))
    for op in WITH_NUMBER.split():
        yield op, t(*shape(), dtype=pick(ANY)), pick([2, 1.5, 3])
    for op in BITWISE.split():
        yield f"{op}.Tensor", t(*shape(), dtype=pick([i32, u8])), t(*shape(), dtype=pick([i64, i8]))
        yield f"{op}.Scalar", t(*shape(), dtype=pick([i32, u8])), 1
    yield "bitwise_not", t(*shape(), dtype=pick([i32, flag]))
    yield "__iand__.Tensor", t(a, b, dtype=flag), t(b, dtype=flag)
    yield "add_.Tensor", t(a, b, c, d), t(*shape())
    yield "add.Tensor", t(a, b, c, d), t(a, b, c, d)
    yield "mul.Tensor", t(a, b, c, d, e), t(b, 1, 1, 1)
    yield "mul.Tensor", t(*shape(), dtype=pick(ANY)), t(*shape(), dtype=c64)
    yield "mul.Tensor", t(a, b, dtype=pick(ANY)), c
    yield "abs", t(a, b, dtype=c64)
    yield "pow.Scalar", pick([2, 2.5]), t(*shape(), dtype=pick(ANY))
    mode = {"rounding_mode": pick([None, "floor", "trunc"])}
    yield "div.Tensor_mode", t(*shape(), dtype=i64), t(*shape(), dtype=pick([i32, f16])), mode
    yield "div.Scalar_mode", t(*shape(), dtype=i32), 2, mode
    yield "threshold", t(a, b, c), 0.5, 0.0
    yield "log_sigmoid_forward", t(a, b, c)
    for op in ("addcmul", "addcdiv", "lerp.Tensor"):
        yield op, t(*shape()), t(*shape()), t(*shape())
    for op in ("complex", "polar", "hypot", "ldexp.Tensor", "logaddexp", "isclose"):
        yield op, t(*shape()), t(*shape())
    mask = t(*shape(), dtype=flag)
    yield "where.self", mask, t(*shape(), dtype=pick(ANY)), t(*shape(), dtype=pick(ANY))
    yield "where.ScalarOther", mask, t(*shape(), dtype=pick(ANY)), 0.5
    yield "where.ScalarSelf", mask, 1, t(*shape(), dtype=pick(ANY))
    yield "where.Scalar", mask, 1, pick([0, 0.5])
    yield "masked_fill.Scalar", t(a, b, c, d), mask, 1.0
    yield "masked_fill.Tensor", t(a, b, c, d), mask, t()
    yield "prelu", t(a, b, c, d), t(pick([b, 1]))
    yield "glu", t(a, 2 * b, c), 1
    for op in ("dropout", "feature_dropout", "native_dropout"):
        yield op, t(a, b, c), 0.5, pick([True, False])


def views(t, pick, a, b, c, d, e):
    def dim():
        return pick([0, 1, 2, -1, -3])

    for copy in ("", "_copy"):
        yield f"alias{copy}", t(a, b, c)
        yield f"detach{copy}", t(a, b, c)
        yield f"lift_fresh{copy}", t(a, b, c, plain=not copy)
        yield f"permute{copy}", t(a, b, c, d), pick([[0, 2, 3, 1], [-1, 0, 2, 1]])
        yield f"transpose{copy}.int", t(a, b, c), dim(), dim()
        yield f"t{copy}", t(*pick([(a, b), (a,), ()]))
        yield f"unsqueeze{copy}", t(a, b, c), dim()
        yield f"squeeze{copy}", t(a, 1, b)
        yield f"squeeze{copy}.dim", t(a, 1, b), dim()
        yield f"squeeze{copy}.dims", t(1, a, 1, b), [0, -2, 1]
        yield f"expand{copy}", t(a, 1, c), pick([[d, -1, b, c], [1, 1, a, 1, -1], [a, b, c]])
        yield f"expand{copy}", t(), [1, a, 1]
        bounds = pick([None, 0, 1, -2, 7, -9]), pick([None, 2**63 - 1, 2, -1, 0, e])
        yield f"slice{copy}.Tensor", t(a, b, c), dim(), *bounds, pick([1, 1, 2])
        yield f"select{copy}.int", t(a, b, c), dim(), pick([0, -1, 1])
        yield f"narrow{copy}", t(a, b + 2, c), 1, pick([1, -2]), 2
        yield f"diagonal{copy}", t(a, b, c), pick([0, 1, -1]), 2, 0
        yield f"unfold{copy}", t(a, b + 3, c), 1, 3, 2
        yield f"as_strided{copy}", t(a + 4, b + 4), [2, 2], [1, 2], pick([None, 1])
        yield f"view{copy}.dtype", t(a, 2 * b), pick([i32, u8, f64])
        yield f"view_as_real{copy}", t(a, b, dtype=c64)
        yield f"view_as_complex{copy}", t(a, b, 2, plain=True)
        yield f"split{copy}.Tensor", t(a, 7, c), 3, 1
        yield f"split_with_sizes{copy}", t(a, b + c + 1), [b, 1, c], -1
        yield f"unbind{copy}.int", t(a, 3, b), 1
    shapes = [[-1], [a * b, -1], [a, b * c, d], [a, 1, b, c, 1, d, 1], [1, -1, c, d], [b, a, -1]]
    shapes += [[a, b, c * d, 1], [a, b, c, d], [d * c, b * a], [a, -1, 1, d]]
    for op in ("view", "view", "reshape", "reshape", "_unsafe_view", "view_copy"):
        yield op, t(a, b, c, d), pick(shapes)
        yield op, t(a, b * c * d), pick(shapes)
    yield "view_as", t(a, b * c), t(a, b, c)
    yield "reshape_as", t(a, b, c), t(a * b, c)
    yield "flatten.using_ints", t(a, b, c, d), pick([0, 1, 2]), pick([2, -1])
    yield "unflatten.int", t(a, b * c, d), 1, [b, -1]
    yield "ravel", t(a, b)
    yield "movedim.int", t(a, b, c), dim(), dim()
    yield "movedim.intlist", t(a, b, c, d), [0, 1], [2, 0]
    yield "swapaxes", t(a, b, c), dim(), dim()
    yield "unsqueeze_", t(a, b, c), dim()
    yield "transpose_", t(a, b, c), dim(), dim()
    for op in ("mT", "numpy_T", "real"):
        yield op, t(a, b, c)
    for op in ("real", "imag", "conj", "resolve_conj"):
        yield op, t(a, b, dtype=c64)
    for op in ("atleast_1d", "atleast_2d", "atleast_3d"):
        yield op, t(*pick([(a, b), (a,), ()]))
    yield "expand_as", t(b, 1), t(a, b, c)
    yield "broadcast_to", t(b, 1), [a, b, c]
    yield "prims::broadcast_in_dim", t(b, 1), [a, b, c, d], [1, 3]
    yield "broadcast_tensors", [t(b, 1), t(a, 1, c)]
    yield "meshgrid.indexing", [t(a), t(b), t(c)], {"indexing": pick(["ij", "xy"])}
    yield "split.sizes", t(a, b + c), [b, c], 1
    yield "chunk", t(a, pick([3 * b, 7, 4])), 3, 1
    yield "tensor_split.sections", t(a, b), 3, 1
    yield "tensor_split.indices", t(a, b), [1, -1], 1


def factories(t, pick, a, b, c, d, e):
    dtype = {"dtype": pick([None, f16, i32])}
    memory = {"memory_format": pick(FORMATS)}
    for op in ("zeros", "ones", "rand", "randn"):
        yield op, [a, b, c], {"dtype": pick([None, f16])}
    yield "empty.memory_format", [a, b, c, d], dtype | memory
    yield "empty_strided", [a, b], [1, a + 1], dtype
    yield "empty_permuted", [a, b, c], [2, 0, 1], dtype
    yield "full", [a, 0, b], pick([1, 0.5, True]), dtype
    yield "randint.low", 0, 5, [a, b]
    yield "randperm", a
    yield "scalar_tensor", pick([1, 0.5]), dtype
    for op in ("new_zeros", "new_ones", "new_empty"):
        yield op, t(a, dtype=pick(ANY)), [b, c], dtype
    yield "new_full", t(a, dtype=pick(ANY)), [b, c], 1, dtype
    for op in ("empty_like", "zeros_like", "ones_like", "_to_copy"):
        yield op, t(a, b, c, d), dtype | memory
    for op in ("rand_like", "randn_like", "clone"):
        yield op, t(a, b, c, d), memory
    yield "full_like", t(a, b, c, d), 2, dtype | memory
    yield "bernoulli", t(a, b, c)
    yield "multinomial", t(a, b), 1
    yield "arange", pick([a, 4.5, 3.0]), dtype
    yield "arange.start", 1, a + b, dtype
    yield "arange.start_step", *pick([(0, a, 2), (a, -1, -2), (0.0, 1.0, 0.3), (0, a, 1.0)]), dtype
    yield "linspace", 0, 1, a
    yield "hann_window", a
    yield "eye", a
    yield "eye.m", a, b, dtype
    yield "resize_", t(a, b, plain=True), [b, a, 2]
    yield "contiguous", t(a, b, c, d), {"memory_format": pick(FORMATS[2:])}
    yield "to.dtype", t(a, b, c, d), pick([f32, f16]), False, pick([True, False]), pick(FORMATS)
    yield "to.dtype_layout", t(a, b, c, d), dtype
    yield "to.device", t(a, b, c), torch.device("cpu"), pick([f32, i64])
    yield "type_as", t(a, b, c), t(d, dtype=pick(ANY))
    yield "prims::convert_element_type", t(a, b, c), f16
    yield "copy", t(a, b, c), t(b, 1, dtype=pick(ANY))
    yield "copy_", t(a, b, c), t(b, 1)
    yield "flip", t(a, b, c, d), [0, 2]
    yield "roll", t(a, b, c, d), *pick([([1], [1]), ([1, 2], [2, 3]), ([1], [])])
    yield "tril", t(a, b, c)
    yield "triu", t(a, b), 1
    yield "rot90", t(a, b, c), pick([0, 1, 2, -1]), [2, 1]
    for op in ("normal_functional", "exponential", "normal.Tensor_float", "zero"):
        yield op, t(a, b, c)


def joins(t, pick, a, b, c, d, e):
    yield "cat", [t(a, b, c, d), t(a, e, c, d, dtype=pick(ANY))], 1
    yield "cat", [t(a, b, c, d, last=True), t(a, b, c, e, last=True)], -1
    yield "cat", [t(0), t(a, b, c), t(a, 0, c)], -2
    yield "concat", [t(a), t(b)]
    yield "stack", [t(a, b, c), t(a, b, c)], pick([0, 1, -1])
    yield "stack", [t(a, b, c, d, last=True), t(a, b, c, d, last=True)], pick([0, 1, 2, -1])
    yield "hstack", [t(a, b), t(a, c)]
    yield "vstack", [t(a), t(b, a)]
    yield "dstack", [t(a, b), t(a, b)]
    yield "repeat", t(a, b, c), pick([[2, 1, 3], [d, 1, 1, 2]])
    yield "tile", t(a, b, c), [2, d]
    yield "repeat_interleave.self_int", t(a, b, c), 2, pick([None, 0, 1, -1])
    yield "diag_embed", t(a, b), pick([0, -1]), 0, 2
    yield "diag", t(*pick([(a,), (a, b)])), 1
    yield "constant_pad_nd", t(a, b, c + 1, d), pick([[1, 2], [0, e, -1, 0], [0, 0], [0, 0, -1, 0]])
    for mode in ("constant", "reflect", "replicate", "circular"):
        yield "pad", t(a, b, c + 2, d + 2), [1, 2, 0, 1], mode
        yield "pad", t(a, b, c + 2), [1, 2], mode
    for kind in ("reflection", "replication"):
        for n in (1, 2, 3):
            sizes = [a, b, c + 1, d + 1, e + 1][pick([0, 0, 1]) : n + 2]
            yield f"{kind}_pad{n}d", t(*sizes), [1, 0, 1, 1, 0, 1][: 2 * n]


def products(t, pick, a, b, c, d, e):
    yield "mm", t(a, b), t(b, c)
    yield "bmm", t(a, b, c), t(a, c, d)
    yield "mv", t(a, b), t(b)
    yield "dot", t(a), t(a)
    yield "addmm", t(c), t(a, b), t(b, c)
    yield "addmv", t(a), t(a, b), t(b)
    yield "baddbmm", t(1, d), t(a, b, c), t(a, c, d)
    yield "addbmm", t(b, d), t(a, b, c), t(a, c, d)
    for _ in range(3):
        left, right = pick([(c,), (b, c), (a, b, c), (e, 1, b, c)]), pick([(c,), (c, d), (a, c, d)])
        yield "matmul", t(*left), t(*right)
        yield "linear", t(*left), t(d, c), pick([None, t(d)])
    yield "bilinear", t(a, b), t(a, c), t(d, b, c), t(d)
    yield "outer", t(a), t(b, dtype=pick(ANY))
    yield "tensordot", t(a, b, c), t(c, d, b), [1, 2], [2, 0]
    yield "_cdist_forward", t(a, b, c), t(d, c), 2.0, None
    yield "cdist", t(a, b, c), t(a, d, c)
    yield "_pdist_forward", t(a, b, plain=True)
    yield "inner", t(a, b, c), t(d, c)
    yield "linalg_cross", t(a, b, 3), t(1, b, 3)
    for op in ("linalg_inv", "linalg_inv_ex", "linalg_det"):
        yield op, t(a, b, b)
    sizes = dict(zip("abcde", (a, b, c, d, e), strict=True))
    for equation in """abc,acd->abd abcd,aecd->acbe abcd,adbe->acbe abc,dbe->ecda ab,cd->cabd
        abc,cde->abde ab,bc abc->ca aab->ba ab,bc,cd->da abcd,ced->abce abc,ab->cb""".split():
        terms = equation.split("->")[0].split(",")
        yield "einsum", equation, [t(*(sizes[label] for label in term)) for term in terms]
    yield "einsum", "...cd, ...ed -> ...ce", [t(a, b, c, d), t(b, e, d)]
    for _ in range(3):
        heads, width = pick([b, b, 1]), pick([8, 8, 4])
        mask = pick([None, t(a, 1, c, d, dtype=flag), t(c, d), t(b, c, d)])
        operands = t(a, b, c, 8), t(a, heads, d, 8), t(a, heads, d, width)
        gqa = {"enable_gqa": pick([True, False])}
        yield "scaled_dot_product_attention", *operands, mask, gqa
    query, key = t(a, b, c, 8, order=[0, 2, 1, 3]), t(a, b, d, 8, plain=True)
    yield "scaled_dot_product_attention", query, key, key, mask
    yield "scaled_dot_product_attention", t(a, c, 8), t(a, d, 8), t(a, d, 8)
    yield "_scaled_dot_product_flash_attention_for_cpu", t(a, b, c, 8), key, key


def windows(t, pick, a, b, c, d, e):
    for n in (1, 2, 3):
        space = [c + 4, d + 4, e + 4][:n]
        kernel, ones = [pick([1, 2, 3]) for _ in space], [1] * n
        stride, padding, dilation = [pick([1, 2])] * n, [pick([0, 1])] * n, [pick([1, 2])] * n
        groups = pick([1, 2])

        def image(channels=b, space=space):
            return t(*pick([[a], [a], []]), channels, *space, last=pick([True, False]))

        weight, bias = t(6, 4 // groups, *kernel), pick([None, t(6)])
        settings = stride, padding, dilation
        yield f"conv{n}d", image(4), weight, bias, *settings, groups
        yield f"conv{n}d.padding", image(4), weight, bias, ones, "same", dilation, groups
        yield "convolution", t(a, 4, *space), weight, bias, *settings, False, [0] * n, groups
        yield "convolution", t(a, 6, *space), weight, None, *settings, True, [0] * n, groups
        op = f"conv_transpose{n}d" + ".input" * (n > 1)
        yield op, image(6), weight, None, [2] * n, padding, ones, groups, dilation
        backward = t(a, 6, *space), t(a, 4, *space), t(6, 4, *ones), [6], ones, [0] * n, ones
        yield "convolution_backward", *backward, False, [0] * n, 1, [True] * 3
        window = [pick([2, 3])] * n, pick([[], stride]), padding
        ceil = pick([True, False])
        yield f"max_pool{n}d", image(), *window, dilation, ceil
        yield f"max_pool{n}d_with_indices", image(), *window, dilation, ceil
        yield f"avg_pool{n}d", image(), *window, ceil
        size = pick([ones, [2] * n, [3] * n])
        for op in ("adaptive_avg", "adaptive_max") + ("_adaptive_avg",) * (n > 1):
            yield f"{op}_pool{n}d", image(), size
        target = pick([([7] * n, None), (None, [2.0] * n), (None, [1.5] * n), (None, [0.7] * n)])
        linear = ["linear1d", "bilinear2d", "trilinear3d"][n - 1]
        yield f"upsample_nearest{n}d.vec", t(a, b, *space), *target
        yield f"_upsample_nearest_exact{n}d.vec", t(a, b, *space), *target
        yield f"upsample_nearest{n}d", t(a, b, *space), [5] * n
        yield f"upsample_{linear}.vec", t(a, b, *space), target[0], False, target[1]
    for op in ("upsample_bicubic2d", "_upsample_bilinear2d_aa", "_upsample_lanczos2d_aa"):
        yield f"{op}.vec", t(a, b, c, d), [e, 5], True, None
    pooled, x, two = t(a, b, c, d), t(a, b, 2 * c, 2 * d), [2, 2]
    indices = t(a, b, c, d, dtype=i64)
    yield "avg_pool2d_backward", pooled, x, two, two, [0, 0], False, True, None
    yield "_adaptive_avg_pool2d_backward", pooled, x
    yield "max_pool2d_with_indices_backward", pooled, x, two, two, [0, 0], [1, 1], False, indices
    yield "max_unpool2d", pooled, indices, [2 * c, 2 * d]
    yield "im2col", t(a, b, c + 2, d + 2), [2, 3], [1, 1], [1, 0], [1, 2]
    yield "col2im", t(a, 4 * b, c * d), [2 * c, 2 * d], two, [1, 1], [0, 0], two
    yield "pixel_shuffle", t(a, 4 * b, c, d), 2
    yield "pixel_unshuffle", x, 2
    yield "channel_shuffle", t(a, 2 * b, c, d), 2
    for op in ("grid_sampler", "grid_sampler_2d"):
        yield op, t(a, b, c, d), t(a, e, 3, 2), pick([0, 1, 2]), 0, False
    yield "grid_sampler", t(a, b, c, d, e), t(a, e, 3, 2, 3), 0, 0, False
    yield "affine_grid_generator", t(a, 2, 3), [a, b, c, d], False


def norms(t, pick, a, b, c, d, e):
    def image():
        return t(*pick([(a, 4), (a, 4, c), (a, 4, c, d), (a, 4, c, d), (a, 4, c, d, e)]))

    affine, running = pick([(t(4), t(4)), (None, None)]), (t(4, plain=True), t(4, plain=True))
    training = pick([True, False])
    yield "batch_norm", image(), *affine, *running, training, 0.1, 1e-5, False
    for op in ("native_batch_norm", "_native_batch_norm_legit"):
        yield op, image(), *affine, *running, training, 0.1, 1e-5
    yield "_native_batch_norm_legit_functional", image(), *affine, *running, True, 0.1, 1e-5
    yield "_native_batch_norm_legit.no_stats", image(), *affine, True, 0.1, 1e-5
    yield "_native_batch_norm_legit_no_training", image(), *affine, *running, 0.1, 1e-5
    yield "instance_norm", t(a, 4, c + 1, d), *affine, None, None, True, 0.1, 1e-5, False
    yield "group_norm", image(), 2, *affine
    order = pick([[0, 1, 2, 3], [0, 2, 3, 1]])
    yield "native_group_norm", t(a, 4, c, d, order=order), *affine, a, 4, c * d, 2, 1e-5
    yield "layer_norm", t(a, b, c, 4), [4], *affine
    yield "native_layer_norm", t(a, b, 4, dtype=pick(FLOATS)), [b, 4], None, None, 1e-5
    yield "rms_norm", t(a, b, 4), [4], affine[0]
    yield "rms_norm", t(a, b, c, 4), [4], affine[0]
    yield "_fused_rms_norm", t(a, b, 4), [4], affine[0], None
    x, mean, wanted = t(a, 4, c, plain=True), t(a, 2, plain=True), [True] * 3
    yield "native_group_norm_backward", x, x, mean, mean, t(4), a, 4, c, 2, wanted
    mean = t(a, 4, 1, plain=True)
    yield "native_layer_norm_backward", x, x, [c], mean, mean, t(c), t(c), wanted
    for op in ("softmax.int", "log_softmax.int", "_safe_softmax"):
        yield op, t(a, b, c, d), 1, pick([None, f64])
    for op in ("_softmax", "_log_softmax"):
        yield op, t(a, b, c, d), -1, False
    yield "_weight_norm", t(a, b, c), t(a, 1, 1), 0
    yield "_weight_norm_interface", t(a, b, c), t(a, 1, 1), 0
    for op in ("mse_loss", "l1_loss", "smooth_l1_loss", "kl_div"):
        yield op, t(a, b), t(a, b), pick([0, 1])
    yield "binary_cross_entropy_with_logits", t(a, b), t(a, b), None, None, pick([0, 1])
    for op in ("cross_entropy_loss", "nll_loss_nd"):
        yield op, t(a, b, c), t(a, c, dtype=i64), None, pick([0, 1])
    yield "nll_loss_forward", t(a, b), t(a, dtype=i64), None, pick([0, 1]), -100


def reductions(t, pick, a, b, c, d, e):
    def x(dtypes=ANY):
        return t(a, b, c, d, dtype=pick(dtypes))

    keep, dim, dims = pick([True, False]), pick([0, 1, -1]), pick([[1], [-1, -2], [0, 2], []])
    for op in "sum prod max min any all argmax argmin count_nonzero".split():
        yield op, x()
    for op in "mean var std median aminmax linalg_vector_norm norm.Scalar".split():
        yield op, x(FLOATS)
    for op in "sum.dim_IntList amax amin any.dims all.dims".split():
        yield op, x(), dims, keep
    for op in "prod.dim_int max.dim min.dim any.dim all.dim argmax argmin median.dim".split():
        yield op, x(), dim, keep
    yield "sum.dim_IntList", x(), None, keep, {"dtype": f16}
    yield "mean.dim", x(FLOATS), dims, keep
    yield "logsumexp", x(), [dim], keep
    for op in ("var", "std", "var_mean", "std_mean"):
        yield f"{op}.correction", x(FLOATS), dims, {"keepdim": keep}
        yield f"{op}.dim", x(FLOATS), dims, False, keep
    for op in ("linalg_vector_norm", "norm.ScalarOpt_dim", "linalg_norm"):
        yield op, x([f32, c64]), 2, [dim], keep
    yield "linalg_matrix_norm.str_ord", x([f32])
    yield "kthvalue", x([f32]), 1, dim, keep
    yield "cosine_similarity", x([f32]), t(c, d), dim
    yield "pairwise_distance", t(a, b), t(a, b)
    yield "trace", t(a, a, dtype=pick([f32, i32]))
    for op in ("cumsum", "cumprod", "cummax"):
        yield op, x(), dim
    yield "logcumsumexp", x(FLOATS), dim
    yield "sort", x([f32, i64]), dim
    yield "sort.stable", x([f32]), {"stable": True}
    yield "argsort", x([f32]), dim
    yield "topk", x([f32]), 1, dim
    yield "diff", x([f32, i64]), 1, -1, pick([None, t(a, b, c, 1)])


def indexing(t, pick, a, b, c, d, e):
    def i(*sizes):
        return t(*sizes, dtype=i64)

    for indices in ([i(e)], [None, i(e, 2)], [None, i(e), i(2, 1)], [i(e), None, i(e)], [i()]):
        yield "index.Tensor", t(a, b, c, d), indices
    yield "_unsafe_index.Tensor", t(a, b, c, d), [None, None, i(e, 1), i(3)]
    yield "index_put", t(a, b, c), [None, i(e)], t(e, c)
    yield "index_put_", t(a, b, c), [t(a, b, dtype=flag)], t()
    yield "index_select", t(a, b, c, d), pick([0, 1, -1]), i(e)
    yield "gather", t(a, b, c), 1, i(a, d, c)
    yield "take", t(a, b), i(c, d)
    yield "take_along_dim", t(a, b, c), i(1, d, c), 1
    yield "embedding", t(a, b), i(*pick([(c, d), (c,), ()]))
    yield "embedding_dense_backward", t(a, b, c), i(a, b), 9, -1, False
    bags = t(a, b), i(c), i(d + 1), False, pick([0, 1, 2]), False, None, pick([True, False])
    yield "_embedding_bag", *bags
    yield "embedding_bag.padding_idx", *bags, None
    yield "one_hot", i(a, b), 5
    yield "nonzero_static", t(a, b), {"size": c}
    yield "bucketize.Tensor", t(a, b), t(c)
    yield "searchsorted.Tensor", t(c), t(a, b)
    yield "isin.Tensor_Tensor", i(a, b), i(c)
    scattered = t(a, b, c), 1, i(a, d, c)
    yield "scatter.src", *scattered, t(a, d, c)
    yield "scatter.value", *scattered, 1.0
    yield "scatter_add", *scattered, t(a, d, c)
    yield "scatter_reduce.two", *scattered, t(a, d, c), "amax"
    yield "index_add", t(a, b, c), 1, i(d), t(a, d, c)
    yield "index_copy", t(a, b, c), 1, i(d), t(a, d, c)
    yield "index_fill.int_Scalar", t(a, b, c), 1, i(d), 1.0
    yield "masked_scatter", t(a, b, c), t(b, c, dtype=flag), t(d)
    yield "slice_scatter", t(a, b + 2, c), t(a, b, c), 1, 1, -1
    yield "slice_scatter", t(a, b, c), t(a, b, c), 1, 0, 2**63 - 1
    yield "select_scatter", t(a, b, c), t(a, c), 1, 0
    yield "diagonal_scatter", t(a, a), t(a)
    yield "as_strided_scatter", t(a + 1, b + 1, plain=True), t(2), [2], [1]


def signals(t, pick, a, b, c, d, e):
    first, both = pick([True, False]), pick([1, 2])
    for op, gates in (("lstm", 4), ("gru", 3), ("rnn_tanh", 1), ("rnn_relu", 1)):
        weights = [t(5 * gates, 4, plain=True), t(5 * gates, 5, plain=True)]
        x, state = t(a, 2, 4) if first else t(2, a, 4), t(both, a, 5, plain=True)
        settings = False, 1, 0.0, False, both == 2, first
        yield f"{op}.input", x, [state] * 2 if op == "lstm" else state, weights * both, *settings
        state = t(a, 5, plain=True)
        yield f"{op}_cell", t(a, 4), [state] * 2 if op == "lstm" else state, *weights
    dim, dims = pick([0, 1, -1]), pick([[1, 2], [0, 1], [2, 0]])
    yield "_fft_r2c", t(a, b, c), pick([dims, [2]]), 0, first
    yield "_fft_c2c", t(a, b, c, dtype=c64), dims, 0, True
    yield "_fft_c2r", t(a, b, c, dtype=c64), pick([dims, [2]]), 0, 6
    for op, dtypes in (("fft", [f32, c64]), ("ifft", [c64]), ("rfft", [f32]), ("irfft", [c64])):
        yield f"fft_{op}", t(a + 1, b + 1, c + 1, dtype=pick(dtypes)), pick([None, 2, 12]), dim
        yield f"fft_{op}2", t(a, b + 1, c + 1, dtype=pick(dtypes))
        yield f"fft_{op}n", t(a + 1, b + 1, c + 1, dtype=pick(dtypes)), None, pick([None, dims])
    yield "fft_fftshift", t(a, b, c)
    signal = t(*pick([(a,), ()]), b + 20)
    yield "stft", signal, 8, pick([None, 3]), None, t(8), False, pick([None, False]), first
    yield "stft.center", signal, 8, 3, None, t(8), True, "reflect", False, None, True
    yield "istft", t(a, 5, b + 2, dtype=c64), 8, 2, None, t(8), first


def quantization(t, pick, a, b, c, d, e):
    def q(name):
        return f"quantized_decomposed::{name}"

    bounds = -128, 127, i8
    x, packed, scale, zero = t(a, b, c, 4), t(a, b, c, 4, dtype=i8), t(), t(dtype=i64)
    out = {"out_dtype": pick([None, f16])}
    yield q("quantize_per_tensor"), x, 0.1, 0, *bounds
    yield q("quantize_per_tensor.tensor"), x, scale, zero, *bounds
    yield q("dequantize_per_tensor"), packed, 0.1, 0, *bounds, out
    yield q("dequantize_per_tensor.tensor"), packed, scale, zero, *bounds, out
    yield q("quantize_per_channel"), x, t(b), t(b, dtype=i64), 1, *bounds
    yield q("dequantize_per_channel"), packed, t(b), None, 1, *bounds, out
    tokens = t(a, b, c, 1), t(a, b, c, 1, dtype=i64)
    yield q("quantize_per_token"), x, *tokens, *bounds
    yield q("dequantize_per_token"), packed, *tokens, *bounds, f32
    yield q("quantize_per_channel_group"), t(a, 4), t(a, 2), t(a, 2), *bounds, 2
    yield q("dequantize_per_channel_group"), t(a, 4, dtype=i8), t(a, 2), None, *bounds, 2, f32
    yield q("choose_qparams.tensor"), x, -128, 127, 1e-5, i8
    yield q("choose_qparams_symmetric.tensor"), x, -128, 127, 1e-5, i8
    yield q("choose_qparams_per_token"), x, i8
    yield q("choose_qparams_per_token_asymmetric"), x, i8
    yield "fake_quantize_per_tensor_affine", x, 0.1, 0, -128, 127


FAMILIES = [
    pointwise,
    views,
    factories,
    joins,
    products,
    windows,
    norms,
    reductions,
    indexing,
    signals,
    quantization,
]
