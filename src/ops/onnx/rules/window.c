/* Convolutions, pooling and transforms, which slide a window over their operand. */
#include "ops/onnx/checker.h"
#include "ops/onnx/rules/rules.h"

typedef struct {
    int count;
    Window dims[MAX_RANK];
    bool pads_to_same;
} Windows;

/* An attribute with `count` numbers, or `fallback` for each. */
static bool read_per_dim(Site *site, const char *name, int count, Sym fallback, Content *list) {
    if (!site_arg(site, name)) {
        list->count = count;
        for (int i = 0; i < count; i++)
            list->items[i] = fallback;
        return true;
    }
    return site_list(site, name, list) &&
           (list->count == count ||
            infer_invalid(site->inference, "needs %d numbers in '%s'", count, name));
}

/* The kernel's sizes are those of `weight`, if it is given and no attribute `name` is. */
static bool read_windows(Site *site, int count, const char *name, const Type *weight,
                         Windows *windows) {
    Content kernel, strides, dilations, pads;
    Sym one = sym_int(1), zero = sym_int(0);
    if (!read_per_dim(site, name, count, NULL, &kernel) ||
        !read_per_dim(site, "strides", count, one, &strides) ||
        !read_per_dim(site, "dilations", count, one, &dilations) ||
        !read_per_dim(site, "pads", 2 * count, zero, &pads))
        return false;
    windows->count = count;
    windows->pads_to_same = site_text_is(site, "auto_pad", "SAME_UPPER") ||
                            site_text_is(site, "auto_pad", "SAME_LOWER");
    bool is_unpadded = windows->pads_to_same || site_text_is(site, "auto_pad", "VALID");
    for (int i = 0; i < count; i++) {
        Sym size = kernel.items[i];
        if (weight && weight->rank == count + 2)
            size = infer_equal_sizes(site->inference, size, weight->sizes[i + 2]);
        if (!infer_require(site->inference, sym_lt(zero, strides.items[i]), "a positive stride"))
            return false;
        windows->dims[i] =
            (Window){size, dilations.items[i], strides.items[i], is_unpadded ? zero : pads.items[i],
                     is_unpadded ? zero : pads.items[count + i]};
    }
    return true;
}

/* Before opset 22 the checker counts a last window that starts in the padding. */
static bool checker_rounds_up(const Node *node) {
    int64_t rounds_up = 0;
    return node->graph->program->opset < 22 &&
           arg_as_int(node_arg(node, "ceil_mode"), &rounds_up) && rounds_up;
}

static Sym checker_positions(Window window, Sym size, bool pads_to_same) {
    Sym room = sym_sub(sym_add(size, sym_add(window.low, window.high)), window_extent(window));
    Sym count = sym_add(sym_ceil_div(room, window.stride), sym_int(1));
    return pads_to_same ? sym_max(count, sym_ceil_div(size, window.stride)) : count;
}

bool onnx_checker_disagrees(const Node *node) {
    if (!checker_rounds_up(node))
        return false;
    g_autoptr(Inference) inference = inference_new(node, true);
    g_auto(Site) site = site_open(inference, node, NULL);
    Windows windows;
    int rank = site_input(&site, 0)->rank;
    if (rank < 3 || !read_windows(&site, rank - 2, "kernel_shape", NULL, &windows))
        return true;
    for (int i = 0; i < windows.count; i++) {
        Window window = windows.dims[i];
        if (windows.pads_to_same ||
            !range_always(site.ranges,
                          sym_le(sym_add(window.high, window.stride), window_extent(window))))
            return true;
    }
    return false;
}

/* Some of com.microsoft's operators work on NHWC, and are inferred as if on NCHW. */
static bool is_channels_last(const Site *site) {
    return site_int(site, "channels_last", 0) || has_fact(site->node, CHANNELS_LAST);
}

static Type channels_first(const Site *site, const Type *x) {
    Type shape = shape_like(x);
    for (int i = 1; is_channels_last(site) && i < x->rank; i++)
        shape.sizes[i] = x->sizes[i == 1 ? x->rank - 1 : i - 1];
    return shape;
}

static void give_image(Site *site, const Type *image) {
    Type shape = shape_like(image);
    for (int i = 1; is_channels_last(site) && i < image->rank; i++)
        shape.sizes[i] = image->sizes[i == image->rank - 1 ? 1 : i + 1];
    /* com.microsoft's schemas do not tie a result's dtype to an operand's. */
    if (site->inference->types->len == 0 && !site_implied_dtype(site, 0))
        shape.dtype =
            site_input(site,
                       has_fact(site->node, QUANTIZED) && HAS_RULE(site->node, onnx_infer_conv) ? 7
                                                                                                : 0)
                ->dtype;
    site_give(site, shape);
}

/* ONNX Runtime pools an operand that is smaller than the kernel too, and rounds towards 0 there. */
static Sym pool_positions(Site *site, Window window, Sym size) {
    Sym zero = sym_int(0), one = sym_int(1);
    Sym room = sym_sub(sym_add(size, sym_add(window.low, window.high)), window_extent(window));
    bool rounds_up = site_int(site, "ceil_mode", 0);
    if (range_always(site->ranges, sym_lt(room, zero))) {
        Sym steps = sym_ceil_div(room, window.stride);
        Sym limit = sym_floor_div(sym_sub(sym_add(size, window.low), one), window.stride);
        return sym_add(rounds_up ? sym_min(steps, limit) : steps, one);
    }
    Sym usual = window_positions(site->inference, window, size, rounds_up);
    if (!room || rounds_up || sym_is(window.stride, 1) || site->node->graph->model->assuming ||
        range_always(site->ranges, sym_le(zero, room)))
        return usual;
    /* So it gives one position, unless the operand is short by a whole stride. */
    return site_assumes(site, sym_lt(sym_neg(window.stride), room)) ? sym_max(usual, one) : NULL;
}

/* ONNX Runtime pads as if the window were not dilated, and so gives fewer positions than ONNX says.
 */
static bool pools_to_same(const Site *site, Window window) {
    return site->inference->as_loader || window_extent(window) == window.kernel;
}

static bool slide(Site *site, Type *image, const Type *weight) {
    Windows windows;
    if (!site_has_rank(site, image, 3, MAX_RANK) ||
        !read_windows(site, image->rank - 2, "kernel_shape", weight, &windows))
        return false;
    for (int i = 0; i < windows.count; i++) {
        Window window = windows.dims[i];
        Sym *size = &image->sizes[i + 2];
        if (site->inference->as_loader && checker_rounds_up(site->node))
            *size = checker_positions(window, *size, windows.pads_to_same);
        else if (windows.pads_to_same)
            *size =
                weight || pools_to_same(site, window) ? sym_ceil_div(*size, window.stride) : NULL;
        else
            *size = weight ? window_positions(site->inference, window, *size, false)
                           : pool_positions(site, window, *size);
    }
    return true;
}

void onnx_infer_conv(Site *site) {
    Type weight = shape_like(site_input(site, has_fact(site->node, QUANTIZED) ? 3 : 1));
    Type image = channels_first(site, site_input(site, 0));
    if (has_fact(site->node, CHANNELS_LAST))
        weight = channels_first(site, &weight);
    if (image.rank < 0)
        image = shape_of_rank(weight.rank);
    if (!slide(site, &image, &weight))
        return;
    bool has_weight = site_has_rank(site, &weight, image.rank, image.rank);
    if (has_weight)
        infer_equal_sizes(site->inference, image.sizes[1],
                          sym_mul(weight.sizes[1], sym_int(site_int(site, "group", 1))));
    image.sizes[1] = has_weight ? weight.sizes[0] : NULL;
    give_image(site, &image);
}

void onnx_infer_pool(Site *site) {
    Type image = channels_first(site, site_input(site, 0));
    if (!slide(site, &image, NULL))
        return;
    give_image(site, &image);
    give_image(site, &image);
}

void onnx_infer_global_pool(Site *site) {
    Type image = channels_first(site, site_input(site, 0));
    for (int i = 2; i < image.rank; i++)
        image.sizes[i] = sym_int(1);
    give_image(site, &image);
}

/* Undoes a slide: the sizes from which these windows would give the image's. */
static bool spread(Site *site, Type *image, const Type *weight) {
    Windows windows;
    Content extra, given;
    if (!site_has_rank(site, image, 3, MAX_RANK) ||
        !read_windows(site, image->rank - 2, "kernel_shape", weight, &windows) ||
        !read_per_dim(site, "output_padding", windows.count, sym_int(0), &extra))
        return false;
    bool is_given = site_arg(site, "output_shape");
    bool is_known = site_list(site, "output_shape", &given) && given.count >= windows.count;
    for (int i = 0; i < windows.count; i++) {
        Window window = windows.dims[i];
        Sym *size = &image->sizes[i + 2];
        Sym reach = sym_add(window_reach(window, *size), extra.items[i]);
        if (is_given)
            *size = is_known ? given.items[given.count - windows.count + i] : NULL;
        else if (windows.pads_to_same)
            *size = range_min(site->ranges, sym_mul(*size, window.stride), reach);
        else
            *size = reach;
    }
    return true;
}

void onnx_infer_conv_transpose(Site *site) {
    const Type *weight = site_input(site, 1);
    Type image = shape_like(site_input(site, 0));
    if (image.rank < 0)
        image = shape_of_rank(weight->rank);
    if (!spread(site, &image, weight))
        return;
    bool has_weight = site_has_rank(site, weight, image.rank, image.rank);
    if (has_weight)
        infer_equal_sizes(site->inference, image.sizes[1], weight->sizes[0]);
    image.sizes[1] =
        has_weight ? sym_mul(weight->sizes[1], sym_int(site_int(site, "group", 1))) : NULL;
    site_give(site, image);
}

void onnx_infer_unpool(Site *site) {
    Type image = shape_like(site_input(site, 0));
    if (spread(site, &image, NULL))
        site_give(site, image);
}

void onnx_infer_col2im(Site *site) {
    const Type *x = site_input(site, 0);
    Content image, block;
    if (!site_has_rank(site, x, 3, 3) || !site_list(site, "image_shape", &image))
        return;
    Sym cells =
        site_list(site, "block_shape", &block) ? sym_product(block.count, block.items) : NULL;
    Type shape = SHAPE(x->sizes[0], sym_floor_div(x->sizes[1], cells));
    for (int i = 0; i < image.count; i++)
        shape_push(&shape, image.items[i]);
    site_give(site, shape);
}

/* The loader overlooks that an STFT is one-sided by default. */
static Sym count_bins(const Site *site, Sym length) {
    bool is_overlooked = site->inference->as_loader && !node_arg(site->node, "onesided");
    return site_int(site, "onesided", 0) && !is_overlooked
               ? sym_add(sym_floor_div(length, sym_int(2)), sym_int(1))
               : length;
}

void onnx_infer_dft(Site *site) {
    Type shape = shape_like(site_input(site, 0));
    int64_t listed = -2;
    if (!site_has_rank(site, &shape, 2, MAX_RANK))
        return;
    bool is_to_real = site_int(site, "onesided", 0) && site_int(site, "inverse", 0);
    if (site_arg(site, "axis") && !sym_as_int(site_scalar(site, "axis"), &listed)) {
        shape = shape_of_rank(shape.rank);
    } else {
        Sym *size = &shape.sizes[infer_axis(site->inference, listed, shape.rank)];
        Sym natural = is_to_real ? sym_mul(sym_sub(*size, sym_int(1)), sym_int(2)) : *size;
        Sym length = site_arg(site, "dft_length") ? site_scalar(site, "dft_length") : natural;
        *size = is_to_real ? length : count_bins(site, length);
    }
    shape.sizes[shape.rank - 1] = sym_int(is_to_real ? 1 : 2);
    site_give(site, shape);
}

void onnx_infer_stft(Site *site) {
    const Type *signal = site_input(site, 0), *window = site_input(site, 2);
    if (!site_has_rank(site, signal, 2, 3))
        return;
    Sym length = window->rank == 1 ? window->sizes[0] : site_scalar(site, "frame_length");
    Sym steps = sym_floor_div(sym_sub(signal->sizes[1], length), site_scalar(site, "frame_step"));
    site_give(site, SHAPE(signal->sizes[0], sym_add(steps, sym_int(1)), count_bins(site, length),
                          sym_int(2)));
}
