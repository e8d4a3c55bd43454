/* The diff of two models: compares, in full, each pair of nodes that match.c proposes. */
#include "analysis/diff/diff.h"

#include "analysis/diff/diff_symbols.h"
#include "analysis/diff/diff_values.h"
#include "base/progress.h"
#include "ops/schema.h"
#include <math.h>

typedef struct {
    const char *first_name;
    guint count;
} Unread;

typedef struct {
    Diff *diff;
    SymbolMap *symbols;
    GPtrArray *differences; /* of the pair in hand */
    GTree *unread;          /* by reason */
    GHashTable *same_bytes; /* from an undecoded storage to its equal, or to NULL */
    uint64_t *predecessors; /* by id in the later model: which paired nodes run before it */
    GError *error;
} Comparer;

static void note_unread(Comparer *comparer, const char *name, const char *why) {
    Unread *unread = g_tree_lookup(comparer->unread, why);
    if (!unread) {
        unread = g_new0(Unread, 1);
        unread->first_name = name;
        g_tree_insert(comparer->unread, g_strdup(why), unread);
    }
    unread->count++;
}

/* Values that cannot be read are still the same if the bytes that hold them are. */
static bool held_alike(Comparer *comparer, const Storage *const *storages) {
    if (!storages[0] || !storages[1])
        return storages[0] == storages[1];
    const Storage *bytes[] = {storages[0]->undecoded, storages[1]->undecoded};
    if (!bytes[0] || !bytes[1])
        return false;
    bool same = false;
    if (!g_hash_table_contains(comparer->same_bytes, bytes[0]) &&
        diff_bytes(bytes, &same, &comparer->error))
        g_hash_table_insert(comparer->same_bytes, (void *)bytes[0], same ? (void *)bytes[1] : NULL);
    return g_hash_table_lookup(comparer->same_bytes, bytes[0]) == bytes[1];
}

/* `same_key`: both go by one name within bytes that hold several weights. */
static void compare_values(Comparer *comparer, const char *name, const Type *const *types,
                           const Storage *const *storages, bool same_key) {
    if (comparer->error || !type_same_shape(types[0], types[1], NULL))
        return;
    g_autoptr(GError) error = NULL;
    ValueDiff result;
    if (!diff_values(types, storages, &result, &error)) {
        if (error->code != ERROR_DECLINED) {
            comparer->error = g_steal_pointer(&error);
            return;
        }
        bool alike = held_alike(comparer, storages);
        bool has_bytes = alike && storages[0] && storages[0]->undecoded->size > 0;
        comparer->diff->inconclusive |= !alike || (has_bytes && !same_key);
        g_autofree char *why = g_strconcat(
            error->message, has_bytes && same_key ? ", in the same bytes on both sides" : "", NULL);
        note_unread(comparer, name, why);
        return;
    }
    if (result.n_different == 0)
        return;
    g_autoptr(GString) label = g_string_new(NULL);
    g_string_printf(label, "values differ in %" G_GUINT64_FORMAT " of %" G_GUINT64_FORMAT,
                    result.n_different, result.count);
    char number[G_ASCII_DTOSTR_BUF_SIZE];
    if (!isnan(result.largest))
        g_string_append_printf(label, ", by up to %s",
                               g_ascii_formatd(number, sizeof number, "%.3g", result.largest));
    differences_add(comparer->differences, ASPECT_VALUES, label->str, NULL, NULL);
}

static bool same_value(const Comparer *comparer, const Value *a, const Value *b) {
    if (!a || !b)
        return a == b;
    return a->index == b->index &&
           diff_partner(comparer->diff, a->producer, SIDE_BEFORE) == b->producer;
}

static bool same_arg(Comparer *comparer, const Node *node, const Arg *a, const Arg *b) {
    if (!a || !b || a->kind != b->kind)
        return match_same_literal(a, b, false);
    switch (a->kind) {
    case ARG_VALUE:
        return same_value(comparer, a->use.value, b->use.value);
    case ARG_GRAPH:
        return diff_partner(comparer->diff, a->graph->output, SIDE_BEFORE) == b->graph->output;
    case ARG_TENSOR:
        /* A literal that is also the result's storage is compared there. */
        if (!node_result(node) || node_result(node)->storage != a->tensor.storage)
            compare_values(comparer, node_name(node),
                           (const Type *[]){a->tensor.type, b->tensor.type},
                           (const Storage *[]){a->tensor.storage, b->tensor.storage}, true);
        return type_same_shape(a->tensor.type, b->tensor.type, NULL);
    case ARG_LIST:
        for (int i = 0; a->list.count == b->list.count && i < a->list.count; i++)
            if (!same_arg(comparer, node, &a->list.items[i], &b->list.items[i]))
                return false;
        return a->list.count == b->list.count;
    default:
        return match_same_literal(a, b, false);
    }
}

/* Says what an operand is on the other side, where its name alone would not tell. */
static void tell_apart(const Comparer *comparer, char **texts, const Arg *a, const Arg *b) {
    for (int i = 0;
         a->kind == ARG_LIST && b->kind == ARG_LIST && i < MIN(a->list.count, b->list.count); i++)
        tell_apart(comparer, texts, &a->list.items[i], &b->list.items[i]);
    const Value *values[] = {arg_as_value(a), arg_as_value(b)};
    if (!values[0] || !values[1] || same_value(comparer, values[0], values[1]) ||
        !g_str_equal(values[0]->name, values[1]->name))
        return;
    for (Side side = 0; side < SIDE_COUNT; side++) {
        const Node *partner = diff_partner(comparer->diff, values[side]->producer, side);
        const char *word = side == SIDE_BEFORE ? (partner ? "now " : "removed")
                           : partner           ? "was "
                                               : "added";
        const Value *counterpart = partner && values[side]->index < partner->n_results
                                       ? partner->results[values[side]->index]
                                       : NULL;
        g_autofree char *text = texts[side];
        texts[side] =
            g_strdup_printf("%s (%s%s%s%s)", text, strchr(text, '[') ? values[side]->name : "",
                            strchr(text, '[') ? " " : "", word,
                            counterpart ? counterpart->name
                            : partner   ? node_name(partner)
                                        : "");
    }
}

static void compare_arg(Comparer *comparer, const Node *node, const NamedArg *named, int index,
                        const Arg *a, const Arg *b) {
    if (same_arg(comparer, node, a, b) ||
        (match_lone_fills(node, named->name) && match_same_literal(a, b, true)))
        return;
    g_autofree char *name = node->kind == NODE_OUTPUT || !named->name
                                ? g_strdup_printf("%s %d", node_short_op(node), index)
                                : g_strdup(named->name);
    Difference *difference = differences_add_args(comparer->differences, name, a, b);
    if (a && b)
        tell_apart(comparer, difference->texts, a, b);
}

static bool is_given(const Node *node, int index, const Node *other) {
    const char *name = node->args[index].name;
    if (node->kind == NODE_OUTPUT || !name)
        return index < other->n_args;
    return (index < other->n_args && g_strcmp0(other->args[index].name, name) == 0) ||
           node_arg(other, name);
}

/* Callers give a program's inputs by name, and so take its outputs where those have names. A
 * planned program has only numbered slots. */
static void compare_names(Comparer *comparer, const Graph *graph, const char *label,
                          const char *old, const char *new) {
    if (graph == graph->program->graph && graph->program->n_arenas == 0 && old &&
        new &&*old &&*new && !g_str_equal(old, new))
        differences_add(comparer->differences, ASPECT_NAME, label, old, new);
}

static void compare_args(Comparer *comparer, const Node *a, const Node *b) {
    for (int i = 0; i < a->n_args; i++)
        compare_arg(comparer, a, &a->args[i], i, &a->args[i].arg, match_other_arg(a, i, b));
    for (int i = 0; i < b->n_args; i++)
        if (!is_given(b, i, a))
            compare_arg(comparer, a, &b->args[i], i, match_other_arg(b, i, a), &b->args[i].arg);
    for (int i = 0; a->kind == NODE_OUTPUT && i < MIN(a->n_args, b->n_args); i++) {
        g_autofree char *label = g_strdup_printf("name of output %d", i);
        compare_names(comparer, a->graph, label, a->args[i].name, b->args[i].name);
        const Value *old = a->args[i].target, *new = b->args[i].target;
        if (!same_value(comparer, old, new))
            differences_add(comparer->differences, ASPECT_OPERAND, "written back to",
                            old ? old->name : "nothing", new ? new->name : "nothing");
    }
}

static void compare_results(Comparer *comparer, const Node *a, const Node *b) {
    if (a->n_results != b->n_results) {
        g_autofree char *old = g_strdup_printf("%d", a->n_results);
        g_autofree char *new = g_strdup_printf("%d", b->n_results);
        differences_add(comparer->differences, ASPECT_KIND, "results", old, new);
    }
    const Ranges *ranges[] = {graph_ranges(a->graph), graph_ranges(b->graph)};
    for (int i = 0; i < MIN(a->n_results, b->n_results); i++) {
        const Value *old = a->results[i], *new = b->results[i];
        const Type *types[] = {type_shown(old->type), type_shown(new->type)};
        if (old->kind == VALUE_INPUT && new->kind == VALUE_INPUT)
            compare_names(comparer, a->graph, "name", old->name, new->name);
        if (old->kind != new->kind)
            differences_add(comparer->differences, ASPECT_KIND, "kind", value_kind_name(old->kind),
                            value_kind_name(new->kind));
        differences_add_types(comparer->differences, a->n_results > 1 ? new->name : NULL, types,
                              ranges, symbol_map_type(comparer->symbols, types[1]));
        if (old->storage || new->storage || (value_is_weight(old) && value_is_weight(new)))
            compare_values(comparer, old->name, types,
                           (const Storage *[]){old->storage, new->storage},
                           g_strcmp0(old->target, new->target) == 0);
    }
}

/* Only then does its place among the others matter. */
static bool writes_or_draws(const Node *node) {
    const Schema *schema = node->kind == NODE_OPERATOR ? schema_of(node) : NULL;
    for (int i = 0; schema && i < schema->n_params; i++)
        if (schema->params[i].written)
            return true;
    return schema && schema->tags & TAG_RANDOM;
}

static uint64_t place_hash(const Node *before) {
    uint64_t hash = (before->id + UINT64_C(1)) * UINT64_C(0x9e3779b97f4a7c15);
    return before->kind == NODE_OPERATOR ? hash ^ (hash >> 31) : 0;
}

static void compare_graphs(Comparer *comparer, const Graph *before, const Graph *after);

static void compare_nodes(Comparer *comparer, Node *a, Node *b, bool moved) {
    if (a->op != b->op)
        differences_add(comparer->differences, ASPECT_OPERATOR, "operator", a->op, b->op);
    compare_results(comparer, a, b);
    compare_args(comparer, a, b);
    if (moved && writes_or_draws(a))
        differences_add(comparer->differences, ASPECT_PLACE, "moved", NULL, NULL);
    if (comparer->differences->len > 0) {
        diff_add_entry(comparer->diff, a, b, comparer->differences);
        comparer->differences = differences_new();
    }
    for (int i = 0; i < a->n_bodies; i++) {
        const Node *output = diff_partner(comparer->diff, a->bodies[i]->output, SIDE_BEFORE);
        if (output)
            compare_graphs(comparer, a->bodies[i], output->graph);
    }
}

/* Reports the nodes without a partner that start here. */
static void add_unpaired(Diff *diff, Node *after) {
    for (; after && !diff_partner(diff, after, SIDE_AFTER); after = after->next)
        diff_add_entry(diff, NULL, after, NULL);
}

static void compare_graphs(Comparer *comparer, const Graph *before, const Graph *after) {
    Diff *diff = comparer->diff;
    uint64_t ran = 0;
    FOR_EACH_NODE(node, after) {
        const Node *partner = diff_partner(diff, node, SIDE_AFTER);
        comparer->predecessors[node->id] = ran;
        ran += partner ? place_hash(partner) : 0;
    }
    ran = 0;
    guint done = 0;
    add_unpaired(diff, after->first);
    FOR_EACH_NODE(node, before) {
        if (comparer->error ||
            (done++ % 256 == 0 &&
             !progress_report("Comparing", done, before->n_nodes, &comparer->error)))
            return;
        Node *partner = diff_partner(diff, node, SIDE_BEFORE);
        if (!partner) {
            diff_add_entry(diff, node, NULL, NULL);
            continue;
        }
        compare_nodes(comparer, node, partner, comparer->predecessors[partner->id] != ran);
        ran += place_hash(node);
        add_unpaired(diff, partner->next);
    }
}

static void compare_nesting(Comparer *comparer, const char *label, const char *old,
                            const char *new) {
    if (old && new && !g_str_equal(old, new))
        differences_add(comparer->diff->general, ASPECT_PROGRAM, label, old, new);
}

static void compare_programs(Comparer *comparer, const Program *before, const Program *after) {
    g_autoptr(SymbolMap) symbols = symbol_map_new(comparer->diff->match, before, after);
    comparer->symbols = symbols;
    if (before->opset != after->opset) {
        g_autofree char *old = g_strdup_printf("%d", before->opset);
        g_autofree char *new = g_strdup_printf("%d", after->opset);
        differences_add(comparer->diff->general, ASPECT_PROGRAM, "opset", old, new);
    }
    compare_nesting(comparer, "called with", before->input_nesting, after->input_nesting);
    compare_nesting(comparer, "returns", before->output_nesting, after->output_nesting);
    symbol_map_compare(symbols, comparer->diff->general);
    compare_graphs(comparer, before->graph, after->graph);
    comparer->symbols = NULL;
}

static void compare_models(Comparer *comparer) {
    Diff *diff = comparer->diff;
    for (Side side = 0; side < SIDE_COUNT; side++)
        for (guint i = 0; i < diff->models[side]->programs->len; i++) {
            const Graph *graph = model_program(diff->models[side], i)->graph;
            const Node *output = diff_partner(diff, graph->output, side);
            if (!output)
                differences_add(diff->general, ASPECT_PROGRAM, "program",
                                side == SIDE_BEFORE ? graph->name : NULL,
                                side == SIDE_AFTER ? graph->name : NULL);
            else if (side == SIDE_BEFORE)
                compare_programs(comparer, graph->program, output->graph->program);
        }
}

static gboolean report_unread(void *why, void *value, void *sentences) {
    const Unread *unread = value;
    g_autofree char *others = g_strdup_printf(" and %u more", unread->count - 1);
    g_ptr_array_add(sentences,
                    g_strdup_printf("the values of %s%s were not compared: %s", unread->first_name,
                                    unread->count > 1 ? others : "", (const char *)why));
    return FALSE;
}

static int compare_reasons(const void *a, const void *b, G_GNUC_UNUSED void *data) {
    return strcmp(a, b);
}

Diff *diff_models(Model *before, Model *after, GError **error) {
    g_autoptr(Diff) diff = diff_new(before, after);
    diff->match = match_models(before, after, error);
    if (!diff->match)
        return NULL;
    g_autoptr(GTree) unread = g_tree_new_full(compare_reasons, NULL, g_free, g_free);
    g_autofree uint64_t *predecessors = g_new0(uint64_t, model_node_limit(after) + 1);
    g_autoptr(GHashTable) same_bytes = g_hash_table_new(NULL, NULL);
    Comparer comparer = {diff, NULL, differences_new(), unread, same_bytes, predecessors};
    compare_models(&comparer);
    g_ptr_array_unref(comparer.differences);
    if (comparer.error) {
        g_propagate_error(error, comparer.error);
        return NULL;
    }
    g_tree_foreach(unread, report_unread, diff->unverified);
    return g_steal_pointer(&diff);
}
