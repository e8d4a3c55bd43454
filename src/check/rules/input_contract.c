#include "analysis/sizes/demands.h"
#include "check/rules.h"
#include "check/support/offer.h"
#include "ir/edit.h"
#include "ir/journal.h"
#include "ops/propagate.h"
#include "target/executorch/kernel_call.h"

typedef struct {
    CheckContext *context;
    const Program *program;
    GHashTable *bound; /* from each symbol to the size that the offers give it */
} Contract;

static void G_GNUC_PRINTF(4, 5) report(const Contract *contract, const Offer *offer,
                                       Severity severity, const char *format, ...) {
    g_autoptr(GString) text = g_string_new(NULL), fix = g_string_new("Pass a tensor of the shape ");
    const Type *type = offer->input->type;
    int order[MAX_RANK];
    va_list arguments;
    g_string_printf(text, "%s is given as [", offer->input->name);
    layout_append_dims(text, offer->geometry.rank, offer->geometry.sizes);
    g_string_append(text, "], ");
    va_start(arguments, format);
    g_string_append_vprintf(text, format, arguments);
    va_end(arguments);

    type_append_shape(fix, type);
    if (type->bounded)
        g_string_append(fix, " at most");
    if (type_dim_order(type, contract->program->ranges, order))
        order_append_named(g_string_append(fix, ", dense and "), type->rank, order);
    g_string_append(fix, "; or export the model for the tensor that you have.");
    finding_set_fix(check_report(contract->context, severity, NULL, offer->input, "%s.", text->str),
                    NULL, fix->str);
}

static Sym bound_part(Sym part, void *bound) {
    Sym size = g_hash_table_lookup(bound, part);
    return size ? size : part;
}

static Sym evaluate(const Contract *contract, Sym size) {
    return sym_rewrite(size, bound_part, contract->bound);
}

static void check_range(const Contract *contract, const Offer *offer, int dim, Sym symbol,
                        int64_t size) {
    const Range *range = ranges_find(contract->program->ranges, symbol);
    if (!range)
        return;
    g_autoptr(GString) limits = g_string_new(NULL);
    range_append(limits, *range);
    /* PyTorch traces with a least size of 2, and does not hold callers to that. */
    if (size > range->max || size < range->min)
        report(contract, offer,
               size < range->min && range->min <= 2 ? SEVERITY_WARNING : SEVERITY_ERROR,
               "so dim %d makes %s %" G_GINT64_FORMAT ", outside its range %s", dim, symbol->name,
               size, limits->str);
    else if (range->max == RANGE_NO_MAX && range->has_example && size > range->example &&
             check_target(contract->context)->runtime->release)
        report(contract, offer, SEVERITY_WARNING,
               "so dim %d makes %s %" G_GINT64_FORMAT ", above the bound of %" G_GINT64_FORMAT
               " that lowering will silently give it",
               dim, symbol->name, size, range->example);
}

/* Binds the one symbol of a size such as `s0` or `2*s0 + 1`. */
static void solve(const Contract *contract, const Offer *offer, int dim) {
    Sym size = evaluate(contract, offer->input->type->sizes[dim]);
    g_autoptr(GPtrArray) symbols = g_ptr_array_new();
    int64_t solution;
    if (sym_is_dynamic(size))
        sym_collect_symbols(size, symbols);
    if (symbols->len != 1)
        return;
    Sym symbol = symbols->pdata[0], start = sym_substitute(size, symbol, sym_int(0));
    Sym step = sym_exact_div(sym_sub(size, start), symbol);
    if (!sym_as_int(sym_floor_div(sym_sub(sym_int(offer->geometry.sizes[dim]), start), step),
                    &solution))
        return;
    g_hash_table_insert(contract->bound, (void *)symbol, (void *)sym_int(solution));
    check_range(contract, offer, dim, symbol, solution);
}

static void check_bounds(const Contract *contract, const Offer *offer) {
    const Type *type = offer->input->type;
    Sym count = sym_int(1);
    for (int i = 0; i < type->rank; i++)
        count = sym_mul(count, sym_int(offer->geometry.sizes[i]));
    bool fits = sym_is(sym_le(count, type_element_count(type)), 1);
    for (int i = 0; i < type->rank; i++) {
        int64_t bound;
        if (sym_as_int(type->sizes[i], &bound) && offer->geometry.sizes[i] > bound)
            report(contract, offer, SEVERITY_ERROR,
                   "but dim %d has the upper bound %" G_GINT64_FORMAT ". %s", i, bound,
                   fits ? "The runtime checks only the number of elements, so it takes the tensor, "
                          "though "
                          "memory was planned for other sizes"
                        : "The runtime refuses the tensor with error 0x10");
    }
}

static void check_sizes(const Contract *contract, const Offer *offer) {
    const Type *type = offer->input->type;
    for (int i = 0; i < type->rank; i++) {
        int64_t wanted;
        if (!sym_as_int(evaluate(contract, type->sizes[i]), &wanted) ||
            wanted == offer->geometry.sizes[i])
            continue;
        g_autofree char *size = sym_to_string(type->sizes[i]);
        if (sym_is_dynamic(type->sizes[i]))
            report(contract, offer, SEVERITY_ERROR,
                   "but dim %d is %s, which comes to %" G_GINT64_FORMAT " for these inputs", i,
                   size, wanted);
        else
            report(contract, offer, SEVERITY_ERROR, "but dim %d is static, and must be %s", i,
                   size);
    }
}

static bool has_strides(const Geometry *geometry, const int64_t *wanted) {
    bool same = true;
    for (int i = 0; i < geometry->rank; i++) {
        if (geometry->sizes[i] == 0)
            return true;
        same = same && (geometry->sizes[i] == 1 || geometry->strides[i] == wanted[i]);
    }
    return same;
}

static void check_order(const Contract *contract, const Offer *offer) {
    const Geometry *geometry = &offer->geometry;
    int order[MAX_RANK];
    int64_t wanted[MAX_RANK];
    if (!type_dim_order(offer->input->type, contract->program->ranges, order))
        order_contiguous(geometry->rank, order);
    if (!layout_regenerate(geometry->rank, geometry->sizes, order, wanted) ||
        (offer->has_strides ? has_strides(geometry, wanted)
                            : order_is_contiguous(geometry->rank, order)))
        return;
    g_autoptr(GString) demand = g_string_new(NULL), given = g_string_new(NULL);
    order_append_named(demand, geometry->rank, order);
    layout_append_dims(g_string_append(demand, ", with the strides "), geometry->rank, wanted);
    if (!offer->has_strides) {
        report(contract, offer, SEVERITY_NOTE,
               "with no strides, so its order was not checked. It must be %s", demand->str);
        return;
    }
    layout_append_dims(given, geometry->rank, geometry->strides);
    report(contract, offer,
           check_target(contract->context)->will_lower ? SEVERITY_WARNING : SEVERITY_ERROR,
           "with the strides %s, but its dim order must be %s. The runtime does not check this, "
           "and gives wrong numbers",
           given->str, demand->str);
}

static void check_guards(const Contract *contract, const Offer *offer) {
    const Program *program = contract->program;
    for (int i = 0; program->guards && program->guard_conditions && program->guards[i]; i++)
        if (sym_is(evaluate(contract, program->guard_conditions[i]), 0))
            report(contract, offer, SEVERITY_ERROR, "and the inputs break the guard %s",
                   program->guards[i]);
}

/* The offer to blame: the first that gives a size which the condition is about. */
static const Offer *find_concerned(const GPtrArray *offers, Sym condition) {
    for (guint i = 0; i < offers->len; i++) {
        g_autoptr(GPtrArray) symbols = g_ptr_array_new();
        type_collect_symbols(((const Offer *)offers->pdata[i])->input->type, symbols);
        for (guint k = 0; k < symbols->len; k++)
            if (sym_contains(condition, symbols->pdata[k]))
                return offers->pdata[i];
    }
    return offers->pdata[0];
}

/* A run ends at the first that fails. */
static void check_assertions(const Contract *contract, const GPtrArray *offers) {
    g_autoptr(GArray) demands = demands_of(contract->program->graph);
    for (guint i = 0; i < demands->len; i++) {
        const Demand *demand = &g_array_index(demands, Demand, i);
        if (!demand->is_assertion ||
            range_decide(contract->program->ranges, evaluate(contract, demand->condition)) !=
                TRUTH_NEVER)
            continue;
        g_autofree char *text = demand_describe(demand);
        report(contract, find_concerned(offers, demand->condition), SEVERITY_ERROR,
               "but %s, which then cannot hold", text);
        return;
    }
}

static bool is_invalid(const Node *node) {
    g_autoptr(Inference) inference = infer_node(node);
    return inference->status == INFER_INVALID;
}

/* The first node that these sizes make invalid, and its problem, which the caller frees. Inference
 * runs on them in a transaction that is taken back. */
static Node *find_misfit(const Contract *contract, const GPtrArray *offers, char **problem) {
    Graph *graph = contract->program->graph;
    guint mark = journal_begin(graph->model);
    FOR_EACH_PLACEHOLDER(value, graph)
        edit_set_type(value, type_rewrite(value->type, bound_part, contract->bound), false);
    for (guint i = 0; i < offers->len; i++) {
        const Offer *offer = offers->pdata[i];
        Sym sizes[MAX_RANK];
        for (int dim = 0; dim < offer->geometry.rank; dim++)
            sizes[dim] = sym_int(offer->geometry.sizes[dim]);
        edit_set_type(offer->input,
                      type_tensor(offer->input->type->dtype, offer->geometry.rank, sizes), false);
    }
    Node *node = propagate_all(graph->model, PROPAGATE_PROVE, NULL) ? graph->first : NULL;
    while (node && !is_invalid(node))
        node = node->next;
    g_autoptr(Inference) inference = node ? infer_node(node) : NULL;
    *problem = node ? g_strdup(inference->problem) : NULL;
    journal_rollback(graph->model, mark);
    return node && !is_invalid(node) ? node : NULL;
}

/* Where no exporter has turned the operators' needs into guards, the operators are asked. */
static void check_operators(const Contract *contract, const GPtrArray *offers) {
    g_autofree char *problem = NULL;
    Node *node = find_misfit(contract, offers, &problem);
    if (!node)
        return;
    Frozen frozen;
    bool is_baked = frozen_by(node, &frozen) && frozen_batch(node->graph, &frozen);
    g_autoptr(GString) given = g_string_new(NULL);
    for (guint i = 0; i < offers->len; i++) {
        const Offer *offer = offers->pdata[i];
        g_string_append_printf(given, "%s%s as [", i ? ", " : "", offer->input->name);
        layout_append_dims(given, offer->geometry.rank, offer->geometry.sizes);
        g_string_append_c(given, ']');
    }
    finding_set_fix(check_report(contract->context, SEVERITY_ERROR, node, node_result(node),
                                 "Given %s, %s fails: it %s.", given->str, node->op, problem),
                    is_baked ? "detect-dynamic-dims" : NULL,
                    is_baked ? "rewrites the batch size that is baked into it"
                             : "Pass other sizes, or export the model for those that you have.");
}

static bool has_rank(const Offer *offer) {
    return offer->input->type->rank == offer->geometry.rank;
}

static void check_offer(const Contract *contract, const Offer *offer) {
    const Type *type = offer->input->type;
    if (type->rank == RANK_UNKNOWN) {
        report(contract, offer, SEVERITY_NOTE,
               "and was not checked, as the model does not state its shape");
    } else if (!has_rank(offer)) {
        report(contract, offer, SEVERITY_ERROR, "which has rank %d, but the input has rank %d",
               offer->geometry.rank, type->rank);
    } else {
        (type->bounded ? check_bounds : check_sizes)(contract, offer);
        check_order(contract, offer);
    }
}

static bool run(CheckContext *context, Graph *graph, GError **error) {
    if (graph->owner)
        return true;
    g_autoptr(GArray) all = g_array_new(false, false, sizeof(Offer));
    for (char *const *spec = check_inputs(context); *spec; spec++)
        if (!offers_parse(graph->model, *spec, all, error))
            return false;
    g_autoptr(GPtrArray) offers = g_ptr_array_new();
    for (guint i = 0; i < all->len; i++)
        if (g_array_index(all, Offer, i).input->producer->graph == graph)
            g_ptr_array_add(offers, &g_array_index(all, Offer, i));

    g_autoptr(GHashTable) bound = g_hash_table_new(NULL, NULL);
    Contract contract = {context, graph->program, bound};
    for (guint i = 0; i < offers->len; i++) {
        const Offer *offer = offers->pdata[i];
        for (int dim = 0; has_rank(offer) && dim < offer->geometry.rank; dim++)
            solve(&contract, offer, dim);
    }
    for (guint i = 0; i < offers->len; i++)
        check_offer(&contract, offers->pdata[i]);
    if (offers->len) {
        check_guards(&contract, offers->pdata[0]);
        (graph->dialect->only_declares ? check_operators : check_assertions)(&contract, offers);
    }
    return true;
}

const Rule input_contract_rule = {
    .name = "input-contract",
    .summary = "A tensor given with --input breaks the contract of its input",
    .run = run,
};
