#include "ops/dialect.h"
#include "ops/onnx/rules/rules.h"

static void add_rules(GHashTable *rules, const OnnxRule *rule) {
    for (; rule->ops; rule++) {
        g_auto(GStrv) names = g_strsplit(rule->ops, " ", -1);
        for (char **name = names; *name; name++) {
            char *op = g_str_has_prefix(*name, "ms.")
                           ? g_strconcat("com.microsoft.", *name + strlen("ms."), NULL)
                           : g_strconcat(ONNX_PREFIX, *name, NULL);
            g_hash_table_insert(rules, op, (OnnxRule *)rule);
        }
    }
}

const OnnxRule *onnx_find_rule(const char *op) {
    static const OnnxRule *const tables[] = {
        onnx_pointwise_rules, onnx_source_rules,    onnx_reshape_rules, onnx_slice_rules,
        onnx_index_rules,     onnx_reduce_rules,    onnx_window_rules,  onnx_image_rules,
        onnx_linear_rules,    onnx_attention_rules, onnx_control_rules, onnx_sequence_rules};
    static GHashTable *rules;
    if (!rules) {
        rules = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
            add_rules(rules, tables[i]);
    }
    return g_hash_table_lookup(rules, op);
}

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
        if (constraint && dtype && !(constraint->dtypes >> onnx_dtype_code(dtype) & 1))
            infer_invalid(site->inference, "cannot give %s in opset %d", dtype_name(dtype),
                          site->opset);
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
    const OnnxRule *rule = site.schema ? onnx_find_rule(site.node->op) : NULL;
    const Program *function = site.schema ? NULL : onnx_callee(site.node);
    bool is_standard = rule && g_str_has_prefix(site.node->op, ONNX_PREFIX);
    if (function) {
        onnx_infer_call(&site, function);
    } else if (!rule) {
        inference->status = INFER_NO_RULE;
        return;
    } else if ((!is_standard || check_dtypes(&site)) && !site_has_open_reference(&site)) {
        rule->infer(&site);
    }
    complete_results(&site);
    /* Exporters wrote integer Constants before opset 9 allowed them. */
    if (is_standard && !site_is(&site, "Constant"))
        check_result_dtypes(&site);
}

static void infer(Inference *inference) {
    onnx_infer_in(inference, NULL);
}

const Dialect onnx_dialect = {
    .find_schema = onnx_find_schema,
    .list_operators = onnx_list_operators,
    .infer = infer,
    .infer_body_inputs = onnx_infer_body_inputs,
};
