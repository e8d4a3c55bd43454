/* Opening and saving model files of every format. */
#pragma once

#include "ir/model.h"

/* Tells the format by content. The model is verified, and no longer `loading`.
 * An error is one line that starts with the path. */
Model *format_open(const char *path, GError **error);

/* Saves in the model's own format, or as text if `path` ends in .dsg, through a temporary file
 * and a rename: on any failure, what was at `path` is whole and no stray file is left. */
bool format_save(Model *model, const char *path, GError **error);
