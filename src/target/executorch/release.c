#include "target/executorch/release.h"

#include "base/intern.h"
#include "ops/runtime.h"
#include "target/executorch/op_table.h"

enum { KERNEL_SAME, KERNEL_CONTIGUOUS, KERNEL_EITHER, KERNEL_READS };
enum { DECOMPOSITION_KERNEL, DECOMPOSITION_TRAITS };

struct Release {
    OpTable kernels, decompositions, exporter, needs, refusals;
    Release *earlier;    /* has the decompositions that did not change */
    Release *stand_in;   /* has the last two tables, if this one lacks them */
    GHashTable *records; /* what has been parsed: a Kernel by its signature, all else by its row */
};

static const char *const kernels_1_5[] = {
#include "target/executorch/1.5/kernels.inc"
    NULL};
static const char *const decompositions_1_5[] = {
#include "target/executorch/1.5/decompositions.inc"
    NULL};

Release executorch_1_5 = {{kernels_1_5}, {decompositions_1_5}, .stand_in = &executorch_1_6};

static const char *const kernels_1_6[] = {
#include "target/executorch/1.6/kernels.inc"
    NULL};
static const char *const decompositions_1_6[] = {
#include "target/executorch/1.6/decompositions.inc"
    NULL};
static const char *const exporter_1_6[] = {
#include "target/executorch/1.6/exporter.inc"
    NULL};
static const char *const needs_1_6[] = {
#include "target/executorch/1.6/needs.inc"
    NULL};
static const char *const refusals_1_6[] = {
#include "target/executorch/1.6/refusals.inc"
    NULL};

Release executorch_1_6 = {{kernels_1_6}, {decompositions_1_6}, {exporter_1_6},
                          {needs_1_6},   {refusals_1_6},       .earlier = &executorch_1_5};

bool release_has_habit(Release *release, ExporterHabit habit) {
    static const char *const names[] = {"settles-ties", "drops-zero-strides", "normalizes-weights",
                                        "loads-empty-constants"};
    return release && op_table_listing(&release->exporter, names[habit]);
}

bool release_was_probed(const Release *release) {
    return !release->stand_in;
}

const GPtrArray *release_refusals(Release *release, const char *op) {
    return op_table_find(&(release->stand_in ? release->stand_in : release)->refusals, op);
}

static void *recall(Release *release, const void *key) {
    if (!release->records)
        release->records = g_hash_table_new(NULL, NULL);
    return g_hash_table_lookup(release->records, key);
}

static void *remember(Release *release, const void *key, void *record) {
    g_hash_table_insert(release->records, (void *)key, record);
    return record;
}

char *const *release_needs(Release *release, const char *op) {
    release = release->stand_in ? release->stand_in : release;
    const GPtrArray *rows = op_table_find(&release->needs, op);
    char **row = rows ? rows->pdata[0] : NULL, **kernels = recall(release, row);
    return kernels || !row ? kernels : remember(release, row, g_strsplit(row[0], " ", -1));
}

static bool lists(const char *column, const char *name) {
    g_auto(GStrv) names = g_strsplit(column, " ", -1);
    return g_strv_contains((const char *const *)names, name);
}

static Kernel *parse_kernel(const Signature *signature, char **columns) {
    static const char *const reads[] = {"-", "flat", "outer", "standard", "any"};
    KernelParam *params = g_new(KernelParam, signature->n_params);
    Kernel *kernel = g_new(Kernel, 1);
    *kernel = (Kernel){.op = signature->op, .n_params = signature->n_params, .params = params};
    for (size_t i = 0; i < G_N_ELEMENTS(reads); i++)
        if (g_str_equal(columns[KERNEL_READS], reads[i]))
            kernel->reads = (KernelReads)i;
    for (int i = 0; i < kernel->n_params; i++) {
        const char *name = signature->params[i].name;
        params[i] = (KernelParam){
            name, signature->params[i].use != PARAM_READ, lists(columns[KERNEL_SAME], name),
            lists(columns[KERNEL_CONTIGUOUS], name), lists(columns[KERNEL_EITHER], name)};
    }
    return kernel;
}

const Kernel *release_kernel(Release *release, const char *op) {
    const GPtrArray *rows = op_table_listing(&release->kernels, op);
    const Signature *signature = rows ? runtime_signature(intern_text(op)) : NULL;
    const Kernel *kernel = recall(release, signature);
    return kernel || !signature
               ? kernel
               : remember(release, signature, parse_kernel(signature, rows->pdata[0]));
}

static Decomposition *parse_decomposition(Release *release, char **columns) {
    /* In the order of their bits. */
    static const char *const traits[] = {"follows", "restores", "scalar",   "mixes",   "repaired",
                                         "batched", "pads",     "slice",    "view",    "reshape",
                                         "copy",    "optional", "identity", "reduces", "own"};
    Decomposition *decomposition = g_new0(Decomposition, 1);
    decomposition->kernel = release_kernel(release, columns[DECOMPOSITION_KERNEL]);
    for (size_t i = 0; i < G_N_ELEMENTS(traits); i++)
        decomposition->traits |= (unsigned)lists(columns[DECOMPOSITION_TRAITS], traits[i]) << i;
    return decomposition;
}

const Decomposition *release_decomposition(Release *release, const char *op) {
    const GPtrArray *rows = NULL;
    for (Release *asked = release; asked && !rows; asked = asked->earlier)
        rows = op_table_find(&asked->decompositions, op);
    char **row = rows ? rows->pdata[0] : NULL;
    const Decomposition *known = recall(release, row);
    return known || !row ? known : remember(release, row, parse_decomposition(release, row));
}

const KernelParam *kernel_param(const Kernel *kernel, const char *name) {
    for (int i = 0; i < kernel->n_params; i++)
        if (g_str_equal(kernel->params[i].name, name))
            return &kernel->params[i];
    return NULL;
}

const KernelParam *kernel_result_param(const Kernel *kernel, int index) {
    const KernelParam *found = NULL;

    for (int i = 0; i < kernel->n_params && index >= 0; i++) {
        if (kernel->params[i].is_written) {
            found = &kernel->params[i];
            index--;
        }
    }
    return found;
}
