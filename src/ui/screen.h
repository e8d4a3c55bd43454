/* The frame around the top view: the title bar, messages, notices and hints. */
#pragma once

#include "ui/parts/view.h"

/* Draws everything; `show` also sends it to the terminal. */
void screen_draw(Ui *ui, bool show);
/* Shows text over the bottom of the screen, without a look at the model, which may be half
 * edited. */
void screen_interject(Style style, const char *text, bool with_cursor);
/* Whether the message is short enough to sit below the view. */
bool screen_message_fits(const Ui *ui);
