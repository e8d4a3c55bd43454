#include "ops/dialect.h"
#include "ops/onnx/rules/rules.h"

/* Runtimes refuse to load a model that breaks these constraints. */
static bool check_dtypes(Site *site) {
    enum { MAX_VARIABLES = 16 };
    Dtype bound[MAX_VARIABLES] = {DTYPE_UNKNOWN};
    for (guint i = 0; i < site->inputs->len; i++) {
        const OnnxConstraint *constraint = onnx_input_constraint(site->schema, i);
        Dtype dtype = site_input(site, i)->dtype;
        if (!constraint || dtype == DTYPE_UNKNOWN)
            continue;
        if (!(constraint->dtypes >> onnx_dtype_code(dtype) & 1))
            return infer_invalid(site->inference, "does not take the %s of %s in opset %d",
                                 dtype_name(dtype), site_value(site, i)->name, site->opset);
        Dtype *shared = &bound[constraint->variable % MAX_VARIABLES];
        if (constraint->variable && *shared && *shared != dtype)
            return infer_invalid(site->inference, "needs operands of one dtype, not %s and %s",
                                 dtype_name(*shared), dtype_name(dtype));
        *shared = dtype;
    }
    return true;
}

/* A result's dtype may come from an attribute. */
static void check_result_dtypes(Site *site) {
    const GPtrArray *types = site->inference->types;
    for (guint i = 0; i < types->len; i++) {
        const OnnxConstraint *constraint = onnx_output_constraint(site->schema, i);
        Dtype dtype = ((const Type *)types->pdata[i])->dtype;
        if (constraint && dtype && !(constraint->dtypes >> onnx_dtype_code(dtype) & 1)) {
            site->inference->rejects_dtype = true;
            infer_invalid(site->inference, "cannot give %s in opset %d", dtype_name(dtype),
                          site->opset);
        }
    }
}

/* A node that is being made gets no optional results. */
static guint count_results(const Site *site) {
    const Schema *schema = site->schema;
    if (site->node->n_results > 0)
        return (guint)site->node->n_results;
    if (!schema || (schema->n_returns > 0 && schema->returns[0].is_list))
        return site->inference->types->len;
    int count = 1;
    while (count < schema->n_returns && !schema->returns[count].optional)
        count++;
    return (guint)count;
}

static void complete_results(Site *site) {
    GPtrArray *types = site->inference->types;
    guint count = count_results(site);
    while (types->len < count) {
        if (site_implied_dtype(site, types->len))
            site_give(site, shape_of_rank(RANK_UNKNOWN));
        else
            infer_result(site->inference, type_unknown());
    }
    g_ptr_array_set_size(types, (int)count);
    for (int i = 0; i < site->node->n_results; i++)
        if (!*site->node->results[i]->name)
            types->pdata[i] = (Type *)type_none();
}

void onnx_infer_in(Inference *inference, Frame *frame) {
    g_auto(Site) site = site_open(inference, inference->node, frame);
    void (*rule)(Site *) = site.schema ? (void (*)(Site *))record_of(site.node)->rule : NULL;
    const Program *function = site.schema ? NULL : onnx_callee(site.node);
    bool is_standard = site.schema && g_str_has_prefix(site.node->op, ONNX_PREFIX);
    if (function) {
        onnx_infer_call(&site, function);
    } else if (is_standard && !check_dtypes(&site)) {
        inference->rejects_dtype = true;
    } else if (!rule) {
        inference->status = INFER_NO_RULE;
        return;
    } else if (!site_has_open_reference(&site)) {
        rule(&site);
    }
    complete_results(&site);
    /* Exporters wrote integer Constants before opset 9 allowed them. */
    if (is_standard && family_of(site.node) != FAMILY_CONSTANT)
        check_result_dtypes(&site);
}

static void infer(Inference *inference) {
    onnx_infer_in(inference, NULL);
}

static const Record records[] = {
#include "ops/onnx/operators.inc"
};

static const OperatorSet operators = {
    records,
    G_N_ELEMENTS(records),
    .find_schema = onnx_find_schema,
    .infer = infer,
    .infer_body_inputs = onnx_infer_body_inputs,
    .roles = &onnx_roles,
    .list_operators = onnx_list_operators,
    .builders = &onnx_builders,
    .sizing = &onnx_sizing,
};

const Dialect onnx_dialect = {"onnx",
                              ONNX_PREFIX,
                              &operators,
                              .bodies_capture = true,
                              .only_tensors = true,
                              .only_declares = true,
                              .default_opset = 18};
