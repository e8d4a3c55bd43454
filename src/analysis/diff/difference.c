#include "analysis/diff/difference.h"

static void difference_free(void *data) {
    Difference *difference = data;
    g_free(difference->label);
    g_free(difference->texts[SIDE_BEFORE]);
    g_free(difference->texts[SIDE_AFTER]);
    g_free(difference);
}

GPtrArray *differences_new(void) {
    return g_ptr_array_new_with_free_func(difference_free);
}

void differences_add(GPtrArray *differences, Aspect aspect, const char *label, const char *before,
                     const char *after) {
    Difference *difference = g_new(Difference, 1);
    *difference = (Difference){aspect, g_strdup(label), {g_strdup(before), g_strdup(after)}};
    g_ptr_array_add(differences, difference);
}

static char *order_text(const Type *type, const Ranges *ranges) {
    const char *layout = layout_name(type_layout(type, ranges));
    GString *text = g_string_new(NULL);
    int order[MAX_RANK];
    if (type_dim_order(type, ranges, order) && type->rank > 0) {
        order_append(text, type->rank, order);
        g_string_append_c(text, ' ');
    }
    g_string_append(text, layout ? layout : "?");
    return g_string_free(text, FALSE);
}

static char *strides_text(const Type *type) {
    GString *text = g_string_new("[");
    for (int i = 0; i < type->rank; i++) {
        g_string_append(text, i ? ", " : "");
        sym_append(text, type->strides[i]);
    }
    g_string_append_c(text, ']');
    return g_string_free(text, FALSE);
}

/* Takes over the texts. */
static void add_of_result(GPtrArray *differences, Aspect aspect, const char *name, char *before,
                          char *after) {
    g_autofree char *label = g_strjoin(" of ", aspect_name(aspect), name, NULL);
    differences_add(differences, aspect, label, before, after);
    g_free(before);
    g_free(after);
}

static bool same_order(const Type *const *types, const Ranges *const *ranges) {
    const Type *a = types[SIDE_BEFORE], *b = types[SIDE_AFTER];
    if (type_layout(a, ranges[SIDE_BEFORE]) != type_layout(b, ranges[SIDE_AFTER]))
        return false;
    int order_a[MAX_RANK], order_b[MAX_RANK];
    if (!type_dim_order(a, ranges[SIDE_BEFORE], order_a) ||
        !type_dim_order(b, ranges[SIDE_AFTER], order_b))
        return true;
    if (a->rank != b->rank)
        return order_is_contiguous(a->rank, order_a) && order_is_contiguous(b->rank, order_b);
    return memcmp(order_a, order_b, sizeof(int) * (size_t)a->rank) == 0;
}

void differences_add_types(GPtrArray *differences, const char *name, const Type *const *types,
                           const Ranges *const *ranges, const Type *comparable) {
    const Type *a = types[SIDE_BEFORE], *b = types[SIDE_AFTER];
    if (a == comparable)
        return;
    bool same_shape =
        type_same_shape(a, comparable, ranges[SIDE_BEFORE]) && a->bounded == b->bounded;
    if (!same_shape)
        add_of_result(differences, ASPECT_TYPE, name, type_to_string(a), type_to_string(b));
    if (!type_is_tensor(a) || !type_is_tensor(b))
        return;
    if (!same_order(types, ranges))
        add_of_result(differences, ASPECT_ORDER, name, order_text(a, ranges[SIDE_BEFORE]),
                      order_text(b, ranges[SIDE_AFTER]));
    else if (same_shape && !type_same_layout(a, comparable, ranges[SIDE_BEFORE]))
        add_of_result(differences, ASPECT_STRIDES, name, strides_text(a), strides_text(b));
    if (g_strcmp0(a->device, b->device) != 0)
        differences_add(differences, ASPECT_KIND, "device", a->device ? a->device : "cpu",
                        b->device ? b->device : "cpu");
}

Aspect aspect_of_arg(const Arg *arg) {
    for (int i = 0; arg && arg->kind == ARG_LIST && i < arg->list.count; i++)
        if (aspect_of_arg(&arg->list.items[i]) == ASPECT_OPERAND)
            return ASPECT_OPERAND;
    return arg && arg->kind == ARG_VALUE ? ASPECT_OPERAND : ASPECT_ARGUMENT;
}

Difference *differences_add_args(GPtrArray *differences, const char *name, const Arg *before,
                                 const Arg *after) {
    Aspect aspect = aspect_of_arg(after ? after : before);
    g_autoptr(GString) old_text = g_string_new(NULL);
    g_autoptr(GString) new_text = g_string_new(NULL);
    if (before)
        arg_append(old_text, before);
    if (after)
        arg_append(new_text, after);
    differences_add(differences, aspect, name, before ? old_text->str : NULL,
                    after ? new_text->str : NULL);
    return differences->pdata[differences->len - 1];
}

void differences_add_ranges(GPtrArray *differences, const char *name, const Range *before,
                            const Range *after) {
    g_autoptr(GString) old_text = g_string_new(NULL);
    g_autoptr(GString) new_text = g_string_new(NULL);
    if (before)
        range_append(old_text, *before);
    if (after)
        range_append(new_text, *after);
    if (!g_string_equal(old_text, new_text))
        differences_add(differences, ASPECT_RANGE, name, before ? old_text->str : NULL,
                        after ? new_text->str : NULL);
}

const char *aspect_name(Aspect aspect) {
    static const char *const names[] = {
        [ASPECT_OPERATOR] = "operator", [ASPECT_ARGUMENT] = "argument",
        [ASPECT_OPERAND] = "operand",   [ASPECT_TYPE] = "type",
        [ASPECT_ORDER] = "dim order",   [ASPECT_STRIDES] = "strides",
        [ASPECT_VALUES] = "values",     [ASPECT_KIND] = "kind",
        [ASPECT_NAME] = "name",         [ASPECT_PLACE] = "place",
        [ASPECT_RANGE] = "range",       [ASPECT_GUARD] = "guard",
        [ASPECT_PROGRAM] = "program",
    };
    return names[aspect];
}

void difference_append(GString *out, const Difference *difference) {
    if (difference->aspect == ASPECT_RANGE)
        g_string_append(out, "range of ");
    g_string_append(out, difference->label);
    const char *before = difference->texts[SIDE_BEFORE], *after = difference->texts[SIDE_AFTER];
    if (before || after)
        g_string_append_printf(out, ": %s -> %s", before ? before : "absent",
                               after ? after : "absent");
    if (before && g_strcmp0(before, after) == 0)
        g_string_append(out, " (another that reads the same)");
}
