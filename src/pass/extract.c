#include "analysis/aliases.h"
#include "analysis/liveness.h"
#include "ops/build.h"
#include "ops/runtime.h"
#include "pass/support/cut.h"

#include <string.h>

typedef struct {
    Graph *graph; /* that of the first name */
    GPtrArray *from, *to;
} Request;

static Value *find_named(Request *request, const Model *model, const char *name, GError **error) {
    g_autoptr(GPtrArray) graphs = model_graphs(model);
    const Graph *elsewhere = NULL;
    for (guint i = 0; i < graphs->len; i++) {
        Graph *graph = graphs->pdata[i];
        /* Every method of a .pte has a v12, so a name may start with its graph's. */
        size_t length = strlen(graph->name);
        bool is_prefixed = g_str_has_prefix(name, graph->name) && name[length] == '/';
        Value *value = graph_find_value(graph, name);
        value = value || !is_prefixed ? value : graph_find_value(graph, name + length + 1);
        const Node *node = value ? NULL : graph_find_node(graph, name);
        value = node ? node_result(node) : value;
        if (value && !graph->parent && (!request->graph || request->graph == graph)) {
            request->graph = graph;
            return value;
        }
        elsewhere = value && !elsewhere ? graph : elsewhere;
    }
    g_autofree char *path = elsewhere ? graph_path(elsewhere) : NULL;
    if (path)
        fail(error, "%s is in %s; name tensors of one top-level graph", name, path);
    else
        fail(error, "no tensor or node is named '%s'; `dimscope tensors` lists the names", name);
    return NULL;
}

static bool read_names(PassContext *context, Request *request, const char *option,
                       const char *synonym, GPtrArray *values, GError **error) {
    const char *text = option_text(pass_options(context), option);
    const char *other = option_text(pass_options(context), synonym);
    if (text && other)
        return fail(error, "%s= and %s= mean the same; give one", option, synonym);
    g_auto(GStrv) names = g_strsplit(text ? text : other ? other : "", ",", -1);
    for (char **name = names; *name; name++) {
        if (*g_strstrip(*name) == '\0')
            continue;
        Value *value = find_named(request, pass_model(context), *name, error);
        if (!value)
            return false;
        if (g_ptr_array_find(request->from, value, NULL) ||
            g_ptr_array_find(request->to, value, NULL))
            return fail(error, "%s is named twice", *name);
        if (values == request->to && value->producer->kind != NODE_OPERATOR)
            return fail(error, "%s cannot be an output: no operator computes it", *name);
        g_ptr_array_add(values, value);
    }
    return true;
}

static Node *last_producer(const GPtrArray *values) {
    Node *last = NULL;
    for (guint i = 0; i < values->len; i++) {
        Node *producer = ((Value *)values->pdata[i])->producer;
        last = !last || node_compare(producer, last) > 0 ? producer : last;
    }
    return last;
}

/* An output that is overwritten on the way to another is copied first; the copy takes its name. */
static bool copy_overwritten(const Request *request, const Node *last, GError **error) {
    g_autoptr(Aliases) aliases = aliases_new(request->graph);
    for (guint i = 0; i < request->to->len; i++) {
        Value *value = request->to->pdata[i];
        if (!aliases_written_between(aliases, value, value->producer, last->next))
            continue;
        const char *name = value->name;
        g_autofree char *spare = graph_fresh_name(request->graph, name);
        Value *copy = build_copy(value->producer->next, value, NULL, error);
        if (!copy || !edit_rename(value, spare, error) || !edit_rename(copy, name, error))
            return false;
        request->to->pdata[i] = copy;
    }
    return true;
}

static bool outputs_have_names(const Node *output) {
    for (int i = 0; i < output->n_args; i++) {
        if (output->args[i].role == ROLE_USER_OUTPUT && output->args[i].name[0] != '\0')
            return true;
    }
    return false;
}

static bool is_live(const Value *value) {
    return value && value->producer->live;
}

static void set_outputs(const Request *request) {
    Node *output = request->graph->output;
    bool named = outputs_have_names(output);
    g_autofree NamedArg *outputs = g_new(NamedArg, request->to->len);
    for (guint i = 0; i < request->to->len; i++) {
        Value *value = request->to->pdata[i];
        outputs[i] = (NamedArg){named ? value->name : "", arg_value(value), ROLE_USER_OUTPUT};
    }
    edit_set_args(output, (int)request->to->len, outputs);
}

/* Those that still have their value and their target go back in front of the outputs. */
static void restore_write_backs(Node *output, const GArray *write_backs) {
    g_autoptr(GArray) outputs = g_array_new(FALSE, FALSE, sizeof(NamedArg));
    for (guint i = 0; i < write_backs->len; i++) {
        NamedArg write_back = g_array_index(write_backs, NamedArg, i);
        if (is_live(arg_as_value(&write_back.arg)) && is_live(write_back.target))
            g_array_append_val(outputs, write_back);
    }
    g_array_append_vals(outputs, output->args, (guint)output->n_args);
    edit_set_args(output, (int)outputs->len, (NamedArg *)(void *)outputs->data);
}

static GArray *find_write_backs(const Node *output) {
    GArray *found = g_array_new(FALSE, FALSE, sizeof(NamedArg));
    for (int i = 0; i < output->n_args; i++) {
        if (output->args[i].role == ROLE_WRITE_BACK)
            g_array_append_val(found, output->args[i]);
    }
    return found;
}

static bool is_check(const Node *node) {
    const Value *result = node_result(node);
    unsigned effects = role_effects(node);
    return result ? !effects && (result->type->kind == TYPE_INT || result->type->kind == TYPE_BOOL)
                  : effects == EFFECT_ASSERT;
}

static bool has_user_outside(const Value *value, GHashTable *doomed) {
    FOR_EACH_USE(use, value) {
        if (!g_hash_table_contains(doomed, node_within(use->node, value->producer->graph)))
            return true;
    }
    return false;
}

/* What the outputs do not need, but for the asserts about what they do. */
static GHashTable *find_doomed(const Request *request) {
    GHashTable *doomed = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) unneeded = liveness_unneeded_nodes(request->graph);
    for (guint i = 0; i < unneeded->len; i++)
        g_hash_table_add(doomed, unneeded->pdata[i]);
    for (Node *node = request->graph->last_placeholder; node; node = node->previous) {
        Value *value = node_result(node);
        if (!has_user_outside(value, doomed) && !value_is_written_back(value) &&
            !(value->storage && value->storage->pinned) &&
            !g_ptr_array_find(request->from, value, NULL))
            g_hash_table_add(doomed, node);
    }
    for (guint i = unneeded->len; i-- > 0;) {
        const Node *node = unneeded->pdata[i];
        bool stays = is_check(node);
        FOR_EACH_OPERAND(use, node)
            stays = stays && is_live(use->value) &&
                    !g_hash_table_contains(doomed, use->value->producer);
        if (stays)
            g_hash_table_remove(doomed, node);
    }
    return doomed;
}

static void erase_rest(const Request *request) {
    g_autoptr(GHashTable) doomed = find_doomed(request);
    for (Node *node = request->graph->output->previous, *previous; node; node = previous) {
        previous = node->previous;
        bool is_idle = node->kind == NODE_OPERATOR && node->n_results > 0 && is_check(node) &&
                       !node_has_users(node);
        if (is_idle || g_hash_table_contains(doomed, node))
            edit_erase(node);
    }
}

static bool is_over(Sym size, GPtrArray *symbols) {
    g_autoptr(GPtrArray) own = g_ptr_array_new();
    sym_collect_symbols(size, own);
    for (guint i = 0; i < own->len; i++) {
        if (!g_ptr_array_find(symbols, own->pdata[i], NULL))
            return false;
    }
    return true;
}

static void forget_guards(Program *program, GPtrArray *symbols) {
    g_autoptr(GPtrArray) texts = g_ptr_array_new(), conditions = g_ptr_array_new();
    guint count = 0;
    for (; program->guards && program->guards[count]; count++) {
        Sym condition = program->guard_conditions[count];
        if (!is_over(condition, symbols))
            continue;
        g_ptr_array_add(texts, (gpointer)program->guards[count]);
        g_ptr_array_add(conditions, (gpointer)condition);
    }
    if (texts->len < count) {
        edit_set_guards(program, (int)texts->len, (const char *const *)texts->pdata,
                        (const Sym *)conditions->pdata);
    }
}

static void forget_unused_symbols(Program *program) {
    g_autoptr(GPtrArray) symbols = g_ptr_array_new();
    g_autoptr(GPtrArray) graphs = graph_with_bodies(program->graph);
    for (guint i = 0; i < graphs->len; i++) {
        FOR_EACH_NODE(node, (Graph *)graphs->pdata[i]) {
            for (int k = 0; k < node->n_results; k++)
                type_collect_symbols(node->results[k]->type, symbols);
        }
    }
    g_autoptr(GPtrArray) keys = ranges_keys(program->ranges);
    for (guint i = 0; i < keys->len; i++) {
        if (!is_over(keys->pdata[i], symbols))
            edit_set_range(program, keys->pdata[i], NULL);
    }
    forget_guards(program, symbols);
}

static void note_inputs(PassContext *context, const Request *request) {
    FOR_EACH_NODE(node, request->graph) {
        Value *input = node_result(node);
        if (node->kind != NODE_PLACEHOLDER || request->from->len == 0)
            break;
        bool is_listed = g_ptr_array_find(request->from, input, NULL);
        if (is_listed && input->n_uses == 0)
            pass_note(context, "the outputs do not depend on the input %s", input->name);
        else if (!is_listed && input->kind == VALUE_INPUT)
            pass_note(context, "%s stays an input: the outputs depend on it too", input->name);
    }
}

/* Which instructions run is for a jump to say, though none of them has it as an operand. */
static bool check_jumps(const Node *last, GError **error) {
    FOR_EACH_NODE(node, last->graph) {
        const Node *target = runtime_jump_target(node);
        if (runtime_destination(node) >= 0 &&
            (node->order <= last->order || (target && target->order <= last->order)))
            return fail(error,
                        "the part has to end before the branch or loop at %s; cut the .pt2 "
                        "that this was made from instead",
                        node_name(node));
    }
    return true;
}

static bool extract(PassContext *context, G_GNUC_UNUSED Node *site, void *data, GError **error) {
    const Request *request = data;
    Node *output = request->graph->output;
    g_autoptr(GArray) write_backs = find_write_backs(output);
    bool has_new_outputs = request->to->len > 0;
    Node *last = has_new_outputs ? last_producer(request->to) : output;
    if (!check_jumps(last, error))
        return false;
    if (has_new_outputs) {
        if (!copy_overwritten(request, last, error))
            return false;
        set_outputs(request);
    }
    if (request->from->len > 0 && !cut_at(context, request->graph, request->from, last, error))
        return false;
    /* Later writes to an output's memory would otherwise count as needed. */
    for (Node *node = output->previous, *previous; has_new_outputs && node != last;
         node = previous) {
        previous = node->previous;
        if (!is_check(node))
            edit_erase(node);
    }
    erase_rest(request);
    if (has_new_outputs)
        restore_write_backs(output, write_backs);
    if (!pass_settle(context, NULL, error))
        return false;
    forget_unused_symbols(request->graph->program);
    note_inputs(context, request);
    return true;
}

static bool run(PassContext *context, G_GNUC_UNUSED Graph *graph, GError **error) {
    g_autoptr(GPtrArray) from = g_ptr_array_new(), to = g_ptr_array_new();
    Request request = {NULL, from, to};
    if (!read_names(context, &request, "from", "inputs", from, error) ||
        !read_names(context, &request, "to", "outputs", to, error))
        return false;
    if (!request.graph)
        return fail(error, "name the tensors to cut at: extract from=a,b to=c,d");
    pass_rewrite(context, to->len > 0 ? last_producer(to) : last_producer(from), extract, &request);
    return true;
}

static const PassOption options[] = {
    {"from", OPTION_STRING, NULL, "The tensors that become the inputs, with commas between"},
    {"to", OPTION_STRING, NULL, "The tensors that become the outputs"},
    {"inputs", OPTION_STRING, NULL, "The same as from"},
    {"outputs", OPTION_STRING, NULL, "The same as to"},
    {NULL},
};

const Pass extract_pass = {
    .name = "extract",
    .summary = "Keep only the part of the model between named tensors",
    .options = options,
    .visit = VISIT_ONCE,
    .reach = REACH_ALL,
    .run = run,
};
