#include "pass/support/replace.h"

#include "analysis/layout/waste.h"
#include "analysis/liveness.h"
#include "ir/edit.h"

bool replace_with_equal(Aliases *aliases, Value *old, Value *replacement, GError **error) {
    if (!aliases_check_replacement(aliases, old, replacement, error))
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
