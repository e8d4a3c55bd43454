#include "ir/quant.h"

#include <inttypes.h>
#include <math.h>

double quant_scale(const Quant *quant) {
    Sym scale = quant->scale;
    return !scale ? NAN : scale->kind == SYM_FLOAT ? scale->real : (double)scale->number;
}

const char *quant_scheme_name(QuantScheme scheme) {
    static const char *const names[] = {"tensor", "channel", "group", "dynamic"};
    return names[scheme];
}

void quant_append(GString *out, const Quant *quant) {
    if (dtype_category(quant->dtype) == CATEGORY_INT)
        g_string_append_printf(out, "%c%d", dtype_is_signed(quant->dtype) ? 'i' : 'u', quant->bits);
    else
        g_string_append(out, dtype_short_name(quant->dtype));
    if (quant->scheme == QUANT_DYNAMIC)
        g_string_append(out, " dynamic");
    else if (quant->scheme == QUANT_GROUP)
        g_string_append_printf(out, " g%" PRId64, quant->group);
    else if (quant->scheme == QUANT_CHANNEL && quant->axis == NO_AXIS)
        g_string_append(out, " ch");
    else if (quant->scheme == QUANT_CHANNEL)
        g_string_append_printf(out, " ch%d", quant->axis);
    if (quant->scale)
        g_string_append_printf(out, " s=%.2g", quant_scale(quant));
    if (quant->zero_point) {
        g_string_append(out, " z=");
        sym_append(out, quant->zero_point);
    }
}
