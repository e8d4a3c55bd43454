/* For the files that implement range.h. */
#pragma once

#include "shape/range.h"

struct Ranges {
    GHashTable *by_key;
    /* Answers so far: a model asks the same few questions at every layer. */
    GHashTable *decided, *simplified, *same;
};
