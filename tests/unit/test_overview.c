/* The questions behind the listing's folds, the symbols view and the values view. */
#include "analysis/outline.h"
#include "analysis/reach.h"
#include "analysis/statistics.h"
#include "support/support.h"

static Graph *main_graph(const Model *model) {
    return model_program(model, 0)->graph;
}

TEST(a_run_counts_a_shared_weight_once) {
    g_autoptr(Model) model = parse_model("parameter w: f32[4] = 1\n"
                                         "input x: f32[4]\n"
                                         "a = aten.mul.Tensor(x, w) @module(block.0)\n"
                                         "b = aten.mul.Tensor(a, w) @module(block.0)\n"
                                         "c = aten.relu.default(b) @module(block.1)\n"
                                         "d = aten.relu.default(c)\n"
                                         "e = aten.mul.Tensor(d, w) @module(block.0)\n"
                                         "f = aten.relu.default(e) @module(block.0)\n"
                                         "output f\n");
    Graph *graph = main_graph(model);
    g_autoptr(Outline) outline = outline_new(graph);
    const ModuleRun *outer = outline_run(outline, graph_find_node(graph, "a"), 1);
    assert_string_equal(node_name(outer->last), "c");
    assert_int_equal(outer->n_nodes, 3);
    assert_int_equal(outer->weight_bytes, 16);
    const ModuleRun *again = outline_run(outline, graph_find_node(graph, "f"), 2);
    assert_string_equal(node_name(again->first), "e");
    assert_int_equal(again->weight_bytes, 16);
    assert_null(outline_run(outline, graph_find_node(graph, "c"), 2));
}

TEST(a_symbol_stops_where_it_is_reduced) {
    g_autoptr(Model) model = parse_model("symbol n: 1..8\n"
                                         "symbol m: 2..\n"
                                         "input x: f32[n, 3]\n"
                                         "input y: f32[n, m]\n"
                                         "a = aten.relu.default(x)\n"
                                         "s = aten.sum.dim_IntList(a, [0])\n"
                                         "output s, y\n");
    Graph *graph = main_graph(model);
    g_autoptr(GPtrArray) reaches = reach_of_symbols(graph->program);
    assert_int_equal(reaches->len, 2);
    const Reach *n = reaches->pdata[0], *m = reaches->pdata[1];
    assert_int_equal(n->sources->len, 2);
    assert_int_equal(n->values->len, 3);
    assert_int_equal(n->stops->len, 1);
    assert_string_equal(node_name(n->stops->pdata[0]), "s");
    assert_int_equal(m->stops->len, 0);
    assert_int_equal(reach_extent(graph_find_value(graph, "s")), EXTENT_STATIC);
    assert_int_equal(reach_extent(graph_find_value(graph, "x")), EXTENT_BOUNDED);
    assert_int_equal(reach_extent(graph_find_value(graph, "y")), EXTENT_UNBOUNDED);
}

TEST(statistics_leave_out_what_is_not_finite) {
    g_autoptr(Model) model =
        parse_model("constant w: f64[6] = [-1.5e308, 0, nan, inf, 1.5e308, 3]\noutput w\n");
    Statistics found;
    assert_true(statistics_of_weight(graph_find_value(main_graph(model), "w"), &found, NULL));
    assert_int_equal(found.nans, 1);
    assert_int_equal(found.infinities, 1);
    assert_int_equal(found.zeros, 1);
    assert_true(found.min == -1.5e308 && found.max == 1.5e308 && found.mean == 0.75);
    assert_int_equal(found.bins[0], 1);
    assert_int_equal(found.bins[HISTOGRAM_BINS / 2], 2);
    assert_int_equal(found.bins[HISTOGRAM_BINS - 1], 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_run_counts_a_shared_weight_once),
        cmocka_unit_test(a_symbol_stops_where_it_is_reduced),
        cmocka_unit_test(statistics_leave_out_what_is_not_finite),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
