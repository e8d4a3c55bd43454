/* Each row of each operators.tsv against what its family needs. */
#include "support/support.h"

#include "ops/aten/aten.h"

static const Dialect *const dialects[] = {&aten_dialect, &onnx_dialect, &xnnpack_dialect,
                                          &tosa_dialect, &vulkan_dialect};

/* Parameters that the family's roles read, of which a schema has to have one. */
static const char *const needed_params[FAMILY_COUNT] = {
    [FAMILY_DROPOUT] = "p ratio",
    [FAMILY_CONCAT] = "dim axis",
    [FAMILY_PAD] = "pad padding pads pre_paddings",
    [FAMILY_SAMPLER] = "grid Grid",
    [FAMILY_EINSUM] = "equation",
    [FAMILY_CONVOLUTION] = "weight weights W w filter",
    [FAMILY_TRANSPOSED_CONVOLUTION] = "weight weights W filter",
    [FAMILY_LINEAR] = "weight weights filter",
    [FAMILY_POOL] = "kernel kernel_size kernel_shape pooling_height parameters",
};

static bool has_param(const Schema *schema, const char *names) {
    g_auto(GStrv) words = g_strsplit(names, " ", -1);
    for (char **word = words; *word; word++)
        if (schema_param(schema, *word))
            return true;
    return false;
}

static const char *what_it_lacks(const Dialect *dialect, const Record *record,
                                 const Schema *schema) {
    Family family = record->family;
    if (family == FAMILY_NONE)
        return "a family";
    if (!schema)
        return family >= FAMILY_CONTROL ? NULL : "a schema";
    bool says_more = record->facts || record->alias || family == FAMILY_ASSERT || record->signature;
    if (dialect->operators->infer && !record->rule && !says_more)
        return "a rule";
    if (needed_params[family] && !has_param(schema, needed_params[family]))
        return needed_params[family];
    bool slides =
        family == FAMILY_POOL || family == FAMILY_ADAPTIVE_POOL || family == FAMILY_RESIZE;
    if (slides && dialect == &aten_dialect && !record->spatial)
        return "spatial=";
    if (family == FAMILY_ARITHMETIC && schema->n_params == 2 && !record->math)
        return "its math";
    if (record->facts & UPDATES_STATISTICS && !has_param(schema, "running_mean"))
        return "running_mean";
    return NULL;
}

/* From each name that a record could have to a schema that it would stand for. */
static GHashTable *index_schemas(const Program *program) {
    GHashTable *schemas = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if (program->graph->dialect != &aten_dialect)
        return schemas;
    g_autoptr(GPtrArray) names = schema_names(program);
    for (guint i = 0; i < names->len; i++) {
        const AtenName *name = aten_name(names->pdata[i]);
        Schema *schema = (Schema *)schema_find(program, names->pdata[i]);
        g_hash_table_insert(schemas, g_strdup(name->base), schema);
        g_hash_table_insert(schemas, g_strjoin(".", name->base, name->overload, NULL), schema);
    }
    return schemas;
}

TEST(each_record_has_what_its_family_needs) {
    g_autoptr(GString) faults = g_string_new(NULL);
    for (size_t d = 0; d < G_N_ELEMENTS(dialects); d++) {
        g_autoptr(Model) model = model_new("test", "text");
        const Program *program = model_add_program(model, "model", dialects[d]);
        const OperatorSet *operators = dialects[d]->operators;
        g_autoptr(GHashTable) by_base = index_schemas(program);
        for (size_t i = 0; i < operators->n_records; i++) {
            const Record *record = &operators->records[i];
            const Schema *schema = schema_find(program, record->name);
            const char *lack = what_it_lacks(
                dialects[d], record, schema ? schema : g_hash_table_lookup(by_base, record->name));
            if (lack)
                g_string_append_printf(faults, "%s needs %s\n", record->name, lack);
            if (record_named(operators, record->name) != record)
                g_string_append_printf(faults, "%s has two rows\n", record->name);
        }
    }
    assert_string_equal(faults->str, "");
}

TEST(an_incomplete_record_is_caught) {
    g_autoptr(Model) model = parse_model("output\n");
    const Schema *relu = schema_find(model_program(model, 0), "aten.relu.default");
    Record record = *record_named(aten_dialect.operators, "aten.relu");
    assert_null(what_it_lacks(&aten_dialect, &record, relu));
    assert_string_equal(what_it_lacks(&aten_dialect, &record, NULL), "a schema");
    record.family = FAMILY_RESIZE;
    assert_string_equal(what_it_lacks(&aten_dialect, &record, relu), "spatial=");
    record.rule = NULL;
    assert_string_equal(what_it_lacks(&aten_dialect, &record, relu), "a rule");
}

TEST(a_family_brings_its_roles) {
    g_autoptr(Model) model = parse_model(
        "input x: f32[2, 3, 4, 5]\n"
        "a = aten._upsample_nearest_exact2d.default(x, [8, 10])\n"
        "b = aten.batch_norm.default(x, none, none, none, none, true, 0.1, 0.001, false)\n"
        "output a, b\n");
    ImageRole role;
    assert_true(role_image(value_named(model, "a")->producer, &role) && role.n_spatial == 2);
    assert_true(role_image(value_named(model, "b")->producer, &role) && role.batched);
}

TEST(a_delegate_has_a_dialect_of_its_own) {
    g_autoptr(Model) model = parse_model(
        "program forward executorch\n"
        "input x: f32[2, 3]\n"
        "y: f32[3, 2] = delegate.XnnpackBackend(inputs: [x], body=graph(inner))\n"
        "graph inner {\n"
        "  input t0: f32[2, 3]{?}\n"
        "  t1: f32[3, 2]{?} = xnnpack.StaticTranspose(num_dims=2, perm=[1, 0], input: t0)\n"
        "  output t1\n"
        "}\n"
        "output y\n");
    const Graph *body = model_find_graph(model, "inner");
    const Node *node = graph_find_node(body, "t1");
    int axes[MAX_RANK];
    assert_ptr_equal(body->dialect, &xnnpack_dialect);
    assert_true(schema_param(schema_of(node), "perm")->is_list && schema_check(node, NULL));
    assert_ptr_equal(role_permute(node, axes), graph_find_value(body, "t0"));
    assert_int_equal(axes[0], 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_record_has_what_its_family_needs),
        cmocka_unit_test(an_incomplete_record_is_caught),
        cmocka_unit_test(a_family_brings_its_roles),
        cmocka_unit_test(a_delegate_has_a_dialect_of_its_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
