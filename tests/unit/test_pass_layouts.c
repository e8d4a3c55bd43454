#include "support/rewrites.h"

static void expect_bytes(const Model *model, const char *name, const float *wanted, size_t count) {
    float got[8];
    assert_true(storage_read(value_named(model, name)->storage, 0, count * sizeof *got, got, NULL));
    assert_memory_equal(got, wanted, count * sizeof *got);
}

static void expect_strides(const char *type, const char *wanted) {
    g_autofree char *text = g_strdup_printf("input x: %s\noutput x\n", type);
    g_autoptr(Model) model = parse_model(text);
    expect_on_model(model, "canonicalize-strides", "output(x)", NULL);
    const Type *now = value_named(model, "x")->type;
    g_autoptr(GString) got = g_string_new(NULL);
    for (int i = 0; i < now->rank; i++) {
        g_string_append(got, i == 0 ? "" : ", ");
        sym_append(got, now->strides[i]);
    }
    assert_string_equal(got->str, wanted);
}

TEST(permutes_compose_and_cancel) {
    expect_rewrite("fuse-permutes",
                   "input x: f32[2, 3, 4]\n"
                   "a = aten.transpose.int(x, 0, 1)\n"
                   "b = aten.movedim.int(a, 2, 0)\n"
                   "y = aten.cumsum.default(b, 0)\n"
                   "output y\n",
                   "b = permute(x, [2, 1, 0]); "
                   "y = cumsum(b, 0); "
                   "output(y)",
                   "96 bytes");
    expect_rewrite("fuse-permutes",
                   "input x: f32[2, 3, 4]\n"
                   "a = aten.permute.default(x, [1, 2, 0])\n"
                   "b = aten.permute.default(a, [-1, 0, 1])\n"
                   "y = aten.cumsum.default(b, 0)\n"
                   "output y\n",
                   "y = cumsum(x, 0); "
                   "output(y)",
                   "192 bytes");
}

TEST(permutes_cancel_across_elementwise_operators) {
    expect_rewrite("fuse-permutes",
                   "input x: f32[2, 3, 4]\n"
                   "input bias: f32[3]\n"
                   "a = aten.permute.default(x, [0, 2, 1])\n"
                   "b = aten.add.Tensor(a, bias)\n"
                   "c = aten.relu_.default(b)\n"
                   "d = aten.mul.Tensor(c, a)\n"
                   "y = aten.permute.default(d, [0, 2, 1])\n"
                   "output y\n",
                   "view = view(bias, [1, 3, 1]); "
                   "b = add(x, view); "
                   "c = relu_(b); "
                   "d = mul(c, x); "
                   "output(d)",
                   "2 of 2");
}

TEST(permutes_cancel_across_operators_that_name_axes) {
    expect_rewrite("fuse-permutes",
                   "input x: f32[2, 3, 4]\n"
                   "a = aten.permute.default(x, [2, 0, 1])\n"
                   "b = aten.constant_pad_nd.default(a, [1, 2])\n"
                   "c = aten.cat.default([b, b])\n"
                   "d = aten.sum.dim_IntList(c, [1])\n"
                   "y = aten.t.default(d)\n"
                   "output y\n",
                   "b = constant_pad_nd(x, [0, 0, 1, 2]); "
                   "c = cat([b, b], 2); "
                   "d = sum(c, [0]); "
                   "output(d)",
                   "2 of 2");
}

TEST(a_result_that_a_turn_leaves_alone_is_turned_for_its_reader) {
    g_autoptr(Model) model = parse_model("program model onnx opset 11\n"
                                         "input x: f32[5, 5, 5]\n"
                                         "a = onnx.Transpose(x, perm=[1, 2, 0])\n"
                                         "s = onnx.ReduceSum(a, axes=[2], keepdims=0)\n"
                                         "d = onnx.Sub(s, a)\n"
                                         "y = onnx.Transpose(d, perm=[2, 0, 1])\n"
                                         "output y\n");
    pass_result_free(run_pass(model, "fuse-permutes"));
    g_autofree char *text = outline(model);
    assert_contains(text, "s = ReduceSum(x, [0], 0)");
    assert_contains(text, "Sub(transpose, x)");
}

TEST(an_unknown_operator_after_a_turn_sees_no_change) {
    expect_rewrite("fuse-permutes",
                   "program model onnx opset 13\n"
                   "input x: f32[2, 3]\n"
                   "a = onnx.Transpose(x)\n"
                   "b = onnx.Relu(a)\n"
                   "c = onnx.Transpose(b)\n"
                   "y: f32[2, 3] = my.Op(c)\n"
                   "output y\n",
                   "b = Relu(x); y = Op(b); output(y)", "2 of 2");
}

TEST(permutes_stay_before_an_operator_without_a_rule) {
    expect_left("fuse-permutes",
                "input x: f32[2, 5, 4]\n"
                "s = aten.sin.default(x)\n"
                "a = aten.permute.default(s, [0, 2, 1])\n"
                "b = aten.clone.default(a, memory_format=contiguous_format)\n"
                "c = aten.permute.default(b, [0, 2, 1])\n"
                "y: f32[2, 5, 4]{20, 1, 5} = aten.to_dense.default(c)\n"
                "output y\n",
                "other strides");
}

TEST(a_permute_goes_where_the_tensor_is_smallest) {
    expect_rewrite("fuse-permutes",
                   "program model onnx opset 11\n"
                   "input x: f32[20, 30]\n"
                   "a = onnx.Transpose(x)\n"
                   "b = onnx.Cast(a, to=3)\n"
                   "c = onnx.Concat(b, b, axis=0)\n"
                   "output c\n",
                   "b = Cast(x, 3); "
                   "transpose = Transpose(b, [1, 0]); "
                   "c = Concat([transpose, transpose], 0); "
                   "output(c)",
                   "1800 bytes");
}

TEST(what_back_ends_need_in_place_is_not_turned) {
    expect_left("fuse-permutes",
                "input x: f32[20, 30]\n"
                "a = aten.t.default(x)\n"
                "b = aten.softmax.int(a, -1)\n"
                "y = aten.t.default(b)\n"
                "output y\n",
                NULL);
    expect_left("fuse-permutes",
                "program model onnx opset 13\n"
                "constant s: f32[] = [0.5]\n"
                "input x: f32[20, 30]\n"
                "q = onnx.QuantizeLinear(x, s)\n"
                "d = onnx.DequantizeLinear(q, s)\n"
                "t = onnx.Transpose(d)\n"
                "r = onnx.QuantizeLinear(t, s)\n"
                "e = onnx.DequantizeLinear(r, s)\n"
                "y = onnx.MatMul(e, x)\n"
                "output y\n",
                NULL);
}

TEST(only_images_become_channels_last) {
    static const char text[] = "input x: f32[1, 2, 3, 4]\n"
                               "input mask: f32[1, 2, 3, 4]\n"
                               "a = aten.avg_pool2d.default(x, [1, 1])\n"
                               "output a, mask\n";
    expect_rewrite("channels-last", text, "a = avg_pool2d(x, [1, 1]); output(a, mask)",
                   "callers now pass x as [1, 2, 3, 4], channels_last");
    expect_rewrite(
        "channels-last outputs=none", text,
        "a = avg_pool2d(x, [1, 1]); clone = clone(a, contiguous_format); output(clone, mask)",
        "add inputs=mask");
    expect_refusal("channels-last inputs=z", text, "none named 'z'");
}

TEST(two_permutes_become_one) {
    expect_rewrite("fuse-permutes",
                   "input x: f32[2, 3, 4]\n"
                   "input z: f32[2, 3, 4]\n"
                   "a = aten.transpose.int(x, 1, 2)\n"
                   "b = aten.transpose.int(z, 1, 2)\n"
                   "c = aten.add.Tensor(a, b)\n"
                   "output c\n",
                   "c = add(x, z); "
                   "permute = permute(c, [0, 2, 1]); "
                   "output(permute)",
                   NULL);
}

TEST(permutes_that_do_work_stay) {
    expect_left("fuse-permutes",
                "input x: f32[2, 3, 4]\n"
                "a = aten.transpose.int(x, 1, 2)\n"
                "b = aten.softmax.int(a, -1)\n"
                "y = aten.transpose.int(b, 1, 2)\n"
                "output y\n",
                NULL);
    expect_left("fuse-permutes",
                "input x: f32[2, 3, 4]\n"
                "a = aten.permute_copy.default(x, [0, 2, 1])\n"
                "b = aten.relu_.default(a)\n"
                "y = aten.permute_copy.default(b, [0, 2, 1])\n"
                "output y\n",
                "writes");
    expect_left("fuse-permutes",
                "input x: f32[2, 3, 4]\n"
                "a = aten.permute_copy.default(x, [0, 2, 1])\n"
                "b = aten.relu_.default(x)\n"
                "y = aten.permute_copy.default(a, [0, 2, 1])\n"
                "output y\n",
                "write");
}

TEST(cancelled_copies_still_give_a_new_tensor) {
    expect_rewrite("fuse-permutes",
                   "program model edge functional\n"
                   "input x: f32[2, 3]\n"
                   "a = edge.aten.permute_copy.default(x, [1, 0])\n"
                   "y = edge.aten.permute_copy.default(a, [1, 0])\n"
                   "output y\n",
                   "_clone_dim_order = _clone_dim_order(x, [0, 1]); "
                   "output(_clone_dim_order)",
                   NULL);
}

TEST(a_skipped_fusion_is_not_offered_again) {
    g_autoptr(Model) model = parse_model("input x: f32[2, 3]\n"
                                         "a = aten.t.default(x)\n"
                                         "b = aten.t.default(a)\n"
                                         "c = aten.cumsum.default(b, 0)\n"
                                         "d = aten.t.default(c)\n"
                                         "e = aten.t.default(d)\n"
                                         "output e\n");
    pass_result_free(run_pass(model, "fuse-permutes skip_rewrites=1"));
    assert_int_equal(count_op(model, "aten.t.default"), 2);
}

TEST(a_weight_takes_its_users_form) {
    g_autoptr(Model) model = parse_model("parameter w: f32[2, 3] = [1, 2, 3, 4, 5, 6]\n"
                                         "input x: f32[6]\n"
                                         "a = aten.t.default(w)\n"
                                         "b = aten.reshape.default(a, [6])\n"
                                         "y = aten.add.Tensor(x, b)\n"
                                         "output y\n");
    expect_on_model(model, "fold-constant-layouts",
                    "y = add(x, w); "
                    "output(y)",
                    NULL);
    expect_bytes(model, "w", (float[]){1, 4, 2, 5, 3, 6}, 6);
}

TEST(a_weight_is_not_stored_twice) {
    expect_left("fold-constant-layouts",
                "parameter w: f32[3, 3] = 1\n"
                "a = aten.t.default(w)\n"
                "y = aten.add.Tensor(w, a)\n"
                "output y\n",
                "twice");
    expect_left("fold-constant-layouts",
                "buffer w: f32[3, 3] = 1\n"
                "a = aten.t.default(w)\n"
                "y = aten.add_.Tensor(a, 1)\n"
                "output y\n",
                "writes");
}

TEST(odd_weights_are_repacked) {
    g_autoptr(Model) model = parse_model("constant k: f32[2, 3]{1, 2} = [1, 2, 3, 4, 5, 6]\n"
                                         "buffer deep: f32[1, 2, 2, 1, 2]{8, 1, 4, 4, 2} = 1\n"
                                         "parameter nhwc: f32[1, 2, 2, 2]{channels_last} = 1\n"
                                         "t = aten.t.default(k)\n"
                                         "y = aten.view.default(t, [6])\n"
                                         "output y, deep, nhwc\n");
    const Storage *kept = value_named(model, "nhwc")->storage;
    expect_on_model(model, "normalize-constant-dim-order",
                    "t = t(k); "
                    "y = reshape(t, [6]); "
                    "output(y, deep, nhwc)",
                    NULL);
    expect_bytes(model, "k", (float[]){1, 2, 3, 4, 5, 6}, 6);
    assert_int_equal(type_layout(value_named(model, "deep")->type, NULL), LAYOUT_CONTIGUOUS);
    assert_ptr_equal(value_named(model, "nhwc")->storage, kept);
}

TEST(users_get_the_strides_they_need) {
    expect_rewrite("normalize-constant-dim-order",
                   "program model aten functional\n"
                   "constant k: f32[2, 3]{1, 2} = 1\n"
                   "t = aten.permute.default(k, [1, 0])\n"
                   "y = aten.view.default(t, [6])\n"
                   "output y\n",
                   "t = permute(k, [1, 0]); "
                   "clone = clone(t, contiguous_format); "
                   "y = view(clone, [6]); "
                   "output(y)",
                   NULL);
    expect_rewrite("normalize-constant-dim-order",
                   "constant k: f32[2, 3]{1, 2} = 1\n"
                   "y: f32[2] = mine.op.default(k)\n"
                   "output y\n",
                   "permute = permute(k, [1, 0]); "
                   "clone = clone(permute, contiguous_format); "
                   "permute_1 = permute(clone, [1, 0]); "
                   "y = op(permute_1); "
                   "output(y)",
                   NULL);
}

TEST(weights_whose_strides_show_are_left) {
    expect_left("normalize-constant-dim-order",
                "constant k: f32[2, 3]{1, 2} = 1\n"
                "r = aten.select.int(k, 0, 1)\n"
                "y = aten.as_strided.default(r, [2], [1])\n"
                "output y\n",
                "storage");
    expect_left("normalize-constant-dim-order",
                "buffer k: f32[2, 3]{1, 2} = 1\n"
                "c = aten.contiguous.default(k)\n"
                "y = aten.add_.Tensor(c, 1)\n"
                "output y\n",
                "a write follows");
    expect_left("normalize-constant-dim-order",
                "buffer k: f32[2, 3]{1, 2} = 1\n"
                "c = aten.contiguous.default(k)\n"
                "output c\n",
                "copies it for an output");
    expect_left("normalize-constant-dim-order",
                "buffer k: f32[2, 3]{1, 2} = 1\n"
                "t = aten.t.default(k)\n"
                "v = aten.view.default(t, [6])\n"
                "y = aten.add_.Tensor(v, 1)\n"
                "output y\n",
                "writes");
    expect_left("normalize-constant-dim-order kinds=buffer,parameter",
                "constant k: f32[2, 3]{1, 2} = 1\n"
                "output k\n",
                NULL);
    expect_refusal("normalize-constant-dim-order kinds=input",
                   "input x: f32[2, 3]\n"
                   "output x\n",
                   "none of");
}

TEST(strides_of_size_one_dims_become_canonical) {
    expect_strides("f32[8, 1, 3, 3]{9, 2, 3, 1}", "9, 9, 3, 1");
    expect_strides("f32[1, 2, 2]{10, 2, 1}", "4, 2, 1");
    expect_strides("f32[2, 1, 3]{3, 0, 1}", "3, 3, 1");
    expect_strides("f32[1, 3, 4, 5]{1, 1, 15, 3}", "60, 1, 15, 3");
    expect_strides("f32[1, 3, 1, 1]{7, 1, 3, 3}", "3, 1, 3, 3");
    expect_strides("f32[1, 2, 3]{99, 1, 2}", "6, 1, 2");
    expect_strides("f32[2, 1, 3]{1, 0, 2}", "1, 1, 2");
}

TEST(dynamic_strides_keep_their_spelling) {
    expect_left("canonicalize-strides",
                "symbol s0: 0..9\ninput x: f32[1, 3, s0]{3*s0, s0, 1}\noutput x\n", NULL);
    expect_strides("f32[1, 3, s0]{1, s0, 1}", "3*s0, s0, 1");
}

TEST(invalid_strides_are_reported) {
    expect_left("canonicalize-strides",
                "input x: f32[2, 2, 2]{10, 2, 1}\n"
                "output x\n",
                "invalid strides");
}

TEST(stride_passes_mean_nothing_for_onnx) {
    expect_left("canonicalize-strides",
                "program model onnx opset 18\n"
                "input x: f32[2, 3]\n"
                "output x\n",
                "no meaning");
    expect_left("normalize-constant-dim-order",
                "program model onnx opset 18\n"
                "input x: f32[2, 3]\n"
                "output x\n",
                "no meaning");
    expect_left("grid-sampler-to-nhwc",
                "program model onnx opset 18\n"
                "input x: f32[2, 3]\n"
                "output x\n",
                "no meaning");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(permutes_compose_and_cancel),
        cmocka_unit_test(permutes_cancel_across_elementwise_operators),
        cmocka_unit_test(permutes_cancel_across_operators_that_name_axes),
        cmocka_unit_test(permutes_stay_before_an_operator_without_a_rule),
        cmocka_unit_test(a_permute_goes_where_the_tensor_is_smallest),
        cmocka_unit_test(what_back_ends_need_in_place_is_not_turned),
        cmocka_unit_test(only_images_become_channels_last),
        cmocka_unit_test(two_permutes_become_one),
        cmocka_unit_test(an_unknown_operator_after_a_turn_sees_no_change),
        cmocka_unit_test(a_result_that_a_turn_leaves_alone_is_turned_for_its_reader),
        cmocka_unit_test(permutes_that_do_work_stay),
        cmocka_unit_test(cancelled_copies_still_give_a_new_tensor),
        cmocka_unit_test(a_skipped_fusion_is_not_offered_again),
        cmocka_unit_test(a_weight_takes_its_users_form),
        cmocka_unit_test(a_weight_is_not_stored_twice),
        cmocka_unit_test(odd_weights_are_repacked),
        cmocka_unit_test(users_get_the_strides_they_need),
        cmocka_unit_test(weights_whose_strides_show_are_left),
        cmocka_unit_test(strides_of_size_one_dims_become_canonical),
        cmocka_unit_test(dynamic_strides_keep_their_spelling),
        cmocka_unit_test(invalid_strides_are_reported),
        cmocka_unit_test(stride_passes_mean_nothing_for_onnx),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
