#include "command/bridge/trials.h"

#include "ops/record.h"
#include "ops/schema.h"
#include "target/target.h"
#include <inttypes.h>

enum { MOST_TRIALS = 32, MOST_NAMED = 4, USUAL_BATCH = 2, USUAL_SIZE = 32, SMALL_SIZE = 8 };
#define LARGEST_SIZE (INT64_C(1) << 31)
#define LARGEST_TENSOR (UINT64_C(256) << 20)

/* A symbol of the inputs. */
typedef struct {
    Sym symbol;
    int64_t min, max; /* that both programs take */
    int64_t usual;
    int64_t size; /* in the trial that is being planned */
    bool leads;   /* it is an input's first dim */
    Sym follows;  /* NULL, or what it equals in all but one trial */
    Sym faces;    /* the other program's size in its place */
} Variable;

typedef struct {
    const Value *value, *other; /* `value` gives the sizes; `other` may be NULL */
    int rank;
    Sym sizes[MAX_RANK];
    Sym limit; /* its elements index a dim of this size; or NULL */
} Input;

typedef struct {
    Bridge *bridge;
    Graph *const *graphs;
    GArray *inputs, *variables;
    GHashTable *planned; /* the sizes of each trial so far */
    GPtrArray *notes;
    bool unlinked; /* no variable follows another just now */
} Planner;

#define FOR_EACH_OF(type, item, array)                                                             \
    for (type *item = (type *)(array)->data, *item##_end = item ? item + (array)->len : NULL;      \
         item != item##_end; (item)++)

static const Type *type_of(const Value *value) {
    return type_shown(value->type);
}

static bool goes_by_name(const Graph *graph) {
    return !target_of(graph->program).is_lowered;
}

/* ONNX's exporter drops the inputs that export made constants. */
static bool may_be_lacking(const Value *value, const Graph *other) {
    return other->dialect->only_tensors && !value->producer->graph->dialect->only_tensors &&
           !type_is_tensor(type_of(value)) && !type_is_dynamic(type_of(value));
}

GArray *slots_pair(Graph *const graphs[SIDE_COUNT]) {
    g_autoptr(GPtrArray) first = graph_inputs(graphs[0]);
    g_autoptr(GPtrArray) left = graph_inputs(graphs[1]);
    GArray *slots = g_array_new(FALSE, FALSE, sizeof(Slot));
    guint unpaired = 0;
    for (guint i = 0; i < first->len; i++) {
        const Value *value = first->pdata[i];
        Value *other = graph_find_value(graphs[1], value->name);
        bool paired = goes_by_name(graphs[0]) && goes_by_name(graphs[1]) && other &&
                      g_ptr_array_remove(left, other);
        g_array_append_vals(slots, &(Slot){{value, paired ? other : NULL}}, 1);
        unpaired += !paired && !may_be_lacking(value, graphs[1]);
    }
    if (unpaired == left->len || !goes_by_name(graphs[0]) || !goes_by_name(graphs[1]))
        FOR_EACH_OF(Slot, slot, slots)
    if (!slot->values[1] && left->len && !may_be_lacking(slot->values[0], graphs[1]))
        slot->values[1] = g_ptr_array_steal_index(left, 0);
    for (guint i = 0; i < left->len; i++)
        g_array_append_vals(slots, &(Slot){{NULL, left->pdata[i]}}, 1);
    return slots;
}

/* The size of the dim that this operand picks from, if it is an index; else NULL. */
static Sym indexed_size(const Use *use) {
    const Node *node = use->node;
    const Arg *indices =
        node_arg(node, "indices") ? node_arg(node, "indices") : node_arg(node, "index");
    const Arg *dim = schema_arg(node, "axis") ? schema_arg(node, "axis") : schema_arg(node, "dim");
    const Type *table = type_of(node->operands->value);
    int64_t axis = -1;
    if (indices && indices->kind == ARG_LIST) {
        for (int i = 0; i < indices->list.count; i++)
            axis = &indices->list.items[i].use == use ? i : axis;
    } else if (indices && &indices->use == use) {
        if (arg_as_int(dim, &axis))
            axis += axis < 0 ? table->rank : 0;
        else if (node_arg(node, "weight"))
            axis = 0;
    }
    return axis >= 0 && axis < table->rank ? table->sizes[axis] : NULL;
}

static bool passes_values_on(const Use *use) {
    switch (family_of(use->node)) {
    case FAMILY_CONCAT:
    case FAMILY_STACK:
        return true;
    case FAMILY_IDENTITY:
    case FAMILY_CAST:
    case FAMILY_PERMUTE:
    case FAMILY_VIEW:
    case FAMILY_RESHAPE:
    case FAMILY_REGROUP:
    case FAMILY_SLICE:
    case FAMILY_SELECT:
    case FAMILY_EXPAND:
    case FAMILY_TILE:
    case FAMILY_SPLIT:
    case FAMILY_GATHER:
        return use == use->node->operands;
    default:
        return false;
    }
}

static Sym index_limit(const Value *input) {
    g_autoptr(GPtrArray) waiting = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    Sym limit = NULL;
    g_ptr_array_add(waiting, (void *)input);
    while (waiting->len) {
        const Value *value = g_ptr_array_steal_index(waiting, waiting->len - 1);
        FOR_EACH_USE(use, value) {
            Sym size = use->node->kind == NODE_OPERATOR ? indexed_size(use) : NULL;
            if (size)
                limit = limit ? sym_min(limit, size) : size;
            else if (passes_values_on(use) && g_hash_table_add(seen, use->node))
                for (int i = 0; i < use->node->n_results; i++)
                    g_ptr_array_add(waiting, use->node->results[i]);
        }
    }
    return limit;
}

static Input input_of(const Slot *slot) {
    const Value *a = slot->values[0], *b = slot->values[1];
    bool b_knows_more = b && a &&
                        ((type_of(a)->bounded && !type_of(b)->bounded) ||
                         (type_of(a)->rank < 0 && type_of(b)->rank >= 0));
    Input input = a && !b_knows_more ? (Input){a, b} : (Input){b, a};
    const Type *type = type_of(input.value);
    input.rank = !type_is_tensor(type) ? 0 : type->rank < 0 ? 1 : type->rank;
    for (int i = 0; i < input.rank; i++) {
        g_autofree char *name = g_strdup_printf("%s[%d]", input.value->name, i);
        input.sizes[i] = i < type->rank && type->sizes[i] ? type->sizes[i] : sym_symbol(name);
    }
    if (dtype_category(type->dtype) == CATEGORY_INT)
        input.limit = index_limit(input.value);
    if (dtype_category(type->dtype) == CATEGORY_INT && !input.limit && input.other)
        input.limit = index_limit(input.other);
    return input;
}

/* PyTorch says 2 of a dim that also runs at 1. */
static Range sizes_taken(const Ranges *ranges, Sym size) {
    Range range = size ? range_of(ranges, size) : (Range){1, RANGE_NO_MAX};
    if (!sym_as_int(size, NULL) && range.min <= 2)
        range.min = 1;
    return range;
}

/* A .pte's bound is no part of what it declares: one that is too low is a fault to be found. */
static Range declared_sizes(const Value *value, int axis) {
    const Type *type = value ? type_of(value) : NULL;
    bool declares = type && axis < type->rank && !type->bounded;
    return sizes_taken(value ? value_ranges(value) : NULL, declares ? type->sizes[axis] : NULL);
}

static Variable *variable_of(const Planner *planner, Sym symbol) {
    FOR_EACH_OF(Variable, variable, planner->variables)
    if (variable->symbol == symbol)
        return variable;
    return NULL;
}

static void add_variables(Planner *planner, const Value *value, Sym size, bool leads) {
    g_autoptr(GPtrArray) symbols = g_ptr_array_new();
    sym_collect_symbols(size, symbols);
    for (guint i = 0; i < symbols->len; i++) {
        Sym symbol = symbols->pdata[i];
        const Range *stored = ranges_find(value_ranges(value), symbol);
        Range range = sizes_taken(value_ranges(value), symbol);
        Variable variable = {symbol, range.min, range.max,
                             stored && stored->has_example ? stored->example : 0};
        if (!variable_of(planner, symbol))
            g_array_append_val(planner->variables, variable);
        variable_of(planner, symbol)->leads |= leads;
    }
}

/* The first value of the variable at which `size`, which rises with it, is above `bound`. */
static int64_t first_above(const Variable *variable, Sym size, int64_t bound) {
    int64_t low = variable->min, high = MIN(variable->max, LARGEST_SIZE) + 1, at;
    while (low < high) {
        int64_t middle = low + ((high - low) / 2);
        if (sym_as_int(sym_substitute(size, variable->symbol, sym_int(middle)), &at) && at <= bound)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void narrow(Planner *planner, const Input *input, int axis) {
    g_autoptr(GPtrArray) symbols = g_ptr_array_new();
    sym_collect_symbols(input->sizes[axis], symbols);
    if (symbols->len != 1 || !input->other || axis >= type_of(input->other)->rank)
        return;
    Variable *variable = variable_of(planner, symbols->pdata[0]);
    Range other = declared_sizes(input->other, axis);
    int64_t min = first_above(variable, input->sizes[axis], other.min - 1);
    int64_t max = other.max >= LARGEST_SIZE
                      ? variable->max
                      : first_above(variable, input->sizes[axis], other.max) - 1;
    if (min <= max && (min > variable->min || max < variable->max)) {
        g_autoptr(GString) range = g_string_new(NULL);
        range_append(range, (Range){min, max});
        g_ptr_array_add(planner->notes, g_strdup_printf("only one model takes %s outside %s",
                                                        variable->symbol->name, range->str));
        variable->min = min;
        variable->max = max;
    }
    Sym faced = type_of(input->other)->sizes[axis];
    if (input->sizes[axis] == variable->symbol && sym_is_dynamic(faced))
        variable->faces = faced;
}

/* Two that the other program takes for one size, and a name such as `past + sequence`. */
static void link_variable(const Planner *planner, Variable *variable) {
    FOR_EACH_OF(Variable, earlier, planner->variables)
    if (earlier < variable && variable->faces && earlier->faces == variable->faces)
        variable->follows = variable->follows ? variable->follows : earlier->symbol;
    Sym meaning = sym_parse(variable->symbol->name, NULL);
    if (!meaning || meaning->kind == SYM_SYMBOL)
        return;
    g_autoptr(GPtrArray) symbols = g_ptr_array_new();
    sym_collect_symbols(meaning, symbols);
    for (guint i = 0; i < symbols->len; i++)
        if (!variable_of(planner, symbols->pdata[i]) || symbols->pdata[i] == variable->symbol)
            return;
    variable->follows = meaning;
}

static void find_variables(Planner *planner) {
    FOR_EACH_OF(Input, input, planner->inputs) {
        for (int i = 0; i < input->rank; i++)
            add_variables(planner, input->value, input->sizes[i], i == 0);
        if (type_of(input->value)->kind == TYPE_INT)
            add_variables(planner, input->value, type_of(input->value)->scalar, false);
    }
    FOR_EACH_OF(Input, input, planner->inputs)
    for (int i = 0; i < input->rank; i++)
        narrow(planner, input, i);
    FOR_EACH_OF(Variable, variable, planner->variables) {
        int64_t usual = variable->leads ? USUAL_BATCH : USUAL_SIZE;
        variable->usual =
            CLAMP(variable->usual ? variable->usual : usual, variable->min, variable->max);
        link_variable(planner, variable);
    }
}

static Sym put_size(Sym part, void *planner) {
    const Variable *variable = part->kind == SYM_SYMBOL ? variable_of(planner, part) : NULL;
    return variable ? sym_int(variable->size) : part;
}

/* -1 if it is not known. */
static int64_t evaluate(Planner *planner, Sym size) {
    int64_t number;
    return sym_as_int(sym_rewrite(size, put_size, planner), &number) ? number : -1;
}

static void use_usual_sizes(Planner *planner) {
    FOR_EACH_OF(Variable, variable, planner->variables)
    variable->size = variable->usual;
}

static bool is_too_large(Planner *planner, const Type *type, int rank, const Sym *sizes) {
    double bytes = MAX(dtype_bits(type->dtype) / 8, 1);
    for (int i = 0; i < rank; i++)
        bytes *= (double)MAX(evaluate(planner, sizes[i]), 1);
    return bytes > (double)LARGEST_TENSOR;
}

static bool makes_a_huge_tensor(Planner *planner) {
    FOR_EACH_OF(Input, input, planner->inputs)
    if (is_too_large(planner, type_of(input->value), input->rank, input->sizes))
        return true;
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    FOR_EACH_NODE(node, planner->graphs[0])
        for (int i = 0; i < node->n_results; i++) {
            const Type *type = type_of(node->results[i]);
            if (type_is_dynamic(type) && g_hash_table_add(seen, (void *)type) &&
                is_too_large(planner, type, type->rank, type->sizes))
                return true;
        }
    return false;
}

/* A shape, or the value of a number; null for what is neither. */
static void request_shape(Planner *planner, const Input *input, const Sym *sizes) {
    const Type *type = type_of(input->value);
    Bridge *bridge = planner->bridge;
    Sym scalar = sym_rewrite(type->scalar, put_size, planner);
    if (type_is_tensor(type) && type->dtype) {
        request_begin_array(bridge, NULL);
        for (int i = 0; i < input->rank; i++)
            request_int(bridge, NULL, MAX(evaluate(planner, sizes[i]), 0));
        request_end_array(bridge);
    } else if (scalar && scalar->kind == SYM_FLOAT) {
        request_double(bridge, NULL, scalar->real);
    } else if (scalar && scalar->kind == SYM_INT && type->kind == TYPE_BOOL) {
        request_bool(bridge, NULL, scalar->number);
    } else if (scalar && scalar->kind == SYM_INT) {
        request_int(bridge, NULL, scalar->number);
    } else {
        request_text(bridge, NULL, NULL);
    }
}

static void request_shapes(Planner *planner, const char *key) {
    request_begin_array(planner->bridge, key);
    FOR_EACH_OF(Input, input, planner->inputs)
    request_shape(planner, input, input->sizes);
    request_end_array(planner->bridge);
}

static void request_limits(Planner *planner) {
    request_begin_array(planner->bridge, "limits");
    FOR_EACH_OF(Input, input, planner->inputs)
    request_int(planner->bridge, NULL, MAX(evaluate(planner, input->limit), 0));
    request_end_array(planner->bridge);
}

/* Plans the variables' present sizes, as far as their ranges allow, unless that was done. */
static void add_trial(Planner *planner) {
    g_autoptr(GString) all = g_string_new(NULL);
    g_autoptr(GString) named = g_string_new(NULL);
    FOR_EACH_OF(Variable, variable, planner->variables)
    variable->size = CLAMP(variable->size, variable->min, variable->max);
    FOR_EACH_OF(Variable, variable, planner->variables) {
        if (variable->follows && (!planner->unlinked || variable->follows->kind == SYM_SYMBOL))
            variable->size = MAX(evaluate(planner, variable->follows), 1);
        g_string_append_printf(all, "%s%s=%" PRId64, all->len ? ", " : "", variable->symbol->name,
                               variable->size);
        guint index = (guint)(variable - (Variable *)planner->variables->data);
        if (index <= MOST_NAMED)
            g_string_assign(named, index < MOST_NAMED ? all->str : "");
    }
    guint count = g_hash_table_size(planner->planned);
    if (!g_hash_table_add(planner->planned, g_strdup(all->str)) || count > MOST_TRIALS)
        return;
    if (count == MOST_TRIALS) {
        g_ptr_array_add(planner->notes, g_strdup("there are too many symbols to try each at 1"));
    } else if (count > 0 && makes_a_huge_tensor(planner)) {
        g_ptr_array_add(planner->notes,
                        g_strdup_printf("not tried at %s, where a tensor takes over %d MiB",
                                        all->str, (int)(LARGEST_TENSOR >> 20)));
    } else {
        request_begin_object(planner->bridge, NULL);
        request_text(planner->bridge, "sizes", named->str);
        request_shapes(planner, "shapes");
        request_limits(planner);
        request_end_object(planner->bridge);
    }
}

static bool is_taken(const Planner *planner, const Variable *variable) {
    FOR_EACH_OF(Variable, earlier, planner->variables)
    if (earlier < variable && earlier->size == variable->size)
        return true;
    return false;
}

/* Large sizes keep to multiples of 32, which networks that halve an image need. */
static void add_distinct_trial(Planner *planner, bool small) {
    FOR_EACH_OF(Variable, variable, planner->variables) {
        int64_t step = small ? 2 : variable->usual % USUAL_SIZE ? 1 : USUAL_SIZE;
        int64_t start = small ? MAX(3, variable->min) : variable->usual + step;
        if (start > variable->max) {
            start = variable->max - (variable->max == variable->usual);
            step = -1;
        }
        for (variable->size = start; is_taken(planner, variable);)
            variable->size += variable->size + step > variable->max ? (step = -1) : step;
    }
    planner->unlinked = small;
    add_trial(planner);
    planner->unlinked = false;
}

static void add_trials(Planner *planner) {
    use_usual_sizes(planner);
    add_trial(planner);
    add_distinct_trial(planner, false);
    add_distinct_trial(planner, true);
    FOR_EACH_OF(Variable, variable, planner->variables)
    variable->size = variable->leads ? 1 : SMALL_SIZE;
    add_trial(planner);
    FOR_EACH_OF(Variable, variable, planner->variables) {
        const int64_t ends[] = {variable->min, variable->max};
        for (size_t i = 0; i < G_N_ELEMENTS(ends) && ends[i] < LARGEST_SIZE; i++) {
            use_usual_sizes(planner);
            variable->size = ends[i];
            add_trial(planner);
        }
    }
}

/* A symbol that B has where A has a number. */
typedef struct {
    Sym symbol;
    int64_t fixed;
    bool leads;
} Freed;

static GArray *find_freed(const Planner *planner) {
    GArray *all = g_array_new(FALSE, FALSE, sizeof(Freed));
    FOR_EACH_OF(Input, input, planner->inputs) {
        const Type *other = input->other ? type_of(input->other) : NULL;
        if (!other || input->value->producer->graph != planner->graphs[0])
            continue;
        for (int i = 0; i < MIN(input->rank, other->rank); i++) {
            Freed found = {other->sizes[i], .leads = i == 0};
            if (!found.symbol || found.symbol->kind != SYM_SYMBOL ||
                !sym_as_int(input->sizes[i], &found.fixed) || found.fixed < 1)
                continue;
            FOR_EACH_OF(Freed, known, all)
            if (known->symbol == found.symbol) {
                known->leads |= found.leads;
                found.symbol = NULL;
            }
            if (found.symbol)
                g_array_append_val(all, found);
        }
    }
    return all;
}

static void add_row_trial(Planner *planner, const Freed *freed, int64_t size, bool is_batch) {
    Bridge *bridge = planner->bridge;
    g_autofree char *sizes = g_strdup_printf("%s=%" PRId64, freed->symbol->name, size);
    request_begin_object(bridge, NULL);
    request_text(bridge, "sizes", sizes);
    request_int(bridge, "fixed", freed->fixed);
    request_int(bridge, "size", size);
    request_bool(bridge, "is_batch", is_batch);
    request_shapes(planner, "pieces");
    request_limits(planner);
    request_begin_array(bridge, "shapes");
    FOR_EACH_OF(Input, input, planner->inputs) {
        Input grown = *input;
        const Type *other = input->other ? type_of(input->other) : type_unknown();
        for (int i = 0; i < MIN(input->rank, other->rank); i++) {
            Sym at_size = sym_substitute(other->sizes[i], freed->symbol, sym_int(size));
            if (at_size != other->sizes[i] && sym_as_int(at_size, NULL))
                grown.sizes[i] = at_size;
        }
        request_shape(planner, input, grown.sizes);
    }
    request_end_array(bridge);
    request_end_object(bridge);
}

static void add_row_trials(Planner *planner) {
    g_autoptr(GArray) all = find_freed(planner);
    use_usual_sizes(planner);
    FOR_EACH_OF(Freed, freed, all) {
        Range range = sizes_taken(graph_ranges(planner->graphs[1]), freed->symbol);
        /* An odd number of rows, unlike twice A's, does not let a stale size divide it. */
        int64_t more = MIN(freed->fixed == 1 ? 3 : freed->fixed + 1, range.max);
        bool is_batch = freed->leads || all->len == 1;
        if (more > freed->fixed)
            add_row_trial(planner, freed, more, is_batch);
        if (range.min < freed->fixed && is_batch)
            add_row_trial(planner, freed, range.min, is_batch);
    }
}

static void request_slot(Bridge *bridge, const Input *input) {
    const Type *type = type_of(input->value);
    request_begin_object(bridge, NULL);
    request_text(bridge, "name", input->value->name);
    request_text(bridge, "dtype", type_is_tensor(type) ? dtype_name(type->dtype) : NULL);
    request_bool(bridge, "needed",
                 type_is_tensor(type) || type->kind == TYPE_SEQUENCE ||
                     type->kind == TYPE_OPTIONAL);
    request_begin_array(bridge, "dims");
    for (int i = 0; i < input->rank; i++)
        request_text(bridge, NULL,
                     input->sizes[i]->kind == SYM_SYMBOL ? input->sizes[i]->name : NULL);
    request_end_array(bridge);
    request_begin_array(bridge, "bounds");
    for (int i = 0; i < input->rank; i++) {
        Range own = declared_sizes(input->value, i), other = declared_sizes(input->other, i);
        request_begin_array(bridge, NULL);
        request_int(bridge, NULL, MAX(own.min, other.min));
        request_int(bridge, NULL, MIN(own.max, other.max));
        request_end_array(bridge);
    }
    request_end_array(bridge);
    request_end_object(bridge);
}

void trials_plan(Bridge *bridge, const GArray *slots, Graph *const graphs[SIDE_COUNT],
                 GPtrArray *notes) {
    g_autoptr(GArray) inputs = g_array_new(FALSE, FALSE, sizeof(Input));
    g_autoptr(GArray) variables = g_array_new(FALSE, FALSE, sizeof(Variable));
    g_autoptr(GHashTable) planned = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Planner planner = {bridge, graphs, inputs, variables, planned, notes};
    request_begin_array(bridge, "slots");
    FOR_EACH_OF(Slot, slot, slots) {
        Input input = input_of(slot);
        g_array_append_val(inputs, input);
        request_slot(bridge, &input);
    }
    request_end_array(bridge);
    find_variables(&planner);
    request_begin_array(bridge, "trials");
    add_trials(&planner);
    request_end_array(bridge);
    request_begin_array(bridge, "row_trials");
    add_row_trials(&planner);
    request_end_array(bridge);
}
