/* A model file in memory: its programs, and the memory that all their parts come from. */
#pragma once

#include "ir/graph.h"

/* Where the weights that delegates look up by name are saved. */
typedef enum { HOME_AS_READ, HOME_INSIDE, HOME_BESIDE } DataHome;

/* One top-level graph with its symbols: a program of a .pt2, a method of a .pte, an ONNX graph
 * or function. */
struct Program {
    Model *model;
    int index;
    Graph *graph;
    int opset;       /* of ONNX's default domain */
    bool functional; /* the file promises that no operator writes in place */
    Ranges *ranges;
    /* Conditions on the inputs that the file states beside the ranges, as it spells them.
     * NULL-terminated; may be NULL. */
    const char *const *guards;
    /* The same as conditions over the symbols, one for each guard; NULL where not understood. */
    const Sym *guard_conditions;
    /* How callers nest the inputs and get the outputs, as read: `dict["a", "b"](*, *)`; or NULL. */
    const char *input_nesting, *output_nesting;
    int n_arenas; /* of the memory plan */
    const uint64_t *arena_sizes;
    bool lends_inputs, lends_outputs; /* the caller has the memory of these, and not the plan */
    DataHome delegate_data;
    int edits;              /* 0 while every node is as it was read */
    GHashTable *body_names; /* how many live bodies use each name */
    void *origin;
};

typedef struct Journal Journal;

/* What a file's bytes are for. Of two regions that are the same bytes, the later kind counts. */
typedef enum {
    BYTES_PADDING, /* and an archive's own headers */
    BYTES_DEAD,    /* weights and data that nothing reads */
    BYTES_GRAPHS,
    BYTES_SAMPLES, /* example inputs and test cases */
    BYTES_OPAQUE,  /* the data of a back end whose format is not known */
    BYTES_DELEGATES,
    BYTES_COMMANDS, /* for an NPU */
    BYTES_WEIGHTS,
    BYTES_SCALES, /* and zero points */
    BYTE_KINDS
} ByteKind;

typedef struct {
    ByteKind kind;
    ByteRange range;
} Region;

/* A call of a program, as its file records it, with tensors as literals. */
typedef struct {
    const char *program;
    Arg inputs, outputs; /* lists */
} TestCase;

struct Model {
    const char *path;
    const char *format;    /* "pt2", "pte", "onnx" or "text" */
    int format_version;    /* ONNX's IR version; else 0 */
    const char *producer;  /* "PyTorch 2.13.0", or NULL */
    const char *read_only; /* NULL, or why it cannot be edited and what to do instead */
    Source *source;        /* closed with the model */
    GPtrArray *programs;
    GPtrArray *notes;     /* what the reader wants the user to know: "weights.ptd is missing" */
    bool has_stale_types; /* the file stores shapes that its own inputs contradict */
    bool loading;         /* edits need no transaction, and are not recorded */
    int assuming;         /* these two are ops/infer.h's own */
    uint64_t inference_spent;
    /* NULL, or the format's veto on the open transaction's edits since `mark`, so that what could
     * not be saved is refused when it is made. It costs only the size of the change. */
    bool (*can_save)(Model *model, guint mark, GError **error);
    /* Region: the parts of its files, as read, apart from weights that have a Storage. A region
     * within another takes its bytes from that one. */
    GArray *regions;
    GArray *test_cases;            /* TestCase */
    const struct Profile *profile; /* NULL until one is attached */
    Journal *journal;
    struct Measures *measures; /* see analysis/measure.h; may be NULL */
    void *origin;
    struct ModelMemory *memory;
};

/* It starts out `loading`. */
Model *model_new(const char *path, const char *format);
void model_free(Model *model);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Model, model_free)

/* Zeroed memory, and strings, that last as long as the model. NULL text gives NULL. */
void *model_alloc(Model *model, size_t size);
#define MODEL_NEW(model, type, count) ((type *)model_alloc(model, sizeof(type) * (size_t)(count)))
const char *model_copy_text(Model *model, const char *text);
/* One copy for all equal texts. */
const char *model_intern(Model *model, const char *text);
/* Calls `destroy` when the model is freed, last in first out. Returns `resource`. */
void *model_keep(Model *model, void *resource, GDestroyNotify destroy);

/* Appends `forward(f32[2, 3]) gives f32[2]`. Not yet printable. */
void test_case_append(GString *out, const TestCase *test);

void model_add_region(Model *model, ByteKind kind, ByteRange range);
void model_note(Model *model, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* The module with this path, made under `parent` if it is new. */
const Module *model_module(Model *model, const Module *parent, const char *path,
                           const char *class_name);
const Module *model_find_module(const Model *model, const char *path);
/* Whether `module` is `outer` or lies within it. */
bool module_is_within(const Module *module, const Module *outer);

/* With an empty graph, which has its output node. */
Program *model_add_program(Model *model, const char *name, const Dialect *dialect);
Program *model_program(const Model *model, guint index);
/* An empty body. It comes alive when a live node of `parent` has it as an argument. */
Graph *graph_new_body(Graph *parent, const char *name);

/* The programs' graphs first, then all bodies. The caller unrefs the array. */
GPtrArray *model_graphs(const Model *model);
/* By graph_path, or by name. */
Graph *model_find_graph(const Model *model, const char *name);
/* As graph_find_node, in `near` first (it may be NULL) and then everywhere; also `GRAPH/NAME`. */
Node *model_find_node(const Model *model, const Graph *near, const char *name);

/* NULL if the id was never given out. The answer may be erased: check `live`. */
Node *model_node(const Model *model, guint id);
Value *model_value(const Model *model, guint id);
/* One more than the highest id, for tables indexed by id. */
guint model_node_limit(const Model *model);
guint model_value_limit(const Model *model);

/* Making a node: node_new, then node_set_args and node_add_result, then edit_insert. Until it is
 * inserted, and while the model is `loading`, its plain fields and its results' may be set. */
Node *node_new(Graph *graph, NodeKind kind, const char *op);
/* Copies the arguments deeply, and adopts the bodies among them. */
void node_set_args(Node *node, int count, const NamedArg *args);
/* Copies the name. A NULL type is the unknown type. */
Value *node_add_result(Node *node, const char *name, const Type *type);
