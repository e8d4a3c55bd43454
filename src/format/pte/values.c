/* The runtime has a table of values that instructions overwrite. Here each write makes a new
 * version: v7, then v7_1. */
#include "format/pte/reader.h"
#include "ops/runtime.h"

#include <inttypes.h>

enum { NAME_SIZE = 40 };

Slot *values_slot(Method *method, int64_t index) {
    if (index >= 0 && index < method->n_slots)
        return &method->slots[index];
    flat_fault(method->flat, "%s refers to value %" PRId64 ", and has only %" PRIu32,
               method->graph->name, index, method->n_slots);
    return NULL;
}

FlatVector values_items(const Slot *slot) {
    if (slot->kind == EVALUE_TENSOR_LIST || slot->kind == EVALUE_OPTIONAL_TENSOR_LIST)
        return flat_vector(slot->table, ONLY_FIELD, 4);
    if (slot->kind == EVALUE_INT_LIST)
        return flat_vector(slot->table, ONLY_FIELD, 8);
    return (FlatVector){.flat = slot->table.flat};
}

void values_insert(Flat *flat, Node *node) {
    g_autoptr(GError) error = NULL;

    if (!edit_insert(node, NULL, &error))
        flat_fault(flat, "%s", error->message);
}

void values_give_up(Method *method, const char *what) {
    if (!method->record->mystery)
        method->record->mystery = what;
}

static const Type *tensor_type(FlatTable tensor) {
    const Type *type =
        pte_tensor_type(flat_int(tensor, TENSOR_DTYPE, 1), flat_vector(tensor, TENSOR_SIZES, 4),
                        flat_vector(tensor, TENSOR_ORDER, 1));
    FlatTable extra = flat_table(tensor, TENSOR_EXTRA);
    bool bounded = flat_uint(tensor, TENSOR_DYNAMISM, 1) != 0;
    char device[NAME_SIZE];

    if (!bounded && !flat_uint(extra, EXTRA_DEVICE, 1))
        return type;
    Type draft = *type;
    draft.bounded = bounded;
    if (flat_uint(extra, EXTRA_DEVICE, 1)) {
        g_snprintf(device, sizeof device, "cuda:%d", (int)flat_int(extra, EXTRA_DEVICE_INDEX, 1));
        draft.device = device;
    }
    return type_intern(&draft);
}

static const Type *slot_type(const Slot *slot) {
    switch (slot->kind) {
    case EVALUE_TENSOR:
        return tensor_type(slot->table);
    case EVALUE_INT:
        return type_scalar(TYPE_INT, NULL);
    case EVALUE_BOOL:
        return type_scalar(TYPE_BOOL, NULL);
    case EVALUE_DOUBLE:
        return type_scalar(TYPE_FLOAT, NULL);
    default:
        return type_unknown();
    }
}

const Placement *values_placement(Method *method, FlatTable allocation, uint64_t size) {
    if (!allocation.at)
        return NULL;
    uint64_t arena = flat_uint(allocation, ALLOCATION_ARENA, 4);
    if (arena >= (uint64_t)method->graph->program->n_arenas) {
        flat_fault(method->flat, "a tensor lies in arena %" PRIu64 ", which does not exist", arena);
        return NULL;
    }
    Placement *placement = MODEL_NEW(method->reader->model, Placement, 1);
    placement->arena = (int)arena;
    placement->offset = flat_uint(allocation, ALLOCATION_OFFSET_HIGH, 4) << 32 |
                        flat_uint(allocation, ALLOCATION_OFFSET_LOW, 4);
    placement->size = size;
    return placement;
}

static void load_tensor(Method *method, Slot *slot) {
    uint64_t size;

    if (!type_bytes(slot->type, NULL, &size)) {
        size = 0;
        values_give_up(method, "has a tensor of an unknown dtype");
    }
    if (flat_uint(slot->table, TENSOR_DYNAMISM, 1) >= DYNAMISM_UNBOUND)
        values_give_up(method, "has a tensor whose size has no bound");
    slot->placement = values_placement(method, flat_table(slot->table, TENSOR_ALLOCATION), size);
    slot->storage = data_of_tensor(method->reader, slot->table, slot->type);
}

static guint hash_bytes(const void *key) {
    const Slot *slot = key;

    if (!slot->placement)
        return g_direct_hash(slot->storage);
    return g_int64_hash(&slot->placement->offset) * 31 + g_int64_hash(&slot->placement->size);
}

static gboolean same_bytes(const void *a, const void *b) {
    const Slot *left = a, *right = b;
    const Placement *p = left->placement, *q = right->placement;

    if (left->type->dtype != right->type->dtype)
        return false;
    if (!p || !q)
        return !p && !q && left->storage == right->storage;
    return p->arena == q->arena && p->offset == q->offset && p->size == q->size;
}

void values_load(Method *method, FlatVector values) {
    g_autoptr(GHashTable) latest = g_hash_table_new(hash_bytes, same_bytes);

    method->n_slots = values.count;
    method->slots = g_new0(Slot, values.count + 1);
    method->record->slots = MODEL_NEW(method->reader->model, SlotRecord, values.count);
    for (uint32_t i = 0; i < values.count; i++) {
        FlatTable value = flat_table_item(values, i);
        Slot *slot = &method->slots[i];

        slot->kind = (EValueKind)flat_uint(value, UNION_TYPE, 1);
        slot->table = flat_table(value, UNION_TABLE);
        slot->type = slot_type(slot);
        if (slot->kind == EVALUE_TENSOR)
            load_tensor(method, slot);
        method->record->slots[i] = (SlotRecord){i, slot->type, slot->storage};
        if (slot->placement || slot->storage) {
            slot->twin = g_hash_table_lookup(latest, slot);
            g_hash_table_add(latest, slot);
        }
    }
}

static Value *add_version(Method *method, Node *node, Slot *slot) {
    char name[NAME_SIZE];
    int length = g_snprintf(name, sizeof name, "v%td", slot - method->slots);

    if (slot->versions)
        g_snprintf(name + length, sizeof name - (size_t)length, "_%d", slot->versions);
    slot->versions++;
    slot->current = node_add_result(node, name, slot->type);
    slot->current->placement = slot->placement;
    slot->current->origin = &method->record->slots[slot - method->slots];
    if (slot->kind >= EVALUE_INT_LIST)
        values_give_up(method, "takes or computes a whole list");
    return slot->current;
}

void values_write(Method *method, Node *node, int64_t index) {
    Slot *slot = values_slot(method, index);

    if (slot)
        add_version(method, node, slot);
}

static void add_placeholder(Method *method, Slot *slot, ValueKind kind) {
    Node *node = node_new(method->graph, NODE_PLACEHOLDER, "placeholder");
    Value *value = add_version(method, node, slot);

    value->kind = kind;
    if (slot->kind == EVALUE_TENSOR && kind != VALUE_INPUT) {
        FlatTable extra = flat_table(slot->table, TENSOR_EXTRA);
        const char *name = flat_string(extra, EXTRA_NAME);

        value->external = flat_uint(extra, EXTRA_IS_EXTERNAL, 1);
        value->target = *name ? model_copy_text(method->reader->model, name) : NULL;
        value->storage = slot->storage ? slot->storage
                                       : storage_absent(method->reader->model,
                                                        "the file gives it no first contents");
        method->record->slots[slot - method->slots].storage = value->storage;
    }
    values_insert(method->flat, node);
}

static void add_weight(Method *method, Slot *slot) {
    add_placeholder(method, slot,
                    slot->storage && !slot->placement ? VALUE_CONSTANT : VALUE_BUFFER);
}

void values_add_placeholders(Method *method, FlatVector inputs) {
    method->last_input = -1;

    for (uint32_t i = 0; i < inputs.count; i++) {
        Slot *slot = values_slot(method, flat_int_item(inputs, i));

        if (slot) {
            slot->is_input = true;
            method->last_input = MAX(method->last_input, slot - method->slots);
        }
    }
    for (uint32_t i = 0; i < method->n_slots; i++) {
        Slot *slot = &method->slots[i];

        if (!slot->storage || slot->is_input)
            continue;
        /* Equal weights are stored once too, but those are listed before the inputs. */
        if (i < method->last_input || !slot->twin ||
            (!slot->placement && slot->twin->type == slot->type))
            add_weight(method, slot);
    }
    for (uint32_t i = 0; i < inputs.count; i++) {
        Slot *slot = values_slot(method, flat_int_item(inputs, i));

        if (slot && !slot->current)
            add_placeholder(method, slot, VALUE_INPUT);
        else
            values_give_up(method, "lists an input twice");
    }
}

void values_add_leftovers(Method *method) {
    for (uint32_t i = 0; i < method->n_slots; i++)
        if (method->slots[i].kind == EVALUE_TENSOR && !method->slots[i].current)
            add_weight(method, &method->slots[i]);
}

/* The tensor whose bytes an unwritten one shows, or NULL. The emitter lists a view while its base
 * is alive, so no other tensor can have had those bytes in between. */
static Slot *find_base(const Method *method, const Slot *slot) {
    Slot *base = slot->twin;

    while (base && base->twin && !base->current && flat_check(method->flat, NULL)) {
        flat_spend(method->flat, 1);
        base = base->twin;
    }
    return base && base->base ? base->base : base;
}

bool values_awaits_write(const Method *method, const Slot *slot) {
    if (slot->kind != EVALUE_TENSOR || slot->current || slot->storage)
        return false;
    const Slot *base = find_base(method, slot);

    /* Memory is given to a new tensor only after the last reader of the old one. */
    return !base ||
           (base->current && base->current->n_uses && base->last_mention < method->position);
}

Value *values_predecessor(const Method *method, const Slot *slot) {
    const Slot *base = find_base(method, slot);

    return base ? base->current : NULL;
}

static void add_view(Method *method, Slot *slot, Slot *base) {
    Node *node = node_new(method->graph, NODE_OPERATOR, OP_PLANNED_VIEW);
    Arg sizes[MAX_RANK];

    if (!base->current)
        add_weight(method, base);
    int rank = MAX(slot->type->rank, 0);
    for (int i = 0; i < rank; i++)
        sizes[i] = arg_int(slot->type->sizes[i]->number);
    NamedArg args[] = {{.name = "self", .arg = arg_value(base->current)},
                       {.name = "size", .arg = arg_list(rank, sizes)}};
    node_set_args(node, G_N_ELEMENTS(args), args);
    add_version(method, node, slot);
    slot->base = base;
    values_insert(method->flat, node);
}

/* Planned memory that nothing writes, and that is no buffer: those are listed before the inputs. */
static bool is_scratch(const Method *method, const Slot *slot) {
    if (slot->current)
        return g_str_equal(slot->current->producer->op, OP_SCRATCH);
    return slot->placement && !slot->storage && method->last_input >= 0 &&
           slot - method->slots > method->last_input;
}

static void add_scratch(Method *method, Slot *slot) {
    Node *node = node_new(method->graph, NODE_OPERATOR, OP_SCRATCH);

    add_version(method, node, slot);
    values_insert(method->flat, node);
}

void values_prepare_target(Method *method, int64_t index) {
    Slot *slot = values_slot(method, index);

    if (!slot || slot->current || !is_scratch(method, slot))
        return;
    const Slot *base = find_base(method, slot);
    if (base && base->last_mention < method->position &&
        !(base->current && value_is_weight(base->current)))
        add_scratch(method, slot);
}

static void define_unwritten(Method *method, Slot *slot) {
    Slot *base = find_base(method, slot);
    if (base && !is_scratch(method, base)) {
        add_view(method, slot, base);
    } else if (is_scratch(method, slot)) {
        add_scratch(method, slot);
    } else {
        add_weight(method, slot);
    }
}

/* Anything but a list. */
static Arg read_single(Method *method, Slot *slot) {
    if (!slot->current && slot->kind == EVALUE_TENSOR)
        define_unwritten(method, slot);
    /* A loop's counter is read before the instruction that writes it. */
    if (!slot->current && slot->variable)
        add_placeholder(method, slot, VALUE_BUFFER);
    if (slot->current)
        return arg_value(slot->current);
    switch (slot->kind) {
    case EVALUE_INT:
        return arg_int(flat_int(slot->table, ONLY_FIELD, 8));
    case EVALUE_BOOL:
        return arg_bool(flat_uint(slot->table, ONLY_FIELD, 1));
    case EVALUE_DOUBLE:
        return arg_float(flat_real(slot->table, ONLY_FIELD, 8));
    case EVALUE_STRING:
        return arg_text(ARG_STRING, flat_string(slot->table, ONLY_FIELD));
    case EVALUE_NULL:
        return arg_none();
    default:
        flat_fault(method->flat, "value %td is of a kind that cannot stand there",
                   slot - method->slots);
        return arg_none();
    }
}

static Arg read_item(Method *method, const Slot *list, FlatVector items, uint32_t i) {
    if (list->kind == EVALUE_DOUBLE_LIST)
        return arg_float(flat_real_item(items, i));
    if (list->kind == EVALUE_BOOL_LIST)
        return arg_bool(flat_uint_item(items, i));
    int64_t index = flat_int_item(items, i);
    if (index == -1 && list->kind == EVALUE_OPTIONAL_TENSOR_LIST)
        return arg_none();
    Slot *slot = values_slot(method, index);
    return slot ? read_single(method, slot) : arg_none();
}

static Arg read_list(Method *method, const Slot *list, FlatVector items, ArgKind item_kind) {
    Arg *args = g_new0(Arg, items.count + 1);

    g_ptr_array_add(method->lists, args);
    for (uint32_t i = 0; i < items.count; i++)
        args[i] = read_item(method, list, items, i);
    Arg arg = arg_list((int)items.count, args);
    arg.list.item_kind = item_kind;
    return arg;
}

Arg values_read(Method *method, int64_t index) {
    Slot *slot = values_slot(method, index);

    if (!slot)
        return arg_none();
    if (slot->current)
        return arg_value(slot->current);
    switch (slot->kind) {
    case EVALUE_INT_LIST:
        return read_list(method, slot, values_items(slot), ARG_INT);
    case EVALUE_TENSOR_LIST:
    case EVALUE_OPTIONAL_TENSOR_LIST:
        return read_list(method, slot, values_items(slot), ARG_VALUE);
    case EVALUE_DOUBLE_LIST:
        return read_list(method, slot, flat_vector(slot->table, ONLY_FIELD, 8), ARG_FLOAT);
    case EVALUE_BOOL_LIST:
        return read_list(method, slot, flat_vector(slot->table, ONLY_FIELD, 1), ARG_BOOL);
    default:
        return read_single(method, slot);
    }
}
