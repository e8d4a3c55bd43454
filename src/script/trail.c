#include "script/trail.h"

#include "ir/verify.h"

/* Roughly what the journal and a new node take. */
enum { BYTES_PER_EDIT = 512 };

typedef struct {
    guint first_edit;
    Place place;
} Footprint;

GArray *trail_new(void) {
    return g_array_new(FALSE, FALSE, sizeof(Footprint));
}

void trail_begin_edit(lua_State *lua) {
    const Model *model = script_graph(lua)->model;
    const Frame *frame = script_frame();
    if (frame->check)
        script_error(lua, "a rule cannot edit the graph; name a pass as its fix");
    if (model->read_only)
        script_error(lua, "%s", model->read_only);
    if (pass_failure(frame->pass))
        script_raise(lua, g_error_copy(pass_failure(frame->pass)));
    script_charge(lua, BYTES_PER_EDIT);
    GArray *trail = frame->trail;
    Footprint footprint = {journal_pending(model)->len, script_place(lua)};
    /* Those of edits that were rolled back. */
    while (trail->len &&
           g_array_index(trail, Footprint, trail->len - 1).first_edit >= footprint.first_edit)
        g_array_set_size(trail, trail->len - 1);
    g_array_append_val(trail, footprint);
}

static bool is_name_character(char character) {
    return g_ascii_isalnum(character) || character == '_' || character == '.';
}

static bool mentions(const char *message, const char *name) {
    for (const char *at = *name ? strstr(message, name) : NULL; at; at = strstr(at + 1, name))
        if ((at == message || !is_name_character(at[-1])) && !is_name_character(at[strlen(name)]))
            return true;
    return false;
}

/* Prefixes the line that last edited a node which the message names, or else the last that edited
 * anything. */
static void blame(const Frame *frame, GError **error) {
    const GArray *edits = journal_pending(frame->graph->model), *trail = frame->trail;
    const Place *last = NULL;
    guint end = edits->len;
    for (guint i = trail->len; i-- > 0;) {
        const Footprint *footprint = &g_array_index(trail, Footprint, i);
        for (; footprint->place.file && end > footprint->first_edit; end--) {
            const Edit *edit = &g_array_index(edits, Edit, end - 1);
            if (edit->node && edit->kind != EDIT_TYPE && edit->kind != EDIT_NAME &&
                mentions((*error)->message, node_name(edit->node))) {
                g_prefix_error(error, "%s:%d: ", footprint->place.file, footprint->place.line);
                return;
            }
        }
        if (!last && footprint->place.file)
            last = &footprint->place;
    }
    if (last)
        g_prefix_error(error, "%s:%d: after this edit, ", last->file, last->line);
}

void trail_settle(lua_State *lua, const Node *limit) {
    const Frame *frame = script_frame();
    GError *error = NULL;
    if (frame->pass && !pass_settle(frame->pass, limit, &error)) {
        blame(frame, &error);
        script_raise(lua, error);
    }
}

bool trail_verify(const Frame *frame, guint mark, bool settle, GError **error) {
    GError *failure = NULL;
    if (verify_edits(frame->graph->model, mark, &failure) &&
        (!settle || pass_settle(frame->pass, NULL, &failure)))
        return true;
    blame(frame, &failure);
    g_propagate_error(error, failure);
    return false;
}
