#include "analysis/layout/origin.h"
#include "support/support.h"

static void assert_origin(const char *fixture, const char *name, guint length, const char *words) {
    g_autoptr(Model) model = open_fixture(fixture);
    g_autoptr(GPtrArray) trail = origin_trail(value_named(model, name));
    g_autofree char *text = origin_describe(trail->pdata[trail->len - 1]);
    assert_int_equal(trail->len, length);
    assert_string_equal(text, words);
}

TEST(an_order_is_traced_to_an_input) {
    assert_origin("device/mean_channels_last.pt2", "sigmoid", 3, "input input");
    assert_origin("device/view_channels_last.pt2", "tanh", 4, "input x");
}

TEST(an_order_begins_at_a_conversion) {
    assert_origin("device/to_channels_last_and_back.pt2", "relu", 2,
                  "to, the result of aten.to.dtype_layout");
    assert_origin("device/contiguous_from_transposed.pt2", "relu", 2,
                  "contiguous, the result of aten.contiguous.default");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_order_is_traced_to_an_input),
        cmocka_unit_test(an_order_begins_at_a_conversion),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
