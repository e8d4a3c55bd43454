#include "draw/scene.h"

#include "analysis/outline.h"
#include "draw/label.h"

enum {
    MAX_INLINE_OPERANDS = 6,
    MAX_CAPTURE_SEARCH = 2000, /* nodes of a closed body */
    MAX_CLUSTER_DEPTH = 16,
};

/* What is kept of a box while the scene is built. */
typedef struct {
    const Node *first;
    guint place; /* never falls along an edge */
    bool has_sources, has_users;
    guint n_nodes, n_inline;
    uint64_t weight_bytes;
    const Reading *worst;
} Draft;

/* How a value is used in the scene. */
typedef struct {
    guint n_boxes, n_uses;
} Reach;

typedef struct {
    const Value *value;
    int from; /* -1 unless its producer was placed earlier, which rules out cycles */
    guint to;
} Link;

typedef struct {
    Scene *scene;
    const SceneStyle *style;
    GArray *drafts, *links;
    GPtrArray *inputs;     /* of the node in hand */
    GHashTable *last_fold; /* module, or graph for runs, to its latest box */
    GHashTable *reaches;
    GHashTable *seen_links, *edges_by_ends;
    GHashTable *clusters; /* (parent, module or graph) to index */
} Builder;

Box *scene_box(const Scene *scene, guint index) {
    return &g_array_index(scene->boxes, Box, index);
}

Edge *scene_edge(const Scene *scene, guint index) {
    return &g_array_index(scene->edges, Edge, index);
}

/* Tables hold an index plus one, so that a missing key gives -1. */
static int find_index(GHashTable *table, const void *key) {
    return GPOINTER_TO_INT(g_hash_table_lookup(table, key)) - 1;
}

static void set_index(GHashTable *table, const void *key, guint index) {
    g_hash_table_insert(table, (void *)key, GUINT_TO_POINTER(index + 1));
}

typedef struct {
    uintptr_t a, b;
} Pair;

static guint pair_hash(const void *key) {
    const Pair *pair = key;
    return (guint)(pair->a * 2654435761U + pair->b * 40503U);
}

static gboolean pair_equal(const void *a, const void *b) {
    return memcmp(a, b, sizeof(Pair)) == 0;
}

static GHashTable *pair_table_new(void) {
    return g_hash_table_new_full(pair_hash, pair_equal, g_free, NULL);
}

int scene_find(const Scene *scene, const Node *node) {
    return find_index(scene->boxes_by_node, node);
}

bool scene_inlines(const Value *value) {
    return value_is_weight(value) ||
           (value->storage && value->producer->kind == NODE_OPERATOR && !value->producer->operands);
}

static void collect_operands(const Node *node, int depth, GPtrArray *values, int *budget) {
    FOR_EACH_OPERAND(use, node)
        if (use->value->producer->graph->depth <= depth)
            g_ptr_array_add(values, use->value);
    for (int i = 0; i < node->n_bodies; i++)
        for (Node *inner = node->bodies[i]->first; inner && *budget > 0; inner = inner->next) {
            --*budget;
            collect_operands(inner, depth, values, budget);
        }
}

void scene_collect_inputs(const Node *node, GPtrArray *values) {
    int budget = MAX_CAPTURE_SEARCH;
    collect_operands(node, node->graph->depth, values, &budget);
}

const Module *folding_module_of(const Folding *folding, const Node *node) {
    const Module *outermost = NULL;
    const Node *owner = node->graph->owner;
    for (const Module *module = outline_module_of(node); module; module = module->parent) {
        if (owner && owner->module && module_is_within(owner->module, module))
            break;
        bool closed = folding->depth > 0 && module->depth >= folding->depth;
        if (closed != (folding->toggled && g_hash_table_contains(folding->toggled, module)))
            outermost = module;
    }
    return outermost;
}

const void *folding_key_of(const Folding *folding, const Node *node) {
    const Module *module = folding_module_of(folding, node);
    return module || !folding->bundles ? module : g_hash_table_lookup(folding->bundles, node);
}

static Draft *draft_at(const Builder *builder, guint index) {
    return &g_array_index(builder->drafts, Draft, index);
}

static bool is_outside(const Builder *builder, const Node *node) {
    const Module *within = builder->style->within;
    if (!within)
        return false;
    for (; node; node = node->graph->owner)
        if (outline_module_of(node) && module_is_within(outline_module_of(node), within))
            return false;
    return true;
}

static bool shows_bodies(const Builder *builder, const Node *node) {
    return node->n_bodies > 0 && scene_find(builder->scene, node->bodies[0]->output) >= 0;
}

static void gather_inputs(Builder *builder, const Node *node) {
    g_ptr_array_set_size(builder->inputs, 0);
    if (!shows_bodies(builder, node)) {
        scene_collect_inputs(node, builder->inputs);
        return;
    }
    FOR_EACH_OPERAND(use, node)
        g_ptr_array_add(builder->inputs, use->value);
}

static int source_of_input(const Builder *builder, guint index) {
    return scene_find(builder->scene, ((const Value *)builder->inputs->pdata[index])->producer);
}

/* False if the node in hand may depend on the fold by way of another box, as when a module is
 * called twice: joining would close a cycle. */
static bool can_join(const Builder *builder, int fold) {
    const Draft *draft = draft_at(builder, fold);
    if (builder->style->run_length > 1 && draft->n_nodes >= builder->style->run_length)
        return false;
    for (guint i = 0; draft->has_users && i < builder->inputs->len; i++) {
        int source = source_of_input(builder, i);
        if (source >= 0 && source != fold && draft_at(builder, source)->has_sources &&
            draft_at(builder, source)->place >= draft->place)
            return false;
    }
    return true;
}

static const DiffEntry *mark_of(const Builder *builder, const Node *node) {
    return builder->style->diff ? diff_entry_of(builder->style->diff, node) : NULL;
}

/* What the node's box has in common with other nodes, or NULL if it is alone in it. */
static const void *fold_key(const Builder *builder, const Node *node) {
    if (node->kind != NODE_OPERATOR || is_outside(builder, node))
        return NULL;
    if (builder->style->run_length > 1)
        return node->graph;
    return folding_key_of(&builder->style->folding, node);
}

static guint add_box(Builder *builder, const Node *node) {
    Box box = {.parts = g_array_new(FALSE, FALSE, sizeof(Part)), .cluster = -1};
    Draft draft = {.first = node};
    g_array_append_val(builder->scene->boxes, box);
    g_array_append_val(builder->drafts, draft);
    return builder->drafts->len - 1;
}

static void link_input(Builder *builder, const Value *value, guint to) {
    Reach *reach = g_hash_table_lookup(builder->reaches, value);
    if (!reach) {
        reach = g_new0(Reach, 1);
        g_hash_table_insert(builder->reaches, (void *)value, reach);
    }
    reach->n_uses++;
    int from = scene_find(builder->scene, value->producer);
    Pair pair = {value->id, to};
    if (from == (int)to || !g_hash_table_add(builder->seen_links, g_memdup2(&pair, sizeof pair)))
        return;
    reach->n_boxes++;
    Link link = {value, from, to};
    g_array_append_val(builder->links, link);
    if (from < 0)
        return;
    Draft *source = draft_at(builder, from);
    source->has_users = true;
    if (!source->has_sources)
        source->place = 0;
    draft_at(builder, to)->has_sources = true;
}

static void place_node(Builder *builder, Node *node, guint position) {
    gather_inputs(builder, node);
    const void *key = fold_key(builder, node);
    int index = key ? find_index(builder->last_fold, key) : -1;
    if (index < 0 || draft_at(builder, index)->first->graph != node->graph ||
        !can_join(builder, index))
        index = (int)add_box(builder, node);
    if (key)
        set_index(builder->last_fold, key, index);
    set_index(builder->scene->boxes_by_node, node, index);
    scene_box(builder->scene, index)->node = node;

    Draft *draft = draft_at(builder, index);
    const Measure *measure = measure_shown(node->graph->model, 0);
    draft->worst = measure_worse(measure, draft->worst, measure_reading(measure, node));
    draft->n_nodes++;
    draft->has_sources |= node->n_bodies > 0;
    if (!draft->has_users)
        draft->place = position + 1;
    for (guint i = 0; i < builder->inputs->len; i++)
        link_input(builder, builder->inputs->pdata[i], index);
}

static BoxKind kind_of_box(const Builder *builder, const Node *node, guint n_nodes) {
    if (n_nodes > 1)
        return BOX_FOLD;
    if (is_outside(builder, node))
        return BOX_OUTSIDE;
    if (node->kind == NODE_OUTPUT)
        return BOX_OUTPUT;
    if (node->kind == NODE_OPERATOR)
        return BOX_OPERATOR;
    return value_is_weight(node_result(node)) ? BOX_WEIGHT : BOX_INPUT;
}

static int cluster_for(Builder *builder, int parent, const Graph *graph, const Module *module) {
    Pair pair = {(uintptr_t)(parent + 1), module ? (uintptr_t)module : (uintptr_t)graph};
    int index = find_index(builder->clusters, &pair);
    if (index >= 0)
        return index;
    Cluster cluster = {module ? label_module(module, builder->style->within) : label_graph(graph),
                       parent, !module};
    g_array_append_val(builder->scene->clusters, cluster);
    index = (int)builder->scene->clusters->len - 1;
    set_index(builder->clusters, g_memdup2(&pair, sizeof pair), index);
    return index;
}

static int cluster_of(Builder *builder, const Graph *graph, const Module *module) {
    const Node *owner = graph->owner;
    if (!module || (owner && owner->module && module_is_within(owner->module, module)))
        return cluster_for(builder, owner ? cluster_of(builder, owner->graph, owner->module) : -1,
                           graph, NULL);
    while (module->depth > MAX_CLUSTER_DEPTH)
        module = module->parent;
    return cluster_for(builder, cluster_of(builder, graph, module->parent), graph, module);
}

static void assign_cluster(Builder *builder, Box *box) {
    const Module *module = box->kind == BOX_OPERATOR ? outline_module_of(box->node) : NULL;
    if (box->module)
        module = box->module->parent;
    box->cluster = cluster_of(builder, box->node->graph, module);
    for (int index = box->cluster; index >= 0;) {
        Cluster *cluster = &g_array_index(builder->scene->clusters, Cluster, index);
        cluster->n_boxes++;
        index = cluster->parent;
    }
}

static void describe_box(Builder *builder, guint index) {
    Box *box = scene_box(builder->scene, index);
    const Draft *draft = draft_at(builder, index);
    box->kind = kind_of_box(builder, box->node, draft->n_nodes);
    if (box->kind == BOX_FOLD) {
        if (builder->style->run_length <= 1)
            box->module = folding_module_of(&builder->style->folding, box->node);
        label_fold(box, builder->style->run_length > 1 ? draft->first : NULL, draft->n_nodes,
                   draft->weight_bytes);
        if (node_result(box->node))
            label_result(box, node_result(box->node));
    } else {
        const DiffEntry *mark = mark_of(builder, box->node);
        box->change = mark ? mark->kind : CHANGE_NONE;
        label_node(box, mark, builder->style->side);
    }
    if (draft->worst && !builder->style->diff)
        label_reading(box, draft->worst);
    assign_cluster(builder, box);
}

static Edge *edge_between(Builder *builder, guint from, guint to) {
    Pair pair = {from, to};
    int index = find_index(builder->edges_by_ends, &pair);
    if (index < 0) {
        Edge edge = {from, to, g_string_new(NULL)};
        index = (int)builder->scene->edges->len;
        g_array_append_val(builder->scene->edges, edge);
        set_index(builder->edges_by_ends, g_memdup2(&pair, sizeof pair), index);
    }
    return scene_edge(builder->scene, index);
}

static void add_inline_operand(Builder *builder, const Link *link) {
    Box *box = scene_box(builder->scene, link->to);
    bool is_weight = scene_inlines(link->value);
    if (is_weight && box->kind == BOX_FOLD)
        return;
    guint count = ++draft_at(builder, link->to)->n_inline;
    if (count == MAX_INLINE_OPERANDS + 1)
        label_add(box, PART_NOTE, "and more");
    else if (count <= MAX_INLINE_OPERANDS && is_weight)
        label_weight(box, link->value, mark_of(builder, link->value->producer),
                     builder->style->diff && !mark_of(builder, link->value->producer));
    else if (count <= MAX_INLINE_OPERANDS)
        label_stub(box, link->value);
}

static void draw_link(Builder *builder, const Link *link) {
    const Value *value = link->value;
    const Reach *reach = g_hash_table_lookup(builder->reaches, value);
    int from = link->from;
    Box *to = scene_box(builder->scene, link->to);
    if (from >= 0 &&
        (reach->n_boxes <= SCENE_SHARED_USERS || value->producer == builder->style->focus)) {
        label_edge(edge_between(builder, from, link->to), value);
        scene_box(builder->scene, from)->has_edge_out = true;
    } else if (from >= 0) {
        add_inline_operand(builder, link);
        scene_box(builder->scene, from)->hidden_below++;
    } else if (to->kind != BOX_OUTSIDE &&
               (scene_inlines(value) || value->n_uses > SCENE_SHARED_USERS)) {
        add_inline_operand(builder, link);
    } else if (!scene_inlines(value)) {
        to->hidden_above++;
    }
}

static void finish_node(Builder *builder, const Node *node) {
    int index = scene_find(builder->scene, node);
    for (int i = 0; i < node->n_results; i++) {
        const Value *value = node->results[i];
        const Reach *reach = g_hash_table_lookup(builder->reaches, value);
        scene_box(builder->scene, index)->hidden_below +=
            value->n_uses - MIN(value->n_uses, reach ? reach->n_uses : 0);
    }
    for (int i = 0; i < node->n_bodies; i++) {
        int output = scene_find(builder->scene, node->bodies[i]->output);
        if (output >= 0)
            edge_between(builder, output, index)->from_body = true;
    }
}

static void count_weights(Builder *builder) {
    for (guint i = 0; i < builder->links->len; i++) {
        const Link *link = &g_array_index(builder->links, Link, i);
        uint64_t bytes;
        if (scene_inlines(link->value) &&
            type_bytes(link->value->type, value_ranges(link->value), &bytes))
            draft_at(builder, link->to)->weight_bytes += bytes;
    }
}

static void count_inner_modules(Scene *scene) {
    Cluster *clusters = (Cluster *)scene->clusters->data;
    for (guint i = 0; i < scene->clusters->len; i++) {
        if (clusters[i].parent < 0)
            continue;
        Cluster *parent = &clusters[clusters[i].parent];
        parent->n_inner += clusters[i].is_graph || clusters[i].n_boxes > 1;
        parent->only_wraps |= !clusters[i].is_graph && clusters[i].n_boxes == parent->n_boxes;
    }
}

static bool build(Builder *builder, const GPtrArray *nodes) {
    guint limit = builder->style->max_boxes;
    for (guint i = 0; i < nodes->len; i++) {
        place_node(builder, nodes->pdata[i], i);
        if (limit && builder->drafts->len > limit)
            return false;
    }
    count_weights(builder);
    for (guint i = 0; i < builder->drafts->len; i++)
        describe_box(builder, i);
    for (guint i = 0; i < builder->links->len; i++)
        draw_link(builder, &g_array_index(builder->links, Link, i));
    for (guint i = 0; i < nodes->len; i++)
        finish_node(builder, nodes->pdata[i]);
    count_inner_modules(builder->scene);
    return true;
}

Scene *scene_empty(void) {
    Scene *scene = g_new0(Scene, 1);
    scene->boxes = g_array_new(FALSE, FALSE, sizeof(Box));
    scene->edges = g_array_new(FALSE, FALSE, sizeof(Edge));
    scene->clusters = g_array_new(FALSE, FALSE, sizeof(Cluster));
    scene->boxes_by_node = g_hash_table_new(NULL, NULL);
    return scene;
}

Scene *scene_new(const GPtrArray *nodes, const SceneStyle *style) {
    g_autoptr(Scene) scene = scene_empty();
    g_autoptr(GArray) drafts = g_array_new(FALSE, FALSE, sizeof(Draft));
    g_autoptr(GArray) links = g_array_new(FALSE, FALSE, sizeof(Link));
    g_autoptr(GPtrArray) inputs = g_ptr_array_new();
    g_autoptr(GHashTable) last_fold = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) reaches = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) seen_links = pair_table_new();
    g_autoptr(GHashTable) edges_by_ends = pair_table_new();
    g_autoptr(GHashTable) clusters = pair_table_new();
    Builder builder = {scene,     style,   drafts,     links,         inputs,
                       last_fold, reaches, seen_links, edges_by_ends, clusters};
    return build(&builder, nodes) ? g_steal_pointer(&scene) : NULL;
}

void scene_free(Scene *scene) {
    if (!scene)
        return;
    for (guint i = 0; i < scene->boxes->len; i++) {
        GArray *parts = scene_box(scene, i)->parts;
        for (guint j = 0; j < parts->len; j++)
            g_free(g_array_index(parts, Part, j).text);
        g_array_unref(parts);
        g_free(scene_box(scene, i)->op);
        g_free(scene_box(scene, i)->settings);
    }
    for (guint i = 0; i < scene->edges->len; i++)
        g_string_free(scene_edge(scene, i)->label, TRUE);
    for (guint i = 0; i < scene->clusters->len; i++)
        g_free(g_array_index(scene->clusters, Cluster, i).label);
    g_array_unref(scene->boxes);
    g_array_unref(scene->edges);
    g_array_unref(scene->clusters);
    g_hash_table_unref(scene->boxes_by_node);
    g_free(scene);
}

enum { MAX_OVERVIEW_DEPTH = 8, SHORTEST_BUNDLE = 8 };

static guint largest_module_at(const Graph *graph, int depth) {
    g_autoptr(GHashTable) sizes = g_hash_table_new(NULL, NULL);
    guint largest = 0;
    FOR_EACH_NODE(node, graph) {
        const Module *module = folding_module_of(&(Folding){depth}, node);
        if (!module)
            continue;
        guint size = GPOINTER_TO_UINT(g_hash_table_lookup(sizes, module)) + 1;
        g_hash_table_insert(sizes, (void *)module, GUINT_TO_POINTER(size));
        largest = MAX(largest, size);
    }
    return largest;
}

/* Many models are one wrapper inside another: the first depth at which no box is most of it. */
static int overview_depth(const Graph *graph, guint n_operators) {
    int depth = 1;
    while (depth < MAX_OVERVIEW_DEPTH && largest_module_at(graph, depth) > n_operators * 2 / 3)
        depth++;
    return depth;
}

static bool is_loose(const Folding *folding, const Node *node) {
    return node->kind == NODE_OPERATOR && !node->n_bodies && !folding_module_of(folding, node);
}

void overview_fold(Folding *folding, const Graph *graph) {
    guint n_operators = 0;
    FOR_EACH_NODE(node, graph)
        n_operators += node->kind == NODE_OPERATOR;
    folding->depth = overview_depth(graph, n_operators);
    for (Node *first = graph->first, *end; first; first = end->next) {
        guint length = 0;
        for (end = first; is_loose(folding, end); end = end->next)
            length++;
        /* A run that is most of the graph is what there is to see. */
        if (length < SHORTEST_BUNDLE || length > n_operators / 2)
            continue;
        for (Node *node = first; node != end; node = node->next)
            g_hash_table_insert(folding->bundles, node, first);
    }
}
