#include "command/command.h"

#include "command/words.h"
#include <string.h>

/* Recipes and Lua can run commands that run them in turn. */
enum { MAX_COMMAND_DEPTH = 32 };

static GPtrArray *table(void) {
    static GPtrArray *commands;
    return commands ? commands : (commands = g_ptr_array_new());
}

void command_register(const Command *commands, size_t count) {
    for (size_t i = 0; i < count; i++)
        g_ptr_array_add(table(), (gpointer)&commands[i]);
}

void command_unregister(const Command *command) {
    g_ptr_array_remove(table(), (gpointer)command);
}

const Command *command_find(const char *name) {
    for (guint i = table()->len; i-- > 0;) {
        const Command *command = table()->pdata[i];
        if (g_ascii_strcasecmp(command->name, name) == 0 ||
            (command->alias && g_ascii_strcasecmp(command->alias, name) == 0))
            return command;
    }
    return NULL;
}

static int compare_names(gconstpointer a, gconstpointer b) {
    return strcmp((*(const Command *const *)a)->name, (*(const Command *const *)b)->name);
}

GPtrArray *command_list(void) {
    GPtrArray *commands = g_ptr_array_new();
    for (guint i = 0; i < table()->len; i++) {
        const Command *command = table()->pdata[i];
        if (command_find(command->name) == command && !g_ptr_array_find(commands, command, NULL))
            g_ptr_array_add(commands, (gpointer)command);
    }
    g_ptr_array_sort(commands, compare_names);
    return commands;
}

bool command_misused(const Command *command, GError **error) {
    return fail(error, "usage: :%s %s", command->name, command->usage ? command->usage : "");
}

static Completion kind_of_argument(const Command *command, guint position) {
    guint last = G_N_ELEMENTS(command->complete) - 1;
    return command->complete[MIN(position, last)];
}

static bool split_arguments(const Command *command, const char *text, GPtrArray *words,
                            GError **error) {
    while (*text) {
        g_autofree char *word = words_take(&text);
        if (!word)
            return fail(error, "a quote is not closed in %s", text);
        bool is_path = kind_of_argument(command, words->len) == COMPLETE_PATH;
        g_ptr_array_add(words, is_path ? words_expand_path(word) : g_steal_pointer(&word));
    }
    int count = (int)words->len;
    return (count >= command->min_args && (command->max_args < 0 || count <= command->max_args)) ||
           command_misused(command, error);
}

static bool invoke(Session *session, char *line, GError **error) {
    char *name = line + strspn(line, ": \t"), *end = name + strcspn(name, " \t!");
    if (!*name)
        return true;
    Invocation call = {.session = session, .force = *end == '!'};
    call.text = g_strstrip(*end ? end + 1 : end);
    *end = '\0';
    if (!(call.command = command_find(name)))
        return fail(error, "there is no command '%s'; ? lists them", name);
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    if (!call.command->raw && !split_arguments(call.command, call.text, words, error))
        return false;
    call.argc = (int)words->len;
    g_ptr_array_add(words, NULL);
    call.argv = (char **)words->pdata;
    return call.command->run(&call, error);
}

static guint newest_serial(const Model *model) {
    guint length = history_length(model);
    return length > 0 ? history_step(model, length - 1)->serial : 0;
}

bool command_run(Session *session, const char *line, GError **error) {
    static int depth;
    /* A step that a command within this one has announced is not announced again. */
    static const Step *announced;
    if (depth >= MAX_COMMAND_DEPTH)
        return fail(error, "commands run each other more than %d deep", MAX_COMMAND_DEPTH);
    g_autofree char *copy = g_strdup(line);
    guint old_serial = newest_serial(session->model);
    announced = NULL;
    depth++;
    bool succeeded = invoke(session, copy, error);
    depth--;
    session_repair_selection(session);
    const Step *step = history_last(session->model);
    if (step && step->serial > old_serial && step != announced && session->frontend.step_done)
        session->frontend.step_done(session, step);
    announced = step;
    return succeeded;
}
