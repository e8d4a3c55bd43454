/* The diff of a step, from its edits, at a cost that follows their number. */
#include "analysis/diff/diff.h"

typedef struct {
    const char *name;
    const Type *type;
    const Storage *storage;
    const Placement *placement;
    bool external;
} ResultState;

/* What a modified node was on one side. Arguments are text, as an edit rewires them in place. */
typedef struct {
    const char *op;
    GPtrArray *arg_names, *arg_texts;
    Aspect *arg_aspects;
    ResultState *results;
} NodeState;

typedef struct {
    bool exists;
    Range range;
} RangeState;

typedef struct {
    NodeState *nodes;
    GArray *ranges;
    GPtrArray *guards;
    GPtrArray *programs; /* each one's name with its arenas, as text */
} State;

static NodeState record_node(const Node *node) {
    NodeState state = {node->op, g_ptr_array_new_with_free_func(g_free),
                       g_ptr_array_new_with_free_func(g_free), g_new(Aspect, node->n_args + 1),
                       g_new0(ResultState, node->n_results + 1)};
    for (int i = 0; i < node->n_args; i++) {
        const NamedArg *arg = &node->args[i];
        GString *text = g_string_new(NULL);
        arg_append(text, &arg->arg);
        state.arg_aspects[i] = aspect_of_arg(&arg->arg);
        g_ptr_array_add(state.arg_texts, g_string_free(text, FALSE));
        g_ptr_array_add(state.arg_names, arg->name && *arg->name ? g_strdup(arg->name)
                                                                 : g_strdup_printf("output %d", i));
    }
    for (int i = 0; i < node->n_results; i++) {
        const Value *value = node->results[i];
        state.results[i] = (ResultState){value->name, type_shown(value->type), value->storage,
                                         value->placement, value->external};
    }
    return state;
}

static const Edit *edit_at(const Diff *diff, guint index) {
    return &g_array_index(diff->step->edits, Edit, index);
}

/* One edit for each range that changed. */
static GPtrArray *range_edits(const Diff *diff) {
    GPtrArray *edits = g_ptr_array_new();
    g_autoptr(GHashTable) programs = g_hash_table_new(NULL, NULL);
    for (guint i = diff->first_edit; i < diff->end_edit; i++) {
        const Edit *edit = edit_at(diff, i);
        if (edit->kind != EDIT_RANGE ||
            g_hash_table_lookup(programs, edit->symbol.key) == edit->symbol.program)
            continue;
        g_hash_table_insert(programs, (void *)edit->symbol.key, edit->symbol.program);
        g_ptr_array_add(edits, (void *)edit);
    }
    return edits;
}

static char *describe_program(const Program *program) {
    GString *text = g_string_new(program->graph->name);
    for (int id = 1; id < program->n_arenas; id++)
        g_string_append_printf(text, ", arena of %" G_GUINT64_FORMAT " bytes",
                               program->arena_sizes[id]);
    return g_string_free(text, FALSE);
}

static char *describe_home(const ResultState *result) {
    const Placement *place = result->placement;
    return place ? g_strdup_printf("arena %d at %" G_GUINT64_FORMAT, place->arena, place->offset)
                 : g_strdup(result->external ? "data file" : "no arena");
}

static State record(const Diff *diff, Side side, const GPtrArray *nodes, const GPtrArray *ranges) {
    State state = {g_new(NodeState, nodes->len + 1), g_array_new(FALSE, FALSE, sizeof(RangeState)),
                   g_ptr_array_new(), g_ptr_array_new_with_free_func(g_free)};
    diff_enter(diff, side);
    for (guint i = 0; i < diff->models[side]->programs->len; i++)
        g_ptr_array_add(state.programs, describe_program(model_program(diff->models[side], i)));
    for (guint i = 0; i < nodes->len; i++)
        state.nodes[i] = record_node(nodes->pdata[i]);
    for (guint i = 0; i < ranges->len; i++) {
        const Edit *edit = ranges->pdata[i];
        const Range *range = ranges_find(edit->symbol.program->ranges, edit->symbol.key);
        RangeState kept = {range != NULL, range ? *range : (Range){0}};
        g_array_append_val(state.ranges, kept);
    }
    for (guint i = 0; i < diff->models[side]->programs->len; i++)
        for (const char *const *guard = model_program(diff->models[side], i)->guards;
             guard && *guard; guard++)
            g_ptr_array_add(state.guards, (void *)*guard);
    diff_leave(diff, side);
    return state;
}

static void state_clear(State *state, guint n_nodes) {
    for (guint i = 0; i < n_nodes; i++) {
        g_ptr_array_unref(state->nodes[i].arg_names);
        g_ptr_array_unref(state->nodes[i].arg_texts);
        g_free(state->nodes[i].arg_aspects);
        g_free(state->nodes[i].results);
    }
    g_free(state->nodes);
    g_array_unref(state->ranges);
    g_ptr_array_unref(state->guards);
    g_ptr_array_unref(state->programs);
}

static void compare_args(GPtrArray *differences, const NodeState *before, const NodeState *after) {
    g_autoptr(GHashTable) unseen = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < before->arg_names->len; i++)
        g_hash_table_insert(unseen, before->arg_names->pdata[i], before->arg_texts->pdata[i]);
    for (guint i = 0; i < after->arg_names->len; i++) {
        const char *name = after->arg_names->pdata[i], *text = after->arg_texts->pdata[i];
        const char *old = g_hash_table_lookup(unseen, name);
        if (g_strcmp0(old, text) != 0)
            differences_add(differences, after->arg_aspects[i], name, old, text);
        g_hash_table_remove(unseen, name);
    }
    for (guint i = 0; i < before->arg_names->len; i++)
        if (g_hash_table_contains(unseen, before->arg_names->pdata[i]))
            differences_add(differences, before->arg_aspects[i], before->arg_names->pdata[i],
                            before->arg_texts->pdata[i], NULL);
}

static GPtrArray *compare_node(const Node *node, const NodeState *before, const NodeState *after) {
    GPtrArray *differences = differences_new();
    if (before->op != after->op)
        differences_add(differences, ASPECT_OPERATOR, "operator", before->op, after->op);
    const Ranges *ranges[] = {graph_ranges(node->graph), graph_ranges(node->graph)};
    for (int i = 0; i < node->n_results; i++) {
        const ResultState *old = &before->results[i], *new = &after->results[i];
        const Type *types[] = {old->type, new->type};
        if (strcmp(old->name, new->name) != 0)
            differences_add(differences, ASPECT_NAME, "name", old->name, new->name);
        differences_add_types(differences, node->n_results > 1 ? new->name : NULL, types, ranges,
                              new->type);
        if (old->placement != new->placement || old->external != new->external) {
            g_autofree char *from = describe_home(old), *to = describe_home(new);
            g_autofree char *label =
                node->n_results > 1 ? g_strconcat(new->name, " memory", NULL) : g_strdup("memory");
            if (strcmp(from, to) != 0)
                differences_add(differences, ASPECT_PLACE, label, from, to);
        }
        if (old->storage != new->storage)
            differences_add(differences, ASPECT_VALUES, "data rewritten", NULL, NULL);
    }
    compare_args(differences, before, after);
    return differences;
}

static void compare_texts(Diff *diff, Aspect aspect, const char *label, GPtrArray *const *texts) {
    for (Side side = 0; side < SIDE_COUNT; side++)
        for (guint i = 0; i < texts[side]->len; i++) {
            const char *text = texts[side]->pdata[i];
            if (!g_ptr_array_find_with_equal_func(texts[!side], text, g_str_equal, NULL))
                differences_add(diff->general, aspect, label, side == SIDE_BEFORE ? text : NULL,
                                side == SIDE_AFTER ? text : NULL);
        }
}

static void compare_symbols(Diff *diff, const State *states, const GPtrArray *ranges) {
    for (guint i = 0; i < ranges->len; i++) {
        const RangeState *old = &g_array_index(states[SIDE_BEFORE].ranges, RangeState, i);
        const RangeState *new = &g_array_index(states[SIDE_AFTER].ranges, RangeState, i);
        g_autofree char *name = sym_to_string(((const Edit *)ranges->pdata[i])->symbol.key);
        differences_add_ranges(diff->general, name, old->exists ? &old->range : NULL,
                               new->exists ? &new->range : NULL);
    }
    compare_texts(diff, ASPECT_GUARD, "guard", (GPtrArray *[]){states[0].guards, states[1].guards});
    compare_texts(diff, ASPECT_PROGRAM, "method",
                  (GPtrArray *[]){states[0].programs, states[1].programs});
}

static GHashTable *moved_nodes(const Diff *diff) {
    GHashTable *moved = g_hash_table_new(NULL, NULL);
    for (guint i = diff->first_edit; i < diff->end_edit; i++)
        if (edit_at(diff, i)->kind == EDIT_MOVE)
            g_hash_table_add(moved, edit_at(diff, i)->node);
    return moved;
}

static void add_modified(Diff *diff, const GPtrArray *nodes) {
    g_autoptr(GPtrArray) ranges = range_edits(diff);
    g_autoptr(GHashTable) moved = moved_nodes(diff);
    State states[] = {record(diff, SIDE_BEFORE, nodes, ranges),
                      record(diff, SIDE_AFTER, nodes, ranges)};
    for (guint i = 0; i < nodes->len; i++) {
        Node *node = nodes->pdata[i];
        GPtrArray *differences =
            compare_node(node, &states[SIDE_BEFORE].nodes[i], &states[SIDE_AFTER].nodes[i]);
        if (g_hash_table_contains(moved, node))
            differences_add(differences, ASPECT_PLACE, "moved", NULL, NULL);
        diff_add_entry(diff, node, node, differences);
    }
    compare_symbols(diff, states, ranges);
    for (Side side = 0; side < SIDE_COUNT; side++)
        state_clear(&states[side], nodes->len);
}

Diff *diff_step(Model *model, const Step *step, const RewriteSpan *span) {
    Diff *diff = diff_new(model, model);
    if (!step)
        return diff;
    diff->step = step;
    diff->first_edit = span ? span->first : 0;
    diff->end_edit = span ? span->end : step->edits->len;

    diff_enter(diff, SIDE_AFTER);
    g_autoptr(Changes) changes = changes_new(step->edits, diff->first_edit, diff->end_edit);
    diff_leave(diff, SIDE_AFTER);
    for (guint i = 0; i < changes->removed->len; i++)
        diff_add_entry(diff, changes->removed->pdata[i], NULL, NULL);
    for (guint i = 0; i < changes->added->len; i++)
        diff_add_entry(diff, NULL, changes->added->pdata[i], NULL);
    add_modified(diff, changes->modified);
    return diff;
}
