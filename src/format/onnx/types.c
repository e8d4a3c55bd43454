#include "format/onnx/types.h"

#include "format/onnx/proto.h"
#include "ir/edit.h"
#include "ir/type_limits.h"
#include "ops/onnx/signature.h"

#define RANGE_KEY "dimscope.range."

static Sym parse_dim_param(const char *text) {
    /* Converters write these for a size that they do not know: two of them need not be equal. */
    if (text[strspn(text, "-0123456789?*")] == '\0' || g_str_equal(text, "None"))
        return NULL;
    return sym_symbol(text);
}

static Sym read_dim(Wire *wire, Span span) {
    Sym size = NULL;
    Field field;
    while (wire_next(wire, &span, &field)) {
        if (field.number == DIM_VALUE)
            size = field.integer <= INT64_MAX ? sym_int((int64_t)field.integer) : NULL;
        else if (field.number == DIM_PARAM)
            size = parse_dim_param(wire_text(wire, field.payload));
    }
    return size;
}

static const Type *read_tensor_type(Wire *wire, Span span) {
    Dtype dtype = onnx_dtype((int64_t)wire_find(wire, span, TYPE_FIELD_ELEMENT).integer);
    Field shape = wire_find(wire, span, TYPE_FIELD_SHAPE), dim;
    if (!shape.number)
        return type_tensor(dtype, RANK_UNKNOWN, NULL);
    Sym sizes[MAX_RANK];
    int rank = 0;
    while (wire_next_of(wire, &shape.payload, SHAPE_DIM, &dim)) {
        if (rank == MAX_RANK)
            return type_tensor(dtype, RANK_UNKNOWN, NULL);
        sizes[rank++] = read_dim(wire, dim.payload);
    }
    const Type *type = type_tensor(dtype, rank, sizes);
    if (type_why_impossible(type))
        wire_fail(wire, "a tensor has %s", type_why_impossible(type));
    return type;
}

static const Type *read_type(Wire *wire, Span span, int depth) {
    if (depth > MAX_NESTING)
        wire_fail(wire, "a type nests deeper than the limit of %d", MAX_NESTING);
    Field field;
    while (wire_next(wire, &span, &field)) {
        switch (field.number) {
        case TYPE_FIELD_TENSOR:
            return read_tensor_type(wire, field.payload);
        case TYPE_FIELD_SEQUENCE:
        case TYPE_FIELD_OPTIONAL: {
            Span element = wire_find(wire, field.payload, TYPE_FIELD_ELEMENT).payload;
            return type_intern(
                &(Type){.kind = field.number == TYPE_FIELD_SEQUENCE ? TYPE_SEQUENCE : TYPE_OPTIONAL,
                        .rank = RANK_UNKNOWN,
                        .element = read_type(wire, element, depth + 1)});
        }
        case TYPE_FIELD_MAP:
            return type_opaque("map");
        case TYPE_FIELD_SPARSE:
            return type_opaque("sparse_tensor");
        case TYPE_FIELD_OPAQUE:
            return type_opaque("opaque");
        default:
            break;
        }
    }
    return type_unknown();
}

static Sym read_name(Sym part, G_GNUC_UNUSED void *data) {
    return sym_read_name(part);
}

const Type *onnx_read_type(Wire *wire, Span span) {
    return type_rewrite(read_type(wire, span, 0), read_name, NULL);
}

const Type *onnx_read_input_type(Wire *wire, Span span) {
    return type_with_named_sizes(read_type(wire, span, 0));
}

bool onnx_can_write_type(const Type *type) {
    if (type->kind == TYPE_SEQUENCE || type->kind == TYPE_OPTIONAL)
        return type->element && onnx_can_write_type(type->element);
    return type->kind == TYPE_TENSOR && onnx_dtype_code(type->dtype) != 0;
}

static void fill_dim(Message *message, uint32_t number, void *data) {
    Sym size = data;
    int64_t fixed = 0;
    if (number == DIM_VALUE && sym_as_int(size, &fixed)) {
        message_add_int(message, DIM_VALUE, fixed);
    } else if (number == DIM_PARAM && sym_is_dynamic(size)) {
        g_autofree char *text = sym_to_string(size);
        message_add_text(message, DIM_PARAM, size->kind == SYM_SYMBOL ? size->name : text);
    }
}

static Message *write_shape(Wire *wire, Span original, const Type *type) {
    Span dims[MAX_RANK + 1];
    int count = 0;
    Field dim;
    while (count <= MAX_RANK && wire_next_of(wire, &original, SHAPE_DIM, &dim))
        dims[count++] = dim.payload;
    Message *shape = message_new();
    for (int i = 0; i < type->rank; i++)
        message_add_message(shape, SHAPE_DIM,
                            message_patch(wire, count == type->rank ? dims[i] : (Span){0},
                                          FIELD_BIT(DIM_VALUE) | FIELD_BIT(DIM_PARAM), fill_dim,
                                          (void *)type->sizes[i]));
    return shape;
}

Message *onnx_write_type(Wire *wire, Span original, const Type *type) {
    uint32_t number = type->kind == TYPE_TENSOR     ? TYPE_FIELD_TENSOR
                      : type->kind == TYPE_SEQUENCE ? TYPE_FIELD_SEQUENCE
                                                    : TYPE_FIELD_OPTIONAL;
    Span old = wire_find(wire, original, number).payload;
    Message *inner = message_new();
    if (type->kind != TYPE_TENSOR) {
        Span element = wire_find(wire, old, TYPE_FIELD_ELEMENT).payload;
        message_add_message(inner, TYPE_FIELD_ELEMENT,
                            onnx_write_type(wire, element, type->element));
    } else {
        Span shape = wire_find(wire, old, TYPE_FIELD_SHAPE).payload;
        message_add_int(inner, TYPE_FIELD_ELEMENT, onnx_dtype_code(type->dtype));
        if (type->rank != RANK_UNKNOWN)
            message_add_message(inner, TYPE_FIELD_SHAPE, write_shape(wire, shape, type));
    }
    uint32_t kinds = FIELD_BIT(TYPE_FIELD_TENSOR) | FIELD_BIT(TYPE_FIELD_SEQUENCE) |
                     FIELD_BIT(TYPE_FIELD_MAP) | FIELD_BIT(TYPE_FIELD_OPAQUE) |
                     FIELD_BIT(TYPE_FIELD_SPARSE) | FIELD_BIT(TYPE_FIELD_OPTIONAL);
    Message *message = message_patch(wire, original, kinds, NULL, NULL);
    message_add_message(message, number, inner);
    return message;
}

bool onnx_is_range_entry(Wire *wire, Span entry) {
    Span key = wire_find(wire, entry, ENTRY_KEY).payload;
    return span_size(key) > strlen(RANGE_KEY) &&
           wire_text_is(wire, (Span){key.start, key.start + strlen(RANGE_KEY)}, RANGE_KEY);
}

static bool parse_bound(const char *text, int64_t *bound) {
    return !*text || g_ascii_string_to_signed(text, 10, 0, INT64_MAX, bound, NULL);
}

/* `1..8 example 4` */
static bool parse_range(const char *text, Range *range) {
    g_auto(GStrv) parts = g_strsplit(text, " example ", 2);
    g_auto(GStrv) bounds = g_strsplit(parts[0] ? parts[0] : "", "..", 2);
    *range = (Range){.max = RANGE_NO_MAX, .has_example = parts[0] && parts[1]};
    return g_strv_length(bounds) == 2 && parse_bound(bounds[0], &range->min) &&
           parse_bound(bounds[1], &range->max) && range->min <= range->max &&
           (!range->has_example || parse_bound(parts[1], &range->example));
}

void onnx_read_range(Wire *wire, Span entry, Program *program) {
    g_autofree char *key = g_strdup(wire_find_text(wire, entry, ENTRY_KEY));
    if (!g_str_has_prefix(key, RANGE_KEY))
        return;
    Sym symbol = parse_dim_param(key + strlen(RANGE_KEY));
    Range range;
    if (symbol && parse_range(wire_find_text(wire, entry, ENTRY_VALUE), &range))
        edit_set_range(program, symbol, &range);
    else
        model_note(program->model, "the metadata entry %s is no range, and is dropped", key);
}

void onnx_write_ranges(Message *model, const Ranges *ranges) {
    g_autoptr(GPtrArray) keys = ranges_keys(ranges);
    for (guint i = 0; i < keys->len; i++) {
        Sym symbol = keys->pdata[i];
        Range range = *ranges_find(ranges, symbol);
        if (symbol->kind != SYM_SYMBOL || (range.min <= 0 && range.max == RANGE_NO_MAX))
            continue;
        g_autofree char *key = g_strconcat(RANGE_KEY, symbol->name, NULL);
        g_autoptr(GString) text = g_string_new(NULL);
        range.min = MAX(range.min, 0);
        range_append(text, range);
        if (range.has_example)
            g_string_append_printf(text, " example %" G_GINT64_FORMAT, range.example);
        message_add_entry(model, MODEL_METADATA, key, text->str);
    }
}
