/* Carries out one Edit, in either direction. Taking edits back in reverse restores everything,
 * down to the order of each list of uses. */
#include "ir/internal.h"

#define SWAP(type, a, b)                                                                           \
    do {                                                                                           \
        type kept = (a);                                                                           \
        (a) = (b);                                                                                 \
        (b) = kept;                                                                                \
    } while (0)

/* A use that is in no list is its own `next`, and its `previous` remembers its place.
 * One that never had a place, or whose place is gone, goes last. */
static void link_use(Use *use) {
    Value *value = use->value;
    Use *after = use->previous;
    if (after && (after->next == after || after->value != value))
        after = value->last_use;
    Use **forward = after ? &after->next : &value->first_use;
    use->previous = after;
    use->next = *forward;
    *(use->next ? &use->next->previous : &value->last_use) = use;
    *forward = use;
    value->n_uses++;
}

static void unlink_use(Use *use) {
    Value *value = use->value;
    *(use->previous ? &use->previous->next : &value->first_use) = use->next;
    *(use->next ? &use->next->previous : &value->last_use) = use->previous;
    use->next = use;
    value->n_uses--;
}

static void link_operands(Node *node) {
    FOR_EACH_OPERAND(use, node)
        link_use(use);
}

static Use *reverse_operands(Use *use) {
    Use *reversed = NULL;
    while (use) {
        Use *rest = use->next_operand;
        use->next_operand = reversed;
        reversed = use;
        use = rest;
    }
    return reversed;
}

/* Last first, so that each remembers a place that is there again when it returns. */
static void unlink_operands(Node *node) {
    node->operands = reverse_operands(node->operands);
    FOR_EACH_OPERAND(use, node)
        unlink_use(use);
    node->operands = reverse_operands(node->operands);
}

static void wake_node(Node *node);
static void retire_node(Node *node);

/* A body that belongs to another node is left alone: the verifier reports it. */
static void wake_body(const Node *owner, Graph *body) {
    if (body->owner != owner || body->live)
        return;
    body->live = true;
    FOR_EACH_NODE(node, body)
        wake_node(node);
}

static void retire_body(const Node *owner, Graph *body) {
    if (body->owner != owner || !body->live)
        return;
    for (Node *node = body->output; node; node = node->previous)
        retire_node(node);
    body->live = false;
}

static void wake_node(Node *node) {
    node->live = true;
    names_count_in_body(node, 1);
    link_operands(node);
    for (int i = 0; i < node->n_bodies; i++)
        wake_body(node, node->bodies[i]);
}

static void retire_node(Node *node) {
    for (int i = node->n_bodies - 1; i >= 0; i--)
        retire_body(node, node->bodies[i]);
    unlink_operands(node);
    names_count_in_body(node, -1);
    node->live = false;
}

static void swap_link(Edit *edit) {
    Node *node = edit->node;
    if (edit->place.linked) {
        list_link(node, edit->place.before);
        names_add(node);
        if (node->graph->live)
            wake_node(node);
    } else {
        if (node->live)
            retire_node(node);
        names_remove(node);
        edit->place.before = node->next;
        list_unlink(node);
    }
    edit->place.linked = !edit->place.linked;
}

static void swap_place(Edit *edit) {
    Node *before = edit->place.before;
    edit->place.before = edit->node->next;
    list_unlink(edit->node);
    list_link(edit->node, before);
}

static bool has_body(const ArgSet *set, const Graph *body) {
    for (int i = 0; i < set->n_bodies; i++)
        if (set->bodies[i] == body)
            return true;
    return false;
}

static void swap_args(Node *node, ArgSet *other) {
    if (node->live) {
        for (int i = node->n_bodies - 1; i >= 0; i--)
            if (!has_body(other, node->bodies[i]))
                retire_body(node, node->bodies[i]);
        unlink_operands(node);
    }
    if (node->linked)
        node->graph->n_owners += (other->n_bodies > 0) - (node->n_bodies > 0);
    SWAP(int, node->n_args, other->n_args);
    SWAP(int, node->n_bodies, other->n_bodies);
    SWAP(NamedArg *, node->args, other->args);
    SWAP(Use *, node->operands, other->operands);
    SWAP(Graph **, node->bodies, other->bodies);
    if (node->live) {
        link_operands(node);
        for (int i = 0; i < node->n_bodies; i++)
            wake_body(node, node->bodies[i]);
    }
}

static void swap_use(Edit *edit) {
    Use *use = edit->operand.use;
    bool linked = use->next != use;
    if (linked)
        unlink_use(use);
    SWAP(Value *, use->value, edit->operand.value);
    SWAP(Use *, use->previous, edit->operand.previous);
    if (linked)
        link_use(use);
}

static void swap_name(Edit *edit) {
    Node *node = edit->node;
    if (node->live)
        names_count_in_body(node, -1);
    if (node->linked)
        names_remove(node);
    SWAP(const char *, *(edit->value ? &edit->value->name : &node->name), edit->text);
    if (node->linked)
        names_add(node);
    if (node->live)
        names_count_in_body(node, 1);
}

static void swap_range(Edit *edit) {
    Program *program = edit->symbol.program;
    const Range *current = ranges_find(program->ranges, edit->symbol.key);
    Range *kept = current ? MODEL_NEW(program->model, Range, 1) : NULL;
    if (kept)
        *kept = *current;
    ranges_set(program->ranges, edit->symbol.key, edit->symbol.range);
    edit->symbol.range = kept;
}

/* A program that is out of the list keeps its index, which is where it returns. */
static void list_program(Program *program, bool listed) {
    GPtrArray *programs = program->model->programs;
    Graph *graph = program->graph;
    if (listed) {
        g_ptr_array_insert(programs, program->index, program);
        wake_body(NULL, graph);
    } else {
        g_ptr_array_remove_index(programs, (guint)program->index);
        retire_body(NULL, graph);
    }
    for (guint i = 0; i < programs->len; i++)
        ((Program *)programs->pdata[i])->index = (int)i;
}

static void swap_program(Edit *edit) {
    Program *program = edit->whole.program;
    DataHome home = program->delegate_data;
    program->delegate_data = edit->whole.delegate_data;
    edit->whole.delegate_data = home;
    SWAP(const char *, program->graph->name, edit->whole.name);
    SWAP(const uint64_t *, program->arena_sizes, edit->whole.arena_sizes);
    SWAP(int, program->n_arenas, edit->whole.n_arenas);
    if (edit->whole.listed != program->graph->live) {
        list_program(program, edit->whole.listed);
        edit->whole.listed = !edit->whole.listed;
    }
}

static void count_in_owners(const Graph *graph, int direction) {
    for (; graph->live && graph->owner; graph = graph->owner->graph)
        graph->owner->edits += direction;
}

static void count_in_node(Node *node, int direction) {
    node->edits += direction;
    count_in_owners(node->graph, direction);
}

/* Keeps Node.edits and Value.edits, by which writers copy what is untouched. */
static void count_edit(const Edit *edit, int direction) {
    if (!edit->node)
        return;
    edit->node->graph->program->edits += direction;
    if (edit->kind == EDIT_PLACEMENT || edit->kind == EDIT_INSTRUCTION)
        return;
    if (edit->value)
        edit->value->edits += direction;
    if (edit->kind == EDIT_LINK || edit->kind == EDIT_MOVE || edit->kind == EDIT_TYPE)
        count_in_owners(edit->node->graph, direction);
    else
        count_in_node(edit->node, direction);
    if (edit->kind == EDIT_NAME && edit->value)
        FOR_EACH_USE(use, edit->value)
            count_in_node(use->node, direction);
}

void replay_edit(Edit *edit, int direction) {
    switch (edit->kind) {
    case EDIT_LINK:
        swap_link(edit);
        break;
    case EDIT_MOVE:
        swap_place(edit);
        break;
    case EDIT_OP:
        SWAP(const char *, edit->node->op, edit->text);
        break;
    case EDIT_ARGS:
        swap_args(edit->node, &edit->args);
        break;
    case EDIT_USE:
        swap_use(edit);
        break;
    case EDIT_NAME:
        swap_name(edit);
        break;
    case EDIT_TYPE:
        SWAP(const Type *, edit->value->type, edit->typing.type);
        SWAP(bool, edit->value->derived, edit->typing.derived);
        break;
    case EDIT_STORAGE:
        SWAP(Storage *, edit->value->storage, edit->storage);
        break;
    case EDIT_PLACEMENT:
        SWAP(const Placement *, edit->value->placement, edit->home.placement);
        SWAP(bool, edit->value->external, edit->home.external);
        break;
    case EDIT_INSTRUCTION:
        SWAP(const char *, edit->node->instruction, edit->text);
        break;
    case EDIT_PROGRAM:
        swap_program(edit);
        break;
    case EDIT_RANGE:
        swap_range(edit);
        break;
    case EDIT_GUARDS:
        SWAP(const char *const *, edit->guards.program->guards, edit->guards.texts);
        SWAP(const Sym *, edit->guards.program->guard_conditions, edit->guards.conditions);
        break;
    }
    if (direction != 0)
        count_edit(edit, direction);
}
