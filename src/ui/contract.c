#include "ui/contract.h"

#include "analysis/reach.h"

enum { MOST_SYMBOLS = 64 };

static void add_row(GArray *rows, const Value *value, const char *name, const char *role) {
    static const char *const extents[] = {[EXTENT_UNKNOWN] = "",
                                          [EXTENT_STATIC] = "static ",
                                          [EXTENT_BOUNDED] = "bounded ",
                                          [EXTENT_UNBOUNDED] = "unbounded "};
    g_autofree char *words = g_strconcat(extents[reach_extent(value)], role, NULL);
    TableRow row = {value->producer, value, name, g_intern_string(words)};
    g_array_append_val(rows, row);
}

GArray *contract_rows(const Graph *graph, guint *n_inputs) {
    GArray *rows = g_array_new(false, false, sizeof(TableRow));
    FOR_EACH_PLACEHOLDER(value, graph)
        if (value->kind == VALUE_INPUT)
            add_row(rows, value, NULL, "input");
    *n_inputs = rows->len;
    for (int i = 0; i < graph->output->n_args; i++) {
        const NamedArg *arg = &graph->output->args[i];
        const Value *value = arg_as_value(&arg->arg);
        if (value && arg->role == ROLE_WRITE_BACK && arg->target)
            add_row(rows, value, arg->target->name, "update");
        else if (value && arg->role != ROLE_OTHER_OUTPUT)
            add_row(rows, value, *arg->name ? arg->name : NULL, "output");
    }
    return rows;
}

void contract_add_ranges(Line *line, const GArray *rows) {
    g_autoptr(GPtrArray) symbols = g_ptr_array_new();
    for (guint i = 0; i < rows->len && symbols->len < MOST_SYMBOLS; i++) {
        const Value *value = g_array_index(rows, TableRow, i).value;
        guint known = symbols->len;
        reach_collect_symbols(value->type, symbols);
        for (; known < symbols->len; known++) {
            line_add(line, STYLE_PLAIN, known ? "  " : "");
            row_add_range(line, value_ranges(value), symbols->pdata[known]);
        }
    }
}
