#include "target/executorch/kernel_call.h"

#include "ops/schema.h"

#include <string.h>

#define FOR_EACH_CALL_OPERAND(operand, call)                                                       \
    for (const Operand *operand = (const Operand *)(void *)(call)->operands->data,                 \
                       *operand##_end = (operand) + (call)->operands->len;                         \
         (operand) < operand##_end; (operand)++)

/* The dims that have more than one element, outermost first, and counted from the last so that
 * tensors which broadcast can be compared. */
typedef struct {
    int count;
    int dims[MAX_RANK];
} Nesting;

static bool operand_is_contiguous(const Operand *operand) {
    return order_is_contiguous(operand->type->rank, operand->order);
}

static bool is_channels_last(const Operand *operand) {
    return order_is_channels_last(operand->type->rank, operand->order);
}

static Nesting nesting_of(const Operand *operand) {
    Nesting nesting = {0};

    for (int i = 0; i < operand->type->rank; i++) {
        Sym size = operand->type->sizes[operand->order[i]];

        if (sym_is(size, 0))
            return (Nesting){0};
        if (!sym_is(size, 1))
            nesting.dims[nesting.count++] = operand->order[i] - operand->type->rank;
    }
    return nesting;
}

/* Whether its bytes lie otherwise than a contiguous tensor's: dims of size 1 make no difference. */
static bool operand_is_shuffled(const Operand *operand) {
    Nesting nesting = nesting_of(operand);

    for (int i = 1; i < nesting.count; i++)
        if (nesting.dims[i - 1] > nesting.dims[i])
            return true;
    return false;
}

void order_append_named(GString *out, int rank, const int *order) {
    g_string_append(out, order_is_contiguous(rank, order)      ? "contiguous ("
                         : order_is_channels_last(rank, order) ? "channels-last ("
                                                               : "in order (");
    order_append(out, rank, order);
    g_string_append_c(out, ')');
}

void operand_append(GString *out, const Operand *operand) {
    if (!operand->value && operand->type->rank == 0) {
        g_string_append(out, "a number in it becomes a tensor of rank 0, which is contiguous");
        return;
    }
    if (!operand->value)
        g_string_append(out, "a step within it");
    else if (operand->is_result)
        g_string_append_printf(out, "the result %s", operand->value->name);
    else
        g_string_append(out, operand->value->name);
    g_string_append_c(out, ' ');
    type_append_shape(out, operand->type);
    g_string_append(out, " is ");
    if (operand->type->rank == 0)
        g_string_append(out, "of rank 0, and so contiguous");
    else
        order_append_named(out, operand->type->rank, operand->order);
}

static const Operand *blame(GString *why, const char *demand, const Operand *culprit,
                            const Operand *other) {
    g_string_append_printf(why, "%s, but ", demand);
    operand_append(why, culprit);
    if (other) {
        g_string_append(why, " and ");
        operand_append(why, other);
    }
    return culprit;
}

/* The dim-order copies write the order that they are asked for, and check that `out` has it. */
static const Operand *refused_by_copy(const KernelCall *call, GString *why) {
    if (call->operands->len != 2 || !call->node->instruction ||
        !kernel_param(call->kernel, "dim_order"))
        return NULL;
    const Operand *self = &g_array_index(call->operands, Operand, 0), *out = self + 1;
    int64_t asked[MAX_RANK];
    int rank = arg_as_ints(node_arg(call->node, "dim_order"), asked, MAX_RANK);
    bool fits = out->type->rank == (rank < 0 ? self->type->rank : rank);

    for (int i = 0; fits && i < out->type->rank; i++)
        fits = out->order[i] == (rank < 0 ? self->order[i] : asked[i]);
    return fits ? NULL
                : blame(why, "needs its result in the order that it is asked to make", out, NULL);
}

const Operand *kernel_call_refused(const KernelCall *call, GString *why) {
    const Operand *contiguous = NULL, *channels_last = NULL;

    if (!call->kernel)
        return NULL;
    FOR_EACH_CALL_OPERAND(operand, call) {
        const KernelParam *param = operand->param;

        if (!param)
            continue;
        if (operand_is_contiguous(operand)) {
            contiguous = param->same && !contiguous ? operand : contiguous;
        } else if (param->contiguous) {
            g_autofree char *demand = g_strdup_printf("needs its %s contiguous", param->name);

            return blame(why, demand, operand, NULL);
        } else if (is_channels_last(operand)) {
            channels_last = param->same && !channels_last ? operand : channels_last;
        } else if (param->same || param->either) {
            return blame(why, "takes only contiguous and channels-last tensors", operand, NULL);
        }
    }
    if (contiguous && channels_last)
        return blame(why, "needs its tensors all contiguous or all channels-last", channels_last,
                     contiguous);
    return refused_by_copy(call, why);
}

/* Whether the first dim in memory is also the first by number. */
static bool starts_in_order(const Nesting *nesting) {
    for (int i = 1; i < nesting->count; i++)
        if (nesting->dims[i] < nesting->dims[0])
            return false;
    return nesting->count > 0;
}

static const Operand *first_result(const KernelCall *call) {
    FOR_EACH_CALL_OPERAND(operand, call)
    if (operand->is_result)
        return operand;
    return NULL;
}

/* A lone number that the kernel does not hold against the others, such as a scale, is read apart.
 */
static bool is_setting(const Operand *operand) {
    return !nesting_of(operand).count && !(operand->param && operand->param->same);
}

/* Once an operand is broadcast, the kernel reads all through their strides, and writes the result
 * as if it were contiguous. Otherwise it walks through all of them in step. */
static const Operand *misread_flat(const KernelCall *call, const Operand *result, GString *why) {
    Nesting written = nesting_of(result);
    FOR_EACH_CALL_OPERAND(operand, call) {
        if (is_setting(operand) || nesting_of(operand).count == written.count)
            continue;
        if (!operand_is_shuffled(result))
            return NULL;
        blame(why, "writes its result as if contiguous when it broadcasts", result, NULL);
        g_string_append(why, ", and it broadcasts ");
        if (operand->value)
            g_string_append_printf(why, "%s ", operand->value->name);
        type_append_shape(why, operand->type);
        return result;
    }
    FOR_EACH_CALL_OPERAND(operand, call) {
        Nesting read = nesting_of(operand);
        if (is_setting(operand) || memcmp(&read, &written, sizeof read) == 0)
            continue;
        bool is_culprit = operand_is_shuffled(operand);
        return blame(why, "pairs elements by their place in memory", is_culprit ? operand : result,
                     is_culprit ? result : operand);
    }
    return NULL;
}

static bool works_along_outermost(const KernelCall *call, const Operand *result) {
    Nesting nesting = nesting_of(result);
    const Arg *dims = node_arg(call->node, "dims");
    int64_t dim;

    if (arg_as_ints(dims ? dims : schema_arg(call->node, "dim"), &dim, 1) != 1 ||
        !starts_in_order(&nesting))
        return false;
    return (dim < 0 ? dim : dim - result->type->rank) == nesting.dims[0];
}

const Operand *kernel_call_misread(const KernelCall *call, GString *why) {
    const Operand *result = first_result(call), *shuffled = NULL;

    FOR_EACH_CALL_OPERAND(operand, call)
    if (!shuffled && operand_is_shuffled(operand) &&
        !(call->reads == READS_STANDARD && is_channels_last(operand)))
        shuffled = operand;
    if (!shuffled || call->reads == READS_ANY)
        return NULL;
    if (call->reads == READS_FLAT && result)
        return misread_flat(call, result, why);
    if (call->reads == READS_OUTER && result && works_along_outermost(call, result))
        return NULL;
    if (call->reads == READS_OUTER)
        return blame(why, "works along its dim as if its tensors were contiguous", shuffled, NULL);
    if (call->reads == READS_STANDARD)
        return blame(why, "is known to be right only on contiguous and channels-last tensors",
                     shuffled, NULL);
    return blame(why, "is known to be right only on contiguous tensors", shuffled, NULL);
}
