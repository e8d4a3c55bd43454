#include "base/printable.h"
#include "check/rules.h"

const char *severity_name(Severity severity) {
    static const char *const names[] = {"note", "warning", "error"};
    return names[severity];
}

char *finding_place(const Finding *finding) {
    g_autofree char *graph = graph_path(finding->graph);
    const Node *node = finding->node;
    if (!node)
        return g_steal_pointer(&graph);
    return g_strdup_printf("%s %s", graph, node->instruction ? node->instruction : node_name(node));
}

static guint count_disabled(void) {
    g_autoptr(GPtrArray) rules = rule_list();
    guint count = 0;
    for (guint i = 0; i < rules->len; i++)
        count += !rule_is_enabled(rules->pdata[i]);
    return count;
}

char *check_summary(const GPtrArray *findings) {
    GString *text = g_string_new(NULL);
    guint counts[SEVERITY_ERROR + 1] = {0}, off = count_disabled();
    bool partial = false;
    for (guint i = 0; i < findings->len; i++) {
        const Finding *finding = findings->pdata[i];
        counts[finding->severity]++;
        partial = partial || g_str_equal(finding->rule, not_checked_rule.name);
    }
    for (int severity = SEVERITY_ERROR; severity >= SEVERITY_NOTE; severity--)
        if (counts[severity])
            g_string_append_printf(text, "%s%u %s%s", text->len ? ", " : "", counts[severity],
                                   severity_name((Severity)severity), plural(counts[severity]));
    if (!text->len)
        g_string_append(text, "no findings");
    if (partial)
        g_string_append(text, "; part of the model could not be checked");
    if (off)
        g_string_append_printf(text, "; %u rule%s switched off", off, off == 1 ? " is" : "s are");
    return g_string_free(text, false);
}

char *rule_describe(const Rule *rule) {
    return g_strdup_printf("%-21s %s%s", rule->name, rule->summary ? rule->summary : "",
                           rule_is_enabled(rule) ? "" : " (off)");
}
