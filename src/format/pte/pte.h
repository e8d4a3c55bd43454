/* ExecuTorch programs, which are read and never written. */
#pragma once

#include "ir/model.h"

bool pte_recognize(const uint8_t *head, size_t length);
/* Fills a new model from its `source`. */
bool pte_read(Model *model, GError **error);
