#include "support/support.h"

#include "analysis/layout/waste.h"
#include "ops/roles.h"

static Model *model_with(const char *line) {
    g_autofree char *text = g_strdup_printf("input x: f32[2, 3, 4, 5]\n%s\noutput y\n", line);
    return parse_model(text);
}

static void expect_axes(const char *line, const char *wanted) {
    g_autoptr(Model) model = model_with(line);
    g_autoptr(GString) got = g_string_new(NULL);
    int axes[MAX_RANK];
    if (role_permute(value_named(model, "y")->producer, axes))
        order_append(got, 4, axes);
    assert_string_equal(got->str, wanted);
}

TEST(every_spelling_of_a_permute_gives_its_axes) {
    expect_axes("y = aten.permute_copy.default(x, [0, -1, 1, 2])", "0,3,1,2");
    expect_axes("y = aten.swapaxes.default(x, -1, 0)", "3,1,2,0");
    expect_axes("y = aten.mT.default(x)", "0,1,3,2");
    expect_axes("y = aten.numpy_T.default(x)", "3,2,1,0");
    expect_axes("y = aten.movedim.intlist(x, [0, 1], [3, 0])", "1,2,3,0");
}

TEST(a_malformed_or_in_place_permute_is_none) {
    expect_axes("y: f32[1] = aten.permute.default(x, [0, 0, 1, 2])", "");
    expect_axes("y: f32[1] = aten.permute.default(x, [0, 1])", "");
    expect_axes("y: f32[1] = aten.transpose.int(x, 0, 4)", "");
    expect_axes("y: f32[1] = aten.movedim.intlist(x, [0, 0], [1, 2])", "");
    expect_axes("y: f32[1] = aten.transpose_.default(x, 0, 1)", "");
}

static void expect_role(const char *line, Aliasing aliasing, unsigned effects) {
    g_autoptr(Model) model = model_with(line);
    const Value *result = value_named(model, "y");
    assert_int_equal(role_alias(result, NULL), aliasing);
    assert_int_equal(role_effects(result->producer), effects);
}

TEST(arguments_decide_aliasing_and_effects) {
    expect_role("y = aten.to.dtype(x, float32)", ALIAS_ALWAYS, 0);
    expect_role("y = aten.to.dtype(x, float32, false, true)", ALIAS_NONE, 0);
    expect_role("y = aten.to.dtype(x, float16)", ALIAS_NONE, 0);
    expect_role("y = aten.flatten.using_ints(x)", ALIAS_BY_STRIDES, 0);
    expect_role("y = aten._unsafe_view.default(x, [120])", ALIAS_ALWAYS, 0);
    expect_role("y = aten.view_copy.default(x, [120])", ALIAS_NONE, 0);
    expect_role("y = aten.dropout.default(x, 0.5, true)", ALIAS_NONE, EFFECT_RANDOM);
    expect_role("y = aten.dropout_.default(x, 0.5, false)", ALIAS_ALWAYS, 0);
    expect_role("y = aten.normal_.default(x)", ALIAS_ALWAYS, EFFECT_WRITE | EFFECT_RANDOM);
    expect_role("y = aten.scaled_dot_product_attention.default(x, x, x)", ALIAS_NONE, 0);
    expect_role("y = aten.scaled_dot_product_attention.default(x, x, x, none, 0.1)", ALIAS_NONE,
                EFFECT_RANDOM);
    expect_role("y: f32[1] = mine.relu.default(x)", ALIAS_ANY, EFFECT_UNKNOWN);
}

TEST(a_window_may_have_no_batch) {
    g_autoptr(Model) model = model_with("y = aten.max_pool3d.default(x, [1, 1, 1])\n"
                                        "z = aten.avg_pool2d.default(x, [1, 1])");
    ImageRole role;
    assert_true(role_image(value_named(model, "y")->producer, &role));
    assert_true(!role.batched && role.n_spatial == 3);
    assert_true(role_image(value_named(model, "z")->producer, &role));
    assert_true(role.batched && role.n_spatial == 2);
}

TEST(a_cancelled_permute_is_found_across_elementwise_operators) {
    g_autoptr(Model) model = model_with("a = aten.permute.default(x, [0, 2, 3, 1])\n"
                                        "b = aten.relu.default(a)\n"
                                        "y = aten.permute.default(b, [0, 3, 1, 2])\n"
                                        "z = aten.permute.default(b, [0, 2, 3, 1])");
    assert_ptr_equal(waste_cancelled_permute(value_named(model, "y")->producer),
                     value_named(model, "a")->producer);
    assert_null(waste_cancelled_permute(value_named(model, "z")->producer));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_spelling_of_a_permute_gives_its_axes),
        cmocka_unit_test(a_malformed_or_in_place_permute_is_none),
        cmocka_unit_test(arguments_decide_aliasing_and_effects),
        cmocka_unit_test(a_window_may_have_no_batch),
        cmocka_unit_test(a_cancelled_permute_is_found_across_elementwise_operators),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
