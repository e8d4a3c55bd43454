#include "target/patterns.h"

#include "base/error.h"
#include "ir/journal.h"
#include "ops/axis_map.h"
#include "ops/quantization.h"
#include "ops/record.h"
#include "ops/schema.h"

/* An operator and the activation that is fused into it. */
enum { MAX_KERNEL_NODES = 2 };
/* A decomposed linear layer has no more in a row, on either side of its product. */
enum { MAX_LAYER_NODES = 4 };

/* The part that one node plays in patterns, at one moment. */
typedef struct {
    const char *op;    /* NULL if the node is not in the graph */
    guint readers;     /* of a node that quantizes or dequantizes */
    guint dequantized; /* among its operands */
    guint kernel;      /* of a quantize: the nodes since the last dequantize, or 0 if no kernel */
    guint symbols;     /* the most readers that make symbols from one of its results */
    guint layer;       /* of a linear layer's product: a hash of what XNNPACK rebuilds it from */
} Part;

static bool depends_on_data(const Node *node) {
    const Schema *schema = schema_of(node);
    return schema && (schema->tags & TAG_DATA_DEPENDENT) && role_has_strides(node->graph->program);
}

static bool makes_symbols(const Node *node) {
    if (!depends_on_data(node))
        return false;
    /* Indexing does so only with a mask. */
    bool makes = family_of(node) != FAMILY_GATHER;
    FOR_EACH_OPERAND(use, node)
        makes = makes || use->value->type->dtype == DTYPE_BOOL;
    return makes;
}

static bool is_in_layer(const Node *node) {
    return node->kind == NODE_OPERATOR && node->module && node->n_results == 1 && node->operands &&
           g_strcmp0(node->module->class_name, "Linear") == 0 &&
           role_has_strides(node->graph->program);
}

static bool is_layer_product(const Node *node) {
    static const char *const products[] = {"addmm", "bmm", "mm", NULL};
    return is_in_layer(node) && g_strv_contains(products, node_short_op(node));
}

/* The node of the same layer that comes before or after this one, or NULL. */
static Node *layer_neighbour(const Node *node, bool after) {
    const Use *use = after ? node->results[0]->first_use : node->operands;
    Node *other = !use ? NULL : after ? use->node : use->value->producer;
    return other && other->module == node->module && is_in_layer(other) ? other : NULL;
}

static guint mix_shape(guint hash, const Type *type) {
    for (int i = 0; i < type->rank; i++)
        hash = hash * 31 + g_direct_hash(type->sizes[i]);
    return hash * 31;
}

/* The shapes that enter and leave it, its permutes, and who else reads what is inside. */
static guint layer_hash(const Node *product) {
    guint hash = 1;
    int axes[MAX_RANK];
    FOR_EACH_OPERAND(use, product) {
        const Value *value = use->value;
        while (value->producer->module == product->module && is_in_layer(value->producer)) {
            hash += (value->n_uses - 1) * 2 + (role_permute(value->producer, axes) != NULL);
            value = value->producer->operands->value;
        }
        hash = mix_shape(hash, value->type);
    }
    const Node *last = product;
    for (const Node *next; (next = layer_neighbour(last, true)); last = next)
        hash += last->results[0]->n_uses - 1;
    return mix_shape(hash, last->results[0]->type);
}

int patterns_fixed_axes(const Node *node) {
    int count = family_of(node) == FAMILY_SOFTMAX ? 1 : family_of(node) == FAMILY_REDUCE ? 2 : 0;
    g_autoptr(AxisMap) map = count && node->graph->dialect->has_strides ? axis_map_new(node) : NULL;
    if (!map || map->n_axes < count || (count == 2 && map->n_axes != 4))
        return 0;
    for (int i = 0; i < map->n_axes; i++)
        if ((map->actions[i] == AXIS_MIXED) != (i >= map->n_axes - count))
            return 0;
    return count;
}

bool patterns_may_occur(const Model *model) {
    g_autoptr(GPtrArray) graphs = model_graphs(model);
    g_autoptr(GHashTable) ops = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < graphs->len; i++) {
        FOR_EACH_NODE(node, (Graph *)graphs->pdata[i]) {
            if (is_layer_product(node) || (g_hash_table_add(ops, (gpointer)node->op) &&
                                           (role_quantization(node) || depends_on_data(node))))
                return true;
        }
    }
    return false;
}

static guint count_dequantized(const Node *node) {
    guint count = 0;
    FOR_EACH_OPERAND(use, node)
        count += role_quantization(use->value->producer) == QUANTIZATION_DEQUANTIZE;
    return count;
}

static guint kernel_length(const Node *quantize) {
    const Node *node = quantize;
    for (guint length = 1; length <= MAX_KERNEL_NODES && node->operands; length++) {
        const Value *value = node->operands->value;
        node = value->producer;
        if (value->n_uses > 1 || role_quantization(node))
            return 0;
        if (count_dequantized(node) > 0)
            return length;
    }
    return 0;
}

static Part part_of(const Node *node) {
    if (!node->live)
        return (Part){0};
    QuantizationRole role = role_quantization(node);
    Part part = {.op = node->op,
                 .dequantized = node->kind == NODE_OPERATOR ? count_dequantized(node) : 0,
                 .kernel = role == QUANTIZATION_QUANTIZE ? kernel_length(node) : 0,
                 .layer = is_layer_product(node) ? layer_hash(node) : 0};
    for (int i = 0; i < node->n_results; i++) {
        guint symbols = 0;
        FOR_EACH_USE(use, node->results[i])
            symbols += makes_symbols(use->node);
        part.symbols = MAX(part.symbols, symbols);
        part.readers = role ? MAX(part.readers, node->results[i]->n_uses) : 0;
    }
    return part;
}

/* Back ends move integers as they do floats, so a pass may spell a move in another way. */
static bool only_moves(const Node *node) {
    int axes[MAX_RANK];
    return role_permute(node, axes) || role_reshape(node);
}

static bool check_part(const Node *node, Part before, Part after, GError **error) {
    if (!after.op)
        return true;
    if (after.readers > MAX(before.readers, 1))
        return decline(error, "back ends need %s for one operator alone", node_name(node));
    if (after.symbols > MAX(before.symbols, 1))
        return decline(error, "two symbols would come from %s, which PyTorch cannot lower",
                       node_name(node));
    if (before.layer && after.layer != before.layer)
        return decline(error, "XNNPACK needs the linear layer of %s as it is", node_name(node));
    if (after.dequantized > 0 && after.op != before.op && !role_quantization(node) &&
        !only_moves(node))
        return decline(error, "back ends may have no quantized %s", node_short_op(node));
    if (after.dequantized < before.dequantized ||
        (before.kernel > 0 && (after.kernel == 0 || after.kernel > before.kernel)))
        return decline(error, "%s would be cut off from its quantized operator", node_name(node));
    return true;
}

typedef struct {
    GPtrArray *nodes;
    GHashTable *seen;
} Nearby;

static void add_once(Nearby *nearby, Node *node) {
    if (g_hash_table_add(nearby->seen, node))
        g_ptr_array_add(nearby->nodes, node);
}

static void add_product(Nearby *nearby, Node *node, bool after) {
    for (int i = 0; node && i <= MAX_LAYER_NODES; i++, node = layer_neighbour(node, after)) {
        if (is_layer_product(node))
            add_once(nearby, node);
    }
}

/* With the product or the quantize that stands for a pattern to which it may belong. */
static void add_node(Nearby *nearby, Node *node) {
    add_once(nearby, node);
    if (is_in_layer(node)) {
        add_product(nearby, node, false);
        add_product(nearby, node, true);
    }
    for (int i = 0; i < MAX_KERNEL_NODES && node->n_results > 0 && node->results[0]->first_use;
         i++) {
        node = node->results[0]->first_use->node;
        if (role_quantization(node))
            add_once(nearby, node);
    }
}

/* A value that gains a reader, if that can matter. Some have thousands of readers. */
static void add_operand(Nearby *nearby, const Use *use) {
    Node *producer = use->value->producer;
    if (makes_symbols(use->node) || role_quantization(producer) || is_in_layer(producer) ||
        count_dequantized(producer) > 0)
        add_node(nearby, producer);
}

static void add_edit(Nearby *nearby, const Edit *edit) {
    bool changes_call = edit->kind == EDIT_LINK || edit->kind == EDIT_OP || edit->kind == EDIT_ARGS;
    if ((!changes_call && edit->kind != EDIT_USE) || !edit->node->live)
        return;
    add_node(nearby, edit->node);
    if (!changes_call) {
        add_operand(nearby, edit->operand.use);
        return;
    }
    FOR_EACH_OPERAND(use, edit->node)
        add_operand(nearby, use);
}

bool patterns_check_edits(Model *model, guint mark, GError **error) {
    const Step pending = {.edits = (GArray *)journal_pending(model)};
    guint end = pending.edits->len;
    g_autoptr(GPtrArray) nodes = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint i = mark; i < end; i++)
        add_edit(&(Nearby){nodes, seen}, &g_array_index(pending.edits, Edit, i));
    g_autofree Part *before = g_new(Part, nodes->len);
    step_seek(model, &pending, end, mark);
    for (guint i = 0; i < nodes->len; i++)
        before[i] = part_of(nodes->pdata[i]);
    step_seek(model, &pending, mark, end);
    for (guint i = 0; i < nodes->len; i++) {
        if (!check_part(nodes->pdata[i], before[i], part_of(nodes->pdata[i]), error))
            return false;
    }
    return true;
}
