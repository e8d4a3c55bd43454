/* A method's delegates in the order in which they run, with what falls back between them. */
#include "analysis/partitions.h"
#include "ui/parts/menu.h"
#include "ui/parts/places.h"
#include "ui/parts/shell.h"
#include "ui/views/views.h"
#include <inttypes.h>

enum { PLACE_WIDTH = 6, BACKEND_WIDTH = 8, BYTES_WIDTH = 10, MOST_KERNELS = 12 };

static Line *add_entry(Menu *menu, Node *node, Style style, const char *backend) {
    Line *line = menu_add_choice(menu, node);
    line_add_cell(line, STYLE_FAINT, node->instruction ? node->instruction : "", PLACE_WIDTH);
    line_add_cell(line, style, backend, BACKEND_WIDTH);
    return line;
}

static void add_count(Line *line, int64_t count) {
    if (count < 0)
        line_add(line, STYLE_FAINT, "      ?");
    else
        line_addf(line, count ? STYLE_PLAIN : STYLE_FAINT, "%7" PRId64, count);
}

static void add_partition(Menu *menu, const Partition *partition) {
    const char *suffix = g_strrstr(partition->backend, "Backend");
    g_autofree char *backend =
        g_strndup(partition->backend,
                  suffix ? (gsize)(suffix - partition->backend) : strlen(partition->backend));
    g_autoptr(GString) contents = g_string_new(NULL);
    Line *line = add_entry(menu, partition->call, STYLE_MODULE, backend);
    line_add_bytes(line, STYLE_PLAIN, (guint64)partition->bytes_in, BYTES_WIDTH - 1);
    line_add_bytes(line, STYLE_PLAIN, (guint64)partition->bytes_out, BYTES_WIDTH);
    add_count(line, partition->transposes);
    add_count(line, partition->conversions);
    line_add(line, STYLE_PLAIN, "  ");
    partition_append_contents(contents, partition);
    line_add(line, STYLE_OPERATOR, contents->str);
    if (node_within(menu->ui->session->selected, partition->call->graph) == partition->call)
        menu_start_here(menu);
}

static bool fill_partitions(Menu *menu, GError **error) {
    Graph *graph = menu->graph->program->graph;
    g_autoptr(GArray) partitions = partitions_of(graph);
    if (partitions->len == 0)
        return fail(error, "%s has no delegates; for a .pt2, :lower shows what would go to one",
                    graph->name);
    partitions_append_summary(g_string_truncate(menu->title, 0), graph);
    line_addf(menu_add_label(menu), STYLE_HEADING, " %-*s  %-*s  %*s%*s%7s%7s  HOLDS", PLACE_WIDTH,
              "AT", BACKEND_WIDTH, "BACK END", BYTES_WIDTH - 1, "IN", BYTES_WIDTH, "OUT", "TRANSP",
              "CONVER");
    Line *kernels = NULL;
    guint next = 0, n_kernels = 0;
    FOR_EACH_NODE(node, graph) {
        if (next < partitions->len && g_array_index(partitions, Partition, next).call == node) {
            add_partition(menu, &g_array_index(partitions, Partition, next++));
            kernels = NULL;
        } else if (partitions_leave_out(node) && !kernels) {
            kernels = add_entry(menu, node, STYLE_WARNING, "kernels");
            line_add(kernels, STYLE_PLAIN, node_short_op(node));
            n_kernels = 1;
        } else if (partitions_leave_out(node) && ++n_kernels <= MOST_KERNELS) {
            line_addf(kernels, STYLE_PLAIN, ", %s",
                      n_kernels < MOST_KERNELS ? node_short_op(node) : "...");
        }
    }
    return true;
}

static bool choose_partition(Menu *menu, void *choice, GError **error G_GNUC_UNUSED) {
    Node *node = choice;
    places_jump(menu->ui, node->n_bodies ? node->bodies[0]->first : node);
    return true;
}

static bool run_partitions(Ui *ui, const Invocation *call G_GNUC_UNUSED, GError **error) {
    static const Hint hints[] = {
        {"go there", {"open"}}, {"search", {"search"}}, {"close", {"close"}}, {NULL}};
    static const MenuType type = {"partitions", hints, fill_partitions, choose_partition};
    return menu_open(ui, &type, NULL, error);
}

void partitions_commands_register(void) {
    static UiCommand commands[] = {
        {run_partitions,
         {"partitions", "", "List the delegates, and what falls back between them"}},
        {NULL},
    };
    shell_register(commands);
}
