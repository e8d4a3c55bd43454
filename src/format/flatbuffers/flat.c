#include "format/flatbuffers/flat.h"

#include <inttypes.h>
#include <string.h>

enum { CHUNK = 1 << 16 };

struct Flat {
    Source *source;
    uint64_t start, size;
    uint8_t *bytes; /* the system gives it memory only where chunks are read */
    bool *loaded;
    uint64_t *budget;
    GError *fault;
};

Flat *flat_open(Source *source, uint64_t start, uint64_t size, uint64_t *budget) {
    Flat *flat = g_new0(Flat, 1);

    flat->source = source;
    flat->start = start;
    flat->size = MIN(size, G_MAXINT32); /* the format's own limit */
    flat->budget = budget;
    flat->bytes = g_try_malloc(flat->size + 1);
    flat->loaded = g_new0(bool, flat->size / CHUNK + 1);
    if (!flat->bytes)
        fail(&flat->fault, "there is not enough memory to read it");
    return flat;
}

void flat_free(Flat *flat) {
    if (!flat)
        return;
    g_clear_error(&flat->fault);
    g_free(flat->bytes);
    g_free(flat->loaded);
    g_free(flat);
}

bool flat_fault(Flat *flat, const char *format, ...) {
    va_list arguments;

    if (flat->fault)
        return false;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return fail(&flat->fault, "damaged or cut off: %s; copy or export it again", cause);
}

bool flat_check(const Flat *flat, GError **error) {
    if (flat->fault)
        g_propagate_error(error, g_error_copy(flat->fault));
    return !flat->fault;
}

void flat_spend(Flat *flat, uint64_t work) {
    if (work > *flat->budget)
        flat_fault(flat, "it describes far more than a file of its size can hold");
    else
        *flat->budget -= work;
}

static bool holds(Flat *flat, uint64_t at, uint64_t length) {
    if (at > flat->size || length > flat->size - at)
        return flat_fault(flat, "a record points outside the file");
    return !flat->fault;
}

static const uint8_t *fetch(Flat *flat, uint64_t at, uint64_t length) {
    if (!holds(flat, at, length))
        return NULL;
    for (uint64_t chunk = at / CHUNK; chunk * CHUNK < at + length; chunk++) {
        uint64_t from = chunk * CHUNK;

        if (!flat->loaded[chunk] &&
            !source_read(flat->source, flat->start + from, MIN(CHUNK, flat->size - from),
                         flat->bytes + from, &flat->fault))
            return NULL;
        flat->loaded[chunk] = true;
    }
    return flat->bytes + at;
}

uint64_t flat_number_at(Flat *flat, uint64_t at, int width) {
    const uint8_t *bytes = fetch(flat, at, (uint64_t)width);
    uint64_t number = 0;

    for (int i = width - 1; bytes && i >= 0; i--)
        number = number << 8 | bytes[i];
    return number;
}

bool flat_has_magic(Flat *flat, uint64_t at, const char *magic) {
    size_t length = strlen(magic);
    const uint8_t *bytes = at + length <= flat->size ? fetch(flat, at, length) : NULL;

    return bytes && memcmp(bytes, magic, length) == 0;
}

static int64_t to_signed(uint64_t number, int width) {
    uint64_t sign = UINT64_C(1) << (8 * width - 1);

    return (int64_t)((number ^ sign) - sign);
}

static double to_real(uint64_t bits, int width) {
    union {
        uint32_t bits;
        float real;
    } narrow = {(uint32_t)bits};
    union {
        uint64_t bits;
        double real;
    } wide = {bits};

    return width == 4 ? narrow.real : wide.real;
}

static uint64_t follow(Flat *flat, uint64_t at) {
    uint64_t offset = flat_number_at(flat, at, 4);

    return flat->fault ? 0 : at + offset;
}

FlatTable flat_root(Flat *flat) {
    return (FlatTable){flat, follow(flat, 0)};
}

const uint8_t *flat_bytes(FlatVector vector) {
    uint64_t length = (uint64_t)vector.count * (uint64_t)vector.width;

    return length ? fetch(vector.flat, vector.at, length) : NULL;
}

Source *flat_source(const Flat *flat) {
    return flat->source;
}

static uint64_t find_vtable(FlatTable table) {
    return table.at - (uint64_t)to_signed(flat_number_at(table.flat, table.at, 4), 4);
}

int flat_count_fields(FlatTable table) {
    return table.at ? MAX((int)flat_number_at(table.flat, find_vtable(table), 2) / 2 - 2, 0) : 0;
}

static uint64_t find_field(FlatTable table, int field) {
    if (!table.at)
        return 0;
    uint64_t vtable = find_vtable(table);
    uint64_t entry = 4 + 2 * (uint64_t)field;

    if (entry + 2 > flat_number_at(table.flat, vtable, 2))
        return 0;
    uint64_t offset = flat_number_at(table.flat, vtable + entry, 2);
    return offset ? table.at + offset : 0;
}

bool flat_has(FlatTable table, int field) {
    return find_field(table, field) != 0;
}

uint64_t flat_uint(FlatTable table, int field, int width) {
    uint64_t at = find_field(table, field);

    return at ? flat_number_at(table.flat, at, width) : 0;
}

int64_t flat_int(FlatTable table, int field, int width) {
    return to_signed(flat_uint(table, field, width), width);
}

double flat_real(FlatTable table, int field, int width) {
    return to_real(flat_uint(table, field, width), width);
}

FlatTable flat_table(FlatTable table, int field) {
    uint64_t at = find_field(table, field);

    return (FlatTable){table.flat, at ? follow(table.flat, at) : 0};
}

FlatVector flat_peek_vector(FlatTable table, int field, int width) {
    uint64_t at = flat_table(table, field).at;
    uint64_t count = at ? flat_number_at(table.flat, at, 4) : 0;

    if (!count || !holds(table.flat, at + 4, count * (uint64_t)width))
        return (FlatVector){table.flat, 0, 0, width};
    return (FlatVector){table.flat, at + 4, (uint32_t)count, width};
}

FlatVector flat_vector(FlatTable table, int field, int width) {
    FlatVector vector = flat_peek_vector(table, field, width);

    flat_spend(table.flat, vector.count);
    if (table.flat->fault)
        vector.count = 0;
    return vector;
}

static const char *string_at(Flat *flat, uint64_t at) {
    uint64_t length = at ? flat_number_at(flat, at, 4) : 0;
    const uint8_t *bytes = length ? fetch(flat, at + 4, length + 1) : NULL;

    flat_spend(flat, length);
    if (bytes && bytes[length])
        flat_fault(flat, "a string has no end");
    return bytes && !flat->fault ? (const char *)bytes : "";
}

const char *flat_string(FlatTable table, int field) {
    return string_at(table.flat, flat_table(table, field).at);
}

void flat_locate(FlatTable table, int field, uint64_t *start, uint64_t *size) {
    FlatVector bytes = flat_peek_vector(table, field, 1);

    *start = table.flat->start + bytes.at;
    *size = bytes.count;
}

static uint64_t find_item(FlatVector vector, uint64_t index) {
    if (index < vector.count)
        return vector.at + index * (uint64_t)vector.width;
    flat_fault(vector.flat, "it refers to item %" PRId64 " of a list of %" PRIu32, (int64_t)index,
               vector.count);
    return 0;
}

uint64_t flat_uint_item(FlatVector vector, uint64_t index) {
    return flat_number_at(vector.flat, find_item(vector, index), vector.width);
}

int64_t flat_int_item(FlatVector vector, uint64_t index) {
    return to_signed(flat_uint_item(vector, index), vector.width);
}

double flat_real_item(FlatVector vector, uint64_t index) {
    return to_real(flat_uint_item(vector, index), vector.width);
}

FlatTable flat_table_item(FlatVector vector, uint64_t index) {
    return (FlatTable){vector.flat, follow(vector.flat, find_item(vector, index))};
}

const char *flat_string_item(FlatVector vector, uint64_t index) {
    return string_at(vector.flat, flat_table_item(vector, index).at);
}
