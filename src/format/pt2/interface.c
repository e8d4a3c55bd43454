#include "format/pt2/interface.h"

#include "format/pt2/guards.h"

static bool is_users(const NamedArg *output) {
    return output->role != ROLE_WRITE_BACK && output->role != ROLE_OTHER_OUTPUT;
}

guint pt2_count_user_outputs(const Program *program) {
    const Node *output = program->graph->output;
    guint count = 0;
    for (int i = 0; i < output->n_args; i++)
        count += is_users(&output->args[i]);
    return count;
}

bool pt2_inputs_keep_structure(const Program *program) {
    const GPtrArray *old = ((const ProgramRecord *)program->origin)->inputs;
    g_autoptr(GPtrArray) now = graph_inputs(program->graph);
    bool same = now->len == old->len;
    for (guint i = 0; same && i < now->len; i++)
        same = now->pdata[i] == old->pdata[i];
    return same;
}

/* An output of another rank is not what its key or field once named. */
bool pt2_outputs_keep_structure(const Program *program) {
    const GPtrArray *old = ((const ProgramRecord *)program->origin)->output_types;
    const Node *output = program->graph->output;
    if (pt2_count_user_outputs(program) != old->len)
        return false;
    for (int i = 0, at = 0; i < output->n_args; i++) {
        if (!is_users(&output->args[i]))
            continue;
        const Value *value = arg_as_value(&output->args[i].arg);
        const Type *was = old->pdata[at++];
        if (value && was && type_is_tensor(was) && value->type->rank != was->rank)
            return false;
    }
    return true;
}

static bool size_fits(const Program *program, Sym old, Sym now) {
    const ProgramRecord *record = program->origin;
    int64_t sample, example;
    if (!range_example(record->ranges, old, &sample) ||
        !range_example(program->ranges, now, &example))
        return old == now;
    Range range = range_of(program->ranges, now);
    /* PyTorch lets sizes below 2 through, and gives them a range that starts at 2. */
    return sample == example && sample <= range.max && (sample >= range.min || range.min <= 2);
}

static bool sample_fits(const Program *program, const Value *input) {
    const Type *old = ((const ValueRecord *)input->origin)->type, *now = input->type;
    if (old->kind != now->kind || old->dtype != now->dtype || old->rank != now->rank)
        return false;
    for (int i = 0; i < now->rank; i++)
        if (!size_fits(program, old->sizes[i], now->sizes[i]))
            return false;
    return now->kind != TYPE_INT || size_fits(program, old->scalar, now->scalar);
}

bool pt2_samples_fit(const Program *program) {
    const GPtrArray *inputs = ((const ProgramRecord *)program->origin)->inputs;
    bool fit = pt2_inputs_keep_structure(program);
    for (guint i = 0; fit && i < inputs->len; i++)
        fit = sample_fits(program, inputs->pdata[i]);
    return fit;
}

/* A guard that only repeated a static size must not hold that size back. */
static bool is_outdated_pin(const Program *program, const char *guard, Sym now) {
    if (!now || !sym_is(pt2_guard_condition(program, guard, INPUTS_AS_READ), 1))
        return false;
    return now->kind == SYM_EQ ? !strpbrk(guard, "%/")
                               : sym_is(now, 0) && strstr(guard, " == ") && !strpbrk(guard, "%/");
}

GPtrArray *pt2_current_guards(const Program *program, GError **error) {
    g_autoptr(GPtrArray) guards = g_ptr_array_new_with_free_func(g_free);
    bool same_inputs = pt2_inputs_keep_structure(program);
    for (const char *const *guard = program->guards; guard && *guard; guard++) {
        Sym now = pt2_guard_condition(program, *guard, INPUTS_NOW);
        g_autofree char *text =
            same_inputs ? g_strdup(*guard) : pt2_guard_for_new_inputs(program, *guard);
        if (!text || is_outdated_pin(program, *guard, now))
            continue;
        if (now && range_decide(program->ranges, now) == TRUTH_NEVER) {
            fail(error, "no input could pass the guard %s; choose sizes that it allows", *guard);
            return NULL;
        }
        g_ptr_array_add(guards, g_steal_pointer(&text));
    }
    return g_steal_pointer(&guards);
}
