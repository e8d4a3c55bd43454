/* Types for people to read. */
#include "ir/type.h"

const char *type_kind_name(TypeKind kind) {
    static const char *const words[] = {
        [TYPE_UNKNOWN] = "?",         [TYPE_TENSOR] = "tensor", [TYPE_INT] = "int",
        [TYPE_BOOL] = "bool",         [TYPE_FLOAT] = "float",   [TYPE_SEQUENCE] = "sequence",
        [TYPE_OPTIONAL] = "optional", [TYPE_NONE] = "none",     [TYPE_OPAQUE] = "opaque",
    };
    return words[kind];
}

void type_append_shape(GString *out, const Type *type) {
    g_string_append(out, type->rank < 0 ? "[..." : "[");
    for (int i = 0; i < type->rank; i++) {
        g_string_append(out, i ? ", " : "");
        sym_append(out, type->sizes[i]);
    }
    g_string_append_c(out, ']');
}

void type_append_layout(GString *out, const Type *type, const Ranges *ranges) {
    Layout layout = type_layout(type, ranges);
    int order[MAX_RANK];
    bool has_order = type_dim_order(type, ranges, order);
    /* Dims of size 1 can give a contiguous tensor any order, and kernels go by the order. */
    bool name_says_all =
        has_order && (layout == LAYOUT_CONTIGUOUS ? order_is_contiguous(type->rank, order)
                                                  : layout == LAYOUT_CHANNELS_LAST &&
                                                        order_is_channels_last(type->rank, order));
    if (has_order && !name_says_all && type->rank > 1) {
        order_append(out, type->rank, order);
        g_string_append(out, layout == LAYOUT_UNKNOWN ? "" : " ");
    }
    if (layout != LAYOUT_UNKNOWN)
        g_string_append(out, layout_name(layout));
}

void type_append(GString *out, const Type *type) {
    if (type->kind == TYPE_TENSOR) {
        g_string_append(out, dtype_short_name(type->dtype));
        type_append_shape(out, type);
        return;
    }
    g_string_append(out, type->label ? type->label : type_kind_name(type->kind));
    if (type->scalar) {
        g_string_append_c(out, '(');
        sym_append(out, type->scalar);
        g_string_append_c(out, ')');
    } else if (type->element) {
        g_string_append_c(out, '<');
        type_append(out, type->element);
        g_string_append_c(out, '>');
    }
}

char *type_to_string(const Type *type) {
    GString *out = g_string_new(NULL);
    type_append(out, type);
    return g_string_free(out, FALSE);
}
