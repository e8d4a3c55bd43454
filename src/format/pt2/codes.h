/* How PyTorch's serialization schema numbers and spells things. */
#pragma once

#include "ir/arg.h"

enum { LAYOUT_CODE_STRIDED = 7 };

/* How an argument is passed. */
enum { KIND_POSITIONAL = 1, KIND_KEYWORD = 2 };

/* Major versions of the schema. ExecuTorch's has numbers of its own. */
enum { SCHEMA_EXECUTORCH = 5, SCHEMA_TORCH_2_5 = 7, SCHEMA_CURRENT = 8 };

Dtype codes_to_dtype(int64_t code);
/* 0 if that version of the schema has no such dtype. */
int codes_from_dtype(Dtype dtype, int major);
/* Whether the release with this version of the schema loads the dtype, or an argument of the kind
 * `key` ("as_int_lists"). */
bool codes_has_dtype(Dtype dtype, int major, int minor);
bool codes_has_kind(const char *key, int major, int minor);

/* For ARG_MEMORY_FORMAT and ARG_LAYOUT. NULL and 0 stand for what is not known. */
const char *codes_to_word(ArgKind kind, int64_t code);
int codes_from_word(ArgKind kind, const char *word);

/* Between "torch.ops.aten.add.Tensor" and "aten.add.Tensor". The first is interned; the caller
 * frees the second. */
const char *codes_to_op(const char *target);
char *codes_from_op(const char *op);
/* Python's own functions, such as operator.add. Their arguments go by position. */
bool codes_is_python_op(const char *op);
bool codes_is_higher_order(const char *op);
