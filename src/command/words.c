#include "command/words.h"

#include "base/printable.h"
#include <string.h>

char *words_take(const char **cursor) {
    const char *start = *cursor + strspn(*cursor, " \t"), *end = start;
    for (char quote = 0; *end && (quote || !strchr(" \t", *end)); end++) {
        if (*end == '\\' && quote != '\'' && end[1])
            end++;
        else if (quote ? *end == quote : strchr("'\"", *end) != NULL)
            quote = (char)(quote ? 0 : *end);
    }
    g_autofree char *quoted = g_strndup(start, end - start);
    char *word = end > start ? g_shell_unquote(quoted, NULL) : NULL;
    *cursor = word ? end + strspn(end, " \t") : start;
    return word;
}

char *words_quote(const char *text) {
    g_autofree char *inert = printable(text);
    return *inert && !strpbrk(inert, " '\"\\#") ? g_steal_pointer(&inert) : g_shell_quote(inert);
}

static bool is_spelt(const char *name, const char *word) {
    g_autofree char *inert = printable(name);
    return g_str_equal(inert, word);
}

static Value *result_spelt(const Node *node, const char *word) {
    for (int i = 0; i < node->n_results; i++)
        if (g_str_equal(node->results[i]->name, word) || is_spelt(node->results[i]->name, word))
            return node->results[i];
    return NULL;
}

/* Also by position, and by a name as the screen shows it, with its escapes. */
static Node *find_in_graph(const Graph *graph, const char *word) {
    guint64 position = 0;
    Node *found = graph_find_node(graph, word);
    if (word[0] == '%')
        g_ascii_string_to_unsigned(word + 1, 10, 1, G_MAXUINT, &position, NULL);
    if (found || (position == 0 && !strchr(word, '\\')))
        return found;
    FOR_EACH_NODE(node, graph)
        if (position ? --position == 0
                     : result_spelt(node, word) || is_spelt(node_name(node), word))
            return node;
    return NULL;
}

/* `*name` moves past the graph's path, if it starts with one. */
static Node *find_anywhere(const Model *model, const char **name) {
    g_autoptr(GPtrArray) graphs = model_graphs(model);
    Node *node = NULL;
    for (guint i = 0; i < graphs->len && strchr(*name, '/'); i++) {
        g_autofree char *raw = graph_path(graphs->pdata[i]);
        g_autofree char *path = printable(raw);
        size_t length = strlen(path);
        if (strncmp(*name, path, length) == 0 && (*name)[length] == '/' &&
            (node = find_in_graph(graphs->pdata[i], *name + length + 1))) {
            *name += length + 1;
            return node;
        }
    }
    for (guint i = 0; i < graphs->len && !node; i++)
        node = find_in_graph(graphs->pdata[i], *name);
    return node;
}

Node *words_find_node(const Session *session, const char *word, Value **value, GError **error) {
    const char *name = word;
    Node *node =
        g_str_equal(word, ".") ? session->selected : find_in_graph(session->selected->graph, word);
    if (!node && !(node = find_anywhere(session->model, &name))) {
        fail(error, "there is no tensor or node named '%s'", word);
        return NULL;
    }
    if (value && !(*value = result_spelt(node, name)))
        *value = node_result(node);
    return node;
}

Value *words_weight(const Node *node, Value *value, GError **error) {
    if (value && (value->storage || value_is_weight(value)))
        return value;
    FOR_EACH_OPERAND(use, node)
        if (use->value->storage || value_is_weight(use->value))
            return use->value;
    fail(error, "%s is no weight and uses none: only weights have stored values", node_name(node));
    return NULL;
}

char *words_name_node(const Node *node, const Value *value) {
    const Graph *graph = node->graph;
    g_autoptr(GString) word = g_string_new(NULL);
    if (graph->parent || graph->n_owners > 0 || graph->model->programs->len > 1) {
        g_autofree char *path = graph_path(graph);
        g_string_printf(word, "%s/", path);
    }
    const char *name = value && *value->name ? value->name : node_name(node);
    if (graph_find_node(graph, name) == node && !g_str_equal(name, ".")) {
        g_string_append(word, name);
    } else {
        guint position = 1;
        for (const Node *earlier = node->previous; earlier; earlier = earlier->previous)
            position++;
        g_string_append_printf(word, "%%%u", position);
    }
    return words_quote(word->str);
}

char *words_expand_path(const char *word) {
    return g_str_has_prefix(word, "~/") ? g_strconcat(g_get_home_dir(), word + 1, NULL)
                                        : g_strdup(word);
}
