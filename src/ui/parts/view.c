#include "ui/parts/view.h"

#include "analysis/measure.h"
#include <string.h>

enum { LOG_LINES = 5000 };

void ui_message(Ui *ui, Style style, const char *format, ...) {
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    g_strchomp(text);
    lines_add_text(ui->message, style, text, G_MAXINT, 0);
    if (ui->log->len > 2 * LOG_LINES)
        g_ptr_array_remove_range(ui->log, 0, ui->log->len - LOG_LINES);
    lines_add_text(ui->log, style, text, G_MAXINT, 0);
}

const char *ui_search_text(const Ui *ui) {
    return ui->highlight ? ui->search : NULL;
}

guint ui_serial(const Ui *ui) {
    return history_serial(ui->session->model);
}

View *view_push(Ui *ui, const ViewType *type, void *state) {
    View *view = g_new(View, 1);
    *view = (View){type,
                   ui,
                   ui->session,
                   state,
                   .serial = ui_serial(ui),
                   .measured = measures_revision(ui->session->model)};
    g_ptr_array_add(ui->views, view);
    return view;
}

void view_close(View *view) {
    g_ptr_array_remove(view->ui->views, view);
    if (view->type->close)
        view->type->close(view);
    g_free(view->list);
    g_free(view);
}

View *view_top(const Ui *ui) {
    return ui->views->pdata[ui->views->len - 1];
}

static View *views_find_named(const Ui *ui, const char *name) {
    for (guint i = ui->views->len; i-- > 0;) {
        View *view = ui->views->pdata[i];
        if (strcmp(view->type->name, name) == 0)
            return view;
    }
    return NULL;
}

View *view_find(const Ui *ui, const ViewType *type) {
    return views_find_named(ui, type->name);
}

void view_raise(View *view) {
    while (view_top(view->ui) != view)
        view_close(view_top(view->ui));
}

void views_close_all(Ui *ui) {
    while (ui->views->len > 0)
        view_close(view_top(ui));
}

void views_close_named(Ui *ui, const char *name) {
    View *view = views_find_named(ui, name);
    if (view)
        view_close(view);
}

static bool refresh(View *view) {
    guint serial = ui_serial(view->ui);
    guint measured = measures_revision(view->session->model);
    if (view->serial == serial && view->measured == measured)
        return true;
    view->serial = serial;
    view->measured = measured;
    return !view->type->refresh || view->type->refresh(view);
}

void views_refresh(Ui *ui) {
    if (ui->views->len == 0)
        ui->open_bottom(ui);
    /* Commands ask the listing about the selection, whatever covers it. */
    refresh(ui->views->pdata[0]);
    while (!refresh(view_top(ui)))
        view_close(view_top(ui));
    if (ui->views->len == 1)
        view_top(ui)->type->follow(view_top(ui));
}
