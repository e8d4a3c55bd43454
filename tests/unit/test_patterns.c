#include "support/rewrites.h"

#define QUANTIZE(x)                                                                                \
    "quantized_decomposed.quantize_per_tensor.default(" x ", 0.5, 0, -128, 127, int8)\n"
#define DEQUANTIZE(x)                                                                              \
    "quantized_decomposed.dequantize_per_tensor.default(" x ", 0.5, 0, -128, 127, int8)\n"

// clang-format off
static const char TWO_READERS[] =
    "input x: i8[4]\n"
    "a = " DEQUANTIZE("x")
    "b = " DEQUANTIZE("x")
    "s = aten.sigmoid.default(a)\n"
    "y = aten.add.Tensor(s, b)\n"
    "output y\n";

TEST(each_reader_keeps_its_own_dequantize) {
    expect_left("cse", TWO_READERS, "back ends need a for one operator alone");
    expect_left("cse",
                "program m onnx opset 18\n"
                "input x: i8[4]\n"
                "input scale: f32[]\n"
                "a = onnx.DequantizeLinear(x, scale)\n"
                "b = onnx.DequantizeLinear(x, scale)\n"
                "s = onnx.Sigmoid(a)\n"
                "y = onnx.Add(s, b)\n"
                "output y\n",
                "for one operator alone");
}

TEST(the_user_may_break_a_pattern) {
    g_autoptr(Model) model = parse_model(TWO_READERS);
    g_autoptr(PassResult) result = pass_run(model, "cse break_patterns", NULL);
    assert_int_equal(result->removed, 1);
}

TEST(a_quantized_operator_stays_between_its_quantizers) {
    expect_left("remove-noops",
                "input x: i8[4]\n"
                "a = " DEQUANTIZE("x")
                "b = aten.clone.default(a)\n"
                "y = " QUANTIZE("b")
                "output y\n",
                "y would be cut off");
    expect_left("cse",
                "input x: i8[4]\n"
                "a = " DEQUANTIZE("x")
                "s = aten.sigmoid.default(a)\n"
                "t = aten.sigmoid.default(a)\n"
                "y = " QUANTIZE("s")
                "z = aten.cos.default(t)\n"
                "output y, z\n",
                "y would be cut off");
}

TEST(float_parts_of_a_quantized_model_are_still_tidied) {
    g_autoptr(Model) model = parse_model("input x: f32[4]\n"
                                   "a = aten.clone.default(x)\n"
                                   "q = " QUANTIZE("a")
                                   "d = " DEQUANTIZE("q")
                                   "b = aten.clone.default(d)\n"
                                   "y = aten.sin.default(b)\n"
                                   "output y\n");
    g_autoptr(PassResult) result = pass_run(model, "remove-noops", NULL);
    assert_int_equal(result->removed, 2);
}

TEST(two_items_keep_their_own_tensors) {
    expect_left("cse",
                "symbol u0: ..\n"
                "symbol u1: ..\n"
                "input x: i64[1]\n"
                "a = aten.select.int(x, 0, 0)\n"
                "b = aten.select.int(x, 0, 0)\n"
                "i: int(u0) = aten.item.default(a)\n"
                "j: int(u1) = aten.item.default(b)\n"
                "output i, j\n",
                "two symbols would come from a");
}

static const char TWO_LAYERS[] =
    "dimscope 1\n"
    "module q: Linear\n"
    "module k: Linear\n"
    "program m aten\n"
    "parameter u: f32[2, 2] = [1.0, 2.0, 3.0, 4.0]\n"
    "parameter v: f32[2, 2] = [4.0, 3.0, 2.0, 1.0]\n"
    "input x: f32[1, 3, 2]\n"
    "a = aten.view.default(x, [3, 2]) @module(q)\n"
    "ut = aten.permute.default(u, [1, 0]) @module(q)\n"
    "y = aten.mm.default(a, ut) @module(q)\n"
    "b = aten.view.default(x, [3, 2]) @module(k)\n"
    "vt = aten.permute.default(v, [1, 0]) @module(k)\n"
    "z = aten.mm.default(b, vt) @module(k)\n"
    "output y, z\n";
// clang-format on

TEST(a_decomposed_linear_layer_stays_as_it_is) {
    expect_left("cse", TWO_LAYERS, "XNNPACK needs the linear layer");
    expect_left("fold-constant-layouts", TWO_LAYERS, "XNNPACK needs the linear layer of y");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_reader_keeps_its_own_dequantize),
        cmocka_unit_test(the_user_may_break_a_pattern),
        cmocka_unit_test(a_quantized_operator_stays_between_its_quantizers),
        cmocka_unit_test(float_parts_of_a_quantized_model_are_still_tidied),
        cmocka_unit_test(two_items_keep_their_own_tensors),
        cmocka_unit_test(a_decomposed_linear_layer_stays_as_it_is),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
