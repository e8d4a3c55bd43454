#include "draw/overview.h"

#include "draw/label.h"
#include "ops/quantization.h"
#include "ops/record.h"
#include "ops/runtime.h"

enum { FEW_BOXES = 24, MOST_BOXES = 80, MOST_NAMED = 5, MAX_SEARCH = 30000000 };

typedef enum { FLOW_WEIGHT, FLOW_SIZE, FLOW_DATA } Flow;

/* What is known of a value. */
typedef struct {
    Flow flow;
    int group;           /* that gives it, or -1 */
    const Value *origin; /* itself, or what it is but for the operators that are left out */
    const Value *weight; /* the largest that it is made from, if from weights alone */
    guint n_readers;     /* of an origin */
} Trace;

/* The nodes of one box. */
typedef struct {
    GPtrArray *nodes;
    GPtrArray *inputs; /* values, as its nodes take them */
    const Value *weight;
    bool is_expression; /* small operators that began at a fork, as a written-out norm does */
    bool is_read;       /* by another group */
    guint signature;
    guint same_as;       /* itself, or its place in the first of several blocks */
    guint first, copies; /* of that first block */
    int box;
} Group;

typedef struct {
    unsigned abridgements;
    bool joins;       /* small operators to their producers */
    guint run_length; /* above 1, this many operators go to a box, whatever they are */
    Trace *traces;    /* by value id */
    GArray *groups;
    GPtrArray *inputs; /* of the node in hand */
} Abridger;

static Group *group_at(const Abridger *abridger, guint index) {
    return &g_array_index(abridger->groups, Group, index);
}

static Trace *trace_of(const Abridger *abridger, const Value *value) {
    return &abridger->traces[value->id];
}

static bool is_drawn(const Abridger *abridger, const Value *value) {
    Flow flow = trace_of(abridger, value)->flow;
    return flow == FLOW_DATA || (flow == FLOW_SIZE && !(abridger->abridgements & HIDE_SIZES));
}

static const Value *larger(const Value *a, const Value *b) {
    uint64_t left = 0, right = 0;
    if (a && b && type_bytes(a->type, value_ranges(a), &left))
        type_bytes(b->type, value_ranges(b), &right);
    return !a || right > left ? b : a;
}

/* Its first result is its first operand, as far as an overview cares. */
static bool is_left_out(const Abridger *abridger, const Node *node) {
    Family family = family_of(node);
    if (!node->operands || !node->n_results || !is_drawn(abridger, node->operands->value))
        return false;
    if ((abridger->abridgements & FOLD_QUANTIZATION) &&
        (role_quantization(node) != QUANTIZATION_NONE || has_fact(node, CHOOSES_SCALE)))
        return true;
    return abridger->joins &&
           (family == FAMILY_IDENTITY || family == FAMILY_CAST || family == FAMILY_DROPOUT ||
            (family >= FAMILY_PERMUTE && family <= FAMILY_TILE) || family == FAMILY_SPLIT ||
            runtime_is_planned(node));
}

static void trace_node(Abridger *abridger, const Node *node) {
    Trace common = {FLOW_WEIGHT, -1};
    g_ptr_array_set_size(abridger->inputs, 0);
    scene_collect_inputs(node, abridger->inputs);
    for (guint i = 0; i < abridger->inputs->len; i++) {
        const Trace *trace = trace_of(abridger, abridger->inputs->pdata[i]);
        common.flow = MAX(common.flow, trace->flow);
        common.weight = larger(common.weight, trace->weight);
    }
    if (family_of(node) == FAMILY_SIZE || family_of(node) == FAMILY_LIKE)
        common.flow = MIN(common.flow, FLOW_SIZE);
    /* CastLike takes only a dtype from its second operand. */
    if (family_of(node) == FAMILY_CAST && node->operands)
        common.flow = trace_of(abridger, node->operands->value)->flow;
    bool is_skipped = is_left_out(abridger, node);
    for (int i = 0; i < node->n_results; i++) {
        const Value *result = node->results[i];
        Trace *trace = trace_of(abridger, result);
        bool is_scale = is_skipped && family_of(node) != FAMILY_SPLIT &&
                        (i > 0 || role_quantization(node) == QUANTIZATION_CHOOSE);
        *trace =
            (Trace){common.flow, -1, result, common.flow == FLOW_WEIGHT ? common.weight : NULL};
        if (node->kind == NODE_PLACEHOLDER || result->storage)
            *trace = (Trace){result->kind == VALUE_INPUT ? FLOW_DATA : FLOW_WEIGHT, -1, result,
                             result->kind == VALUE_INPUT ? NULL : result};
        else if (is_scale)
            trace->flow = FLOW_WEIGHT;
        else if (is_skipped)
            trace->origin = trace_of(abridger, node->operands->value)->origin;
        else if (result->type->kind == TYPE_INT || result->type->kind == TYPE_BOOL)
            trace->flow = MIN(trace->flow, FLOW_SIZE);
    }
}

static bool has_box(const Abridger *abridger, const Node *node) {
    if (node->kind == NODE_OUTPUT)
        return true;
    if (node->n_results == 0)
        return !(abridger->abridgements & HIDE_SIZES);
    return is_drawn(abridger, node->results[0]) && !is_left_out(abridger, node);
}

static Trace *origin_of(const Abridger *abridger, const Value *value) {
    const Value *origin = trace_of(abridger, value)->origin;
    return trace_of(abridger, origin ? origin : value);
}

/* Leaves the operands that have edges in `inputs`, and returns the largest weight of the rest. */
static const Value *gather_operands(Abridger *abridger, const Node *node) {
    const Value *weight = NULL;
    g_ptr_array_set_size(abridger->inputs, 0);
    scene_collect_inputs(node, abridger->inputs);
    for (guint i = abridger->inputs->len; i-- > 0;) {
        const Value *value = abridger->inputs->pdata[i];
        const Value *own = trace_of(abridger, value)->weight;
        weight = own && own->type->rank > 0 && own->type->dtype != DTYPE_INT64 ? larger(weight, own)
                                                                               : weight;
        if (!is_drawn(abridger, value))
            g_ptr_array_remove_index(abridger->inputs, i);
    }
    return weight;
}

static bool is_small(const Node *node) {
    Family family = family_of(node);
    return (family >= FAMILY_ELEMENTWISE && family <= FAMILY_DROPOUT) || family == FAMILY_REDUCE ||
           family == FAMILY_BATCH_NORM || family == FAMILY_PAD || family == FAMILY_ARITHMETIC;
}

static bool takes(const Abridger *abridger, const Group *group, const Trace *origin) {
    for (guint i = 0; i < group->inputs->len; i++)
        if (origin_of(abridger, group->inputs->pdata[i]) == origin)
            return true;
    return false;
}

/* The group that the node in hand continues, or -1. */
static int group_to_join(const Abridger *abridger, const Node *node) {
    int latest = -1;
    guint n_groups = abridger->groups->len;
    if (abridger->run_length > 1 && node->kind == NODE_OPERATOR && n_groups > 0) {
        const Group *last = group_at(abridger, n_groups - 1);
        bool has_room = last->nodes->len < abridger->run_length;
        return has_room && ((Node *)last->nodes->pdata[0])->kind == NODE_OPERATOR
                   ? (int)n_groups - 1
                   : -1;
    }
    for (guint i = 0; i < abridger->inputs->len; i++)
        latest = MAX(latest, origin_of(abridger, abridger->inputs->pdata[i])->group);
    const Group *group = latest >= 0 ? group_at(abridger, (guint)latest) : NULL;
    if (!abridger->joins || !is_small(node) || !group || group->is_read ||
        ((Node *)group->nodes->pdata[0])->kind != NODE_OPERATOR)
        return -1;
    for (guint i = 0; i < abridger->inputs->len; i++) {
        const Trace *origin = origin_of(abridger, abridger->inputs->pdata[i]);
        if (origin->group == latest ? origin->n_readers > 1 && !group->is_expression
                                    : !group->is_expression || !takes(abridger, group, origin))
            return -1;
    }
    return latest;
}

static guint signature_of(const Node *node, const Value *weight) {
    guint signature = g_direct_hash(node->op);
    const Type *type = weight ? weight->type : type_unknown();
    for (int i = 0; i < type->rank; i++)
        signature = signature * 31 + g_direct_hash(type->sizes[i]);
    return node->kind == NODE_OPERATOR ? signature : node->id;
}

static void place_node(Abridger *abridger, Node *node) {
    const Value *weight = gather_operands(abridger, node);
    int index = group_to_join(abridger, node);
    if (index < 0) {
        index = (int)abridger->groups->len;
        Group fresh = {g_ptr_array_new(), g_ptr_array_new(), .same_as = (guint)index,
                       .is_expression = is_small(node) && abridger->inputs->len > 0};
        for (guint i = 1; i < abridger->inputs->len; i++)
            fresh.is_expression &= origin_of(abridger, abridger->inputs->pdata[i]) ==
                                   origin_of(abridger, abridger->inputs->pdata[0]);
        g_array_append_val(abridger->groups, fresh);
    }
    Group *group = group_at(abridger, (guint)index);
    g_ptr_array_add(group->nodes, node);
    group->weight = larger(group->weight, weight);
    group->signature = group->signature * 131 + signature_of(node, weight);
    for (guint i = 0; i < abridger->inputs->len; i++) {
        int source = origin_of(abridger, abridger->inputs->pdata[i])->group;
        if (source < 0 || source == index)
            continue;
        group_at(abridger, (guint)source)->is_read = true;
        g_ptr_array_add(group->inputs, abridger->inputs->pdata[i]);
    }
    for (int i = 0; i < node->n_results; i++)
        trace_of(abridger, node->results[i])->group = index;
}

static void group_clear(void *data) {
    g_ptr_array_unref(((Group *)data)->nodes);
    g_ptr_array_unref(((Group *)data)->inputs);
}

/* How many edges pass over the gap before this group, from no further back than a block. */
static guint crossings(const Abridger *abridger, guint gap, guint period) {
    guint count = 0;
    for (guint i = gap; i < MIN(gap + period, abridger->groups->len); i++) {
        const GPtrArray *inputs = group_at(abridger, i)->inputs;
        int last = -1;
        for (guint j = 0; j < inputs->len; j++) {
            int source = origin_of(abridger, inputs->pdata[j])->group;
            count += source != last && source < (int)gap && source + (int)period >= (int)gap;
            last = source;
        }
    }
    return count;
}

/* Finds the repetition that saves the most boxes, and then those on either side of it. */
static void fold_repeats(Abridger *abridger, guint start, guint end, guint *budget) {
    guint best_start = 0, best_period = 0, best_length = 0, best_saved = 1;
    for (guint period = 1; period <= (end - start) / 2 && *budget >= end - start; period++) {
        *budget -= end - start;
        for (guint i = start, matched = 0; i + period <= end; i++) {
            if (i + period < end &&
                group_at(abridger, i)->signature == group_at(abridger, i + period)->signature) {
                matched++;
                continue;
            }
            /* Equal neighbours are as often side by side, as a query and a key are. */
            if (period > 1 && matched / period * period > best_saved) {
                best_saved = matched / period * period;
                best_start = i - matched, best_period = period, best_length = matched + period;
            }
            matched = 0;
        }
    }
    if (!best_period)
        return;
    guint first = best_start, copies = best_length / best_period;
    for (guint shift = 1; shift <= best_length % best_period; shift++)
        if (crossings(abridger, best_start + shift + best_period, best_period) <
            crossings(abridger, first + best_period, best_period))
            first = best_start + shift;
    for (guint i = 0; i < copies * best_period; i++) {
        Group *group = group_at(abridger, first + i);
        group->same_as = first + i % best_period, group->first = first, group->copies = copies;
    }
    fold_repeats(abridger, start, first, budget);
    fold_repeats(abridger, first + copies * best_period, end, budget);
}

/* Returns the number of boxes. */
static guint abridge(Abridger *abridger, const Graph *graph) {
    guint budget = MAX_SEARCH, count = 0;
    g_array_set_size(abridger->groups, 0);
    FOR_EACH_NODE(node, graph) {
        trace_node(abridger, node);
        if (!has_box(abridger, node))
            continue;
        gather_operands(abridger, node);
        for (guint i = 0; i < abridger->inputs->len; i++)
            origin_of(abridger, abridger->inputs->pdata[i])->n_readers++;
    }
    FOR_EACH_NODE(node, graph)
        if (has_box(abridger, node))
            place_node(abridger, node);
    if (abridger->abridgements & FOLD_REPEATS)
        fold_repeats(abridger, 0, abridger->groups->len, &budget);
    for (guint i = 0; i < abridger->groups->len; i++)
        count += group_at(abridger, i)->same_as == i;
    return count;
}

static void append_operators(GString *out, const GPtrArray *nodes, guint from) {
    g_autoptr(GHashTable) named = g_hash_table_new(NULL, NULL);
    for (guint i = from; i < nodes->len; i++) {
        const char *op = node_short_op(nodes->pdata[i]);
        if (g_hash_table_add(named, (char *)op) && g_hash_table_size(named) <= MOST_NAMED + 1)
            g_string_append_printf(out, "%s%s", i > from ? ", " : "",
                                   g_hash_table_size(named) > MOST_NAMED ? "..." : op);
    }
}

static void describe_group(Box *box, const Group *group) {
    Node *first = group->nodes->pdata[0];
    const Module *module = first->module;
    g_autoptr(GString) text = g_string_new(NULL);
    box->node = first;
    if (first->kind != NODE_OPERATOR) {
        box->kind = first->kind == NODE_OUTPUT ? BOX_OUTPUT : BOX_INPUT;
        label_node(box, NULL, SIDE_BEFORE);
        return;
    }
    label_kind(box);
    if (group->is_expression && group->nodes->len > 1) {
        g_clear_pointer(&box->settings, g_free);
        append_operators(text, group->nodes, 0);
    } else {
        g_string_append(text, node_short_op(first));
        append_operators(g_string_append(text, group->nodes->len > 1 ? " + " : ""), group->nodes,
                         1);
    }
    label_add(box, PART_TITLE, "%s", text->str);
    if (module) {
        g_autofree char *name =
            label_module(module, module->parent ? module->parent->parent : NULL);
        label_add(box, PART_NAME, "%s", name);
    }
    if (group->weight) {
        g_autofree char *type = type_to_string(group->weight->type);
        label_add(box, PART_WEIGHT, "%s", type);
    }
}

static void add_edges(Scene *scene, const Abridger *abridger, guint index) {
    const Group *group = group_at(abridger, index);
    guint own_start = scene->edges->len;
    for (guint i = 0; i < group->inputs->len; i++) {
        const Trace *origin = origin_of(abridger, group->inputs->pdata[i]);
        guint from =
            (guint)group_at(abridger, group_at(abridger, (guint)origin->group)->same_as)->box;
        bool is_new = from < (guint)group->box;
        for (guint j = own_start; j < scene->edges->len; j++)
            is_new = is_new && scene_edge(scene, j)->from != from;
        if (!is_new)
            continue;
        Edge edge = {from, (guint)group->box, g_string_new(NULL)};
        label_edge_briefly(&edge, group->inputs->pdata[i]);
        scene_box(scene, from)->has_edge_out = true;
        g_array_append_val(scene->edges, edge);
    }
}

static void add_box(Scene *scene, Abridger *abridger, guint index) {
    Group *group = group_at(abridger, index);
    Box box = {.parts = g_array_new(FALSE, FALSE, sizeof(Part))};
    if (group->copies && group->first == index) {
        Cluster block = {g_strdup_printf("x %u", group->copies), 0, .is_repeated = true};
        g_array_append_val(scene->clusters, block);
    }
    box.cluster = group->copies ? (int)scene->clusters->len - 1 : 0;
    g_array_index(scene->clusters, Cluster, 0).n_boxes++;
    g_array_index(scene->clusters, Cluster, box.cluster).n_boxes += box.cluster > 0;
    describe_group(&box, group);
    const Measure *measure = measure_shown(box.node->graph->model, 0);
    const Reading *worst = NULL;
    /* The float scaling that joins an integer product does not make it a float one. */
    bool by_first = measure && measure->id == MEASURE_PRECISION && !group->is_expression;
    for (guint i = index; i < abridger->groups->len; i++)
        for (guint j = 0; measure && group_at(abridger, i)->same_as == index &&
                          j < (by_first ? 1 : group_at(abridger, i)->nodes->len);
             j++)
            worst = measure_worse(measure, worst,
                                  measure_reading(measure, group_at(abridger, i)->nodes->pdata[j]));
    if (worst)
        label_reading(&box, worst);
    group->box = (int)scene->boxes->len;
    g_array_append_val(scene->boxes, box);
}

Scene *overview_scene(const Graph *graph, unsigned abridgements) {
    g_autofree Trace *traces = g_new0(Trace, model_value_limit(graph->model));
    g_autoptr(GArray) groups = g_array_new(FALSE, FALSE, sizeof(Group));
    g_autoptr(GPtrArray) inputs = g_ptr_array_new();
    Abridger abridger = {abridgements, .traces = traces, .groups = groups, .inputs = inputs};
    g_array_set_clear_func(groups, group_clear);
    guint count = abridge(&abridger, graph);
    if ((abridgements & FOLD_DETAIL) && count > FEW_BOXES) {
        abridger.joins = true;
        count = abridge(&abridger, graph);
    }
    while ((abridgements & FOLD_DETAIL) && count > MOST_BOXES &&
           abridger.run_length < graph->n_nodes) {
        abridger.run_length = MAX(abridger.run_length * 3 / 2, 3);
        count = abridge(&abridger, graph);
    }

    Scene *scene = scene_empty();
    g_array_append_vals(scene->clusters, &(Cluster){label_graph(graph), -1, true}, 1);
    for (guint i = 0; i < groups->len; i++) {
        const Group *group = group_at(&abridger, i);
        if (group->same_as == i) {
            add_box(scene, &abridger, i);
            add_edges(scene, &abridger, i);
        }
        for (guint j = 0; j < group->nodes->len; j++)
            g_hash_table_insert(scene->boxes_by_node, group->nodes->pdata[j],
                                GINT_TO_POINTER(group_at(&abridger, group->same_as)->box + 1));
    }
    /* A node that is left out counts as part of the box before it. */
    void *box = GINT_TO_POINTER(1);
    FOR_EACH_NODE(node, graph) {
        box = g_hash_table_contains(scene->boxes_by_node, node)
                  ? g_hash_table_lookup(scene->boxes_by_node, node)
                  : box;
        g_hash_table_insert(scene->boxes_by_node, node, box);
    }
    return scene;
}
