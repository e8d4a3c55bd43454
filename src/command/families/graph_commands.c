/* Hand edits to a graph's outline: which nodes it has, their names, its outputs and its dims. */
#include "command/families/families.h"
#include "command/hand_edit.h"
#include "command/words.h"
#include "ops/roles.h"
#include <string.h>

static bool erase_unused(const HandEdit *edit, const char *way_out, GError **error) {
    Node *node = edit->node;
    if (node->kind == NODE_OUTPUT)
        return fail(error, "a graph needs its output node; :drop-output drops one output");
    if (node->kind == NODE_PLACEHOLDER && node->graph->parent)
        return fail(error, "%s is an input of a body, and its owner supplies it", node_name(node));
    for (int i = 0; i < node->n_results; i++)
        if (node->results[i]->first_use)
            return fail(error, "%s is still used by %s; %s", node->results[i]->name,
                        node_name(node->results[i]->first_use->node), way_out);
    if (node->kind == NODE_OPERATOR && role_has_effects(node))
        pass_note(edit->context,
                  "%s may have had effects (a write or an assert), which went with it",
                  node_name(node));
    edit_erase(node);
    return true;
}

static bool delete_node(HandEdit *edit, GError **error) {
    return hand_edit_end(edit, error) &&
           erase_unused(edit, ":bypass it, or :rewire that first", error);
}

static bool bypass(HandEdit *edit, GError **error) {
    if (!hand_edit_needs_operator(edit, error) || !hand_edit_needs_value(edit, error))
        return false;
    g_autofree char *wanted = words_take(&edit->rest);
    Value *operand = wanted ? arg_as_value(node_arg(edit->node, wanted)) : NULL;
    FOR_EACH_OPERAND(use, edit->node)
        if (!operand && (wanted ? g_str_equal(use->value->name, wanted)
                                : use->value->type->kind == edit->value->type->kind))
            operand = use->value;
    if (!operand)
        return fail(error, "%s has no operand %s", node_name(edit->node),
                    wanted ? wanted : "that could stand for its result");
    edit_replace_uses(edit->value, operand);
    return hand_edit_end(edit, error) &&
           erase_unused(edit, "only one result can be bypassed", error);
}

static GArray *copy_outputs(const Graph *graph) {
    GArray *outputs = g_array_new(FALSE, FALSE, sizeof(NamedArg));
    return g_array_append_vals(outputs, graph->output->args, (guint)graph->output->n_args);
}

static bool rename_value(HandEdit *edit, GError **error) {
    g_autofree char *name = words_take(&edit->rest);
    if (!name)
        return command_misused(edit->call->command, error);
    if (!hand_edit_end(edit, error) || !hand_edit_needs_value(edit, error))
        return false;
    Graph *graph = edit->node->graph;
    const char *old = edit->value->name;
    g_autofree char *free_name = graph_fresh_name(graph, name);
    if (*name && role_bodies_capture(graph->program) && !g_str_equal(free_name, name) &&
        !g_str_equal(old, name))
        return fail(error, "the name '%s' is taken", name);
    if (!edit_rename(edit->value, name, error))
        return false;
    /* An output that goes by this name follows it. */
    for (int i = 0; i < graph->output->n_args; i++) {
        if (g_str_equal(graph->output->args[i].name, old) &&
            arg_as_value(&graph->output->args[i].arg) == edit->value) {
            g_autoptr(GArray) outputs = copy_outputs(graph);
            g_array_index(outputs, NamedArg, i).name = name;
            edit_set_args(graph->output, (int)outputs->len, (NamedArg *)outputs->data);
        }
    }
    return true;
}

static bool may_change_outputs(const HandEdit *edit, GError **error) {
    return hand_edit_end(edit, error) && hand_edit_needs_value(edit, error) &&
           (!edit->node->graph->parent ||
            fail(error, "%s is in a body, whose outputs its owner fixes", edit->value->name));
}

static bool is_returned(const NamedArg *output, const Value *value) {
    return output->role == ROLE_USER_OUTPUT && arg_as_value(&output->arg) == value;
}

static bool add_output(HandEdit *edit, GError **error) {
    if (!may_change_outputs(edit, error))
        return false;
    g_autoptr(GArray) outputs = copy_outputs(edit->node->graph);
    NamedArg added = {"", arg_value(edit->value), ROLE_USER_OUTPUT};
    for (guint i = 0; i < outputs->len; i++) {
        const NamedArg *output = &g_array_index(outputs, NamedArg, i);
        if (is_returned(output, edit->value))
            return fail(error, "%s is an output already", edit->value->name);
        if (output->role == ROLE_USER_OUTPUT && *output->name)
            added.name = edit->value->name;
    }
    g_array_append_val(outputs, added);
    edit_set_args(edit->node->graph->output, (int)outputs->len, (NamedArg *)outputs->data);
    return true;
}

static bool drop_output(HandEdit *edit, GError **error) {
    if (!may_change_outputs(edit, error))
        return false;
    Node *output = edit->node->graph->output;
    int index = -1, count = 0;
    for (int i = 0; i < output->n_args; i++) {
        count += output->args[i].role == ROLE_USER_OUTPUT;
        index = is_returned(&output->args[i], edit->value) ? i : index;
    }
    if (index < 0)
        return fail(error, "%s is not an output", edit->value->name);
    if (count == 1)
        return fail(error, "%s is the only output; :add-output another first", edit->value->name);
    edit_remove_arg(output, index);
    if (edit->node->kind == NODE_OPERATOR && !node_has_users(edit->node))
        pass_note(edit->context, "nothing uses %s now; :pass dce removes what computed it",
                  edit->value->name);
    return true;
}

/* `8` binds, `1..64` is a range, and any other word is a name. */
static void append_dim_option(GString *spec, const char *word) {
    const char *dots = strstr(word, "..");
    g_autofree char *quoted = words_quote(word);
    if (strchr(word, '=')) {
        g_string_append_printf(spec, " %s", quoted);
    } else if (!dots) {
        g_string_append_printf(spec, " %s=%s", g_ascii_isdigit(word[0]) ? "value" : "name", quoted);
    } else {
        if (dots > word)
            g_string_append_printf(spec, " min=%.*s", (int)(dots - word), word);
        g_string_append_printf(spec, " max=%s", dots[2] ? dots + 2 : "none");
    }
}

static bool set_dim(const Invocation *call, GError **error) {
    g_autoptr(GString) spec = g_string_new("set-dim");
    char **word = call->argv;
    Value *tensor = NULL;
    if (!strchr(*word, '=')) {
        words_find_node(call->session, *word, &tensor, NULL);
        bool names_dim = tensor && type_is_tensor(tensor->type);
        g_autofree char *name = words_quote(names_dim ? tensor->name : *word);
        g_string_append_printf(spec, " %s=%s", names_dim ? "input" : "symbol", name);
        word++;
        if (names_dim && *word &&
            g_ascii_string_to_signed(*word, 10, -MAX_RANK, MAX_RANK, NULL, NULL))
            g_string_append_printf(spec, " dim=%s", *word++);
    }
    for (; *word; word++)
        append_dim_option(spec, *word);
    return session_report(call->session, pass_run(call->session->model, spec->str, error));
}

void graph_commands_register(void) {
    static const HandEditor editors[] = {bypass, delete_node, rename_value, add_output,
                                         drop_output};
    static const Command commands[] = {
        {"bypass", "NODE [OPERAND]", "Remove a node, and give its users its operand", hand_edit_run,
         .raw = true, .complete = {COMPLETE_NAME, COMPLETE_ARGUMENT}, .data = (void *)&editors[0]},
        {"delete", "NODE", "Remove a node that nothing uses", hand_edit_run, .raw = true,
         .complete = {COMPLETE_NAME}, .data = (void *)&editors[1]},
        {"rename", "TENSOR NAME", "Rename a tensor", hand_edit_run, .raw = true,
         .complete = {COMPLETE_NAME}, .data = (void *)&editors[2]},
        {"add-output", "TENSOR", "Return this tensor too", hand_edit_run, .raw = true,
         .complete = {COMPLETE_NAME}, .data = (void *)&editors[3]},
        {"drop-output", "TENSOR", "Stop returning this tensor", hand_edit_run, .raw = true,
         .complete = {COMPLETE_NAME}, .data = (void *)&editors[4]},
        {"set-dim", "INPUT DIM|SYMBOL [NAME] [MIN..MAX] [SIZE]",
         "Make a dim dynamic, or change or fix one: set-dim x 0 batch 1..64", set_dim, 1, -1,
         .complete = {COMPLETE_NAME}},
    };
    command_register(commands, G_N_ELEMENTS(commands));
}
