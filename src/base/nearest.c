#include "base/nearest.h"

#include <string.h>

enum { MAX_EDITS = 2, MAX_LENGTH = 128 };

static size_t count_edits(const char *a, const char *b) {
    size_t length = strlen(b), row[MAX_LENGTH + 1];
    if (length > MAX_LENGTH || strlen(a) > length + MAX_EDITS)
        return MAX_EDITS + 1;
    for (size_t k = 0; k <= length; k++)
        row[k] = k;
    for (; *a; a++) {
        size_t diagonal = row[0]++;
        for (size_t k = 1; k <= length; k++) {
            size_t replaced = diagonal + (g_ascii_tolower(*a) != g_ascii_tolower(b[k - 1]));
            diagonal = row[k];
            row[k] = MIN(replaced, MIN(row[k], row[k - 1]) + 1);
        }
    }
    return row[length];
}

const char *nearest_word(const char *word, const GPtrArray *words) {
    const char *nearest = NULL;
    size_t fewest = MAX_EDITS + 1;
    for (guint i = 0; i < words->len; i++) {
        size_t edits = count_edits(word, words->pdata[i]);
        if (edits < fewest) {
            fewest = edits;
            nearest = words->pdata[i];
        }
    }
    return nearest;
}
