/* How ONNX's inputs, attributes and dtypes appear in the graph. The file format shares this.
 *
 * An input goes by its name in the schema, and a variadic one is a list. One that the schema does
 * not have goes by its position: "0", "1"... An attribute that only the file understands is
 * ARG_RAW; "@alpha" there refers to an attribute of the function around the node. */
#pragma once

#include "ops/schema.h"

#define ONNX_PREFIX "onnx."

/* By TensorProto.DataType. DTYPE_UNKNOWN, or 0, where there is no counterpart. */
Dtype onnx_dtype(int64_t code);
int onnx_dtype_code(Dtype dtype);

/* The default domain's operators are those of the program's opset. Inputs come first. */
const Schema *onnx_find_schema(const Program *program, const char *op);
void onnx_list_operators(const Program *program, GPtrArray *names);
/* The last opset that the schemas cover. */
int onnx_newest_opset(void);

/* The dtypes that an input or output takes. */
typedef struct {
    int variable;    /* those with the same one above 0 have one dtype */
    uint64_t dtypes; /* a bit for each code; 0 if it takes no tensor */
} OnnxConstraint;

/* NULL past the last. */
const OnnxConstraint *onnx_input_constraint(const Schema *schema, guint position);
const OnnxConstraint *onnx_output_constraint(const Schema *schema, guint position);

/* Appends NamedArgs for these inputs, of which NULL ones are left out. `schema` may be NULL. */
void onnx_name_inputs(Model *model, const Schema *schema, const GPtrArray *inputs, GArray *args);
/* The reverse. The caller unrefs the array. */
GPtrArray *onnx_inputs(const Node *node);
bool onnx_is_attribute(const Node *node, const NamedArg *named);

/* The local function that this node calls, or NULL. */
Program *onnx_callee(const Node *node);
