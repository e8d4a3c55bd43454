/* What is known of a value. Types are interned like Syms: `==` compares them, nothing frees them.
 * To make one, fill a draft on the stack (often a copy of another type) and call type_intern.
 *
 * A type's fields hold only what is proved for every input on which the model runs, so a pass may
 * rely on whatever it reads here. What is merely assumed stands apart, behind type_shown. */
#pragma once

#include "ir/dtype.h"
#include "shape/layout.h"
#include "shape/range.h"

enum { RANK_UNKNOWN = -1, NO_AXIS = -1, MAX_CONTENT = 64 };

typedef enum {
    TYPE_UNKNOWN,
    TYPE_TENSOR,
    TYPE_INT, /* a size, or another number computed from sizes */
    TYPE_BOOL,
    TYPE_FLOAT,
    TYPE_SEQUENCE,
    TYPE_OPTIONAL,
    TYPE_NONE,   /* a result that is left out */
    TYPE_OPAQUE, /* a token, script object, map... */
} TypeKind;

typedef enum {
    ASSUMED_NOTHING,
    ASSUMED_CONDITION, /* that sizes behave as they usually do */
    ASSUMED_DECLARED,  /* that the file is right about a result */
    ASSUMED_NAME,      /* that a dim named `past + 1` is one more than `past` */
    ASSUMED_DEFAULT,   /* that callers leave an input at its default */
} AssumptionKind;

typedef struct {
    AssumptionKind kind;
    Sym subject; /* the condition; NULL if it is about a size that is not known */
} Assumption;

typedef struct Type Type;
struct Type {
    TypeKind kind;
    Dtype dtype;
    int rank;
    Sym sizes[MAX_RANK];   /* NULL where not known */
    Sym strides[MAX_RANK]; /* in elements; NULL where not known, and in formats that have none */
    Sym offset;            /* into the storage, in elements; NULL where not known */
    bool has_order;        /* the file states a dim order, which wins over the strides' own */
    int order[MAX_RANK];
    bool bounded;       /* the sizes are upper bounds of a dynamic shape */
    const char *device; /* NULL for the CPU */
    Sym scalar;         /* the value of an int, bool or float */
    /* The elements of a small tensor that holds sizes, in row-major order, NULL where not known. */
    int n_content;
    const Sym *content;
    const Type *element; /* of a sequence or an optional */
    const char *label;   /* what an opaque value is */
    bool is_default;     /* of a weight that callers may replace: tensor.h will not read it */
    /* Set by type_assume alone, and not carried over from a draft. */
    const Type *shown;
    Assumption assumption; /* the first that `shown` rests on */
};

/* Copies what the draft points to, and ignores sizes and strides past its rank. */
const Type *type_intern(const Type *draft);
const Type *type_unknown(void);
const Type *type_none(void);
const Type *type_opaque(const char *label);
const Type *type_scalar(TypeKind kind, Sym scalar);
/* A tensor without strides. `sizes` may be NULL. */
const Type *type_tensor(Dtype dtype, int rank, const Sym *sizes);
/* The same tensor, dense in this dim order (NULL for contiguous), at offset 0. */
const Type *type_with_order(const Type *type, const int *order, const Ranges *ranges);
const Type *type_without_strides(const Type *type);

/* The type to show to people: with what is assumed, and with nothing behind it. Never a ground
 * for a rewrite. */
const Type *type_shown(const Type *type);
/* The element of a sequence or an optional, with what is assumed of it behind it; else NULL. */
const Type *type_shown_element(const Type *type);
/* The type with nothing behind it. */
const Type *type_proved(const Type *type);
/* Puts `shown` behind `proved`, if it says anything else. */
const Type *type_assume(const Type *proved, const Type *shown, Assumption assumption,
                        const Ranges *ranges);
/* For a result of which a file says this. Only its dtype counts, as runtimes enforce that. */
const Type *type_declared(const Type *type);
/* For an input of which a file says this, where sizes have only names: `past + 1` is one. */
const Type *type_with_named_sizes(const Type *type);
/* For a weight that callers may replace. */
const Type *type_as_default(const Type *type);
/* Whether what is shown of this dim, or of this element of the content, is not proved. */
bool type_size_is_assumed(const Type *type, int dim);
bool type_content_is_assumed(const Type *type, int index);

bool type_is_tensor(const Type *type);
/* A tensor whose rank and every size are known; as numbers, for the second. */
bool type_has_shape(const Type *type);
bool type_is_static(const Type *type);
bool type_has_strides(const Type *type);
/* A size or the scalar holds a symbol, or the sizes are bounds. */
bool type_is_dynamic(const Type *type);
Sym type_element_count(const Type *type);
/* Whether the tensor has no elements. */
Truth type_is_empty(const Type *type, const Ranges *ranges);
/* The bytes of its elements at the example sizes, as shown. False if not known. */
bool type_bytes(const Type *type, const Ranges *ranges, uint64_t *bytes);

/* Sizes and strides at the example sizes. False if any is not known. */
bool type_geometry(const Type *type, const Ranges *ranges, Geometry *geometry);
bool type_dim_order(const Type *type, const Ranges *ranges, int *order);
Layout type_layout(const Type *type, const Ranges *ranges);

/* Same kind, dtype, sizes and scalar, by range_same; what is unknown matches only the unknown. */
bool type_same_shape(const Type *a, const Type *b, const Ranges *ranges);
/* That, and the same strides but for dims of size 1 and empty tensors, which address nothing. */
bool type_same_layout(const Type *a, const Type *b, const Ranges *ranges);

/* Passes every Sym of the type through sym_rewrite. */
const Type *type_rewrite(const Type *type, SymMap map, void *data);
/* Those that are shown. */
void type_collect_symbols(const Type *type, GPtrArray *symbols);

/* "int", "sequence"...; "?" for the unknown. */
const char *type_kind_name(TypeKind kind);
/* Appends `[s0, ~3, ?]`, as shown, where ~ marks what is assumed; `[...]` for an unknown rank. */
void type_append_shape(GString *out, const Type *type);
/* Appends `contiguous`, `channels_last`, `1,0 permuted`, `broadcast`...; nothing if not known. */
void type_append_layout(GString *out, const Type *type, const Ranges *ranges);
/* Appends `f32[s0, 3]`, `int(2*s0)`, `sequence<f32[2]>`... */
void type_append(GString *out, const Type *type);
char *type_to_string(const Type *type);
/* What completes "it is assumed that ...", or NULL. The caller frees it. */
char *assumption_to_string(Assumption assumption);
