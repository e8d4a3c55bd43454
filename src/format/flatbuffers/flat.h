/* A bounds-checked reader of FlatBuffers that lie in a file.
 *
 * Bytes are fetched as they are touched, so weights inside a buffer stay on disk. No accessor
 * fails: after the first fault, which flat_check reports, all give zeros and empty vectors. */
#pragma once

#include "base/source.h"

typedef struct Flat Flat;

/* Both are absent or empty when `at` is 0. */
typedef struct {
    Flat *flat;
    uint64_t at;
} FlatTable;

typedef struct {
    Flat *flat;
    uint64_t at; /* of the first item */
    uint32_t count;
    int width;
} FlatVector;

enum { FLAT_OFFSET = 4 }; /* the width of a vector's item that is a table */

/* Tables may share vectors, so a small file can describe endless work. Each vector and string that
 * is opened takes its length from `*budget`, and it is a fault when that runs out. */
Flat *flat_open(Source *source, uint64_t start, uint64_t size, uint64_t *budget);
void flat_free(Flat *flat);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Flat, flat_free)

/* Records a fault of the caller's finding, unless there is one already. Returns false. */
bool flat_fault(Flat *flat, const char *format, ...) G_GNUC_PRINTF(2, 3);
bool flat_check(const Flat *flat, GError **error);
void flat_spend(Flat *flat, uint64_t work);

/* A little-endian number of 1 to 8 bytes, at a position in the buffer. */
uint64_t flat_number_at(Flat *flat, uint64_t at, int width);
bool flat_has_magic(Flat *flat, uint64_t at, const char *magic);
FlatTable flat_root(Flat *flat);

/* The bytes of a vector, valid as long as the buffer; NULL if it is empty. */
const uint8_t *flat_bytes(FlatVector vector);
Source *flat_source(const Flat *flat);

/* How many fields the table's maker knew of, at least. */
int flat_count_fields(FlatTable table);
bool flat_has(FlatTable table, int field);
/* Fields go by their number in the schema, where a union takes two: its type, then its table. */
uint64_t flat_uint(FlatTable table, int field, int width);
int64_t flat_int(FlatTable table, int field, int width);
double flat_real(FlatTable table, int field, int width);
FlatTable flat_table(FlatTable table, int field);
FlatVector flat_vector(FlatTable table, int field, int width);
/* For picking single items, so it takes nothing from the budget. */
FlatVector flat_peek_vector(FlatTable table, int field, int width);
/* Valid as long as the buffer; "" if absent. */
const char *flat_string(FlatTable table, int field);
/* Where a vector of bytes lies in the file, without reading it. */
void flat_locate(FlatTable table, int field, uint64_t *start, uint64_t *size);

/* An index beyond the vector is a fault. */
uint64_t flat_uint_item(FlatVector vector, uint64_t index);
int64_t flat_int_item(FlatVector vector, uint64_t index);
double flat_real_item(FlatVector vector, uint64_t index);
FlatTable flat_table_item(FlatVector vector, uint64_t index);
const char *flat_string_item(FlatVector vector, uint64_t index);
