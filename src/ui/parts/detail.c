#include "ui/parts/detail.h"

#include "analysis/fields.h"
#include "analysis/reach.h"
#include "ops/schema.h"
#include "ui/parts/keys.h"
#include "ui/parts/readings.h"
#include "ui/parts/row.h"
#include "ui/parts/survey.h"
#include <inttypes.h>
#include <string.h>

enum {
    BRIEF_ITEMS = 24,
    TWO_COLUMNS_FROM = 70,
    LABEL = 9,
    WIDEST_ALIGNED = 16,
    SHORTEST_NAME = 16
};

static Line *add_field(GPtrArray *lines, const char *label) {
    Line *line = lines_add(lines);
    line_add(line, STYLE_FAINT, label);
    line_pad(line, MAX(LABEL, line->width + 1));
    return line;
}

static void add_heading(GPtrArray *lines, const Node *node, const Value *value) {
    Line *line = lines_add(lines);
    line_add(line, STYLE_HEADING, value && *value->name ? value->name : node_name(node));
    line_addf(line, STYLE_OPERATOR, "  %s",
              node->kind == NODE_OPERATOR ? node->op : node_short_op(node));
    if (node->instruction)
        line_addf(line, STYLE_PLAIN, "  at %s", node->instruction);
}

static void add_arg(Line *line, const char *name, int width, const Arg *arg, Style style) {
    g_autoptr(GString) text = g_string_new(NULL);
    arg_append(text, arg);
    line_add(line, STYLE_FAINT, name);
    line_pad(line, width + 2);
    line_add(line, style, text->str);
    const Value *value = arg_as_value(arg);
    if (value) {
        g_string_assign(text, "  ");
        type_append(text, value->type);
        line_add(line, STYLE_FAINT, text->str);
    }
}

/* An operand whose name would fill the line shows the end of it, and its shape. */
static void add_long_operand(Line *line, const char *name, int width, const Value *value,
                             int room) {
    line_add(line, STYLE_FAINT, name);
    line_pad(line, width + 2);
    g_autoptr(Line) shape = line_new();
    row_add_shape_and_content(shape, value->type);
    row_add_name(line, STYLE_PLAIN, value->name, value->producer,
                 MAX(room - line->width - shape->width - 1, SHORTEST_NAME));
    line_add(line, STYLE_PLAIN, " ");
    line_append(line, shape);
}

/* `room` is the width of a line, or G_MAXINT if lines wrap. */
static void add_args(GPtrArray *lines, const Node *node, int limit, int room) {
    int width = LABEL - 2, count = MIN(node->n_args, limit);
    for (int i = 0; i < count; i++)
        width = MAX(width, (int)MIN(strlen(node->args[i].name), 14));
    for (int i = 0; i < count; i++) {
        const NamedArg *arg = &node->args[i];
        g_autofree char *name =
            *arg->name ? g_strconcat(arg->name, " ", NULL) : g_strdup_printf("%d", i);
        Line *line = lines_add(lines);
        const char *label = arg->role == ROLE_WRITE_BACK ? "writes " : name;
        const Value *value = arg_as_value(&arg->arg);
        if (value && width + 2 + (int)strlen(value->name) > room)
            add_long_operand(line, label, width, value, room);
        else
            add_arg(line, label, width, &arg->arg, STYLE_PLAIN);
        if (arg->role == ROLE_WRITE_BACK && arg->target)
            line_addf(line, STYLE_PLAIN, " to %s", arg->target->name);
    }
    if (count < node->n_args)
        line_addf(lines_add(lines), STYLE_FAINT, "and %d more", node->n_args - count);
}

static void add_defaults(GPtrArray *lines, const Node *node) {
    const Schema *schema = node->kind == NODE_OPERATOR ? schema_of(node) : NULL;
    for (int i = 0; schema && i < schema->n_params; i++) {
        const Param *param = &schema->params[i];
        if (!param->has_default || node_arg(node, param->name))
            continue;
        g_autofree char *name = g_strconcat(param->name, " ", NULL);
        Line *line = lines_add(lines);
        add_arg(line, name, LABEL - 2, &param->default_value, STYLE_FAINT);
        line_add(line, STYLE_FAINT, "  (default)");
    }
}

static int widest(const Sym *syms, int count, int least) {
    for (int i = 0; i < count; i++) {
        g_autofree char *text = sym_to_string(syms[i]);
        if (strlen(text) <= WIDEST_ALIGNED)
            least = MAX(least, (int)strlen(text));
    }
    return least;
}

static void add_sym_cell(Line *line, Sym sym, int width) {
    g_autofree char *text = sym_to_string(sym);
    int end = line->width + width;
    line_add(line, sym_is_dynamic(sym) ? STYLE_DYNAMIC : STYLE_PLAIN, text);
    line_pad(line, MAX(end, line->width) + 2);
}

/* In memory order, outermost first, where there is one. */
static void add_dims(GPtrArray *lines, const Ui *ui, const Value *value) {
    const Type *type = type_shown(value->type);
    int order[MAX_RANK];
    bool ordered = type_dim_order(type, value_ranges(value), order);
    bool strided = type_has_strides(type);
    int sizes = widest(type->sizes, type->rank, 4), strides = widest(type->strides, type->rank, 6);
    const char *axes = survey_axes(ui->survey, value);
    Line *line = lines_add(lines);
    line_add_cell(line, STYLE_FAINT, "dim", 3);
    line_add_cell(line, STYLE_FAINT, "size", sizes);
    line_add(line, STYLE_FAINT, strided ? "stride" : "");
    for (int i = 0; i < type->rank; i++) {
        int dim = ordered ? order[i] : i;
        line = lines_add(lines);
        line_addf(line, STYLE_PLAIN, "%d %.1s", dim, axes ? axes + dim : "");
        line_pad(line, 5);
        add_sym_cell(line, type->sizes[dim], sizes);
        if (strided)
            add_sym_cell(line, type->strides[dim], strides);
        if (sym_is_dynamic(type->sizes[dim])) {
            g_autoptr(GString) text = g_string_new("dynamic ");
            range_append(text, range_of(value_ranges(value), type->sizes[dim]));
            line_add(line, STYLE_DYNAMIC, text->str);
        } else if (ordered && i == type->rank - 1 && i > 0) {
            line_add(line, STYLE_FAINT, "innermost");
        }
    }
}

/* The same on its side, for where rows are scarce. False if that needs more than `room`. */
static bool add_dims_across(GPtrArray *lines, const Ui *ui, const Value *value, int room) {
    guint first = lines->len;
    const Type *type = type_shown(value->type);
    int order[MAX_RANK];
    bool ordered = type_dim_order(type, value_ranges(value), order);
    const char *axes = survey_axes(ui->survey, value);
    Line *dims = add_field(lines, "dim"), *sizes = add_field(lines, "size");
    Line *strides = type_has_strides(type) ? add_field(lines, "stride") : NULL;
    for (int i = 0; i < type->rank; i++) {
        int dim = ordered ? order[i] : i;
        line_addf(dims, STYLE_PLAIN, "%d%s%.1s  ", dim, axes ? " " : "", axes ? axes + dim : "");
        add_sym_cell(sizes, type->sizes[dim], 0);
        if (strides)
            add_sym_cell(strides, type->strides[dim], 0);
        int end = MAX(MAX(dims->width, sizes->width), strides ? strides->width : 0);
        if (end - 2 > room) {
            g_ptr_array_set_size(lines, (gint)first);
            return false;
        }
        for (guint j = first; j < lines->len && i + 1 < type->rank; j++)
            line_pad(lines->pdata[j], end);
    }
    return true;
}

static void add_users(GPtrArray *lines, const Value *value, int limit) {
    Line *line = add_field(lines, "used by");
    const Node *last = NULL;
    guint shown = 0;
    for (const Use *use = value->first_use; use && shown < (guint)limit; use = use->next, shown++) {
        if (use->node != last)
            line_addf(line, STYLE_PLAIN, "%s%s", last ? ", " : "", node_name(use->node));
        last = use->node;
    }
    if (value->n_uses == 0)
        line_add(line, STYLE_FAINT, "nothing");
    if (shown < value->n_uses)
        line_addf(line, STYLE_FAINT, " and %u more", value->n_uses - shown);
}

static void add_storage(GPtrArray *lines, const Value *value) {
    const Type *type = value->type;
    uint64_t bytes;
    if (type_bytes(type, value_ranges(value), &bytes)) {
        Line *line = add_field(lines, "size");
        line_add_bytes(line, STYLE_PLAIN, bytes, 0);
        line_add(line, STYLE_FAINT,
                 type_is_dynamic(type) && !type->bounded ? " at example sizes" : "");
    }
    g_autoptr(GString) text = g_string_new(NULL);
    for (const TensorField *field = tensor_fields; field->name; field++) {
        if (field->label)
            field_append(text, field, value);
        if (text->len)
            line_add(add_field(lines, field->label), STYLE_PLAIN, text->str);
        g_string_truncate(text, 0);
    }
    if (value->storage && value->storage->unreadable)
        line_add(add_field(lines, "values"), STYLE_WARNING, value->storage->unreadable);
}

static void add_ranges(GPtrArray *lines, const Value *value) {
    g_autoptr(GPtrArray) symbols = g_ptr_array_new();
    reach_collect_symbols(value->type, symbols);
    for (guint i = 0; i < symbols->len; i++) {
        Line *line = add_field(lines, "symbol");
        row_add_range(line, value_ranges(value), symbols->pdata[i]);
        const Range *range = ranges_find(value_ranges(value), symbols->pdata[i]);
        if (range && range->has_example)
            line_addf(line, STYLE_FAINT, "  example %" PRId64, range->example);
    }
}

static void add_type(GPtrArray *lines, const Ui *ui, const Value *value, int across) {
    const Type *type = value->type;
    Line *line = lines_add(lines);
    if (type->kind == TYPE_UNKNOWN) {
        line_add(line, STYLE_FAINT, "its type is not known");
        return;
    }
    line_add(line, STYLE_PLAIN, type_is_tensor(type) ? dtype_short_name(type->dtype) : "");
    row_add_shape_and_content(line, type);
    line_add(line, STYLE_FAINT, value->derived ? "  derived  " : "  stored  ");
    row_add_layout(line, value);
    if (type_shown(type)->rank > 0 && !add_dims_across(lines, ui, value, across))
        add_dims(lines, ui, value);
}

static void add_source(GPtrArray *lines, const Node *node) {
    if (node->module) {
        Line *line = add_field(lines, "module");
        line_add(line, STYLE_MODULE, node->module->path);
        line_addf(line, STYLE_FAINT, "  %s",
                  node->module->class_name ? node->module->class_name : "");
    }
    g_auto(GStrv) parts = g_strsplit(node->source ? node->source : "", "\n", 2);
    for (char **part = parts; *part; part++)
        line_add(add_field(lines, part == parts ? "source" : ""), STYLE_PLAIN, g_strstrip(*part));
}

static void add_finding(GPtrArray *lines, const Ui *ui, const Node *node) {
    const Finding *finding = survey_worst(ui->survey, node);
    if (!finding)
        return;
    g_autofree char *key = keys_describe(ui, "findings");
    Line *line = add_field(lines, severity_name(finding->severity));
    line_add(line, severity_style(finding->severity), finding->rule);
    line_addf(line, STYLE_FAINT, "  (%s)", key);
}

static void add_beside(GPtrArray *lines, GPtrArray *left, const GPtrArray *right, int width) {
    int split = 0;
    /* The last line, of users, is cut rather than crowd out the arguments. */
    for (guint i = 0; i + 1 < right->len; i++)
        split = MAX(split, ((const Line *)right->pdata[i])->width);
    split = width - CLAMP(split, width / 2, width * 3 / 5);
    for (guint i = 0; i < MAX(left->len, right->len); i++) {
        Line *line = lines_add(lines);
        if (i < left->len)
            line_append(line, left->pdata[i]);
        line_cut(line, split - 2);
        line_pad(line, split);
        if (i < right->len)
            line_append(line, right->pdata[i]);
    }
}

static void add_wrapped(GPtrArray *lines, const GPtrArray *from, int width) {
    for (guint i = 0; i < from->len; i++) {
        line_cut(from->pdata[i], 3 * width);
        lines_add_wrapped(lines, from->pdata[i], width, LABEL);
    }
}

void detail_add_brief(GPtrArray *lines, const Ui *ui, const Node *node, const Value *value,
                      int width) {
    g_autoptr(GPtrArray) call = lines_new();
    g_autoptr(GPtrArray) result = lines_new();
    g_autoptr(GPtrArray) rest = lines_new();
    bool wide = width >= TWO_COLUMNS_FROM;
    add_heading(lines, node, value);
    readings_add_lines(lines, node, LABEL, width);
    add_finding(call, ui, node);
    add_args(call, node, BRIEF_ITEMS, wide ? width / 2 - 2 : G_MAXINT);
    if (value) {
        add_type(result, ui, value, wide ? width / 2 : 0);
        add_users(result, value, BRIEF_ITEMS);
    }
    add_source(rest, node);
    if (value) {
        add_ranges(rest, value);
        add_storage(rest, value);
    }
    if (wide) {
        g_ptr_array_extend_and_steal(call, g_steal_pointer(&rest));
        add_beside(lines, call, result, width);
        return;
    }
    const GPtrArray *parts[] = {call, result, rest};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        add_wrapped(lines, parts[i], width);
        if (parts[i]->len && i + 1 < G_N_ELEMENTS(parts))
            lines_add(lines);
    }
}

void detail_add_full(GPtrArray *lines, const Ui *ui, const Node *node) {
    add_heading(lines, node, NULL);
    readings_add_lines(lines, node, LABEL, G_MAXINT / 2);
    add_finding(lines, ui, node);
    add_args(lines, node, G_MAXINT, G_MAXINT);
    add_defaults(lines, node);
    add_source(lines, node);
    for (int i = 0; i < node->n_results; i++) {
        const Value *value = node->results[i];
        lines_add(lines);
        line_add(add_field(lines, "result"), STYLE_HEADING,
                 *value->name ? value->name : "left out");
        add_type(lines, ui, value, 0);
        add_ranges(lines, value);
        add_storage(lines, value);
        add_users(lines, value, G_MAXINT);
    }
}
