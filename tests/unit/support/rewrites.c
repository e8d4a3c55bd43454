#include "rewrites.h"

#include "format/text/text.h"
#include "ir/verify.h"

static void append_outline(GString *out, const Graph *graph) {
    FOR_EACH_NODE(node, graph) {
        if (node->kind == NODE_PLACEHOLDER)
            continue;
        for (int i = 0; i < node->n_results; i++)
            g_string_append_printf(out, "%s%s", node->results[i]->name,
                                   i + 1 < node->n_results ? ", " : " = ");
        g_string_append_printf(out, "%s(",
                               node->kind == NODE_OUTPUT ? "output" : node_short_op(node));
        for (int i = 0; i < node->n_args; i++) {
            const Arg *arg = &node->args[i].arg;
            g_string_append(out, i == 0 ? "" : ", ");
            if (arg->kind == ARG_GRAPH) {
                g_string_append_c(out, '{');
                append_outline(out, arg->graph);
                g_string_append_c(out, '}');
            } else if (arg->kind == ARG_LIST && arg->list.count > MAX_RANK) {
                g_string_append(out, "...");
            } else {
                arg_append(out, arg);
            }
        }
        g_string_append(out, node->kind == NODE_OUTPUT ? ")" : "); ");
    }
}

char *outline(const Model *model) {
    GString *out = g_string_new(NULL);
    append_outline(out, model_program(model, 0)->graph);
    return g_string_free(out, FALSE);
}

static void check_notes(const PassResult *result, const char *note) {
    g_autoptr(GString) notes = g_string_new(NULL);
    for (guint i = 0; i < result->notes->len; i++)
        g_string_append_printf(notes, "%s\n", (const char *)result->notes->pdata[i]);
    if (note)
        assert_contains(notes->str, note);
}

void expect_on_model(Model *model, const char *spec, const char *wanted, const char *note) {
    g_autofree char *before = text_print(model);
    guint position = history_position(model);
    g_autoptr(PassResult) result = run_pass(model, spec);
    g_autofree char *got = outline(model);
    assert_string_equal(got, wanted);
    check_notes(result, note);
    assert_true(result->changed);
    g_autoptr(GError) error = NULL;
    verify_model(model, &error);
    assert_no_error(error);

    g_autoptr(PassResult) again = run_pass(model, spec);
    assert_false(again->changed);
    history_go_to(model, position);
    g_autofree char *undone = text_print(model);
    assert_string_equal(undone, before);
    history_go_to(model, position + 1);
}

void expect_rewrite(const char *spec, const char *text, const char *wanted, const char *note) {
    g_autoptr(Model) model = parse_model(text);
    expect_on_model(model, spec, wanted, note);
}

void expect_left(const char *spec, const char *text, const char *note) {
    g_autoptr(Model) model = parse_model(text);
    g_autofree char *before = text_print(model);
    g_autoptr(PassResult) result = run_pass(model, spec);
    g_autofree char *after = text_print(model);
    assert_string_equal(after, before);
    assert_false(result->changed);
    check_notes(result, note);
}

void expect_refusal(const char *spec, const char *text, const char *message) {
    g_autoptr(Model) model = parse_model(text);
    g_autoptr(GError) error = NULL;
    g_autoptr(PassResult) result = pass_run(model, spec, &error);
    assert_null(result);
    assert_contains(error->message, message);
}
