#include "pass/dims/samples.h"

#include <string.h>

/* A shape is in brackets, or has `x` between its sizes, or else has commas between them. */
static GRegex *pattern_for(const char *text) {
    const char *shape = strpbrk(text, "[(") ? "[\\[(][^\\])]*[\\])]"
                        : g_regex_match_simple("\\d[xX]\\d", text, G_REGEX_RAW, 0)
                            ? "\\d+(?:[xX]\\d+)*"
                            : "\\d+(?:, *\\d+)*";
    g_autofree char *pattern =
        g_strdup_printf("\\G[\\s,;/|]*(?:([^\\s,;=\\[(]+)[=:])?(%s)[\\s,;/|]*", shape);
    return g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
}

static bool take_shape(const GMatchInfo *match, const GPtrArray *inputs, guint position,
                       Geometry *shapes, GError **error) {
    g_autofree char *name = g_match_info_fetch(match, 1), *sizes = g_match_info_fetch(match, 2);
    guint at = *name ? 0 : position;
    while (*name && at < inputs->len && !g_str_equal(((Value *)inputs->pdata[at])->name, name))
        at++;
    if (at >= inputs->len)
        return *name
                   ? fail(error, "samples: there is no input '%s'", name)
                   : fail(error, "samples: there are more shapes than the %u inputs", inputs->len);
    const Value *input = inputs->pdata[at];
    shapes[at].rank = layout_parse_dims(sizes, shapes[at].sizes);
    return shapes[at].rank == input->type->rank ||
           fail(error, "samples: %s does not fit %s, which has %d dims", sizes, input->name,
                input->type->rank);
}

bool samples_parse(const char *text, const GPtrArray *inputs, Geometry *shapes, GError **error) {
    g_autoptr(GRegex) pattern = pattern_for(text);
    g_autoptr(GMatchInfo) match = NULL;
    guint count = 0;
    int end = 0;
    for (guint i = 0; i < inputs->len; i++)
        shapes[i].rank = RANK_UNKNOWN;
    for (g_regex_match(pattern, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        if (!take_shape(match, inputs, count++, shapes, error))
            return false;
        g_match_info_fetch_pos(match, 0, NULL, &end);
    }
    if (text[end] || count == 0)
        return fail(error, "samples: '%s' is no shape; write one for each input, as in 8x13,8x3",
                    text + end);
    return count == inputs->len || strpbrk(text, "=:") ||
           fail(error,
                "samples: %u shapes are given for %u inputs; give all, or name them as in NAME:8x3",
                count, inputs->len);
}
