/* The jump list, and the commands that follow edges. */
#pragma once

#include "ui/view.h"

typedef struct Places Places;

Places *places_new(void);
void places_free(Places *places);
void places_clear(Places *places);
/* Notes a place that a jump leaves. */
void places_note(Places *places, Node *node);
