/* What a misspelled word was meant to be. */
#pragma once

#include <glib.h>

/* The one of `words` that the fewest edits lead to, ignoring case; NULL if none is close. */
const char *nearest_word(const char *word, const GPtrArray *words);
