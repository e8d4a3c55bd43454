#include "pass/unlock.h"

#include "ir/journal.h"
#include <inttypes.h>

enum { MAX_NOTES = 3, MAX_BOUND = 1 << 30 };

bool unlock_is_possible(const Model *model) {
    for (guint id = 0; id < model_value_limit(model); id++) {
        const Value *value = model_value(model, id);
        if (value && value->type->shown && value->producer->live)
            return true;
    }
    return false;
}

static bool holds_within(const Ranges *ranges, Sym condition, const GPtrArray *symbols, int64_t min,
                         int64_t max) {
    g_autoptr(Ranges) narrowed = ranges_new();
    for (guint i = 0; i < symbols->len; i++) {
        Range range = range_of(ranges, symbols->pdata[i]);
        range = (Range){MAX(range.min, min), MIN(range.max, max)};
        ranges_set(narrowed, symbols->pdata[i], range.min <= range.max ? &range : NULL);
    }
    return range_always(narrowed, condition);
}

static void append_set_dim(GString *out, Sym symbol) {
    g_string_append(out, out->len ? " and `set-dim symbol=" : "`set-dim symbol=");
    sym_append(out, symbol);
}

/* The least minimum, else the greatest maximum, that proves it when all its symbols have it. */
static bool append_bounds(GString *out, const Ranges *ranges, Sym condition) {
    g_autoptr(GPtrArray) symbols = g_ptr_array_new();
    sym_collect_symbols(condition, symbols);
    int64_t fails = 0, works = 1;
    while (works < MAX_BOUND && !holds_within(ranges, condition, symbols, works, RANGE_NO_MAX))
        works *= 2;
    bool is_min = works < MAX_BOUND;
    if (!is_min) {
        fails = MAX_BOUND;
        works = 1;
        if (!holds_within(ranges, condition, symbols, 0, works))
            return false;
    }
    while (ABS(works - fails) > 1) {
        int64_t middle = (works + fails) / 2;
        bool holds = holds_within(ranges, condition, symbols, is_min ? middle : 0,
                                  is_min ? RANGE_NO_MAX : middle);
        *(holds ? &works : &fails) = middle;
    }
    for (guint i = 0; i < symbols->len; i++) {
        if (!ranges_find(ranges, symbols->pdata[i]))
            return false;
        append_set_dim(out, symbols->pdata[i]);
        g_string_append_printf(out, " %s=%" PRId64 "`", is_min ? "min" : "max", works);
    }
    return out->len > 0;
}

static bool append_grant(GString *out, const Ranges *ranges, Sym condition) {
    g_string_truncate(out, 0);
    if (condition->kind == SYM_OR)
        return append_grant(out, ranges, condition->args[0]) ||
               append_grant(out, ranges, condition->args[1]);
    if (condition->kind != SYM_EQ || condition->args[0]->kind != SYM_SYMBOL ||
        condition->args[1]->kind != SYM_SYMBOL)
        return append_bounds(out, ranges, condition);
    append_set_dim(out, condition->args[1]);
    sym_append(g_string_append(out, " name="), condition->args[0]);
    g_string_append_c(out, '`');
    return ranges_find(ranges, condition->args[0]) && ranges_find(ranges, condition->args[1]);
}

/* NULL if no pass grants it. */
static char *grant_of(Assumption assumption, const Ranges *ranges) {
    g_autoptr(GString) text = g_string_new(NULL);
    if (assumption.kind == ASSUMED_DEFAULT)
        return g_strdup("`freeze-defaults`");
    bool is_grantable = assumption.kind == ASSUMED_CONDITION && assumption.subject &&
                        append_grant(text, ranges, assumption.subject);
    return is_grantable ? g_strdup(text->str) : NULL;
}

char *unlock_advice(Assumption assumption, const Ranges *ranges) {
    g_autofree char *words = assumption_to_string(assumption);
    g_autofree char *grant = grant_of(assumption, ranges);
    return g_strconcat("it is only assumed that ", words,
                       grant ? "; if that always holds, first run " : "", grant, NULL);
}

static Assumption assumption_at(const Node *site) {
    FOR_EACH_OPERAND(use, site)
        if (use->value->type->shown)
            return use->value->type->assumption;
    for (int i = 0; i < site->n_results; i++)
        if (site->results[i]->type->shown)
            return site->results[i]->type->assumption;
    return (Assumption){ASSUMED_NOTHING};
}

typedef struct {
    Assumption assumption;
    const Node *first;
    guint count;
} Locked;

void unlock_note(PassContext *context, const GArray *rewrites) {
    Locked groups[MAX_NOTES] = {0};
    for (guint i = 0; i < rewrites->len; i++) {
        const Node *site = g_array_index(rewrites, RewriteSpan, i).site;
        Assumption own = site && site->live ? assumption_at(site) : (Assumption){ASSUMED_NOTHING};
        for (Locked *group = groups; own.kind && group < groups + MAX_NOTES; group++) {
            if (!group->first)
                *group = (Locked){own, site};
            if (group->assumption.kind == own.kind && group->assumption.subject == own.subject) {
                group->count++;
                break;
            }
        }
    }
    for (const Locked *group = groups; group < groups + MAX_NOTES && group->first; group++) {
        g_autofree char *advice =
            unlock_advice(group->assumption, graph_ranges(group->first->graph));
        g_autofree char *others =
            group->count > 1 ? g_strdup_printf(" and %u more", group->count - 1) : g_strdup("");
        pass_note(context, "left %s%s: %s", node_name(group->first), others, advice);
    }
}
