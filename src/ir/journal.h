/* Transactions, and the history of steps that they leave.
 *
 * An Edit holds the state that the model does not have just now, and replaying it swaps the two.
 * So undo, redo, rollback and preview are one operation, and each costs the size of the change. */
#pragma once

#include "ir/model.h"

typedef enum {
    EDIT_LINK, /* a node was inserted or erased */
    EDIT_MOVE,
    EDIT_OP,
    EDIT_ARGS,
    EDIT_USE,
    EDIT_NAME, /* of the value, or without one of the node */
    EDIT_TYPE,
    EDIT_STORAGE,
    EDIT_PLACEMENT, /* in an arena or a data file */
    EDIT_INSTRUCTION,
    EDIT_PROGRAM,
    EDIT_RANGE,
    EDIT_GUARDS,
} EditKind;

typedef struct {
    int n_args, n_bodies;
    NamedArg *args;
    Use *operands;
    Graph **bodies;
} ArgSet;

typedef struct {
    EditKind kind;
    Node *node;   /* what changed, or the value's producer; NULL for what is the program's */
    Value *value; /* for a name, type, storage or placement */
    union {
        struct {
            bool linked;
            Node *before;
        } place;
        const char *text;
        ArgSet args;
        struct {
            Use *use;
            Value *value;
            Use *previous;
        } operand;
        struct {
            const Type *type;
            bool derived;
        } typing;
        Storage *storage;
        struct {
            const Placement *placement;
            bool external;
        } home;
        struct {
            Program *program;
            const char *name;
            const uint64_t *arena_sizes;
            int n_arenas;
            uint8_t delegate_data;
            bool listed;
        } whole;
        struct {
            Program *program;
            Sym key;
            const Range *range;
        } symbol;
        struct {
            Program *program;
            const char *const *texts;
            const Sym *conditions;
        } guards;
    };
} Edit;

/* In a pipeline, a rewrite is a whole run of one of its passes. */
typedef struct {
    const char *name;
    guint added, removed, modified;
} StageRun;

/* The edits [first, end) that one rewrite of a pass made. */
typedef struct {
    Node *site;
    guint number; /* from 1, counting the skipped ones too */
    guint first, end;
    StageRun stage; /* its name is NULL but in a pipeline */
} RewriteSpan;

typedef struct {
    guint serial;  /* never reused within a model */
    char *command; /* replays it, as typed after `:` */
    GArray *edits;
    GArray *rewrites; /* RewriteSpan */
    GPtrArray *notes;
    guint added, removed, modified;
} Step;

/* Transactions nest. A mark is a position among the open transaction's edits. */
guint journal_begin(Model *model);
/* Each ends the innermost transaction. Neither touches the steps that can be redone, unless the
 * outermost commits edits: they become a Step, which it returns. Otherwise it returns NULL. */
void journal_rollback(Model *model, guint mark);
Step *journal_commit(Model *model, const char *command);
bool journal_is_open(const Model *model);
/* The open transaction's edits. */
const GArray *journal_pending(const Model *model);

/* Steps [0, position) are applied, and the rest can be redone. */
guint history_length(const Model *model);
guint history_position(const Model *model);
Step *history_step(const Model *model, guint index);
/* The last applied step, or NULL. */
Step *history_last(const Model *model);
/* Its serial, or 0: two states of the model with one serial are the same. */
guint history_serial(const Model *model);
/* Undoes or redoes up to `position`. No transaction may be open. */
void history_go_to(Model *model, guint position);
/* Rises whenever the model changes, even for a moment: for caches. */
uint64_t history_revision(const Model *model);

/* Takes the model, which has the first `from` of these edits applied, to where it has the first
 * `to`. This is for a look at "before": go back again before anything else touches the model. */
void step_seek(Model *model, const Step *step, guint from, guint to);
