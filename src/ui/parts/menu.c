#include "ui/parts/menu.h"

#include "ui/parts/detail.h"
#include "ui/parts/list.h"
#include "ui/parts/places.h"
#include <string.h>

typedef enum { ENTRY_LABEL, ENTRY_CHOICE, ENTRY_ROW } EntryKind;

typedef struct {
    EntryKind kind;
    Line *line;
    void *choice;
    TableRow row;
} Entry;

static Entry *entry_at(const View *view, Row row) {
    const Menu *menu = view->state;
    return &g_array_index(menu->entries, Entry, row.index);
}

static Line *add(Menu *menu, Entry entry) {
    entry.line = line_new();
    g_array_append_val(menu->entries, entry);
    return entry.line;
}

Line *menu_add_label(Menu *menu) {
    return add(menu, (Entry){ENTRY_LABEL});
}

Line *menu_add_choice(Menu *menu, void *choice) {
    return add(menu, (Entry){ENTRY_CHOICE, .choice = choice});
}

Line *menu_add_row(Menu *menu, TableRow row) {
    columns_measure(&menu->columns, row.node, row.value, menu->measured);
    menu->columns.op = MAX(menu->columns.op, row.op ? (int)strlen(row.op) : 0);
    menu->columns.name = MAX(menu->columns.name, row.name ? (int)MIN(strlen(row.name), 40) : 0);
    return add(menu, (Entry){ENTRY_ROW, .row = row});
}

void menu_add_heading(Menu *menu, const char *format, ...) {
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    if (menu->entries->len)
        menu_add_label(menu);
    line_add(menu_add_label(menu), STYLE_HEADING, text);
}

void menu_start_here(Menu *menu) {
    menu->start = (gint64)menu->entries->len - 1;
}

static gint64 count(View *view) {
    const Menu *menu = view->state;
    return menu->entries->len;
}

static bool is_label(View *view, Row row) {
    return entry_at(view, row)->kind == ENTRY_LABEL;
}

static void render(View *view, Row row, Line *line) {
    const Menu *menu = view->state;
    const Entry *entry = entry_at(view, row);
    line_add(line, STYLE_PLAIN, entry->kind == ENTRY_CHOICE ? " " : "");
    line_append(line, entry->line);
    if (entry->kind != ENTRY_ROW)
        return;
    int room = view->list->scroll_x ? G_MAXSHORT : view->list->area.width - 1 - line->width;
    Columns columns = columns_fit(menu->columns, room);
    row_add(line, view->ui, &columns, &entry->row);
}

static void detail(View *view, Row row, GPtrArray *lines, int width) {
    const Entry *entry = entry_at(view, row);
    if (entry->kind == ENTRY_ROW)
        detail_add_brief(lines, view->ui, entry->row.node, entry->row.value, width);
}

static void moved(View *view, Row row) {
    const Entry *entry = entry_at(view, row);
    if (entry->kind == ENTRY_ROW && entry->row.node->live)
        view->session->selected = (Node *)entry->row.node;
}

static void title(View *view, Line *line) {
    const Menu *menu = view->state;
    line_add(line, STYLE_PLAIN, menu->title->len ? menu->title->str : menu->type->name);
}

static bool open_entry(View *view, GError **error) {
    Menu *menu = view->state;
    Row row;
    if (!list_cursor(view->list, &row))
        return true;
    const Entry *entry = entry_at(view, row);
    if (entry->kind == ENTRY_CHOICE)
        return menu->type->choose(menu, entry->choice, error);
    places_jump(view->ui, (Node *)entry->row.node);
    return true;
}

static void clear_entry(void *data) {
    line_free(((Entry *)data)->line);
}

static void menu_free(Menu *menu) {
    g_array_unref(menu->entries);
    g_hash_table_unref(menu->measured);
    g_string_free(menu->title, true);
    g_free(menu);
}

static void close_menu(View *view) {
    menu_free(view->state);
}

static bool fill(Menu *menu, GError **error) {
    g_array_set_size(menu->entries, 0);
    g_hash_table_remove_all(menu->measured);
    menu->columns = columns_new();
    menu->start = -1;
    return menu->graph->live && menu->type->fill(menu, error);
}

static void place_cursor(View *view) {
    const Menu *menu = view->state;
    Row row;
    if (menu->start >= 0)
        list_go_to(view->list, (Row){NULL, menu->start});
    if (list_cursor(view->list, &row) && view == view_top(view->ui))
        moved(view, row);
}

static bool refresh(View *view) {
    if (!fill(view->state, NULL))
        return false;
    place_cursor(view);
    return true;
}

static void resize(View *view) {
    Row row;
    bool has_cursor = list_cursor(view->list, &row);
    if (fill(view->state, NULL) && has_cursor)
        list_go_to(view->list, (Row){NULL, MIN(row.index, count(view) - 1)});
}

bool menu_open(Ui *ui, const MenuType *type, void *subject, GError **error) {
    static const Hint hints[] = {{"go there", {"open"}}, {"draw", {"draw"}},
                                 {"origin", {"origin"}}, {"search", {"search"}},
                                 {"close", {"close"}},   {NULL}};
    static const ListType lists[] = {
        {render, count, .is_label = is_label, .moved = moved},
        {render, count, .is_label = is_label, .moved = moved, .detail = detail}};
    Menu *menu = g_new(Menu, 1);
    *menu = (Menu){type, ui, ui->session->selected->graph, subject, g_string_new(NULL)};
    menu->view_type = (ViewType){type->name,         type->hints ? type->hints : hints,
                                 .title = title,     .refresh = refresh,
                                 .open = open_entry, .close = close_menu};
    menu->view_type.resize = type->fits_window ? resize : NULL;
    menu->entries = g_array_new(false, false, sizeof(Entry));
    menu->measured = g_hash_table_new(NULL, NULL);
    g_array_set_clear_func(menu->entries, clear_entry);
    if (!fill(menu, error)) {
        menu_free(menu);
        return false;
    }
    views_close_named(ui, type->name);
    View *view = view_push(ui, &menu->view_type, menu);
    view->return_to = ui->session->selected;
    list_attach(view, &lists[type->has_detail]);
    place_cursor(view);
    return true;
}
