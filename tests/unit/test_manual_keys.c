/* Every command and every default key is in the manual. */
#include "support/support.h"

#include "command/command.h"
#include "command/families/families.h"
#include "command/keymap.h"
#include "script/script.h"
#include "ui/ui.h"

static char *manual;

static int start(G_GNUC_UNUSED void **state) {
    g_autofree char *root = fixture_path("../..");
    g_autofree char *path = g_build_filename(root, "man", "dimscope.1", NULL);
    g_autoptr(GPtrArray) problems = g_ptr_array_new_with_free_func(g_free);
    commands_register_all();
    ui_register_commands();
    return !g_file_get_contents(path, &manual, NULL, NULL) ||
           !script_start(&(ScriptSetup){root, true}, problems, NULL);
}

static int stop(G_GNUC_UNUSED void **state) {
    script_stop();
    g_free(manual);
    return 0;
}

/* Adds the word to `missing` unless it is among the arguments of this macro somewhere. */
static void look_for(const char *macro, const char *word, GString *missing) {
    g_autofree char *escaped = g_regex_escape_string(word, -1);
    g_autofree char *pattern =
        g_strdup_printf("\\b%s( (?![A-Z][a-z] )\\S+)*? (\\\\&)?:?%s( |$)", macro, escaped);
    if (!g_regex_match_simple(pattern, manual, G_REGEX_MULTILINE, 0))
        g_string_append_printf(missing, " %s", word);
}

TEST(every_command_is_there) {
    g_autoptr(GPtrArray) commands = command_list();
    g_autoptr(GString) missing = g_string_new(NULL);
    assert_true(commands->len > 50);
    for (guint i = 0; i < commands->len; i++)
        look_for("Ic", ((const Command *)commands->pdata[i])->name, missing);
    assert_string_equal(missing->str, "");
}

TEST(every_key_is_there) {
    g_autoptr(GPtrArray) bindings = keymap_list(NULL);
    g_autoptr(GString) missing = g_string_new(NULL);
    assert_true(bindings->len > 50);
    for (guint i = 0; i < bindings->len; i++) {
        const char *key = ((const Binding *)bindings->pdata[i])->key;
        g_autofree char *name = g_str_has_prefix(key, "<C-")
                                    ? g_strdup_printf("Ctrl-%c", g_ascii_toupper(key[3]))
                                : key[0] == '<' && key[1] ? g_strndup(key + 1, strlen(key) - 2)
                                                          : g_strdup(key);
        look_for("Li", name, missing);
    }
    assert_string_equal(missing->str, "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_command_is_there),
        cmocka_unit_test(every_key_is_there),
    };
    return cmocka_run_group_tests(tests, start, stop);
}
