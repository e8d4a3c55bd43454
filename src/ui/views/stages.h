#pragma once

#include "ir/journal.h"
#include "ui/parts/view.h"

/* Shows the last step: a pipeline as the list of its passes, any other before and after. */
void step_view_open(Ui *ui, const Step *step);
