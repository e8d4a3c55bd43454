/* One way in which two things that stand for each other differ. */
#pragma once

#include "ir/model.h"

typedef enum { SIDE_BEFORE, SIDE_AFTER, SIDE_COUNT } Side;

typedef enum {
    ASPECT_OPERATOR,
    ASPECT_ARGUMENT,
    ASPECT_OPERAND,
    ASPECT_TYPE, /* dtype or shape */
    ASPECT_ORDER,
    ASPECT_STRIDES,
    ASPECT_VALUES,
    ASPECT_KIND, /* of a placeholder */
    ASPECT_NAME,
    ASPECT_PLACE,
    ASPECT_RANGE,
    ASPECT_GUARD,
    ASPECT_PROGRAM,
} Aspect;

typedef struct {
    Aspect aspect;
    char *label;             /* "dims", "shape", "s0"; not yet printable, like the texts */
    char *texts[SIDE_COUNT]; /* NULL where it is absent; both if the label says it all */
} Difference;

/* An array that owns its differences. */
GPtrArray *differences_new(void);
/* Copies the strings. */
void differences_add(GPtrArray *differences, Aspect aspect, const char *label, const char *before,
                     const char *after);
/* Adds how two results' types differ. `comparable` is the later type in the symbols of the earlier,
 * and `name` tells results apart, or is NULL. */
void differences_add_types(GPtrArray *differences, const char *name, const Type *const *types,
                           const Ranges *const *ranges, const Type *comparable);
/* Either argument may be NULL. */
Difference *differences_add_args(GPtrArray *differences, const char *name, const Arg *before,
                                 const Arg *after);
/* Either range may be NULL. */
void differences_add_ranges(GPtrArray *differences, const char *name, const Range *before,
                            const Range *after);

/* ASPECT_OPERAND if it holds a value, else ASPECT_ARGUMENT. It may be NULL. */
Aspect aspect_of_arg(const Arg *arg);
/* "operator", "argument"... */
const char *aspect_name(Aspect aspect);
/* Appends `dims: [0, 1] -> [1, 0]`. */
void difference_append(GString *out, const Difference *difference);
