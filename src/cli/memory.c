#include "base/printable.h"
#include "cli/cli.h"
#include "cli/json.h"
#include "cli/table.h"
#include "draw/memory_chart.h"
#include "ops/runtime.h"
#include "pass/runner.h"

#include <inttypes.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { CHART_HEIGHT = 14, MOST_ROWS = 12 };

static char **specs, *output, *earlier;

static const GOptionEntry options[] = {
    {"pass", 'p', 0, G_OPTION_ARG_FILENAME_ARRAY, &specs,
     "Apply a pass, and show before and after; may be repeated. Nothing is saved", "PASS"},
    {"before", 0, 0, G_OPTION_ARG_FILENAME, &earlier, "Show this file as before", "FILE"},
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
     "Draw the charts in a .svg, .png or .pdf file", "OUT"},
    {NULL},
};

static void write_json(const ArenaPair *pair) {
    const Arena *arena = pair->after;

    json_begin_object(NULL);
    json_string("graph", pair->graph);
    json_sym("arena", arena->id == NO_ARENA ? NULL : sym_int(arena->id));
    json_sym("bytes",
             arena->id == NO_ARENA && arena->n_unknown ? NULL : sym_int((int64_t)arena->size));
    json_int("lower_bound", (int64_t)arena->peak);
    json_begin_array("peak");
    for (guint i = 0; i < arena->at_peak->len; i++)
        json_string(NULL, g_array_index(arena->at_peak, Block, i).value->name);
    json_end_array();
    json_string("peak_at", arena->peak_time ? node_name(arena->peak_node) : NULL);
    json_int("unknown_sizes", arena->n_unknown);
    if (pair->before)
        json_int("bytes_before", (int64_t)pair->before->size);
    json_end_object();
}

static void print_ink(Ink ink, const char *text, void *line) {
    g_string_append(line, text);
    if (ink == INK_NEW_LINE) {
        cli_line("%s", g_strchomp(((GString *)line)->str));
        g_string_truncate(line, 0);
    }
}

static void print_chart(const char *when, const char *graph, const Arena *arena, uint64_t top) {
    g_autofree char *caption = memory_chart_caption(arena);
    g_autoptr(GString) line = g_string_new(NULL);
    struct winsize window = {0};
    int width =
        ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col ? window.ws_col : 80;

    cli_line("%s%s, %s", when, graph, caption);
    if (!output && arena->peak)
        memory_chart_write(
            arena, top, &(ChartPen){width - 1, CHART_HEIGHT, g_get_charset(NULL), print_ink, line});
}

static void print_peak(const Arena *arena) {
    g_autoptr(Table) table = table_new(5);
    g_autoptr(GString) cell = g_string_new(NULL);
    const Node *node = arena->peak_node;

    if (arena->peak_time)
        cli_line("Alive at the peak, at %s (%s):",
                 node->instruction ? node->instruction : node_name(node), node_short_op(node));
    else
        cli_line("Alive at the peak, when the inputs are set:");
    for (guint i = 0; i < MIN(arena->at_peak->len, MOST_ROWS); i++) {
        const Block *block = &g_array_index(arena->at_peak, Block, i);
        g_autofree char *size = printable_bytes(block->size);

        table_add(table, block->value->name);
        table_add(table, size);
        if (arena->id != NO_ARENA)
            g_string_printf(cell, "at %" PRIu64, block->offset);
        table_take(table, cell);
        type_append(cell, block->value->type);
        table_take(table, cell);
        table_add(table, node_short_op(block->value->producer));
    }
    table_print(table, "  ", NULL);
    if (arena->at_peak->len > MOST_ROWS)
        cli_line("  and %u smaller, which --json lists", arena->at_peak->len - MOST_ROWS);
}

static void print_pair(const ArenaPair *pair) {
    uint64_t top = MAX(pair->after->size, pair->before ? pair->before->size : 0);

    if (pair->before)
        print_chart("Before: ", pair->graph, pair->before, top);
    print_chart(pair->before ? "After: " : "", pair->graph, pair->after, top);
    if (pair->after->peak)
        print_peak(pair->after);
}

/* What the figures leave out, or take for granted. */
static void print_notes(const Model *model) {
    bool has_delegates = false, has_symbols = false;

    for (guint i = 0; i < model->programs->len; i++) {
        const Program *program = model_program(model, i);

        FOR_EACH_NODE(node, program->graph) {
            has_delegates |= runtime_is_delegate(node);
            has_symbols |= !program->n_arenas && node->n_results &&
                           type_is_dynamic(type_shown(node->results[0]->type));
        }
    }
    if (has_delegates)
        cli_line("A delegate's own working memory is not counted, unless the plan holds it.");
    if (has_symbols)
        cli_line("A dynamic size counts as the file's example, or else as 1; -p set-dim fixes it.");
}

/* From each graph's name to its arenas. */
static GHashTable *measure(const Model *model) {
    GHashTable *arenas =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);

    for (guint i = 0; model && i < model->programs->len; i++)
        g_hash_table_insert(arenas, (char *)model_program(model, i)->graph->name,
                            memory_arenas(model_program(model, i)));
    return arenas;
}

static ExitStatus run(char **operands, bool json, GError **error) {
    g_autoptr(Session) session = cli_open_session(operands[0], error);
    g_autoptr(Model) other = session && earlier ? cli_open(earlier, error) : NULL;
    if (!session || (earlier && !other))
        return EXIT_TROUBLE;
    Model *model = session->model;
    g_autoptr(GHashTable) before = measure(other ? other : specs ? model : NULL);
    for (char **spec = specs; spec && *spec; spec++) {
        g_autoptr(PassResult) result = pass_run(model, *spec, error);

        if (!result)
            return EXIT_TROUBLE;
        for (guint i = 0; !result->changed && i < result->notes->len; i++)
            cli_warn("%s: %s", result->name, (const char *)result->notes->pdata[i]);
    }
    g_autoptr(GHashTable) after = measure(model);
    g_autoptr(GArray) pairs = g_array_new(false, false, sizeof(ArenaPair));
    for (guint i = 0; i < model->programs->len; i++) {
        const char *name = model_program(model, i)->graph->name;

        memory_chart_pair(pairs, name, g_hash_table_lookup(before, name),
                          g_hash_table_lookup(after, name));
    }
    if (output && !memory_chart_to_file(model, pairs, output, error))
        return EXIT_TROUBLE;
    if (json)
        json_begin_array(NULL);
    for (guint i = 0; i < pairs->len; i++) {
        if (i && !json)
            cli_line("%s", "");
        (json ? write_json : print_pair)(&g_array_index(pairs, ArenaPair, i));
    }
    if (json)
        json_end_array();
    else if (!pairs->len)
        cli_line("No method has planned memory.");
    else
        print_notes(model);
    return EXIT_FINE;
}

const Subcommand memory_subcommand = {
    .name = "memory",
    .operands = "FILE",
    .n_operands = 1,
    .summary = "Show each arena beside its lower bound, and what is alive at the peak",
    .examples = "dimscope memory model.pte\n"
                "dimscope memory model.pte -p plan-memory -o plans.png\n"
                "dimscope memory small.pte --before model.pte",
    .options = options,
    .takes_json = true,
    .takes_target = true,
    .uses_scripts = true,
    .run = run,
};
