/* The ranges of the symbols. */
#include "format/pt2/sympy.h"
#include "format/pt2/write/writer.h"

static void write_bound(Writer *writer, const char *key, int64_t bound) {
    emit_key(writer->out, key);
    if (bound != RANGE_NO_MIN && bound != RANGE_NO_MAX)
        g_string_append_printf(writer->out, "%" G_GINT64_FORMAT, bound);
    else if (writer->record->major >= SCHEMA_CURRENT)
        g_string_append(writer->out, "null");
    else
        g_string_append(writer->out, bound < 0 ? "-Infinity" : "Infinity");
}

static void write_range(Writer *writer, const char *key, const Range *range) {
    emit_key(writer->out, key);
    g_string_append_c(writer->out, '{');
    write_bound(writer, "min_val", range->min);
    write_bound(writer, "max_val", range->max);
    g_string_append_c(writer->out, '}');
}

static GHashTable *symbols_in_use(const Program *program) {
    GHashTable *in_use = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) symbols = g_ptr_array_new();
    for (guint id = 0; id < model_value_limit(program->model); id++) {
        const Value *value = model_value(program->model, id);
        if (!value || !value->producer->live || value->producer->graph->program != program)
            continue;
        g_ptr_array_set_size(symbols, 0);
        type_collect_symbols(value->type, symbols);
        for (guint i = 0; i < symbols->len; i++)
            g_hash_table_add(in_use, symbols->pdata[i]);
    }
    return in_use;
}

/* PyTorch warns of a range whose symbol it does not meet. */
static bool has_lost_a_symbol(const Writer *writer, GHashTable *in_use, Sym key) {
    g_autoptr(GPtrArray) symbols = g_ptr_array_new();
    sym_collect_symbols(key, symbols);
    for (guint i = 0; i < symbols->len; i++)
        if (!g_hash_table_contains(in_use, symbols->pdata[i]) &&
            g_hash_table_contains(writer->record->symbol_spellings, symbols->pdata[i]))
            return true;
    return false;
}

static bool has_bounds_as_read(const Writer *writer, Sym key) {
    const Range *now = ranges_find(writer->program->ranges, key);
    const Range *old = ranges_find(writer->record->ranges, key);
    return now && old && now->min == old->min && now->max == old->max;
}

static void write_stated_ranges(Writer *writer, GHashTable *in_use) {
    g_autoptr(Pull) pull = pull_from_text(writer->text, writer->record->range_table);
    PULL_MEMBERS(key, pull) {
        Sym sym = sym_parse(key.text, NULL);
        bool understood = sym_is_dynamic(sym);
        const Range *range = understood && !has_lost_a_symbol(writer, in_use, sym)
                                 ? ranges_find(writer->program->ranges, sym)
                                 : NULL;
        if (!understood || (range && has_bounds_as_read(writer, sym))) {
            emit_key(writer->out, key.text);
            pull_copy(pull, writer->out);
            continue;
        }
        if (range)
            write_range(writer, key.text, range);
        pull_skip(pull);
    }
}

void pt2_write_ranges(Writer *writer, G_GNUC_UNUSED const void *unused) {
    g_autoptr(GHashTable) in_use = symbols_in_use(writer->program);
    g_string_append_c(writer->out, '{');
    write_stated_ranges(writer, in_use);
    g_autoptr(GPtrArray) keys = ranges_keys(writer->program->ranges);
    for (guint i = 0; i < keys->len; i++) {
        Sym sym = keys->pdata[i];
        if (g_hash_table_contains(writer->record->stated_ranges, sym) ||
            has_bounds_as_read(writer, sym) || has_lost_a_symbol(writer, in_use, sym))
            continue;
        g_autofree char *key = sympy_range_key(writer->program, sym);
        write_range(writer, key, ranges_find(writer->program->ranges, sym));
    }
    g_string_append_c(writer->out, '}');
}
