#include "target/executorch/kernels.h"

#include <glib.h>

enum { COLUMN_OP, COLUMN_PARAMS, COLUMN_SAME, COLUMN_CONTIGUOUS, COLUMN_EITHER, COLUMN_READS };

static const char *const rows[] = {
#include "target/executorch/kernels.inc"
};

const char *kernel_version(void) {
    return rows[0];
}

static bool lists(const char *column, const char *name) {
    g_auto(GStrv) names = g_strsplit(column, " ", -1);

    return g_strv_contains((const char *const *)names, name);
}

static KernelReads parse_reads(const char *word) {
    if (g_str_equal(word, "any"))
        return READS_ANY;
    if (g_str_equal(word, "standard"))
        return READS_STANDARD;
    if (g_str_equal(word, "flat"))
        return READS_FLAT;
    return g_str_equal(word, "outer") ? READS_OUTER : READS_AS_CONTIGUOUS;
}

static KernelParam parse_param(const char *word, char **columns) {
    ParamUse use = *word == '>' ? PARAM_OUT : *word == '!' ? PARAM_IN_PLACE : PARAM_READ;
    const char *name = g_intern_string(word + (use != PARAM_READ));

    return (KernelParam){name, use, lists(columns[COLUMN_SAME], name),
                         lists(columns[COLUMN_CONTIGUOUS], name),
                         lists(columns[COLUMN_EITHER], name)};
}

static Kernel *parse_kernel(const char *row) {
    g_auto(GStrv) columns = g_strsplit(row, "\t", -1);
    g_auto(GStrv) words = g_strsplit(columns[COLUMN_PARAMS], " ", -1);
    KernelParam *params = g_new(KernelParam, g_strv_length(words));
    Kernel *kernel = g_new0(Kernel, 1);

    kernel->op = g_intern_string(columns[COLUMN_OP]);
    kernel->params = params;
    kernel->reads = parse_reads(columns[COLUMN_READS]);
    for (char **word = words; *word; word++) {
        if (**word == '@')
            kernel->has_return_slot = true;
        else
            params[kernel->n_params++] = parse_param(*word, columns);
    }
    return kernel;
}

const Kernel *kernel_find(const char *op) {
    static GHashTable *kernels;

    if (!kernels) {
        kernels = g_hash_table_new(NULL, NULL);
        for (size_t i = 1; i < G_N_ELEMENTS(rows); i++) {
            Kernel *kernel = parse_kernel(rows[i]);

            g_hash_table_insert(kernels, (char *)kernel->op, kernel);
        }
    }
    return g_hash_table_lookup(kernels, op);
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
        if (kernel->params[i].use != PARAM_READ) {
            found = &kernel->params[i];
            index--;
        }
    }
    return found;
}
