#include "command/keymap.h"

#include "base/intern.h"

static GPtrArray *bindings;

static void binding_free(void *data) {
    Binding *binding = data;
    g_free((char *)binding->command);
    g_free(binding);
}

/* The one spelling of a key, interned; NULL if it is none. */
static const char *canonical_key(const char *key) {
    static const char *const names[] = {
        "<Enter>",    "<Tab>",  "<S-Tab>",  "<Esc>",    "<Space>",  "<Backspace>", "<Del>",
        "<Up>",       "<Down>", "<Left>",   "<Right>",  "<Home>",   "<End>",       "<PageUp>",
        "<PageDown>", "<S-Up>", "<S-Down>", "<S-Left>", "<S-Right>"};
    if (g_str_equal(key, " "))
        key = "<Space>";
    if (g_utf8_validate(key, -1, NULL) && g_utf8_strlen(key, -1) == 1)
        return intern_text(key);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (g_ascii_strcasecmp(key, names[i]) == 0)
            return intern_text(names[i]);
    if (!g_regex_match_simple("^<(C-[a-z]|F([1-9]|1[0-2]))>$", key, G_REGEX_CASELESS | G_REGEX_RAW,
                              0))
        return NULL;
    g_autofree char *spelt = g_ascii_strdown(key, -1);
    spelt[1] = g_ascii_toupper(spelt[1]);
    return intern_text(spelt);
}

static Binding *find(const char *view, const char *key) {
    for (guint i = 0; bindings && i < bindings->len; i++) {
        Binding *binding = bindings->pdata[i];
        if (g_str_equal(binding->key, key) && g_str_equal(binding->view, view))
            return binding;
    }
    return NULL;
}

bool keymap_bind(const char *view, const char *key, const char *command, GError **error) {
    const char *spelt = canonical_key(key);
    if (!spelt)
        return fail(error,
                    "'%s' is no key; write one character, or a name such as <Enter>, <C-r> or <F1>",
                    key);
    if (!bindings)
        bindings = g_ptr_array_new_with_free_func(binding_free);
    Binding *old = find(view, spelt);
    if (command) {
        Binding binding = {intern_text(view), spelt, g_strdup(command)};
        g_ptr_array_add(bindings, g_memdup2(&binding, sizeof binding));
    }
    g_ptr_array_remove(bindings, old);
    return true;
}

const char *keymap_lookup(const char *view, const char *key) {
    const Binding *binding = find(view, key);
    binding = binding ? binding : find("any", key);
    return binding ? binding->command : NULL;
}

GPtrArray *keymap_list(const char *view) {
    GPtrArray *own = g_ptr_array_new();
    for (guint i = 0; bindings && i < bindings->len; i++)
        if (!view || g_str_equal(((Binding *)bindings->pdata[i])->view, view))
            g_ptr_array_add(own, bindings->pdata[i]);
    return own;
}

void keymap_clear(void) {
    g_clear_pointer(&bindings, g_ptr_array_unref);
}
