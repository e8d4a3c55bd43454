#include "ops/aten/name.h"

#include "base/intern.h"
#include "ops/dialect.h"

static bool strip_in_place(char *name) {
    static const char *const augmented[] = {"__iand__",    "__ior__",     "__ixor__",
                                            "__ilshift__", "__irshift__", NULL};
    if (g_strv_contains(augmented, name)) {
        memmove(name + 2, name + 3, strlen(name + 2));
        return true;
    }
    if (!g_str_has_suffix(name, "_") || g_str_has_suffix(name, "__"))
        return false;
    name[strlen(name) - 1] = '\0';
    return true;
}

static bool strip_copy(char *name) {
    static const char *const not_views[] = {"_to_copy", "index_copy", "_foreach_copy", NULL};
    if (!g_str_has_suffix(name, "_copy") || g_strv_contains(not_views, name))
        return false;
    name[strlen(name) - strlen("_copy")] = '\0';
    return true;
}

static AtenName *parse_name(const char *op) {
    AtenName *name = g_new0(AtenName, 1);
    name->is_edge = g_str_has_prefix(op, EDGE_PREFIX);
    name->plain = intern_text(name->is_edge ? op + strlen(EDGE_PREFIX) : op);
    g_autofree char *base = g_strdup(name->plain);
    char *first_dot = strchr(base, '.');
    char *second_dot = first_dot ? strchr(first_dot + 1, '.') : NULL;
    name->overload = intern_text(second_dot ? second_dot + 1 : "");
    if (second_dot)
        *second_dot = '\0';
    if (g_str_has_prefix(base, "aten.")) {
        name->in_place = strip_in_place(base + strlen("aten."));
        name->is_copy = strip_copy(base + strlen("aten."));
    }
    name->base = intern_text(base);
    return name;
}

const AtenName *aten_name(const char *op) {
    static GHashTable *names;
    if (!names)
        names = g_hash_table_new(g_str_hash, g_str_equal);
    AtenName *name = g_hash_table_lookup(names, op);
    if (!name) {
        name = parse_name(op);
        g_hash_table_insert(names, g_strdup(op), name);
    }
    return name;
}

const char *aten_spelled(const Graph *graph, const char *op) {
    /* Python's operators and control flow have no overload, and no Edge form. */
    bool prefixed = graph->dialect == &edge_dialect && !g_str_has_prefix(op, EDGE_PREFIX) &&
                    strchr(op, '.') != strrchr(op, '.');
    g_autofree char *name = g_strconcat(prefixed ? EDGE_PREFIX : "", op, NULL);
    return intern_text(name);
}
