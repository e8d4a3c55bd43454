#include "support/rewrites.h"

TEST(dce_removes_operators_and_their_weights) {
    g_autoptr(Model) model = parse_model("parameter w: f32[2, 3] = 1\n"
                                         "input x: f32[2, 3]\n"
                                         "input idle: f32[1]\n"
                                         "a = aten.mul.Tensor(x, w)\n"
                                         "b = aten.sin.default(a)\n"
                                         "y = aten.relu.default(x)\n"
                                         "output y\n");
    expect_on_model(model, "dce",
                    "y = relu(x); "
                    "output(y)",
                    NULL);
    assert_null(model_find_node(model, NULL, "w"));
    assert_non_null(model_find_node(model, NULL, "idle"));
}

TEST(dce_keeps_effects) {
    expect_left("dce",
                "buffer n: f32[1] = 0\n"
                "input x: f32[2, 3]\n"
                "a = aten.add_.Tensor(n, 1)\n"
                "v = aten.select.int(x, 0, 0)\n"
                "b = aten.zero_.default(v)\n"
                "aten._assert_tensor_metadata.default(x, dtype=float32)\n"
                "u: f32[2] = mine.op.default(x)\n"
                "output x\n",
                "unknown operator");
    expect_left("dce",
                "input x: f32[2, 3]\n"
                "r = aten.rand_like.default(x)\n"
                "output x\n",
                "random");
    expect_left("dce",
                "program model aten functional\n"
                "buffer n: f32[2, 3] = 0\n"
                "input x: f32[2, 3]\n"
                "y = aten.relu.default(x)\n"
                "output n <- y, x\n",
                NULL);
    expect_left("dce",
                "parameter w: f32[2] @pinned\n"
                "input x: f32[2, 3]\n"
                "output x\n",
                "unused");
}

TEST(dce_keeps_statistics_that_training_updates) {
    expect_left("dce",
                "buffer m: f32[3] = 0\n"
                "buffer v: f32[3] = 1\n"
                "input x: f32[2, 3]\n"
                "y = aten.batch_norm.default(x, none, none, m, v, true, 0.1, 0.001, false)\n"
                "output x\n",
                NULL);
    expect_rewrite("dce",
                   "buffer m: f32[3] = 0\n"
                   "buffer v: f32[3] = 1\n"
                   "input x: f32[2, 3]\n"
                   "y = aten.batch_norm.default(x, none, none, m, v, false, 0.1, 0.001, false)\n"
                   "output x\n",
                   "output(x)", NULL);
}

TEST(dce_keeps_only_the_writes_that_are_read) {
    expect_rewrite("dce",
                   "input x: f32[2, 3]\n"
                   "a = aten.sin.default(x)\n"
                   "v = aten.select.int(a, 0, 0)\n"
                   "seen = aten.zero_.default(v)\n"
                   "y = aten.cos.default(a)\n"
                   "late = aten.relu_.default(a)\n"
                   "output y\n",
                   "a = sin(x); "
                   "v = select(a, 0, 0); "
                   "seen = zero_(v); "
                   "y = cos(a); "
                   "output(y)",
                   NULL);
}

TEST(dce_enters_bodies) {
    expect_rewrite("dce",
                   "input p: bool[]\n"
                   "input x: f32[2, 3]\n"
                   "[r] = higher_order.cond(p, graph(yes), graph(no), [x])\n"
                   "graph yes {\n"
                   "input a: f32[2, 3]\n"
                   "d = aten.sin.default(a)\n"
                   "b = aten.cos.default(a)\n"
                   "output b\n"
                   "}\n"
                   "graph no {\n"
                   "input a: f32[2, 3]\n"
                   "b = aten.neg.default(a)\n"
                   "output b\n"
                   "}\n"
                   "output r\n",
                   "r = cond(p, {b = cos(a); "
                   "output(b)}, {b = neg(a); "
                   "output(b)}, [x]); "
                   "output(r)",
                   NULL);
}

TEST(empty_results_become_fills) {
    expect_rewrite("replace-empty-with-full",
                   "parameter w: f32[3, 3] = 1\n"
                   "input x: f32[2, 3]\n"
                   "dead = aten.neg.default(x)\n"
                   "h = aten.mm.default(x, w)\n"
                   "r = aten.relu_.default(h)\n"
                   "e = aten.slice.Tensor(r, 0, 0, 0)\n"
                   "i = aten._to_copy.default(e, dtype=int32)\n"
                   "output i\n",
                   "dead = neg(x); "
                   "full_1 = full([0, 3], 0, int32, cpu); "
                   "output(full_1)",
                   NULL);
}

TEST(symbolic_sizes_come_from_inputs) {
    expect_rewrite("replace-empty-with-full",
                   "symbol s0: 2..8\n"
                   "input x: f32[s0, 4]\n"
                   "h = aten.repeat.default(x, [3, 1])\n"
                   "a = aten.slice.Tensor(h, 1, 0, 0)\n"
                   "b = aten.slice.Tensor(x, 1, 0, 0)\n"
                   "output a, b\n",
                   "sym_size = sym_size(x, 0); "
                   "mul = mul(sym_size, 3); "
                   "full = full([mul, 0], 0, float32, cpu); "
                   "full_1 = full([sym_size, 0], 0, float32, cpu); "
                   "output(full, full_1)",
                   NULL);
}

TEST(a_symbol_is_solved_for) {
    expect_rewrite("replace-empty-with-full",
                   "symbol s0: 2..8\n"
                   "input x: f32[2*s0 + 1, 4]\n"
                   "h = aten.slice.Tensor(x, 0, 1, none, 2)\n"
                   "a = aten.slice.Tensor(h, 1, 0, 0)\n"
                   "output a\n",
                   "sym_size = sym_size(x, 0); "
                   "add = add(sym_size, -1); "
                   "floordiv = floordiv(add, 2); "
                   "full = full([floordiv, 0], 0, float32, cpu); "
                   "output(full)",
                   NULL);
}

TEST(a_size_from_data_keeps_its_source) {
    expect_rewrite("replace-empty-with-full",
                   "symbol u0: 0..6\n"
                   "input x: f32[2, 3]\n"
                   "n: i64[u0, 2] = aten.nonzero.default(x)\n"
                   "m = aten.neg.default(n)\n"
                   "a = aten.slice.Tensor(m, 1, 0, 0)\n"
                   "output a\n",
                   "n = nonzero(x); "
                   "sym_size = sym_size(n, 0); "
                   "full = full([sym_size, 0], 0, int64, cpu); "
                   "output(full)",
                   NULL);
}

TEST(what_may_matter_stays) {
    expect_left("replace-empty-with-full",
                "symbol u0: 0..6\n"
                "input x: f32[2, 3]\n"
                "n: i64[u0, 2] = aten.nonzero.default(x)\n"
                "output n\n",
                NULL);
    expect_left("replace-empty-with-full",
                "input x: f32[2, 3]\n"
                "e: f32[0] = mine.op.default(x)\n"
                "output e\n",
                "effects");
    expect_left("replace-empty-with-full",
                "input x: f32[2, 3]\n"
                "e = aten.slice.Tensor(x, 0, 0, 0)\n"
                "y = aten.as_strided.default(e, [2], [1])\n"
                "output y\n",
                "storage");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dce_removes_operators_and_their_weights),
        cmocka_unit_test(dce_keeps_effects),
        cmocka_unit_test(dce_keeps_statistics_that_training_updates),
        cmocka_unit_test(dce_keeps_only_the_writes_that_are_read),
        cmocka_unit_test(dce_enters_bodies),
        cmocka_unit_test(empty_results_become_fills),
        cmocka_unit_test(symbolic_sizes_come_from_inputs),
        cmocka_unit_test(a_symbol_is_solved_for),
        cmocka_unit_test(a_size_from_data_keeps_its_source),
        cmocka_unit_test(what_may_matter_stays),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
