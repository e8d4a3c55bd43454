#include "target/target.h"

#include "ops/dialect.h"
#include "target/executorch/release.h"

#include <string.h>

/* ExecuTorch's releases, oldest first, and then ONNX's runtime. */
static const Runtime runtimes[] = {
    {"executorch-1.5", "ExecuTorch 1.5.0", &executorch_1_5, 13},
    {"executorch-1.6", "ExecuTorch 1.6.0", &executorch_1_5, 15},
    {"onnxruntime", "ONNX Runtime"},
};
static const Runtime *const onnxruntime = &runtimes[G_N_ELEMENTS(runtimes) - 1];

static const Backend backends[] = {
    {"xnnpack", "XNNPACK"},     {"cortex-m", "Cortex-M"},
    {"tosa", "TOSA"},           {"ethos-u55", "Ethos-U55"},
    {"ethos-u85", "Ethos-U85"}, {"vulkan", "Vulkan", .ignores_dim_order = true},
};

static Target chosen;

Target target_of_executorch(void) {
    bool is_named = chosen.runtime && chosen.runtime->release;
    return (Target){is_named ? chosen.runtime : runtimes, chosen.backend, is_named};
}

Target target_of(const Program *program) {
    if (program->graph->dialect == &onnx_dialect)
        return (Target){.runtime = onnxruntime, .is_named = chosen.runtime == onnxruntime};
    Target target = target_of_executorch();
    target.is_lowered = program->graph->dialect == &executorch_dialect;
    target.is_decomposed = program->graph->dialect == &edge_dialect;
    target.will_lower = !target.is_lowered;
    return target;
}

char *target_name(const Target *target) {
    return g_strjoin(" ", target->runtime->name, target->backend ? target->backend->name : NULL,
                     NULL);
}

GPtrArray *target_list(void) {
    GPtrArray *names = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(runtimes); i++)
        g_ptr_array_add(names, (char *)runtimes[i].name);
    for (size_t i = 0; i < G_N_ELEMENTS(backends); i++)
        g_ptr_array_add(names, (char *)backends[i].name);
    return names;
}

static gboolean is_spelled(gconstpointer name, gconstpointer word) {
    return g_ascii_strcasecmp(name, word) == 0;
}

static bool add_choice(Target *choice, const char *word, GError **error) {
    g_autoptr(GPtrArray) names = target_list();
    guint at, n_runtimes = G_N_ELEMENTS(runtimes);
    if (!*word || is_spelled("default", word))
        return true;
    if (!g_ptr_array_find_with_equal_func(names, word, is_spelled, &at)) {
        g_ptr_array_add(names, NULL);
        g_autofree char *all = g_strjoinv(", ", (char **)names->pdata);
        return fail(error, "there is no target '%s'; there are %s", word, all);
    }
    const char *before = at < n_runtimes   ? (choice->runtime ? choice->runtime->name : NULL)
                         : choice->backend ? choice->backend->name
                                           : NULL;
    if (before && before != names->pdata[at])
        return fail(error, "%s and %s are both %s; a target has one runtime and one back end",
                    before, word, at < n_runtimes ? "runtimes" : "back ends");
    if (at < n_runtimes)
        choice->runtime = &runtimes[at];
    else
        choice->backend = &backends[at - n_runtimes];
    return true;
}

static bool fits(const Target *choice, const Model *model, GError **error) {
    if (!model || !model->programs->len)
        return true;
    const Runtime *own = target_of(model_program(model, 0)).runtime;
    const char *stranger = choice->runtime && !choice->runtime->release != !own->release
                               ? choice->runtime->name
                           : choice->backend && !own->release ? choice->backend->name
                                                              : NULL;
    return !stranger ||
           fail(error, "the target %s cannot run %s, which is for %s; leave that target out",
                stranger, model->path, own->release ? "ExecuTorch" : own->title);
}

bool target_fits(const Model *model, GError **error) {
    return fits(&chosen, model, error);
}

bool target_choose(char *const *names, const Model *model, GError **error) {
    Target choice = {0};
    for (; *names; names++) {
        g_auto(GStrv) words = g_strsplit_set(*names, ", ", -1);
        for (char **word = words; *word; word++)
            if (!add_choice(&choice, *word, error))
                return false;
    }
    if (choice.runtime == onnxruntime && choice.backend)
        return fail(error, "%s is a back end of ExecuTorch, not of onnxruntime",
                    choice.backend->name);
    if (!fits(&choice, model, error))
        return false;
    chosen = choice;
    return true;
}
