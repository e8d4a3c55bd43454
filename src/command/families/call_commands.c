/* Hand edits to what a node computes: its arguments, operator and operands, and new nodes. */
#include "command/families/families.h"
#include "command/hand_edit.h"
#include "command/words.h"
#include "ops/create.h"
#include "ops/infer.h"
#include <string.h>

static GArray *new_args(void) {
    return g_array_new(FALSE, FALSE, sizeof(NamedArg));
}

static void note_if_not_inferred(const HandEdit *edit) {
    g_autoptr(Inference) inference = infer_node(edit->node);
    if (inference->status == INFER_NO_RULE && edit->node->n_results > 0)
        pass_note(edit->context, "%s has no inference rule, so its result's type is kept unchecked",
                  edit->node->op);
}

static bool set_arg(HandEdit *edit, GError **error) {
    if (!hand_edit_needs_operator(edit, error))
        return false;
    /* `dim 1` is `dim=1`. */
    g_autofree char *line = g_strdup(edit->rest);
    char *gap = line + strcspn(line, " =");
    if (!*gap)
        return command_misused(edit->call->command, error);
    if (*gap == ' ' && gap[strspn(gap, " ")] != '=')
        *gap = '=';
    edit->rest = line;
    g_autoptr(GArray) args = new_args();
    if (!hand_edit_arguments(edit, schema_of(edit->node), args, error))
        return false;
    for (guint i = 0; i < args->len; i++)
        edit_set_arg(edit->node, g_array_index(args, NamedArg, i).name,
                     g_array_index(args, NamedArg, i).arg);
    note_if_not_inferred(edit);
    return true;
}

/* An argument goes by its name, or if it is a tensor by its place; the rest are dropped. */
static void carry_over(const HandEdit *edit, const Schema *schema, GArray *args) {
    const Node *node = edit->node;
    for (int i = 0; i < node->n_args; i++) {
        NamedArg arg = {node->args[i].name, node->args[i].arg};
        if (!schema_param(schema, arg.name) && i < schema->n_params && arg.arg.kind == ARG_VALUE &&
            !node_arg(node, schema->params[i].name))
            arg.name = schema->params[i].name;
        if (schema_convert(node->graph->model, schema, arg.name, &arg.arg, NULL))
            g_array_append_val(args, arg);
        else
            pass_note(edit->context, "dropped the argument %s, which %s does not take", arg.name,
                      schema->name);
    }
}

static bool fits_results(const Node *node, const Schema *schema, GError **error) {
    int required = 0;
    for (int i = 0; i < schema->n_returns; i++) {
        if (schema->returns[i].is_list)
            return node->returns_list || node->n_results > 1 ||
                   fail(error, "%s gives a list, and %s does not", schema->name, node_name(node));
        required += !schema->returns[i].optional;
    }
    return (!node->returns_list && node->n_results >= required &&
            node->n_results <= schema->n_returns) ||
           fail(error,
                "%s gives %d results, and %s has %d; :insert the new operator and :rewire instead",
                schema->name, schema->n_returns, node_name(node), node->n_results);
}

static bool set_op(HandEdit *edit, GError **error) {
    Node *node = edit->node;
    const char *op = hand_edit_needs_operator(edit, error) ? hand_edit_operator(edit, error) : NULL;
    const Schema *schema = op ? schema_find(node->graph->program, op) : NULL;
    if (!op || (schema && !fits_results(node, schema, error)))
        return false;
    g_autoptr(GArray) args = new_args();
    if (schema)
        carry_over(edit, schema, args);
    else
        g_array_append_vals(args, node->args, (guint)node->n_args);
    if (!hand_edit_arguments(edit, schema, args, error))
        return false;
    edit_set_op(node, op);
    edit_set_args(node, (int)args->len, (NamedArg *)args->data);
    note_if_not_inferred(edit);
    return true;
}

static Value *take_value(HandEdit *edit, GError **error) {
    g_autofree char *word = words_take(&edit->rest);
    Value *value = word ? graph_resolve(edit->node->graph, word) : NULL;
    if (!word)
        command_misused(edit->call->command, error);
    else if (!value && words_find_node(edit->call->session, word, &value, error) && !value)
        fail(error, "%s has no result", word);
    return value;
}

static bool rewire(HandEdit *edit, GError **error) {
    Node *node = edit->node;
    g_autofree char *operand = words_take(&edit->rest);
    Value *replacement = take_value(edit, error);
    if (!replacement || !hand_edit_end(edit, error))
        return false;
    const Arg *arg = node_arg(node, operand);
    if (arg && arg->kind == ARG_VALUE) {
        edit_set_use((Use *)&arg->use, replacement);
        return true;
    }
    g_autoptr(GString) operands = g_string_new(NULL);
    bool found = false;
    FOR_EACH_OPERAND(use, node) {
        g_string_append_printf(operands, "%s%s", operands->len ? ", " : "", use->value->name);
        if (g_str_equal(use->value->name, operand)) {
            edit_set_use(use, replacement);
            found = true;
        }
    }
    return found || fail(error, "%s has no operand '%s' (%s)", node_name(node), operand,
                         operands->len ? operands->str : "it has none");
}

/* `for USER` comes before the operator. */
static bool take_only_user(HandEdit *edit, Node **user, GError **error) {
    if (!g_str_has_prefix(edit->rest, "for "))
        return true;
    edit->rest += strlen("for") + strspn(edit->rest + strlen("for"), " ");
    g_autofree char *word = words_take(&edit->rest);
    FOR_EACH_USE(use, edit->value)
        if (word && use->node == graph_find_node(use->node->graph, word))
            *user = use->node;
    return *user || fail(error, "'%s' is no user of %s", word ? word : "", edit->value->name);
}

static Node *create_after(HandEdit *edit, const char *op, GError **error) {
    const Schema *schema = schema_find(edit->node->graph->program, op);
    if (schema && schema->n_params == 0) {
        fail(error, "%s takes no tensor", op);
        return NULL;
    }
    g_autoptr(GArray) args = new_args();
    NamedArg first = {schema ? schema->params[0].name : "self", arg_value(edit->value),
                      schema ? ROLE_BY_SCHEMA : ROLE_POSITIONAL};
    if (schema && schema->params[0].is_list)
        first.arg = arg_values(edit->node->graph->model, 1, &edit->value);
    g_array_append_val(args, first);
    if (!hand_edit_arguments(edit, schema, args, error))
        return NULL;
    if (!schema)
        pass_note(edit->context, "%s is not known, so its result is taken to be like its operand",
                  op);
    Call call = {op, (int)args->len, (NamedArg *)args->data, NULL, !schema, &edit->value->type};
    /* After the last of its operands. */
    Node *last = edit->node;
    for (guint i = 0; i < args->len; i++) {
        const Value *operand = arg_as_value(&g_array_index(args, NamedArg, i).arg);
        if (operand && operand->producer->graph == last->graph &&
            operand->producer->order > last->order)
            last = operand->producer;
    }
    return create_call(last->next, &call, error);
}

static bool insert(HandEdit *edit, GError **error) {
    Node *only_user = NULL;
    if (!hand_edit_needs_value(edit, error) || !take_only_user(edit, &only_user, error))
        return false;
    const char *op = hand_edit_operator(edit, error);
    if (!op || !(edit->show = create_after(edit, op, error)))
        return false;
    Value *result = node_result(edit->show);
    if (result && !only_user)
        edit_replace_uses(edit->value, result);
    if (result && only_user)
        FOR_EACH_OPERAND(use, only_user)
            if (use->value == edit->value)
                edit_set_use(use, result);
    return true;
}

void call_commands_register(void) {
    static const HandEditor editors[] = {set_arg, set_op, rewire, insert};
    static const Command commands[] = {
        {"set-arg", "NODE ARGUMENT VALUE", "Set an argument: set-arg permute dims [0, 2, 1]",
         hand_edit_run, .raw = true, .complete = {COMPLETE_NAME, COMPLETE_ARGUMENT, COMPLETE_NAME},
         .data = (void *)&editors[0]},
        {"set-op", "NODE OPERATOR [NAME=VALUE]...",
         "Change a node's operator, keeping the arguments that fit", hand_edit_run, .raw = true,
         .complete = {COMPLETE_NAME, COMPLETE_OPERATOR}, .data = (void *)&editors[1]},
        {"rewire", "NODE OPERAND TENSOR", "Feed a node another tensor", hand_edit_run, .raw = true,
         .complete = {COMPLETE_NAME, COMPLETE_ARGUMENT, COMPLETE_NAME},
         .data = (void *)&editors[2]},
        {"insert", "TENSOR [for USER] OPERATOR [[NAME=]VALUE]...",
         "Put a new node between a tensor and its users", hand_edit_run, .raw = true,
         .complete = {COMPLETE_NAME, COMPLETE_OPERATOR}, .data = (void *)&editors[3]},
    };
    command_register(commands, G_N_ELEMENTS(commands));
}
