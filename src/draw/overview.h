/* A whole graph on one page: what it computes, without what only serves that. */
#pragma once

#include "draw/scene.h"

typedef enum {
    HIDE_SIZES = 1 << 0,        /* arithmetic on sizes, and asserts */
    FOLD_QUANTIZATION = 1 << 1, /* into the operators that it surrounds */
    FOLD_REPEATS = 1 << 2,      /* blocks of one structure that follow each other are drawn once */
    FOLD_DETAIL = 1 << 3,       /* small operators join large ones, until it fits a page */
    OVERVIEW = HIDE_SIZES | FOLD_QUANTIZATION | FOLD_REPEATS | FOLD_DETAIL,
} Abridgement;

/* Weights, and what is computed from them alone, are always inside their operators. */
Scene *overview_scene(const Graph *graph, unsigned abridgements);
