#include "draw/label.h"

#include "analysis/cost/macs.h"
#include "base/printable.h"
#include "ir/weights/tensor.h"
#include "ops/quantization.h"
#include "ops/record.h"

/* Graphviz cannot read back a string over 16 KiB, and a box of a dozen parts is one string. */
enum { MAX_PART_CHARACTERS = 100, MAX_RESULTS = 3, MAX_BODIES = 3, MAX_DIFFERENCES = 5 };
enum { MAX_EDGE_VALUES = 3, MAX_BRIEF_SIZE = 16 };

static char *shortened(const char *text) {
    char *clean = printable(text);
    if (g_utf8_strlen(clean, -1) <= MAX_PART_CHARACTERS)
        return clean;
    *g_utf8_offset_to_pointer(clean, MAX_PART_CHARACTERS - 3) = '\0';
    char *cut = g_strconcat(clean, "...", NULL);
    g_free(clean);
    return cut;
}

void label_add(Box *box, PartKind kind, const char *format, ...) {
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    Part part = {kind, shortened(text)};
    g_array_append_val(box->parts, part);
}

static Part *last_part(const Box *box) {
    return &g_array_index(box->parts, Part, box->parts->len - 1);
}

const char *label_sign(ChangeKind change) {
    static const char *const signs[] = {[CHANGE_NONE] = "",
                                        [CHANGE_ADDED] = "+ ",
                                        [CHANGE_REMOVED] = "- ",
                                        [CHANGE_MODIFIED] = "~ "};
    return signs[change];
}

/* `0,1 contiguous`, `0,2,3,1 channels_last` or `broadcast`; empty if it is not known. */
static char *order_text(const Value *value) {
    GString *text = g_string_new(NULL);
    int order[MAX_RANK];
    if (type_dim_order(value->type, value_ranges(value), order))
        order_append(text, value->type->rank, order);
    Layout layout = type_layout(value->type, value_ranges(value));
    if (layout != LAYOUT_UNKNOWN && value->type->rank > 0)
        g_string_append_printf(text, "%s%s", text->len ? " " : "", layout_name(layout));
    return g_string_free(text, FALSE);
}

static void add_type(Box *box, const Value *value) {
    if (value->type->kind == TYPE_UNKNOWN || value->type->kind == TYPE_NONE)
        return;
    g_autofree char *type = type_to_string(value->type);
    label_add(box, type_is_dynamic(value->type) ? PART_DYNAMIC_TYPE : PART_TYPE, "%s", type);
}

static void add_layout(Box *box, const Value *value) {
    if (!value_has_odd_layout(value))
        return;
    g_autofree char *order = order_text(value);
    label_add(box, PART_LAYOUT, "%s", order);
}

void label_result(Box *box, const Value *value) {
    add_type(box, value);
    add_layout(box, value);
}

/* "add", "add_3" or "sym_size_int_2". */
static bool is_named_after_operator(const Node *node) {
    const char *rest = node_name(node), *overload = strrchr(node->op, '.');
    if (!g_str_has_prefix(rest, node_short_op(node)))
        return false;
    rest += strlen(node_short_op(node));
    if (overload && *rest == '_' &&
        g_ascii_strncasecmp(rest + 1, overload + 1, strlen(overload + 1)) == 0)
        rest += strlen(overload);
    return rest[strspn(rest, "_0123456789")] == '\0';
}

static void add_title(Box *box, const Node *node) {
    const char *name = node_name(node), *op = node_short_op(node);
    if (node->kind == NODE_OUTPUT) {
        label_add(box, PART_TITLE, "output");
    } else if (node->kind == NODE_PLACEHOLDER) {
        label_add(box, PART_TITLE, "%s", name);
        label_add(box, PART_NAME, "%s", op);
        last_part(box)->minor = true;
    } else if (is_named_after_operator(node)) {
        label_add(box, PART_TITLE, "%s", name);
    } else {
        label_add(box, PART_TITLE, "%s", op);
        if (*name)
            label_add(box, PART_NAME, "%s", name);
    }
}

static bool differs_in(const DiffEntry *mark, Aspect aspect) {
    for (guint i = 0; mark && mark->differences && i < mark->differences->len; i++)
        if (((const Difference *)mark->differences->pdata[i])->aspect == aspect)
            return true;
    return false;
}

static void add_results(Box *box, const Node *node, const DiffEntry *mark) {
    for (int i = 0; i < MIN(node->n_results, MAX_RESULTS); i++) {
        if (!differs_in(mark, ASPECT_TYPE))
            add_type(box, node->results[i]);
        if (!differs_in(mark, ASPECT_ORDER))
            add_layout(box, node->results[i]);
    }
    if (node->n_results > MAX_RESULTS)
        label_add(box, PART_NOTE, "%d results", node->n_results);
}

static void add_differences(Box *box, const GPtrArray *differences, Side side) {
    guint count = 0;
    for (guint i = 0; i < differences->len; i++) {
        const Difference *difference = differences->pdata[i];
        const char *text = difference->texts[side];
        bool has_words = difference->texts[SIDE_BEFORE] || difference->texts[SIDE_AFTER];
        if ((has_words && !text) || ++count > MAX_DIFFERENCES)
            continue;
        if (!text)
            label_add(box, PART_CHANGED, "%s", difference->label);
        else if (difference->aspect == ASPECT_TYPE || difference->aspect == ASPECT_ORDER ||
                 difference->aspect == ASPECT_OPERATOR)
            label_add(box, PART_CHANGED, "%s", text);
        else
            label_add(box, PART_CHANGED, "%s=%s", difference->label, text);
        last_part(box)->minor =
            difference->aspect == ASPECT_OPERAND || (!text && side == SIDE_BEFORE);
    }
    if (count > MAX_DIFFERENCES)
        label_add(box, PART_CHANGED, "and %u more", count - MAX_DIFFERENCES);
}

static Tone tone_of(const Node *node) {
    Family family = family_of(node);
    if (macs_apply_to(node) || family == FAMILY_EMBEDDING)
        return TONE_PRODUCT;
    if (role_quantization(node) != QUANTIZATION_NONE)
        return TONE_QUANTIZING;
    if (family >= FAMILY_PERMUTE && family <= FAMILY_SCATTER)
        return TONE_MOVING;
    return family >= FAMILY_REDUCE && family <= FAMILY_FOURIER ? TONE_MIXING : TONE_PLAIN;
}

/* A list that is all `usual` says nothing; NO_AXIS is never usual. */
static void append_setting(GString *out, const char *label, const Arg *arg, int64_t usual) {
    int64_t numbers[MAX_RANK];
    int count = arg_as_ints(arg, numbers, MAX_RANK);
    bool is_usual = usual != NO_AXIS, is_even = true;
    for (int i = 0; i < count; i++) {
        is_usual = is_usual && numbers[i] == usual;
        is_even = is_even && numbers[i] == numbers[0] && usual != NO_AXIS;
    }
    for (int i = 0; !is_usual && i < (is_even ? MIN(count, 1) : count); i++)
        g_string_append_printf(out, "%s%s%" G_GINT64_FORMAT,
                               i          ? ","
                               : out->len ? "  "
                                          : "",
                               i ? "" : label, numbers[i]);
}

static void append_scalar_operand(GString *out, const Node *node) {
    for (int i = 0; i < MIN(node->n_args, 2) && record_of(node)->math != MATH_NONE; i++) {
        const Value *tensor = arg_as_value(&node->args[i].arg);
        double number;
        if (tensor ? sym_is(type_element_count(tensor->type), 1) &&
                         tensor_read_doubles(tensor->type, tensor->storage, 0, 1, &number, NULL)
                   : arg_as_double(&node->args[i].arg, &number))
            g_string_append_printf(out, "%s%.4g", out->len ? "  " : "", number);
    }
}

static void append_settings(GString *out, const Node *node) {
    static const struct {
        const char *label, *names[4];
        int64_t usual;
    } settings[] = {
        {"kernel ", {"kernel_shape", "kernel_size", "kernel", "kernel_height"}, 0},
        {"stride ", {"strides", "stride", "subsampling_height"}, 1},
        {"dilation ", {"dilations", "dilation"}, 1},
        {"groups ", {"group", "groups"}, 1},
        {"axis ", {"axis", "axes", "dim", "dim0"}, NO_AXIS},
        {"and ", {"dim1"}, NO_AXIS},
        {"order ", {"perm", "perms", "dims"}, NO_AXIS},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        for (size_t j = 0; j < G_N_ELEMENTS(settings[i].names) && settings[i].names[j]; j++)
            append_setting(out, settings[i].label, node_arg(node, settings[i].names[j]),
                           settings[i].usual);
    if (family_of(node) == FAMILY_ELEMENTWISE)
        append_scalar_operand(out, node);
}

void label_kind(Box *box) {
    const Node *node = box->node;
    g_autoptr(GString) settings = g_string_new(NULL);
    if (node->kind == NODE_OPERATOR)
        append_settings(settings, node);
    for (int i = 0; node->kind == NODE_OUTPUT && i < node->n_args; i++) {
        g_string_append_printf(settings, "%s%s", i ? ", " : "", node->args[i].name);
        if (!*node->args[i].name)
            arg_append(settings, &node->args[i].arg);
    }
    box->op = shortened(node->op);
    box->tone = tone_of(node);
    box->settings =
        settings->len && !g_str_equal(settings->str, "output") ? shortened(settings->str) : NULL;
}

void label_node(Box *box, const DiffEntry *mark, Side side) {
    const Node *node = box->node;
    label_kind(box);
    box->is_check = node->kind == NODE_OPERATOR && node->n_results == 0;
    add_title(box, node);
    g_array_index(box->parts, Part, 0).change = box->change;
    add_results(box, node, mark);
    if (mark && mark->differences)
        add_differences(box, mark->differences, side);
    for (int i = 0; i < MIN(node->n_bodies, MAX_BODIES); i++)
        label_add(box, PART_NOTE, "body %s", node->bodies[i]->name);
    if (node->n_bodies > MAX_BODIES)
        label_add(box, PART_NOTE, "%d bodies", node->n_bodies);
}

void label_fold(Box *box, const Node *first, guint n_operators, uint64_t weight_bytes) {
    if (box->module) {
        label_add(box, PART_TITLE, "%s", box->module->path);
        if (box->module->class_name)
            label_add(box, PART_NAME, "%s", box->module->class_name);
    } else if (!first) {
        label_add(box, PART_TITLE, "other operators");
        if (box->node->module)
            label_add(box, PART_NAME, "of %s", box->node->module->path);
    } else {
        label_add(box, PART_TITLE, "%s", node_name(first));
        label_add(box, PART_NAME, "to %s", node_name(box->node));
    }
    g_autofree char *bytes = printable_bytes(weight_bytes);
    label_add(box, PART_NOTE, "%u ops%s%s", n_operators, weight_bytes ? ", " : "",
              weight_bytes ? bytes : "");
}

/* The frame around the box already gives its module's path. */
static const char *name_in_module(const Value *weight, const Module *module) {
    const char *path = weight->target ? weight->target : weight->name;
    bool is_inside =
        module && g_str_has_prefix(path, module->path) && path[strlen(module->path)] == '.';
    return is_inside ? path + strlen(module->path) + 1 : weight->name;
}

void label_weight(Box *box, const Value *value, const DiffEntry *mark, bool is_brief) {
    const char *name = is_brief ? name_in_module(value, box->node->module) : value->name;
    g_autofree char *type = type_to_string(value->type);
    if (value_has_odd_layout(value)) {
        g_autofree char *order = order_text(value);
        label_add(box, PART_ODD_WEIGHT, "%s %s %s", name, type, order);
    } else {
        label_add(box, PART_WEIGHT, "%s %s", name, type);
    }
    last_part(box)->change = mark ? mark->kind : CHANGE_NONE;
    last_part(box)->minor = !mark || (mark->kind == box->change && mark->kind != CHANGE_MODIFIED);
}

void label_reading(Box *box, const Reading *reading) {
    const Model *model = box->node->graph->model;
    const Measure *measure = measure_shown(model, 0);
    const MeasureKind *kind = measure_kind(measure->id);
    bool is_old = measure_is_stale(model, measure);
    int shade = measure_shade(measure, reading);
    label_add(box, PART_READING, "%s%s %s%s", is_old ? "old " : "", kind->name, reading->text,
              reading->flagged ? " *" : "");
    if (!is_old && measure->id == MEASURE_PRECISION)
        box->shading = (Shading){SHADING_PRECISION, shade};
    else if (!is_old && shade != SHADE_NONE)
        box->shading = (Shading){kind->scale == SCALE_CLASS ? SHADING_GROUP : SHADING_LEVEL, shade};
    else if (!is_old && reading->flagged)
        box->shading = (Shading){SHADING_LEVEL, MEASURE_SHADES - 1};
}

void label_stub(Box *box, const Value *value) {
    g_autofree char *type = type_to_string(value->type);
    label_add(box, PART_STUB, "%s %s", value->name, type);
    last_part(box)->minor = true;
}

static void add_edge_line(Edge *edge, const char *text) {
    g_autofree char *line = shortened(text);
    if (*line)
        g_string_append_printf(edge->label, "%s%s", edge->label->len ? "\n" : "", line);
}

void label_edge(Edge *edge, const Value *value) {
    edge->dynamic |= type_is_dynamic(value->type);
    edge->odd_layout |= value_has_odd_layout(value);
    if (++edge->n_values == MAX_EDGE_VALUES + 1)
        add_edge_line(edge, "and more");
    if (edge->n_values > MAX_EDGE_VALUES)
        return;
    g_autofree char *type = type_to_string(value->type);
    g_autofree char *order = order_text(value);
    add_edge_line(edge, type);
    add_edge_line(edge, order);
}

void label_edge_briefly(Edge *edge, const Value *value) {
    const Type *type = type_shown(value->type);
    g_autoptr(GString) text = g_string_new(dtype_short_name(type->dtype));
    g_autofree char *order = order_text(value);
    edge->dynamic = type_is_dynamic(type);
    edge->odd_layout = value_has_odd_layout(value);
    for (int i = 0; i < type->rank; i++) {
        g_autofree char *size = sym_to_string(type->sizes[i]);
        g_string_append_printf(text, "%s%s", i ? ", " : "[",
                               strlen(size) > MAX_BRIEF_SIZE ? "?" : size);
    }
    g_string_append(text, type->rank > 0 ? "]" : "");
    add_edge_line(edge, type_is_tensor(type) ? text->str : "");
    add_edge_line(edge, edge->odd_layout ? order : "");
}

char *label_module(const Module *module, const Module *outer) {
    const char *path = module->path;
    if (outer && g_str_has_prefix(path, outer->path) && path[strlen(outer->path)] == '.')
        path += strlen(outer->path) + 1;
    if (!module->class_name)
        return shortened(path);
    g_autofree char *text = g_strdup_printf("%s (%s)", path, module->class_name);
    return shortened(text);
}

char *label_graph(const Graph *graph) {
    return shortened(graph->name);
}
