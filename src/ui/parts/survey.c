#include "ui/parts/survey.h"

#include "analysis/layout/axes.h"
#include "analysis/outline.h"
#include "base/progress.h"

struct Survey {
    Ui *ui;
    GPtrArray *findings; /* NULL if `check` has not run, or failed */
    GHashTable *worst;
    guint counts[SEVERITY_ERROR + 1];
    guint findings_serial;
    bool settled; /* nothing would come of checking this state again */
    GHashTable *axes;
    guint axes_serial;
};

Survey *survey_new(Ui *ui) {
    Survey *survey = g_new(Survey, 1);
    *survey = (Survey){ui};
    return survey;
}

static void drop_findings(Survey *survey) {
    g_clear_pointer(&survey->findings, g_ptr_array_unref);
    g_clear_pointer(&survey->worst, g_hash_table_unref);
}

void survey_clear(Survey *survey) {
    drop_findings(survey);
    g_clear_pointer(&survey->axes, g_hash_table_unref);
    survey->settled = false;
}

void survey_free(Survey *survey) {
    survey_clear(survey);
    g_free(survey);
}

static bool has_axes(const Survey *survey) {
    return survey->axes && survey->axes_serial == ui_serial(survey->ui);
}

static bool has_findings(const Survey *survey) {
    return survey->findings && survey->findings_serial == ui_serial(survey->ui);
}

/* A copy, since axes_of starts afresh after every preview. */
static void find_axes(Survey *survey) {
    const Model *model = survey->ui->session->model;
    g_clear_pointer(&survey->axes, g_hash_table_unref);
    survey->axes = g_hash_table_new(NULL, NULL);
    survey->axes_serial = ui_serial(survey->ui);
    for (guint id = 0; id < model_value_limit(model); id++) {
        Value *value = model_value(model, id);
        const char *axes = value && value->producer->live ? axes_of(value) : NULL;
        if (axes)
            g_hash_table_insert(survey->axes, value, (void *)axes);
    }
}

Node *finding_node(const Finding *finding, const Model *model) {
    if (finding->node)
        return finding->node;
    if (finding->tensor)
        return finding->tensor->producer;
    return (finding->graph ? finding->graph : model_program(model, 0)->graph)->output;
}

static void mark(Survey *survey, const void *place, Finding *finding) {
    const Finding *known = g_hash_table_lookup(survey->worst, place);
    if (!known || known->severity < finding->severity)
        g_hash_table_insert(survey->worst, (void *)place, finding);
}

static void index_finding(Survey *survey, Finding *finding) {
    survey->counts[finding->severity]++;
    const Node *node = finding_node(finding, survey->ui->session->model);
    for (; node; node = node->graph->owner) {
        mark(survey, node, finding);
        for (int depth = 1; depth <= OUTLINE_MAX_DEPTH && outline_module(node, depth); depth++)
            mark(survey, outline_module(node, depth), finding);
    }
}

static bool check(Survey *survey, GError **error) {
    GPtrArray *findings = check_run(survey->ui->session->model, error);
    if (!findings && progress_is_interrupted())
        return false;
    drop_findings(survey);
    survey->settled = true;
    survey->findings_serial = ui_serial(survey->ui);
    survey->findings = findings;
    survey->worst = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(survey->counts); i++)
        survey->counts[i] = 0;
    for (guint i = 0; findings && i < findings->len; i++)
        index_finding(survey, findings->pdata[i]);
    return findings != NULL;
}

void survey_catch_up(Survey *survey) {
    if (!has_axes(survey) && model_node_limit(survey->ui->session->model) <= INSTANT_NODES)
        find_axes(survey);
}

bool survey_work(Survey *survey) {
    if (!has_axes(survey)) {
        find_axes(survey);
        return true;
    }
    if (survey->settled && survey->findings_serial == ui_serial(survey->ui))
        return false;
    /* The findings view tries again, and reports a failure. */
    check(survey, NULL);
    return true;
}

void survey_doubt_findings(Survey *survey) {
    survey->settled = false;
}

GPtrArray *survey_findings(Survey *survey, GError **error) {
    if (!(has_findings(survey) && survey->settled) && !check(survey, error))
        return NULL;
    return g_ptr_array_ref(survey->findings);
}

guint survey_count(const Survey *survey, Severity severity) {
    return has_findings(survey) ? survey->counts[severity] : 0;
}

const Finding *survey_worst(const Survey *survey, const void *node_or_module) {
    return has_findings(survey) ? g_hash_table_lookup(survey->worst, node_or_module) : NULL;
}

Style severity_style(Severity severity) {
    static const Style styles[] = {STYLE_NOTE, STYLE_WARNING, STYLE_ERROR};
    return styles[severity];
}

const char *severity_mark(Severity severity) {
    static const char *const marks[] = {"i", "?", "!"};
    return marks[severity];
}

const char *survey_axes(const Survey *survey, const Value *value) {
    return has_axes(survey) ? g_hash_table_lookup(survey->axes, value) : NULL;
}
