/* What the parts around the views share: the stack, messages, bars and the running of commands. */
#pragma once

#include "ui/view.h"

/* Up to this many nodes, work in linear time is done at once; beyond, when the user pauses. */
enum { INSTANT_NODES = 2000 };

struct Ui {
    Session *session;
    GPtrArray *views;   /* the listing first */
    GPtrArray *message; /* lines, shown until the next key */
    GPtrArray *log;     /* every message's lines */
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

typedef struct {
    bool (*run)(Ui *ui, const Invocation *call, GError **error);
    Command command; /* without `run` and `data` */
} UiCommand;

/* The table ends with a NULL `run`. */
void shell_register(UiCommand *commands);
/* Runs a command line for another command, with the views brought up to date afterwards. */
bool shell_run(Ui *ui, const char *line, GError **error);
/* The same for a line that the user gave: it shows the outcome. */
bool shell_execute(Ui *ui, const char *line);
/* The command that a line starts with, or NULL. */
const Command *shell_command(const char *line);
/* As session_jump, but it leaves the top view even for the node that is already selected. */
void shell_jump(Ui *ui, Node *node);
/* A step's own command, without the lines that restore the selection for it. */
const char *shell_step_line(const Step *step);
/* Makes `ui` the frontend of its session. */
void shell_attach(Ui *ui);
/* Names the state of the model by its last applied step; 0 for none. */
guint shell_serial(const Ui *ui);
/* Which of `words`, which end with NULL, the first argument is; else -1 and an error. */
int shell_choose(const Invocation *call, const char *const *words, GError **error);

/* The node that the first argument names, or the selected one. */
Node *shell_node_argument(const Invocation *call, GError **error);

/* Refreshes the top view, and those that it uncovers by closing. */
void views_refresh(Ui *ui);
void views_close_all(Ui *ui);
/* For a view of which one is enough. */
void views_close_named(Ui *ui, const char *name);
void view_draw(View *view, Surface surface);
void view_move(View *view, Move move);
bool view_search(View *view, const char *text, int direction);
void view_mouse(View *view, const Mouse *mouse);

/* The command line that a key runs just now, or NULL. */
const char *keys_command(const Ui *ui, const char *key);
/* The first key that runs this command line just now, as people write it; else ":LINE". */
char *keys_describe(const Ui *ui, const char *command);
/* "Enter" for <Enter>, "Ctrl-R" for <C-r>. The caller frees both answers. */
char *keys_spell(const char *key);
void keys_add_hint(const Ui *ui, Line *line, const Hint *hint);
/* As many as fit in `width`, and help. */
void keys_add_hints(const Ui *ui, Line *line, const Hint *hints, int width);

/* Draws everything; `show` also sends it to the terminal. */
void screen_draw(Ui *ui, bool show);
/* Shows text over the bottom of the screen, without a look at the model, which may be half
 * edited. */
void screen_interject(Style style, const char *text, bool with_cursor);
/* Whether the message is short enough to sit below the view. */
bool screen_message_fits(const Ui *ui);
/* How many of the view's last rows it covers. */
int screen_message_rows(const Ui *ui);

/* Each file of commands. */
void general_commands_register(void);
void places_commands_register(void);
void listing_commands_register(void);
void overview_commands_register(void);
void symbols_commands_register(void);
void values_commands_register(void);
void picker_commands_register(void);
void pipeline_commands_register(void);
void review_commands_register(void);
void history_commands_register(void);
void findings_commands_register(void);
void memory_commands_register(void);
void help_commands_register(void);
