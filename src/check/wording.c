#include "base/printable.h"
#include "check/rules.h"

#include <string.h>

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

char *finding_target(const Finding *finding) {
    Target target = target_of(finding->graph->program);
    return target_name(&target);
}

/* What one pass repairs is one kind, and so are a rule's notes. Other findings each need their own
 * remedy, so they are told apart by their operator. */
static char *kind_of(const Finding *finding) {
    bool by_operator = !finding->fix_pass && finding->severity != SEVERITY_NOTE && finding->node;
    return g_strdup_printf("%s %d %s", finding->rule, finding->severity,
                           by_operator         ? finding->node->op
                           : finding->fix_pass ? finding->fix_pass
                                               : "");
}

GPtrArray *findings_group(const GPtrArray *findings) {
    GPtrArray *groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) by_kind = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < findings->len; i++) {
        char *kind = kind_of(findings->pdata[i]);
        GPtrArray *group = g_hash_table_lookup(by_kind, kind);
        if (!group)
            g_ptr_array_add(groups, group = g_ptr_array_new());
        g_hash_table_insert(by_kind, kind, group);
        g_ptr_array_add(group, findings->pdata[i]);
    }
    return groups;
}

char *findings_other_places(const GPtrArray *group) {
    enum { NAMED = 3 };
    const Finding *first = group->pdata[0];
    GString *text = g_string_new("Also at");
    for (guint i = 1; i < group->len && i <= NAMED; i++) {
        const Finding *finding = group->pdata[i];
        g_autofree char *place = finding_place(finding), *graph = graph_path(finding->graph);
        bool is_near = finding->graph == first->graph && finding->node;
        g_string_append_printf(text, "%s %s", i > 1 ? "," : "",
                               place + (is_near ? strlen(graph) + 1 : 0));
    }
    if (group->len > NAMED + 1)
        g_string_append_printf(text, " and %u more", group->len - NAMED - 1);
    return g_string_free(g_string_append_c(text, '.'), false);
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
