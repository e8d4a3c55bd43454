#include "format/delegates/delegates.h"
#include "format/pte/reader.h"
#include "ops/runtime.h"

#include <inttypes.h>
#include <string.h>

enum { SPEC_BYTES_SHOWN = 256 };

static bool locate_data(Reader *reader, FlatTable reference, uint64_t *start, uint64_t *size) {
    uint64_t index = flat_uint(reference, REFERENCE_INDEX, 4);

    if (flat_uint(reference, REFERENCE_IN_SEGMENT, 1))
        return segments_locate(&reader->segments, index, start, size);
    flat_locate(flat_table_item(reader->delegate_data, index), ONLY_FIELD, start, size);
    return flat_check(reader->flat, NULL);
}

/* `key=text`, or `key=0x...` for bytes that are no text. */
static const char *read_spec(Model *model, FlatTable spec) {
    FlatVector bytes = flat_peek_vector(spec, SPEC_VALUE, 1);
    uint32_t shown = MIN(bytes.count, SPEC_BYTES_SHOWN);
    g_autoptr(GString) text = g_string_new(NULL), hex = g_string_new("0x");
    bool is_text = true;

    flat_spend(spec.flat, shown);
    for (uint32_t i = 0; i < shown; i++) {
        unsigned byte = (unsigned)flat_uint_item(bytes, i);

        is_text = is_text && (g_ascii_isprint(byte) || byte == '\n');
        g_string_append_c(text, (char)byte);
        g_string_append_printf(hex, "%02x", byte);
    }
    GString *value = is_text ? text : hex;
    if (shown < bytes.count)
        g_string_append_printf(value, "... (%" PRIu32 " bytes)", bytes.count);
    g_string_prepend_c(value, '=');
    g_string_prepend(value, flat_string(spec, SPEC_KEY));
    return model_intern(model, value->str);
}

/* A call lists its inputs and then its outputs, with no mark between them. The outputs are made for
 * the call, so they have consecutive indices, and nothing has written them yet. */
static uint32_t count_outputs(Method *method, FlatVector args) {
    uint32_t count = 0;

    for (const Slot *later = NULL; count < args.count; count++) {
        const Slot *slot = values_slot(method, flat_int_item(args, args.count - 1 - count));

        if (!slot || slot->kind != EVALUE_TENSOR || slot->current || slot->storage)
            break;
        if (later && (slot + 1 != later || !values_awaits_write(method, slot)))
            break;
        later = slot;
    }
    return count;
}

static Storage *find_named_data(void *reader, const char *key) {
    return data_by_name(reader, key, NULL);
}

static Arg list_of(Method *method, uint32_t count) {
    Arg *items = g_new0(Arg, count + 1);

    g_ptr_array_add(method->lists, items);
    return arg_list((int)count, items);
}

/* Planned bytes that are no value in the file. */
static Arg read_scratch(Method *method, FlatVector buffers) {
    Arg list = list_of(method, buffers.count);

    for (uint32_t i = 0; i < buffers.count; i++) {
        FlatTable buffer = flat_table_item(buffers, i);
        uint64_t size = MIN(flat_uint(buffer, SCRATCH_SIZE, 8), UINT64_C(1) << 48);
        const Type *type = type_tensor(DTYPE_UINT8, 1, (Sym[]){sym_int((int64_t)size)});
        g_autofree char *name = g_strdup_printf("scratch_%u", method->n_scratches++);
        Node *node = node_new(method->graph, NODE_OPERATOR, OP_SCRATCH);
        Value *value = node_add_result(node, name, type_with_order(type, NULL, NULL));

        value->placement = values_placement(method, flat_table(buffer, SCRATCH_ALLOCATION), size);
        values_insert(method->flat, node);
        list.list.items[i] = arg_value(value);
    }
    return list;
}

/* What was taken for an output could also be a view that is the last input. None if it cannot. */
static Arg find_doubts(Method *method, FlatVector args, uint32_t n_inputs) {
    Arg list = list_of(method, args.count - n_inputs);
    bool any = false;

    for (uint32_t i = n_inputs; i + 1 < args.count; i++) {
        const Slot *slot = values_slot(method, flat_int_item(args, i));
        Value *base = slot ? values_predecessor(method, slot) : NULL;

        /* The inputs come first, so a sure output ends the doubt. */
        if (!base)
            break;
        list.list.items[i - n_inputs] = arg_value(base);
        any = true;
    }
    return any ? list : arg_none();
}

Node *delegate_read(Method *method, FlatTable call) {
    FlatTable delegate = flat_table_item(method->delegates, flat_uint(call, CALL_INDEX, 4));
    FlatVector args = flat_vector(call, CALL_ARGS, 4);
    FlatVector specs = flat_vector(delegate, DELEGATE_SPECS, FLAT_OFFSET);
    const char *backend = flat_string(delegate, DELEGATE_BACKEND);
    uint64_t start, size;

    if (!locate_data(method->reader, flat_table(delegate, DELEGATE_DATA), &start, &size))
        return NULL;
    DelegateContents contents = delegate_open(
        backend, &(Payload){method->graph, &method->n_bodies, start, size, &method->reader->budget,
                            find_named_data, method->reader});
    const Graph *body = contents.body;
    uint32_t n_outputs = body && (uint32_t)body->output->n_args <= args.count
                             ? (uint32_t)body->output->n_args
                             : count_outputs(method, args);
    uint32_t n_inputs = args.count - n_outputs;
    g_autofree Arg *inputs = g_new0(Arg, n_inputs + 1);
    g_autofree Arg *texts = g_new0(Arg, specs.count + 1);

    for (uint32_t i = 0; i < n_inputs; i++)
        inputs[i] = values_read(method, flat_int_item(args, i));
    for (uint32_t i = 0; i < specs.count; i++)
        texts[i] =
            arg_text(ARG_STRING, read_spec(method->reader->model, flat_table_item(specs, i)));

    enum { OWN_ARGS = 3 };
    NamedArg named[OWN_ARGS + MAX_DELEGATE_ARGS + 2] = {
        {"inputs", arg_list((int)n_inputs, inputs), ROLE_POSITIONAL, NULL},
        {"size", arg_int((int64_t)size), ROLE_KEYWORD, NULL},
        {"compile_specs", arg_list((int)specs.count, texts), ROLE_KEYWORD, NULL},
    };
    memcpy(named + OWN_ARGS, contents.args, sizeof contents.args);
    int n_named = OWN_ARGS + contents.n_args;
    FlatVector scratch = flat_vector(call, CALL_SCRATCH, FLAT_OFFSET);
    if (scratch.count)
        named[n_named++] = (NamedArg){"scratch", read_scratch(method, scratch), ROLE_KEYWORD};
    named[n_named] =
        (NamedArg){ARG_OVER, body ? arg_none() : find_doubts(method, args, n_inputs), ROLE_KEYWORD};
    n_named += named[n_named].arg.kind != ARG_NONE;
    g_autofree char *op = g_strconcat(OP_DELEGATE_PREFIX, backend, NULL);
    Node *node = node_new(method->graph, NODE_OPERATOR, op);
    node_set_args(node, n_named, named);
    for (uint32_t i = n_inputs; i < args.count; i++) {
        const Slot *slot = values_slot(method, flat_int_item(args, i));

        if (slot && slot->current)
            values_give_up(method, "has a delegate that writes over a tensor");
        values_write(method, node, flat_int_item(args, i));
    }
    delegate_mark_dynamic(node);
    return node;
}
