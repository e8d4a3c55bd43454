#include "target/onnxruntime/refusals.h"

#include "base/nearest.h"
#include "base/printable.h"
#include "ops/onnx/signature.h"
#include "ops/record.h"

#define CONVERT "onnx.version_converter"
#define EXPORT_AGAIN "Export the model again, with its exporter's latest release."

static const char *const rows[] = {
#include "target/onnxruntime/support.inc"
};

typedef struct {
    int first, last;
    const char *verdict; /* NULL if there is no such row */
} Row;

static Row find_row(const char *op, int opset) {
    static GHashTable *firsts;
    if (!firsts) {
        firsts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        for (size_t i = G_N_ELEMENTS(rows); i-- > 0;)
            g_hash_table_insert(firsts, g_strndup(rows[i], strcspn(rows[i], "\t")),
                                (gpointer)&rows[i]);
    }
    const char *const *row = g_hash_table_lookup(firsts, op);
    for (; row && row < rows + G_N_ELEMENTS(rows); row++) {
        if (!g_str_has_prefix(*row, op) || (*row)[strlen(op)] != '\t')
            break;
        char *rest = NULL;
        int first = (int)g_ascii_strtoll(*row + strlen(op), &rest, 10);
        int last = (int)g_ascii_strtoll(rest, &rest, 10);
        if (first <= opset && opset <= last)
            return (Row){first, last, rest + 1};
    }
    return (Row){0};
}

static int opset_of(const Node *node) {
    return node->graph->program->opset;
}

static bool is_standard(const Node *node) {
    return g_str_has_prefix(node->op, ONNX_PREFIX);
}

void refusal_clear(Refusal *refusal) {
    g_free(refusal->why);
    g_free(refusal->fix);
}

Refusal onnxruntime_refuses_version(const Model *model) {
    Row opsets = find_row("opset", 1), versions = find_row("ir", 1);
    int opset = model_program(model, 0)->opset;
    if (opset <= opsets.last && model->format_version <= versions.last)
        return (Refusal){0};
    bool is_opset = opset > opsets.last;
    return (Refusal){
        g_strdup_printf("The file has %s %d, and ONNX Runtime %s loads none after %d.",
                        is_opset ? "opset" : "IR version", is_opset ? opset : model->format_version,
                        opsets.verdict, is_opset ? opsets.last : versions.last),
        g_strdup(is_opset ? "Export it for an earlier opset, or use a later runtime."
                          : "Save it with a lower ir_version, or use a later runtime.")};
}

typedef bool (*Fits)(const Schema *schema, const void *data);

/* The opset nearest to the node's own whose schema fits, a later one first; or 0. */
static int find_opset(const Node *node, Fits fits, const void *data) {
    int newest = onnx_newest_opset(), own = MIN(opset_of(node), newest);
    for (int step = 1; is_standard(node) && step < newest; step++) {
        int opset = own + step <= newest ? own + step : newest - step;
        const Schema *schema = onnx_find_schema(&(Program){.opset = opset}, node->op);
        if (schema && (!fits || fits(schema, data)))
            return opset;
    }
    return 0;
}

static Refusal refuse_unknown(const Node *node) {
    int opset = find_opset(node, NULL, NULL);
    if (opset)
        return (Refusal){g_strdup_printf("Opset %d has no %s, which came with opset %d.",
                                         opset_of(node), node->op, opset),
                         g_strdup_printf("Export the model for opset %d or later.", opset)};
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    onnx_list_operators(&(Program){0}, names);
    const char *dot = strrchr(node->op, '.'), *near = nearest_word(node->op, names);
    /* Exporters also put an operator into the wrong domain. */
    for (guint i = 0; dot && i < names->len; i++)
        near = g_str_has_suffix(names->pdata[i], dot) ? names->pdata[i] : near;
    near = g_strcmp0(near, node->op) == 0 ? NULL : near;
    g_autofree char *hint = near ? g_strdup_printf("The nearest name is %s. ", near) : g_strdup("");
    return (Refusal){
        g_strdup_printf("ONNX Runtime has no operator %s, and the file does not define it.",
                        node->op),
        g_strconcat(hint,
                    "If it is an operator of your own, register its library with the session, or "
                    "export it as standard operators.",
                    NULL)};
}

static bool has_attribute(const Schema *schema, const void *name) {
    const Param *param = schema_param(schema, name);
    return param && param->keyword_only;
}

static Refusal refuse_attribute(const Node *node, const Schema *schema, const char *name) {
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (int i = 0; i < schema->n_params; i++)
        if (schema->params[i].keyword_only)
            g_ptr_array_add(names, (char *)schema->params[i].name);
    int opset = find_opset(node, has_attribute, name);
    const char *near = nearest_word(name, names);
    bool is_operand = schema_param(schema, name) != NULL;
    char *fix = opset
                    ? g_strdup_printf("%s opset %d, which has that attribute.",
                                      is_operand ? "Give it as an operand, or export the model for"
                                                 : "Export the model for",
                                      opset)
                : near ? g_strdup_printf("The nearest name is '%s': rename it, or remove it.", near)
                       : g_strdup("Remove the attribute.");
    return (Refusal){
        g_strdup_printf("%s has no attribute '%s' in opset %d.", node->op, name, opset_of(node)),
        fix};
}

/* What only the file understands may be right. Files tell a float from an int. */
static bool has_kind(const Param *param, const Arg *arg) {
    static const ArgKind kinds[] = {[PARAM_INT] = ARG_INT,     [PARAM_DTYPE] = ARG_INT,
                                    [PARAM_FLOAT] = ARG_FLOAT, [PARAM_STRING] = ARG_STRING,
                                    [PARAM_GRAPH] = ARG_GRAPH, [PARAM_TENSOR_LITERAL] = ARG_TENSOR};
    if (param->type == PARAM_ANY || arg->kind == ARG_RAW || arg->kind == ARG_NONE)
        return true;
    if (param->is_list != (arg->kind == ARG_LIST))
        return false;
    if (param->is_list && arg->list.count == 0)
        return true;
    ArgKind kind = param->is_list ? arg->list.items[0].kind : arg->kind;
    return (kind == ARG_DTYPE || kind == ARG_BOOL ? ARG_INT : kind) == kinds[param->type];
}

static char *describe_kind(const Param *param) {
    static const char *const nouns[] = {
        [PARAM_INT] = "whole number", [PARAM_DTYPE] = "whole number",
        [PARAM_FLOAT] = "float",      [PARAM_STRING] = "string",
        [PARAM_GRAPH] = "graph",      [PARAM_TENSOR_LITERAL] = "tensor"};
    return g_strdup_printf(param->is_list ? "a list of %ss" : "a %s", nouns[param->type]);
}

/* Some of the runtime's own operators take any attribute, and it does not say which. */
static bool takes_any_attribute(const Node *node) {
    return !is_standard(node) || g_str_has_suffix(node->op, "LayerNormalization");
}

static Refusal check_attributes(const Node *node, const Schema *schema) {
    for (int i = 0; i < node->n_args; i++) {
        const NamedArg *named = &node->args[i];
        if (!onnx_is_attribute(node, named) || g_str_has_prefix(named->name, "__"))
            continue;
        if (!has_attribute(schema, named->name)) {
            if (!takes_any_attribute(node))
                return refuse_attribute(node, schema, named->name);
        } else if (!has_kind(schema_param(schema, named->name), &named->arg)) {
            g_autofree char *wanted = describe_kind(schema_param(schema, named->name));
            return (Refusal){g_strdup_printf("The attribute '%s' of %s has to be %s.", named->name,
                                             node->op, wanted),
                             g_strdup_printf("Store it as %s.", wanted)};
        }
    }
    for (int i = 0; i < schema->n_params; i++) {
        const Param *param = &schema->params[i];
        if (param->keyword_only && !param->optional && !node_arg(node, param->name))
            return (Refusal){g_strdup_printf("%s needs the attribute '%s', and has none.", node->op,
                                             param->name),
                             g_strdup("Add the attribute, or export the model again.")};
    }
    return (Refusal){0};
}

static bool takes_operands(const Schema *schema, const void *count) {
    return *(const guint *)count == 0 || onnx_input_constraint(schema, *(const guint *)count - 1);
}

static Refusal check_counts(const Node *node, const Schema *schema) {
    g_autoptr(GPtrArray) inputs = onnx_inputs(node);
    for (guint i = 0; i < (guint)schema->n_params && !schema->params[i].keyword_only; i++)
        if (!schema->params[i].optional && (i >= inputs->len || !inputs->pdata[i]))
            return (Refusal){g_strdup_printf("%s needs the operand '%s' in opset %d, and has none.",
                                             node->op, schema->params[i].name, opset_of(node)),
                             g_strdup("Add the operand, or export the model again.")};
    if (!takes_operands(schema, &inputs->len)) {
        int opset = find_opset(node, takes_operands, &inputs->len);
        return (Refusal){
            g_strdup_printf("%s does not take %u operands in opset %d.", node->op, inputs->len,
                            opset_of(node)),
            opset ? g_strdup_printf("Export the model for opset %d, where it does.", opset)
                  : g_strdup(EXPORT_AGAIN)};
    }
    bool fits = node->n_results == 0 || onnx_output_constraint(schema, (guint)node->n_results - 1);
    for (int i = 0; i < schema->n_returns; i++)
        fits &= schema->returns[i].optional ||
                (i < node->n_results && (schema->returns[i].is_list || *node->results[i]->name));
    if (fits)
        return (Refusal){0};
    return (Refusal){g_strdup_printf("%s does not give %d result%s in opset %d.", node->op,
                                     node->n_results, plural(node->n_results), opset_of(node)),
                     g_strdup(EXPORT_AGAIN)};
}

Refusal onnxruntime_refuses_call(const Node *node) {
    Row row = find_row(node->op, is_standard(node) ? opset_of(node) : 1);
    if (g_strcmp0(row.verdict, "own") == 0 || onnx_callee(node))
        return (Refusal){0};
    if (g_strcmp0(row.verdict, "retired") == 0)
        return (Refusal){g_strdup_printf("%s was withdrawn in opset %d, and the file has opset %d.",
                                         node->op, row.first, opset_of(node)),
                         g_strdup_printf("Export the model for opset %d, and then raise that with "
                                         "%s, which replaces the operator.",
                                         row.first - 1, CONVERT)};
    const Schema *schema = schema_of(node);
    if (!schema || g_strcmp0(row.verdict, "absent") == 0)
        return refuse_unknown(node);
    enum { FLOOR_MOD_OF_FLOATS = 28 };
    int64_t layout = 0, fmod = 0;
    if (record_of(node)->math == MATH_MOD && opset_of(node) < FLOOR_MOD_OF_FLOATS &&
        node->operands && dtype_category(node->operands->value->type->dtype) == CATEGORY_FLOAT &&
        arg_as_int(schema_arg(node, "fmod"), &fmod) && !fmod)
        return (Refusal){g_strdup_printf("%s takes floats only with fmod=1 before opset %d.",
                                         node->op, FLOOR_MOD_OF_FLOATS),
                         g_strdup("Compute it as a - b*Floor(a/b), or export for that opset.")};
    if (family_of(node) == FAMILY_RECURRENT && arg_as_int(node_arg(node, "layout"), &layout) &&
        layout)
        return (Refusal){
            g_strdup_printf("ONNX Runtime does not run %s with the batch first.", node->op),
            g_strdup("Use layout=0, between two transposes.")};
    Refusal refusal = check_attributes(node, schema);
    return refusal.why ? refusal : check_counts(node, schema);
}

Refusal onnxruntime_lacks_kernel(const Node *node) {
    enum { OLDEST_WITH_ALL_KERNELS = 7 };
    static const char *const no_kernel_rows[] = {"own", "retired", "absent", NULL};
    Row row = find_row(node->op, is_standard(node) ? opset_of(node) : 1);
    if (!row.verdict || g_strv_contains(no_kernel_rows, row.verdict))
        return (Refusal){0};
    if (g_str_equal(row.verdict, "none"))
        return (Refusal){
            g_strdup_printf("ONNX Runtime has no CPU kernel for %s in opset %d, so the model loads "
                            "only with a provider that has one.",
                            node->op, opset_of(node)),
            g_strdup(opset_of(node) < OLDEST_WITH_ALL_KERNELS
                         ? "Raise the model's opset with " CONVERT "."
                         : "Use such a provider, or export the model for another opset.")};
    g_autoptr(GPtrArray) inputs = onnx_inputs(node);
    char *rest = (char *)row.verdict;
    for (guint i = 0; i < inputs->len && *rest; i++) {
        uint64_t dtypes = g_ascii_strtoull(rest, &rest, 16);
        const Value *value = inputs->pdata[i];
        Dtype dtype = value ? value->type->dtype : DTYPE_UNKNOWN;
        if (dtype && !(dtypes >> onnx_dtype_code(dtype) & 1))
            return (Refusal){
                g_strdup_printf("ONNX Runtime has no CPU kernel for %s on the %s of %s, so the "
                                "model loads only with a provider that has one.",
                                node->op, dtype_name(dtype), value->name),
                g_strdup("Cast the operand to a dtype that has a kernel, and the result back.")};
    }
    return (Refusal){0};
}

static bool takes_dtypes(const Schema *schema, const void *data) {
    const GPtrArray *inputs = data;
    for (guint i = 0; i < inputs->len; i++) {
        const OnnxConstraint *constraint = onnx_input_constraint(schema, i);
        const Value *value = inputs->pdata[i];
        if (value && value->type->dtype &&
            !(constraint && constraint->dtypes >> onnx_dtype_code(value->type->dtype) & 1))
            return false;
    }
    return true;
}

int onnxruntime_opset_for_dtypes(const Node *node) {
    g_autoptr(GPtrArray) inputs = onnx_inputs(node);
    const Schema *schema = schema_of(node);
    int opset =
        schema && !takes_dtypes(schema, inputs) ? find_opset(node, takes_dtypes, inputs) : 0;
    return opset > opset_of(node) ? opset : 0;
}

Truth onnxruntime_runs(const Graph *graph) {
    Truth runs = TRUTH_ALWAYS;
    for (; graph->owner; graph = graph->parent) {
        const Value *condition = arg_as_value(node_arg(graph->owner, "cond"));
        const Arg *first = node_arg(graph->owner, "then_branch");
        if (!first || !condition || condition->type->n_content != 1 ||
            !sym_as_int(condition->type->content[0], NULL))
            runs = TRUTH_MAYBE;
        else if (sym_is(condition->type->content[0], 0) == (first->graph == graph))
            return TRUTH_NEVER;
    }
    return runs;
}
