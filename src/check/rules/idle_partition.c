#include "analysis/partitions.h"
#include "base/printable.h"
#include "check/rules.h"
#include "ops/record.h"

static bool only_rearranges(const Graph *body) {
    FOR_EACH_NODE(node, body) {
        Family family = family_of(node);
        if (node->kind == NODE_OPERATOR && family != FAMILY_PERMUTE && family != FAMILY_IDENTITY &&
            !role_reshape(node))
            return false;
    }
    return true;
}

/* Whether the permutes that lead to it from an input leave every axis where it was. */
static bool is_input_again(const Value *value) {
    int order[MAX_RANK], axes[MAX_RANK], rank = value->type->rank;
    for (int i = 0; i < rank; i++)
        order[i] = i;
    for (const Value *source; (source = role_permute(value->producer, axes)); value = source) {
        if (source->type->rank != rank)
            return false;
        for (int i = 0; i < rank; i++)
            order[i] = axes[order[i]];
    }
    return value->kind == VALUE_INPUT && rank >= 0 && order_is_contiguous(rank, order);
}

static bool run(CheckContext *context, Graph *graph, G_GNUC_UNUSED GError **error) {
    g_autoptr(GArray) partitions = partitions_of(graph);
    for (guint i = 0; i < partitions->len; i++) {
        const Partition *partition = &g_array_index(partitions, Partition, i);
        if (!partition->body || partition->operators == 0 || !only_rearranges(partition->body))
            continue;
        bool changes_nothing = true;
        FOR_EACH_OPERAND(use, partition->body->output)
            changes_nothing = changes_nothing && is_input_again(use->value);
        g_autoptr(GString) contents = g_string_new(NULL);
        g_autofree char *size = printable_bytes((uint64_t)partition->bytes_in);
        partition_append_contents(contents, partition);
        Finding *finding =
            check_report(context, SEVERITY_NOTE, partition->call, node_result(partition->call),
                         "The partition %s computes nothing: on every call it only %s %s%s (%s).",
                         partition->body->name, changes_nothing ? "transposes" : "rearranges", size,
                         changes_nothing ? " there and back" : "", contents->str);
        finding_set_fix(finding, NULL,
                        "Remove the transposes or reshapes from the model's source, or keep the "
                        "partitioner from taking them, and lower it again.");
    }
    return true;
}

const Rule idle_partition_rule = {
    .name = "idle-partition",
    .summary = "A delegate only moves data about",
    .run = run,
};
