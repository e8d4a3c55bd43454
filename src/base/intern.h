/* Texts that compare by pointer, and last as long as the program. */
#pragma once

/* NULL for NULL. GLib's own table would do, but it leaks as it grows past 2,048 texts, which the
 * names of operators alone exceed. */
const char *intern_text(const char *text);
