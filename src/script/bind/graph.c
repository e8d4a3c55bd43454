/* Walking and querying a graph. */
#include "analysis/bytes.h"
#include "analysis/filter.h"
#include "analysis/partitions.h"
#include "format/text/syntax.h"
#include "script/bindings.h"
#include "script/convert.h"
#include "script/trail.h"
#include "target/target.h"

static int get_name(lua_State *lua) {
    return push_text(lua, check_graph(lua, 1)->name);
}

static int get_path(lua_State *lua) {
    return script_push_owned(lua, graph_path(check_graph(lua, 1)));
}

static int get_dialect(lua_State *lua) {
    return push_text(lua, check_graph(lua, 1)->dialect->name);
}

static int get_opset(lua_State *lua) {
    int opset = check_graph(lua, 1)->program->opset;
    return opset ? push_integer(lua, opset) : push_text(lua, NULL);
}

static int get_target(lua_State *lua) {
    Target target = target_of(check_graph(lua, 1)->program);
    lua_newtable(lua);
    push_text(lua, target.runtime->name);
    lua_setfield(lua, -2, "runtime");
    push_text(lua, target.backend ? target.backend->name : NULL);
    lua_setfield(lua, -2, "backend");
    return 1;
}

/* Leaves out what is not known, which is negative. */
static void set_count(lua_State *lua, const char *key, int64_t count) {
    if (count < 0)
        return;
    push_integer(lua, count);
    lua_setfield(lua, -2, key);
}

static int get_partitions(lua_State *lua) {
    const GArray *partitions =
        script_hold(lua, partitions_of(check_graph(lua, 1)), (GDestroyNotify)g_array_unref);
    lua_newtable(lua);
    for (guint i = 0; i < partitions->len; i++) {
        const Partition *partition = &g_array_index(partitions, Partition, i);
        lua_newtable(lua);
        push_node(lua, partition->call);
        lua_setfield(lua, -2, "node");
        push_text(lua, partition->backend);
        lua_setfield(lua, -2, "backend");
        push_graph(lua, partition->body);
        lua_setfield(lua, -2, "body");
        for (const PartitionCount *count = partition_counts; count->name; count++)
            set_count(lua, count->name, partition_count(partition, count));
        lua_rawseti(lua, -2, i + 1);
    }
    return 1;
}

static int get_files(lua_State *lua) {
    const GArray *files =
        script_hold(lua, bytes_of_files(check_graph(lua, 1)->model), (GDestroyNotify)g_array_unref);
    lua_newtable(lua);
    for (guint i = 0; i < files->len; i++) {
        const FileBytes *file = &g_array_index(files, FileBytes, i);
        lua_newtable(lua);
        push_text(lua, source_path(file->source));
        lua_setfield(lua, -2, "path");
        set_count(lua, "size", (int64_t)file->size);
        for (ByteKind kind = 0; kind < BYTE_KINDS; kind++)
            set_count(lua, bytes_kind_name(kind), (int64_t)file->of_kind[kind]);
        lua_rawseti(lua, -2, i + 1);
    }
    return 1;
}

static int get_parent(lua_State *lua) {
    return push_graph(lua, check_graph(lua, 1)->parent);
}

static int get_owner(lua_State *lua) {
    return push_node(lua, check_graph(lua, 1)->owner);
}

static int get_output(lua_State *lua) {
    return push_node(lua, check_graph(lua, 1)->output);
}

static int get_nodes(lua_State *lua) {
    const Graph *graph = check_graph(lua, 1);
    GPtrArray *nodes = g_ptr_array_sized_new(graph->n_nodes);
    FOR_EACH_NODE(node, graph)
        g_ptr_array_add(nodes, node);
    return push_nodes(lua, nodes);
}

static int push_placeholders(lua_State *lua, bool weights) {
    const Graph *graph = check_graph(lua, 1);
    GPtrArray *values = g_ptr_array_new();
    FOR_EACH_PLACEHOLDER(value, graph)
        if (value_is_weight(value) == weights)
            g_ptr_array_add(values, value);
    return push_values(lua, values);
}

static int get_inputs(lua_State *lua) {
    return push_placeholders(lua, false);
}

static int get_weights(lua_State *lua) {
    return push_placeholders(lua, true);
}

static int get_outputs(lua_State *lua) {
    const Node *output = check_graph(lua, 1)->output;
    lua_newtable(lua);
    for (int i = 0, count = 0; i < output->n_args; i++) {
        if (!output_is_users(&output->args[i]))
            continue;
        if (output->args[i].arg.kind == ARG_NONE)
            lua_pushlightuserdata(lua, NULL);
        else
            push_arg(lua, &output->args[i].arg, true);
        lua_rawseti(lua, -2, ++count);
    }
    return 1;
}

static int get_guards(lua_State *lua) {
    const char *const *guards = check_graph(lua, 1)->program->guards;
    lua_newtable(lua);
    for (int i = 0; guards && guards[i]; i++) {
        lua_pushstring(lua, guards[i]);
        lua_rawseti(lua, -2, i + 1);
    }
    return 1;
}

static void set_text(lua_State *lua, const char *key, const char *text) {
    lua_pushstring(lua, text);
    lua_setfield(lua, -2, key);
}

static void set_flag(lua_State *lua, const char *key, bool truth) {
    lua_pushboolean(lua, truth);
    lua_setfield(lua, -2, key);
}

static int get_model(lua_State *lua) {
    const Model *model = check_graph(lua, 1)->model;
    lua_newtable(lua);
    set_text(lua, "path", model->path);
    set_text(lua, "format", model->format);
    set_text(lua, "producer", model->producer);
    set_flag(lua, "read_only", model->read_only != NULL);
    push_graphs(lua, model_graphs(model));
    lua_setfield(lua, -2, "graphs");
    return 1;
}

static int find_node(lua_State *lua) {
    return push_node(lua, graph_find_node(check_graph(lua, 1), luaL_checkstring(lua, 2)));
}

static int find_value(lua_State *lua) {
    return push_value(lua, graph_resolve(check_graph(lua, 1), luaL_checkstring(lua, 2)));
}

static int find_schema(lua_State *lua) {
    const Program *program = check_graph(lua, 1)->program;
    const Schema *schema = schema_find(program, operator_in(program, luaL_checkstring(lua, 2)));
    if (!schema)
        return push_text(lua, NULL);
    lua_createtable(lua, schema->n_params, 0);
    for (int i = 0; i < schema->n_params; i++) {
        const Param *param = &schema->params[i];
        lua_newtable(lua);
        set_text(lua, "name", param->name);
        set_flag(lua, "required", !param->has_default);
        set_flag(lua, "keyword_only", param->keyword_only);
        set_flag(lua, "written", param->written);
        push_arg(lua, param->has_default ? &param->default_value : NULL, false);
        lua_setfield(lua, -2, "default");
        lua_rawseti(lua, -2, i + 1);
    }
    return 1;
}

/* The nodes that were in the graph when a loop began, and what it asks of them. */
typedef struct {
    const char *kind, *module;
    const Filter *filter;
    guint next, count;
    guint ids[];
} Search;

enum { SEARCH = 1, SEARCH_GRAPH, SEARCH_OPS, SEARCH_FILTER };

static bool passes_filter(lua_State *lua, const Filter *filter, const Node *node) {
    trail_settle(lua, node);
    bool passes = !node->n_results && filter_matches(filter, node, NULL);
    for (int i = 0; !passes && i < node->n_results; i++)
        passes = filter_matches(filter, node, node->results[i]);
    return passes;
}

static bool is_wanted(lua_State *lua, const Search *search, const Node *node) {
    int ops = lua_upvalueindex(SEARCH_OPS);
    if (!node->live || (search->kind && !g_str_equal(search->kind, node_kind_name(node))) ||
        (!lua_isnil(lua, ops) && !operator_matches(lua, ops, node)) ||
        (search->filter && !passes_filter(lua, search->filter, node)))
        return false;
    if (!search->module)
        return true;
    const Module *outer = model_find_module(node->graph->model, search->module);
    return outer && node->module && module_is_within(node->module, outer);
}

static int next_found(lua_State *lua) {
    Search *search = lua_touserdata(lua, lua_upvalueindex(SEARCH));
    const Model *model = check_graph(lua, lua_upvalueindex(SEARCH_GRAPH))->model;
    while (search->next < search->count) {
        const Node *node = model_node(model, search->ids[search->next++]);
        if (is_wanted(lua, search, node))
            return push_node(lua, node);
    }
    return 0;
}

/* Pushes what keeps the filter alive. */
static const Filter *push_filter(lua_State *lua, const char *text) {
    GError *error = NULL;
    Filter *filter = text ? filter_parse(text, &error) : NULL;
    if (error)
        script_raise(lua, error);
    return script_hold(lua, filter, (GDestroyNotify)filter_free);
}

static int find_nodes(lua_State *lua) {
    static const char *const kinds[] = {"operator", "placeholder", "output", NULL};
    const Graph *graph = check_graph(lua, 1);
    lua_settop(lua, 2);
    if (lua_isnil(lua, 2)) {
        lua_newtable(lua);
        lua_replace(lua, 2);
    }
    script_check_fields(lua, 2, (const char *const[]){"op", "kind", "module", "where", NULL});
    Search wanted = {.kind = script_text_field(lua, 2, "kind"),
                     .module = script_text_field(lua, 2, "module")};
    if (wanted.kind && !g_strv_contains(kinds, wanted.kind))
        script_error(lua, "a node's kind is operator, placeholder or output, not '%s'",
                     wanted.kind);
    Search *search = lua_newuserdatauv(lua, sizeof(Search) + graph->n_nodes * sizeof(guint), 0);
    *search = wanted;
    FOR_EACH_NODE(node, graph)
        search->ids[search->count++] = node->id;
    lua_pushvalue(lua, 1);
    lua_getfield(lua, 2, "op");
    search->filter = push_filter(lua, script_text_field(lua, 2, "where"));
    lua_pushcclosure(lua, next_found, SEARCH_FILTER);
    return 1;
}

void bind_graph(lua_State *lua) {
    static const luaL_Reg getters[] = {
        {"name", get_name},
        {"path", get_path},
        {"dialect", get_dialect},
        {"opset", get_opset},
        {"parent", get_parent},
        {"owner", get_owner},
        {"output", get_output},
        {"nodes", get_nodes},
        {"inputs", get_inputs},
        {"weights", get_weights},
        {"outputs", get_outputs},
        {"guards", get_guards},
        {"model", get_model},
        {"target", get_target},
        {"partitions", get_partitions},
        {"files", get_files},
        {NULL, NULL},
    };
    static const luaL_Reg methods[] = {
        {"find_nodes", find_nodes}, {"node", find_node}, {"value", find_value},
        {"schema", find_schema},    {NULL, NULL},
    };
    class_add_getters(lua, CLASS_GRAPH, getters);
    class_add_methods(lua, CLASS_GRAPH, methods);
}
