#include "pass/dims/free_dims.h"

#include "analysis/liveness.h"
#include "analysis/sizes/rows.h"
#include "base/printable.h"
#include "ir/weights/tensor.h"
#include "ops/build.h"
#include "ops/infer.h"
#include "ops/record.h"
#include "ops/sizing.h"
#include "pass/dims/size_plan.h"
#include "pass/dims/symbols.h"

GPtrArray *free_dims_inputs(const Graph *graph) {
    GPtrArray *inputs = g_ptr_array_new();
    for (const Node *node = graph->first; node->kind == NODE_PLACEHOLDER; node = node->next)
        if (node_result(node)->kind == VALUE_INPUT && node_result(node)->type->rank >= 0)
            g_ptr_array_add(inputs, node_result(node));
    return inputs;
}

Sym free_dims_fresh_symbol(const Program *program, const char *wanted) {
    Sym symbol = sym_symbol(wanted);
    for (int number = 1; symbols_has(program, symbol); number++) {
        g_autofree char *name = g_strdup_printf("%s_%d", wanted, number);
        symbol = sym_symbol(name);
    }
    return symbol;
}

/* Dense, in the order that it had. Dims of size 1 leave that open, so the usual orders go first. */
static void resize_value(Value *value, const Sym *sizes) {
    const Ranges *ranges = value_ranges(value);
    Type draft = *value->type;
    for (int i = 0; i < draft.rank; i++)
        draft.sizes[i] = sizes[i];
    int order[MAX_RANK];
    Layout layout = type_layout(value->type, ranges);
    bool ordered = type_dim_order(value->type, ranges, order);
    if (layout == LAYOUT_CHANNELS_LAST)
        ordered = order_channels_last(draft.rank, order);
    else if (layout == LAYOUT_CONTIGUOUS)
        ordered = ordered && order_is_channels_last(draft.rank, order);
    edit_set_type(value,
                  type_has_strides(value->type)
                      ? type_with_order(&draft, ordered ? order : NULL, ranges)
                      : type_intern(&draft),
                  value->derived);
}

static bool expand_constant(const Resize *resize, GError **error) {
    Value *constant = node_result(resize->node), *slice = constant;
    Node *before = resize->node->graph->output;
    g_autoptr(GPtrArray) uses = g_ptr_array_new();
    FOR_EACH_USE(use, constant) {
        Node *user = node_within(use->node, resize->node->graph);
        before = user->order < before->order ? user : before;
        g_ptr_array_add(uses, use);
    }
    for (int i = 0; i < resize->rank && slice; i++)
        if (resize->wanted[i] != resize->had[i] && !sym_is(resize->had[i], 1))
            slice = build_slice(before, slice, i, 0, 1, error);
    Value *expanded = slice ? sizing_expand(before, slice, resize->wanted, error) : NULL;
    for (guint i = 0; expanded && i < uses->len; i++)
        edit_set_use(uses->pdata[i], expanded);
    return expanded != NULL;
}

static bool carry_out(const Resize *resize, GPtrArray *maybe_dead, GError **error) {
    Node *node = resize->node;
    if (resize->kind == RESIZE_BODY_INPUT) {
        resize_value(node_result(node), resize->wanted);
        return true;
    }
    FOR_EACH_OPERAND(use, node)
        g_ptr_array_add(maybe_dead, use->value->producer);
    g_autoptr(GError) cause = NULL;
    if (resize->kind == RESIZE_CONSTANT ? expand_constant(resize, &cause)
                                        : sizing_set(node, resize->wanted, resize->had, &cause))
        return true;
    return fail(error, "%s (%s) cannot follow: %s", node_name(node), node->op,
                cause ? cause->message : "its sizes do not fit");
}

static bool declare(Program *program, const FreedDim *freed, GPtrArray *symbols, GError **error) {
    int64_t size = freed->input->type->sizes[freed->dim]->number;
    const Range *known = ranges_find(program->ranges, freed->symbol);
    if (known && known->has_example && known->example != size)
        return fail(error,
                    "%s stands for %" G_GINT64_FORMAT ", and dim %d of %s is %" G_GINT64_FORMAT
                    "; choose another name",
                    freed->symbol->name, known->example, freed->dim, freed->input->name, size);
    if (size < freed->min || size > freed->max || freed->min == freed->max || size < 1)
        return fail(
            error,
            "dim %d of %s is %" G_GINT64_FORMAT
            ", so its range has to hold that and at least one more size; change min= or max=",
            freed->dim, freed->input->name, size);
    edit_set_range(
        program, freed->symbol,
        &(Range){known ? known->min : freed->min, known ? known->max : freed->max, true, size});
    if (!g_ptr_array_find(symbols, freed->symbol, NULL))
        g_ptr_array_add(symbols, (gpointer)freed->symbol);
    Type draft = *freed->input->type;
    draft.sizes[freed->dim] = freed->symbol;
    bool has_named_sizes = draft.assumption.kind == ASSUMED_NAME;
    resize_value(freed->input, draft.sizes);
    /* Else sizes that are read from those dims would seem to have changed, and be rewritten. */
    if (has_named_sizes)
        edit_set_type(freed->input, type_with_named_sizes(freed->input->type), false);
    return true;
}

static void note_suspects(PassContext *context, Graph *graph, const GPtrArray *suspects) {
    g_autoptr(GPtrArray) dead = suspects->len > 0 ? liveness_dead_nodes(graph) : NULL;
    g_autoptr(GHashTable) harmless = g_hash_table_new(NULL, NULL);
    for (guint i = 0; dead && i < dead->len; i++)
        g_hash_table_add(harmless, dead->pdata[i]);
    for (guint i = 0; i < suspects->len; i++)
        if (!g_hash_table_contains(harmless, suspects->pdata[i]))
            pass_note(context,
                      "left the first size of %s as it is: it equals the exported size, but no "
                      "shape ties the two",
                      node_name(suspects->pdata[i]));
}

static bool read_lone_number(const Arg *arg, double *number) {
    const Value *value = arg_as_value(arg);
    if (!value)
        return arg->kind != ARG_BOOL && arg_as_double(arg, number);
    /* Exporters cast a number before they use it. */
    if (family_of(value->producer) == FAMILY_CAST)
        value = value->producer->operands->value;
    return value->storage && sym_is(type_element_count(value->type), 1) &&
           tensor_read_doubles(value->type, value->storage, 0, 1, number, NULL);
}

/* Sums and products have a 1 in them for too many other reasons. */
static bool may_hold_size(const Node *node, int64_t size) {
    Math math = family_of(node) == FAMILY_ELEMENTWISE ? record_of(node)->math : MATH_NONE;
    bool divides = math == MATH_DIV || math == MATH_FLOOR_DIV;
    bool counts = divides || (size > 1 && (math == MATH_ADD || math == MATH_SUB ||
                                           math == MATH_MUL || family_of(node) == FAMILY_FILL));
    for (int i = divides && size == 1; counts && i < node->n_args; i++) {
        double number;
        if (read_lone_number(&node->args[i].arg, &number) &&
            (number == (double)size || (math == MATH_MUL && ABS(number * (double)size - 1) < 1e-6)))
            return true;
    }
    return false;
}

/* Python computed `x / len(x)` while it exported, and left only the number. */
static void note_numbers(PassContext *context, Program *program, Sym symbol) {
    enum { MOST_NAMED = 3 };
    int64_t size = range_of(program->ranges, symbol).example;
    g_autoptr(GPtrArray) graphs = graph_with_bodies(program->graph);
    g_autoptr(GString) names = g_string_new(NULL);
    guint count = 0;
    for (guint i = 0; i < graphs->len; i++)
        FOR_EACH_NODE(node, (Graph *)graphs->pdata[i])
            if (may_hold_size(node, size) && count++ < MOST_NAMED)
                g_string_append_printf(names, "%s%s", count > 1 ? ", " : "", node_name(node));
    if (count > MOST_NAMED)
        g_string_append_printf(names, " and %u more", count - MOST_NAMED);
    if (count > 0)
        pass_note(
            context,
            "left the scalar in %s as it is: it matches the exported size of %s, %" G_GINT64_FORMAT
            ", and is wrong at other sizes if it was computed from that",
            names->str, symbol->name, size);
}

static bool carry_through(PassContext *context, Program *program, const GPtrArray *symbols,
                          GError **error) {
    g_autoptr(GPtrArray) suspects = g_ptr_array_new();
    g_autoptr(GArray) resizes = size_plan(program, symbols, suspects, error);
    g_autoptr(GPtrArray) maybe_dead = g_ptr_array_new();
    for (guint i = 0; resizes && i < resizes->len; i++)
        if (!carry_out(&g_array_index(resizes, Resize, i), maybe_dead, error))
            return false;
    for (guint i = 0; i < maybe_dead->len; i++)
        if (((Node *)maybe_dead->pdata[i])->live)
            liveness_sweep(maybe_dead->pdata[i]);
    if (!resizes || !pass_settle(context, NULL, error))
        return false;
    note_suspects(context, program->graph, suspects);
    guint count = 0;
    for (guint i = 0; i < resizes->len; i++)
        count += g_array_index(resizes, Resize, i).kind != RESIZE_BODY_INPUT;
    if (count > 0)
        pass_note(context, "rewrote the sizes baked into %u node%s", count, plural(count));
    for (guint i = 0; i < symbols->len; i++)
        note_numbers(context, program, symbols->pdata[i]);
    for (guint i = 0; i < symbols->len; i++)
        if (range_of(program->ranges, symbols->pdata[i]).example == 1)
            pass_note(context,
                      "%s was exported at 1, so shapes do not always show where it goes; try the "
                      "saved model at another size",
                      ((Sym)symbols->pdata[i])->name);
    return true;
}

bool free_dims(PassContext *context, Graph *graph, const FreedDim *dims, guint count,
               GError **error) {
    g_autoptr(GPtrArray) symbols = g_ptr_array_new();
    if (!pass_settle(context, NULL, error))
        return false;
    for (guint i = 0; i < count; i++)
        if (!declare(graph->program, &dims[i], symbols, error))
            return false;
    if (symbols->len == 0 || carry_through(context, graph->program, symbols, error))
        return true;
    g_prefix_error(error, "cannot make %s dynamic: ",
                   symbols->len == 1 ? ((Sym)symbols->pdata[0])->name : "those dims");
    return false;
}

bool free_dims_again(PassContext *context, Graph *graph, Sym symbol, int64_t baked,
                     GError **error) {
    Program *program = graph->program;
    const Range *stated = ranges_find(program->ranges, symbol);
    Range old = range_of(program->ranges, symbol);
    bool was_stated = stated != NULL;
    g_autoptr(GPtrArray) symbols = g_ptr_array_new();
    g_ptr_array_add(symbols, (gpointer)symbol);
    edit_set_range(program, symbol, &(Range){MAX(old.min, 1), old.max, true, baked});
    if (!carry_through(context, program, symbols, error)) {
        g_prefix_error(error, "cannot free %s: ", symbol->name);
        return false;
    }
    edit_set_range(program, symbol, was_stated ? &old : NULL);
    return pass_settle(context, NULL, error);
}

bool free_dims_check_rows(PassContext *context, const Graph *graph, Sym batch, RowDemand demand,
                          GError **error) {
    /* Another size that may be 1, or an empty batch, leaves shapes in doubt and mixes no rows. */
    g_autoptr(GPtrArray) symbols = g_ptr_array_new();
    FOR_EACH_PLACEHOLDER(input, graph)
        type_collect_symbols(input->type, symbols);
    bool assumes = symbols->len > 1 || range_of(graph_ranges(graph), batch).min < 1;
    guint mark = assumes ? assuming_begin(graph->model) : 0;
    Rows rows = rows_follow(graph, batch);
    if (assumes)
        assuming_end(graph->model, mark);
    if (rows.rounder && !rows.mixer)
        pass_note(context, "%s chooses one scale for all rows, so rounding varies with %s",
                  node_name(rows.rounder), batch->name);
    if (!rows.mixer)
        return true;
    if (demand == ROWS_APART || (demand == ROWS_INDEXED_APART && rows.reads_fixed_places))
        return fail(error,
                    "cannot make %s dynamic: %s (%s) %s, so a row's results may depend on the "
                    "others; if that is meant, add mix_rows=true",
                    batch->name, node_name(rows.mixer), rows.mixer->op, rows.how);
    pass_note(context, "if %s is a batch, its rows are not independent: %s (%s) %s", batch->name,
              node_name(rows.mixer), rows.mixer->op, rows.how);
    return true;
}
