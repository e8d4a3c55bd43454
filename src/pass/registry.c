#include "pass/registry.h"

#include "base/file.h"
#include <string.h>

/* A new pass is one file that defines NAME_pass, and one line here. */
// clang-format off
#define BUILT_IN_PASSES(PASS) \
    PASS(simplify) \
    PASS(dce) \
    PASS(replace_empty_with_full) \
    PASS(normalize_constant_dim_order) \
    PASS(canonicalize_strides) \
    PASS(legalize_dim_order) \
    PASS(channels_last) \
    PASS(grid_sampler_to_nhwc) \
    PASS(detect_dynamic_dims) \
    PASS(set_dim) \
    PASS(prune_empty_cat) \
    PASS(remove_noops) \
    PASS(cse) \
    PASS(shorten_chains) \
    PASS(merge_sizes) \
    PASS(merge_reshapes) \
    PASS(fold_reshape_targets) \
    PASS(fuse_permutes) \
    PASS(fold_constants) \
    PASS(fold_branches) \
    PASS(fold_constant_layouts) \
    PASS(fold_shapes) \
    PASS(infer_shapes) \
    PASS(freeze_defaults) \
    PASS(plan_memory) \
    PASS(rename_method) \
    PASS(drop_method) \
    PASS(set_method) \
    PASS(move_weights) \
    PASS(extract)
// clang-format on

#define DECLARE(name) extern const Pass name##_pass;
#define ADDRESS(name) &name##_pass,
BUILT_IN_PASSES(DECLARE)

static PassFileLoader file_loader;

static GPtrArray *all_passes(void) {
    static const Pass *const built_in[] = {BUILT_IN_PASSES(ADDRESS)};
    static GPtrArray *passes;
    if (!passes) {
        passes = g_ptr_array_new();
        for (size_t i = 0; i < G_N_ELEMENTS(built_in); i++)
            g_ptr_array_add(passes, (gpointer)built_in[i]);
    }
    return passes;
}

GPtrArray *pass_list(void) {
    return g_ptr_array_copy(all_passes(), NULL, NULL);
}

/* Letter case, and `_` for `-`, do not count. */
static char *folded(const char *name) {
    return g_strdelimit(g_ascii_strdown(name, -1), "_", '-');
}

/* Appends to `near` the names that hold this one, unless it is NULL. */
static const Pass *find_listed(const char *name, GString *near) {
    g_autofree char *wanted = folded(name);
    for (guint i = 0; i < all_passes()->len; i++) {
        const Pass *pass = all_passes()->pdata[i];
        g_autofree char *own = folded(pass->name);
        if (g_str_equal(own, wanted))
            return pass;
        if (near && strstr(own, wanted))
            g_string_append_printf(near, "%s%s", near->len ? " or " : "", pass->name);
    }
    return NULL;
}

const Pass *pass_find(const char *name, GError **error) {
    if (file_loader && file_has_ending(name, ".lua"))
        return file_loader(name, error);
    g_autoptr(GString) near = g_string_new(NULL);
    const Pass *pass = find_listed(name, near);
    if (!pass && near->len > 0)
        fail(error, "there is no pass '%s'; did you mean %s?", name, near->str);
    else if (!pass)
        fail(error, "there is no pass '%s'; `dimscope passes` lists them", name);
    return pass;
}

const Pass *pass_find_listed(const char *name) {
    return find_listed(name, NULL);
}

bool pass_register(const Pass *pass, GError **error) {
    const Pass *other = pass_find_listed(pass->name);
    if (other)
        return fail(error, "the name '%s' is taken by %s", pass->name,
                    other->file ? other->file : "a built-in pass");
    g_ptr_array_add(all_passes(), (gpointer)pass);
    return true;
}

void pass_unregister(const Pass *pass) {
    g_ptr_array_remove(all_passes(), (gpointer)pass);
}

void pass_set_file_loader(PassFileLoader loader) {
    file_loader = loader;
}
