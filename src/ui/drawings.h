/* The views that show pictures: a neighbourhood, a step before and after, and two files. */
#pragma once

#include "ui/view.h"

void drawings_register_commands(void);

/* `step` is the last applied one. With a `span`, only that rewrite of it is shown. */
View *change_view_open(Ui *ui, const Step *step, const RewriteSpan *span);
