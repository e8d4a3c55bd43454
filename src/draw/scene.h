/* A scene: the boxes and edges of one drawing, before any layout.
 *
 * It owns its texts, which are printable, so it still shows what it showed when the model moves on.
 * Its edges form no cycle. */
#pragma once

#include "analysis/diff/diff.h"
#include "analysis/measure.h"

/* A value with more users than this is named inside their boxes, as a stub, and has no edges. */
enum { SCENE_SHARED_USERS = 8 };

typedef enum {
    PART_TITLE,
    PART_NAME,
    PART_TYPE,
    PART_DYNAMIC_TYPE,
    PART_LAYOUT, /* one that is not contiguous */
    PART_WEIGHT,
    PART_ODD_WEIGHT, /* one that is not contiguous */
    PART_STUB,
    PART_NOTE,
    PART_CHANGED, /* what differs on the other side */
    PART_READING, /* of the first measure that is shown */
} PartKind;

typedef struct {
    PartKind kind;
    char *text;
    ChangeKind change; /* of a title or a weight */
    bool minor;        /* it may be left out where rows are scarce */
} Part;

typedef enum {
    BOX_OPERATOR,
    BOX_INPUT,
    BOX_WEIGHT,
    BOX_OUTPUT,
    BOX_FOLD,    /* a module, or a run of operators */
    BOX_OUTSIDE, /* a neighbour of the module that is drawn */
} BoxKind;

/* By the worst reading among a box's nodes. */
typedef struct {
    enum { SHADING_NONE, SHADING_LEVEL, SHADING_GROUP, SHADING_PRECISION } kind;
    int shade; /* below MEASURE_SHADES */
} Shading;

/* What sort of work an operator does. */
typedef enum { TONE_PLAIN, TONE_PRODUCT, TONE_MIXING, TONE_MOVING, TONE_QUANTIZING } Tone;

typedef struct {
    BoxKind kind;
    ChangeKind change;
    Node *node;           /* the last that it stands for */
    const Module *module; /* that is folded into it, or NULL */
    char *op;             /* in full; NULL for a fold */
    Tone tone;
    char *settings; /* what tells it from others of its kind, for where there is room; or NULL */
    bool is_check;  /* an operator without results */
    GArray *parts;
    int cluster;                      /* -1 for none */
    guint hidden_above, hidden_below; /* operands and uses that the scene leaves out */
    bool has_edge_out;
    Shading shading;
} Box;

/* All the values that one box takes from another. */
typedef struct {
    guint from, to;
    GString *label; /* type and dim order, on lines of their own */
    guint n_values;
    bool dynamic, odd_layout;
    bool from_body; /* from a body's output to its owner */
} Edge;

typedef struct {
    char *label;
    int parent; /* an earlier one, or -1 */
    bool is_graph;
    guint n_boxes;    /* at any depth */
    guint n_inner;    /* bodies, and modules with several boxes, directly in it */
    bool is_repeated; /* it is one of several blocks alike */
    bool only_wraps;  /* all of them are in one inner module */
} Cluster;

typedef struct {
    GArray *boxes, *edges, *clusters;
    GHashTable *boxes_by_node;
} Scene;

/* Which modules are single boxes. */
typedef struct {
    int depth;           /* those this deep or deeper; 0 for none */
    GHashTable *toggled; /* a set of modules that are the other way round; may be NULL */
    GHashTable
        *bundles; /* from an operator in no closed module to the first of its box; may be NULL */
} Folding;

/* The outermost closed module around a node, or NULL. */
const Module *folding_module_of(const Folding *folding, const Node *node);
/* What a node has in common with the others in its box: that module, its bundle, or NULL. */
const void *folding_key_of(const Folding *folding, const Node *node);

typedef struct {
    Folding folding;
    guint run_length;     /* above 1, operators go this many to a box, and modules do not count */
    const Module *within; /* nodes that are not in it are neighbours; may be NULL */
    const Node *focus;    /* its results have edges, however many users they have */
    const Diff *diff;     /* whose nodes are marked; may be NULL */
    Side side;            /* whose half of a difference to show */
    guint max_boxes;      /* 0 for any number */
} SceneStyle;

/* `nodes` are in node_compare order. Weights that are not among them go inside their users' boxes.
 * NULL if there would be too many boxes. */
Scene *scene_new(const GPtrArray *nodes, const SceneStyle *style);
Scene *scene_empty(void);
void scene_free(Scene *scene);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scene, scene_free)

Box *scene_box(const Scene *scene, guint index);
Edge *scene_edge(const Scene *scene, guint index);
/* The index of the box that stands for a node, or -1. */
int scene_find(const Scene *scene, const Node *node);

/* A weight or literal, which is normally drawn inside its user's box. */
bool scene_inlines(const Value *value);
/* Appends a node's operands, and what its bodies capture. */
void scene_collect_inputs(const Node *node, GPtrArray *values);

/* Folds so that a whole graph shows in a few boxes: sets the depth, and fills `bundles` with each
 * long run of operators between the closed modules, such as the arithmetic on shapes and masks. */
void overview_fold(Folding *folding, const Graph *graph);
