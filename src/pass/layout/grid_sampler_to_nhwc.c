#include "ops/build.h"
#include "pass/support/shader_attributes.h"

#include <string.h>

enum { CHANNEL_AXIS = 1 };

/* The attributes that a shader came with, if they hold its code; else NULL. */
static GBytes *own_attributes(const GridSampler *sampler) {
    if (!sampler->is_shader)
        return NULL;
    g_autoptr(GString) text = g_string_new(NULL);
    for (int i = 0; i < sampler->attributes->list.count; i++) {
        int64_t byte = 0;
        arg_as_int(&sampler->attributes->list.items[i], &byte);
        g_string_append_c(text, (char)byte);
    }
    return strstr(text->str, "\"shader_code\"") ? g_bytes_new(text->str, text->len) : NULL;
}

static GBytes *new_attributes(PassContext *context, const Node *site, const Shader *shader,
                              const GridSampler *sampler, GError **error) {
    GBytes *attributes = shader_attributes(context, shader, sampler, error);
    if (attributes && shader->code[0] == '\0') {
        pass_note(context, "no shader was given, so shader_code is empty: "
                           "pass shader=FILE to embed one before lowering");
    }
    if (attributes && option_bool(pass_options(context), "pad_channels") &&
        !shader_uses_sampler(sampler)) {
        pass_note(context,
                  "%s is bound as a buffer: the sampler path takes one float32 image of "
                  "4 channels, and no bicubic mode",
                  node_name(site));
    }
    return attributes;
}

static bool convert(PassContext *context, Node *site, void *data, GError **error) {
    static const int to_nhwc[] = {0, 2, 3, 1}, to_nchw[] = {0, 3, 1, 2};
    const PassOptions *options = pass_options(context);
    GridSampler sampler;
    role_grid_sampler(site, &sampler);
    if (sampler.image->type->rank == 5)
        return decline(error, "it samples in 3-D, and the shader is for 2-D");
    if (sampler.image->type->rank != 4 || sampler.grid->type->rank != 4)
        return decline(error, "its image and grid are not known to have 4 dims");

    g_autoptr(GBytes) attributes =
        option_is_set(options, "shader") ? NULL : own_attributes(&sampler);
    bool pads = !attributes && option_bool(options, "pad_channels") &&
                sym_is(sampler.image->type->sizes[CHANNEL_AXIS], 3);
    Value *image = pads ? build_pad(site, sampler.image, CHANNEL_AXIS, 0, 1, error) : sampler.image;
    sampler.image = image ? build_permute_copy(site, image, to_nhwc, error) : NULL;
    if (sampler.image && !attributes)
        attributes = new_attributes(context, site, data, &sampler, error);
    if (!sampler.image || !attributes)
        return false;
    Value *result = build_shader(site, &sampler, attributes, error);
    result = result ? build_permute_copy(site, result, to_nchw, error) : NULL;
    if (result && pads)
        result = build_slice(site, result, CHANNEL_AXIS, 0, 3, error);
    result = result ? build_restride(site, result, node_result(site)->type, error) : NULL;
    if (!result)
        return false;
    edit_replace_uses(node_result(site), result);
    edit_erase(site);
    return true;
}

static bool needs_converting(PassContext *context, const Node *node) {
    GridSampler sampler;
    if (!role_grid_sampler(node, &sampler))
        return false;
    Truth is_nchw = sampler.is_shader ? role_shader_is_fed_nchw(node) : TRUTH_ALWAYS;
    if (is_nchw == TRUTH_MAYBE) {
        pass_note(context, "%s is left: its shapes do not tell whether it is fed NCHW or NHWC",
                  node_name(node));
    }
    return is_nchw == TRUTH_ALWAYS;
}

static bool run(PassContext *context, Graph *top, GError **error) {
    if (!build_has_shaders(top->program)) {
        pass_note(context, "grid-sampler-to-nhwc has no meaning here: only a PyTorch program "
                           "can hold the custom operator");
        return true;
    }
    const char *path = option_text(pass_options(context), "shader");
    g_autoptr(Shader) shader = shader_read(context, path, error);
    if (!shader)
        return false;
    g_autoptr(GPtrArray) graphs = graph_with_bodies(top);
    for (guint i = 0; i < graphs->len; i++) {
        PASS_FOR_EACH_NODE(node, context, graphs->pdata[i]) {
            if (needs_converting(context, node))
                pass_rewrite(context, node, convert, shader);
        }
    }
    return true;
}

static const PassOption options[] = {
    {"shader", OPTION_PATH, NULL, "The shader to embed: SPIR-V, its base64 text, or GLSL"},
    {"pad_channels", OPTION_BOOL, "false", "Pad a 3-channel image to 4, and slice the result"},
    {NULL},
};

const Pass grid_sampler_to_nhwc_pass = {
    .name = "grid-sampler-to-nhwc",
    .summary = "Turn each 2-D grid sampler into Arm's NHWC shader between two permutes",
    .options = options,
    .visit = VISIT_PROGRAMS,
    .run = run,
};
