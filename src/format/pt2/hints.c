#include "format/pt2/hints.h"

enum { SMALLEST_HINT = 2 };

Ranges *hints_for_saving(const Program *program, GString *notes) {
    Ranges *hints = ranges_new();
    g_autoptr(GPtrArray) keys = ranges_keys(program->ranges);
    for (guint i = 0; i < keys->len; i++) {
        Sym key = keys->pdata[i];
        Range range = *ranges_find(program->ranges, key);
        if (key->kind == SYM_SYMBOL && range.has_example && range.example >= 0 &&
            range.example < SMALLEST_HINT && range.max >= SMALLEST_HINT) {
            g_string_append_printf(notes, "%s%s=%d", notes->len ? " " : "", key->name,
                                   (int)range.example);
            range.example = SMALLEST_HINT;
        }
        ranges_set(hints, key, &range);
    }
    return hints;
}

void hints_restore_examples(Ranges *ranges, const char *notes) {
    g_auto(GStrv) words = g_strsplit_set(notes, " =", -1);
    for (char **word = words; word[0] && word[1]; word += 2) {
        Sym symbol = sym_parse(word[0], NULL);
        const Range *stated = symbol ? ranges_find(ranges, symbol) : NULL;
        if (!stated || !stated->has_example || stated->example != SMALLEST_HINT)
            continue;
        Range range = *stated;
        if (g_ascii_string_to_signed(word[1], 10, 0, SMALLEST_HINT - 1, &range.example, NULL))
            ranges_set(ranges, symbol, &range);
    }
}
