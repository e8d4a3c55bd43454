/* What readers, writers and commands all ask of files and their names. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/stat.h>

/* `ending` has its dot. Letter case does not count. */
bool file_has_ending(const char *path, const char *ending);
/* Whether both paths exist and lead to one file. */
bool file_is_same(const char *a, const char *b);
/* Unlike realpath, this also follows a link to a file that does not exist yet. */
char *file_follow_links(const char *path);
bool file_same_inode(const struct stat *a, const struct stat *b);
/* That, and it was not written to between the two looks. */
bool file_same_version(const struct stat *a, const struct stat *b);

/* The length of the UTF-8 byte order mark that starts `text`, or 0. */
size_t file_bom_length(const char *text);
