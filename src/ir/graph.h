/* Graphs, nodes and values, and questions about them. edit.h changes them.
 *
 * As in torch.fx, inputs and weights are placeholder nodes, and a graph ends in one output node,
 * so outputs are ordinary uses. A body may use the values of the graphs around it.
 * All of it lives as long as the model: an erased node is still safe to read, with `live` false. */
#pragma once

#include "ir/arg.h"
#include "ir/dialect.h"
#include "ir/quant.h"

enum { MAX_NESTING = 64 };

typedef struct Program Program;

typedef enum { VALUE_RESULT, VALUE_INPUT, VALUE_PARAMETER, VALUE_BUFFER, VALUE_CONSTANT } ValueKind;

/* Where a memory plan puts a tensor. */
typedef struct {
    int arena;
    uint64_t offset, size;
} Placement;

/* How a GPU holds a tensor. Either is NULL where that is left to the device. */
typedef struct {
    const char *memory; /* "buffer", "texture_3d" */
    const char *order;  /* which dims share a texel: "channels_packed" */
} Packing;

struct Value {
    guint id; /* never reused within a model */
    ValueKind kind;
    const char *name; /* unique in its graph; "" for a result that is left out */
    const Type *type; /* never NULL */
    bool derived;     /* the type comes from inference, and not from the file */
    Node *producer;
    int index; /* among the producer's results */
    Use *first_use, *last_use;
    guint n_uses;
    Storage *storage;   /* of a weight, or of an operator that holds a literal */
    const char *target; /* a weight's name in its module, or NULL */
    bool transient;     /* a buffer that is not persistent */
    bool external;      /* a .pte's weight that lies in a data file beside it */
    bool requires_grad; /* some of PyTorch's operators refuse such an operand */
    const Placement *placement;
    const Packing *packing;
    const Quant *quant; /* only what the file states of it: ask quant_of */
    void *origin;       /* the format's record of it */
    int edits;          /* 0 while name, type and storage are as they were read */
};

/* One level of the model's source hierarchy. Modules are interned in their model. */
typedef struct Module Module;
struct Module {
    const char *path;       /* "features.1.block" */
    const char *class_name; /* "CNBlock", or NULL */
    const Module *parent;   /* NULL for a module directly below the root */
    int depth;              /* 1 there */
};

typedef enum { NODE_OPERATOR, NODE_PLACEHOLDER, NODE_OUTPUT } NodeKind;

struct Node {
    guint id; /* never reused within a model */
    NodeKind kind;
    const char *op;   /* from intern_text; "placeholder" and "output" for those kinds */
    const char *name; /* NULL if it goes by its first result's: see node_name */
    Graph *graph;
    Node *previous, *next;
    uint64_t order; /* rises along the graph */
    bool linked;    /* in its graph's list */
    bool live;      /* linked, and so is every node around it */
    int n_args;
    NamedArg *args; /* only those given: ops/schema.h knows the defaults */
    Use *operands;  /* every value among the arguments, in order; not what bodies capture */
    int n_bodies;
    Graph **bodies; /* every graph among the arguments */
    int n_results;
    Value **results;
    bool returns_list;       /* the results are one list, as with split */
    const Module *module;    /* or NULL */
    const char *source;      /* "model.py:61", perhaps with the line's text after a newline */
    const char *instruction; /* the runtime's own number for it ("0:5520"), or NULL */
    guint debug_handle;      /* by which ExecuTorch's tools know it, or 0 */
    void *origin; /* the format's record of it; if `created`, of the node it stands for */
    bool created; /* by an edit */
    int edits;    /* 0 while it, its bodies and the names it mentions are as read */
};

struct Graph {
    const char *name;
    Model *model;
    Program *program;
    const Dialect *dialect; /* that of the graph around it, but for a delegate's body */
    Graph *parent;          /* NULL at the top */
    Node *owner;            /* the node that has it as an argument */
    int depth;
    bool live;
    Node *first;  /* placeholders come first */
    Node *output; /* always last */
    Node *last_placeholder;
    guint n_nodes;
    guint n_owners;  /* of its nodes, those that have bodies */
    guint namesakes; /* these two are graph_path's cache */
    uint64_t bodies_counted_at;
    GHashTable *values_by_name, *nodes_by_name;
    void *origin;
};

/* Not for loops that erase the current node: passes have PASS_FOR_EACH_NODE. */
#define FOR_EACH_NODE(node, graph) for (Node *node = (graph)->first; node; (node) = (node)->next)
/* The values of a graph's inputs and weights. */
#define FOR_EACH_PLACEHOLDER(value, graph)                                                         \
    for (Value *value = node_placeholder_value((graph)->first); value;                             \
         (value) = node_placeholder_value((value)->producer->next))
#define FOR_EACH_USE(use, value) for (Use *use = (value)->first_use; use; (use) = (use)->next)
#define FOR_EACH_OPERAND(use, node)                                                                \
    for (Use *use = (node)->operands; use; (use) = (use)->next_operand)

Value *graph_find_value(const Graph *graph, const char *name);
/* Also looks in the graphs around it. */
Value *graph_resolve(const Graph *graph, const char *name);
/* By its own name, a result's, or its instruction number. */
Node *graph_find_node(const Graph *graph, const char *name);
/* `base`, or `base_N`: a name that the program does not use. It depends on the graph alone, so a
 * replayed recipe makes the same names. The caller frees it. */
char *graph_fresh_name(const Graph *graph, const char *base);
/* The graph and the bodies within it, outer ones first. The caller unrefs the array. */
GPtrArray *graph_with_bodies(Graph *graph);
/* The values that callers pass, in order. The caller unrefs the array. */
GPtrArray *graph_inputs(const Graph *graph);
/* Unique within the model: "model", "model/true_graph_0". The caller frees it. */
char *graph_path(const Graph *graph);
/* It has no operators and no outputs: it is a file of weights, for others to read. */
bool graph_is_data(const Graph *graph);
const Ranges *graph_ranges(const Graph *graph);

const char *node_name(const Node *node);
/* The operator without namespace and overload: "add" for aten.add.Tensor, "Conv" for onnx.Conv;
 * for a placeholder, its kind. An interned string. */
const char *node_short_op(const Node *node);
/* NULL if the argument was not given. */
const Arg *node_arg(const Node *node, const char *name);
/* The first result, or NULL. */
Value *node_result(const Node *node);
/* NULL unless it is a placeholder. */
Value *node_placeholder_value(const Node *node);
bool node_has_users(const Node *node);
/* The node itself or the one around it that is in `graph`; NULL if there is none. */
Node *node_within(const Node *node, const Graph *graph);
/* Orders live nodes of a model as they finish: a body comes before its owner. */
int node_compare(const Node *a, const Node *b);
/* By node_compare. */
void nodes_sort(GPtrArray *nodes);
/* Whether `value` is defined, and in scope, where `node` stands. */
bool node_can_use(const Node *node, const Value *value);

/* "input", "parameter"... */
const char *value_kind_name(ValueKind kind);
/* A parameter, buffer or constant. */
bool value_is_weight(const Value *value);
bool value_is_output(const Value *value);
/* Its layout is known, and is not contiguous. */
bool value_has_odd_layout(const Value *value);
/* The target of a ROLE_WRITE_BACK output. */
bool value_is_written_back(const Value *value);
/* Each using node once, in execution order. The caller unrefs the array. */
GPtrArray *value_users(const Value *value);
const Ranges *value_ranges(const Value *value);
