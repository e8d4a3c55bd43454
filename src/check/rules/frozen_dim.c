#include "analysis/sizes/demands.h"
#include "check/rules.h"

#include <string.h>

/* `only_sizes` keeps what demands_only_size said of each symbol. */
static void set_fix(Finding *finding, const Graph *graph, const Frozen *frozen,
                    GHashTable *only_sizes) {
    Sym batch = frozen_batch(graph, frozen);
    int64_t baked = 0;
    if (batch && !g_hash_table_contains(only_sizes, batch))
        g_hash_table_insert(only_sizes, (gpointer)batch,
                            (gpointer)sym_int(demands_only_size(graph->program->graph, batch)));
    bool is_evident = batch && !sym_is(g_hash_table_lookup(only_sizes, batch), 0);
    if (!is_evident && !(batch && !frozen->fails && sym_as_int(frozen->target->sizes[0], &baked))) {
        finding_set_fix(finding, NULL,
                        "Write the target shape with the tensor's own size, or -1, for that "
                        "dim; or make the dim static with the pass set-dim.");
        return;
    }
    g_autofree char *pass = g_strdup_printf("detect-dynamic-dims baked=%" G_GINT64_FORMAT, baked);
    finding_set_fix(finding, is_evident ? "detect-dynamic-dims" : pass,
                    "makes the sizes that were baked in follow the batch");
}

static Finding *report(CheckContext *context, Node *node, const Frozen *frozen) {
    const Type *from = type_shown(frozen->operand->type);
    g_autoptr(GString) text = g_string_new(NULL);
    g_autofree char *size = sym_to_string(from->sizes[frozen->dim]);
    type_append_shape(text, from);
    g_string_append(text, from->bounded ? " (upper bounds) into " : " into ");
    type_append_shape(text, frozen->target);
    if (from->bounded)
        g_string_append(text, ", which is static, so it fails on any smaller tensor");
    else if (frozen->fails)
        g_string_append_printf(text, ", which freezes dim %d: it fails at any other size of %s",
                               frozen->dim, size);
    else
        g_string_append_printf(
            text, ", which freezes dim 0: at any other size of %s, its items are mixed", size);
    return check_report(context, SEVERITY_WARNING, node, frozen->operand, "%s reshapes %s %s.",
                        node->op, frozen->operand->name, text->str);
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
    g_autoptr(GHashTable) only_sizes = g_hash_table_new(NULL, NULL);
    Frozen frozen;
    FOR_EACH_NODE(node, graph)
        if (frozen_by(node, &frozen))
            set_fix(report(context, node, &frozen), graph, &frozen, only_sizes);
    return true;
}

const Rule frozen_dim_rule = {
    .name = "frozen-dim",
    .summary = "A reshape fixes a dim that is dynamic",
    .run = run,
};
