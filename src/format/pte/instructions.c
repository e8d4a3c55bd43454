#include "base/intern.h"
#include "base/progress.h"
#include "format/pte/reader.h"
#include "ops/runtime.h"

#include <inttypes.h>
#include <string.h>

enum { LABEL_SIZE = 32 };

typedef struct {
    const char *op;
    const Signature *kernel;
} Operator;

typedef struct {
    Method *method;
    Operator *operators;
    GArray *args;    /* NamedArg, of the node being made */
    GArray *written; /* int64_t, the indices of its results */
    uint32_t chain;
    bool rewrites_list; /* a list of results has one that was written before */
} Decoder;

/* aten::add and out give aten.add.out. */
static const char *operator_name(FlatTable operator) {
    g_autoptr(GString) name = g_string_new(flat_string(operator, OPERATOR_NAME));
    const char *overload = flat_string(operator, OPERATOR_OVERLOAD);

    g_string_replace(name, "::", ".", 1);
    g_string_append_printf(name, ".%s", *overload ? overload : "default");
    return intern_text(name->str);
}

static const char *label(const Decoder *decoder, int64_t instruction) {
    char text[LABEL_SIZE];

    g_snprintf(text, sizeof text, "%" PRIu32 ":%" PRId64, decoder->chain, instruction);
    return model_copy_text(decoder->method->reader->model, text);
}

/* The runtime passes dtypes and memory formats as plain integers. */
static Arg decode_enum(const char *name, Arg arg) {
    if (arg.kind != ARG_INT)
        return arg;
    if (g_str_has_suffix(name, "dtype") && pte_dtype(arg.integer) != DTYPE_UNKNOWN)
        return arg_dtype(pte_dtype(arg.integer));
    if (g_str_equal(name, "memory_format") && pte_memory_format(arg.integer))
        return arg_text(ARG_MEMORY_FORMAT, pte_memory_format(arg.integer));
    return arg;
}

static void add_arg(Decoder *decoder, const char *name, Arg arg, ArgRole role) {
    NamedArg named = {name, decode_enum(name, arg), role, NULL};

    g_array_append_val(decoder->args, named);
}

static void add_operand(Decoder *decoder, const char *name, int64_t index) {
    add_arg(decoder, name, values_read(decoder->method, index), ROLE_BY_SCHEMA);
}

/* Returns whether it is a list. */
static bool add_written(Decoder *decoder, int64_t index) {
    const Slot *slot = values_slot(decoder->method, index);

    if (!slot || slot->kind == EVALUE_NULL)
        return false;
    if (slot->kind != EVALUE_TENSOR_LIST) {
        g_array_append_val(decoder->written, index);
        return false;
    }
    FlatVector items = values_items(slot);
    for (uint32_t i = 0; i < items.count; i++) {
        int64_t item = flat_int_item(items, i);

        const Slot *part = values_slot(decoder->method, item);

        if (part && part->current)
            decoder->rewrites_list = true;
        g_array_append_val(decoder->written, item);
    }
    return true;
}

/* An out argument is shown only when it has contents that the write replaces. */
static void add_overwritten(Decoder *decoder, const char *name, int64_t index) {
    const Slot *slot = values_slot(decoder->method, index);

    if (slot && slot->current)
        add_operand(decoder, name, index);
}

static Node *finish(Decoder *decoder, const char *op) {
    Node *node = node_new(decoder->method->graph, NODE_OPERATOR, op);

    node_set_args(node, (int)decoder->args->len, (const NamedArg *)(void *)decoder->args->data);
    for (guint i = 0; i < decoder->written->len; i++)
        values_write(decoder->method, node, g_array_index(decoder->written, int64_t, i));
    return node;
}

static bool is_unwritten(const Value *value) {
    return g_str_equal(value->producer->op, OP_SCRATCH) && value->placement->size;
}

static Node *read_known_call(Decoder *decoder, const Signature *kernel, FlatVector args) {
    bool returns_list = false;
    int n_written = 0;

    for (int i = 0; i < kernel->n_params; i++) {
        const SignatureParam *param = &kernel->params[i];
        int64_t index = flat_int_item(args, (uint64_t)i);

        n_written += param->use != PARAM_READ;
        if (param->use == PARAM_OUT) {
            add_overwritten(decoder, param->name, index);
            returns_list = add_written(decoder, index);
        } else {
            if (param->use == PARAM_IN_PLACE && strstr(kernel->op, "copy"))
                values_prepare_target(decoder->method, index);
            add_operand(decoder, param->name, index);
        }
        if (param->use != PARAM_IN_PLACE)
            continue;
        /* The slot for the result may be another value, which then stands for the operand. */
        int64_t result = kernel->has_return_slot ? flat_int_item(args, args.count - 1) : index;
        add_written(decoder, result);
    }
    Node *node = finish(decoder, kernel->op);
    node->returns_list = returns_list;
    if (!returns_list && node->n_results < n_written)
        values_give_up(decoder->method, "calls a kernel with no place for its result");
    if (decoder->rewrites_list)
        values_give_up(decoder->method, "writes a list of tensors twice");
    FOR_EACH_OPERAND(use, node)
        if (is_unwritten(use->value) && g_str_has_prefix(node->op, "aten.") &&
            (!node->n_results || runtime_overwritten(node_result(node)) != use->value))
            values_give_up(decoder->method, "reads a tensor that nothing writes");
    return node;
}

/* Every kernel's last argument is for its result, and repeats the out arguments. One that works in
 * place has none, and gives back its first argument. */
static Node *read_unknown_call(Decoder *decoder, const char *op, FlatVector args) {
    g_autoptr(GHashTable) results = g_hash_table_new(g_int64_hash, g_int64_equal);

    bool in_place = strstr(op, "_.") != NULL;
    uint64_t overwritten = 0; /* a bit for each result */
    guint n_outs = 0;

    if (args.count)
        add_written(decoder, flat_int_item(args, args.count - 1));
    for (guint i = 0; i < decoder->written->len; i++)
        g_hash_table_insert(results, &g_array_index(decoder->written, int64_t, i),
                            GUINT_TO_POINTER(i + 1));
    for (uint32_t i = 0; i + 1 < args.count; i++) {
        int64_t index = flat_int_item(args, i);
        const Slot *slot = values_slot(decoder->method, index);
        char name[LABEL_SIZE];

        if (!slot)
            break;
        int64_t first = index;
        if (slot->kind == EVALUE_TENSOR_LIST && values_items(slot).count)
            first = flat_int_item(values_items(slot), 0);
        const Slot *target = values_slot(decoder->method, first);
        guint result = GPOINTER_TO_UINT(g_hash_table_lookup(results, &first));
        if (in_place && i == 0)
            result = 1;
        n_outs += result != 0;
        if (result && target && !target->current && !in_place)
            continue;
        g_snprintf(name, sizeof name, "arg%" PRIu32, i);
        add_arg(decoder, model_intern(decoder->method->reader->model, name),
                values_read(decoder->method, index), ROLE_UNNAMED);
        if (result && target != slot)
            values_give_up(decoder->method, "writes a list of tensors twice");
        if (result && !(overwritten >> MIN(result - 1, 63) & 1)) {
            g_autofree char *out = runtime_overwritten_name((int)result - 1);

            overwritten |= UINT64_C(1) << MIN(result - 1, 63);
            add_arg(decoder, model_intern(decoder->method->reader->model, out),
                    values_read(decoder->method, index), ROLE_KEYWORD);
        }
    }
    const Slot *first =
        decoder->written->len
            ? values_slot(decoder->method, g_array_index(decoder->written, int64_t, 0))
            : NULL;
    if (!n_outs && first && first->kind == EVALUE_TENSOR)
        values_give_up(decoder->method, "calls an unknown kernel that has no out argument");
    return finish(decoder, op);
}

static Node *read_kernel_call(Decoder *decoder, FlatTable call) {
    uint64_t index = flat_uint(call, CALL_INDEX, 4);
    FlatVector args = flat_vector(call, CALL_ARGS, 4);

    if (!flat_table_item(decoder->method->operators, index).at)
        return NULL;
    const Signature *kernel = decoder->operators[index].kernel;
    if (kernel && args.count == (uint32_t)kernel->n_params + kernel->has_return_slot)
        return read_known_call(decoder, kernel, args);
    return read_unknown_call(decoder, decoder->operators[index].op, args);
}

static Node *read_call(Decoder *decoder, FlatTable instruction) {
    FlatTable call = flat_table(instruction, UNION_TABLE);

    if (!call.at)
        return NULL;
    switch (flat_uint(instruction, UNION_TYPE, 1)) {
    case CALL_KERNEL:
        return read_kernel_call(decoder, call);
    case CALL_DELEGATE:
        return delegate_read(decoder->method, call);
    case CALL_MOVE: {
        int64_t to = flat_int(call, MOVE_TO, 4);

        add_operand(decoder, "from", flat_int(call, MOVE_FROM, 4));
        add_overwritten(decoder, "to", to);
        g_array_append_val(decoder->written, to);
        Node *move = finish(decoder, OP_MOVE);
        if (move->operands && is_unwritten(move->operands->value))
            values_give_up(decoder->method, "reads a tensor that nothing writes");
        return move;
    }
    case CALL_JUMP_FALSE:
        add_operand(decoder, "condition", flat_int(call, JUMP_CONDITION, 4));
        add_arg(decoder, "destination",
                arg_text(ARG_STRING, label(decoder, flat_int(call, JUMP_DESTINATION, 4))),
                ROLE_BY_SCHEMA);
        return finish(decoder, OP_JUMP);
    case CALL_FREE:
        add_operand(decoder, "self", flat_int(call, ONLY_FIELD, 4));
        return finish(decoder, OP_FREE);
    default:
        flat_fault(instruction.flat, "an instruction is of an unknown kind");
        return NULL;
    }
}

/* The innermost frame, which is the last. */
static const char *read_source(Model *model, FlatTable trace) {
    FlatVector frames = flat_peek_vector(trace, ONLY_FIELD, FLAT_OFFSET);

    if (!frames.count)
        return NULL;
    FlatTable frame = flat_table_item(frames, frames.count - 1);
    g_autofree char *file = g_path_get_basename(flat_string(frame, FRAME_FILE));
    const char *text = flat_string(frame, FRAME_TEXT);
    g_autofree char *source = g_strdup_printf(
        "%s:%d%s%s", file, (int)flat_int(frame, FRAME_LINE, 4), *text ? "\n" : "", text);
    return model_intern(model, source);
}

static bool read_chain(Decoder *decoder, FlatTable chain, GError **error) {
    Method *method = decoder->method;
    FlatVector instructions = flat_vector(chain, CHAIN_INSTRUCTIONS, FLAT_OFFSET);
    FlatVector traces = flat_vector(chain, CHAIN_STACK_TRACES, FLAT_OFFSET);
    InstructionRecord *records =
        MODEL_NEW(method->reader->model, InstructionRecord, instructions.count);

    for (uint32_t i = 0; i < instructions.count; i++) {
        method->position++;
        g_array_set_size(decoder->args, 0);
        g_array_set_size(decoder->written, 0);
        g_ptr_array_set_size(method->lists, 0);
        decoder->rewrites_list = false;

        Node *node = read_call(decoder, flat_table_item(instructions, i));
        if (!node)
            flat_fault(method->flat, "an instruction is empty");
        if (!flat_check(method->flat, error) || !node ||
            !progress_report("Reading", i, instructions.count, error))
            return false;
        node->instruction = label(decoder, i);
        node->origin = &records[i];
        records[i].index = i;
        if (traces.count == instructions.count)
            node->source = read_source(method->reader->model, flat_table_item(traces, i));
        values_insert(method->flat, node);
    }
    return true;
}

/* Notes how long each value is needed, and which scalars are results. */
static void survey_call(Method *method, FlatTable instruction, uint64_t position) {
    uint64_t kind = flat_uint(instruction, UNION_TYPE, 1);

    if (kind != CALL_KERNEL && kind != CALL_DELEGATE)
        return;
    FlatVector args = flat_vector(flat_table(instruction, UNION_TABLE), CALL_ARGS, 4);
    for (uint32_t i = 0; i < args.count; i++) {
        Slot *slot = values_slot(method, flat_int_item(args, i));

        if (!slot)
            return;
        slot->last_mention = position;
        if (kind == CALL_KERNEL && i == args.count - 1 && slot->kind >= EVALUE_INT &&
            slot->kind <= EVALUE_DOUBLE)
            slot->variable = true;
    }
}

static void survey(Method *method, FlatVector chains) {
    uint64_t position = 0;

    for (uint32_t c = 0; c < chains.count; c++) {
        FlatVector instructions =
            flat_vector(flat_table_item(chains, c), CHAIN_INSTRUCTIONS, FLAT_OFFSET);

        for (uint32_t i = 0; i < instructions.count; i++)
            survey_call(method, flat_table_item(instructions, i), ++position);
    }
}

bool instructions_read(Method *method, FlatVector chains, GError **error) {
    g_autofree Operator *operators = g_new0(Operator, method->operators.count + 1);
    g_autoptr(GArray) args = g_array_new(false, false, sizeof(NamedArg));
    g_autoptr(GArray) written = g_array_new(false, false, sizeof(int64_t));
    Decoder decoder = {method, operators, args, written, 0};

    for (uint32_t i = 0; i < method->operators.count; i++) {
        operators[i].op = operator_name(flat_table_item(method->operators, i));
        operators[i].kernel = runtime_signature(operators[i].op);
    }
    if (chains.count != 1)
        values_give_up(method, "has several chains of instructions, or none");
    survey(method, chains);
    for (; decoder.chain < chains.count; decoder.chain++)
        if (!read_chain(&decoder, flat_table_item(chains, decoder.chain), error))
            return false;
    return flat_check(method->flat, error);
}
