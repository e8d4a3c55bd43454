/* What the targets share. */
#pragma once

#include "fuzz.h"

#define REQUIRE(condition, ...) ((condition) ? (void)0 : g_error(__VA_ARGS__))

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

/* Opens the file, and then infers, checks, prints, draws, edits and saves. False if it is refused. */
bool exercise_file(const char *path, GBytes *input, Effort effort);
/* Saves as text and in the model's own format. Whatever is saved must open. */
void exercise_saving(Model *model);
void require_same_text(const Model *model, const char *wanted, const char *after);

/* A target that needs more than a few lines has a file of its own. */

bool pt2_target(GBytes *input, Effort effort);
void pt2_seed(GPtrArray *seeds);
bool sym_target(GBytes *input, Effort effort);
void sym_seed(GPtrArray *seeds);
bool commands_target(GBytes *input, Effort effort);
void commands_seed(GPtrArray *seeds);
