/* What ATen's operators write, draw and alias. Schemas say most of it; the rest depends on
 * arguments, as dropout does on `train`. */
#include "ops/aten/aten.h"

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
    return family_of(node) == FAMILY_DROPOUT &&
           (is_inference(node) || is_zero(schema_arg(node, "p")));
}

static bool draws_numbers(const Node *node, const AtenForm *form) {
    if (family_of(node) == FAMILY_DROPOUT)
        return !aten_is_idle_dropout(node);
    return (form->schema->tags & TAG_RANDOM) && !is_inference(node) &&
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
    const AtenForm *form = aten_form(node);
    if (has_fact(node, UPDATES_STATISTICS)) {
        return !is_inference(node) && !is_zero(schema_arg(node, "use_input_stats")) &&
               (holds(node_arg(node, "running_mean"), operand) ||
                holds(node_arg(node, "running_var"), operand));
    }
    if (!form->writes || family_of(node) == FAMILY_IDENTITY || aten_is_idle_dropout(node))
        return false;
    for (int i = 0; i < form->schema->n_params; i++) {
        const Param *param = &form->schema->params[i];
        if (param->written && holds(node_arg(node, param->name), operand))
            return true;
    }
    return false;
}

unsigned aten_effects(const Node *node) {
    const AtenForm *form = aten_form(node);
    if (!form->schema || node->n_bodies > 0)
        return 0;
    unsigned effects = draws_numbers(node, form) ? EFFECT_RANDOM : 0;
    if (aten_writes(node, NULL))
        return effects | EFFECT_WRITE;
    bool asserts = form->schema->n_returns == 0 || family_of(node) == FAMILY_ASSERT;
    return asserts ? effects | EFFECT_ASSERT : effects;
}

bool aten_reshapes_in_place(const Node *node) {
    for (int i = 0; i < node->n_results; i++) {
        const Value *out = aten_destination(node, i);
        if (out && !type_same_shape(out->type, node->results[i]->type, value_ranges(out)))
            return true;
    }
    const AtenForm *form = aten_form(node);
    return form->schema && (form->schema->tags & TAG_INPLACE_VIEW) &&
           family_of(node) != FAMILY_IDENTITY;
}

static Aliasing cast_aliasing(const Node *node, const Value *result, const Value *source) {
    const Arg *copy = schema_arg(node, "copy");
    const Type *from = source->type, *to = result->type;
    bool may_alias = record_of(node)->alias || aten_form(node)->schema->returns[0].alias_set;
    if (!may_alias || (copy && !is_zero(copy)))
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
    const AtenForm *form = aten_form(node);
    const Record *record = record_of(node);
    if (family_of(node) == FAMILY_WRAPPER || record->alias == ALIAS_ANY)
        return ALIAS_ANY;
    if (!form->schema || has_fact(node, UPDATES_STATISTICS) || form->name->is_copy)
        return ALIAS_NONE;
    Value *first = arg_as_value(aten_nth_arg(node, 0));
    if (!first || form->name->in_place || form->first_out >= 0)
        return annotated_aliasing(result, form->schema, base);
    *base = first;
    if (family_of(node) == FAMILY_CAST)
        return cast_aliasing(node, result, first);
    if (family_of(node) == FAMILY_DROPOUT)
        return aten_is_idle_dropout(node) ? ALIAS_ALWAYS : ALIAS_NONE;
    if (family_of(node) == FAMILY_RESHAPE)
        return ALIAS_BY_STRIDES;
    if (record->alias)
        return record->alias;
    if (family_of(node) == FAMILY_VIEW)
        return ALIAS_ALWAYS;
    *base = NULL;
    return annotated_aliasing(result, form->schema, base);
}
