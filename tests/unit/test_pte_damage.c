/* A .pte with a few wrong bytes opens and is checked, or is refused in one line. */
#include "analysis/memory.h"
#include "check/check.h"
#include "format/format.h"
#include "support/support.h"

#include <glib/gstdio.h>

enum { ROUNDS = 150, MOST_CHANGES = 4, STRUCTURE_BYTES = 16384 };

static bool open_and_check(const char *path) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Model) model = format_open(path, &error);
    if (!model) {
        assert_contains(error->message, path);
        return false;
    }
    g_autoptr(GPtrArray) findings = check_run(model, &error);
    assert_non_null(findings);
    g_ptr_array_unref(memory_arenas(model_program(model, 0)));
    return true;
}

static void damage(const char *name, GRand *random) {
    g_autofree char *fixture = fixture_path(name), *original = NULL, *path = NULL;
    gsize size;
    int opened = 0;
    assert_true(g_file_get_contents(fixture, &original, &size, NULL));
    assert_true(g_close(g_file_open_tmp("damaged-XXXXXX.pte", &path, NULL), NULL));
    for (int round = 0; round < ROUNDS; round++) {
        g_autofree char *bytes = g_memdup2(original, size);
        for (int i = g_rand_int_range(random, 0, MOST_CHANGES); i >= 0; i--)
            bytes[g_rand_int_range(random, 0, (int)MIN(size, STRUCTURE_BYTES))] =
                (char)g_rand_int_range(random, 0, g_rand_boolean(random) ? 8 : 256);
        assert_true(g_file_set_contents_full(path, bytes, (gssize)size, G_FILE_SET_CONTENTS_NONE,
                                             0600, NULL));
        opened += open_and_check(path);
    }
    assert_int_equal(g_unlink(path), 0);
    assert_in_range(opened, 1, ROUNDS - 1);
}

TEST(damage_is_survived) {
    static const char *const names[] = {
        "pte/control_flow.pte",
        "pte/kv_cache.pte",
        "pte/map_loop.pte",
        "pte/opaque_delegate.pte",
        "pte/inline_constants.pte",
        "pte/resnet_int8.xnnpack.pte",
        "device/conv_stack_channels_last.pte",
        "device/cat_channels_last.pte",
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(12);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        damage(names[i], random);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(damage_is_survived)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
