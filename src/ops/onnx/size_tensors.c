#include "ops/size_tensors.h"

#include "ops/dialect.h"
#include "ops/onnx/build.h"
#include "ops/schema.h"

bool size_tensors_are_used(const Program *program) {
    return program->graph->dialect == &onnx_dialect;
}

static bool has_param(const Program *program, const char *op, const char *name) {
    const Schema *schema = schema_find(program, op);
    return schema && schema_param(schema, name);
}

bool size_tensors_query_ranges(const Program *program) {
    return has_param(program, "onnx.Shape", "start");
}

Value *size_tensor_query(Node *before, Value *tensor, int rank, int start, int end,
                         GError **error) {
    if (start == 0 && end == rank)
        return BUILD(before, error, "Shape", {"data", arg_value(tensor)});
    return BUILD(before, error, "Shape", {"data", arg_value(tensor)}, {"start", arg_int(start)},
                 {"end", arg_int(end)});
}

Value *size_tensor_pick(Node *before, Value *vector, int rank, int count, const int64_t *positions,
                        GError **error) {
    Value *indices = size_tensor_constant(before, rank, count, positions, error);
    return indices ? BUILD(before, error, "Gather", {"data", arg_value(vector)},
                           {"indices", arg_value(indices)})
                   : NULL;
}

Value *size_tensor_join(Node *before, int count, Value *const *parts, GError **error) {
    return BUILD(before, error, "Concat",
                 {"inputs", arg_values(before->graph->model, count, parts)}, {"axis", arg_int(0)});
}

Value *size_tensor_arithmetic(Node *before, SymKind kind, Value *a, Value *b, GError **error) {
    const char *op = kind == SYM_ADD ? "onnx.Add" : kind == SYM_MUL ? "onnx.Mul" : "onnx.Div";
    return onnx_build(before, op, (NamedArg[]){{"A", arg_value(a)}, {"B", arg_value(b)}, {NULL}},
                      error);
}

Value *reshaping_target(const Node *node) {
    return g_str_equal(node->op, "onnx.Reshape") ? arg_as_value(node_arg(node, "shape")) : NULL;
}

static bool is_same(const Reshaping *reshaping, Sym a, Sym b) {
    return a == b || range_same(graph_ranges(reshaping->site->graph), a, b);
}

static bool is_positive(const Reshaping *reshaping, Sym size) {
    return size && range_of(graph_ranges(reshaping->site->graph), size).min > 0;
}

static bool can_copy(const Reshaping *reshaping, int dim) {
    return dim < reshaping->from->rank &&
           is_same(reshaping, reshaping->from->sizes[dim], reshaping->to->sizes[dim]);
}

/* What the site's size tensor holds for a dim, or NULL. */
static Sym stated(const Reshaping *reshaping, int dim) {
    const Type *target = reshaping->target;
    return target && target->n_content == reshaping->to->rank ? target->content[dim] : NULL;
}

static bool has_dims_of(const Type *a, const Type *b) {
    for (int i = 0; i < b->rank; i++) {
        int surplus = 0;
        for (int k = 0; k < MAX(a->rank, b->rank); k++)
            surplus += (k < a->rank && a->sizes[k] == b->sizes[i]) -
                       (k < b->rank && b->sizes[k] == b->sizes[i]);
        if (surplus != 0 && !sym_is(b->sizes[i], 1))
            return false;
    }
    return b->rank >= 0;
}

/* Beside a size of 0, -1 could be anything, and ONNX Runtime goes by the operand's other dims. That
 * is no worse where the site has it already, for an operand with the same dims, unless the size is
 * always 0: the loader refuses that. */
static bool can_leave_open(const Reshaping *reshaping, int dim) {
    bool can = true;
    for (int i = 0; i < reshaping->to->rank; i++) {
        if (i != dim && sym_is(reshaping->to->sizes[i], 0))
            return false;
        can = can && (i == dim || is_positive(reshaping, reshaping->to->sizes[i]));
    }
    return can || (sym_is(stated(reshaping, dim), -1) &&
                   has_dims_of(reshaping->from, reshaping->operand) &&
                   has_dims_of(reshaping->operand, reshaping->from));
}

static bool find_constant_target(const Reshaping *reshaping, int64_t *numbers) {
    int n_open = 0;
    for (int i = 0; i < reshaping->to->rank; i++) {
        if (sym_as_int(reshaping->to->sizes[i], &numbers[i]) && numbers[i] > 0)
            continue;
        numbers[i] = can_copy(reshaping, i) ? 0 : -1;
        if (numbers[i] < 0 && (n_open++ > 0 || !can_leave_open(reshaping, i)))
            return false;
    }
    return true;
}

/* The dims of size 1 that `wide` has beyond `narrow`: how many, or 0 if they differ otherwise. */
static int find_added_ones(const Reshaping *reshaping, const Type *narrow, const Type *wide,
                           int64_t *axes) {
    int count = 0, matched = 0;
    for (int i = 0; i < wide->rank; i++) {
        if (matched < narrow->rank && is_same(reshaping, narrow->sizes[matched], wide->sizes[i]))
            matched++;
        else if (sym_is(wide->sizes[i], 1))
            axes[count++] = i;
        else
            return 0;
    }
    return matched == narrow->rank ? count : 0;
}

static Value *build_with_list(const Reshaping *reshaping, const char *op, const char *name,
                              int count, const int64_t *numbers, GError **error) {
    Arg list;
    if (!onnx_build_list(reshaping->site, op, name, count, numbers, &list, error))
        return NULL;
    const NamedArg args[] = {{"data", arg_value(reshaping->source)}, {name, list}, {NULL}};
    return onnx_build(reshaping->site, op, args, error);
}

/* Where Flatten would cut the source's dims to give the result's two; or -1. */
static int find_cut(const Reshaping *reshaping) {
    const Type *from = reshaping->from, *to = reshaping->to;
    /* Before opset 9 it takes only floats. */
    for (int i = 0; to->rank == 2 && reshaping->site->graph->program->opset >= 9 && i <= from->rank;
         i++) {
        if (is_same(reshaping, sym_product(i, from->sizes), to->sizes[0]) &&
            is_same(reshaping, sym_product(from->rank - i, from->sizes + i), to->sizes[1]))
            return i;
    }
    return -1;
}

Value *reshaping_build_constant(const Reshaping *reshaping, GError **error) {
    const Type *from = reshaping->from, *to = reshaping->to;
    int64_t numbers[MAX_RANK];
    if (find_constant_target(reshaping, numbers))
        return build_with_list(reshaping, "onnx.Reshape", "shape", to->rank, numbers, error);
    int count = find_added_ones(reshaping, from, to, numbers);
    if (count > 0)
        return build_with_list(reshaping, "onnx.Unsqueeze", "axes", count, numbers, error);
    count = find_added_ones(reshaping, to, from, numbers);
    if (count > 0)
        return build_with_list(reshaping, "onnx.Squeeze", "axes", count, numbers, error);
    int cut = find_cut(reshaping);
    return cut < 0 ? NULL
                   : BUILD(reshaping->site, error, "Flatten",
                           {"input", arg_value(reshaping->source)}, {"axis", arg_int(cut)});
}

/* Whether the site's size tensor gives the wanted shape, if its 0 stands for 0 or for a copy. */
static bool target_holds(const Reshaping *reshaping, bool allows_zero) {
    const Ranges *ranges = graph_ranges(reshaping->site->graph);
    for (int i = 0; i < reshaping->to->rank; i++) {
        Sym size = stated(reshaping, i);
        if ((sym_is(size, -1) && can_leave_open(reshaping, i)) ||
            (!allows_zero && sym_is(size, 0) && can_copy(reshaping, i)))
            continue;
        bool copies_zero = i < reshaping->from->rank && size &&
                           range_implies(ranges, size, 0, reshaping->from->sizes[i]);
        if (!size || sym_is(size, -1) || !is_same(reshaping, size, reshaping->to->sizes[i]) ||
            !(allows_zero || copies_zero || is_positive(reshaping, size)))
            return false;
    }
    return true;
}

Value *reshaping_build_alike(const Reshaping *reshaping, GError **error) {
    Node *site = reshaping->site;
    Arg data = arg_value(reshaping->source), target = arg_value(reshaping_target(site));
    if (target.kind == ARG_NONE)
        return NULL;
    if (target_holds(reshaping, false))
        return BUILD(site, error, "Reshape", {"data", data}, {"shape", target});
    if (has_param(site->graph->program, site->op, "allowzero") && target_holds(reshaping, true))
        return BUILD(site, error, "Reshape", {"data", data}, {"shape", target},
                     {"allowzero", arg_int(1)});
    return NULL;
}
