/* The roles of ATen's operators. Schemas and records say most; the rest depends on arguments, as
 * dropout does on `train`. */
#include "ops/aten/aten.h"

static bool is_literal_number(const Arg *arg, double wanted) {
    double number;
    if (arg && arg->kind == ARG_BOOL)
        return (double)arg->integer == wanted;
    return arg && arg->kind != ARG_VALUE && arg_as_double(arg, &number) && number == wanted;
}

static bool is_zero(const Arg *arg) {
    return is_literal_number(arg, 0);
}

static bool is_inference(const Node *node) {
    return is_zero(schema_arg(node, "train")) || is_zero(schema_arg(node, "training"));
}

static bool is_idle_dropout(const Node *node) {
    return family_of(node) == FAMILY_DROPOUT &&
           (is_inference(node) || is_zero(schema_arg(node, "p")));
}

static bool draws_numbers(const Node *node, const AtenForm *form) {
    if (family_of(node) == FAMILY_DROPOUT)
        return !is_idle_dropout(node);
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

static bool writes(const Node *node, const Value *operand) {
    const AtenForm *form = aten_form(node);
    if (has_fact(node, UPDATES_STATISTICS)) {
        return !is_inference(node) && !is_zero(schema_arg(node, "use_input_stats")) &&
               (holds(node_arg(node, "running_mean"), operand) ||
                holds(node_arg(node, "running_var"), operand));
    }
    if (!form->writes || family_of(node) == FAMILY_IDENTITY || is_idle_dropout(node))
        return false;
    for (int i = 0; i < form->schema->n_params; i++) {
        const Param *param = &form->schema->params[i];
        if (param->written && holds(node_arg(node, param->name), operand))
            return true;
    }
    return false;
}

static unsigned effects(const Node *node) {
    const AtenForm *form = aten_form(node);
    if (!form->schema || node->n_bodies > 0)
        return 0;
    unsigned own = draws_numbers(node, form) ? EFFECT_RANDOM : 0;
    if (writes(node, NULL))
        return own | EFFECT_WRITE;
    bool asserts = form->schema->n_returns == 0 || family_of(node) == FAMILY_ASSERT;
    return asserts ? own | EFFECT_ASSERT : own;
}

static bool reshapes_in_place(const Node *node) {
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

static Aliasing alias(const Value *result, Value **base) {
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
        return is_idle_dropout(node) ? ALIAS_ALWAYS : ALIAS_NONE;
    if (family_of(node) == FAMILY_RESHAPE)
        return ALIAS_BY_STRIDES;
    if (record->alias)
        return record->alias;
    if (family_of(node) == FAMILY_VIEW)
        return ALIAS_ALWAYS;
    *base = NULL;
    return annotated_aliasing(result, form->schema, base);
}

static bool is_known(const Node *node) {
    return family_of(node) >= FAMILY_CONTROL || (aten_form(node)->schema && node->n_bodies == 0);
}

static bool is_elementwise(const Node *node) {
    Family family = family_of(node);
    if (family == FAMILY_DROPOUT)
        return is_idle_dropout(node);
    /* These take only a dtype from their second tensor, or have tensors for their parameters. */
    bool has_one_source = family >= FAMILY_CAST || has_fact(node, TAKES_PARAMETERS);
    if (has_one_source && node->operands && node->operands->next_operand)
        return false;
    return !(aten_form(node)->schema->tags & TAG_RANDOM);
}

/* Reads a list of axes, or a lone one. Returns how many, or -1. */
static int read_axes(const Arg *arg, int rank, int *axes) {
    int64_t given[MAX_RANK];
    int count = arg_as_ints(arg, given, MAX_RANK);
    for (int i = 0; i < count; i++) {
        if (given[i] < -rank || given[i] >= rank)
            return -1;
        axes[i] = (int)(given[i] < 0 ? given[i] + rank : given[i]);
    }
    return count;
}

static bool swapped_axes(int rank, int a, int b, int *axes) {
    order_contiguous(rank, axes);
    axes[a] = b;
    axes[b] = a;
    return true;
}

static bool moved_axes(int rank, int count, const int *from, const int *to, int *axes) {
    bool moved[MAX_RANK] = {false};
    for (int i = 0; i < rank; i++)
        axes[i] = -1;
    for (int i = 0; i < count; i++) {
        if (moved[from[i]] || axes[to[i]] >= 0)
            return false;
        moved[from[i]] = true;
        axes[to[i]] = from[i];
    }
    for (int i = 0, next = 0; i < rank; i++) {
        while (next < rank && moved[next])
            next++;
        if (axes[i] < 0)
            axes[i] = next++;
    }
    return true;
}

static bool permute(const Node *node, int rank, int *axes) {
    int from[MAX_RANK] = {0}, to[MAX_RANK] = {0}, variant = record_of(node)->variant;
    if (aten_form(node)->name->in_place)
        return false;
    switch (variant) {
    case SWAPS_TWO:
    case MOVES: {
        int count = read_axes(aten_nth_arg(node, 1), rank, from);
        if (count < 1 || read_axes(aten_nth_arg(node, 2), rank, to) != count)
            return false;
        return variant == SWAPS_TWO ? swapped_axes(rank, from[0], to[0], axes)
                                    : moved_axes(rank, count, from, to, axes);
    }
    case SWAPS_LAST:
        return rank >= 2 && swapped_axes(rank, rank - 2, rank - 1, axes);
    case REVERSES:
        for (int i = 0; i < rank; i++)
            axes[i] = rank - 1 - i;
        return true;
    default:
        return read_axes(aten_nth_arg(node, 1), rank, axes) == rank;
    }
}

/* `view.dtype` reinterprets bytes. */
static bool reshapes(const Node *node) {
    return !aten_form(node)->name->in_place && !node_arg(node, "dtype");
}

static bool is_strict_view(const Node *node) {
    return !aten_form(node)->name->is_copy && !node_arg(node, "dtype");
}

static bool pads_nothing(const Node *node) {
    int64_t amounts[2 * MAX_RANK];
    int count = arg_as_ints(aten_nth_arg(node, 1), amounts, 2 * MAX_RANK);
    for (int i = 0; i < count; i++) {
        if (amounts[i] != 0)
            return false;
    }
    return count >= 0;
}

static bool has_neutral_operand(const Node *node) {
    Math math = record_of(node)->math;
    if (math == MATH_ADD || math == MATH_SUB)
        return is_literal_number(aten_nth_arg(node, 1), 0);
    return (math == MATH_MUL || math == MATH_DIV || math == MATH_POW) &&
           is_literal_number(aten_nth_arg(node, 1), 1) &&
           arg_is_none(node_arg(node, "rounding_mode"));
}

static bool keeps_values(const Node *node) {
    switch (family_of(node)) {
    case FAMILY_CAST:
    case FAMILY_IDENTITY:
    /* These pick or repeat elements in order, so the same shape means the same values. */
    case FAMILY_SLICE:
    case FAMILY_EXPAND:
    case FAMILY_TILE:
        return true;
    case FAMILY_DROPOUT:
        return is_idle_dropout(node);
    case FAMILY_PAD:
        return pads_nothing(node);
    case FAMILY_ELEMENTWISE:
        return has_neutral_operand(node);
    default:
        return false;
    }
}

static Value *noop(const Node *node) {
    return keeps_values(node) && !writes(node, NULL) ? first_tensor(node) : NULL;
}

static int queried_axis(const Node *node, int rank) {
    int axes[MAX_RANK] = {0};
    return read_axes(node_arg(node, "dim"), rank, axes) == 1 ? axes[0] : -1;
}

static bool asserts_metadata(const Node *node) {
    return family_of(node) == FAMILY_ASSERT && record_of(node)->variant == OF_METADATA;
}

static Value *dtype_assert(const Node *node) {
    bool is_shapeless = asserts_metadata(node) && arg_is_none(node_arg(node, "size")) &&
                        arg_is_none(node_arg(node, "stride"));
    return is_shapeless ? first_tensor(node) : NULL;
}

static bool reads_storage(const Node *node) {
    if (family_of(node) != FAMILY_VIEW)
        return has_fact(node, READS_STORAGE) ||
               (asserts_metadata(node) && !arg_is_none(node_arg(node, "stride")));
    /* Bytes regrouped into wider or narrower elements have to lie side by side. */
    const Value *source = first_tensor(node), *result = node_result(node);
    return source && result && dtype_bits(source->type->dtype) != dtype_bits(result->type->dtype);
}

const RoleTable aten_roles = {
    .is_known = is_known,
    .effects = effects,
    .writes = writes,
    .reshapes_in_place = reshapes_in_place,
    .alias = alias,
    .is_elementwise = is_elementwise,
    .permute = permute,
    .reshapes = reshapes,
    .is_strict_view = is_strict_view,
    .noop = noop,
    .queried_axis = queried_axis,
    .dtype_assert = dtype_assert,
    .reads_storage = reads_storage,
    .grid_sampler = aten_grid_sampler,
};
