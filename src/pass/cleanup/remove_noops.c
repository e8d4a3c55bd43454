#include "analysis/layout/strides.h"
#include "analysis/layout/waste.h"
#include "analysis/uniform.h"
#include "ops/record.h"
#include "pass/pass.h"
#include "pass/support/replace.h"

typedef struct {
    Aliases *aliases;
    Value *source;
} Match;

/* Whether broadcasting with `other` leaves the shape of `kept`, even where that is not known. */
static bool keeps_shape(const Value *kept, const Value *other) {
    const Type *a = kept->type, *b = other->type;
    if (b->rank < 0 || (b->rank > 0 && b->rank > a->rank))
        return false;
    for (int i = 1; i <= b->rank; i++) {
        Sym size = b->sizes[b->rank - i];
        if (!sym_is(size, 1) && !range_same(value_ranges(kept), size, a->sizes[a->rank - i]))
            return false;
    }
    return true;
}

static bool could_be_result(const Value *kept, const Value *other, const Value *result) {
    const Type *type = result->type;
    if (type->dtype == DTYPE_UNKNOWN || kept->type->dtype != type->dtype ||
        !type_is_tensor(kept->type) || !type_is_tensor(other->type) || !keeps_shape(kept, other))
        return false;
    return !role_has_strides(result->producer->graph->program) ||
           (type_has_strides(type) && strides_agree(type, kept->type, value_ranges(kept)));
}

/* The number that leaves the other operand as it is, or -1. */
static int neutral_number(Math math, bool is_first) {
    if (math == MATH_ADD || math == MATH_OR || (math == MATH_SUB && !is_first))
        return 0;
    return math == MATH_MUL || math == MATH_AND || (math == MATH_DIV && !is_first) ? 1 : -1;
}

static bool takes_two_tensors(const Node *node) {
    if (node->kind != NODE_OPERATOR || node->n_args != 2 || !record_of(node)->math)
        return false;
    const Use *second = node->operands ? node->operands->next_operand : NULL;
    return second && !second->next_operand && role_is_elementwise(node) && !role_effects(node);
}

/* What it adds a tensor of zeros to, or multiplies by ones; else NULL. */
static Value *beside_neutral(Aliases *aliases, const Node *node) {
    Value *operands[] = {node->operands->value, node->operands->next_operand->value};
    Math math = record_of(node)->math;
    /* On integers, these work on each bit, or give booleans. */
    if ((math == MATH_AND || math == MATH_OR) && node->results[0]->type->dtype != DTYPE_BOOL)
        return NULL;
    for (int i = 0; i < 2; i++) {
        Value *kept = operands[i], *other = operands[1 - i];
        int number = neutral_number(math, i == 1);
        if (number >= 0 && could_be_result(kept, other, node->results[0]) &&
            uniform_is_all(aliases, other, number))
            return kept;
    }
    return NULL;
}

static bool bypass(G_GNUC_UNUSED PassContext *context, Node *site, void *data, GError **error) {
    const Match *match = data;
    return replace_with_equal(match->aliases, node_result(site), match->source, error);
}

static bool run(PassContext *context, Graph *graph, G_GNUC_UNUSED GError **error) {
    g_autoptr(Aliases) aliases = NULL;
    PASS_FOR_EACH_NODE(node, context, graph) {
        Value *source = waste_idle_source(node);
        if (!source && !takes_two_tensors(node))
            continue;
        aliases = aliases ? aliases : aliases_new(graph);
        source = source ? source : beside_neutral(aliases, node);
        if (source)
            pass_rewrite(context, node, bypass, &(Match){aliases, source});
    }
    return true;
}

const Pass remove_noops_pass = {
    .name = "remove-noops",
    .summary = "Remove operators that give back what they were given",
    .visit = VISIT_EVERY_GRAPH,
    .is_cleanup = true,
    .reach = REACH_ALL,
    .run = run,
};
