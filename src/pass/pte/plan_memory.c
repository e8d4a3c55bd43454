#include "analysis/memory.h"
#include "base/printable.h"
#include "ops/runtime.h"
#include "pass/pass.h"
#include "target/executorch/memory/in_place.h"
#include "target/executorch/memory/overlap.h"
#include "target/executorch/memory/plan.h"
#include "target/executorch/settle.h"

#include <inttypes.h>

enum { MOST_ALIGNMENT = 1 << 16 };

typedef struct {
    PlanRules rules;
    bool views, reorder;
    const char *need; /* NULL, or why the present plan cannot stay, even if it is smaller */
    guint n_views, n_shared;
    bool reordered;
} Attempt;

/* Takes its edits back by failing without an error, as that is worth no note. */
static bool attempt_plan(G_GNUC_UNUSED PassContext *context, Node *site, void *data,
                         GError **error) {
    Attempt *attempt = data;
    Program *program = site->graph->program;
    const uint64_t *old_sizes = program->arena_sizes;
    int n_arenas = program->n_arenas;
    bool shrinks = false, grows = false;

    settle_views(program);
    attempt->n_views = attempt->views ? plan_views(program) : 0;
    attempt->reordered = attempt->reorder && plan_order(program, attempt->rules.sharing);
    settle_numbers(program);
    attempt->rules.may_grow = attempt->need || attempt->n_views || attempt->reordered;
    attempt->n_shared = plan_arenas(program, attempt->rules);
    for (int id = 0; id < n_arenas; id++) {
        shrinks |= program->arena_sizes[id] < old_sizes[id];
        grows |= program->arena_sizes[id] > old_sizes[id];
    }
    return (attempt->need || (shrinks && !grows)) && overlap_check(program, error);
}

static bool works_in_place(const Graph *graph) {
    FOR_EACH_NODE(node, graph) {
        const Value *result = node_result(node);

        if (!result || !result->placement || runtime_overwritten(result))
            continue;
        FOR_EACH_OPERAND(use, node)
            if (use->value->placement && use->value->placement->size &&
                use->value->placement->arena == result->placement->arena &&
                use->value->placement->offset == result->placement->offset &&
                in_place_works(node, use))
                return true;
    }
    return false;
}

static const char *find_need(const Program *program, const PlanRules *rules, uint64_t alignment) {
    FOR_EACH_NODE(node, program->graph)
        if (overlap_is_blind_view(node))
            return "the old plan had a view that missed a branch's result";
    if (!overlap_check(program, NULL))
        return "the old plan was wrong";
    if (rules->sharing == SHARE_NOTHING && works_in_place(program->graph))
        return "the old plan had kernels work in place";
    return rules->alignment > alignment ? "the old plan was less aligned" : NULL;
}

static void note_no_gain(PassContext *context, const Graph *graph) {
    guint n_kernels = 0, n_delegates = 0;

    FOR_EACH_NODE(node, graph) {
        n_delegates += runtime_is_delegate(node);
        n_kernels += node->instruction && !runtime_is_delegate(node);
    }
    if (n_delegates && !n_kernels)
        pass_note(
            context,
            "%s has nothing to win: it is fully delegated, and a delegate plans its own memory",
            graph->name);
    else if (n_kernels)
        pass_note(context, "%s has nothing to win: no smaller plan was found", graph->name);
}

static void note_gain(PassContext *context, const Program *program, const uint64_t *old_sizes,
                      int n_old, const Attempt *attempt) {
    const char *name = program->graph->name;
    g_autoptr(GPtrArray) arenas = memory_arenas(program);
    g_autoptr(GString) means = g_string_new(NULL);

    for (guint i = 0; i < arenas->len; i++) {
        const Arena *arena = arenas->pdata[i];
        uint64_t old = arena->id < n_old ? old_sizes[arena->id] : 0;

        if (arena->size > old)
            pass_note(context, "%s: arena %d grows from %" PRIu64 " to %" PRIu64 " bytes, as %s",
                      name, arena->id, old, arena->size, attempt->need);
        else if (arena->size < old)
            pass_note(context,
                      "%s: arena %d shrinks from %" PRIu64 " to %" PRIu64
                      " bytes (%.1f%% less); its lower bound is %" PRIu64,
                      name, arena->id, old, arena->size,
                      100 - 100.0 * (double)arena->size / (double)old, arena->peak);
    }
    if (attempt->n_shared)
        g_string_append_printf(means, ", %u kernel call%s in place", attempt->n_shared,
                               plural(attempt->n_shared));
    if (attempt->n_views)
        g_string_append_printf(means, ", %u view%s where there were copies", attempt->n_views,
                               plural(attempt->n_views));
    if (attempt->reordered)
        g_string_append(means, ", instructions in a new order");
    if (means->len)
        pass_note(context, "%s:%s", name, means->str + 1);
}

static bool run(PassContext *context, Graph *graph, GError **error) {
    const PassOptions *options = pass_options(context);
    Program *program = graph->program;
    const Runtime *runtime = target_of(program).runtime;
    bool renumbered;

    /* A script may have made edits before it. */
    if (program->index == 0 &&
        !(pass_settle(context, NULL, error) && settle_lowered(graph->model, &renumbered, error)))
        return false;
    Attempt attempt = {plan_rules(program), option_bool(options, "views"),
                       option_bool(options, "reorder")};
    uint64_t alignment = attempt.rules.alignment;
    int64_t asked = option_int(options, "alignment");
    if (option_is_set(options, "alignment") &&
        (asked < 1 || asked > MOST_ALIGNMENT || (asked & (asked - 1))))
        return fail(error, "alignment must be a power of two, up to %d", MOST_ALIGNMENT);
    attempt.rules.alignment = asked ? (uint64_t)asked : alignment;
    attempt.rules.sharing =
        option_bool(options, "in_place") && in_place_is_known(runtime) ? SHARE_ALL : SHARE_NOTHING;
    if (option_bool(options, "in_place") && !in_place_is_known(runtime))
        pass_note(context, "no kernel works in place, as those of %s were not tried",
                  runtime->title);
    attempt.need = find_need(program, &attempt.rules, alignment);

    const uint64_t *old_sizes = program->arena_sizes;
    int n_old = program->n_arenas;
    bool stands = pass_rewrite(context, graph->output, attempt_plan, &attempt);
    /* One arena may have gained at the cost of another. */
    if (!stands && (attempt.n_views || attempt.reordered)) {
        attempt.views = attempt.reorder = false;
        stands = pass_rewrite(context, graph->output, attempt_plan, &attempt);
    }
    pass_trust_types(context);
    if (stands)
        note_gain(context, program, old_sizes, n_old, &attempt);
    else
        note_no_gain(context, graph);
    return true;
}

static const PassOption options[] = {
    {"in_place", OPTION_BOOL, "true",
     "Let a kernel write over an operand; false for other kernels than ExecuTorch's own"},
    {"views", OPTION_BOOL, "true", "Turn copies that keep their bytes into views"},
    {"reorder", OPTION_BOOL, "true", "Reorder independent instructions"},
    {"alignment", OPTION_INT, NULL, "Of each offset, in bytes; otherwise that of the present plan"},
    {NULL},
};

const Pass plan_memory_pass = {
    .name = "plan-memory",
    .summary = "Give a .pte smaller arenas, with the same results",
    .options = options,
    .visit = VISIT_PROGRAMS,
    .reach = REACH_LOWERED,
    .run = run,
};
