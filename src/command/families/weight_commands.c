/* A weight's values, to and from NumPy's .npy. */
#include "base/file.h"
#include "command/families/families.h"
#include "command/hand_edit.h"
#include "command/words.h"
#include "format/npy.h"
#include "ops/roles.h"

static bool run_save(const Invocation *call, GError **error) {
    Value *value = NULL;
    const Node *node = words_find_node(call->session, call->argv[0], &value, error);
    if (!node || !(value = words_weight(node, value, error)))
        return false;
    g_autofree char *path = words_expand_path(call->argv[1]);
    if (!file_has_ending(path, ".npy"))
        return fail(error, "%s: values are saved as NumPy's format, in a file that ends in .npy",
                    path);
    Dtype dtype;
    if ((!call->force && !session_may_write(call->session, path, "save-values", error)) ||
        !npy_save(type_shown(value->type), value->storage, path, &dtype, error))
        return false;
    session_say(call->session, "wrote %s to %s%s%s", value->name, path,
                dtype == value->type->dtype ? "" : ", as ",
                dtype == value->type->dtype ? "" : dtype_name(dtype));
    return true;
}

static void note_twins(const HandEdit *edit, const Value *weight) {
    FOR_EACH_PLACEHOLDER(other, weight->producer->graph)
        if (other != weight && weight->storage && other->storage == weight->storage)
            pass_note(edit->context, "%s shared its bytes, and keeps the old values", other->name);
}

static bool load_values(HandEdit *edit, GError **error) {
    g_autofree char *word = words_take(&edit->rest);
    if (!word || !hand_edit_end(edit, error))
        return command_misused(edit->call->command, error);
    Value *weight = words_weight(edit->node, edit->value, error);
    if (!weight)
        return false;
    if (!value_is_weight(weight))
        return fail(error, "%s is an argument of its operator, and no weight; :set-arg changes it",
                    weight->name);
    if (!type_is_static(weight->type) || dtype_bits(weight->type->dtype) < 8 ||
        (weight->storage && weight->storage->pinned))
        return fail(error, "%s is not stored as whole plain elements, so it cannot be replaced",
                    weight->name);
    const Program *program = weight->producer->graph->program;
    int order[MAX_RANK];
    bool has_order = type_dim_order(weight->type, NULL, order);
    const Type *type = role_has_strides(program)
                           ? type_with_order(weight->type, has_order ? order : NULL, NULL)
                           : weight->type;
    g_autofree char *path = words_expand_path(word);
    GBytes *bytes = npy_load(program->model, path, type, error);
    if (!bytes)
        return false;
    note_twins(edit, weight);
    edit_set_storage(weight, storage_in_memory(program->model, bytes));
    edit_set_type(weight, type, false);
    return true;
}

void weight_commands_register(void) {
    static const HandEditor editor = load_values;
    static const Command commands[] = {
        {"save-values", "WEIGHT FILE.npy", "Export a weight's values for NumPy", run_save, 2, 2,
         .complete = {COMPLETE_NAME, COMPLETE_PATH}},
        {"load-values", "WEIGHT FILE.npy", "Replace a weight's values with an array of its shape",
         hand_edit_run, .raw = true, .complete = {COMPLETE_NAME, COMPLETE_PATH},
         .data = (void *)&editor},
    };
    command_register(commands, G_N_ELEMENTS(commands));
}
