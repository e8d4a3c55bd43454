#include "target/executorch/release.h"

#include "ops/aten/name.h"

#include "ops/runtime.h"

#include <string.h>

enum { KERNEL_SAME, KERNEL_CONTIGUOUS, KERNEL_EITHER, KERNEL_READS, KERNEL_OPERATORS };
enum { DECOMPOSITION_KERNEL, DECOMPOSITION_TRAITS, DECOMPOSITION_OPERATORS };

struct Release {
    const char *const *kernel_rows, *const *decomposition_rows;
    GHashTable *kernels, *decompositions; /* by name, once they are needed */
};

static const char *const kernels_1_5[] = {
#include "target/executorch/1.5/kernels.inc"
    NULL};
static const char *const decompositions_1_5[] = {
#include "target/executorch/1.5/decompositions.inc"
    NULL};

Release executorch_1_5 = {.kernel_rows = kernels_1_5, .decomposition_rows = decompositions_1_5};

static bool lists(const char *column, const char *name) {
    g_auto(GStrv) names = g_strsplit(column, " ", -1);
    return g_strv_contains((const char *const *)names, name);
}

static void add_kernel(Release *release, const char *op, char **columns) {
    static const char *const reads[] = {"-", "flat", "outer", "standard", "any"};
    const Signature *signature = runtime_signature(g_intern_string(op));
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
    g_hash_table_insert(release->kernels, (char *)kernel->op, kernel);
}

const Kernel *release_kernel(Release *release, const char *op) {
    if (!release->kernels) {
        release->kernels = g_hash_table_new(g_str_hash, g_str_equal);
        for (const char *const *row = release->kernel_rows; *row; row++) {
            g_auto(GStrv) columns = g_strsplit(*row, "\t", -1);
            g_auto(GStrv) operators = g_strsplit(columns[KERNEL_OPERATORS], " ", -1);
            for (char **name = operators; *name; name++)
                add_kernel(release, *name, columns);
        }
    }
    return g_hash_table_lookup(release->kernels, op);
}

static void add_decomposition(Release *release, const char *row) {
    /* In the order of their bits. */
    static const char *const traits[] = {"follows", "restores", "scalar",   "mixes",   "repaired",
                                         "batched", "pads",     "slice",    "view",    "reshape",
                                         "copy",    "optional", "identity", "reduces", "own"};
    g_auto(GStrv) columns = g_strsplit(row, "\t", -1);
    g_auto(GStrv) operators = g_strsplit(columns[DECOMPOSITION_OPERATORS], " ", -1);
    Decomposition *decomposition = g_new0(Decomposition, 1);
    decomposition->kernel = release_kernel(release, columns[DECOMPOSITION_KERNEL]);
    for (size_t i = 0; i < G_N_ELEMENTS(traits); i++)
        decomposition->traits |= (unsigned)lists(columns[DECOMPOSITION_TRAITS], traits[i]) << i;
    for (char **op = operators; *op; op++)
        g_hash_table_insert(release->decompositions, (char *)g_intern_string(*op), decomposition);
}

/* Tries the name without its overload too, and then the form that does not work in place. */
static Decomposition *search(GHashTable *by_name, const char *op) {
    g_auto(GStrv) parts = g_strsplit(aten_name(op)->plain, ".", 3);
    if (g_strv_length(parts) != 3)
        return NULL;
    for (;;) {
        g_autofree char *family = g_strjoin(".", parts[0], parts[1], NULL);
        g_autofree char *full = g_strjoin(".", family, parts[2], NULL);
        Decomposition *decomposition = g_hash_table_lookup(by_name, full);
        if (decomposition || (decomposition = g_hash_table_lookup(by_name, family)))
            return decomposition;
        if (!g_str_has_suffix(parts[1], "_"))
            return NULL;
        parts[1][strlen(parts[1]) - 1] = '\0';
    }
}

const Decomposition *release_decomposition(Release *release, const char *op) {
    if (!release->decompositions) {
        release->decompositions = g_hash_table_new(g_str_hash, g_str_equal);
        for (const char *const *row = release->decomposition_rows; *row; row++)
            add_decomposition(release, *row);
    }
    Decomposition *found = g_hash_table_lookup(release->decompositions, op);
    if (!found && (found = search(release->decompositions, op)))
        g_hash_table_insert(release->decompositions, (char *)g_intern_string(op), found);
    return found;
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
