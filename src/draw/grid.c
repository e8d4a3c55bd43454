#include "draw/grid.h"

#include "draw/route.h"

enum { UP = 1, DOWN = 2, LEFT = 4, RIGHT = 8 };

typedef struct {
    const char *corners[4], *across, *upright, *exit;
} Border;

typedef enum { PLAIN, ROUNDED, DOUBLE, DASHED, HEAVY } BorderKind;

static const Border unicode_borders[] = {
    [PLAIN] = {{"┌", "┐", "└", "┘"}, "─", "│", "┬"},
    [ROUNDED] = {{"╭", "╮", "╰", "╯"}, "─", "│", "┬"},
    [DOUBLE] = {{"╔", "╗", "╚", "╝"}, "═", "║", "╤"},
    [DASHED] = {{"┌", "┐", "└", "┘"}, "╌", "╎", "┬"},
    [HEAVY] = {{"┏", "┓", "┗", "┛"}, "━", "┃", "┯"},
};

static const Border ascii_borders[] = {
    [PLAIN] = {{"+", "+", "+", "+"}, "-", "|", "+"},
    [ROUNDED] = {{".", ".", "'", "'"}, "-", "|", "+"},
    [DOUBLE] = {{"+", "+", "+", "+"}, "=", "|", "+"},
    [DASHED] = {{".", ".", ":", ":"}, ".", ":", "+"},
    [HEAVY] = {{"#", "#", "#", "#"}, "#", "#", "+"},
};

static Cell *cell_at(const Grid *grid, int x, int y) {
    return &grid->cells[(size_t)y * (size_t)grid->width + (size_t)x];
}

const Cell *grid_cell(const Grid *grid, int x, int y) {
    static const Cell blank = {" "};
    return x < 0 || y < 0 || x >= grid->width || y >= grid->height ? &blank : cell_at(grid, x, y);
}

static void set_cell(Grid *grid, int x, int y, CellKind kind, guint box, const char *text) {
    Cell *cell = cell_at(grid, x, y);
    *cell = (Cell){.kind = kind, .box = box};
    g_strlcpy(cell->text, text, sizeof cell->text);
}

static void write_text(Grid *grid, int x, int y, Cell look, const char *text) {
    Cell *last = NULL;
    for (const char *next; *text; text = next) {
        next = g_utf8_next_char(text);
        gunichar character = g_utf8_get_char(text);
        size_t length = (size_t)(next - text);
        if (g_unichar_iszerowidth(character)) {
            if (last && strlen(last->text) + length < sizeof last->text)
                memcpy(last->text + strlen(last->text), text, length);
            continue;
        }
        last = cell_at(grid, x++, y);
        *last = look;
        memcpy(last->text, text, length);
        if (g_unichar_iswide(character))
            *cell_at(grid, x++, y) = look;
    }
}

static const Border *border_of(const Grid *grid, guint index) {
    const Box *box = scene_box(grid->scene, index);
    BorderKind kind = box->kind == BOX_OPERATOR || box->kind == BOX_FOLD ? PLAIN : ROUNDED;
    if (box->change == CHANGE_ADDED || box->change == CHANGE_REMOVED)
        kind = box->change == CHANGE_ADDED ? DOUBLE : DASHED;
    if (grid->selected == (int)index)
        kind = HEAVY;
    return grid->ascii ? &ascii_borders[kind] : &unicode_borders[kind];
}

/* Leaves arrowheads and badges as they are. */
static void draw_border(Grid *grid, guint index) {
    const Border *border = border_of(grid, index);
    Rect place = grid->places[index];
    int right = place.x + place.width - 1, bottom = place.y + place.height - 1;
    for (int y = place.y; y <= bottom; y++)
        for (int x = place.x; x <= right; x++) {
            bool level = y == place.y || y == bottom, side = x == place.x || x == right;
            CellKind kind = cell_at(grid, x, y)->kind;
            if (kind != CELL_BLANK && kind != CELL_BORDER)
                continue;
            const char *text = side ? border->upright : level ? border->across : " ";
            if (level && side)
                text = border->corners[2 * (y == bottom) + (x == right)];
            if (y == bottom && x == grid->exits[index])
                text = border->exit;
            set_cell(grid, x, y, CELL_BORDER, index, text);
        }
}

static void draw_badge(Grid *grid, guint index, int y, const char *arrow, guint hidden) {
    if (!hidden)
        return;
    g_autofree char *text = g_strdup_printf("%s%u", arrow, hidden);
    Rect place = grid->places[index];
    write_text(grid, place.x + place.width - 1 - sketch_badge_width(hidden), y,
               (Cell){.kind = CELL_BADGE, .box = index}, text);
}

static void draw_box(Grid *grid, const Berth *berth) {
    guint index = berth->net;
    const Box *box = scene_box(grid->scene, index);
    for (guint i = 0; i < berth->runs->len; i++) {
        const Run *run = &g_array_index(berth->runs, Run, i);
        write_text(grid, berth->x + 2 + run->column, berth->y + 1 + run->row,
                   (Cell){.kind = CELL_TEXT, .part = run->kind, .box = index}, run->text);
    }
    draw_badge(grid, index, berth->y, grid->ascii ? "<" : "↑", box->hidden_above);
    draw_badge(grid, index, berth->y + berth->height - 1, grid->ascii ? ">" : "↓",
               box->hidden_below);
    draw_border(grid, index);
}

static const char *line_glyph(unsigned directions, bool ascii) {
    static const char *const lines[] = {" ", "│", "│", "│", "─", "┘", "┐", "┤",
                                        "─", "└", "┌", "├", "─", "┴", "┬", "┼"};
    if (!ascii)
        return lines[directions];
    return !(directions & (LEFT | RIGHT)) ? "|" : !(directions & (UP | DOWN)) ? "-" : "+";
}

/* A wire's cell keeps the directions that it joins in `part`. */
static void draw_wire(Grid *grid, const Wire *wire) {
    for (int i = 0; i < wire->length; i++) {
        int x = wire->x + (wire->vertical ? 0 : i), y = wire->y + (wire->vertical ? i : 0);
        const Cell *cell = cell_at(grid, x, y);
        bool last = i == wire->length - 1;
        if (last && wire->enters_box) {
            set_cell(grid, x, y, CELL_WIRE, wire->net, grid->ascii ? "v" : "▼");
        } else if (cell->kind == CELL_BLANK ||
                   (cell->kind == CELL_WIRE && cell->box == wire->net)) {
            unsigned directions = cell->part;
            if (i > 0)
                directions |= wire->vertical ? UP : LEFT;
            if (!last)
                directions |= wire->vertical ? DOWN : RIGHT;
            set_cell(grid, x, y, CELL_WIRE, wire->net, line_glyph(directions, grid->ascii));
            cell_at(grid, x, y)->part = directions;
        }
    }
}

Grid *grid_new(Sketch *sketch) {
    guint n_boxes = sketch->scene->boxes->len;
    Grid *grid = g_new(Grid, 1);
    *grid = (Grid){.scene = sketch->scene,
                   .places = g_new(Rect, n_boxes + 1),
                   .exits = g_new(int, n_boxes + 1),
                   .ascii = sketch->style.ascii,
                   .selected = -1};
    g_autoptr(GArray) wires = route_sketch(sketch, &grid->width, &grid->height);
    size_t n_cells = (size_t)grid->width * (size_t)grid->height;
    grid->cells = g_new(Cell, n_cells + 1);
    for (size_t i = 0; i < n_cells; i++)
        grid->cells[i] = (Cell){" "};
    for (guint i = 0; i < n_boxes; i++) {
        const Berth *berth = sketch_berth(sketch, i);
        grid->places[i] = (Rect){berth->x, berth->y, berth->width, berth->height};
        grid->exits[i] = berth->targets->len > 0 ? berth->exit : -1;
        draw_box(grid, berth);
    }
    for (int vertical = 1; vertical >= 0; vertical--)
        for (guint i = 0; i < wires->len; i++)
            if (g_array_index(wires, Wire, i).vertical == vertical)
                draw_wire(grid, &g_array_index(wires, Wire, i));
    return grid;
}

void grid_free(Grid *grid) {
    if (!grid)
        return;
    g_free(grid->cells);
    g_free(grid->places);
    g_free(grid->exits);
    g_free(grid);
}

void grid_select(Grid *grid, int box) {
    int previous = grid->selected;
    if (box == previous)
        return;
    grid->selected = box;
    if (previous >= 0)
        draw_border(grid, previous);
    if (box >= 0)
        draw_border(grid, box);
}
