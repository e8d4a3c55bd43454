#include "base/intern.h"
#include "check/rules.h"

/* A new rule is a NAME_rule in rules/, and one line here. */
// clang-format off
#define BUILT_IN_RULES(RULE) \
    RULE(memory_overlap) \
    RULE(missing_kernel) \
    RULE(kernel_dtype) \
    RULE(kernel_argument) \
    RULE(kernel_empty) \
    RULE(delegate_refuses) \
    RULE(buffer_state) \
    RULE(kernel_dim_order) \
    RULE(silent_dim_order) \
    RULE(exporter_copy) \
    RULE(constant_dim_order) \
    RULE(invalid_strides) \
    RULE(size_one_dims) \
    RULE(grid_sampler_layout) \
    RULE(always_empty) \
    RULE(only_constant_empty) \
    RULE(unbounded_symbol) \
    RULE(frozen_dim) \
    RULE(unloadable_file) \
    RULE(invalid_call) \
    RULE(invalid_operands) \
    RULE(no_cpu_kernel) \
    RULE(stored_shape) \
    RULE(cancelling_permutes) \
    RULE(idle_partition) \
    RULE(constant_work) \
    RULE(unfolded_batch_norm) \
    RULE(stayed_float) \
    RULE(requantized) \
    RULE(bad_scale) \
    RULE(dead_code) \
    RULE(input_contract) \
    RULE(newer_release) \
    RULE(not_checked)
// clang-format on

#define DECLARE(name) extern const Rule name##_rule;
#define ADDRESS(name) &name##_rule,
BUILT_IN_RULES(DECLARE)

static const Rule *const built_in[] = {BUILT_IN_RULES(ADDRESS)};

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
    char *key = (char *)intern_text(rule->name);
    disabled = g_slist_remove(disabled, key);
    if (!enabled)
        disabled = g_slist_prepend(disabled, key);
    return true;
}

bool rule_is_enabled(const Rule *rule) {
    return !g_slist_find(disabled, intern_text(rule->name));
}
