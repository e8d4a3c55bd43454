#include "ui/parts/pager.h"

#include "ui/parts/list.h"

typedef struct {
    char *title;
    GPtrArray *lines, *wrapped;
    int width; /* that they are wrapped to */
} Pager;

static gint64 count(View *view) {
    const Pager *pager = view->state;
    return pager->wrapped->len;
}

static void render(View *view, Row row, Line *line) {
    const Pager *pager = view->state;
    line_append(line, pager->wrapped->pdata[row.index]);
}

static void wrap(Pager *pager, int width) {
    pager->width = width;
    g_ptr_array_set_size(pager->wrapped, 0);
    for (guint i = 0; i < pager->lines->len; i++)
        lines_add_wrapped(pager->wrapped, pager->lines->pdata[i], MAX(width - 2, 20), 4);
}

static void draw(View *view, Surface surface) {
    Pager *pager = view->state;
    if (pager->width != surface.width)
        wrap(pager, surface.width);
    list_draw(view->list, surface);
}

static void title(View *view, Line *line) {
    const Pager *pager = view->state;
    line_add(line, STYLE_PLAIN, pager->title);
}

static void close_pager(View *view) {
    Pager *pager = view->state;
    g_free(pager->title);
    g_ptr_array_unref(pager->lines);
    g_ptr_array_unref(pager->wrapped);
    g_free(pager);
}

/* The text may be about the model as it was. */
static bool refresh(View *view G_GNUC_UNUSED) {
    return false;
}

static const Hint hints[] = {
    {"scroll", {"move down", "move up"}}, {"search", {"search"}}, {"close", {"close"}}, {NULL}};
static const ViewType pager_view = {
    "pager", hints, .draw = draw, .title = title, .refresh = refresh, .close = close_pager};
static const ListType pager_list = {render, count, .no_cursor = true};

View *pager_open(Ui *ui, const char *name, GPtrArray *lines) {
    Pager *pager = g_new(Pager, 1);
    *pager = (Pager){g_strdup(name), lines, lines_new()};
    wrap(pager, 80);
    View *view = view_push(ui, &pager_view, pager);
    list_attach(view, &pager_list);
    return view;
}
