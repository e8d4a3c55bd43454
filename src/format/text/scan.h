/* The tokens of one line. Each function skips blanks first. The `accept` ones say whether the
 * token was there; the rest set the error, and leave `at` where the trouble is. */
#pragma once

#include "format/text/syntax.h"

typedef struct {
    const char *at;
    Graph *scope;
    int brackets;
    GError **error;
    uint64_t implied_bytes; /* of weights so far, that no number of their own stands for */
} Scanner;

/* The next character; 0 at the end of the line or at a comment. */
char scan_peek(Scanner *scanner);
/* Where the next token starts. */
const char *scan_mark(Scanner *scanner);
bool scan_fail(Scanner *scanner, const char *mark, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* Fails with "expected WHAT, found ...". */
bool scan_expected(Scanner *scanner, const char *what);

bool scan_accept(Scanner *scanner, const char *punctuation);
bool scan_accept_word(Scanner *scanner, const char *word);
/* A word and the one character after it, as in `offset=` and `graph(`. */
bool scan_accept_pair(Scanner *scanner, const char *word, char next);
bool scan_expect(Scanner *scanner, const char *punctuation);

bool scan_is_at_name(Scanner *scanner);
/* A word, or anything in backquotes. The caller frees it. */
char *scan_name(Scanner *scanner, const char *what);
/* A name or a string, which lives as long as the model. */
const char *scan_label(Scanner *scanner);

/* An ARG_INT, ARG_FLOAT or ARG_BOOL. */
bool scan_is_at_number(Scanner *scanner);
bool scan_number(Scanner *scanner, Arg *number);
bool scan_integer(Scanner *scanner, int64_t min, int64_t max, int64_t *integer);
/* An expression over symbols, or `?` for NULL. */
bool scan_sym(Scanner *scanner, Sym *sym);

/* Items with commas between them, up to and including `close`, which may be "". */
typedef bool (*ItemReader)(Scanner *scanner, void *data);
bool scan_items(Scanner *scanner, const char *close, ItemReader read_item, void *data);
