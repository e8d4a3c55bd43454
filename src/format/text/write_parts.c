#include "format/text/write.h"
#include "ir/weights/tensor.h"

#include <math.h>

static bool is_harmless(gunichar character) {
    return g_unichar_validate(character) && g_unichar_isprint(character) &&
           (character == ' ' || !g_unichar_isspace(character));
}

static void write_quoted(GString *out, const char *text, char quote) {
    g_string_append_c(out, quote);
    while (*text) {
        const char *next = text + 1;
        if (*text == quote || *text == '\\') {
            g_string_append_c(out, '\\');
            g_string_append_c(out, *text);
        } else if (*text == '\n') {
            g_string_append(out, "\\n");
        } else if (g_ascii_isprint(*text)) {
            g_string_append_c(out, *text);
        } else if (is_harmless(g_utf8_get_char_validated(text, -1))) {
            next = g_utf8_next_char(text);
            g_string_append_len(out, text, next - text);
        } else {
            g_string_append_printf(out, "\\x%02x", (guchar)*text);
        }
        text = next;
    }
    g_string_append_c(out, quote);
}

void write_string(GString *out, const char *text) {
    write_quoted(out, text, '"');
}

void write_name(GString *out, const char *name) {
    if (syntax_is_plain_name(name))
        g_string_append(out, name);
    else
        write_quoted(out, name, '`');
}

static Sym quote_symbol(Sym part, G_GNUC_UNUSED void *data) {
    if (!part || part->kind != SYM_SYMBOL || syntax_is_plain_symbol(part))
        return part;
    g_autoptr(GString) name = g_string_new(NULL);
    syntax_append_stand_in(name, part->name);
    return sym_symbol(name->str);
}

/* With stand-ins for odd names. What would not be read back, such as an infinity or a sum whose
 * parts overflow, is `?`. Like the Syms, the texts are never freed. */
static const char *spell_sym(Sym sym) {
    static GHashTable *spellings;
    if (!spellings)
        spellings = g_hash_table_new(NULL, NULL);
    char *text = g_hash_table_lookup(spellings, sym);
    if (!text) {
        g_autofree char *full = sym_to_string(sym_rewrite(sym, quote_symbol, NULL));
        text = g_strdup(sym_parse(full, NULL) ? full : "?");
        g_hash_table_insert(spellings, (gpointer)sym, text);
    }
    return text;
}

void write_sym(GString *out, Sym sym) {
    if (!sym || sym->kind == SYM_INT) {
        sym_append(out, sym);
        return;
    }
    for (const char *at = spell_sym(sym); *at;) {
        size_t length = strspn(at, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_.");
        /* A function's name may look like a stand-in. */
        if (g_str_has_prefix(at, STAND_IN_PREFIX) && at[length] != '(') {
            g_autofree char *name = syntax_read_stand_in(&at);
            write_quoted(out, name, '`');
        } else {
            g_string_append_len(out, at, (gssize)MAX(length, 1));
            at += MAX(length, 1);
        }
    }
}

static void write_syms(GString *out, int count, const Sym *syms) {
    for (int i = 0; i < count; i++) {
        g_string_append(out, i ? ", " : "");
        write_sym(out, syms[i]);
    }
}

static void write_marked(GString *out, const Type *type, int count, const Sym *syms,
                         bool (*is_assumed)(const Type *, int)) {
    for (int i = 0; i < count; i++) {
        g_string_append(out, i ? ", " : "");
        g_string_append(out, is_assumed(type, i) ? "~" : "");
        write_sym(out, syms[i]);
    }
}

static void begin_brace_item(GString *out, size_t start, const char *label) {
    g_string_append(out, out->len == start ? "{" : ", ");
    g_string_append(out, label);
}

static void write_braces(GString *out, const Type *type, const Program *program) {
    size_t start = out->len;
    if (type->rank > 0 && syntax_default_offset(type, program)) {
        begin_brace_item(out, start, "");
        write_syms(out, type->rank, type->strides);
    } else if (type->rank > 0 && syntax_has_strides(program)) {
        begin_brace_item(out, start, "?");
    }
    if (type->offset != syntax_default_offset(type, program)) {
        begin_brace_item(out, start, "offset=");
        write_sym(out, type->offset);
    }
    if (type->has_order) {
        begin_brace_item(out, start, "order=[");
        for (int i = 0; i < type->rank; i++)
            g_string_append_printf(out, i ? ", %d" : "%d", type->order[i]);
        g_string_append_c(out, ']');
    }
    if (type->bounded)
        begin_brace_item(out, start, "bounded");
    if (type->device) {
        begin_brace_item(out, start, "device=");
        write_string(out, type->device);
    }
    if (type->is_default)
        begin_brace_item(out, start, "default=true");
    const Type *shown = type_shown(type);
    if (shown->n_content > 0) {
        begin_brace_item(out, start, "content=[");
        write_marked(out, type, shown->n_content, shown->content, type_content_is_assumed);
        g_string_append_c(out, ']');
    }
    if (out->len > start)
        g_string_append_c(out, '}');
}

void write_shape(GString *out, const Type *type) {
    const Type *shown = type_shown(type);
    g_string_append(out, dtype_short_name(shown->dtype));
    g_string_append(out, shown->rank == RANK_UNKNOWN ? "[..." : "[");
    write_marked(out, type, shown->rank, shown->sizes, type_size_is_assumed);
    g_string_append_c(out, ']');
}

void write_type(GString *out, const Type *type, const Program *program) {
    type = type->kind == type_shown(type)->kind ? type : type_shown(type);
    if (type->kind == TYPE_TENSOR) {
        write_shape(out, type);
        write_braces(out, type, program);
        return;
    }
    g_string_append(out, type_kind_name(type->kind));
    if (type->kind == TYPE_SEQUENCE || type->kind == TYPE_OPTIONAL) {
        g_string_append_c(out, '<');
        write_type(out, type->element ? type_shown_element(type) : type_unknown(), program);
        g_string_append_c(out, '>');
    } else if (type->kind == TYPE_OPAQUE && type->label) {
        g_string_append_c(out, '(');
        write_string(out, type->label);
        g_string_append_c(out, ')');
    } else if (type->scalar) {
        g_string_append_c(out, '(');
        write_sym(out, type->scalar);
        g_string_append_c(out, ')');
    }
}

static bool reads_back(const char *text, double real, Dtype dtype) {
    uint64_t element = 0;
    double read;
    return dtype_encode(dtype, &element, 0, g_ascii_strtod(text, NULL)) &&
           dtype_decode(dtype, &element, 0, &read) && read == real;
}

void write_real(GString *out, double real, Dtype dtype) {
    static const char *const formats[] = {"%.6g",  "%.7g",  "%.8g", "%.9g",
                                          "%.15g", "%.16g", "%.17g"};
    char text[G_ASCII_DTOSTR_BUF_SIZE] = "nan";
    for (size_t i = 0; !isnan(real) && i < G_N_ELEMENTS(formats); i++)
        if (reads_back(g_ascii_formatd(text, sizeof text, formats[i], real), real, dtype))
            break;
    g_string_append(out, text);
    if (!strpbrk(text, ".en"))
        g_string_append(out, ".0");
}

static bool write_element(GString *out, Dtype dtype, const void *bytes, uint64_t index) {
    int64_t integer;
    double real;
    if (dtype_category(dtype) == CATEGORY_FLOAT && dtype_decode(dtype, bytes, index, &real))
        write_real(out, real, dtype);
    else if (!dtype_decode_int(dtype, bytes, index, &integer))
        return false;
    else if (dtype == DTYPE_BOOL)
        g_string_append(out, integer ? "true" : "false");
    else
        g_string_append_printf(out, "%" G_GINT64_FORMAT, integer);
    return true;
}

char *write_values(const Type *type, const Storage *storage, const Model *model) {
    /* What somebody typed into a text graph must survive saving it. */
    int limit = g_str_equal(model->format, "text") ? MAX_INLINE_VALUES : MAX_PRINTED_VALUES;
    InlineLayout layout;
    if (!storage || storage->unreadable || !syntax_inline_layout(type, &layout) ||
        layout.count > limit)
        return NULL;
    g_autoptr(GBytes) bytes = tensor_pack(type_shown(type), storage, NULL);
    if (!bytes)
        return NULL;
    g_autoptr(GString) out = g_string_new("[");
    for (int64_t i = 0; i < layout.count; i++) {
        g_string_append(out, i ? ", " : "");
        if (!write_element(out, type->dtype, g_bytes_get_data(bytes, NULL), (uint64_t)i))
            return NULL;
    }
    g_string_append_c(out, ']');
    return g_string_free(g_steal_pointer(&out), FALSE);
}

const Type *write_type_beside_values(const Type *type, const Program *program) {
    if (!type->n_content || !syntax_implies_content(type, program))
        return type;
    Type draft = *type;
    draft.n_content = 0;
    draft.content = NULL;
    return type_intern(&draft);
}
