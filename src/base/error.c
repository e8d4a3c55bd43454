#include "base/error.h"

G_DEFINE_QUARK(dimscope, dimscope_error)

static void G_GNUC_PRINTF(3, 0)
    set_error(GError **error, ErrorCode code, const char *format, va_list args) {
    if (error && !*error)
        *error = g_error_new_valist(DIMSCOPE_ERROR, code, format, args);
}

bool fail(GError **error, const char *format, ...) {
    va_list args;
    va_start(args, format);
    set_error(error, ERROR_FAILED, format, args);
    va_end(args);
    return false;
}

bool decline(GError **error, const char *format, ...) {
    va_list args;
    va_start(args, format);
    set_error(error, ERROR_DECLINED, format, args);
    va_end(args);
    return false;
}
