/* Strides, dim orders and layouts of tensors with concrete sizes. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* ExecuTorch's own limit. */
enum { MAX_RANK = 16 };

typedef struct {
    int rank;
    int64_t sizes[MAX_RANK];
    int64_t strides[MAX_RANK];
} Geometry;

typedef enum {
    LAYOUT_UNKNOWN,
    LAYOUT_CONTIGUOUS,
    LAYOUT_CHANNELS_LAST,
    LAYOUT_BROADCAST,
    LAYOUT_PERMUTED,
    LAYOUT_STRIDED,
} Layout;

/* "contiguous", "channels_last"...; NULL for LAYOUT_UNKNOWN. */
const char *layout_name(Layout layout);

/* The first layout that holds, in the order of the enum. */
Layout layout_classify(const Geometry *geometry);
/* As PyTorch's is_contiguous decides. A tensor can be both. */
bool layout_is_contiguous(const Geometry *geometry);
bool layout_is_channels_last(const Geometry *geometry);
/* No gaps and no overlap, in any order. */
bool layout_is_dense(const Geometry *geometry);

/* What ExecuTorch records: dims by falling stride, ties in index order. False if a stride is 0. */
bool layout_dim_order(const Geometry *geometry, int *order);
/* Dims of size 1 can tie with others. Since ExecuTorch 1.6, strides that are exactly those of
 * channels-last get that order, unless by index they are contiguous. */
typedef enum { TIES_BY_INDEX, TIES_TO_CHANNELS_LAST } Ties;
bool layout_recorded_order(const Geometry *geometry, Ties ties, int *order);
/* The dense strides of this order; a size of 0 counts as 1. False if they overflow. */
bool layout_regenerate(int rank, const int64_t *sizes, const int *order, int64_t *strides);
/* ExecuTorch's rule: each stride equals the regenerated one, or its dim has size 1.
 * Returns NULL if so, else a sentence that names the dim, which the caller frees. */
char *layout_why_invalid(const Geometry *geometry);

void order_contiguous(int rank, int *order);
/* False unless the rank is 4 or 5. */
bool order_channels_last(int rank, int *order);
bool order_is_contiguous(int rank, const int *order);
bool order_is_channels_last(int rank, const int *order);
bool order_is_permutation(int rank, const int *order);
/* Appends `0,2,3,1`. */
void order_append(GString *out, int rank, const int *order);

/* Reads sizes or strides as people type and paste them: `1,3,8`, `1x3x8`, `(1, 3, 8)`,
 * `torch.Size([8])`. Returns how many, or -1 if it is no such list or longer than MAX_RANK. */
int layout_parse_dims(const char *text, int64_t *dims);
/* Appends `1,3,8`. */
void layout_append_dims(GString *out, int count, const int64_t *dims);
