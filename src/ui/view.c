#include "ui/list.h"
#include "ui/listing.h"
#include "ui/shell.h"
#include <string.h>

View *view_push(Ui *ui, const ViewType *type, void *state) {
    View *view = g_new(View, 1);
    *view = (View){type, ui, ui->session, state, .serial = shell_serial(ui)};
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
    guint serial = shell_serial(view->ui);
    if (view->serial == serial)
        return true;
    view->serial = serial;
    return !view->type->refresh || view->type->refresh(view);
}

void views_refresh(Ui *ui) {
    if (ui->views->len == 0)
        listing_open(ui);
    /* Commands ask the listing about the selection, whatever covers it. */
    refresh(ui->views->pdata[0]);
    while (!refresh(view_top(ui)))
        view_close(view_top(ui));
    if (ui->views->len == 1)
        listing_follow(ui);
}

void view_draw(View *view, Surface surface) {
    if (view->type->draw)
        view->type->draw(view, surface);
    else if (view->list)
        list_draw(view->list, surface);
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

void view_mouse(View *view, const Mouse *mouse) {
    if (view->type->mouse) {
        view->type->mouse(view, mouse);
    } else if (view->list) {
        list_mouse(view->list, mouse);
        if (mouse->action == MOUSE_DOUBLE_CLICK &&
            surface_contains(view->list->area, mouse->x, mouse->y))
            shell_execute(view->ui, "open");
    }
}
