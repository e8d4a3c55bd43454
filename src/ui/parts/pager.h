/* A view of plain text, for what does not fit on the message line. */
#pragma once

#include "ui/parts/view.h"

/* Takes over `lines` (see lines_new), and wraps them to the screen. */
View *pager_open(Ui *ui, const char *name, GPtrArray *lines);
