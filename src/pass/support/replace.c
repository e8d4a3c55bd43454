#include "pass/support/replace.h"

#include "analysis/layout/waste.h"
#include "analysis/liveness.h"
#include "base/error.h"
#include "ir/edit.h"
#include "ir/journal.h"
#include "ops/record.h"

static bool is_new_state(const Value *value) {
    const Node *output = value->producer->graph->output;
    for (int i = 0; i < output->n_args; i++) {
        if (output->args[i].role == ROLE_WRITE_BACK && arg_as_value(&output->args[i].arg) == value)
            return true;
    }
    return false;
}

/* PyTorch takes no statistics, and no weights of a loss, that require grad. */
static const Node *find_refuser_of_grad(const Value *value) {
    FOR_EACH_USE(use, value) {
        const Node *user = use->node;
        if (value == arg_as_value(node_arg(user, "running_mean")) ||
            value == arg_as_value(node_arg(user, "running_var")) ||
            (family_of(user) == FAMILY_LOSS && value == arg_as_value(node_arg(user, "weight"))))
            return user;
    }
    return NULL;
}

static bool check_grad(const Value *old, const Value *replacement, GError **error) {
    bool may_gain_grad = !old->producer->graph->dialect->only_tensors &&
                         old->producer->op != replacement->producer->op &&
                         (replacement->requires_grad || !value_is_weight(replacement));
    const Node *refuser = may_gain_grad ? find_refuser_of_grad(old) : NULL;
    return !refuser || decline(error, "%s would refuse %s if that requires grad",
                               node_name(refuser), replacement->name);
}

bool replace_with_equal(Aliases *aliases, Value *old, Value *replacement, GError **error) {
    /* For an output that is also written back, PyTorch returns the tensor that it writes to. */
    if (value_is_output(old) && value_is_output(replacement) &&
        (is_new_state(old) || is_new_state(replacement)))
        return decline(error, "an output would then be the tensor that %s is written back to",
                       replacement->name);
    if (!check_grad(old, replacement, error) ||
        !aliases_check_replacement(aliases, old, replacement, error))
        return false;
    aliases_join(aliases, old, replacement);
    edit_replace_uses(old, replacement);
    liveness_sweep(old->producer);
    return true;
}

void replace_if_idle(Aliases *aliases, Node *node) {
    Value *source = node->live ? waste_idle_source(node) : NULL;
    if (source)
        replace_with_equal(aliases, node_result(node), source, NULL);
}

int replace_growth(const Model *model, guint mark) {
    const GArray *edits = journal_pending(model);
    int growth = 0;
    for (guint i = mark; i < edits->len; i++) {
        const Edit *edit = &g_array_index(edits, Edit, i);
        if (edit->kind == EDIT_LINK && edit->node->kind == NODE_OPERATOR &&
            !role_is_literal(edit->node))
            growth += edit->place.linked ? -1 : 1;
    }
    return growth;
}

void replace_pass_name(const Value *old, Value *replacement) {
    if (!old->producer->live)
        edit_rename(replacement, old->name, NULL);
}
