/* Tensor metadata and symbolic sizes. */
#include "format/pt2/sympy.h"
#include "format/pt2/write/writer.h"
#include <math.h>

void pt2_write_float(Writer *writer, double real) {
    GString *out = writer->out;
    if (!isfinite(real)) {
        /* The releases that have configs quote these; older ones take only Python's bare words. */
        const char *quote = writer->record->configs[FOLDER_WEIGHTS] ? "\"" : "";
        const char *word = isnan(real) ? "NaN" : real < 0 ? "-Infinity" : "Infinity";
        g_string_append_printf(out, "%s%s%s", quote, word, quote);
        return;
    }
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(digits, sizeof digits, "%.15g", real);
    if (g_ascii_strtod(digits, NULL) != real)
        g_ascii_dtostr(digits, sizeof digits, real);
    g_string_append(out, digits);
    if (!strpbrk(digits, ".e"))
        g_string_append(out, ".0");
}

void pt2_write_device(Writer *writer, const char *device) {
    const char *colon = strchrnul(device, ':');
    g_string_append(writer->out, "{\"type\": ");
    emit_bytes(writer->out, device, colon - device);
    if (*colon)
        g_string_append_printf(writer->out, ", \"index\": %" G_GINT64_FORMAT,
                               g_ascii_strtoll(colon + 1, NULL, 10));
    else if (writer->record->major >= SCHEMA_CURRENT)
        g_string_append(writer->out, ", \"index\": null");
    g_string_append_c(writer->out, '}');
}

static bool depends_on_data(Sym sym) {
    g_autoptr(GPtrArray) symbols = g_ptr_array_new();
    sym_collect_symbols(sym, symbols);
    for (guint i = 0; i < symbols->len; i++)
        if (sympy_is_unbacked(symbols->pdata[i]))
            return true;
    return false;
}

static char *expression_json(const Writer *writer, Sym sym, TypeKind kind) {
    g_autoptr(GString) text = g_string_new(NULL);
    sympy_append(text, writer->program, sym);
    GString *json = g_string_new(NULL);
    emit_between(json, "{\"as_expr\": {\"expr_str\": ", text->str, ", \"hint\": ");
    int64_t hint;
    if (kind == TYPE_INT && !depends_on_data(sym) && range_example(writer->hints, sym, &hint))
        g_string_append_printf(json, "{\"as_int\": %" G_GINT64_FORMAT "}}}", hint);
    else
        g_string_append(json, "null}}");
    return g_string_free(json, FALSE);
}

static void write_scalar(Writer *writer, Sym sym, TypeKind kind) {
    GString *out = writer->out;
    if (sym_is_dynamic(sym)) {
        char *json = g_hash_table_lookup(writer->expressions, sym);
        if (!json) {
            json = expression_json(writer, sym, kind);
            g_hash_table_insert(writer->expressions, (void *)sym, json);
        }
        g_string_append(out, json);
    } else if (kind == TYPE_FLOAT) {
        g_string_append(out, "{\"as_float\": ");
        pt2_write_float(writer, sym->kind == SYM_FLOAT ? sym->real : (double)sym->number);
        g_string_append_c(out, '}');
    } else if (kind == TYPE_BOOL) {
        g_string_append(out, sym->number ? "{\"as_bool\": true}" : "{\"as_bool\": false}");
    } else {
        g_string_append_printf(out, "{\"as_int\": %" G_GINT64_FORMAT "}", sym->number);
    }
}

static void write_extents(Writer *writer, const char *key, int rank, const Sym *extents) {
    emit_key(writer->out, key);
    g_string_append_c(writer->out, '[');
    for (int i = 0; i < rank; i++) {
        emit_comma(writer->out);
        write_scalar(writer, extents[i], TYPE_INT);
    }
    g_string_append_c(writer->out, ']');
}

void pt2_write_tensor_meta(Writer *writer, const Type *type, bool requires_grad) {
    GString *out = writer->out;
    const Type *strided =
        type_has_strides(type) ? type : pt2_with_stand_in_strides(writer->program, type);
    requires_grad &= dtype_category(type->dtype) >= CATEGORY_FLOAT;
    g_string_append_printf(out, "{\"dtype\": %d",
                           codes_from_dtype(type->dtype, writer->record->major));
    write_extents(writer, "sizes", type->rank, type->sizes);
    g_string_append_printf(
        out, ", \"requires_grad\": %s, \"device\": ", requires_grad ? "true" : "false");
    pt2_write_device(writer, type->device ? type->device : "cpu");
    write_extents(writer, "strides", type->rank, strided->strides);
    emit_key(out, "storage_offset");
    write_scalar(writer, type->offset ? type->offset : sym_int(0), TYPE_INT);
    g_string_append_printf(out, ", \"layout\": %d}", LAYOUT_CODE_STRIDED);
}

const Type *pt2_with_stand_in_strides(const Program *program, const Type *type) {
    return type_with_order(type, type->has_order ? type->order : NULL, program->ranges);
}

bool pt2_has_stand_in_strides(const Value *value) {
    const ValueRecord *record = value->origin;
    const NodeRecord *producer = value->producer->origin;
    if (!type_is_tensor(value->type) || type_has_strides(value->type))
        return false;
    return !record || record->type != value->type || (producer && producer->unknown_strides);
}

static bool has_stale_hints(const Writer *writer, const Type *type) {
    if (!writer->hints_changed)
        return false;
    return type_is_tensor(type) ? type_has_shape(type) && type_has_strides(type) && type->dtype
                                : sym_is_dynamic(type->scalar);
}

void pt2_write_meta(Writer *writer, const Value *value) {
    const Type *type = value->type;
    const ValueRecord *record = value->origin;
    if (type->kind == TYPE_OPAQUE && !g_str_equal(type->label, TOKEN_LABEL)) {
        emit_between(writer->out, "{\"name\": ", value->name, "");
        emit_between(writer->out, ", \"class_fqn\": ", type->label, "}");
    } else if (record && record->type == type && !span_is_empty(record->meta) &&
               !has_stale_hints(writer, type)) {
        pt2_copy_span(writer, record->meta);
    } else if (type_is_tensor(type)) {
        pt2_write_tensor_meta(writer, type, value->requires_grad);
    } else {
        write_scalar(writer, type->scalar, type->kind);
    }
}
