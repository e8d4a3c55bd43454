#include "ui/views/drawing/canvas.h"

#include <glib-unix.h>

enum { COMPACT_BELOW_ROWS = 32, SCROLL_ROWS = 2, SCROLL_COLUMNS = 8, MARGIN = 4 };

typedef struct Layouts {
    Canvas *canvas;
    int count;
    Scene *scenes[SIDE_COUNT];
    Sketch *sketches[SIDE_COUNT];
    Job *jobs[SIDE_COUNT];
    guint watches[SIDE_COUNT];
} Layouts;

static void layouts_free(Layouts *layouts) {
    for (int i = 0; i < layouts->count; i++) {
        g_clear_handle_id(&layouts->watches[i], g_source_remove);
        job_free(layouts->jobs[i]);
        sketch_free(layouts->sketches[i]);
        scene_free(layouts->scenes[i]);
    }
    g_free(layouts);
}

static void drop_shown(Canvas *canvas) {
    for (int i = 0; i < SIDE_COUNT; i++)
        g_clear_pointer(&canvas->panes[i].grid, grid_free);
    g_clear_pointer(&canvas->shown, layouts_free);
    g_clear_pointer(&canvas->problem, g_free);
}

void canvas_clear(Canvas *canvas) {
    drop_shown(canvas);
    g_clear_pointer(&canvas->pending, layouts_free);
}

static void give_up(Canvas *canvas, const GError *error) {
    canvas_clear(canvas);
    canvas->problem = g_strdup(error->message);
}

static void present(Canvas *canvas) {
    drop_shown(canvas);
    Layouts *layouts = canvas->shown = g_steal_pointer(&canvas->pending);
    for (int i = 0; i < layouts->count; i++) {
        g_autoptr(GError) error = NULL;
        if (!sketch_finish_layout(layouts->sketches[i], layouts->jobs[i], &error)) {
            give_up(canvas, error);
            return;
        }
        if (i > 0)
            sketch_align(layouts->sketches[i], layouts->sketches[0]);
        canvas->panes[i].grid = grid_new(layouts->sketches[i]);
        g_clear_pointer(&layouts->jobs[i], job_free);
    }
    canvas->fresh = true;
}

static gboolean on_readable(int descriptor, G_GNUC_UNUSED GIOCondition condition, void *data) {
    Layouts *layouts = data;
    int index = descriptor == job_descriptor(layouts->jobs[0]) ? 0 : 1;
    if (!job_advance(layouts->jobs[index]))
        return G_SOURCE_CONTINUE;
    layouts->watches[index] = 0;
    if (!layouts->watches[!index])
        present(layouts->canvas);
    return G_SOURCE_REMOVE;
}

static GridStyle style_for(const Canvas *canvas, Surface surface) {
    return (GridStyle){surface.width, surface.height < COMPACT_BELOW_ROWS || canvas->tight,
                       !glyphs_are_unicode(), canvas->tight};
}

bool canvas_suits(const Canvas *canvas, Surface surface) {
    GridStyle style = style_for(canvas, surface);
    return style.width == canvas->style.width && style.compact == canvas->style.compact;
}

CellSize canvas_estimate(const Canvas *canvas, const Scene *scene, Surface surface) {
    g_autoptr(Sketch) sketch = sketch_new(scene, style_for(canvas, surface));
    return sketch_size(sketch);
}

void canvas_show(Canvas *canvas, Scene **scenes, int count, Surface surface) {
    g_clear_pointer(&canvas->pending, layouts_free);
    Layouts *layouts = canvas->pending = g_new0(Layouts, 1);
    layouts->canvas = canvas;
    layouts->count = count;
    memcpy(layouts->scenes, scenes, sizeof(Scene *) * (size_t)count);
    canvas->style = style_for(canvas, surface);
    for (int i = 0; i < count; i++) {
        g_autoptr(GError) error = NULL;
        layouts->sketches[i] = sketch_new(scenes[i], canvas->style);
        layouts->jobs[i] = sketch_start_layout(layouts->sketches[i], &error);
        if (!layouts->jobs[i]) {
            give_up(canvas, error);
            return;
        }
        layouts->watches[i] = g_unix_fd_add(job_descriptor(layouts->jobs[i]), G_IO_IN | G_IO_HUP,
                                            on_readable, layouts);
    }
}

static Style style_of(const Grid *grid, const Cell *cell) {
    static const Style changes[] = {[CHANGE_ADDED] = STYLE_ADDED,
                                    [CHANGE_REMOVED] = STYLE_REMOVED,
                                    [CHANGE_MODIFIED] = STYLE_CHANGED};
    static const Style parts[] = {
        [PART_TITLE] = STYLE_OPERATOR,    [PART_NAME] = STYLE_PLAIN,
        [PART_TYPE] = STYLE_PLAIN,        [PART_DYNAMIC_TYPE] = STYLE_DYNAMIC,
        [PART_LAYOUT] = STYLE_LAYOUT,     [PART_WEIGHT] = STYLE_WEIGHT,
        [PART_ODD_WEIGHT] = STYLE_LAYOUT, [PART_STUB] = STYLE_NOTE,
        [PART_NOTE] = STYLE_FAINT,        [PART_CHANGED] = STYLE_CHANGED,
        [PART_READING] = STYLE_FAINT,
    };
    const Box *box = scene_box(grid->scene, cell->box);
    bool selected = grid->selected == (int)cell->box;
    if (box->shading.kind &&
        (cell->kind == CELL_TEXT ? cell->part == PART_READING : cell->kind == CELL_BORDER))
        return (box->shading.kind == SHADING_GROUP ? STYLE_GROUP : STYLE_SHADE) +
               box->shading.shade;
    if (cell->kind == CELL_TEXT && cell->part != PART_TITLE)
        return parts[cell->part];
    if (box->change != CHANGE_NONE && (cell->kind != CELL_WIRE || box->change != CHANGE_MODIFIED))
        return changes[box->change];
    if (cell->kind == CELL_TEXT)
        return selected ? STYLE_SELECTED : box->kind == BOX_FOLD ? STYLE_MODULE : STYLE_OPERATOR;
    if (selected)
        return STYLE_KEY;
    return cell->kind == CELL_WIRE ? STYLE_PLAIN : STYLE_FAINT;
}

static int settle(int offset, int size, int room) {
    return size <= room ? -(room - size) / 2 : CLAMP(offset, 0, size - room);
}

static void draw_notice(Surface surface, Style style, const char *text) {
    g_autoptr(GPtrArray) lines = lines_new();
    lines_add_text(lines, style, text, MAX(1, surface.width - 2), 0);
    for (guint i = 0; i < lines->len; i++) {
        const Line *line = lines->pdata[i];
        line_draw(line, surface, (surface.width - line->width) / 2, surface.height / 3 + (int)i);
    }
}

/* Says, in the bottom right corner, on which sides the picture goes on. */
static void draw_overflow(const Pane *pane) {
    Surface surface = pane->surface;
    const bool goes_on[] = {pane->x > 0, pane->y > 0, pane->y + surface.height < pane->grid->height,
                            pane->x + surface.width < pane->grid->width};
    static const Glyph arrows[] = {GLYPH_ARROW_LEFT, GLYPH_ARROW_UP, GLYPH_ARROW_DOWN,
                                   GLYPH_ARROW_RIGHT};
    g_autoptr(Line) line = line_new();
    for (size_t i = 0; i < G_N_ELEMENTS(arrows); i++)
        if (goes_on[i])
            line_addf(line, STYLE_NOTE, "%s%s", line->width ? "" : " more ", glyph(arrows[i]));
    line_draw(line, surface, surface.width - line->width, surface.height - 1);
}

void canvas_draw(Canvas *canvas, int index, Surface surface) {
    Pane *pane = &canvas->panes[index];
    const Grid *grid = pane->grid;
    pane->surface = surface;
    if (!grid) {
        if (canvas->pending || canvas->problem)
            draw_notice(surface, canvas->pending ? STYLE_FAINT : STYLE_ERROR,
                        canvas->pending ? "laying out" : canvas->problem);
        return;
    }
    pane->x = settle(pane->x, grid->width, surface.width);
    pane->y = MAX(-1, settle(pane->y, grid->height, surface.height));
    for (int y = 0; y < surface.height; y++)
        for (int x = 0; x < surface.width; x++) {
            const Cell *cell = grid_cell(grid, pane->x + x, pane->y + y);
            if (cell->kind != CELL_BLANK && *cell->text)
                surface_text(surface, x, y, style_of(grid, cell), cell->text);
        }
    draw_overflow(pane);
}

static int reveal(int offset, int room, int start, int size, int margin) {
    margin = CLAMP((room - size) / 2, 0, margin);
    return MIN(MAX(offset, start + size + margin - room), start - margin);
}

void pane_reveal(Pane *pane, Rect part) {
    pane->x = reveal(pane->x, pane->surface.width, part.x, part.width, MARGIN);
    pane->y = reveal(pane->y, pane->surface.height, part.y, part.height, MARGIN);
}

void pane_centre(Pane *pane, Rect part) {
    pane->x = part.x - MAX(0, pane->surface.width - part.width) / 2;
    pane->y = part.y -
              MAX(MIN(MARGIN, pane->surface.height / 5), (pane->surface.height - part.height) / 2);
}

void pane_scroll(Pane *pane, Move move) {
    int page = pane->surface.height, all = pane->grid ? pane->grid->height : 0;
    const int rows[] = {
        [MOVE_UP] = -SCROLL_ROWS, [MOVE_DOWN] = SCROLL_ROWS,  [MOVE_PAGE_UP] = -page,
        [MOVE_PAGE_DOWN] = page,  [MOVE_HALF_UP] = -page / 2, [MOVE_HALF_DOWN] = page / 2,
        [MOVE_FIRST] = -all,      [MOVE_LAST] = all};
    pane->y += rows[move];
    pane->x += move == MOVE_LEFT ? -SCROLL_COLUMNS : move == MOVE_RIGHT ? SCROLL_COLUMNS : 0;
}

int pane_box_at(const Pane *pane, int x, int y) {
    if (!pane->grid || !surface_contains(pane->surface, x, y))
        return -1;
    const Cell *cell =
        grid_cell(pane->grid, x - pane->surface.x + pane->x, y - pane->surface.y + pane->y);
    return cell->kind == CELL_BLANK || cell->kind == CELL_WIRE ? -1 : (int)cell->box;
}
