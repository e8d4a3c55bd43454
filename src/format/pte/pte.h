/* ExecuTorch programs. */
#pragma once

#include "ir/model.h"

bool pte_recognize(const uint8_t *head, size_t length);
/* Fills a new model from its `source`. */
bool pte_read(Model *model, GError **error);
/* Also writes the .ptd file that goes with `path`, if the model has one. */
bool pte_save(Model *model, const char *path, GError **error);
/* For Model.can_save. */
bool pte_can_save(Model *model, guint mark, GError **error);

/* A data file by itself. */
bool ptd_recognize(const uint8_t *head, size_t length);
bool ptd_read(Model *model, GError **error);
