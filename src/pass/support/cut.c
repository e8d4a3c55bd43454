#include "pass/support/cut.h"

#include "analysis/aliases.h"
#include "ops/build.h"

typedef struct {
    PassContext *context;
    Graph *graph;
    GHashTable *plain;   /* the symbols that are a whole dim of a new input */
    GHashTable *renamed; /* from a part of an old size to its form over those */
} Cut;

static Sym rename_part(Sym part, void *renamed) {
    Sym found = g_hash_table_lookup(renamed, part);
    return found ? found : part;
}

static Sym renamed_size(const Cut *cut, Sym size) {
    return sym_rewrite(size, rename_part, cut->renamed);
}

static bool is_available(const Cut *cut, Sym size) {
    g_autoptr(GPtrArray) symbols = g_ptr_array_new();
    sym_collect_symbols(size, symbols);
    for (guint i = 0; i < symbols->len; i++) {
        if (!g_hash_table_contains(cut->plain, symbols->pdata[i]))
            return false;
    }
    return size != NULL;
}

static GPtrArray *input_symbols(const Graph *graph) {
    GPtrArray *symbols = g_ptr_array_new();
    for (const Node *node = graph->last_placeholder; node; node = node->previous)
        type_collect_symbols(node_result(node)->type, symbols);
    return symbols;
}

static void find_plain_symbols(Cut *cut, const GPtrArray *values) {
    g_autoptr(GPtrArray) known = input_symbols(cut->graph);
    for (guint i = 0; i < values->len; i++) {
        const Type *type = ((const Value *)values->pdata[i])->type;
        for (int axis = 0; type_is_tensor(type) && axis < type->rank; axis++) {
            if (g_ptr_array_find(known, type->sizes[axis], NULL))
                g_hash_table_add(cut->plain, (gpointer)type->sizes[axis]);
        }
    }
}

static Sym unused_symbol(const Cut *cut) {
    g_autoptr(GPtrArray) known = input_symbols(cut->graph);
    for (int number = 0;; number++) {
        g_autofree char *name = g_strdup_printf("s%d", number);
        Sym symbol = sym_symbol(name);
        if (!ranges_find(graph_ranges(cut->graph), symbol) &&
            !g_ptr_array_find(known, symbol, NULL))
            return symbol;
    }
}

/* A caller cannot be asked for `1 + (s16 - 1)//2` with no s16, so that becomes a symbol. */
static Sym input_size(Cut *cut, const Value *value, int axis) {
    Sym old = value->type->sizes[axis], size = renamed_size(cut, old);
    if (!size || is_available(cut, size))
        return size;
    const Ranges *ranges = graph_ranges(cut->graph);
    Range range = range_of(ranges, old);
    range.min = MAX(range.min, 0);
    range.has_example = range_example(ranges, old, &range.example);
    Sym symbol = unused_symbol(cut);
    edit_set_range(cut->graph->program, symbol, &range);
    g_hash_table_add(cut->plain, (gpointer)symbol);
    /* Sums are multiplied out in larger sizes, so it is the term that has to be found there. */
    bool is_shifted = size->kind == SYM_ADD && size->n_args == 1;
    g_hash_table_insert(cut->renamed, (gpointer)(is_shifted ? size->args[0] : size),
                        (gpointer)(is_shifted ? sym_sub(symbol, sym_int(size->number)) : symbol));
    g_autofree char *text = sym_to_string(old);
    pass_note(cut->context, "dim %d of %s, which was %s, is now %s", axis, value->name, text,
              symbol->name);
    return symbol;
}

/* Callers have dense tensors to give, whatever view the cut goes through. */
static const Type *input_type(Cut *cut, const Value *value) {
    const Type *old = value->type;
    const Ranges *ranges = graph_ranges(cut->graph);
    Type draft = *type_tensor(old->dtype, old->rank, NULL);
    draft.device = old->device;
    draft.bounded = old->bounded;
    for (int axis = 0; axis < old->rank; axis++)
        draft.sizes[axis] = input_size(cut, value, axis);
    if (!role_has_strides(cut->graph->program))
        return type_intern(&draft);
    int order[MAX_RANK];
    bool is_channels_last =
        type_layout(old, ranges) == LAYOUT_CHANNELS_LAST && order_channels_last(old->rank, order);
    return type_with_order(&draft, is_channels_last ? order : NULL, ranges);
}

static Value *make_input(Cut *cut, Value *value, GError **error) {
    if (!type_is_tensor(value->type) || value->type->rank < 0 ||
        value->type->dtype == DTYPE_UNKNOWN) {
        fail(error, "%s cannot be an input: it is not a tensor of known dtype and rank",
             value->name);
        return NULL;
    }
    const char *name = value->name;
    const Type *type = input_type(cut, value);
    g_autofree char *spare = graph_fresh_name(cut->graph, name);
    if (!edit_rename(value, spare, error))
        return NULL;
    Value *input = edit_add_placeholder(cut->graph, VALUE_INPUT, name, type, NULL, error);
    if (input)
        edit_replace_uses(value, input);
    return input;
}

static void put_first(Graph *graph, const GPtrArray *inputs) {
    Node *place = graph->first;
    while (place->kind == NODE_PLACEHOLDER && node_result(place)->kind != VALUE_INPUT)
        place = place->next;
    for (guint i = 0; i < inputs->len; i++) {
        Node *node = ((Value *)inputs->pdata[i])->producer;
        if (node == place)
            place = place->next;
        else
            edit_move(node, place);
    }
}

static bool writes_through(Aliases *aliases, const Node *write, const Value *input) {
    FOR_EACH_OPERAND(use, write) {
        if (aliases_may_share(aliases, use->value, input))
            return true;
    }
    return false;
}

static const Node *last_reader(const Value *value, const Node *last) {
    const Node *reader = value->producer;
    FOR_EACH_USE(use, value) {
        if (role_alias(node_result(use->node) ? node_result(use->node) : value, NULL) != ALIAS_NONE)
            return last;
        reader = node_compare(use->node, reader) > 0 ? use->node : reader;
    }
    return node_compare(reader, last) < 0 ? reader : last;
}

/* A write that reached the tensor through another view of its memory would be lost. */
static bool check_writes(Cut *cut, Aliases *before, Aliases *after, const Value *old,
                         const Value *input, const Node *last, GError **error) {
    const Node *write = aliases_write_before(before, old, last_reader(input, last)->next);
    for (; write && node_compare(write, old->producer) > 0;
         write = aliases_write_before(before, old, write)) {
        if (write->kind != NODE_OUTPUT && !writes_through(after, write, input)) {
            return fail(error, "%s writes to %s through another view of its memory; cut after it",
                        node_name(write), input->name);
        }
    }
    if (aliases_written_between(after, input, input->producer, last->next))
        pass_note(cut->context, "the model now writes to its input %s in place", input->name);
    return true;
}

/* The sizes that a number or a small tensor holds, over the new inputs; -1 if they lack some. */
static int available_sizes(const Cut *cut, const Value *value, Sym *sizes) {
    const Type *type = value->type;
    bool is_tensor = !role_has_strides(cut->graph->program) && type->dtype == DTYPE_INT64 &&
                     type->rank <= 1 && type->n_content > 0 && type->n_content <= MAX_RANK;
    if (!is_tensor && !(type->kind == TYPE_INT && sym_is_dynamic(type->scalar)))
        return -1;
    int count = is_tensor ? type->n_content : 1;
    for (int i = 0; i < count; i++) {
        sizes[i] = renamed_size(cut, is_tensor ? type->content[i] : type->scalar);
        if (!is_available(cut, sizes[i]))
            return -1;
    }
    return count;
}

static Value *recompute(const Cut *cut, Node *top, const Value *value) {
    Sym sizes[MAX_RANK];
    Arg arg = arg_none();
    int count = available_sizes(cut, value, sizes);
    if (count < 0 || !(count == 1 ? build_size(top, sizes[0], &arg, NULL)
                                  : build_shape(top, count, sizes, &arg, NULL)))
        return NULL;
    Value *size = arg_as_value(&arg);
    bool is_scalar_tensor = type_is_tensor(value->type) && value->type->rank == 0;
    return size && is_scalar_tensor ? build_reshape(top, size, 0, sizes, NULL) : size;
}

static void recompute_sizes(const Cut *cut, const GPtrArray *inputs) {
    g_autoptr(GHashTable) cut_off = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) new_sizes = g_hash_table_new(NULL, NULL);
    for (Node *node = cut->graph->last_placeholder; node; node = node->previous) {
        if (node_result(node)->kind == VALUE_INPUT)
            g_hash_table_add(cut_off, node);
    }
    for (guint i = 0; i < inputs->len; i++)
        g_hash_table_remove(cut_off, ((Value *)inputs->pdata[i])->producer);
    Node *top = cut->graph->last_placeholder->next;
    for (Node *node = top; node->kind == NODE_OPERATOR; node = node->next) {
        bool is_cut_off = false, follows_new_size = false;
        FOR_EACH_OPERAND(use, node) {
            is_cut_off |= g_hash_table_contains(cut_off, use->value->producer);
            follows_new_size |= g_hash_table_contains(new_sizes, use->value);
        }
        bool is_stale = (is_cut_off || follows_new_size) && node->n_results == 1;
        Value *size = is_stale ? recompute(cut, top, node->results[0]) : NULL;
        if (size) {
            edit_replace_uses(node->results[0], size);
            g_hash_table_add(new_sizes, size);
        } else if (is_cut_off) {
            g_hash_table_add(cut_off, node);
        }
    }
}

bool cut_at(PassContext *context, Graph *graph, GPtrArray *values, const Node *last,
            GError **error) {
    g_autoptr(GHashTable) plain = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) renamed = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) old = g_ptr_array_copy(values, NULL, NULL);
    g_autoptr(Aliases) before = aliases_new(graph);
    Cut cut = {context, graph, plain, renamed};
    find_plain_symbols(&cut, values);
    for (guint i = 0; i < values->len; i++) {
        Value *value = values->pdata[i];
        if (value->kind != VALUE_INPUT && !(values->pdata[i] = make_input(&cut, value, error)))
            return false;
    }
    put_first(graph, values);
    g_autoptr(Aliases) after = aliases_new(graph);
    for (guint i = 0; i < values->len; i++) {
        if (old->pdata[i] != values->pdata[i] &&
            !check_writes(&cut, before, after, old->pdata[i], values->pdata[i], last, error))
            return false;
    }
    recompute_sizes(&cut, values);
    return true;
}
