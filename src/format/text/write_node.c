#include "format/text/text.h"
#include "format/text/write.h"

/* Each `^` starts the search for the name one graph further out. */
static void write_value_name(GString *out, const Value *value, const Graph *scope) {
    const Graph *home = value->producer->graph;
    if (scope != home && graph_resolve(scope, value->name) != value)
        for (; scope && scope != home; scope = scope->parent)
            g_string_append_c(out, '^');
    write_name(out, value->name);
}

/* A bare word where that reads back the same, else `kind("text")`. */
static void write_word(GString *out, const Arg *arg, const char *word, const Graph *scope) {
    Arg meaning = syntax_word_arg(word);
    if (arg_equal(&meaning, arg) && !graph_resolve(scope, word)) {
        g_string_append(out, word);
        return;
    }
    g_string_append_printf(out, "%s(", syntax_arg_kind_name(arg->kind));
    write_string(out, word);
    g_string_append_c(out, ')');
}

static void write_literal(NodeWriter *writer, const Arg *arg, const Graph *scope) {
    const Type *type = arg->tensor.type;
    g_autofree char *values = write_values(type, arg->tensor.storage, scope->model);
    writer->n_left_out += !values;
    g_string_append(writer->out, "tensor(");
    write_type(writer->out, values ? write_type_beside_values(type, scope->program) : type,
               scope->program);
    g_string_append_printf(writer->out, ", %s)", values ? values : "...");
}

static bool write_json_bytes(GString *out, const Arg *arg) {
    g_autofree char *json = arg_as_json(arg);
    if (!json)
        return false;
    g_string_append(out, "bytes(");
    write_string(out, json);
    g_string_append_c(out, ')');
    return true;
}

static void write_arg(NodeWriter *writer, const Arg *arg, const Graph *scope) {
    GString *out = writer->out;
    switch (arg->kind) {
    case ARG_NONE:
        g_string_append(out, "none");
        break;
    case ARG_VALUE:
        write_value_name(out, arg->use.value, scope);
        break;
    case ARG_INT:
        g_string_append_printf(out, "%" G_GINT64_FORMAT, arg->integer);
        break;
    case ARG_FLOAT:
        write_real(out, arg->real, DTYPE_FLOAT64);
        break;
    case ARG_BOOL:
        g_string_append(out, arg->integer ? "true" : "false");
        break;
    case ARG_STRING:
        write_string(out, arg->text);
        break;
    case ARG_DTYPE:
        write_word(out, arg, arg->dtype == DTYPE_UNKNOWN ? "?" : dtype_name(arg->dtype), scope);
        break;
    case ARG_LIST:
        if (write_json_bytes(out, arg))
            break;
        g_string_append_c(out, '[');
        for (int i = 0; i < arg->list.count; i++) {
            g_string_append(out, i ? ", " : "");
            write_arg(writer, &arg->list.items[i], scope);
        }
        g_string_append_c(out, ']');
        break;
    case ARG_GRAPH:
        g_string_append(out, "graph(");
        write_name(out, arg->graph->name);
        g_string_append_c(out, ')');
        break;
    case ARG_TENSOR:
        write_literal(writer, arg, scope);
        break;
    default:
        write_word(out, arg, arg->text, scope);
    }
}

static void write_annotation(GString *out, const char *word, const char *text,
                             void (*write)(GString *out, const char *text)) {
    if (!text)
        return;
    g_string_append(out, " @");
    g_string_append(out, word);
    g_string_append_c(out, '(');
    write(out, text);
    g_string_append_c(out, ')');
}

static void write_node_annotations(const NodeWriter *writer, const Node *node) {
    GString *out = writer->out;
    bool implied = node->kind == NODE_OUTPUT && g_strcmp0(node->name, "output") == 0;
    write_annotation(out, "name", implied ? NULL : node->name, write_name);
    write_annotation(out, "instruction", node->instruction, write_string);
    write_annotation(out, "module", node->module ? node->module->path : NULL, write_name);
    if (node->source && !writer->brief) {
        /* The line's own text would drown the node's. */
        g_autofree char *place = g_strndup(node->source, strcspn(node->source, "\n"));
        write_annotation(out, "source", place, write_string);
    }
}

/* An earlier weight of the graph with the same bytes. Values in the text give only the elements of
 * one tensor, so then the two must be the same view of them. */
static const Value *earlier_owner(NodeWriter *writer, const Value *value, bool has_values) {
    const Graph *graph = value->producer->graph;
    const Value *owner = g_hash_table_lookup(writer->owners, value->storage);
    if (!owner || owner->producer->graph != graph || !*owner->name) {
        g_hash_table_insert(writer->owners, value->storage, (void *)value);
        return NULL;
    }
    g_autofree char *values = write_values(owner->type, owner->storage, graph->model);
    return owner->type == value->type || (!values && !has_values) ? owner : NULL;
}

static void write_packing(GString *out, const Packing *packing) {
    const char *parts[] = {packing->memory, packing->order};
    for (int i = 0; i < 2; i++) {
        g_string_append(out, i ? ", " : " @packed(");
        if (parts[i])
            write_name(out, parts[i]);
        else
            g_string_append_c(out, '?');
    }
    g_string_append_c(out, ')');
}

static void write_quant(GString *out, const Quant *quant) {
    g_string_append_printf(out, " @quant(%s", quant_scheme_name(quant->scheme));
    if (quant->scale) {
        g_string_append(out, ", scale=");
        write_real(out, quant_scale(quant), DTYPE_FLOAT64);
    }
    if (quant->zero_point) {
        g_string_append(out, ", zero_point=");
        sym_append(out, quant->zero_point);
    }
    if (quant->axis != NO_AXIS)
        g_string_append_printf(out, ", axis=%d", quant->axis);
    if (quant->group)
        g_string_append_printf(out, ", group=%" G_GINT64_FORMAT, quant->group);
    g_string_append_c(out, ')');
}

static void write_value_annotations(GString *out, const Value *value) {
    const Placement *place = value->placement;
    if (value->producer->kind != NODE_PLACEHOLDER && value->kind != VALUE_RESULT)
        write_annotation(out, "kind", value_kind_name(value->kind), write_name);
    write_annotation(out, "target", value->target, write_name);
    if (value->transient)
        g_string_append(out, " @transient");
    if (value->storage && value->storage->pinned)
        g_string_append(out, " @pinned");
    if (value->packing)
        write_packing(out, value->packing);
    if (value->quant)
        write_quant(out, value->quant);
    if (place)
        g_string_append_printf(out, " @planned(%d, %" G_GUINT64_FORMAT ", %" G_GUINT64_FORMAT ")",
                               place->arena, place->offset, place->size);
}

static void write_own_type(const NodeWriter *writer, const Type *type, const Program *program) {
    if (writer->brief && type_has_strides(type) && type_has_shape(type)) {
        const Type *bare = type_tensor(type->dtype, type->rank, type->sizes);
        if (type == type_with_order(bare, NULL, program->ranges)) {
            write_shape(writer->out, type);
            return;
        }
    }
    write_type(writer->out, type, program);
}

static void write_value(NodeWriter *writer, const Value *value) {
    GString *out = writer->out;
    const Node *node = value->producer;
    const Program *program = node->graph->program;
    bool is_placeholder = node->kind == NODE_PLACEHOLDER;
    bool stored =
        !writer->brief && value->storage && value->storage != syntax_implied_storage(node);
    g_autofree char *values =
        stored ? write_values(value->type, value->storage, program->model) : NULL;
    const Value *owner = stored && is_placeholder ? earlier_owner(writer, value, values) : NULL;

    if (*value->name)
        write_name(out, value->name);
    else
        g_string_append_c(out, '_');
    if (*value->name || value->type != type_none()) {
        g_string_append(out, ": ");
        write_own_type(
            writer, values && !owner ? write_type_beside_values(value->type, program) : value->type,
            program);
    }
    write_value_annotations(out, value);
    if (is_placeholder)
        write_node_annotations(writer, node);
    if (owner) {
        write_annotation(out, "shares", owner->name, write_name);
    } else if (stored || (!writer->brief && is_placeholder && value_is_weight(value))) {
        writer->n_left_out += !values;
        g_string_append_printf(out, is_placeholder ? " = %s" : " @values(%s)",
                               values ? values : "...");
    }
}

static bool holds_values(const Arg *arg) {
    return arg->kind == ARG_VALUE ||
           (arg->kind == ARG_LIST && arg->list.count && arg->list.items[0].kind == ARG_VALUE);
}

/* Leading operands go by position, and the rest by name. */
static bool goes_by_position(const Schema *schema, const NamedArg *named, int position) {
    if (!g_str_equal(named->name, syntax_positional_name(schema, position)))
        return false;
    if (!schema || position >= schema->n_params)
        return named->role == ROLE_UNNAMED;
    const Param *param = &schema->params[position];
    return !param->keyword_only && holds_values(&named->arg) &&
           (!param->is_list || named->arg.kind == ARG_LIST);
}

static void write_arguments(NodeWriter *writer, const Node *node) {
    /* Few know a delegate's operators by heart, so their operands keep their names. */
    bool is_foreign = node->graph->dialect != node->graph->program->graph->dialect;
    const Schema *schema = is_foreign ? NULL : schema_of(node);
    bool by_position = true;
    for (int i = 0; i < node->n_args; i++) {
        const NamedArg *named = &node->args[i];
        g_string_append(writer->out, i ? ", " : "");
        by_position = by_position && goes_by_position(schema, named, i);
        if (!by_position) {
            bool positional = (named->role == ROLE_POSITIONAL || named->role == ROLE_UNNAMED) &&
                              !(schema && schema_param(schema, named->name));
            write_name(writer->out, named->name);
            g_string_append(writer->out, positional ? ": " : "=");
        }
        write_arg(writer, &named->arg, node->graph);
    }
}

static void write_operator(NodeWriter *writer, const Node *node) {
    GString *out = writer->out;
    g_string_append(out, node->returns_list ? "[" : "");
    for (int i = 0; i < node->n_results; i++) {
        g_string_append(out, i ? ", " : "");
        write_value(writer, node->results[i]);
    }
    if (node->returns_list || node->n_results)
        g_string_append(out, node->returns_list ? "] = " : " = ");
    write_name(out, node->op);
    g_string_append_c(out, '(');
    write_arguments(writer, node);
    g_string_append_c(out, ')');
}

static void write_output(NodeWriter *writer, const Node *node) {
    GString *out = writer->out;
    g_string_append(out, "output");
    for (int i = 0; i < node->n_args; i++) {
        const NamedArg *named = &node->args[i];
        const char *name = named->name ? named->name : "";
        g_string_append(out, i ? ", " : " ");
        if (*name || named->role == ROLE_OTHER_OUTPUT) {
            write_name(out, name);
            g_string_append(out, named->role == ROLE_OTHER_OUTPUT ? ": " : "=");
        }
        if (named->role == ROLE_WRITE_BACK && named->target) {
            write_value_name(out, named->target, node->graph);
            g_string_append(out, " <- ");
        }
        write_arg(writer, &named->arg, node->graph);
    }
}

void write_node(NodeWriter *writer, const Node *node) {
    if (node->kind == NODE_PLACEHOLDER) {
        const Value *value = node_result(node);
        g_string_append(writer->out, value_kind_name(MAX(value->kind, VALUE_INPUT)));
        g_string_append_c(writer->out, ' ');
        write_value(writer, value);
        return;
    }
    if (node->kind == NODE_OUTPUT)
        write_output(writer, node);
    else
        write_operator(writer, node);
    write_node_annotations(writer, node);
}

void text_append_node(GString *out, const Node *node) {
    write_node(&(NodeWriter){.out = out, .brief = true}, node);
}
