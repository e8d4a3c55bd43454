#include "script/extension.h"

#include "script/sharing.h"
#include "script/trail.h"

typedef struct {
    const void *extension;
    const char *name;
    Unregister unregister;
} Registration;

static GSList *allocations, *registrations;

void *extension_new(lua_State *lua, size_t size, int index) {
    luaL_checktype(lua, index, LUA_TFUNCTION);
    script_charge(lua, size);
    allocations = g_slist_prepend(allocations, g_malloc0(size));
    lua_pushvalue(lua, index);
    lua_rawsetp(lua, LUA_REGISTRYINDEX, allocations->data);
    return allocations->data;
}

void extension_push_function(lua_State *lua, const void *extension) {
    if (lua_rawgetp(lua, LUA_REGISTRYINDEX, extension) == LUA_TNIL)
        script_error(lua, "it has been reloaded since; choose it again");
}

void extension_registered(const void *extension, const char *name, Unregister unregister) {
    Registration registration = {extension, name, unregister};
    registrations = g_slist_prepend(registrations, g_memdup2(&registration, sizeof registration));
}

static void withdraw(GSList *link) {
    g_autofree Registration *registration = link->data;
    registration->unregister(registration->extension);
    registrations = g_slist_delete_link(registrations, link);
}

void extension_make_room(const char *name, Unregister unregister) {
    for (GSList *link = registrations; link; link = link->next) {
        const Registration *registration = link->data;
        if (registration->name == name && registration->unregister == unregister) {
            withdraw(link);
            return;
        }
    }
}

void extensions_unregister(void) {
    while (registrations)
        withdraw(registrations);
}

void extensions_free(void) {
    g_clear_slist(&allocations, g_free);
}

bool extension_run_editing(Frame *frame, lua_CFunction body, void *data, GError **error) {
    g_autoptr(GArray) trail = trail_new();
    g_autoptr(GHashTable) aliases = sharing_new();
    frame->trail = trail;
    frame->aliases = aliases;
    guint mark = journal_pending(frame->graph->model)->len;
    bool ok = script_call(frame, body, data, error) && trail_verify(frame, mark, true, error);
    frame->trail = NULL;
    frame->aliases = NULL;
    return ok;
}
