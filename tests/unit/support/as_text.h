/* Models to and from strings, for the unit tests and the fuzzer. */
#pragma once

#include "ir/model.h"

/* Verified and ready to edit. The text needs no header. */
Model *text_parse(const char *text, GError **error);
char *text_print(const Model *model);
