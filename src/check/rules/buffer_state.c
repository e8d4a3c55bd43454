#include "analysis/aliases.h"
#include "check/rules.h"
#include "ir/weights/tensor.h"
#include "ops/schema.h"

#define REMEDY "lower with ExecutorchBackendConfig(passes=[InitializedMutableBufferPass([\"%s\"])])"

typedef struct {
    const Type *type;
    bool found;
} Search;

/* By value where there is one, so that -0.0 counts as zero. */
static void find_nonzero(const void *elements, uint64_t count, void *data) {
    Search *search = data;
    uint64_t bytes = count * (uint64_t)dtype_bits(search->type->dtype) / CHAR_BIT;
    for (uint64_t i = 0; i < bytes && !search->found; i++) {
        double number;
        uint64_t index = i * CHAR_BIT / (uint64_t)dtype_bits(search->type->dtype);
        search->found =
            ((const guint8 *)elements)[i] &&
            !(dtype_decode(search->type->dtype, elements, index, &number) && number == 0);
    }
}

/* Aliases errs towards writes, and takes an unknown operator for one. */
static const Node *find_writer(Aliases *aliases, const Value *buffer) {
    const Node *writer = aliases_last_write(aliases, buffer);
    while (writer && writer->kind == NODE_OPERATOR && !schema_of(writer))
        writer = aliases_write_before(aliases, buffer, writer);
    return writer;
}

static bool is_read_first(const Value *buffer) {
    g_autoptr(GPtrArray) users = value_users(buffer);
    const Node *first = users->len ? users->pdata[0] : NULL;
    return first && !(arg_as_value(node_arg(first, "self")) == buffer &&
                      g_strv_contains((const char *[]){"copy_", "zero_", "fill_", NULL},
                                      node_short_op(first)));
}

static void check_exported(CheckContext *context, Value *buffer, const Node *writer) {
    Search search = {buffer->type};
    bool is_known = tensor_scan(buffer->type, buffer->storage, find_nonzero, &search, NULL);
    if (is_known && !search.found)
        return;
    g_autofree char *fix = g_strdup_printf("Start it from zeros, or " REMEDY ".", buffer->name);
    finding_set_fix(
        check_report(context, is_known ? SEVERITY_WARNING : SEVERITY_NOTE, NULL, buffer,
                     "The buffer %s is written by %s, and its initial values %s. Lowering to %s "
                     "drops the starting state of a mutable buffer, so the model gives other "
                     "numbers, with no error.",
                     buffer->name, writer->kind == NODE_OUTPUT ? "the program" : node_name(writer),
                     is_known ? "are not all zeros" : "cannot be read",
                     check_target(context)->runtime->title),
        NULL, fix);
}

static void check_lowered(CheckContext *context, Value *buffer) {
    g_autofree char *fix =
        g_strdup_printf("If it should start from anything but zeros, " REMEDY ".",
                        buffer->target ? buffer->target : "NAME");
    finding_set_fix(
        check_report(
            context, SEVERITY_NOTE, NULL, buffer,
            "The mutable buffer %s has no initial values in the file, so its starting state is "
            "whatever its arena holds. The file no longer says what they were.",
            buffer->name),
        NULL, fix);
}

static bool run(CheckContext *context, Graph *graph, G_GNUC_UNUSED GError **error) {
    const Target *target = check_target(context);
    if (graph->owner || !target->runtime->release)
        return true;
    g_autoptr(Aliases) aliases = NULL;
    FOR_EACH_PLACEHOLDER(buffer, graph) {
        if (buffer->kind != VALUE_BUFFER || !type_is_tensor(buffer->type) ||
            !is_read_first(buffer) ||
            type_is_empty(buffer->type, value_ranges(buffer)) == TRUTH_ALWAYS)
            continue;
        if (target->is_lowered) {
            if (buffer->placement && (!buffer->storage || buffer->storage->unreadable))
                check_lowered(context, buffer);
            continue;
        }
        aliases = aliases ? aliases : aliases_new(graph);
        const Node *writer = find_writer(aliases, buffer);
        if (writer)
            check_exported(context, buffer, writer);
    }
    return true;
}

const Rule buffer_state_rule = {
    .name = "buffer-state",
    .summary = "A buffer that is written loses its starting values in lowering",
    .run = run,
};
