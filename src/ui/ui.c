/* The event loop, which is the session's frontend. */
#include "ui/ui.h"

#include "base/progress.h"
#include "command/recipe.h"
#include "script/script.h"
#include "ui/parts/keys.h"
#include "ui/parts/list.h"
#include "ui/parts/pager.h"
#include "ui/parts/places.h"
#include "ui/parts/prompt.h"
#include "ui/parts/shell.h"
#include "ui/parts/survey.h"
#include "ui/screen.h"
#include "ui/terminal/terminal.h"
#include "ui/views/listing/listing.h"
#include "ui/views/review.h"
#include "ui/views/stages.h"
#include "ui/views/views.h"
#include <signal.h>
#include <string.h>

enum { SHORT_PAUSE_MS = 20, LONG_PAUSE_MS = 500, PROGRESS_CELLS = 20 };

void ui_register_commands(void) {
    general_commands_register();
    places_commands_register();
    listing_commands_register();
    overview_commands_register();
    partitions_commands_register();
    cost_commands_register();
    symbols_commands_register();
    values_commands_register();
    picker_commands_register();
    pipeline_commands_register();
    review_commands_register();
    history_commands_register();
    findings_commands_register();
    memory_commands_register();
    help_commands_register();
    drawing_commands_register();
}

static bool confirm(Session *session, const char *question) {
    const Ui *ui = session->frontend.data;
    g_autofree char *text = g_strdup_printf("%s (y/n) ", question);
    while (!ui->in_background && !terminal_end_signal()) {
        Event event;
        screen_interject(STYLE_WARNING, text, true);
        if (!terminal_read(&event)) {
            terminal_wait();
        } else if (event.kind == EVENT_KEY) {
            /* The letters of a command that is typed in answer must not run as keys. */
            if (g_str_equal(event.key, ":"))
                terminal_unread(&event);
            return g_ascii_strcasecmp(event.key, "y") == 0;
        }
    }
    return false;
}

static void step_done(Session *session, const Step *step) {
    Ui *ui = session->frontend.data;
    ui->new_step = step->serial;
}

static void model_replaced(Session *session) {
    Ui *ui = session->frontend.data;
    views_close_all(ui);
    review_forget(ui);
    places_clear(ui->places);
    survey_clear(ui->survey);
    ui->new_step = 0;
}

/* A hand edit shows in place, and so does a replayed recipe. A review shows its own rewrite. */
static void show_new_step(Ui *ui) {
    const Step *step = history_last(ui->session->model);
    if (!step || step->serial != ui->new_step || ui->review)
        return;
    const char *line = shell_step_line(step);
    if (g_str_has_prefix(line, "pass ") || g_str_has_prefix(line, "lua "))
        step_view_open(ui, step);
}

static bool is_command(const char *line, const char *name) {
    const Command *command = shell_command(line);
    return command && strcmp(command->name, name) == 0;
}

/* Runs a line that the user gave, and shows the outcome. */
static bool execute(Ui *ui, const char *line) {
    g_autoptr(GError) error = NULL;
    bool reopens = is_command(line, "reopen"), recovers = is_command(line, "recover");
    bool goes = is_command(line, "goto");
    bool replays = recovers || is_command(line, "source");
    const Command *command = shell_command(line);
    /* Any other command may have changed the rules. */
    if (command && !shell_owns(command))
        survey_doubt_findings(ui->survey);
    ui->new_step = 0;
    bool done = shell_run(ui, line, &error);
    if (error)
        ui_message(ui, STYLE_ERROR, "%s", error->message);
    terminal_forget_interrupt();
    review_check(ui);
    /* A picture can follow an edge, but only the neighbourhood can show any node. */
    ui->jumped = ui->jumped || (goes && done);
    if (ui->jumped &&
        (view_top(ui)->list || (goes && strcmp(view_top(ui)->type->name, "drawing") != 0)))
        view_raise(ui->views->pdata[0]);
    if (!replays)
        show_new_step(ui);
    if (reopens || recovers)
        ui->recoverable = recovery_waiting(ui->session);
    else if (ui->new_step)
        ui->recoverable = 0;
    ui->file_changed = session_file_changed(ui->session);
    views_refresh(ui);
    ui->jumped = false;
    return done;
}

static void show_progress(const char *label, uint64_t done, uint64_t total, void *data) {
    const Ui *ui = data;
    if (ui->in_background) {
        if (terminal_has_event())
            progress_interrupt();
        return;
    }
    g_autoptr(Line) line = line_new();
    line_addf(line, STYLE_PLAIN, " %s", label);
    line_cut(line, terminal_surface().width / 2);
    if (total > 0) {
        line_add(line, STYLE_PLAIN, "  [");
        int end = line->width + PROGRESS_CELLS;
        line_add_bar(line, (double)done, (double)total, PROGRESS_CELLS);
        line_pad(line, end);
        line_addf(line, STYLE_PLAIN, "] %.0f%%", 100.0 * (double)MIN(done, total) / (double)total);
    }
    line_add(line, STYLE_PLAIN, "  Ctrl-C stops");
    line_cut(line, terminal_surface().width - 1);
    screen_interject(STYLE_PLAIN, line->text->str, false);
}

static bool work_a_little(Ui *ui) {
    View *top = view_top(ui);
    /* An open search holds on to a place among the view's rows. */
    bool may_change = top->type->idle && !prompt_is_open(ui->prompt);
    return (may_change && top->type->idle(top)) || survey_work(ui->survey);
}

static gboolean on_pause(void *data) {
    Ui *ui = data;
    ui->in_background = true;
    bool more = work_a_little(ui);
    ui->in_background = false;
    if (!terminal_end_signal())
        progress_reset();
    ui->idle_source = more ? g_idle_add(on_pause, ui) : 0;
    return G_SOURCE_REMOVE;
}

static void await_pause(Ui *ui) {
    bool small = model_node_limit(ui->session->model) <= INSTANT_NODES;
    g_clear_handle_id(&ui->idle_source, g_source_remove);
    ui->idle_source = g_timeout_add(small ? SHORT_PAUSE_MS : LONG_PAUSE_MS, on_pause, ui);
}

static gboolean watch_file(void *data) {
    Ui *ui = data;
    ui->file_changed = session_file_changed(ui->session);
    return G_SOURCE_CONTINUE;
}

/* A step's notes stay below its drawing; any other long message gets a view. */
static void page_long_message(Ui *ui) {
    if (ui->new_step && ui->views->len > 1)
        return;
    if (screen_message_fits(ui) || ui->message->len < 2)
        return;
    views_close_named(ui, "pager");
    pager_open(ui, "message", ui->message);
    ui->message = lines_new();
}

static void press(Ui *ui, const char *key) {
    const char *command = keys_command(ui, key);
    if (command) {
        execute(ui, command);
    } else if (strcmp(key, ":") == 0) {
        /* Whatever the configuration has done, there is a way out. */
        prompt_open(ui->prompt, PROMPT_COMMAND, "");
    } else if (strcmp(key, "<C-c>") == 0) {
        g_autofree char *close = keys_describe(ui, "close");
        ui_message(ui, STYLE_PLAIN, "Nothing is running. %s closes a view, and :quit leaves.",
                   close);
    }
}

static void view_mouse(View *view, const Mouse *mouse) {
    if (view->type->mouse) {
        view->type->mouse(view, mouse);
    } else if (view->list) {
        list_mouse(view->list, mouse);
        if (mouse->action == MOUSE_DOUBLE_CLICK &&
            surface_contains(view->list->area, mouse->x, mouse->y))
            execute(view->ui, "open");
    }
}

static void press_at_prompt(Ui *ui, const char *key) {
    g_autofree char *line = prompt_press(ui->prompt, key);
    if (!line)
        return;
    /* So that progress and questions do not appear over the prompt's help. */
    screen_draw(ui, false);
    execute(ui, line);
}

static void handle(Ui *ui, const Event *event) {
    if (event->kind == EVENT_RESIZE) {
        for (guint i = 0; i < ui->views->len; i++) {
            View *view = ui->views->pdata[i];
            if (view->type->resize && view->serial == ui_serial(ui))
                view->type->resize(view);
        }
        return;
    }
    g_ptr_array_set_size(ui->message, 0);
    ui->new_step = 0;
    if (event->kind == EVENT_KEY && prompt_is_open(ui->prompt))
        press_at_prompt(ui, event->key);
    else if (event->kind == EVENT_KEY)
        press(ui, event->key);
    else if (!prompt_is_open(ui->prompt))
        view_mouse(view_top(ui), &event->mouse);
    views_refresh(ui);
    page_long_message(ui);
}

static bool goes_on(const Ui *ui) {
    return !ui->session->quit && !terminal_end_signal();
}

static void loop(Ui *ui) {
    guint file_watch = g_timeout_add_seconds(1, watch_file, ui);
    await_pause(ui);
    for (bool drawn = false; goes_on(ui);) {
        /* Keys that were typed ahead act on the views as drawn, though nobody sees them. */
        bool waiting = terminal_has_event();
        if (!waiting || !(drawn || prompt_is_open(ui->prompt)))
            screen_draw(ui, !waiting);
        Event event;
        drawn = !terminal_read(&event);
        if (!drawn) {
            handle(ui, &event);
            await_pause(ui);
        } else if (goes_on(ui)) {
            terminal_wait_and_dispatch();
            views_refresh(ui);
        }
    }
    g_source_remove(file_watch);
    g_clear_handle_id(&ui->idle_source, g_source_remove);
}

static void run_first_commands(Ui *ui, const char *const *commands) {
    g_autoptr(GError) error = NULL;
    if (!script_run_queued(ui->session, &error))
        ui_message(ui, STYLE_ERROR, "%s", error->message);
    views_refresh(ui);
    ui->jumped = false;
    if (!commands)
        return;
    for (bool done = true; done && *commands && goes_on(ui); commands++) {
        screen_draw(ui, false);
        done = execute(ui, *commands);
    }
    if (*commands)
        ui_message(ui, STYLE_WARNING, "So ':%s' and what follows it did not run.", *commands);
    page_long_message(ui);
}

static void start(Ui *ui, const char *const *commands, const GPtrArray *problems) {
    ui->views = g_ptr_array_new();
    ui->message = lines_new();
    ui->log = lines_new();
    ui->queue = g_ptr_array_new_with_free_func(g_free);
    ui->prompt = prompt_new(ui);
    ui->places = places_new();
    ui->survey = survey_new(ui);
    ui->recoverable = recovery_waiting(ui->session);
    ui->open_bottom = listing_open;
    ui->session->frontend =
        (Frontend){shell_say, confirm, step_done, places_leave, model_replaced, ui};
    views_refresh(ui);
    for (guint i = 0; problems && i < problems->len; i++)
        ui_message(ui, STYLE_ERROR, "%s", (const char *)problems->pdata[i]);
    const GPtrArray *notes = ui->session->model->notes;
    for (guint i = 0; i < notes->len; i++)
        ui_message(ui, STYLE_NOTE, "%s", (const char *)notes->pdata[i]);
    run_first_commands(ui, commands);
}

static void finish(Ui *ui) {
    views_close_all(ui);
    review_forget(ui);
    survey_free(ui->survey);
    places_free(ui->places);
    if (!terminal_end_signal())
        prompt_keep_history(ui->prompt);
    prompt_free(ui->prompt);
    g_ptr_array_unref(ui->queue);
    g_ptr_array_unref(ui->log);
    g_ptr_array_unref(ui->message);
    g_ptr_array_unref(ui->views);
    g_free(ui->search);
    session_free(ui->session);
}

bool ui_run(const char *path, const char *const *commands, const GPtrArray *problems,
            GError **error) {
    if (!terminal_start(error))
        return false;
    Ui ui = {0};
    progress_watch(show_progress, &ui);
    g_autofree char *opening = g_strconcat(" Opening ", path, NULL);
    screen_interject(STYLE_PLAIN, opening, false);
    ui.session = session_open(path, error);
    bool fine = ui.session != NULL;
    if (fine) {
        start(&ui, commands, problems);
        loop(&ui);
    }
    progress_watch(NULL, NULL);
    progress_reset();
    /* Before the terminal is touched again: a write to a dead connection may block. */
    if (fine && terminal_end_signal())
        fine = recovery_update(ui.session, error);
    terminal_stop();
    if (ui.session)
        finish(&ui);
    if (fine && terminal_end_signal()) {
        (void)signal(terminal_end_signal(), SIG_DFL);
        (void)raise(terminal_end_signal());
    }
    return fine;
}
