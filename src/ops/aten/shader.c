/* Grid samplers: ATen's, and the tosa.CUSTOM call that stands for one in Arm's VGF backend. */
#include "ops/aten/aten.h"
#include "ops/create.h"

static const char shader_domain[] = "com.arm.VulkanCustomShader";

enum { N_MODES = 3, N_PADDINGS = 3 };

static char *shader_name(const GridSampler *sampler) {
    static const char *const modes[N_MODES] = {"bilinear", "nearest", "bicubic"};
    static const char *const paddings[N_PADDINGS] = {"zeros", "border", "reflection"};
    return g_strdup_printf("torch.nn.functional.grid_sample.mode.%s.padding.%s.align_corners.%s",
                           modes[sampler->mode], paddings[sampler->padding],
                           sampler->align_corners ? "True" : "False");
}

static bool read_shader_name(const Arg *name, GridSampler *sampler) {
    for (int i = 0; i < N_MODES * N_PADDINGS * 2; i++) {
        sampler->mode = (SampleMode)(i % N_MODES);
        sampler->padding = (SamplePadding)(i / N_MODES % N_PADDINGS);
        sampler->align_corners = i >= N_MODES * N_PADDINGS;
        g_autofree char *candidate = shader_name(sampler);
        if (arg_text_is(name, candidate))
            return true;
    }
    return false;
}

static bool read_shader(const Node *node, GridSampler *sampler) {
    const Arg *inputs = node_arg(node, "inputs");
    sampler->attributes = node_arg(node, "implementation_attrs");
    if (!inputs || inputs->kind != ARG_LIST ||
        (inputs->list.count != 2 && inputs->list.count != 4) || !sampler->attributes ||
        sampler->attributes->kind != ARG_LIST ||
        !arg_text_is(node_arg(node, "domain_name"), shader_domain))
        return false;
    sampler->is_shader = true;
    sampler->image = arg_as_value(&inputs->list.items[0]);
    sampler->grid = arg_as_value(&inputs->list.items[1]);
    if (inputs->list.count == 4) {
        sampler->grid_scale = arg_as_value(&inputs->list.items[2]);
        sampler->grid_zero_point = arg_as_value(&inputs->list.items[3]);
    }
    return read_shader_name(node_arg(node, "operator_name"), sampler);
}

static bool read_operator(const Node *node, GridSampler *sampler) {
    int64_t mode, padding, align_corners;
    if (!sym_as_int(arg_as_sym(node_arg(node, "interpolation_mode")), &mode) ||
        !sym_as_int(arg_as_sym(node_arg(node, "padding_mode")), &padding) ||
        !sym_as_int(arg_as_sym(node_arg(node, "align_corners")), &align_corners) || mode < 0 ||
        mode >= N_MODES || padding < 0 || padding >= N_PADDINGS || role_may_write(node))
        return false;
    sampler->image = arg_as_value(node_arg(node, "input"));
    sampler->grid = arg_as_value(node_arg(node, "grid"));
    sampler->mode = (SampleMode)mode;
    sampler->padding = (SamplePadding)padding;
    sampler->align_corners = align_corners != 0;
    return true;
}

bool aten_grid_sampler(const Node *node, GridSampler *sampler) {
    Family family = family_of(node);
    sampler->grid_scale = sampler->grid_zero_point = NULL;
    bool is_read = (family == FAMILY_SAMPLER && read_operator(node, sampler)) ||
                   (family == FAMILY_SHADER && read_shader(node, sampler));
    return is_read && sampler->image && sampler->grid;
}

Value *aten_build_shader(Node *before, const GridSampler *sampler, GBytes *attributes,
                         GError **error) {
    gsize length;
    const guint8 *bytes = g_bytes_get_data(attributes, &length);
    g_autofree Arg *items = g_new(Arg, length);
    for (gsize i = 0; i < length; i++)
        items[i] = arg_int(bytes[i]);
    g_autofree char *name = shader_name(sampler);
    Arg inputs[] = {arg_value(sampler->image), arg_value(sampler->grid),
                    arg_value(sampler->grid_scale), arg_value(sampler->grid_zero_point)};
    return CREATE(before, error, "tosa.CUSTOM.default",
                  {"inputs", arg_list(sampler->grid_scale ? 4 : 2, inputs)},
                  {"operator_name", arg_text(ARG_STRING, name)},
                  {"domain_name", arg_text(ARG_STRING, shader_domain)},
                  {"implementation_attrs", arg_list((int)length, items)});
}
