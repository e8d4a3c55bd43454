/* What ONNX's rules refuse, assume and leave unknown. tests/interop holds their shapes against
 * ONNX Runtime. */
#include "support/support.h"

#include "ops/infer.h"
#include "ops/onnx/signature.h"

static Model *parse_body(const char *body) {
    g_autofree char *text = g_strdup_printf("program model onnx opset 18\n"
                                            "input x: f32[n, 6]\n"
                                            "input blind: f32[?, 6]\n"
                                            "%s\noutput y\n",
                                            body);
    return parse_model(text);
}

static void assert_type(const char *body, const char *wanted) {
    g_autoptr(Model) model = parse_body(body);
    g_autofree char *type = type_to_string(value_named(model, "y")->type);
    assert_string_equal(type, wanted);
}

TEST(an_unnamed_dim_stays_unknown) {
    assert_type("y = onnx.Concat([blind, x], axis=0)", "f32[?, 6]");
    assert_type("constant s: i64[1] = [-1]\ny = onnx.Reshape(blind, s)", "f32[?]");
    assert_type("constant s: i64[3] = [0, 2, -1]\ny = onnx.Reshape(blind, s)", "f32[?, 2, 3]");
}

TEST(what_may_be_false_is_only_shown) {
    assert_type("input z: f32[m, 6]\ny = onnx.Add(x, z)", "f32[~n, 6]");
    assert_type("input z: f32[4, 6]\ny = onnx.Add(x, z)", "f32[4, 6]");
    assert_type("input z: f32[n + 1]\ny = onnx.Relu(z)", "f32[~1 + n]");
    assert_type("input k: i64[2]\ny: f32[n, 6] = onnx.Tile(x, k)", "f32[~n, ~6]");
    assert_type("constant s: i64[1]{default=true} = [-1]\ny = onnx.Reshape(x, s)", "f32[~6*n]");
    const char *back = "t = onnx.Transpose(x)\ns = onnx.Shape(x)\ny = onnx.Reshape(t, s%s)";
    g_autofree char *copies = g_strdup_printf(back, ""),
                    *exact = g_strdup_printf(back, ", allowzero=1");
    assert_type(copies, "f32[~n, 6]");
    assert_type(exact, "f32[n, 6]");
}

/* As ONNX Runtime 1.32 does it. */
TEST(a_pool_takes_an_operand_that_is_smaller_than_its_kernel) {
    const char *pool = "input z: f32[1, 1, %s]\ny = onnx.MaxPool(z, kernel_shape=[3], strides=[2])";
    static const char *const cases[][2] = {
        {"1", "f32[1, 1, 0]"}, {"2", "f32[1, 1, 1]"}, {"m", "f32[1, 1, ~max(1, (m - 1)//2)]"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *body = g_strdup_printf(pool, cases[i][0]);
        assert_type(body, cases[i][1]);
    }
}

TEST(two_sizes_are_the_same_only_by_proof) {
    static const struct {
        const char *a, *b;
        bool same;
    } cases[] = {{"n//2 + (n + 1)//2", "n", true},
                 {"min(n, 200000)", "n", false},
                 {"(n + 1)//4096", "n//4096", false}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_int_equal(range_same(NULL, sym_parse(cases[i].a, NULL), sym_parse(cases[i].b, NULL)),
                         cases[i].same);
}

TEST(a_baked_size_becomes_an_assumption) {
    g_autoptr(Model) model = parse_body("constant s: i64[2] = [8, 3]\ny = onnx.Reshape(x, s)");
    g_autoptr(Inference) inference = infer_node(value_named(model, "y")->producer);
    assert_int_equal(inference->assumptions->len, 1);
    Sym condition = inference->assumptions->pdata[0];
    assert_true(sym_is(sym_substitute(condition, sym_symbol("n"), sym_int(4)), 1));
    assert_true(sym_is(sym_substitute(condition, sym_symbol("n"), sym_int(5)), 0));
}

TEST(what_a_runtime_would_not_load_is_invalid) {
    static const char *const cases[][2] = {
        {"input i: i64[6]\ny: ? = onnx.Add(x, i)", "one dtype"},
        {"input i: i64[6]\ny: ? = onnx.Sigmoid(i)", "does not take the int64"},
        {"input w: f32[5, 2]\ny: ? = onnx.MatMul(x, w)", "6 and 5"},
        {"y: ? = onnx.Cast(x, to=99)", "no dtype"},
        {"y: ? = onnx.Cast(x, to=int4)", "cannot give int4 in opset 18"},
        {"y: ? = onnx.Transpose(x, perm=[0, 0])", "no order"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Model) model = parse_body(cases[i][0]);
        g_autoptr(Inference) inference = infer_node(value_named(model, "y")->producer);
        assert_int_equal(inference->status, INFER_INVALID);
        assert_contains(inference->problem, cases[i][1]);
    }
}

TEST(a_schema_is_that_of_the_opset) {
    Program old = {.opset = 11}, new = {.opset = 13};
    assert_true(schema_param(onnx_find_schema(&old, "onnx.Squeeze"), "axes")->keyword_only);
    assert_false(schema_param(onnx_find_schema(&new, "onnx.Squeeze"), "axes")->keyword_only);
    assert_null(onnx_find_schema(&new, "onnx.Gelu"));
}

static Arg random_arg(GRand *random, Model *model, const Param *param, const GPtrArray *values) {
    static const int64_t numbers[] = {0, 1, 1, 2, 3, -1, -2, 17, INT64_MAX, INT64_MIN};
    static const char *const words[] = {"SAME_UPPER", "none", "ab,bc->ac", "...a.", ""};
    Arg *items = MODEL_NEW(model, Arg, 4);
    for (int i = 0; i < 4; i++) {
        guint pick = g_rand_int(random);
        items[i] = !param->keyword_only ? arg_value(values->pdata[pick % values->len])
                   : param->type == PARAM_STRING
                       ? arg_text(ARG_STRING, words[pick % G_N_ELEMENTS(words)])
                       : arg_int(numbers[pick % G_N_ELEMENTS(numbers)]);
    }
    return param->is_list ? arg_list(g_rand_int_range(random, 0, 5), items) : items[0];
}

/* Operands of any rank and content that have a dtype which the operator takes. */
static GPtrArray *operands_for(Model *model, const OnnxConstraint *constraint) {
    GPtrArray *values = g_ptr_array_new();
    FOR_EACH_NODE(node, model_program(model, 0)->graph) {
        Value *value = node_result(node);
        if (value &&
            (!value->type->dtype || constraint->dtypes >> onnx_dtype_code(value->type->dtype) & 1))
            g_ptr_array_add(values, value);
    }
    return values;
}

TEST(no_rule_trusts_its_arguments) {
    g_autoptr(Model) model = parse_body(
        "input a: ?\ninput b: f32[...]\ninput c: f32[n, 4, 5, 6]\ninput d: f32[0, 2, n]\n"
        "input e: f32[1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1]\ninput f: i64[2]\n"
        "constant g: i64[] = [0]\nconstant h: i64[0] = []\nconstant i: i64[1] = [-1]\n"
        "constant j: i64[2] = [9223372036854775807, -9223372036854775807]\n"
        "constant k: i64[2, 2] = [0, 1, 2, 3]\nconstant l: f32[2] = [0.5, -1e30]\n"
        "constant m: f32[] = [0]\nconstant o: i64[1] = [1]\nconstant p: i64[0, 64, 64] = []\n"
        "y = onnx.Shape(x)");
    Program *program = model_program(model, 0);
    g_autoptr(GPtrArray) names = schema_names(program);
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    for (guint i = 0; i < 100 * names->len; i++) {
        const Schema *schema = schema_find(program, names->pdata[i % names->len]);
        g_autoptr(GArray) args = g_array_new(false, false, sizeof(NamedArg));
        for (int k = 0; k < schema->n_params; k++) {
            const Param *param = &schema->params[k];
            if (g_rand_int_range(random, 0, param->optional ? 2 : 12) == 0)
                continue;
            g_autoptr(GPtrArray) values =
                param->keyword_only ? NULL : operands_for(model, onnx_input_constraint(schema, k));
            NamedArg named = {param->name, random_arg(random, model, param, values)};
            g_array_append_val(args, named);
        }
        Node *node = node_new(program->graph, NODE_OPERATOR, schema->name);
        node_set_args(node, (int)args->len, (NamedArg *)args->data);
        for (int count = g_rand_int_range(random, 1, 4); count > 0; count--)
            node_add_result(node, "result", NULL);
        g_autoptr(Inference) inference = infer_node(node);
        if (inference->status != INFER_NO_RULE)
            assert_int_equal(inference->types->len, node->n_results);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_unnamed_dim_stays_unknown),
        cmocka_unit_test(what_may_be_false_is_only_shown),
        cmocka_unit_test(a_pool_takes_an_operand_that_is_smaller_than_its_kernel),
        cmocka_unit_test(two_sizes_are_the_same_only_by_proof),
        cmocka_unit_test(a_baked_size_becomes_an_assumption),
        cmocka_unit_test(what_a_runtime_would_not_load_is_invalid),
        cmocka_unit_test(a_schema_is_that_of_the_opset),
        cmocka_unit_test(no_rule_trusts_its_arguments),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
