#include "ir/journal.h"

#include "ir/changes.h"
#include "ir/internal.h"

struct Journal {
    GArray *pending;
    int depth;
    GPtrArray *steps;
    guint position, last_serial;
    uint64_t revision;
};

static void step_free(void *data) {
    Step *step = data;
    g_free(step->command);
    g_array_unref(step->edits);
    g_array_unref(step->rewrites);
    g_ptr_array_unref(step->notes);
    g_free(step);
}

static GArray *new_edits(void) {
    return g_array_new(FALSE, FALSE, sizeof(Edit));
}

Journal *journal_new(void) {
    Journal *journal = g_new0(Journal, 1);
    journal->pending = new_edits();
    journal->steps = g_ptr_array_new_with_free_func(step_free);
    return journal;
}

void journal_free(Journal *journal) {
    g_array_unref(journal->pending);
    g_ptr_array_unref(journal->steps);
    g_free(journal);
}

void journal_apply(Model *model, Edit edit) {
    Journal *journal = model->journal;
    g_assert(journal->depth > 0 || model->loading);
    replay_edit(&edit, journal->depth > 0);
    journal->revision++;
    if (journal->depth > 0)
        g_array_append_val(journal->pending, edit);
}

static void seek(Journal *journal, GArray *edits, guint from, guint to) {
    journal->revision += from != to;
    for (; from < to; from++)
        replay_edit(&g_array_index(edits, Edit, from), 1);
    for (; from > to; from--)
        replay_edit(&g_array_index(edits, Edit, from - 1), -1);
}

guint journal_begin(Model *model) {
    model->journal->depth++;
    return model->journal->pending->len;
}

void journal_rollback(Model *model, guint mark) {
    Journal *journal = model->journal;
    seek(journal, journal->pending, journal->pending->len, mark);
    g_array_set_size(journal->pending, mark);
    journal->depth--;
}

Step *journal_commit(Model *model, const char *command) {
    Journal *journal = model->journal;
    if (--journal->depth > 0 || journal->pending->len == 0)
        return NULL;
    g_autoptr(Changes) changes = changes_new(journal->pending, 0, journal->pending->len);
    Step *step = g_new0(Step, 1);
    *step = (Step){.serial = ++journal->last_serial,
                   .command = g_strdup(command),
                   .edits = journal->pending,
                   .rewrites = g_array_new(FALSE, FALSE, sizeof(RewriteSpan)),
                   .notes = g_ptr_array_new_with_free_func(g_free),
                   .added = changes->added->len,
                   .removed = changes->removed->len,
                   .modified = changes->modified->len};
    journal->pending = new_edits();
    g_ptr_array_set_size(journal->steps, (int)journal->position++);
    g_ptr_array_add(journal->steps, step);
    return step;
}

bool journal_is_open(const Model *model) {
    return model->journal->depth > 0;
}

const GArray *journal_pending(const Model *model) {
    return model->journal->pending;
}

guint history_length(const Model *model) {
    return model->journal->steps->len;
}

guint history_position(const Model *model) {
    return model->journal->position;
}

Step *history_step(const Model *model, guint index) {
    return index < history_length(model) ? model->journal->steps->pdata[index] : NULL;
}

Step *history_last(const Model *model) {
    return history_position(model) > 0 ? history_step(model, history_position(model) - 1) : NULL;
}

void history_go_to(Model *model, guint position) {
    Journal *journal = model->journal;
    g_assert(journal->depth == 0);
    while (journal->position > position) {
        const Step *step = history_step(model, --journal->position);
        step_seek(model, step, step->edits->len, 0);
    }
    while (journal->position < MIN(position, history_length(model))) {
        const Step *step = history_step(model, journal->position++);
        step_seek(model, step, 0, step->edits->len);
    }
}

uint64_t history_revision(const Model *model) {
    return model->journal->revision;
}

void step_seek(Model *model, const Step *step, guint from, guint to) {
    seek(model->journal, step->edits, from, to);
}

guint history_serial(const Model *model) {
    const Step *last = history_last(model);
    return last ? last->serial : 0;
}
