/* The JSON that tells Arm's VGF backend how to bind and dispatch a grid-sampler shader. */
#pragma once

#include "ops/roles.h"
#include "pass/pass.h"

typedef struct {
    const char *language; /* "SPIR-V", whose code is base64, or "GLSL" */
    char *code;
} Shader;

/* Takes a SPIR-V binary, its base64 text, or GLSL source. A NULL path gives empty code. */
Shader *shader_read(PassContext *context, const char *path, GError **error);
void shader_free(Shader *shader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Shader, shader_free)

/* Whether the backend reads this NHWC image through a hardware sampler, rather than a buffer. */
bool shader_uses_sampler(const GridSampler *sampler);
/* The attributes for `sampler`, whose image is NHWC. Declines a dtype that has no Vulkan format. */
GBytes *shader_attributes(PassContext *context, const Shader *shader, const GridSampler *sampler,
                          GError **error);
