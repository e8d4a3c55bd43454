/* Reads one program of an archive into a model whose origin is its FileRecord. */
#pragma once

#include "format/pt2/archive.h"

/* All but the first may be NULL. */
typedef struct {
    const Member *json, *samples, *weights, *constants;
} ProgramMembers;

bool pt2_read_program(Model *model, const char *name, const ProgramMembers *members,
                      GError **error);
