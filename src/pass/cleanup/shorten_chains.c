/* An operator that can do without the one before it. Only where tensors have no strides: elsewhere
 * these would change strides, or what is a copy. */
#include "analysis/liveness.h"
#include "analysis/uniform.h"
#include "ops/build.h"
#include "ops/record.h"
#include "pass/pass.h"
#include "pass/support/replace.h"

static Value *operand_of(const Value *value) {
    return value->producer->operands->value;
}

static bool read_instead(Use *use, Value *value) {
    Node *former = use->value->producer;
    edit_set_use(use, value);
    liveness_sweep(former);
    return true;
}

/* Between categories, a number that is out of the last dtype's range would fare differently. */
static bool holds_all_of(Dtype wide, Dtype narrow) {
    DtypeCategory category = dtype_category(wide);
    if (category != CATEGORY_INT && category != CATEGORY_FLOAT)
        return false;
    return dtype_bits(wide) >= 16 &&
           (narrow == DTYPE_BOOL ||
            (category == dtype_category(narrow) && dtype_bits(wide) > dtype_bits(narrow) &&
             dtype_bits(narrow) >= (category == CATEGORY_INT ? 8 : 16) &&
             (dtype_is_signed(wide) || !dtype_is_signed(narrow))));
}

static bool skip_widening(Node *cast) {
    const Value *wide = cast->operands->value;
    return family_of(wide->producer) == FAMILY_CAST && wide->producer->operands &&
           dtype_category(node_result(cast)->type->dtype) != CATEGORY_OTHER &&
           holds_all_of(wide->type->dtype, operand_of(wide)->type->dtype) &&
           read_instead(cast->operands, operand_of(wide));
}

static bool flatten_concat(Node *concat, int axis) {
    g_autoptr(GPtrArray) parts = g_ptr_array_new(), inner = g_ptr_array_new();
    FOR_EACH_OPERAND(use, concat) {
        Node *producer = use->value->producer;
        int along;
        if (use->value->n_uses == 1 && producer->graph == concat->graph &&
            role_concat(producer, NULL, &along) && along == axis &&
            role_concat(producer, parts, NULL))
            g_ptr_array_add(inner, producer);
        else
            g_ptr_array_add(parts, use->value);
    }
    if (inner->len > 0)
        build_set_parts(concat, parts);
    for (guint i = 0; i < inner->len; i++)
        liveness_sweep(inner->pdata[i]);
    return inner->len > 0;
}

/* Whether the operands still broadcast to the result's shape, with `narrow` in place of one. */
static bool broadcasts_alike(const Use *replaced, const Value *narrow) {
    const Type *result = node_result(replaced->node)->type;
    for (int i = 1; i <= result->rank; i++) {
        bool is_given = false;
        FOR_EACH_OPERAND(use, replaced->node) {
            const Type *type = (use == replaced ? narrow : use->value)->type;
            is_given = is_given || (i <= type->rank &&
                                    range_same(value_ranges(narrow), type->sizes[type->rank - i],
                                               result->sizes[result->rank - i]));
        }
        if (!is_given)
            return false;
    }
    return result->rank >= 0;
}

static bool skip_expands(Node *node) {
    bool changed = false;
    FOR_EACH_OPERAND(use, node) {
        const Node *expand = use->value->producer;
        if (family_of(expand) == FAMILY_EXPAND && expand->operands &&
            broadcasts_alike(use, operand_of(use->value)))
            changed = read_instead(use, operand_of(use->value));
    }
    return changed;
}

static bool comes_from(const Value *value, Math math) {
    return record_of(value->producer)->math == math && role_is_elementwise(value->producer) &&
           value->producer->operands;
}

static bool swap_branches(Node *where) {
    Use *condition = where->operands, *first = condition->next_operand;
    Use *second = first ? first->next_operand : NULL;
    if (!second || !comes_from(condition->value, MATH_NOT))
        return false;
    Value *kept = first->value;
    edit_set_use(first, second->value);
    edit_set_use(second, kept);
    return read_instead(condition, operand_of(condition->value));
}

/* Exporters compute the zeros that a recurrent layer starts from by itself. */
static bool drop_zero_state(Aliases *aliases, Node *layer, const char *name) {
    const Value *state = arg_as_value(node_arg(layer, name));
    if (!state || !uniform_is_all(aliases, state, 0))
        return false;
    edit_set_arg(layer, name, arg_none());
    liveness_sweep(state->producer);
    return true;
}

static bool shorten(G_GNUC_UNUSED PassContext *context, Node *site, void *aliases, GError **error) {
    Math math = record_of(site)->math;
    Value *operand = site->operands->value;
    int axis;
    if (family_of(site) == FAMILY_CONCAT)
        return role_concat(site, NULL, &axis) && flatten_concat(site, axis);
    if (family_of(site) == FAMILY_RECURRENT)
        return drop_zero_state(aliases, site, "initial_h") ||
               drop_zero_state(aliases, site, "initial_c");
    if (family_of(site) == FAMILY_CAST)
        return skip_widening(site);
    if ((math == MATH_NOT || math == MATH_NEG) && comes_from(operand, math))
        return replace_with_equal(aliases, node_result(site), operand_of(operand), error);
    if ((math == MATH_RELU || math == MATH_ABS) && comes_from(operand, math))
        return read_instead(site->operands, operand_of(operand));
    bool is_swapped = math == MATH_WHERE && swap_branches(site);
    return (site->operands->next_operand && math != MATH_CLAMP && skip_expands(site)) || is_swapped;
}

static bool run(PassContext *context, Graph *graph, G_GNUC_UNUSED GError **error) {
    if (role_has_strides(graph->program))
        return true;
    g_autoptr(Aliases) aliases = aliases_new(graph);
    PASS_FOR_EACH_NODE(node, context, graph) {
        Family family = family_of(node);
        bool may_match =
            node->operands && role_is_known(node) &&
            (family == FAMILY_CONCAT || family == FAMILY_CAST || family == FAMILY_RECURRENT ||
             (record_of(node)->math && !has_fact(node, QUANTIZED) && role_is_elementwise(node)));
        while (may_match && node->live && pass_rewrite(context, node, shorten, aliases))
            continue;
    }
    return true;
}

const Pass shorten_chains_pass = {
    .name = "shorten-chains",
    .summary = "Drop the Cast, Concat, Expand or Not that the next ONNX operator can do without",
    .visit = VISIT_EVERY_GRAPH,
    .is_cleanup = true,
    .run = run,
};
