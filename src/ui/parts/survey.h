/* What takes a walk over the whole model to know: findings and axis roles. It is worked out when
 * the user pauses, and what is out of date reads as not known. */
#pragma once

#include "check/check.h"
#include "ui/parts/view.h"

typedef struct Survey Survey;

Survey *survey_new(Ui *ui);
void survey_free(Survey *survey);
/* For a new model. */
void survey_clear(Survey *survey);

/* Does at once what is quick. */
void survey_catch_up(Survey *survey);
/* Does one piece of what is left; false if nothing was. */
bool survey_work(Survey *survey);
/* The findings stay until they have been checked again. */
void survey_doubt_findings(Survey *survey);

/* Checks now if need be. The caller unrefs the array. */
GPtrArray *survey_findings(Survey *survey, GError **error);
guint survey_count(const Survey *survey, Severity severity);
/* The gravest finding at a node, or within a module of outline.h; NULL if none is known. */
const Finding *survey_worst(const Survey *survey, const void *node_or_module);
/* Where a finding is shown; never NULL. */
Node *finding_node(const Finding *finding, const Model *model);
Style severity_style(Severity severity);
/* "!", "?" or "i". */
const char *severity_mark(Severity severity);

/* "NHWC", or NULL. */
const char *survey_axes(const Survey *survey, const Value *value);
