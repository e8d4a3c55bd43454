/* Files that people take for models, and what to do about each. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* A sentence on a file that starts with these bytes; NULL if it is of no kind known here. */
const char *foreign_explain(const uint8_t *head, size_t length);
