#include "command/hand_edit.h"

#include "base/intern.h"
#include "command/words.h"
#include "format/text/text.h"
#include "ops/aten/name.h"
#include <string.h>

typedef struct {
    HandEdit edit;
    HandEditor editor;
} Job;

static bool run_job(PassContext *context, G_GNUC_UNUSED Graph *graph, GError **error) {
    Job *job = pass_current(context)->data;
    job->edit.context = context;
    return job->editor(&job->edit, error);
}

bool hand_edit_run(const Invocation *call, GError **error) {
    Session *session = call->session;
    Job job = {{.call = call, .rest = call->text}, *(const HandEditor *)call->command->data};
    if (session->model->read_only)
        return fail(error, "%s", session->model->read_only);
    g_autofree char *word = words_take(&job.edit.rest);
    if (!word)
        return command_misused(call->command, error);
    if (!(job.edit.node = words_find_node(session, word, &job.edit.value, error)))
        return false;
    /* A recipe replays it with the selection elsewhere. */
    g_autofree char *place = words_name_node(job.edit.node, job.edit.value);
    g_autofree char *command = g_strdup_printf("%s%s %s %s", call->command->name,
                                               call->force ? "!" : "", place, job.edit.rest);
    Pass pass = {.name = call->command->name, .visit = VISIT_ONCE, .run = run_job, .data = &job};
    if (!session_report(session,
                        pass_run_unlisted(session->model, &pass, g_strchomp(command), error)))
        return false;
    if (job.edit.show && job.edit.show->live)
        session_jump(session, job.edit.show);
    return true;
}

bool hand_edit_end(const HandEdit *edit, GError **error) {
    return !*edit->rest || command_misused(edit->call->command, error);
}

bool hand_edit_needs_value(const HandEdit *edit, GError **error) {
    return edit->value || fail(error, "%s has no result", node_name(edit->node));
}

bool hand_edit_needs_operator(const HandEdit *edit, GError **error) {
    return edit->node->kind == NODE_OPERATOR ||
           fail(error, "%s is no operator", node_name(edit->node));
}

static const char *find_operator(const Graph *graph, const char *word) {
    static const char *const overloads[] = {"", ".default", ".Tensor", ".int"};
    const char *prefixes[] = {"", graph->dialect->prefix};
    if (g_str_has_prefix(word, "torch.ops."))
        word += strlen("torch.ops.");
    g_autofree char *capitalized = g_strdup_printf("%c%s", g_ascii_toupper(word[0]), word + 1);
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++) {
        for (size_t k = 0; k <= G_N_ELEMENTS(overloads); k++) {
            g_autofree char *name = k < G_N_ELEMENTS(overloads)
                                        ? g_strconcat(prefixes[i], word, overloads[k], NULL)
                                        : g_strconcat(prefixes[i], capitalized, NULL);
            if (schema_in(graph, name))
                return aten_spelled(graph, name);
        }
    }
    return NULL;
}

const char *hand_edit_operator(HandEdit *edit, GError **error) {
    g_autofree char *word = words_take(&edit->rest);
    if (!word || !*word) {
        command_misused(edit->call->command, error);
        return NULL;
    }
    const char *op = find_operator(edit->node->graph, word);
    if (!op && !edit->call->force)
        fail(error,
             "'%s' is no known operator; Tab completes their names, and :%s! takes a custom one",
             word, edit->call->command->name);
    return op || !edit->call->force ? op : intern_text(word);
}

static NamedArg *find_named(const GArray *args, const char *name) {
    for (guint i = 0; i < args->len; i++)
        if (g_str_equal(g_array_index(args, NamedArg, i).name, name))
            return &g_array_index(args, NamedArg, i);
    return NULL;
}

static const char *take_argument_name(HandEdit *edit, const Schema *schema, const GArray *args) {
    size_t length = strspn(edit->rest, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_");
    const char *after = edit->rest + length + strspn(edit->rest + length, " ");
    if (length > 0 && *after == '=') {
        g_autofree char *name = g_strndup(edit->rest, length);
        edit->rest = after + 1 + strspn(after + 1, " ");
        return intern_text(name);
    }
    for (int i = 0; schema && i < schema->n_params; i++) {
        const Param *param = &schema->params[i];
        if (!find_named(args, param->name))
            return param->name;
    }
    return NULL;
}

bool hand_edit_arguments(HandEdit *edit, const Schema *schema, GArray *args, GError **error) {
    Graph *graph = edit->node->graph;
    while (*edit->rest) {
        NamedArg given = {take_argument_name(edit, schema, args)};
        if (!given.name)
            return fail(error, "write NAME=VALUE for '%s'", edit->rest);
        if (!text_parse_arg(graph, &edit->rest, &given.arg, error) ||
            (schema && !schema_convert(graph->model, schema, given.name, &given.arg, error)))
            return false;
        NamedArg *old = find_named(args, given.name);
        if (old)
            old->arg = given.arg;
        else
            g_array_append_val(args, given);
        edit->rest += strspn(edit->rest, " ,");
    }
    return true;
}
