#include "ui/parts/row.h"

#include "analysis/fields.h"
#include "analysis/reach.h"
#include "base/intern.h"
#include "base/printable.h"
#include "ui/parts/survey.h"
#include <string.h>

enum { WIDEST_COLUMN = 56, WIDEST_CONTENT = 22, MARKS = 2, GAP = 2, AXES = 5, MOST_SYMBOLS = 64 };

static void add_size(Line *line, Sym size, bool is_assumed, Style usual) {
    g_autofree char *text = sym_to_string(size);
    line_add(line, STYLE_NOTE, is_assumed ? "~" : "");
    line_add(line, sym_is_dynamic(size) ? STYLE_DYNAMIC : usual, text);
}

void row_add_shape(Line *line, const Type *type) {
    const Type *shown = type_shown(type);
    if (!type_is_tensor(shown)) {
        g_autofree char *text = type_to_string(type);
        line_add(line, type_is_dynamic(shown) ? STYLE_DYNAMIC : STYLE_FAINT, text);
        return;
    }
    if (shown->bounded)
        line_add(line, STYLE_DYNAMIC, "<=");
    line_add(line, STYLE_PLAIN, shown->rank == RANK_UNKNOWN ? "[..." : "[");
    for (int i = 0; i < shown->rank; i++) {
        line_add(line, STYLE_PLAIN, i ? ", " : "");
        add_size(line, shown->sizes[i], type_size_is_assumed(type, i), STYLE_PLAIN);
    }
    line_add(line, STYLE_PLAIN, "]");
}

static void add_word(Line *line, int start, Style style, const char *word) {
    line_add(line, STYLE_PLAIN, line->width > start ? " " : "");
    line_add(line, style, word);
}

static void add_order(Line *line, const Value *value) {
    g_autoptr(GString) text = g_string_new(NULL);
    type_append_layout(text, value->type, value_ranges(value));
    bool usual = type_layout(value->type, value_ranges(value)) == LAYOUT_CONTIGUOUS;
    line_add(line, usual ? STYLE_FAINT : STYLE_LAYOUT, text->str);
}

/* Each with a space before it. */
static void append_words(GString *out, const Value *value) {
    for (const TensorField *field = tensor_fields; field->name; field++) {
        gsize before = out->len;
        if (field->uses & IN_LISTING)
            field_append(out, field, value);
        if (out->len > before)
            g_string_insert_c(out, (gssize)before, ' ');
    }
}

void row_add_layout(Line *line, const Value *value) {
    int start = line->width;
    add_order(line, value);
    g_autoptr(GString) words = g_string_new(NULL);
    append_words(words, value);
    if (words->len)
        add_word(line, start, STYLE_LAYOUT, words->str + 1);
}

static void add_content(Line *line, const Type *type) {
    const Type *shown = type_shown(type);
    line_add(line, STYLE_FAINT, shown->rank > 0 ? " = [" : " = ");
    for (int i = 0; i < shown->n_content; i++) {
        line_add(line, STYLE_FAINT, i ? ", " : "");
        add_size(line, shown->content[i], type_content_is_assumed(type, i), STYLE_FAINT);
    }
    line_add(line, STYLE_FAINT, shown->rank > 0 ? "]" : "");
}

void row_add_shape_and_content(Line *line, const Type *type) {
    row_add_shape(line, type);
    if (type_shown(type)->n_content > 0 && type->rank <= 1)
        add_content(line, type);
}

void row_add_range(Line *line, const Ranges *ranges, Sym symbol) {
    g_autoptr(GString) text = g_string_new(NULL);
    sym_append(text, symbol);
    line_add(line, STYLE_DYNAMIC, text->str);
    g_string_assign(text, "=");
    range_append(text, range_of(ranges, symbol));
    line_add(line, STYLE_PLAIN, text->str);
}

Columns columns_new(void) {
    return (Columns){4, 6, 4, 5, 5};
}

static void widen(int *column, size_t width) {
    *column = MAX(*column, (int)MIN(width, WIDEST_COLUMN));
}

void columns_measure(Columns *columns, const Node *node, const Value *value, GHashTable *seen) {
    widen(&columns->name, strlen(value ? value->name : node_name(node)));
    widen(&columns->op, strlen(node_short_op(node)));
    if (node->instruction)
        widen(&columns->instruction, strlen(node->instruction) + 1);
    if (!value)
        return;
    g_autoptr(GString) words = g_string_new(NULL);
    append_words(words, value);
    if (!g_hash_table_add(seen, (void *)value->type) && !words->len)
        return;
    g_autoptr(Line) line = line_new();
    widen(&columns->dtype, strlen(dtype_short_name(value->type->dtype)));
    row_add_shape(line, value->type);
    widen(&columns->shape, (size_t)line->width);
    line_clear(line);
    row_add_shape_and_content(line, value->type);
    widen(&columns->shape, (size_t)MIN(line->width, WIDEST_CONTENT));
    line_clear(line);
    row_add_layout(line, value);
    widen(&columns->order, (size_t)line->width + (line->width && value->type->rank > 2 ? AXES : 0));
}

Columns columns_fit(Columns columns, int width) {
    int *widths[] = {&columns.name, &columns.op, &columns.shape, &columns.order};
    static const int modest[] = {16, 12, 30, 21};
    int excess = MARKS + columns.instruction + columns.name + columns.op + columns.dtype +
                 columns.shape + columns.order + (4 * GAP) - width;
    for (; excess > 0; excess--) {
        size_t roomiest = 0;
        for (size_t i = 1; i < G_N_ELEMENTS(widths); i++)
            if (*widths[i] * modest[roomiest] > *widths[roomiest] * modest[i])
                roomiest = i;
        if (*widths[roomiest] * 3 <= modest[roomiest] * 2)
            break;
        --*widths[roomiest];
    }
    return columns;
}

void row_add_header(Line *line, const Columns *columns) {
    line_pad(line, line->width + MARKS);
    line_addf(line, STYLE_HEADING, "%-*s", columns->instruction, columns->instruction ? "AT" : "");
    line_add_cell(line, STYLE_HEADING, "NAME", columns->name);
    line_add_cell(line, STYLE_HEADING, "OP", columns->op);
    line_add_cell(line, STYLE_HEADING, "TYPE", columns->dtype);
    line_add_cell(line, STYLE_HEADING, "SHAPE", columns->shape);
    line_add(line, STYLE_HEADING, "ORDER");
}

void row_add_marks(Line *line, const Ui *ui, const void *node_or_module, const char *edit_mark) {
    const Finding *finding = survey_worst(ui->survey, node_or_module);
    if (finding)
        line_add(line, severity_style(finding->severity), severity_mark(finding->severity));
    else
        line_add(line, STYLE_PLAIN, " ");
    line_add(line, *edit_mark == '+' ? STYLE_ADDED : STYLE_CHANGED, edit_mark);
}

void row_add_name(Line *line, Style style, const char *name, const Node *node, int width) {
    g_autofree char *text = printable(name);
    g_autofree char *cut =
        printable_short_name(text, node->kind == NODE_OPERATOR, width, glyph(GLYPH_ELLIPSIS));
    line_add(line, style, cut);
}

static void add_type(Line *line, const Ui *ui, const Columns *columns, const Value *value) {
    const Type *type = value->type;
    line_add_cell(line, STYLE_PLAIN, type_is_tensor(type) ? dtype_short_name(type->dtype) : "",
                  columns->dtype);
    int end = line->width + columns->shape;
    row_add_shape_and_content(line, type);
    line_cut(line, end);
    line_pad(line, end + GAP);
    row_add_layout(line, value);
    const char *axes = survey_axes(ui->survey, value);
    if (axes)
        add_word(line, end + GAP, g_str_has_prefix(axes, "NC") ? STYLE_PLAIN : STYLE_LAYOUT, axes);
}

static const char *edit_mark(const TableRow *row) {
    if (row->node->created)
        return "+";
    return row->node->edits || (row->value && row->value->edits) ? "~" : " ";
}

/* Where `block/Conv_output_0` would lose its start, its node's name `block/Conv` says more. */
static const char *name_for_width(const TableRow *row, int width) {
    const char *own = node_name(row->node);
    if (row->name || !row->value)
        return row->name ? row->name : own;
    const char *name = row->value->name;
    bool prefers_node = *own && row->node->n_results == 1 && g_str_has_prefix(name, own) &&
                        (int)strlen(name) > width;
    return prefers_node ? own : name;
}

void row_add(Line *line, const Ui *ui, const Columns *columns, const TableRow *row) {
    const Value *value = row->value;
    bool weight = value && value_is_weight(value);
    int indent = MIN(row->indent, columns->name / 4);
    row_add_marks(line, ui, row->node, edit_mark(row));
    const char *instruction = columns->instruction && !row->op ? row->node->instruction : NULL;
    guint start = line->styles->len;
    line_addf(line, STYLE_FAINT, "%-*s", columns->instruction + indent,
              instruction ? instruction : "");
    int name_end = line->width + columns->name - indent;
    row_add_name(line, weight ? STYLE_WEIGHT : STYLE_NAME,
                 name_for_width(row, columns->name - indent), row->node, columns->name - indent);
    line_pad(line, name_end + GAP);
    line_add_cell(line, row->node->kind == NODE_OPERATOR ? STYLE_OPERATOR : STYLE_PLAIN,
                  row->op ? row->op : node_short_op(row->node), columns->op);
    if (value)
        add_type(line, ui, columns, value);
    /* Such as the statistics of a batch norm. */
    if (value && value->n_uses == 0 && value != node_result(row->node))
        memset(line->styles->data + start, STYLE_FAINT, line->styles->len - start);
    if (row->node->kind == NODE_OUTPUT && !value) {
        g_autoptr(GString) text = g_string_new(NULL);
        for (int i = 0; i < row->node->n_args && text->len < 200; i++) {
            g_string_append(text, i ? ", " : "");
            arg_append(text, &row->node->args[i].arg);
        }
        line_add(line, STYLE_FAINT, text->str);
    }
    if (row->node->n_bodies && !row->op)
        line_addf(line, STYLE_MODULE, " %s %d graph%s", glyph(GLYPH_FOLD_CLOSED),
                  row->node->n_bodies, plural(row->node->n_bodies));
}

static void add_contract_row(GArray *rows, const Value *value, const char *name, const char *role) {
    static const char *const extents[] = {[EXTENT_UNKNOWN] = "",
                                          [EXTENT_STATIC] = "static ",
                                          [EXTENT_BOUNDED] = "bounded ",
                                          [EXTENT_UNBOUNDED] = "unbounded "};
    g_autofree char *words = g_strconcat(extents[reach_extent(value)], role, NULL);
    TableRow row = {value->producer, value, name, intern_text(words)};
    g_array_append_val(rows, row);
}

GArray *contract_rows(const Graph *graph, guint *n_inputs) {
    GArray *rows = g_array_new(false, false, sizeof(TableRow));
    FOR_EACH_PLACEHOLDER(value, graph)
        if (value->kind == VALUE_INPUT)
            add_contract_row(rows, value, NULL, "input");
    *n_inputs = rows->len;
    for (int i = 0; i < graph->output->n_args; i++) {
        const NamedArg *arg = &graph->output->args[i];
        const Value *value = arg_as_value(&arg->arg);
        if (value && arg->role == ROLE_WRITE_BACK && arg->target)
            add_contract_row(rows, value, arg->target->name, "update");
        else if (value && arg->role != ROLE_OTHER_OUTPUT)
            add_contract_row(rows, value, *arg->name ? arg->name : NULL, "output");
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
