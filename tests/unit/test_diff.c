#include "support/support.h"

#include "command/step_diff.h"
#include "draw/contrast.h"
#include "ir/edit.h"

typedef struct {
    guint added, removed, modified;
} Counts;

/* Checks the counts, both ways round, and returns the text. */
static char *diff_of(const char *before, const char *after, Counts wanted) {
    g_autoptr(Model) a = parse_model(before);
    g_autoptr(Model) b = parse_model(after);
    g_autoptr(Diff) diff = diff_models(a, b, NULL);
    g_autoptr(Diff) reverse = diff_models(b, a, NULL);
    g_autoptr(GPtrArray) changes = contrast_changes(diff);
    char *text = diff_text(diff, changes);
    if (diff->added != wanted.added || diff->removed != wanted.removed ||
        diff->modified != wanted.modified)
        assert_string_equal(text, "a diff with other counts");
    assert_int_equal(reverse->removed, wanted.added);
    assert_int_equal(reverse->added, wanted.removed);
    assert_int_equal(reverse->modified, wanted.modified);
    return text;
}

static void assert_same(const char *before, const char *after) {
    g_autofree char *text = diff_of(before, after, (Counts){0});
    assert_string_equal(text, "");
}

static void assert_differs(const char *before, const char *after, Counts wanted, const char *part) {
    g_autofree char *text = diff_of(before, after, wanted);
    assert_contains(text, part);
}

TEST(names_symbols_and_the_order_of_independent_nodes_do_not_count) {
    assert_same("symbol s0: 1..8\nsymbol s1: 2..\ninput x: f32[s0, s1]\n"
                "a = aten.relu.default(x)\nb = aten.tanh.default(x)\n"
                "c = aten.sub.Tensor(a, b)\noutput c\n",
                "symbol s1: 1..8\nsymbol s0: 2..\ninput x: f32[s1, s0]\n"
                "a = aten.tanh.default(x)\nc = aten.relu.default(x)\n"
                "b = aten.sub.Tensor(c, a)\noutput b\n");
}

TEST(the_names_that_callers_use_count) {
    const char *plain = "program m onnx\ninput x: f32[2]\ny = onnx.Relu(x)\noutput y=y\n";
    assert_differs(plain, "program m onnx\ninput a: f32[2]\ny = onnx.Relu(a)\noutput y=y\n",
                   (Counts){.modified = 1}, "name: x -> a");
    assert_differs(plain, "program m onnx\ninput x: f32[2]\nz = onnx.Relu(x)\noutput z=z\n",
                   (Counts){.modified = 1}, "name of output 0: y -> z");
    assert_same("arenas 0\ninput v1: f32[2]\noutput v1\n",
                "arenas 0\ninput v2: f32[2]\noutput v2\n");
}

TEST(another_operand_of_the_same_name_is_told_apart) {
    assert_differs("input x: f32[2]\na = aten.relu.default(x)\nb = aten.tanh.default(x)\n"
                   "c = aten.sub.Tensor(a, b)\noutput a, b, c\n",
                   "input x: f32[2]\nb = aten.relu.default(x)\na = aten.tanh.default(x)\n"
                   "c = aten.sub.Tensor(a, b)\noutput b, a, c\n",
                   (Counts){.modified = 1}, "self: a (now b) -> a (was b)");
}

TEST(an_argument_that_is_left_out_is_its_default) {
    const char *plain = "input x: f32[2]\ny = aten.add.Tensor(x, x)\noutput y\n";
    assert_same(plain, "input x: f32[2]\ny = aten.add.Tensor(x, x, alpha=1)\noutput y\n");
    assert_differs(plain, "input x: f32[2]\ny = aten.add.Tensor(x, x, alpha=2)\noutput y\n",
                   (Counts){.modified = 1}, "alpha: 1 -> 2");
}

TEST(swapped_operands_operators_types_and_ranges_count) {
    const char *plain = "input x: f32[2]\ninput y: f32[2]\nz = aten.sub.Tensor(x, y)\noutput z\n";
    assert_differs(plain, "input x: f32[2]\ninput y: f32[2]\nz = aten.sub.Tensor(y, x)\noutput z\n",
                   (Counts){.modified = 1}, "self: x -> y");
    assert_differs(plain, "input x: f32[2]\ninput y: f32[2]\nz = aten.mul.Tensor(x, y)\noutput z\n",
                   (Counts){.modified = 1}, "operator: aten.sub.Tensor -> aten.mul.Tensor");
    assert_differs("input x: f32[2, 3]\noutput x\n", "input x: f32[2, 3]{1, 2}\noutput x\n",
                   (Counts){.modified = 1}, "dim order: 0,1 contiguous -> 1,0 permuted");
    assert_differs("symbol n: 1..8\ninput x: f32[n]\noutput x\n",
                   "symbol m: 1..9\ninput x: f32[m]\noutput x\n", (Counts){0},
                   "range of n: 1..8 -> 1..9");
    assert_differs("symbol n: 1..8\ninput x: f32[n, n]\noutput x\n",
                   "symbol n: 1..8\nsymbol m: 1..8\ninput x: f32[m, n]\noutput x\n",
                   (Counts){.modified = 1}, "type: f32[n, n] -> f32[m, n]");
}

TEST(weights_compare_by_logical_value) {
    const char *plain = "parameter w: f32[2, 2] = [1, 2, 3, 4]\noutput w\n";
    assert_differs(plain, "parameter w: f32[2, 2] = [1, 2, 3, 4.5]\noutput w\n",
                   (Counts){.modified = 1}, "values differ in 1 of 4, by up to 0.5");
    g_autofree char *transposed = diff_of(
        plain, "parameter w: f32[2, 2]{1, 2} = [1, 2, 3, 4]\noutput w\n", (Counts){.modified = 1});
    assert_null(strstr(transposed, "values"));
    assert_differs("constant w: i64[1] = [9007199254740992]\noutput w\n",
                   "constant w: i64[1] = [9007199254740993]\noutput w\n", (Counts){.modified = 1},
                   "values differ in 1 of 1");
    assert_differs(plain, "parameter w: f32[2, 2]\noutput w\n", (Counts){0},
                   "the values of w were not compared");
}

TEST(a_write_that_moves_past_a_read_counts) {
    assert_differs(
        "input x: f32[2]\na = aten.relu_.default(x)\nb = aten.neg.default(x)\noutput b\n",
        "input x: f32[2]\nb = aten.neg.default(x)\na = aten.relu_.default(x)\noutput b\n",
        (Counts){.modified = 1}, "moved");
}

TEST(bodies_are_compared) {
    const char *form = "input p: bool\ninput x: f32[2]\n"
                       "[r: f32[2]] = higher_order.cond(p, graph(yes), graph(no), [x])\n"
                       "graph yes {\ninput a: f32[2]\nb = aten.FIRST.default(a)\noutput b\n}\n"
                       "graph no {\ninput a: f32[2]\nb = aten.cos.default(a)\noutput b\n}\n"
                       "output r\n";
    g_autoptr(GString) before = g_string_new(form), after = g_string_new(form);
    g_string_replace(before, "FIRST", "sin", 1);
    g_string_replace(after, "FIRST", "cos", 1);
    assert_differs(before->str, after->str, (Counts){.modified = 1}, "in model/yes");
}

/* A residual chain without weights, whose links are all alike, and in which `extra` are added. */
static char *chain(const char *prefix, int length, guint32 seed, int n_extra) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "input x: f32[2]\n%s0 = aten.abs.default(x)\n", prefix);
    int stretch = n_extra ? length / n_extra : length, at = 0;
    for (int i = 0; i < length; i++) {
        if (i % stretch == 0)
            at = i + g_rand_int_range(random, 0, stretch);
        g_string_append_printf(text, "r%d = aten.relu.default(%s%d)\n", i, prefix, i);
        bool extra = n_extra && i == at;
        if (extra)
            g_string_append_printf(text, "e%d = aten.neg.default(r%d)\n", i, i);
        g_string_append_printf(text, "%s%d = aten.add.Tensor(%c%d, %s%d)\n", prefix, i + 1,
                               extra ? 'e' : 'r', i, prefix, i);
    }
    g_string_append_printf(text, "output %s%d\n", prefix, length);
    return g_string_free(text, FALSE);
}

TEST(an_inserted_node_changes_only_its_user) {
    for (guint32 seed = 0; seed < 12; seed++) {
        guint n_extra = 1 + seed % 4;
        g_autofree char *before = chain("a", 60, seed, 0),
                        *after = chain("b", 60, seed, (int)n_extra);
        g_free(diff_of(before, after, (Counts){.added = n_extra, .modified = n_extra}));
    }
}

enum { RANDOM_NODES = 30 };

/* The graph that `seed` gives, which is full of twins, in the order and names that `order` gives.
 */
static char *random_graph(guint32 seed, guint32 order, int changed) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed), shuffle = g_rand_new_with_seed(order);
    int operands[RANDOM_NODES][2], alphas[RANDOM_NODES];
    bool written[RANDOM_NODES] = {true}, used[RANDOM_NODES] = {false};
    for (int i = 1; i < RANDOM_NODES; i++) {
        alphas[i] = g_rand_int_range(random, 1, 3) + 2 * (i == changed);
        for (int j = 0; j < 2; j++)
            used[operands[i][j] = g_rand_int_range(random, 0, (i + 1) / 2)] = true;
    }
    GString *text = g_string_new(NULL);
    g_string_printf(text, "input x: f32[2]\nv%u_0 = aten.abs.default(x)\n", order);
    for (int left = RANDOM_NODES - 1; left > 0;) {
        int i = g_rand_int_range(shuffle, 1, RANDOM_NODES);
        if (written[i] || !written[operands[i][0]] || !written[operands[i][1]])
            continue;
        g_string_append_printf(text, "v%u_%d = aten.add.Tensor(v%u_%d, v%u_%d, alpha=%d)\n", order,
                               i, order, operands[i][0], order, operands[i][1], alphas[i]);
        written[i] = true;
        left--;
    }
    g_string_append(text, "output ");
    for (int i = 1; i < RANDOM_NODES; i++)
        if (!used[i])
            g_string_append_printf(text, "v%u_%d%s", order, i, i + 1 < RANDOM_NODES ? ", " : "\n");
    return g_string_free(text, FALSE);
}

TEST(a_shuffled_graph_is_the_same_but_for_the_one_node_that_was_changed) {
    for (guint32 seed = 0; seed < 100; seed++) {
        g_autofree char *graph = random_graph(seed, 1, 0), *shuffled = random_graph(seed, 2, 0);
        g_autofree char *changed = random_graph(seed, 3, 1 + (int)seed % (RANDOM_NODES - 1));
        assert_same(graph, shuffled);
        assert_differs(graph, changed, (Counts){.modified = 1}, "alpha: ");
    }
}

TEST(a_removed_layer_is_found_by_its_weights) {
    g_autoptr(GString) before = g_string_new("input v0: f32[2]\n"),
                       after = g_string_new(before->str);
    for (int i = 1; i <= 5; i++) {
        g_string_append_printf(before, "parameter w%d: f32[2] = %d\n", i, i);
        if (i < 5)
            g_string_append_printf(after, "parameter w%d: f32[2] = %d\n", i, i + (i >= 3));
    }
    for (int i = 1; i <= 5; i++) {
        g_string_append_printf(before, "v%d = aten.mul.Tensor(v%d, w%d)\n", i, i - 1, i);
        if (i < 5)
            g_string_append_printf(after, "v%d = aten.mul.Tensor(v%d, w%d)\n", i, i - 1, i);
    }
    g_string_append(before, "output v5\n");
    g_string_append(after, "output v4\n");
    assert_differs(before->str, after->str, (Counts){.removed = 2, .modified = 1}, "- v3");
}

TEST(a_step_gives_its_lines_and_leaves_the_model_as_it_was) {
    g_autoptr(Model) model = parse_model("input x: f32[2]\na = aten.relu.default(x)\n"
                                         "b = aten.neg.default(a)\noutput b\n");
    Value *a = value_named(model, "a");
    journal_begin(model);
    edit_replace_uses(a, value_named(model, "x"));
    edit_erase(a->producer);
    g_autofree char *text = step_text_diff(model, journal_commit(model, "bypass a"));
    assert_string_equal(text, "@@ change 1 of 1, in model @@\n"
                              "- a: f32[2] = aten.relu.default(x)\n"
                              "- b: f32[2] = aten.neg.default(a)\n"
                              "+ b: f32[2] = aten.neg.default(x)\n");
    assert_false(a->producer->live);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_symbols_and_the_order_of_independent_nodes_do_not_count),
        cmocka_unit_test(the_names_that_callers_use_count),
        cmocka_unit_test(another_operand_of_the_same_name_is_told_apart),
        cmocka_unit_test(an_argument_that_is_left_out_is_its_default),
        cmocka_unit_test(swapped_operands_operators_types_and_ranges_count),
        cmocka_unit_test(weights_compare_by_logical_value),
        cmocka_unit_test(a_write_that_moves_past_a_read_counts),
        cmocka_unit_test(bodies_are_compared),
        cmocka_unit_test(an_inserted_node_changes_only_its_user),
        cmocka_unit_test(a_shuffled_graph_is_the_same_but_for_the_one_node_that_was_changed),
        cmocka_unit_test(a_removed_layer_is_found_by_its_weights),
        cmocka_unit_test(a_step_gives_its_lines_and_leaves_the_model_as_it_was),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
