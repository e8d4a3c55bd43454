/* What the comparison with PyTorch cannot show: refusals, assumptions, unknowns and bad input. */
#include "support/support.h"

#include "ops/infer.h"
#include "ops/schema.h"

static const char inputs[] = "symbol n: 1..64 example 1\n"
                             "symbol m: 0.. example 4\n"
                             "input x: f32[n, 4, 6]\n"
                             "input t: f32[4, n, 6]{6, 24, 1}\n"
                             "input v: f32[m]\n"
                             "input w: f32[6, 5]\n"
                             "input image: f32[n, 8, 8, 3]\n"
                             "input grid: f32[n, 5, 7, 2]\n"
                             "input loose: f32[2, 3]{?}\n"
                             "input blank: ?\n"
                             "input size: int(n)\n";

static void append_outcome(GString *out, const Inference *inference) {
    if (inference->status != INFER_OK)
        g_string_append(out, inference->status == INFER_INVALID   ? inference->problem
                             : inference->status == INFER_NO_RULE ? "no rule"
                                                                  : "illegal ");
    for (guint i = 0; i < inference->types->len; i++) {
        const Type *type = inference->types->pdata[i];
        type_append(out, type);
        for (int d = 0; type_is_tensor(type) && d < type->rank; d++) {
            g_string_append_c(out, ' ');
            sym_append(out, type->strides[d]);
        }
    }
    for (guint i = 0; inference->status == INFER_OK && i < inference->assumptions->len; i++) {
        g_string_append(out, " if ");
        sym_append(out, inference->assumptions->pdata[i]);
    }
}

/* `lines` defines y. The outcome reads `TYPE STRIDES if ASSUMPTION`, or is the problem. */
static void assert_outcome(const char *lines, const char *expected) {
    g_autofree char *text = g_strconcat(inputs, lines, "\noutput y\n", NULL);
    g_autoptr(Model) model = parse_model(text);
    g_autoptr(Inference) inference = infer_node(value_named(model, "y")->producer);
    g_autoptr(GString) outcome = g_string_new(NULL);
    append_outcome(outcome, inference);
    assert_string_equal(outcome->str, expected);
}

TEST(every_core_operator_has_a_rule) {
    g_autoptr(Model) model = parse_model("output\n");
    const Program *program = model_program(model, 0);
    g_autoptr(GPtrArray) names = schema_names(program);
    int count = 0;
    for (guint i = 0; i < names->len; i++) {
        if (!(schema_find(program, names->pdata[i])->tags & TAG_CORE))
            continue;
        g_autoptr(Inference) inference =
            infer_node(node_new(program->graph, NODE_OPERATOR, names->pdata[i]));
        assert_string_equal(inference->status == INFER_NO_RULE ? names->pdata[i] : "", "");
        count++;
    }
    assert_true(count > 180);
}

TEST(views_are_symbolic) {
    assert_outcome("y = aten.view.default(x, [-1, 6])", "f32[4*n, 6] 6 1");
    assert_outcome("y = aten.view.default(t, [2, 2, size, 6])", "f32[2, 2, n, 6] 12 6 24 1");
    assert_outcome("y = aten.reshape.default(t, [-1, 6])", "f32[4*n, 6] 6 1");
    /* It would be legal at the example size, 1, but at no other. */
    assert_outcome("y = aten.view.default(t, [-1, 6])", "illegal f32[4*n, 6] 6 1");
    assert_outcome("y = aten.view_copy.default(t, [-1, 6])", "f32[4*n, 6] 6 1");
}

TEST(slices_hold_over_the_whole_range) {
    assert_outcome("y = aten.slice.Tensor(x, 0, 0, 2)", "f32[min(2, n), 4, 6] 24 6 1");
    assert_outcome("y = aten.slice.Tensor(x, 0, 0, 64)", "f32[n, 4, 6] 24 6 1");
    assert_outcome("y = aten.slice.Tensor(v, 0, 1)", "f32[m - 1] 1");
    assert_outcome("y: f32[n] = aten.slice.Tensor(v, 0, 0, size)", "f32[n] 1 if n == min(m, n)");
}

TEST(constraints_on_symbols_become_assumptions) {
    assert_outcome("y = aten.view.default(x, [2, 24])", "f32[2, 24] 24 1 if 24*n == 48");
    assert_outcome("y = aten.expand.default(x, [3, 4, 6])", "f32[3, 4, 6] 24 6 1 if n == 3");
    assert_outcome("y = aten.select.int(x, 0, 2)", "f32[4, 6] 6 1 if 2 < n");
    assert_outcome("y = aten.matmul.default(v, w)", "f32[5] 1 if m == 6");
    assert_outcome("[y] = aten.unbind.int(v)", "f32[] if m == 1");
    assert_outcome("[y] = aten.split_with_sizes.default(v, [4])", "f32[4] 1 if m == 4");
    assert_outcome("y = aten.squeeze.dim(x, 0)", "f32[n, 4, 6] 24 6 1 if n != 1");
}

TEST(what_pytorch_rejects_is_invalid) {
    assert_outcome("y = aten.mm.default(w, w)", "needs sizes 5 and 6 to be equal");
    assert_outcome("y = aten.view.default(w, [7, 4])",
                   "cannot give 30 elements a shape that holds 28");
    assert_outcome("y = aten.permute.default(w, [1, 1])", "names dim 1 twice in 'dims'");
    assert_outcome("y = aten.select.int(w, 1, 5)", "needs an index within the dim");
    assert_outcome("y = aten.cat.default([w, x])", "needs a tensor of rank 2, not 3");
    assert_outcome("y = aten.sum.dim_IntList(w, [2])", "has no dim 2 in a tensor of rank 2");
    assert_outcome("y = aten.conv2d.default(image, grid)", "needs sizes 8 and 5 to be equal");
    assert_outcome("z = aten.zeros.default([5])\ny = aten.add_.Tensor(z, w)",
                   "needs a tensor of rank 1, not 2");
    assert_outcome("y = aten.einsum.default(\"ab->ac\", [w])",
                   "needs an equation that fits its operands");
}

TEST(nothing_is_guessed) {
    assert_outcome("y = aten.relu.default(loose)", "f32[2, 3] ? ?");
    assert_outcome("y = aten.view.default(loose, [6])", "f32[6] ?");
    assert_outcome("y = aten.sum.dim_IntList(loose, [0])", "f32[3] 1");
    assert_outcome("y = aten.mm.default(blank, w)", "?[...]");
    assert_outcome("y = aten.nonzero.default(w)", "i64[?, 2] 1 ?");
    assert_outcome("y: i64[u0, 2] = aten.nonzero.default(w)", "i64[u0, 2] 1 u0");
    assert_outcome("y: f32[2] = aten.linalg_eigvals.default(w)", "no rule");
}

TEST(sizes_are_computed_as_python_does) {
    assert_outcome("y = aten.sym_numel.default(x)", "int(24*n)");
    assert_outcome("y = operator.floordiv(-7, 2)", "int(-4)");
    assert_outcome("y = torch.sym_max(size, 1)", "int(n)");
    assert_outcome("h = operator.truediv(7, 2)\ny = math.ceil(h)", "int(4)");
    assert_outcome("y = operator.gt(size, 3)", "bool(3 < n)");
}

TEST(edge_and_custom_forms_set_the_dim_order) {
    assert_outcome(
        "y = edge.dim_order_ops._to_dim_order_copy.default(image, dim_order=[0, 2, 3, 1])",
        "f32[n, 8, 8, 3] 192 1 24 8");
    assert_outcome("[y] = tosa.CUSTOM.default([image, grid], "
                   "\"torch.nn.functional.grid_sample.mode\", \"\", [])",
                   "f32[n, 5, 7, 3] 105 21 3 1");
    assert_outcome("[y: ?] = tosa.CUSTOM.default([image, grid], \"blur\", \"\", [])", "no rule");
}

typedef struct {
    GRand *random;
    Model *model;
    GPtrArray *values;
} Chaos;

static int roll(const Chaos *chaos, size_t sides) {
    return g_rand_int_range(chaos->random, 0, (gint32)sides);
}

static Arg random_item(const Chaos *chaos, ParamType type) {
    static const int64_t numbers[] = {0,  0,  1,  1,  1,  2,         2,        3,
                                      -1, -1, -2, 15, 16, INT64_MAX, INT64_MIN};
    static const char *const words[] = {"same", "reflect", "...a,a...->...", "ab,bc", "aa", ""};
    switch (roll(chaos, 16) ? type : (ParamType)roll(chaos, PARAM_GRAPH)) {
    case PARAM_ANY:
    case PARAM_TENSOR:
        return arg_value(chaos->values->pdata[roll(chaos, chaos->values->len)]);
    case PARAM_INT:
    case PARAM_SCALAR:
        return arg_int(numbers[roll(chaos, G_N_ELEMENTS(numbers))]);
    case PARAM_FLOAT:
        return arg_float(roll(chaos, 4) ? 1.5 : 1e300);
    case PARAM_BOOL:
        return arg_bool(roll(chaos, 2));
    case PARAM_STRING:
        return arg_text(ARG_STRING, words[roll(chaos, G_N_ELEMENTS(words))]);
    case PARAM_DTYPE:
        return arg_dtype((Dtype)roll(chaos, DTYPE_COUNT));
    case PARAM_MEMORY_FORMAT:
        return arg_text(ARG_MEMORY_FORMAT, "channels_last");
    default:
        return arg_none();
    }
}

static Arg random_arg(const Chaos *chaos, const Param *param) {
    if (param->is_list == !roll(chaos, 30))
        return random_item(chaos, param->type);
    int count = roll(chaos, 12) ? roll(chaos, 5) : roll(chaos, 40);
    Arg *items = MODEL_NEW(chaos->model, Arg, count);
    for (int i = 0; i < count; i++)
        items[i] = random_item(chaos, param->type);
    return arg_list(count, items);
}

static InferStatus infer_random_call(const Chaos *chaos, const Schema *schema) {
    g_autoptr(GArray) args = g_array_new(false, false, sizeof(NamedArg));
    for (int i = 0; i < schema->n_params; i++) {
        NamedArg named = {schema->params[i].name, random_arg(chaos, &schema->params[i])};
        if (roll(chaos, schema->params[i].has_default ? 2 : 40))
            g_array_append_val(args, named);
    }
    /* Interning every name would grow a table of GLib's, which leaks by design. */
    Node *node = node_new(model_program(chaos->model, 0)->graph, NODE_OPERATOR, "");
    node->op = schema->name;
    node_set_args(node, (int)args->len, (NamedArg *)(void *)args->data);
    g_autoptr(Inference) inference = infer_node(node);
    assert_true((inference->status == INFER_INVALID) == (inference->problem != NULL));
    for (guint i = 0; i < inference->types->len; i++)
        assert_true(((const Type *)inference->types->pdata[i])->rank <= MAX_RANK);
    return inference->status;
}

TEST(any_arguments_are_survived) {
    g_autofree char *text =
        g_strconcat(inputs,
                    "input a: f32[]\ninput b: bool[6]\ninput c: i64[0]\ninput d: complex64[2, 2]\n"
                    "input e: f32[2, 2, 2, 2]{channels_last}\ninput f: f32[1, 2, 2, 2, 2]\n"
                    "input g: f32[1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2]\n"
                    "input h: f32[576460752303423487, 4, 1, 4]{0, -1, 9223372036854775807, 1}\n"
                    "input i: ?[?, 2, ?]\ninput j: f32[...]\ninput k: float(0.5)\noutput\n",
                    NULL);
    g_autoptr(Model) model = parse_model(text);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GPtrArray) values = g_ptr_array_new();
    const Program *program = model_program(model, 0);
    FOR_EACH_NODE(node, program->graph)
        if (node->kind == NODE_PLACEHOLDER)
            g_ptr_array_add(values, node_result(node));
    Chaos chaos = {random, model, values};
    g_autoptr(GPtrArray) names = schema_names(program);
    int outcomes[INFER_ILLEGAL_VIEW + 1] = {0};
    for (guint i = 0; i < names->len; i++) {
        const Schema *schema = schema_find(program, names->pdata[i]);
        InferStatus status = INFER_OK;
        for (int round = 0; round < 300 && status != INFER_NO_RULE; round++)
            outcomes[status = infer_random_call(&chaos, schema)]++;
    }
    assert_true(outcomes[INFER_OK] > 1000 && outcomes[INFER_INVALID] > 1000);
}

TEST(an_out_form_gives_its_destination) {
    assert_outcome("input o: f32[6, 5]{1, 6}\ny = aten.add.out(w, 1, out=o)", "f32[6, 5] 1 6");
    assert_outcome("input o: f32[6, 6]{1, 6}\nu = aten.t.default(w)\ny = aten.mm.out(w, u, out=o)",
                   "f32[6, 6] 1 6");
    assert_outcome("input o: f32[0]\ny = aten.add.out(w, 1, out=o)", "f32[6, 5] ? ?");
}

TEST(a_complex_number_promotes) {
    assert_outcome("input d: f64[2]\ny = aten.mul.Tensor(d, raw(\"{\\\"as_complex\\\": {}}\"))",
                   "c128[2] 1");
    assert_outcome("input d: i64[2]\ny = aten.add.Tensor(d, raw(\"{\\\"as_complex\\\": {}}\"))",
                   "c64[2] 1");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_core_operator_has_a_rule),
        cmocka_unit_test(views_are_symbolic),
        cmocka_unit_test(slices_hold_over_the_whole_range),
        cmocka_unit_test(constraints_on_symbols_become_assumptions),
        cmocka_unit_test(what_pytorch_rejects_is_invalid),
        cmocka_unit_test(nothing_is_guessed),
        cmocka_unit_test(sizes_are_computed_as_python_does),
        cmocka_unit_test(edge_and_custom_forms_set_the_dim_order),
        cmocka_unit_test(any_arguments_are_survived),
        cmocka_unit_test(an_out_form_gives_its_destination),
        cmocka_unit_test(a_complex_number_promotes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
