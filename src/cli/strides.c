#include "cli/cli.h"
#include "cli/json.h"
#include "target/executorch/release.h"

#include <string.h>

static void print_json(const Geometry *geometry, const int *order, const int64_t *regenerated,
                       const char *problem) {
    json_begin_object(NULL);
    json_order("dim_order", geometry->rank, order);
    if (regenerated) {
        json_begin_array("regenerated");
        for (int i = 0; i < geometry->rank; i++)
            json_int(NULL, regenerated[i]);
        json_end_array();
    } else {
        json_null("regenerated");
    }
    json_bool("valid", !problem);
    json_string("layout", layout_name(layout_classify(geometry)));
    json_string("message", problem);
    json_end_object();
}

static void explain_valid(const Geometry *geometry, const int *order, const int64_t *regenerated) {
    cli_line("valid        yes");
    for (int dim = 0; dim < geometry->rank; dim++)
        if (geometry->strides[dim] != regenerated[dim])
            cli_line("Dim %d has stride %" G_GINT64_FORMAT " and not %" G_GINT64_FORMAT
                     ", which is allowed because its size is 1.",
                     dim, geometry->strides[dim], regenerated[dim]);
    Target target = target_of_executorch();
    int recorded[MAX_RANK];
    layout_recorded_order(geometry, target_ties(&target), recorded);
    if (memcmp(order, recorded, sizeof *order * (size_t)geometry->rank) != 0)
        cli_line(
            "Dims of size 1 make these strides ambiguous. %s records them as channels-last (%s); "
            "earlier releases record the order above, which most portable kernels refuse.",
            target.runtime->title, geometry->rank == 4 ? "0,2,3,1" : "0,2,3,4,1");
    else if (!order_is_contiguous(geometry->rank, order) &&
             !order_is_channels_last(geometry->rank, order))
        cli_line("This order is neither contiguous nor channels-last, so most portable kernels "
                 "refuse it.");
}

static void print_text(const Geometry *geometry, const int *order, const int64_t *regenerated,
                       const char *problem) {
    g_autoptr(GString) text = g_string_new(order ? "" : "none");
    cli_line("layout       %s", layout_name(layout_classify(geometry)));
    order_append(text, order ? geometry->rank : 0, order);
    cli_line("dim order    %s", text->str);
    g_string_assign(text, regenerated ? "" : "none");
    layout_append_dims(text, regenerated ? geometry->rank : 0, regenerated);
    cli_line("regenerated  %s", text->str);
    if (problem)
        cli_line("valid        no: %s", problem);
    else if (order && regenerated)
        explain_valid(geometry, order, regenerated);
    const Runtime *runtime = target_of_executorch().runtime;
    if (!order && release_has_habit(runtime->release, EXPORTER_DROPS_ZERO_STRIDES))
        cli_line("%s lowers a dense copy in its place; earlier releases raise an error.",
                 runtime->title);
}

static ExitStatus run(char **operands, bool json, GError **error) {
    Geometry geometry;
    int n_strides = layout_parse_dims(operands[1], geometry.strides), order[MAX_RANK];
    geometry.rank = layout_parse_dims(operands[0], geometry.sizes);
    if (geometry.rank < 0 || n_strides < 0) {
        fail(error, "'%s' is not a list of up to %d whole numbers from 0 up, such as 1,3,8,8",
             operands[geometry.rank >= 0], MAX_RANK);
        return EXIT_TROUBLE;
    }
    if (geometry.rank != n_strides) {
        fail(error, "there are %d sizes and %d strides; give one stride for each size",
             geometry.rank, n_strides);
        return EXIT_TROUBLE;
    }
    int64_t regenerated[MAX_RANK];
    Target target = target_of_executorch();
    bool has_order = layout_recorded_order(
        &geometry, target.is_named ? target_ties(&target) : TIES_BY_INDEX, order);
    bool has_strides =
        has_order && layout_regenerate(geometry.rank, geometry.sizes, order, regenerated);
    g_autofree char *problem = layout_why_invalid(&geometry);
    const int *known_order = has_order ? order : NULL;
    const int64_t *known_strides = has_strides ? regenerated : NULL;
    if (json)
        print_json(&geometry, known_order, known_strides, problem);
    else
        print_text(&geometry, known_order, known_strides, problem);
    return EXIT_FINE;
}

const Subcommand strides_subcommand = {
    .name = "strides",
    .operands = "SIZES STRIDES",
    .n_operands = 2,
    .summary = "Explain one layout, and whether ExecuTorch accepts it",
    .examples = "dimscope strides 1,2,2 10,2,1\n"
                "dimscope strides '(8, 1, 3, 3)' '(9, 1, 3, 1)' --json",
    .takes_json = true,
    .takes_target = true,
    .run = run,
};
