/* Reads schemas.tsv, an operator at a time. */
#include "base/intern.h"
#include "ops/onnx/signature.h"

static const char *const rows[] = {
#include "ops/onnx/schemas.inc"
};

enum { COLUMN_OP, COLUMN_SINCE, COLUMN_TAG, COLUMN_INPUTS, COLUMN_ATTRIBUTES, COLUMN_OUTPUTS };

typedef struct {
    Schema schema; /* first, so that a Schema leads back here; no name until it is parsed */
    const char *op;
    int since;
    int n_inputs;
    OnnxConstraint *inputs, *outputs;
} Entry;

static Entry entries[G_N_ELEMENTS(rows)];

/* From an operator's name to its first entry. */
static GHashTable *first_entries(void) {
    static GHashTable *table;
    if (table)
        return table;
    table = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = G_N_ELEMENTS(rows); i-- > 0;) {
        const char *tab = strchr(rows[i], '\t');
        g_autofree char *op = g_strndup(rows[i], (size_t)(tab - rows[i]));
        entries[i].op = intern_text(op);
        entries[i].since = (int)g_ascii_strtoll(tab + 1, NULL, 10);
        g_hash_table_insert(table, (char *)entries[i].op, &entries[i]);
    }
    return table;
}

static char **split_column(const char *column) {
    return g_strsplit(g_str_equal(column, "-") ? "" : column, " ", -1);
}

static Param parse_name(char *text) {
    Param param = {.is_list = strchr(text, '*') != NULL, .optional = strchr(text, '?') != NULL};
    param.has_default = param.optional;
    text[strcspn(text, "*?")] = '\0';
    param.name = intern_text(text);
    return param;
}

static OnnxConstraint *parse_operands(char **words, Param *params) {
    OnnxConstraint *constraints = g_new0(OnnxConstraint, g_strv_length(words));
    for (int i = 0; words[i]; i++) {
        g_auto(GStrv) parts = g_strsplit(words[i], ":", 3);
        params[i] = parse_name(parts[0]);
        params[i].type = PARAM_TENSOR;
        constraints[i].variable = (int)g_ascii_strtoll(parts[1], NULL, 10);
        constraints[i].dtypes = g_ascii_strtoull(parts[2], NULL, 16);
    }
    return constraints;
}

static ParamType parse_kind(const char *kind) {
    static const struct {
        const char *name;
        ParamType type;
    } kinds[] = {{"int", PARAM_INT},
                 {"float", PARAM_FLOAT},
                 {"string", PARAM_STRING},
                 {"tensor", PARAM_TENSOR_LITERAL},
                 {"graph", PARAM_GRAPH}};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (g_str_equal(kind, kinds[i].name))
            return kinds[i].type;
    return PARAM_ANY;
}

static Arg parse_literal(ParamType type, const char *text) {
    if (type == PARAM_INT)
        return arg_int(g_ascii_strtoll(text, NULL, 10));
    if (type == PARAM_FLOAT)
        return arg_float(g_ascii_strtod(text, NULL));
    return arg_text(ARG_STRING, intern_text(text));
}

static Arg parse_list(ParamType type, const char *text) {
    g_auto(GStrv) words = g_strsplit(text, ",", -1);
    int count = (int)g_strv_length(words);
    Arg *items = g_new0(Arg, count);
    for (int i = 0; i < count; i++)
        items[i] = parse_literal(type, words[i]);
    return arg_list(count, items);
}

static Param parse_attribute(const char *word) {
    g_auto(GStrv) parts = g_strsplit(word, ":", 3);
    Param param = parse_name(parts[0]);
    param.type = parse_kind(parts[1]);
    param.keyword_only = true;
    if (parts[2])
        param.default_value = (param.is_list ? parse_list : parse_literal)(param.type, parts[2]);
    /* Files hold a dtype's code, and people would rather type its name. */
    static const char *const dtypes[] = {"to", "dtype", "output_dtype", "output_datatype", NULL};
    if (param.type == PARAM_INT && g_strv_contains(dtypes, param.name)) {
        param.type = PARAM_DTYPE;
        param.takes_number = true;
    }
    return param;
}

static void parse_entry(Entry *entry) {
    g_auto(GStrv) columns = g_strsplit(rows[entry - entries], "\t", -1);
    g_auto(GStrv) inputs = split_column(columns[COLUMN_INPUTS]);
    g_auto(GStrv) attributes = split_column(columns[COLUMN_ATTRIBUTES]);
    g_auto(GStrv) outputs = split_column(columns[COLUMN_OUTPUTS]);
    Schema *schema = &entry->schema;
    entry->n_inputs = (int)g_strv_length(inputs);
    schema->name = entry->op;
    schema->n_params = entry->n_inputs + (int)g_strv_length(attributes);
    schema->n_returns = (int)g_strv_length(outputs);

    Param *params = g_new0(Param, schema->n_params), *returns = g_new0(Param, schema->n_returns);
    entry->inputs = parse_operands(inputs, params);
    entry->outputs = parse_operands(outputs, returns);
    for (int i = 0; attributes[i]; i++)
        params[entry->n_inputs + i] = parse_attribute(attributes[i]);
    schema->params = params;
    schema->returns = returns;
    if (g_str_equal(columns[COLUMN_TAG], "random"))
        schema->tags = TAG_RANDOM;
    else if (g_str_equal(columns[COLUMN_TAG], "data"))
        schema->tags = TAG_DATA_DEPENDENT;
}

/* The version in force, given an operator's first. Other domains get their latest. */
static Entry *entry_for(const Program *program, Entry *first) {
    bool versioned = program->opset > 0 && g_str_has_prefix(first->op, ONNX_PREFIX);
    Entry *found = NULL, *end = entries + G_N_ELEMENTS(entries);
    for (Entry *entry = first; entry < end && entry->op == first->op; entry++)
        if (!versioned || entry->since <= program->opset)
            found = entry;
    return found;
}

const Schema *onnx_find_schema(const Program *program, const char *op) {
    Entry *first = g_hash_table_lookup(first_entries(), op);
    Entry *entry = first ? entry_for(program, first) : NULL;
    if (!entry)
        return NULL;
    if (!entry->schema.name)
        parse_entry(entry);
    return &entry->schema;
}

void onnx_list_operators(const Program *program, GPtrArray *names) {
    GHashTable *firsts = first_entries();
    for (Entry *entry = entries; entry < entries + G_N_ELEMENTS(entries); entry++)
        if (g_hash_table_lookup(firsts, entry->op) == entry && entry_for(program, entry))
            g_ptr_array_add(names, (char *)entry->op);
}

int onnx_newest_opset(void) {
    static int newest;
    for (size_t i = newest ? G_N_ELEMENTS(rows) : 0; i < G_N_ELEMENTS(rows); i++)
        newest = MAX(newest, (int)g_ascii_strtoll(strchr(rows[i], '\t'), NULL, 10));
    return newest;
}

static const OnnxConstraint *constraint_at(const OnnxConstraint *constraints, const Param *params,
                                           int count, guint position) {
    if (position < (guint)count)
        return &constraints[position];
    return count > 0 && params[count - 1].is_list ? &constraints[count - 1] : NULL;
}

const OnnxConstraint *onnx_input_constraint(const Schema *schema, guint position) {
    const Entry *entry = (const Entry *)schema;
    return constraint_at(entry->inputs, schema->params, entry->n_inputs, position);
}

const OnnxConstraint *onnx_output_constraint(const Schema *schema, guint position) {
    const Entry *entry = (const Entry *)schema;
    return constraint_at(entry->outputs, schema->returns, schema->n_returns, position);
}
