#include "ops/aten/role_families.h"

#include "ops/aten/name.h"

#include <string.h>

static const char *const rows[] = {
#include "ops/aten/role_families.inc"
};

static const char *const family_names[FAMILY_COUNT] = {
    [FAMILY_CONTROL] = "control",
    [FAMILY_WRAPPER] = "wrapper",
    [FAMILY_ASSERT] = "assert",
    [FAMILY_STATISTICS] = "statistics",
    [FAMILY_DROPOUT] = "dropout",
    [FAMILY_CAST] = "cast",
    [FAMILY_IDENTITY] = "identity",
    [FAMILY_SUBSET] = "subset",
    [FAMILY_PAD] = "pad",
    [FAMILY_UNIT_ZERO] = "unit_zero",
    [FAMILY_UNIT_ONE] = "unit_one",
    [FAMILY_ELEMENTWISE] = "elementwise",
    [FAMILY_PERMUTE] = "permute",
    [FAMILY_SWAP] = "swap",
    [FAMILY_REVERSE] = "reverse",
    [FAMILY_SWAP_LAST] = "swap_last",
    [FAMILY_MOVE] = "move",
    [FAMILY_STRICT_VIEW] = "strict_view",
    [FAMILY_RESHAPE] = "reshape",
    [FAMILY_REGROUP] = "regroup",
    [FAMILY_CONCAT] = "concat",
    [FAMILY_FILL] = "fill",
    [FAMILY_SIZE] = "size",
    [FAMILY_STORAGE] = "storage",
    [FAMILY_ANY_ALIAS] = "any_alias",
    [FAMILY_CONVOLUTION] = "convolution",
    [FAMILY_WINDOW] = "window",
    [FAMILY_SAMPLER] = "sampler",
    [FAMILY_SHADER] = "shader",
};

static AtenFamily family_named(const char *name) {
    for (int family = FAMILY_NONE + 1; family < FAMILY_COUNT; family++) {
        if (g_str_equal(family_names[family], name))
            return (AtenFamily)family;
    }
    return FAMILY_NONE;
}

static AtenFamily family_of(const char *stem) {
    static GHashTable *families;
    if (!families) {
        families = g_hash_table_new(g_str_hash, g_str_equal);
        for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
            g_auto(GStrv) words = g_strsplit_set(rows[i], "\t ", -1);
            gpointer family = GINT_TO_POINTER(family_named(words[0]));
            for (char **word = words + 1; *word; word++)
                g_hash_table_insert(families, (gpointer)g_intern_string(*word), family);
        }
    }
    return (AtenFamily)GPOINTER_TO_INT(g_hash_table_lookup(families, stem));
}

static bool family_is_elementwise(AtenFamily family) {
    return family == FAMILY_ELEMENTWISE || family == FAMILY_UNIT_ZERO ||
           family == FAMILY_UNIT_ONE || family == FAMILY_IDENTITY || family == FAMILY_CAST;
}

static AtenTraits *traits_new(const Node *node) {
    AtenTraits *traits = g_new0(AtenTraits, 1);
    const Schema *schema = traits->schema = schema_of(node);
    const AtenName *name = aten_name(node->op);
    const char *dot = strchr(name->base, '.');
    traits->stem = dot ? dot + 1 : name->base;
    traits->family = family_of(traits->stem);
    traits->is_copy = name->is_copy;
    traits->is_in_place = name->in_place;
    bool runs_bodies = traits->family == FAMILY_CONTROL || traits->family == FAMILY_WRAPPER;
    if (runs_bodies ? !g_str_has_prefix(node->op, "higher_order.") : !schema)
        traits->family = FAMILY_NONE;
    if (!schema)
        return traits;
    traits->is_elementwise =
        (schema->tags & TAG_POINTWISE) || family_is_elementwise(traits->family);
    for (int i = 0; i < schema->n_params; i++)
        traits->has_written_param |= schema->params[i].written;
    return traits;
}

const AtenTraits *aten_traits(const Node *node) {
    /* Questions about a node come in runs, so the last answer is kept apart. */
    static GHashTable *by_op;
    static const char *last_op;
    static AtenTraits *last;
    if (node->op == last_op)
        return last;
    if (!by_op)
        by_op = g_hash_table_new(NULL, NULL);
    AtenTraits *traits = g_hash_table_lookup(by_op, node->op);
    if (!traits) {
        traits = traits_new(node);
        g_hash_table_insert(by_op, (gpointer)node->op, traits);
    }
    last_op = node->op;
    last = traits;
    return traits;
}

const Arg *aten_nth_arg(const Node *node, int index) {
    const Schema *schema = aten_traits(node)->schema;
    return schema && index < schema->n_params ? schema_arg(node, schema->params[index].name) : NULL;
}
