/* The JSON that tells Arm's VGF backend how to bind and dispatch a grid-sampler shader. */
#pragma once

#include "ops/roles.h"
#include "pass/pass.h"

/* How a shader takes its image. */
typedef enum { BINDS_UNKNOWN, BINDS_BUFFER, BINDS_SAMPLER, BINDS_INT8_SAMPLER } ShaderBinding;

typedef struct {
    const char *language; /* "SPIR-V", whose code is base64, or "GLSL" */
    char *code;
    ShaderBinding binding;
    Truth aligns_corners; /* known only from the names of Arm's own files */
} Shader;

/* Takes a SPIR-V binary, its base64 text, or GLSL source. A NULL path gives empty code. */
Shader *shader_read(PassContext *context, const char *path, GError **error);
void shader_free(Shader *shader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Shader, shader_free)

/* In the rest, the sampler's image is NHWC. */

/* The name of the file that fits, among those in ExecuTorch's backends/arm/vgf/shaders. */
char *shader_fitting_file(const GridSampler *sampler);
/* Declines a dtype that has no Vulkan format, and fails if the shader is known not to fit. */
GBytes *shader_attributes(PassContext *context, const Shader *shader, const GridSampler *sampler,
                          GError **error);
