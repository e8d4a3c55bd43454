/* A method from its graph. Values are numbered anew, in the order on which the reader relies:
 * weights, inputs, and then results, with each view right after what it shows. */
#include "format/pte/reader.h"
#include "format/pte/write/writer.h"
#include "ops/runtime.h"
#include "ops/schema.h"

#include <string.h>

typedef struct {
    Writer *writer;
    Tree *tree;
    TreeTable *plan;
    const TreeTable *old_plan, *old_chain;
    GPtrArray *values, *operators, *delegates, *instructions, *traces;
    GHashTable *literals, *operator_numbers, *delegate_numbers;
    /* By value id. */
    int64_t *slots;
    const Value **roots, **next_views; /* whose bytes it shows; a list of each root's views */
    bool ends_in_view;
    GError *failure;
} Emitter;

typedef struct {
    const Arg *arg;
    EValueKind kind;
} Literal;

static guint hash_literal(const void *literal) {
    return arg_hash(((const Literal *)literal)->arg);
}

static gboolean same_literal(const void *a, const void *b) {
    const Literal *left = a, *right = b;

    return left->kind == right->kind && arg_equal(left->arg, right->arg);
}

static int64_t add_entry(Emitter *emitter, TreeTable *entry) {
    g_ptr_array_add(emitter->values, entry);
    emitter->ends_in_view = false;
    return emitter->values->len - 1;
}

static TreeTable *add_value(Emitter *emitter, EValueKind kind, int64_t *slot) {
    TreeTable *entry = tree_new_item(emitter->tree, emitter->plan, PLAN_VALUES);

    *slot = add_entry(emitter, entry);
    return tree_add_union(emitter->tree, entry, UNION_TABLE, (int)kind);
}

static int64_t add_list(Emitter *emitter, EValueKind kind, size_t count, const int64_t *items) {
    int64_t slot;

    tree_set_numbers(emitter->tree, add_value(emitter, kind, &slot), ONLY_FIELD, count, items);
    return slot;
}

static TreeTable *old_entry(const Emitter *emitter, int64_t slot) {
    return tree_item(emitter->old_plan, PLAN_VALUES, (uint64_t)slot);
}

static void set_allocation(Emitter *emitter, TreeTable *owner, int field, const Placement *place) {
    owner->fields[field] = (TreeField){0};
    if (!place)
        return;
    TreeTable *allocation = tree_add_child(emitter->tree, owner, field);
    tree_set_number(allocation, ALLOCATION_ARENA, (uint64_t)place->arena);
    tree_set_number(allocation, ALLOCATION_OFFSET_LOW, place->offset & UINT32_MAX);
    tree_set_number(allocation, ALLOCATION_OFFSET_HIGH, place->offset >> 32);
}

/* It starts from the table that it was read from, and so keeps what the graph does not hold. */
static void add_tensor(Emitter *emitter, const Value *value, const TreeTable *old) {
    static const int fields[] = {TENSOR_DTYPE, TENSOR_SIZES, TENSOR_ORDER};
    TreeTable *tensor = add_value(emitter, EVALUE_TENSOR, &emitter->slots[value->id]);
    const Value *root = emitter->roots[value->id];
    const Type *type = value->type;

    for (int i = 0; old && i < tensor->type->n_fields; i++)
        tensor->fields[i] = old->fields[i];
    save_layout(emitter->tree, tensor, fields, type);
    tree_set_number(tensor, TENSOR_DYNAMISM, type->bounded ? DYNAMISM_BOUND : DYNAMISM_STATIC);
    set_allocation(emitter, tensor, TENSOR_ALLOCATION, value->placement);
    if (type->device && !tree_child(tensor, TENSOR_EXTRA)) {
        TreeTable *extra = tree_add_child(emitter->tree, tensor, TENSOR_EXTRA);
        const char *colon = strchr(type->device, ':');

        tree_set_number(extra, EXTRA_DEVICE, 1);
        tree_set_number(extra, EXTRA_DEVICE_INDEX,
                        colon ? g_ascii_strtoull(colon + 1, NULL, 10) : 0);
    }
    bool shows_constant = g_str_equal(value->producer->op, OP_PLANNED_VIEW) && !value->placement;
    weights_place(emitter->writer, tensor, value_is_weight(value) || shows_constant ? root : NULL,
                  &emitter->failure);
}

static void define(Emitter *emitter, const Value *value) {
    const SlotRecord *record = value->origin;
    TreeTable *old = record ? old_entry(emitter, record->index) : NULL;
    TypeKind kind = value->type->kind;

    if (kind == TYPE_TENSOR)
        add_tensor(emitter, value,
                   tree_number(old, UNION_TYPE) == EVALUE_TENSOR ? tree_child(old, UNION_TABLE)
                                                                 : NULL);
    else if (old)
        emitter->slots[value->id] = add_entry(emitter, old);
    else
        add_value(emitter,
                  kind == TYPE_BOOL    ? EVALUE_BOOL
                  : kind == TYPE_FLOAT ? EVALUE_DOUBLE
                                       : EVALUE_INT,
                  &emitter->slots[value->id]);
}

static void define_views(Emitter *emitter, const Value *root) {
    if (emitter->roots[root->id] != root)
        return;
    for (const Value *view = root; (view = emitter->next_views[view->id]);) {
        define(emitter, view);
        emitter->ends_in_view = true;
    }
}

static void find_roots(Emitter *emitter, const Graph *graph) {
    FOR_EACH_NODE(node, graph) {
        for (int i = 0; i < node->n_results; i++) {
            const Value *value = node->results[i], *root = value;

            const Value *base =
                runtime_viewed(node) ? runtime_viewed(node) : runtime_overwritten(value);
            if (base)
                root = emitter->roots[base->id];
            emitter->roots[value->id] = root;
            if (root != value && value->n_uses && g_str_equal(node->op, OP_PLANNED_VIEW)) {
                emitter->next_views[value->id] = emitter->next_views[root->id];
                emitter->next_views[root->id] = value;
            }
        }
    }
}

/* Arguments */

static uint64_t number_of(const Arg *arg, EValueKind kind) {
    union {
        double real;
        uint64_t bits;
    } number = {0};

    if (kind == EVALUE_DOUBLE || kind == EVALUE_DOUBLE_LIST) {
        arg_as_double(arg, &number.real);
        return number.bits;
    }
    if (arg->kind == ARG_DTYPE)
        return (uint64_t)pte_dtype_code(arg->dtype);
    for (int code = 0; arg->kind == ARG_MEMORY_FORMAT && pte_memory_format(code); code++)
        if (g_str_equal(pte_memory_format(code), arg->text))
            return (uint64_t)code;
    return (uint64_t)arg->integer;
}

/* The runtime converts nothing, so the parameter's type decides, where it is known. */
static EValueKind list_kind(const Arg *list, const Param *param) {
    ArgKind kind = list->list.item_kind;
    bool has_none = param && param->items_optional;

    if (param && param->type == PARAM_FLOAT)
        return EVALUE_DOUBLE_LIST;
    for (int i = 0; i < list->list.count; i++) {
        const Arg *item = &list->list.items[i];

        has_none |= item->kind == ARG_NONE;
        kind = item->kind == ARG_VALUE && !type_is_tensor(item->use.value->type) ? ARG_INT
                                                                                 : item->kind;
    }
    if (has_none)
        return EVALUE_OPTIONAL_TENSOR_LIST;
    if (kind == ARG_VALUE || (param && param->type == PARAM_TENSOR))
        return EVALUE_TENSOR_LIST;
    if (kind == ARG_BOOL || (param && param->type == PARAM_BOOL))
        return EVALUE_BOOL_LIST;
    return kind == ARG_FLOAT ? EVALUE_DOUBLE_LIST : EVALUE_INT_LIST;
}

/* 0 for what a .pte cannot hold. */
static EValueKind kind_of(const Arg *arg, const Param *param) {
    switch (arg->kind) {
    case ARG_NONE:
        return EVALUE_NULL;
    case ARG_INT:
        return param && param->type == PARAM_FLOAT ? EVALUE_DOUBLE : EVALUE_INT;
    case ARG_DTYPE:
    case ARG_MEMORY_FORMAT:
        return EVALUE_INT;
    case ARG_FLOAT:
        return EVALUE_DOUBLE;
    case ARG_BOOL:
        return EVALUE_BOOL;
    case ARG_STRING:
        return EVALUE_STRING;
    case ARG_LIST:
        return list_kind(arg, param);
    default:
        return 0;
    }
}

static int64_t slot_as(Emitter *emitter, const Arg *arg, EValueKind kind);

static int64_t slot_of(Emitter *emitter, const Arg *arg, const Param *param) {
    return slot_as(emitter, arg, kind_of(arg, param));
}

static int64_t add_literal(Emitter *emitter, const Arg *arg, EValueKind kind) {
    int64_t slot;

    if (arg->kind == ARG_LIST) {
        g_autofree int64_t *items = g_new(int64_t, arg->list.count + 1);

        for (int i = 0; i < arg->list.count; i++) {
            const Arg *item = &arg->list.items[i];

            if (kind == EVALUE_DOUBLE_LIST || kind == EVALUE_BOOL_LIST)
                items[i] = (int64_t)number_of(item, kind);
            else
                items[i] = item->kind == ARG_NONE ? -1 : slot_of(emitter, item, NULL);
        }
        return add_list(emitter, kind, (size_t)arg->list.count, items);
    }
    TreeTable *table = add_value(emitter, kind, &slot);
    if (kind == EVALUE_STRING)
        tree_set_string(emitter->tree, table, ONLY_FIELD, arg->text);
    else if (kind != EVALUE_NULL)
        tree_set_number(table, ONLY_FIELD, number_of(arg, kind));
    return slot;
}

/* Equal literals share a value, each of which costs the runtime memory. */
static int64_t slot_as(Emitter *emitter, const Arg *arg, EValueKind kind) {
    Literal literal = {arg, kind};
    void *found;

    if (arg->kind == ARG_VALUE)
        return emitter->slots[arg->use.value->id];
    if (!kind) {
        fail(&emitter->failure, "cannot save: an argument is of a kind that a .pte cannot hold");
        return 0;
    }
    if (g_hash_table_lookup_extended(emitter->literals, &literal, NULL, &found))
        return GPOINTER_TO_INT(found);
    int64_t slot = add_literal(emitter, arg, kind);
    g_hash_table_insert(emitter->literals, g_memdup2(&literal, sizeof literal),
                        GINT_TO_POINTER(slot));
    return slot;
}

static int64_t add_results_list(Emitter *emitter, const Node *node) {
    g_autofree int64_t *items = g_new(int64_t, node->n_results + 1);

    for (int i = 0; i < node->n_results; i++)
        items[i] = emitter->slots[node->results[i]->id];
    return add_list(emitter, EVALUE_TENSOR_LIST, (size_t)node->n_results, items);
}

/* Instructions */

static void append(GArray *args, int64_t slot) {
    g_array_append_val(args, slot);
}

static void known_args(Emitter *emitter, const Node *node, const Signature *kernel, GArray *args) {
    const Schema *schema = schema_of(node);
    int result = 0;
    int64_t last = 0;

    for (int i = 0; i < kernel->n_params; i++) {
        const SignatureParam *param = &kernel->params[i];

        if (param->use == PARAM_READ)
            append(args, slot_of(emitter, node_arg(node, param->name),
                                 schema ? schema_param(schema, param->name) : NULL));
        else
            append(args, last = node->returns_list ? add_results_list(emitter, node)
                                                   : emitter->slots[node->results[result++]->id]);
    }
    if (kernel->has_return_slot)
        append(args, result > 1 ? add_results_list(emitter, node) : last);
}

/* Nothing says what each position is for, but the call as it was read. */
static void unknown_args(Emitter *emitter, const Node *node, const TreeTable *old_call,
                         GArray *args) {
    for (uint32_t i = 0; i < tree_count(old_call, CALL_ARGS); i++) {
        int64_t old = tree_int_item(old_call, CALL_ARGS, i);
        EValueKind kind = (EValueKind)tree_number(old_entry(emitter, old), UNION_TYPE);
        g_autofree char *name = g_strdup_printf("arg%u", i);
        const Arg *arg = node_arg(node, name);
        int result = 0;

        while (result < node->n_results &&
               ((const SlotRecord *)node->results[result]->origin)->index != old)
            result++;
        if (arg && arg->kind == ARG_LIST && kind >= EVALUE_INT_LIST)
            append(args, slot_as(emitter, arg, kind));
        else if (arg)
            append(args, slot_of(emitter, arg, NULL));
        else if (result < node->n_results)
            append(args, emitter->slots[node->results[result]->id]);
        else if (kind == EVALUE_TENSOR_LIST)
            append(args, add_results_list(emitter, node));
        else
            append(args, add_entry(emitter, old_entry(emitter, old)));
    }
}

/* The index of `table` in `list`, to which it is added if `key` is new. */
static uint64_t number_in(GPtrArray *list, GHashTable *numbers, const void *key, TreeTable *table) {
    if (!g_hash_table_contains(numbers, key)) {
        g_hash_table_insert(numbers, (void *)key, GUINT_TO_POINTER(list->len));
        g_ptr_array_add(list, table);
    }
    return GPOINTER_TO_UINT(g_hash_table_lookup(numbers, key));
}

/* aten.add.out gives aten::add and out. */
static TreeTable *new_operator(Emitter *emitter, const char *op) {
    TreeTable *operator= tree_new_item(emitter->tree, emitter->plan, PLAN_OPERATORS);
    g_auto(GStrv) parts = g_strsplit(op, ".", 3);
    g_autofree char *name = g_strconcat(parts[0], "::", parts[1], NULL);

    tree_set_string(emitter->tree, operator, OPERATOR_NAME, name);
    /* Of all kernels, only this one is registered under that word. */
    bool has_overload = !g_str_equal(parts[2], "default") || g_str_equal(op, OP_RUN_TIME_VIEW);
    tree_set_string(emitter->tree, operator, OPERATOR_OVERLOAD, has_overload ? parts[2] : "");
    return operator;
}

static void write_kernel_call(Emitter *emitter, const Node *node, const TreeTable *old_call,
                              TreeTable *call) {
    const Signature *kernel = runtime_call_signature(node);
    g_autoptr(GArray) args = g_array_new(false, false, sizeof(int64_t));
    TreeTable *operator= NULL;

    if (kernel) {
        known_args(emitter, node, kernel, args);
        if (!g_hash_table_contains(emitter->operator_numbers, node->op))
            operator= new_operator(emitter, node->op);
    } else {
        unknown_args(emitter, node, old_call, args);
        operator= tree_item(emitter->old_plan, PLAN_OPERATORS, tree_number(old_call, CALL_INDEX));
    }
    tree_set_number(call, CALL_INDEX,
                    number_in(emitter->operators, emitter->operator_numbers, node->op, operator));
    tree_set_numbers(emitter->tree, call, CALL_ARGS, args->len, (int64_t *)(void *)args->data);
}

static void write_delegate_call(Emitter *emitter, const Node *node, const TreeTable *old_call,
                                TreeTable *call) {
    TreeTable *delegate =
        tree_item(emitter->old_plan, PLAN_DELEGATES, tree_number(old_call, CALL_INDEX));
    const Arg *inputs = node_arg(node, "inputs"), *scratch = node_arg(node, "scratch");
    g_autoptr(GArray) args = g_array_new(false, false, sizeof(int64_t));

    for (int i = 0; i < inputs->list.count; i++)
        append(args, slot_of(emitter, &inputs->list.items[i], NULL));
    for (int i = 0; i < node->n_results; i++)
        append(args, emitter->slots[node->results[i]->id]);
    tree_set_number(call, CALL_INDEX,
                    number_in(emitter->delegates, emitter->delegate_numbers, delegate, delegate));
    tree_set_numbers(emitter->tree, call, CALL_ARGS, args->len, (int64_t *)(void *)args->data);
    call->fields[CALL_SCRATCH] = old_call->fields[CALL_SCRATCH];
    for (int i = 0; scratch && i < scratch->list.count; i++)
        set_allocation(emitter, tree_item(call, CALL_SCRATCH, (uint64_t)i), SCRATCH_ALLOCATION,
                       arg_as_value(&scratch->list.items[i])->placement);
}

static uint64_t operand(Emitter *emitter, const Node *node, const char *name) {
    return (uint64_t)slot_of(emitter, node_arg(node, name), NULL);
}

static void write_instruction(Emitter *emitter, const Node *node, TreeTable *chain) {
    const InstructionRecord *record = node->origin;
    uint64_t index = record ? record->index : UINT64_MAX;
    const TreeTable *old_call =
        tree_child(tree_item(emitter->old_chain, CHAIN_INSTRUCTIONS, index), UNION_TABLE);
    TreeTable *trace = tree_item(emitter->old_chain, CHAIN_STACK_TRACES, index);
    TreeTable *instruction = tree_new_item(emitter->tree, chain, CHAIN_INSTRUCTIONS);
    int kind = runtime_is_delegate(node)        ? CALL_DELEGATE
               : g_str_equal(node->op, OP_MOVE) ? CALL_MOVE
               : g_str_equal(node->op, OP_JUMP) ? CALL_JUMP_FALSE
               : g_str_equal(node->op, OP_FREE) ? CALL_FREE
                                                : CALL_KERNEL;
    TreeTable *call = tree_add_union(emitter->tree, instruction, UNION_TABLE, kind);

    if (kind == CALL_KERNEL) {
        write_kernel_call(emitter, node, old_call, call);
    } else if (kind == CALL_DELEGATE) {
        write_delegate_call(emitter, node, old_call, call);
    } else if (kind == CALL_MOVE) {
        tree_set_number(call, MOVE_FROM, operand(emitter, node, "from"));
        tree_set_number(call, MOVE_TO, (uint64_t)emitter->slots[node->results[0]->id]);
    } else if (kind == CALL_JUMP_FALSE) {
        tree_set_number(call, JUMP_CONDITION, operand(emitter, node, "condition"));
        tree_set_number(call, JUMP_DESTINATION, (uint64_t)runtime_destination(node));
    } else {
        tree_set_number(call, ONLY_FIELD, operand(emitter, node, "self"));
    }
    if (!trace) {
        g_autoptr(GPtrArray) none = g_ptr_array_new();

        trace = tree_new_item(emitter->tree, chain, CHAIN_STACK_TRACES);
        tree_set_items(emitter->tree, trace, ONLY_FIELD, none);
    }
    g_ptr_array_add(emitter->instructions, instruction);
    g_ptr_array_add(emitter->traces, trace);
}

static void write_node(Emitter *emitter, const Node *node, TreeTable *chain) {
    int64_t spacer;

    /* A delegate's scratch memory is no value. */
    if (g_str_equal(node->op, OP_PLANNED_VIEW) ||
        (runtime_is_planned(node) && !(node->results[0]->origin && node->results[0]->n_uses)))
        return;
    /* A view right before a delegate's outputs could be taken for one of them. */
    if (runtime_is_delegate(node) && emitter->ends_in_view)
        add_value(emitter, EVALUE_NULL, &spacer);
    for (int i = 0; i < node->n_results; i++) {
        const Value *old = runtime_overwritten(node->results[i]);

        if (old)
            emitter->slots[node->results[i]->id] = emitter->slots[old->id];
        else
            define(emitter, node->results[i]);
    }
    for (int i = 0; i < node->n_results; i++)
        define_views(emitter, node->results[i]);
    if (!runtime_is_planned(node))
        write_instruction(emitter, node, chain);
}

/* The interface */

/* A tuple of `count` leaves, as ExecuTorch spells a tree of containers. */
static char *spell_tuple(guint count) {
    GString *text = g_string_new(NULL);

    g_string_printf(text, "T%u", count);
    for (guint i = 0; i < count; i++)
        g_string_append(text, "#1");
    g_string_append_c(text, '(');
    for (guint i = 0; i < count; i++)
        g_string_append(text, i ? ",$" : "$");
    return g_string_free(g_string_append_c(text, ')'), false);
}

static void write_interface(Emitter *emitter, TreeTable *chain, bool is_input,
                            const GArray *slots) {
    int field = is_input ? PLAN_INPUTS : PLAN_OUTPUTS;
    TreeTable *containers = tree_child(emitter->plan, PLAN_CONTAINERS);

    if (containers && slots->len != tree_count(emitter->old_plan, field)) {
        g_autofree char *tuple = spell_tuple(slots->len);
        g_autofree char *call = g_strdup_printf("T2#%u#0(%s,D0())", slots->len, tuple);

        tree_set_string(emitter->tree, containers,
                        is_input ? CONTAINERS_INPUTS : CONTAINERS_OUTPUTS,
                        is_input          ? call
                        : slots->len == 1 ? "$"
                                          : tuple);
    }
    tree_set_numbers(emitter->tree, emitter->plan, field, slots->len,
                     (int64_t *)(void *)slots->data);
    if (tree_count(emitter->old_chain, CHAIN_INPUTS) ||
        tree_count(emitter->old_chain, CHAIN_OUTPUTS))
        chain->fields[is_input ? CHAIN_INPUTS : CHAIN_OUTPUTS] = emitter->plan->fields[field];
}

static void write_graph(Emitter *emitter, const Graph *graph, TreeTable *chain) {
    g_autoptr(GArray) inputs = g_array_new(false, false, sizeof(int64_t));
    g_autoptr(GArray) outputs = g_array_new(false, false, sizeof(int64_t));

    find_roots(emitter, graph);
    FOR_EACH_PLACEHOLDER(value, graph)
        if (value_is_weight(value) &&
            (value->n_uses || value->target || (value->storage && !value->storage->unreadable)))
            define(emitter, value);
    FOR_EACH_PLACEHOLDER(value, graph) {
        if (value->kind == VALUE_INPUT) {
            define(emitter, value);
            append(inputs, emitter->slots[value->id]);
        }
    }
    FOR_EACH_PLACEHOLDER(value, graph)
        define_views(emitter, value);
    FOR_EACH_NODE(node, graph)
        if (node->kind == NODE_OPERATOR)
            write_node(emitter, node, chain);
    for (int i = 0; i < graph->output->n_args; i++)
        append(outputs, slot_of(emitter, &graph->output->args[i].arg, NULL));
    write_interface(emitter, chain, true, inputs);
    write_interface(emitter, chain, false, outputs);
}

bool method_write(Writer *writer, const Program *program, TreeTable *plan, GError **error) {
    Tree *tree = writer->tree;
    TreeTable *chain = tree_item(plan, PLAN_CHAINS, 0);
    guint limit = model_value_limit(writer->model) + 1;
    g_autoptr(GPtrArray) values = g_ptr_array_new(), operators = g_ptr_array_new();
    g_autoptr(GPtrArray) delegates = g_ptr_array_new(), instructions = g_ptr_array_new();
    g_autoptr(GPtrArray) traces = g_ptr_array_new();
    g_autoptr(GHashTable) literals =
        g_hash_table_new_full(hash_literal, same_literal, g_free, NULL);
    g_autoptr(GHashTable) operator_numbers = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) delegate_numbers = g_hash_table_new(NULL, NULL);
    g_autofree int64_t *slots = g_new0(int64_t, limit);
    g_autofree const Value **roots = g_new0(const Value *, limit),
                           **views = g_new0(const Value *, limit);
    Emitter emitter = {writer,
                       tree,
                       plan,
                       tree_copy(tree, plan),
                       tree_copy(tree, chain),
                       values,
                       operators,
                       delegates,
                       instructions,
                       traces,
                       literals,
                       operator_numbers,
                       delegate_numbers,
                       slots,
                       roots,
                       views};

    write_graph(&emitter, program->graph, chain);
    tree_set_items(tree, plan, PLAN_VALUES, values);
    tree_set_items(tree, plan, PLAN_OPERATORS, operators);
    tree_set_items(tree, plan, PLAN_DELEGATES, delegates);
    tree_set_items(tree, chain, CHAIN_INSTRUCTIONS, instructions);
    if (tree_count(chain, CHAIN_STACK_TRACES))
        tree_set_items(tree, chain, CHAIN_STACK_TRACES, traces);
    if (emitter.failure)
        g_propagate_error(error, emitter.failure);
    return !emitter.failure;
}
