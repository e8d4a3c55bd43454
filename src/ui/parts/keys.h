/* From keys to command lines, and back again for hints. */
#pragma once

#include "ui/parts/view.h"

/* Whether the key map "review" lies over the top view's. */
bool keys_are_for_review(const Ui *ui);
/* The command line that a key runs just now, or NULL. */
const char *keys_command(const Ui *ui, const char *key);
/* The first key that runs this command line just now, as people write it; else ":LINE". */
char *keys_describe(const Ui *ui, const char *command);
/* "Enter" for <Enter>, "Ctrl-R" for <C-r>. The caller frees both answers. */
char *keys_spell(const char *key);
void keys_add_hint(const Ui *ui, Line *line, const Hint *hint);
/* As many as fit in `width`, and help. */
void keys_add_hints(const Ui *ui, Line *line, const Hint *hints, int width);
