/* Mutations that know a format's outline, so that most inputs get past its syntax. Each changes
 * `data` in place. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* libFuzzer's own, on bytes. */
void mutate_bytes(GString *data);

/* Numbers, words, bracketed spans and lines, of JSON or any other text. */
void mutate_tokens(GString *data, GRand *random);
/* One field of a protobuf message, with the lengths around it put right. */
void mutate_protobuf(GString *data, GRand *random);
/* Aligned numbers; the size stays, since offsets depend on it. */
void mutate_flatbuffer(GString *data, GRand *random);
/* Replaces all with a text graph that calls random operators on odd tensors. */
void mutate_into_calls(GString *data, GRand *random);

/* Mostly small, and now and then at the edge of an integer type. */
int64_t random_number(GRand *random);

static inline gsize random_below(GRand *random, gsize limit) {
    return limit ? g_rand_int(random) % limit : 0;
}

#define RANDOM_ITEM(random, array) ((array)[random_below(random, G_N_ELEMENTS(array))])
