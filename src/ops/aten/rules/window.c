#include "ops/aten/rules/window.h"

Window window_read(Op *op, Sizes kernel) {
    Sym zero = sym_int(0), one = sym_int(1);
    Window window = {.kernel = kernel, .stride = kernel, .ceil_mode = op_flag(op, "ceil_mode")};
    if (op_sizes(op, "stride").count > 0)
        window.stride = op_window(op, "stride", kernel.count, one);
    const Arg *padding = op_arg(op, "padding");
    window.padding =
        op_window(op, padding && padding->kind == ARG_STRING ? "" : "padding", kernel.count, zero);
    window.dilation = op_window(op, "dilation", kernel.count, one);
    for (int i = 0; i < kernel.count; i++) {
        op_need_positive(op, kernel.items[i], "a positive kernel size");
        op_need_positive(op, window.stride.items[i], "a positive stride");
        op_need_positive(op, window.dilation.items[i], "a positive dilation");
        infer_require(op->inference, sym_le(zero, window.padding.items[i]), "no negative padding");
    }
    return window;
}

Sym window_span(const Window *window, int i) {
    Sym one = sym_int(1);
    return sym_add(sym_mul(window->dilation.items[i], sym_sub(window->kernel.items[i], one)), one);
}

Sym window_positions(Op *op, const Window *window, int i, Sym size) {
    Sym one = sym_int(1), stride = window->stride.items[i], padding = window->padding.items[i];
    Sym slack = sym_sub(sym_add(padding, padding), window_span(window, i));
    /* The last window may stick out, but must start within the input. */
    if (window->ceil_mode)
        slack = sym_min(sym_add(slack, sym_sub(stride, one)), sym_sub(padding, one));
    Sym travel = sym_add(size, slack);
    infer_require(op->inference, sym_le(sym_int(0), travel), "an input as large as the kernel");
    return sym_add(sym_floor_div(travel, stride), one);
}
