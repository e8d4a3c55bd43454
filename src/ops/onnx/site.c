#include "ops/onnx/site.h"

#include "ops/onnx/content.h"

/* A size that is longer than this says nothing to anyone, and is slow to reason about. */
enum { MAX_SIZE_WEIGHT = 160 };

Site site_open(Inference *inference, const Node *node, Frame *frame) {
    return (Site){.inference = inference,
                  .node = node,
                  .ranges = inference ? inference->ranges : graph_ranges(node->graph),
                  .schema = schema_of(node),
                  .record = record_of(node),
                  .opset = node->graph->program->opset > 0 ? node->graph->program->opset : INT_MAX,
                  .inputs = onnx_inputs(node),
                  .frame = frame};
}

void site_close(Site *site) {
    g_ptr_array_unref(site->inputs);
}

const Type *site_type(const Site *site, const Value *value) {
    if (!value)
        return type_unknown();
    /* Of a default, only the values are assumed. */
    return value->type->is_default ? type_shown(value->type)
                                   : infer_see(site->inference, value->type);
}

Value *site_value(const Site *site, guint position) {
    return position < site->inputs->len ? site->inputs->pdata[position] : NULL;
}

const Type *site_input(const Site *site, guint position) {
    return site_type(site, site_value(site, position));
}

static bool is_reference(const Arg *arg) {
    return arg && arg->kind == ARG_RAW && arg->text[0] == '@';
}

/* What the call does not give stays a reference, since the function may have a default for it. */
static const Arg *follow(const Site *site, const Arg *arg) {
    if (!is_reference(arg) || !site->frame || !site->frame->call)
        return arg;
    const Site *call = site->frame->call;
    const Arg *given = node_arg(call->node, arg->text + 1);
    return given ? follow(call, given) : arg;
}

const Arg *site_arg(const Site *site, const char *name) {
    const Arg *arg = follow(site, schema_arg(site->node, name));
    return arg_is_none(arg) ? NULL : arg;
}

bool site_has_open_reference(const Site *site) {
    for (int i = 0; i < site->node->n_args; i++)
        if (is_reference(follow(site, &site->node->args[i].arg)))
            return true;
    return false;
}

int64_t site_int(const Site *site, const char *name, int64_t fallback) {
    const Arg *arg = site_arg(site, name);
    if (arg && arg->kind == ARG_DTYPE)
        return onnx_dtype_code(arg->dtype);
    return arg && (arg->kind == ARG_INT || arg->kind == ARG_BOOL) ? arg->integer : fallback;
}

bool site_text_is(const Site *site, const char *name, const char *text) {
    return arg_text_is(site_arg(site, name), text);
}

int site_axis(Site *site, int64_t fallback, int rank) {
    return infer_axis(site->inference, site_int(site, "axis", fallback), rank);
}

static bool value_content(const Site *site, const Value *value, Content *content) {
    const Type *type = site_type(site, value);
    bool is_followed = content_is_followed(type) && content_blank(type, content);
    if (value && value_is_weight(value) && is_followed &&
        (!value->type->is_default || infer_may_assume(site->inference, ASSUMED_DEFAULT, NULL)))
        return content_of_literal(type, value->storage, content);
    if (!content_blank(type, content))
        return false;
    for (int i = 0; type->n_content == content->count && i < content->count; i++)
        content->items[i] = type->content[i];
    return true;
}

bool site_content(const Site *site, guint position, Content *content) {
    return value_content(site, site_value(site, position), content);
}

bool site_list(const Site *site, const char *name, Content *content) {
    const Arg *arg = site_arg(site, name);
    if (!arg || arg->kind == ARG_VALUE)
        return value_content(site, arg_as_value(arg), content);
    const Arg *items = arg->kind == ARG_LIST ? arg->list.items : arg;
    content->count = arg->kind == ARG_LIST ? arg->list.count : 1;
    if (content->count > MAX_CONTENT || arg->kind == ARG_RAW)
        return false;
    for (int i = 0; i < content->count; i++)
        content->items[i] = items[i].kind == ARG_FLOAT ? content_real(DTYPE_FLOAT32, items[i].real)
                                                       : arg_as_sym(&items[i]);
    return true;
}

Sym site_scalar(const Site *site, const char *name) {
    Content content;
    return site_list(site, name, &content) && content.count == 1 ? content.items[0] : NULL;
}

int site_ints(const Site *site, const char *name, int64_t *out) {
    Content content;
    if (!site_arg(site, name))
        return LIST_ABSENT;
    if (!site_list(site, name, &content))
        return LIST_UNKNOWN;
    for (int i = 0; i < content.count; i++)
        if (!sym_as_int(content.items[i], &out[i]))
            return LIST_UNKNOWN;
    return content.count;
}

int site_axes(Site *site, const char *name, int rank, int *out) {
    int64_t axes[MAX_CONTENT];
    bool seen[MAX_RANK] = {false};
    int count = site_ints(site, name, axes);
    for (int i = 0; i < count; i++) {
        int axis = infer_axis(site->inference, axes[i], rank);
        if (seen[axis] || site->inference->status == INFER_INVALID) {
            infer_invalid(site->inference, "names an axis twice in '%s'", name);
            return LIST_UNKNOWN;
        }
        seen[axis] = true;
        out[i] = axis;
    }
    return count;
}

bool site_assumes(const Site *site, Sym condition) {
    return range_always(site->ranges, condition) ||
           infer_may_assume(site->inference, ASSUMED_CONDITION, condition);
}

int site_sign(Site *site, Sym number) {
    if (!number || number->is_real)
        return 0;
    Sym is_negative = sym_lt(number, sym_int(0));
    Truth negative = range_decide(site->ranges, is_negative);
    if (negative != TRUTH_MAYBE)
        return negative == TRUTH_ALWAYS ? -1 : 1;
    /* `h - 2` and `-n` change sign only at sizes so small that the model has no use for them. */
    Range range = range_of(site->ranges, number);
    enum { LOPSIDED = 4 };
    bool rises = range.max / LOPSIDED > -(range.min + 1);
    if (!rises && range.min / LOPSIDED >= -range.max)
        return 0;
    Sym usual = rises ? sym_not(is_negative) : is_negative;
    if (!site_assumes(site, usual))
        return 0;
    infer_require(site->inference, usual, "a size or index whose sign does not change");
    return rises ? 1 : -1;
}

Sym site_data_size(const Site *site, int result, int axis) {
    if (site->frame || result >= site->node->n_results)
        return NULL;
    const Type *type = type_shown(site->node->results[result]->type);
    Sym size = axis < type->rank ? type->sizes[axis] : NULL;
    bool is_named = size && size->kind == SYM_SYMBOL;
    return is_named && infer_may_assume(site->inference, ASSUMED_DECLARED, NULL) ? size : NULL;
}

/* A slice of one element from a dim that may be empty has the size min(1, n). */
static Sym usual_broadcast(Site *site, Sym a, Sym b) {
    if (sym_is_dynamic(a) && range_of(site->ranges, a).max <= 1 && !sym_is(b, 1))
        return b;
    if (sym_is_dynamic(b) && range_of(site->ranges, b).max <= 1 && !sym_is(a, 1))
        return a;
    Sym one_is_1 = sym_or(sym_eq(a, sym_int(1)), sym_eq(b, sym_int(1)));
    if (range_decide(site->ranges, sym_eq(a, b)) == TRUTH_NEVER &&
        range_decide(site->ranges, one_is_1) == TRUTH_MAYBE) {
        infer_require(site->inference, one_is_1, "a size of 1 to broadcast");
        return range_max(site->ranges, a, b);
    }
    bool is_simpler = a && b && b->weight < a->weight;
    return infer_broadcast_sizes(site->inference, is_simpler ? b : a, is_simpler ? a : b);
}

/* Where the operator runs, the two are equal or one is 1. */
static Sym exact_broadcast(const Ranges *ranges, Sym a, Sym b) {
    if (a && b && (b->weight != a->weight ? b->weight < a->weight : sym_compare(b, a) < 0))
        return exact_broadcast(ranges, b, a);
    if (a == b || range_implies(ranges, a, 1, b))
        return a;
    if (range_implies(ranges, b, 1, a))
        return b;
    return sym_unless(a, 1, b);
}

Sym site_broadcast_sizes(Site *site, Sym a, Sym b) {
    Sym usual = usual_broadcast(site, a, b), exact = exact_broadcast(site->ranges, a, b);
    if (usual == exact || (exact && (exact == a || exact == b)))
        return exact;
    Sym condition = sym_or(sym_eq(a, b), sym_ne(usual, sym_int(1)));
    if (!condition)
        condition = sym_ne(usual, sym_int(1));
    return infer_may_assume(site->inference, ASSUMED_CONDITION, condition) ? usual : exact;
}

void site_broadcast(Site *site, Type *shape, const Type *other) {
    if (shape->rank < 0 || other->rank < 0) {
        shape->rank = RANK_UNKNOWN;
        return;
    }
    int rank = MAX(shape->rank, other->rank);
    for (int back = 1; back <= rank; back++) {
        Sym a = back <= shape->rank ? shape->sizes[shape->rank - back] : sym_int(1);
        Sym b = back <= other->rank ? other->sizes[other->rank - back] : sym_int(1);
        shape->sizes[rank - back] = a == b ? a : site_broadcast_sizes(site, a, b);
    }
    shape->rank = rank;
}

void site_need_vectors(Site *site, const char *names) {
    g_auto(GStrv) list = g_strsplit(names, " ", -1);
    for (char **name = list; *name; name++) {
        const Value *value = arg_as_value(node_arg(site->node, *name));
        int rank = site_type(site, value)->rank;
        if (rank >= 0 && rank != 1)
            infer_invalid(site->inference, "needs a vector as '%s', not a tensor of rank %d", *name,
                          rank);
    }
}

bool site_has_rank(Site *site, const Type *type, int min, int max) {
    if (type->rank < 0 || (type->rank >= min && type->rank <= max))
        return type->rank >= 0;
    return infer_invalid(site->inference, "takes no operand of rank %d there", type->rank);
}

Type shape_of_rank(int rank) {
    return (Type){.kind = TYPE_TENSOR, .rank = rank >= 0 && rank <= MAX_RANK ? rank : RANK_UNKNOWN};
}

Type shape_like(const Type *type) {
    Type shape = shape_of_rank(type->rank);
    for (int i = 0; i < type->rank; i++)
        shape.sizes[i] = type->sizes[i];
    return shape;
}

void shape_push(Type *shape, Sym size) {
    if (shape->rank < 0 || shape->rank == MAX_RANK)
        shape->rank = RANK_UNKNOWN;
    else
        shape->sizes[shape->rank++] = size;
}

void shape_push_dims(Type *shape, const Type *from, int first, int end) {
    for (int i = first; i < end; i++)
        shape_push(shape, from->sizes[i]);
}

Dtype site_implied_dtype(const Site *site, guint result) {
    const OnnxConstraint *wanted =
        site->schema ? onnx_output_constraint(site->schema, result) : NULL;
    if (!wanted || !wanted->dtypes)
        return DTYPE_UNKNOWN;
    for (guint i = 0; wanted->variable && i < site->inputs->len; i++) {
        const OnnxConstraint *given = onnx_input_constraint(site->schema, i);
        if (given && given->variable == wanted->variable && site_input(site, i)->dtype)
            return site_input(site, i)->dtype;
    }
    int code = g_bit_nth_lsf(wanted->dtypes, -1);
    return wanted->dtypes == UINT64_C(1) << code ? onnx_dtype(code) : DTYPE_UNKNOWN;
}

void site_give_content(Site *site, Type shape, const Content *content) {
    if (shape.dtype == DTYPE_UNKNOWN)
        shape.dtype = site_implied_dtype(site, site->inference->types->len);
    for (int i = 0; i < shape.rank; i++) {
        Sym size = shape.sizes[i];
        shape.sizes[i] = size && !size->is_real && size->weight <= MAX_SIZE_WEIGHT
                             ? range_simplify(site->ranges, size)
                             : NULL;
        if (sym_as_int(shape.sizes[i], NULL) && shape.sizes[i]->number < 0) {
            infer_invalid(site->inference, "would give dim %d a negative size", i);
            shape.sizes[i] = NULL;
        }
    }
    Content blank;
    if (content && content_is_followed(&shape) && content_blank(&shape, &blank) &&
        blank.count == content->count && content_says_something(content)) {
        shape.n_content = content->count;
        shape.content = content->items;
    }
    infer_result(site->inference, type_intern(&shape));
}

void site_give(Site *site, Type shape) {
    site_give_content(site, shape, NULL);
}

void site_give_as(Site *site, Dtype dtype, Type shape) {
    shape.dtype = dtype;
    site_give(site, shape);
}
