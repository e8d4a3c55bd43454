#include "ops/onnx/rules/rules.h"

static bool is_known(const Node *node) {
    for (int i = 0; i < node->n_args; i++)
        if (node->args[i].arg.kind == ARG_RAW && node->args[i].arg.text[0] == '@')
            return false;
    return schema_of(node) || onnx_callee(node);
}

static bool drops_nothing(const Node *node) {
    g_auto(Site) site = site_open(NULL, node, NULL);
    if (site.opset < 7)
        return site_int(&site, "is_test", 0);
    return !site_arg(&site, "training_mode") || sym_is(site_scalar(&site, "training_mode"), 0);
}

static unsigned own_effects(const Node *node, const Schema *schema) {
    if (!(schema->tags & TAG_RANDOM))
        return 0;
    return family_of(node) == FAMILY_DROPOUT && is_known(node) && drops_nothing(node)
               ? 0
               : EFFECT_RANDOM;
}

/* Those of everything that a function can reach. */
static unsigned function_effects(Program *function) {
    g_autoptr(GPtrArray) graphs = graph_with_bodies(function->graph);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_hash_table_add(seen, function);
    unsigned effects = 0;
    for (guint i = 0; i < graphs->len; i++) {
        FOR_EACH_NODE(node, (Graph *)graphs->pdata[i]) {
            if (node->kind != NODE_OPERATOR)
                continue;
            const Schema *schema = schema_of(node);
            Program *callee = onnx_callee(node);
            if (schema)
                effects |= own_effects(node, schema);
            else if (!callee)
                effects |= EFFECT_UNKNOWN;
            else if (g_hash_table_add(seen, callee))
                g_ptr_array_extend_and_steal(graphs, graph_with_bodies(callee->graph));
        }
    }
    return effects;
}

static unsigned effects(const Node *node) {
    const Schema *schema = schema_of(node);
    return schema ? own_effects(node, schema) : function_effects(onnx_callee(node));
}

static bool is_elementwise(const Node *node) {
    Family family = family_of(node);
    g_auto(Site) site = site_open(NULL, node, NULL);
    if (family == FAMILY_DROPOUT || (family == FAMILY_CAST && site.inputs->len > 1))
        return false;
    /* Scales and bounds do not broadcast as operands do, and nothing did before opset 7. */
    bool takes_parameters =
        family != FAMILY_ELEMENTWISE || has_fact(node, TAKES_PARAMETERS | QUANTIZED);
    for (guint i = 1; i < site.inputs->len; i++) {
        const Type *type = site_input(&site, i);
        bool is_addend = i == 3 && has_fact(node, QUANTIZED) && site.inputs->len > 5;
        if (site.opset < 7 ||
            (takes_parameters && !is_addend && site_value(&site, i) && type->rank))
            return false;
    }
    return true;
}

static bool permute(const Node *node, int rank, int *axes) {
    g_auto(Site) site = site_open(NULL, node, NULL);
    int64_t listed[MAX_CONTENT];
    int count = site_ints(&site, "perm", listed);
    for (int i = 0; i < rank; i++)
        axes[i] = count == rank ? (int)CLAMP(listed[i], -1, MAX_RANK) : rank - 1 - i;
    return count == rank || count == LIST_ABSENT;
}

static bool is_all(const Site *site, const char *name, int64_t number) {
    Content content;
    if (!site_list(site, name, &content))
        return false;
    for (int i = 0; i < content.count; i++)
        if (!sym_is(content.items[i], number))
            return false;
    return true;
}

static Value *arithmetic_noop(const Site *site) {
    if (site->schema->params[0].is_list)
        return site->inputs->len == 1 ? site_value(site, 0) : NULL;
    Math math = record_of(site->node)->math;
    bool adds = math == MATH_ADD || math == MATH_SUB;
    if (!adds && math != MATH_MUL && math != MATH_DIV)
        return math == MATH_POW && is_all(site, "Y", 1) ? site_value(site, 0) : NULL;
    if (is_all(site, "B", !adds))
        return site_value(site, 0);
    bool commutes = math == MATH_ADD || math == MATH_MUL;
    return commutes && is_all(site, "A", !adds) ? site_value(site, 1) : NULL;
}

static bool keeps_values(const Site *site) {
    switch (family_of(site->node)) {
    case FAMILY_IDENTITY:
    case FAMILY_CAST:
    case FAMILY_EXPAND:
    case FAMILY_TILE:
    case FAMILY_SPLIT:
        return true;
    case FAMILY_DROPOUT:
        return drops_nothing(site->node);
    case FAMILY_PAD:
        return is_all(site, "pads", 0);
    case FAMILY_SLICE:
        return !site_arg(site, "steps") || is_all(site, "steps", 1);
    default:
        return false;
    }
}

static Value *noop(const Node *node) {
    g_auto(Site) site = site_open(NULL, node, NULL);
    if (family_of(node) == FAMILY_ELEMENTWISE && site.schema)
        return arithmetic_noop(&site);
    return keeps_values(&site) ? site_value(&site, 0) : NULL;
}

static int queried_axis(const Node *node, int rank) {
    g_auto(Site) site = site_open(NULL, node, NULL);
    if (record_of(node)->variant != OF_DIMS || rank <= 0)
        return -1;
    int start = onnx_clamp_dim(site_int(&site, "start", 0), rank);
    return onnx_clamp_dim(site_int(&site, "end", rank), rank) == start + 1 ? start : -1;
}

/* A Resize takes any order, but one that changes all dims after the first two says which it has. */
static bool resizes_space(const Type *from, const Type *to) {
    if (!type_has_shape(to) || to->rank < 4 || from->rank != to->rank)
        return false;
    for (int i = 0; i < to->rank; i++)
        if ((from->sizes[i] == to->sizes[i]) != (i < 2))
            return false;
    return true;
}

static bool is_channels_first(const Node *node) {
    g_auto(Site) site = site_open(NULL, node, NULL);
    if (family_of(node) == FAMILY_RESIZE)
        return resizes_space(site_input(&site, 0), node->results[0]->type);
    return !site_int(&site, "channels_last", 0);
}

const RoleTable onnx_roles = {
    .is_known = is_known,
    .effects = effects,
    .is_elementwise = is_elementwise,
    .permute = permute,
    .noop = noop,
    .queried_axis = queried_axis,
    .is_channels_first = is_channels_first,
};
