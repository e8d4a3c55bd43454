#include "ops/onnx/rules/rules.h"
#include "ops/role_table.h"

static bool is_op(const Node *node, const char *op) {
    return g_str_has_prefix(node->op, ONNX_PREFIX) &&
           g_str_equal(node->op + strlen(ONNX_PREFIX), op);
}

static bool has_trait(const Node *node, Trait trait) {
    const OnnxRule *rule = onnx_find_rule(node->op);
    return rule && rule->trait == trait;
}

static Value *first_operand(const Node *node) {
    g_autoptr(GPtrArray) inputs = onnx_inputs(node);
    return inputs->len > 0 ? inputs->pdata[0] : NULL;
}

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
    return is_op(node, "Dropout") && is_known(node) && drops_nothing(node) ? 0 : EFFECT_RANDOM;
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
    if (!has_trait(node, TRAIT_ELEMENTWISE))
        return false;
    g_auto(Site) site = site_open(NULL, node, NULL);
    /* Scales and bounds do not broadcast as operands do, and nothing did before opset 7. */
    bool takes_parameters = site_is(&site, "Clip") || strstr(site.op, "Linear");
    for (guint i = 1; i < site.inputs->len; i++) {
        const Type *type = site_input(&site, i);
        bool is_addend = i == 3 && g_str_has_prefix(site.op, "QLinear") && site.inputs->len > 5;
        if (site.opset < 7 ||
            (takes_parameters && !is_addend && site_value(&site, i) && type->rank))
            return false;
    }
    return true;
}

static Value *permute(const Node *node, int *axes) {
    if (!is_op(node, "Transpose"))
        return NULL;
    g_auto(Site) site = site_open(NULL, node, NULL);
    int64_t listed[MAX_CONTENT];
    int count = site_ints(&site, "perm", listed), rank = site_input(&site, 0)->rank;
    if (rank < 0 || (count != rank && count != LIST_ABSENT))
        return NULL;
    for (int i = 0; i < rank; i++)
        axes[i] = count == rank ? (int)CLAMP(listed[i], -1, MAX_RANK) : rank - 1 - i;
    return site_value(&site, 0);
}

static Value *reshape(const Node *node) {
    return has_trait(node, TRAIT_RESHAPE) ? first_operand(node) : NULL;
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
    bool adds = site_is(site, "Add") || site_is(site, "Sub");
    if (!adds && !site_is(site, "Mul") && !site_is(site, "Div"))
        return site_is(site, "Pow") && is_all(site, "Y", 1) ? site_value(site, 0) : NULL;
    if (is_all(site, "B", !adds))
        return site_value(site, 0);
    bool commutes = site_is(site, "Add") || site_is(site, "Mul");
    return commutes && is_all(site, "A", !adds) ? site_value(site, 1) : NULL;
}

static Value *noop(const Node *node) {
    static const char *const keepers[] = {"Identity", "Cast", "CastLike", "Expand", "Tile", NULL};
    static const char *const joiners[] = {"Max", "Mean", "Min", "Sum", NULL};
    if (!g_str_has_prefix(node->op, ONNX_PREFIX))
        return NULL;
    g_auto(Site) site = site_open(NULL, node, NULL);
    bool keeps_values =
        g_strv_contains(keepers, site.op) || site_is(&site, "Split") ||
        (g_strv_contains(joiners, site.op) && site.inputs->len == 1) ||
        (site_is(&site, "Dropout") && drops_nothing(node)) ||
        (site_is(&site, "Pad") && is_all(&site, "pads", 0)) ||
        (site_is(&site, "Slice") && (!site_arg(&site, "steps") || is_all(&site, "steps", 1)));
    return keeps_values ? site_value(&site, 0) : arithmetic_noop(&site);
}

static Value *size_query(const Node *node, int *axis) {
    if (!is_op(node, "Shape") && !is_op(node, "Size"))
        return NULL;
    g_auto(Site) site = site_open(NULL, node, NULL);
    int rank = site_input(&site, 0)->rank;
    if (site_is(&site, "Shape") && rank > 0) {
        int start = onnx_clamp_dim(site_int(&site, "start", 0), rank);
        if (onnx_clamp_dim(site_int(&site, "end", rank), rank) == start + 1)
            *axis = start;
    }
    return site_value(&site, 0);
}

static bool concat(const Node *node, GPtrArray *parts, int64_t *axis) {
    if (!is_op(node, "Concat"))
        return false;
    FOR_EACH_OPERAND(use, node)
        g_ptr_array_add(parts, use->value);
    return arg_as_int(schema_arg(node, "axis"), axis);
}

static bool is_fill(const Node *node) {
    return is_op(node, "ConstantOfShape");
}

/* A Resize takes any order, but one that changes all dims after the first two says which it has. */
static bool resizes_space(const Node *node) {
    const Value *source =
        is_op(node, "Resize") || is_op(node, "Upsample") ? first_operand(node) : NULL;
    const Type *to = node->results[0]->type;
    if (!source || !type_has_shape(to) || to->rank < 4 || source->type->rank != to->rank)
        return false;
    for (int i = 0; i < to->rank; i++)
        if ((source->type->sizes[i] == to->sizes[i]) != (i < 2))
            return false;
    return true;
}

static bool image(const Node *node, ImageRole *role) {
    if (!has_trait(node, TRAIT_IMAGE) && !is_op(node, "BatchNormalization") && !resizes_space(node))
        return false;
    g_auto(Site) site = site_open(NULL, node, NULL);
    int rank = MAX(site_input(&site, 0)->rank, node->results[0]->type->rank);
    if (!site_value(&site, 0) || rank < 3 || site_int(&site, "channels_last", 0))
        return false;
    *role = (ImageRole){.image = site_value(&site, 0), .batched = true, .n_spatial = rank - 2};
    return true;
}

const RoleTable *onnx_role_table(void) {
    static const RoleTable table = {
        .bodies_capture = true,
        .is_known = is_known,
        .effects = effects,
        .is_elementwise = is_elementwise,
        .permute = permute,
        .reshape = reshape,
        .noop = noop,
        .size_query = size_query,
        .concat = concat,
        .is_fill = is_fill,
        .image = image,
    };
    return &table;
}
