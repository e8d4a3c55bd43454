/* What ATen's operators write, draw and alias. Schemas say most of it; the rest depends on
 * arguments, as dropout does on `train`. */
#include "ops/aten/role_families.h"

static bool is_zero(const Arg *arg) {
    double number;
    if (arg && arg->kind == ARG_BOOL)
        return !arg->integer;
    return arg && arg->kind != ARG_VALUE && arg_as_double(arg, &number) && number == 0;
}

static bool is_inference(const Node *node) {
    return is_zero(schema_arg(node, "train")) || is_zero(schema_arg(node, "training"));
}

bool aten_is_idle_dropout(const Node *node) {
    return aten_traits(node)->family == FAMILY_DROPOUT &&
           (is_inference(node) || is_zero(schema_arg(node, "p")));
}

static bool draws_numbers(const Node *node, const AtenTraits *traits) {
    if (traits->family == FAMILY_DROPOUT)
        return !aten_is_idle_dropout(node);
    return (traits->schema->tags & TAG_RANDOM) && !is_inference(node) &&
           !is_zero(schema_arg(node, "dropout_p")) && !is_zero(schema_arg(node, "dropout"));
}

/* A NULL operand stands for any. */
static bool holds(const Arg *arg, const Value *operand) {
    if (arg && arg->kind == ARG_LIST) {
        for (int i = 0; i < arg->list.count; i++) {
            if (holds(&arg->list.items[i], operand))
                return true;
        }
    }
    const Value *value = arg_as_value(arg);
    return value && (!operand || value == operand);
}

bool aten_writes(const Node *node, const Value *operand) {
    const AtenTraits *traits = aten_traits(node);
    if (traits->family == FAMILY_STATISTICS) {
        return !is_inference(node) && !is_zero(schema_arg(node, "use_input_stats")) &&
               (holds(node_arg(node, "running_mean"), operand) ||
                holds(node_arg(node, "running_var"), operand));
    }
    if (!traits->has_written_param || traits->family == FAMILY_IDENTITY ||
        aten_is_idle_dropout(node))
        return false;
    for (int i = 0; i < traits->schema->n_params; i++) {
        const Param *param = &traits->schema->params[i];
        if (param->written && holds(node_arg(node, param->name), operand))
            return true;
    }
    return false;
}

unsigned aten_effects(const Node *node) {
    const AtenTraits *traits = aten_traits(node);
    if (!traits->schema || node->n_bodies > 0)
        return 0;
    unsigned effects = draws_numbers(node, traits) ? EFFECT_RANDOM : 0;
    if (aten_writes(node, NULL))
        return effects | EFFECT_WRITE;
    bool asserts = traits->schema->n_returns == 0 || traits->family == FAMILY_ASSERT;
    return asserts ? effects | EFFECT_ASSERT : effects;
}

bool aten_reshapes_in_place(const Node *node) {
    const AtenTraits *traits = aten_traits(node);
    return traits->schema && (traits->schema->tags & TAG_INPLACE_VIEW) &&
           traits->family != FAMILY_IDENTITY;
}

static Aliasing cast_aliasing(const Node *node, const Value *result, const Value *source) {
    const Arg *copy = schema_arg(node, "copy");
    const Type *from = source->type, *to = result->type;
    if (g_str_has_suffix(aten_traits(node)->stem, "_copy") || (copy && !is_zero(copy)))
        return ALIAS_NONE;
    if (from->dtype == DTYPE_UNKNOWN || to->dtype == DTYPE_UNKNOWN)
        return ALIAS_MAYBE;
    if (from->dtype != to->dtype || g_strcmp0(from->device, to->device) != 0)
        return ALIAS_NONE;
    return arg_is_none(node_arg(node, "memory_format")) ? ALIAS_ALWAYS : ALIAS_BY_STRIDES;
}

/* The operand that shares an alias set with the result. */
static Aliasing annotated_aliasing(const Value *result, const Schema *schema, Value **base) {
    const Node *node = result->producer;
    if (schema->n_returns == 0)
        return ALIAS_NONE;
    const Param *returned = &schema->returns[MIN(result->index, schema->n_returns - 1)];
    for (int i = 0; returned->alias_set && i < schema->n_params; i++) {
        if (schema->params[i].alias_set != returned->alias_set)
            continue;
        const Arg *arg = node_arg(node, schema->params[i].name);
        *base = arg_as_value(arg);
        if (!*base)
            return holds(arg, NULL) ? ALIAS_ANY : ALIAS_NONE;
        return ALIAS_ALWAYS;
    }
    return returned->alias_set || (schema->tags & TAG_MAYBE_ALIASING) ? ALIAS_ANY : ALIAS_NONE;
}

Aliasing aten_alias(const Value *result, Value **base) {
    const Node *node = result->producer;
    const AtenTraits *traits = aten_traits(node);
    if (traits->family == FAMILY_WRAPPER || traits->family == FAMILY_ANY_ALIAS)
        return ALIAS_ANY;
    if (!traits->schema || traits->family == FAMILY_STATISTICS || traits->is_copy)
        return ALIAS_NONE;
    Value *first = arg_as_value(aten_nth_arg(node, 0));
    if (!first || traits->is_in_place)
        return annotated_aliasing(result, traits->schema, base);
    *base = first;
    if (traits->family == FAMILY_CAST)
        return cast_aliasing(node, result, first);
    if (traits->family == FAMILY_DROPOUT)
        return aten_is_idle_dropout(node) ? ALIAS_ALWAYS : ALIAS_NONE;
    if (traits->family == FAMILY_RESHAPE || g_str_equal(traits->stem, "contiguous"))
        return ALIAS_BY_STRIDES;
    /* Autograd allows writes to it that it forbids to its operand, so the two are not the same. */
    if (g_str_equal(traits->stem, "detach"))
        return ALIAS_MAYBE;
    if (traits->family == FAMILY_STRICT_VIEW)
        return ALIAS_ALWAYS;
    *base = NULL;
    return annotated_aliasing(result, traits->schema, base);
}
