#include "format/pt2/loadable.h"

#include "format/pt2/interface.h"
#include "format/pt2/sympy.h"
#include "format/pt2/write/writer.h"
#include "ir/journal.h"
#include "ir/weights/tensor.h"
#include "ops/schema.h"

#define RESAVE "load the file and save it again with PyTorch 2.9 or later"

static const ProgramRecord *record_around(const Node *node) {
    return node->graph->program->origin;
}

/* FX turns a graph into Python source, where each value is a variable. */
static bool is_variable_name(const char *name) {
    static const char *const reserved[] = {
        "False",   "None",     "True",     "and",    "as",    "assert", "async",     "await",
        "break",   "class",    "continue", "def",    "del",   "elif",   "else",      "except",
        "finally", "for",      "from",     "global", "if",    "import", "in",        "is",
        "lambda",  "nonlocal", "not",      "or",     "pass",  "raise",  "return",    "try",
        "while",   "with",     "yield",    "self",   "torch", "pytree", "fx_pytree", NULL};
    if (g_ascii_isdigit(name[0]))
        return false;
    for (const char *at = name; *at; at++)
        if (!g_ascii_isalnum(*at) && *at != '_')
            return false;
    return !g_strv_contains(reserved, name);
}

static bool check_symbols(const Value *value, GError **error) {
    g_autoptr(GPtrArray) symbols = g_ptr_array_new();
    type_collect_symbols(value->type, symbols);
    for (guint i = 0; i < symbols->len; i++) {
        Sym symbol = symbols->pdata[i];
        if (!g_hash_table_contains(record_around(value->producer)->symbol_spellings, symbol) &&
            !sympy_allows_name(symbol))
            return fail(error,
                        "PyTorch cannot load a symbol named %s; choose a plain name that does not "
                        "start with u and is no word of sympy's",
                        symbol->name);
    }
    return true;
}

static bool check_dtype(const Node *node, Dtype dtype, GError **error) {
    const ProgramRecord *record = record_around(node);
    return codes_has_dtype(dtype, record->major, record->minor) ||
           fail(error, "%s has the dtype %s, which this file's schema lacks", node_name(node),
                dtype_short_name(dtype));
}

static bool is_complete(const Value *value) {
    const Type *type = value->type;
    if (type->kind == TYPE_INT || type->kind == TYPE_BOOL || type->kind == TYPE_FLOAT)
        return type->scalar != NULL;
    return type_has_shape(type) && type->dtype != DTYPE_UNKNOWN &&
           (type_has_strides(type) ||
            type_has_strides(pt2_with_stand_in_strides(value->producer->graph->program, type)));
}

static bool check_type(const Value *value, GError **error) {
    const Node *node = value->producer;
    const ValueRecord *record = value->origin;
    const GraphRecord *graph = node->graph->origin;
    TypeKind kind = value->type->kind;
    if (record && record->literal)
        return fail(error, "%s is a Python constant, whose type cannot change", value->name);
    if (!is_complete(value)) {
        g_autofree char *known = type_to_string(value->type);
        return fail(error, "a .pt2 needs the dtype and shape of every value, but %s (%s) is %s",
                    value->name, node->op, kind == TYPE_UNKNOWN ? "not known" : known);
    }
    if (kind == TYPE_FLOAT && span_is_empty(graph->sections[SECTION_FLOATS]))
        return fail(error, "%s is a symbolic float, which this file's schema lacks", value->name);
    if (node->kind == NODE_PLACEHOLDER && kind != TYPE_TENSOR && kind != TYPE_INT)
        return fail(error, "%s cannot be an input: PyTorch takes only tensors and sizes",
                    value->name);
    if (kind != TYPE_TENSOR && record && record->type->kind != kind && value->n_uses &&
        record->type->kind == TYPE_TENSOR)
        return fail(error, "%s cannot change from a tensor to a number", value->name);
    return (kind != TYPE_TENSOR || check_dtype(node, value->type->dtype, error)) &&
           check_symbols(value, error);
}

static bool check_weight(const Value *value, GError **error) {
    const ValueRecord *record = value->origin;
    const Node *node = value->producer;
    if (record && record->type == value->type && record->storage == value->storage)
        return true;
    if (node->graph->parent)
        return fail(error, "%s is a weight inside %s, but a .pt2 has weights only at the top",
                    value->name, node->graph->name);
    if (!record_around(node)->configs[FOLDER_WEIGHTS] || (record && record->storage->pinned))
        return fail(error, "%s cannot be %s, as the weights are pickled; " RESAVE, value->name,
                    record ? "changed" : "added");
    /* A file that was saved without its weights has no bytes for new strides to miss. */
    if (record && record->storage == value->storage && value->storage->unreadable &&
        type_same_shape(record->type, value->type, NULL))
        return true;
    uint64_t count;
    if (!tensor_check(value->type, value->storage, &count, error)) {
        g_prefix_error(error, "%s cannot be saved: ", value->name);
        return false;
    }
    return value->storage->size % MAX(dtype_bits(value->type->dtype) / 8, 1) == 0 ||
           fail(error, "the bytes of %s are no whole number of elements", value->name);
}

static bool check_value(const Value *value, GError **error) {
    const ValueRecord *record = value->origin;
    const Node *node = value->producer;
    if (!*value->name)
        return !node->created || (node->n_results > 1 && !node->returns_list) ||
               fail(error, "a result of %s has no name", node->op);
    if (!(record && g_str_equal(record->name, value->name)) && !is_variable_name(value->name))
        return fail(error, "PyTorch cannot load a value named '%s'; choose a Python identifier",
                    value->name);
    if (!(record && record->type == value->type) && !check_type(value, error))
        return false;
    return !value_is_weight(value) || check_weight(value, error);
}

static bool check_arg(const Node *node, const NamedArg *named, GError **error) {
    const ProgramRecord *record = record_around(node);
    const Arg *arg = &named->arg;
    const char *key = pt2_arg_key(arg);
    if (!key || !codes_has_kind(key, record->major, record->minor))
        return fail(error, "this file's schema cannot hold the argument %s of %s", named->name,
                    node_name(node));
    if (arg->kind == ARG_GRAPH && !arg->graph->origin)
        return fail(error, "%s takes a new graph, which cannot be added to a .pt2",
                    node_name(node));
    return arg->kind != ARG_DTYPE || check_dtype(node, arg->dtype, error);
}

static bool check_operands(const Node *node, GError **error) {
    FOR_EACH_OPERAND(use, node) {
        const ValueRecord *record = use->value->origin;
        if (use->value->producer->graph != node->graph)
            return fail(error, "%s uses %s from outside %s, which a .pt2 passes only as an operand",
                        node_name(node), use->value->name, node->graph->name);
        if (record && record->literal)
            return fail(error, "%s uses %s, a Python constant; give its value instead",
                        node_name(node), use->value->name);
    }
    return true;
}

static bool old_schema_has_function(const char *op) {
    static const char *const functions[] = {
        "operator.add",  "operator.sub",  "operator.mul",  "operator.floordiv", "operator.mod",
        "operator.pow",  "operator.eq",   "operator.ne",   "operator.lt",       "operator.le",
        "operator.gt",   "operator.ge",   "torch.sym_int", "torch.sym_float",   "torch.sym_ite",
        "torch.sym_max", "torch.sym_min", "torch.sym_not", "torch.sym_sqrt",    NULL};
    return g_strv_contains(functions, op);
}

static bool check_new_call(const Node *node, GError **error) {
    const Schema *schema = schema_of(node);
    for (int i = 0; schema && node->graph->program->functional && i < schema->n_params; i++)
        if (schema->params[i].written)
            return fail(error, "%s writes in place, which PyTorch rejects in a functional program",
                        node->op);
    if (codes_is_python_op(node->op) && record_around(node)->major < SCHEMA_CURRENT &&
        !old_schema_has_function(node->op))
        return fail(error, "this file's schema lacks %s; " RESAVE, node->op);
    if (node->returns_list && node->n_results == 0)
        return fail(error, "%s gives an empty list, which PyTorch cannot load", node_name(node));
    return schema_check(node, error);
}

static bool check_output(const NamedArg *output, GHashTable *written, GError **error) {
    ArgKind kind = output->arg.kind;
    if (output->role != ROLE_WRITE_BACK && output->role != ROLE_OTHER_OUTPUT)
        return kind == ARG_VALUE || kind == ARG_NONE || kind == ARG_INT || kind == ARG_FLOAT ||
               kind == ARG_BOOL || kind == ARG_STRING ||
               fail(error, "an output of a .pt2 is a value, a number or none");
    const Value *value = arg_as_value(&output->arg), *target = output->target;
    if (!value || (target && (!target->producer->live || target->kind == VALUE_CONSTANT)))
        return fail(error, "a write-back, token or gradient has lost its tensor");
    /* PyTorch keeps write-backs in a dict by the name of the value. */
    return output->role != ROLE_WRITE_BACK || g_hash_table_add(written, (void *)value) ||
           fail(error, "%s is written back twice, which PyTorch cannot load; clone it",
                value->name);
}

static bool check_outputs(const Node *node, GError **error) {
    const GraphRecord *record = node->graph->origin;
    if (record->single_return && (node->n_args != 1 || node->args[0].arg.kind != ARG_VALUE))
        return fail(error, "%s must return one tensor", node->graph->name);
    g_autoptr(GHashTable) written = g_hash_table_new(NULL, NULL);
    for (int i = 0; i < node->n_args; i++)
        if (!check_output(&node->args[i], written, error))
            return false;
    return true;
}

static bool check_call(const Node *node, GError **error) {
    const NodeRecord *record = node->origin;
    for (int i = 0; i < node->n_args; i++)
        if (!check_arg(node, &node->args[i], error))
            return false;
    if (!check_operands(node, error))
        return false;
    if (node->kind == NODE_OUTPUT)
        return check_outputs(node, error);
    bool is_new = node->created || !record || record->op != node->op;
    return node->kind == NODE_PLACEHOLDER || !is_new || check_new_call(node, error);
}

static bool check_node(const Node *node, GError **error) {
    if (!node->graph->origin)
        return fail(error, "%s is a new graph, which cannot be added to a .pt2", node->graph->name);
    for (int i = 0; i < node->n_results; i++)
        if (!check_value(node->results[i], error))
            return false;
    /* These are written anew, and the others are copied. */
    bool rewritten = node->created || node->edits || node->n_bodies || node->kind == NODE_OUTPUT;
    return !rewritten || check_call(node, error);
}

static bool check_guards(const Program *program, GError **error) {
    g_autoptr(GPtrArray) guards = pt2_current_guards(program, error);
    return guards != NULL;
}

static void note_binding(GHashTable *bound, Sym sym) {
    if (sym && sym->kind == SYM_SYMBOL)
        g_hash_table_add(bound, (void *)sym);
    for (int i = 0; sym && (sym->kind == SYM_MUL || sym->kind == SYM_EQ) && i < sym->n_args; i++)
        note_binding(bound, sym->args[i]);
}

/* PyTorch looks for the value that each data-dependent symbol is a size or the number of. */
static bool check_unbacked(const Value *value, GHashTable *bound, GError **error) {
    const Type *type = value->type;
    g_autoptr(GPtrArray) symbols = g_ptr_array_new();
    type_collect_symbols(type, symbols);
    for (guint i = 0; i < symbols->len; i++) {
        Sym symbol = symbols->pdata[i];
        if (sympy_is_unbacked(symbol) && !g_hash_table_contains(bound, symbol))
            return fail(error, "the type of %s depends on %s, which no value gives any longer",
                        value->name, symbol->name);
    }
    return true;
}

static bool check_bindings(const Program *program, GError **error) {
    const Model *model = program->model;
    g_autoptr(GHashTable) bound = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) types = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) holders = g_ptr_array_new();
    for (guint id = 0; id < model_value_limit(model); id++) {
        Value *value = model_value(model, id);
        if (!value || !value->producer->live || value->producer->graph->program != program ||
            !g_hash_table_add(types, (void *)value->type))
            continue;
        g_ptr_array_add(holders, value);
        note_binding(bound, value->type->scalar);
        note_binding(bound, value->type->offset);
        for (int i = 0; i < value->type->rank; i++) {
            note_binding(bound, value->type->sizes[i]);
            note_binding(bound, value->type->strides[i]);
        }
    }
    for (guint i = 0; i < holders->len; i++)
        if (!check_unbacked(holders->pdata[i], bound, error))
            return false;
    return true;
}

bool pt2_check_program(const Program *program, GError **error) {
    g_autoptr(GPtrArray) graphs = graph_with_bodies(program->graph);
    for (guint i = 0; i < graphs->len; i++)
        FOR_EACH_NODE(node, (const Graph *)graphs->pdata[i])
            if (!check_node(node, error))
                return false;
    return check_guards(program, error) && check_bindings(program, error);
}

bool pt2_check_edits(Model *model, guint mark, GError **error) {
    const GArray *edits = journal_pending(model);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint i = mark; i < edits->len; i++) {
        const Edit *edit = &g_array_index(edits, Edit, i);
        Node *node = edit->node;
        if (node && node->live && g_hash_table_add(seen, node) && !check_node(node, error))
            return false;
        Program *program = pt2_program_of_edit(edit);
        bool touches_interface =
            !node || (node->kind == NODE_PLACEHOLDER && node_result(node)->kind == VALUE_INPUT);
        if (touches_interface && g_hash_table_add(seen, program) && !check_guards(program, error))
            return false;
    }
    return true;
}

Program *pt2_program_of_edit(const Edit *edit) {
    if (edit->node)
        return edit->node->graph->program;
    return edit->kind == EDIT_RANGE ? edit->symbol.program : edit->guards.program;
}
