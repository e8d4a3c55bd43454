/* Turns the members that permute_region.c chose, and mends the border. */
#include "analysis/liveness.h"
#include "ops/axis_map.h"
#include "ops/build.h"
#include "ops/infer.h"
#include "ops/quantization.h"
#include "pass/layout/region.h"
#include "pass/layout/restride.h"
#include "pass/support/replace.h"

/* A tensor that the change touches, with its uses sorted before any of them is edited. */
typedef struct {
    Tensor *tensor;
    bool is_made_turned;
    const Type *old_type;
    GPtrArray *readers;   /* the uses by turned members */
    GPtrArray *outsiders; /* those that need it as it was */
    GPtrArray *permutes;  /* nodes */
} Border;

static void border_clear(void *data) {
    Border *border = data;
    g_ptr_array_unref(border->readers);
    g_ptr_array_unref(border->outsiders);
    g_ptr_array_unref(border->permutes);
}

static bool is_turned(GHashTable *members, const void *key) {
    const Member *member = g_hash_table_lookup(members, key);
    return member && member->is_turned;
}

static GArray *find_borders(const PermuteRegion *region) {
    GArray *borders = g_array_new(FALSE, FALSE, sizeof(Border));
    g_array_set_clear_func(borders, border_clear);
    for (guint i = 0; i < region->tensors->len; i++) {
        Tensor *tensor = region->tensors->pdata[i];
        Border border = {tensor,
                         tensor->maker && tensor->maker->is_turned,
                         tensor->value->type,
                         g_ptr_array_new(),
                         g_ptr_array_new(),
                         g_ptr_array_new()};
        FOR_EACH_USE(use, tensor->value) {
            if (is_turned(region->readers, use))
                g_ptr_array_add(border.readers, use);
            else if (region_need(region, tensor, use) == NEEDS_OLD)
                g_ptr_array_add(border.outsiders, use);
            else if (!role_dtype_assert(use->node))
                g_ptr_array_add(border.permutes, use->node);
        }
        if (border.is_made_turned || border.readers->len > 0)
            g_array_append_val(borders, border);
        else
            border_clear(&border);
    }
    return borders;
}

#define FOR_EACH_BORDER(border, borders)                                                           \
    for (Border *border = (Border *)(void *)(borders)->data;                                       \
         (border) < (Border *)(void *)(borders)->data + (borders)->len; (border)++)

/* The runner would give such a node its old strides back, with the permutes that just went. */
static bool has_no_rule(const Node *node) {
    g_autoptr(Inference) inference = node->kind == NODE_OPERATOR ? infer_node(node) : NULL;
    return inference && inference->status == INFER_NO_RULE && node->n_results > 0;
}

bool permute_layout_will_do(const Value *used, const Type *old, const Type *now) {
    const Ranges *ranges = value_ranges(used);
    if (!type_has_strides(old) || type_same_layout(old, now, ranges))
        return true;
    FOR_EACH_USE(use, used) {
        if (!role_is_known(use->node) || role_reads_storage(use->node) ||
            role_draws_by_layout(use->node) || has_no_rule(use->node))
            return false;
    }
    return type_layout(now, ranges) == LAYOUT_CONTIGUOUS;
}

static bool is_view(const Node *permute) {
    return role_alias(node_result(permute), NULL) == ALIAS_ALWAYS;
}

/* Views of the same memory see the same writes. Anything else has to see none. */
static bool check_memory(const PermuteRegion *region, const GArray *borders, Aliases *aliases,
                         GError **error) {
    g_autoptr(GPtrArray) values = g_ptr_array_new();
    bool only_views = true;
    FOR_EACH_BORDER(border, borders) {
        const Tensor *tensor = border->tensor;
        g_ptr_array_add(values, tensor->value);
        if (tensor->source)
            g_ptr_array_add(values, tensor->source);
        only_views &= !tensor->source || is_view(tensor->value->producer);
        only_views &=
            !border->is_made_turned || !aliases_hinge_on_strides(aliases, tensor->value->producer);
        for (guint i = 0; i < border->permutes->len; i++) {
            g_ptr_array_add(values, node_result(border->permutes->pdata[i]));
            only_views &= is_view(border->permutes->pdata[i]);
        }
    }
    for (guint i = 0; i < values->len; i++) {
        const Value *value = values->pdata[i];
        const Node *obstacle = aliases_reshaper(aliases, value);
        if (!obstacle && !only_views &&
            aliases_written_between(aliases, value, value->producer, NULL))
            obstacle = aliases_write_before(aliases, value, region->graph->output);
        if (obstacle)
            return decline(error, "%s writes to the memory of %s", node_name(obstacle),
                           value->name);
        if (!only_views && role_alias(value, NULL) != ALIAS_NONE &&
            aliases_are_output(aliases, value))
            return decline(error, "an output may be a view of a copy that would go");
    }
    return true;
}

static Value *store_turned(const Tensor *tensor, Node *before, const Sym *sizes, const Sym *turned,
                           GError **error) {
    const Value *weight = tensor->value;
    const Type *stored =
        type_with_order(type_tensor(weight->type->dtype, tensor->rank, sizes), NULL, NULL);
    Type seen = *stored;
    seen.has_order = false;
    for (int i = 0; i < tensor->rank; i++) {
        seen.sizes[i] = turned[i];
        seen.strides[i] = stored->strides[tensor->order[i]];
    }
    Storage *storage =
        restride_packed_storage(before->graph->model, type_intern(&seen), weight->storage, error);
    return storage
               ? build_constant(before, weight->name, seen.dtype, seen.rank, turned, storage, error)
               : NULL;
}

/* The second form of a tensor that is made in the first. */
static Value *make_turned(const PermuteRegion *region, const Border *border, GError **error) {
    const Tensor *tensor = border->tensor;
    Node *before = region->graph->output;
    for (guint i = 0; i < border->readers->len; i++) {
        Node *reader = ((Use *)border->readers->pdata[i])->node;
        before = reader->order < before->order ? reader : before;
    }
    int rank = tensor->rank, axes[MAX_RANK];
    if (tensor->source) {
        permute_compose(rank, tensor->axes, tensor->order, axes);
        return order_is_contiguous(rank, axes) ? tensor->source
                                               : build_permute(before, tensor->source, axes, error);
    }
    for (guint i = 0; i < border->permutes->len; i++) {
        Node *permute = border->permutes->pdata[i];
        if (region_need(region, tensor, permute->operands) != NEEDS_TURNED)
            continue;
        if (permute->order > before->order)
            edit_move(permute, before);
        return node_result(permute);
    }
    Value *value = tensor->value;
    Sym sizes[MAX_RANK], turned[MAX_RANK];
    region_pad_sizes(tensor, sizes);
    for (int i = 0; i < rank; i++)
        turned[i] = sizes[tensor->order[i]];
    if (region_making(tensor) == BY_NEW_WEIGHT)
        return store_turned(tensor, before, sizes, turned, error);
    if (region_making(tensor) == BY_RESHAPE)
        return build_reshape(before, value, rank, turned, error);
    if (value->type->rank < rank)
        value = build_reshape(before, value, rank, sizes, error);
    return value ? build_permute(before, value, tensor->order, error) : NULL;
}

static bool retype(Node *node, GError **error) {
    FOR_EACH_OPERAND(use, node)
        if (use->value->type->bounded)
            return decline(error, "only the bounds of the sizes of %s are known", use->value->name);
    g_autoptr(Inference) inference = infer_node(node);
    if (inference->status != INFER_OK || inference->types->len < (guint)node->n_results)
        return decline(error, "no type can be inferred for %s", node_name(node));
    for (int i = 0; i < node->n_results; i++)
        edit_set_type(node->results[i], inference->types->pdata[i], true);
    return true;
}

static bool check_layout(const Value *used, const Type *old, const Type *now, GError **error) {
    return permute_layout_will_do(used, old, now) ||
           decline(error, "without its permutes, %s would have other strides", used->name);
}

static bool turn_exit(const Tensor *tensor, const int *back, Node *exit, Aliases *aliases,
                      GError **error) {
    int axes[MAX_RANK], both[MAX_RANK];
    Value *source = role_permute(exit, axes), *result = node_result(exit);
    const Type *old = result->type;
    if (!source || source->type->rank != tensor->rank)
        return decline(error, "the shapes that are stored around %s do not fit", node_name(exit));
    permute_compose(tensor->rank, back, axes, both);
    if (!order_is_contiguous(tensor->rank, both)) {
        build_set_permute(exit, source, both);
        return retype(exit, error) && check_layout(result, old, result->type, error);
    }
    if (!check_layout(result, old, source->type, error) ||
        !aliases_check_replacement(aliases, result, source, error))
        return false;
    aliases_join(aliases, result, source);
    edit_replace_uses(result, source);
    edit_erase(exit);
    return true;
}

/* Gives the users of a tensor that is now made turned what they had. */
static bool serve_users(const Border *border, Aliases *aliases, GError **error) {
    Value *value = border->tensor->value;
    int back[MAX_RANK];
    role_invert_axes(border->tensor->rank, border->tensor->order, back);
    if (border->outsiders->len > 0) {
        Value *restored = build_permute(value->producer->next, value, back, error);
        if (!restored)
            return false;
        for (guint i = 0; i < border->outsiders->len; i++)
            edit_set_use(border->outsiders->pdata[i], restored);
        if (aliases_strides_may_matter(aliases, value))
            aliases_join(aliases, value, restored);
        if (!check_layout(restored, border->old_type, restored->type, error))
            return false;
    }
    for (guint i = 0; i < border->permutes->len; i++)
        if (!turn_exit(border->tensor, back, border->permutes->pdata[i], aliases, error))
            return false;
    return true;
}

static bool turn_member(const Member *member, GHashTable *borders, GPtrArray *maybe_dead,
                        Aliases *aliases, GError **error) {
    Node *node = member->node;
    FOR_EACH_OPERAND(use, node)
        g_ptr_array_add(maybe_dead, use->value->producer);
    if (!turn_arguments(node, member->rank, member->turn, error) || !retype(node, error))
        return false;
    for (int i = 0; i < node->n_results; i++) {
        const Border *border = g_hash_table_lookup(borders, node->results[i]);
        if (border && border->is_made_turned && !serve_users(border, aliases, error))
            return false;
    }
    return true;
}

static bool has_same_parameters(const Node *a, const Node *b) {
    for (int i = 1; i < a->n_args; i++)
        if (!node_arg(b, a->args[i].name) ||
            !arg_equal(&a->args[i].arg, node_arg(b, a->args[i].name)))
            return false;
    return a->n_args == b->n_args;
}

/* A quantizer puts a permute between a dequantize and a quantize of its own. They go with it. */
static void drop_requantization(Value *dequantized, Aliases *aliases) {
    Node *dequantize = dequantized->producer;
    if (!dequantize->live || role_quantization(dequantize) != QUANTIZATION_DEQUANTIZE)
        return;
    Value *integers = dequantize->operands->value;
    Node *first = integers->producer;
    /* Narrower floats would not bring each integer back. */
    if (dtype_bits(dequantized->type->dtype) < 32 || dtype_bits(integers->type->dtype) > 16 ||
        first->graph != dequantize->graph)
        return;
    g_autoptr(GPtrArray) users = value_users(dequantized);
    for (guint i = 0; i < users->len; i++) {
        Node *user = users->pdata[i];
        if (role_quantization(user) != QUANTIZATION_QUANTIZE || user->op != first->op ||
            user->operands->value != dequantized || !has_same_parameters(user, first) ||
            !has_same_parameters(user, dequantize))
            continue;
        /* The later quantize keeps its readers, if the earlier one has no others. */
        Value *floats = first->operands->value;
        if (integers->n_uses == 1 && dequantized->n_uses == 1 &&
            !aliases_written_between(aliases, floats, first, user)) {
            edit_set_use(user->operands, floats);
            liveness_sweep(dequantize);
        } else {
            replace_with_equal(aliases, node_result(user), integers, NULL);
        }
    }
}

bool permute_region_apply(PermuteRegion *region, Aliases *aliases, GError **error) {
    g_autoptr(GArray) borders = find_borders(region);
    g_autoptr(GHashTable) by_value = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) maybe_dead = g_ptr_array_new();
    if (!check_memory(region, borders, aliases, error))
        return false;
    FOR_EACH_BORDER(border, borders) {
        g_hash_table_insert(by_value, border->tensor->value, border);
        Value *turned =
            border->is_made_turned ? border->tensor->value : make_turned(region, border, error);
        if (!(border->tensor->turned = turned))
            return false;
        for (guint i = 0; !border->is_made_turned && i < border->readers->len; i++)
            edit_set_use(border->readers->pdata[i], turned);
    }
    /* In the graph's order, so that a use is edited before new arguments make it stale. */
    for (guint i = 0; i < region->members->len; i++)
        if (!turn_member(region->members->pdata[i], by_value, maybe_dead, aliases, error))
            return false;
    FOR_EACH_BORDER(border, borders) {
        const Tensor *tensor = border->tensor;
        for (Use *use; tensor->source && tensor->source->producer->live &&
                       (use = tensor->value->first_use) && role_dtype_assert(use->node);)
            edit_set_use(use, tensor->source);
        g_ptr_array_add(maybe_dead, tensor->value->producer);
    }
    for (guint i = 0; i < maybe_dead->len; i++)
        if (((Node *)maybe_dead->pdata[i])->live &&
            !is_turned(region->member_of, maybe_dead->pdata[i]))
            liveness_sweep(maybe_dead->pdata[i]);
    FOR_EACH_BORDER(border, borders)
    if (border->tensor->source || border->permutes->len > 0)
        drop_requantization(border->tensor->turned, aliases);
    return true;
}
