/* The table of targets, and those that only have to put files in place. */
#include "format/format.h"
#include "format/text/text.h"
#include "parts.h"

#include <string.h>

#define PTD_OWNER "pte/external_weights.pte"
#define PTD "pte/external_weights.ptd"
#define ONNX_DATA "resnet.external.onnx.data"

static bool exercise_as(const char *name, GBytes *file, Effort effort) {
    g_autofree char *path = scratch_write(name, file);
    return exercise_file(path, file, effort);
}

static void put_fixture(const char *name, const char *fixture) {
    g_autoptr(GBytes) bytes = fixture_bytes(fixture);
    g_free(scratch_write(name, bytes));
}

static void add_fixtures(GPtrArray *seeds, const char *folder, const char *ending) {
    g_autoptr(GPtrArray) names = fixture_names(folder, ending);
    for (guint i = 0; i < names->len; i++)
        g_ptr_array_add(seeds, fixture_bytes(names->pdata[i]));
}

static bool fuzz_pte(GBytes *input, Effort effort) {
    put_fixture("model.ptd", PTD);
    return exercise_as("model.pte", input, effort);
}

static void seed_pte(GPtrArray *seeds) {
    add_fixtures(seeds, "pte", ".pte");
    add_fixtures(seeds, "pte", ".bpte");
    add_fixtures(seeds, "device", ".pte");
    add_fixtures(seeds, "delegates", ".pte");
}

/* A bad data file or delegate does not keep a .pte from opening: it leaves a note. */
static bool exercise_if_part_is_read(GBytes *pte, GBytes *part, Effort effort) {
    g_autofree char *path = scratch_write("model.pte", pte);
    g_autoptr(Model) model = format_open(path, NULL);
    if (!model || (model->notes->len > 0 && effort == EFFORT_SAMPLE))
        return false;
    return exercise_file(path, part, effort) && model->notes->len == 0;
}

static bool fuzz_ptd(GBytes *input, Effort effort) {
    g_autoptr(GBytes) pte = fixture_bytes(PTD_OWNER);
    g_free(scratch_write("model.ptd", input));
    return exercise_if_part_is_read(pte, input, effort);
}

static void seed_ptd(GPtrArray *seeds) {
    add_fixtures(seeds, "pte", ".ptd");
}

/* Where the fixture's first delegate lies. */
static ByteRange find_delegate(const char *owner) {
    put_fixture("owner.pte", owner);
    g_autofree char *path = scratch_path("owner.pte");
    g_autoptr(Model) model = format_open(path, NULL);
    for (guint i = 0; model && i < model->regions->len; i++)
        if (g_array_index(model->regions, Region, i).kind == BYTES_DELEGATES)
            return g_array_index(model->regions, Region, i).range;
    g_error("%s has no delegate", owner);
}

static bool fuzz_delegate(const char *owner, ByteRange place, GBytes *input, Effort effort) {
    gsize size, length;
    uint8_t *pte = g_bytes_unref_to_data(fixture_bytes(owner), &size);
    const uint8_t *data = g_bytes_get_data(input, &length);
    memset(pte + place.start, 0, place.size);
    if (length > 0)
        memcpy(pte + place.start, data, MIN(length, place.size));
    g_autoptr(GBytes) file = g_bytes_new_take(pte, size);
    return exercise_if_part_is_read(file, input, effort);
}

#define DELEGATE_TARGET(name, owner)                                                               \
    static bool fuzz_##name(GBytes *input, Effort effort) {                                        \
        static ByteRange place;                                                                    \
        place = place.size ? place : find_delegate(owner);                                         \
        return fuzz_delegate(owner, place, input, effort);                                         \
    }                                                                                              \
    static void seed_##name(GPtrArray *seeds) {                                                    \
        ByteRange place = find_delegate(owner);                                                    \
        g_autoptr(GBytes) pte = fixture_bytes(owner);                                              \
        g_ptr_array_add(seeds, g_bytes_new_from_bytes(pte, place.start, place.size));              \
    }

DELEGATE_TARGET(xnnpack, "pte/resnet_int8.xnnpack.pte")
DELEGATE_TARGET(tosa, "delegates/branch.tosa.pte")
DELEGATE_TARGET(vulkan, "delegates/small.vulkan.pte")
DELEGATE_TARGET(vela, "delegates/small_int8.u55.pte")

static bool fuzz_onnx(GBytes *input, Effort effort) {
    gsize size;
    const void *data = g_bytes_get_data(input, &size);
    if (size > 0 && memmem(data, size, ONNX_DATA, strlen(ONNX_DATA)))
        put_fixture(ONNX_DATA, "onnx/" ONNX_DATA);
    return exercise_as("model.onnx", input, effort);
}

static void seed_onnx(GPtrArray *seeds) {
    add_fixtures(seeds, "onnx", ".onnx");
}

static bool fuzz_text(GBytes *input, Effort effort) {
    return exercise_as("model.dsg", input, effort);
}

static void add_as_text(GPtrArray *seeds, const char *folder, const char *ending) {
    enum { LONGEST = 6 << 10 };
    g_autoptr(GPtrArray) names = fixture_names(folder, ending);
    g_autofree char *path = scratch_path("seed");
    for (guint i = 0; i < names->len; i++) {
        put_fixture("seed", names->pdata[i]);
        g_autoptr(GError) error = NULL;
        g_autoptr(Model) model = format_open(path, &error);
        REQUIRE(model, "%s: %s", (char *)names->pdata[i], error->message);
        g_autofree char *text = text_print(model);
        if (strlen(text) <= LONGEST)
            g_ptr_array_add(seeds, text_to_bytes(text));
    }
}

static void seed_text(GPtrArray *seeds) {
    add_fixtures(seeds, "text", ".dsg");
    add_as_text(seeds, "pt2", ".pt2");
    add_as_text(seeds, "pte", ".pte");
    add_as_text(seeds, "onnx", ".onnx");
}

const Target fuzz_targets[] = {
    {"pt2", fuzz_pt2, seed_pt2},
    {"pte", fuzz_pte, seed_pte},
    {"ptd", fuzz_ptd, seed_ptd},
    {"xnnpack", fuzz_xnnpack, seed_xnnpack},
    {"tosa", fuzz_tosa, seed_tosa},
    {"vulkan", fuzz_vulkan, seed_vulkan},
    {"vela", fuzz_vela, seed_vela},
    {"onnx", fuzz_onnx, seed_onnx},
    {"sym", fuzz_sym, seed_sym},
    {"text", fuzz_text, seed_text},
    {"commands", fuzz_commands, seed_commands},
    {NULL},
};

bool fuzz_run(const Target *target, GBytes *input, Effort effort) {
    scratch_clear();
    return target->run(input, effort);
}

GPtrArray *fuzz_seeds(const Target *target) {
    GPtrArray *seeds = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    target->seed(seeds);
    return seeds;
}
