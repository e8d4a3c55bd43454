/* Each arena as a chart, beside how it was before the last step, and the tensors in it. */
#include "base/printable.h"
#include "command/words.h"
#include "draw/memory_chart.h"
#include "ir/journal.h"
#include "ui/parts/menu.h"
#include "ui/parts/places.h"
#include "ui/parts/shell.h"
#include "ui/views/views.h"
#include <inttypes.h>
#include <string.h>

enum { LEAST_CHART_HEIGHT = 8, MOST_CHART_HEIGHT = 22 };

typedef struct {
    GPtrArray *before, *after;
    GArray *pairs;
} Plans;

static void plans_clear(Plans *plans) {
    g_clear_pointer(&plans->before, g_ptr_array_unref);
    g_ptr_array_unref(plans->after);
    g_array_unref(plans->pairs);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Plans, plans_clear)

static Plans find_plans(Program *program) {
    const Step *step = journal_is_open(program->model) ? NULL : history_last(program->model);
    Plans plans = {NULL, memory_arenas(program), g_array_new(false, false, sizeof(ArenaPair))};
    if (step) {
        step_seek(program->model, step, step->edits->len, 0);
        plans.before = memory_arenas(program);
        step_seek(program->model, step, 0, step->edits->len);
    }
    memory_chart_pair(plans.pairs, program->graph->name, plans.before, plans.after);
    for (guint i = 0; i < plans.pairs->len; i++) {
        ArenaPair *pair = &g_array_index(plans.pairs, ArenaPair, i);
        if (pair->before && pair->before->size == pair->after->size &&
            pair->before->peak == pair->after->peak)
            pair->before = NULL;
    }
    return plans;
}

typedef struct {
    Menu *menu;
    Line *line;
} Cursor;

static void add_ink(Ink ink, const char *text, void *data) {
    static const Style styles[] = {[INK_SCALE] = STYLE_FAINT,
                                   [INK_TENSOR] = STYLE_DYNAMIC,
                                   [INK_AT_PEAK] = STYLE_LAYOUT,
                                   [INK_BOUND] = STYLE_FAINT};
    Cursor *cursor = data;
    if (ink == INK_NEW_LINE) {
        cursor->line = NULL;
        return;
    }
    cursor->line = cursor->line ? cursor->line : menu_add_label(cursor->menu);
    line_add(cursor->line, styles[ink], text);
}

static void add_chart(Menu *menu, const char *when, const Arena *arena, uint64_t top, int height) {
    g_autofree char *caption = memory_chart_caption(arena);
    Line *line = menu_add_choice(menu, arena->peak_node);
    Cursor cursor = {menu, NULL};
    if (!*when)
        *caption = g_ascii_toupper(*caption);
    line_add(line, STYLE_MODULE, when);
    line_add(line, STYLE_HEADING, caption);
    if (arena->peak)
        memory_chart_write(arena, top,
                           &(ChartPen){terminal_surface().width - 2, height, glyphs_are_unicode(),
                                       add_ink, &cursor});
}

static void add_blocks(Menu *menu, const Arena *arena, const GArray *blocks) {
    g_autofree char *widest = g_strdup_printf("%" PRIu64, arena->size);
    for (guint i = 0; i < blocks->len; i++) {
        const Block *block = &g_array_index(blocks, Block, i);
        Line *line = menu_add_row(menu, (TableRow){block->value->producer, block->value});
        line_add_bytes(line, STYLE_PLAIN, block->size, 10);
        line_add(line, STYLE_PLAIN, " ");
        if (arena->id != NO_ARENA)
            line_addf(line, STYLE_FAINT, "@%-*" PRIu64 " ", (int)strlen(widest), block->offset);
    }
}

static void add_pair(Menu *menu, const ArenaPair *pair) {
    const Arena *arena = pair->after;
    const Node *peak = arena->peak_node;
    uint64_t top = MAX(arena->size, pair->before ? pair->before->size : 0);
    int height = CLAMP((terminal_surface().height - 4) / 2, LEAST_CHART_HEIGHT, MOST_CHART_HEIGHT);
    if (pair->before)
        add_chart(menu, "Before: ", pair->before, top, height);
    add_chart(menu, pair->before ? "After: " : "", arena, top, height);
    if (!arena->peak)
        return;
    if (arena->peak_time)
        menu_add_heading(menu, "Alive at the peak, at %s (%s)",
                         peak->instruction ? peak->instruction : node_name(peak),
                         node_short_op(peak));
    else
        menu_add_heading(menu, "Alive at the peak, when the inputs are set");
    add_blocks(menu, arena, arena->at_peak);
    menu_add_label(menu);
}

static bool fill(Menu *menu, GError **error) {
    Program *program = menu->graph->program;
    g_auto(Plans) plans = find_plans(program);
    if (plans.pairs->len == 0)
        return fail(error, "%s has no planned memory", program->graph->name);
    g_string_printf(menu->title, "memory of %s", program->graph->name);
    for (guint i = 0; i < plans.pairs->len; i++)
        add_pair(menu, &g_array_index(plans.pairs, ArenaPair, i));
    for (guint i = 0; i < plans.after->len; i++) {
        const Arena *arena = plans.after->pdata[i];
        Line *line = menu_add_label(menu);
        line_addf(line, STYLE_HEADING, "All %u tensor%s", arena->blocks->len,
                  plural(arena->blocks->len));
        if (arena->id != NO_ARENA)
            line_addf(line, STYLE_HEADING, " of arena %d", arena->id);
        line_add(line, STYLE_HEADING, ", as they come alive");
        add_blocks(menu, arena, arena->blocks);
    }
    return true;
}

static bool go_to_peak(Menu *menu, void *peak, GError **error) {
    if (!peak || !((Node *)peak)->live)
        return fail(error, "that peak is at no node of the model as it is now");
    places_jump(menu->ui, peak);
    return true;
}

static bool run_memory(Ui *ui, const Invocation *call, GError **error) {
    static const Hint hints[] = {{"go there", {"open"}}, {"passes", {"passes"}}, {"undo", {"undo"}},
                                 {"search", {"search"}}, {"close", {"close"}},   {NULL}};
    static const MenuType type = {"memory", hints, fill, go_to_peak, .fits_window = true};
    if (call->argc == 0)
        return menu_open(ui, &type, NULL, error);
    g_autofree char *path = words_expand_path(call->argv[0]);
    g_auto(Plans) plans = find_plans(ui->session->selected->graph->program);
    if ((!call->force && !session_may_write(ui->session, path, "memory", error)) ||
        !memory_chart_to_file(ui->session->model, plans.pairs, path, error))
        return false;
    session_say(ui->session, "wrote %s", path);
    return true;
}

void memory_commands_register(void) {
    static UiCommand commands[] = {
        {run_memory,
         {"memory", "[FILE]",
          "Chart the memory and list what is alive at the peak, or export the chart", .max_args = 1,
          .complete = {COMPLETE_PATH}}},
        {NULL},
    };
    shell_register(commands);
}
