#include "ir/journal.h"
#include "support/rewrites.h"

static const char TWO_PASSES[] = "input x: f32[4]\n"
                                 "a = aten.clone.default(x)\n"
                                 "b = aten.sin.default(a)\n"
                                 "c = aten.sin.default(x)\n"
                                 "y = aten.mul.Tensor(b, c)\n"
                                 "output y\n";

TEST(a_pipeline_is_one_step_with_a_rewrite_for_each_pass) {
    g_autoptr(Model) model = parse_model(TWO_PASSES);
    g_autoptr(PassResult) result = run_pass(model, "simplify");
    assert_int_equal(history_length(model), 1);
    assert_int_equal(result->step->rewrites->len, 2);
    assert_string_equal(g_array_index(result->step->rewrites, RewriteSpan, 1).stage.name, "cse");
    expect_rewrite("simplify", TWO_PASSES, "b = sin(x); y = mul(b, b); output(y)", "2  in all");
}

TEST(a_pass_that_is_skipped_or_left_out_stays_out) {
    const char *const specs[] = {"simplify skip_rewrites=2", "simplify without=cse",
                                 "simplify max_rewrites=1"};
    for (size_t i = 0; i < G_N_ELEMENTS(specs); i++) {
        g_autoptr(Model) model = parse_model(TWO_PASSES);
        pass_result_free(run_pass(model, specs[i]));
        assert_int_equal(count_op(model, "aten.clone.default"), 0);
        assert_int_equal(count_op(model, "aten.sin.default"), 2);
    }
    expect_refusal("simplify without=extract", TWO_PASSES, "'extract' is none of its passes");
}

TEST(many_notes_of_one_kind_are_one) {
    g_autoptr(Model) model = parse_model("input x: f32[4]\n"
                                         "input w: f32[4]\n"
                                         "a = aten.clone.default(x)\n"
                                         "b = aten.clone.default(w)\n"
                                         "c = aten.clone.default(x)\n"
                                         "s = aten.sin.default(x)\n"
                                         "d = aten.clone.default(s)\n"
                                         "output a, b, c, s, d\n");
    g_autoptr(PassResult) result = run_pass(model, "remove-noops");
    assert_int_equal(result->notes->len, 2);
    assert_contains(result->notes->pdata[0], "left a and 2 more like it: an output would");
    assert_contains(result->notes->pdata[1], "left d: two outputs");
}

TEST(equal_weights_merge_unless_one_is_written) {
    expect_rewrite("cse",
                   "parameter u: f32[2] = [1.0, 2.0]\n"
                   "parameter v: f32[2] = [1.0, 2.0]\n"
                   "parameter w: f32[2] = [1.0, 3.0]\n"
                   "buffer state: f32[2] = [1.0, 2.0]\n"
                   "s = aten.add_.Tensor(state, w)\n"
                   "y = aten.addcmul.default(s, u, v)\n"
                   "output y\n",
                   "s = add_(state, w); y = addcmul(s, u, u); output(y)", NULL);
}

TEST(zeros_go_unless_they_widen_or_are_written) {
    expect_rewrite("remove-noops",
                   "parameter ones: f32[3] = [1.0, 1.0, 1.0]\n"
                   "parameter nearly: f32[3] = [1.0, 1.0, 2.0]\n"
                   "input x: f32[2, 3]\n"
                   "z = aten.zeros.default([1, 3])\n"
                   "a = aten.add.Tensor(z, x)\n"
                   "b = aten.mul.Tensor(a, ones)\n"
                   "y = aten.mul.Tensor(b, nearly)\n"
                   "output y\n",
                   "y = mul(x, nearly); output(y)", NULL);
    expect_left("remove-noops",
                "input x: f32[3]\n"
                "wide = aten.zeros.default([2, 3])\n"
                "z = aten.zeros.default([3])\n"
                "written = aten.add_.Tensor(z, 1)\n"
                "a = aten.add.Tensor(x, z)\n"
                "b = aten.sub.Tensor(wide, a)\n"
                "c = aten.add.Tensor(a, wide)\n"
                "y = aten.mul.Tensor(b, c)\n"
                "output y\n",
                NULL);
}

TEST(views_merge_but_a_copy_does_not_become_one) {
    expect_rewrite("merge-reshapes",
                   "input x: f32[2, 3, 4, 5]\n"
                   "a = aten.view.default(x, [6, 4, 5])\n"
                   "b = aten.transpose.int(a, 1, 2)\n"
                   "c = aten.view.default(b, [2, 3, 5, 4])\n"
                   "y = aten.sin.default(c)\n"
                   "output y\n",
                   "c = permute(x, [0, 1, 3, 2]); y = sin(c); output(y)", NULL);
    expect_left("merge-reshapes",
                "input x: f32[2, 3]{1, 2}\n"
                "a = aten.reshape.default(x, [6])\n"
                "y = aten.view.default(a, [2, 3])\n"
                "output y\n",
                NULL);
}

TEST(an_output_stays_apart_from_what_is_written_back) {
    expect_left("remove-noops",
                "input x: f32[4]\n"
                "a = aten.sin.default(x)\n"
                "y = aten.view.default(a, [4])\n"
                "output x <- a, y\n",
                "written back");
}

TEST(weights_that_folding_makes_equal_merge) {
    g_autoptr(Model) model = parse_model("parameter u: f32[2, 3] = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0]\n"
                                         "parameter v: f32[3, 2] = [1.0, 4.0, 2.0, 5.0, 3.0, 6.0]\n"
                                         "input x: f32[3, 2]\n"
                                         "t = aten.t.default(u)\n"
                                         "y = aten.addcmul.default(x, t, v)\n"
                                         "output y\n");
    pass_result_free(run_pass(model, "simplify"));
    g_autofree char *left = outline(model);
    assert_string_equal(left, "y = addcmul(x, u, u); output(y)");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pipeline_is_one_step_with_a_rewrite_for_each_pass),
        cmocka_unit_test(a_pass_that_is_skipped_or_left_out_stays_out),
        cmocka_unit_test(many_notes_of_one_kind_are_one),
        cmocka_unit_test(equal_weights_merge_unless_one_is_written),
        cmocka_unit_test(zeros_go_unless_they_widen_or_are_written),
        cmocka_unit_test(views_merge_but_a_copy_does_not_become_one),
        cmocka_unit_test(an_output_stays_apart_from_what_is_written_back),
        cmocka_unit_test(weights_that_folding_makes_equal_merge),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
