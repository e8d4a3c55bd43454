#include "analysis/filter.h"

#include "analysis/fields.h"
#include "analysis/measure.h"
#include "base/intern.h"
#include <math.h>
#include <string.h>

/* These ask about the node, or about several things at once. The rest are in fields.h. */
typedef enum { BY_NAME, BY_OP, BY_MODULE, BY_SYMBOL, BY_FIELD, BY_MEASURE, BY_BARE_WORD } Subject;

static const char *const subjects[] = {"name", "op", "module", "symbol"};

typedef struct {
    Subject subject;
    const TensorField *field;
    MeasureId measure;
    const char *name;
    bool negated;
    GPtrArray *patterns;   /* in lower case */
    bool below, at, above; /* for a number: where the row's may lie */
    double number;
} Term;

struct Filter {
    GArray *terms;
};

const char *const *filter_fields(void) {
    static GPtrArray *names;
    if (!names) {
        names = g_ptr_array_new();
        for (Subject subject = 0; subject < BY_FIELD; subject++)
            g_ptr_array_add(names, (char *)subjects[subject]);
        for (const TensorField *field = tensor_fields; field->name; field++)
            if (field->uses & (IN_FILTER | IN_FILTER_NUMBER))
                g_ptr_array_add(names, (char *)field->name);
        for (MeasureId id = 0; id < MEASURE_COUNT; id++)
            if (!field_find(measure_kind(id)->name, IN_FILTER))
                g_ptr_array_add(names, (char *)measure_kind(id)->name);
        g_ptr_array_add(names, NULL);
    }
    return (const char *const *)names->pdata;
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
        return fail(error, "%s takes a number, as in %s>%s", term->name, term->name,
                    g_str_equal(term->name, "bytes") ? "1M" : "3");
    if (unit)
        term->number *= 1 << (10 * (unit - units + 1));
    term->below = relation[0] == '<';
    term->above = relation[0] == '>';
    term->at = strchr(relation, '=') != NULL;
    return true;
}

/* A misspelt choice would otherwise match nothing, and say nothing. */
static bool check_choice(const TensorField *field, const char *word, GError **error) {
    if (!field || strpbrk(word, "*?"))
        return true;
    if (g_str_equal(field->name, "dtype"))
        return dtype_parse(word) || fail(error, "'%s' is no dtype; try float32, f16 or int*", word);
    g_auto(GStrv) names = field->choices ? g_strsplit(field->choices, ", ", -1) : NULL;
    return !names || g_strv_contains((const char *const *)names, word) ||
           fail(error, "%s is one of %s, not '%s'", field->name, field->choices, word);
}

static bool parse_patterns(Term *term, const char *relation, const char *text, GError **error) {
    if (strpbrk(relation, "<>"))
        return fail(error, "%s goes with =, != or ~", term->name);
    g_auto(GStrv) words = g_strsplit_set(text, g_str_equal(term->name, "order") ? "|" : ",|", -1);
    for (char **word = words; *word; word++) {
        if (g_str_equal(term->name, "layout"))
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
    const TensorField *flag = relation_length == 0 ? field_find(word, IN_FILTER) : NULL;
    if (flag && g_strcmp0(flag->choices, "true, false") == 0) {
        g_autofree char *spelt_out = g_strconcat(word, "=true", NULL);
        return parse_term(term, spelt_out, error);
    }
    if (relation_length == 0) {
        g_autofree char *pattern = g_strconcat("*", word, "*", NULL);
        term->subject = BY_BARE_WORD;
        g_ptr_array_add(term->patterns, g_pattern_spec_new(pattern));
        return true;
    }
    g_autofree char *name = g_strndup(word, name_length);
    g_autofree char *relation = g_strndup(word + name_length, relation_length);
    const char *text = word + name_length + relation_length;
    const char *meant = g_str_equal(name, "operator")    ? "op"
                        : g_str_equal(name, "dim_order") ? "order"
                                                         : name;
    while (term->subject < BY_FIELD && !g_str_equal(subjects[term->subject], meant))
        term->subject++;
    term->field =
        term->subject == BY_FIELD ? field_find(meant, IN_FILTER | IN_FILTER_NUMBER) : NULL;
    term->name = intern_text(meant);
    term->measure = term->field ? MEASURE_COUNT : measure_named(meant);
    if (term->measure < MEASURE_COUNT)
        term->subject = BY_MEASURE;
    if (term->subject == BY_FIELD && !term->field) {
        g_autofree char *all = g_strjoinv(", ", (char **)filter_fields());
        return fail(error, "a filter has no field '%s' (%s)", name, all);
    }
    if (!*text)
        return fail(error, "%s needs a value after it", word);
    term->negated = relation[0] == '!';
    bool is_number = term->subject == BY_MEASURE
                         ? measure_kind(term->measure)->scale < SCALE_CLASS
                         : term->field && (term->field->uses & IN_FILTER_NUMBER);
    return is_number ? parse_number(term, relation, text, error)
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

static Truth test_field(const Term *term, const Value *value) {
    Datum datum = term->field->get(value);
    if (datum.kind == DATUM_UNKNOWN)
        return TRUTH_MAYBE;
    int64_t number;
    if (term->field->uses & IN_FILTER_NUMBER)
        return sym_as_int(datum.number, &number) ? test_number(term, (double)number) : TRUTH_MAYBE;
    g_autoptr(GString) own = g_string_new(NULL);
    g_autoptr(GString) described = g_string_new(NULL);
    datum_append(own, &datum);
    if (term->field->describe)
        term->field->describe(described, value);
    return test_either(term, own->str, described->len ? described->str : NULL);
}

static Truth test_measure(const Term *term, const Node *node) {
    const Reading *reading = measure_reading(measure_find(node->graph->model, term->measure), node);
    if (!reading || term->patterns->len)
        return test_text(term, reading ? reading->text : NULL);
    return isnan(reading->number) ? TRUTH_MAYBE : test_number(term, reading->number);
}

static Truth test_term(const Term *term, const Node *node, const Value *value) {
    const char *name = value ? value->name : node_name(node);
    switch (term->subject) {
    case BY_NAME:
        return test_either(term, name, value ? value->target : NULL);
    case BY_OP:
        return test_either(term, node->op, node_short_op(node));
    case BY_MODULE:
        return test_modules(term, node->module);
    case BY_BARE_WORD:
        return test_either(term, name, node->op);
    case BY_MEASURE:
        return test_measure(term, node);
    case BY_SYMBOL:
        return value ? test_symbols(term, value->type) : TRUTH_MAYBE;
    default:
        return value ? test_field(term, value) : TRUTH_MAYBE;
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
