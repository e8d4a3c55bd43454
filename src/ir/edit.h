/* The one door through which a model changes. Each call is recorded in the open transaction
 * (journal.h); none infers or verifies, which the pass runner does afterwards. So a wrong edit is
 * never a crash: it is a failed verification and a rollback. */
#pragma once

#include "ir/model.h"

/* Puts a node from node_new before `before`. With NULL, a placeholder goes after the last
 * placeholder and an operator before the output. Fails if a result's name is taken. */
bool edit_insert(Node *node, Node *before, GError **error);
/* Makes and inserts a placeholder, named `name` exactly. Once the model is loaded, a weight goes
 * before the user's inputs. */
Value *edit_add_placeholder(Graph *graph, ValueKind kind, const char *name, const Type *type,
                            Storage *storage, GError **error);
/* Its results must have no users by the time of verification. */
void edit_erase(Node *node);
/* Within its graph. */
void edit_move(Node *node, Node *before);

void edit_set_op(Node *node, const char *op);
/* These three give the node new Args and Uses: pointers to the old ones go stale. */
void edit_set_args(Node *node, int count, const NamedArg *args);
void edit_set_arg(Node *node, const char *name, Arg arg);
void edit_remove_arg(Node *node, int index);

void edit_set_use(Use *use, Value *value);
/* Every use of `old`, but for those by the producer of `replacement`. */
void edit_replace_uses(Value *old, Value *replacement);

/* Fails if the name is empty or taken. A node named after the value follows it. */
bool edit_rename(Value *value, const char *name, GError **error);
void edit_set_type(Value *value, const Type *type, bool derived);
void edit_set_storage(Value *value, Storage *storage);

/* Copies the placement, which may be NULL. */
void edit_set_placement(Value *value, const Placement *placement);
void edit_set_external(Value *value, bool external);
void edit_set_instruction(Node *node, const char *instruction);

void edit_set_arena(Program *program, int arena, uint64_t size);
void edit_set_delegate_data(Program *program, DataHome home);
/* Fails if the name is empty or taken. */
bool edit_rename_program(Program *program, const char *name, GError **error);
/* The later programs move up. Fails for the only one. */
bool edit_drop_program(Program *program, GError **error);

/* A NULL range removes the symbol. */
void edit_set_range(Program *program, Sym key, const Range *range);
/* Copies both lists; see Program. */
void edit_set_guards(Program *program, int count, const char *const *guards, const Sym *conditions);
