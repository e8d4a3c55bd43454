#include "ui/views/review.h"

#include "pass/runner.h"
#include "ui/parts/shell.h"
#include "ui/views/drawing/change_view.h"
#include "ui/views/picker.h"
#include "ui/views/views.h"

typedef struct Review {
    char *spec;
    GString *skipped; /* "2,5" */
    guint n_skipped;
    guint number; /* of the rewrite in question, which is applied */
    const Node *site;
    const char *stage; /* the pass of a pipeline that it consists of, or NULL */
    guint base;        /* the history's position before the pass */
    guint serial;      /* of the step that shows it */
} Review;

const Hint review_hints[] = {{"accept", {"accept"}},
                             {"skip", {"skip"}},
                             {"accept the rest", {"accept-all"}},
                             {"stop", {"stop"}},
                             {NULL}};

void review_forget(Ui *ui) {
    if (!ui->review)
        return;
    g_free(ui->review->spec);
    g_string_free(ui->review->skipped, true);
    g_clear_pointer(&ui->review, g_free);
}

void review_check(Ui *ui) {
    if (ui->review && ui->review->serial != ui_serial(ui))
        review_forget(ui);
}

void review_describe(const Ui *ui, Line *line) {
    const Review *review = ui->review;
    line_addf(line, STYLE_WARNING, "%s %u of %s", review->stage ? "Pass" : "Rewrite",
              review->number, review->spec);
    if (review->stage)
        line_addf(line, STYLE_WARNING, ": %s", review->stage);
    if (review->site)
        line_addf(line, STYLE_WARNING, ", at %s", node_name(review->site));
    line_addf(line, STYLE_PLAIN, "  %u accepted, %u skipped",
              review->number - 1 - review->n_skipped, review->n_skipped);
}

/* `last` is G_MAXUINT for no limit. */
static char *spec_up_to(const Review *review, guint last) {
    GString *spec = g_string_new(review->spec);
    if (review->n_skipped)
        g_string_append_printf(spec, " skip_rewrites=%s", review->skipped->str);
    if (last != G_MAXUINT)
        g_string_append_printf(spec, " max_rewrites=%u", last);
    return g_string_free(spec, false);
}

static void go_to(Ui *ui, guint position) {
    history_go_to(ui->session->model, position);
    session_repair_selection(ui->session);
}

/* A pass that fails leaves the steps that can be redone, so the last question can be put again. */
static bool keep_up_to(Ui *ui, guint last, GError **error) {
    const Review *review = ui->review;
    guint position = history_position(ui->session->model);
    go_to(ui, review->base);
    g_autofree char *spec = spec_up_to(review, last);
    g_autofree char *line = g_strconcat("pass ", spec, NULL);
    if (last != G_MAXUINT && last == review->n_skipped) {
        ui_message(ui, STYLE_PLAIN, "No rewrite was accepted, and nothing has changed.");
    } else if (!command_run(ui->session, line, error)) {
        go_to(ui, position);
        return false;
    }
    review_forget(ui);
    return true;
}

static const RewriteSpan *find_span(const Step *step, guint number) {
    for (guint i = step ? step->rewrites->len : 0; i-- > 0;)
        if (g_array_index(step->rewrites, RewriteSpan, i).number == number)
            return &g_array_index(step->rewrites, RewriteSpan, i);
    return NULL;
}

static bool ask_next(Ui *ui, GError **error) {
    Review *review = ui->review;
    Model *model = ui->session->model;
    for (guint number = review->number + 1;; number++) {
        guint position = history_position(model);
        go_to(ui, review->base);
        g_autofree char *spec = spec_up_to(review, number);
        g_autoptr(PassResult) result = pass_run(model, spec, error);
        session_repair_selection(ui->session);
        if (!result) {
            go_to(ui, position);
            return false;
        }
        if (result->n_rewrites < number)
            return keep_up_to(ui, G_MAXUINT, error);
        const RewriteSpan *span = find_span(result->step, number);
        if (span) {
            review->number = number;
            review->site = span->site;
            review->stage = span->stage.name;
            review->serial = ui_serial(ui);
            views_refresh(ui);
            change_view_open(ui, result->step, span);
            return true;
        }
    }
}

static bool run_step(Ui *ui, const Invocation *call, GError **error) {
    const char *spec = call->argc ? call->text : picker_current(ui);
    bool queued = !spec && ui->queue->len > 0;
    if (ui->review)
        return fail(error, "%s is still being stepped through: :stop ends that", ui->review->spec);
    if (!spec && !queued)
        return fail(error, "name the pass to step through, or queue one: :passes lists them");
    ui->review = g_new(Review, 1);
    *ui->review = (Review){g_strdup(queued ? ui->queue->pdata[0] : spec), g_string_new(NULL),
                           .base = history_position(ui->session->model)};
    if (!ask_next(ui, error)) {
        review_forget(ui);
        return false;
    }
    if (queued)
        g_ptr_array_remove_index(ui->queue, 0);
    return true;
}

static bool check_reviewing(const Ui *ui, GError **error) {
    return ui->review || fail(error, "no pass is being stepped through: :step PASS starts that");
}

static bool run_accept(Ui *ui, const Invocation *call G_GNUC_UNUSED, GError **error) {
    return check_reviewing(ui, error) && ask_next(ui, error);
}

static bool run_skip(Ui *ui, const Invocation *call G_GNUC_UNUSED, GError **error) {
    if (!check_reviewing(ui, error))
        return false;
    Review *review = ui->review;
    size_t length = review->skipped->len;
    g_string_append_printf(review->skipped, "%s%u", length ? "," : "", review->number);
    review->n_skipped++;
    if (ask_next(ui, error))
        return true;
    g_string_truncate(review->skipped, length);
    review->n_skipped--;
    return false;
}

static bool run_accept_all(Ui *ui, const Invocation *call G_GNUC_UNUSED, GError **error) {
    return check_reviewing(ui, error) && keep_up_to(ui, G_MAXUINT, error);
}

static bool run_stop(Ui *ui, const Invocation *call G_GNUC_UNUSED, GError **error) {
    return check_reviewing(ui, error) && keep_up_to(ui, ui->review->number - 1, error);
}

void review_commands_register(void) {
    static UiCommand commands[] = {
        {run_step,
         {"step", "[PASS]", "Step through a pass, or the next queued one, a rewrite at a time",
          .max_args = -1, .complete = {COMPLETE_PASS, COMPLETE_PASS, COMPLETE_PASS}}},
        {run_accept, {"accept", "", "Keep the rewrite in question, and show the next"}},
        {run_skip, {"skip", "", "Leave out the rewrite in question, and show the next"}},
        {run_accept_all, {"accept-all", "", "Keep the rewrite in question, and all later ones"}},
        {run_stop, {"stop", "", "Keep only the rewrites that were accepted so far"}},
        {NULL},
    };
    shell_register(commands);
}
