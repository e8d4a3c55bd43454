/* Computes symbolic sizes in the graph.
 *
 * Each size node goes into the run of size nodes that follows its latest operand. A later request
 * looks in just that run, so nodes are reused with no index to keep in step with undo. */
#include "base/error.h"
#include "ops/dialect.h"

/* How far any one search looks, which keeps a request's cost constant. */
enum { MAX_STEPS = 256 };

typedef struct {
    Node *before;
    const BuildTable *builders;
    GError **error;
} Request;

static bool compute(Request *request, Sym size, Arg *out);

/* The size that a value is, in the form that build_size gives; else NULL. */
static Sym size_held(const Value *value) {
    const Type *type = value->type;
    if (type->kind == TYPE_INT)
        return type->scalar;
    bool is_size_tensor = !role_has_strides(value->producer->graph->program) &&
                          type->dtype == DTYPE_INT64 && type->rank == 1 && type->n_content == 1;
    return is_size_tensor ? type->content[0] : NULL;
}

static bool is_size_node(const Node *node) {
    const Value *result = node_result(node);
    if (node->kind != NODE_OPERATOR)
        return false;
    return !result || result->type->kind == TYPE_INT || result->type->kind == TYPE_BOOL ||
           result->type->n_content > 0;
}

/* Looks for `size` in the run after `anchor`. If it is not there, `*end` is where to put it. */
static Value *find_in_run(const Request *request, const Value *anchor, Sym size, Node **end) {
    Node *node = anchor->producer;
    const Node *limit = node_within(request->before, node->graph);
    node = node->kind == NODE_PLACEHOLDER ? node->graph->last_placeholder->next : node->next;
    for (int step = 0; step < MAX_STEPS && node != limit && is_size_node(node); step++) {
        if (node->n_results == 1 && size_held(node->results[0]) == size)
            return node->results[0];
        node = node->next;
    }
    *end = node;
    return NULL;
}

/* Where a size, or an expression that can be solved for it, is to be had. */
typedef struct {
    Value *value;
    int axis; /* -1 if the value is that number itself */
    Sym held;
} Origin;

typedef bool (*Fits)(Sym held, Sym wanted);

static bool is_same(Sym held, Sym wanted) {
    return held == wanted;
}

/* Whether `held` is `scale * symbol + shift`. */
static bool split_linear(Sym held, Sym symbol, int64_t *scale, int64_t *shift) {
    Sym rest = sym_substitute(held, symbol, sym_int(0));
    return sym_as_int(rest, shift) &&
           sym_as_int(sym_exact_div(sym_sub(held, rest), symbol), scale) && *scale > 0 &&
           *shift > INT64_MIN;
}

static bool is_solvable(Sym held, Sym symbol) {
    int64_t scale, shift;
    return sym_is_dynamic(held) && split_linear(held, symbol, &scale, &shift);
}

static bool offers(Value *value, Sym size, Fits fits, Origin *origin) {
    Sym held = size_held(value);
    if (held && fits(held, size)) {
        *origin = (Origin){value, -1, held};
        return true;
    }
    for (int i = 0; type_is_tensor(value->type) && i < value->type->rank; i++) {
        if (fits(value->type->sizes[i], size)) {
            *origin = (Origin){value, i, value->type->sizes[i]};
            return true;
        }
    }
    return false;
}

/* The first input that has it, of the outermost graph in scope that has one. */
static bool find_input(const Request *request, Sym size, Fits fits, Origin *origin) {
    bool found = false;
    const Graph *graph = request->before->graph;
    for (; graph; graph = role_bodies_capture(graph->program) ? graph->parent : NULL) {
        const Node *node = graph->last_placeholder;
        for (int step = 0; node && step < MAX_STEPS; step++, node = node->previous) {
            Value *value = node_result(node);
            found |= value && offers(value, size, fits, origin);
        }
    }
    return found;
}

/* The earliest that has it among the values that `before` is computed from. */
static bool find_upstream(const Request *request, Sym size, Fits fits, Origin *origin) {
    const Node *pending[MAX_STEPS] = {request->before};
    int count = 1;
    bool found = false;
    for (int next = 0; next < count; next++) {
        FOR_EACH_OPERAND(use, pending[next]) {
            if (count == MAX_STEPS)
                break;
            pending[count++] = use->value->producer;
            if (!found || node_compare(use->value->producer, origin->value->producer) < 0)
                found |= offers(use->value, size, fits, origin);
        }
    }
    return found;
}

static bool read_origin(Request *request, const Origin *origin, Arg *out) {
    Node *end = NULL;
    Value *value =
        origin->axis < 0 ? origin->value : find_in_run(request, origin->value, origin->held, &end);
    if (!value)
        value = request->builders->size_query(end, origin->value, origin->axis, request->error);
    *out = arg_value(value);
    return value != NULL;
}

/* A size with the argument that computes it; a number gets one only when it is needed. */
typedef struct {
    Sym size;
    Arg arg;
} Term;

static Term number_term(int64_t number) {
    return (Term){sym_int(number), arg_none()};
}

static bool compute_term(Request *request, Sym size, Term *term) {
    *term = (Term){size, arg_none()};
    return size->kind == SYM_INT || compute(request, size, &term->arg);
}

static bool give_literal(Request *request, Node *before, Term *term) {
    return term->arg.kind != ARG_NONE ||
           request->builders->size_literal(before, term->size->number, &term->arg, request->error);
}

static Sym apply(SymKind kind, Sym a, Sym b) {
    static Sym (*const operations[])(Sym, Sym) = {
        [SYM_ADD] = sym_add, [SYM_MUL] = sym_mul, [SYM_FLOOR_DIV] = sym_floor_div,
        [SYM_MOD] = sym_mod, [SYM_MIN] = sym_min, [SYM_MAX] = sym_max,
    };
    return operations[kind](a, b);
}

/* Makes `left` the result of `left KIND right`. */
static bool combine(Request *request, SymKind kind, Term *left, Term right) {
    Sym size = apply(kind, left->size, right.size);
    if (!size)
        return decline(request->error, "a size is too large to compute");
    if (size == left->size)
        return true;
    Value *a = arg_as_value(&left->arg), *b = arg_as_value(&right.arg);
    Value *anchor = !a || (b && node_compare(a->producer, b->producer) < 0) ? b : a;
    Node *end = request->before;
    Value *value = anchor ? find_in_run(request, anchor, size, &end) : NULL;
    if (!value && give_literal(request, end, left) && give_literal(request, end, &right))
        value = request->builders->size_arithmetic(end, kind, left->arg, right.arg, request->error);
    *left = (Term){size, arg_value(value)};
    return value != NULL;
}

static bool solve(Request *request, const Origin *origin, Sym symbol, Arg *out) {
    int64_t scale = 1, shift = 0;
    split_linear(origin->held, symbol, &scale, &shift);
    Term term = {origin->held};
    bool solved = read_origin(request, origin, &term.arg) &&
                  combine(request, SYM_ADD, &term, number_term(-shift)) &&
                  combine(request, SYM_FLOOR_DIV, &term, number_term(scale));
    *out = term.arg;
    return solved;
}

static bool compute_parts(Request *request, Sym size, Arg *out) {
    Term total, part;
    if (!compute_term(request, size->args[0], &total))
        return false;
    for (int i = 1; i < size->n_args; i++) {
        if (!compute_term(request, size->args[i], &part) ||
            !combine(request, size->kind, &total, part))
            return false;
    }
    bool has_number = size->kind == SYM_ADD || size->kind == SYM_MUL;
    if (has_number && !combine(request, size->kind, &total, number_term(size->number)))
        return false;
    *out = total.arg;
    return true;
}

static bool is_arithmetic(Sym size) {
    return size->kind >= SYM_MUL && size->kind <= SYM_MAX && !size->is_real;
}

/* Whether the inputs alone are enough, so that nothing else is kept alive for this size. */
static bool follows_from_inputs(const Request *request, Sym size) {
    Origin origin;
    if (size->kind == SYM_INT || find_input(request, size, is_same, &origin))
        return true;
    if (size->kind == SYM_SYMBOL)
        return find_input(request, size, is_solvable, &origin);
    bool follows = is_arithmetic(size);
    for (int i = 0; follows && i < size->n_args; i++)
        follows = follows_from_inputs(request, size->args[i]);
    return follows;
}

static bool compute(Request *request, Sym size, Arg *out) {
    Origin origin;
    if (find_input(request, size, is_same, &origin) ||
        (!follows_from_inputs(request, size) && find_upstream(request, size, is_same, &origin)))
        return read_origin(request, &origin, out);
    if (is_arithmetic(size))
        return compute_parts(request, size, out);
    if (size->kind == SYM_SYMBOL && (find_input(request, size, is_solvable, &origin) ||
                                     find_upstream(request, size, is_solvable, &origin)))
        return solve(request, &origin, size, out);
    g_autofree char *text = sym_to_string(size);
    return decline(request->error, "nothing before %s has the size %s", node_name(request->before),
                   text);
}

bool build_size(Node *before, Sym size, Arg *out, GError **error) {
    Request request = {before, operators_of(before->graph->program->graph->output)->builders,
                       error};
    if (!size)
        return decline(error, "a size that %s needs is not known", node_name(before));
    if (size->kind == SYM_INT)
        return request.builders->size_literal(before, size->number, out, error);
    return compute(&request, size, out);
}
