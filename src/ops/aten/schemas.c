/* Reads signatures in PyTorch's form, from schemas.tsv and from records. */
#include "ops/aten/aten.h"

#include <stdlib.h>
#include <string.h>

/* The tables are compiled in and every row is parsed by a test, so the parser trusts them. */
static const char *const rows[] = {
#include "ops/aten/schemas.inc"
};

static int compare_with_row(const void *op, const void *entry) {
    const char *row = *(const char *const *)entry;
    size_t length = strcspn(row, "\t");
    int order = strncmp(op, row, length);
    return order ? order : strlen(op) > length;
}

static const char *find_signature(const char *op) {
    const char *const *row = (const char *const *)bsearch(
        op, (const void *)rows, G_N_ELEMENTS(rows), sizeof(char *), compare_with_row);
    const Record *record = row ? NULL : record_named(aten_dialect.operators, op);
    return row ? strchr(*row, '(') : record ? record->signature : NULL;
}

/* One lasting copy for equal texts. GLib's own table is kept for the operators that a model uses.
 */
static const char *keep(const char *text) {
    static GStringChunk *texts;
    if (!texts)
        texts = g_string_chunk_new(4096);
    return g_string_chunk_insert_const(texts, text);
}

static bool skip(const char **cursor, const char *text) {
    if (!g_str_has_prefix(*cursor, text))
        return false;
    *cursor += strlen(text);
    return true;
}

static const char *take_until(const char **cursor, const char *stops) {
    size_t length = strcspn(*cursor, stops);
    g_autofree char *word = g_strndup(*cursor, length);
    *cursor += length;
    return keep(word);
}

static void set_type(Param *param, const char *word) {
    static const struct {
        const char *word;
        ParamType type;
    } types[] = {
        {"Tensor", PARAM_TENSOR},    {"int", PARAM_INT},
        {"SymInt", PARAM_INT},       {"float", PARAM_FLOAT},
        {"SymFloat", PARAM_FLOAT},   {"bool", PARAM_BOOL},
        {"SymBool", PARAM_BOOL},     {"Scalar", PARAM_SCALAR},
        {"str", PARAM_STRING},       {"Layout", PARAM_LAYOUT},
        {"ScalarType", PARAM_DTYPE}, {"MemoryFormat", PARAM_MEMORY_FORMAT},
        {"Device", PARAM_DEVICE},    {"Graph", PARAM_GRAPH},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        if (g_str_equal(word, types[i].word))
            param->type = types[i].type;
    param->symbolic = g_str_has_prefix(word, "Sym") || param->type == PARAM_SCALAR;
}

/* `Tensor(a!)`, `Tensor?[]`, `SymInt[2]?`... */
static void parse_type(const char **cursor, Param *param) {
    set_type(param, take_until(cursor, "([? ,)\t"));
    for (;;) {
        if (skip(cursor, "(")) {
            const char *annotation = take_until(cursor, ")");
            if (param->type == PARAM_TENSOR)
                param->alias_set = annotation[0];
            param->written = strchr(annotation, '!') != NULL;
            skip(cursor, ")");
        } else if (skip(cursor, "[")) {
            param->is_list = true;
            param->items_optional = param->optional;
            param->optional = false;
            param->list_length = (int)g_ascii_strtoll(take_until(cursor, "]"), NULL, 10);
            skip(cursor, "]");
        } else if (skip(cursor, "?")) {
            param->optional = true;
        } else {
            return;
        }
    }
}

static Arg parse_string(const char **cursor) {
    g_autoptr(GString) text = g_string_new(NULL);
    while (!skip(cursor, "\"")) {
        skip(cursor, "\\");
        g_string_append_c(text, *(*cursor)++);
    }
    return arg_text(ARG_STRING, keep(text->str));
}

static Arg parse_literal(const char **cursor, ParamType type) {
    if (skip(cursor, "\""))
        return parse_string(cursor);
    const char *word = take_until(cursor, ",)]");
    if (g_str_equal(word, "None"))
        return arg_none();
    if (g_str_equal(word, "True") || g_str_equal(word, "False"))
        return arg_bool(word[0] == 'T');
    if (type == PARAM_DTYPE)
        return arg_dtype(dtype_parse(word));
    if (type == PARAM_MEMORY_FORMAT)
        return arg_text(ARG_MEMORY_FORMAT, word);
    if (type == PARAM_FLOAT || strpbrk(word, ".e"))
        return arg_float(g_ascii_strtod(word, NULL));
    return arg_int(g_ascii_strtoll(word, NULL, 10));
}

static Arg parse_default(const char **cursor, const Param *param) {
    if (!param->is_list || g_str_has_prefix(*cursor, "None"))
        return parse_literal(cursor, param->type);
    GArray *items = g_array_new(false, false, sizeof(Arg));
    if (skip(cursor, "[")) {
        while (!skip(cursor, "]")) {
            Arg item = parse_literal(cursor, param->type);
            g_array_append_val(items, item);
            skip(cursor, ", ");
        }
    } else {
        Arg item = parse_literal(cursor, param->type);
        for (int i = 0; i < param->list_length; i++)
            g_array_append_val(items, item);
    }
    int count = (int)items->len;
    Arg list = arg_list(count, (Arg *)(void *)g_array_free(items, false));
    list.list.item_kind = ARG_INT;
    return list;
}

/* A list in parentheses, or one bare result. */
static Param *parse_params(const char **cursor, int *count) {
    GArray *params = g_array_new(false, false, sizeof(Param));
    bool keyword_only = false;
    skip(cursor, "(");
    while (!skip(cursor, ")") && **cursor && **cursor != '\t') {
        keyword_only |= skip(cursor, "*, ");
        Param param = {.name = "", .keyword_only = keyword_only};
        parse_type(cursor, &param);
        if (skip(cursor, " "))
            param.name = take_until(cursor, "=,)\t");
        param.has_default = skip(cursor, "=");
        if (param.has_default)
            param.default_value = parse_default(cursor, &param);
        g_array_append_val(params, param);
        skip(cursor, ", ");
    }
    *count = (int)params->len;
    return (Param *)(void *)g_array_free(params, false);
}

static unsigned parse_tags(const char *text) {
    static const GDebugKey tags[] = {
        {"core", TAG_CORE},
        {"pointwise", TAG_POINTWISE},
        {"random", TAG_RANDOM},
        {"data", TAG_DATA_DEPENDENT},
        {"inplace_view", TAG_INPLACE_VIEW},
        {"maybe_aliasing", TAG_MAYBE_ALIASING},
    };
    return g_parse_debug_string(text, tags, G_N_ELEMENTS(tags));
}

static Schema *parse_signature(const char *op, const char *cursor) {
    Schema *schema = g_new0(Schema, 1);
    schema->name = keep(op);
    Param *params = parse_params(&cursor, &schema->n_params);
    const Record *record = aten_listed_record(aten_name(op));
    bool takes_numbers =
        (record && record->facts & TAKES_NUMBERS) || g_str_has_prefix(op, "prims.");
    for (int i = 0; i < schema->n_params; i++)
        params[i].takes_number =
            params[i].type == PARAM_TENSOR && !params[i].written && takes_numbers;
    schema->params = params;
    skip(&cursor, " -> ");
    schema->returns = parse_params(&cursor, &schema->n_returns);
    schema->tags = parse_tags(cursor);
    return schema;
}

const Schema *aten_find_schema(G_GNUC_UNUSED const Program *program, const char *op) {
    static GHashTable *schemas;
    if (!schemas)
        schemas = g_hash_table_new(g_str_hash, g_str_equal);
    void *schema = NULL;
    if (!g_hash_table_lookup_extended(schemas, op, NULL, &schema)) {
        const char *signature = find_signature(aten_name(op)->plain);
        schema = signature ? parse_signature(op, signature) : NULL;
        g_hash_table_insert(schemas, g_strdup(op), schema);
    }
    return schema;
}

void aten_list_operators(const Program *program, GPtrArray *names) {
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        const char *cursor = rows[i];
        g_ptr_array_add(names, (char *)aten_spelled(program->graph, take_until(&cursor, "\t")));
    }
    const OperatorSet *operators = aten_dialect.operators;
    for (size_t i = 0; i < operators->n_records; i++)
        if (operators->records[i].signature)
            g_ptr_array_add(names,
                            (char *)aten_spelled(program->graph, operators->records[i].name));
}
