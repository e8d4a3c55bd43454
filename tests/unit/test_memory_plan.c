#include "analysis/memory.h"
#include "support/support.h"

static void assert_alive(const Arena *arena, const char *names) {
    g_autoptr(GString) found = g_string_new(NULL);
    for (guint i = 0; i < arena->at_peak->len; i++)
        g_string_append_printf(found, "%s%s", i ? " " : "",
                               g_array_index(arena->at_peak, Allocation, i).value->name);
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

TEST(what_a_loop_reads_lives_to_its_end) {
    g_autoptr(Model) model = open_fixture("pte/map_loop.pte");
    g_autoptr(GPtrArray) arenas = memory_arenas(model_program(model, 0));
    const Allocation *input =
        &g_array_index(((Arena *)arenas->pdata[0])->allocations, Allocation, 0);
    assert_string_equal(input->value->name, "v0");
    assert_string_equal(input->last->instruction, "0:8");
}

/* ExecuTorch's planner is the witness: it never lays two living tensors over each other. */
TEST(tensors_alive_together_do_not_overlap) {
    static const char *const names[] = {"pte/kv_cache.pte", "pte/dynamic_image.pte",
                                        "pte/two_methods.pte",
                                        "device/reflect_pad_channels_last.pte"};
    for (size_t n = 0; n < G_N_ELEMENTS(names); n++) {
        g_autoptr(Model) model = open_fixture(names[n]);
        g_autoptr(GPtrArray) arenas = memory_arenas(model_program(model, 0));
        const Arena *arena = arenas->pdata[0];
        assert_in_range(arena->peak, 1, arena->size);
        for (guint i = 0; i < arena->allocations->len; i++) {
            for (guint j = 0; j < i; j++) {
                const Allocation *early = &g_array_index(arena->allocations, Allocation, j);
                const Allocation *late = &g_array_index(arena->allocations, Allocation, i);
                const Placement *a = early->value->placement, *b = late->value->placement;
                assert_true(early->last->order < late->first->order ||
                            a->offset + a->size <= b->offset || b->offset + b->size <= a->offset);
            }
        }
    }
}

TEST(a_program_without_a_plan_has_no_arenas) {
    g_autoptr(Model) model = open_fixture("device/topk_contiguous.pt2");
    g_autoptr(GPtrArray) arenas = memory_arenas(model_program(model, 0));
    assert_int_equal(arenas->len, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_view_keeps_its_base_alive_and_adds_nothing),
        cmocka_unit_test(what_a_loop_reads_lives_to_its_end),
        cmocka_unit_test(tensors_alive_together_do_not_overlap),
        cmocka_unit_test(a_program_without_a_plan_has_no_arenas),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
