#include "check/support/likeness.h"

#include "ir/graph.h"

/* Inference may read the numbers of a constant this small: scales, pads, a shape. */
enum { READABLE_BYTES = MAX_CONTENT * sizeof(int64_t) };

static const Storage *readable_storage(const Value *value) {
    return value->storage && value->storage->size <= READABLE_BYTES ? value->storage : NULL;
}

static guint hash_arg(const Arg *arg) {
    guint hash = 0;
    if (arg->kind == ARG_VALUE)
        return g_direct_hash(arg->use.value->type) ^
               g_direct_hash(readable_storage(arg->use.value));
    if (arg->kind != ARG_LIST)
        return arg_hash(arg);
    for (int i = 0; i < arg->list.count; i++)
        hash = hash * 31 + hash_arg(&arg->list.items[i]);
    return hash;
}

static bool args_alike(const Arg *a, const Arg *b) {
    if (a->kind == ARG_VALUE && b->kind == ARG_VALUE)
        return a->use.value->type == b->use.value->type &&
               readable_storage(a->use.value) == readable_storage(b->use.value);
    if (a->kind != ARG_LIST || b->kind != ARG_LIST)
        return arg_equal(a, b);
    for (int i = 0; i < MIN(a->list.count, b->list.count); i++)
        if (!args_alike(&a->list.items[i], &b->list.items[i]))
            return false;
    return a->list.count == b->list.count;
}

guint likeness_hash(const void *key) {
    const Node *node = key;
    guint hash = g_direct_hash(node->op);
    for (int i = 0; i < node->n_args; i++)
        hash = hash * 31 + hash_arg(&node->args[i].arg);
    for (int i = 0; i < node->n_results; i++)
        hash = hash * 31 + g_direct_hash(node->results[i]->type) + node->results[i]->derived;
    return hash;
}

gboolean likeness_equal(const void *a, const void *b) {
    const Node *left = a, *right = b;
    if (left->op != right->op || left->n_args != right->n_args ||
        left->n_results != right->n_results)
        return false;
    for (int i = 0; i < left->n_results; i++)
        if (left->results[i]->type != right->results[i]->type ||
            left->results[i]->derived != right->results[i]->derived)
            return false;
    for (int i = 0; i < left->n_args; i++)
        if (!g_str_equal(left->args[i].name, right->args[i].name) ||
            !args_alike(&left->args[i].arg, &right->args[i].arg))
            return false;
    return true;
}
