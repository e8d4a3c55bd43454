#include "analysis/layout/strides.h"
#include "pass/layout/restride.h"
#include "target/executorch/lowering.h"
#include "target/executorch/release.h"

static bool is_named(const char *word, ValueKind kind) {
    g_autofree char *plural = g_strconcat(value_kind_name(kind), "s", NULL);
    return g_ascii_strcasecmp(word, value_kind_name(kind)) == 0 ||
           g_ascii_strcasecmp(word, plural) == 0;
}

/* Sets a bit for each kind that is named. */
static bool parse_kinds(const char *text, unsigned *kinds, GError **error) {
    g_auto(GStrv) words = g_strsplit(text, ",", -1);
    for (char **word = words; *word; word++) {
        int kind = VALUE_PARAMETER;
        while (kind <= VALUE_CONSTANT && !is_named(g_strstrip(*word), (ValueKind)kind))
            kind++;
        if (kind > VALUE_CONSTANT)
            return fail(error, "kinds: '%s' is none of constant, buffer and parameter", *word);
        *kinds |= 1U << kind;
    }
    return *kinds != 0 || fail(error, "kinds: name some of constant, buffer and parameter");
}

static bool has_stray_strides(const Value *weight) {
    int order[MAX_RANK];
    return lowering_is_mislabelled(weight) ||
           (type_has_strides(weight->type) &&
            !type_dim_order(weight->type, value_ranges(weight), order));
}

static bool run(PassContext *context, Graph *graph, GError **error) {
    unsigned kinds = 0;
    if (!parse_kinds(option_text(pass_options(context), "kinds"), &kinds, error))
        return false;
    if (!restride_applies(context, graph))
        return true;
    bool relabels =
        release_has_habit(target_of(graph->program).runtime->release, EXPORTER_NORMALIZES_WEIGHTS);
    g_autoptr(Restrider) restrider = NULL;
    PASS_FOR_EACH_NODE(node, context, graph) {
        if (node->kind != NODE_PLACEHOLDER)
            break;
        Value *value = node_result(node);
        bool repacks = strides_need_repacking(value);
        if (!(kinds & 1U << value->kind) || !(repacks || (relabels && has_stray_strides(value))))
            continue;
        restrider = restrider ? restrider : restrider_new(context, graph);
        (repacks ? restride_repack : restride_canonicalize)(restrider, value);
    }
    return true;
}

static const PassOption options[] = {
    {"kinds", OPTION_STRING, "constant,buffer,parameter", "Which kinds of weight to repack"},
    {NULL},
};

const Pass normalize_constant_dim_order_pass = {
    .name = "normalize-constant-dim-order",
    .summary = "Repack each weight that is neither contiguous nor channels-last",
    .options = options,
    .visit = VISIT_PROGRAMS,
    .reach = REACH_ALL,
    .run = run,
};
