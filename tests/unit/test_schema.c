#include "support/support.h"

#include "ops/aten/name.h"
#include "ops/dialect.h"

static Model *new_model(const Dialect *dialect) {
    Model *model = model_new("test", "text");
    model_add_program(model, "model", dialect);
    return model;
}

static const Schema *find(const Model *model, const char *op) {
    return schema_find(model_program(model, 0), op);
}

static void assert_arg(const Arg *arg, const char *expected) {
    g_autoptr(GString) text = g_string_new(NULL);
    arg_append(text, arg);
    assert_string_equal(text->str, expected);
}

TEST(every_row_parses_and_its_defaults_fit) {
    g_autoptr(Model) model = new_model(&aten_dialect);
    g_autoptr(GPtrArray) names = schema_names(model_program(model, 0));
    assert_true(names->len > 3000);
    for (guint i = 0; i < names->len; i++) {
        const Schema *schema = find(model, names->pdata[i]);
        assert_non_null(schema);
        for (int k = 0; k < schema->n_params; k++) {
            const Param *param = &schema->params[k];
            assert_true(g_ascii_isalpha(param->name[0]) || param->name[0] == '_');
            assert_null(strpbrk(param->name, " ()[]"));
            Arg value = param->default_value;
            g_autoptr(GError) error = NULL;
            if (param->has_default)
                schema_convert(model, schema, param->name, &value, &error);
            assert_no_error(error);
        }
    }
}

TEST(signatures_keep_their_annotations) {
    g_autoptr(Model) model = new_model(&aten_dialect);
    const Schema *add = find(model, "aten.add_.Tensor");
    assert_true(add->params[0].written && add->params[0].alias_set == 'a');
    assert_true(add->params[2].keyword_only && add->returns[0].written);
    assert_true(find(model, "aten.index.Tensor")->params[1].items_optional);
    assert_true(find(model, "aten.split.Tensor")->returns[0].is_list);
    assert_int_equal(find(model, "aten.max.dim")->n_returns, 2);
    assert_int_equal(find(model, "aten._assert_scalar.default")->n_returns, 0);
    assert_int_equal(find(model, "aten.relu.default")->tags, TAG_CORE | TAG_POINTWISE);
    assert_true(find(model, "aten.rand.default")->tags & TAG_RANDOM);
    assert_arg(&schema_param(find(model, "aten.max_pool2d.default"), "dilation")->default_value,
               "[1, 1]");
    assert_arg(&schema_param(find(model, "aten.randperm.default"), "dtype")->default_value,
               "int64");
    assert_null(find(model, "aten.relu"));
    assert_null(find(model, "aten.relu.defaults"));
}

TEST(edge_operators_have_their_own_names) {
    g_autoptr(Model) model = new_model(&edge_dialect);
    assert_string_equal(find(model, "edge.aten.add.Tensor")->name, "edge.aten.add.Tensor");
    g_autoptr(GPtrArray) names = schema_names(model_program(model, 0));
    assert_true(g_ptr_array_find_with_equal_func(names, "edge.aten.add.Tensor", g_str_equal, NULL));
    assert_true(g_ptr_array_find_with_equal_func(names, "operator.add", g_str_equal, NULL));
}

TEST(forms_share_a_base) {
    const char *const rows[][2] = {
        {"edge.aten.permute_copy.default", "aten.permute"},
        {"aten.add_.Tensor", "aten.add"},
        {"aten.__iand__.Tensor", "aten.__and__"},
        {"aten.index_copy_.default", "aten.index_copy"},
        {"aten._to_copy.default", "aten._to_copy"},
        {"aten.copy_.default", "aten.copy"},
        {"operator.and_", "operator.and_"},
        {"aten.", "aten."},
        {"", ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        assert_string_equal(aten_name(rows[i][0])->base, rows[i][1]);
}

TEST(arguments_are_converted) {
    g_autoptr(Model) model = new_model(&aten_dialect);
    const struct {
        const char *op, *name;
        Arg given;
        ArgKind kind;
        const char *text;
    } rows[] = {
        {"aten.conv2d.default", "stride", arg_int(2), ARG_LIST, "[2, 2]"},
        {"aten.flip.default", "dims", arg_float(1), ARG_LIST, "[1]"},
        {"aten.dropout.default", "p", arg_int(1), ARG_FLOAT, "1.0"},
        {"aten.add.Tensor", "other", arg_int(1), ARG_INT, "1"},
        {"aten.to.dtype", "dtype", arg_text(ARG_STRING, "torch.float16"), ARG_DTYPE, "float16"},
        {"aten.clone.default", "memory_format", arg_text(ARG_STRING, "channels_last"),
         ARG_MEMORY_FORMAT, "channels_last"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        Arg arg = rows[i].given;
        assert_true(schema_convert(model, find(model, rows[i].op), rows[i].name, &arg, NULL));
        assert_int_equal(arg.kind, rows[i].kind);
        assert_arg(&arg, rows[i].text);
    }
}

TEST(misfits_are_explained) {
    g_autoptr(Model) model = new_model(&aten_dialect);
    const struct {
        const char *op, *name;
        Arg given;
        const char *message;
    } rows[] = {
        {"aten.clamp.default", "mn", arg_int(0),
         "aten.clamp.default has no argument 'mn' (self, min, max)"},
        {"aten.eq.Tensor", "other", arg_int(1), "'other' takes a tensor, not 1"},
        {"aten.select.int", "dim", arg_float(0.5), "'dim' takes a whole number, not 0.5"},
        {"aten.permute.default", "dims", arg_none(), "takes a list of whole numbers"},
        {"aten.clone.default", "memory_format", arg_text(ARG_STRING, "nhwc"), "channels_last"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        Arg arg = rows[i].given;
        g_autoptr(GError) error = NULL;
        assert_false(schema_convert(model, find(model, rows[i].op), rows[i].name, &arg, &error));
        assert_contains(error->message, rows[i].message);
    }
}

TEST(a_missing_argument_is_named_or_defaulted) {
    g_autoptr(Model) model = parse_model("input x: f32[2]\n"
                                         "y: f32[2] = aten.add.Tensor(x)\n"
                                         "output y\n");
    const Node *add = value_named(model, "y")->producer;
    g_autoptr(GError) error = NULL;
    assert_false(schema_check(add, &error));
    assert_contains(error->message, "needs the argument 'other'");
    assert_arg(schema_arg(add, "alpha"), "1");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_row_parses_and_its_defaults_fit),
        cmocka_unit_test(signatures_keep_their_annotations),
        cmocka_unit_test(edge_operators_have_their_own_names),
        cmocka_unit_test(forms_share_a_base),
        cmocka_unit_test(arguments_are_converted),
        cmocka_unit_test(misfits_are_explained),
        cmocka_unit_test(a_missing_argument_is_named_or_defaulted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
