/* What the files of this folder share. */
#pragma once

#include "ops/aten/name.h"
#include "ops/aten/variants.h"
#include "ops/dialect.h"

/* One form of an operator. */
typedef struct {
    const AtenName *name;
    const Schema *schema; /* or NULL */
    bool writes;          /* to some parameter */
    bool returns_self;    /* in place, with its shape and strides kept */
    int first_out;        /* the first parameter that receives a result, or -1 */
    bool hides_dtype;     /* an out form that takes its dtype from its destination alone */
} AtenForm;

const AtenForm *aten_form(const Node *node);
/* The argument for this parameter of the schema, or its default; else NULL. */
const Arg *aten_nth_arg(const Node *node, int index);
/* The tensor that an out form writes this result to, or NULL. */
Value *aten_destination(const Node *node, int result);
/* The record for an overload, else for its base, else NULL. */
const Record *aten_listed_record(const AtenName *name);

/* Each is parsed when first asked for. An Edge operator has a schema of its own name, with its ATen
 * operator's signature. */
const Schema *aten_find_schema(const Program *program, const char *op);
/* Appends names that are never freed, as the program spells them. */
void aten_list_operators(const Program *program, GPtrArray *names);

extern const RoleTable aten_roles;
extern const BuildTable aten_builders;

/* Their entries that have files of their own. */
bool aten_grid_sampler(const Node *node, GridSampler *sampler);
Value *aten_build_shader(Node *before, const GridSampler *sampler, GBytes *attributes,
                         GError **error);
Value *aten_drop_body_input(Value *input);
