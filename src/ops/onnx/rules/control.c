/* If, Loop and Scan. */
#include "ops/onnx/rules/rules.h"

static const Type *nth(const GPtrArray *types, guint index) {
    return index < types->len ? types->pdata[index] : type_unknown();
}

/* Outside a frame the branch has been inferred already, and has its stored types too. */
static GPtrArray *branch_outputs(Site *site, const Graph *branch) {
    g_autoptr(GPtrArray) types = g_ptr_array_new();
    if (site->frame)
        return onnx_evaluate_body(site, branch, types);
    FOR_EACH_OPERAND(use, branch->output)
        g_ptr_array_add(types, (Type *)site_type(site, use->value));
    return g_steal_pointer(&types);
}

void onnx_infer_if(Site *site) {
    const Graph *yes = onnx_body(site, "then_branch"), *no = onnx_body(site, "else_branch");
    if (!yes || !no)
        return;
    g_autoptr(GPtrArray) yes_inputs = graph_inputs(yes), no_inputs = graph_inputs(no);
    if (yes_inputs->len + no_inputs->len > 0)
        infer_invalid(site->inference, "has a branch with inputs, which nothing gives to it");
    if (yes->output->n_args != no->output->n_args)
        infer_invalid(site->inference, "has branches with different numbers of outputs");
    Sym condition = site_scalar(site, "cond");
    condition = sym_as_int(condition, NULL) ? condition : NULL;
    g_autoptr(GPtrArray) first = branch_outputs(site, sym_is(condition, 0) ? no : yes);
    g_autoptr(GPtrArray) second = condition ? g_ptr_array_ref(first) : branch_outputs(site, no);
    for (guint i = 0; i < first->len; i++) {
        const Type *a = nth(first, i), *b = nth(second, i);
        if (a->dtype && b->dtype && a->dtype != b->dtype)
            infer_invalid(site->inference, "has branches that give %s and %s", dtype_name(a->dtype),
                          dtype_name(b->dtype));
        infer_result(site->inference, onnx_join_types(a, b));
    }
}

static const Type *first_condition(const Site *site) {
    Sym truth = site_value(site, 1) ? site_scalar(site, "cond") : sym_int(1);
    Type type = site_value(site, 1) ? shape_like(site_input(site, 1)) : shape_of_rank(0);
    type.dtype = DTYPE_BOOL;
    type.n_content = truth != NULL;
    type.content = &truth;
    return type_intern(&type);
}

/* The count may be declared as a scalar or as a vector of one, and is given as declared. */
static const Type *turn_type(const Graph *body) {
    FOR_EACH_PLACEHOLDER(input, body)
        if (!value_is_weight(input))
            return type_tensor(DTYPE_INT64, type_shown(input->type)->rank == 1,
                               (Sym[]){sym_int(1)});
    return type_unknown();
}

/* Widens what the loop carries until one more turn changes nothing. Returns the body's outputs. */
static GPtrArray *settle_loop(Site *site, const Graph *body, GPtrArray *inputs) {
    g_ptr_array_add(inputs, (Type *)turn_type(body));
    g_ptr_array_add(inputs, (Type *)first_condition(site));
    for (guint i = 2; i < site->inputs->len; i++)
        g_ptr_array_add(inputs, (Type *)site_input(site, i));
    enum { MAX_TURNS = 6 };
    for (int turn = 1;; turn++) {
        g_autoptr(GPtrArray) outputs = onnx_evaluate_body(site, body, inputs);
        bool widened = false;
        for (guint i = 1; i < inputs->len; i++) {
            const Type *next = turn < MAX_TURNS ? nth(outputs, i - 1) : type_unknown();
            const Type *joined = onnx_join_types(inputs->pdata[i], next);
            widened |= joined != inputs->pdata[i];
            inputs->pdata[i] = (Type *)joined;
        }
        if (!widened)
            return g_steal_pointer(&outputs);
    }
}

static const Type *stacked(const Type *x, int axis, Sym count) {
    if (!type_is_tensor(x) || x->rank < 0)
        return x;
    Type shape = shape_of_rank(0);
    shape_push_dims(&shape, x, 0, axis);
    shape_push(&shape, count);
    shape_push_dims(&shape, x, axis, x->rank);
    shape.dtype = x->dtype;
    return type_intern(&shape);
}

void onnx_infer_loop(Site *site) {
    const Graph *body = onnx_body(site, "body");
    if (!body)
        return;
    g_autoptr(GPtrArray) ports = graph_inputs(body);
    if (ports->len != MAX(site->inputs->len, 2)) {
        infer_invalid(site->inference, "gives %u inputs to a body that takes %u",
                      MAX(site->inputs->len, 2), ports->len);
        return;
    }
    g_autoptr(GPtrArray) carried = g_ptr_array_new();
    g_autoptr(GPtrArray) outputs = settle_loop(site, body, carried);
    const Type *condition = nth(carried, 1);
    bool never_breaks = condition->n_content == 1 && sym_is(condition->content[0], 1);
    Sym turns = never_breaks ? range_max(site->ranges, site_scalar(site, "M"), sym_int(0)) : NULL;
    for (guint i = 1; i < outputs->len; i++) {
        if (i + 1 < carried->len)
            infer_result(site->inference, nth(carried, i + 1));
        else
            infer_result(
                site->inference,
                stacked(nth(outputs, i), 0, turns ? turns : site_data_size(site, (int)i - 1, 0)));
    }
}

static int scan_axis(Site *site, const char *name, guint index, int rank) {
    int64_t axes[MAX_CONTENT];
    int count = site_ints(site, name, axes);
    return (int)index < count ? infer_axis(site->inference, axes[index], rank) : 0;
}

/* Appends what the body gets at each step. False for the batched form of opset 8. */
static bool scan_inputs(Site *site, GPtrArray *types, guint *n_states, Sym *steps) {
    int64_t n_scanned = site_int(site, "num_scan_inputs", 0);
    if (site->opset < 9 || n_scanned < 0 || n_scanned > site->inputs->len)
        return false;
    *n_states = site->inputs->len - (guint)n_scanned;
    for (guint i = 0; i < site->inputs->len; i++) {
        const Type *x = site_input(site, i);
        Type shape = shape_like(x);
        if (i >= *n_states && site_has_rank(site, x, 1, MAX_RANK)) {
            int axis = scan_axis(site, "scan_input_axes", i - *n_states, x->rank);
            *steps = infer_equal_sizes(site->inference, *steps, x->sizes[axis]);
            shape.rank = axis;
            shape_push_dims(&shape, x, axis + 1, x->rank);
        }
        shape.dtype = x->dtype;
        g_ptr_array_add(types, (Type *)type_intern(&shape));
    }
    return true;
}

void onnx_infer_scan(Site *site) {
    const Graph *body = onnx_body(site, "body");
    g_autoptr(GPtrArray) inputs = g_ptr_array_new();
    guint n_states = 0;
    Sym steps = NULL;
    if (!body || !scan_inputs(site, inputs, &n_states, &steps))
        return;
    g_autoptr(GPtrArray) outputs = onnx_evaluate_body(site, body, inputs);
    for (guint i = 0; i < outputs->len; i++) {
        const Type *x = nth(outputs, i);
        if (i < n_states || x->rank < 0)
            infer_result(site->inference, i < n_states ? nth(inputs, i) : x);
        else
            infer_result(
                site->inference,
                stacked(x, scan_axis(site, "scan_output_axes", i - n_states, x->rank + 1), steps));
    }
}

static Inference *find_body_inputs(const Node *owner, const Graph *body, bool assuming) {
    Inference *inference = inference_new(owner, assuming);
    g_auto(Site) site = site_open(inference, owner, NULL);
    GPtrArray *given = inference->types;
    guint n_states = 0;
    Sym steps = NULL;
    if (HAS_RULE(owner, onnx_infer_loop)) {
        g_ptr_array_unref(settle_loop(&site, body, given));
        given->pdata[1] = (Type *)type_tensor(DTYPE_BOOL, RANK_UNKNOWN, NULL);
    } else if (HAS_RULE(owner, onnx_infer_scan) && !site_has_open_reference(&site)) {
        scan_inputs(&site, given, &n_states, &steps);
    } else if (HAS_RULE(owner, onnx_infer_map)) {
        onnx_map_inputs(&site, given);
    }
    return inference;
}

void onnx_infer_body_inputs(const Node *owner, const Graph *body, GPtrArray *types) {
    g_autoptr(Inference) given = find_body_inputs(owner, body, false);
    if (given->diverges) {
        g_autoptr(Inference) shown = find_body_inputs(owner, body, true);
        inference_put_behind(given, shown);
    }
    guint position = 0;
    FOR_EACH_PLACEHOLDER(input, body)
        g_ptr_array_add(types,
                        value_is_weight(input) ? NULL : (Type *)nth(given->types, position++));
}
