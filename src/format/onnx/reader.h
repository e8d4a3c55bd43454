/* What the parts of the reader share. Trouble of any kind fails the file's wire. */
#pragma once

#include "format/onnx/records.h"

/* Fills a graph from a GraphProto, or from a FunctionProto. */
void onnx_read_graph(OnnxFile *file, Graph *graph, Span span, bool is_function);
/* Appends a NodeProto to the graph. */
void onnx_read_node(OnnxFile *file, Graph *graph, Span span);

/* "onnx.Conv", "com.microsoft.Gelu", "local.Block:overload". The caller frees it. */
char *onnx_read_op_name(Wire *wire, Span domain, Span name, Span overload);

/* Puts the Spans of NodeProtos in an order that defines each name before its use, as far as there
 * is one. Returns whether any had to move. */
bool onnx_sort_nodes(Wire *wire, GArray *nodes);

/* Sets a node's module and source line from one entry of its metadata. */
void onnx_read_provenance(Wire *wire, Span entry, Node *node);
/* The module in a name such as "/encoder/layer.0/MatMul", or NULL. */
const Module *onnx_module_of_name(Model *model, const char *name);
/* Optimizers make nodes that say nothing of where they belong. Each goes to the module that its
 * weight is named after, or else to the innermost that holds the nodes before and after it. */
void onnx_place_strays(Graph *graph);
