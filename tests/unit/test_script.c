/* `:lua`, commands, keys and `:reload` in a session, and that no mistake changes the graph. */
#include "support/support.h"

#include "base/progress.h"
#include "command/command.h"
#include "command/families/families.h"
#include "command/keymap.h"
#include "command/recipe.h"
#include "format/text/text.h"
#include "script/script.h"

#include <glib/gstdio.h>

static const char graph_text[] = "input x: f32[2, 3]\n"
                                 "a = aten.relu.default(x)\n"
                                 "b = aten.neg.default(a)\n"
                                 "c = aten.add.Tensor(b, x)\n"
                                 "output c\n";

static Session *session;
static GString *said;
static char *script_path, *recipe_path;

static void record(G_GNUC_UNUSED Session *from, const char *text) {
    g_string_assign(said, text);
}

static void open_session(void) {
    g_clear_pointer(&session, session_free);
    session = session_new(parse_model(graph_text));
    session->frontend.say = record;
}

static void write_script(const char *text) {
    assert_true(g_file_set_contents(script_path, text, -1, NULL));
}

static int start(G_GNUC_UNUSED void **state) {
    g_autofree char *root = fixture_path("../..");
    g_autoptr(GPtrArray) problems = g_ptr_array_new_with_free_func(g_free);
    write_script("return { name = 'mine', run = function() end }");
    ScriptSetup setup = {root, true, (const char *const[]){script_path, NULL}};
    assert_true(script_start(&setup, problems, NULL));
    assert_string_equal(problems->len ? problems->pdata[0] : "", "");
    open_session();
    return 0;
}

static int stop(G_GNUC_UNUSED void **state) {
    script_stop();
    g_clear_pointer(&session, session_free);
    progress_watch(NULL, NULL);
    progress_reset();
    return 0;
}

static const char *type(const char *line) {
    g_autoptr(GError) error = NULL;
    g_string_truncate(said, 0);
    command_run(session, line, &error);
    assert_no_error(error);
    return said->str;
}

static void assert_refused(const char *line, const char *problem) {
    g_autofree char *before = text_print(session->model);
    guint steps = history_position(session->model);
    g_autoptr(GError) error = NULL;
    bool ok = command_run(session, line, &error);
    assert_contains(ok ? line : error->message, problem);
    assert_false(ok);
    g_autofree char *after = text_print(session->model);
    assert_string_equal(after, before);
    assert_int_equal(history_position(session->model), steps);
}

/* The pass makes a good edit on line 2, and its mistake on line 3. */
static void assert_mistake(const char *code, const char *cause) {
    g_autofree char *text = g_strdup_printf(
        "return { run = function(graph) local x, a, b = graph:value('x'), graph:node('a'), "
        "graph:node('b')\n"
        "graph:node('c').name = 'renamed'\n%s\nend }",
        code);
    g_autofree char *line = g_strdup_printf("pass '%s'", script_path);
    g_autofree char *problem = g_strdup_printf("%s:3: %s", script_path, cause);
    write_script(text);
    assert_refused(line, problem);
}

TEST(mistakes_roll_back_and_name_their_line) {
    static const char *const mistakes[][2] = {
        {"error('no luck')", "no luck"},
        {"error({})", "error() was given something other than text"},
        {"local n = nil + 1", "attempt to perform arithmetic"},
        {"print(a.nmae)", "a node has no field 'nmae'"},
        {"print(a.shape)", "a node has no field 'shape' (its result has)"},
        {"x.shape = {}", "the field 'shape' of a value cannot be assigned"},
        {"graph.erase(a)", "bad argument #1 to 'erase' (graph expected, got node)"},
        {"graph:find_nodes{ opp = 'relu' }",
         "there is no field 'opp' here (op, kind, module, where)"},
        {"graph:insert_before(a, 'aten.clamp.default', { self = x, mn = 0 })",
         "aten.clamp.default has no argument 'mn' (self, min, max)"},
        {"print(a.args.input)", "aten.relu.default has no argument 'input' (self)"},
        {"a.args.self = 'x'", "aten.relu.default: 'self' takes a tensor"},
        {"a.args.self = print", "a function cannot be an argument"},
        {"local t = {} t[1] = t a.args.self = t", "lists in an argument nest deeper"},
        {"graph:insert_before(a, 'aten.relu.default', {})", "aten.relu.default needs the argument"},
        {"graph:insert_before(a, 'my.op', { x })", "my.op is no known operator"},
        {"graph:insert_before(a, 'aten.mm.default', { x, x })", "aten.mm.default "},
        {"a.args.self = b.result", "'b' is not yet defined where 'a' stands"},
        {"x:replace_all_uses_with(b.result)", "'b' is not yet defined where 'a' stands"},
        {"graph:erase(a)", "'a' cannot be erased: 'b' still uses 'a'"},
        {"graph:erase(graph.output)", "the output node cannot be erased"},
        {"a.name = 'b'", ""},
        {"graph:move_before(b, a)", ""},
        {"b:set_call('aten.t.default', { a })", "after this edit, "},
        {"b.args.self = x graph:erase(a) print(a.op)", "the node 'a' was erased or undone"},
        {"local v = a.result b.args.self = x graph:erase(a) b.args.self = v",
         "the value 'a' was erased or undone"},
        {"graph:add_constant{ shape = { 2 }, values = { 1 } }", "this shape needs 'values'"},
        {"graph:add_constant{ dtype = 'int8', shape = {}, values = { 300 } }", "value 1, 300,"},
        {"x:values()", "'x' has no stored values"},
        {"graph:rewrite(a, function() a.name = 'z' error('inside') end)", "inside"},
        {"pcall(graph.rewrite, graph, a, function() graph:erase(a) end)", "'a' cannot be erased"},
        {"graph:replace{ match = 'relu(', with = 'x' }", "cannot read the pattern 'relu('"},
        {"graph:replace{ match = 'aten.relu.default{ slf = x }', with = 'x' }",
         "aten.relu.default has no argument 'slf'"},
        {"graph:replace{ match = 'relu(x)', with = 'y' }", "the replacement uses 'y'"},
        {"dimscope.decline('outside a rewrite')", "outside a rewrite"},
        {"dimscope.run('undo')", "a pass or a rule cannot run commands"},
        {"graph:run_pass('no-such-pass')", ""},
        {"local function f() return 1 + f() end f()", "stack overflow"},
        {"coroutine.yield()", "attempt to yield"},
        {"local text = ('x'):rep(3 << 29)", "out of memory: scripts may use at most 1 GiB"},
        {"graph:add_constant{ shape = { 1 << 30 }, values = {} }", "out of memory"},
        {"os.exit(1)", "os.exit cannot end dimscope"},
        {"print('seen') error('then failed')", "then failed (last printed: seen)"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(mistakes); i++)
        assert_mistake(mistakes[i][0], mistakes[i][1]);
}

TEST(a_pass_that_runs_itself_ends) {
    write_script("return { name = 'again', run = function(graph) graph:run_pass('again') end }");
    type("reload");
    assert_refused("pass again", "scripts call each other more than");
}

static void press_ctrl_c(G_GNUC_UNUSED const char *label, G_GNUC_UNUSED uint64_t done,
                         G_GNUC_UNUSED uint64_t total, G_GNUC_UNUSED void *data) {
    if (journal_is_open(session->model) && journal_pending(session->model)->len > 0)
        progress_interrupt();
}

TEST(ctrl_c_stops_any_loop_and_keeps_earlier_edits) {
    static const char *const loops[] = {
        "while true do end",
        "while true do pcall(function() while true do end end) end",
        "local function spin() while true do end end while true do xpcall(spin, spin) end",
        "while true do coroutine.resume(coroutine.create(function() while true do end end)) end",
        "graph:rewrite(a, function() while true do print('more') end end)",
    };
    type("lua graph:value('x').type = 'f16[2, 3]'");
    progress_watch(press_ctrl_c, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(loops); i++) {
        assert_mistake(loops[i], "interrupted");
        progress_reset();
    }
    assert_string_equal(type("lua graph:value('c')"), "c: f16[2, 3]");
}

TEST(lua_shows_what_it_returns_or_prints) {
    type("goto b");
    assert_string_equal(type("lua node"), "b: f32[2, 3] = aten.neg.default(a)");
    assert_string_equal(type("lua node.result.shape, #graph.nodes"), "{2, 3}  5");
    assert_string_equal(type("lua kept = 2 print('one') return kept"), "one\n2");
    assert_string_equal(type("lua kept + 1"), "3");
    assert_int_equal(history_length(session->model), 0);
    assert_refused("lua node.name = 'z' error('oh')", ":lua:1: oh");
    assert_refused("lua node.name =", ":lua:1: unexpected symbol");
}

TEST(a_handle_is_good_only_while_its_node_is) {
    type("lua made = graph:insert_before(graph.output, 'aten.abs.default', { graph.inputs[1] })");
    type("undo");
    assert_refused("lua made.op", "was erased or undone");
    type("redo");
    assert_string_equal(type("lua made.op"), "aten.abs.default");
    open_session();
    assert_refused("lua made.op", "belongs to a model that is no longer open");
}

TEST(a_read_only_model_can_be_queried) {
    session->model->read_only = "edit the .pt2 instead";
    assert_string_equal(type("lua #graph.inputs"), "1");
    assert_refused("lua node.name = 'z'", "edit the .pt2 instead");
}

TEST(keys_and_commands_are_steps_that_a_recipe_replays) {
    write_script(
        "dimscope.command{ name = 'suffix', run = function(_, node, words)\n"
        "  node.name = node.name .. words[1]\n"
        "  dimscope.run([[lua graph.inputs[1].name = graph.inputs[1].name .. '1']]) end }\n"
        "dimscope.bind('any', 'X', function(graph, node) graph:add_output(node) end)\n"
        "dimscope.bind('any', '<F9>', 'suffix _z')\n");
    type("reload");
    type("goto a");
    type(keymap_lookup("any", "<F9>"));
    type("goto b");
    type(keymap_lookup("any", "X"));
    type("goto c");
    type("lua node.args.alpha = 3");
    g_autofree char *edited = text_print(session->model);
    assert_contains(edited, "a_z: f32[2, 3]{3, 1} = aten.relu.default(x1)");
    assert_contains(edited, "(b, x1, alpha=3)\n  output c, b\n");
    assert_int_equal(history_length(session->model), 4);

    assert_true(recipe_save(session, recipe_path, NULL));
    open_session();
    g_autoptr(GError) error = NULL;
    recipe_replay(session, recipe_path, &error);
    assert_no_error(error);
    g_autofree char *replayed = text_print(session->model);
    assert_string_equal(replayed, edited);
}

TEST(commands_that_run_each_other_end) {
    type("lua dimscope.command{ name = 'again', run = function() dimscope.run('again') end }");
    assert_refused("again", "commands run each other more than");
}

TEST(reload_picks_up_edits) {
    type("pass mine");
    write_script("dimscope.run('goto b') return { name = 'other', run = function() end }");
    type("lua dimscope.bind('any', '<F9>', 'undo') dimscope.run('reload')");
    type("pass other");
    assert_string_equal(node_name(session->selected), "b");
    assert_null(keymap_lookup("any", "<F9>"));
    assert_refused("pass mine", "mine");
    write_script("return return");
    assert_contains(type("reload"), "script.lua:1: ");
}

#define IN_SESSION(test) cmocka_unit_test_setup_teardown(test, start, stop)

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_SESSION(mistakes_roll_back_and_name_their_line),
        IN_SESSION(a_pass_that_runs_itself_ends),
        IN_SESSION(ctrl_c_stops_any_loop_and_keeps_earlier_edits),
        IN_SESSION(lua_shows_what_it_returns_or_prints),
        IN_SESSION(a_handle_is_good_only_while_its_node_is),
        IN_SESSION(a_read_only_model_can_be_queried),
        IN_SESSION(keys_and_commands_are_steps_that_a_recipe_replays),
        IN_SESSION(commands_that_run_each_other_end),
        IN_SESSION(reload_picks_up_edits),
    };
    g_autofree char *folder = g_dir_make_tmp("dimscope-XXXXXX", NULL);
    g_setenv("XDG_STATE_HOME", folder, TRUE);
    script_path = g_build_filename(folder, "script.lua", NULL);
    recipe_path = g_build_filename(folder, "recipe", NULL);
    commands_register_all();
    said = g_string_new(NULL);
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    g_remove(script_path);
    g_remove(recipe_path);
    g_rmdir(folder);
    return failed;
}
