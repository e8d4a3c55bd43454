/* Operands that have an entry for each place along a dim of the first one. Inference does not tie
 * them all to it: a scatter with too few indices runs, and leaves the other rows as they were. */
#include "base/error.h"
#include "ops/axis_map.h"
#include "ops/record.h"
#include "ops/schema.h"
#include "pass/dims/planner.h"

static bool tie(Planner *planner, const Node *node, int dim, const Value *companion, int own_dim,
                GError **error) {
    const Value *first = node->operands->value;
    if (dim >= first->type->rank || own_dim >= companion->type->rank)
        return true;
    Sym sizes[] = {first->type->sizes[dim], companion->type->sizes[own_dim]};
    if (!sizes[0] || plan_original(planner, sizes[0]) != plan_original(planner, sizes[1]) ||
        plan_varies(planner, sizes[0]) == plan_varies(planner, sizes[1]))
        return true;
    unknowns_equate(planner->unknowns, sizes[0], sizes[1]);
    /* A gather may pick from a part of its data, and the shape of its result shows that. */
    for (int i = 0; i < 2 && family_of(node) != FAMILY_GATHER; i++)
        if (!plan_varies(planner, unknowns_resolve(planner->unknowns, sizes[i], RESOLVE_SETTLED)))
            return fail(error, "%s (%s) needs dim %d of %s to follow, and that has a fixed size",
                        node_name(node), node->op, i ? own_dim : dim,
                        (i ? companion : first)->name);
    return true;
}

/* Those of a gather or a scatter with one index an element, along all dims but the indexed one. */
static bool tie_indices(Planner *planner, const Node *node, GError **error) {
    g_autoptr(AxisMap) map = axis_map_new(node);
    for (int i = 1; map && i < map->n_operands; i++)
        for (int dim = 0; dim < map->operands->rank; dim++)
            if (map->actions[dim] == AXIS_KEPT &&
                !tie(planner, node, dim, map->operands[i].value, dim, error))
                return false;
    return true;
}

/* ONNX's operands that begin with the batch, if they have at least this rank. */
static const struct {
    const char *name;
    int rank;
    bool broadcasts;
} per_row[] = {
    {"sequence_lens", 1},
    {"position_ids", 2},
    {"segment_ids", 1},
    {"mask", 1},
    {"mask_index", 1},
    {"key_padding_mask", 1},
    {"seqlens_k", 1},
    {"nonpad_kv_seqlen", 1},
    {"attention_bias", 4, true},
    {"cos_cache", 3},
    {"sin_cache", 3},
    {"past_key", 1},
    {"past_value", 1},
    {"update", 1},
    {"write_indices", 1},
    {"offset", 4},
    {"I", 1},
};

static bool tie_rows(Planner *planner, const Node *node, GError **error) {
    bool steps_go_first =
        family_of(node) == FAMILY_RECURRENT && !sym_is(arg_as_sym(schema_arg(node, "layout")), 1);
    for (size_t i = 0; i < G_N_ELEMENTS(per_row); i++) {
        const Value *value = arg_as_value(node_arg(node, per_row[i].name));
        if (!value || value->type->rank < per_row[i].rank ||
            (per_row[i].broadcasts && sym_is(value->type->sizes[0], 1)))
            continue;
        if (!tie(planner, node, steps_go_first, value, 0, error))
            return false;
    }
    const Value *cell = arg_as_value(node_arg(node, "initial_c"));
    return !cell || tie(planner, node, steps_go_first, cell, steps_go_first, error);
}

bool plan_tie_companions(Planner *planner, const Node *node, GError **error) {
    if (record_of(node)->axes == AXES_ELEMENTS)
        return tie_indices(planner, node, error);
    return !node->graph->dialect->only_tensors || !role_is_known(node) || !node->operands ||
           tie_rows(planner, node, error);
}
