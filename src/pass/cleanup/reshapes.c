/* Two passes that put one exact reshape in the place of more: merge-reshapes, of a chain, and
 * fold-reshape-targets, of a reshape and what computes its sizes. */
#include "analysis/liveness.h"
#include "analysis/named_sizes.h"
#include "ir/journal.h"
#include "ops/build.h"
#include "ops/size_tensors.h"
#include "pass/pass.h"
#include "pass/support/replace.h"

typedef struct {
    NamedSizes *named;
    Aliases *aliases;
} Scope;

static bool same_size(const Node *near, Sym a, Sym b) {
    return a == b || range_same(graph_ranges(near->graph), a, b);
}

/* The operand whose elements the node gives in the same order; else NULL. Where there are no
 * strides, a permute that moves only dims of size 1 is such a node. */
static Value *reshaped(const Scope *scope, const Node *node) {
    int axes[MAX_RANK], last = -1;
    Value *source = role_has_strides(node->graph->program) ? NULL : role_permute(node, axes);
    const Type *type = source ? named_type(scope->named, source) : NULL;
    for (int i = 0; source && i < type->rank; i++) {
        if (sym_is(type->sizes[axes[i]], 1))
            continue;
        if (axes[i] < last)
            return NULL;
        last = axes[i];
    }
    return source ? source : role_reshape(node);
}

static Reshaping reshaping_of(const Scope *scope, Node *site, Value *source) {
    const Value *target = reshaping_target(site);
    return (Reshaping){source,
                       named_type(scope->named, source),
                       named_type(scope->named, node_result(site)),
                       site,
                       named_type(scope->named, site->operands->value),
                       target ? named_type(scope->named, target) : NULL};
}

/* The source in the shape of the site's result. NULL, with no error, if one node cannot give it. */
static Value *build_exactly(const Scope *scope, Node *site, Value *source, GError **error) {
    Reshaping reshaping = reshaping_of(scope, site, source);
    if (!type_has_shape(reshaping.from) || !type_has_shape(reshaping.to))
        return NULL;
    if (type_same_shape(reshaping.from, reshaping.to, value_ranges(source)))
        return source;
    if (!size_tensors_are_used(site->graph->program))
        return build_reshape(site, source, reshaping.to->rank, reshaping.to->sizes, NULL);
    Value *value = reshaping_build_constant(&reshaping, error);
    if (!value && !*error)
        value = reshaping_build_alike(&reshaping, error);
    if (value)
        named_sizes_adopt(scope->named, value, reshaping.to);
    return value;
}

/* Whether a value lies in the memory of the source that it comes from by first operands. */
static Truth is_view_of(const Value *value, const Value *source) {
    Truth truth = TRUTH_ALWAYS;
    for (; value != source; value = value->producer->operands->value) {
        const Type *from = value->producer->operands->value->type;
        Aliasing aliasing = role_alias(value, NULL);
        if (aliasing == ALIAS_NONE)
            return TRUTH_NEVER;
        if (aliasing != ALIAS_ALWAYS &&
            !type_same_layout(from, type_with_order(from, NULL, value_ranges(value)),
                              value_ranges(value)))
            truth = TRUTH_MAYBE;
    }
    return truth;
}

static bool is_undisturbed(Aliases *aliases, const Value *value, const Value *source) {
    for (;; value = value->producer->operands->value) {
        if (aliases_last_write(aliases, value) || aliases_storage_reader(aliases, value))
            return false;
        if (value == source)
            return true;
    }
}

/* Where tensors have strides, whether nothing could tell the new value from the old. */
static bool lies_alike(const Value *old, const Value *value, const Value *source) {
    if (!type_has_strides(old->type) ||
        !type_same_layout(old->type, value->type, value_ranges(old)))
        return false;
    Truth was_view = is_view_of(old, source);
    return value == source || (was_view != TRUTH_MAYBE && was_view == is_view_of(value, source));
}

/* `value` is the source, is made from it, or is NULL. It may fail with no error. */
static bool take_place(const Scope *scope, Node *site, Value *value, const Value *source,
                       GError **error) {
    Value *old = node_result(site);
    if (!value || (role_has_strides(site->graph->program) && !lies_alike(old, value, source)))
        return false;
    if (value == source)
        return replace_with_equal(scope->aliases, old, value, error);
    aliases_join(scope->aliases, old, value);
    edit_replace_uses(old, value);
    liveness_sweep(site);
    replace_pass_name(old, value);
    return true;
}

static bool can_bypass(const Scope *scope, const Node *site, const Value *source, GError **error) {
    return is_undisturbed(scope->aliases, node_result(site), source) ||
           decline(error, "its memory is written to, or is read directly");
}

static bool merge_pair(G_GNUC_UNUSED PassContext *context, Node *site, void *scope,
                       GError **error) {
    guint mark = journal_pending(site->graph->model)->len;
    Value *source = reshaped(scope, reshaped(scope, site)->producer);
    return can_bypass(scope, site, source, error) &&
           take_place(scope, site, build_exactly(scope, site, source, error), source, error) &&
           replace_growth(site->graph->model, mark) <= 0;
}

static Sym without_copy(Sym part, void *data) {
    const Reshaping *reshaping = data;
    bool is_never_zero = sym_is_unless(part) && sym_is(part->args[1], 0) &&
                         range_implies(value_ranges(reshaping->source), part->args[0], 0,
                                       type_element_count(reshaping->from));
    return is_never_zero ? part->args[0] : part;
}

/* The shape that a reshape gives to a tensor with any elements at all. Of one with none, nothing
 * but the shape at the end of the chain can be seen. */
static Type shape_unless_empty(Reshaping reshaping) {
    Type shape = *type_rewrite(reshaping.to, without_copy, &reshaping);
    for (int i = 0; reshaping.target && i < MIN(reshaping.target->n_content, shape.rank); i++) {
        if (!sym_is(reshaping.target->content[i], -1))
            continue;
        Sym open = shape.sizes[i];
        shape.sizes[i] = sym_int(1);
        Sym exact = sym_exact_div(type_element_count(reshaping.from), type_element_count(&shape));
        shape.sizes[i] = exact ? exact : open;
    }
    return shape;
}

/* Where a reshape has only joined dims, the axes that permute its operand as `axes` do its result.
 * Dims of size 1 go along with a neighbour. */
static bool axes_before_reshape(const Node *near, const Type *from, const Type *to, const int *axes,
                                int *earlier) {
    int starts[MAX_RANK + 1], next = 0, count = 0;
    for (int i = 0; i < to->rank; i++) {
        starts[i] = next;
        while (!same_size(near, sym_product(next - starts[i], from->sizes + starts[i]),
                          to->sizes[i])) {
            if (next++ == from->rank)
                return false;
        }
        while (i == to->rank - 1 && next < from->rank && sym_is(from->sizes[next], 1))
            next++;
    }
    starts[to->rank] = next;
    for (int i = 0; next == from->rank && i < to->rank; i++) {
        for (int k = starts[axes[i]]; k < starts[axes[i] + 1]; k++)
            earlier[count++] = k;
    }
    return count == from->rank;
}

/* Puts the dims of size 1 where `wanted` has them, if that is all that a reshape would do. */
static void place_ones(const Node *near, const Type *from, const Type *wanted, int *axes) {
    int ones[MAX_RANK], others[MAX_RANK], placed[MAX_RANK], n_ones = 0, n_others = 0;
    for (int i = from->rank; i-- > 0;)
        *(sym_is(from->sizes[axes[i]], 1) ? &ones[n_ones++] : &others[n_others++]) = axes[i];
    for (int i = 0; wanted->rank == from->rank && i < from->rank; i++) {
        bool is_one = sym_is(wanted->sizes[i], 1);
        if ((is_one ? n_ones : n_others) == 0)
            return;
        placed[i] = is_one ? ones[--n_ones] : others[--n_others];
        if (!same_size(near, from->sizes[placed[i]], wanted->sizes[i]))
            return;
    }
    for (int i = 0; wanted->rank == from->rank && i < from->rank; i++)
        axes[i] = placed[i];
}

/* A reshape, a permute and the site: the permute can do without the first. */
static bool merge_around_permute(G_GNUC_UNUSED PassContext *context, Node *site, void *data,
                                 GError **error) {
    const Scope *scope = data;
    guint mark = journal_pending(site->graph->model)->len;
    int axes[MAX_RANK], earlier[MAX_RANK];
    Value *middle = role_permute(role_reshape(site)->producer, axes);
    Value *source = role_reshape(middle->producer);
    const Type *from = named_type(scope->named, source);
    Type joined = shape_unless_empty(reshaping_of(scope, middle->producer, source));
    if (!type_has_shape(from) || !type_has_shape(&joined) ||
        !axes_before_reshape(site, from, &joined, axes, earlier) ||
        !can_bypass(scope, site, source, error))
        return false;
    place_ones(site, from, named_type(scope->named, node_result(site)), earlier);
    Value *turned = build_permute(site, source, earlier, error);
    if (!turned)
        return false;
    Sym sizes[MAX_RANK];
    for (int i = 0; i < from->rank; i++)
        sizes[i] = from->sizes[earlier[i]];
    if (from != source->type)
        named_sizes_adopt(scope->named, turned, type_tensor(from->dtype, from->rank, sizes));
    return take_place(scope, site, build_exactly(scope, site, turned, error), source, error) &&
           replace_growth(site->graph->model, mark) < 0;
}

static bool is_local(const Value *value, const Node *user) {
    return value && value->producer->graph == user->graph;
}

static Rewrite find_merge(const Scope *scope, const Node *node) {
    int axes[MAX_RANK];
    const Value *operand = reshaped(scope, node);
    if (!is_local(operand, node))
        return NULL;
    if (reshaped(scope, operand->producer))
        return merge_pair;
    const Value *middle = role_reshape(node) ? role_permute(operand->producer, axes) : NULL;
    return is_local(middle, node) && role_reshape(middle->producer) ? merge_around_permute : NULL;
}

static bool fold_target(G_GNUC_UNUSED PassContext *context, Node *site, void *data,
                        GError **error) {
    const Scope *scope = data;
    Reshaping reshaping = reshaping_of(scope, site, role_reshape(site));
    if (!type_has_shape(reshaping.from) || !type_has_shape(reshaping.to))
        return false;
    Value *value = reshaping_build_constant(&reshaping, error);
    if (value)
        named_sizes_adopt(scope->named, value, reshaping.to);
    return take_place(scope, site, value, reshaping.source, error);
}

static Rewrite find_fold(G_GNUC_UNUSED const Scope *scope, const Node *node) {
    const Value *target = reshaping_target(node);
    return target && !target->storage && target->kind == VALUE_RESULT && role_reshape(node)
               ? fold_target
               : NULL;
}

/* What a rewrite leaves may match in its turn, so this goes on while there are any. */
static void rewrite_all(PassContext *context, Graph *top,
                        Rewrite (*find)(const Scope *, const Node *)) {
    g_autoptr(NamedSizes) named = named_sizes_new(top);
    g_autoptr(GPtrArray) graphs = graph_with_bodies(top);
    g_autoptr(GHashTable) left = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < graphs->len; i++) {
        Graph *graph = graphs->pdata[i];
        g_autoptr(Aliases) aliases = NULL;
        for (bool again = graph->live; again;) {
            again = false;
            PASS_FOR_EACH_NODE(node, context, graph) {
                Rewrite rewrite = find(&(Scope){named}, node);
                if (!rewrite || !g_hash_table_add(left, node))
                    continue;
                aliases = aliases ? aliases : aliases_new(graph);
                again |= pass_rewrite(context, node, rewrite, &(Scope){named, aliases});
            }
        }
    }
}

static bool merge_reshapes(PassContext *context, Graph *top, G_GNUC_UNUSED GError **error) {
    rewrite_all(context, top, find_merge);
    return true;
}

static bool fold_targets(PassContext *context, Graph *top, G_GNUC_UNUSED GError **error) {
    if (size_tensors_are_used(top->program))
        rewrite_all(context, top, find_fold);
    return true;
}

const Pass merge_reshapes_pass = {
    .name = "merge-reshapes",
    .summary = "Make one reshape of a chain of them, and one permute of reshapes around it",
    .visit = VISIT_PROGRAMS,
    .is_cleanup = true,
    .run = merge_reshapes,
};

const Pass fold_reshape_targets_pass = {
    .name = "fold-reshape-targets",
    .summary = "Give a Reshape constant sizes, with 0 and -1 where that is exact",
    .visit = VISIT_PROGRAMS,
    .is_cleanup = true,
    .run = fold_targets,
};
