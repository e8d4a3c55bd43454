#include "format/text/read.h"
#include "ir/edit.h"
#include "ops/dialect.h"
#include "ops/runtime.h"

/* A module that no line declares lies in the one that its path names before the last dot. */
static const Module *module_by_path(Model *model, const char *path) {
    const Module *module = model_find_module(model, path);
    if (module)
        return module;
    g_auto(GStrv) parts = g_strsplit(path, ".", MAX_NESTING);
    g_autoptr(GString) prefix = g_string_new(NULL);
    for (int i = 0; parts[i]; i++) {
        g_string_append_printf(prefix, i ? ".%s" : "%s", parts[i]);
        module = model_module(model, module, prefix->str, NULL);
    }
    return module;
}

static bool read_label_into(Scanner *scanner, const char **field) {
    *field = scan_label(scanner);
    return *field && scan_expect(scanner, ")");
}

static bool read_placement(Scanner *scanner, Value *value) {
    int64_t arena, offset, size;
    if (!scan_integer(scanner, 0, G_MAXINT, &arena) || !scan_expect(scanner, ",") ||
        !scan_integer(scanner, 0, INT64_MAX, &offset) || !scan_expect(scanner, ",") ||
        !scan_integer(scanner, 0, INT64_MAX, &size))
        return false;
    Placement *placement = MODEL_NEW(scanner->scope->model, Placement, 1);
    *placement = (Placement){(int)arena, (uint64_t)offset, (uint64_t)size};
    value->placement = placement;
    return scan_expect(scanner, ")");
}

static bool read_packing(Scanner *scanner, Value *value) {
    Packing *packing = MODEL_NEW(scanner->scope->model, Packing, 1);
    value->packing = packing;
    return (scan_accept(scanner, "?") || (packing->memory = scan_label(scanner))) &&
           scan_expect(scanner, ",") &&
           (scan_accept(scanner, "?") || (packing->order = scan_label(scanner))) &&
           scan_expect(scanner, ")");
}

static bool read_quant_item(Scanner *scanner, void *data) {
    Quant *quant = data;
    Arg scale;
    int64_t number;
    if (scan_accept_pair(scanner, "scale", '='))
        return scan_number(scanner, &scale) && (quant->scale = arg_as_sym(&scale));
    if (scan_accept_pair(scanner, "group", '='))
        return scan_integer(scanner, 1, INT64_MAX, &quant->group);
    if (scan_accept_pair(scanner, "zero_point", '='))
        return scan_integer(scanner, G_MININT32, G_MAXINT32, &number) &&
               (quant->zero_point = sym_int(number));
    if (scan_accept_pair(scanner, "axis", '=')) {
        bool is_read = scan_integer(scanner, 0, MAX_RANK - 1, &number);
        quant->axis = is_read ? (int)number : NO_AXIS;
        return is_read;
    }
    for (QuantScheme scheme = 0; scheme < QUANT_SCHEMES; scheme++)
        if (scan_accept_word(scanner, quant_scheme_name(scheme))) {
            quant->scheme = scheme;
            return true;
        }
    return scan_expected(scanner, "a scheme, or scale=, zero_point=, axis= or group=");
}

static bool read_quant(Scanner *scanner, Value *value) {
    Quant *quant = MODEL_NEW(scanner->scope->model, Quant, 1);
    Dtype dtype = value->type->dtype;
    *quant = (Quant){.dtype = dtype, .bits = dtype_bits(dtype), .axis = NO_AXIS};
    value->quant = quant;
    return scan_items(scanner, ")", read_quant_item, quant);
}

static bool read_shared(Scanner *scanner, Value *value) {
    const char *mark = scan_mark(scanner);
    const Value *other = read_value_name(scanner);
    if (!other)
        return false;
    if (!other->storage)
        return scan_fail(scanner, mark, "'%s' is no weight, and has no bytes to share",
                         other->name);
    value->storage = other->storage;
    return scan_expect(scanner, ")");
}

static bool read_kind(Scanner *scanner, Value *value) {
    for (value->kind = VALUE_RESULT; value->kind <= VALUE_CONSTANT; value->kind++)
        if (scan_accept_word(scanner, value_kind_name(value->kind)))
            return scan_expect(scanner, ")");
    return scan_expected(scanner, "a kind of value");
}

/* A value as its line describes it, before it has a node. */
typedef struct {
    Value value;
    const char *mark;
    bool pinned;
} Described;

static bool read_value_annotation(Scanner *scanner, Described *described) {
    Value *value = &described->value;
    if (scan_accept_pair(scanner, "target", '('))
        return read_label_into(scanner, &value->target);
    if (scan_accept_pair(scanner, "planned", '('))
        return read_placement(scanner, value);
    if (scan_accept_pair(scanner, "packed", '('))
        return read_packing(scanner, value);
    if (scan_accept_pair(scanner, "quant", '('))
        return read_quant(scanner, value);
    if (scan_accept_pair(scanner, "shares", '('))
        return read_shared(scanner, value);
    if (scan_accept_pair(scanner, "kind", '('))
        return read_kind(scanner, value);
    if (scan_accept_pair(scanner, "values", '(')) {
        value->storage = read_values(scanner, &value->type);
        return value->storage && scan_expect(scanner, ")");
    }
    if (scan_accept_word(scanner, "transient"))
        value->transient = true;
    else if (scan_accept_word(scanner, "pinned"))
        described->pinned = true;
    else
        return scan_expected(scanner, "an annotation such as target(...) or planned(...)");
    return true;
}

/* Either of `node` and `described` may be NULL, where its annotations cannot stand. */
static bool read_annotation(Scanner *scanner, Node *node, Described *described) {
    if (node && scan_accept_pair(scanner, "name", '('))
        return read_label_into(scanner, &node->name);
    if (node && scan_accept_pair(scanner, "source", '('))
        return read_label_into(scanner, &node->source);
    if (node && scan_accept_pair(scanner, "instruction", '('))
        return read_label_into(scanner, &node->instruction);
    if (node && scan_accept_pair(scanner, "module", '(')) {
        const char *path;
        if (!read_label_into(scanner, &path))
            return false;
        node->module = module_by_path(scanner->scope->model, path);
        return true;
    }
    return described ? read_value_annotation(scanner, described)
                     : scan_expected(scanner, "name, module, source or instruction, then '('");
}

static bool read_annotations(Scanner *scanner, Node *node, Described *described) {
    while (scan_accept(scanner, "@"))
        if (!read_annotation(scanner, node, described))
            return false;
    return true;
}

/* `name: type @annotations`, of which all but the name may be left out. */
static bool read_described(Scanner *scanner, Node *placeholder, Described *described) {
    Value *value = &described->value;
    described->mark = scan_mark(scanner);
    bool left_out = scan_accept_word(scanner, "_");
    g_autofree char *name = left_out ? g_strdup("") : scan_name(scanner, "a name");
    if (!name)
        return false;
    if (graph_find_value(scanner->scope, name))
        return scan_fail(scanner, described->mark, "'%s' is already defined", name);
    value->name = model_copy_text(scanner->scope->model, name);
    if (scan_accept(scanner, ":")) {
        value->type = read_type(scanner);
    } else {
        value->type = left_out ? type_none() : type_unknown();
        value->derived = !left_out;
    }
    return value->type && read_annotations(scanner, placeholder, described);
}

static void add_described(Node *node, const Described *described) {
    const Value *from = &described->value;
    Value *value = node_add_result(node, from->name, from->type);
    value->kind = from->kind;
    value->derived = from->derived;
    value->target = from->target;
    value->transient = from->transient;
    value->placement = from->placement;
    value->packing = from->packing;
    value->quant = from->quant;
    value->storage = from->storage ? from->storage : syntax_implied_storage(node);
    if (!value->storage && node->kind == NODE_PLACEHOLDER && value_is_weight(value))
        value->storage = read_no_values(node->graph->model);
    if (value->storage && described->pinned)
        value->storage->pinned = true;
}

static bool insert(Scanner *scanner, Node *node, const char *mark) {
    if (edit_insert(node, NULL, scanner->error))
        return true;
    scanner->at = mark;
    return false;
}

bool read_placeholder(Scanner *scanner, ValueKind kind) {
    Node *node = node_new(scanner->scope, NODE_PLACEHOLDER, "placeholder");
    Described described = {.value.kind = kind};
    if (!read_described(scanner, node, &described))
        return false;
    if (scan_accept(scanner, "=")) {
        described.value.storage = read_values(scanner, &described.value.type);
        if (!described.value.storage || !read_annotations(scanner, node, &described))
            return false;
    }
    add_described(node, &described);
    return insert(scanner, node, described.mark);
}

/* If the next name is followed by one of `separators`, reads both. Else it gives 0. */
static char accept_label(Scanner *scanner, const char *separators, const char **label) {
    Scanner trial = *scanner;
    trial.error = NULL;
    g_autofree char *name = scan_is_at_name(&trial) ? scan_name(&trial, "") : NULL;
    char separator = scan_peek(&trial);
    if (!name || !separator || !strchr(separators, separator))
        return 0;
    *label = model_intern(scanner->scope->model, name);
    scanner->at = trial.at + 1;
    return separator;
}

typedef struct {
    const Schema *schema;
    bool inferred; /* the line leaves types out, so its arguments have to fit the schema */
    GArray *args;
} Arguments;

/* In `onnx.Concat(a, b, axis=0)`, a and b are one list. */
static bool takes_the_rest(const Schema *schema, int position) {
    if (!schema || position >= schema->n_params)
        return false;
    const Param *param = &schema->params[position];
    return param->is_list && param->type == PARAM_TENSOR &&
           (position + 1 == schema->n_params || param[1].keyword_only);
}

static bool read_the_rest(Scanner *scanner, Arg *arg) {
    g_autoptr(GPtrArray) values = g_ptr_array_new();
    g_ptr_array_add(values, arg->use.value);
    for (;;) {
        Scanner trial = *scanner;
        const char *label;
        if (!scan_accept(&trial, ",") || !scan_is_at_name(&trial) ||
            accept_label(&trial, "=:", &label))
            break;
        scanner->at = trial.at;
        Value *value = read_value_name(scanner);
        if (!value)
            return false;
        g_ptr_array_add(values, value);
    }
    *arg = arg_values(scanner->scope->model, (int)values->len, (Value **)values->pdata);
    return true;
}

static ArgRole role_of(const Schema *schema, const char *name, char separator) {
    const Param *param = schema ? schema_param(schema, name) : NULL;
    if (param)
        return param->keyword_only ? ROLE_KEYWORD : ROLE_POSITIONAL;
    if (!separator)
        return ROLE_UNNAMED;
    return separator == '=' ? ROLE_KEYWORD : ROLE_POSITIONAL;
}

static bool check_argument(Scanner *scanner, const Arguments *call, NamedArg *named) {
    for (guint i = 0; i < call->args->len; i++)
        if (g_str_equal(g_array_index(call->args, NamedArg, i).name, named->name))
            return fail(scanner->error, "the argument '%s' is given twice", named->name);
    return schema_convert(scanner->scope->model, call->schema, named->name, &named->arg,
                          scanner->error);
}

static bool read_argument(Scanner *scanner, void *data) {
    Arguments *call = data;
    const char *mark = scan_mark(scanner);
    int position = (int)call->args->len;
    NamedArg named = {0};
    char separator = accept_label(scanner, "=:", &named.name);
    if (!separator)
        named.name = syntax_positional_name(call->schema, position);
    named.role = role_of(call->schema, named.name, separator);
    if (!read_arg(scanner, &named.arg))
        return false;
    if (!separator && named.arg.kind == ARG_VALUE && takes_the_rest(call->schema, position) &&
        !read_the_rest(scanner, &named.arg))
        return false;
    if (call->schema && call->inferred && !check_argument(scanner, call, &named)) {
        scanner->at = mark;
        return false;
    }
    g_array_append_val(call->args, named);
    return true;
}

static bool read_result(Scanner *scanner, void *data) {
    Described described = {0};
    if (!read_described(scanner, NULL, &described))
        return false;
    g_array_append_val(data, described);
    return true;
}

static bool read_results(Scanner *scanner, GArray *results, bool *is_list) {
    Scanner trial = *scanner;
    const char *op;
    *is_list = scan_accept(scanner, "[");
    if (*is_list)
        return scan_items(scanner, "]", read_result, results) && scan_expect(scanner, "=");
    return accept_label(&trial, "(", &op) || scan_items(scanner, "=", read_result, results);
}

bool read_operator(Scanner *scanner) {
    const char *mark = scan_mark(scanner);
    g_autoptr(GArray) results = g_array_new(FALSE, FALSE, sizeof(Described));
    bool is_list;
    if (!read_results(scanner, results, &is_list))
        return false;
    g_autofree char *op = scan_name(scanner, "an operator");
    if (!op || !scan_expect(scanner, "("))
        return false;

    const char *backend = scanner->scope->owner ? runtime_backend(scanner->scope->owner) : NULL;
    if (backend && dialect_of_backend(backend))
        scanner->scope->dialect = dialect_of_backend(backend);
    g_autoptr(GArray) args = g_array_new(FALSE, FALSE, sizeof(NamedArg));
    Arguments call = {.schema = schema_in(scanner->scope, op), .args = args};
    for (guint i = 0; i < results->len; i++)
        call.inferred = call.inferred || g_array_index(results, Described, i).value.derived;
    Node *node = node_new(scanner->scope, NODE_OPERATOR, op);
    if (!scan_items(scanner, ")", read_argument, &call) || !read_annotations(scanner, node, NULL))
        return false;
    node->returns_list = is_list;
    node_set_args(node, (int)args->len, (NamedArg *)(void *)args->data);
    for (guint i = 0; i < results->len; i++)
        add_described(node, &g_array_index(results, Described, i));
    return insert(scanner, node, mark);
}

static bool is_at_write_back(Scanner scanner) {
    scanner.error = NULL;
    while (scan_accept(&scanner, "^"))
        continue;
    g_autofree char *name = scan_is_at_name(&scanner) ? scan_name(&scanner, "") : NULL;
    return name && scan_accept(&scanner, "<-");
}

static bool read_output_item(Scanner *scanner, void *data) {
    NamedArg named = {.name = ""};
    char separator = accept_label(scanner, "=:", &named.name);
    named.role = separator == ':' ? ROLE_OTHER_OUTPUT : ROLE_USER_OUTPUT;
    if (is_at_write_back(*scanner)) {
        const char *mark = scan_mark(scanner);
        named.role = ROLE_WRITE_BACK;
        named.target = read_value_name(scanner);
        if (!named.target || !scan_expect(scanner, "<-"))
            return false;
        if (named.target->producer->kind != NODE_PLACEHOLDER)
            return scan_fail(scanner, mark, "only an input or a weight can be written back to");
    }
    if (!read_arg(scanner, &named.arg))
        return false;
    g_array_append_val(data, named);
    return true;
}

bool read_output(Scanner *scanner) {
    Node *output = scanner->scope->output;
    g_autoptr(GArray) args = g_array_new(FALSE, FALSE, sizeof(NamedArg));
    if (!scan_items(scanner, "", read_output_item, args) ||
        !read_annotations(scanner, output, NULL))
        return false;
    edit_set_args(output, (int)args->len, (NamedArg *)(void *)args->data);
    return true;
}
