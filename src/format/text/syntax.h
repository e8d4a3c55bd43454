/* What the reader and the writer of text graphs must agree on. */
#pragma once

#include "ops/schema.h"

enum {
    TEXT_VERSION = 1,
    /* Elements of a weight that are printed, and that a text graph may hold at all. */
    MAX_PRINTED_VALUES = 64,
    MAX_INLINE_VALUES = 1 << 16,
    MAX_BRACKETS = 32,
};

/* The length of the word that `text` starts with: a letter or `_`, then also digits and dots. */
size_t syntax_word_length(const char *text);
/* Whether it can go without backquotes. */
bool syntax_is_plain_name(const char *name);
bool syntax_is_plain_symbol(Sym symbol);
/* A symbol in backquotes passes through sym_append and sym_parse under a plain name, which is this
 * prefix and then its own name in hex. */
#define STAND_IN_PREFIX "__quoted"
void syntax_append_stand_in(GString *out, const char *name);
/* The name behind the stand-in at `*text`, which it moves past that. The caller frees it. */
char *syntax_read_stand_in(const char **text);

bool syntax_has_strides(const Program *program);
/* The offset of a tensor whose text states none. */
Sym syntax_default_offset(const Type *type, const Program *program);
/* Whether the values of such a tensor are also its type's content. */
bool syntax_implies_content(const Type *type, const Program *program);
/* The storage that a node's result has without saying so, or NULL. */
Storage *syntax_implied_storage(const Node *node);

/* What a word means as an argument when no value has that name; none if it means nothing. */
Arg syntax_word_arg(const char *word);
/* "device" for ARG_DEVICE; NULL for a kind that is not written `kind("text")`. */
const char *syntax_arg_kind_name(ArgKind kind);
/* The name of the argument at this position, interned. `schema` may be NULL. */
const char *syntax_positional_name(const Schema *schema, int position);

/* Where a tensor's elements lie in its storage. */
typedef struct {
    Geometry geometry;
    int64_t offset, count, span;
} InlineLayout;

/* False unless the dtype, shape and strides let values stand in the text. */
bool syntax_inline_layout(const Type *type, InlineLayout *layout);
int64_t syntax_inline_position(const InlineLayout *layout, int64_t index);
