#include "analysis/memory.h"
#include "support/support.h"
#include "target/executorch/memory/overlap.h"
#include "target/executorch/memory/pack.h"

static void assert_alive(const Arena *arena, const char *names) {
    g_autoptr(GString) found = g_string_new(NULL);
    for (guint i = 0; i < arena->at_peak->len; i++)
        g_string_append_printf(found, "%s%s", i ? " " : "",
                               g_array_index(arena->at_peak, Block, i).value->name);
    assert_string_equal(found->str, names);
}

TEST(a_view_keeps_its_base_alive_and_adds_nothing) {
    g_autoptr(Model) model = open_fixture("pte/opaque_delegate.pte");
    g_autoptr(GPtrArray) arenas = memory_arenas(model_program(model, 0));
    assert_int_equal(arenas->len, 1);
    const Arena *arena = arenas->pdata[0];
    assert_int_equal(arena->size, 384);
    assert_int_equal(arena->peak, 384);
    assert_string_equal(arena->peak_node->instruction, "0:2");
    assert_alive(arena, "v2 v3 v5 v6");
}

TEST(what_a_loop_reads_or_fills_lives_all_through_it) {
    g_autoptr(Model) model = open_fixture("pte/map_loop.pte");
    g_autoptr(Lifetimes) lifetimes = lifetimes_new(model_program(model, 0)->graph);
    const Graph *graph = model_program(model, 0)->graph;
    Node **nodes = (Node **)lifetimes->timeline->nodes->pdata;
    const Allocation *input = lifetimes_of(lifetimes, graph_find_value(graph, "v0"));
    const Allocation *rows = lifetimes_of(lifetimes, graph_find_value(graph, "v3_1"));
    assert_string_equal(nodes[input->alive.end]->instruction, "0:8");
    assert_string_equal(nodes[rows->alive.start]->instruction, "0:2");
}

#define T "f32[4]{1, order=[0]} "
#define HEAD "dimscope 1\nprogram forward executorch\narenas 0, 64\n"
#define AT(offset) "@planned(1, " #offset ", 16)"

/* `cause` is NULL for a plan that is right. */
static void assert_verdict(const char *text, const char *cause) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Model) model = parse_model(text);
    assert_int_equal(overlap_check(model_program(model, 0), &error), cause == NULL);
    if (cause)
        assert_contains(error->message, cause);
}

#define CHAIN(op, offset)                                                                          \
    HEAD "input x: " T AT(0) "\n"                                                                  \
                             "y: " T                                                               \
                             AT(offset) " = " op " @instruction(\"0:0\")\noutput y\n"

TEST(only_a_tried_kernel_may_lie_exactly_on_its_operand) {
    assert_verdict(CHAIN("aten.relu.out(x)", 0), NULL);
    assert_verdict(CHAIN("aten.relu.out(x)", 8), "is written over x");
    assert_verdict(CHAIN("aten.flip.out(x, dims=[0])", 0), "is written over x");
    assert_verdict(CHAIN("aten.flip.out(x, dims=[0])", 16), NULL);
    assert_verdict(CHAIN("aten.relu.out(x)", 56), "which has only 64");
}

#define STATE(offset)                                                                              \
    HEAD "buffer s: " T AT(0) " = ...\ninput x: " T AT(                                            \
        16) "\n"                                                                                   \
            "a: " T AT(                                                                            \
                32) " = aten.add.out(x, s, alpha=1) @instruction(\"0:0\")\n"                       \
                    "y: " T                                                                        \
                    AT(offset) " = aten.flip.out(a, dims=[0]) @instruction(\"0:1\")\noutput y\n"

TEST(state_outlives_its_last_read) {
    assert_verdict(STATE(16), NULL);
    assert_verdict(STATE(0), "the next call needs");
}

#define VIEW(offset)                                                                               \
    HEAD "input x: " T AT(                                                                         \
        0) "\n"                                                                                    \
           "v: " T AT(0) " = memory.view(x, size=[4])\n"                                           \
                         "a: " T                                                                   \
                         AT(offset) " = aten.ones.out(size=[4]) @instruction(\"0:0\")\n"           \
                                    "y: " T AT(32) " = aten.add.out(v, a, alpha=1) "               \
                                                   "@instruction(\"0:1\")\noutput y\n"

TEST(a_read_of_a_view_is_one_of_its_base) {
    assert_verdict(VIEW(16), NULL);
    assert_verdict(VIEW(0), "instruction 0:1 still needs it");
}

#define LOOP(offset)                                                                               \
    HEAD "input x: " T AT(                                                                         \
        0) "\ninput done: bool\n"                                                                  \
           "a: " T AT(16) " = aten.flip.out(x, dims=[0]) @instruction(\"0:0\")\n"                  \
                          "y: " T                                                                  \
                          AT(offset) " = aten.flip.out(a, dims=[0]) @instruction(\"0:1\")\n"       \
                                     "executorch.jump_false(condition=done, destination=\"0:0\") " \
                                     "@instruction(\"0:2\")\n"                                     \
                                     "output y\n"

TEST(a_loop_reads_again_what_it_read_before) {
    assert_verdict(LOOP(32), NULL);
    assert_verdict(LOOP(0), "instruction 0:0 still needs it");
}

#define BRANCHES(offset)                                                                           \
    HEAD "input c: bool\n"                                                                         \
         "executorch.jump_false(condition=c, destination=\"0:4\") @instruction(\"0:0\")\n"         \
         "a: " T AT(                                                                               \
             0) " = aten.ones.out(size=[4]) @instruction(\"0:1\")\n"                               \
                "r: " T AT(                                                                        \
                    32) " = executorch.move(from=a) @instruction(\"0:2\")\n"                       \
                        "executorch.jump_false(condition=false, destination=\"0:7\") "             \
                        "@instruction(\"0:3\")\n"                                                  \
                        "b: " T AT(                                                                \
                            0) " = aten.zeros.out(size=[4]) @instruction(\"0:4\")\n"               \
                               "d: " T AT(                                                         \
                                   16) " = aten.flip.out(b, dims=[0]) @instruction(\"0:5\")\n"     \
                                       "s: " T AT(                                                 \
                                           32) " = executorch.move(from=d, to=r) "                 \
                                               "@instruction(\"0:6\")\n"                           \
                                               "y: " T                                             \
                                               AT(offset) " = aten.flip.out(s, dims=[0]) "         \
                                                          "@instruction(\"0:7\")\noutput y\n"

TEST(branches_may_share_bytes_but_a_move_copies_none) {
    assert_verdict(BRANCHES(48), NULL);
    assert_verdict(BRANCHES(0), "instruction 0:7 still needs it");
    assert_verdict(BRANCHES(16), "instruction 0:7 still needs it");
}

/* Cuts a full rectangle into boxes, so that a packing without waste is known to exist. */
static void cut(GRand *random, GArray *boxes, Box whole, int depth) {
    Box first = whole, second = whole;
    if (depth > 0 && depth % 2 && whole.size > 1) {
        first.size = (uint64_t)g_rand_int_range(random, 1, (gint32)whole.size);
        second.size -= first.size;
    } else if (depth > 0 && whole.period.end > whole.period.start) {
        first.period.end =
            (guint)g_rand_int_range(random, (gint32)whole.period.start, (gint32)whole.period.end);
        second.period.start = first.period.end + 1;
    } else {
        g_array_append_val(boxes, whole);
        return;
    }
    cut(random, boxes, first, depth - 1);
    cut(random, boxes, second, depth - 1);
}

TEST(packing_overlaps_nothing_and_nears_a_perfect_one) {
    enum { HEIGHT = 1000, TRIALS = 12 };
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    uint64_t total = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        g_autoptr(GArray) list = g_array_new(false, false, sizeof(Box));
        cut(random, list, (Box){HEIGHT, {0, 200}}, 4 + trial % 2);
        Box *boxes = (Box *)(void *)list->data;
        uint64_t top = pack(boxes, list->len);
        total += top;
        for (const Box *a = boxes; a < boxes + list->len; a++) {
            assert_true(a->offset + a->size <= top);
            for (const Box *b = boxes; b < a; b++)
                assert_true(a->period.end < b->period.start || b->period.end < a->period.start ||
                            a->offset + a->size <= b->offset || b->offset + b->size <= a->offset);
        }
    }
    assert_int_equal(total, TRIALS * HEIGHT);
}

TEST(a_fixed_box_stays_and_the_room_below_it_is_used) {
    Box boxes[] = {{16, {0, 3}, true, 32}, {32, {0, 1}}, {16, {1, 2}}};
    assert_int_equal(pack(boxes, G_N_ELEMENTS(boxes)), 64);
    assert_int_equal(boxes[0].offset, 32);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_view_keeps_its_base_alive_and_adds_nothing),
        cmocka_unit_test(what_a_loop_reads_or_fills_lives_all_through_it),
        cmocka_unit_test(only_a_tried_kernel_may_lie_exactly_on_its_operand),
        cmocka_unit_test(state_outlives_its_last_read),
        cmocka_unit_test(a_read_of_a_view_is_one_of_its_base),
        cmocka_unit_test(a_loop_reads_again_what_it_read_before),
        cmocka_unit_test(branches_may_share_bytes_but_a_move_copies_none),
        cmocka_unit_test(packing_overlaps_nothing_and_nears_a_perfect_one),
        cmocka_unit_test(a_fixed_box_stays_and_the_room_below_it_is_used),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
