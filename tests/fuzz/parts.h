/* What the targets share. */
#pragma once

#include "../unit/support/as_text.h"
#include "fuzz.h"

#define REQUIRE(condition, ...)                                                                    \
    do {                                                                                           \
        if (!(condition))                                                                          \
            g_error(__VA_ARGS__);                                                                  \
    } while (0)

/* files.c. The caller frees what these return. */

char *scratch_path(const char *name);
/* Returns the path. */
char *scratch_write(const char *name, GBytes *bytes);
void scratch_clear(void);
/* `name` is relative to tests/fixtures. */
GBytes *fixture_bytes(const char *name);
/* The names of a folder's fixtures with this ending, sorted, but for the large ones. */
GPtrArray *fixture_names(const char *folder, const char *ending);
/* As far as the first NUL. */
char *bytes_to_text(GBytes *bytes);
GBytes *text_to_bytes(const char *text);

/* exercise.c */

/* Opens the file, and then infers, checks, prints, draws, edits and saves. False if it is refused.
 */
bool exercise_file(const char *path, GBytes *input, Effort effort);
/* Saves as text and in the model's own format. Whatever is saved must open. */
void exercise_saving(Model *model);
void require_same_text(const Model *model, const char *wanted, const char *after);

/* A target that needs more than a few lines has a file of its own. */

bool fuzz_pt2(GBytes *input, Effort effort);
void seed_pt2(GPtrArray *seeds);
bool fuzz_sym(GBytes *input, Effort effort);
void seed_sym(GPtrArray *seeds);
bool fuzz_commands(GBytes *input, Effort effort);
void seed_commands(GPtrArray *seeds);
