#include "pass/layout/min_cut.h"
#include "support/support.h"

enum { VERTICES = 9, EDGES = 16, SOURCES = 0x3, SINKS = 0x180, ROUNDS = 300, ENDLESS = 1000 };

typedef struct {
    guint from, to;
    int cost;
} Link;

/* `side` has a bit for each vertex on the sinks' side. */
static int cost_of(const Link *links, guint side) {
    int cost = 0;
    for (int i = 0; i < EDGES; i++)
        if (!(side >> links[i].from & 1) && (side >> links[i].to & 1))
            cost += links[i].cost;
    return cost;
}

static guint solve(const Link *links) {
    g_autoptr(MinCut) cut = min_cut_new(VERTICES);
    guint side = 0;
    for (int i = 0; i < EDGES; i++)
        (links[i].cost == 1 ? min_cut_add_edge : min_cut_add_tie)(cut, links[i].from, links[i].to);
    for (guint v = 0; v < VERTICES; v++) {
        if (SOURCES >> v & 1)
            min_cut_add_source(cut, v);
        if (SINKS >> v & 1)
            min_cut_add_sink(cut, v);
    }
    g_autofree bool *found = min_cut_solve(cut);
    for (guint v = 0; v < VERTICES; v++)
        side |= (guint)found[v] << v;
    return side;
}

TEST(no_cut_is_cheaper_and_none_as_cheap_is_smaller) {
    g_autoptr(GRand) random = g_rand_new_with_seed(6);
    for (int round = 0; round < ROUNDS; round++) {
        Link links[EDGES];
        for (int i = 0; i < EDGES; i++) {
            links[i].from = (guint)g_rand_int_range(random, 0, VERTICES);
            links[i].to = (guint)g_rand_int_range(random, 0, VERTICES);
            links[i].cost = (SOURCES >> links[i].from & 1) || g_rand_boolean(random) ? 1 : ENDLESS;
        }
        guint side = solve(links);
        assert_int_equal(side & (SOURCES | SINKS), SINKS);
        for (guint other = 0; other < 1U << VERTICES; other++) {
            int extra = cost_of(links, other) - cost_of(links, side);
            if ((other & (SOURCES | SINKS)) == SINKS)
                assert_true(extra > 0 || (extra == 0 && (side & ~other) == 0));
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_cut_is_cheaper_and_none_as_cheap_is_smaller)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
