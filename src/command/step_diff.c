#include "command/step_diff.h"

#include "base/printable.h"
#include "draw/contrast.h"
#include "format/text/text.h"

typedef struct {
    char *lines[SIDE_COUNT];
    char *graph;
} EntryText;

static void entry_text_free(void *data) {
    EntryText *text = data;
    g_free(text->lines[SIDE_BEFORE]);
    g_free(text->lines[SIDE_AFTER]);
    g_free(text->graph);
    g_free(text);
}

static GHashTable *print_entries(const Diff *diff) {
    GHashTable *texts = g_hash_table_new_full(NULL, NULL, NULL, entry_text_free);
    for (guint i = 0; i < diff->entries->len; i++)
        g_hash_table_insert(texts, diff->entries->pdata[i], g_new0(EntryText, 1));
    for (Side side = 0; side < SIDE_COUNT; side++) {
        diff_enter(diff, side);
        for (guint i = 0; i < diff->entries->len; i++) {
            const DiffEntry *entry = diff->entries->pdata[i];
            EntryText *text = g_hash_table_lookup(texts, entry);
            if (!entry->nodes[side])
                continue;
            GString *line = g_string_new(NULL);
            text_append_node(line, entry->nodes[side]);
            text->lines[side] = g_string_free(line, FALSE);
            if (!text->graph)
                text->graph = graph_path(entry->nodes[side]->graph);
        }
        diff_leave(diff, side);
    }
    return texts;
}

static void add_line(GString *out, const char *prefix, const char *text) {
    g_string_append(out, prefix);
    printable_append(out, text);
    g_string_append_c(out, '\n');
}

static void add_differences(GString *out, const char *prefix, const GPtrArray *differences) {
    for (guint i = 0; i < differences->len; i++) {
        g_autoptr(GString) line = g_string_new(NULL);
        difference_append(line, differences->pdata[i]);
        add_line(out, prefix, line->str);
    }
}

static void add_modified(GString *out, const DiffEntry *entry) {
    const Node *before = entry->nodes[SIDE_BEFORE], *after = entry->nodes[SIDE_AFTER];
    bool renamed = strcmp(node_name(before), node_name(after)) != 0;
    g_autofree char *line = g_strdup_printf(
        "%s%s%s (%s)", node_name(before), renamed ? ", now " : "", renamed ? node_name(after) : "",
        after->kind == NODE_OPERATOR ? after->op : node_short_op(after));
    add_line(out, "~ ", line);
    add_differences(out, "      ", entry->differences);
}

static void add_entry(GString *out, const Diff *diff, const DiffEntry *entry,
                      const EntryText *text) {
    const char *before = text->lines[SIDE_BEFORE], *after = text->lines[SIDE_AFTER];
    if (before && after && (!diff->step || strcmp(before, after) == 0)) {
        add_modified(out, entry);
        return;
    }
    if (before)
        add_line(out, "- ", before);
    if (after)
        add_line(out, "+ ", after);
    for (guint i = 0; entry->differences && i < entry->differences->len; i++) {
        const Difference *difference = entry->differences->pdata[i];
        if (difference->aspect == ASPECT_VALUES || difference->aspect == ASPECT_PLACE)
            add_line(out, "      ", difference->label);
    }
}

char *diff_text(const Diff *diff, const GPtrArray *changes) {
    g_autoptr(GHashTable) texts = print_entries(diff);
    GString *out = g_string_new(NULL);
    add_differences(out, "~ ", diff->general);
    for (guint i = 0; i < changes->len; i++) {
        const GPtrArray *entries = changes->pdata[i];
        const EntryText *first = g_hash_table_lookup(texts, entries->pdata[0]);
        g_autofree char *heading =
            g_strdup_printf("change %u of %u, in %s @@", i + 1, changes->len, first->graph);
        add_line(out, "@@ ", heading);
        for (guint j = 0; j < entries->len; j++)
            add_entry(out, diff, entries->pdata[j], g_hash_table_lookup(texts, entries->pdata[j]));
    }
    for (guint i = 0; i < diff->unverified->len; i++)
        add_line(out, "  note: ", diff->unverified->pdata[i]);
    return g_string_free(out, FALSE);
}

char *step_text_diff(Model *model, const Step *step) {
    g_autoptr(Diff) diff = diff_step(model, step, NULL);
    g_autoptr(GPtrArray) changes = contrast_changes(diff);
    return diff_text(diff, changes);
}
