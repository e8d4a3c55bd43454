#include "target/target.h"

#include "analysis/fields.h"
#include "ops/dialect.h"
#include "target/executorch/release.h"

#include <string.h>

/* ExecuTorch's releases, oldest first, and then ONNX's runtime. */
static const Runtime runtimes[] = {
    {"executorch-1.5", "ExecuTorch 1.5.0", &executorch_1_5, 13},
    {"executorch-1.6", "ExecuTorch 1.6.0", &executorch_1_6, 15},
    {"onnxruntime", "ONNX Runtime"},
};
static const Runtime *const newest = &runtimes[G_N_ELEMENTS(runtimes) - 2];
static const Runtime *const onnxruntime = &runtimes[G_N_ELEMENTS(runtimes) - 1];

static const Backend backends[] = {
    {"xnnpack", "XNNPACK", "delegate.XnnpackBackend", .takes_channels_last = true,
     .wants_contiguous_weights = true},
    {"cortex-m", "Cortex-M", "cortex_m.", .takes_channels_last = true, .wants_channels_last = true},
    {"tosa", "TOSA", "delegate.TOSABackend", .is_presumed = true, .takes_channels_last = true},
    /* Both compile what TOSA's lowering makes. */
    {"ethos-u55", "Ethos-U55", "delegate.EthosUBackend", .is_presumed = true,
     .takes_channels_last = true},
    {"ethos-u85", "Ethos-U85", "delegate.EthosUBackend", .is_presumed = true,
     .takes_channels_last = true},
    {"vulkan", "Vulkan", "delegate.VulkanBackend", .is_presumed = true, .ignores_dim_order = true},
};

static Target chosen;

Target target_of_executorch(void) {
    bool is_named = chosen.runtime && chosen.runtime->release;
    return (Target){is_named ? chosen.runtime : newest, chosen.backend, is_named};
}

/* 0 if the file does not say. PyTorch 3.0 counts as 2.100. */
static int pytorch_minor(const Model *model) {
    static const char maker[] = "PyTorch ";
    if (!model->producer || !g_str_has_prefix(model->producer, maker))
        return 0;
    char *end;
    const int64_t most = 99;
    int64_t major = g_ascii_strtoll(model->producer + strlen(maker), &end, 10);
    int64_t minor = *end == '.' ? g_ascii_strtoll(end + 1, NULL, 10) : 0;
    return (int)((CLAMP(major, 2, most) - 2) * (most + 1) + CLAMP(minor, 0, most));
}

const Runtime *target_newest(void) {
    return newest;
}

bool target_is_outdated(const Model *model) {
    return pytorch_minor(model) > newest->pytorch_minor;
}

const Backend *target_backend_of(const Node *instruction) {
    for (size_t i = 0; i < G_N_ELEMENTS(backends); i++)
        if (g_str_has_prefix(instruction->op, backends[i].prefix))
            return &backends[i];
    return NULL;
}

Ties target_ties(const Target *target) {
    return release_has_habit(target->runtime->release, EXPORTER_SETTLES_TIES) ||
                   (target->backend && target->backend->wants_channels_last)
               ? TIES_TO_CHANNELS_LAST
               : TIES_BY_INDEX;
}

Target target_of(const Program *program) {
    if (program->graph->dialect == &onnx_dialect)
        return (Target){.runtime = onnxruntime, .is_named = chosen.runtime == onnxruntime};
    Target target = target_of_executorch();
    int minor = target.is_named ? 0 : pytorch_minor(program->model);
    while (minor && minor < target.runtime->pytorch_minor && target.runtime > runtimes)
        target.runtime--;
    target.is_lowered = program->graph->dialect == &executorch_dialect;
    target.is_decomposed = program->graph->dialect == &edge_dialect;
    target.will_lower = !target.is_lowered;
    return target;
}

char *target_name(const Target *target) {
    return g_strjoin(" ", target->runtime->name, target->backend ? target->backend->name : NULL,
                     NULL);
}

char *target_choice(void) {
    return chosen.runtime ? target_name(&chosen)
                          : g_strdup(chosen.backend ? chosen.backend->name : "");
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
    fields_follow_ties(chosen.runtime ? target_ties(&(Target){chosen.runtime}) : TIES_BY_INDEX);
    return true;
}
