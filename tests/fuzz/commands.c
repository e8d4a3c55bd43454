/* Lines of commands, run on a fixture that the first byte picks.
 *
 * No input may run a program or name a file. So Lua is never started, commands and passes that are
 * not known to be harmless leave their tables for the run, and `dot` always draws to one place. */
#include "check/check.h"
#include "command/command.h"
#include "command/families/families.h"
#include "command/recipe.h"
#include "format/text/text.h"
#include "ir/verify.h"
#include "parts.h"
#include "pass/registry.h"

enum { MOST_LINES = 24 };

static const struct {
    const char *fixture, *script;
} subjects[] = {
    {"text/everything.dsg", "goto y\nset-arg y alpha 3\nrename m 'a b'\nundo\nredo\n"
                            "insert y relu\nadd-output y\ndelete log\ngoto step\ndiff\n"
                            "set-op y mul\ndot f around=y radius=2\ncheck x=4,2/1,4"},
    {"pt2/control_flow.pt2", "insert %2 permute [1, 0]\nbypass .\npass dce\nadd-output %2\n"
                             "drop-output %2\nset-dim x 0 n 1..8\npass extract to=%3\ndiff"},
    {"pt2/empty_with_mutation.pt2", "pass replace-empty-with-full max_rewrites=1\nundo\n"
                                    "rewire %4 self %1\nrule dead-code off\ncheck\nrename %1 z"},
    {"pt2/permute_chain.pt2", "pass detect-dynamic-dims max=64 name=b\nset-dim b 4\n"
                              "set-arg %3 dims [0, 1, 2, 3]\npass fuse-permutes skip_rewrites=1\n"
                              "set-op %4 gelu approximate=\"tanh\"\ndot f all depth=1"},
    {"onnx/permute_chain.traced.onnx", "insert %2 Relu\nset-arg %2 perm [0, 1, 3, 2]\nundo\n"
                                       "rename %3 'x:0'\npass set-dim input=x dim=0 name=n\n"
                                       "pass infer-shapes\nbypass %3\npass extract from=%2"},
    {"onnx/control_flow.dynamo.onnx", "goto %3\nadd-output .\nset-op . Neg\npass cse\n"
                                      "insert %1 for %3 Abs\npass fold-shapes\ndiff"},
    {"pte/kv_cache.pte", "bypass v15\npass plan-memory\nset-arg v43 dim 1\npass extract to=v42"},
    {"pte/control_flow.pte", "goto 0:1\ncheck v0=2,3\ndelete .\ndot f graph=forward"},
};

static const char *const harmless[] = {
    "add-output", "bypass", "check", "delete",  "drop-output", "goto",   "insert", "pass", "redo",
    "rename",     "rewire", "rule",  "set-arg", "set-dim",     "set-op", "undo",   NULL,
};

static bool draw_to_scratch(const Invocation *call, GError **error) {
    const Command *dot = call->command->data;
    g_free(call->argv[0]);
    call->argv[0] = scratch_path("drawing.dot");
    return dot->run(call, error);
}

static void confine_commands(void) {
    static Command dot, diff;
    if (dot.name)
        return;
    commands_register_all();
    dot = *command_find("dot");
    dot.data = (void *)command_find("dot");
    dot.run = draw_to_scratch;
    diff = *command_find("diff");
    diff.max_args = 0;
    REQUIRE(!dot.raw && dot.min_args > 0 && !diff.raw, "dot or diff could be given a file");
    g_autoptr(GPtrArray) commands = command_list();
    for (guint i = 0; i < commands->len; i++)
        if (!g_strv_contains(harmless, ((const Command *)commands->pdata[i])->name))
            command_unregister(commands->pdata[i]);
    command_register(&dot, 1);
    command_register(&diff, 1);
}

static GPtrArray *withdraw_passes_with_paths(void) {
    g_autoptr(GPtrArray) passes = pass_list();
    GPtrArray *withdrawn = g_ptr_array_new();
    for (guint i = 0; i < passes->len; i++) {
        const Pass *pass = passes->pdata[i];
        const PassOption *option = pass->options;
        while (option && option->name && option->type != OPTION_PATH)
            option++;
        if (option && option->name) {
            pass_unregister(pass);
            g_ptr_array_add(withdrawn, (gpointer)pass);
        }
    }
    return withdrawn;
}

static void restore_tables(const GPtrArray *withdrawn) {
    for (guint i = 0; i < withdrawn->len; i++)
        pass_register(withdrawn->pdata[i], NULL);
    g_autoptr(GPtrArray) rules = rule_list();
    for (guint i = 0; i < rules->len; i++)
        rule_set_enabled(((const Rule *)rules->pdata[i])->name, true, NULL);
}

static bool run_line(Session *session, const char *line) {
    g_autoptr(GError) error = NULL;
    bool succeeded = command_run(session, line, &error);
    REQUIRE(succeeded == !error, "the result of `%s` does not go with its error", line);
    g_clear_error(&error);
    REQUIRE(verify_model(session->model, &error), "`%s` broke the model: %s", line, error->message);
    return succeeded && *line;
}

/* The recipe of the steps so far must lead to the same model. */
static void replay(const Session *session) {
    g_autofree char *path = scratch_path("steps.recipe"), *edited = text_print(session->model);
    g_autoptr(GError) error = NULL;
    g_autoptr(Session) fresh = session_open(session->model->path, NULL);
    REQUIRE(recipe_save(session, path, &error) && recipe_replay(fresh, path, &error),
            "the recipe fails: %s", error->message);
    require_same_text(fresh->model, edited, "its recipe");
}

bool fuzz_commands(GBytes *input, G_GNUC_UNUSED Effort effort) {
    g_autofree char *text = bytes_to_text(input);
    if (!*text)
        return false;
    g_autoptr(GBytes) file =
        fixture_bytes(subjects[(guchar)(*text - '0') % G_N_ELEMENTS(subjects)].fixture);
    g_autofree char *path = scratch_write("model", file);
    g_autoptr(Session) session = session_open(path, NULL);
    g_autofree char *original = text_print(session->model);
    g_auto(GStrv) lines = g_strsplit(text + 1, "\n", -1);
    confine_commands();
    g_autoptr(GPtrArray) withdrawn = withdraw_passes_with_paths();
    bool any_succeeded = false;
    for (int i = 0; lines[i] && i < MOST_LINES; i++)
        any_succeeded |= run_line(session, lines[i]);
    if (history_position(session->model) > 0) {
        exercise_saving(session->model);
        replay(session);
    }
    restore_tables(withdrawn);
    history_go_to(session->model, 0);
    require_same_text(session->model, original, "undoing every step");
    return any_succeeded;
}

void seed_commands(GPtrArray *seeds) {
    for (size_t i = 0; i < G_N_ELEMENTS(subjects); i++) {
        g_autofree char *text = g_strdup_printf("%zu\n%s\n", i, subjects[i].script);
        g_ptr_array_add(seeds, text_to_bytes(text));
    }
}
