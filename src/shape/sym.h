/* Symbolic sizes: integer expressions over named symbols, in a canonical form.
 *
 * A Sym is immutable and interned for the life of the process, so `==` compares canonical forms
 * and nothing is freed. NULL means "not known". Every operation takes NULL and then gives NULL;
 * so does one that overflows, divides by zero or outgrows SYM_MAX_WEIGHT.
 * Conditions are Syms too, and fold to the integers 0 and 1. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum { SYM_MAX_WEIGHT = 2000 };

typedef enum {
    SYM_INT,    /* number */
    SYM_FLOAT,  /* real */
    SYM_SYMBOL, /* name */
    SYM_MUL,    /* number * args[0] * args[1]...; a power repeats its factor */
    SYM_ADD,    /* number + args[0] + args[1]... */
    SYM_FLOOR_DIV,
    SYM_MOD,
    SYM_MIN,
    SYM_MAX,
    SYM_EQ,
    SYM_NE,
    SYM_LT,
    SYM_LE,
    SYM_AND,
    SYM_OR,
    SYM_CALL, /* name(args...), by its name in PyTorch's sympy functions: TruncToInt, ToFloat... */
} SymKind;

typedef const struct SymNode *Sym;

struct SymNode {
    SymKind kind;
    int weight;   /* the size of the expression as a tree */
    bool is_real; /* its value is a float */
    int64_t number;
    double real;
    const char *name;
    int n_args;
    const Sym *args;
};

Sym sym_int(int64_t number);
Sym sym_float(double real);
Sym sym_symbol(const char *name);
Sym sym_add(Sym a, Sym b);
Sym sym_sub(Sym a, Sym b);
Sym sym_mul(Sym a, Sym b);
Sym sym_neg(Sym a);
Sym sym_pow(Sym base, Sym exponent);
Sym sym_product(int count, const Sym *factors);

/* Division and remainder round down, as in Python. */
Sym sym_floor_div(Sym a, Sym b);
Sym sym_ceil_div(Sym a, Sym b);
Sym sym_mod(Sym a, Sym b);
/* a / b if b divides a as a polynomial, else NULL. */
Sym sym_exact_div(Sym a, Sym b);

/* These know no ranges; range.h has forms that do. */
Sym sym_min(Sym a, Sym b);
Sym sym_max(Sym a, Sym b);
Sym sym_eq(Sym a, Sym b);
Sym sym_ne(Sym a, Sym b);
Sym sym_lt(Sym a, Sym b);
Sym sym_le(Sym a, Sym b);
Sym sym_and(Sym a, Sym b);
Sym sym_or(Sym a, Sym b);
Sym sym_not(Sym a);
Sym sym_call(const char *name, int n_args, const Sym *args);
/* `a`, unless that is `special`: then `instead`. A broadcast is Unless(a, 1, b). */
Sym sym_unless(Sym a, int64_t special, Sym instead);
bool sym_is_unless(Sym a);
/* Whether it has such a part, which no file could spell. */
bool sym_has_unless(Sym a);

/* True if `a` is a plain integer, which goes to `number` unless that is NULL. */
bool sym_as_int(Sym a, int64_t *number);
/* True if `a` is exactly this integer. */
bool sym_is(Sym a, int64_t number);
/* True if `a` is known and is no plain number. */
bool sym_is_dynamic(Sym a);
bool sym_contains(Sym a, Sym symbol);
/* Appends each symbol of `a` that `symbols` does not hold yet. */
void sym_collect_symbols(Sym a, GPtrArray *symbols);

/* Rebuilds `a` from the leaves up, passing each rebuilt part through `map`. */
typedef Sym (*SymMap)(Sym part, void *data);
Sym sym_rewrite(Sym a, SymMap map, void *data);
/* A SymMap whose data is two Syms: what to replace, and with what. */
Sym sym_map_pair(Sym part, void *data);
Sym sym_substitute(Sym a, Sym symbol, Sym replacement);

/* A total order that does not depend on when the expressions were made. */
int sym_compare(Sym a, Sym b);

/* Appends a Python expression such as `1 + (s16 - 1)//2`; "?" for NULL. */
void sym_append(GString *out, Sym a);
char *sym_to_string(Sym a);

/* The expression that a symbol's name reads like: `seq + 1` and `2*s0` do, `batch-size` does not.
 * Anything else is returned as it is. */
Sym sym_read_name(Sym a);

/* Parses a Python expression, or sympy's srepr of one. NULL if it is neither; then `*end`, if
 * given, is where the trouble is. With `end`, text may follow the expression; without, none may. */
Sym sym_parse(const char *text, const char **end);
