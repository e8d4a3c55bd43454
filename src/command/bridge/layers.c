#include "command/bridge/layers.h"

#include "base/intern.h"
#include "ops/quantization.h"
#include "ops/record.h"
#include "ops/runtime.h"
#include "target/target.h"
#include <math.h>

enum {
    MOST_GUESSES = 12,   /* for one tensor of a .pte */
    RELATED_DB = 10,     /* below it, a guess is taken for wrong */
    GROSS_DB = 20,       /* below it, two tensors may just be different things */
    CLEARLY_DB = 6,      /* half the error */
    UNKNOWN_BYTES = 4096 /* of a tensor whose size is not known */
};

typedef struct {
    Graph *const *graphs;
    GArray *candidates;
    GHashTable *known;   /* from both ids to a place among the candidates, plus 1 */
    GHashTable *anchors; /* from a node of B to its firm partner */
} Proposer;

static bool is_layer(const Value *value, const Graph *graph) {
    const Node *node = value ? value->producer : NULL;
    const Type *type = value ? type_shown(value->type) : NULL;
    return node && node->kind == NODE_OPERATOR && node->graph == graph && *value->name &&
           !role_is_literal(node) && !runtime_is_planned(node) &&
           (type_is_tensor(type) || type->kind == TYPE_UNKNOWN);
}

static void propose(Proposer *proposer, const Value *a, const Value *b, bool is_firm) {
    if (!is_layer(a, proposer->graphs[0]) || !is_layer(b, proposer->graphs[1]))
        return;
    uint64_t key = (uint64_t)a->id << 32 | b->id;
    guint place = GPOINTER_TO_UINT(g_hash_table_lookup(proposer->known, &key));
    if (!place) {
        g_array_append_vals(proposer->candidates, &(Candidate){{a, b}}, 1);
        place = proposer->candidates->len;
        g_hash_table_insert(proposer->known, g_memdup2(&key, sizeof key), GUINT_TO_POINTER(place));
    }
    g_array_index(proposer->candidates, Candidate, place - 1).is_firm |= is_firm;
}

/* What an operator is called through decomposition and lowering. An interned string. */
static const char *stem_of(const Node *node) {
    Family family = family_of(node);
    if (family == FAMILY_CONVOLUTION || family == FAMILY_TRANSPOSED_CONVOLUTION)
        return intern_text("convolution");
    if (family == FAMILY_BATCH_NORM)
        return intern_text("batch_norm");
    const char *name = node_short_op(node);
    name += strspn(name, "_");
    name += g_str_has_prefix(name, "native_") ? strlen("native_") : 0;
    g_autofree char *stem = g_strdup(name);
    if (g_str_has_suffix(stem, "_copy"))
        stem[strlen(stem) - strlen("_copy")] = '\0';
    else if (g_str_has_suffix(stem, "_"))
        stem[strlen(stem) - 1] = '\0';
    return intern_text(stem);
}

static const Use *next_layer(const Use *use) {
    while (use && use->value->producer->kind == NODE_PLACEHOLDER && value_is_weight(use->value))
        use = use->next_operand;
    return use;
}

static guint count_layers(const Node *node) {
    guint count = 0;
    for (const Use *use = next_layer(node->operands); use; use = next_layer(use->next_operand))
        count++;
    return count;
}

static void propose_nodes(Proposer *proposer, const Node *a, const Node *b, bool is_firm) {
    for (int i = 0; i < MIN(a->n_results, b->n_results); i++) {
        propose(proposer, a->results[i], b->results[i], is_firm);
        /* B's node may have taken in the one that follows A's, as a convolution does a norm. */
        if (a->results[i]->n_uses == 1)
            propose(proposer, node_result(a->results[i]->first_use->node), b->results[i], false);
    }
    if (stem_of(a) != stem_of(b))
        return;
    if (is_firm)
        g_hash_table_insert(proposer->anchors, (void *)b, (void *)a);
    /* What the same operator reads is the same, however it was made. */
    is_firm = is_firm && count_layers(a) == count_layers(b);
    for (const Use *x = next_layer(a->operands), *y = next_layer(b->operands); x && y;
         x = next_layer(x->next_operand), y = next_layer(y->next_operand))
        propose(proposer, x->value, y->value, is_firm);
}

static GHashTable *group_by_stem(const Graph *graph) {
    GHashTable *groups = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    FOR_EACH_NODE(node, graph) {
        if (!is_layer(node_result(node), graph))
            continue;
        void *stem = (void *)stem_of(node);
        if (!g_hash_table_contains(groups, stem))
            g_hash_table_insert(groups, stem, g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(groups, stem), node);
    }
    return groups;
}

static bool may_be_same_size(const Value *a, const Value *b) {
    const Type *x = type_shown(a->type), *y = type_shown(b->type);
    return !type_is_static(x) || !type_is_static(y) || x->bounded || y->bounded ||
           type_element_count(x) == type_element_count(y);
}

/* Where both have as many of an operator, the nth stands for the nth. */
static void propose_by_count(Proposer *proposer, bool is_firm) {
    g_autoptr(GHashTable) first = group_by_stem(proposer->graphs[0]);
    g_autoptr(GHashTable) second = group_by_stem(proposer->graphs[1]);
    FOR_EACH_NODE(node, proposer->graphs[0]) {
        const GPtrArray *a = g_hash_table_lookup(first, stem_of(node));
        const GPtrArray *b = g_hash_table_lookup(second, stem_of(node));
        if (!a || !b || a->pdata[0] != node || a->len != b->len)
            continue;
        bool fit = true;
        for (guint i = 0; i < a->len; i++)
            fit = fit && may_be_same_size(node_result(a->pdata[i]), node_result(b->pdata[i]));
        for (guint i = 0; i < a->len && fit; i++)
            propose_nodes(proposer, a->pdata[i], b->pdata[i], is_firm);
    }
}

static void propose_outputs(Proposer *proposer) {
    const Node *a = proposer->graphs[0]->output, *b = proposer->graphs[1]->output;
    /* From the end, since what a call writes comes first. */
    for (int i = a->n_args - 1, j = b->n_args - 1; i >= 0 && j >= 0; i--, j--)
        if (a->args[i].role == ROLE_USER_OUTPUT && b->args[j].role == ROLE_USER_OUTPUT)
            propose(proposer, arg_as_value(&a->args[i].arg), arg_as_value(&b->args[j].arg),
                    a->n_args == b->n_args && g_str_equal(a->args[i].name, b->args[j].name));
}

static const Node *later(const Node *a, const Node *b) {
    return !a || (b && b->order > a->order) ? b : a;
}

/* Nothing in a .pte says where a tensor came from. So each is tried against those of its size that
 * follow the last anchor, and against those that stand as far through the other graph. */
static void propose_by_size(Proposer *proposer) {
    const Graph *first = proposer->graphs[0], *second = proposer->graphs[1];
    g_autoptr(GPtrArray) operators = g_ptr_array_new();
    FOR_EACH_NODE(node, first)
        if (is_layer(node_result(node), first))
            g_ptr_array_add(operators, node);
    const Node *anchor = NULL;
    guint place = 0;
    FOR_EACH_NODE(node, second) {
        const Node *partner = g_hash_table_lookup(proposer->anchors, node);
        anchor = later(anchor, partner);
        guint middle = (guint)((uint64_t)operators->len * place++ / second->n_nodes);
        for (int i = 0; !partner && i < node->n_results; i++) {
            const Value *b = node->results[i];
            int left = MOST_GUESSES;
            for (const Node *a = anchor ? anchor->next : first->first; a && left; a = a->next)
                if (is_layer(node_result(a), first) && may_be_same_size(node_result(a), b)) {
                    propose(proposer, node_result(a), b, false);
                    left--;
                }
            left = MOST_GUESSES;
            for (guint step = 0; step < 2 * operators->len && left; step++) {
                guint at = step % 2 ? middle - (step / 2) - 1 : middle + (step / 2);
                if (at < operators->len && may_be_same_size(node_result(operators->pdata[at]), b)) {
                    propose(proposer, node_result(operators->pdata[at]), b, false);
                    left--;
                }
            }
        }
    }
}

GArray *layers_propose(Graph *const graphs[SIDE_COUNT], const Match *match) {
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    g_autoptr(GHashTable) anchors = g_hash_table_new(NULL, NULL);
    Proposer proposer = {graphs, g_array_new(FALSE, FALSE, sizeof(Candidate)), known, anchors};
    bool lowered =
        target_of(graphs[0]->program).is_lowered || target_of(graphs[1]->program).is_lowered;
    FOR_EACH_NODE(node, graphs[0]) {
        const Node *partner = match ? match_partner(match, node, SIDE_BEFORE) : NULL;
        if (partner && node->kind == NODE_OPERATOR)
            propose_nodes(&proposer, node, partner, stem_of(node) == stem_of(partner));
        for (int i = 0; i < node->n_results && !lowered; i++)
            propose(&proposer, node->results[i],
                    graph_find_value(graphs[1], node->results[i]->name), false);
    }
    propose_by_count(&proposer, !match);
    propose_outputs(&proposer);
    if (lowered)
        propose_by_size(&proposer);
    return proposer.candidates;
}

static int64_t bytes_of(const Value *value) {
    uint64_t bytes;
    bool known = type_bytes(type_shown(value->type), value_ranges(value), &bytes);
    return known ? (int64_t)MIN(bytes, UINT32_MAX) : UNKNOWN_BYTES;
}

static void request_tensor(Bridge *bridge, const Value *value) {
    Quant quant;
    bool has_scale = quant_of(value, &quant) && quant.scale && quant.zero_point;
    request_begin_object(bridge, NULL);
    request_text(bridge, "name", value->name);
    request_int(bridge, "bytes", bytes_of(value));
    request_text(bridge, "instruction", value->producer->instruction);
    request_int(bridge, "from_end", value->producer->n_results - value->index);
    request_double(bridge, "scale", has_scale ? quant_scale(&quant) : NAN);
    request_double(bridge, "zero_point", has_scale ? (double)quant.zero_point->number : 0);
    request_end_object(bridge);
}

void layers_request_tensors(Bridge *bridge, const GArray *candidates, const Graph *graph,
                            Side side) {
    enum { ALIGNMENT = 64 };
    g_autoptr(GHashTable) wanted = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < candidates->len; i++)
        g_hash_table_add(wanted, (void *)g_array_index(candidates, Candidate, i).values[side]);
    int64_t dump_bytes = 1 << 20;
    request_begin_array(bridge, "tensors");
    FOR_EACH_NODE(node, graph) {
        for (int i = 0; i < node->n_results; i++) {
            if (g_hash_table_contains(wanted, node->results[i]))
                request_tensor(bridge, node->results[i]);
            dump_bytes += bytes_of(node->results[i]) + ALIGNMENT;
        }
        if (runtime_is_delegate(node) || node->kind == NODE_OUTPUT)
            FOR_EACH_OPERAND(use, node)
                dump_bytes += bytes_of(use->value) + ALIGNMENT;
    }
    request_end_array(bridge);
    request_int(bridge, "dump_bytes", dump_bytes);
}

void layers_request_candidates(Bridge *bridge, const GArray *candidates) {
    request_begin_array(bridge, "candidates");
    for (guint i = 0; i < candidates->len; i++) {
        const Value *const *values = g_array_index(candidates, Candidate, i).values;
        request_begin_object(bridge, NULL);
        request_text(bridge, "a", values[0]->name);
        request_text(bridge, "b", values[1]->name);
        /* Else a permutation by the wrong axes would pass. */
        request_bool(bridge, "may_permute",
                     family_of(values[0]->producer) != FAMILY_PERMUTE &&
                         !value_is_output(values[0]));
        request_end_object(bridge);
    }
    request_end_array(bridge);
}

/* Higher is better. One that agrees beats any that does not. */
static double quality(const Gap *gap) {
    double sqnr = isnan(gap->sqnr_db) ? -INFINITY : gap->sqnr_db;
    return CLAMP(sqnr, -1000, 1000) + (gap->same ? 10000 : 0);
}

static bool is_credible(const Candidate *candidate, const Gap *gap) {
    if (!gap->name)
        return false;
    if (gap->fault)
        return candidate->is_firm &&
               stem_of(candidate->values[0]->producer) == stem_of(candidate->values[1]->producer);
    return candidate->is_firm || quality(gap) >= RELATED_DB;
}

/* A guess has to be clearly closer to beat a firm partner, and cannot by being rearranged: that
 * would hide a wrong permutation behind its own operand. Names settle ties. */
static double merit(const Candidate *candidate, const Gap *gap, bool has_firm_rival) {
    if (!candidate->is_firm && gap->arranged && has_firm_rival)
        return -INFINITY;
    return quality(gap) + (candidate->is_firm ? CLEARLY_DB : 0) + (gap->arranged ? 0 : 1) +
           (g_str_equal(gap->values[0]->name, gap->values[1]->name) ? 2 : 0);
}

/* The best partner of each tensor of A, unless that is clearly some other tensor's. */
static void choose_partners(const GArray *candidates, Gap *gaps, const Model *b, Gap **chosen) {
    g_autofree const Gap **owners = g_new0(const Gap *, model_value_limit(b));
    for (guint i = 0; i < candidates->len; i++) {
        const Gap **owner = &owners[gaps[i].values[1]->id];
        if (is_credible(&g_array_index(candidates, Candidate, i), &gaps[i]) &&
            (!*owner || quality(&gaps[i]) > quality(*owner)))
            *owner = &gaps[i];
    }
    for (guint i = 0; i < candidates->len; i++) {
        const Candidate *candidate = &g_array_index(candidates, Candidate, i);
        Gap *gap = &gaps[i], **best = &chosen[gap->values[0]->id];
        if (!is_credible(candidate, gap))
            continue;
        double lead = quality(owners[gap->values[1]->id]) - quality(gap);
        if (candidate->is_firm ? !gap->same && lead > CLEARLY_DB : lead > 0)
            continue;
        const Candidate *rival = *best ? &g_array_index(candidates, Candidate, *best - gaps) : NULL;
        if (!rival ||
            merit(candidate, gap, rival->is_firm) > merit(rival, *best, candidate->is_firm))
            *best = gap;
    }
}

/* Two tensors that are far apart, while all that is made of them agrees, are different things: a
 * rewrite moved a factor or a permutation past them. Returns how many it left out. */
static guint drop_harmless(const Graph *graph, Gap **chosen, bool outputs_agree) {
    g_autofree bool *harms = g_new0(bool, model_node_limit(graph->model));
    guint dropped = 0;
    harms[graph->output->id] = !outputs_agree;
    for (const Node *node = graph->output->previous; node; node = node->previous) {
        harms[node->id] = !outputs_agree && role_may_write(node);
        for (int i = 0; i < node->n_results; i++) {
            const Value *value = node->results[i];
            bool goes_on = !outputs_agree && role_may_write(node);
            FOR_EACH_USE(use, value)
                goes_on = goes_on || harms[node_within(use->node, graph)->id];
            const Gap *gap = chosen[value->id];
            if (gap && !goes_on && quality(gap) < GROSS_DB) {
                chosen[value->id] = NULL;
                dropped++;
            }
            /* One that agrees only once it is permuted may still be so by mistake. */
            harms[node->id] |=
                !chosen[value->id] ? goes_on : !gap->same || (goes_on && gap->arranged);
        }
    }
    return dropped;
}

/* What reaches a tensor from the nearest measured ones before it. */
typedef struct {
    double sqnr_db; /* the lowest */
    bool is_off;
} Inflow;

static void append_in_order(Comparison *comparison, const Graph *graph, Gap **chosen) {
    g_autofree Inflow *flows = g_new0(Inflow, model_value_limit(graph->model));
    FOR_EACH_NODE(node, graph) {
        Inflow in = {INFINITY, false};
        FOR_EACH_OPERAND(use, node)
            in = (Inflow){fmin(in.sqnr_db, flows[use->value->id].sqnr_db),
                          in.is_off || flows[use->value->id].is_off};
        for (int i = 0; i < node->n_results; i++) {
            Gap *gap = chosen[node->results[i]->id];
            flows[node->results[i]->id] = gap ? (Inflow){gap->sqnr_db, !gap->same} : in;
            if (!gap)
                continue;
            gap->fall_db =
                isfinite(in.sqnr_db - gap->sqnr_db) && in.is_off ? in.sqnr_db - gap->sqnr_db : NAN;
            gap->begins = !gap->same && (!in.is_off || in.sqnr_db - gap->sqnr_db >= CLEARLY_DB);
            g_array_append_vals(comparison->layers, gap, 1);
        }
    }
}

void layers_choose(Comparison *comparison, const GArray *candidates, Gap *gaps,
                   bool outputs_agree) {
    if (candidates->len == 0)
        return;
    const Graph *graph = gaps[0].values[0]->producer->graph;
    g_autofree Gap **chosen = g_new0(Gap *, model_value_limit(graph->model));
    choose_partners(candidates, gaps, gaps[0].values[1]->producer->graph->model, chosen);
    guint dropped = drop_harmless(graph, chosen, outputs_agree);
    if (dropped)
        g_ptr_array_add(comparison->notes,
                        g_strdup_printf("left out %u of the layers, which are far apart while all "
                                        "that is made of them agrees",
                                        dropped));
    append_in_order(comparison, graph, chosen);
}
