/* Tensor metadata, symbolic sizes and their ranges. */
#include "format/pt2/codes.h"
#include "format/pt2/hints.h"
#include "format/pt2/read/reader.h"
#include "ir/type_limits.h"

/* Symbol('s0', positive=True) and Symbol('s0') differ to sympy, so the writer needs the file's. */
static void note_spellings(Reader *reader, const char *text, Sym sym) {
    GHashTable *spellings = reader->record->symbol_spellings;
    g_autoptr(GPtrArray) symbols = g_ptr_array_new();
    sym_collect_symbols(sym, symbols);
    for (guint i = 0; i < symbols->len; i++) {
        Sym symbol = symbols->pdata[i];
        if (g_hash_table_contains(spellings, symbol))
            continue;
        g_autofree char *opening = g_strdup_printf("Symbol('%s'", symbol->name);
        const char *start = strstr(text, opening);
        const char *end = start ? strchr(start, ')') : NULL;
        g_hash_table_insert(spellings, (void *)symbol,
                            end ? g_strndup(start, end + 1 - start) : NULL);
    }
}

/* NULL for an expression that is not understood, which is then written back as it is. */
static Sym parse_expression(Reader *reader, const char *text) {
    void *known;
    if (g_hash_table_lookup_extended(reader->expressions, text, NULL, &known))
        return known;
    Sym sym = sym_parse(text, NULL);
    g_hash_table_insert(reader->expressions, g_strdup(text), (void *)sym);
    if (sym)
        note_spellings(reader, text, sym);
    return sym;
}

static Sym read_scalar(Reader *reader, bool allow_expression);

static Sym read_expression(Reader *reader) {
    Pull *pull = reader->pull;
    Sym sym = NULL, hint = NULL;
    PULL_MEMBERS(key, pull) {
        if (KEY_IS(key, "expr_str"))
            sym = parse_expression(reader, pull_string(pull).text);
        else if (!KEY_IS(key, "hint"))
            pull_skip(pull);
        else if (!pull_null(pull))
            hint = read_scalar(reader, false);
    }
    if (sym_is_dynamic(sym) && sym_as_int(hint, NULL))
        g_hash_table_insert(reader->hints, (void *)sym, (void *)hint);
    return sym;
}

static Sym read_scalar(Reader *reader, bool allow_expression) {
    Pull *pull = reader->pull;
    Key key = pull_open_union(pull);
    Sym sym = NULL;
    if (KEY_IS(key, "as_int") || KEY_IS(key, "as_bool"))
        sym = sym_int(pull_int(pull));
    else if (KEY_IS(key, "as_expr") && allow_expression)
        sym = read_expression(reader);
    else if (KEY_IS(key, "as_float"))
        sym = sym_float(pull_double(pull));
    else
        pull_skip(pull);
    pull_close_union(pull);
    return sym;
}

const Type *pt2_read_scalar_meta(Reader *reader, TypeKind kind) {
    return type_scalar(kind, read_scalar(reader, true));
}

static Sym read_extent(Reader *reader) {
    Sym extent = read_scalar(reader, true);
    int64_t number;
    if (extent && (extent->is_real || (sym_as_int(extent, &number) && number < 0)))
        pull_fail(reader->pull, "the size, stride or offset before byte %u is %s",
                  pull_end(reader->pull), extent->is_real ? "no integer" : "negative");
    return extent;
}

static int read_extents(Reader *reader, Sym *extents) {
    int count = 0;
    PULL_ITEMS(reader->pull) {
        if (count == MAX_RANK)
            pull_fail(reader->pull, "a tensor's rank is above the limit of %d", MAX_RANK);
        else
            extents[count++] = read_extent(reader);
    }
    return count;
}

const char *pt2_read_device(Reader *reader) {
    Pull *pull = reader->pull;
    const char *type = "cpu";
    int64_t index = -1;
    PULL_MEMBERS(key, pull) {
        if (KEY_IS(key, "type")) {
            Key name = pull_string(pull);
            type = KEY_IS(name, "cpu") ? "cpu" : model_intern(reader->model, name.text);
        } else if (!KEY_IS(key, "index")) {
            pull_skip(pull);
        } else if (!pull_null(pull)) {
            index = pull_int(pull);
        }
    }
    if (index < 0)
        return type;
    g_autofree char *device = g_strdup_printf("%s:%" G_GINT64_FORMAT, type, index);
    return model_intern(reader->model, device);
}

const Type *pt2_read_tensor_meta(Reader *reader, bool *requires_grad) {
    Pull *pull = reader->pull;
    Type draft = {.kind = TYPE_TENSOR, .rank = RANK_UNKNOWN};
    int n_strides = RANK_UNKNOWN;
    bool strided = true;
    PULL_MEMBERS(key, pull) {
        if (KEY_IS(key, "dtype"))
            draft.dtype = codes_to_dtype(pull_int(pull));
        else if (KEY_IS(key, "sizes"))
            draft.rank = read_extents(reader, draft.sizes);
        else if (KEY_IS(key, "strides"))
            n_strides = read_extents(reader, draft.strides);
        else if (KEY_IS(key, "storage_offset"))
            draft.offset = read_extent(reader);
        else if (KEY_IS(key, "device"))
            draft.device = pt2_read_device(reader);
        else if (KEY_IS(key, "requires_grad"))
            *requires_grad = pull_bool(pull);
        else if (KEY_IS(key, "layout"))
            strided = pull_int(pull) == LAYOUT_CODE_STRIDED;
        else
            pull_skip(pull);
    }
    if (!strided)
        memset((void *)draft.strides, 0, sizeof draft.strides);
    else if (n_strides != draft.rank)
        pull_fail(pull, "the tensor before byte %u has %d sizes but %d strides", pull_end(pull),
                  MAX(draft.rank, 0), MAX(n_strides, 0));
    if (type_why_impossible(&draft))
        pull_fail(pull, "the tensor before byte %u has %s", pull_end(pull),
                  type_why_impossible(&draft));
    if (g_strcmp0(draft.device, "cpu") == 0)
        draft.device = NULL;
    return type_intern(&draft);
}

static Range read_range(Pull *pull) {
    Range range = {RANGE_NO_MIN, RANGE_NO_MAX};
    PULL_MEMBERS(key, pull) {
        int64_t *bound = KEY_IS(key, "min_val")   ? &range.min
                         : KEY_IS(key, "max_val") ? &range.max
                                                  : NULL;
        if (!bound)
            pull_skip(pull);
        else if (!pull_null(pull))
            *bound = pull_bound(pull);
    }
    /* Older releases stand in for infinity with numbers next to the ends of int64. */
    if (range.max >= RANGE_NO_MAX - 1)
        range.max = RANGE_NO_MAX;
    if (range.min <= RANGE_NO_MIN + 1)
        range.min = RANGE_NO_MIN;
    return range;
}

void pt2_read_ranges(Reader *reader) {
    Pull *pull = reader->pull;
    PULL_MEMBERS(key, pull) {
        g_autofree char *text = g_strdup(key.text);
        Sym sym = sym_parse(text, NULL);
        Range range = read_range(pull);
        if (range.min > range.max)
            pull_fail(pull, "the range of %s is empty", text);
        if (!sym_is_dynamic(sym) || pull_failed(pull))
            continue;
        ranges_set(reader->program->ranges, sym, &range);
        g_hash_table_add(reader->record->stated_ranges, (void *)sym);
    }
}

static void set_example(Ranges *ranges, Sym symbol, Sym example) {
    const Range *stated = ranges_find(ranges, symbol);
    Range range = stated ? *stated : (Range){0, RANGE_NO_MAX};
    if (range.has_example || !sym_as_int(example, &range.example))
        return;
    range.has_example = true;
    ranges_set(ranges, symbol, &range);
}

/* The root of a derived dim such as 2*s0 + 1 need not appear alone. */
static void solve_for_example(Ranges *ranges, Sym sym, Sym hint) {
    g_autoptr(GPtrArray) symbols = g_ptr_array_new();
    sym_collect_symbols(sym, symbols);
    if (symbols->len != 1)
        return;
    Sym symbol = symbols->pdata[0];
    Sym constant = sym_substitute(sym, symbol, sym_int(0));
    Sym factor = sym_exact_div(sym_sub(sym, constant), symbol);
    if (sym_as_int(factor, NULL))
        set_example(ranges, symbol, sym_exact_div(sym_sub(hint, constant), factor));
}

void pt2_apply_hints(Reader *reader) {
    Ranges *ranges = reader->program->ranges;
    GHashTableIter hints;
    void *sym, *hint;
    for (g_hash_table_iter_init(&hints, reader->hints);
         g_hash_table_iter_next(&hints, &sym, &hint);)
        if (((Sym)sym)->kind == SYM_SYMBOL)
            set_example(ranges, sym, hint);
    for (g_hash_table_iter_init(&hints, reader->hints);
         g_hash_table_iter_next(&hints, &sym, &hint);)
        solve_for_example(ranges, sym, hint);
    if (reader->examples)
        hints_restore_examples(ranges, reader->examples);

    g_autoptr(GPtrArray) keys = ranges_keys(ranges);
    for (guint i = 0; i < keys->len; i++)
        ranges_set(reader->record->ranges, keys->pdata[i], ranges_find(ranges, keys->pdata[i]));
}
