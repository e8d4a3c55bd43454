/* Typed arguments. An Arg is passed by value, and what it points to need only last until the
 * node takes its own copy (node_set_args, edit_set_arg). */
#pragma once

#include "ir/weights/storage.h"

typedef struct Node Node;
typedef struct Value Value;
typedef struct Graph Graph;

typedef enum {
    ARG_NONE,
    ARG_VALUE, /* use */
    ARG_INT,   /* integer */
    ARG_FLOAT, /* real */
    ARG_BOOL,  /* integer */
    ARG_STRING,
    ARG_DTYPE,
    ARG_MEMORY_FORMAT, /* text: contiguous_format, channels_last, channels_last_3d, preserve_format
                        */
    ARG_LAYOUT,        /* text: strided, sparse_coo... */
    ARG_DEVICE,        /* text: cpu, cuda:0 */
    ARG_LIST,
    ARG_GRAPH,
    ARG_TENSOR, /* a literal, as in ONNX's attributes */
    ARG_RAW,    /* text that only the file's format understands, which carries it along */
} ArgKind;

/* One operand of one node. It sits both in its value's list of uses and its node's of operands. */
typedef struct Use Use;
struct Use {
    Value *value;
    Node *node;
    Use *previous, *next;
    Use *next_operand;
};

typedef struct Arg Arg;
struct Arg {
    ArgKind kind;
    union {
        Use use;
        int64_t integer;
        double real;
        const char *text;
        Dtype dtype;
        struct {
            int count;
            Arg *items;
            ArgKind item_kind; /* what an empty list would hold; ARG_NONE if not known */
        } list;
        Graph *graph;
        struct {
            const Type *type;
            Storage *storage;
        } tensor;
    };
};

typedef enum {
    ROLE_BY_SCHEMA,  /* the operator's schema says how it is passed */
    ROLE_POSITIONAL, /* also an ONNX input */
    ROLE_KEYWORD,    /* also an ONNX attribute */
    ROLE_UNNAMED,    /* positional, and the file gives it no name: the reader chose one */
    /* The rest are for the arguments of a graph's output node. */
    ROLE_USER_OUTPUT, /* `name` is what callers know it by, or "" if they go by position */
    ROLE_WRITE_BACK,  /* the new contents of `target`, a buffer, parameter or input */
    ROLE_OTHER_OUTPUT /* a token, loss or gradient; `name` is the format's word for it */
} ArgRole;

typedef struct {
    const char *name;
    Arg arg;
    ArgRole role;
    Value *target;
} NamedArg;

Arg arg_none(void);
Arg arg_value(Value *value); /* none for NULL */
Arg arg_int(int64_t integer);
Arg arg_float(double real);
Arg arg_bool(bool truth);
Arg arg_text(ArgKind kind, const char *text);
Arg arg_dtype(Dtype dtype);
Arg arg_list(int count, Arg *items);
Arg arg_graph(Graph *graph);
Arg arg_tensor(const Type *type, Storage *storage);
/* These lists live in the model's memory. */
Arg arg_ints(Model *model, int count, const int64_t *integers);
Arg arg_axes(Model *model, int count, const int *axes);
Arg arg_values(Model *model, int count, Value *const *values);

/* Readers take NULL for an argument that is absent. */
bool arg_is_none(const Arg *arg);
/* Whether its kind is one that has `text`. */
bool arg_holds_text(const Arg *arg);
/* Raw text is no word, and never matches. */
bool arg_text_is(const Arg *arg, const char *text);
Value *arg_as_value(const Arg *arg);
/* A literal number or boolean, or what is known of a scalar value; else NULL. */
Sym arg_as_sym(const Arg *arg);
bool arg_as_int(const Arg *arg, int64_t *integer);
bool arg_as_double(const Arg *arg, double *real);
/* The items of a list, a lone integer as a list of one, or the known content of a tensor value.
 * Returns the count, or -1 if it is none of these or longer than `capacity`; the second also if
 * an item is no plain integer. */
int arg_as_syms(const Arg *arg, Sym *out, int capacity);
int arg_as_ints(const Arg *arg, int64_t *out, int capacity);
/* A list of bytes that spells a JSON object, as a custom operator's payload does; else NULL. The
 * caller frees it. */
char *arg_as_json(const Arg *arg);

/* Values, graphs and literal tensors' storages compare by identity, floats by their bits. */
bool arg_equal(const Arg *a, const Arg *b);
guint arg_hash(const Arg *arg);

/* Appends it for people to read: `x`, `[0, 2, 1]`, `"mean"`, `float32`. Not yet printable. */
void arg_append(GString *out, const Arg *arg);
