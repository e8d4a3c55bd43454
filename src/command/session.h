/* One open model and the user's place in it: what commands act on, with or without a screen. */
#pragma once

#include "pass/runner.h"

typedef struct Session Session;

/* How commands reach the user. Any of these may be NULL. Texts are not yet printable. */
typedef struct {
    void (*say)(Session *session, const char *text); /* one line or many */
    /* Without it, the answer is no. */
    bool (*confirm)(Session *session, const char *question);
    /* A command added this step to the history. */
    void (*step_done)(Session *session, const Step *step);
    /* A command is about to move the selection: time to note the old place in a jump list. */
    void (*leaving)(Session *session);
    /* `model` is a new one, and every pointer into the old one is about to go stale. */
    void (*model_replaced)(Session *session);
    void *data;
} Frontend;

struct Session {
    Model *model;
    Node *selected; /* live after every command; its graph is the current graph */
    bool quit;
    Frontend frontend;
    struct SessionFiles *files;
};

Session *session_open(const char *path, GError **error);
/* Takes over a model that is already open. */
Session *session_new(Model *model);
void session_free(Session *session);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Session, session_free)

void session_say(Session *session, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Says what a pass did, and frees the result. False for NULL. */
bool session_report(Session *session, PassResult *result);
bool session_confirm(Session *session, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Asks before `command` replaces a file. A refusal names the command's form with `!`. */
bool session_may_write(Session *session, const char *path, const char *command, GError **error);
/* Moves the selection as a jump. */
void session_jump(Session *session, Node *node);
/* Moves it to the nearest live node, if its own was erased. */
void session_repair_selection(Session *session);

/* Whether the model differs from what was last opened or saved. */
bool session_is_modified(const Session *session);
/* Saves to `path`, or to the open file for NULL. It asks before replacing another file, or an open
 * file that someone else has rewritten, unless `force`. */
bool session_save(Session *session, const char *path, bool force, GError **error);
bool session_is_open_file(const Session *session, const char *path);
/* Whether another program has rewritten or replaced the open file. Cheap enough for each key. */
bool session_file_changed(const Session *session);
/* Opens the file afresh. Unsaved steps go to the recovery recipe first. */
bool session_reopen(Session *session, GError **error);
