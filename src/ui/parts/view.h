/* Views, and the stack that they sit on. The top one fills the screen between the title bar and
 * the hint bar, and is drawn afresh after every event.
 *
 * The interface runs GLib's default main context. So a view waits with g_unix_fd_add,
 * g_timeout_add or g_idle_add, and removes its sources in `close`. They are dispatched only between
 * commands, after the keys that are waiting, and after `refresh`. */
#pragma once

#include "command/command.h"
#include "ui/terminal/line.h"
#include "ui/terminal/terminal.h"

typedef struct Ui Ui;
typedef struct View View;
typedef struct List List;

typedef enum {
    MOVE_UP,
    MOVE_DOWN,
    MOVE_LEFT,
    MOVE_RIGHT,
    MOVE_PAGE_UP,
    MOVE_PAGE_DOWN,
    MOVE_HALF_UP,
    MOVE_HALF_DOWN,
    MOVE_FIRST,
    MOVE_LAST,
} Move;

/* The hint bar shows whichever keys are bound to the command lines just now: "h,l producer,user".
 */
typedef struct {
    const char *label;
    const char *commands[2];
} Hint;

/* All but `name` may be NULL. For a view that has a list (list.h), the list stands in for `draw`,
 * `move`, `mouse` and `search`. */
typedef struct {
    const char *name;  /* of its key map */
    const Hint *hints; /* the most useful first; ends with a NULL label; help is added */
    void (*draw)(View *view, Surface surface);
    /* Adds to the title bar, after the file's name. */
    void (*title)(View *view, Line *line);
    /* The history now stands at another step; false closes the view. Covered views hear of it when
     * they are uncovered. If the model itself is replaced, every view is closed first. */
    bool (*refresh)(View *view);
    void (*resize)(View *view); /* the terminal has another size */
    /* Brings the cursor to the selection; for the bottom view, while nothing covers it. */
    void (*follow)(View *view);
    void (*move)(View *view, Move move);           /* `:move down` */
    bool (*open)(View *view, GError **error);      /* `:open`, which Enter runs */
    void (*mouse)(View *view, const Mouse *mouse); /* a double click comes after its click */
    /* Goes to a match (see line_find), wrapping round: the next for 1, the previous for -1, and for
     * 0 the current place if it matches, else the next. False if there is none. */
    bool (*search)(View *view, const char *text, int direction);
    /* For a search as you type: with `undo`, hides again what searching has uncovered since the
     * call without. */
    void (*mark_search)(View *view, bool undo);
    /* Does a piece of work that can wait until the user pauses; true if there is more. A key
     * interrupts it as Ctrl-C would, through progress_report. */
    bool (*idle)(View *view);
    void (*close)(View *view); /* frees `state` */
} ViewType;

struct View {
    const ViewType *type;
    Ui *ui;
    Session *session; /* commands move its selection at any time: follow it when drawing */
    void *state;
    List *list;      /* or NULL; the view owns it */
    Node *return_to; /* for a view whose cursor drags the selection: `:close` puts it back here */
    guint serial;    /* of the last applied step when it was opened or refreshed; 0 for none */
    guint measured;  /* likewise, the revision of the model's measures */
};

/* Up to this many nodes, work in linear time is done at once; beyond, when the user pauses. */
enum { INSTANT_NODES = 2000 };

struct Ui {
    Session *session;
    GPtrArray *views;            /* the listing first */
    GPtrArray *message;          /* lines, shown until the next key */
    int message_rows;            /* how many of the view's last rows it covers */
    GPtrArray *log;              /* every message's lines */
    void (*open_bottom)(Ui *ui); /* pushes the listing */
    char *search;
    bool highlight; /* of what matches `search` */
    struct Prompt *prompt;
    struct Places *places;
    struct Survey *survey;
    struct Review *review; /* NULL unless a pass is being stepped through */
    GPtrArray *queue;      /* the specs of the pipeline's passes */
    bool file_changed;
    guint recoverable; /* steps on offer from an earlier session */
    bool in_background;
    guint idle_source;
    /* What the running command has done. */
    bool jumped;
    guint new_step; /* its serial, or 0 */
};

/* Names the state of the model by its last applied step; 0 for none. */
guint ui_serial(const Ui *ui);
/* Adds to what is shown below the view until the next key. */
void ui_message(Ui *ui, Style style, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* What is being searched for, or NULL. */
const char *ui_search_text(const Ui *ui);

View *view_push(Ui *ui, const ViewType *type, void *state);
/* Any view but the bottom one, which is the listing. */
void view_close(View *view);
View *view_top(const Ui *ui);
/* The uppermost of this type, or NULL. */
View *view_find(const Ui *ui, const ViewType *type);
/* Closes the views above it. */
void view_raise(View *view);
/* Refreshes the top view, and those that it uncovers by closing. */
void views_refresh(Ui *ui);
void views_close_all(Ui *ui);
/* For a view of which one is enough. */
void views_close_named(Ui *ui, const char *name);
