/* The families that only rearrange elements: each says where the result's dims lead in an operand.
 */
#include "ir/weights/tensor.h"
#include "ops/evaluate/job.h"

#include <string.h>

static bool lay(const Job *job, int count, Tap *taps) {
    return formula_constant(job->model, &(Formula){FORMULA_LAYERS, count, taps}, job->type,
                            job->out, job->error);
}

static bool one_axis(const Job *job, int rank, int *axis) {
    int axes[MAX_RANK] = {0};
    bool is_named = job_axes(job, rank, axes) == 1;
    *axis = axes[0];
    return is_named;
}

static bool permute(const Job *job, Constant x) {
    int axes[MAX_RANK];
    Tap tap = tap_first(x);
    if (!role_permute(job->node, axes))
        return false;
    for (int dim = 0; dim < x.type->rank; dim++)
        tap.tracks[dim] = track_along(x, axes[dim]);
    return lay(job, 1, &tap);
}

static bool reshape(const Job *job, Constant x) {
    if (type_element_count(x.type) != type_element_count(job->type) ||
        !evaluate_packed(job->model, x, NULL, job->out, job->error))
        return false;
    job->out->type = type_tensor(x.type->dtype, job->type->rank, job->type->sizes);
    return true;
}

static bool slice(const Job *job, Constant x) {
    int64_t starts[2 * MAX_RANK] = {0}, steps[2 * MAX_RANK];
    const Arg *start = JOB_ARG(job, "starts", "start"), *step = JOB_ARG(job, "steps", "step");
    int axes[MAX_RANK], rank = x.type->rank;
    int count = start ? job_ints(start, starts) : 1, n_axes = job_axes(job, rank, axes);
    if (count < 0 || count > rank || (n_axes != 0 && n_axes != count) ||
        (step && job_ints(step, steps) != count))
        return false;
    Tap tap = tap_broadcast(x, rank);
    for (int i = 0; i < count; i++) {
        int axis = n_axes ? axes[i] : i;
        Track *track = &tap.tracks[axis];
        int64_t size = track->size, first = starts[i] < 0 ? starts[i] + size : starts[i];
        track->step = step ? CLAMP(steps[i], -size, size) : 1;
        track->start = CLAMP(first, 0, size - 1);
    }
    return lay(job, 1, &tap);
}

/* With no index, each result is the next slice. */
static bool select_one(const Job *job, Constant x) {
    const Arg *given = JOB_ARG(job, "index");
    int64_t index[2 * MAX_RANK] = {job->result->index};
    int axis;
    if (!one_axis(job, x.type->rank, &axis) || (given && job_ints(given, index) != 1))
        return false;
    Track along = track_along(x, axis);
    if (index[0] < -along.size || index[0] >= along.size)
        return false;
    Tap tap = tap_first(x);
    tap.offset += (index[0] < 0 ? index[0] + along.size : index[0]) * along.stride;
    for (int dim = 0; dim < x.type->rank - 1; dim++)
        tap.tracks[dim] = track_along(x, dim + (dim >= axis));
    return lay(job, 1, &tap);
}

static bool split(const Job *job, Constant x) {
    int axis;
    int64_t total = 0;
    Tap tap = tap_broadcast(x, x.type->rank);
    if (!one_axis(job, x.type->rank, &axis))
        return false;
    for (int i = 0; i < job->node->n_results; i++) {
        const Type *part = job->node->results[i]->type;
        if (!type_is_static(part) || part->rank != x.type->rank)
            return false;
        if (i == job->result->index)
            tap.tracks[axis].start = total;
        total += part->sizes[axis]->number;
    }
    return total == tap.tracks[axis].size && lay(job, 1, &tap);
}

static bool join(const Job *job, bool stacks) {
    g_autoptr(GArray) taps = g_array_new(false, false, sizeof(Tap));
    int axis, rank = job->type->rank;
    int64_t total = 0;
    if (!one_axis(job, rank, &axis))
        return false;
    FOR_EACH_OPERAND(use, job->node) {
        Constant part;
        if (!job_constant(job, &(Arg){ARG_VALUE, .use = *use}, &part) ||
            !job_cast(job, job->type->dtype, &part) || part.type->rank != rank - stacks)
            return false;
        Tap tap = tap_first(part);
        for (int dim = 0; dim < part.type->rank; dim++)
            tap.tracks[dim + (stacks && dim >= axis)] = track_along(part, dim);
        tap.tracks[axis].start = -total;
        tap.tracks[axis].step = 1;
        total += tap.tracks[axis].size;
        g_array_append_val(taps, tap);
    }
    return sym_is(job->type->sizes[axis], total) && lay(job, (int)taps->len, (Tap *)taps->data);
}

static bool pad(const Job *job, Constant x) {
    const Arg *pairs = JOB_ARG(job, "pad"), *mode = JOB_ARG(job, "mode");
    const Arg *filler = JOB_ARG(job, "constant_value", "value");
    int64_t pads[2 * MAX_RANK];
    int axes[MAX_RANK], rank = x.type->rank, n_axes = job_axes(job, rank, axes);
    int count = job_ints(pairs ? pairs : JOB_ARG(job, "pads"), pads);
    Constant around = job_number(job, 0);
    if (count < 0 || count > 2 * rank || n_axes < 0 || (n_axes && count != 2 * n_axes) ||
        !(mode || filler) || (filler && !job_constant(job, filler, &around)) ||
        constant_count(around) != 1 || !job_cast(job, x.type->dtype, &around))
        return false;
    Tap taps[] = {tap_first(around), tap_broadcast(x, rank)};
    Border border = !mode || arg_text_is(mode, "constant")                       ? BORDER_NOTHING
                    : arg_text_is(mode, "reflect")                               ? BORDER_REFLECT
                    : arg_text_is(mode, "wrap") || arg_text_is(mode, "circular") ? BORDER_WRAP
                                                                                 : BORDER_REPEAT;
    taps[1].border = border;
    for (int i = 0; i < count / 2; i++) {
        Track *track = &taps[1].tracks[pairs ? rank - 1 - i : n_axes ? axes[i] : i];
        int64_t low = pads[pairs ? 2 * i : i], high = pads[pairs ? 2 * i + 1 : count / 2 + i];
        /* Runtimes differ on a border that also cuts, or that reaches past the other side. */
        if (border && (MIN(low, high) < 0 || (border != BORDER_REPEAT && MAX(low, high) > 0 &&
                                              MAX(low, high) >= track->size)))
            return false;
        track->start = -low;
        track->step = 1;
    }
    return lay(job, 2, taps);
}

/* One index picks a whole slice, or else one element. */
static bool gather(const Job *job, Constant x, bool takes_slices) {
    Constant indices;
    int axis = 0, rank = job->type->rank;
    if ((family_of(job->node) != FAMILY_EMBEDDING && !one_axis(job, x.type->rank, &axis)) ||
        job->node->n_results != 1 || !job_constant(job, JOB_ARG(job, "indices", "index"), &indices))
        return false;
    /* index_select keeps its dim even for a lone index. */
    int spanned = takes_slices ? rank - x.type->rank + 1 : rank, first = takes_slices ? axis : 0;
    if (x.type->rank == 0 || (!takes_slices && rank != x.type->rank) ||
        (spanned != indices.type->rank && (spanned != 1 || indices.type->rank != 0)))
        return false;
    Tap taps[] = {tap_first(x), tap_first(indices)};
    for (int dim = 0; dim < x.type->rank; dim++)
        if (dim != axis)
            taps[0].tracks[takes_slices && dim > axis ? dim + spanned - 1 : dim] =
                track_along(x, dim);
    for (int dim = 0; dim < indices.type->rank; dim++)
        taps[1].tracks[first + dim] = track_along(indices, dim);
    Formula formula = {FORMULA_PICK, 2, taps, track_along(x, axis)};
    return formula_constant(job->model, &formula, job->type, job->out, job->error);
}

/* Each row of indices names a slice. Runtimes differ on which of two updates of one slice stands.
 */
static bool scatter(const Job *job, Constant x) {
    const Arg *reduction = JOB_ARG(job, "reduction");
    Constant indices, updates;
    if ((reduction && !arg_text_is(reduction, "none")) ||
        !job_constant(job, JOB_ARG(job, "indices"), &indices) ||
        !job_constant(job, JOB_ARG(job, "updates"), &updates) || indices.type->rank < 1 ||
        updates.type->dtype != x.type->dtype ||
        MAX(constant_count(x), constant_count(indices)) > MAX_IN_MEMORY)
        return false;
    int64_t depth = indices.type->sizes[indices.type->rank - 1]->number;
    if (depth < 1 || depth > x.type->rank)
        return false;
    size_t rows = constant_count(indices) / (size_t)depth, size;
    size_t length = (size_t)sym_product(x.type->rank - (int)depth, x.type->sizes + depth)->number;
    size_t width = length * (size_t)dtype_bits(x.type->dtype) / 8;
    g_autofree int64_t *places = g_new(int64_t, constant_count(indices) + 1);
    g_autofree bool *is_set = g_new0(bool, constant_count(x) + 1);
    if (length == 0 || constant_count(updates) != rows * length ||
        !tensor_read_ints(indices.type, indices.storage, 0, constant_count(indices), places,
                          job->error))
        return false;
    g_autoptr(GBytes) slices = tensor_pack(updates.type, updates.storage, job->error);
    GBytes *packed = slices ? tensor_pack(x.type, x.storage, job->error) : NULL;
    g_autofree char *elements = packed ? g_bytes_unref_to_data(packed, &size) : NULL;
    for (size_t row = 0; elements && row < rows; row++) {
        int64_t place = 0;
        for (int dim = 0; dim < depth; dim++) {
            int64_t index = places[row * (size_t)depth + dim], end = x.type->sizes[dim]->number;
            if (index < -end || index >= end)
                return decline(job->error, "an index is outside its dim");
            place = place * end + (index < 0 ? index + end : index);
        }
        if (is_set[place])
            return decline(job->error, "it updates one element twice");
        is_set[place] = true;
        memcpy(elements + (size_t)place * width,
               (const char *)g_bytes_get_data(slices, NULL) + row * width, width);
    }
    if (!elements)
        return false;
    *job->out = constant_in_memory(job->model, job->type, g_steal_pointer(&elements));
    return true;
}

static bool repeat(const Job *job, Constant x) {
    Tap tap = tap_broadcast(x, job->type->rank);
    tap.border = BORDER_WRAP;
    return x.type->rank <= job->type->rank && lay(job, 1, &tap);
}

static int count_operands(const Node *node) {
    int count = 0;
    FOR_EACH_OPERAND(use, node)
        count++;
    return count;
}

bool evaluate_move(const Job *job) {
    const Node *node = job->node;
    Family family = family_of(node);
    AxisKind axes = record_of(node)->axes;
    Constant x;
    if (family == FAMILY_CONCAT || family == FAMILY_STACK)
        return !has_fact(node, QUANTIZED) && join(job, family == FAMILY_STACK);
    if (!job_first(job, &x) || x.type->dtype != job->type->dtype)
        return false;
    switch (family) {
    case FAMILY_PERMUTE:
        return permute(job, x);
    case FAMILY_SLICE:
        return slice(job, x);
    case FAMILY_SELECT:
        return select_one(job, x);
    case FAMILY_SPLIT:
        return split(job, x);
    case FAMILY_EXPAND:
    case FAMILY_TILE:
        return repeat(job, x);
    case FAMILY_PAD:
        return pad(job, x);
    case FAMILY_SCATTER:
        return axes == AXES_COORDINATES && scatter(job, x);
    case FAMILY_GATHER:
    case FAMILY_EMBEDDING:
        /* Any more operands are the scales of a quantized table. */
        return count_operands(node) == 2 &&
               (family == FAMILY_EMBEDDING || axes == AXES_TAKE || axes == AXES_ELEMENTS) &&
               gather(job, x, axes != AXES_ELEMENTS);
    default:
        return job->result->index == 0 && (role_reshape(node) || role_noop(node)) &&
               reshape(job, x);
    }
}

/* The mask is one vector, of which each row starts one place earlier. */
bool evaluate_triangle(const Job *job) {
    const Arg *given = JOB_ARG(job, "diagonal", "k");
    int64_t diagonal[2 * MAX_RANK] = {0};
    int rank = job->type->rank;
    Constant x;
    if (rank < 2 || !job_first(job, &x) || (given && job_ints(given, diagonal) != 1) ||
        constant_count(x) == 0)
        return false;
    bool is_upper =
        JOB_ARG(job, "upper") ? job_flag(job, "upper") : record_of(job->node)->math == MATH_UPPER;
    int64_t rows = x.type->sizes[rank - 2]->number, length = rows + x.type->sizes[rank - 1]->number;
    bool *kept = g_new(bool, length);
    for (int64_t i = 0; i < length; i++)
        kept[i] = is_upper ? i - (rows - 1) >= diagonal[0] : i - (rows - 1) <= diagonal[0];
    Constant line =
        constant_in_memory(job->model, type_tensor(DTYPE_BOOL, 1, (Sym[]){sym_int(length)}), kept);
    Tap tap = tap_first(line);
    tap.tracks[rank - 2] = (Track){rows - 1, -1, rows, 1};
    tap.tracks[rank - 1] = (Track){0, 1, length - rows, 1};
    Constant operands[] = {{0}, x, job_number(job, 0)};
    return formula_constant(job->model, &(Formula){FORMULA_LAYERS, 1, &tap},
                            type_tensor(DTYPE_BOOL, rank, x.type->sizes), operands, job->error) &&
           job_math(job, MATH_WHERE, 3, operands, job->type, job->out);
}
