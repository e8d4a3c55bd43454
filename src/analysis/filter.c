#include "analysis/filter.h"

#include "analysis/layout/axes.h"
#include <string.h>

typedef enum {
    FIELD_NAME,
    FIELD_OP,
    FIELD_MODULE,
    FIELD_KIND,
    FIELD_DTYPE,
    FIELD_LAYOUT,
    FIELD_ORDER,
    FIELD_AXES,
    FIELD_SYMBOL,
    FIELD_DYNAMIC,
    FIELD_RANK,
    FIELD_BYTES,
    FIELD_ANY,
} Field;

static const char *const field_names[] = {"name",   "op",    "module", "kind",   "dtype",
                                          "layout", "order", "axes",   "symbol", "dynamic",
                                          "rank",   "bytes", NULL};

typedef struct {
    Field field;
    bool negated;
    GPtrArray *patterns;   /* in lower case */
    bool below, at, above; /* for a number: where the row's may lie */
    double number;
} Term;

struct Filter {
    GArray *terms;
};

const char *const *filter_fields(void) {
    return field_names;
}

static void term_clear(void *data) {
    g_ptr_array_unref(((Term *)data)->patterns);
}

void filter_free(Filter *filter) {
    if (filter)
        g_array_unref(filter->terms);
    g_free(filter);
}

static bool parse_number(Term *term, const char *relation, const char *text, GError **error) {
    static const char units[] = "kmg";
    char *end;
    term->number = g_ascii_strtod(text, &end);
    const char *unit = *end ? strchr(units, *end) : NULL;
    if (end == text || (*end && !unit && *end != 'b') || strchr(relation, '~'))
        return fail(error, "%s takes a number, as in %s>%s", field_names[term->field],
                    field_names[term->field], term->field == FIELD_RANK ? "3" : "1M");
    if (unit)
        term->number *= 1 << (10 * (unit - units + 1));
    term->below = relation[0] == '<';
    term->above = relation[0] == '>';
    term->at = strchr(relation, '=') != NULL;
    return true;
}

/* A misspelt choice would otherwise match nothing, and say nothing. */
static bool check_choice(Field field, const char *word, GError **error) {
    static const char *const choices[FIELD_ANY] = {
        [FIELD_KIND] = "input, parameter, buffer, constant, weight, result",
        [FIELD_LAYOUT] = "contiguous, channels_last, broadcast, permuted, strided",
        [FIELD_DYNAMIC] = "true, false",
    };
    if (strpbrk(word, "*?") || (field != FIELD_DTYPE && !choices[field]))
        return true;
    if (field == FIELD_DTYPE)
        return dtype_parse(word) || fail(error, "'%s' is no dtype; try float32, f16 or int*", word);
    g_auto(GStrv) names = g_strsplit(choices[field], ", ", -1);
    return g_strv_contains((const char *const *)names, word) ||
           fail(error, "%s is one of %s, not '%s'", field_names[field], choices[field], word);
}

static bool parse_patterns(Term *term, const char *relation, const char *text, GError **error) {
    if (strpbrk(relation, "<>"))
        return fail(error, "%s goes with =, != or ~", field_names[term->field]);
    g_auto(GStrv) words = g_strsplit_set(text, term->field == FIELD_ORDER ? "|" : ",|", -1);
    for (char **word = words; *word; word++) {
        if (term->field == FIELD_LAYOUT)
            g_strdelimit(*word, "-", '_');
        g_autofree char *pattern =
            strchr(relation, '~') ? g_strconcat("*", *word, "*", NULL) : g_strdup(*word);
        if (!check_choice(term->field, pattern, error))
            return false;
        g_ptr_array_add(term->patterns, g_pattern_spec_new(pattern));
    }
    return true;
}

static bool parse_term(Term *term, const char *word, GError **error) {
    size_t name_length = strcspn(word, "=!~<>"),
           relation_length = strspn(word + name_length, "=!~<>");
    if (relation_length == 0 && g_str_equal(word, "dynamic"))
        return parse_term(term, "dynamic=true", error);
    if (relation_length == 0) {
        g_autofree char *pattern = g_strconcat("*", word, "*", NULL);
        term->field = FIELD_ANY;
        g_ptr_array_add(term->patterns, g_pattern_spec_new(pattern));
        return true;
    }
    g_autofree char *name = g_strndup(word, name_length);
    g_autofree char *relation = g_strndup(word + name_length, relation_length);
    const char *text = word + name_length + relation_length;
    const char *meant = g_str_equal(name, "operator")    ? "op"
                        : g_str_equal(name, "dim_order") ? "order"
                                                         : name;
    while (field_names[term->field] && !g_str_equal(field_names[term->field], meant))
        term->field++;
    if (term->field == FIELD_ANY) {
        g_autofree char *all = g_strjoinv(", ", (char **)field_names);
        return fail(error, "a filter has no field '%s' (%s)", name, all);
    }
    if (!*text)
        return fail(error, "%s needs a value after it", word);
    term->negated = relation[0] == '!';
    return term->field >= FIELD_RANK ? parse_number(term, relation, text, error)
                                     : parse_patterns(term, relation, text, error);
}

Filter *filter_parse(const char *text, GError **error) {
    g_autoptr(Filter) filter = g_new0(Filter, 1);
    filter->terms = g_array_new(FALSE, FALSE, sizeof(Term));
    g_array_set_clear_func(filter->terms, term_clear);
    g_autoptr(GRegex) spaced = g_regex_new("\\s*([=!~<>,|]+)\\s*", G_REGEX_RAW, 0, NULL);
    g_autofree char *lower = g_ascii_strdown(text, -1);
    g_autofree char *tight = g_regex_replace(spaced, lower, -1, 0, "\\1", 0, NULL);
    g_autofree char *valid = g_utf8_make_valid(tight, -1);
    g_auto(GStrv) words = g_strsplit_set(valid, " \t\r\n", -1);
    for (char **word = words; *word; word++) {
        if (!**word || g_str_equal(*word, "and"))
            continue;
        Term term = {.patterns =
                         g_ptr_array_new_with_free_func((GDestroyNotify)g_pattern_spec_free)};
        bool parsed = parse_term(&term, *word, error);
        g_array_append_val(filter->terms, term);
        if (!parsed)
            return NULL;
    }
    return g_steal_pointer(&filter);
}

static Truth test_text(const Term *term, const char *text) {
    if (!text)
        return TRUTH_MAYBE;
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autofree char *lower = g_ascii_strdown(valid, -1);
    for (guint i = 0; i < term->patterns->len; i++)
        if (g_pattern_spec_match_string(term->patterns->pdata[i], lower))
            return TRUTH_ALWAYS;
    return TRUTH_NEVER;
}

static Truth test_either(const Term *term, const char *text, const char *other) {
    return test_text(term, other) == TRUTH_ALWAYS ? TRUTH_ALWAYS : test_text(term, text);
}

static Truth test_number(const Term *term, double number) {
    bool holds = number < term->number   ? term->below
                 : number > term->number ? term->above
                                         : term->at;
    return holds ? TRUTH_ALWAYS : TRUTH_NEVER;
}

static Truth test_modules(const Term *term, const Module *module) {
    for (; module; module = module->parent)
        if (test_either(term, module->path, module->class_name) == TRUTH_ALWAYS)
            return TRUTH_ALWAYS;
    return TRUTH_NEVER;
}

static Truth test_symbols(const Term *term, const Type *type) {
    g_autoptr(GPtrArray) symbols = g_ptr_array_new();
    type_collect_symbols(type, symbols);
    for (guint i = 0; i < symbols->len; i++)
        if (test_text(term, ((Sym)symbols->pdata[i])->name) == TRUTH_ALWAYS)
            return TRUTH_ALWAYS;
    return TRUTH_NEVER;
}

static Truth test_order(const Term *term, const Value *value) {
    int order[MAX_RANK];
    if (!type_dim_order(value->type, value_ranges(value), order))
        return TRUTH_MAYBE;
    g_autoptr(GString) text = g_string_new(NULL);
    order_append(text, value->type->rank, order);
    return test_text(term, text->str);
}

static Truth test_value(const Term *term, const Value *value) {
    const Type *type = value->type;
    uint64_t bytes;
    switch (term->field) {
    case FIELD_KIND:
        return test_either(term, value_kind_name(value->kind),
                           value_is_weight(value) ? "weight" : NULL);
    case FIELD_DTYPE:
        return test_either(term, dtype_name(type->dtype),
                           type->dtype ? dtype_short_name(type->dtype) : NULL);
    case FIELD_LAYOUT:
        return test_text(term, layout_name(type_layout(type, value_ranges(value))));
    case FIELD_ORDER:
        return test_order(term, value);
    case FIELD_AXES:
        return test_text(term, axes_of(value));
    case FIELD_SYMBOL:
        return test_symbols(term, type);
    case FIELD_DYNAMIC:
        return test_text(term, type_is_dynamic(type)  ? "true"
                               : type_has_shape(type) ? "false"
                                                      : NULL);
    case FIELD_RANK:
        return type->rank < 0 ? TRUTH_MAYBE : test_number(term, type->rank);
    default:
        return type_bytes(type, value_ranges(value), &bytes) ? test_number(term, (double)bytes)
                                                             : TRUTH_MAYBE;
    }
}

static Truth test_term(const Term *term, const Node *node, const Value *value) {
    const char *name = value ? value->name : node_name(node);
    switch (term->field) {
    case FIELD_NAME:
        return test_either(term, name, value ? value->target : NULL);
    case FIELD_OP:
        return test_either(term, node->op, node_short_op(node));
    case FIELD_MODULE:
        return test_modules(term, node->module);
    case FIELD_ANY:
        return test_either(term, name, node->op);
    default:
        return value ? test_value(term, value) : TRUTH_MAYBE;
    }
}

bool filter_matches(const Filter *filter, const Node *node, const Value *value) {
    for (guint i = 0; i < filter->terms->len; i++) {
        const Term *term = &g_array_index(filter->terms, Term, i);
        if (test_term(term, node, value) != (term->negated ? TRUTH_NEVER : TRUTH_ALWAYS))
            return false;
    }
    return true;
}
