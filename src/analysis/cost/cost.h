/* What a program costs: parameters, MACs, bytes and, with the model's profile, time. */
#pragma once

#include "analysis/cost/profile.h"

typedef enum { COST_BY_NODE, COST_BY_OP, COST_BY_MODULE, COST_GROUPINGS } CostGrouping;
typedef enum { COST_TIME, COST_MACS, COST_BYTES, COST_WEIGHTS, COST_COLUMNS } CostColumn;

/* Each ends with NULL. */
extern const char *const cost_groupings[], *const cost_columns[];

typedef struct {
    const char *name;  /* of the node, the operator or the module */
    Node *node;        /* the first of them; NULL for work that is no node's */
    Node *within;      /* the delegate call that the node is part of, or NULL */
    const char *event; /* the profile's name for the node, or NULL */
    guint count;       /* of nodes */
    Sym macs;          /* NULL if not known; what a body does is in the body's rows */
    uint64_t parameters;
    /* Numbers at the example sizes; NAN where there are none. The bytes are those of the results. A
     * delegate call's time is all of it, but in a sum only what its own rows leave over. */
    double amounts[COST_COLUMNS];
} CostRow;

typedef struct {
    Program *program;
    const Profile *profile; /* NULL unless it is of this program */
    GArray *rows;           /* CostRow, in execution order */
    uint64_t parameters;
    Sym macs;          /* of one call, through the dearer side of each branch; NULL if not known */
    guint n_uncounted; /* nodes whose MACs are not known */
    double totals[COST_COLUMNS];
} Cost;

Cost *cost_of(Program *program, CostGrouping grouping);
void cost_free(Cost *cost);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Cost, cost_free)
/* The dearest first. */
void cost_sort(Cost *cost, CostColumn column);
/* Puts each node's time, or its MACs, on the graph as a measure, and shows that. */
void cost_measure(Program *program, CostColumn column);
/* The profile's program, or else the first that has operators. */
Program *cost_main_program(const Model *model);

/* The elements of what training gave: without statistics, scales and sizes, and tied weights once.
 */
uint64_t cost_parameters(const Program *program);
/* At the example sizes; 0 where they are not known. */
double cost_example_macs(const Node *node);

/* Appends `11.7M parameters, 1.81G MACs, 3.2 ms a run`. */
void cost_append_summary(GString *out, const Cost *cost);
/* `1.81G`, `2.0 KiB` or `0.031 ms`; nothing for 0 or NAN. The caller frees it. */
char *cost_amount_text(CostColumn column, double amount);
