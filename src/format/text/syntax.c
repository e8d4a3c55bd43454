#include "format/text/syntax.h"
#include "base/intern.h"
#include "ops/record.h"

size_t syntax_word_length(const char *text) {
    if (!g_ascii_isalpha(*text) && *text != '_')
        return 0;
    size_t length = 1;
    while (g_ascii_isalnum(text[length]) || text[length] == '_' || text[length] == '.')
        length++;
    return length;
}

bool syntax_is_plain_name(const char *name) {
    static const char *const reserved[] = {"_", "none", "true", "false", "inf", "nan", NULL};
    return *name && !name[syntax_word_length(name)] && !g_strv_contains(reserved, name);
}

bool syntax_is_plain_symbol(Sym symbol) {
    static const char *const reserved[] = {"contiguous", "channels_last", "bounded", NULL};
    return syntax_is_plain_name(symbol->name) && !g_strv_contains(reserved, symbol->name) &&
           !strstr(symbol->name, STAND_IN_PREFIX) && sym_parse(symbol->name, NULL) == symbol;
}

void syntax_append_stand_in(GString *out, const char *name) {
    g_string_append(out, STAND_IN_PREFIX);
    for (; *name; name++)
        g_string_append_printf(out, "%02x", (guchar)*name);
}

char *syntax_read_stand_in(const char **text) {
    GString *name = g_string_new(NULL);
    const char *at = *text + strlen(STAND_IN_PREFIX);
    for (; g_ascii_isxdigit(at[0]) && g_ascii_isxdigit(at[1]); at += 2)
        g_string_append_c(name,
                          (char)(g_ascii_xdigit_value(at[0]) * 16 + g_ascii_xdigit_value(at[1])));
    *text = at;
    return g_string_free(name, FALSE);
}

bool syntax_has_strides(const Program *program) {
    return program->graph->dialect->has_strides;
}

Sym syntax_default_offset(const Type *type, const Program *program) {
    bool placed = type->rank == 0 && syntax_has_strides(program);
    for (int i = 0; i < type->rank; i++)
        placed = placed || type->strides[i];
    return placed ? sym_int(0) : NULL;
}

bool syntax_implies_content(const Type *type, const Program *program) {
    if (type->is_default)
        return false;
    int64_t count;
    return program->graph->dialect->only_tensors && dtype_category(type->dtype) == CATEGORY_INT &&
           sym_as_int(type_element_count(type), &count) && count <= MAX_CONTENT;
}

Storage *syntax_implied_storage(const Node *node) {
    const Arg *literal = family_of(node) == FAMILY_CONSTANT ? node_arg(node, "value") : NULL;
    return literal && literal->kind == ARG_TENSOR ? literal->tensor.storage : NULL;
}

Arg syntax_word_arg(const char *word) {
    static const char *const formats[] = {"contiguous_format", "channels_last", "channels_last_3d",
                                          "preserve_format", NULL};
    if (g_strv_contains(formats, word))
        return arg_text(ARG_MEMORY_FORMAT, intern_text(word));
    if (g_str_equal(word, "strided"))
        return arg_text(ARG_LAYOUT, "strided");
    if (g_str_equal(word, "cpu"))
        return arg_text(ARG_DEVICE, "cpu");
    Dtype dtype = dtype_parse(word);
    return dtype == DTYPE_UNKNOWN ? arg_none() : arg_dtype(dtype);
}

const char *syntax_arg_kind_name(ArgKind kind) {
    switch (kind) {
    case ARG_DTYPE:
        return "dtype";
    case ARG_MEMORY_FORMAT:
        return "memory_format";
    case ARG_LAYOUT:
        return "layout";
    case ARG_DEVICE:
        return "device";
    case ARG_RAW:
        return "raw";
    default:
        return NULL;
    }
}

const char *syntax_positional_name(const Schema *schema, int position) {
    if (schema && position < schema->n_params)
        return schema->params[position].name;
    char name[16];
    g_snprintf(name, sizeof name, "arg%d", position);
    return intern_text(name);
}

static bool is_small(Sym size, int64_t *number) {
    return sym_as_int(size, number) && *number >= 0 && *number <= MAX_INLINE_VALUES;
}

bool syntax_inline_layout(const Type *type, InlineLayout *layout) {
    uint64_t trial[2] = {0};
    if (!type_is_static(type) || !dtype_encode(type->dtype, trial, 0, 0))
        return false;
    *layout = (InlineLayout){.geometry.rank = type->rank, .count = 1};
    if (type->offset && !is_small(type->offset, &layout->offset))
        return false;
    layout->span = layout->offset + 1;
    for (int i = type->rank - 1; i >= 0; i--) {
        int64_t *size = &layout->geometry.sizes[i], *stride = &layout->geometry.strides[i];
        *stride = layout->count;
        if (!is_small(type->sizes[i], size) ||
            (type_has_strides(type) && !is_small(type->strides[i], stride)))
            return false;
        layout->count *= *size;
        layout->span += MAX(*size - 1, 0) * *stride;
        if (layout->count > MAX_INLINE_VALUES)
            return false;
    }
    return layout->span <= MAX_INLINE_VALUES;
}

int64_t syntax_inline_position(const InlineLayout *layout, int64_t index) {
    int64_t position = layout->offset;
    for (int i = layout->geometry.rank - 1; i >= 0; i--) {
        position += index % layout->geometry.sizes[i] * layout->geometry.strides[i];
        index /= layout->geometry.sizes[i];
    }
    return position;
}
