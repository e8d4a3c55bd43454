#include "target/executorch/support.h"

#include "base/file.h"
#include "base/intern.h"
#include "ops/roles.h"
#include "ops/runtime.h"
#include "target/executorch/op_table.h"
#include "target/executorch/release.h"

#include <string.h>

enum { REFUSAL_CONDITIONS, REFUSAL_OUTCOME, REFUSAL_KERNEL };
enum { BACKEND_NAME, BACKEND_VERDICT, BACKEND_CONDITIONS };

static const char *const backend_rows[] = {
#include "target/executorch/backends.inc"
    NULL};
static OpTable backend_table = {backend_rows};

/* The user's build: sets of interned names, or NULL. */
static GHashTable *added, *left_out, *selected;

/* `add.out` and `aten::add.out` give aten.add.out. */
static const char *kernel_named(const char *text) {
    g_autoptr(GString) name = g_string_new(text);
    if (!strchr(text, '.'))
        g_string_append(name, ".default");
    if (!g_string_replace(name, "::", ".", 1))
        g_string_prepend(name, "aten.");
    return intern_text(name->str);
}

static guint collect(const char *pattern, const char *text, GHashTable **set) {
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    guint count = 0;
    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL), count++) {
        g_autofree char *name = g_match_info_fetch(match, 1);
        *set = *set ? *set : g_hash_table_new(NULL, NULL);
        g_hash_table_add(*set, (char *)kernel_named(name));
    }
    return count;
}

bool support_read_kernels(const char *path, bool leave_out, GError **error) {
    g_autofree char *contents = NULL;
    if (!g_file_get_contents(path, &contents, NULL, error))
        return false;
    const char *text = contents + file_bom_length(contents);
    if (!leave_out && g_regex_match_simple("^include_all_operators: *true", text,
                                           G_REGEX_MULTILINE | G_REGEX_RAW | G_REGEX_CASELESS, 0))
        return true;
    guint count = collect("^[ -]*(?:op|func): *(?:[>|]-?\\s+)?['\"]?((?:\\w+::)?[\\w.]+)", text,
                          leave_out ? &left_out : &added);
    if (!count)
        count = collect("^ +['\"]?(\\w+::[\\w.]+)['\"]?:(?:\\s|$)", text,
                        leave_out ? &left_out : &selected);
    return count || fail(error,
                         "%s names no kernel; give a file like ExecuTorch's functions.yaml, with "
                         "lines such as `- op: sort.values`, or a build's selected_operators.yaml",
                         path);
}

static bool is_in(GHashTable *set, const char *kernel) {
    return set && g_hash_table_contains(set, kernel);
}

/* These come in libraries that ExecuTorch ships beside its runtime, of which nothing is known. */
static bool is_in_library(const char *kernel) {
    return g_regex_match_simple("^(llama|torchao|cortex_m|cadence)\\.", kernel, G_REGEX_RAW, 0);
}

static void add_if_missing(const Target *target, const char *name, GPtrArray *kernels) {
    const Kernel *own = release_kernel(target->runtime->release, name);
    if (own && !left_out && !selected)
        return;
    const char *kernel = intern_text(name);
    /* Operators on sizes have no out argument, and every build has them. */
    bool is_primitive = own && (g_str_has_prefix(name, "executorch_prim.") ||
                                !runtime_signature(kernel)->has_return_slot);
    if (is_primitive || g_ptr_array_find(kernels, kernel, NULL))
        return;
    if (is_in(left_out, kernel) || !(is_in(added, kernel) || is_in(selected, kernel) ||
                                     (!selected && (own || is_in_library(kernel)))))
        g_ptr_array_add(kernels, (char *)kernel);
}

/* The first row that holds, of those that are about a missing kernel or of those that are not. */
static char **find_refusal(const Target *target, const Node *node, bool missing) {
    const GPtrArray *rows = release_refusals(target->runtime->release, node->op);
    for (guint i = 0; rows && i < rows->len; i++) {
        char **row = rows->pdata[i];
        if (g_str_equal(row[REFUSAL_OUTCOME], "missing") == missing &&
            conditions_hold(row[REFUSAL_CONDITIONS], node))
            return row;
    }
    return NULL;
}

static bool calls_kernels(const Target *target, const Node *node) {
    if (node->kind != NODE_OPERATOR || !target->runtime->release)
        return false;
    if (target->is_lowered)
        return !runtime_is_control(node) && !runtime_is_planned(node) &&
               !runtime_is_delegate(node) && !runtime_is_delegated(node->graph);
    /* Lowering drops what is dead. */
    return (node_has_users(node) || role_has_effects(node)) &&
           (!support_backend_takes(target, node) || target->backend->is_presumed);
}

void support_find_missing(const Target *target, const Node *node, GPtrArray *kernels) {
    if (!calls_kernels(target, node))
        return;
    if (target->is_lowered) {
        add_if_missing(target, node->op, kernels);
        return;
    }
    for (char *const *need = release_needs(target->runtime->release, node->op); need && *need;
         need++)
        add_if_missing(target, *need, kernels);
    char **row = find_refusal(target, node, true);
    if (row)
        add_if_missing(target, row[REFUSAL_KERNEL], kernels);
}

static char **find_backend_row(const Backend *backend, const Node *node) {
    const GPtrArray *rows = backend ? op_table_find(&backend_table, node->op) : NULL;
    for (guint i = 0; rows && i < rows->len; i++) {
        char **row = rows->pdata[i];
        if (g_str_equal(row[BACKEND_NAME], backend->name) &&
            conditions_hold(row[BACKEND_CONDITIONS], node))
            return row;
    }
    return NULL;
}

bool support_backend_takes(const Target *target, const Node *node) {
    if (!target->backend || !target->will_lower || node->kind != NODE_OPERATOR)
        return false;
    char **row = find_backend_row(target->backend, node);
    return row ? !g_str_equal(row[BACKEND_VERDICT], "leaves") : target->backend->is_presumed;
}

bool support_find_refusal(const Target *target, const Node *node, KernelRefusal *refusal) {
    const Backend *backend = runtime_is_delegated(node->graph)
                                 ? target_backend_of(node->graph->owner)
                             : target->will_lower ? target->backend
                                                  : NULL;
    char **row = node->kind == NODE_OPERATOR ? find_backend_row(backend, node) : NULL;
    if (row && g_str_has_prefix(row[BACKEND_VERDICT], "0x")) {
        *refusal = (KernelRefusal){REFUSES_IN_BACKEND, row[BACKEND_CONDITIONS],
                                   row[BACKEND_VERDICT], backend->title};
        return true;
    }
    row = calls_kernels(target, node) ? find_refusal(target, node, false) : NULL;
    if (!row)
        return false;
    const char *conditions = row[REFUSAL_CONDITIONS];
    *refusal = (KernelRefusal){
        strstr(conditions, ".numel=0") || strstr(conditions, ".span=0") ? REFUSES_EMPTY
        : strstr(conditions, ".m") || strchr(row[REFUSAL_KERNEL], ' ')  ? REFUSES_ARGUMENT
        : strstr(conditions, "dtype")                                   ? REFUSES_DTYPE
                                                                        : REFUSES_ARGUMENT,
        conditions, row[REFUSAL_OUTCOME],
        g_str_equal(row[REFUSAL_KERNEL], "-") ? node->op : row[REFUSAL_KERNEL]};
    return true;
}
