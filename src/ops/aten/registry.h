/* The schemas of ATen's operators and their relatives. Each is parsed when first asked for. */
#pragma once

#include "ops/schema.h"

/* An Edge operator has a schema of its own name, with its ATen operator's signature. */
const Schema *aten_find_schema(const Program *program, const char *op);
/* Appends names that are never freed, with `edge.` in front where the program is an Edge one. */
void aten_list_operators(const Program *program, GPtrArray *names);
