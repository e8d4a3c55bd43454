#include "check/support/offer.h"

#include <string.h>

static bool parse_tensor(const char *spec, const char *text, Offer *offer, GError **error) {
    g_auto(GStrv) parts = g_strsplit(text, "/", 2);
    Geometry *geometry = &offer->geometry;
    geometry->rank = parts[0] ? layout_parse_dims(parts[0], geometry->sizes) : 0;
    offer->has_strides = parts[0] && parts[1];
    int n_strides =
        offer->has_strides ? layout_parse_dims(parts[1], geometry->strides) : geometry->rank;
    if (geometry->rank < 0 || n_strides < 0)
        return fail(
            error, "--input %s: sizes and strides are up to %d whole numbers, as in x=1,3,8/24,8,1",
            spec, MAX_RANK);
    if (n_strides != geometry->rank)
        return fail(error, "--input %s: there are %d sizes and %d strides", spec, geometry->rank,
                    n_strides);
    return true;
}

static bool is_called(const Value *input, guint position, const char *name) {
    g_autofree char *prefix = g_strconcat(input->producer->graph->name, "/", NULL);
    guint64 number;
    if (g_str_equal(input->name, name))
        return true;
    if (g_str_has_prefix(name, prefix))
        name += strlen(prefix);
    return g_str_equal(input->name, name) ||
           (!graph_find_value(input->producer->graph, name) &&
            g_ascii_string_to_unsigned(name, 10, position, position, &number, NULL));
}

bool offers_parse(const Model *model, const char *spec, GArray *offers, GError **error) {
    const char *equals = strrchr(spec, '=');
    Offer offer = {0};
    if (!equals || equals == spec)
        return fail(error, "--input %s: write NAME=SIZES or NAME=SIZES/STRIDES, as in x=1,3,8",
                    spec);
    if (!parse_tensor(spec, equals + 1, &offer, error))
        return false;
    g_autofree char *name = g_strstrip(g_strndup(spec, (size_t)(equals - spec)));
    g_autoptr(GString) known = g_string_new(NULL);
    for (guint i = 0; i < model->programs->len; i++) {
        const Graph *graph = model_program(model, i)->graph;
        guint position = 0;
        FOR_EACH_PLACEHOLDER(input, graph) {
            if (input->kind != VALUE_INPUT)
                continue;
            g_string_append_printf(known, "%s%s", known->len ? ", " : "", input->name);
            if (!is_called(input, position++, name))
                continue;
            if (!type_is_tensor(input->type))
                return fail(error, "--input %s: %s is no tensor", spec, input->name);
            offer.input = input;
            g_array_append_val(offers, offer);
        }
    }
    return offer.input || fail(error, "--input %s: there is no input '%s' (%s)", spec, name,
                               known->len ? known->str : "the model has none");
}
