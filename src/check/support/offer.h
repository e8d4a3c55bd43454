/* A tensor that a caller means to pass, as `check --input` describes it. */
#pragma once

#include "ir/model.h"

typedef struct {
    Value *input;
    Geometry geometry;
    bool has_strides;
} Offer;

/* Parses NAME=SIZES[/STRIDES], and appends an Offer for each program that has the input.
 * NAME may also be a position from 0, and may start with `PROGRAM/`. */
bool offers_parse(const Model *model, const char *spec, GArray *offers, GError **error);
