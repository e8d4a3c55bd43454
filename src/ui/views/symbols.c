/* The views that trace a property along the graph: a dynamic dim down, and a dim order back. */
#include "analysis/layout/axes.h"
#include "analysis/layout/origin.h"
#include "analysis/reach.h"
#include "base/printable.h"
#include "ops/roles.h"
#include "ui/parts/menu.h"
#include "ui/parts/shell.h"
#include "ui/views/listing/listing.h"
#include "ui/views/views.h"

static void add_values(Menu *menu, const GPtrArray *values) {
    for (guint i = 0; i < values->len; i++) {
        const Value *value = values->pdata[i];
        menu_add_row(menu, (TableRow){value->producer, value});
    }
}

static bool fill_reach(Menu *menu, GError **error) {
    g_autoptr(GPtrArray) reaches = reach_of_symbols(menu->graph->program);
    const Reach *reach = NULL;
    for (guint i = 0; i < reaches->len; i++)
        if (((const Reach *)reaches->pdata[i])->symbol == menu->subject)
            reach = reaches->pdata[i];
    if (!reach)
        return fail(error, "no tensor has this symbol: :symbols alone lists them");
    g_autoptr(Line) range = line_new();
    row_add_range(range, graph_ranges(menu->graph), reach->symbol);
    g_string_printf(menu->title, "symbol %s", range->text->str);
    menu_add_heading(menu, "Comes from");
    add_values(menu, reach->sources);
    menu_add_heading(menu, reach->stops->len ? "Stops at" : "Stops nowhere");
    for (guint i = 0; i < reach->stops->len; i++)
        menu_add_row(menu, (TableRow){reach->stops->pdata[i], node_result(reach->stops->pdata[i])});
    menu_add_heading(menu, "Reaches %u value%s", reach->values->len, plural(reach->values->len));
    add_values(menu, reach->values);
    return true;
}

static const MenuType reach_menu = {"symbol", .fill = fill_reach, .has_detail = true};

static void add_sources(Line *line, const Reach *reach) {
    for (guint i = 0; i < MIN(reach->sources->len, 8); i++) {
        const Value *value = reach->sources->pdata[i];
        line_addf(line, STYLE_PLAIN, "%s%s", i ? ", " : "", value->name);
        for (int dim = 0; dim < value->type->rank; dim++)
            if (value->type->sizes[dim] && sym_contains(value->type->sizes[dim], reach->symbol))
                line_addf(line, STYLE_FAINT, "[%d]", dim);
        line_add(line, STYLE_FAINT, value->producer->kind == NODE_OPERATOR ? " (computed)" : "");
    }
    if (reach->sources->len > 8)
        line_addf(line, STYLE_FAINT, " and %u more", reach->sources->len - 8);
}

static bool fill_symbols(Menu *menu, GError **error) {
    const Program *program = menu->graph->program;
    g_autoptr(GPtrArray) reaches = reach_of_symbols(program);
    if (reaches->len == 0)
        return fail(error, "%s has no symbolic dims%s", program->graph->name,
                    program->model->read_only ? "" : ": :pass detect-dynamic-dims frees the batch");
    line_addf(menu_add_label(menu), STYLE_HEADING, " %-16s  %-16s %7s %6s  FROM", "SYMBOL", "RANGE",
              "REACHES", "STOPS");
    for (guint i = 0; i < reaches->len; i++) {
        const Reach *reach = reaches->pdata[i];
        Line *line = menu_add_choice(menu, (void *)reach->symbol);
        Range range = range_of(program->ranges, reach->symbol);
        g_autoptr(GString) text = g_string_new(NULL);
        range_append(text, range);
        g_string_append(text, range.max == RANGE_NO_MAX ? " unbounded" : "");
        line_add_cell(line, STYLE_DYNAMIC, reach->symbol->name, 16);
        line_addf(line, STYLE_PLAIN, "%-16s %7u %6u  ", text->str, reach->values->len,
                  reach->stops->len);
        add_sources(line, reach);
    }
    return true;
}

static bool choose_symbol(Menu *menu, void *symbol, GError **error) {
    return menu_open(menu->ui, &reach_menu, symbol, error);
}

static bool run_symbols(Ui *ui, const Invocation *call, GError **error) {
    static const Hint hints[] = {
        {"its tensors, and where it stops", {"open"}}, {"close", {"close"}}, {NULL}};
    static const MenuType type = {"symbols", hints, fill_symbols, choose_symbol};
    if (call->argc)
        return menu_open(ui, &reach_menu, (void *)sym_symbol(call->argv[0]), error);
    return menu_open(ui, &type, NULL, error);
}

static bool sets_axes(const Node *node) {
    int axes[MAX_RANK];
    return !node->operands || role_permute(node, axes) || role_reshape(node);
}

static bool fill_origin(Menu *menu, GError **error G_GNUC_UNUSED) {
    Value *value = menu->subject;
    if (!value->producer->live)
        return false;
    bool strided = role_has_strides(value->producer->graph->program);
    g_autoptr(GPtrArray) trail = strided ? origin_trail(value) : axes_origin_trail(value);
    const Value *origin = trail->pdata[trail->len - 1];
    g_autofree char *description = origin_describe(origin);
    g_string_printf(menu->title, "where the %s order of %s began", strided ? "dim" : "axis",
                    value->name);
    menu_add_heading(menu, "It %s %s",
                     strided || sets_axes(origin->producer) ? "began at"
                                                            : "can be followed back to",
                     description);
    for (guint i = trail->len; i-- > 0;) {
        const Value *link = trail->pdata[i];
        menu_add_row(menu, (TableRow){link->producer, link});
        if (link == origin && trail->len > 1)
            menu_add_heading(menu, "and was passed on by");
    }
    return true;
}

/* Of the outputs, the one whose layout raises the question. */
static Value *telling_operand(const Node *node) {
    FOR_EACH_OPERAND(use, node)
        if (type_layout(use->value->type, value_ranges(use->value)) > LAYOUT_CONTIGUOUS)
            return use->value;
    return node->operands ? node->operands->value : NULL;
}

static bool run_origin(Ui *ui, const Invocation *call, GError **error) {
    static const MenuType type = {"origin", .fill = fill_origin, .has_detail = true};
    const Node *node = shell_node_argument(call, error);
    if (!node)
        return false;
    Value *value = call->argc ? node_result(node) : listing_selected_value(ui);
    value = value ? value : telling_operand(node);
    if (!value || !type_is_tensor(value->type))
        return fail(error, "%s gives no tensor, so it has no dim order", node_name(node));
    if (value->type->rank == RANK_UNKNOWN)
        return fail(error, "%s has no known shape, so it has no order to trace", value->name);
    if (role_has_strides(node->graph->program) &&
        type_layout(value->type, value_ranges(value)) == LAYOUT_UNKNOWN)
        return fail(error, "%s has no known strides, so it has no dim order to trace", value->name);
    return menu_open(ui, &type, value, error);
}

void symbols_commands_register(void) {
    static UiCommand commands[] = {
        {run_symbols,
         {"symbols", "[SYMBOL]", "List the dynamic dims: range, source, reach and where each stops",
          .max_args = 1}},
        {run_origin,
         {"origin", "[NAME]", "Walk back to where a tensor's dim order began", .max_args = 1,
          .complete = {COMPLETE_NAME}}},
        {NULL},
    };
    shell_register(commands);
}
