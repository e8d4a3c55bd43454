#include "ops/quantization.h"

#include "ir/weights/tensor.h"
#include "ops/dialect.h"
#include "ops/runtime.h"
#include <string.h>

/* How far from a tensor its parameters are looked for, and among how many of its uses. */
enum { MAX_STEPS = 6, MAX_USES = 8 };

/* By name alone, since each back end has such operators in a namespace of its own. */
QuantizationRole role_quantization(const Node *node) {
    static const struct {
        const char *prefix;
        QuantizationRole role;
    } names[] = {
        {"choose_qparams", QUANTIZATION_CHOOSE},       {"quantize_", QUANTIZATION_QUANTIZE},
        {"QuantizeLinear", QUANTIZATION_QUANTIZE},     {"dequantize_", QUANTIZATION_DEQUANTIZE},
        {"DequantizeLinear", QUANTIZATION_DEQUANTIZE},
    };
    if (node->kind != NODE_OPERATOR || !node->operands)
        return QUANTIZATION_NONE;
    const char *name = node_short_op(node);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (g_str_has_prefix(name, names[i].prefix))
            return names[i].role;
    }
    return QUANTIZATION_NONE;
}

/* Operators of every maker name a tensor's parameters after it: x_scale, weight_zero_points. One
 * that has a single quantized tensor may leave its name out. */
typedef struct {
    const Node *node;
    const char *names[4]; /* what the tensor may be called there; ends with NULL */
    bool is_subject;      /* of the parameters that name no tensor */
} Mention;

static const Arg *parameter(const Mention *mention, const char *word) {
    size_t length = strlen(word);
    for (int i = 0; i < mention->node->n_args; i++) {
        const NamedArg *named = &mention->node->args[i];
        const char *found = named->name ? g_strrstr(named->name, word) : NULL;
        if (!found || arg_is_none(&named->arg) ||
            (found[length] && strcmp(found + length, "s") != 0))
            continue;
        if (found == named->name && mention->is_subject)
            return &named->arg;
        size_t stem =
            found > named->name && found[-1] == '_' ? (size_t)(found - named->name) - 1 : 0;
        for (const char *const *name = mention->names; stem && *name; name++)
            if (g_ascii_strncasecmp(*name, named->name, stem) == 0 &&
                (!(*name)[stem] || strcmp(*name + stem, "s") == 0))
                return &named->arg;
    }
    return NULL;
}

static bool may_be_quantized(Dtype dtype) {
    return dtype_category(dtype) == CATEGORY_INT ||
           (dtype_category(dtype) == CATEGORY_FLOAT && dtype_bits(dtype) <= 8);
}

static bool is_inner_tensor(const Node *node) {
    return g_str_has_prefix(node->op, "export.access_subclass_inner_tensor");
}

static bool is_fixed(const Value *value, int steps) {
    if (value->producer->kind == NODE_PLACEHOLDER || steps == 0)
        return value_is_weight(value);
    FOR_EACH_OPERAND(use, value->producer)
        if (!is_fixed(use->value, steps - 1) || use->next_operand)
            return false;
    return true;
}

static bool has_one_element(const Arg *arg) {
    const Value *tensor = arg_as_value(arg);
    return !tensor || !type_is_tensor(tensor->type) || sym_is(type_element_count(tensor->type), 1);
}

/* NULL unless it is one number that can be read. */
static Sym only_number(const Arg *arg, bool is_whole) {
    const Value *tensor = arg_as_value(arg);
    double number;
    if (tensor && type_is_tensor(tensor->type)
            ? !has_one_element(arg) ||
                  !tensor_read_doubles(tensor->type, tensor->storage, 0, 1, &number, NULL)
            : !arg_as_double(arg, &number))
        return NULL;
    return is_whole && number >= G_MININT32 && number <= G_MAXUINT32 &&
                   number == (double)(int64_t)number
               ? sym_int((int64_t)number)
               : sym_float(number);
}

static int64_t size_at(const Type *type, int axis) {
    int64_t size;
    return axis >= 0 && axis < type->rank && sym_as_int(type->sizes[axis], &size) ? size : 0;
}

static int64_t setting(const Node *node, const char *name, int64_t otherwise) {
    int64_t number;
    return arg_as_int(schema_arg(node, name), &number) ? number : otherwise;
}

static int axis_setting(const Node *node, const char *name, int rank) {
    int64_t axis = setting(node, name, G_MAXINT);
    return axis >= -rank && axis < rank ? (int)(axis < 0 ? axis + rank : axis) : NO_AXIS;
}

/* The elements that ExecuTorch's embeddings pack into each byte; 0 for any other operator. */
static int packed_per_byte(const Node *node) {
    return family_of(node) == FAMILY_EMBEDDING ? record_of(node)->variant : 0;
}

static int bits_used(const Mention *mention, Dtype dtype) {
    int64_t low, high, bits = dtype_bits(dtype);
    if (packed_per_byte(mention->node) > 1)
        return 8 / packed_per_byte(mention->node);
    if (arg_as_int(parameter(mention, "quant_min"), &low) &&
        arg_as_int(parameter(mention, "quant_max"), &high) && low < high)
        return (int)MIN(bits, g_bit_storage((uint64_t)high - (uint64_t)low));
    if (mention->is_subject && bits == 8)
        bits = setting(mention->node, "bits", bits);
    return (int)CLAMP(bits, 1, dtype_bits(dtype));
}

/* torchao gives the shape of the block that shares a scale. */
static void divide_by_block(Quant *quant, const Type *type, const int64_t *block) {
    int n_single = 0;
    bool whole_channels = true;
    quant->group = 1;
    for (int axis = 0; axis < type->rank; axis++) {
        if (block[axis] == 1 && size_at(type, axis) != 1 && n_single++ == 0)
            quant->axis = axis;
        whole_channels = whole_channels && (block[axis] == 1 || block[axis] == size_at(type, axis));
        quant->group *= CLAMP(block[axis], 1, G_MAXINT32 / quant->group);
    }
    quant->axis = n_single == 1 ? quant->axis : NO_AXIS;
    /* A group as long as a row is a channel too; below 8 bits, back ends take it as a group. */
    if (whole_channels && n_single == 1 && quant->bits >= 8)
        quant->group = 0;
}

/* For a tensor that has several scales, or several zero points, in `many`. */
static void find_division(Quant *quant, const Node *node, const Type *type, const Type *many) {
    const Arg *block_size = node_arg(node, "block_size");
    int64_t block[MAX_RANK];
    int last = type->rank - 1, along = axis_setting(node, "axis", type->rank);
    along = along != NO_AXIS ? along : axis_setting(node, "quantize_axis", type->rank);
    quant->group = MAX(setting(node, "group_size", setting(node, "block_size", 0)), 0);

    if (block_size && block_size->kind == ARG_LIST) {
        if (arg_as_ints(block_size, block, MAX_RANK) == type->rank)
            divide_by_block(quant, type, block);
    } else if (packed_per_byte(node) && size_at(many, 1) > 0) {
        quant->group = size_at(type, 1) / size_at(many, 1) * packed_per_byte(node);
        quant->axis = 0;
    } else if (quant->group) {
        quant->axis = along == NO_AXIS ? 0 : type->rank == 2 ? 1 - along : NO_AXIS;
    } else if (along != NO_AXIS) {
        quant->axis = along;
    } else if (family_of(node) == FAMILY_MATMUL) {
        quant->axis = setting(node, "transB", 0) ? 0 : last;
    } else if (size_at(type, 0) && sym_is(type_element_count(many), size_at(type, 0))) {
        quant->axis = 0;
    }
    quant->scheme = quant->group ? QUANT_GROUP : QUANT_CHANNEL;
}

static const Node *only_reader(const Node *node) {
    const Value *result = node ? node_result(node) : NULL;
    return result && result->n_uses == 1 ? result->first_use->node : NULL;
}

static bool is_product(const Node *node) {
    return node && record_of(node)->math == MATH_MUL && node->n_args == 2;
}

/* ONNX Runtime's dynamic form scales an integer product afterwards: by the product of the weight's
 * scale and that of the other operand. */
static const Arg *scale_applied_later(const Node *node) {
    const Node *cast = only_reader(node), *scaling = only_reader(cast);
    if (!is_product(scaling) || family_of(cast) != FAMILY_CAST)
        return NULL;
    FOR_EACH_OPERAND(use, scaling) {
        const Node *scales = use->value->producer;
        for (int i = 0; is_product(scales) && i < 2; i++) {
            const Value *factor = arg_as_value(&scales->args[i].arg);
            const Value *other = arg_as_value(&scales->args[1 - i].arg);
            if (factor && other && factor->storage && !other->storage)
                return &scales->args[i].arg;
        }
    }
    return NULL;
}

/* TOSA leaves a convolution's scales to the RESCALE after it. */
static bool is_rescaled_by_channel(const Node *node) {
    const Node *rescale = only_reader(node);
    return rescale && setting(rescale, "per_channel", 0);
}

static bool read_mention(const Mention *mention, const Value *value, Quant *quant) {
    const Node *node = mention->node;
    const Type *type = value->type;
    const Arg *scale = parameter(mention, "scale"), *zero = parameter(mention, "zero_point");
    zero = zero ? zero : parameter(mention, "zp");
    if (!scale && !zero)
        return false;
    if (!scale && value->storage)
        scale = scale_applied_later(node);
    *quant = (Quant){QUANT_TENSOR, type->dtype, bits_used(mention, type->dtype), .axis = NO_AXIS};
    if (packed_per_byte(node) || schema_arg(node, "bits"))
        quant->per_element = dtype_bits(type->dtype) / quant->bits;
    int64_t lowest;
    if (arg_as_int(parameter(mention, "quant_min"), &lowest) && lowest < 0 &&
        type->dtype == DTYPE_UINT8)
        quant->dtype = DTYPE_INT8;

    const Arg *telling = scale ? scale : zero;
    const Value *tensor = arg_as_value(telling);
    if (tensor && !is_fixed(tensor, MAX_STEPS)) {
        quant->scheme = QUANT_DYNAMIC;
        return true;
    }
    if (scale && tensor && tensor->storage) {
        quant->scales_type = tensor->type;
        quant->scales = tensor->storage;
    }
    if (!has_one_element(telling)) {
        find_division(quant, node, type, tensor->type);
    } else if (!scale && value->storage && is_rescaled_by_channel(node)) {
        quant->scheme = QUANT_CHANNEL;
        /* A depthwise weight is [H, W, channels, multiplier]. */
        quant->axis = !strstr(node->op, "DEPTHWISE") ? 0
                      : size_at(type, 3) == 1        ? 2
                      : size_at(type, 2) == 1        ? 3
                                                     : NO_AXIS;
    } else {
        quant->scale = scale ? only_number(scale, false) : NULL;
        quant->zero_point = zero ? only_number(zero, true) : sym_int(0);
    }
    return true;
}

static bool read_from_producer(const Value *value, Quant *quant) {
    const Node *node = value->producer;
    const Schema *schema = schema_of(node);
    if (node->kind != NODE_OPERATOR || value->index > 0)
        return false;
    if (g_str_equal(node_short_op(node), "DynamicQuantizeLinear")) {
        Dtype dtype = value->type->dtype;
        *quant = (Quant){QUANT_DYNAMIC, dtype, dtype_bits(dtype), .axis = NO_AXIS};
        return true;
    }
    const char *own = schema && schema->n_returns ? schema->returns[0].name : NULL;
    return read_mention(
        &(Mention){node, {"y", "output", own}, role_quantization(node) == QUANTIZATION_QUANTIZE},
        value, quant);
}

static const char *name_of_use(const Use *use) {
    for (int i = 0; i < use->node->n_args; i++)
        if (use->node->args[i].arg.kind == ARG_VALUE && &use->node->args[i].arg.use == use)
            return use->node->args[i].name;
    return NULL;
}

static bool names_parameter(const char *name) {
    return name &&
           (strstr(name, "scale") || strstr(name, "zero_point") || g_str_has_suffix(name, "_zp"));
}

static bool read_from_use(const Use *use, Quant *quant) {
    const Node *node = use->node;
    const char *name = name_of_use(use);
    if (!name || names_parameter(name) || node->kind != NODE_OPERATOR)
        return false;
    Family family = family_of(node);
    bool takes_packed =
        family == FAMILY_MATMUL || family == FAMILY_LINEAR || family == FAMILY_GATHER;
    bool is_subject = role_quantization(node) == QUANTIZATION_DEQUANTIZE
                          ? use == node->operands
                          : takes_packed && dtype_bits(use->value->type->dtype) <= 8;
    return read_mention(
        &(Mention){node, {name, use == node->operands ? "input" : NULL}, is_subject}, use->value,
        quant);
}

/* Its first result holds elements of its first operand, as they are. */
static bool passes_on(const Node *node) {
    switch (family_of(node)) {
    case FAMILY_IDENTITY:
    case FAMILY_PERMUTE:
    case FAMILY_VIEW:
    case FAMILY_RESHAPE:
    case FAMILY_REGROUP:
    case FAMILY_SLICE:
    case FAMILY_SELECT:
    case FAMILY_EXPAND:
    case FAMILY_GATHER:
    case FAMILY_EMBEDDING:
        break;
    default:
        if (!g_str_equal(node->op, OP_PLANNED_VIEW))
            return false;
    }
    return node->operands && node->n_results > 0 &&
           node->operands->value->type->dtype == node->results[0]->type->dtype;
}

/* What holds for a tensor whatever is done to its axes. */
static bool is_uniform(const Quant *quant) {
    return quant->scheme == QUANT_TENSOR || quant->scheme == QUANT_DYNAMIC;
}

static bool search_back(const Value *value, Quant *quant, int steps) {
    const Node *node = value->producer;
    if (value->quant)
        *quant = *value->quant;
    if (value->quant || read_from_producer(value, quant))
        return true;
    return steps > 0 && value->index == 0 && passes_on(node) &&
           search_back(node->operands->value, quant, steps - 1) && is_uniform(quant);
}

static bool search_ahead(const Value *value, Quant *quant, int *budget) {
    int n_uses = 0;
    for (const Use *use = value->first_use; use && n_uses++ < MAX_USES; use = use->next) {
        const Node *node = use->node;
        if (may_be_quantized(value->type->dtype) && read_from_use(use, quant))
            return true;
        bool unwraps = is_inner_tensor(node) && node->n_results == 1;
        if (use == node->operands && (unwraps || passes_on(node)) && --*budget >= 0 &&
            search_ahead(node->results[0], quant, budget) && (unwraps || is_uniform(quant)))
            return true;
    }
    return false;
}

/* The tensor of the calling graph that a delegate's input or output is. */
static const Value *seen_from_outside(const Value *value) {
    const Graph *body = value->producer->graph;
    if (!runtime_is_delegated(body))
        return NULL;
    const Arg *operands = node_arg(body->owner, "inputs");
    int index = 0, n_operands = operands && operands->kind == ARG_LIST ? operands->list.count : 0;
    for (int i = 0; i < body->output->n_args && i < body->owner->n_results; i++)
        if (arg_as_value(&body->output->args[i].arg) == value)
            return body->owner->results[i];
    if (value->kind != VALUE_INPUT)
        return NULL;
    FOR_EACH_PLACEHOLDER(input, body) {
        if (input == value || index >= n_operands)
            break;
        index += input->kind == VALUE_INPUT;
    }
    return index < n_operands ? arg_as_value(&operands->list.items[index]) : NULL;
}

static bool search_around(const Value *value, Quant *quant) {
    int budget = MAX_STEPS * MAX_USES;
    return search_back(value, quant, MAX_STEPS) || search_ahead(value, quant, &budget);
}

bool quant_of(const Value *value, Quant *quant) {
    Dtype dtype = value->type->dtype;
    bool wraps = value->first_use && is_inner_tensor(value->first_use->node);
    if (!value->quant && !wraps && (!may_be_quantized(dtype) || dtype == DTYPE_INT64))
        return false;
    const Value *outside = value->quant ? NULL : seen_from_outside(value);
    return (outside && outside->type->dtype == dtype && search_around(outside, quant)) ||
           search_around(value, quant);
}

static bool is_quantizing(const Node *node) {
    for (int i = 0; i < node->n_args; i++)
        if (node->args[i].name && (strstr(node->args[i].name, "zero_point") ||
                                   g_str_has_suffix(node->args[i].name, "_zp")))
            return true;
    Family family = family_of(node);
    return role_quantization(node) != QUANTIZATION_NONE || has_fact(node, QUANTIZED) ||
           family == FAMILY_MATMUL || family == FAMILY_LINEAR || family == FAMILY_EMBEDDING;
}

bool quant_is_parameter(const Value *value) {
    FOR_EACH_USE(use, value) {
        const char *name = name_of_use(use);
        bool rescales = name && node_arg(use->node, "output_zp") &&
                        (g_str_equal(name, "multiplier") || g_str_equal(name, "shift"));
        if (!rescales && (!names_parameter(name) || !is_quantizing(use->node)))
            return false;
    }
    return value->n_uses > 0;
}
