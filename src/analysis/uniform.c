#include "analysis/uniform.h"

#include "ir/weights/tensor.h"
#include "ops/record.h"
#include "ops/schema.h"
#include <string.h>

/* Exporters fold only small broadcasts, and weights should stay on disk. */
enum { MAX_ELEMENTS = 1 << 20 };

bool uniform_along(const Value *constant, int axis) {
    const Type *type = constant->type;
    uint64_t count;
    if (!tensor_check(type, constant->storage, &count, NULL) || count == 0 ||
        count > MAX_ELEMENTS || dtype_bits(type->dtype) < 8)
        return false;
    size_t copies = (size_t)type->sizes[axis]->number;
    if (copies == 1)
        return true;
    g_autoptr(GBytes) packed = tensor_pack(type, constant->storage, NULL);
    if (!packed)
        return false;
    size_t size, run = (size_t)sym_product(type->rank - axis - 1, type->sizes + axis + 1)->number *
                       (size_t)dtype_bits(type->dtype) / 8;
    const char *bytes = g_bytes_get_data(packed, &size);
    /* A block equals itself moved on by one slice exactly if all its slices are alike. */
    for (size_t block = 0; block < size; block += run * copies)
        if (memcmp(bytes + block, bytes + block + run, run * (copies - 1)) != 0)
            return false;
    return true;
}

static bool stores_only(const Type *type, const Storage *storage, int number) {
    double some[1024];
    uint64_t count;
    if (!tensor_check(type, storage, &count, NULL))
        return false;
    for (uint64_t first = 0, n = 1; first < count;
         first += n, n = MIN(G_N_ELEMENTS(some), count - first)) {
        if (!tensor_read_doubles(type, storage, first, n, some, NULL))
            return false;
        for (uint64_t i = 0; i < n; i++) {
            if (some[i] != number)
                return false;
        }
    }
    return true;
}

static bool fills_with(const Node *node, int number) {
    Family family = family_of(node);
    if (family != FAMILY_FILL && family != FAMILY_FACTORY && family != FAMILY_LIKE)
        return false;
    const Arg *stated = node_arg(node, "fill_value"), *tensor = node_arg(node, "value");
    double given;
    if (stated)
        return stated->kind != ARG_VALUE && arg_as_double(stated, &given) && given == number;
    if (family != FAMILY_FILL)
        return has_fact(node, number ? OF_ONES : OF_ZEROS);
    return tensor ? tensor->kind == ARG_TENSOR &&
                        stores_only(tensor->tensor.type, tensor->tensor.storage, number)
                  : number == 0;
}

static bool keeps_elements(const Node *node) {
    int axes[MAX_RANK];
    Family family = family_of(node);
    return node->operands &&
           (family == FAMILY_EXPAND || family == FAMILY_TILE || family == FAMILY_SLICE ||
            family == FAMILY_IDENTITY || family == FAMILY_CAST || role_reshape(node) ||
            role_permute(node, axes));
}

bool uniform_stays_as_stored(const Value *value) {
    return value->kind != VALUE_BUFFER || value->producer->graph->model->programs->len == 1;
}

bool uniform_is_all(Aliases *aliases, const Value *value, int number) {
    enum { MAX_STEPS = 8 };
    for (int i = 0; i < MAX_STEPS && dtype_bits(value->type->dtype) > 0; i++) {
        const Node *node = value->producer;
        if (aliases_last_write(aliases, value) || !uniform_stays_as_stored(value))
            return false;
        if (value->storage)
            return stores_only(value->type, value->storage, number);
        if (!keeps_elements(node))
            return fills_with(node, number);
        value = node->operands->value;
    }
    return false;
}
