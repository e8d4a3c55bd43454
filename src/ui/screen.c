#include "ui/screen.h"

#include "analysis/measure.h"
#include "base/printable.h"
#include "target/target.h"
#include "ui/parts/keys.h"
#include "ui/parts/list.h"
#include "ui/parts/prompt.h"
#include "ui/parts/survey.h"
#include "ui/terminal/terminal.h"
#include "ui/views/review.h"

static void add_findings(const Ui *ui, Line *line) {
    for (int severity = SEVERITY_ERROR; severity >= SEVERITY_NOTE; severity--) {
        guint count = survey_count(ui->survey, severity);
        if (count)
            line_addf(line, STYLE_PLAIN, "%u %s%s  ", count, severity_name(severity),
                      plural(count));
    }
}

static void add_state(const Ui *ui, Line *line) {
    const Model *model = ui->session->model;
    if (ui->queue->len)
        line_addf(line, STYLE_PLAIN, "%u queued  ", ui->queue->len);
    if (history_length(model))
        line_addf(line, STYLE_PLAIN, "step %u of %u  ", history_position(model),
                  history_length(model));
    if (session_is_modified(ui->session))
        line_add(line, STYLE_PLAIN, "modified  ");
    if (model->read_only)
        line_add(line, STYLE_PLAIN, "read-only  ");
}

/* On a narrow screen the name is shortened, or gives way. */
static void add_target(const Ui *ui, Line *line, int room) {
    Target target = target_of(ui->session->selected->graph->program);
    g_autofree char *whole = target_name(&target);
    g_autoptr(GString) name = g_string_new(whole);
    if (line->width + (int)name->len + 3 > room)
        g_string_replace(name, "executorch-", "ET ", 1);
    if (line->width + (int)name->len + 3 <= room || ui->views->len == 1)
        line_addf(line, STYLE_PLAIN, "%s  ", name->str);
}

static void draw_title(Ui *ui, Surface bar) {
    g_autoptr(Line) left = line_new();
    g_autoptr(Line) right = line_new();
    View *view = view_top(ui);
    g_autofree char *file = g_path_get_basename(ui->session->model->path);
    line_addf(left, STYLE_PLAIN, " %s", file);
    line_cut(left, bar.width / 2);
    line_add(left, STYLE_PLAIN, "  ");
    if (view->type->title)
        view->type->title(view, left);
    if (ui->views->len == 1)
        add_findings(ui, right);
    add_state(ui, right);
    add_target(ui, right, bar.width - left->width);
    int start = bar.width - right->width + 1;
    if (start < bar.width / 4)
        line_clear(right);
    else
        line_cut(left, start - 1);
    line_pad(left, start);
    line_append(left, right);
    line_pad(left, bar.width);
    surface_text(bar, 0, 0, STYLE_BAR, left->text->str);
}

/* What waits for an answer stays on the screen, without taking the keys. */
static void add_notices(const Ui *ui, GPtrArray *lines, int width) {
    g_autoptr(GString) text = g_string_new(NULL);
    if (ui->file_changed) {
        g_autofree char *key = keys_describe(ui, "reopen");
        g_string_printf(text, "The file has changed on disk: %s reloads it.", key);
    } else if (ui->recoverable) {
        g_string_printf(text, "An earlier session left %u unsaved step%s: :recover replays %s.",
                        ui->recoverable, plural(ui->recoverable),
                        ui->recoverable == 1 ? "it" : "them");
    }
    lines_add_text(lines, STYLE_WARNING, text->str, width, 0);
    if (ui->review) {
        g_autoptr(Line) line = line_new();
        review_describe(ui, line);
        lines_add_wrapped(lines, line, width, 0);
    }
}

static guint message_room(void) {
    return (guint)MAX(terminal_surface().height / 4, 1);
}

/* It stops soon after there is more than fits. */
static GPtrArray *wrap_message(const Ui *ui) {
    GPtrArray *lines = lines_new();
    for (guint i = 0; i < ui->message->len && lines->len <= message_room(); i++)
        lines_add_wrapped(lines, ui->message->pdata[i], terminal_surface().width - 1, 2);
    return lines;
}

bool screen_message_fits(const Ui *ui) {
    g_autoptr(GPtrArray) lines = wrap_message(ui);
    return lines->len <= message_room();
}

static void add_message(Ui *ui, GPtrArray *lines) {
    GPtrArray *wrapped = wrap_message(ui);
    ui->message_rows = (int)MIN(wrapped->len, message_room());
    if (wrapped->len > message_room()) {
        g_ptr_array_set_size(wrapped, (int)MAX(message_room() - 1, 1));
        line_addf(lines_add(wrapped), STYLE_FAINT, "%s :messages has the rest",
                  glyph(GLYPH_ELLIPSIS));
    }
    g_ptr_array_extend_and_steal(lines, wrapped);
}

/* Returns the y of the first. */
static int draw_at_bottom(Surface surface, const GPtrArray *lines, int indent) {
    int top = surface.height - (int)lines->len;
    surface_fill(surface_part(surface, 0, top, surface.width, surface.height), STYLE_PLAIN, " ");
    for (guint i = 0; i < lines->len; i++)
        line_draw(lines->pdata[i], surface, indent, top + (int)i);
    return top;
}

void screen_draw(Ui *ui, bool show) {
    Surface screen = terminal_surface();
    Surface bottom = surface_part(screen, 0, screen.height - 1, screen.width, 1);
    Surface middle = surface_part(screen, 0, 1, screen.width, screen.height - 2);
    terminal_erase();
    survey_catch_up(ui->survey);
    draw_title(ui, surface_part(screen, 0, 0, screen.width, screen.height > 1));

    g_autoptr(GPtrArray) lines = lines_new();
    add_notices(ui, lines, screen.width - 1);
    add_message(ui, lines);
    /* Lines that come and go cover the pane or the last rows, so that the rest stays put. */
    int reserved = ui->review || ui->file_changed || ui->recoverable ? 1 : 0;
    Surface rest = surface_part(middle, 0, 0, middle.width, middle.height - reserved);
    View *view = view_top(ui);
    if (view->type->draw)
        view->type->draw(view, rest);
    else if (view->list)
        list_draw(view->list, rest);
    prompt_add_help(ui->prompt, lines, screen.width - 1);
    draw_at_bottom(middle, lines, 1);

    int cursor = -1;
    if (prompt_is_open(ui->prompt)) {
        cursor = prompt_draw(ui->prompt, bottom);
    } else {
        g_autoptr(Line) hints = line_new();
        if (ui->views->len == 1 && !ui->review && session_is_modified(ui->session))
            keys_add_hint(ui, hints, &(Hint){"save", {"write"}});
        const Measure *measure = measure_shown(ui->session->model, 0);
        if (measure && measure->n_flagged && ui->views->len == 1)
            keys_add_hint(ui, hints, &(Hint){"first,next *", {"flagged", "flagged next"}});
        keys_add_hints(ui, hints, keys_are_for_review(ui) ? review_hints : view->type->hints,
                       screen.width);
        line_draw(hints, bottom, 0, 0);
    }
    if (show)
        terminal_show(cursor, bottom.y);
}

void screen_interject(Style style, const char *text, bool with_cursor) {
    Surface screen = terminal_surface();
    g_autoptr(GPtrArray) lines = lines_new();
    lines_add_text(lines, style, text, screen.width - 1, 0);
    draw_at_bottom(screen, lines, 0);
    const Line *last = with_cursor && lines->len ? lines->pdata[lines->len - 1] : NULL;
    terminal_show(last ? MIN(last->width + 1, screen.width - 1) : -1, screen.height - 1);
}
