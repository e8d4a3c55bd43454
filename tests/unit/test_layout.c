#include "support/support.h"
#include "support/table.h"

static Geometry geometry_of(const char *sizes, const char *strides) {
    Geometry geometry;
    geometry.rank = layout_parse_dims(sizes, geometry.sizes);
    assert_int_equal(layout_parse_dims(strides, geometry.strides), geometry.rank);
    return geometry;
}

TEST(agrees_with_executorch) {
    g_autoptr(GPtrArray) rows = read_table("strides.tsv");
    assert_int_equal(rows->len, 600);
    for (guint i = 0; i < rows->len; i++) {
        char **row = rows->pdata[i];
        Geometry geometry = geometry_of(row[0], row[1]);
        g_autoptr(GString) got = g_string_new("-");
        int order[MAX_RANK];
        if (layout_dim_order(&geometry, order)) {
            Geometry regenerated = geometry_of(row[0], row[3]);
            int64_t strides[MAX_RANK];
            order_append(g_string_truncate(got, 0), geometry.rank, order);
            assert_true(layout_regenerate(geometry.rank, geometry.sizes, order, strides));
            assert_memory_equal(strides, regenerated.strides, sizeof *strides * geometry.rank);
        }
        g_autofree char *problem = layout_why_invalid(&geometry);
        assert_string_equal(got->str, row[2]);
        assert_string_equal(problem ? "false" : "true", row[4]);
        assert_string_equal(layout_name(layout_classify(&geometry)), row[5]);
    }
}

TEST(invalid_strides_are_explained) {
    Geometry geometry = geometry_of("2,2,2", "10,2,1");
    g_autofree char *problem = layout_why_invalid(&geometry);
    assert_string_equal(problem,
                        "dim 0 has stride 10, but its dim order gives 4, and its size is 2, not 1");
}

TEST(sizes_are_read_as_people_paste_them) {
    static const char *const same[] = {"1,3,8", "(1, 3, 8)", "[1,3,8,]",
                                       "1x3x8", "1 3 8",     "torch.Size([1, 3, 8])\r"};
    static const char *const wrong[] = {
        "1,,3", "1,-3", "a", "1.5", "99999999999999999999", "1,2,3,4,5,6,7,8,9,1,2,3,4,5,6,7,8"};
    int64_t dims[MAX_RANK];
    for (size_t i = 0; i < G_N_ELEMENTS(same); i++) {
        assert_int_equal(layout_parse_dims(same[i], dims), 3);
        assert_memory_equal(dims, ((int64_t[]){1, 3, 8}), 3 * sizeof *dims);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(wrong); i++)
        assert_int_equal(layout_parse_dims(wrong[i], dims), -1);
    assert_int_equal(layout_parse_dims("()", dims), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_with_executorch),
        cmocka_unit_test(invalid_strides_are_explained),
        cmocka_unit_test(sizes_are_read_as_people_paste_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
