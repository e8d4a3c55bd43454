#include "ir/edit.h"

#include "base/intern.h"
#include "ir/internal.h"
#include <string.h>

typedef struct {
    Node *node;
    Use **next_operand;
    GPtrArray *bodies;
} ArgCopier;

static void copy_arg(ArgCopier *copier, Arg *copy, const Arg *original) {
    Model *model = copier->node->graph->model;
    *copy = *original;
    if (copy->kind == ARG_VALUE) {
        copy->use = (Use){original->use.value, copier->node, &copy->use, &copy->use, NULL};
        *copier->next_operand = &copy->use;
        copier->next_operand = &copy->use.next_operand;
    } else if (copy->kind == ARG_LIST) {
        copy->list.items = MODEL_NEW(model, Arg, copy->list.count);
        for (int i = 0; i < copy->list.count; i++)
            copy_arg(copier, &copy->list.items[i], &original->list.items[i]);
    } else if (copy->kind == ARG_GRAPH) {
        if (!copier->bodies)
            copier->bodies =
                model_keep(model, g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref);
        g_ptr_array_add(copier->bodies, copy->graph);
        if (!copy->graph->owner && copy->graph->parent == copier->node->graph)
            copy->graph->owner = copier->node;
    } else if (arg_holds_text(copy)) {
        copy->text = model_intern(model, copy->text ? copy->text : "");
    }
}

static Edit args_edit(Node *node, int count, const NamedArg *args) {
    Model *model = node->graph->model;
    Edit edit = {EDIT_ARGS, node, .args = {count, .args = MODEL_NEW(model, NamedArg, count)}};
    ArgCopier copier = {node, &edit.args.operands, NULL};
    for (int i = 0; i < count; i++) {
        NamedArg *copy = &edit.args.args[i];
        *copy = args[i];
        copy->name = model_intern(model, args[i].name ? args[i].name : "");
        copy_arg(&copier, &copy->arg, &args[i].arg);
    }
    if (copier.bodies) {
        edit.args.n_bodies = (int)copier.bodies->len;
        edit.args.bodies = (Graph **)copier.bodies->pdata;
    }
    return edit;
}

void node_set_args(Node *node, int count, const NamedArg *args) {
    Edit edit = args_edit(node, count, args);
    if (node->linked)
        journal_apply(node->graph->model, edit);
    else
        replay_edit(&edit, 0);
}

void edit_set_args(Node *node, int count, const NamedArg *args) {
    journal_apply(node->graph->model, args_edit(node, count, args));
}

static NamedArg *args_with_room(const Node *node) {
    NamedArg *args = g_new0(NamedArg, node->n_args + 1);
    for (int i = 0; i < node->n_args; i++)
        args[i] = node->args[i];
    return args;
}

void edit_set_arg(Node *node, const char *name, Arg arg) {
    g_autofree NamedArg *args = args_with_room(node);
    int index = 0;
    while (index < node->n_args && strcmp(args[index].name, name) != 0)
        index++;
    if (index < node->n_args && arg_equal(&args[index].arg, &arg))
        return;
    args[index].name = name;
    args[index].arg = arg;
    edit_set_args(node, MAX(node->n_args, index + 1), args);
}

void edit_remove_arg(Node *node, int index) {
    g_autofree NamedArg *args = args_with_room(node);
    memmove(&args[index], &args[index + 1], sizeof *args * (node->n_args - index));
    edit_set_args(node, node->n_args - 1, args);
}

static Node *after_placeholders(const Graph *graph) {
    return graph->last_placeholder ? graph->last_placeholder->next : graph->first;
}

static bool names_are_free(const Node *node, GError **error) {
    g_autoptr(GHashTable) own =
        node->n_results > 1 ? g_hash_table_new(g_str_hash, g_str_equal) : NULL;
    for (int i = 0; i < node->n_results; i++) {
        const char *name = node->results[i]->name;
        if (*name &&
            (graph_find_value(node->graph, name) || (own && !g_hash_table_add(own, (char *)name))))
            return fail(error, "the name '%s' is defined twice", name);
    }
    return true;
}

bool edit_insert(Node *node, Node *before, GError **error) {
    Graph *graph = node->graph;
    if (!before)
        before = node->kind == NODE_PLACEHOLDER ? after_placeholders(graph) : graph->output;
    if (node->linked || !before->linked || before->graph != graph)
        return fail(error, "%s cannot go before %s, which is not in its graph", node_name(node),
                    node_name(before));
    if (!names_are_free(node, error))
        return false;
    journal_apply(graph->model, (Edit){EDIT_LINK, node, .place = {true, before}});
    return true;
}

static bool is_user_input(const Node *node) {
    return node && node->n_results > 0 && node->results[0]->kind == VALUE_INPUT;
}

Value *edit_add_placeholder(Graph *graph, ValueKind kind, const char *name, const Type *type,
                            Storage *storage, GError **error) {
    Node *node = node_new(graph, NODE_PLACEHOLDER, NULL), *before = after_placeholders(graph);
    Value *value = node_add_result(node, name, type);
    value->kind = kind;
    value->storage = storage;
    while (!graph->model->loading && value_is_weight(value) && is_user_input(before->previous))
        before = before->previous;
    return edit_insert(node, before, error) ? value : NULL;
}

void edit_erase(Node *node) {
    if (node->linked && node->kind != NODE_OUTPUT)
        journal_apply(node->graph->model, (Edit){EDIT_LINK, node, .place = {false}});
}

void edit_move(Node *node, Node *before) {
    if (node->linked && node->kind != NODE_OUTPUT && before->linked &&
        before->graph == node->graph && before != node && before != node->next)
        journal_apply(node->graph->model, (Edit){EDIT_MOVE, node, .place = {true, before}});
}

void edit_set_op(Node *node, const char *op) {
    if (!g_str_equal(node->op, op))
        journal_apply(node->graph->model, (Edit){EDIT_OP, node, .text = intern_text(op)});
}

void edit_set_use(Use *use, Value *value) {
    if (use->value != value)
        journal_apply(use->node->graph->model,
                      (Edit){EDIT_USE, use->node, .operand = {use, value, use}});
}

void edit_replace_uses(Value *old, Value *replacement) {
    for (Use *use = old->first_use, *next; use && old != replacement; use = next) {
        next = use->next;
        if (use->node != replacement->producer)
            edit_set_use(use, replacement);
    }
}

bool edit_rename(Value *value, const char *name, GError **error) {
    Node *node = value->producer;
    Model *model = node->graph->model;
    if (g_str_equal(value->name, name))
        return true;
    const Node *namesake = g_hash_table_lookup(node->graph->nodes_by_name, name);
    if (!*name || graph_find_value(node->graph, name) || (namesake && namesake != node))
        return fail(error, *name ? "the name '%s' is taken" : "a name cannot be empty%s", name);
    name = model_copy_text(model, name);
    if (g_strcmp0(node->name, value->name) == 0)
        journal_apply(model, (Edit){EDIT_NAME, node, .text = name});
    journal_apply(model, (Edit){EDIT_NAME, node, value, .text = name});
    return true;
}

void edit_set_type(Value *value, const Type *type, bool derived) {
    if (value->type != type || value->derived != derived)
        journal_apply(value->producer->graph->model,
                      (Edit){EDIT_TYPE, value->producer, value, .typing = {type, derived}});
}

void edit_set_storage(Value *value, Storage *storage) {
    if (value->storage != storage)
        journal_apply(value->producer->graph->model,
                      (Edit){EDIT_STORAGE, value->producer, value, .storage = storage});
}

void edit_set_placement(Value *value, const Placement *placement) {
    Model *model = value->producer->graph->model;
    const Placement *old = value->placement;
    if (old && placement ? old->arena == placement->arena && old->offset == placement->offset &&
                               old->size == placement->size
                         : old == placement)
        return;
    Placement *copy = placement ? MODEL_NEW(model, Placement, 1) : NULL;
    if (copy)
        *copy = *placement;
    journal_apply(model,
                  (Edit){EDIT_PLACEMENT, value->producer, value, .home = {copy, value->external}});
}

void edit_set_external(Value *value, bool external) {
    if (value->external != external)
        journal_apply(value->producer->graph->model, (Edit){EDIT_PLACEMENT, value->producer, value,
                                                            .home = {value->placement, external}});
}

void edit_set_instruction(Node *node, const char *instruction) {
    Model *model = node->graph->model;
    if (g_strcmp0(node->instruction, instruction) != 0)
        journal_apply(model,
                      (Edit){EDIT_INSTRUCTION, node, .text = model_copy_text(model, instruction)});
}

/* One that changes nothing yet. */
static Edit program_edit(Program *program) {
    return (Edit){EDIT_PROGRAM, .whole = {program, program->graph->name, program->arena_sizes,
                                          program->n_arenas, program->delegate_data, true}};
}

void edit_set_arena(Program *program, int arena, uint64_t size) {
    if (arena < program->n_arenas && program->arena_sizes[arena] == size)
        return;
    Edit edit = program_edit(program);
    edit.whole.n_arenas = MAX(program->n_arenas, arena + 1);
    uint64_t *sizes = MODEL_NEW(program->model, uint64_t, edit.whole.n_arenas);
    for (int i = 0; i < program->n_arenas; i++)
        sizes[i] = program->arena_sizes[i];
    sizes[arena] = size;
    edit.whole.arena_sizes = sizes;
    journal_apply(program->model, edit);
}

void edit_set_delegate_data(Program *program, DataHome home) {
    Edit edit = program_edit(program);
    edit.whole.delegate_data = home;
    if (program->delegate_data != home)
        journal_apply(program->model, edit);
}

bool edit_rename_program(Program *program, const char *name, GError **error) {
    Model *model = program->model;
    if (g_str_equal(program->graph->name, name))
        return true;
    if (!*name)
        return fail(error, "a name cannot be empty");
    for (guint i = 0; i < model->programs->len; i++)
        if (g_str_equal(model_program(model, i)->graph->name, name))
            return fail(error, "the name '%s' is taken", name);
    Edit edit = program_edit(program);
    edit.whole.name = model_copy_text(model, name);
    journal_apply(model, edit);
    return true;
}

bool edit_drop_program(Program *program, GError **error) {
    if (program->model->programs->len == 1)
        return fail(error, "%s is all that the file holds", program->graph->name);
    Edit edit = program_edit(program);
    edit.whole.listed = false;
    journal_apply(program->model, edit);
    return true;
}

void edit_set_range(Program *program, Sym key, const Range *range) {
    const Range *old = ranges_find(program->ranges, key);
    bool same = old && range ? old->min == range->min && old->max == range->max &&
                                   old->has_example == range->has_example &&
                                   (!old->has_example || old->example == range->example)
                             : old == range;
    if (!same)
        journal_apply(program->model, (Edit){EDIT_RANGE, .symbol = {program, key, range}});
}

void edit_set_guards(Program *program, int count, const char *const *guards,
                     const Sym *conditions) {
    const char **texts = MODEL_NEW(program->model, const char *, count + 1);
    Sym *copies = MODEL_NEW(program->model, Sym, count);
    for (int i = 0; i < count; i++) {
        texts[i] = model_copy_text(program->model, guards[i]);
        copies[i] = conditions ? conditions[i] : NULL;
    }
    journal_apply(program->model, (Edit){EDIT_GUARDS, .guards = {program, texts, copies}});
}
