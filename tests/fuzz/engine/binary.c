#include "mutators.h"

#include <stdbool.h>
#include <string.h>

enum { WIRE_VARINT = 0, WIRE_64 = 1, WIRE_BYTES = 2, WIRE_32 = 5, DEEPEST = 16 };

int64_t random_number(GRand *random) {
    static const int64_t edges[] = {
        16,        17,        64,        65,        255,        65536,         1 << 24,
        INT32_MAX, INT32_MIN, INT64_MAX, INT64_MIN, UINT32_MAX, INT64_MAX - 1, INT64_MAX / 2 + 1,
    };
    if (random_below(random, 6) == 0)
        return RANDOM_ITEM(random, edges);
    return g_rand_boolean(random) ? g_rand_int_range(random, 0, 4)
                                  : g_rand_int_range(random, -4, 9);
}

void mutate_flatbuffer(GString *data, GRand *random) {
    gsize width = (gsize)1 << random_below(random, 4), count = data->len / width;
    if (count == 0)
        return;
    char *at = data->str + random_below(random, count) * width;
    uint64_t number = 0;
    memcpy(&number, at, width);
    switch (random_below(random, 3)) {
    case 0:
        number = GUINT64_TO_LE((uint64_t)random_number(random));
        break;
    case 1:
        number = GUINT64_TO_LE(GUINT64_FROM_LE(number) + (uint64_t)g_rand_int_range(random, -8, 9));
        break;
    default:
        memcpy(&number, data->str + random_below(random, count) * width, width);
    }
    memcpy(at, &number, width);
}

typedef struct {
    uint64_t key;
    gsize start, payload, end;
} Field;

static bool read_varint(const GString *data, gsize *at, uint64_t *number) {
    *number = 0;
    for (int shift = 0; shift < 64 && *at < data->len; shift += 7) {
        guchar byte = (guchar)data->str[(*at)++];
        *number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return true;
    }
    return false;
}

static void append_varint(GString *out, uint64_t number) {
    for (; number >= 0x80; number >>= 7)
        g_string_append_c(out, (char)(number | 0x80));
    g_string_append_c(out, (char)number);
}

static bool read_field(const GString *data, gsize at, Field *field) {
    field->start = at;
    uint64_t number = 0;
    if (!read_varint(data, &at, &field->key) || field->key < 8)
        return false;
    uint64_t kind = field->key & 7;
    if ((kind == WIRE_VARINT || kind == WIRE_BYTES) && !read_varint(data, &at, &number))
        return false;
    uint64_t length = kind == WIRE_BYTES ? number : kind == WIRE_64 ? 8 : kind == WIRE_32 ? 4 : 0;
    field->payload = at;
    field->end = at + length;
    return length <= data->len - at && (length > 0 || kind == WIRE_VARINT || kind == WIRE_BYTES);
}

/* Empty unless all of `data` is a message. */
static GArray *read_fields(const GString *data) {
    GArray *fields = g_array_new(FALSE, FALSE, sizeof(Field));
    Field field;
    for (gsize at = 0; at < data->len; at = field.end) {
        if (!read_field(data, at, &field))
            return g_array_set_size(fields, 0);
        g_array_append_val(fields, field);
    }
    return fields;
}

/* Half of the time by size, so that the graph gets more than the producer's name. */
static Field pick_field(const GArray *fields, gsize size, GRand *random) {
    gsize index = random_below(random, fields->len), byte = random_below(random, size);
    if (g_rand_boolean(random))
        for (index = 0; g_array_index(fields, Field, index).end <= byte;)
            index++;
    return g_array_index(fields, Field, index);
}

static void mutate_message(GString *data, GRand *random, int depth) {
    g_autoptr(GArray) fields = read_fields(data);
    if (fields->len == 0 || depth == DEEPEST) {
        if (g_rand_boolean(random))
            mutate_bytes(data);
        else
            mutate_flatbuffer(data, random);
        return;
    }
    Field field = pick_field(fields, data->len, random);
    g_autoptr(GString) new = g_string_new(NULL);
    gsize choice = random_below(random, 24);
    if (choice == 0) { /* a copy, here or elsewhere */
        g_string_append_len(new, data->str + field.start, (gssize)(field.end - field.start));
        field.end = field.start = pick_field(fields, data->len, random).start;
    } else if (choice == 1) { /* a new number */
        append_varint(new, (1 + random_below(random, 24)) << 3);
        append_varint(new, (uint64_t)random_number(random));
        field.end = field.start;
    } else if (choice > 2 && (field.key & 7) == WIRE_VARINT) {
        append_varint(new, field.key);
        append_varint(new, (uint64_t)random_number(random));
    } else if (choice > 2) {
        g_autoptr(GString) inner =
            g_string_new_len(data->str + field.payload, (gssize)(field.end - field.payload));
        append_varint(new, field.key);
        if ((field.key & 7) == WIRE_BYTES) {
            mutate_message(inner, random, depth + 1);
            append_varint(new, inner->len);
        } else {
            mutate_flatbuffer(inner, random);
        }
        g_string_append_len(new, inner->str, (gssize)inner->len);
    }
    g_string_erase(data, (gssize)field.start, (gssize)(field.end - field.start));
    g_string_insert_len(data, (gssize)field.start, new->str, (gssize) new->len);
}

void mutate_protobuf(GString *data, GRand *random) {
    mutate_message(data, random, 0);
}
