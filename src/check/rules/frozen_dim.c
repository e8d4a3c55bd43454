#include "check/rules.h"
#include "ops/infer.h"
#include "ops/roles.h"

#include <string.h>

static bool mentions(const Type *type, Sym symbol) {
    for (int i = 0; i < type->rank; i++)
        if (sym_contains(type->sizes[i], symbol))
            return true;
    return false;
}

/* A symbol that is new in `to` may be another name for the same size. */
static bool is_dropped(Sym size, const Type *from, const Type *to) {
    g_autoptr(GPtrArray) symbols = g_ptr_array_new();
    for (int i = 0; i < to->rank; i++)
        sym_collect_symbols(to->sizes[i], symbols);
    for (guint i = 0; i < symbols->len; i++)
        if (!mentions(from, symbols->pdata[i]))
            return false;
    return size->kind == SYM_SYMBOL && !mentions(to, size);
}

/* The first dim of `from` that can vary, and whose symbol `to` has lost; else -1. */
static int find_lost_dim(const Type *from, const Type *to, const Ranges *ranges) {
    for (int i = 0; type_has_shape(to) && i < from->rank; i++) {
        Range range = range_of(ranges, from->sizes[i]);
        if (sym_is_dynamic(from->sizes[i]) && range.min < range.max &&
            (type_is_static(to) || is_dropped(from->sizes[i], from, to)))
            return i;
    }
    return -1;
}

/* A traced `x.view(x.size(0), -1)`: the batch is a number, and the -1 takes up its changes. */
static bool fixes_leading_dim(const Type *from, const Type *to, const Ranges *ranges) {
    int64_t fixed;
    if (from->rank < 2 || to->rank < 2 || !from->sizes[0] || from->sizes[0]->kind != SYM_SYMBOL ||
        !sym_as_int(to->sizes[0], &fixed) || !mentions(to, from->sizes[0]))
        return false;
    for (int i = 1; i < to->rank; i++)
        if (to->sizes[i] == from->sizes[0])
            return false;
    const Range *range = ranges_find(ranges, from->sizes[0]);
    return !range || !range->has_example || range->example == fixed;
}

static void report(CheckContext *context, Node *node, Value *operand, const Type *to,
                   const char *effect) {
    g_autoptr(GString) shapes = g_string_new(NULL);
    type_append_shape(shapes, operand->type);
    g_string_append(shapes, operand->type->bounded ? " (upper bounds) into " : " into ");
    type_append_shape(shapes, to);
    Finding *finding =
        check_report(context, SEVERITY_WARNING, node, operand, "%s reshapes %s %s, %s.", node->op,
                     operand->name, shapes->str, effect);
    finding_set_fix(finding, NULL,
                    "Write the target shape with the tensor's own size, or -1, for that "
                    "dim; or make the dim static with the pass set-dim.");
}

static void check_reshape(CheckContext *context, Node *node, Value *operand) {
    const Type *from = operand->type, *to = node_result(node)->type;
    const Ranges *ranges = value_ranges(operand);
    if (from->bounded) {
        if (!to->bounded)
            report(context, node, operand, to,
                   "which is static, so it fails on any smaller tensor");
        return;
    }
    /* What the file says of the result may hide what the arguments do. */
    g_autoptr(Inference) inference = infer_node(node);
    if (inference->status == INFER_OK && inference->types->len &&
        type_has_shape(inference->types->pdata[0]))
        to = inference->types->pdata[0];
    int dim = find_lost_dim(from, to, ranges);
    if (dim < 0 && !fixes_leading_dim(from, to, ranges))
        return;
    g_autofree char *size = sym_to_string(from->sizes[MAX(dim, 0)]);
    g_autofree char *effect =
        dim >= 0
            ? g_strdup_printf("which freezes dim %d: it fails at any other size of %s", dim, size)
            : g_strdup_printf("which freezes dim 0: at any other size of %s, its items are mixed",
                              size);
    report(context, node, operand, to, effect);
}

/* An export that froze a dim has made it static, and keeps only a guard that holds it to a number.
 * A remainder, quotient or difference can be a number while its dims vary. */
static void check_guards(CheckContext *context, const Program *program) {
    for (int i = 0; program->guards && program->guard_conditions && program->guards[i]; i++) {
        const char *equals = g_strrstr(program->guards[i], "== ");
        if (!sym_is(program->guard_conditions[i], 1) || !equals ||
            strpbrk(program->guards[i], "%/-") ||
            !g_ascii_string_to_signed(equals + strlen("== "), 10, 0, G_MAXINT64, NULL, NULL))
            continue;
        finding_set_fix(
            check_report(context, SEVERITY_NOTE, NULL, NULL,
                         "A dim was frozen during export, by the guard %s. A reshape to a fixed "
                         "shape does that, and so does a weight's size.",
                         program->guards[i]),
            NULL,
            "If it is meant to vary, export with Dim.DYNAMIC, which names the line that fixes it.");
    }
}

static bool run(CheckContext *context, Graph *graph, G_GNUC_UNUSED GError **error) {
    if (!graph->owner)
        check_guards(context, graph->program);
    FOR_EACH_NODE(node, graph) {
        if (!node->operands || !node->n_results || !type_is_dynamic(node->operands->value->type))
            continue;
        Value *operand = role_reshape(node);
        if (operand && type_is_dynamic(operand->type) &&
            type_is_empty(operand->type, graph_ranges(graph)) != TRUTH_ALWAYS)
            check_reshape(context, node, operand);
    }
    return true;
}

const Rule frozen_dim_rule = {
    .name = "frozen-dim",
    .summary = "A reshape fixes a dim that is dynamic",
    .run = run,
};
