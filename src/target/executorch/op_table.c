#include "target/executorch/op_table.h"

#include "base/intern.h"
#include "ops/aten/name.h"
#include "ops/schema.h"

#include <float.h>
#include <math.h>
#include <string.h>

static void load(OpTable *table) {
    table->by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (const char *const *row = table->rows; row && *row; row++) {
        char **columns = g_strsplit(*row, "\t", -1);
        g_auto(GStrv) names = g_strsplit(columns[g_strv_length(columns) - 1], " ", -1);
        for (char **name = names; *name; name++) {
            GPtrArray *found = g_hash_table_lookup(table->by_name, *name);
            if (!found)
                g_hash_table_insert(table->by_name, g_strdup(*name), found = g_ptr_array_new());
            g_ptr_array_add(found, columns);
        }
    }
}

const GPtrArray *op_table_listing(OpTable *table, const char *name) {
    if (!table->by_name)
        load(table);
    return g_hash_table_lookup(table->by_name, name);
}

static const GPtrArray *search(OpTable *table, const char *op) {
    g_auto(GStrv) parts = g_strsplit(aten_name(op)->plain, ".", 3);
    while (g_strv_length(parts) == 3) {
        g_autofree char *family = g_strjoin(".", parts[0], parts[1], NULL);
        g_autofree char *full = g_strjoin(".", family, parts[2], NULL);
        const GPtrArray *found = op_table_listing(table, full);
        if (found || (found = op_table_listing(table, family)) || !g_str_has_suffix(parts[1], "_"))
            return found;
        parts[1][strlen(parts[1]) - 1] = '\0';
    }
    return op_table_listing(table, op);
}

const GPtrArray *op_table_find(OpTable *table, const char *op) {
    if (!table->answers)
        table->answers = g_hash_table_new(NULL, NULL);
    void *found;
    if (!g_hash_table_lookup_extended(table->answers, op, NULL, &found)) {
        found = (GPtrArray *)search(table, op);
        g_hash_table_insert(table->answers, (char *)op, found);
    }
    return found;
}

typedef enum { OF_VALUE, OF_DTYPE, OF_RANK, OF_NUMEL, OF_SHAPE, OF_SPAN, OF_MIN, OF_MAX } Aspect;

typedef struct {
    const char *name; /* NULL where there are words instead */
    Aspect aspect;
} Quantity;

/* Numbers, or interned words, whose number is NAN. So is that of an item that is not known. */
enum { MAX_ITEMS = 24 };
typedef struct {
    int count;
    double numbers[MAX_ITEMS];
    const char *words[MAX_ITEMS];
} Items;

typedef struct {
    Quantity left, right;
    char sign[3];
    Items words;
} Term;

static void add_item(Items *items, double number, const char *word) {
    if (items->count == MAX_ITEMS)
        return;
    items->numbers[items->count] = number;
    items->words[items->count++] = intern_text(word);
}

static Quantity parse_quantity(const char *text, size_t length) {
    static const char *const aspects[] = {"",      "dtype", "rank", "numel",
                                          "shape", "span",  "min",  "max"};
    g_autofree char *whole = g_strndup(text, length);
    g_auto(GStrv) parts = g_strsplit(whole, ".", 2);
    Quantity quantity = {intern_text(parts[0])};
    for (size_t i = 0; i < G_N_ELEMENTS(aspects); i++)
        if (g_strcmp0(parts[1], aspects[i]) == 0)
            quantity.aspect = (Aspect)i;
    return quantity;
}

static Term parse_term(const char *text) {
    const char *sign = text + strcspn(text, "=!<>"), *right = sign + strspn(sign, "=!<>");
    Term term = {.left = parse_quantity(text, (size_t)(sign - text))};
    g_strlcpy(term.sign, sign, MIN(sizeof term.sign, (size_t)(right - sign) + 1));
    if (*right == '@') {
        term.right = parse_quantity(right + 1, strlen(right + 1));
        return term;
    }
    g_auto(GStrv) words = g_strsplit(right, ",", -1);
    for (char **word = words, *end; *word; word++) {
        double number = g_ascii_strtod(*word, &end);
        add_item(&term.words, *end ? NAN : number, *end ? *word : NULL);
    }
    return term;
}

static const GArray *terms_of(const char *conditions) {
    static GHashTable *parsed;
    parsed = parsed ? parsed : g_hash_table_new(NULL, NULL);
    GArray *terms = g_hash_table_lookup(parsed, conditions);
    if (terms)
        return terms;
    terms = g_array_new(false, false, sizeof(Term));
    g_hash_table_insert(parsed, (char *)conditions, terms);
    g_auto(GStrv) texts = g_strsplit(conditions, " ", -1);
    for (char **text = texts; *text && **text != '-'; text++) {
        Term term = parse_term(*text);
        g_array_append_val(terms, term);
    }
    return terms;
}

/* A list stands for its first tensor. */
static Value *tensor_named(const Node *node, const char *name) {
    const Arg *arg = node_arg(node, name);
    Value *value = g_str_equal(name, "result") ? node_result(node) : arg_as_value(arg);
    for (int i = 0; !value && arg && arg->kind == ARG_LIST && i < arg->list.count; i++)
        value = arg_as_value(&arg->list.items[i]);
    return value && type_is_tensor(value->type) ? value : NULL;
}

static void add_arg(Items *items, const Arg *arg) {
    double number = NAN;
    if (!arg)
        return;
    if (arg->kind == ARG_LIST) {
        for (int i = 0; i < arg->list.count; i++)
            add_arg(items, &arg->list.items[i]);
    } else if (arg->kind == ARG_NONE || arg->kind == ARG_DTYPE || arg_holds_text(arg)) {
        add_item(items, NAN,
                 arg->kind == ARG_NONE    ? "none"
                 : arg->kind == ARG_DTYPE ? dtype_short_name(arg->dtype)
                                          : arg->text);
    } else {
        add_item(items, arg_as_double(arg, &number) ? number : NAN, NULL);
    }
}

static void add_size(Items *items, Sym size) {
    int64_t number;
    add_item(items, sym_as_int(size, &number) ? (double)number : NAN, NULL);
}

static double limit_of(Dtype dtype, bool upper) {
    if (dtype_category(dtype) == CATEGORY_INT) {
        double past = ldexp(1, dtype_bits(dtype) - dtype_is_signed(dtype));
        return upper ? past - 1 : dtype_is_signed(dtype) ? -past : 0;
    }
    const double half_max = 65504;
    double most = dtype == DTYPE_FLOAT16 ? half_max : dtype == DTYPE_FLOAT32 ? FLT_MAX : NAN;
    return upper ? most : -most;
}

static void add_span(Items *items, const Node *node, const Type *type) {
    int64_t dims[MAX_RANK];
    int count = arg_as_ints(schema_arg(node, "dim"), dims, MAX_RANK);
    for (int i = 0; i < count; i++)
        if (dims[i] >= -type->rank && dims[i] < type->rank)
            add_size(items, type->sizes[(dims[i] + type->rank) % type->rank]);
}

static void measure(Items *items, const Node *node, Quantity quantity) {
    items->count = 0;
    if (quantity.aspect == OF_VALUE) {
        add_arg(items, schema_arg(node, quantity.name));
        return;
    }
    const Value *tensor = tensor_named(node, quantity.name);
    const Type *type = tensor ? tensor->type : NULL;
    if (!type || !type->dtype || (type->rank == RANK_UNKNOWN && quantity.aspect != OF_DTYPE))
        return;
    if (quantity.aspect == OF_DTYPE)
        add_item(items, NAN, dtype_short_name(type->dtype));
    else if (quantity.aspect == OF_RANK)
        add_item(items, type->rank, NULL);
    else if (quantity.aspect == OF_NUMEL)
        add_size(items, type_element_count(type));
    else if (quantity.aspect == OF_SPAN)
        add_span(items, node, type);
    else if (quantity.aspect != OF_SHAPE)
        add_item(items, limit_of(type->dtype, quantity.aspect == OF_MAX), NULL);
    else if (type_is_static(type)) {
        g_autoptr(GString) shape = g_string_new(NULL);
        type_append_shape(shape, type);
        add_item(items, NAN, shape->str);
    }
}

static bool item_is_known(const Items *items, int i) {
    return items->words[i] || isfinite(items->numbers[i]);
}

static bool items_compare(const Items *left, int i, const char *sign, const Items *right, int j) {
    double a = left->numbers[i], b = right->numbers[j];
    if (*sign == '<' || *sign == '>')
        return *sign == '<' ? a < b : sign[1] ? a >= b : a > b;
    return left->words[i] ? left->words[i] == right->words[j] : a == b;
}

static bool term_holds(const Term *term, const Node *node) {
    Items left, measured;
    const Items *right = term->right.name ? &measured : &term->words;
    measure(&left, node, term->left);
    if (term->right.name)
        measure(&measured, node, term->right);
    for (int i = 0; i < left.count && right->count; i++) {
        /* Two lists are paired item by item; of words, any will do. */
        int last = term->right.name ? MIN(i, right->count - 1) : right->count - 1;
        bool found = false;
        for (int j = term->right.name ? last : 0; j <= last; j++)
            found = found || items_compare(&left, i, term->sign, right, j);
        if (item_is_known(&left, i) && item_is_known(right, last) && found != (*term->sign == '!'))
            return true;
    }
    return false;
}

bool conditions_hold(const char *conditions, const Node *node) {
    const GArray *terms = terms_of(conditions);
    for (guint i = 0; i < terms->len; i++)
        if (!term_holds(&g_array_index(terms, Term, i), node))
            return false;
    return true;
}

static void describe(GString *out, const Node *node, Quantity quantity) {
    const Value *tensor = quantity.aspect == OF_VALUE ? NULL : tensor_named(node, quantity.name);
    if (!tensor) {
        arg_append(g_string_append(g_string_append(out, quantity.name), " is "),
                   schema_arg(node, quantity.name));
        return;
    }
    if (g_str_equal(quantity.name, "self") || g_str_equal(quantity.name, tensor->name))
        g_string_append(out, tensor->name);
    else
        g_string_append_printf(out, "its %s %s", quantity.name, tensor->name);
    if (quantity.aspect == OF_DTYPE || quantity.aspect >= OF_MIN) {
        g_string_append_printf(out, " is %s", dtype_name(tensor->type->dtype));
    } else {
        bool is_empty = type_is_empty(tensor->type, value_ranges(tensor)) == TRUTH_ALWAYS;
        type_append_shape(g_string_append(out, is_empty ? " is empty, " : " is "), tensor->type);
    }
}

Value *conditions_describe(const char *conditions, const Node *node, GString *out) {
    const GArray *terms = terms_of(conditions);
    g_autoptr(GString) text = g_string_new(NULL), clause = g_string_new(NULL);
    Value *first = NULL;
    for (guint i = 0; i < 2 * terms->len; i++) {
        const Term *term = &g_array_index(terms, Term, i / 2);
        Quantity quantity = i % 2 ? term->right : term->left;
        if (!quantity.name)
            continue;
        first = first ? first : tensor_named(node, quantity.name);
        describe(g_string_truncate(clause, 0), node, quantity);
        if (!strstr(text->str, clause->str))
            g_string_append_printf(text, "%s%s", text->len ? " and " : "", clause->str);
    }
    g_string_append(out, text->str);
    return first;
}
