#include "target/executorch/settle.h"

#include "analysis/lifetimes.h"
#include "ir/edit.h"
#include "ir/journal.h"
#include "ops/build.h"
#include "ops/runtime.h"
#include "ops/schema.h"
#include "target/executorch/memory/plan.h"
#include "target/target.h"

typedef enum {
    TOUCH_CALL = 1 << 0,     /* it is new, or has another operator or other arguments */
    TOUCH_OPERANDS = 1 << 1, /* also their types */
    TOUCH_OTHER = 1 << 2,
} Touch;

static const char *const preserved = "a delegate is compiled, and stays as it is; edit the .pt2 "
                                     "that this was made from, and lower that again";

static bool is_lowered(const Program *program) {
    return program->n_arenas > 0 && target_of(program).is_lowered;
}

/* Delegates */

static bool only_changes_inputs(const Edit *edit) {
    const Node *node = edit->node;

    if (edit->args.n_args != node->n_args)
        return false;
    for (int i = 0; i < node->n_args; i++) {
        const Arg *old = &edit->args.args[i].arg, *now = &node->args[i].arg;

        if (i ? !arg_equal(old, now) : now->kind != ARG_LIST || now->list.count != old->list.count)
            return false;
    }
    const Use *use = node->operands, *old = edit->args.operands;
    for (; use && old; use = use->next_operand, old = old->next_operand)
        if (!type_same_layout(use->value->type, old->value->type, NULL))
            return false;
    return !use && !old;
}

static bool leaves_delegates(const Edit *edit, GError **error) {
    const Node *node = edit->node;

    if (node->graph->owner)
        return !node->graph->live ||
               fail(error, "%s is inside %s: %s", node_name(node), node->graph->name, preserved);
    bool changes = false;
    if (edit->kind == EDIT_OP)
        changes = runtime_is_delegate(node) || g_str_has_prefix(edit->text, OP_DELEGATE_PREFIX);
    else if (edit->kind == EDIT_ARGS && runtime_is_delegate(node))
        changes = !only_changes_inputs(edit);
    else if (edit->kind == EDIT_USE && runtime_is_delegate(node))
        changes =
            !type_same_layout(edit->operand.value->type, edit->operand.use->value->type, NULL);
    else if (runtime_is_delegate(node))
        changes = edit->kind == EDIT_TYPE || node->created;
    return !changes || !node->live ||
           fail(error, "%s would change: %s", node_name(node), preserved);
}

bool settle_is_needed(const Model *model) {
    return is_lowered(model_program(model, 0));
}

bool settle_check_delegates(const Model *model, guint mark, GError **error) {
    const GArray *edits = journal_pending(model);

    for (guint i = settle_is_needed(model) ? mark : edits->len; i < edits->len; i++) {
        const Edit *edit = &g_array_index(edits, Edit, i);

        if (edit->node && !leaves_delegates(edit, error))
            return false;
    }
    return true;
}

/* Kernels */

static bool fits_kernel(const Node *node, const Signature *kernel) {
    /* An out form takes these from its out argument. */
    static const char *const implied[] = {"dtype", "layout", "device", "pin_memory", NULL};
    const Schema *schema = schema_find(node->graph->program, kernel->op);
    int n_results = 0;

    for (int i = 0; schema && i < node->n_args; i++)
        if (!schema_param(schema, node->args[i].name) &&
            !g_strv_contains(implied, node->args[i].name))
            return false;
    for (int i = 0; i < kernel->n_params; i++) {
        const Param *param = schema ? schema_param(schema, kernel->params[i].name) : NULL;
        const Arg *arg = node_arg(node, kernel->params[i].name);
        const Value *value = arg_as_value(arg);

        n_results += kernel->params[i].use != PARAM_READ;
        if (kernel->params[i].use == PARAM_OUT)
            continue;
        if (!arg && !(param && param->has_default))
            return false;
        if (param && !param->is_list && param->type != PARAM_ANY && !arg_is_none(arg) &&
            (param->type == PARAM_TENSOR) != (value && type_is_tensor(value->type)))
            return false;
    }
    return node->returns_list ? n_results == 1 : n_results == node->n_results;
}

static const Signature *find_kernel(const Node *node) {
    const Signature *best = runtime_signature(node->op);

    if (best && fits_kernel(node, best))
        return best;
    best = NULL;
    for (guint i = 0; i < runtime_signatures()->len; i++) {
        const Signature *kernel = runtime_signatures()->pdata[i];

        if (runtime_is_form_of(kernel, node->op) && fits_kernel(node, kernel) &&
            (!best || kernel->n_params < best->n_params))
            best = kernel;
    }
    return best;
}

/* A kernel takes every argument, and fills in no default. */
static bool call_kernel(Node *node, GError **error) {
    const Signature *kernel = find_kernel(node);

    if (!kernel) {
        /* The file's own kernel is there, whatever it is, and the writer goes by the file's call.
         */
        bool is_own = !node->created && node->n_args && node->args[0].role == ROLE_UNNAMED;
        return is_own || fail(error,
                              "%s cannot be saved in a .pte: ExecuTorch has no kernel for %s with "
                              "these arguments",
                              node_name(node), node->op);
    }
    const Schema *schema = schema_find(node->graph->program, kernel->op);
    g_autofree NamedArg *args = g_new0(NamedArg, kernel->n_params + 1);
    int count = 0;
    for (int i = 0; i < kernel->n_params; i++) {
        const char *name = kernel->params[i].name;
        const Arg *arg = node_arg(node, name);

        if (arg || kernel->params[i].use != PARAM_OUT)
            args[count++] =
                (NamedArg){name, arg ? *arg : schema_param(schema, name)->default_value};
    }
    if (kernel->op != node->op || count != node->n_args) {
        edit_set_op(node, kernel->op);
        edit_set_args(node, count, args);
    }
    return true;
}

/* Types */

/* Dims of size 1 leave the order open, and kernels compare orders number by number. */
static bool choose_order(const Value *value, int *order) {
    const Node *node = value->producer;
    const Type *type = value->type;
    int64_t stated[MAX_RANK];

    if (arg_as_ints(node_arg(node, "dim_order"), stated, MAX_RANK) == type->rank) {
        for (int i = 0; i < type->rank; i++)
            order[i] = (int)CLAMP(stated[i], -1, MAX_RANK);
        return order_is_permutation(type->rank, order);
    }
    FOR_EACH_OPERAND(use, node) {
        const Type *operand = use->value->type;

        if (operand->rank == type->rank && type_dim_order(operand, NULL, order) &&
            type_same_layout(type_with_order(type, order, NULL), type, NULL))
            return true;
    }
    Layout layout = type_has_strides(type) ? type_layout(type, NULL) : LAYOUT_CONTIGUOUS;
    order_contiguous(type->rank, order);
    if (layout == LAYOUT_CHANNELS_LAST)
        return order_channels_last(type->rank, order);
    return layout == LAYOUT_CONTIGUOUS ||
           (layout == LAYOUT_PERMUTED && type_dim_order(type, NULL, order));
}

static bool may_vary(const Node *node) {
    FOR_EACH_OPERAND(use, node)
        if (use->value->type->bounded || (node->created && use->value->type->kind == TYPE_INT))
            return true;
    return false;
}

static bool record_type(Value *value, guint8 *touches, GError **error) {
    const Type *type = value->type;
    int order[MAX_RANK];

    if (type->kind == TYPE_INT || type->kind == TYPE_BOOL || type->kind == TYPE_FLOAT)
        return true;
    bool gets_bounded =
        !type->bounded && may_vary(value->producer) &&
        (value->producer->created || (touches[value->producer->id] & TOUCH_OPERANDS));
    if (type->has_order && !gets_bounded)
        return true;
    if (!type_is_static(type) || type->dtype == DTYPE_UNKNOWN ||
        !(type->has_order ? type_dim_order(type, NULL, order) : choose_order(value, order)))
        return fail(
            error,
            "%s cannot be saved in a .pte, which needs each tensor's dtype, sizes and dim order",
            *value->name ? value->name : node_name(value->producer));
    Type draft = *type_with_order(type, order, NULL);
    draft.has_order = true;
    draft.bounded |= gets_bounded;
    draft.n_content = 0;
    draft.content = NULL;
    /* A constant may start within its stored bytes. */
    draft.offset = value->storage && type->offset ? type->offset : draft.offset;
    for (int i = 0; i < type->rank; i++)
        draft.order[i] = order[i];
    edit_set_type(value, type_intern(&draft), value->derived);
    for (const Use *use = gets_bounded ? value->first_use : NULL; use; use = use->next)
        touches[use->node->id] |= TOUCH_OPERANDS;
    return true;
}

/* Views and outputs */

void settle_views(Program *program) {
    g_autoptr(Lifetimes) lifetimes = lifetimes_new(program->graph);

    for (guint position = 1; position < lifetimes->timeline->nodes->len; position++) {
        Node *node = lifetimes->timeline->nodes->pdata[position];
        Value *source = g_str_equal(node->op, OP_PLANNED_VIEW) ? runtime_viewed(node) : NULL;
        const Allocation *base = lifetimes_of(lifetimes, source);
        if (!base)
            continue;
        const Value *root = base->value;
        bool is_fixed = root->kind == VALUE_CONSTANT
                            ? !root->external
                            : plan_holds(base) && !g_str_equal(root->producer->op, OP_MOVE);
        if (is_fixed && !node->results[0]->type->bounded)
            continue;
        edit_set_op(node, OP_RUN_TIME_VIEW);
        /* It may stand in one branch, and serve the other too. */
        if (lifetimes->timeline->jumps->len && !node->operands->next_operand)
            edit_move(node, source->kind == VALUE_RESULT ? source->producer->next
                                                         : program->graph->last_placeholder->next);
    }
}

/* The caller's memory is filled only by a kernel that writes to the output itself. */
static bool copy_into_lent_outputs(Program *program, GError **error) {
    FOR_EACH_OPERAND(use, program->graph->output) {
        Value *value = use->value;
        if (!runtime_viewed(value->producer))
            continue;
        Value *copy = build_copy(program->graph->output, value, NULL, error);
        if (!copy)
            return false;
        edit_set_use(use, copy);
    }
    return true;
}

/* Control flow */

/* What a branch computes is not there when it is skipped, and nothing moves in or out of one. */
static bool check_branches(const Program *program, const guint8 *touches, GError **error) {
    g_autoptr(Timeline) timeline = timeline_new(program->graph);
    const GPtrArray *nodes = timeline->nodes;

    for (guint i = 0; i < timeline->jumps->len; i++) {
        Jump jump = g_array_index(timeline->jumps, Jump, i);
        const Node *from = nodes->pdata[jump.from], *to = nodes->pdata[jump.to];
        int64_t number = runtime_number(from), destination = runtime_destination(from);

        for (guint position = 1; position < nodes->len; position++) {
            const Node *node = nodes->pdata[position];
            int64_t own = runtime_number(node);
            bool is_skipped = position > jump.from && position < jump.to;

            if (own >= 0 && number >= 0 &&
                ((own < number) != (position < jump.from) ||
                 (own < destination) != (position < jump.to)))
                return fail(error, "%s cannot move past the jump at %s", node_name(node),
                            from->instruction);
            for (int k = 0; is_skipped && k < node->n_results; k++) {
                const Value *value = node->results[k];
                bool is_always_there = runtime_is_control(node) || runtime_overwritten(value) ||
                                       (runtime_is_planned(node) && !touches[node->id]);

                FOR_EACH_USE(use, value)
                    if (!is_always_there && use->node->order >= to->order &&
                        touches[use->node->id] &&
                        !(runtime_is_planned(node) && node->operands &&
                          node->operands->value->producer->order < from->order))
                        return fail(error, "%s would use %s, which only one branch computes",
                                    node_name(use->node), value->name);
            }
        }
    }
    return true;
}

static char *label(guint number) {
    return g_strdup_printf("0:%u", number);
}

void settle_numbers(Program *program) {
    g_autoptr(Timeline) timeline = timeline_new(program->graph);
    g_autofree guint *numbers = g_new0(guint, timeline->nodes->len);
    guint count = 0;

    for (guint position = 1; position < timeline->nodes->len; position++) {
        Node *node = timeline->nodes->pdata[position];
        bool runs = node->kind == NODE_OPERATOR && !runtime_is_planned(node);

        numbers[position] = count;
        count += runs;
        if (runtime_number(node) != (runs ? (int64_t)numbers[position] : -1)) {
            g_autofree char *text = runs ? label(numbers[position]) : NULL;
            edit_set_instruction(node, text);
        }
    }
    for (guint i = 0; i < timeline->jumps->len; i++) {
        Jump jump = g_array_index(timeline->jumps, Jump, i);
        g_autofree char *text = label(numbers[jump.to]);

        edit_set_arg(timeline->nodes->pdata[jump.from], "destination", arg_text(ARG_STRING, text));
    }
}

static bool settle_node(Node *node, guint8 *touches, GError **error) {
    bool is_call = node->kind == NODE_OPERATOR && !runtime_is_planned(node) &&
                   !runtime_is_control(node) && !runtime_is_delegate(node);

    for (int i = 0; i < node->n_results; i++)
        if (!record_type(node->results[i], touches, error))
            return false;
    return !is_call || !(touches[node->id] & TOUCH_CALL) || call_kernel(node, error);
}

static bool settle_program(Program *program, const GByteArray *marks, GError **error) {
    Graph *graph = program->graph;

    if (program->lends_outputs && marks->data[graph->output->id] &&
        !copy_into_lent_outputs(program, error))
        return false;
    g_autofree guint8 *touches = g_new0(guint8, model_node_limit(program->model));
    FOR_EACH_NODE(node, graph)
        touches[node->id] |= node->id < marks->len ? marks->data[node->id] : TOUCH_CALL;
    FOR_EACH_NODE(node, graph)
        if (touches[node->id] && !settle_node(node, touches, error))
            return false;
    if (!check_branches(program, touches, error))
        return false;
    settle_views(program);
    settle_numbers(program);
    plan_mend(program);
    return true;
}

static guint8 touch_of(const Edit *edit) {
    switch (edit->kind) {
    case EDIT_LINK:
    case EDIT_OP:
        return TOUCH_CALL;
    case EDIT_ARGS:
        return TOUCH_CALL | TOUCH_OPERANDS;
    case EDIT_USE:
        return edit->operand.value->type->bounded == edit->operand.use->value->type->bounded
                   ? TOUCH_OTHER
                   : TOUCH_OPERANDS;
    default:
        return TOUCH_OTHER;
    }
}

static bool renumbers(const Edit *edit) {
    if (edit->kind == EDIT_INSTRUCTION)
        return g_strcmp0(edit->text, edit->node->instruction) != 0;
    return edit->kind == EDIT_LINK && !edit->node->live && edit->node->instruction;
}

bool settle_lowered(Model *model, bool *renumbered, GError **error) {
    const GArray *edits = journal_pending(model);
    g_autoptr(GHashTable) edited = g_hash_table_new(NULL, NULL);
    g_autoptr(GByteArray) marks = NULL;

    *renumbered = false;
    if (!settle_is_needed(model))
        return true;
    if (!settle_check_delegates(model, 0, error))
        return false;
    marks = g_byte_array_new_take(g_malloc0(model_node_limit(model)), model_node_limit(model));
    for (guint i = 0; i < edits->len; i++) {
        const Edit *edit = &g_array_index(edits, Edit, i);

        if (!edit->node)
            continue;
        marks->data[edit->node->id] |= touch_of(edit);
        g_hash_table_add(edited, edit->node->graph->program);
    }
    for (guint i = 0; i < model->programs->len; i++) {
        Program *program = model_program(model, i);

        if (g_hash_table_contains(edited, program) && is_lowered(program) &&
            !settle_program(program, marks, error))
            return false;
    }
    for (guint i = 0; i < edits->len; i++)
        *renumbered |= renumbers(&g_array_index(edits, Edit, i));
    return true;
}
