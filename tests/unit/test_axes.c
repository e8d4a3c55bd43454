#include "support/support.h"

#include "analysis/layout/axes.h"
#include "ir/journal.h"

static const char *axes_named(const Model *model, const char *name) {
    const char *axes = axes_of(value_named(model, name));
    return axes ? axes : "none";
}

TEST(roles_go_up_and_down_and_stop_at_a_reshape) {
    g_autoptr(Model) model = parse_model("program model onnx opset 18\n"
                                         "input x: f32[1, 8, 6, 3]\n"
                                         "input scale: f32[1, 1, 1, 3]\n"
                                         "constant s: i64[4] = [1, 3, 6, 8]\n"
                                         "a = onnx.Mul(x, scale)\n"
                                         "b = onnx.Transpose(a, perm=[0, 3, 1, 2])\n"
                                         "c = onnx.MaxPool(b, kernel_shape=[1, 1])\n"
                                         "d = onnx.Transpose(c, perm=[2, 0, 3, 1])\n"
                                         "e = onnx.Reshape(c, s)\n"
                                         "output d, e\n");
    assert_string_equal(axes_named(model, "x"), "NHWC");
    assert_string_equal(axes_named(model, "scale"), "NHWC");
    assert_string_equal(axes_named(model, "d"), "HNWC");
    assert_string_equal(axes_named(model, "e"), "none");
}

TEST(where_operators_disagree_only_their_own_tensors_have_roles) {
    g_autoptr(Model) model = parse_model("program model onnx opset 18\n"
                                         "input x: f32[1, 4, 6]\n"
                                         "a = onnx.MaxPool(x, kernel_shape=[1])\n"
                                         "b = onnx.Relu(a)\n"
                                         "c = onnx.Transpose(b, perm=[0, 2, 1])\n"
                                         "d = onnx.MaxPool(c, kernel_shape=[1])\n"
                                         "output b\n");
    assert_string_equal(axes_named(model, "b"), "none");
    assert_string_equal(axes_named(model, "c"), "NCL");

    pass_result_free(run_pass(model, "dce"));
    assert_string_equal(axes_named(model, "b"), "NCL");
    history_go_to(model, 0);
    assert_string_equal(axes_named(model, "b"), "none");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(roles_go_up_and_down_and_stop_at_a_reshape),
        cmocka_unit_test(where_operators_disagree_only_their_own_tensors_have_roles),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
