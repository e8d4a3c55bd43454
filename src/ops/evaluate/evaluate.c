/* The families that make new elements. */
#include "base/progress.h"
#include "ir/weights/tensor.h"
#include "ops/evaluate/job.h"
#include "ops/sizing.h"

enum { MAX_TERMS_SUMMED = 1 << 26 };
#define MAX_ELEMENTS (INT64_C(1) << 32)

const Arg *job_arg(const Job *job, const char *const *names) {
    for (; *names; names++)
        if (!arg_is_none(schema_arg(job->node, *names)))
            return schema_arg(job->node, *names);
    return NULL;
}

bool job_flag(const Job *job, const char *name) {
    const Arg *flag = JOB_ARG(job, name);
    return flag && !sym_is(arg_as_sym(flag), 0);
}

static Constant lone(const Job *job, Dtype dtype, Element element) {
    return constant_in_memory(job->model, type_tensor(dtype, 0, NULL),
                              g_memdup2(&element, sizeof element));
}

Constant job_number(const Job *job, int64_t number) {
    return lone(job, DTYPE_INT64, (Element){.whole = number});
}

bool job_constant(const Job *job, const Arg *arg, Constant *out) {
    const Value *value = arg_as_value(arg);
    int64_t number;
    if (arg_is_none(arg))
        return false;
    if (value && type_is_tensor(value->type))
        return job->find(value, out, job->data, job->error) && dtype_bits(out->type->dtype) >= 8;
    if (arg->kind == ARG_TENSOR) {
        *out = (Constant){arg->tensor.type, arg->tensor.storage};
        return tensor_check(out->type, out->storage, NULL, NULL) &&
               dtype_bits(out->type->dtype) >= 8;
    }
    if (arg->kind == ARG_FLOAT)
        *out = lone(job, DTYPE_FLOAT64, (Element){.real = arg->real});
    else if (sym_as_int(arg_as_sym(arg), &number))
        *out = job_number(job, number);
    else
        return false;
    return true;
}

bool job_first(const Job *job, Constant *out) {
    const Use *use = job->node->operands;
    return use && job_constant(job, &(Arg){ARG_VALUE, .use = *use}, out);
}

int job_ints(const Arg *arg, int64_t *out) {
    Sym numbers[2 * MAX_RANK];
    int count = sizing_read(arg, numbers, 2 * MAX_RANK);
    for (int i = 0; i < count; i++)
        if (!sym_as_int(numbers[i], &out[i]))
            return -1;
    return count;
}

int job_axes(const Job *job, int rank, int *axes) {
    const Arg *arg = JOB_ARG(job, "dim", "axis", "axes");
    int64_t listed[2 * MAX_RANK];
    int count = arg ? job_ints(arg, listed) : 0;
    for (int i = 0; i < count; i++) {
        if (i >= rank || listed[i] < -rank || listed[i] >= rank)
            return -1;
        axes[i] = (int)(listed[i] < 0 ? listed[i] + rank : listed[i]);
    }
    return count;
}

static bool is_real(Dtype dtype) {
    return dtype_category(dtype) == CATEGORY_FLOAT;
}

static bool is_number(Dtype dtype) {
    return dtype_decode(dtype, &(double){0}, 0, &(double){0});
}

/* Runtimes work on half floats as on float32. */
static Dtype working_dtype(Dtype dtype) {
    return !is_real(dtype) ? DTYPE_INT64 : dtype == DTYPE_FLOAT64 ? dtype : DTYPE_FLOAT32;
}

static const Type *retyped(const Type *type, Dtype dtype) {
    return type_tensor(dtype, type->rank, type->sizes);
}

static bool broadcasts_to(const Type *from, const Type *to) {
    bool fits = from->rank <= to->rank;
    for (int i = 1; fits && i <= from->rank; i++)
        fits = sym_is(from->sizes[from->rank - i], 1) ||
               from->sizes[from->rank - i] == to->sizes[to->rank - i];
    return fits;
}

static bool apply(const Job *job, Formula formula, const Constant *operands, const Type *type,
                  Constant *out) {
    g_autofree Tap *taps = g_new(Tap, formula.n_taps);
    for (int i = 0; i < formula.n_taps; i++) {
        if (!broadcasts_to(operands[i].type, type) || !is_number(operands[i].type->dtype))
            return false;
        taps[i] = tap_broadcast(operands[i], type->rank);
    }
    formula.kind = FORMULA_MATH;
    formula.taps = taps;
    return is_number(type->dtype) && formula_constant(job->model, &formula, type, out, job->error);
}

bool job_math(const Job *job, Math math, int count, const Constant *operands, const Type *type,
              Constant *out) {
    Formula formula = {.n_taps = count, .math = math, .working = working_dtype(type->dtype)};
    return apply(job, formula, operands, type, out);
}

bool job_cast(const Job *job, Dtype dtype, Constant *constant) {
    Constant from = *constant;
    /* Half floats are reached through float32, which may round twice. */
    Dtype working = !is_real(from.type->dtype)                 ? DTYPE_INT64
                    : is_real(dtype) && dtype_bits(dtype) < 32 ? DTYPE_FLOAT32
                                                               : DTYPE_FLOAT64;
    return from.type->dtype == dtype || apply(job, (Formula){.n_taps = 1, .working = working},
                                              &from, retyped(from.type, dtype), constant);
}

bool evaluate_packed(Model *model, Constant weight, const Constant *factors, Constant *out,
                     GError **error) {
    const Type *type = weight.type;
    if (dtype_bits(type->dtype) < 8)
        return decline(error, "its elements are smaller than a byte");
    if (!factors)
        return formula_constant(
            model, &(Formula){FORMULA_LAYERS, 1, (Tap[]){tap_broadcast(weight, type->rank)}}, type,
            out, error);
    Formula formula = {.n_taps = 2, .math = MATH_MUL, .working = DTYPE_FLOAT64};
    return (is_real(type->dtype) && dtype_bits(type->dtype) >= 16 &&
            apply(&(Job){model, .error = error}, formula, (Constant[]){weight, *factors}, type,
                  out)) ||
           decline(error, "only floats can be scaled, by factors that broadcast to their shape");
}

/* Appends the tensors and numbers that it works on; the other arguments qualify what it does. */
static bool list_operands(const Job *job, GArray *operands) {
    const Schema *schema = schema_of(job->node);
    for (int i = 0; i < schema->n_params; i++) {
        const Param *param = &schema->params[i];
        const Arg *arg = node_arg(job->node, param->name);
        if (param->keyword_only || g_str_equal(param->name, "alpha") || arg_is_none(arg))
            continue;
        bool is_list = arg->kind == ARG_LIST;
        for (int k = 0; k < (is_list ? arg->list.count : 1); k++) {
            Constant operand;
            if (!job_constant(job, is_list ? &arg->list.items[k] : arg, &operand))
                return false;
            g_array_append_val(operands, operand);
        }
    }
    return operands->len > 0;
}

/* Numbers take the dtype of the tensors that they are compared with, which has to be one. */
static bool compare(const Job *job, Math math, Constant *operands) {
    Dtype dtype = job->node->operands->value->type->dtype;
    FOR_EACH_OPERAND(use, job->node)
        if (use->value->type->dtype != dtype)
            return false;
    if (is_real(operands[1].type->dtype) && !is_real(dtype))
        dtype = DTYPE_FLOAT32;
    Formula formula = {.n_taps = 2, .math = math, .working = working_dtype(dtype)};
    return (dtype == DTYPE_BOOL ||
            (job_cast(job, dtype, &operands[0]) && job_cast(job, dtype, &operands[1]))) &&
           apply(job, formula, operands, job->type, job->out);
}

static bool clamp(const Job *job) {
    const Arg *bounds[] = {JOB_ARG(job, "min"), JOB_ARG(job, "max")};
    bool known = job_first(job, job->out) && (bounds[0] || bounds[1]);
    for (int i = 0; known && i < 2; i++) {
        Constant pair[2] = {*job->out};
        known =
            !bounds[i] || (job_constant(job, bounds[i], &pair[1]) &&
                           job_math(job, i ? MATH_MIN : MATH_MAX, 2, pair, job->type, job->out));
    }
    return known;
}

/* PyTorch rounds operands to a half float first, but for a lone factor or divisor. */
static bool round_operands(const Job *job, Math math, int count, Constant *operands) {
    if (!is_real(job->type->dtype) || dtype_bits(job->type->dtype) >= 32 ||
        job->node->graph->dialect->only_tensors)
        return true;
    for (int i = 0; i < count; i++) {
        bool scales =
            i == 1 && (math == MATH_MUL || math == MATH_DIV) && constant_count(operands[i]) == 1;
        if (!scales && !job_cast(job, job->type->dtype, &operands[i]))
            return false;
    }
    return true;
}

static bool elementwise(const Job *job, Math math) {
    if (math == MATH_CLAMP)
        return clamp(job);
    g_autoptr(GArray) listed = g_array_new(false, false, sizeof(Constant));
    const Arg *alpha = JOB_ARG(job, "alpha"), *rounding = JOB_ARG(job, "rounding_mode");
    if (!list_operands(job, listed) || JOB_ARG(job, "axis", "decimals"))
        return false;
    Constant *operands = (Constant *)listed->data;
    Formula formula = {.n_taps = (int)listed->len,
                       .math = arg_text_is(rounding, "floor") ? MATH_FLOOR_DIV : math,
                       .working = working_dtype(job->type->dtype),
                       .truncates = job_flag(job, "fmod")};
    if (math >= MATH_EQUAL && math <= MATH_AT_LEAST)
        return listed->len == 2 && compare(job, math, operands);
    if (listed->len == 1 && schema_of(job->node)->params[0].is_list)
        formula.math = MATH_NONE;
    if (job->type->dtype == DTYPE_BOOL)
        formula.working = DTYPE_FLOAT64;
    /* How a quotient of floats is rounded to a whole number differs from kernel to kernel. */
    if (((rounding || math == MATH_FLOOR_DIV) && formula.working != DTYPE_INT64) ||
        (math == MATH_WHERE && listed->len != 3) ||
        !round_operands(job, math, formula.n_taps, operands))
        return false;
    if (alpha && !sym_is(arg_as_sym(alpha), 1)) {
        Constant pair[2] = {operands[listed->len - 1]};
        if (listed->len != 2 || !job_constant(job, alpha, &pair[1]) ||
            !round_operands(job, math, 1, &pair[1]) ||
            !job_math(job, MATH_MUL, 2, pair, retyped(pair[0].type, formula.working), &operands[1]))
            return false;
    }
    return apply(job, formula, operands, job->type, job->out);
}

static bool fill(const Job *job) {
    const Arg *stated = JOB_ARG(job, "fill_value", "value", "s");
    bool has_ones = has_fact(job->node, OF_ONES);
    if (!stated && !has_ones && !has_fact(job->node, OF_ZEROS) &&
        family_of(job->node) != FAMILY_FILL)
        return false;
    Constant element = job_number(job, has_ones);
    if ((stated && !job_constant(job, stated, &element)) || constant_count(element) != 1 ||
        !job_cast(job, job->type->dtype, &element))
        return false;
    Formula formula = {FORMULA_LAYERS, 1, (Tap[]){tap_first(element)}};
    return formula_constant(job->model, &formula, job->type, job->out, job->error);
}

static bool read_elements(const Job *job, Constant constant, bool as_reals, uint64_t first,
                          uint64_t count, Element *out) {
    const Type *type = constant.type;
    return as_reals
               ? tensor_read_doubles(type, constant.storage, first, count, &out->real, job->error)
               : tensor_read_ints(type, constant.storage, first, count, &out->whole, job->error);
}

/* Room for all of a result in float64 or int64; NULL if it is too large. */
static Element *make_room(const Job *job) {
    int64_t count = type_element_count(job->type)->number;
    if (count > MAX_IN_MEMORY)
        decline(job->error, "its result is too large to work out in memory");
    return count <= MAX_IN_MEMORY && is_number(job->type->dtype) ? g_new0(Element, count + 1)
                                                                 : NULL;
}

/* Takes over what make_room gave. */
static bool give(const Job *job, Element *elements) {
    Dtype dtype = is_real(job->type->dtype) ? DTYPE_FLOAT64 : DTYPE_INT64;
    *job->out = constant_in_memory(job->model, retyped(job->type, dtype), elements);
    return job_cast(job, job->type->dtype, job->out);
}

static bool read_lone(const Job *job, const Arg *arg, int64_t fallback, Element *out) {
    bool as_reals = is_real(job->type->dtype);
    Constant constant = job_number(job, fallback);
    return (!arg || job_constant(job, arg, &constant)) && constant_count(constant) == 1 &&
           is_number(constant.type->dtype) && (as_reals || !is_real(constant.type->dtype)) &&
           read_elements(job, constant, as_reals, 0, 1, out);
}

static bool count_up(const Job *job) {
    Element start, step;
    if (!read_lone(job, JOB_ARG(job, "start"), 0, &start) ||
        !read_lone(job, JOB_ARG(job, "step", "delta"), 1, &step))
        return false;
    Element *elements = make_room(job);
    for (int64_t i = 0; elements && i < type_element_count(job->type)->number; i++) {
        if (is_real(job->type->dtype))
            elements[i].real = start.real + (double)i * step.real;
        else
            elements[i].whole =
                (int64_t)((uint64_t)start.whole + (uint64_t)i * (uint64_t)step.whole);
    }
    return elements && give(job, elements);
}

/* Numbers that an attribute lists, or that inference has followed. */
static bool from_list(const Job *job, const Arg *list) {
    int count = !list ? job->type->n_content : list->kind == ARG_LIST ? list->list.count : 1;
    g_autofree Element *elements =
        sym_is(type_element_count(job->type), count) ? make_room(job) : NULL;
    for (int i = 0; elements && i < count; i++) {
        if (!list)
            elements[i].whole = job->type->content[i]->number;
        else if (!read_lone(job, list->kind == ARG_LIST ? &list->list.items[i] : list, 0,
                            &elements[i]))
            return false;
    }
    return elements && give(job, g_steal_pointer(&elements));
}

/* Combines each `length` terms in a row into one element of the result. */
static bool combine_rows(const Job *job, Math math, Constant terms) {
    enum { CHUNK = 1 << 16 };
    uint64_t total = constant_count(terms), count = constant_count((Constant){job->type});
    bool as_reals = is_real(job->type->dtype);
    if (total > MAX_TERMS_SUMMED)
        return decline(job->error, "it has too many terms to work out here");
    if (total == 0 || count == 0 || total % count || (math == MATH_MEAN && !as_reals))
        return false;
    g_autofree Element *sums = make_room(job), *chunk = g_new(Element, MIN(total, CHUNK));
    uint64_t length = total / count;
    for (uint64_t i = 0; sums && i < total; i++) {
        if (i % CHUNK == 0 &&
            (!progress_report("Evaluating", i, total, job->error) ||
             !read_elements(job, terms, as_reals, i, MIN(CHUNK, total - i), chunk)))
            return false;
        Element *sum = &sums[i / length];
        if (i % length == 0)
            *sum = chunk[i % CHUNK];
        else if (!element_combine(math == MATH_MEAN ? MATH_ADD : math, as_reals, sum,
                                  chunk[i % CHUNK]))
            return decline(job->error, "an element of its result is no integer of 64 bits");
        if (math == MATH_MEAN && (i + 1) % length == 0)
            sum->real /= (double)length;
    }
    return sums && give(job, g_steal_pointer(&sums));
}

static bool reduce(const Job *job, Math math) {
    Constant x, terms;
    int axes[MAX_RANK];
    if (!job_first(job, &x) || !job_cast(job, job->type->dtype, &x))
        return false;
    int rank = x.type->rank, count = job_axes(job, rank, axes), next = 0;
    bool is_reduced[MAX_RANK] = {0};
    for (int i = 0; i < count; i++)
        is_reduced[axes[i]] = true;
    Tap tap = tap_first(x);
    Sym sizes[MAX_RANK];
    for (int late = 0; late < 2; late++) {
        for (int dim = 0; dim < rank; dim++) {
            if (is_reduced[dim] == late) {
                sizes[next] = x.type->sizes[dim];
                tap.tracks[next++] = track_along(x, dim);
            }
        }
    }
    return count >= 0 &&
           formula_constant(job->model, &(Formula){FORMULA_LAYERS, 1, &tap},
                            type_tensor(x.type->dtype, rank, sizes), &terms, job->error) &&
           combine_rows(job, math, terms);
}

/* All products, with the shared dim last. */
static bool multiply_matrices(const Job *job) {
    const Node *node = job->node;
    Constant a, b, terms;
    int rank = job->type->rank;
    if (node->n_args != 2 || !job_constant(job, &node->args[0].arg, &a) ||
        !job_constant(job, &node->args[1].arg, &b) || a.type->rank < 2 || b.type->rank < 2 ||
        rank != MAX(a.type->rank, b.type->rank) || rank == MAX_RANK)
        return false;
    Tap taps[] = {tap_broadcast(a, rank), tap_broadcast(b, rank)};
    for (int i = 0; i < 2; i++) {
        taps[i].tracks[rank] = taps[i].tracks[rank - 1 - i];
        taps[i].tracks[rank - 1 - i] = (Track){.size = 1};
    }
    Type all = *job->type;
    all.sizes[rank] = a.type->sizes[a.type->rank - 1];
    Dtype dtype = is_real(all.dtype) ? DTYPE_FLOAT64 : DTYPE_INT64;
    Formula formula = {FORMULA_MATH, 2, taps, .math = MATH_MUL, .working = dtype};
    return formula_constant(job->model, &formula, type_tensor(dtype, rank + 1, all.sizes), &terms,
                            job->error) &&
           combine_rows(job, MATH_ADD, terms);
}

static bool accumulate(const Job *job, Math math) {
    Constant x;
    int axes[MAX_RANK];
    if (!job_first(job, &x) || !job_cast(job, job->type->dtype, &x) ||
        job_axes(job, x.type->rank, axes) != 1 || job_flag(job, "exclusive") ||
        job_flag(job, "reverse"))
        return false;
    bool as_reals = is_real(job->type->dtype);
    g_autofree Element *sums = make_room(job);
    int64_t count = type_element_count(job->type)->number;
    if (!sums || !read_elements(job, x, as_reals, 0, (uint64_t)count, sums))
        return false;
    Track along = track_along((Constant){retyped(x.type, x.type->dtype)}, axes[0]);
    for (int64_t i = 0; i < count; i++)
        if (i / along.stride % along.size > 0 &&
            !element_combine(math, as_reals, &sums[i], sums[i - along.stride]))
            return decline(job->error, "an element of its result is no integer of 64 bits");
    return give(job, g_steal_pointer(&sums));
}

static bool is_bounded(const Type *type) {
    int64_t count;
    return type_is_static(type) && !type->bounded && dtype_bits(type->dtype) >= 8 &&
           sym_as_int(type_element_count(type), &count) && count >= 0 && count <= MAX_ELEMENTS;
}

bool evaluate_result(const Value *result, ConstantFinder find, void *data, Constant *out,
                     GError **error) {
    const Node *node = result->producer;
    const Job *job = &(Job){node->graph->model, node, result, result->type, find, data, out, error};
    if (node->kind != NODE_OPERATOR || !is_bounded(result->type) || result->type->device ||
        node->n_bodies > 0 || !role_is_known(node) || role_effects(node))
        return false;
    if (sizing_is_known(result))
        return from_list(job, NULL);
    Math math = record_of(node)->math;
    switch (family_of(node)) {
    case FAMILY_ELEMENTWISE:
        return math && elementwise(job, math);
    case FAMILY_CAST:
        /* To its own dtype, it would hand on the operand's strides, and a result has none. */
        return job_first(job, out) && job_cast(job, job->type->dtype, out) &&
               (!type_has_strides(out->type) ||
                evaluate_packed(job->model, *out, NULL, out, error));
    case FAMILY_CONSTANT:
        return node->n_args == 1 && from_list(job, &node->args[0].arg);
    case FAMILY_FILL:
    case FAMILY_FACTORY:
    case FAMILY_LIKE:
        return has_fact(node, COUNTS) ? count_up(job) : fill(job);
    case FAMILY_REDUCE:
        return math && reduce(job, math);
    case FAMILY_ALONG_AXIS:
        return math && accumulate(job, math);
    case FAMILY_MATMUL:
        return math && multiply_matrices(job);
    case FAMILY_OTHER:
        return (math == MATH_LOWER || math == MATH_UPPER) && evaluate_triangle(job);
    default:
        return evaluate_move(job);
    }
}
