/* A pass's typed options, and the `name=value` words that set them. */
#pragma once

#include "base/error.h"
#include <stdint.h>

typedef enum { OPTION_BOOL, OPTION_INT, OPTION_FLOAT, OPTION_STRING, OPTION_PATH } OptionType;

typedef struct {
    const char *name;
    OptionType type;
    const char *default_text; /* as it would be typed; NULL if it has none */
    const char *help;
    bool required;
} PassOption;

typedef struct PassOptions PassOptions;

/* `words` ends with NULL. A boolean's name alone means true. */
PassOptions *options_parse(const char *pass_name, const PassOption *declared, char *const *words,
                           GError **error);
void options_free(PassOptions *options);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PassOptions, options_free)

/* Whether it has a value, given or by default. Without one it reads as false, 0 or NULL. */
bool option_is_set(const PassOptions *options, const char *name);
bool option_bool(const PassOptions *options, const char *name);
int64_t option_int(const PassOptions *options, const char *name);
double option_float(const PassOptions *options, const char *name);
const char *option_text(const PassOptions *options, const char *name);

/* "bool", "int", "float", "string" or "path". */
const char *option_type_name(OptionType type);
