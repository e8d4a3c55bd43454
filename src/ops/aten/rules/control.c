/* Higher-order operators: what goes into their bodies, and what comes out. Their arguments are
 * read by position, since only cond and while_loop have names for them. */
#include "ops/aten/rules/rules.h"

static const Arg *arg_at(const Node *node, int index) {
    const Schema *schema = schema_of(node);
    if (schema)
        return index < schema->n_params ? node_arg(node, schema->params[index].name) : NULL;
    return index < node->n_args ? &node->args[index].arg : NULL;
}

static const Type *type_of(const Arg *arg) {
    const Value *value = arg_as_value(arg);
    if (value)
        return value->type;
    if (arg->kind == ARG_INT || arg->kind == ARG_BOOL || arg->kind == ARG_FLOAT)
        return type_scalar(arg->kind == ARG_INT    ? TYPE_INT
                           : arg->kind == ARG_BOOL ? TYPE_BOOL
                                                   : TYPE_FLOAT,
                           arg_as_sym(arg));
    return arg->kind == ARG_NONE ? type_none() : type_unknown();
}

static void add_types(const Arg *arg, GPtrArray *types) {
    if (arg && arg->kind != ARG_LIST)
        g_ptr_array_add(types, (void *)type_of(arg));
    for (int i = 0; arg && arg->kind == ARG_LIST && i < arg->list.count; i++)
        g_ptr_array_add(types, (void *)type_of(&arg->list.items[i]));
}

static bool has_rank(const Type *type) {
    return type && type_is_tensor(type) && type->rank >= 0;
}

/* A body that is mapped or scanned sees one slice of each of these. */
static void add_slices(const Arg *arg, bool copied, GPtrArray *types) {
    guint first = types->len;
    add_types(arg, types);
    for (guint i = first; i < types->len; i++) {
        const Type *whole = types->pdata[i];
        Type slice = has_rank(whole) ? meta_remove_dim(*whole, 0) : *type_unknown();
        if (copied && has_rank(whole))
            slice = meta_fresh(slice);
        slice.has_order = false;
        types->pdata[i] = (void *)type_intern(&slice);
    }
}

/* A carried number changes from turn to turn, so the body's own symbol for it stands. */
static void add_carried(const Arg *arg, GPtrArray *types) {
    add_types(arg, types);
    for (guint i = 0; i < types->len; i++)
        if (!type_is_tensor(types->pdata[i]))
            types->pdata[i] = NULL;
}

static void add_operands_after_body(const Node *node, GPtrArray *types) {
    bool after = false;
    for (int i = 0; i < node->n_args; i++) {
        const NamedArg *given = &node->args[i];
        if (after && given->arg.kind != ARG_STRING && given->role != ROLE_KEYWORD)
            add_types(&given->arg, types);
        after = after || given->arg.kind == ARG_GRAPH;
    }
}

void control_body_inputs(const Node *owner, G_GNUC_UNUSED const Graph *body, GPtrArray *types) {
    switch (family_of(owner) < FAMILY_CONTROL ? 0 : record_of(owner)->variant) {
    case COND:
        add_types(arg_at(owner, 3), types);
        break;
    case WHILE_LOOP:
        add_carried(arg_at(owner, 2), types);
        add_types(arg_at(owner, 3), types);
        break;
    case CALL:
    case GRAD_REGION:
    case AUTOCAST_REGION:
        add_operands_after_body(owner, types);
        break;
    case MAP:
        add_slices(arg_at(owner, 1), false, types);
        add_types(arg_at(owner, 2), types);
        break;
    case SCAN:
        add_carried(arg_at(owner, 1), types);
        add_slices(arg_at(owner, 2), true, types);
        add_types(arg_at(owner, 3), types);
        break;
    default:
        break;
    }
}

bool control_in_autocast(const Graph *graph) {
    for (; graph->owner; graph = graph->owner->graph)
        if (family_of(graph->owner) == FAMILY_WRAPPER &&
            record_of(graph->owner)->variant == AUTOCAST_REGION)
            return !sym_is(arg_as_sym(arg_at(graph->owner, 2)), 0);
    return false;
}

/* The caller unrefs the array. */
static GPtrArray *outputs_of(Op *op, const Arg *body) {
    GPtrArray *types = g_ptr_array_new();
    if (!body || body->kind != ARG_GRAPH)
        op_give_up(op);
    else
        for (int i = 0; i < body->graph->output->n_args; i++)
            add_types(&body->graph->output->args[i].arg, types);
    return types;
}

/* Where the branches differ in a size or a number, PyTorch makes a new symbol for it. */
static void give_merged(Op *op, int index, const Type *a, const Type *b) {
    if (a == b || a->kind == TYPE_UNKNOWN || b->kind == TYPE_UNKNOWN) {
        infer_result(op->inference, a == b ? a : type_unknown());
    } else if (a->kind != b->kind) {
        infer_invalid(op->inference, "needs the same kind of result from both branches");
    } else if (a->kind != TYPE_TENSOR) {
        infer_result(op->inference, type_scalar(a->kind, op_stored(op, index)->scalar));
    } else if (!has_rank(a) || !has_rank(b)) {
        infer_result(op->inference, type_tensor(a->dtype, RANK_UNKNOWN, NULL));
    } else if (op_need_rank(op, *b, a->rank, a->rank)) {
        Type merged = *a;
        merged.dtype = op_same_dtype(op, a->dtype, b->dtype);
        for (int d = 0; d < a->rank; d++)
            if (a->sizes[d] != b->sizes[d] && !range_same(op->ranges, a->sizes[d], b->sizes[d]))
                merged.sizes[d] = op_data_size(op, index, d);
        op_result(op, meta_like(op, merged));
    }
}

void aten_infer_cond(Op *op) {
    g_autoptr(GPtrArray) when_true = outputs_of(op, arg_at(op->node, 1));
    g_autoptr(GPtrArray) when_false = outputs_of(op, arg_at(op->node, 2));
    if (when_true->len != when_false->len)
        infer_invalid(op->inference, "needs as many results from both branches");
    for (guint i = 0; i < when_true->len && op_ok(op); i++)
        give_merged(op, (int)i, when_true->pdata[i], when_false->pdata[i]);
}

/* Returns how many values the loop carries. */
static guint give_carried(Op *op, const Arg *initial, const GPtrArray *next) {
    g_autoptr(GPtrArray) carried = g_ptr_array_new();
    add_types(initial, carried);
    if (next->len < carried->len)
        infer_invalid(op->inference, "needs its body to return all that it carries");
    for (guint i = 0; i < carried->len && op_ok(op); i++) {
        const Type *type = carried->pdata[i], *after = next->pdata[i];
        if (has_rank(type) && has_rank(after)) {
            op_need_shape(op, *after, type->rank, type->sizes);
            op_same_dtype(op, type->dtype, after->dtype);
        }
        if (has_rank(type))
            op_result(op, meta_clone(op, *type));
        else if (type->kind == TYPE_INT)
            infer_result(op->inference, type_scalar(TYPE_INT, op_stored(op, (int)i)->scalar));
        else
            infer_result(op->inference, type_unknown());
    }
    return carried->len;
}

void aten_infer_while_loop(Op *op) {
    g_autoptr(GPtrArray) next = outputs_of(op, arg_at(op->node, 1));
    give_carried(op, arg_at(op->node, 2), next);
}

void aten_infer_call(Op *op) {
    const Arg body = op->node->n_bodies == 1 ? arg_graph(op->node->bodies[0]) : arg_none();
    g_autoptr(GPtrArray) outputs = outputs_of(op, &body);
    g_ptr_array_extend(op->inference->types, outputs, NULL, NULL);
}

static void give_stacked(Op *op, const Arg *sliced, const GPtrArray *outputs, guint first) {
    g_autoptr(GPtrArray) wholes = g_ptr_array_new();
    add_types(sliced, wholes);
    Sym length = NULL;
    for (guint i = 0; i < wholes->len; i++)
        if (has_rank(wholes->pdata[i]))
            length = infer_equal_sizes(op->inference, length,
                                       ((const Type *)wholes->pdata[i])->sizes[0]);
    for (guint i = first; i < outputs->len; i++) {
        const Type *slice = outputs->pdata[i];
        if (has_rank(slice))
            op_result(op, meta_fresh(meta_insert_dim(op, *slice, 0, length, NULL)));
        else
            infer_result(op->inference, type_unknown());
    }
}

void aten_infer_map(Op *op) {
    g_autoptr(GPtrArray) outputs = outputs_of(op, arg_at(op->node, 0));
    give_stacked(op, arg_at(op->node, 1), outputs, 0);
}

void aten_infer_scan_body(Op *op) {
    g_autoptr(GPtrArray) outputs = outputs_of(op, arg_at(op->node, 0));
    give_stacked(op, arg_at(op->node, 2), outputs, give_carried(op, arg_at(op->node, 1), outputs));
}
