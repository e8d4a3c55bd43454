#include "pass/dims/symbols.h"

#include "analysis/sizes/demands.h"
#include "ops/infer.h"
#include "ops/roles.h"

#define NO_SUCH_SIZE (INT64_C(1) << 40)

static bool mentions(const Type *type, Sym symbol) {
    g_autoptr(GPtrArray) symbols = g_ptr_array_new();
    type_collect_symbols(type, symbols);
    return g_ptr_array_find(symbols, symbol, NULL);
}

bool symbols_has(const Program *program, Sym symbol) {
    for (const Node *node = program->graph->first; node->kind == NODE_PLACEHOLDER;
         node = node->next)
        if (mentions(node_result(node)->type, symbol))
            return true;
    FOR_EACH_OPERAND(use, program->graph->output)
        if (mentions(use->value->type, symbol))
            return true;
    return ranges_find(program->ranges, symbol) != NULL;
}

static int count_guards(const Program *program) {
    return program->guards && program->guard_conditions
               ? (int)g_strv_length((char **)program->guards)
               : 0;
}

static bool replace_in_guards(Program *program, Sym symbol, Sym replacement, GError **error) {
    int count = count_guards(program);
    g_autofree Sym *conditions = g_new0(Sym, count + 1);
    for (int i = 0; i < count; i++) {
        conditions[i] = sym_substitute(program->guard_conditions[i], symbol, replacement);
        if (range_decide(program->ranges, conditions[i]) == TRUTH_NEVER)
            return fail(error, "the guard %s rules that out", program->guards[i]);
    }
    if (count > 0)
        edit_set_guards(program, count, program->guards, conditions);
    return true;
}

static bool replace_in_ranges(Program *program, Sym symbol, Sym replacement, GError **error) {
    g_autoptr(GPtrArray) keys = ranges_keys(program->ranges);
    for (guint i = 0; i < keys->len; i++) {
        Sym old = keys->pdata[i], key = sym_substitute(old, symbol, replacement);
        if (key == old)
            continue;
        Range range = *ranges_find(program->ranges, old), met = range;
        if (!sym_is_dynamic(key) || ranges_find(program->ranges, key)) {
            met = range_of(program->ranges, key);
            met.min = MAX(met.min, range.min);
            met.max = MIN(met.max, range.max);
        }
        /* PyTorch records 2 for "any size", and runs such a program at 1 too. */
        if (met.min > met.max &&
            !(sym_is(replacement, 1) && range_of(program->ranges, symbol).min == 2)) {
            g_autoptr(GString) text = g_string_new(NULL);
            sym_append(text, old);
            range_append(g_string_append(text, " lies in "), range);
            return fail(error, "%s, which rules that out; change its range first", text->str);
        }
        if (sym_is_dynamic(key))
            edit_set_range(program, key, &met);
    }
    for (guint i = 0; i < keys->len; i++)
        if (sym_contains(keys->pdata[i], symbol))
            edit_set_range(program, keys->pdata[i], NULL);
    return true;
}

/* A size that is now a number may be one that an operator refuses. */
static bool still_runs(const Node *node, GError **error) {
    g_autoptr(Inference) inference = infer_node(node);
    return inference->status != INFER_INVALID ||
           fail(error, "%s (%s) %s", node_name(node), node->op, inference->problem);
}

static bool keeps_assertions(const Program *program, Sym symbol, Sym replacement, GError **error) {
    g_autoptr(GArray) demands = demands_of(program->graph);
    for (guint i = 0; i < demands->len; i++) {
        const Demand *demand = &g_array_index(demands, Demand, i);
        Sym condition = sym_substitute(demand->condition, symbol, replacement);
        if (demand->is_assertion && range_decide(program->ranges, condition) == TRUTH_NEVER) {
            g_autofree char *text = demand_describe(demand);
            return fail(error, "%s, which rules that out", text);
        }
    }
    return true;
}

bool symbols_replace(PassContext *context, Program *program, Sym symbol, Sym replacement,
                     GError **error) {
    if (symbol == replacement)
        return true;
    if (!pass_settle(context, NULL, error) ||
        !keeps_assertions(program, symbol, replacement, error) ||
        !replace_in_ranges(program, symbol, replacement, error) ||
        !replace_in_guards(program, symbol, replacement, error))
        return false;
    g_autoptr(GPtrArray) graphs = graph_with_bodies(program->graph), changed = g_ptr_array_new();
    g_autoptr(GHashTable) rewritten = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < graphs->len; i++) {
        FOR_EACH_NODE(node, (Graph *)graphs->pdata[i]) {
            for (int k = 0; k < node->n_results; k++) {
                Value *value = node->results[k];
                if (!g_hash_table_contains(rewritten, value->type))
                    g_hash_table_insert(rewritten, (gpointer)value->type,
                                        (gpointer)type_rewrite(value->type, sym_map_pair,
                                                               (Sym[]){symbol, replacement}));
                const Type *type = g_hash_table_lookup(rewritten, value->type);
                if (type != value->type)
                    g_ptr_array_add(changed, value);
                edit_set_type(value, type, value->derived);
            }
        }
    }
    pass_trust_types(context);
    for (guint i = 0; i < changed->len && !sym_is_dynamic(replacement); i++)
        FOR_EACH_USE(use, (Value *)changed->pdata[i])
            if (!still_runs(use->node, error))
                return false;
    return true;
}

/* What is wrong with a node under the present ranges, or NULL. The caller frees it. */
static char *find_objection(Node *node) {
    g_autoptr(Inference) inference = infer_node(node);
    if (inference->status != INFER_OK)
        return NULL;
    Sym condition = NULL;
    for (guint i = 0; i < inference->assumptions->len && !condition; i++)
        if (!range_holds_at_samples(inference->ranges, inference->assumptions->pdata[i]))
            condition = inference->assumptions->pdata[i];
    for (guint i = 0; i < inference->types->len && i < (guint)node->n_results && !condition; i++) {
        const Type *stored = node->results[i]->type, *inferred = inference->types->pdata[i];
        for (int dim = -1; dim < MIN(stored->rank, inferred->rank) || dim < 0; dim++) {
            Sym same = dim < 0 ? sym_eq(stored->scalar, inferred->scalar)
                               : sym_eq(stored->sizes[dim], inferred->sizes[dim]);
            condition = same && !range_holds_at_samples(inference->ranges, same) ? same : condition;
        }
    }
    if (condition && node->n_bodies == 0 && role_effects(node) & EFFECT_ASSERT)
        return demand_describe(&(Demand){node, condition, true});
    g_autofree char *text = sym_to_string(condition);
    return condition
               ? g_strdup_printf("%s (%s) works only where %s", node_name(node), node->op, text)
               : NULL;
}

/* In the order of the graph. */
static GPtrArray *find_objections(const Program *program, Sym symbol) {
    GPtrArray *objections = g_ptr_array_new_with_free_func(g_free);
    for (int i = 0; i < count_guards(program); i++)
        if (sym_contains(program->guard_conditions[i], symbol) &&
            !range_holds_at_samples(program->ranges, program->guard_conditions[i]))
            g_ptr_array_add(objections, g_strdup_printf("the guard %s does not hold there",
                                                        program->guards[i]));
    g_autoptr(GPtrArray) graphs = graph_with_bodies(program->graph);
    for (guint i = 0; i < graphs->len; i++) {
        FOR_EACH_NODE(node, (Graph *)graphs->pdata[i]) {
            char *objection = node->kind == NODE_OPERATOR ? find_objection(node) : NULL;
            if (objection)
                g_ptr_array_add(objections, objection);
        }
    }
    return objections;
}

/* The range of `2*s0` follows that of s0. */
static void update_derived_ranges(Program *program, Sym symbol) {
    g_autoptr(GPtrArray) keys = ranges_keys(program->ranges);
    for (guint i = 0; i < keys->len; i++) {
        Sym key = keys->pdata[i];
        if (key == symbol || !sym_contains(key, symbol))
            continue;
        edit_set_range(program, key, NULL);
        Range range = range_of(program->ranges, key);
        edit_set_range(program, key, &range);
    }
}

/* An assertion on a size and on data, such as `steps + position <= 32`, fails for some data at any
 * size. It bounds the size where it fails for all. */
static bool check_end(const GArray *demands, Sym symbol, int64_t end, bool above, GError **error) {
    const Demand *tightest = NULL;
    for (guint i = 0; i < demands->len; i++) {
        const Demand *demand = &g_array_index(demands, Demand, i);
        if (!demand->is_assertion || !demand_rules_out(demand, symbol, end, above))
            continue;
        for (int64_t good = above ? -1 : NO_SUCH_SIZE; ABS(end - good) > 1;) {
            int64_t middle = good + (end - good) / 2;
            *(demand_rules_out(demand, symbol, middle, above) ? &end : &good) = middle;
        }
        tightest = demand;
        end += above ? -1 : 1;
    }
    g_autofree char *text = tightest ? demand_describe(tightest) : NULL;
    return !tightest || fail(error, "%s, so %s is at %s %" G_GINT64_FORMAT, text, symbol->name,
                             above ? "most" : "least", end);
}

static bool check_assertions(const Program *program, Sym symbol, Range old, GError **error) {
    g_autoptr(GArray) demands = demands_of(program->graph);
    Range now = range_of(program->ranges, symbol);
    return (now.max == old.max ||
            check_end(demands, symbol, MIN(now.max, NO_SUCH_SIZE), true, error)) &&
           (now.min == old.min || check_end(demands, symbol, now.min, false, error));
}

bool symbols_set_range(Program *program, Sym symbol, int64_t min, int64_t max, GError **error) {
    Range old = range_of(program->ranges, symbol);
    if (min == old.min && max == old.max)
        return true;
    if (min >= max)
        return fail(error, "a range needs at least two sizes; value= fixes a dim at one");
    bool widens = min < old.min || max > old.max;
    g_autoptr(GPtrArray) before = widens ? find_objections(program, symbol) : NULL;
    edit_set_range(program, symbol,
                   &(Range){min, max, old.has_example, CLAMP(old.example, min, max)});
    update_derived_ranges(program, symbol);
    if (!check_assertions(program, symbol, old, error))
        return false;
    g_autoptr(GPtrArray) after = widens ? find_objections(program, symbol) : NULL;
    for (guint i = 0; after && i < after->len; i++)
        if (i >= before->len || !g_str_equal(before->pdata[i], after->pdata[i]))
            return fail(error, "cannot widen %s: %s", symbol->name, (char *)after->pdata[i]);
    return true;
}
