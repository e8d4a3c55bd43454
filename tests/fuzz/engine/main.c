/* libFuzzer's entry points. FUZZ_TARGET names the target. With FUZZ_SEEDS, its seeds are first
 * written to that folder; with FUZZ_ALL, each input gets every pass. FUZZ_SECONDS ends the run
 * after that much processor time, where libFuzzer would go by the clock. */
#include "../fuzz.h"
#include "mutators.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

static const Target *target;
static Effort effort;
static size_t size_limit;
static double seconds;
static unsigned long n_runs;

static void write_seeds(const char *folder) {
    g_autoptr(GPtrArray) seeds = fuzz_seeds(target);
    for (guint i = 0; i < seeds->len; i++) {
        g_autofree char *path = g_strdup_printf("%s/seed-%u", folder, i);
        gsize size;
        const char *data = g_bytes_get_data(seeds->pdata[i], &size);
        if (!g_file_set_contents(path, data, (gssize)size, NULL))
            g_error("cannot write %s", path);
    }
}

int LLVMFuzzerInitialize(G_GNUC_UNUSED int *argc, G_GNUC_UNUSED char ***argv) {
    for (target = fuzz_targets; g_strcmp0(target->name, g_getenv("FUZZ_TARGET")) != 0;)
        target++;
    if (!target->name)
        g_error("FUZZ_TARGET names no target");
    effort = g_getenv("FUZZ_ALL") ? EFFORT_ALL : EFFORT_SAMPLE;
    seconds = g_getenv("FUZZ_SECONDS") ? g_ascii_strtod(g_getenv("FUZZ_SECONDS"), NULL) : 0;
    fuzz_start();
    if (g_getenv("FUZZ_SEEDS"))
        write_seeds(g_getenv("FUZZ_SEEDS"));
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autoptr(GBytes) input = g_bytes_new_static(data, size);
    fuzz_run(target, input, effort);
    n_runs++;
    return 0;
}

void mutate_bytes(GString *data) {
    enum { ROOM_TO_GROW = 64 };
    gsize room = MIN(data->len + ROOM_TO_GROW, size_limit), size = MIN(data->len, room);
    g_string_set_size(data, room);
    g_string_truncate(data, LLVMFuzzerMutate((uint8_t *)data->str, size, room));
}

static bool target_is(const char *name) {
    return g_str_equal(target->name, name);
}

static void mutate(GString *data, GRand *random) {
    bool is_zip = target_is("pt2") && g_str_has_prefix(data->str, "PK");
    if (random_below(random, target_is("sym") || target_is("commands") ? 2 : 8) == 0)
        mutate_bytes(data);
    else if (target_is("onnx"))
        mutate_protobuf(data, random);
    else if (target_is("pte") || target_is("ptd") || target_is("xnnpack") || is_zip)
        mutate_flatbuffer(data, random);
    else if (target_is("text") && random_below(random, 3) == 0)
        mutate_into_calls(data, random);
    else
        mutate_tokens(data, random);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed) {
    /* Here, since libFuzzer takes an exit within a run for a crash. */
    if (seconds > 0 && (double)clock() / CLOCKS_PER_SEC >= seconds) {
        fprintf(stderr, "stat::number_of_executed_units: %lu\n", n_runs);
        exit(EXIT_SUCCESS);
    }
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(GString) text = g_string_new_len((const char *)data, (gssize)size);
    size_limit = max_size;
    mutate(text, random);
    size = MIN(text->len, max_size);
    memcpy(data, text->str, size);
    return size;
}
