/* Tab completion, made from the table of commands. */
#include "command/command.h"

#include "analysis/filter.h"
#include "base/printable.h"
#include "check/check.h"
#include "command/words.h"
#include "ops/schema.h"
#include "pass/registry.h"
#include "target/target.h"
#include <string.h>

typedef struct {
    const Session *session;
    const char *prefix;
    GHashTable *found;
} Search;

static void offer(Search *search, const char *text) {
    if (text && *text && g_str_has_prefix(text, search->prefix))
        g_hash_table_add(search->found, words_quote(text));
}

static void offer_joined(Search *search, const char *first, const char *second) {
    g_autofree char *text = g_strconcat(first, second, NULL);
    offer(search, text);
}

/* `lead` is what comes before the path in its word, such as `shader=`. */
static void offer_paths(Search *search, const char *lead) {
    const char *typed = search->prefix + strlen(lead), *slash = strrchr(typed, '/');
    g_autofree char *folder = g_strndup(typed, slash ? slash + 1 - typed : 0);
    g_autofree char *real_folder = words_expand_path(*folder ? folder : "./");
    g_autoptr(GDir) listing = g_dir_open(real_folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        if (name[0] == '.' && typed[strlen(folder)] != '.')
            continue;
        g_autofree char *real = g_strconcat(real_folder, name, NULL);
        g_autofree char *text = g_strconcat(lead, folder, name, NULL);
        offer_joined(search, text, g_file_test(real, G_FILE_TEST_IS_DIR) ? "/" : "");
    }
}

static void offer_names(Search *search, const char *lead) {
    FOR_EACH_NODE(node, search->session->selected->graph) {
        for (int i = 0; i < node->n_results; i++)
            offer_joined(search, lead, node->results[i]->name);
        if (!*lead && node->n_results == 0)
            offer(search, node->name);
    }
}

static void offer_options(Search *search, const Pass *pass) {
    for (const PassOption *option = pass->options; option && option->name; option++) {
        g_autofree char *lead = g_strconcat(option->name, "=", NULL);
        if (!g_str_has_prefix(search->prefix, lead)) {
            offer(search, lead);
        } else if (option->type == OPTION_BOOL) {
            offer_joined(search, lead, "true");
            offer_joined(search, lead, "false");
        } else if (option->type == OPTION_PATH) {
            offer_paths(search, lead);
        } else if (option->type == OPTION_STRING) {
            offer_names(search, lead);
        }
    }
}

static void offer_passes(Search *search, const char *chosen) {
    if (chosen) {
        const Pass *pass = pass_find_listed(chosen);
        if (pass)
            offer_options(search, pass);
        return;
    }
    g_autoptr(GPtrArray) passes = pass_list();
    for (guint i = 0; i < passes->len; i++)
        offer(search, ((const Pass *)passes->pdata[i])->name);
    if (g_hash_table_size(search->found) == 0)
        offer_paths(search, "");
}

static void offer_arguments(Search *search, const char *node_word) {
    const Node *node = words_find_node(search->session, node_word, NULL, NULL);
    const Schema *schema = node ? schema_of(node) : NULL;
    for (int i = 0; schema && i < schema->n_params; i++)
        offer(search, schema->params[i].name);
    for (int i = 0; node && i < node->n_args; i++)
        offer(search, node->args[i].name);
}

static void offer_modules(Search *search, const char *lead) {
    FOR_EACH_NODE(node, search->session->selected->graph)
        for (const Module *module = node->module; module; module = module->parent)
            offer_joined(search, lead, module->path);
}

/* The fields of a filter, then the values that one has in this graph. */
static void offer_conditions(Search *search) {
    const char *equals = strchr(search->prefix, '=');
    for (const char *const *field = filter_fields(); !equals && *field; field++)
        offer_joined(search, *field, "=");
    if (!equals)
        return;
    g_autofree char *lead = g_strndup(search->prefix, (gsize)(equals + 1 - search->prefix));
    if (g_str_has_prefix(lead, "module"))
        offer_modules(search, lead);
    if (g_str_has_prefix(lead, "name"))
        offer_names(search, lead);
    FOR_EACH_NODE(node, search->session->selected->graph) {
        const Value *value = node_result(node);
        if (g_str_has_prefix(lead, "op") && node->kind == NODE_OPERATOR)
            offer_joined(search, lead, node_short_op(node));
        if (!value || !type_is_tensor(value->type))
            continue;
        if (g_str_has_prefix(lead, "dtype"))
            offer_joined(search, lead, dtype_short_name(value->type->dtype));
        if (g_str_has_prefix(lead, "layout") && type_has_strides(value->type))
            offer_joined(search, lead, layout_name(type_layout(value->type, value_ranges(value))));
    }
}

/* The words of a usage such as `[on|off]`. */
static void offer_choices(Search *search, const char *usage) {
    g_auto(GStrv) words = g_strsplit_set(usage ? usage : "", "[]|", -1);
    for (char **word = words; *word; word++)
        if (g_ascii_islower(**word) && !strchr(*word, ' '))
            offer(search, *word);
}

static void offer_listed(Search *search, Completion kind) {
    g_autoptr(GPtrArray) items = kind == COMPLETE_COMMAND  ? command_list()
                                 : kind == COMPLETE_TARGET ? target_list()
                                 : kind == COMPLETE_RULE
                                     ? rule_list()
                                     : schema_names(search->session->selected->graph->program);
    for (guint i = 0; i < items->len; i++) {
        const void *item = items->pdata[i];
        offer(search, kind == COMPLETE_COMMAND ? ((const Command *)item)->name
                      : kind == COMPLETE_RULE  ? ((const Rule *)item)->name
                                               : item);
    }
}

/* `words` are those before the one to complete. */
static void offer_for(Search *search, char **words, guint count) {
    const Command *command = count > 0 ? command_find(g_strdelimit(words[0], "!", '\0')) : NULL;
    Completion kind = count == 0 ? COMPLETE_COMMAND
                      : !command ? COMPLETE_NOTHING
                      : command->complete[0] == COMPLETE_PASS
                          ? COMPLETE_PASS
                          : command->complete[MIN(count - 1, G_N_ELEMENTS(command->complete) - 1)];
    if (kind == COMPLETE_PASS)
        offer_passes(search, count > 1 ? words[1] : NULL);
    else if (kind == COMPLETE_NAME)
        offer_names(search, "");
    else if (kind == COMPLETE_PATH)
        offer_paths(search, "");
    else if (kind == COMPLETE_ARGUMENT)
        offer_arguments(search, words[count - 1]);
    else if (kind == COMPLETE_MODULE)
        offer_modules(search, "");
    else if (kind == COMPLETE_CONDITION)
        offer_conditions(search);
    else if (kind != COMPLETE_NOTHING)
        offer_listed(search, kind);
    else if (command && count == 1)
        offer_choices(search, command->usage);
}

GPtrArray *command_complete(const Session *session, const char *line, size_t *start) {
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *prefix = NULL;
    for (const char *cursor = line + strspn(line, ": "); !prefix;) {
        *start = (size_t)(cursor - line);
        char *word = words_take(&cursor);
        if (!word)
            prefix = g_strdup(cursor + strspn(cursor, "'\""));
        else if (!*cursor && cursor[-1] != ' ')
            prefix = word;
        else
            g_ptr_array_add(words, word);
    }
    g_autoptr(GHashTable) found = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    offer_for(&(Search){session, prefix, found}, (char **)words->pdata, words->len);
    GPtrArray *candidates = g_ptr_array_new_with_free_func(g_free);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, found);
    for (gpointer text; g_hash_table_iter_next(&iterator, &text, NULL);)
        g_ptr_array_add(candidates, g_strdup(text));
    g_ptr_array_sort(candidates, compare_strings);
    return candidates;
}
