#include "support/rewrites.h"

TEST(empty_parts_are_dropped) {
    expect_rewrite("prune-empty-cat",
                   "input x: f32[2, 3]\n"
                   "e = aten.slice.Tensor(x, 0, 0, 0)\n"
                   "y = aten.cat.default([x, e, x])\n"
                   "output y\n",
                   "y = cat([x, x]); "
                   "output(y)",
                   NULL);
    expect_rewrite("prune-empty-cat",
                   "input x: f32[2, 3]\n"
                   "input e: f32[0]\n"
                   "a = aten.sin.default(x)\n"
                   "y = aten.cat.default([e, a], 1)\n"
                   "output y\n",
                   "a = sin(x); "
                   "output(a)",
                   NULL);
}

TEST(a_last_part_does_not_become_the_output) {
    expect_rewrite("prune-empty-cat",
                   "input x: f32[2, 3]\n"
                   "input e: f32[0, 3]\n"
                   "y = aten.cat.default([e, x])\n"
                   "output y\n",
                   "y = cat([x]); "
                   "output(y)",
                   NULL);
}

TEST(parts_with_a_say_stay) {
    expect_left("prune-empty-cat",
                "input x: f32[2, 3]\n"
                "input e: f64[0, 3]\n"
                "y = aten.cat.default([e, x])\n"
                "output y\n",
                "f64");
    expect_left("prune-empty-cat",
                "input a: f32[0, 2]\n"
                "input b: f32[0, 3]\n"
                "y = aten.cat.default([a, b], 1)\n"
                "output y\n",
                NULL);
}

TEST(pruning_keeps_the_dim_order) {
    expect_rewrite("prune-empty-cat",
                   "input x: f32[2, 3, 4, 5]{channels_last}\n"
                   "input e: f32[0]\n"
                   "y = aten.cat.default([e, x, x])\n"
                   "output y\n",
                   "y = cat([x, x]); "
                   "clone = clone(y, contiguous_format); "
                   "output(clone)",
                   NULL);
}

TEST(noops_go) {
    expect_rewrite("remove-noops",
                   "input x: f32[2, 3]\n"
                   "a = aten.sin.default(x)\n"
                   "b = aten.clone.default(a)\n"
                   "c = aten.view.default(b, [2, 3])\n"
                   "d = aten.dropout.default(c, 0.5, false)\n"
                   "e = aten.slice.Tensor(d, 1, 0, 9)\n"
                   "f = aten.mul.Tensor(e, 1)\n"
                   "g = aten.to.dtype(f, float32)\n"
                   "h = aten.permute.default(g, [0, 1])\n"
                   "i = aten.constant_pad_nd.default(h, [0, 0])\n"
                   "j = aten.dropout_.default(i, 0.5, false)\n"
                   "output j\n",
                   "a = sin(x); "
                   "output(a)",
                   NULL);
}

TEST(look_alikes_stay) {
    expect_left("remove-noops",
                "input x: f32[3, 3]\n"
                "input i: i64[2]\n"
                "t = aten.t.default(x)\n"
                "a = aten.contiguous.default(t)\n"
                "b = aten.dropout.default(a, 0.5, true)\n"
                "c = aten.constant_pad_nd.default(b, [1, -1])\n"
                "d = aten.div.Tensor_mode(c, 1, rounding_mode=\"floor\")\n"
                "e = aten.view.dtype(d, int32)\n"
                "f = aten.mul.Tensor(i, 1.0)\n"
                "output e, f\n",
                NULL);
}

TEST(a_copy_that_shows_stays) {
    expect_left("remove-noops",
                "input x: f32[2, 3]\n"
                "a = aten.clone.default(x)\n"
                "b = aten.relu_.default(a)\n"
                "y = aten.sin.default(b)\n"
                "output y\n",
                "writes");
    expect_left("remove-noops",
                "input x: f32[2, 3]\n"
                "a = aten.clone.default(x)\n"
                "b = aten.relu_.default(x)\n"
                "y = aten.sin.default(a)\n"
                "output y\n",
                "writes");
    expect_left("remove-noops",
                "input x: f32[2, 3]\n"
                "a = aten.clone.default(x)\n"
                "v = aten.t.default(a)\n"
                "output v\n",
                "same tensor as x");
    expect_left("remove-noops",
                "input x: f32[2, 3]\n"
                "a = aten.sin.default(x)\n"
                "b = aten.clone.default(a)\n"
                "output a, b\n",
                "two outputs");
    expect_left("remove-noops",
                "input x: f32[2, 3]\n"
                "r = aten.select.int(x, 0, 1)\n"
                "a = aten.clone.default(r)\n"
                "b = aten.as_strided.default(a, [2], [1], 0)\n"
                "y = aten.sin.default(b)\n"
                "output y\n",
                "storage");
    expect_left("remove-noops",
                "input x: f32[2, 3]\n"
                "a = aten.alias.default(x)\n"
                "b: f32[3, 2]{1, 3} = aten.t_.default(a)\n"
                "y = aten.sin.default(x)\n"
                "output y, b\n",
                "in place");
}

TEST(weights_that_share_storage_share_writes) {
    g_autoptr(Model) model = parse_model("buffer a: f32[2] = 1\n"
                                         "buffer b: f32[2] = 1\n"
                                         "c = aten.clone.default(a)\n"
                                         "d = aten.add_.Tensor(b, 1)\n"
                                         "y = aten.sin.default(c)\n"
                                         "output y\n");
    value_named(model, "b")->storage = value_named(model, "a")->storage;
    g_autoptr(PassResult) result = run_pass(model, "remove-noops");
    assert_false(result->changed);
}

TEST(repeats_are_merged) {
    expect_rewrite("cse",
                   "input x: f32[2, 3]\n"
                   "a = aten.sin.default(x)\n"
                   "b = aten.sin.default(x)\n"
                   "c = aten.add.Tensor(a, 1)\n"
                   "d = aten.add.Tensor(b, 1)\n"
                   "e = aten.add.Tensor(b, 1.0)\n"
                   "m, i = aten.max.dim(x, 1)\n"
                   "n, j = aten.max.dim(x, 1)\n"
                   "y = aten.cat.default([c, d, e])\n"
                   "output y, m, j\n",
                   "a = sin(x); "
                   "c = add(a, 1); "
                   "e = add(a, 1.0); "
                   "m, i = max(x, 1); "
                   "y = cat([c, c, e]); "
                   "output(y, m, i)",
                   NULL);
}

TEST(repeats_that_differ_stay) {
    expect_left("cse",
                "input x: f32[2, 3]\n"
                "a = aten.rand_like.default(x)\n"
                "b = aten.rand_like.default(x)\n"
                "y = aten.sub.Tensor(a, b)\n"
                "output y\n",
                "own numbers");
    expect_left("cse",
                "input x: f32[2, 3]\n"
                "a = aten.sin.default(x)\n"
                "v = aten.select.int(x, 0, 0)\n"
                "w = aten.zero_.default(v)\n"
                "b = aten.sin.default(x)\n"
                "y = aten.sub.Tensor(a, b)\n"
                "output y\n",
                "written");
    expect_left("cse",
                "input x: f32[2, 3]\n"
                "a = aten.sin.default(x)\n"
                "w = aten.relu_.default(a)\n"
                "b = aten.sin.default(x)\n"
                "y = aten.sub.Tensor(w, b)\n"
                "output y\n",
                "written");
    expect_left("cse",
                "input x: f32[2, 3]\n"
                "a = aten.sin.default(x)\n"
                "b = aten.sin.default(x)\n"
                "w = aten.relu_.default(b)\n"
                "y = aten.sub.Tensor(a, w)\n"
                "output y\n",
                "writes");
    expect_left("cse",
                "input x: f32[2, 3]\n"
                "a = aten.sin.default(x)\n"
                "b = aten.sin.default(x)\n"
                "output a, b\n",
                "two outputs");
    expect_left("cse",
                "input x: f32[2, 3]\n"
                "a: f32[2] = mine.op.default(x)\n"
                "b: f32[2] = mine.op.default(x)\n"
                "y = aten.sub.Tensor(a, b)\n"
                "output y\n",
                NULL);
}

TEST(views_merge_across_writes) {
    expect_rewrite("cse",
                   "input x: f32[2, 3]\n"
                   "a = aten.t.default(x)\n"
                   "w = aten.relu_.default(x)\n"
                   "b = aten.t.default(x)\n"
                   "y = aten.add.Tensor(a, b)\n"
                   "output y\n",
                   "a = t(x); "
                   "w = relu_(x); "
                   "y = add(a, a); "
                   "output(y)",
                   NULL);
}

TEST(a_copy_that_resolves_a_lazy_bit_stays) {
    static const char *const copies[] = {"resolve_conj.default(c)", "clone.default(c)",
                                         "mul.Tensor(c, 1)"};
    static const char *const ends[] = {"y = aten.view_as_real.default(r)\noutput y\n",
                                       "y = aten.view.dtype(r, float64)\noutput y\n", "output r\n"};
    for (int i = 0; i < 9; i++) {
        g_autofree char *graph = g_strconcat("input x: c64[2, 3]\n"
                                             "s = aten.sin.default(x)\n"
                                             "c = aten._conj.default(s)\n"
                                             "r = aten.",
                                             copies[i / 3], "\n", ends[i % 3], NULL);
        expect_left("remove-noops", graph, "conjugate or negative bit");
    }
    expect_left("remove-noops",
                "input x: c64[2, 3]\n"
                "r = aten.resolve_conj.default(x)\n"
                "v = aten.view_as_real.default(r)\n"
                "y = aten.sin.default(v)\n"
                "output y\n",
                "conjugate or negative bit");
    expect_rewrite("remove-noops",
                   "input x: c64[2, 3]\n"
                   "c = aten._conj.default(x)\n"
                   "r = aten.resolve_conj.default(c)\n"
                   "y = aten.sin.default(r)\n"
                   "output y\n",
                   "c = _conj(x); y = sin(c); output(y)", NULL);
}

TEST(a_write_through_an_unmarked_alias_is_seen) {
    static const char *const calls[] = {"to_dense.default", "dequantize.self",
                                        "conj_physical.default"};
    for (size_t i = 0; i < G_N_ELEMENTS(calls); i++) {
        g_autofree char *graph = g_strconcat("input x: f32[2]\n"
                                             "c = aten.clone.default(x)\n"
                                             "d: f32[2] = aten.",
                                             calls[i],
                                             "(c)\n"
                                             "w = aten.add_.Tensor(d, 1)\n"
                                             "y = aten.sin.default(w)\n"
                                             "output y\n",
                                             NULL);
        expect_left("remove-noops", graph, "later writes");
    }
}

TEST(a_seeded_draw_keeps_its_layout) {
    expect_left("normalize-constant-dim-order",
                "constant w: f32[2, 3]{1, 2} = [1, 2, 3, 4, 5, 6]\n"
                "s = aten.sin.default(w)\n"
                "y = aten.rand_like.default(s)\n"
                "output y\n",
                "numbers that y draws");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(empty_parts_are_dropped),
        cmocka_unit_test(a_last_part_does_not_become_the_output),
        cmocka_unit_test(parts_with_a_say_stay),
        cmocka_unit_test(pruning_keeps_the_dim_order),
        cmocka_unit_test(noops_go),
        cmocka_unit_test(look_alikes_stay),
        cmocka_unit_test(a_copy_that_shows_stays),
        cmocka_unit_test(weights_that_share_storage_share_writes),
        cmocka_unit_test(repeats_are_merged),
        cmocka_unit_test(repeats_that_differ_stay),
        cmocka_unit_test(views_merge_across_writes),
        cmocka_unit_test(a_copy_that_resolves_a_lazy_bit_stays),
        cmocka_unit_test(a_write_through_an_unmarked_alias_is_seen),
        cmocka_unit_test(a_seeded_draw_keeps_its_layout),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
