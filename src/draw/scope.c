#include "draw/scope.h"

#include "analysis/outline.h"
#include "draw/label.h"
#include "draw/overview.h"

enum { MAX_NEIGHBOURS = 12 };

NodeSet *nodeset_new(void) {
    NodeSet *set = g_new(NodeSet, 1);
    *set = (NodeSet){g_ptr_array_new(), g_hash_table_new(NULL, NULL)};
    return set;
}

void nodeset_free(NodeSet *set) {
    g_ptr_array_unref(set->nodes);
    g_hash_table_unref(set->members);
    g_free(set);
}

bool nodeset_add(NodeSet *set, Node *node) {
    if (!g_hash_table_add(set->members, node))
        return false;
    g_ptr_array_add(set->nodes, node);
    return true;
}

const GPtrArray *nodeset_sorted(NodeSet *set) {
    nodes_sort(set->nodes);
    return set->nodes;
}

void scope_producers(const Node *node, bool focus, guint limit, GPtrArray *neighbours) {
    g_autoptr(GPtrArray) inputs = g_ptr_array_new();
    scene_collect_inputs(node, inputs);
    for (guint i = 0, added = 0; i < inputs->len && added < limit; i++) {
        const Value *value = inputs->pdata[i];
        if (!scene_inlines(value) &&
            ((focus && added == 0) || value->n_uses <= SCENE_SHARED_USERS)) {
            g_ptr_array_add(neighbours, value->producer);
            added++;
        }
    }
}

void scope_neighbours(const Node *node, bool focus, guint limit, GPtrArray *neighbours) {
    scope_producers(node, focus, limit, neighbours);
    guint added = 0;
    for (int i = 0; i < node->n_results && added < limit; i++) {
        if (!focus && node->results[i]->n_uses > SCENE_SHARED_USERS)
            continue;
        for (Use *use = node->results[i]->first_use; use && added < limit; use = use->next) {
            Node *user = node_within(use->node, node->graph);
            if (user)
                g_ptr_array_add(neighbours, user);
            added++;
        }
    }
}

static bool has_own_box(const Node *node) {
    const Value *result = node_result(node);
    return !result || !scene_inlines(result) || result->n_uses == 0;
}

static bool continues_fold(const Node *node, const Module *module) {
    return node && node->kind == NODE_OPERATOR &&
           (node->module ? module_is_within(node->module, module) : !node->operands);
}

static void add_bundle(NodeSet *set, Node *first, const Folding *folding) {
    for (Node *node = first; node && g_hash_table_lookup(folding->bundles, node) == first;
         node = node->next)
        if (!folding_module_of(folding, node) && has_own_box(node))
            nodeset_add(set, node);
}

/* Adds a node, with the rest of the closed module or the bundle that it is in. */
static void add_unit(NodeSet *set, Node *node, const Folding *folding) {
    nodeset_add(set, node);
    const Module *module = folding_module_of(folding, node);
    Node *bundle = folding->bundles ? g_hash_table_lookup(folding->bundles, node) : NULL;
    if (!module && bundle && bundle->live)
        add_bundle(set, bundle, folding);
    if (!module)
        return;
    for (Node *other = node->previous; continues_fold(other, module); other = other->previous)
        if (other->module && !nodeset_add(set, other))
            break;
    for (Node *other = node->next; continues_fold(other, module); other = other->next)
        if (other->module && !nodeset_add(set, other))
            break;
}

/* Returns false if it had to stop at `max_units`. */
static bool add_neighbourhood(NodeSet *set, const Scope *scope, guint max_units) {
    g_autoptr(GPtrArray) neighbours = g_ptr_array_new();
    g_autoptr(GHashTable) folds = g_hash_table_new(NULL, NULL);
    add_unit(set, scope->around, &scope->folding);
    guint n_units = 1, done = 0;
    for (int distance = 0; distance < scope->radius && done < set->nodes->len; distance++) {
        g_ptr_array_set_size(neighbours, 0);
        for (; done < set->nodes->len; done++)
            scope_neighbours(set->nodes->pdata[done], done == 0,
                             max_units ? MAX(MAX_NEIGHBOURS, max_units / 4) : G_MAXUINT,
                             neighbours);
        for (guint i = 0; i < neighbours->len; i++) {
            if (g_hash_table_contains(set->members, neighbours->pdata[i]))
                continue;
            const void *fold = folding_key_of(&scope->folding, neighbours->pdata[i]);
            bool is_new_box = !fold || g_hash_table_add(folds, (void *)fold);
            if (is_new_box && n_units++ == max_units)
                return false;
            add_unit(set, neighbours->pdata[i], &scope->folding);
        }
    }
    return true;
}

static Scene *neighbourhood_scene(const Scope *scope, guint max_boxes, char **note) {
    g_autoptr(NodeSet) set = nodeset_new();
    if (!add_neighbourhood(set, scope, max_boxes))
        *note = g_strdup_printf("only the nearest %u boxes are drawn", max_boxes);
    SceneStyle style = {.folding = scope->folding, .focus = scope->around};
    return scene_new(nodeset_sorted(set), &style);
}

static void add_graph(NodeSet *set, const Graph *graph, const SceneStyle *style) {
    FOR_EACH_NODE(node, graph) {
        const Module *module = outline_module_of(node);
        bool inside = !style->within || (module && module_is_within(module, style->within));
        bool open = style->run_length <= 1 && !folding_module_of(&style->folding, node);
        SceneStyle inner = *style;
        inner.within = inside ? NULL : style->within;
        for (int i = 0; (open || !inside) && i < node->n_bodies; i++)
            add_graph(set, node->bodies[i], &inner);
        if (inside && has_own_box(node))
            nodeset_add(set, node);
    }
}

/* What feeds a module, and the first few users of what it makes. */
static void add_surroundings(NodeSet *set) {
    g_autoptr(GPtrArray) inputs = g_ptr_array_new();
    for (guint i = 0, count = set->nodes->len; i < count; i++) {
        const Node *node = set->nodes->pdata[i];
        g_ptr_array_set_size(inputs, 0);
        scene_collect_inputs(node, inputs);
        for (guint j = 0; j < inputs->len; j++)
            if (!scene_inlines(inputs->pdata[j]))
                nodeset_add(set, ((Value *)inputs->pdata[j])->producer);
        for (int j = 0; j < node->n_results; j++) {
            guint added = 0;
            for (Use *use = node->results[j]->first_use; use && added < 3; use = use->next)
                added += nodeset_add(set, node_within(use->node, node->graph));
        }
    }
}

static NodeSet *nodes_in_scope(const Scope *scope, const SceneStyle *style) {
    NodeSet *set = nodeset_new();
    if (scope->graph)
        add_graph(set, scope->graph, style);
    for (guint i = 0; !scope->graph && i < scope->model->programs->len; i++)
        add_graph(set, model_program(scope->model, i)->graph, style);
    if (scope->module) {
        add_surroundings(set);
        nodeset_sorted(set);
    }
    return set;
}

static Scene *try_scene(const Scope *scope, const SceneStyle *style) {
    g_autoptr(NodeSet) set = nodes_in_scope(scope, style);
    return scene_new(set->nodes, style);
}

static Scene *folded_scene(const Scope *scope, SceneStyle style, char **note) {
    g_autoptr(NodeSet) set = nodes_in_scope(scope, &style);
    int deepest = 0, top = scope->module ? scope->module->depth : 0;
    for (guint i = 0; i < set->nodes->len; i++) {
        const Module *module = ((const Node *)set->nodes->pdata[i])->module;
        deepest = MAX(deepest, module ? module->depth : 0);
    }
    deepest = MIN(deepest, style.folding.depth ? style.folding.depth - 1 : top + 8);
    for (int depth = deepest; depth > top; depth--) {
        style.folding = (Folding){depth};
        Scene *scene = try_scene(scope, &style);
        if (scene) {
            *note = g_strdup_printf("too large to lay out in full: modules are folded at depth %d",
                                    depth - top);
            return scene;
        }
    }
    style.run_length = MAX(2, set->nodes->len / MAX(1, style.max_boxes / 4));
    *note = g_strdup_printf("too large to lay out in full: operators are folded %u to a box",
                            style.run_length);
    Scene *scene = try_scene(scope, &style);
    if (scene)
        return scene;
    /* Inputs and programs never fold. */
    g_free(*note);
    *note = g_strdup_printf("too large to lay out in full: only the last %u nodes are drawn",
                            style.max_boxes);
    g_ptr_array_remove_range(set->nodes, 0, set->nodes->len - style.max_boxes);
    return scene_new(set->nodes, &(SceneStyle){.within = scope->module});
}

/* For a model that is one delegate, that is the delegate's. */
static Graph *largest_graph(const Model *model) {
    g_autoptr(GPtrArray) graphs = model_graphs(model);
    Graph *largest = graphs->pdata[0];
    for (guint i = 1; i < graphs->len; i++)
        largest =
            ((Graph *)graphs->pdata[i])->n_nodes > largest->n_nodes ? graphs->pdata[i] : largest;
    return largest;
}

Scene *scope_scene(const Scope *scope, guint max_boxes, char **note) {
    *note = NULL;
    if (scope->abridgements) {
        Scene *scene = overview_scene(scope->around  ? scope->around->graph
                                      : scope->graph ? scope->graph
                                                     : largest_graph(scope->model),
                                      scope->abridgements);
        /* The terminal draws no frames. */
        for (guint i = 0; scope->around && i < scene->boxes->len; i++) {
            const Cluster *block =
                &g_array_index(scene->clusters, Cluster, scene_box(scene, i)->cluster);
            if (block->is_repeated)
                label_add(scene_box(scene, i), PART_NOTE, "%s", block->label);
        }
        if (scope->abridgements == OVERVIEW || !max_boxes || scene->boxes->len <= max_boxes)
            return scene;
        scene_free(scene);
    }
    if (scope->around)
        return neighbourhood_scene(scope, max_boxes, note);
    SceneStyle style = {.folding = scope->folding, .within = scope->module, .max_boxes = max_boxes};
    if (scope->module && style.folding.depth > 0)
        style.folding.depth += scope->module->depth;
    Scene *scene = try_scene(scope, &style);
    return scene ? scene : folded_scene(scope, style, note);
}

char *scope_title(const Scope *scope) {
    g_autofree char *file = g_path_get_basename(scope->model->path);
    if (scope->around && !scope->abridgements)
        return g_strdup_printf("%s, around %s", file, node_name(scope->around));
    if (!scope->module && !scope->graph)
        return g_steal_pointer(&file);
    g_autofree char *part =
        scope->module ? label_module(scope->module, NULL) : label_graph(scope->graph);
    return g_strdup_printf("%s, %s", file, part);
}
