/* The bottom line as an editor, for commands and for searches. */
#pragma once

#include "ui/parts/view.h"

typedef struct Prompt Prompt;
typedef enum { PROMPT_COMMAND, PROMPT_SEARCH } PromptKind;

Prompt *prompt_new(Ui *ui);
void prompt_free(Prompt *prompt);
/* Saves what was typed for later sessions. */
void prompt_keep_history(const Prompt *prompt);

void prompt_open(Prompt *prompt, PromptKind kind, const char *text);
bool prompt_is_open(const Prompt *prompt);
/* Enter closes it, and gives the command line to run, which the caller frees; else NULL. */
char *prompt_press(Prompt *prompt, const char *key);

/* Returns the x of the text cursor. */
int prompt_draw(const Prompt *prompt, Surface surface);
/* Adds what goes above an open prompt: the candidates of Tab, or the command's usage. */
void prompt_add_help(const Prompt *prompt, GPtrArray *lines, int width);
