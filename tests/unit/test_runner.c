#include "support/support.h"

#include "base/progress.h"
#include "ops/create.h"
#include "pass/registry.h"

static bool negate(G_GNUC_UNUSED PassContext *context, Node *relu, G_GNUC_UNUSED void *data,
                   GError **error) {
    Value *negated = CREATE(relu, error, "aten.neg.default", {"self", *node_arg(relu, "self")});
    edit_replace_uses(node_result(relu), negated);
    edit_erase(relu);
    if (g_str_equal(node_name(relu), "stubborn"))
        return decline(error, "it is stubborn");
    if (g_str_equal(node_name(relu), "impatient"))
        progress_interrupt();
    return !g_str_equal(node_name(relu), "broken") || fail(error, "it broke");
}

static bool negate_all(PassContext *context, Graph *graph, GError **error) {
    PASS_FOR_EACH_NODE(node, context, graph)
        if (g_str_equal(node->op, "aten.relu.default"))
            pass_rewrite(context, node, negate, NULL);
    return progress_report("", 0, 0, error);
}

static bool transpose_input(G_GNUC_UNUSED PassContext *context, Graph *graph,
                            G_GNUC_UNUSED GError **error) {
    Value *x = node_result(graph->first);
    edit_set_type(x, type_with_order(x->type, (int[]){1, 0}, NULL), false);
    return true;
}

static const Pass passes[] = {
    {"negate", "", (const PassOption[]){{"count", OPTION_INT, "1"}, {NULL}}, .run = negate_all},
    {"transpose-input", "", .visit = VISIT_ONCE, .run = transpose_input},
};

static Model *chain(const char *middle) {
    g_autofree char *text =
        g_strdup_printf("input x: f32[2]\na = aten.relu.default(x)\n%s = aten.relu.default(a)\n"
                        "c = aten.relu.default(%s)\noutput c\n",
                        middle, middle);
    return parse_model(text);
}

TEST(a_declined_rewrite_becomes_a_note) {
    g_autoptr(Model) model = chain("stubborn");
    g_autoptr(PassResult) result = run_pass(model, "negate");
    assert_int_equal(count_op(model, "aten.neg.default"), 2);
    assert_int_equal(result->step->rewrites->len, 2);
    assert_string_equal(result->notes->pdata[0], "left stubborn: it is stubborn");
}

TEST(a_failure_or_ctrl_c_rolls_everything_back) {
    static const char *const cases[][2] = {{"broken", "negate: it broke"},
                                           {"impatient", "negate: interrupted"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Model) model = chain(cases[i][0]);
        g_autoptr(GError) error = NULL;
        assert_null(pass_run(model, "negate", &error));
        progress_reset();
        assert_string_equal(error->message, cases[i][1]);
        assert_int_equal(count_op(model, "aten.relu.default"), 3);
        assert_int_equal(history_length(model), 0);
    }
}

TEST(rewrites_can_be_skipped_and_counted) {
    g_autoptr(Model) model = chain("b");
    g_autoptr(PassResult) preview = pass_preview(model, "negate", NULL);
    assert_true(preview->added == 3 && preview->n_rewrites == 3 && history_length(model) == 0);
    g_autoptr(PassResult) result = run_pass(model, "negate skip_rewrites=1 max_rewrites=2");
    assert_null(model_find_node(model, NULL, "b"));
    assert_int_equal(count_op(model, "aten.relu.default"), 2);
    assert_int_equal(result->n_rewrites, 3);
}

TEST(mistyped_passes_and_options_are_named) {
    static const char *const cases[][2] = {
        {"negat", "did you mean negate?"},
        {"negate cont=2", "negate has no option 'cont' (count)"},
        {"negate count=two", "count takes a whole number, not 'two'"},
        {"negate count = 2", "write count=VALUE"},
        {"negate count=1 count=2", "given twice"},
        {"negate 'count", "check its quotes"},
    };
    g_autoptr(Model) model = chain("b");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        assert_null(pass_run(model, cases[i][0], &error));
        assert_contains(error->message, cases[i][1]);
    }
}

TEST(new_strides_flow_on_and_are_repaired) {
    g_autoptr(Model) model = parse_model("program model aten functional\n"
                                         "input x: f32[2, 3]\n"
                                         "r = aten.relu.default(x)\n"
                                         "v = aten.view.default(r, [6])\n"
                                         "u: f32[2, 3] = my.op.default(r)\n"
                                         "output v, u\n");
    pass_result_free(run_pass(model, "transpose-input"));
    const Node *view = value_named(model, "v")->producer,
               *unknown = value_named(model, "u")->producer;
    assert_int_equal(type_layout(value_named(model, "r")->type, NULL), LAYOUT_PERMUTED);
    assert_true(!g_str_equal(view->op, "aten.view.default") ||
                type_layout(view->operands->value->type, NULL) == LAYOUT_CONTIGUOUS);
    assert_int_equal(type_layout(unknown->operands->value->type, NULL), LAYOUT_CONTIGUOUS);
}

TEST(a_pass_does_not_trust_a_stale_onnx_shape) {
    g_autoptr(Model) model = parse_model("program main onnx opset 18\n"
                                         "input x: f32[batch, 3]\n"
                                         "r: f32[1, 3] = onnx.Relu(x)\n"
                                         "s = onnx.Shape(r)\n"
                                         "y = onnx.ConstantOfShape(s)\n"
                                         "unused = onnx.Neg(x)\n"
                                         "output y=y\n");
    g_autoptr(PassResult) idle = run_pass(model, "fold-shapes");
    assert_false(idle->changed);
    g_autoptr(PassResult) result = run_pass(model, "dce");
    assert_contains(result->notes->pdata[0], "corrected stored shapes");
    assert_ptr_equal(value_named(model, "y")->type->sizes[0], sym_symbol("batch"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_declined_rewrite_becomes_a_note),
        cmocka_unit_test(a_failure_or_ctrl_c_rolls_everything_back),
        cmocka_unit_test(rewrites_can_be_skipped_and_counted),
        cmocka_unit_test(mistyped_passes_and_options_are_named),
        cmocka_unit_test(a_pass_does_not_trust_a_stale_onnx_shape),
        cmocka_unit_test(new_strides_flow_on_and_are_repaired),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(passes); i++)
        pass_register(&passes[i], NULL);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
