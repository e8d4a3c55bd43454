#include "format/text/read.h"
#include "format/text/text.h"
#include "ir/type_limits.h"

typedef struct {
    Sym *items;
    int count, capacity;
} SymList;

static bool read_sym_item(Scanner *scanner, void *data) {
    SymList *list = data;
    if (list->count == list->capacity)
        return fail(scanner->error, "this list holds at most %d items", list->capacity);
    scan_accept(scanner, "~"); /* what is assumed is found out anew */
    return scan_sym(scanner, &list->items[list->count++]);
}

static bool read_size(Scanner *scanner, void *data) {
    const SymList *list = data;
    const char *mark = scan_mark(scanner);
    int64_t size;
    if (!read_sym_item(scanner, data))
        return false;
    if (sym_as_int(list->items[list->count - 1], &size) && size < 0)
        return scan_fail(scanner, mark, "a size cannot be negative; write ? if it is not known");
    return true;
}

/* A tensor type while its braces are read. */
typedef struct {
    Type type;
    SymList strides;
    Sym content[MAX_CONTENT];
    bool has_offset, has_layout;
} Draft;

static bool read_order(Scanner *scanner, Type *type) {
    const char *mark = scan_mark(scanner);
    Sym dims[MAX_RANK];
    SymList list = {dims, 0, MAX_RANK};
    if (!scan_expect(scanner, "[") || !scan_items(scanner, "]", read_sym_item, &list))
        return false;
    bool fits = list.count == MAX(type->rank, 0);
    for (int i = 0; fits && i < list.count; i++) {
        int64_t dim = 0;
        fits = sym_as_int(dims[i], &dim) && dim >= 0 && dim < list.count;
        type->order[i] = (int)dim;
    }
    if (!fits || !order_is_permutation(list.count, type->order))
        return scan_fail(scanner, mark, "a dim order names each of the tensor's dims once");
    type->has_order = true;
    return true;
}

static bool read_content(Scanner *scanner, Draft *draft) {
    const char *mark = scan_mark(scanner);
    SymList list = {draft->content, 0, MAX_CONTENT};
    if (!scan_expect(scanner, "[") || !scan_items(scanner, "]", read_sym_item, &list))
        return false;
    if (!sym_is(type_element_count(&draft->type), list.count))
        return scan_fail(scanner, mark, "content needs one item for each element of the tensor");
    draft->type.content = draft->content;
    draft->type.n_content = list.count;
    return true;
}

static bool read_brace_item(Scanner *scanner, void *data) {
    Draft *draft = data;
    Type *type = &draft->type;
    const char *mark = scan_mark(scanner);
    if (!scan_is_at_name(scanner))
        return read_sym_item(scanner, &draft->strides);
    if (scan_accept_pair(scanner, "offset", '=')) {
        draft->has_offset = true;
        return scan_sym(scanner, &type->offset);
    }
    if (scan_accept_pair(scanner, "order", '='))
        return read_order(scanner, type);
    if (scan_accept_pair(scanner, "content", '='))
        return read_content(scanner, draft);
    if (scan_accept_pair(scanner, "default", '='))
        return type->is_default = scan_expect(scanner, "true");
    if (scan_accept_pair(scanner, "device", '=')) {
        type->device = scan_label(scanner);
        return type->device != NULL;
    }
    if (scan_accept_word(scanner, "bounded")) {
        type->bounded = true;
    } else if (scan_accept_word(scanner, "contiguous")) {
        draft->has_layout = true;
        order_contiguous(MAX(type->rank, 0), type->order);
    } else if (scan_accept_word(scanner, "channels_last")) {
        draft->has_layout = true;
        if (!order_channels_last(type->rank, type->order))
            return scan_fail(scanner, mark, "channels_last needs 4 or 5 dims");
    } else {
        return read_sym_item(scanner, &draft->strides);
    }
    return true;
}

static void fill_layout(Draft *draft, const Program *program) {
    Type *type = &draft->type;
    bool ordered = draft->has_layout || type->has_order;
    if (!draft->strides.count && type->rank > 0 &&
        (draft->has_layout || syntax_has_strides(program))) {
        const Type *dense = type_with_order(type_tensor(type->dtype, type->rank, type->sizes),
                                            ordered ? type->order : NULL, program->ranges);
        memcpy(type->strides, dense->strides, sizeof type->strides);
    }
    if (!type->has_order)
        memset(type->order, 0, sizeof type->order);
    if (!draft->has_offset)
        type->offset = syntax_default_offset(type, program);
}

static bool read_shape(Scanner *scanner, Type *type) {
    if (scan_accept(scanner, "...")) {
        type->rank = RANK_UNKNOWN;
        return scan_expect(scanner, "]");
    }
    SymList sizes = {type->sizes, 0, MAX_RANK};
    bool ok = scan_items(scanner, "]", read_size, &sizes);
    type->rank = sizes.count;
    return ok;
}

static const Type *read_tensor(Scanner *scanner, Dtype dtype) {
    Draft draft = {.type = {.kind = TYPE_TENSOR, .dtype = dtype}};
    draft.strides = (SymList){draft.type.strides, 0, MAX_RANK};
    const char *shape = scan_mark(scanner);
    if (!read_shape(scanner, &draft.type))
        return NULL;
    if (type_why_impossible(&draft.type)) {
        scan_fail(scanner, shape, "this tensor has %s", type_why_impossible(&draft.type));
        return NULL;
    }
    const char *mark = scan_mark(scanner);
    if (scan_accept(scanner, "{") && !scan_items(scanner, "}", read_brace_item, &draft))
        return NULL;
    int count = draft.strides.count;
    if (count && count != draft.type.rank && !(count == 1 && !draft.type.strides[0])) {
        scan_fail(scanner, mark, "expected one stride for each dim, found %d", count);
        return NULL;
    }
    fill_layout(&draft, scanner->scope->program);
    const Type *type = type_intern(&draft.type);
    return type->is_default ? type_as_default(type) : type;
}

static const Type *read_scalar(Scanner *scanner, TypeKind kind) {
    Sym scalar = NULL;
    if (scan_accept(scanner, "(") && !(scan_sym(scanner, &scalar) && scan_expect(scanner, ")")))
        return NULL;
    return type_scalar(kind, scalar);
}

static const Type *read_container(Scanner *scanner, TypeKind kind) {
    if (++scanner->brackets > MAX_BRACKETS) {
        fail(scanner->error, "types nest deeper than %d", MAX_BRACKETS);
        return NULL;
    }
    const Type *element = scan_expect(scanner, "<") ? read_type(scanner) : NULL;
    if (!element || !scan_expect(scanner, ">"))
        return NULL;
    scanner->brackets--;
    return type_intern(&(Type){.kind = kind, .rank = type_unknown()->rank, .element = element});
}

static const Type *read_opaque(Scanner *scanner) {
    Type type = {.kind = TYPE_OPAQUE, .rank = type_unknown()->rank};
    if (scan_accept(scanner, "(")) {
        type.label = scan_label(scanner);
        if (!type.label || !scan_expect(scanner, ")"))
            return NULL;
    }
    return type_intern(&type);
}

const Type *read_type(Scanner *scanner) {
    if (scan_accept(scanner, "?"))
        return scan_accept(scanner, "[") ? read_tensor(scanner, DTYPE_UNKNOWN) : type_unknown();
    const char *mark = scanner->at;
    g_autofree char *word = scan_name(scanner, "a type such as f32[2, 3]");
    if (!word)
        return NULL;
    if (scan_accept(scanner, "[")) {
        Dtype dtype = dtype_parse(word);
        if (dtype != DTYPE_UNKNOWN)
            return read_tensor(scanner, dtype);
        scan_fail(scanner, mark, "'%s' is not a dtype (f32, f16, i64, u8, bool...)", word);
        return NULL;
    }
    if (g_str_equal(word, "int"))
        return read_scalar(scanner, TYPE_INT);
    if (g_str_equal(word, "bool"))
        return read_scalar(scanner, TYPE_BOOL);
    if (g_str_equal(word, "float"))
        return read_scalar(scanner, TYPE_FLOAT);
    if (g_str_equal(word, "sequence"))
        return read_container(scanner, TYPE_SEQUENCE);
    if (g_str_equal(word, "optional"))
        return read_container(scanner, TYPE_OPTIONAL);
    if (g_str_equal(word, "opaque"))
        return read_opaque(scanner);
    if (g_str_equal(word, "none"))
        return type_none();
    scan_fail(scanner, mark, "'%s' is not a type; a tensor's is written as f32[2, 3] or f32[]",
              word);
    return NULL;
}

const Type *text_parse_type(Graph *scope, const char **cursor, GError **error) {
    Scanner scanner = {.at = *cursor, .scope = scope, .error = error};
    const Type *type = read_type(&scanner);
    *cursor = scanner.at;
    return type;
}
