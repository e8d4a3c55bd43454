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
    const Type *shown = type_shown(type);
    g_string_append(out, shown->rank < 0 ? "[..." : "[");
    for (int i = 0; i < shown->rank; i++) {
        g_string_append(out, i ? ", " : "");
        g_string_append(out, type_size_is_assumed(type, i) ? "~" : "");
        sym_append(out, shown->sizes[i]);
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
    if (type_is_tensor(type_shown(type))) {
        g_string_append(out, dtype_short_name(type_shown(type)->dtype));
        type_append_shape(out, type);
        return;
    }
    const Type *element = type_shown_element(type);
    type = type_shown(type);
    g_string_append(out, type->label ? type->label : type_kind_name(type->kind));
    if (type->scalar) {
        g_string_append_c(out, '(');
        sym_append(out, type->scalar);
        g_string_append_c(out, ')');
    } else if (element) {
        g_string_append_c(out, '<');
        type_append(out, element);
        g_string_append_c(out, '>');
    }
}

char *type_to_string(const Type *type) {
    GString *out = g_string_new(NULL);
    type_append(out, type);
    return g_string_free(out, FALSE);
}

char *assumption_to_string(Assumption assumption) {
    switch (assumption.kind) {
    case ASSUMED_CONDITION:
        return assumption.subject ? sym_to_string(assumption.subject)
                                  : g_strdup("a size that is not known is neither 0 nor 1");
    case ASSUMED_DECLARED:
        return g_strdup("the file declares its shapes rightly");
    case ASSUMED_NAME:
        return g_strdup("dims named like arithmetic have those sizes");
    case ASSUMED_DEFAULT:
        return g_strdup("inputs are left at their defaults");
    default:
        return NULL;
    }
}
