/* How a session's history stands to the files that it read and wrote. */
#pragma once

#include "command/session.h"
#include <sys/stat.h>

/* A state of the model goes by the serial of its last applied step, or 0. */
struct SessionFiles {
    guint saved;      /* the state that was last saved anywhere */
    guint on_disk;    /* the state that the open file holds */
    struct stat seen; /* the open file, as last read or written */
    char *last_saved; /* the path of the last save, which may be replaced without asking */
    bool owns_recovery;
};
