#include "ui/parts/list.h"

#include "base/progress.h"
#include <string.h>

enum {
    SIDE_PANE_FROM = 120, /* columns; on a narrower screen the pane goes below */
    PANE_FROM = 12,       /* rows */
    SCROLL_MARGIN = 2,
    SCROLL_COLUMNS = 8,
    WHEEL_ROWS = 3,
};

static bool step(List *list, Row *row, int direction) {
    if (list->type->step)
        return list->type->step(list->view, row, direction);
    gint64 index = row->index + direction;
    if (index < 0 || index >= list->type->count(list->view))
        return false;
    row->index = index;
    return true;
}

static bool end(List *list, Row *row, int direction) {
    if (list->type->end)
        return list->type->end(list->view, row, direction);
    gint64 count = list->type->count(list->view);
    if (count > 0)
        *row = (Row){NULL, direction > 0 ? count - 1 : 0};
    return count > 0;
}

/* Returns how many rows it went. */
static int walk(List *list, Row *row, int direction, int limit) {
    int gone = 0;
    while (gone < limit && step(list, row, direction))
        gone++;
    return gone;
}

static bool is_label(List *list, Row row) {
    return list->type->is_label && list->type->is_label(list->view, row);
}

static bool same_row(Row a, Row b) {
    return a.item == b.item && a.index == b.index;
}

/* Moves to the nearest row that is no label, this way if there is one. */
static bool leave_labels(List *list, Row *row, int direction) {
    for (int turns = 0; is_label(list, *row);)
        if (!step(list, row, direction)) {
            if (turns++)
                return false;
            direction = -direction;
        }
    return true;
}

List *list_attach(View *view, const ListType *type) {
    view->list = g_new(List, 1);
    *view->list = (List){type, view, .area = {0, 0, 80, 20}};
    list_rewind(view->list);
    return view->list;
}

void list_rewind(List *list) {
    list->placed = false;
    list->cursor_y = G_MAXINT / 2;
}

bool list_cursor(List *list, Row *row) {
    if (list->placed && list->type->count && list->cursor.index >= list->type->count(list->view))
        list->placed = end(list, &list->cursor, 1);
    if (!list->placed)
        list->placed = end(list, &list->cursor, -1);
    bool found = list->placed && leave_labels(list, &list->cursor, 1);
    *row = list->cursor;
    return found;
}

/* The first row on the screen. It settles cursor_y so that no space is wasted at either end. */
static Row top_row(List *list) {
    int height = MAX(list->area.height, 1);
    Row below = list->cursor, top = list->cursor;
    if (list->type->no_cursor) {
        walk(list, &top, -1, height - 1 - walk(list, &below, 1, height - 1));
        list->cursor_y = 0;
        return top;
    }
    int margin = MIN(SCROLL_MARGIN, (height - 1) / 2);
    int y = CLAMP(list->cursor_y, margin, height - 1 - margin);
    y = height - 1 - walk(list, &below, 1, height - 1 - y);
    list->cursor_y = walk(list, &top, -1, y);
    Row above = top;
    list->at_top = !step(list, &above, -1);
    return top;
}

/* Without a cursor the place is the top row, but for a match on the last page. */
static Row settle(List *list) {
    Row top = top_row(list);
    if (list->type->no_cursor)
        list->cursor = top;
    return top;
}

void list_go_to(List *list, Row row) {
    int y = list->area.height / 2;
    Row probe = row;
    for (int direction = -1; list->placed && direction <= 1; direction += 2, probe = row)
        for (int gone = 0; gone < list->area.height; gone++) {
            int candidate = list->cursor_y - direction * gone;
            if (same_row(probe, list->cursor) && candidate >= 0 && candidate < list->area.height)
                y = candidate;
            if (!step(list, &probe, direction))
                break;
        }
    list->cursor_y = list->placed ? y : list->cursor_y;
    list->cursor = row;
    list->placed = true;
}

static void highlight(Line *line, const char *needle) {
    size_t length = needle ? strlen(needle) : 0;
    for (int at = 0; length && (at = line_find(line, needle, at)) >= 0; at += (int)length)
        memset(line->styles->data + at, STYLE_MATCH, length);
}

/* The first column is the cursor's own, so that it shows on any terminal. */
static void draw_row(List *list, Row row, int y) {
    g_autoptr(Line) line = line_new();
    Surface text = surface_part(list->area, 1, y, list->area.width, 1);
    list->type->render(list->view, row, line);
    line_cut(line, list->scroll_x + text.width);
    if (y == list->cursor_y && !list->type->no_cursor && !is_label(list, row)) {
        line_pad(line, list->scroll_x + text.width + 1);
        memset(line->styles->data, STYLE_SELECTED, line->styles->len);
        surface_text(list->area, 0, y, STYLE_SELECTED, ">");
    }
    highlight(line, ui_search_text(list->view->ui));
    line_draw(line, text, -list->scroll_x, 0);
}

static void draw_detail(List *list, Surface pane, bool beside) {
    g_autoptr(GPtrArray) lines = lines_new();
    Surface text = surface_part(pane, beside ? 2 : 1, 0, pane.width, pane.height);
    list->type->detail(list->view, list->cursor, lines, text.width - 1);
    if (beside)
        surface_fill(surface_part(pane, 0, 0, 1, pane.height), STYLE_FAINT, glyph_lines(LINE_UP));
    else
        surface_fill(surface_part(pane, 1, 0, pane.width, 1), STYLE_FAINT, glyph_lines(LINE_LEFT));
    for (int y = 0; y < MIN((int)lines->len, text.height); y++) {
        Line *line = lines->pdata[y];
        line_cut(line, text.width - 1);
        line_add(line, STYLE_PLAIN, " ");
        line_draw(line, text, 0, y);
    }
    if ((int)lines->len > text.height)
        surface_text(text, text.width - 1, text.height - 1, STYLE_KEY, glyph(GLYPH_ARROW_DOWN));
}

/* Returns what is left for the rows. */
static Surface split_off_detail(List *list, Surface surface) {
    if (!list->type->detail || list->hide_detail || surface.height < PANE_FROM)
        return surface;
    if (surface.width >= SIDE_PANE_FROM) {
        int left = surface.width - MIN(surface.width * 7 / 20, 64);
        draw_detail(list, surface_part(surface, left, 0, surface.width, surface.height), true);
        return surface_part(surface, 0, 0, left - 1, surface.height);
    }
    /* The listing needs its rows most. Other panes hold prose, and take what the rows leave. */
    int top = surface.height - MIN(surface.height * (list->type->count ? 4 : 3) / 10, 14);
    if (list->type->count)
        top = (int)MIN(top, list->type->count(list->view) + (list->type->header ? 2 : 1));
    draw_detail(list, surface_part(surface, 0, top, surface.width, surface.height), false);
    return surface_part(surface, 0, 0, surface.width, top);
}

void list_draw(List *list, Surface surface) {
    Row row;
    if (list_cursor(list, &row))
        surface = split_off_detail(list, surface);
    int header_rows = list->type->header && list->placed && surface.height > 2;
    list->area = surface_part(surface, 0, header_rows, surface.width, surface.height);
    if (!list->placed) {
        surface_text(surface, 1, 0, STYLE_PLAIN, list->type->empty ? list->type->empty : "");
        return;
    }
    if (header_rows) {
        g_autoptr(Line) header = line_new();
        list->type->header(list->view, header);
        line_draw(header, surface_part(surface, 1, 0, surface.width, 1), -list->scroll_x, 0);
    }
    row = top_row(list);
    for (int y = 0; y < list->area.height; y++) {
        draw_row(list, row, y);
        if (!step(list, &row, 1))
            break;
    }
}

static void user_goes_to(List *list, Row row, int direction) {
    if (!leave_labels(list, &row, direction))
        return;
    list_go_to(list, row);
    if (list->type->moved)
        list->type->moved(list->view, row);
}

/* The rows move under the cursor, which keeps its place on the screen. */
static void scroll_by(List *list, int direction, int rows) {
    Row row = list->cursor;
    int y = list->cursor_y;
    walk(list, &row, direction, MAX(rows, 1));
    user_goes_to(list, row, direction);
    list->cursor_y = y;
}

static void move_by_one(List *list, int direction) {
    Row row = list->cursor;
    for (int gone = 1; step(list, &row, direction); gone++)
        if (!is_label(list, row)) {
            int y = list->cursor_y + direction * gone;
            user_goes_to(list, row, direction);
            list->cursor_y = y;
            return;
        }
    /* Only labels are left that way: show them. */
    list->cursor_y = direction < 0 ? list->area.height : 0;
}

static void move_to_end(List *list, int direction) {
    Row row;
    if (end(list, &row, direction))
        user_goes_to(list, row, -direction);
    list->cursor_y = direction < 0 ? list->area.height : 0;
}

void list_move(List *list, Move move) {
    Row row;
    if (!list_cursor(list, &row))
        return;
    settle(list);
    switch (move) {
    case MOVE_UP:
    case MOVE_DOWN:
        move_by_one(list, move == MOVE_UP ? -1 : 1);
        break;
    case MOVE_LEFT:
    case MOVE_RIGHT:
        list->scroll_x += move == MOVE_LEFT ? -SCROLL_COLUMNS : SCROLL_COLUMNS;
        list->scroll_x = MAX(list->scroll_x, 0);
        break;
    case MOVE_PAGE_UP:
    case MOVE_PAGE_DOWN:
        scroll_by(list, move == MOVE_PAGE_UP ? -1 : 1, list->area.height - 1);
        break;
    case MOVE_HALF_UP:
    case MOVE_HALF_DOWN:
        scroll_by(list, move == MOVE_HALF_UP ? -1 : 1, list->area.height / 2);
        break;
    case MOVE_FIRST:
    case MOVE_LAST:
        move_to_end(list, move == MOVE_FIRST ? -1 : 1);
        break;
    }
    settle(list);
}

void list_mouse(List *list, const Mouse *mouse) {
    Row row;
    if (!list_cursor(list, &row))
        return;
    row = settle(list);
    int y = mouse->y - list->area.y;
    if (mouse->action == MOUSE_WHEEL_UP || mouse->action == MOUSE_WHEEL_DOWN)
        scroll_by(list, mouse->action == MOUSE_WHEEL_UP ? -1 : 1, WHEEL_ROWS);
    else if (!list->type->no_cursor && surface_contains(list->area, mouse->x, mouse->y) &&
             walk(list, &row, 1, y) == y)
        user_goes_to(list, row, 1);
}

static bool row_matches(List *list, Row row, const char *text, Line *line) {
    line_clear(line);
    list->type->render(list->view, row, line);
    return !is_label(list, row) && line_find(line, text, 0) >= 0;
}

bool list_search(List *list, const char *text, int direction) {
    g_autoptr(Line) line = line_new();
    Row start, row;
    if (!list_cursor(list, &start))
        return false;
    if (direction == 0 && row_matches(list, start, text, line))
        return true;
    direction = direction < 0 ? -1 : 1;
    row = start;
    for (int wraps = 0; wraps < 2 && progress_report("Searching", 0, 0, NULL);) {
        if (!step(list, &row, direction)) {
            end(list, &row, -direction);
            wraps++;
        }
        if (row_matches(list, row, text, line)) {
            user_goes_to(list, row, direction);
            return true;
        }
        if (same_row(row, start))
            break;
    }
    return false;
}

void view_move(View *view, Move move) {
    if (view->type->move)
        view->type->move(view, move);
    else if (view->list)
        list_move(view->list, move);
}

bool view_search(View *view, const char *text, int direction) {
    if (view->type->search)
        return view->type->search(view, text, direction);
    return view->list && list_search(view->list, text, direction);
}
