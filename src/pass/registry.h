/* Every pass by name: the built-in ones, and those that scripts add. */
#pragma once

#include "pass/pass.h"

/* Built-in passes first. The caller unrefs the array. */
GPtrArray *pass_list(void);
/* A name that ends in .lua goes to the file loader. */
const Pass *pass_find(const char *name, GError **error);
/* Never runs a file, so it is the one for help and completion. NULL if there is no such pass. */
const Pass *pass_find_listed(const char *name);

/* The pass must last until it is unregistered. Fails if the name is taken. */
bool pass_register(const Pass *pass, GError **error);
void pass_unregister(const Pass *pass);

/* The loader keeps the pass that it returns. */
typedef const Pass *(*PassFileLoader)(const char *path, GError **error);
void pass_set_file_loader(PassFileLoader loader);
