/* Programs saved by torch.export and by ExecuTorch: see docs/formats/pt2.md. */
#pragma once

#include "ir/model.h"

/* True for any zip archive; pt2_read explains those that hold no program. */
bool pt2_recognize(const uint8_t *head, size_t length);
/* Fills a new model from its `source`. */
bool pt2_read(Model *model, GError **error);
bool pt2_save(Model *model, const char *path, GError **error);
