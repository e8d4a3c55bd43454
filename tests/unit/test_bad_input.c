/* The fuzz targets without libFuzzer: on what it once found, and on damaged copies of its seeds.
 * A target aborts at a fault; the line printed last says which input it was. */
#include "../fuzz/fuzz.h"
#include "support/support.h"

enum { DAMAGED_COPIES = 120, MOST_FLIPS = 3 };

static guint replay_findings(const Target *target) {
    g_autofree char *findings = fixture_path("../fuzz/findings");
    g_autofree char *folder = g_build_filename(findings, target->name, NULL);
    g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);
    guint count = 0;
    for (const char *name; dir && (name = g_dir_read_name(dir)); count++) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        char *data;
        gsize size;
        assert_true(g_file_get_contents(path, &data, &size, NULL));
        g_autoptr(GBytes) input = g_bytes_new_take(data, size);
        print_message("%s/%s\n", target->name, name);
        fuzz_run(target, input, EFFORT_ALL);
    }
    return count;
}

TEST(findings_stay_fixed) {
    guint count = 0;
    for (const Target *target = fuzz_targets; target->name; target++)
        count += replay_findings(target);
    assert_int_not_equal(count, 0);
}

static GBytes *damage(GBytes *seed, GRand *random) {
    gsize size;
    const void *original = g_bytes_get_data(seed, &size);
    if (g_rand_int_range(random, 0, 4) == 0)
        return g_bytes_new(original, g_rand_int(random) % size);
    uint8_t *data = g_memdup2(original, size);
    for (int i = g_rand_int_range(random, 0, MOST_FLIPS); i >= 0; i--) {
        gsize at = g_rand_int(random) % size;
        data[at] ^= 1U << g_rand_int_range(random, 0, 8);
    }
    return g_bytes_new_take(data, size);
}

static void survive_damage(const Target *target) {
    g_autoptr(GRand) random = g_rand_new_with_seed(g_str_hash(target->name));
    g_autoptr(GPtrArray) seeds = fuzz_seeds(target);
    int taken = 0;
    print_message("damaged seeds of %s\n", target->name);
    assert_true(fuzz_run(target, seeds->pdata[0], EFFORT_ALL));
    for (int i = 0; i < DAMAGED_COPIES; i++) {
        g_autoptr(GBytes) input = damage(seeds->pdata[g_rand_int(random) % seeds->len], random);
        taken += fuzz_run(target, input, EFFORT_SAMPLE);
    }
    /* Or the damage never gets past the parser, or is never noticed. */
    assert_in_range(taken, 1, DAMAGED_COPIES - 1);
}

TEST(cut_off_and_bit_flipped_files_are_survived) {
    for (const Target *target = fuzz_targets; target->name; target++)
        survive_damage(target);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(findings_stay_fixed),
        cmocka_unit_test(cut_off_and_bit_flipped_files_are_survived),
    };
    fuzz_start();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
