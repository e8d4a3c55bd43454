#include "ops/schema.h"

#include "base/intern.h"
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "ops/dialect.h"

static const char *const memory_formats[] = {"contiguous_format", "channels_last",
                                             "channels_last_3d", "preserve_format", NULL};
static const char *const layouts[] = {"strided",    "sparse_coo", "sparse_csr", "sparse_csc",
                                      "sparse_bsr", "sparse_bsc", "_mkldnn",    NULL};

/* A field of a record's signature. Files leave out what has its usual value, so any may be. */
static Param parse_field(const char *word) {
    const char *name = word + strspn(word, "<>.*$?");
    bool is_tensor = *word == '<' || *word == '>';
    return (Param){.name = intern_text(name),
                   .type = is_tensor      ? PARAM_TENSOR
                           : *word == '.' ? PARAM_FLOAT
                           : *word == '$' ? PARAM_STRING
                           : *word == '?' ? PARAM_ANY
                                          : PARAM_INT,
                   .is_list = name > word && name[-1] == '*',
                   .optional = *word != '>',
                   .has_default = *word != '>',
                   .keyword_only = !is_tensor};
}

const Schema *schema_from_signature(const OperatorSet *operators, const char *op) {
    static GHashTable *schemas;
    if (!schemas)
        schemas = g_hash_table_new(g_str_hash, g_str_equal);
    Schema *schema = g_hash_table_lookup(schemas, op);
    const Record *record = schema ? NULL : record_named(operators, op);
    if (!record)
        return schema;
    g_autofree char *fields = g_strjoin(" ", record->signature, operators->shared_signature, NULL);
    g_auto(GStrv) words = g_strsplit(fields, " ", -1);
    Param *params = g_new(Param, g_strv_length(words));
    Param *returns = g_new(Param, g_strv_length(words));
    schema = g_new(Schema, 1);
    *schema = (Schema){record->name, .params = params, .returns = returns};
    for (char **word = words; *word; word++)
        *(**word == '>' ? &returns[schema->n_returns++] : &params[schema->n_params++]) =
            parse_field(*word);
    g_hash_table_insert(schemas, (char *)record->name, schema);
    return schema;
}

const Schema *schema_in(const Graph *graph, const char *op) {
    const OperatorSet *operators = graph->dialect->operators;
    return operators->find_schema ? operators->find_schema(graph->program, op)
                                  : schema_from_signature(operators, op);
}

const Schema *schema_find(const Program *program, const char *op) {
    return schema_in(program->graph, op);
}

const Schema *schema_of(const Node *node) {
    return node->kind == NODE_OPERATOR ? schema_in(node->graph, node->op) : NULL;
}

const Param *schema_param(const Schema *schema, const char *name) {
    for (int i = 0; schema && i < schema->n_params; i++)
        if (strcmp(schema->params[i].name, name) == 0)
            return &schema->params[i];
    return NULL;
}

GPtrArray *schema_names(const Program *program) {
    GPtrArray *names = g_ptr_array_new();
    program->graph->dialect->operators->list_operators(program, names);
    return names;
}

GPtrArray *schema_names_of_all(void) {
    GPtrArray *names = schema_names(&(Program){.graph = &(Graph){.dialect = &aten_dialect}});
    g_ptr_array_extend_and_steal(
        names, schema_names(&(Program){.graph = &(Graph){.dialect = &onnx_dialect}}));
    return names;
}

const Arg *schema_arg(const Node *node, const char *name) {
    const Arg *given = node_arg(node, name);
    if (given)
        return given;
    const Param *param = schema_param(schema_of(node), name);
    return param && param->has_default ? &param->default_value : NULL;
}

static bool value_fits(const Param *param, const Value *value) {
    TypeKind kind = value->type->kind;
    bool is_number = kind == TYPE_INT || kind == TYPE_BOOL || kind == TYPE_FLOAT;
    switch (param->type) {
    case PARAM_TENSOR:
        return !is_number || param->takes_number;
    case PARAM_INT:
    case PARAM_BOOL:
        return kind == TYPE_INT || kind == TYPE_BOOL || kind == TYPE_UNKNOWN;
    case PARAM_FLOAT:
    case PARAM_SCALAR:
        return is_number || kind == TYPE_UNKNOWN;
    default:
        return false;
    }
}

/* Whether one item, which is no list, is good as it stands. */
static bool item_fits(const Param *param, const Arg *arg) {
    if (param->type == PARAM_ANY)
        return true;
    bool any_number = param->type == PARAM_SCALAR || param->takes_number;
    switch (arg->kind) {
    case ARG_VALUE:
        return value_fits(param, arg->use.value);
    case ARG_INT:
    case ARG_BOOL:
        return any_number || param->type == PARAM_INT || param->type == PARAM_FLOAT ||
               (param->type == PARAM_BOOL && (arg->integer == 0 || arg->integer == 1));
    case ARG_FLOAT:
        return any_number || param->type == PARAM_FLOAT;
    case ARG_STRING:
        return param->type == PARAM_STRING;
    case ARG_DTYPE:
        return param->type == PARAM_DTYPE;
    case ARG_MEMORY_FORMAT:
        return param->type == PARAM_MEMORY_FORMAT;
    case ARG_LAYOUT:
        return param->type == PARAM_LAYOUT;
    case ARG_DEVICE:
        return param->type == PARAM_DEVICE;
    case ARG_GRAPH:
        return param->type == PARAM_GRAPH;
    case ARG_TENSOR:
        return param->type == PARAM_TENSOR_LITERAL;
    default:
        return arg->kind == ARG_RAW;
    }
}

static bool arg_fits(const Param *param, const Arg *arg) {
    if (arg->kind == ARG_RAW || (param->type == PARAM_ANY && !param->is_list))
        return true;
    if (arg->kind == ARG_NONE)
        return param->optional;
    if (arg->kind != ARG_LIST)
        return (!param->is_list || param->list_length > 0) && item_fits(param, arg);
    for (int i = 0; i < arg->list.count; i++) {
        const Arg *item = &arg->list.items[i];
        if (!item_fits(param, item) && !(item->kind == ARG_NONE && param->items_optional))
            return false;
    }
    return param->is_list;
}

static void append_choices(GString *out, const char *const *words) {
    g_autofree char *choices = g_strjoinv(", ", (char **)words);
    g_string_append_printf(out, " (%s)", choices);
}

static bool fail_misfit(const Schema *schema, const Param *param, const Arg *arg, GError **error) {
    static const char *const nouns[] = {
        [PARAM_ANY] = "value",
        [PARAM_TENSOR] = "tensor",
        [PARAM_INT] = "whole number",
        [PARAM_FLOAT] = "number",
        [PARAM_BOOL] = "boolean",
        [PARAM_SCALAR] = "number",
        [PARAM_STRING] = "string",
        [PARAM_DTYPE] = "dtype",
        [PARAM_MEMORY_FORMAT] = "memory format",
        [PARAM_LAYOUT] = "layout",
        [PARAM_DEVICE] = "device",
        [PARAM_GRAPH] = "graph",
        [PARAM_TENSOR_LITERAL] = "literal tensor",
    };
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, param->is_list ? "a list of %ss" : "a %s", nouns[param->type]);
    if (param->type == PARAM_MEMORY_FORMAT || param->type == PARAM_LAYOUT)
        append_choices(text, param->type == PARAM_LAYOUT ? layouts : memory_formats);
    g_string_append(text, ", not ");
    arg_append(text, arg);
    return fail(error, "%s: '%s' takes %s", schema->name, param->name, text->str);
}

static bool fail_unknown(const Schema *schema, const char *name, GError **error) {
    g_autoptr(GString) names = g_string_new(NULL);
    for (int i = 0; i < schema->n_params; i++)
        g_string_append_printf(names, "%s%s", i ? ", " : "", schema->params[i].name);
    return fail(error, "%s has no argument '%s' (%s)", schema->name, name,
                names->len ? names->str : "it takes none");
}

static bool is_device(const char *word) {
    return g_regex_match_simple("^(cpu|cuda|meta|mps|xpu|xla|hpu|mtia|vulkan)(:[0-9]{1,3})?$", word,
                                G_REGEX_DOLLAR_ENDONLY, 0);
}

static Arg convert_word(ParamType type, Arg arg) {
    const char *word = arg.text + (g_str_has_prefix(arg.text, "torch.") ? strlen("torch.") : 0);
    if (type == PARAM_DTYPE && dtype_parse(word) != DTYPE_UNKNOWN)
        return arg_dtype(dtype_parse(word));
    if (type == PARAM_MEMORY_FORMAT && g_strv_contains(memory_formats, word))
        return arg_text(ARG_MEMORY_FORMAT, word);
    if (type == PARAM_LAYOUT && g_strv_contains(layouts, word))
        return arg_text(ARG_LAYOUT, word);
    if (type == PARAM_DEVICE && is_device(word))
        return arg_text(ARG_DEVICE, word);
    return arg;
}

/* What cannot be converted is returned as it is. */
static Arg convert_item(ParamType type, Arg arg) {
    bool is_integer = arg.kind == ARG_INT || arg.kind == ARG_BOOL;
    if (arg.kind == ARG_STRING)
        return convert_word(type, arg);
    if (type == PARAM_FLOAT && is_integer)
        return arg_float((double)arg.integer);
    if (type == PARAM_INT && is_integer)
        return arg_int(arg.integer);
    if (type == PARAM_BOOL && is_integer && (arg.integer == 0 || arg.integer == 1))
        return arg_bool(arg.integer);
    /* Division in Lua gives a float, even where it is exact. */
    if (type == PARAM_INT && arg.kind == ARG_FLOAT && fabs(arg.real) < 0x1p53 &&
        arg.real == floor(arg.real))
        return arg_int((int64_t)arg.real);
    return arg;
}

static ArgKind item_kind_of(ParamType type) {
    switch (type) {
    case PARAM_TENSOR:
        return ARG_VALUE;
    case PARAM_INT:
        return ARG_INT;
    case PARAM_FLOAT:
        return ARG_FLOAT;
    case PARAM_BOOL:
        return ARG_BOOL;
    case PARAM_STRING:
        return ARG_STRING;
    default:
        return ARG_NONE;
    }
}

static Arg convert(Model *model, const Param *param, Arg arg) {
    if (!param->is_list || arg.kind == ARG_NONE || arg.kind == ARG_RAW)
        return convert_item(param->type, arg);
    bool lone = arg.kind != ARG_LIST;
    int count = lone ? MAX(param->list_length, 1) : arg.list.count;
    Arg *items = MODEL_NEW(model, Arg, count);
    for (int i = 0; i < count; i++)
        items[i] = convert_item(param->type, lone ? arg : arg.list.items[i]);
    Arg list = arg_list(count, items);
    if (count == 0)
        list.list.item_kind = item_kind_of(param->type);
    return list;
}

bool schema_convert(Model *model, const Schema *schema, const char *name, Arg *arg,
                    GError **error) {
    const Param *param = schema_param(schema, name);
    if (!param)
        return fail_unknown(schema, name, error);
    Arg converted = convert(model, param, *arg);
    if (!arg_fits(param, &converted))
        return fail_misfit(schema, param, arg, error);
    *arg = converted;
    return true;
}

bool schema_check(const Node *node, GError **error) {
    const Schema *schema = schema_of(node);
    if (!schema)
        return true;
    for (int i = 0; i < node->n_args; i++) {
        const NamedArg *given = &node->args[i];
        const Param *param = schema_param(schema, given->name);
        if (!param)
            return fail_unknown(schema, given->name, error);
        if (!arg_fits(param, &given->arg))
            return fail_misfit(schema, param, &given->arg, error);
    }
    for (int i = 0; i < schema->n_params; i++) {
        const Param *param = &schema->params[i];
        /* An instruction's out arguments are its results. */
        bool is_result =
            param->written && param->keyword_only && node->graph->dialect == &executorch_dialect;
        if (!param->has_default && !is_result && !node_arg(node, param->name))
            return fail(error, "%s needs the argument '%s'", schema->name, param->name);
    }
    return true;
}
