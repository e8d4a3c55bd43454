/* Sequences and optionals. A sequence's type says what holds of all its elements. */
#include "ops/onnx/rules/rules.h"

static const Type *element_of(const Type *type) {
    return type->element ? type->element : type_unknown();
}

static void give_wrapped(Site *site, TypeKind kind, const Type *element) {
    Type plain = *element;
    plain.n_content = 0;
    infer_result(site->inference,
                 type_intern(&(Type){.kind = kind, .element = type_intern(&plain)}));
}

void onnx_infer_empty(Site *site) {
    give_wrapped(site, TYPE_SEQUENCE,
                 type_tensor(onnx_dtype(site_int(site, "dtype", 1)), RANK_UNKNOWN, NULL));
}

void onnx_infer_construct(Site *site) {
    const Type *element = site_input(site, 0);
    for (guint i = 1; i < site->inputs->len; i++)
        element = onnx_join_types(element, site_input(site, i));
    give_wrapped(site, TYPE_SEQUENCE, element);
}

void onnx_infer_insert(Site *site) {
    const Value *sequence = site_value(site, 0);
    const Type *element = site_input(site, 1);
    if (!sequence || !HAS_RULE(sequence->producer, onnx_infer_empty))
        element = onnx_join_types(element_of(site_input(site, 0)), element);
    give_wrapped(site, TYPE_SEQUENCE, element);
}

void onnx_infer_erase(Site *site) {
    give_wrapped(site, TYPE_SEQUENCE, element_of(site_input(site, 0)));
}

/* OptionalGetElement also takes what is no optional. */
void onnx_infer_element(Site *site) {
    const Type *x = site_input(site, 0);
    bool is_wrapped = x->kind == TYPE_OPTIONAL || site->record->variant == OF_SEQUENCE;
    infer_result(site->inference, is_wrapped ? element_of(x) : x);
}

void onnx_infer_scalar(Site *site) {
    site_give(site, shape_of_rank(0));
}

void onnx_infer_optional(Site *site) {
    if (site_value(site, 0))
        give_wrapped(site, TYPE_OPTIONAL, site_input(site, 0));
}

/* The size that all parts have, if they have one. Listed sizes have to add up. */
static Sym common_part(Site *site, Sym size) {
    Content parts;
    if (!site_list(site, "split", &parts) || parts.count == 0)
        return NULL;
    Sym part = parts.items[0];
    if (site_input(site, 1)->rank == 0)
        return range_always(site->ranges, sym_eq(sym_mod(size, part), sym_int(0))) ? part : NULL;
    Sym total = sym_int(0);
    for (int i = 0; i < parts.count; i++) {
        total = sym_add(total, parts.items[i]);
        part = parts.items[i] == part ? part : NULL;
    }
    if (site_input(site, 1)->rank == 1)
        infer_equal_sizes(site->inference, size, total);
    return part;
}

void onnx_infer_split_to_sequence(Site *site) {
    const Type *x = site_input(site, 0);
    Type shape = shape_of_rank(RANK_UNKNOWN);
    /* ONNX says that keepdims counts only without `split`; ONNX Runtime heeds it beside a number.
     */
    bool is_disputed =
        site_value(site, 1) && site_input(site, 1)->rank < 1 && !site_int(site, "keepdims", 1);
    if (site_has_rank(site, x, 1, MAX_RANK) && !is_disputed) {
        int axis = site_axis(site, 0, x->rank);
        shape.rank = 0;
        shape_push_dims(&shape, x, 0, axis);
        if (site_value(site, 1))
            shape_push(&shape, common_part(site, x->sizes[axis]));
        else if (site_int(site, "keepdims", 1))
            shape_push(&shape, sym_int(1));
        shape_push_dims(&shape, x, axis + 1, x->rank);
    }
    shape.dtype = x->dtype;
    give_wrapped(site, TYPE_SEQUENCE, &shape);
}

void onnx_infer_concat_from_sequence(Site *site) {
    const Type *x = element_of(site_input(site, 0));
    Type shape = shape_of_rank(x->rank < 0 ? RANK_UNKNOWN : 0);
    if (x->rank >= 0) {
        bool stacks = site_int(site, "new_axis", 0);
        int axis = site_axis(site, 0, x->rank + stacks);
        shape_push_dims(&shape, x, 0, axis);
        shape_push(&shape, site_data_size(site, 0, axis));
        shape_push_dims(&shape, x, axis + !stacks, x->rank);
    }
    site_give_as(site, x->dtype, shape);
}

void onnx_map_inputs(const Site *site, GPtrArray *types) {
    for (guint i = 0; i < site->inputs->len; i++) {
        const Type *x = site_input(site, i);
        g_ptr_array_add(types, (Type *)(x->kind == TYPE_SEQUENCE ? element_of(x) : x));
    }
}

void onnx_infer_map(Site *site) {
    const Graph *body = onnx_body(site, "body");
    if (!body)
        return;
    g_autoptr(GPtrArray) inputs = g_ptr_array_new();
    onnx_map_inputs(site, inputs);
    g_autoptr(GPtrArray) outputs = onnx_evaluate_body(site, body, inputs);
    for (guint i = 0; i < outputs->len; i++)
        give_wrapped(site, TYPE_SEQUENCE, outputs->pdata[i]);
}
