/* What the parts of the writer share. Trouble of any kind fails the file's wire. */
#pragma once

#include "format/onnx/external.h"
#include "ops/schema.h"

typedef struct {
    OnnxFile *file;
    DataWriter *data;
    bool pristine;          /* no step is applied */
    GHashTable *aliases;    /* the names of those values that are saved under another */
    GHashTable *made_names; /* of values and nodes; also those of the model's outputs */
    GPtrArray *new_domains; /* that the current program uses and does not import */
    GHashTable *disputed;   /* nodes whose true sizes a checker might refuse, if declared */
    GHashTable *loaded;     /* LoaderView.types; NULL if pristine */
} Writer;

/* A GraphProto, or the FunctionProto that the graph was read from. */
Message *onnx_write_graph(Writer *writer, const Graph *graph);
/* The imports of `original`, and then the new domains. */
void onnx_write_imports(Writer *writer, Message *message, uint32_t number, Span original,
                        const Program *program);

/* Each appends a NodeProto as field `number`. */
void onnx_write_node(Writer *writer, Message *graph, uint32_t number, const Node *node);
void onnx_write_identity(Writer *writer, Message *graph, uint32_t number, const Value *value,
                         const char *name);
/* For a weight where there can be no initializer. */
void onnx_write_constant(Writer *writer, Message *graph, uint32_t number, const Value *weight);

/* The AttributeType that holds it; 0 if none does. `param` may be NULL. */
int onnx_attribute_kind(const Arg *arg, const Param *param);
/* "" for ONNX's own operators. An interned string. */
const char *onnx_domain_of(const char *op);

/* One output of a graph, as it is saved. */
typedef struct {
    const Value *value;
    const char *name;
    bool needs_identity;        /* the value cannot take the name itself */
    const OutputRecord *record; /* or NULL */
} Port;

/* Settles the names of a graph's outputs, and with them the aliases. The caller unrefs it. */
GArray *onnx_plan_outputs(Writer *writer, const Graph *graph);
const char *onnx_saved_name(const Writer *writer, const Value *value);

/* Model.can_save */
bool onnx_can_save(Model *model, guint mark, GError **error);
