#include "ui/views/drawing/change_view.h"

#include "command/step_diff.h"
#include "draw/contrast.h"
#include "draw/export.h"
#include "ui/views/drawing/canvas.h"

enum { MAX_RADIUS = 6, MAX_UNASKED_RADIUS = 3, MAX_REMARKS = 4 };

typedef struct {
    Diff *diff;
    Model *other; /* that the view owns, or NULL */
    GPtrArray *changes;
    Likeness *likes; /* the pictures show the first of each kind */
    guint n_kinds;
    const char *stage; /* the one pass of a pipeline that it shows, or NULL */
    guint current;
    int radius;
    bool radius_is_set; /* by the user; else it is as large as fits */
    bool stale;
    int height; /* of the view, for which the radius and the style were chosen */
    Canvas canvas;
    bool as_text;
    char **lines; /* of the text; NULL until they are needed */
    int n_lines, top, text_rows;
} Review;

static const ViewType change_view_type, diff_view_type;

static const GPtrArray *current_change(const Review *review) {
    return review->changes->pdata[review->current];
}

static void make_text(Review *review) {
    if (review->lines)
        return;
    g_autofree char *changes = diff_text(review->diff, review->changes);
    g_autoptr(GString) text = g_string_new(changes);
    const GPtrArray *notes =
        review->diff->step && !review->stage ? review->diff->step->notes : NULL;
    for (guint i = 0; notes && i < notes->len; i++)
        g_string_append_printf(text, "  note: %s\n", (const char *)notes->pdata[i]);
    review->lines = g_strsplit(g_strchomp(text->str), "\n", -1);
    review->n_lines = (int)g_strv_length(review->lines);
}

static void scroll_text_to_change(Review *review) {
    make_text(review);
    guint seen = 0;
    review->top = 0;
    for (int i = 0; review->current > 0 && i < review->n_lines; i++)
        if (review->lines[i][0] == '@' && seen++ == review->current) {
            review->top = i;
            return;
        }
}

static void go_to_change(Review *review, guint index) {
    review->current = index;
    review->stale = true;
    if (review->as_text)
        scroll_text_to_change(review);
}

static void scroll_text(Review *review, Move move) {
    make_text(review);
    int page = MAX(1, review->text_rows), all = review->n_lines;
    const int rows[] = {[MOVE_UP] = -1,
                        [MOVE_DOWN] = 1,
                        [MOVE_PAGE_UP] = -page,
                        [MOVE_PAGE_DOWN] = page,
                        [MOVE_HALF_UP] = -page / 2,
                        [MOVE_HALF_DOWN] = page / 2,
                        [MOVE_FIRST] = -all,
                        [MOVE_LAST] = all - page / 2 - review->top};
    review->top = MAX(0, MIN(review->top + rows[move], all - 1));
    guint headings = 0;
    for (int i = 0; i <= review->top && i < all; i++)
        headings += review->lines[i][0] == '@';
    review->current = headings ? headings - 1 : 0;
    review->stale = true;
}

static Style style_of_line(const char *line) {
    switch (line[0]) {
    case '+':
        return STYLE_ADDED;
    case '-':
        return STYLE_REMOVED;
    case '~':
        return STYLE_CHANGED;
    case '@':
        return STYLE_HEADING;
    default:
        return STYLE_PLAIN;
    }
}

static void draw_text(Review *review, Surface surface) {
    make_text(review);
    review->text_rows = surface.height;
    g_autoptr(GPtrArray) rows = lines_new();
    for (int i = review->top; i < review->n_lines && (int)rows->len < surface.height; i++)
        lines_add_text(rows, style_of_line(review->lines[i]), review->lines[i],
                       MAX(1, surface.width - 1), 6);
    for (int y = 0; y < MIN((int)rows->len, surface.height); y++)
        line_draw(rows->pdata[y], surface, 1, y);
}

/* All the marked boxes, or the whole picture if it has none. */
static Rect marked_area(const Grid *grid) {
    int left = grid->width, top = grid->height, right = 0, bottom = 0;
    for (guint i = 0; i < grid->scene->boxes->len; i++) {
        Rect place = grid->places[i];
        if (scene_box(grid->scene, i)->change == CHANGE_NONE)
            continue;
        left = MIN(left, place.x);
        top = MIN(top, place.y);
        right = MAX(right, place.x + place.width);
        bottom = MAX(bottom, place.y + place.height);
    }
    return right ? (Rect){left, top, right - left, bottom - top}
                 : (Rect){0, 0, grid->width, grid->height};
}

static void add_count(Line *line, Style style, char sign, guint count) {
    if (count)
        line_addf(line, style, " %c%u", sign, count);
}

static void draw_heading(const Review *review, Side side, Surface surface) {
    const Diff *diff = review->diff;
    g_autoptr(Line) right = line_new();
    if (side == SIDE_BEFORE) {
        Likeness like = review->likes[review->current];
        line_addf(right, STYLE_PLAIN, " change %u of %u", like.kind + 1, review->n_kinds);
        if (like.count > 1)
            line_addf(right, STYLE_CHANGED, ", x %u", like.count);
    } else {
        add_count(right, STYLE_ADDED, '+', diff->added);
        add_count(right, STYLE_REMOVED, '-', diff->removed);
        add_count(right, STYLE_CHANGED, '~', diff->modified);
    }
    g_autofree char *name = contrast_heading(diff, side);
    g_autoptr(Line) left = line_new();
    line_addf(left, STYLE_HEADING, "%s", name);
    if (side == SIDE_AFTER && review->stage) {
        line_addf(left, STYLE_PLAIN, " %s", review->stage);
    } else if (side == SIDE_AFTER && diff->step) {
        const char *command = diff->step->command;
        bool is_pass = g_str_has_prefix(command, "pass ");
        command += is_pass ? strlen("pass ") : 0;
        line_addf(left, STYLE_PLAIN, " %.*s", (int)strcspn(command, is_pass ? " " : ""), command);
    }
    if (right->width > surface.width * 3 / 5)
        line_clear(right);
    int start = surface.width - right->width - !side;
    line_cut(left, start - 1);
    line_draw(right, surface, start, 0);
    line_draw(left, surface, 1, 0);
}

static CellSize larger_side(const Canvas *canvas, Scene *const *scenes, Surface pane) {
    CellSize before = canvas_estimate(canvas, scenes[SIDE_BEFORE], pane);
    CellSize after = canvas_estimate(canvas, scenes[SIDE_AFTER], pane);
    return (CellSize){MAX(before.columns, after.columns), MAX(before.rows, after.rows)};
}

static void ask_for_pictures(Review *review, Surface pane) {
    Scene *scenes[SIDE_COUNT];
    Canvas *canvas = &review->canvas;
    CellSize size;
    canvas->tight = false;
    if (!review->radius_is_set)
        review->radius = MAX_UNASKED_RADIUS;
    for (;; review->radius--) {
        contrast_scenes(review->diff, current_change(review), review->radius, scenes);
        size = larger_side(canvas, scenes, pane);
        if (review->radius_is_set || review->radius == 1 ||
            (size.columns <= pane.width && size.rows <= pane.height))
            break;
        scene_free(scenes[SIDE_BEFORE]);
        scene_free(scenes[SIDE_AFTER]);
    }
    canvas->tight = !review->radius_is_set && size.rows > pane.height;
    canvas_show(canvas, scenes, SIDE_COUNT, pane);
    review->stale = false;
}

static void draw_pictures(Review *review, Surface surface) {
    int half = MAX(0, surface.width - 1) / 2;
    Surface pictures[] = {surface_part(surface, 0, 1, half - 1, surface.height - 1),
                          surface_part(surface, half + 2, 1, half - 1, surface.height - 1)};
    Canvas *canvas = &review->canvas;
    if (review->stale || !canvas_suits(canvas, pictures[0]))
        ask_for_pictures(review, pictures[0]);
    for (Side side = 0; side < SIDE_COUNT; side++) {
        Pane *pane = &canvas->panes[side];
        pane->surface = pictures[side];
        if (canvas->fresh && pane->grid)
            pane_centre(pane, marked_area(pane->grid));
        canvas_draw(canvas, side, pictures[side]);
        if (pane->grid && pane->grid->scene->boxes->len == 0)
            surface_text(pictures[side], half / 2 - 6, 2, STYLE_FAINT, "nothing here");
        draw_heading(review, side,
                     surface_part(surface, side ? half + 1 : 0, 0,
                                  side ? surface.width - half - 1 : half, 1));
    }
    canvas->fresh = false;
    surface_fill(surface_part(surface, half, 0, 1, surface.height), STYLE_FAINT,
                 glyph_lines(LINE_UP | LINE_DOWN));
}

/* What belongs to no box: ranges, guards, the pass's notes, values that could not be read. */
static GPtrArray *remarks_of(const Review *review, guint limit) {
    const Diff *diff = review->diff;
    const GPtrArray *general = diff->general;
    const GPtrArray *notes = review->stage ? NULL
                             : diff->step  ? diff->step->notes
                                           : diff->unverified;

    guint total = general->len + (notes ? notes->len : 0);
    GPtrArray *lines = lines_new();
    for (guint i = 0; i < total && lines->len < limit; i++) {
        Line *line = lines_add(lines);
        g_autoptr(GString) text = g_string_new(NULL);
        if (lines->len == limit && i + 1 < total)
            line_addf(line, STYLE_FAINT, "(%u more in the text) ", total - i - 1);
        if (i < general->len) {
            difference_append(text, general->pdata[i]);
            line_addf(line, STYLE_CHANGED, "~ %s", text->str);
        } else {
            line_add(line, STYLE_NOTE, notes->pdata[i - general->len]);
        }
    }
    return lines;
}

static void draw(View *view, Surface surface) {
    Review *review = view->state;
    if (review->as_text) {
        draw_text(review, surface);
        return;
    }
    review->stale |= review->height != surface.height;
    review->height = surface.height;
    g_autoptr(GPtrArray) remarks =
        remarks_of(review, (guint)CLAMP(surface.height / 10, 1, MAX_REMARKS));
    int rows = MAX(0, surface.height - (int)remarks->len);
    int uncovered = MAX(0, surface.height - view->ui->message_rows);
    Surface body = surface_part(surface, 0, 0, surface.width, MIN(rows, uncovered));
    draw_pictures(review, body);
    for (guint i = 0; i < remarks->len; i++) {
        line_cut(remarks->pdata[i], surface.width - 1);
        line_draw(remarks->pdata[i], surface, 1, rows + (int)i);
    }
}

static void title(View *view, Line *line) {
    line_add(line, STYLE_BAR, view->type == &diff_view_type ? "diff" : "changes");
}

static bool refresh(G_GNUC_UNUSED View *view) {
    return false;
}

static void scroll(View *view, Move move) {
    Review *review = view->state;
    if (review->as_text)
        scroll_text(review, move);
    for (Side side = 0; !review->as_text && side < SIDE_COUNT; side++)
        pane_scroll(&review->canvas.panes[side], move);
}

/* A node of the session's model that is in the current change, or next to it. */
static Node *place_of_change(const View *view) {
    const Review *review = view->state;
    Side side = review->diff->models[SIDE_AFTER] == view->session->model ? SIDE_AFTER : SIDE_BEFORE;
    const GPtrArray *entries = current_change(review);
    for (guint i = 0; i < entries->len; i++) {
        Node *node = ((const DiffEntry *)entries->pdata[i])->nodes[side];
        if (node && node->live)
            return node;
    }
    const Grid *grid = review->canvas.panes[side].grid;
    Node *near = grid && grid->scene->boxes->len ? scene_box(grid->scene, 0)->node : NULL;
    return near && near->live ? near : NULL;
}

static bool open_in_listing(View *view, GError **error) {
    Node *node = ((Review *)view->state)->changes->len ? place_of_change(view) : NULL;
    if (!node)
        return fail(error, "nothing of this change is in the open model");
    session_jump(view->session, node);
    view_close(view);
    return true;
}

static void mouse(View *view, const Mouse *event) {
    if (event->action == MOUSE_WHEEL_UP || event->action == MOUSE_WHEEL_DOWN)
        scroll(view, event->action == MOUSE_WHEEL_UP ? MOVE_UP : MOVE_DOWN);
}

static bool change_mentions(const GPtrArray *entries, const char *text) {
    g_autoptr(Line) line = line_new();
    for (guint i = 0; i < entries->len; i++)
        for (Side side = 0; side < SIDE_COUNT; side++) {
            const Node *node = ((const DiffEntry *)entries->pdata[i])->nodes[side];
            if (node)
                line_addf(line, STYLE_PLAIN, "%s %s ", node_name(node), node->op);
        }
    return line_find(line, text, 0) >= 0;
}

static bool search(View *view, const char *text, int direction) {
    Review *review = view->state;
    guint count = review->changes->len;
    for (guint i = 0; i < count; i++) {
        guint ahead = direction < 0 ? count - 1 - i : i + (guint)direction;
        guint index = (review->current + ahead) % count;
        if (change_mentions(review->changes->pdata[index], text)) {
            go_to_change(review, index);
            return true;
        }
    }
    return false;
}

static void close_view(View *view) {
    Review *review = view->state;
    canvas_clear(&review->canvas);
    g_strfreev(review->lines);
    g_ptr_array_unref(review->changes);
    g_free(review->likes);
    diff_free(review->diff);
    g_clear_pointer(&review->other, model_free);
    g_free(review);
}

static const Hint change_hints[] = {
    {"next,previous", {"next-change", "previous-change"}},
    {"text", {"text-diff"}},
    {"undo", {"undo"}},
    {"close", {"close"}},
    {"export", {"prompt dot "}},
    {"scroll", {"move down", "move up"}},
    {"context", {"widen", "narrow"}},
    {"go there", {"open"}},
    {NULL},
};

static const Hint diff_hints[] = {
    {"next,previous", {"next-change", "previous-change"}},
    {"text", {"text-diff"}},
    {"close", {"close"}},
    {"export", {"prompt dot "}},
    {"scroll", {"move down", "move up"}},
    {"context", {"widen", "narrow"}},
    {"go there", {"open"}},
    {NULL},
};

static const ViewType change_view_type = {
    .name = "change",
    .hints = change_hints,
    .draw = draw,
    .title = title,
    .refresh = refresh,
    .move = scroll,
    .open = open_in_listing,
    .mouse = mouse,
    .search = search,
    .close = close_view,
};

static const ViewType diff_view_type = {
    .name = "diff",
    .hints = diff_hints,
    .draw = draw,
    .title = title,
    .refresh = refresh,
    .move = scroll,
    .open = open_in_listing,
    .mouse = mouse,
    .search = search,
    .close = close_view,
};

static View *open_review(Ui *ui, const ViewType *type, Diff *diff, Model *other) {
    Review *review = g_new(Review, 1);
    *review = (Review){diff, other, contrast_changes(diff), .radius = 1, .stale = true};
    review->likes = contrast_likenesses(diff, review->changes, &review->n_kinds);
    review->as_text = review->changes->len == 0;
    return view_push(ui, type, review);
}

View *change_view_open(Ui *ui, const Step *step, const RewriteSpan *span) {
    View *view =
        open_review(ui, &change_view_type, diff_step(ui->session->model, step, span), NULL);
    ((Review *)view->state)->stage = span ? span->stage.name : NULL;
    return view;
}

View *diff_view_open(Ui *ui, Diff *diff, Model *other) {
    return open_review(ui, &diff_view_type, diff, other);
}

bool view_shows_changes(const View *view) {
    return view->type == &change_view_type || view->type == &diff_view_type;
}

void change_view_leave(View *view) {
    if (view->type == &change_view_type && !view->ui->review && !open_in_listing(view, NULL))
        view_close(view);
}

void change_view_advance(View *view, int direction) {
    Review *review = view->state;
    guint count = review->changes->len, index = review->current;
    if (count == 0)
        return;
    do
        index = (index + (direction < 0 ? count - 1 : 1)) % count;
    while (!review->as_text && !review->likes[index].is_first);
    go_to_change(review, index);
}

void change_view_toggle_text(View *view) {
    Review *review = view->state;
    review->as_text = !review->as_text || review->changes->len == 0;
    if (review->as_text)
        scroll_text_to_change(review);
}

void change_view_widen(View *view, int steps) {
    Review *review = view->state;
    review->radius = CLAMP(review->radius + steps, 1, MAX_RADIUS);
    review->radius_is_set = true;
    review->stale = true;
}

bool change_view_export(View *view, const char *path, char **note, GError **error) {
    const Review *review = view->state;
    return draw_diff_to_file(review->diff, review->radius, path, note, error);
}
