#include "base/intern.h"
#include "check/rules.h"
#include "ops/runtime.h"
#include "target/target.h"

#include "base/progress.h"

struct CheckContext {
    Model *model;
    const Rule *rule;
    Graph *graph;
    Target target;
    GPtrArray *findings;
    Lowering *lowering;
    char *const *inputs;
};

const Rule *check_current_rule(const CheckContext *context) {
    return context->rule;
}

const Target *check_target(const CheckContext *context) {
    return &context->target;
}

const Lowering *check_lowering(CheckContext *context, GError **error) {
    if (!context->lowering)
        context->lowering = lowering_new(context->model, error);
    return context->lowering;
}

char *const *check_inputs(const CheckContext *context) {
    static char *const none[] = {NULL};
    return context->inputs ? context->inputs : none;
}

Finding *check_report(CheckContext *context, Severity severity, Node *node, Value *tensor,
                      const char *format, ...) {
    Finding *finding = g_new0(Finding, 1);
    va_list arguments;
    finding->rule = intern_text(context->rule->name);
    finding->severity = severity;
    finding->node = node || !tensor ? node : tensor->producer;
    finding->graph = finding->node ? finding->node->graph : context->graph;
    finding->tensor = tensor;
    va_start(arguments, format);
    finding->message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_ptr_array_add(context->findings, finding);
    return finding;
}

void finding_set_fix(Finding *finding, const char *pass, const char *words) {
    static const char *const on_pte[] = {"legalize-dim-order",
                                         "normalize-constant-dim-order",
                                         "fuse-permutes",
                                         "dce",
                                         "plan-memory",
                                         "fold-constant-layouts",
                                         NULL};
    if (!pass) {
        finding->fix = g_strdup(words);
    } else if (target_of(finding->graph->program).is_lowered &&
               (runtime_is_delegated(finding->graph) || !g_strv_contains(on_pte, pass))) {
        finding->fix = g_strdup_printf("Run the pass %s on the .pt2 that this was made from, and "
                                       "lower it again: it %s.",
                                       pass, words);
    } else {
        finding->fix = g_strdup_printf("Run the pass %s: it %s.", pass, words);
        finding->fix_pass = g_strdup(pass);
    }
}

static void finding_free(void *data) {
    Finding *finding = data;
    g_free(finding->message);
    g_free(finding->fix);
    g_free(finding->fix_pass);
    g_free(finding);
}

/* A finding about a whole graph stands at its start. */
static int compare_findings(const void *a, const void *b) {
    const Finding *left = *(Finding *const *)a, *right = *(Finding *const *)b;
    int order = node_compare(left->node ? left->node : left->graph->first,
                             right->node ? right->node : right->graph->first);
    return order ? order : (int)right->severity - (int)left->severity;
}

static bool run_rules(CheckContext *context, GError **error) {
    g_autoptr(GPtrArray) rules = rule_list();
    g_autoptr(GPtrArray) graphs = model_graphs(context->model);
    for (guint r = 0; r < rules->len; r++) {
        context->rule = rules->pdata[r];
        for (guint g = 0; rule_is_enabled(context->rule) && g < graphs->len; g++) {
            context->graph = graphs->pdata[g];
            context->target = target_of(context->graph->program);
            if (!progress_report("Checking", r, rules->len, error) ||
                !context->rule->run(context, context->graph, error))
                return false;
        }
    }
    return true;
}

GPtrArray *check_run_with_inputs(Model *model, char *const *inputs, GError **error) {
    g_autoptr(GPtrArray) findings = g_ptr_array_new_with_free_func(finding_free);
    CheckContext context = {.model = model, .findings = findings, .inputs = inputs};
    bool ran = run_rules(&context, error);
    lowering_free(context.lowering);
    if (!ran)
        return NULL;
    g_ptr_array_sort(findings, compare_findings);
    return g_steal_pointer(&findings);
}

GPtrArray *check_run(Model *model, GError **error) {
    return check_run_with_inputs(model, NULL, error);
}
