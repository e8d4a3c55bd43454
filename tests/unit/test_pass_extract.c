#include "support/rewrites.h"

TEST(the_part_between_is_kept) {
    g_autoptr(Model) model = parse_model("parameter w: f32[2, 3] = 1\n"
                                         "input x: f32[2, 3]\n"
                                         "a = aten.mul.Tensor(x, w)\n"
                                         "b = aten.sin.default(a)\n"
                                         "c = aten.relu_.default(b)\n"
                                         "d = aten.cos.default(c)\n"
                                         "e = aten.add.Tensor(d, x)\n"
                                         "output e\n");
    expect_on_model(model, "extract from=a to=d",
                    "b = sin(a); "
                    "c = relu_(b); "
                    "d = cos(c); "
                    "output(d)",
                    NULL);
    assert_null(model_find_node(model, NULL, "w"));
    assert_null(model_find_node(model, NULL, "x"));
    assert_int_equal(value_named(model, "a")->kind, VALUE_INPUT);
}

TEST(an_input_that_is_still_needed_stays) {
    expect_rewrite("extract inputs=d",
                   "parameter w: f32[2, 3] = 1\n"
                   "input x: f32[2, 3]\n"
                   "a = aten.mul.Tensor(x, w)\n"
                   "b = aten.sin.default(a)\n"
                   "c = aten.relu_.default(b)\n"
                   "d = aten.cos.default(c)\n"
                   "e = aten.add.Tensor(d, x)\n"
                   "output e\n",
                   "e = add(d, x); "
                   "output(e)",
                   "x stays an input");
}

TEST(outputs_are_as_they_were_computed) {
    expect_rewrite("extract outputs=b",
                   "parameter w: f32[2, 3] = 1\n"
                   "input x: f32[2, 3]\n"
                   "a = aten.mul.Tensor(x, w)\n"
                   "b = aten.sin.default(a)\n"
                   "c = aten.relu_.default(b)\n"
                   "d = aten.cos.default(c)\n"
                   "e = aten.add.Tensor(d, x)\n"
                   "output e\n",
                   "a = mul(x, w); "
                   "b = sin(a); "
                   "output(b)",
                   NULL);
    expect_rewrite("extract from=a to=b,d",
                   "parameter w: f32[2, 3] = 1\n"
                   "input x: f32[2, 3]\n"
                   "a = aten.mul.Tensor(x, w)\n"
                   "b = aten.sin.default(a)\n"
                   "c = aten.relu_.default(b)\n"
                   "d = aten.cos.default(c)\n"
                   "e = aten.add.Tensor(d, x)\n"
                   "output e\n",
                   "b_1 = sin(a); "
                   "b = clone(b_1, contiguous_format); "
                   "c = relu_(b_1); "
                   "d = cos(c); "
                   "output(b, d)",
                   NULL);
}

TEST(writes_that_an_output_sees_are_kept) {
    expect_rewrite("extract to=y",
                   "buffer n: f32[1] = 0\n"
                   "input x: f32[2, 3]\n"
                   "i = aten.add_.Tensor(n, 1)\n"
                   "a = aten.sin.default(x)\n"
                   "v = aten.select.int(a, 0, 0)\n"
                   "z = aten.zero_.default(v)\n"
                   "y = aten.cos.default(a)\n"
                   "output y, i\n",
                   "a = sin(x); "
                   "v = select(a, 0, 0); "
                   "z = zero_(v); "
                   "y = cos(a); "
                   "output(y)",
                   NULL);
}

TEST(sizes_come_from_the_new_inputs) {
    g_autoptr(Model) model = parse_model("symbol s0: 4..16\n"
                                         "input x: f32[s0, 3]\n"
                                         "n = aten.sym_size.int(x, 0)\n"
                                         "m = operator.add(n, -1)\n"
                                         "h = aten.slice.Tensor(x, 0, 1)\n"
                                         "y = aten.view.default(h, [1, m, 3])\n"
                                         "output y\n");
    expect_on_model(model, "extract from=h",
                    "sym_size = sym_size(h, 0); "
                    "y = view(h, [1, sym_size, 3]); "
                    "output(y)",
                    "is now s1");
    const Ranges *ranges = model_program(model, 0)->ranges;
    assert_null(ranges_find(ranges, sym_symbol("s0")));
    assert_int_equal(ranges_find(ranges, sym_symbol("s1"))->max, 15);
}

TEST(a_buffer_that_the_part_updates_is_still_written_back) {
    expect_rewrite("extract to=y",
                   "program model aten functional\n"
                   "buffer inside: f32[2] = 0\n"
                   "buffer outside: f32[2] = 0\n"
                   "input x: f32[2]\n"
                   "a = aten.add.Tensor(inside, x)\n"
                   "y = aten.sin.default(a)\n"
                   "b = aten.add.Tensor(outside, y)\n"
                   "output inside <- a, outside <- b, b\n",
                   "a = add(inside, x); y = sin(a); output(a, y)", NULL);
}

TEST(bad_cuts_are_refused) {
    expect_refusal("extract",
                   "input x: f32[2, 3]\n"
                   "output x\n",
                   "name the tensors");
    expect_refusal("extract to=nope",
                   "input x: f32[2, 3]\n"
                   "output x\n",
                   "no tensor or node is named 'nope'");
    expect_refusal("extract to=x",
                   "input x: f32[2, 3]\n"
                   "output x\n",
                   "no operator computes it");
    expect_refusal("extract from=v",
                   "input x: f32[2, 3]\n"
                   "a = aten.sin.default(x)\n"
                   "v = aten.t.default(a)\n"
                   "z = aten.relu_.default(a)\n"
                   "y = aten.cos.default(v)\n"
                   "output y\n",
                   "another view");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_part_between_is_kept),
        cmocka_unit_test(an_input_that_is_still_needed_stays),
        cmocka_unit_test(outputs_are_as_they_were_computed),
        cmocka_unit_test(writes_that_an_output_sees_are_kept),
        cmocka_unit_test(sizes_come_from_the_new_inputs),
        cmocka_unit_test(a_buffer_that_the_part_updates_is_still_written_back),
        cmocka_unit_test(bad_cuts_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
