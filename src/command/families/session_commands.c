/* Passes, history, saving and leaving. */
#include "base/printable.h"
#include "command/command.h"
#include "command/families/families.h"
#include "command/recipe.h"
#include "command/session_files.h"
#include "command/words.h"
#include <string.h>

static bool run_pass(const Invocation *call, GError **error) {
    if (!*call->text)
        return command_misused(call->command, error);
    return session_report(call->session, pass_run(call->session->model, call->text, error));
}

static bool go_to(const Invocation *call, GError **error) {
    Node *node = words_find_node(call->session, call->argv[0], NULL, NULL);
    const Graph *graph = node ? NULL : model_find_graph(call->session->model, call->argv[0]);
    if (!node && !graph)
        return fail(error, "there is no tensor, node, instruction or graph named '%s'",
                    call->argv[0]);
    session_jump(call->session, node ? node : graph->first);
    return true;
}

/* A script may run commands in the middle of its own edits. */
static bool is_at_rest(const Invocation *call, GError **error) {
    return !journal_is_open(call->session->model) ||
           fail(error, ":%s cannot run in the middle of a step", call->command->name);
}

static bool travel(const Invocation *call, bool forward, GError **error) {
    Model *model = call->session->model;
    guint position = history_position(model);
    if (!is_at_rest(call, error))
        return false;
    if (forward ? position == history_length(model) : position == 0)
        return fail(error, "there is nothing to %s", call->command->name);
    const Step *step = history_step(model, forward ? position : position - 1);
    const char *last_line = strrchr(step->command, '\n');
    history_go_to(model, forward ? position + 1 : position - 1);
    session_say(call->session, "%s %s", forward ? "redid" : "undid",
                last_line ? last_line + 1 : step->command);
    return true;
}

static bool undo(const Invocation *call, GError **error) {
    return travel(call, false, error);
}

static bool redo(const Invocation *call, GError **error) {
    return travel(call, true, error);
}

static bool write_model(const Invocation *call, GError **error) {
    if (!is_at_rest(call, error) || !session_save(call->session, call->argv[0], call->force, error))
        return false;
    session_say(call->session, "saved %s",
                call->argv[0] ? call->argv[0] : call->session->model->path);
    return true;
}

static bool quit(const Invocation *call, GError **error) {
    Session *session = call->session;
    if (!call->force && session_is_modified(session) &&
        !session_confirm(session, "There are unsaved edits. Quit anyway?"))
        return fail(error, "there are unsaved edits: :write saves them, and :quit! drops them");
    if (session->files->owns_recovery)
        recovery_discard(session);
    session->quit = true;
    return true;
}

static bool write_and_quit(const Invocation *call, GError **error) {
    return write_model(call, error) && quit(call, error);
}

static bool reopen(const Invocation *call, GError **error) {
    bool had_edits = session_is_modified(call->session);
    if (!is_at_rest(call, error) || !session_reopen(call->session, error))
        return false;
    session_say(call->session, "opened %s again%s", call->session->model->path,
                had_edits ? "; :recover replays the unsaved steps" : "");
    return true;
}

static bool recover(const Invocation *call, GError **error) {
    guint count = recovery_waiting(call->session);
    if (call->argc > 0 && !g_str_equal(call->argv[0], "discard"))
        return command_misused(call->command, error);
    if (call->argc > 0)
        recovery_discard(call->session);
    else if (!recovery_replay(call->session, error))
        return false;
    session_say(call->session, "%s %u step%s", call->argc > 0 ? "discarded" : "recovered", count,
                plural(count));
    return true;
}

static bool save_recipe(const Invocation *call, GError **error) {
    Session *session = call->session;
    const char *path = call->argv[0];
    guint count = history_position(session->model);
    if (session_is_open_file(session, path))
        return fail(error, "%s is the model itself; give the recipe another name", path);
    if (!call->force && !session_may_write(session, path, "recipe", error))
        return false;
    if (!recipe_save(session, path, error))
        return false;
    session_say(session, "saved %u step%s to %s", count, plural(count), path);
    return true;
}

static bool replay_recipe(const Invocation *call, GError **error) {
    return recipe_replay(call->session, call->argv[0], error);
}

void session_commands_register(void) {
    static const Command commands[] = {
        {"pass", "PASS [OPTION=VALUE]...", "Run a pass, or a .lua file, as one step", run_pass,
         .raw = true, .complete = {COMPLETE_PASS}},
        {"goto", "NAME", "Go to a tensor, node, instruction or graph", go_to, 1, 1,
         .complete = {COMPLETE_NAME}},
        {"undo", "", "Take back the last step", undo},
        {"redo", "", "Do it again", redo},
        {"write", "[FILE]", "Save the model; as text if FILE ends in .dsg", write_model, 0, 1,
         .complete = {COMPLETE_PATH}, .alias = "w"},
        {"quit", "", "Leave; with ! even if there are unsaved edits", quit, .alias = "q"},
        {"wq", "[FILE]", "Save and leave", write_and_quit, 0, 1, .complete = {COMPLETE_PATH}},
        {"reopen", "", "Read the file again, keeping unsaved steps for :recover", reopen},
        {"recover", "[discard]", "Replay the steps that were left unsaved last time", recover, 0,
         1},
        {"recipe", "FILE", "Save the steps so far as a recipe", save_recipe, 1, 1,
         .complete = {COMPLETE_PATH}},
        {"source", "FILE", "Replay a recipe", replay_recipe, 1, 1, .complete = {COMPLETE_PATH}},
    };
    command_register(commands, G_N_ELEMENTS(commands));
}
