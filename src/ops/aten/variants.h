/* The words by which operators.tsv tells apart operators that share a rule, or a role. */
#pragma once

/* pointwise */
enum {
    PROMOTED,
    TO_FLOAT,
    TO_BOOL,
    LOGICAL,       /* each operand is compared with 0 first, once broadcast */
    TO_REAL,       /* of a complex operand */
    TO_REAL_FLOAT, /* and of integers too */
    BOOL_TO_LONG,
    TO_DOUBLE,
    TO_COMPLEX,
    DIVIDED, /* a float, unless there is a rounding mode */
    KIND = 0xf,
    REVERSED = 0x10,  /* the second operand comes first */
    NO_OPMATH = 0x20, /* narrow floats are not widened on the way */
    STEPWISE = 0x40,  /* traced as many steps, which need not keep an unusual dim order */
    SHORTCUT = 0x80   /* with symbols, contiguous operands give a plainly contiguous result */
};

/* permutes, other than by a list of dims */
enum { SWAPS_TWO = 1, SWAPS_LAST, MOVES, REVERSES };
enum { MAY_COPY, MUST_VIEW };
/* repeat: those that its counts are for */
enum { ALL_DIMS, LAST_DIMS };
typedef enum { CONSTANT, REFLECT, REPLICATE, CIRCULAR } PadMode;
/* reductions: the dtype of the result. A second result of the first kind holds indices. */
enum { SAME, PAIR, SUM, FLOAT, REAL, TRUTH, INDEX };
/* batch norm, whatever its arguments say */
enum { TRAINING = 1 };
/* products: those of the two factors */
#define RANKS(left, right) ((left)*16 + (right))
/* pooling and upsampling: the strides of the result */
enum {
    ALWAYS_CONTIGUOUS = 1,
    MEAN_IF_GLOBAL = 2, /* pooling to one element is done as a mean */
    LIKE_OPERAND = 4
};
enum { SHUFFLE, UNSHUFFLE };
typedef enum { COMPLEX_TO_COMPLEX, REAL_TO_COMPLEX, COMPLEX_TO_REAL } Transform;
enum { SIZE, STRIDE };
/* asserts */
enum { OF_METADATA = 1 };
/* control flow and wrappers */
enum { COND = 1, WHILE_LOOP, MAP, SCAN, CALL, GRAD_REGION, AUTOCAST_REGION };
