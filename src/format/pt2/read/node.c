/* One operator call: its target, arguments and results. */
#include "format/pt2/codes.h"
#include "format/pt2/read/reader.h"
#include "ir/edit.h"
#include "ops/schema.h"

ValueRecord *pt2_record_value(Reader *reader, Value *value) {
    ValueRecord *record = MODEL_NEW(reader->model, ValueRecord, 1);
    record->name = value->name;
    record->type = value->type;
    value->origin = record;
    return record;
}

static const char *read_target(Reader *reader) {
    const char *target = pull_string(reader->pull).text;
    const char *op = g_hash_table_lookup(reader->ops, target);
    if (!op) {
        op = codes_to_op(target);
        g_hash_table_insert(reader->ops, g_strdup(target), (char *)op);
    }
    return op;
}

static NamedArg read_named_arg(Reader *reader, Graph *graph) {
    Pull *pull = reader->pull;
    NamedArg named = {"", arg_none(), ROLE_BY_SCHEMA};
    PULL_MEMBERS(key, pull) {
        if (KEY_IS(key, "name")) {
            named.name = pt2_read_string(reader);
        } else if (KEY_IS(key, "arg")) {
            named.arg = pt2_read_arg(reader, graph);
        } else if (KEY_IS(key, "kind")) {
            reader->record->states_kinds = true;
            int64_t kind = pull_null(pull) ? 0 : pull_int(pull);
            named.role = kind == KIND_POSITIONAL ? ROLE_POSITIONAL
                         : kind == KIND_KEYWORD  ? ROLE_KEYWORD
                                                 : ROLE_BY_SCHEMA;
        } else {
            pull_skip(pull);
        }
    }
    return named;
}

static const char *name_for_position(Reader *reader, const char *op, guint position) {
    const Schema *schema = codes_is_higher_order(op) ? schema_find(reader->program, op) : NULL;
    if (schema && position < (guint)schema->n_params)
        return schema->params[position].name;
    return pt2_keep(reader, g_strdup_printf("%u", position));
}

static void set_args(Reader *reader, Node *node, GArray *args) {
    for (guint i = 0; i < args->len; i++) {
        NamedArg *named = &g_array_index(args, NamedArg, i);
        if (!*named->name) {
            named->name = name_for_position(reader, node->op, i);
            named->role = ROLE_UNNAMED;
        }
    }
    node_set_args(node, (int)args->len, (const NamedArg *)(void *)args->data);
}

static void add_named_result(Reader *reader, Node *node) {
    pt2_record_value(reader, node_add_result(node, pt2_read_reference(reader, NULL), NULL));
}

/* Returns the length of a list of results, or -1 for a lone one. */
static int read_output(Reader *reader, Node *node) {
    Pull *pull = reader->pull;
    int before = node->n_results, length = -1;
    Key key = pull_open_union(pull);
    if (KEY_IS(key, "as_tensor") || KEY_IS(key, "as_sym_int") || KEY_IS(key, "as_sym_bool") ||
        KEY_IS(key, "as_sym_float") || KEY_IS(key, "as_custom_obj")) {
        add_named_result(reader, node);
    } else if (KEY_IS(key, "as_tensors") || KEY_IS(key, "as_sym_ints")) {
        PULL_ITEMS(pull)
            add_named_result(reader, node);
        length = node->n_results - before;
    } else {
        ValueRecord *record = pt2_record_value(reader, node_add_result(node, "", type_none()));
        record->literal = model_intern(reader->model, pt2_read_raw_union(reader, key));
    }
    pull_close_union(pull);
    return length;
}

static void read_outputs(Reader *reader, Node *node, NodeRecord *record) {
    g_autoptr(GArray) groups = g_array_new(FALSE, FALSE, sizeof(int));
    bool has_list = false;
    if (node->n_results)
        pull_fail(reader->pull, "a node has its outputs twice");
    PULL_ITEMS(reader->pull) {
        int length = read_output(reader, node);
        has_list |= length >= 0;
        g_array_append_val(groups, length);
    }
    node->returns_list = has_list && groups->len == 1;
    if (has_list && groups->len > 1) {
        record->n_groups = (int)groups->len;
        record->groups = memcpy(MODEL_NEW(reader->model, int, groups->len), groups->data,
                                groups->len * sizeof(int));
    }
}

static void set_name(Reader *reader, Node *node, const char *name) {
    const Value *first = node_result(node);
    if (*name && !(first && g_str_equal(first->name, name)))
        node->name = model_copy_text(reader->model, name);
}

void pt2_read_node(Reader *reader, Graph *graph) {
    Pull *pull = reader->pull;
    Node *node = node_new(graph, NODE_OPERATOR, "");
    NodeRecord *record = node->origin = MODEL_NEW(reader->model, NodeRecord, 1);
    g_autoptr(GArray) args = g_array_sized_new(FALSE, FALSE, sizeof(NamedArg), 8);
    const char *name = "";
    record->span.start = pull_start(pull);
    PULL_MEMBERS(key, pull) {
        if (KEY_IS(key, "target")) {
            node->op = read_target(reader);
        } else if (KEY_IS(key, "inputs")) {
            PULL_ITEMS(pull) {
                NamedArg named = read_named_arg(reader, graph);
                g_array_append_val(args, named);
            }
        } else if (KEY_IS(key, "outputs")) {
            read_outputs(reader, node, record);
        } else if (KEY_IS(key, "metadata")) {
            pt2_read_metadata(reader, node);
        } else if (KEY_IS(key, "name")) {
            reader->record->names_nodes = true;
            name = pull_null(pull) ? "" : pt2_read_string(reader);
        } else {
            pull_skip(pull);
        }
    }
    record->span.end = pull_end(pull);
    record->op = node->op;
    record->n_args = (int)args->len;
    if (!*node->op)
        pull_fail(pull, "the node before byte %u has no target", pull_end(pull));
    if (pull_failed(pull))
        return;
    set_name(reader, node, name);
    set_args(reader, node, args);
    GError *error = NULL;
    if (!edit_insert(node, NULL, &error))
        pull_fail_with(pull, error);
}
