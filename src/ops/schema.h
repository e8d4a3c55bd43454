/* Operators' signatures, from PyTorch's and ONNX's own registries. */
#pragma once

#include "ir/model.h"

typedef enum {
    PARAM_ANY,
    PARAM_TENSOR, /* also any ONNX input */
    PARAM_INT,
    PARAM_FLOAT,
    PARAM_BOOL,
    PARAM_SCALAR,
    PARAM_STRING,
    PARAM_DTYPE,
    PARAM_MEMORY_FORMAT,
    PARAM_LAYOUT,
    PARAM_DEVICE,
    PARAM_GRAPH,
    PARAM_TENSOR_LITERAL,
} ParamType;

typedef struct {
    const char *name;
    ParamType type;
    bool is_list;        /* also ONNX's variadic inputs and outputs */
    int list_length;     /* 2 in `int[2]`, where a lone number stands for both; else 0 */
    bool optional;       /* takes none */
    bool items_optional; /* `Tensor?[]` */
    bool symbolic;       /* SymInt: takes a size that the graph computes */
    bool keyword_only;   /* also ONNX's attributes */
    char alias_set;      /* 'a' in `Tensor(a)`; else 0 */
    bool written;        /* `Tensor(a!)` */
    bool has_default;    /* may be left out */
    Arg default_value;
    bool takes_number; /* a Tensor that may be a number or a size, as in add and mul */
} Param;

typedef enum {
    TAG_CORE = 1 << 0,
    TAG_POINTWISE = 1 << 1,
    TAG_RANDOM = 1 << 2,
    TAG_DATA_DEPENDENT = 1 << 3, /* a result's shape or number depends on values */
    TAG_INPLACE_VIEW = 1 << 4,   /* changes an operand's shape or strides */
    TAG_MAYBE_ALIASING = 1 << 5, /* may alias or write, whatever its annotations say */
} SchemaTag;

typedef struct {
    const char *name;
    int n_params, n_returns;
    const Param *params, *returns;
    unsigned tags;
} Schema;

/* NULL for an unknown operator. Schemas are never freed. */
const Schema *schema_in(const Graph *graph, const char *op);
/* In the program's top graph. */
const Schema *schema_find(const Program *program, const char *op);
const Schema *schema_of(const Node *node);
const Param *schema_param(const Schema *schema, const char *name);
/* Every known operator's name, for completion. The caller unrefs the array. */
GPtrArray *schema_names(const Program *program);
/* The same for ATen and every opset of ONNX. */
GPtrArray *schema_names_of_all(void);

/* The argument as given, else its default, else NULL. */
const Arg *schema_arg(const Node *node, const char *name);

/* Checks one argument against its parameter and converts it: an int to a float, a word to a dtype,
 * memory format or device, a lone number to a list. Errors read like
 * `aten.clamp.default has no argument 'mn' (self, min, max)`. */
bool schema_convert(Model *model, const Schema *schema, const char *name, Arg *arg, GError **error);
/* Every argument fits, and none that is required is missing. True for an unknown operator. */
bool schema_check(const Node *node, GError **error);
