/* What an inference rule sees of its node, and how it answers. For this folder alone.
 *
 * A rule returns early when it lacks what it needs: each result that it has not given then gets
 * the dtype that the schema implies, and no shape. Nothing here trusts the node to be well formed.
 */
#pragma once

#include "ops/infer.h"
#include "ops/onnx/signature.h"
#include "ops/record.h"

typedef struct Frame Frame;

typedef struct {
    Inference *inference;
    const Node *node;
    const Ranges *ranges;
    const Schema *schema;
    const Record *record;
    int opset;
    GPtrArray *inputs;
    Frame *frame; /* NULL outside one */
} Site;

/* A body or function, inferred for one use on types that are lent to its values. */
struct Frame {
    const Site *call; /* that a function's attribute references lead to */
    int depth;
};

/* `inference` may be NULL for a site that is only read. */
Site site_open(Inference *inference, const Node *node, Frame *frame);
void site_close(Site *site);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Site, site_close)

/* What this run sees of a value, which may be NULL. */
const Type *site_type(const Site *site, const Value *value);

/* NULL, and the unknown type, for an input that is left out. */
Value *site_value(const Site *site, guint position);
const Type *site_input(const Site *site, guint position);

/* An argument or its default, with references followed; NULL if it has neither. */
const Arg *site_arg(const Site *site, const char *name);
/* Whether some attribute is a reference that leads nowhere, so that nothing can be said. */
bool site_has_open_reference(const Site *site);
int64_t site_int(const Site *site, const char *name, int64_t fallback);
bool site_text_is(const Site *site, const char *name, const char *text);
/* The attribute "axis", wrapped. */
int site_axis(Site *site, int64_t fallback, int rank);

/* The elements of a small tensor, NULL where not known. A whole float is held as an integer. */
typedef struct {
    int count;
    Sym items[MAX_CONTENT];
} Content;

/* Each is false unless the count is known, and small. Weights are read on demand. */
bool content_of_literal(const Type *type, const Storage *storage, Content *content);
bool site_content(const Site *site, guint position, Content *content);
/* Many operators turned an attribute into an input at some opset: these three take either. */
bool site_list(const Site *site, const char *name, Content *content);
/* The one element, or NULL. */
Sym site_scalar(const Site *site, const char *name);
/* The count, or one of these. `out` takes MAX_CONTENT. */
enum { LIST_UNKNOWN = -1, LIST_ABSENT = -2 };
int site_ints(const Site *site, const char *name, int64_t *out);
/* The same for distinct axes, which are wrapped; `out` takes MAX_RANK. */
int site_axes(Site *site, const char *name, int rank, int *out);

/* Whether a rule may go by this condition: it is proved, or this run is for what is shown. A rule
 * asks before any answer that would be wrong for some input on which the operator runs. */
bool site_assumes(const Site *site, Sym condition);
/* 1 if a number is not negative and -1 if it is, which may rest on an assumption; else 0. */
int site_sign(Site *site, Sym number);
/* A size of a result that depends on data: the symbol that the file gave it, if assuming. */
Sym site_data_size(const Site *site, int result, int axis);
Sym site_broadcast_sizes(Site *site, Sym a, Sym b);
/* Broadcasts `shape` with `other`. */
void site_broadcast(Site *site, Type *shape, const Type *other);
/* Invalid unless each of these inputs, separated by spaces, is a vector or is left out. */
void site_need_vectors(Site *site, const char *names);
/* False if the rank is not known, or, which is invalid, outside these bounds. */
bool site_has_rank(Site *site, const Type *type, int min, int max);

/* Drafts of a tensor whose dtype is left to the schema. */
Type shape_like(const Type *type);
Type shape_of_rank(int rank);
#define SHAPE(...)                                                                                 \
    ((Type){.kind = TYPE_TENSOR,                                                                   \
            .rank = sizeof((Sym[]){__VA_ARGS__}) / sizeof(Sym),                                    \
            .sizes = {__VA_ARGS__}})
/* Appends dims. A rank past MAX_RANK becomes unknown. */
void shape_push(Type *shape, Sym size);
void shape_push_dims(Type *shape, const Type *from, int first, int end);

/* Each gives the next result. `content` may be NULL. */
void site_give(Site *site, Type shape);
void site_give_as(Site *site, Dtype dtype, Type shape);
void site_give_content(Site *site, Type shape, const Content *content);
/* The dtype that the schema implies for a result, if any. */
Dtype site_implied_dtype(const Site *site, guint result);
