/* A mutated zip archive seldom gets past its CRCs. So an input that does not start as one is a
 * bundle, which is zipped first: each member is MARK, its name, a newline and its bytes. */
#include "format/pt2/archive.h"
#include "parts.h"

#include <string.h>

#define MARK "\n--member "
enum { MARK_LENGTH = sizeof MARK - 1, LARGEST_RAW_SEED = 8 << 10, LARGEST_BUNDLE = 24 << 10 };

static void clear_entry(gpointer data) {
    Entry *entry = data;
    g_free(entry->name);
    g_bytes_unref(entry->bytes);
}

static const char *find_or_end(const char *start, const char *end, const char *text) {
    const char *found = memmem(start, (size_t)(end - start), text, strlen(text));
    return found ? found : end;
}

static char *zip_bundle(const char *data, gsize size) {
    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(Entry));
    g_array_set_clear_func(entries, clear_entry);
    const char *end = data + size;
    for (const char *at = find_or_end(data, end, MARK); at < end;) {
        const char *name = at + MARK_LENGTH;
        at = find_or_end(name, end, MARK);
        const char *name_end = find_or_end(name, at, "\n"), *body = MIN(name_end + 1, at);
        Entry entry = {.name = g_strndup(name, (gsize)(name_end - name)),
                       .bytes = g_bytes_new(body, (gsize)(at - body))};
        g_array_append_val(entries, entry);
    }
    char *path = scratch_path("model.pt2");
    g_autoptr(Output) output = output_open(path, NULL);
    REQUIRE(output && archive_write(output, entries, NULL) && output_commit(&output, 1, NULL),
            "cannot write %s", path);
    return path;
}

bool fuzz_pt2(GBytes *input, Effort effort) {
    gsize size;
    const char *data = g_bytes_get_data(input, &size);
    bool is_bundle = size >= MARK_LENGTH && memcmp(data, "PK", 2) != 0;
    g_autofree char *path = is_bundle ? zip_bundle(data, size) : scratch_write("model.pt2", input);
    return exercise_file(path, input, effort);
}

/* Pickles are never looked into, so a few of their bytes will do. */
static void append_member(GString *bundle, const Member *member) {
    gsize size =
        g_str_has_suffix(member->name, ".pt") ? MIN(member->bytes.size, 4) : member->bytes.size;
    g_string_append_printf(bundle, MARK "%s\n", member->name);
    g_string_set_size(bundle, bundle->len + size);
    REQUIRE(storage_read(&member->bytes, 0, size, bundle->str + bundle->len - size, NULL),
            "cannot read %s", member->name);
}

static GBytes *bundle_of(GBytes *zip) {
    g_autofree char *path = scratch_write("seed.pt2", zip);
    g_autoptr(Model) model = model_new(path, "pt2");
    model->source = source_open(path, NULL);
    const Archive *archive = archive_open(model, NULL);
    GString *bundle = g_string_new(NULL);
    for (guint i = 0; i < archive_length(archive); i++)
        append_member(bundle, archive_member(archive, i));
    return g_string_free_to_bytes(bundle);
}

static void seed_from(GPtrArray *seeds, const char *folder, gsize largest_raw) {
    g_autoptr(GPtrArray) names = fixture_names(folder, ".pt2");
    for (guint i = 0; i < names->len; i++) {
        g_autoptr(GBytes) zip = fixture_bytes(names->pdata[i]);
        g_autoptr(GBytes) bundle = bundle_of(zip);
        if (g_bytes_get_size(zip) <= largest_raw)
            g_ptr_array_add(seeds, g_bytes_ref(zip));
        if (g_bytes_get_size(bundle) <= LARGEST_BUNDLE)
            g_ptr_array_add(seeds, g_bytes_ref(bundle));
    }
}

void seed_pt2(GPtrArray *seeds) {
    seed_from(seeds, "pt2", LARGEST_RAW_SEED);
    seed_from(seeds, "device", 0);
}
