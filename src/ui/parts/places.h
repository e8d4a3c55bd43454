/* The jump list, and the commands that follow edges. */
#pragma once

#include "ui/parts/view.h"

typedef struct Places Places;

Places *places_new(void);
void places_free(Places *places);
void places_clear(Places *places);
/* Notes a place that a jump leaves. */
void places_note(Places *places, Node *node);
/* The same for the selected node; the frontend's `leaving`. */
void places_leave(Session *session);
/* As session_jump, but it leaves the top view even for the node that is already selected. */
void places_jump(Ui *ui, Node *node);

void places_commands_register(void);
