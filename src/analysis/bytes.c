#include "analysis/bytes.h"

#include "analysis/statistics.h"
#include "base/printable.h"
#include "ops/quantization.h"
#include "ops/roles.h"
#include "ops/runtime.h"

const char *bytes_kind_name(ByteKind kind) {
    static const char *const names[BYTE_KINDS] = {"padding",  "dead",    "graphs",
                                                  "samples",  "opaque",  "delegates",
                                                  "commands", "weights", "scales"};
    return names[kind];
}

static void add_storage(GArray *regions, ByteKind kind, const Storage *storage) {
    if (storage && storage->stored.source && storage->stored.size)
        g_array_append_vals(regions, &(Region){kind, storage->stored}, 1);
}

static void add_weights(GArray *regions, const Graph *graph) {
    bool is_data = graph_is_data(graph);
    FOR_EACH_NODE(node, graph) {
        for (int i = 0; i < node->n_args && !role_is_literal(node); i++)
            if (node->args[i].arg.kind == ARG_TENSOR)
                add_storage(regions, BYTES_WEIGHTS, node->args[i].arg.tensor.storage);
        for (int i = 0; i < node->n_results; i++) {
            const Value *value = node->results[i];
            if (value->storage)
                add_storage(regions,
                            quant_is_parameter(value)  ? BYTES_SCALES
                            : value->n_uses || is_data ? BYTES_WEIGHTS
                                                       : BYTES_DEAD,
                            value->storage);
            if (value->quant)
                add_storage(regions, BYTES_SCALES, value->quant->scales);
        }
    }
}

static int order_of(uint64_t a, uint64_t b) {
    return (a > b) - (a < b);
}

/* By file, and then each region before those within it. */
static int compare_regions(const void *left, const void *right) {
    const Region *a = left, *b = right;
    if (a->range.source != b->range.source)
        return g_strcmp0(source_path(a->range.source), source_path(b->range.source));
    if (a->range.start != b->range.start)
        return order_of(a->range.start, b->range.start);
    return a->range.size != b->range.size ? order_of(b->range.size, a->range.size)
                                          : order_of(a->kind, b->kind);
}

/* Gives the bytes up to `end` to the innermost open regions. */
static void count_up_to(FileBytes *file, GArray *open, uint64_t *at, uint64_t end) {
    while (*at < end) {
        const Region *inner = open->len ? &g_array_index(open, Region, open->len - 1) : NULL;
        uint64_t stop = inner ? MIN(inner->range.start + inner->range.size, end) : end;
        if (stop > *at)
            file->of_kind[inner ? inner->kind : BYTES_PADDING] += stop - *at;
        *at = MAX(*at, stop);
        if (inner && stop < end)
            g_array_set_size(open, open->len - 1);
    }
}

static FileBytes count_file(const Source *source, const Region *regions, guint count) {
    FileBytes file = {source, source_size(source)};
    g_autoptr(GArray) open = g_array_new(FALSE, FALSE, sizeof(Region));
    uint64_t at = 0;
    for (guint i = 0; i < count; i++) {
        count_up_to(&file, open, &at, MIN(regions[i].range.start, file.size));
        Region *outer = open->len ? &g_array_index(open, Region, open->len - 1) : NULL;
        /* A place for one thing is in use, so the rest of it only aligns the next. */
        if (outer && outer->kind == BYTES_DEAD && outer->range.start == regions[i].range.start)
            outer->kind = BYTES_PADDING;
        g_array_append_val(open, regions[i]);
    }
    count_up_to(&file, open, &at, file.size);
    return file;
}

GArray *bytes_of_files(const Model *model) {
    g_autoptr(GArray) regions = g_array_copy(model->regions);
    g_autoptr(GPtrArray) graphs = model_graphs(model);
    GArray *files = g_array_new(FALSE, FALSE, sizeof(FileBytes));
    for (guint i = 0; i < graphs->len; i++)
        add_weights(regions, graphs->pdata[i]);
    g_array_sort(regions, compare_regions);

    const Region *all = (const Region *)(void *)regions->data;
    for (guint first = 0, end = 0; first < regions->len; first = end) {
        const Source *source = all[first].range.source;
        while (end < regions->len && all[end].range.source == source)
            end++;
        FileBytes file = count_file(source, all + first, end - first);
        /* A reader may have looked into a file that turned out to be another model's. */
        if (source == model->source || file.of_kind[BYTES_WEIGHTS] || file.of_kind[BYTES_SCALES])
            g_array_insert_val(files, source == model->source ? 0 : files->len, file);
    }
    return files;
}

void bytes_append(GString *out, const Model *model, const FileBytes *file) {
    FileBytes rest = *file;
    g_autofree char *whole = printable_bytes(file->size);
    g_autofree char *name = g_path_get_basename(source_path(file->source));
    g_string_append(out, whole);
    if (file->source != model->source)
        g_string_append_printf(out, " in %s", name);
    for (const char *gap = ": ";; gap = ", ") {
        ByteKind largest = 0;
        for (ByteKind kind = 0; kind < BYTE_KINDS; kind++)
            largest = rest.of_kind[kind] >= rest.of_kind[largest] ? kind : largest;
        if (!rest.of_kind[largest])
            return;
        g_autofree char *size = printable_bytes(rest.of_kind[largest]);
        g_string_append_printf(out, "%s%s %s", gap, bytes_kind_name(largest), size);
        rest.of_kind[largest] = 0;
    }
}

static guint hash_range(const void *key) {
    return g_int64_hash(&((const ByteRange *)key)->start);
}

static gboolean is_same_range(const void *left, const void *right) {
    const ByteRange *a = left, *b = right;
    return a->source == b->source && a->start == b->start && a->size == b->size;
}

typedef struct {
    GHashTable *ranges, *holders;
    uint64_t bytes;
} Tally;

static void tally_once(Tally *tally, const Storage *storage, void *holder, uint64_t bytes) {
    if (storage && storage->stored.source
            ? g_hash_table_add(tally->ranges, (void *)&storage->stored)
            : g_hash_table_add(tally->holders, holder))
        tally->bytes += bytes;
}

uint64_t bytes_of_weights(Graph *const *graphs, guint n_graphs, guint *count) {
    g_autoptr(GHashTable) ranges = g_hash_table_new(hash_range, is_same_range);
    g_autoptr(GHashTable) holders = g_hash_table_new(NULL, NULL);
    Tally tally = {ranges, holders};
    *count = 0;
    for (guint i = 0; i < n_graphs; i++) {
        FOR_EACH_NODE(node, graphs[i]) {
            const Value *value = node_placeholder_value(node);
            const Storage *scales = value && value->quant ? value->quant->scales : NULL;
            int64_t compiled;
            uint64_t bytes;
            if (runtime_is_delegate(node) && arg_as_int(node_arg(node, "weight_bytes"), &compiled))
                tally.bytes += (uint64_t)compiled;
            if (!value || !value_is_weight(value))
                continue;
            ++*count;
            void *holder = statistics_weight_bytes(value, &bytes);
            tally_once(&tally, value->storage, holder, bytes);
            if (scales)
                tally_once(&tally, scales, (void *)scales, scales->size);
        }
    }
    return tally.bytes;
}
