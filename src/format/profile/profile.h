/* What a runtime recorded about a model: its times, and where its instructions came from. */
#pragma once

#include "ir/model.h"

/* Tells the kind of file by its content. An ETDump, or ONNX Runtime's profile, becomes the model's
 * `profile`; an ETRecord gives a .pte's nodes their modules and source lines. A file that belongs
 * to another model is refused, and changes nothing. An error starts with the path. */
bool profile_attach(Model *model, const char *path, GError **error);
