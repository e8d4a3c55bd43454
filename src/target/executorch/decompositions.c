#include "target/executorch/decompositions.h"

#include <glib.h>
#include <string.h>

enum { COLUMN_KERNEL, COLUMN_TRAITS, COLUMN_OPERATORS };

static const char *const rows[] = {
#include "target/executorch/decompositions.inc"
};

static unsigned parse_traits(const char *column) {
    /* In the order of their bits. */
    static const char *const names[] = {"follows", "restores", "scalar",   "mixes",   "repaired",
                                        "batched", "pads",     "slice",    "view",    "reshape",
                                        "copy",    "optional", "identity", "reduces", "own"};
    g_auto(GStrv) words = g_strsplit(column, " ", -1);
    unsigned traits = 0;

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (g_strv_contains((const char *const *)words, names[i]))
            traits |= 1U << i;
    return traits;
}

static GHashTable *load_decompositions(void) {
    static Decomposition decompositions[G_N_ELEMENTS(rows)];
    GHashTable *by_name = g_hash_table_new(g_str_hash, g_str_equal);

    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_auto(GStrv) columns = g_strsplit(rows[i], "\t", -1);
        g_auto(GStrv) operators = g_strsplit(columns[COLUMN_OPERATORS], " ", -1);

        decompositions[i].kernel = kernel_find(g_intern_string(columns[COLUMN_KERNEL]));
        decompositions[i].traits = parse_traits(columns[COLUMN_TRAITS]);
        for (char **op = operators; *op; op++)
            g_hash_table_insert(by_name, (char *)g_intern_string(*op), &decompositions[i]);
    }
    return by_name;
}

static Decomposition *search(GHashTable *by_name, const char *op) {
    g_auto(GStrv) parts =
        g_strsplit(op + (g_str_has_prefix(op, "edge.") ? strlen("edge.") : 0), ".", 3);

    if (g_strv_length(parts) != 3)
        return NULL;
    for (;;) {
        g_autofree char *family = g_strjoin(".", parts[0], parts[1], NULL);
        g_autofree char *full = g_strjoin(".", family, parts[2], NULL);
        Decomposition *decomposition = g_hash_table_lookup(by_name, full);

        if (decomposition || (decomposition = g_hash_table_lookup(by_name, family)))
            return decomposition;
        if (!g_str_has_suffix(parts[1], "_"))
            return NULL;
        parts[1][strlen(parts[1]) - 1] = '\0';
    }
}

const Decomposition *decomposition_for_operator(const char *op) {
    static GHashTable *by_name, *answers;
    void *decomposition;

    if (!by_name) {
        by_name = load_decompositions();
        answers = g_hash_table_new(NULL, NULL);
    }
    if (!g_hash_table_lookup_extended(answers, op, NULL, &decomposition)) {
        decomposition = search(by_name, op);
        g_hash_table_insert(answers, (char *)op, decomposition);
    }
    return decomposition;
}
