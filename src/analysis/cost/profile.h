/* Measured times of one program's nodes. format/profile reads them. */
#pragma once

#include "ir/model.h"

typedef struct {
    Node *node;        /* NULL for work that the runtime made of its own, by fusing or repacking */
    Node *within;      /* the delegate call that it is part of, or NULL */
    const char *event; /* the runtime's name for it */
    double ms;         /* the median over the runs */
} Timing;

typedef struct Profile {
    const char *path;
    Program *program;
    guint n_runs;
    double ms;       /* of a whole run */
    GArray *timings; /* Timing, in the order in which they ran */
} Profile;
