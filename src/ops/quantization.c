#include "ops/quantization.h"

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
