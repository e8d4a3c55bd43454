/* The keys are those of backends/arm/vgf/shaders/grid_sampler.py in ExecuTorch 1.6. */
#include "pass/support/shader_attributes.h"

#include "base/file.h"
#include <string.h>
#include <yajl/yajl_gen.h>

enum { MAX_SHADER_BYTES = 4 << 20, WORKGROUP_SIDE = 8 };

static bool is_spirv(const char *bytes, gsize length) {
    return length >= 4 &&
           (memcmp(bytes, "\x03\x02\x23\x07", 4) == 0 || memcmp(bytes, "\x07\x23\x02\x03", 4) == 0);
}

/* The text without its line breaks if it is base64, else NULL. */
static char *as_base64(const char *text) {
    g_autoptr(GString) code = g_string_new(NULL);
    for (const char *c = text; *c; c++) {
        if (g_ascii_isalnum(*c) || strchr("+/=", *c))
            g_string_append_c(code, *c);
        else if (!g_ascii_isspace(*c))
            return NULL;
    }
    return code->len % 4 == 0 ? g_string_free(g_steal_pointer(&code), FALSE) : NULL;
}

static void read_code(PassContext *context, Shader *shader, const char *bytes, gsize length) {
    if (!is_spirv(bytes, length) && g_utf8_validate_len(bytes, length, NULL)) {
        const char *text = bytes + file_bom_length(bytes);
        shader->code = as_base64(text);
        if (!shader->code && (strstr(text, "#version") || strstr(text, "main"))) {
            g_autoptr(GString) source = g_string_new(text);
            g_string_replace(source, "\r\n", "\n", 0);
            shader->language = "GLSL";
            shader->code = g_strdup(source->str);
        }
    }
    if (shader->code)
        return;
    shader->code = g_base64_encode((const guchar *)bytes, length);
    if (!is_spirv(bytes, length))
        pass_note(context, "the shader does not start as SPIR-V does; it is embedded as it is");
}

/* From the types that a module declares; its first five words are a header. */
static ShaderBinding spirv_binding(const char *base64) {
    enum {
        HEADER = 5,
        TYPE_IMAGE = 25,
        TYPE_SAMPLED_IMAGE = 27,
        IMAGE_FORMAT = 8,
        RGBA8_SNORM = 5
    };
    gsize length, at = HEADER;
    g_autofree guint32 *words = (void *)g_base64_decode(base64, &length);
    gsize count = length / sizeof *words;
    bool samples = false, is_int8 = false;
    if (count <= HEADER || !is_spirv((char *)words, length))
        return BINDS_UNKNOWN;
    for (gsize size; at < count && (size = words[at] >> 16) && at + size <= count; at += size) {
        guint16 opcode = (guint16)words[at];
        samples = samples || opcode == TYPE_SAMPLED_IMAGE;
        is_int8 = is_int8 || (opcode == TYPE_IMAGE && size > IMAGE_FORMAT &&
                              words[at + IMAGE_FORMAT] == RGBA8_SNORM);
    }
    return at != count ? BINDS_UNKNOWN
           : !samples  ? BINDS_BUFFER
           : is_int8   ? BINDS_INT8_SAMPLER
                       : BINDS_SAMPLER;
}

static void study(Shader *shader, const char *path) {
    g_autofree char *name = g_path_get_basename(path);
    if (g_str_has_prefix(name, "grid_sampler_sampler"))
        shader->aligns_corners = strstr(name, "_align_corners") ? TRUTH_ALWAYS : TRUTH_NEVER;
    if (!g_str_equal(shader->language, "GLSL"))
        shader->binding = spirv_binding(shader->code);
    else if (strstr(shader->code, "uniform sampler2D"))
        shader->binding = strstr(shader->code, "rgba8_snorm") ? BINDS_INT8_SAMPLER : BINDS_SAMPLER;
    else if (strstr(shader->code, " buffer "))
        shader->binding = BINDS_BUFFER;
}

static char *read_file(const char *path, gsize *length, GError **error) {
    g_autoptr(Source) source = source_open(path, error);
    if (!source)
        return NULL;
    *length = source_size(source);
    if (*length == 0 || *length > MAX_SHADER_BYTES) {
        fail(error, "the shader %s is %s; give SPIR-V, its base64 text or GLSL", path,
             *length == 0 ? "empty" : "larger than 4 MiB");
        return NULL;
    }
    return source_read_all(source, error);
}

Shader *shader_read(PassContext *context, const char *path, GError **error) {
    gsize length = 0;
    g_autofree char *bytes = path ? read_file(path, &length, error) : NULL;
    if (path && !bytes)
        return NULL;
    Shader *shader = g_new0(Shader, 1);
    shader->language = "SPIR-V";
    shader->aligns_corners = TRUTH_MAYBE;
    if (bytes) {
        read_code(context, shader, bytes, length);
        study(shader, path);
    } else {
        shader->code = g_strdup("");
    }
    return shader;
}

void shader_free(Shader *shader) {
    if (shader)
        g_free(shader->code);
    g_free(shader);
}

static ShaderBinding binding_of(const GridSampler *sampler) {
    const Type *image = sampler->image->type;
    if (!sym_is(image->sizes[0], 1) || !sym_is(image->sizes[3], 4) ||
        sampler->mode == SAMPLE_BICUBIC)
        return BINDS_BUFFER;
    return image->dtype == DTYPE_FLOAT32 ? BINDS_SAMPLER
           : sampler->grid_scale         ? BINDS_INT8_SAMPLER
                                         : BINDS_BUFFER;
}

char *shader_fitting_file(const GridSampler *sampler) {
    ShaderBinding binding = binding_of(sampler);
    return g_strconcat("grid_sampler", binding != BINDS_BUFFER ? "_sampler" : "",
                       binding == BINDS_INT8_SAMPLER ? "_int8" : "",
                       binding != BINDS_BUFFER && sampler->align_corners ? "_align_corners" : "",
                       ".spirv.b64", NULL);
}

static bool check_fit(const Shader *shader, const GridSampler *sampler, GError **error) {
    static const char *const ways[] = {NULL, "a buffer", "a float sampler", "an int8 sampler"};
    g_autofree char *file = shader_fitting_file(sampler);
    if (shader->binding && shader->binding != binding_of(sampler))
        return fail(error,
                    "the shader does not fit: it reads %s, and this image is bound as %s; give "
                    "Arm's %s, or its folder",
                    ways[shader->binding], ways[binding_of(sampler)], file);
    return shader->aligns_corners != (sampler->align_corners ? TRUTH_NEVER : TRUTH_ALWAYS) ||
           fail(error,
                "the shader does not fit: this sampler has align_corners=%s; give Arm's %s, or its "
                "folder",
                sampler->align_corners ? "true" : "false", file);
}

static const char *element_format(Dtype dtype) {
    switch (dtype) {
    case DTYPE_INT8:
        return "VK_FORMAT_R8_SINT";
    case DTYPE_FLOAT16:
        return "VK_FORMAT_R16_SFLOAT";
    case DTYPE_FLOAT32:
        return "VK_FORMAT_R32_SFLOAT";
    case DTYPE_FLOAT64:
        return "VK_FORMAT_R64_SFLOAT";
    default:
        return NULL;
    }
}

static void put_string(yajl_gen json, const char *text) {
    yajl_gen_string(json, (const unsigned char *)text, strlen(text));
}

static void put_pair(yajl_gen json, const char *key, const char *text) {
    put_string(json, key);
    put_string(json, text);
}

static void put_key(yajl_gen json, const char *port, const char *field) {
    g_autofree char *key = g_strconcat(port, "_", field, NULL);
    put_string(json, key);
}

typedef struct {
    const char *type, *descriptor, *format;
} Binding;

static void put_binding(yajl_gen json, const char *port, int number, Binding binding) {
    put_key(json, port, "binding");
    yajl_gen_integer(json, number);
    put_key(json, port, "descriptorset");
    yajl_gen_integer(json, 0);
    put_key(json, port, "type");
    put_string(json, binding.type);
    put_key(json, port, "vkdescriptortype");
    put_string(json, binding.descriptor);
    put_key(json, port, "vkformat");
    put_string(json, binding.format);
}

static void put_sampler(yajl_gen json, const GridSampler *sampler) {
    static const char *const address_modes[] = {
        [PAD_ZEROS] = "VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER",
        [PAD_BORDER] = "VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE",
        [PAD_REFLECTION] = "VK_SAMPLER_ADDRESS_MODE_MIRRORED_REPEAT",
    };
    const char *filter = sampler->mode == SAMPLE_NEAREST ? "VK_FILTER_NEAREST" : "VK_FILTER_LINEAR";
    put_string(json, "input_0_sampler");
    yajl_gen_map_open(json);
    put_pair(json, "address_mode_u", address_modes[sampler->padding]);
    put_pair(json, "address_mode_v", address_modes[sampler->padding]);
    put_pair(json, "border_color", "VK_BORDER_COLOR_FLOAT_TRANSPARENT_BLACK");
    put_pair(json, "mag_filter", filter);
    put_pair(json, "min_filter", filter);
    yajl_gen_map_close(json);
}

static void put_bindings(yajl_gen json, const GridSampler *sampler, const char *format) {
    Binding image = {"Tensor", "VK_DESCRIPTOR_TYPE_STORAGE_BUFFER", format}, output = image;
    ShaderBinding binding = binding_of(sampler);
    if (binding != BINDS_BUFFER) {
        image = (Binding){"Image", "VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER",
                          binding == BINDS_SAMPLER ? "VK_FORMAT_R32G32B32A32_SFLOAT"
                                                   : "VK_FORMAT_R8G8B8A8_SNORM"};
        output = (Binding){"Image", "VK_DESCRIPTOR_TYPE_STORAGE_IMAGE", image.format};
        put_sampler(json, sampler);
    }
    put_binding(json, "input_0", 0, image);
    put_binding(json, "input_1", 1, (Binding){"Tensor", "VK_DESCRIPTOR_TYPE_TENSOR_ARM", format});
    if (binding == BINDS_INT8_SAMPLER) {
        put_binding(
            json, "input_2", 3,
            (Binding){"Tensor", "VK_DESCRIPTOR_TYPE_STORAGE_BUFFER", "VK_FORMAT_R32_SFLOAT"});
        put_binding(json, "input_3", 4,
                    (Binding){"Tensor", "VK_DESCRIPTOR_TYPE_STORAGE_BUFFER", "VK_FORMAT_R32_SINT"});
    }
    put_binding(json, "output_0", 2, output);
}

/* The dispatch is fixed, so it has to cover the largest output. */
static int64_t largest_size(PassContext *context, const Value *grid, int axis) {
    Sym size = grid->type->sizes[axis];
    int64_t largest = range_of(value_ranges(grid), size).max;
    if (largest != RANGE_NO_MAX)
        return largest;
    if (!range_example(value_ranges(grid), size, &largest))
        largest = 1;
    pass_note(context,
              "dim %d of %s has no upper bound, so the shader's dispatch covers only size "
              "%" G_GINT64_FORMAT "; set-dim gives it one",
              axis, grid->name, largest);
    return largest;
}

/* Despite its name, the runtime takes this for the number of workgroups along x, y and z. */
static void put_dispatch(PassContext *context, yajl_gen json, const Value *grid) {
    put_string(json, "workgroup_sizes");
    yajl_gen_array_open(json);
    for (int axis = 2; axis >= 0; axis--) {
        int64_t size = largest_size(context, grid, axis), side = axis > 0 ? WORKGROUP_SIDE : 1;
        yajl_gen_integer(json, size / side + (size % side != 0));
    }
    yajl_gen_array_close(json);
}

GBytes *shader_attributes(PassContext *context, const Shader *shader, const GridSampler *sampler,
                          GError **error) {
    const char *format = element_format(sampler->image->type->dtype);
    if (!check_fit(shader, sampler, error))
        return NULL;
    if (!format || (sampler->image->type->dtype == DTYPE_INT8 && !sampler->grid_scale)) {
        decline(error, "the shader has no Vulkan format for %s",
                dtype_short_name(sampler->image->type->dtype));
        return NULL;
    }
    yajl_gen json = yajl_gen_alloc(NULL);
    yajl_gen_map_open(json);
    put_pair(json, "entry_point", "main");
    put_bindings(json, sampler, format);
    put_pair(json, "shader_code", shader->code);
    put_pair(json, "shader_language", shader->language);
    put_dispatch(context, json, sampler->grid);
    yajl_gen_map_close(json);
    const unsigned char *text;
    size_t length;
    yajl_gen_get_buf(json, &text, &length);
    GBytes *attributes = g_bytes_new(text, length);
    yajl_gen_free(json);
    return attributes;
}
