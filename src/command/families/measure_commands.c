/* Commands that ask the user's Python about the model, and move among the answers. */
#include "analysis/cost/cost.h"
#include "analysis/cost/precision.h"
#include "analysis/measure.h"
#include "base/file.h"
#include "base/intern.h"
#include "command/bridge/compare.h"
#include "command/bridge/lower.h"
#include "command/command.h"
#include "command/families/families.h"
#include "command/words.h"
#include "format/format.h"
#include "target/target.h"
#include <math.h>

enum { MOST_REASONS = 4 };

/* The words `KEY=VALUE` of a command line, with their paths expanded, and the other words. */
typedef struct {
    GHashTable *values; /* by key, each an array from the last given to a NULL */
    GPtrArray *plain;
} Words;

static void words_clear(Words *words) {
    g_hash_table_unref(words->values);
    g_ptr_array_unref(words->plain);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Words, words_clear)

static Words split_words(const Invocation *call, const char *const *keys) {
    Words words = {
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref),
        g_ptr_array_new_with_free_func(g_free)};
    for (int i = 0; i < call->argc; i++) {
        g_auto(GStrv) parts = g_strsplit(call->argv[i], "=", 2);
        if (!parts[0] || !parts[1] || !g_strv_contains(keys, parts[0])) {
            g_ptr_array_add(words.plain, words_expand_path(call->argv[i]));
            continue;
        }
        if (!g_hash_table_contains(words.values, parts[0])) {
            GPtrArray *values = g_ptr_array_new_with_free_func(g_free);
            g_ptr_array_add(values, NULL);
            g_hash_table_insert(words.values, g_strdup(parts[0]), values);
        }
        g_ptr_array_insert(g_hash_table_lookup(words.values, parts[0]), 0,
                           words_expand_path(parts[1]));
    }
    return words;
}

static char **all_values(const Words *words, const char *key) {
    const GPtrArray *values = g_hash_table_lookup(words->values, key);
    return values ? (char **)values->pdata : NULL;
}

static const char *last_value(const Words *words, const char *key) {
    return all_values(words, key) ? all_values(words, key)[0] : NULL;
}

/* A Python that was named once serves until another is. */
static Python python_of(const Words *words, const char *named) {
    static const char *remembered;
    named = named ? named : last_value(words, "python");
    remembered = named ? intern_text(named) : remembered;
    return (Python){remembered, all_values(words, "import")};
}

/* `:compare PYTHON` is the short way to say `python=PYTHON`. */
static bool names_python(const char *word) {
    static const char *const endings[] = {".pt2", ".pte", ".bpte", ".onnx"};
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++)
        if (file_has_ending(word, endings[i]))
            return false;
    g_autofree char *program = g_find_program_in_path(word);
    g_autofree char *name = g_path_get_basename(word);
    return program || g_str_has_prefix(name, "python");
}

static bool run_compare(const Invocation *call, GError **error) {
    Session *session = call->session;
    g_auto(Words) words =
        split_words(call, (const char *const[]){"python", "import", "inputs", "input", "rtol",
                                                "atol", "sqnr", NULL});
    const char *python = NULL, *path = NULL;
    for (guint i = 0; i < words.plain->len; i++) {
        const char **place = names_python(words.plain->pdata[i]) ? &python : &path;
        if (*place)
            return command_misused(call->command, error);
        *place = words.plain->pdata[i];
    }
    CompareOptions options = {python_of(&words, python),
                              last_value(&words, "rtol"),
                              last_value(&words, "atol"),
                              last_value(&words, "sqnr"),
                              all_values(&words, "inputs"),
                              all_values(&words, "input"),
                              .layers = true};
    g_autoptr(Model) other = path ? format_open(path, error) : NULL;
    if (path && !other)
        return false;
    g_autoptr(Comparison) comparison = other
                                           ? compare_models(session->model, other, &options, error)
                                           : compare_edits(session->model, &options, error);
    if (!comparison)
        return false;
    comparison_measure(comparison, session->model, other ? SIDE_BEFORE : SIDE_AFTER);
    g_autofree char *summary = comparison_summary(comparison);
    session_say(session, "%s", summary);
    return true;
}

/* What the last lowering for this target gave, or -1. */
static int earlier_partitions(const Model *model, const char *caption) {
    const Measure *measure = measure_find(model, MEASURE_PARTITION);
    if (!measure || !g_str_equal(measure->caption, caption))
        return -1;
    return isfinite(measure->most) ? (int)measure->most : 0;
}

static bool run_lower(const Invocation *call, GError **error) {
    Session *session = call->session;
    g_auto(Words) words = split_words(call, (const char *const[]){"python", "import", NULL});
    g_autoptr(GPtrArray) targets = g_ptr_array_new();
    const char *output = NULL;
    for (guint i = 0; i < words.plain->len; i++)
        if (file_has_ending(words.plain->pdata[i], ".pte"))
            output = words.plain->pdata[i];
        else
            g_ptr_array_add(targets, words.plain->pdata[i]);
    g_ptr_array_add(targets, NULL);
    if ((targets->len > 1 && !target_choose((char **)targets->pdata, session->model, error)) ||
        (output && !call->force && !session_may_write(session, output, "lower", error)))
        return false;
    Python python = python_of(&words, NULL);
    g_autoptr(Lowered) lowered = lower_model(session->model, &python, output, error);
    if (!lowered)
        return false;
    g_autofree char *summary =
        lowered_summary(lowered, earlier_partitions(session->model, lowered->caption));
    lowered_measure(lowered, session->model);
    if (lowered->culprit)
        session_jump(session, lowered->culprit);
    if (lowered->failure)
        return fail(error, "%s", summary);
    session_say(session, "%s%s%s", summary, output ? "; saved " : "", output ? output : "");
    g_autofree char *reasons = lowered_reasons(lowered);
    g_auto(GStrv) lines = g_strsplit(g_strchomp(reasons), "\n", -1);
    guint count = g_strv_length(lines);
    for (guint i = 0; i < count && i < MOST_REASONS; i++)
        session_say(session, "%s",
                    i + 1 < MOST_REASONS || count == MOST_REASONS ? lines[i]
                                                                  : "  :report has the rest");
    return true;
}

static const Measure *first_shown(const Model *model, GError **error) {
    const Measure *measure = measure_shown(model, 0);
    if (!measure)
        fail(error, "no measure is shown; :compare and :lower take some, and :measure shows them");
    return measure;
}

static bool run_flagged(const Invocation *call, GError **error) {
    Session *session = call->session;
    const char *which = call->argc ? call->argv[0] : "first";
    bool first = g_str_equal(which, "first"), back = g_str_equal(which, "previous");
    if (!first && !back && !g_str_equal(which, "next"))
        return command_misused(call->command, error);
    const Measure *measure = first_shown(session->model, error);
    if (!measure)
        return false;
    Node *node = measure_next_flagged(measure, first ? NULL : session->selected, back ? -1 : 1);
    if (!node)
        return fail(error, "no %snode stands out by its %s %s",
                    first  ? ""
                    : back ? "earlier "
                           : "later ",
                    measure_kind(measure->id)->name, measure->caption);
    session_jump(session, node);
    return true;
}

static bool run_report(const Invocation *call, GError **error) {
    const Measure *measure = first_shown(call->session->model, error);
    if (measure)
        session_say(call->session, "%s", measure->report ? measure->report : measure->caption);
    return measure;
}

static bool run_measure(const Invocation *call, GError **error) {
    Model *model = call->session->model;
    MeasureId ids[MEASURE_COUNT];
    int count = 0;
    g_autoptr(GString) taken = g_string_new(NULL);
    for (int i = 0; i < call->argc; i++)
        if (measure_named(call->argv[i]) == MEASURE_COST)
            cost_measure(call->session->selected->graph->program, COST_MACS);
        else if (measure_named(call->argv[i]) == MEASURE_PRECISION)
            precision_measure(model);
    for (MeasureId id = 0; id < MEASURE_COUNT; id++)
        if (measure_find(model, id))
            g_string_append_printf(taken, "%s, ", measure_kind(id)->name);
    if (!taken->len)
        return fail(
            error,
            "nothing has been measured; :compare, :lower, :profile and :measure cost do that");
    for (int i = 0; i < call->argc && !g_str_equal(call->argv[i], "none"); i++) {
        ids[count] = measure_named(call->argv[i]);
        if (ids[count] == MEASURE_COUNT || !measure_find(model, ids[count++]))
            return fail(error, "'%s' has not been measured (%snone)", call->argv[i], taken->str);
    }
    /* Alone, it turns to the next that was taken, and from the last to none. */
    const Measure *now = measure_shown(model, 0);
    for (MeasureId id = now ? now->id + 1 : 0; !call->argc && id < MEASURE_COUNT; id++)
        if (measure_find(model, id) && (count || measure_kind(id)->scale != SCALE_TEXT))
            ids[count++] = id;
    measures_show(model, count, ids);
    return true;
}

void measure_commands_register(void) {
    static const Command commands[] = {
        {"compare", "[FILE] [inputs=FILE] [rtol=X] [atol=X] [sqnr=DB] [python=PATH]",
         "Run the model against the one that was opened, or FILE, and show each node's error",
         run_compare, 0, -1, .complete = {COMPLETE_PATH, COMPLETE_PATH, COMPLETE_PATH}},
        {"lower", "[BACKEND] [OUT.pte] [python=PATH]",
         "Lower with your ExecuTorch, and show each node's partition or why it fell back",
         run_lower, 0, -1, .complete = {COMPLETE_TARGET, COMPLETE_PATH, COMPLETE_PATH}},
        {"flagged", "[first|next|previous]",
         "Go to a node where an error begins, or that fell back", run_flagged, 0, 1},
        {"report", "", "Show the full report of the measure that is shown", run_report},
        {"measure", "[NAME]...|none",
         "Choose the measures to show, such as sqnr, cost or precision", run_measure, 0,
         MEASURE_COUNT},
    };
    command_register(commands, G_N_ELEMENTS(commands));
}
