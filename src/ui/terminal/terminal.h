/* The terminal itself: its modes, its signals and what comes from it. There is one per process. */
#pragma once

#include "ui/terminal/surface.h"

typedef enum { MOUSE_CLICK, MOUSE_DOUBLE_CLICK, MOUSE_WHEEL_UP, MOUSE_WHEEL_DOWN } MouseAction;

typedef struct {
    MouseAction action;
    int x, y; /* on the screen, as a Surface's are */
} Mouse;

typedef enum { EVENT_KEY, EVENT_MOUSE, EVENT_RESIZE } EventKind;

typedef struct {
    EventKind kind;
    char key[16]; /* as keymap.h names it; Ctrl-C is <C-c> */
    Mouse mouse;
} Event;

/* From here on a signal that would end the program ends the events instead, and a crash restores
 * the terminal first. Ctrl-C calls progress_interrupt. */
bool terminal_start(GError **error);
void terminal_stop(void);
/* The signal that asked for the end, or 0. A terminal that has gone counts as SIGHUP. */
int terminal_end_signal(void);

/* The next event, if one is waiting. */
bool terminal_read(Event *event);
/* Puts back the event that was just read. */
void terminal_unread(const Event *event);
bool terminal_has_event(void);
/* Sleeps until there may be an event, and dispatches nothing. */
void terminal_wait(void);
/* The same, but runs one turn of GLib's main context meanwhile. */
void terminal_wait_and_dispatch(void);
/* After a command: a Ctrl-C that stopped it is not a key as well. */
void terminal_forget_interrupt(void);

Surface terminal_surface(void);
void terminal_erase(void);
/* Shows what was drawn, with the text cursor at this place, or hidden if `x` is negative. */
void terminal_show(int x, int y);
/* Makes the next terminal_show write every cell. */
void terminal_invalidate(void);

/* False if the terminal has no mouse. */
bool terminal_set_mouse(bool enabled);
bool terminal_has_mouse_on(void);
