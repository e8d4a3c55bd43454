/* Where ONNX's own checker and its runtimes part ways. */
#pragma once

#include "ir/graph.h"

/* Whether the checker may derive other sizes for the node's results than a runtime gives. It then
 * refuses a file that declares the true ones. */
bool onnx_checker_disagrees(const Node *node);
