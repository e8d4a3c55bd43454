#include "ops/build.h"
#include "ops/quantization.h"
#include "pass/support/shader_attributes.h"

#include <math.h>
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

/* `given` is NULL if the option names a folder, from which the file that fits is taken. */
static GBytes *new_attributes(PassContext *context, const Shader *given, const GridSampler *sampler,
                              GError **error) {
    g_autofree char *file = shader_fitting_file(sampler);
    g_autofree char *path =
        given ? NULL : g_build_filename(option_text(pass_options(context), "shader"), file, NULL);
    g_autoptr(Shader) picked = given ? NULL : shader_read(context, path, error);
    const Shader *shader = given ? given : picked;
    GBytes *attributes = shader ? shader_attributes(context, shader, sampler, error) : NULL;
    if (attributes && shader->code[0] == '\0')
        pass_note(context,
                  "no shader was given, so shader_code is empty: Arm's %s fits, and "
                  "shader=executorch/backends/arm/vgf/shaders embeds it",
                  file);
    return attributes;
}

/* A hardware sampler reads one image of 4 channels, and has no bicubic mode. */
static bool can_be_sampled(const GridSampler *sampler, int channels) {
    const Type *image = sampler->image->type;
    return sym_is(image->sizes[0], 1) && sym_is(image->sizes[CHANNEL_AXIS], channels) &&
           image->dtype == DTYPE_FLOAT32 && sampler->mode != SAMPLE_BICUBIC;
}

static bool has_number(const Node *node, const char *name, double wanted) {
    const double slack = 1e-6;
    double number;
    return arg_as_double(node_arg(node, name), &number) &&
           fabs(number - wanted) <= slack * fabs(wanted);
}

/* The int8 side of a node that quantizes or dequantizes a whole tensor alike, or NULL. Vulkan's
 * `snorm` fixes the scale, so that -127 to 127 stand for -1 to 1. */
static Value *int8_side(const Node *node, QuantizationRole role, bool snorm) {
    double number;
    Value *value =
        role == QUANTIZATION_QUANTIZE ? node_result(node) : arg_as_value(node_arg(node, "input"));
    if (role_quantization(node) != role || !value || value->type->dtype != DTYPE_INT8 ||
        !arg_as_double(node_arg(node, "scale"), &number) ||
        !arg_as_double(node_arg(node, "zero_point"), &number))
        return NULL;
    return !snorm ||
                   (has_number(node, "scale", 1.0 / INT8_MAX) &&
                    has_number(node, "zero_point", 0) && has_number(node, "quant_min", -INT8_MAX) &&
                    has_number(node, "quant_max", INT8_MAX))
               ? value
               : NULL;
}

static Value *build_parameter(Node *site, const Node *source, const char *name, Dtype dtype,
                              GError **error) {
    guint8 bytes[sizeof(float)];
    double number = 0;
    arg_as_double(node_arg(source, name), &number);
    if (!dtype_encode(dtype, bytes, 0, number)) {
        decline(error, "its grid's %s does not fit in 32 bits", name);
        return NULL;
    }
    g_autofree char *title = g_strconcat("grid_", name, NULL);
    return build_constant(site, title, dtype, 1, (Sym[]){sym_int(1)},
                          storage_in_memory(site->graph->model, g_bytes_new(bytes, sizeof bytes)),
                          error);
}

/* Gives the sampler the int8 tensors around it, if they are as Arm's int8 shader needs them.
 * Returns the value that the shader will stand for. */
static Value *take_in_quantization(Node *site, GridSampler *sampler, GError **error) {
    Value *result = node_result(site);
    const Node *source = sampler->grid->producer;
    Value *image = int8_side(sampler->image->producer, QUANTIZATION_DEQUANTIZE, true);
    Value *grid = int8_side(source, QUANTIZATION_DEQUANTIZE, false);
    Value *quantized = result->n_uses == 1
                           ? int8_side(result->first_use->node, QUANTIZATION_QUANTIZE, true)
                           : NULL;
    if (!image || !grid || !quantized || sampler->is_shader)
        return result;
    sampler->image = image;
    sampler->grid = grid;
    sampler->grid_scale = build_parameter(site, source, "scale", DTYPE_FLOAT32, error);
    if (sampler->grid_scale)
        sampler->grid_zero_point = build_parameter(site, source, "zero_point", DTYPE_INT32, error);
    return sampler->grid_zero_point ? quantized : NULL;
}

static void replace(Node *site, Value *old, Value *new) {
    GridSampler sampler;
    role_grid_sampler(site, &sampler);
    edit_replace_uses(old, new);
    bool is_int8 = old->producer != site;
    if (is_int8)
        edit_erase(old->producer);
    edit_erase(site);
    if (is_int8 && !sampler.image->n_uses)
        edit_erase(sampler.image->producer);
    if (is_int8 && !sampler.grid->n_uses && sampler.grid != sampler.image)
        edit_erase(sampler.grid->producer);
}

static bool convert(PassContext *context, Node *site, void *data, GError **error) {
    static const int to_nhwc[] = {0, 2, 3, 1}, to_nchw[] = {0, 3, 1, 2};
    const PassOptions *options = pass_options(context);
    const Shader *shader = data;
    GridSampler sampler;
    role_grid_sampler(site, &sampler);
    if (sampler.image->type->rank == 5)
        return decline(error, "it samples in 3-D, and the shader is for 2-D");
    if (sampler.image->type->rank != 4 || sampler.grid->type->rank != 4)
        return decline(error, "its image and grid are not known to have 4 dims");

    g_autoptr(GBytes) attributes =
        option_is_set(options, "shader") ? NULL : own_attributes(&sampler);
    bool wants_buffer =
        shader && shader->binding == BINDS_BUFFER && !option_is_set(options, "pad_channels");
    bool pads = !attributes && !wants_buffer && option_bool(options, "pad_channels") &&
                can_be_sampled(&sampler, 3);
    Value *old = pads || can_be_sampled(&sampler, 4) ? take_in_quantization(site, &sampler, error)
                                                     : node_result(site);
    if (!old)
        return false;
    Value *image = pads ? build_pad(site, sampler.image, CHANNEL_AXIS, 0, 1, error) : sampler.image;
    sampler.image = image ? build_permute_copy(site, image, to_nhwc, error) : NULL;
    if (sampler.image && !attributes)
        attributes = new_attributes(context, shader, &sampler, error);
    if (!sampler.image || !attributes)
        return false;
    Value *result = build_shader(site, &sampler, attributes, error);
    result = result ? build_permute_copy(site, result, to_nchw, error) : NULL;
    if (result && pads)
        result = build_slice(site, result, CHANNEL_AXIS, 0, 3, error);
    result = result ? build_restride(site, result, old->type, error) : NULL;
    if (!result)
        return false;
    replace(site, old, result);
    pass_note(context, "Arm's partitioner cannot lower the saved file as it is: docs/passes.md has "
                       "the steps that make it");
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
    bool is_folder = path && g_file_test(path, G_FILE_TEST_IS_DIR);
    g_autoptr(Shader) shader = is_folder ? NULL : shader_read(context, path, error);
    if (!shader && !is_folder)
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
    {"shader", OPTION_PATH, NULL,
     "The shader to embed: SPIR-V, its base64 text, GLSL, or the folder of Arm's"},
    {"pad_channels", OPTION_BOOL, "true", "Pad one 3-channel image to 4, and slice the result"},
    {NULL},
};

const Pass grid_sampler_to_nhwc_pass = {
    .name = "grid-sampler-to-nhwc",
    .summary = "Turn each 2-D grid sampler into Arm's NHWC shader between two permutes",
    .options = options,
    .visit = VISIT_PROGRAMS,
    .run = run,
};
