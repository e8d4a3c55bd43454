#include "ops/onnx/signature.h"

static const Dtype dtypes_by_code[] = {
    DTYPE_UNKNOWN,
    DTYPE_FLOAT32,
    DTYPE_UINT8,
    DTYPE_INT8,
    DTYPE_UINT16,
    DTYPE_INT16,
    DTYPE_INT32,
    DTYPE_INT64,
    DTYPE_STRING,
    DTYPE_BOOL,
    DTYPE_FLOAT16,
    DTYPE_FLOAT64,
    DTYPE_UINT32,
    DTYPE_UINT64,
    DTYPE_COMPLEX64,
    DTYPE_COMPLEX128,
    DTYPE_BFLOAT16,
    DTYPE_FLOAT8_E4M3FN,
    DTYPE_FLOAT8_E4M3FNUZ,
    DTYPE_FLOAT8_E5M2,
    DTYPE_FLOAT8_E5M2FNUZ,
    DTYPE_UINT4,
    DTYPE_INT4,
    DTYPE_FLOAT4_E2M1FN,
    DTYPE_FLOAT8_E8M0FNU,
    DTYPE_UINT2,
    DTYPE_INT2,
};

Dtype onnx_dtype(int64_t code) {
    bool known = code >= 0 && code < (int64_t)G_N_ELEMENTS(dtypes_by_code);
    return known ? dtypes_by_code[code] : DTYPE_UNKNOWN;
}

int onnx_dtype_code(Dtype dtype) {
    for (int code = 0; code < (int)G_N_ELEMENTS(dtypes_by_code); code++)
        if (dtypes_by_code[code] == dtype)
            return code;
    return 0;
}

static const Param *input_param(const Schema *schema, guint position) {
    if (!schema || position >= (guint)schema->n_params || schema->params[position].keyword_only)
        return NULL;
    return &schema->params[position];
}

void onnx_name_inputs(Model *model, const Schema *schema, const GPtrArray *inputs, GArray *args) {
    for (guint i = 0; i < inputs->len; i++) {
        const Param *param = input_param(schema, i);
        NamedArg named = {.arg = arg_value(inputs->pdata[i]), .role = ROLE_POSITIONAL};
        if (param) {
            named.name = param->name;
        } else {
            char position[16];
            g_snprintf(position, sizeof position, "%u", i);
            named.name = model_intern(model, position);
        }
        if (param && param->is_list) {
            named.arg = arg_values(model, (int)(inputs->len - i), (Value **)inputs->pdata + i);
            i = inputs->len;
        }
        g_array_append_val(args, named);
    }
}

static bool holds_values(const Arg *arg) {
    if (arg->kind == ARG_LIST)
        return arg->list.count > 0 && holds_values(&arg->list.items[0]);
    return arg->kind == ARG_VALUE;
}

bool onnx_is_attribute(const Node *node, const NamedArg *named) {
    if (named->role == ROLE_POSITIONAL || named->role == ROLE_UNNAMED || holds_values(&named->arg))
        return false;
    if (named->role == ROLE_KEYWORD)
        return true;
    const Schema *schema = onnx_find_schema(node->graph->program, node->op);
    const Param *param = schema ? schema_param(schema, named->name) : NULL;
    return param ? param->keyword_only : named->arg.kind != ARG_NONE;
}

/* Where an input belongs among those of the schema; -1 if the schema does not have it. */
static int input_position(const Schema *schema, const char *name) {
    for (guint i = 0; input_param(schema, i); i++)
        if (g_str_equal(schema->params[i].name, name))
            return (int)i;
    return -1;
}

static void place_input(GPtrArray *inputs, guint position, const Arg *arg) {
    if (position >= inputs->len)
        g_ptr_array_set_size(inputs, (int)position + 1);
    inputs->pdata[position] = arg_as_value(arg);
}

GPtrArray *onnx_inputs(const Node *node) {
    const Schema *schema = onnx_find_schema(node->graph->program, node->op);
    GPtrArray *inputs = g_ptr_array_sized_new((guint)node->n_args);
    for (int i = 0; i < node->n_args; i++) {
        const NamedArg *named = &node->args[i];
        if (onnx_is_attribute(node, named))
            continue;
        int known = input_position(schema, named->name);
        guint position = known >= 0 ? (guint)known : inputs->len;
        if (named->arg.kind != ARG_LIST)
            place_input(inputs, position, &named->arg);
        else
            for (int k = 0; k < named->arg.list.count; k++)
                place_input(inputs, position + (guint)k, &named->arg.list.items[k]);
    }
    return inputs;
}

Program *onnx_callee(const Node *node) {
    const Model *model = node->graph->model;
    if (onnx_find_schema(node->graph->program, node->op))
        return NULL;
    for (guint i = 1; i < model->programs->len; i++) {
        Program *program = model_program(model, i);
        if (g_str_equal(program->graph->name, node->op))
            return program;
    }
    return NULL;
}
