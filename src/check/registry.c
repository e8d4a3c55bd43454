#include "check/rules.h"

static const Rule *const built_in[] = {
    &kernel_dim_order_rule,    &silent_dim_order_rule, &exporter_copy_rule,
    &constant_dim_order_rule,  &invalid_strides_rule,  &size_one_dims_rule,
    &grid_sampler_layout_rule, &always_empty_rule,     &only_constant_empty_rule,
    &unbounded_symbol_rule,    &frozen_dim_rule,       &stored_shape_rule,
    &cancelling_permutes_rule, &dead_code_rule,        &input_contract_rule,
    &not_checked_rule,
};

static GSList *registered;
static GSList *disabled; /* interned names, so that a rule stays off when its script is reloaded */

GPtrArray *rule_list(void) {
    GPtrArray *rules = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(built_in); i++)
        g_ptr_array_add(rules, (Rule *)built_in[i]);
    for (const GSList *link = registered; link; link = link->next)
        g_ptr_array_add(rules, link->data);
    return rules;
}

static const Rule *find(const char *name) {
    g_autoptr(GPtrArray) rules = rule_list();
    for (guint i = 0; i < rules->len; i++)
        if (g_ascii_strcasecmp(((const Rule *)rules->pdata[i])->name, name) == 0)
            return rules->pdata[i];
    return NULL;
}

bool rule_register(const Rule *rule, GError **error) {
    if (find(rule->name))
        return fail(error, "there is already a rule called %s; give this one another name",
                    rule->name);
    registered = g_slist_append(registered, (Rule *)rule);
    return true;
}

void rule_unregister(const Rule *rule) {
    registered = g_slist_remove(registered, rule);
}

bool rule_set_enabled(const char *name, bool enabled, GError **error) {
    const Rule *rule = find(name);
    if (!rule)
        return fail(error, "there is no rule '%s'; `dimscope rules` lists them", name);
    char *key = (char *)g_intern_string(rule->name);
    disabled = g_slist_remove(disabled, key);
    if (!enabled)
        disabled = g_slist_prepend(disabled, key);
    return true;
}

bool rule_is_enabled(const Rule *rule) {
    return !g_slist_find(disabled, g_intern_string(rule->name));
}
