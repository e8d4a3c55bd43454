/* Reads drawings back from their characters alone, as a person would. */
#include "support/support.h"

#include "base/printable.h"
#include "draw/grid.h"
#include "draw/scope.h"

enum { UP = 1, DOWN = 2, LEFT = 4, RIGHT = 8 };

static Grid *lay_out(const Scene *scene, GridStyle style) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Sketch) sketch = sketch_new(scene, style);
    g_autoptr(Job) job = sketch_start_layout(sketch, &error);
    assert_no_error(error);
    sketch_finish_layout(sketch, job, &error);
    assert_no_error(error);
    return grid_new(sketch);
}

static char *row_text(const Grid *grid, int y, int from, int to) {
    GString *text = g_string_new(NULL);
    for (int x = from; x < to; x++)
        g_string_append(text, grid_cell(grid, x, y)->text);
    return g_string_free(text, FALSE);
}

static char *grid_text(const Grid *grid) {
    GString *text = g_string_new(NULL);
    for (int y = 0; y < grid->height; y++) {
        g_autofree char *row = row_text(grid, y, 0, grid->width);
        assert_int_equal(printable_width(row), grid->width);
        g_string_append_printf(text, "%s\n", row);
    }
    return g_string_free(text, FALSE);
}

static unsigned directions_at(const Grid *grid, int x, int y) {
    static const struct {
        const char *text;
        unsigned directions;
    } lines[] = {{"│", UP | DOWN},
                 {"─", LEFT | RIGHT},
                 {"┘", UP | LEFT},
                 {"┐", DOWN | LEFT},
                 {"└", UP | RIGHT},
                 {"┌", DOWN | RIGHT},
                 {"┤", UP | DOWN | LEFT},
                 {"├", UP | DOWN | RIGHT},
                 {"┴", UP | LEFT | RIGHT},
                 {"┬", DOWN | LEFT | RIGHT},
                 {"┼", UP | DOWN | LEFT | RIGHT}};
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++)
        if (strcmp(grid_cell(grid, x, y)->text, lines[i].text) == 0)
            return lines[i].directions;
    return 0;
}

static int box_at(const Grid *grid, int x, int y) {
    int found = -1;
    for (guint i = 0; i < grid->scene->boxes->len; i++) {
        Rect place = grid->places[i];
        if (x >= place.x && x < place.x + place.width && y >= place.y &&
            y < place.y + place.height) {
            assert_int_equal(found, -1);
            found = (int)i;
        }
    }
    return found;
}

/* Follows a line that enters this cell heading this way, and counts the arrowheads it reaches. */
static void trace(const Grid *grid, int x, int y, unsigned heading, int *arrivals) {
    if (strcmp(grid_cell(grid, x, y)->text, "▼") == 0) {
        assert_int_equal(heading, DOWN);
        assert_int_equal(grid->places[box_at(grid, x, y)].y, y);
        arrivals[box_at(grid, x, y)]++;
        return;
    }
    assert_int_equal(box_at(grid, x, y), -1);
    unsigned back = heading == DOWN ? UP : heading == LEFT ? RIGHT : LEFT;
    unsigned ways = directions_at(grid, x, y);
    if (heading != DOWN && ways == (UP | DOWN))
        ways = LEFT | RIGHT;
    assert_true(ways & back);
    ways &= ~back;
    assert_false(ways & UP);
    if (ways & DOWN)
        trace(grid, x, y + 1, DOWN, arrivals);
    if (ways & LEFT)
        trace(grid, x - 1, y, LEFT, arrivals);
    if (ways & RIGHT)
        trace(grid, x + 1, y, RIGHT, arrivals);
}

static void check_traceable(const Grid *grid) {
    const Scene *scene = grid->scene;
    for (guint box = 0; box < scene->boxes->len; box++) {
        g_autofree int *arrivals = g_new0(int, scene->boxes->len);
        Rect place = grid->places[box];
        int bottom = place.y + place.height - 1;
        for (int x = place.x; x < place.x + place.width; x++)
            if (strcmp(grid_cell(grid, x, bottom)->text, "┬") == 0)
                trace(grid, x, bottom + 1, DOWN, arrivals);
        for (guint i = 0; i < scene->edges->len; i++)
            arrivals[scene_edge(scene, i)->to] -= scene_edge(scene, i)->from == box;
        for (guint i = 0; i < scene->boxes->len; i++)
            assert_int_equal(arrivals[i], 0);

        for (int y = place.y + 1; y < bottom; y++) {
            g_autofree char *row = row_text(grid, y, place.x, place.x + place.width);
            assert_true(g_str_has_prefix(row, "│ ") && g_str_has_suffix(row, " │"));
            assert_int_equal(box_at(grid, place.x, y), box);
        }
    }
}

static Model *random_model(GRand *random) {
    static const char *const stems[] = {"v", "a_rather_long_name_that_must_be_cut", "重み",
                                        "e\u0301"};
    g_autoptr(GString) text = g_string_new(NULL);
    int count = g_rand_int_range(random, 4, 36);
    for (int i = 0; i < count; i++) {
        g_string_append_printf(text, "%s`%s%d`: f32[2, 3]", i < 2 ? "input " : "", stems[i % 4], i);
        if (i >= 2) {
            g_string_append(text, " = custom.op.default([");
            for (int j = 0, n = g_rand_int_range(random, 0, 5); j < n; j++) {
                int operand = g_rand_int_range(random, g_rand_boolean(random) ? 0 : i / 2, i);
                g_string_append_printf(text, "%s`%s%d`", j ? ", " : "", stems[operand % 4],
                                       operand);
            }
            g_string_append_printf(text, "]) @module(m%d)", g_rand_int_range(random, 0, 4));
        }
        g_string_append_c(text, '\n');
    }
    g_string_append_printf(text, "output `%s%d`\n", stems[(count - 1) % 4], count - 1);
    return parse_model(text->str);
}

TEST(every_edge_can_be_traced_and_nothing_overlaps) {
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    for (int round = 0; round < 45; round++) {
        g_autoptr(Model) model = random_model(random);
        /* The modules are interleaved, so folding them without care would make cycles. */
        Scope scope = {model, .radius = 2, .folding = {round % 3 == 1}};
        if (round % 3 == 2)
            scope.around = model_program(model, 0)->graph->output->previous;
        g_autofree char *note = NULL;
        g_autoptr(Scene) scene = scope_scene(&scope, 0, &note);
        g_autoptr(Grid) grid = lay_out(
            scene, (GridStyle){g_rand_int_range(random, 0, 160), g_rand_boolean(random), false});
        g_free(grid_text(grid));
        check_traceable(grid);
    }
}

static const char diamond[] = "input `入力`: f32[2, 3]\n"
                              "relu: f32[2, 3] = aten.relu.default(`入力`)\n"
                              "sum: f32[2, 3]{1, 2} = aten.add.Tensor(relu, `入力`)\n"
                              "output sum\n";

TEST(boxes_show_name_operator_type_and_unusual_order) {
    g_autoptr(Model) model = parse_model(diamond);
    g_autofree char *note = NULL;
    g_autoptr(Scene) scene = scope_scene(&(Scope){model}, 0, &note);
    g_autoptr(Grid) grid = lay_out(scene, (GridStyle){80});
    g_autofree char *text = grid_text(grid);
    assert_contains(text, "入力  input");
    assert_contains(text, "add  sum");
    assert_contains(text, "f32[2,3]  1,0 permuted");

    grid_select(grid, 1);
    g_autofree char *selected = grid_text(grid);
    assert_contains(selected, "┃ relu");
    grid_select(grid, -1);
    g_autofree char *again = grid_text(grid);
    assert_string_equal(again, text);
}

TEST(ascii_has_nothing_else) {
    g_autoptr(Model) model = parse_model(diamond);
    g_autofree char *note = NULL;
    g_autoptr(Scene) scene = scope_scene(&(Scope){model}, 0, &note);
    g_autoptr(Grid) grid = lay_out(scene, (GridStyle){10, .ascii = true});
    g_autofree char *text = grid_text(grid);
    assert_true(g_str_is_ascii(text));
    assert_contains(text, "| relu");
}

TEST(a_widely_shared_value_is_a_stub_and_leads_nowhere) {
    g_autoptr(GString) text = g_string_new("input mask: f32[2]\ninput v0: f32[2]\n");
    for (int i = 1; i <= 500; i++)
        g_string_append_printf(text, "v%d: f32[2] = aten.add.Tensor(v%d, mask)\n", i, i - 1);
    g_string_append(text, "output v500\n");
    g_autoptr(Model) model = parse_model(text->str);
    g_autofree char *note = NULL;
    g_autoptr(Scene) scene =
        scope_scene(&(Scope){model, value_named(model, "v250")->producer, 2}, 60, &note);
    assert_int_equal(scene->boxes->len, 5);
    assert_int_equal(scene->edges->len, 4);
    g_autoptr(Grid) grid = lay_out(scene, (GridStyle){80});
    g_autofree char *drawn = grid_text(grid);
    assert_contains(drawn, "◂ mask f32[2]");
    assert_contains(drawn, "↑1");
    assert_contains(drawn, "↓1");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_edge_can_be_traced_and_nothing_overlaps),
        cmocka_unit_test(boxes_show_name_operator_type_and_unusual_order),
        cmocka_unit_test(ascii_has_nothing_else),
        cmocka_unit_test(a_widely_shared_value_is_a_stub_and_leads_nowhere),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
