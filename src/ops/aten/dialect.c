/* Finds a node's record, and derives the other forms of an operator from its functional one. */
#include "ops/aten/rules/rules.h"

static const Record records[] = {
#include "ops/aten/operators.inc"
};

const Record *aten_listed_record(const AtenName *name) {
    g_autofree char *exact = g_strconcat(name->base, ".", name->overload, NULL);
    const Record *record = record_named(aten_dialect.operators, exact);
    return record ? record : record_named(aten_dialect.operators, name->base);
}

static const Record *find_record(const char *op) {
    static const Record tagged = {"", FAMILY_ELEMENTWISE};
    const Schema *schema = aten_find_schema(NULL, op);
    const Record *record = aten_listed_record(aten_name(op));
    if (record)
        return schema || (record->family >= FAMILY_CONTROL && !aten_name(op)->is_edge) ? record
                                                                                       : NULL;
    return schema && schema->tags & TAG_POINTWISE ? &tagged : NULL;
}

static AtenForm *describe(const char *op) {
    AtenForm *found = g_new0(AtenForm, 1);
    const AtenName *name = found->name = aten_name(op);
    const Schema *schema = found->schema = aten_find_schema(NULL, op);
    found->first_out = -1;
    if (!schema)
        return found;
    found->returns_self = name->in_place && schema->n_returns == 1 &&
                          !(schema->tags & TAG_INPLACE_VIEW) &&
                          !g_str_equal(name->base, "aten.set");
    for (int i = schema->n_params - 1; i >= 0; i--) {
        found->writes |= schema->params[i].written;
        if (schema->params[i].written && schema->params[i].keyword_only)
            found->first_out = i;
    }
    if (found->first_out >= 0 && !schema_param(schema, "dtype")) {
        g_autofree char *functional = g_strconcat(name->base, ".default", NULL);
        const Schema *sibling = aten_find_schema(NULL, functional);
        found->hides_dtype = sibling ? schema_param(sibling, "dtype") != NULL
                                     : schema->params[0].type != PARAM_TENSOR;
    }
    return found;
}

const AtenForm *aten_form(const Node *node) {
    static GHashTable *forms;
    if (!forms)
        forms = g_hash_table_new(NULL, NULL);
    AtenForm *found = g_hash_table_lookup(forms, node->op);
    if (!found)
        g_hash_table_insert(forms, (char *)node->op, found = describe(node->op));
    return found;
}

const Arg *aten_nth_arg(const Node *node, int index) {
    const Schema *schema = aten_form(node)->schema;
    return schema && index < schema->n_params ? schema_arg(node, schema->params[index].name) : NULL;
}

Value *aten_destination(const Node *node, int result) {
    int first = aten_form(node)->first_out;
    return first < 0 ? NULL : arg_as_value(aten_nth_arg(node, first + result));
}

static void survey_operands(Op *op) {
    FOR_EACH_OPERAND(use, op->node) {
        op->symbolic = op->symbolic || type_is_dynamic(use->value->type);
        if (!op->device)
            op->device = use->value->type->device;
    }
    const Arg *device = node_arg(op->node, "device");
    if (device && device->kind == ARG_DEVICE)
        op->device = g_str_equal(device->text, "cpu") ? NULL : device->text;
    op->autocast = control_in_autocast(op->node->graph);
}

static void forget_findings(Inference *inference) {
    inference->status = INFER_OK;
    g_clear_pointer(&inference->problem, g_free);
    g_ptr_array_set_size(inference->types, 0);
    g_ptr_array_set_size(inference->assumptions, 0);
}

static void give_unknown_results(const Op *op) {
    const Schema *schema = op->schema;
    int declared = schema ? schema->n_returns : 0;
    bool is_list = declared == 1 && schema->returns[0].is_list;
    int count = is_list ? op->node->n_results : MAX(declared, op->node->n_results);
    for (int i = 0; i < count; i++) {
        int at = is_list ? 0 : i;
        bool is_tensor = at < declared && schema->returns[at].type == PARAM_TENSOR;
        infer_result(op->inference,
                     is_tensor ? type_tensor(DTYPE_UNKNOWN, RANK_UNKNOWN, NULL) : type_unknown());
    }
}

/* The functional rule has checked the operands; the result is the first of them. */
static void return_self(Op *op) {
    GPtrArray *types = op->inference->types;
    const Value *self = arg_as_value(op_arg(op, op_param(op, 0)));
    if (!self) {
        infer_invalid(op->inference, "needs a tensor to write to");
        return;
    }
    const Type *computed = types->len ? types->pdata[0] : type_unknown();
    if (type_is_tensor(computed) && type_is_tensor(self->type) && self->type->rank >= 0)
        op_need_shape(op, *computed, self->type->rank, self->type->sizes);
    g_ptr_array_set_size(types, 0);
    Type result = *self->type;
    result.n_content = 0;
    result.content = NULL;
    infer_result(op->inference, type_intern(&result));
}

/* An out form gives its destination. One of another shape is resized, and then real and fake
 * tensors get different strides. */
static Type written_to(const Op *op, Type computed, const Type *out) {
    computed.dtype = out->dtype;
    if (!type_has_shape(out) || !type_same_shape(out, type_intern(&computed), op->ranges))
        return meta_without_strides(computed);
    computed = *out;
    computed.n_content = 0;
    computed.content = NULL;
    return computed;
}

static void adjust_results(const Op *op, const AtenForm *found) {
    GPtrArray *types = op->inference->types;
    for (guint i = 0; i < types->len; i++) {
        Type result = *(const Type *)types->pdata[i];
        if (result.kind != TYPE_TENSOR || result.rank < 0)
            continue;
        if (found->name->is_copy)
            result = meta_fresh(result);
        const Value *out = aten_destination(op->node, (int)i);
        /* Autocast has rules of its own. */
        if (out)
            result = written_to(op, result, out->type);
        else if (found->hides_dtype ||
                 (op->autocast && dtype_category(result.dtype) == CATEGORY_FLOAT))
            result.dtype = op_stored(op, (int)i)->dtype;
        types->pdata[i] = (void *)type_intern(&result);
    }
}

static void infer(Inference *inference) {
    const AtenForm *found = aten_form(inference->node);
    const Record *record = record_of(inference->node);
    if (!record->rule && !found->returns_self) {
        inference->status = INFER_NO_RULE;
        return;
    }
    Op op = {.inference = inference,
             .node = inference->node,
             .ranges = inference->ranges,
             .schema = found->schema,
             .name = found->name,
             .record = record,
             .variant = record->variant};
    survey_operands(&op);
    if (record->rule)
        ((void (*)(Op *))record->rule)(&op);
    if (op.gave_up)
        forget_findings(inference);
    if (found->returns_self)
        return_self(&op);
    else if (op.gave_up)
        give_unknown_results(&op);
    else if (found->name->is_copy || found->first_out >= 0 || op.autocast)
        adjust_results(&op, found);
    if (inference->status == INFER_INVALID)
        g_ptr_array_set_size(inference->types, 0);
}

static const OperatorSet operators = {
    records,
    G_N_ELEMENTS(records),
    .find_record = find_record,
    .find_schema = aten_find_schema,
    .infer = infer,
    .infer_body_inputs = control_body_inputs,
    .roles = &aten_roles,
    .list_operators = aten_list_operators,
    .builders = &aten_builders,
    .sizing = &aten_sizing,
};

#define STAGE(name)                                                                                \
    { name, "aten.", &operators, .has_overloads = true, .has_strides = true }
const Dialect aten_dialect = STAGE("aten"), edge_dialect = STAGE("edge"),
              executorch_dialect = STAGE("executorch");
