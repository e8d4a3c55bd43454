/* The inference rules, a table for each family. Each table ends in an empty row.
 * A row also serves the Edge, `_copy`, in-place and out forms of its operators. */
#pragma once

#include "ops/aten/meta.h"
#include "ops/aten/promote.h"

extern const AtenRule attention_rules[], control_rules[], convolution_rules[], copy_rules[],
    einsum_rules[], factory_rules[], fft_rules[], index_rules[], join_rules[], loss_rules[],
    matmul_rules[], norm_rules[], pad_rules[], pointwise_rules[], pool_rules[], quantize_rules[],
    recurrent_rules[], reduce_rules[], resample_rules[], reshape_rules[], scalar_rules[],
    scatter_rules[], split_rules[], view_rules[];

/* As infer_body_inputs. */
void control_body_inputs(const Node *owner, const Graph *body, GPtrArray *types);
/* Whether the graph runs with autocast on. */
bool control_in_autocast(const Graph *graph);
