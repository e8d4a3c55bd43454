#include "ops/infer.h"

#include "ir/type_limits.h"
#include "ops/dialect.h"
#include <inttypes.h>

Inference *infer_node(const Node *node) {
    Inference *inference = g_new0(Inference, 1);
    *inference = (Inference){node, graph_ranges(node->graph), INFER_OK, g_ptr_array_new(),
                             g_ptr_array_new()};
    void (*infer)(Inference *) = operators_of(node)->infer;
    if (!infer)
        infer = (void (*)(Inference *))record_of(node)->rule;
    if (node->kind == NODE_OPERATOR && infer)
        infer(inference);
    else
        inference->status = INFER_NO_RULE;
    for (guint i = 0; i < inference->types->len; i++) {
        const char *why = type_why_impossible(inference->types->pdata[i]);
        if (why)
            infer_invalid(inference, "gives a tensor with %s", why);
    }
    return inference;
}

void inference_free(Inference *inference) {
    g_ptr_array_unref(inference->types);
    g_ptr_array_unref(inference->assumptions);
    g_free(inference->problem);
    g_free(inference);
}

GPtrArray *infer_body_inputs(const Node *owner, const Graph *body) {
    GPtrArray *types = g_ptr_array_new();
    if (operators_of(owner)->infer_body_inputs)
        operators_of(owner)->infer_body_inputs(owner, body, types);
    return types;
}

void infer_result(Inference *inference, const Type *type) {
    g_ptr_array_add(inference->types, (gpointer)(type ? type : type_unknown()));
}

bool infer_invalid(Inference *inference, const char *format, ...) {
    if (inference->status == INFER_INVALID)
        return false;
    va_list args;
    va_start(args, format);
    g_free(inference->problem);
    inference->problem = g_strdup_vprintf(format, args);
    va_end(args);
    inference->status = INFER_INVALID;
    return false;
}

/* False if the condition never holds. */
static bool assume(Inference *inference, Sym condition) {
    Truth truth = range_decide(inference->ranges, condition);
    if (condition && truth == TRUTH_MAYBE &&
        !g_ptr_array_find(inference->assumptions, condition, NULL))
        g_ptr_array_add(inference->assumptions, (gpointer)condition);
    return truth != TRUTH_NEVER;
}

bool infer_require(Inference *inference, Sym condition, const char *what) {
    if (!assume(inference, condition))
        infer_invalid(inference, "needs %s", what);
    return inference->status != INFER_INVALID;
}

Sym infer_equal_sizes(Inference *inference, Sym a, Sym b) {
    if (!a || !b || a == b)
        return a ? a : b;
    if (!assume(inference, sym_eq(a, b))) {
        g_autofree char *left = sym_to_string(a), *right = sym_to_string(b);
        infer_invalid(inference, "needs sizes %s and %s to be equal", left, right);
    }
    return sym_is_dynamic(b) ? a : b;
}

Sym infer_broadcast_sizes(Inference *inference, Sym a, Sym b) {
    if (sym_is(a, 1) || sym_is(b, 1))
        return sym_is(a, 1) ? b : a;
    if (a && b)
        return infer_equal_sizes(inference, a, b);
    /* Whatever the unknown size is, it is 1 or the other. */
    return a ? a : b;
}

int infer_axis(Inference *inference, int64_t axis, int rank) {
    int count = MAX(rank, 1);
    if (axis >= -count && axis < count)
        return (int)(axis < 0 ? axis + count : axis);
    infer_invalid(inference, "has no dim %" PRId64 " in a tensor of rank %d", axis, rank);
    return 0;
}
