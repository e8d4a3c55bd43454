/* The memory plan: each arena's size and peak, and the tensors that are alive there. */
#include "analysis/memory.h"
#include "base/printable.h"
#include "ui/parts/menu.h"
#include "ui/parts/shell.h"
#include "ui/views/views.h"
#include <inttypes.h>
#include <string.h>

enum { BAR = 20 };

static void add_allocations(Menu *menu, const Arena *arena, const GArray *allocations) {
    g_autofree char *widest = g_strdup_printf("%" PRIu64, arena->size);
    for (guint i = 0; i < allocations->len; i++) {
        const Value *value = g_array_index(allocations, Allocation, i).value;
        Line *line = menu_add_row(menu, (TableRow){value->producer, value});
        line_add_bytes(line, STYLE_PLAIN, value->placement->size, 10);
        line_addf(line, STYLE_FAINT, " @%-*" PRIu64 " ", (int)strlen(widest),
                  value->placement->offset);
    }
}

static void add_usage(Menu *menu, const Arena *arena) {
    Line *line = menu_add_label(menu);
    line_addf(line, STYLE_MODULE, "Arena %d  ", arena->id);
    line_add_bytes(line, STYLE_HEADING, arena->size, 0);
    line_add(line, STYLE_PLAIN, ", peak ");
    line_add_bytes(line, STYLE_HEADING, arena->peak, 0);
    line_add(line, STYLE_PLAIN, "  [");
    int end = line->width + BAR;
    line_add_bar(line, (double)arena->peak, (double)arena->size, BAR);
    line_pad(line, end);
    line_addf(line, STYLE_PLAIN, "]  %u tensor%s", arena->allocations->len,
              plural(arena->allocations->len));
}

static bool fill(Menu *menu, GError **error) {
    const Program *program = menu->graph->program;
    g_autoptr(GPtrArray) arenas = memory_arenas(program);
    if (arenas->len == 0)
        return fail(error, "%s has no memory plan: ExecuTorch makes one when it writes a .pte",
                    program->graph->name);
    g_string_printf(menu->title, "memory plan of %s", program->graph->name);
    for (guint i = 0; i < arenas->len; i++)
        add_usage(menu, arenas->pdata[i]);
    for (guint i = 0; i < arenas->len; i++) {
        const Arena *arena = arenas->pdata[i];
        const Node *peak = arena->peak_node;
        if (!peak)
            continue;
        menu_add_heading(menu, "Alive at the peak of arena %d: %s%s%s (%s)", arena->id,
                         peak->instruction ? peak->instruction : "", peak->instruction ? " " : "",
                         node_name(peak), node_short_op(peak));
        add_allocations(menu, arena, arena->at_peak);
        menu_add_heading(menu, "All of arena %d, as they come alive", arena->id);
        add_allocations(menu, arena, arena->allocations);
    }
    return true;
}

static bool run_memory(Ui *ui, const Invocation *call G_GNUC_UNUSED, GError **error) {
    static const MenuType type = {"memory", .fill = fill};
    return menu_open(ui, &type, NULL, error);
}

void memory_commands_register(void) {
    static UiCommand commands[] = {
        {run_memory,
         {"memory", "", "Show the memory plan: arenas, peaks, and what is alive there"}},
        {NULL},
    };
    shell_register(commands);
}
