#include "format/text/read.h"

/* One number can fill a weight, so without this a short file could fill the memory. */
enum { MAX_IMPLIED_MIB = 64 };

typedef struct {
    Dtype dtype;
    InlineLayout layout;
    void *bytes;
    int64_t count;
} Elements;

Storage *read_no_values(Model *model) {
    return storage_absent(model, "the text graph leaves its values out; open the model's own "
                                 "file, or write them after '='");
}

static bool store(const Elements *elements, int64_t index, const Arg *number) {
    uint64_t position = (uint64_t)syntax_inline_position(&elements->layout, index);
    if (number->kind == ARG_FLOAT)
        return dtype_encode(elements->dtype, elements->bytes, position, number->real);
    if (dtype_category(elements->dtype) == CATEGORY_FLOAT)
        return dtype_encode(elements->dtype, elements->bytes, position, (double)number->integer);
    return dtype_encode_int(elements->dtype, elements->bytes, position, number->integer);
}

/* Reads one number, which gives the next `repeats` elements. */
static bool read_run(Scanner *scanner, Elements *elements, int64_t repeats) {
    const char *mark = scan_mark(scanner);
    Arg number;
    if (!scan_number(scanner, &number))
        return false;
    for (int64_t i = 0; i < repeats; i++, elements->count++)
        if (elements->count < elements->layout.count && !store(elements, elements->count, &number))
            return scan_fail(scanner, mark, "this number does not fit in %s",
                             dtype_name(elements->dtype));
    return true;
}

static bool read_element(Scanner *scanner, void *data) {
    if (scan_accept(scanner, "["))
        return scan_items(scanner, "]", read_element, data);
    return read_run(scanner, data, 1);
}

static const Type *with_content(const Type *type, const Elements *elements) {
    Sym content[MAX_CONTENT] = {0};
    for (int64_t i = 0; i < elements->count; i++) {
        uint64_t position = (uint64_t)syntax_inline_position(&elements->layout, i);
        int64_t number;
        if (dtype_decode_int(type->dtype, elements->bytes, position, &number))
            content[i] = sym_int(number);
    }
    Type draft = *type;
    draft.content = content;
    draft.n_content = (int)elements->count;
    return type_intern(&draft);
}

Storage *read_values(Scanner *scanner, const Type **type) {
    Model *model = scanner->scope->model;
    if (scan_accept(scanner, "..."))
        return read_no_values(model);
    const char *mark = scanner->at;
    Elements elements = {.dtype = (*type)->dtype};
    if (!syntax_inline_layout(*type, &elements.layout)) {
        scan_fail(scanner, mark,
                  "values need a static shape of at most %d elements, and bool, whole-byte "
                  "integers or floats of 16 bits or more",
                  MAX_INLINE_VALUES);
        return NULL;
    }
    size_t size = (size_t)(elements.layout.span * dtype_bits(elements.dtype) / 8);
    int64_t spelt = MIN(*mark == '[' ? elements.layout.count : 1, elements.layout.span);
    scanner->implied_bytes += size - (size_t)(spelt * dtype_bits(elements.dtype) / 8);
    if (scanner->implied_bytes > (uint64_t)MAX_IMPLIED_MIB << 20) {
        scan_fail(scanner, mark,
                  "repeated values and gaps pass the limit of %d MiB; write ... for the values",
                  MAX_IMPLIED_MIB);
        return NULL;
    }
    elements.bytes = g_malloc0(size);
    g_autoptr(GBytes) bytes = g_bytes_new_take(elements.bytes, size);
    if (*mark == '[' ? !read_element(scanner, &elements)
                     : !read_run(scanner, &elements, elements.layout.count))
        return NULL;
    if (elements.count != elements.layout.count) {
        scan_fail(scanner, mark, "expected %d values, found %" G_GINT64_FORMAT,
                  (int)elements.layout.count, elements.count);
        return NULL;
    }
    if (syntax_implies_content(*type, scanner->scope->program))
        *type = with_content(*type, &elements);
    return storage_in_memory(model, g_steal_pointer(&bytes));
}
