#include "pass/options.h"

#include <string.h>

struct PassOptions {
    GHashTable *texts; /* by declared name; each has been checked against its type */
};

const char *option_type_name(OptionType type) {
    static const char *const names[] = {"bool", "int", "float", "string", "path"};
    return names[type];
}

static bool parse_bool(const char *text, bool *truth) {
    static const char *const yes[] = {"true", "yes", "on", "1", NULL};
    static const char *const no[] = {"false", "no", "off", "0", NULL};
    g_autofree char *word = g_ascii_strdown(text, -1);
    *truth = g_strv_contains(yes, word);
    return *truth || g_strv_contains(no, word);
}

/* NULL if the text fits the type; else what would. */
static const char *misfit(OptionType type, const char *text) {
    bool truth;
    char *end;
    switch (type) {
    case OPTION_BOOL:
        return parse_bool(text, &truth) ? NULL : "true or false";
    case OPTION_INT:
        return g_ascii_string_to_signed(text, 10, INT64_MIN, INT64_MAX, NULL, NULL)
                   ? NULL
                   : "a whole number";
    case OPTION_FLOAT:
        g_ascii_strtod(text, &end);
        return end != text && !*end ? NULL : "a number";
    default:
        return NULL;
    }
}

static const PassOption *find_option(const char *pass_name, const PassOption *declared,
                                     const char *name, GError **error) {
    g_autoptr(GString) names = g_string_new(NULL);
    g_autofree char *wanted = g_strdelimit(g_strdup(name), "-", '_');
    for (const PassOption *option = declared; option && option->name; option++) {
        if (g_str_equal(option->name, name) || g_ascii_strcasecmp(option->name, wanted) == 0)
            return option;
        g_string_append_printf(names, "%s%s", names->len ? ", " : "", option->name);
    }
    fail(error, "%s has no option '%s' (%s)", pass_name, name,
         names->len ? names->str : "it has none");
    return NULL;
}

static bool set_option(PassOptions *options, const char *pass_name, const PassOption *declared,
                       const char *word, GError **error) {
    const char *equals = strchr(word, '=');
    g_autofree char *name = g_strndup(word, equals ? (size_t)(equals - word) : strlen(word));
    const PassOption *option = find_option(pass_name, declared, name, error);
    if (!option)
        return false;
    if (!equals && option->type != OPTION_BOOL)
        return fail(error, "%s: write %s=VALUE, with no spaces", pass_name, option->name);
    const char *text = equals ? equals + 1 : "true", *expected = misfit(option->type, text);
    if (expected)
        return fail(error, "%s: %s takes %s, not '%s'", pass_name, option->name, expected, text);
    /* No shell has seen the word. */
    bool at_home = option->type == OPTION_PATH && g_str_has_prefix(text, "~/");
    char *value = at_home ? g_build_filename(g_get_home_dir(), text + 2, NULL) : g_strdup(text);
    return g_hash_table_insert(options->texts, g_strdup(option->name), value) ||
           fail(error, "%s: %s is given twice", pass_name, option->name);
}

PassOptions *options_parse(const char *pass_name, const PassOption *declared, char *const *words,
                           GError **error) {
    g_autoptr(PassOptions) options = g_new0(PassOptions, 1);
    options->texts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (; words && *words; words++)
        if (!set_option(options, pass_name, declared, *words, error))
            return NULL;
    for (const PassOption *option = declared; option && option->name; option++) {
        if (option_is_set(options, option->name))
            continue;
        if (option->required) {
            fail(error, "%s needs %s= (%s)", pass_name, option->name,
                 option->help ? option->help : option_type_name(option->type));
            return NULL;
        }
        if (option->default_text)
            g_hash_table_insert(options->texts, g_strdup(option->name),
                                g_strdup(option->default_text));
    }
    return g_steal_pointer(&options);
}

void options_free(PassOptions *options) {
    g_hash_table_unref(options->texts);
    g_free(options);
}

const char *option_text(const PassOptions *options, const char *name) {
    return g_hash_table_lookup(options->texts, name);
}

bool option_is_set(const PassOptions *options, const char *name) {
    return option_text(options, name) != NULL;
}

bool option_bool(const PassOptions *options, const char *name) {
    bool truth;
    return option_is_set(options, name) && parse_bool(option_text(options, name), &truth) && truth;
}

int64_t option_int(const PassOptions *options, const char *name) {
    return option_is_set(options, name) ? g_ascii_strtoll(option_text(options, name), NULL, 10) : 0;
}

double option_float(const PassOptions *options, const char *name) {
    return option_is_set(options, name) ? g_ascii_strtod(option_text(options, name), NULL) : 0;
}
