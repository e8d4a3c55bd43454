#include "pass/notes.h"

#include <string.h>

enum { FEWEST_GROUPED = 3 };

typedef struct {
    char *text;
    size_t subject_end; /* where "left NAME" ends */
    guint *of_its_kind; /* how many there are; NULL unless a node was left */
    bool is_first;
} Note;

struct Notes {
    GArray *all;
    GHashTable *texts, *kinds;
};

static void note_clear(gpointer note) {
    g_free(((Note *)note)->text);
}

Notes *notes_new(void) {
    Notes *notes = g_new(Notes, 1);
    *notes =
        (Notes){g_array_new(FALSE, FALSE, sizeof(Note)), g_hash_table_new(g_str_hash, g_str_equal),
                g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    g_array_set_clear_func(notes->all, note_clear);
    return notes;
}

void notes_free(Notes *notes) {
    g_hash_table_unref(notes->kinds);
    g_hash_table_unref(notes->texts);
    g_array_unref(notes->all);
    g_free(notes);
}

/* Takes over the text. NULL for a repeat. */
static Note *append(Notes *notes, char *text) {
    if (g_hash_table_contains(notes->texts, text)) {
        g_free(text);
        return NULL;
    }
    g_hash_table_add(notes->texts, text);
    g_array_append_vals(notes->all, &(Note){text}, 1);
    return &g_array_index(notes->all, Note, notes->all->len - 1);
}

void notes_add(Notes *notes, const char *text) {
    append(notes, g_strdup(text));
}

/* The reason without its names and numbers. A script gives only the finished text. */
static char *kind_of(const Node *site, const char *reason) {
    GString *kind = g_string_new(NULL);
    g_auto(GStrv) words = g_strsplit_set(reason, " ,", -1);
    for (char **word = words; *word; word++) {
        bool is_name = site && (graph_resolve(site->graph, *word) ||
                                g_hash_table_contains(site->graph->nodes_by_name, *word));
        if (!is_name && !strpbrk(*word, "0123456789"))
            g_string_append(kind, *word);
    }
    return g_string_free(kind, FALSE);
}

void notes_add_left(Notes *notes, const Node *site, const char *reason) {
    const char *subject = site ? node_name(site) : "a match";
    Note *note = append(notes, g_strdup_printf("left %s: %s", subject, reason));
    if (!note)
        return;
    g_autofree char *kind = kind_of(site, reason);
    guint *count = g_hash_table_lookup(notes->kinds, kind);
    if (!count)
        g_hash_table_insert(notes->kinds, g_steal_pointer(&kind), count = g_new0(guint, 1));
    *note = (Note){note->text, strlen("left ") + strlen(subject), count, ++*count == 1};
}

GPtrArray *notes_lines(const Notes *notes) {
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < notes->all->len; i++) {
        const Note *note = &g_array_index(notes->all, Note, i);
        if (!note->of_its_kind || *note->of_its_kind < FEWEST_GROUPED)
            g_ptr_array_add(lines, g_strdup(note->text));
        else if (note->is_first)
            g_ptr_array_add(lines,
                            g_strdup_printf("%.*s and %u more like it%s", (int)note->subject_end,
                                            note->text, *note->of_its_kind - 1,
                                            note->text + note->subject_end));
    }
    return lines;
}
