#include "analysis/partitions.h"

#include "analysis/bytes.h"
#include "analysis/statistics.h"
#include "base/printable.h"
#include "ops/quantization.h"
#include "ops/record.h"
#include "ops/runtime.h"

#define COUNT(field)                                                                               \
    { #field, offsetof(Partition, field) }
const PartitionCount partition_counts[] = {
    COUNT(operators),     COUNT(transposes),    COUNT(conversions),
    COUNT(bytes_in),      COUNT(bytes_out),     COUNT(weight_bytes),
    COUNT(scratch_bytes), COUNT(command_bytes), {NULL}};

int64_t partition_count(const Partition *partition, const PartitionCount *count) {
    return G_STRUCT_MEMBER(int64_t, partition, count->offset);
}

static bool converts(const Node *node) {
    const Value *from = node->operands ? node->operands->value : NULL, *to = node_result(node);
    QuantizationRole role = role_quantization(node);
    if (family_of(node) == FAMILY_CAST || role == QUANTIZATION_QUANTIZE ||
        role == QUANTIZATION_DEQUANTIZE)
        return true;
    return family_of(node) == FAMILY_IDENTITY && from && to && from->packing && to->packing &&
           !value_is_weight(from) &&
           (g_strcmp0(from->packing->memory, to->packing->memory) != 0 ||
            g_strcmp0(from->packing->order, to->packing->order) != 0);
}

static int64_t bytes_of(const Value *value) {
    uint64_t bytes;
    return type_bytes(value->type, value_ranges(value), &bytes)
               ? (int64_t)MIN(bytes, UINT64_C(1) << 40)
               : 0;
}

static int64_t stated(const Node *call, const char *name) {
    int64_t number;
    return arg_as_int(node_arg(call, name), &number) ? number : -1;
}

static Partition measure_partition(Node *call) {
    Partition partition = {call,
                           runtime_backend(call),
                           call->n_bodies ? call->bodies[0] : NULL,
                           .weight_bytes = stated(call, "weight_bytes"),
                           .scratch_bytes = stated(call, "scratch_bytes"),
                           .command_bytes = stated(call, "command_bytes")};
    FOR_EACH_OPERAND(use, call)
        partition.bytes_in += bytes_of(use->value);
    for (int i = 0; i < call->n_results; i++)
        partition.bytes_out += bytes_of(call->results[i]);
    if (!partition.body) {
        partition.operators = partition.transposes = partition.conversions = -1;
        return partition;
    }

    g_autoptr(GPtrArray) graphs = graph_with_bodies(partition.body);
    guint n_weights;
    partition.weight_bytes =
        (int64_t)bytes_of_weights((Graph **)graphs->pdata, graphs->len, &n_weights);
    for (guint i = 0; i < graphs->len; i++) {
        FOR_EACH_NODE(node, (Graph *)graphs->pdata[i]) {
            partition.operators += node->kind == NODE_OPERATOR;
            partition.transposes += family_of(node) == FAMILY_PERMUTE;
            partition.conversions += converts(node);
        }
    }
    return partition;
}

GArray *partitions_of(const Graph *graph) {
    GArray *partitions = g_array_new(FALSE, FALSE, sizeof(Partition));
    FOR_EACH_NODE(node, graph) {
        if (runtime_backend(node)) {
            Partition partition = measure_partition(node);
            g_array_append_val(partitions, partition);
        }
    }
    return partitions;
}

void partition_append_contents(GString *out, const Partition *partition) {
    if (!partition->body) {
        bool is_compiled = partition->command_bytes >= 0 && partition->scratch_bytes >= 0;
        g_autofree char *commands = printable_bytes((uint64_t)partition->command_bytes);
        g_autofree char *scratch = printable_bytes((uint64_t)partition->scratch_bytes);
        if (is_compiled)
            g_string_append_printf(out, "%s of commands, %s of scratch", commands, scratch);
        else
            g_string_append(out, "its graph cannot be seen");
        return;
    }
    g_autoptr(GArray) counts = statistics_of_operators(partition->body);
    for (guint i = 0; i < counts->len; i++) {
        const OperatorCount *entry = &g_array_index(counts, OperatorCount, i);
        g_string_append_printf(out, "%s%u %s", i ? ", " : "", entry->count, entry->short_op);
    }
}

bool partitions_leave_out(const Node *node) {
    return node->kind == NODE_OPERATOR && !runtime_backend(node) && !runtime_is_control(node) &&
           !runtime_is_planned(node);
}

void partitions_append_summary(GString *out, const Graph *graph) {
    g_autoptr(GArray) partitions = partitions_of(graph);
    guint n_inside = 0, n_outside = 0;
    if (partitions->len == 0)
        return;
    for (guint i = 0; i < partitions->len; i++)
        n_inside += (guint)MAX(g_array_index(partitions, Partition, i).operators, 0);
    FOR_EACH_NODE(node, graph)
        n_outside += partitions_leave_out(node);
    g_string_append_printf(out, "%u call%s", partitions->len, plural(partitions->len));
    if (n_inside)
        g_string_append_printf(out, ", with %u visible operator%s inside", n_inside,
                               plural(n_inside));
    g_string_append_printf(out, "; %u fell back to kernels", n_outside);
}
