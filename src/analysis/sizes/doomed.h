/* A branch that is never taken may hold a node that could never run. ONNX Runtime loads such a
 * model only for as long as it cannot work out that node's shapes, so they must not be made
 * plainer. */
#pragma once

#include "ir/model.h"

/* Maps each such node, and all that it is computed from, to that node. The caller unrefs it. */
GHashTable *doomed_and_their_sources(const Model *model);
