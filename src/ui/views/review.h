/* Stepping through a pass, one rewrite at a time.
 *
 * Each question undoes the pass and runs it again as far as the rewrite in question, without the
 * skipped ones. So what is shown has been verified, and the outcome is one step that replays. */
#pragma once

#include "ui/parts/view.h"

extern const Hint review_hints[];

void review_describe(const Ui *ui, Line *line);
/* Ends the review, if another command has moved the history. */
void review_check(Ui *ui);
void review_forget(Ui *ui);
