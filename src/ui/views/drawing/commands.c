/* The commands of the views that show pictures. */
#include "command/families/draw_commands.h"
#include "draw/export.h"
#include "ui/parts/shell.h"
#include "ui/views/drawing/change_view.h"
#include "ui/views/drawing/drawing_view.h"
#include "ui/views/views.h"

/* The view in front, if it is a drawing or shows changes, as asked. */
static View *front_view(const Invocation *call, bool drawing, bool changes, GError **error) {
    Ui *ui = ui_of(call, error);
    View *view = ui ? view_top(ui) : NULL;
    if (!view || (drawing && view->type == &drawing_view_type) ||
        (changes && view_shows_changes(view)))
        return view;
    fail(error, ":%s works in %s", call->command->name,
         drawing ? "a drawing, which :draw opens" : "the view of a step's changes, or of :diff");
    return NULL;
}

static bool run_draw(const Invocation *call, GError **error) {
    Ui *ui = ui_of(call, error);
    if (!ui)
        return false;
    bool in_drawing = view_top(ui)->type == &drawing_view_type;
    change_view_leave(view_top(ui));
    View *view = view_find(ui, &drawing_view_type);
    if (!view)
        drawing_view_open(ui);
    else if (in_drawing)
        view_close(view);
    else
        view_raise(view);
    return true;
}

static bool widen_by(const Invocation *call, int steps, GError **error) {
    View *view = front_view(call, true, true, error);
    if (view && view_shows_changes(view))
        change_view_widen(view, steps);
    else if (view)
        drawing_view_widen(view, steps);
    return view != NULL;
}

static bool run_widen(const Invocation *call, GError **error) {
    return widen_by(call, 1, error);
}

static bool run_narrow(const Invocation *call, GError **error) {
    return widen_by(call, -1, error);
}

static bool run_pan(const Invocation *call, GError **error) {
    static const char *const words[] = {
        [MOVE_UP] = "up", [MOVE_DOWN] = "down", [MOVE_LEFT] = "left", [MOVE_RIGHT] = "right"};
    View *view = front_view(call, true, true, error);
    for (Move move = 0; view && move < G_N_ELEMENTS(words); move++) {
        if (g_ascii_strcasecmp(call->argv[0], words[move]) != 0)
            continue;
        if (view_shows_changes(view))
            view->type->move(view, move);
        else
            drawing_view_pan(view, move);
        return true;
    }
    return view && fail(error, ":pan takes up, down, left or right");
}

static bool toggle_in_drawing(const Invocation *call, void (*toggle)(View *view), GError **error) {
    Ui *ui = ui_of(call, error);
    if (!ui)
        return false;
    View *view = view_find(ui, &drawing_view_type);
    if (view)
        view_raise(view);
    toggle(view ? view : drawing_view_open(ui));
    return true;
}

static bool run_overview(const Invocation *call, GError **error) {
    return toggle_in_drawing(call, drawing_view_toggle_overview, error);
}

static bool run_architecture(const Invocation *call, GError **error) {
    return toggle_in_drawing(call, drawing_view_toggle_abridged, error);
}

static bool run_close_module(const Invocation *call, GError **error) {
    View *view = front_view(call, true, false, error);
    return view && drawing_view_fold(view, error);
}

static bool advance_by(const Invocation *call, int direction, GError **error) {
    View *view = front_view(call, false, true, error);
    if (view)
        change_view_advance(view, direction);
    return view != NULL;
}

static bool run_next_change(const Invocation *call, GError **error) {
    return advance_by(call, 1, error);
}

static bool run_previous_change(const Invocation *call, GError **error) {
    return advance_by(call, -1, error);
}

static bool run_text_diff(const Invocation *call, GError **error) {
    View *view = front_view(call, false, true, error);
    if (view)
        change_view_toggle_text(view);
    return view != NULL;
}

static bool export_view(const Invocation *call, const char *path, bool *drawn, char **note,
                        GError **error) {
    View *view = front_view(call, true, true, NULL);
    *drawn = view != NULL;
    if (view && view_shows_changes(view))
        return change_view_export(view, path, note, error);
    return !view || draw_scope_to_file(drawing_view_scope(view), path, note, error);
}

static bool show_diff(const Invocation *call, Diff *diff, Model *other) {
    Ui *ui = ui_of(call, NULL);
    return ui && diff_view_open(ui, diff, other);
}

void drawing_commands_register(void) {
    static const Command commands[] = {
        {"draw", "", "Switch between listing and drawing", run_draw},
        {"architecture", "",
         "Draw the whole graph on a page, with repeated blocks once, or go back", run_architecture},
        {"overview", "", "Draw the whole graph with its modules closed, or go back", run_overview},
        {"close-module", "", "Close the module around the selected box", run_close_module},
        {"widen", "", "Draw more of the neighbourhood", run_widen},
        {"narrow", "", "Draw less of the neighbourhood", run_narrow},
        {"pan", "up|down|left|right", "Scroll a drawing", run_pan, 1, 1},
        {"next-change", "", "Show the next change", run_next_change},
        {"previous-change", "", "Show the previous change", run_previous_change},
        {"text-diff", "", "Switch between changes drawn and as text", run_text_diff},
    };
    static const DrawingScreen screen = {export_view, show_diff};
    command_register(commands, G_N_ELEMENTS(commands));
    draw_commands_use_screen(&screen);
}
