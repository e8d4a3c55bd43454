#include "support.h"

#include "format/format.h"
#include "format/text/text.h"

Model *parse_model(const char *text) {
    g_autoptr(GError) error = NULL;
    Model *model = text_parse(text, &error);
    assert_no_error(error);
    return model;
}

char *fixture_path(const char *name) {
    const char *root = g_getenv("DIMSCOPE_SOURCE");
    return g_build_filename(root ? root : ".", "tests", "fixtures", name, NULL);
}

Model *open_fixture(const char *name) {
    g_autoptr(GError) error = NULL;
    g_autofree char *path = fixture_path(name);
    Model *model = format_open(path, &error);
    assert_no_error(error);
    return model;
}

Value *value_named(const Model *model, const char *name) {
    const Node *node = model_find_node(model, NULL, name);
    Value *value = node ? graph_find_value(node->graph, name) : NULL;
    assert_string_equal(value ? value->name : "(no such value)", name);
    return value;
}

PassResult *run_pass(Model *model, const char *spec) {
    g_autoptr(GError) error = NULL;
    PassResult *result = pass_run(model, spec, &error);
    assert_no_error(error);
    return result;
}

int count_op(const Model *model, const char *op) {
    g_autoptr(GPtrArray) graphs = model_graphs(model);
    int count = 0;
    for (guint i = 0; i < graphs->len; i++)
        FOR_EACH_NODE(node, (Graph *)graphs->pdata[i])
            count += g_str_equal(node->op, op);
    return count;
}

void check_contains(const char *text, const char *part, const char *file, int line) {
    if (!text || !strstr(text, part))
        _assert_string_equal(text ? text : "(null)", part, file, line);
}
