/* How a tensor's integers stand for real numbers: real = scale * (integer - zero_point). */
#pragma once

#include "ir/weights/storage.h"

typedef enum {
    QUANT_TENSOR,
    QUANT_CHANNEL,
    QUANT_GROUP,
    QUANT_DYNAMIC, /* its scales are found at run time */
    QUANT_SCHEMES
} QuantScheme;

typedef struct {
    QuantScheme scheme;
    Dtype dtype;           /* of the integers as they are stored */
    int bits;              /* that they use */
    int per_element;       /* how many of them a stored element holds, if several; else 0 */
    Sym scale, zero_point; /* NULL unless there is just one, and it is known */
    int axis;              /* each of whose indices has scales of its own, or NO_AXIS */
    int64_t group;         /* how many elements share a scale, in QUANT_GROUP; else 0 */
    /* Where the scales are a stored tensor; else NULL. */
    const Type *scales_type;
    const Storage *scales;
} Quant;

/* The one scale; NAN if there is none. */
double quant_scale(const Quant *quant);
/* "tensor", "channel"... */
const char *quant_scheme_name(QuantScheme scheme);
/* Appends `i8 s=0.023 z=-9`, `i8 ch0`, `i4 g32` or `i8 dynamic`. */
void quant_append(GString *out, const Quant *quant);
