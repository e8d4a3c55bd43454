/* All that a user might do with a model that opened. */
#include "analysis/diff/diff.h"
#include "analysis/memory.h"
#include "analysis/statistics.h"
#include "check/check.h"
#include "draw/export.h"
#include "format/format.h"
#include "format/text/text.h"
#include "ir/verify.h"
#include "ops/propagate.h"
#include "parts.h"
#include "pass/runner.h"
#include "target/executorch/memory/overlap.h"

/* A weight with a stride of 0 has any number of elements, and reading them all is slow by right. */
enum { MOST_ELEMENTS_READ = 1 << 12, SAMPLED_PASSES = 3 };

static const char *const passes[] = {
    "dce",
    "replace-empty-with-full",
    "normalize-constant-dim-order",
    "canonicalize-strides",
    "legalize-dim-order",
    "grid-sampler-to-nhwc pad_channels",
    "detect-dynamic-dims max=64",
    "prune-empty-cat",
    "remove-noops",
    "cse",
    "fuse-permutes",
    "fold-constant-layouts",
    "fold-constants",
    "fold-shapes",
    "infer-shapes",
    "plan-memory",
    "plan-memory alignment=256",
    "move-weights to=ptd",
    "move-weights to=pte",
    "rename-method to=main",
    "drop-method name=forward",
};

void require_same_text(const Model *model, const char *wanted, const char *after) {
    g_autofree char *text = text_print(model);
    REQUIRE(g_str_equal(text, wanted), "the model differs after %s:\n%s\nIt should be:\n%s", after,
            text, wanted);
}

static void save_and_open(Model *model, const char *name) {
    g_autofree char *path = scratch_path(name);
    g_autoptr(GError) error = NULL;
    if (!format_save(model, path, &error)) {
        REQUIRE(error, "saving failed with no message");
        return;
    }
    g_autoptr(Model) saved = format_open(path, &error);
    REQUIRE(saved, "what was saved does not open: %s", error->message);
    /* The file does not say what a view shows, so the reader has to find the same again. */
    for (guint i = 0; g_str_equal(saved->format, "pte") && i < saved->programs->len; i++)
        REQUIRE(overlap_check(model_program(saved, i), &error), "the saved plan is wrong: %s",
                error->message);
}

static void save_natively(Model *model) {
    save_and_open(model, "saved");
}

void exercise_saving(Model *model) {
    save_natively(model);
    if (!g_str_equal(model->format, "text"))
        save_and_open(model, "saved.dsg");
}

static void look_at_value(const Value *value) {
    g_autoptr(GString) text = g_string_new(NULL);
    uint64_t bytes;
    type_append_layout(text, value->type, value_ranges(value));
    if (value->storage && type_bytes(value->type, value_ranges(value), &bytes) &&
        bytes <= MOST_ELEMENTS_READ)
        statistics_of_weight(value, &(Statistics){0}, NULL);
}

static void look_at_graphs(Model *model) {
    g_autoptr(GPtrArray) graphs = model_graphs(model);
    for (guint i = 0; i < graphs->len; i++) {
        g_array_unref(statistics_of_operators(graphs->pdata[i]));
        FOR_EACH_NODE(node, (Graph *)graphs->pdata[i])
            for (int r = 0; r < node->n_results; r++)
                look_at_value(node->results[r]);
    }
    for (guint i = 0; i < model->programs->len; i++)
        g_ptr_array_unref(memory_arenas(model_program(model, i)));
}

static void infer(Model *model) {
    guint mark = journal_begin(model);
    REQUIRE(propagate_all(model, PROPAGATE_FORGET, NULL), "inference failed");
    journal_rollback(model, mark);
}

static void check(Model *model) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) findings = check_run(model, &error);
    REQUIRE(findings || error, "check failed with no message");
}

static void draw(Model *model) {
    g_autofree char *path = scratch_path("drawing.dot"), *note = NULL;
    draw_scope_to_file(&(Scope){.model = model}, path, &note, NULL);
}

static void run_and_undo(Model *model, const char *spec) {
    g_autoptr(GError) error = NULL;
    g_autoptr(PassResult) result = pass_run(model, spec, &error);
    REQUIRE(result || error, "%s failed with no message", spec);
    if (!result || !result->step)
        return;
    REQUIRE(verify_model(model, &error), "%s broke the model: %s", spec, error->message);
    diff_free(diff_step(model, result->step, NULL));
    save_natively(model);
    history_go_to(model, 0);
}

bool exercise_file(const char *path, GBytes *input, Effort effort) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Model) model = format_open(path, &error);
    if (!model) {
        REQUIRE(error && g_str_has_prefix(error->message, path), "the refusal names no file");
        return false;
    }
    guint hash = g_bytes_hash(input);
    g_autofree char *original = text_print(model);
    look_at_graphs(model);
    infer(model);
    check(model);
    if (effort == EFFORT_ALL || hash % 7 == 0)
        draw(model);
    if (effort == EFFORT_ALL || hash % 3 == 0)
        exercise_saving(model);
    guint count = effort == EFFORT_ALL ? G_N_ELEMENTS(passes) : SAMPLED_PASSES;
    for (guint i = 0; i < count; i++)
        run_and_undo(model, passes[(hash / 21 + i) % G_N_ELEMENTS(passes)]);
    require_same_text(model, original, "inference, check, passes and undo");
    return true;
}
