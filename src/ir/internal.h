/* For the files of this folder alone. */
#pragma once

#include "ir/journal.h"

struct ModelMemory {
    GPtrArray *blocks;
    char *free_space;
    size_t free_size;
    GStringChunk *texts;
    GArray *resources;
    GPtrArray *nodes, *values; /* by id */
    GHashTable *modules;
};

/* Spares a large block most of its page faults and TLB misses. Returns the block. */
char *prefer_huge_pages(char *block, size_t size);

Journal *journal_new(void);
void journal_free(Journal *journal);
/* Applies an edit that holds the new state, and records it unless the model is loading. */
void journal_apply(Model *model, Edit edit);

/* Swaps the state of the model with that of the edit. `direction` is 1 to apply it, -1 to take it
 * back, and 0 for what is no change to the file because it is being read. */
void replay_edit(Edit *edit, int direction);

/* A graph's list of nodes, with their order and the index of their names. */
void list_link(Node *node, Node *before);
void list_unlink(Node *node);
void names_add(Node *node);
void names_remove(Node *node);
/* Counts a node's names in or out of its program's `body_names`. */
void names_count_in_body(const Node *node, int change);
