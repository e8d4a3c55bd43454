#include "format/npy.h"

#include "format/output.h"
#include "ir/weights/tensor.h"
#include <inttypes.h>
#include <math.h>

#define MAGIC "\x93NUMPY"
enum { MAGIC_LENGTH = 6, PREFIX_LENGTH = 10, ALIGNMENT = 64, LONGEST_HEADER = 4096 };

static const char *const codes[DTYPE_COUNT] = {
    [DTYPE_BOOL] = "b1",      [DTYPE_UINT8] = "u1",       [DTYPE_INT8] = "i1",
    [DTYPE_INT16] = "i2",     [DTYPE_INT32] = "i4",       [DTYPE_INT64] = "i8",
    [DTYPE_UINT16] = "u2",    [DTYPE_UINT32] = "u4",      [DTYPE_UINT64] = "u8",
    [DTYPE_FLOAT16] = "f2",   [DTYPE_FLOAT32] = "f4",     [DTYPE_FLOAT64] = "f8",
    [DTYPE_COMPLEX64] = "c8", [DTYPE_COMPLEX128] = "c16",
};

static size_t size_of(Dtype dtype) {
    return (size_t)dtype_bits(dtype) / 8;
}

static bool convert_element(Dtype from, const void *in, Dtype to, void *out, uint64_t index) {
    int64_t integer;
    double real;
    if (dtype_category(to) != CATEGORY_FLOAT && dtype_decode_int(from, in, index, &integer))
        return dtype_encode_int(to, out, index, integer);
    return dtype_decode(from, in, index, &real) &&
           (dtype_category(to) == CATEGORY_FLOAT || real == trunc(real)) &&
           dtype_encode(to, out, index, real);
}

/* Takes over `bytes`. */
static GBytes *convert(GBytes *bytes, Dtype from, Dtype to, uint64_t count, GError **error) {
    if (from == to)
        return bytes;
    g_autoptr(GBytes) old = bytes;
    size_t size = count * size_of(to);
    g_autofree void *converted = g_malloc0(size + 1);
    for (uint64_t i = 0; i < count; i++)
        if (!convert_element(from, g_bytes_get_data(old, NULL), to, converted, i)) {
            fail(error, "element %" PRIu64 ", of type %s, cannot be stored as %s", i,
                 dtype_name(from), dtype_name(to));
            return NULL;
        }
    return g_bytes_new_take(g_steal_pointer(&converted), size);
}

static GString *header_for(const Type *type, Dtype dtype) {
    GString *header = g_string_new_len(MAGIC "\1\0\0\0", PREFIX_LENGTH);
    g_string_append_printf(header, "{'descr': '%c%s', 'fortran_order': False, 'shape': (",
                           size_of(dtype) > 1 ? '<' : '|', codes[dtype]);
    for (int i = 0; i < type->rank; i++)
        g_string_append_printf(header, "%" PRId64 ", ", type->sizes[i]->number);
    g_string_append(header, ")}");
    while ((header->len + 1) % ALIGNMENT)
        g_string_append_c(header, ' ');
    g_string_append_c(header, '\n');
    dtype_encode_int(DTYPE_UINT16, header->str + PREFIX_LENGTH - 2, 0,
                     (int64_t)header->len - PREFIX_LENGTH);
    return header;
}

static bool save(const Type *type, const Storage *storage, const char *path, Dtype dtype,
                 GError **error) {
    uint64_t count;
    GBytes *packed =
        tensor_check(type, storage, &count, error) ? tensor_pack(type, storage, error) : NULL;
    g_autoptr(GBytes) bytes = packed ? convert(packed, type->dtype, dtype, count, error) : NULL;
    g_autoptr(Output) output = bytes ? output_open(path, error) : NULL;
    if (!output)
        return false;
    g_autoptr(GString) header = header_for(type, dtype);
    return output_write(output, header->str, header->len, error) &&
           output_write(output, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), error) &&
           output_commit(&output, 1, error);
}

bool npy_save(const Type *type, const Storage *storage, const char *path, Dtype *saved_as,
              GError **error) {
    Dtype whole = dtype_bits(type->dtype) < 8 ? DTYPE_INT8 : DTYPE_INT32;
    *saved_as = codes[type->dtype]                              ? type->dtype
                : dtype_category(type->dtype) == CATEGORY_FLOAT ? DTYPE_FLOAT32
                                                                : whole;
    if (save(type, storage, path, *saved_as, error))
        return true;
    g_prefix_error(error, "%s: ", path);
    return false;
}

typedef struct {
    Dtype dtype;
    bool column_major;
    char *shape; /* as type_append_shape writes one */
    uint64_t start;
} Header;

/* The first group of the pattern, or NULL. */
static char *find(const char *text, const char *pattern) {
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, text, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

static bool parse_header(const char *text, Header *header, GError **error) {
    g_autofree char *code = find(text, "'descr': *'([^']*)'");
    g_autofree char *order = find(text, "'fortran_order': *(True|False)");
    g_autofree char *sizes = find(text, "'shape': *\\(([0-9, ]*?),? *\\)");
    if (!code || !*code || !order || !sizes)
        return fail(error, "it holds no plain array of numbers");
    for (Dtype dtype = 0; dtype < DTYPE_COUNT; dtype++)
        if (codes[dtype] && g_str_equal(codes[dtype], code + 1) && *code != '>')
            header->dtype = dtype;
    if (!header->dtype)
        return fail(error, "its type, '%s', is no little-endian number; convert it with astype",
                    code);
    header->column_major = g_str_equal(order, "True");
    header->shape = g_strdup_printf("[%s]", sizes);
    return true;
}

static bool read_header(Source *source, Header *header, GError **error) {
    char start[LONGEST_HEADER + 1] = {0};
    if (!source_read(source, 0, MIN(source_size(source), LONGEST_HEADER), start, error))
        return false;
    if (memcmp(start, MAGIC, MAGIC_LENGTH) != 0)
        return fail(error, "it is no .npy file; save one array with numpy.save");
    bool is_long = start[MAGIC_LENGTH] > 1;
    int64_t length = 0, prefix = is_long ? PREFIX_LENGTH + 2 : PREFIX_LENGTH;
    dtype_decode_int(is_long ? DTYPE_UINT32 : DTYPE_UINT16, start + MAGIC_LENGTH + 2, 0, &length);
    header->start = (uint64_t)(prefix + length);
    start[MIN(header->start, LONGEST_HEADER)] = '\0';
    return parse_header(start + prefix, header, error);
}

/* The file's array, with its dims in the order that `type` has in memory. */
static const Type *as_laid_out(const Header *header, const Type *type) {
    int order[MAX_RANK];
    Sym strides[MAX_RANK], stride = sym_int(1);
    bool has_order = type_dim_order(type, NULL, order);
    for (int i = 0; i < type->rank; i++) {
        int dim = header->column_major ? i : type->rank - 1 - i;
        strides[dim] = stride;
        stride = sym_mul(stride, type->sizes[dim]);
    }
    Type draft = {TYPE_TENSOR, header->dtype, type->rank, .offset = sym_int(0)};
    for (int i = 0; i < type->rank; i++) {
        draft.sizes[i] = type->sizes[has_order ? order[i] : i];
        draft.strides[i] = strides[has_order ? order[i] : i];
    }
    return type_intern(&draft);
}

static GBytes *load(Model *model, Source *source, const Type *type, GError **error) {
    Header header = {0};
    if (!read_header(source, &header, error))
        return NULL;
    g_autofree char *shape = header.shape;
    g_autoptr(GString) wanted = g_string_new(NULL);
    type_append_shape(wanted, type);
    int64_t count = 0;
    sym_as_int(type_element_count(type), &count);
    uint64_t left = source_size(source) - MIN(header.start, source_size(source));
    if (!g_str_equal(shape, wanted->str)) {
        fail(error, "its shape is %s, and the weight's is %s", shape, wanted->str);
        return NULL;
    }
    if ((uint64_t)count > left / size_of(header.dtype)) {
        fail(error, "it is cut short; save it again");
        return NULL;
    }
    GBytes *packed = tensor_pack(as_laid_out(&header, type),
                                 storage_in_file(model, source, header.start, left), error);
    return packed ? convert(packed, header.dtype, type->dtype, (uint64_t)count, error) : NULL;
}

GBytes *npy_load(Model *model, const char *path, const Type *type, GError **error) {
    g_autoptr(Source) source = source_open(path, error);
    GBytes *bytes = source ? load(model, source, type, error) : NULL;
    if (source && !bytes)
        g_prefix_error(error, "%s: ", path);
    return bytes;
}
