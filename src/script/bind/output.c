#include "script/bindings.h"
#include "script/runtime.h"

enum { MAX_PRINTED_BYTES = 16 << 20, LINES_IN_ERRORS = 5 };

static GString *printed;

static int emit(lua_State *lua) {
    size_t length;
    const char *text = luaL_checklstring(lua, 1, &length);
    if (!printed)
        printed = g_string_new(NULL);
    if (printed->len > MAX_PRINTED_BYTES)
        return 0;
    for (size_t i = 0; i < length && printed->len <= MAX_PRINTED_BYTES; i++)
        g_string_append_len(printed, text[i] ? &text[i] : "\\x00", text[i] ? 1 : 4);
    if (printed->len > MAX_PRINTED_BYTES)
        g_string_append(printed, "\n(what was printed after 16 MiB is left out)");
    return 0;
}

GStrv output_take(void) {
    g_autoptr(GString) text = g_steal_pointer(&printed);
    g_autoptr(GPtrArray) lines = g_ptr_array_new();
    for (size_t start = 0; text && start < text->len;) {
        const char *line = text->str + start, *end = memchr(line, '\n', text->len - start);
        size_t length = end ? (size_t)(end - line) : text->len - start;
        g_ptr_array_add(lines, g_strndup(line, length));
        start += length + 1;
    }
    g_ptr_array_add(lines, NULL);
    return (GStrv)g_ptr_array_steal(lines, NULL);
}

void output_attach(GError **error) {
    g_auto(GStrv) lines = output_take();
    guint count = g_strv_length(lines);
    if (!count || !error || !*error)
        return;
    g_autofree char *last = g_strjoinv(" | ", lines + count - MIN(count, LINES_IN_ERRORS));
    g_autofree char *message = (*error)->message;
    (*error)->message = g_strdup_printf("%s (last printed: %.400s)", message, last);
}

void bind_output(lua_State *lua) {
    script_add_functions(lua, (const luaL_Reg[]){{"emit", emit}, {NULL, NULL}});
}
