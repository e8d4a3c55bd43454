/* Findings: what will fail or waste work, why, and the fix. */
#pragma once

#include "ir/model.h"

typedef enum { SEVERITY_NOTE, SEVERITY_WARNING, SEVERITY_ERROR } Severity;

typedef struct {
    const char *rule; /* interned */
    Severity severity;
    Graph *graph;
    Node *node;    /* or NULL */
    Value *tensor; /* or NULL */
    Value *origin; /* where the offending layout began, or NULL */
    char *message;
    char *fix;      /* in words */
    char *fix_pass; /* the spec of a pass that applies it, or NULL */
} Finding;

typedef struct CheckContext CheckContext;

typedef struct {
    const char *name;
    const char *summary;
    /* Called for each graph, bodies too. It leaves the model as it was. */
    bool (*run)(CheckContext *context, Graph *graph, GError **error);
    const char *file; /* where a scripted rule comes from */
    void *data;       /* the rule's own */
} Rule;

const Rule *check_current_rule(const CheckContext *context);
/* For rules. Returns the finding, whose other fields the rule may fill; it owns their strings. */
Finding *check_report(CheckContext *context, Severity severity, Node *node, Value *tensor,
                      const char *format, ...) G_GNUC_PRINTF(5, 6);

/* Built-in rules first. The caller unrefs the array. */
GPtrArray *rule_list(void);
/* The rule must last until it is unregistered. Fails if the name is taken. */
bool rule_register(const Rule *rule, GError **error);
void rule_unregister(const Rule *rule);
/* Fails if there is no such rule. */
bool rule_set_enabled(const char *name, bool enabled, GError **error);
bool rule_is_enabled(const Rule *rule);
/* One line for a list of rules. The caller frees it. */
char *rule_describe(const Rule *rule);

/* The findings of every enabled rule, in execution order; the array owns them. */
GPtrArray *check_run(Model *model, GError **error);
/* The same, and holds a caller's tensors against the inputs. `inputs` is NULL or ends with NULL;
 * each is NAME=SIZES or NAME=SIZES/STRIDES. Fails if one is malformed or names no input. */
GPtrArray *check_run_with_inputs(Model *model, char *const *inputs, GError **error);

const char *severity_name(Severity severity);
/* "forward 0:7", "model conv2d_1". Neither text is printable yet; the caller frees it. */
char *finding_place(const Finding *finding);
/* The words that choose the target which it is about. The caller frees it. */
char *finding_target(const Finding *finding);
/* Findings of one kind, as arrays in the order of their first. The caller unrefs the whole. */
GPtrArray *findings_group(const GPtrArray *findings);
/* "Also at a, b, c and 7 more.", for a group's later findings. The caller frees it. */
char *findings_other_places(const GPtrArray *group);
/* "1 error, 3 notes". It never calls clean what was not checked. */
char *check_summary(const GPtrArray *findings);
