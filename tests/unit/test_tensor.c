#include "support/support.h"

#include "base/printable.h"
#include "ir/weights/tensor.h"
#include <math.h>

enum { STORED = 1 << 16 };

static int64_t place_of(const Type *type, int64_t index) {
    int64_t place = type->offset->number;
    for (int dim = type->rank - 1; dim >= 0; index /= type->sizes[dim--]->number)
        place += index % type->sizes[dim]->number * type->strides[dim]->number;
    return place;
}

TEST(any_strides_read_in_logical_order) {
    static const Dtype dtypes[] = {DTYPE_UINT8, DTYPE_INT16, DTYPE_INT32, DTYPE_INT64};
    g_autoptr(Model) model = model_new("", "text");
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    guint32 *bytes = g_new(guint32, 2 * STORED);
    for (int i = 0; i < 2 * STORED; i++)
        bytes[i] = g_rand_int(random);
    const Storage *storage =
        storage_in_memory(model, g_bytes_new_take(bytes, sizeof(guint32) * 2 * STORED));
    for (int round = 0; round < 200; round++) {
        Type type = {TYPE_TENSOR, dtypes[round % 4], g_rand_int_range(random, 0, 5),
                     .offset = sym_int(round)};
        for (int dim = 0; dim < type.rank; dim++) {
            type.sizes[dim] = sym_int(g_rand_int_range(random, 1, type.rank > 2 ? 9 : 80));
            type.strides[dim] = sym_int(g_rand_boolean(random) ? g_rand_int_range(random, 0, 3)
                                                               : g_rand_int_range(random, 0, 200));
        }
        int64_t count = type_element_count(&type)->number;
        g_autofree int64_t *read = g_new(int64_t, count);
        g_autoptr(GBytes) packed = tensor_pack(&type, storage, NULL);
        assert_true(tensor_read_ints(&type, storage, 0, count, read, NULL));
        for (int64_t i = 0; i < count; i++) {
            int64_t wanted, got;
            dtype_decode_int(type.dtype, bytes, place_of(&type, i), &wanted);
            dtype_decode_int(type.dtype, g_bytes_get_data(packed, NULL), i, &got);
            assert_true(got == wanted && read[i] == wanted);
        }
    }
}

TEST(a_large_transpose_is_repacked_slab_by_slab) {
    enum { ROWS = 1100, COLUMNS = 1003 };
    g_autoptr(Model) model = model_new("", "text");
    int32_t *stored = g_new(int32_t, ROWS * COLUMNS);
    for (int i = 0; i < ROWS * COLUMNS; i++)
        stored[i] = i % ROWS * COLUMNS + i / ROWS;
    Storage *storage =
        storage_in_memory(model, g_bytes_new_take(stored, sizeof *stored * ROWS * COLUMNS));
    Type type = {TYPE_TENSOR,
                 DTYPE_INT32,
                 2,
                 {sym_int(ROWS), sym_int(COLUMNS)},
                 {sym_int(1), sym_int(ROWS)}};
    g_autoptr(GBytes) packed = tensor_pack(&type, storage, NULL);
    const int32_t *elements = g_bytes_get_data(packed, NULL);
    int misplaced = 0;
    for (int i = 0; i < ROWS * COLUMNS; i++)
        misplaced += elements[i] != i;
    assert_int_equal(misplaced, 0);
}

TEST(strides_outside_the_storage_are_refused) {
    g_autoptr(Model) model = model_new("", "text");
    const Storage *storage = storage_in_memory(model, g_bytes_new("0123456789abcdef", 16));
    Type type = {TYPE_TENSOR, DTYPE_FLOAT32, 1, {sym_int(2)}, {sym_int(3)}, sym_int(0)};
    assert_true(tensor_check(&type, storage, NULL, NULL));
    static const int64_t strides[] = {4, -1, INT64_MAX};
    for (size_t i = 0; i < G_N_ELEMENTS(strides); i++) {
        g_autoptr(GError) error = NULL;
        type.strides[0] = sym_int(strides[i]);
        assert_null(tensor_pack(&type, storage, &error));
        assert_contains(error->message, "outside its 16 stored bytes");
    }
}

/* The largest and smallest values that each format is defined to have. */
TEST(small_floats_decode) {
    static const struct {
        Dtype dtype;
        uint16_t bits;
        double number;
    } cases[] = {
        {DTYPE_FLOAT16, 0x7bff, 65504},      {DTYPE_FLOAT16, 0x0001, 0x1p-24},
        {DTYPE_BFLOAT16, 0xc049, -3.140625}, {DTYPE_FLOAT8_E4M3FN, 0x7e, 448},
        {DTYPE_FLOAT8_E4M3FNUZ, 0x7f, 240},  {DTYPE_FLOAT8_E5M2, 0x7c, INFINITY},
        {DTYPE_FLOAT8_E8M0FNU, 0, 0x1p-127}, {DTYPE_FLOAT8_E5M2FNUZ, 0x7f, 57344},
        {DTYPE_FLOAT8_E4M3FN, 0x7f, NAN},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        double number;
        assert_true(dtype_decode(cases[i].dtype, &cases[i].bits, 0, &number));
        assert_true(number == cases[i].number || (isnan(number) && isnan(cases[i].number)));
    }
}

TEST(halves_encode_to_nearest) {
    for (unsigned bits = 0; bits < 0x7c00; bits++) {
        uint16_t pair[] = {(uint16_t)bits, (uint16_t)(bits + 1)}, encoded;
        double low, high;
        dtype_decode(DTYPE_FLOAT16, pair, 0, &low);
        dtype_decode(DTYPE_FLOAT16, pair, 1, &high);
        assert_true(dtype_encode(DTYPE_FLOAT16, &encoded, 0, low));
        assert_int_equal(encoded, bits);
        assert_true(dtype_encode(DTYPE_FLOAT16, &encoded, 0, (low + high) / 2));
        assert_int_equal(encoded, bits + bits % 2);
    }
    int8_t byte;
    assert_false(dtype_encode(DTYPE_INT8, &byte, 0, 128));
    assert_false(dtype_encode(DTYPE_INT8, &byte, 0, 0.5));
}

TEST(names_become_inert) {
    g_autofree char *once = printable("a\x1b[31m\n\xff\xc2\x9b\xe2\x80\xa8 é名");
    g_autofree char *twice = printable(once);
    assert_string_equal(once, "a\\x1b[31m\\n\\xff\\u009b\\u2028 é名");
    assert_string_equal(twice, once);
    assert_int_equal(printable_width("é名"), 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_strides_read_in_logical_order),
        cmocka_unit_test(a_large_transpose_is_repacked_slab_by_slab),
        cmocka_unit_test(strides_outside_the_storage_are_refused),
        cmocka_unit_test(small_floats_decode),
        cmocka_unit_test(halves_encode_to_nearest),
        cmocka_unit_test(names_become_inert),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
