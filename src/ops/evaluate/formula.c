#include "ops/evaluate/formula.h"

#include "base/error.h"
#include "ir/weights/tensor.h"
#include "ops/shapes.h"

#include <math.h>
#include <string.h>

enum {
    BLOCK = 1 << 13, /* elements */
    FEW_READS = 1 << 10,
    MAX_COST = 32, /* a chain that reads each link twice would double it each time */
    OUTSIDE = -1,
};

static size_t width_of(const Type *type) {
    return (size_t)dtype_bits(type->dtype) / 8;
}

uint64_t constant_count(Constant constant) {
    return (uint64_t)type_element_count(constant.type)->number;
}

Track track_along(Constant constant, int dim) {
    const Type *type = constant.type;
    Sym stride = type_has_strides(type) ? type->strides[dim]
                                        : sym_product(type->rank - dim - 1, type->sizes + dim + 1);
    return (Track){0, 1, type->sizes[dim]->number, stride->number};
}

Tap tap_first(Constant constant) {
    Tap tap = {constant, constant.type->offset ? constant.type->offset->number : 0};
    for (int dim = 0; dim < MAX_RANK; dim++)
        tap.tracks[dim].size = 1;
    return tap;
}

Tap tap_broadcast(Constant constant, int rank) {
    Tap tap = tap_first(constant);
    int missing = rank - constant.type->rank;
    for (int dim = MAX(missing, 0); dim < rank; dim++) {
        tap.tracks[dim] = track_along(constant, dim - missing);
        tap.tracks[dim].step = tap.tracks[dim].size != 1;
    }
    return tap;
}

/* How far into the storage this index of the result leads, or OUTSIDE. */
static inline int64_t follow(const Track *track, Border border, int64_t index) {
    int64_t at = track->start + index * track->step, size = track->size;
    if (at >= 0 && at < size)
        return at * track->stride;
    if (border == BORDER_NOTHING || size == 0)
        return OUTSIDE;
    if (border == BORDER_REFLECT)
        at = at < 0 ? -at : 2 * (size - 1) - at;
    if (border == BORDER_WRAP)
        at = (at % size + size) % size;
    return CLAMP(at, 0, size - 1) * track->stride;
}

/* A run of the result's elements, and room to work on it. */
typedef struct {
    const Formula *formula;
    uint64_t first;
    size_t count;
    int64_t *places;
    char *raw;
    Element *elements[3];
} Batch;

/* The last dims of the result, as many as the tap reads in even steps. */
typedef struct {
    int first_dim;
    int64_t start, step, length;
} Sweep;

static Sweep longest_sweep(const Type *type, const Tap *tap) {
    Sweep sweep = {type->rank, tap->offset, 0, 1};
    for (; sweep.first_dim > 0; sweep.first_dim--) {
        const Track *track = &tap->tracks[sweep.first_dim - 1];
        int64_t size = type->sizes[sweep.first_dim - 1]->number;
        int64_t end = track->start + (size - 1) * track->step;
        if (MIN(track->start, end) < 0 || MAX(track->start, end) >= track->size)
            break;
        int64_t step = size > 1 ? track->step * track->stride : sweep.length * sweep.step;
        if (sweep.length == 1)
            sweep.step = step;
        else if (step != sweep.length * sweep.step)
            break;
        sweep.start += track->start * track->stride;
        sweep.length *= size;
    }
    return sweep;
}

/* Sets the places in the storage that the tap reads. */
static void locate(const Batch *batch, const Tap *tap) {
    const Type *type = batch->formula->type;
    Sweep sweep = longest_sweep(type, tap);
    int64_t index[MAX_RANK] = {0}, rest = (int64_t)batch->first / sweep.length;
    for (int dim = sweep.first_dim - 1; dim >= 0; dim--) {
        index[dim] = rest % type->sizes[dim]->number;
        rest /= type->sizes[dim]->number;
    }
    int64_t *place = batch->places, *end = place + batch->count;
    for (int64_t from = (int64_t)batch->first % sweep.length; place < end; from = 0) {
        int64_t at = sweep.start + from * sweep.step, step = sweep.step;
        for (int dim = 0; dim < sweep.first_dim && at != OUTSIDE; dim++) {
            int64_t reach = follow(&tap->tracks[dim], tap->border, index[dim]);
            at = reach == OUTSIDE ? OUTSIDE : at + reach;
        }
        step = at == OUTSIDE ? 0 : step;
        for (int64_t left = MIN(sweep.length - from, end - place); left > 0; left--, at += step)
            *place++ = at;
        for (int dim = sweep.first_dim - 1; dim >= 0 && ++index[dim] == type->sizes[dim]->number;
             dim--)
            index[dim] = 0;
    }
}

static void pick_from(const Batch *batch, const char *bytes, int64_t base, size_t width,
                      char *out) {
    const int64_t *places = batch->places;
    for (size_t i = 0, count = batch->count; i < count; i++) {
        if (places[i] == OUTSIDE)
            continue;
        const char *from = bytes + (size_t)(places[i] - base) * width;
        if (width == sizeof(float))
            memcpy(out + i * sizeof(float), from, sizeof(float));
        else if (width == sizeof(double))
            memcpy(out + i * sizeof(double), from, sizeof(double));
        else
            memcpy(out + i * width, from, width);
    }
}

static bool read_runs(const Batch *batch, const Storage *storage, size_t width, char *out,
                      GError **error) {
    const int64_t *places = batch->places;
    for (size_t start = 0, end = 1; start < batch->count; start = end++) {
        if (places[start] == OUTSIDE)
            continue;
        while (end < batch->count && places[end] == places[end - 1] + 1)
            end++;
        if (!storage_read(storage, (uint64_t)places[start] * width, (end - start) * width,
                          out + start * width, error))
            return false;
    }
    return true;
}

static GBytes *read_span(const Storage *storage, uint64_t offset, uint64_t size, GError **error) {
    g_autofree char *bytes = size <= TENSOR_MAX_BYTES ? g_try_malloc(size + 1) : NULL;
    if (!bytes)
        fail(error, "%" G_GUINT64_FORMAT " bytes of a weight do not fit in memory", size);
    return bytes && storage_read(storage, offset, size, bytes, error)
               ? g_bytes_new_take(g_steal_pointer(&bytes), size)
               : NULL;
}

/* Copies the elements at the places. An operand that is read all over, as a transposed one is,
 * stays in memory until the result's last element is reached. */
static bool fetch(const Batch *batch, Tap *tap, char *out, GError **error) {
    const Storage *storage = tap->constant.storage;
    size_t width = width_of(tap->constant.type), n_runs = 0;
    int64_t low = INT64_MAX, high = -1, next = OUTSIDE;
    for (size_t i = 0; i < batch->count; i++) {
        int64_t place = batch->places[i];
        if (place != OUTSIDE) {
            n_runs += place != next;
            next = place + 1;
            low = MIN(low, place);
            high = MAX(high, place);
        }
    }
    bool is_near = n_runs > 1 && high - low < 8 * BLOCK;
    if (!tap->held && !is_near && n_runs <= FEW_READS)
        return read_runs(batch, storage, width, out, error);
    if (!tap->held && is_near) {
        g_autoptr(GBytes) span =
            read_span(storage, (uint64_t)low * width, (uint64_t)(high - low + 1) * width, error);
        if (span)
            pick_from(batch, g_bytes_get_data(span, NULL), low, width, out);
        return span != NULL;
    }
    tap->held = tap->held ? tap->held : read_span(storage, 0, storage->size, error);
    if (tap->held)
        pick_from(batch, g_bytes_get_data(tap->held, NULL), 0, width, out);
    return tap->held != NULL;
}

static bool load(const Batch *batch, Tap *tap, Dtype working, Element *out, GError **error) {
    Dtype dtype = tap->constant.type->dtype;
    locate(batch, tap);
    if (!fetch(batch, tap, batch->raw, error))
        return false;
    for (size_t i = 0; i < batch->count; i++) {
        if (batch->places[i] == OUTSIDE)
            return decline(error, "its operands' shapes do not fit");
        if (dtype == DTYPE_FLOAT32 && working != DTYPE_INT64) {
            out[i].real = ((const float *)batch->raw)[i];
        } else if (dtype == DTYPE_FLOAT64 && working == DTYPE_FLOAT64) {
            out[i].real = ((const double *)batch->raw)[i];
        } else if (working == DTYPE_INT64
                       ? !dtype_decode_int(dtype, batch->raw, i, &out[i].whole) ||
                             (dtype == DTYPE_UINT64 && out[i].whole < 0)
                       : !dtype_decode(dtype, batch->raw, i, &out[i].real)) {
            return decline(error, "it cannot be worked out on these elements of %s",
                           dtype_name(dtype));
        } else if (working == DTYPE_FLOAT32) {
            out[i].real = (float)out[i].real;
        }
    }
    return true;
}

static bool raise_whole(int64_t *base, int64_t exponent) {
    int64_t factor = *base;
    for (*base = 1; exponent > 0; exponent /= 2) {
        if ((exponent % 2 && __builtin_mul_overflow(*base, factor, base)) ||
            (exponent > 1 && __builtin_mul_overflow(factor, factor, &factor)))
            return false;
    }
    return exponent == 0;
}

static bool combine_wholes(Math math, int64_t *out, int64_t a, int64_t b) {
    switch (math) {
    case MATH_ADD:
        return !__builtin_add_overflow(a, b, out);
    case MATH_SUB:
        return !__builtin_sub_overflow(a, b, out);
    case MATH_MUL:
        return !__builtin_mul_overflow(a, b, out);
    case MATH_NEG:
    case MATH_ABS:
        return !__builtin_mul_overflow(a, math == MATH_ABS && a > 0 ? 1 : -1, out);
    case MATH_POW:
        return raise_whole(out, b);
    case MATH_DIV:
    case MATH_FLOOR_DIV:
    case MATH_MOD: {
        if (b == 0 || a == INT64_MIN)
            return false;
        bool rounded_up = math != MATH_DIV && a % b != 0 && (a < 0) != (b < 0);
        *out = math == MATH_MOD ? a % b + rounded_up * b : a / b - rounded_up;
        return true;
    }
    case MATH_MIN:
    case MATH_MAX:
    case MATH_RELU:
        *out = math == MATH_MIN ? MIN(a, b) : MAX(a, math == MATH_MAX ? b : 0);
        return true;
    case MATH_NONE:
    case MATH_FLOOR:
    case MATH_CEIL:
    case MATH_ROUND:
    case MATH_TRUNC:
        return true;
    default: {
        /* What is left goes by signs and order alone, which floats could blur. */
        bool compares = math >= MATH_EQUAL && math <= MATH_AT_LEAST;
        double truth = compares ? math_on_reals(math, (a > b) - (a < b), 0)
                                : math_on_reals(math, (double)a, (double)b);
        *out = (truth > 0) - (truth < 0);
        return truth == (double)*out;
    }
    }
}

bool element_combine(Math math, bool is_real, Element *a, Element b) {
    if (!is_real)
        return combine_wholes(math, &a->whole, a->whole, b.whole);
    if (math == MATH_MOD) {
        double rest = fmod(a->real, b.real);
        a->real = rest != 0 && (rest < 0) != (b.real < 0) ? rest + b.real : rest;
    } else if (math != MATH_NONE) {
        a->real = math_on_reals(math, a->real, b.real);
    }
    return true;
}

bool element_store(Dtype dtype, void *bytes, uint64_t index, bool is_real, Element element,
                   GError **error) {
    if (dtype == DTYPE_BOOL)
        return dtype_encode_int(dtype, bytes, index,
                                is_real ? element.real != 0 : element.whole != 0);
    bool is_cut = is_real && dtype_category(dtype) == CATEGORY_INT;
    return (is_real ? dtype_encode(dtype, bytes, index, is_cut ? trunc(element.real) : element.real)
                    : dtype_encode_int(dtype, bytes, index, element.whole)) ||
           decline(error, "an element of its result cannot be stored as %s", dtype_name(dtype));
}

static bool combine(const Formula *formula, Element *a, Element b) {
    bool is_real = formula->working != DTYPE_INT64;
    if (!formula->truncates)
        return element_combine(formula->math, is_real, a, b);
    if (is_real)
        a->real = fmod(a->real, b.real);
    else if (b.whole == 0)
        return false;
    else
        a->whole = b.whole == -1 ? 0 : a->whole % b.whole;
    return true;
}

/* A runtime may keep such results in float32 from one operator to the next, where they do not
 * overflow. */
static bool gives_halves(const Formula *formula) {
    return formula->type->dtype == DTYPE_FLOAT16 && formula->math != MATH_WHERE;
}

static bool is_finite_half(const char *halves, size_t index) {
    double number = 0;
    return dtype_decode(DTYPE_FLOAT16, halves, index, &number) && isfinite(number);
}

static bool compute_math(const Batch *batch, char *out, GError **error) {
    const Formula *formula = batch->formula;
    Element *a = batch->elements[0], *b = batch->elements[1], *c = batch->elements[2];
    bool is_real = formula->working != DTYPE_INT64, chooses = formula->math == MATH_WHERE;
    if (!load(batch, &formula->taps[0], formula->working, a, error))
        return false;
    bool may_overflow = gives_halves(formula), had_infinity[BLOCK];
    for (size_t i = 0; may_overflow && i < batch->count; i++)
        had_infinity[i] = is_real && !isfinite(a[i].real);
    for (int k = 1; k < MAX(formula->n_taps, 2); k++) {
        Element *next = k >= formula->n_taps ? a : chooses && k == 2 ? c : b;
        if (next != a && !load(batch, &formula->taps[k], formula->working, next, error))
            return false;
        for (size_t i = 0; may_overflow && is_real && i < batch->count; i++)
            had_infinity[i] |= !isfinite(next[i].real);
        /* Scaling a weight is nearly all the work that real models ask for. */
        bool scales = is_real && formula->math == MATH_MUL;
        for (size_t i = 0; i < batch->count && !chooses; i++)
            if (scales)
                a[i].real *= next[i].real;
            else if (!combine(formula, &a[i], next[i]))
                return decline(error, "an element of its result is no integer of 64 bits");
    }
    for (size_t i = 0; i < batch->count; i++) {
        Element element = !chooses ? a[i] : a[i].whole ? b[i] : c[i];
        if (is_real && formula->type->dtype == DTYPE_FLOAT32)
            memcpy(out + i * sizeof(float), &(float){(float)element.real}, sizeof(float));
        else if (!element_store(formula->type->dtype, out, i, is_real, element, error))
            return false;
        if (may_overflow && !had_infinity[i] && !is_finite_half(out, i))
            return decline(error, "an element of its result is beyond what float16 holds");
    }
    return true;
}

static bool compute_pick(const Batch *batch, char *out, GError **error) {
    const Formula *formula = batch->formula;
    if (!load(batch, &formula->taps[1], DTYPE_INT64, batch->elements[0], error))
        return false;
    locate(batch, &formula->taps[0]);
    for (size_t i = 0; i < batch->count; i++) {
        int64_t index = batch->elements[0][i].whole, size = formula->picked.size;
        if (index < -size || index >= size || batch->places[i] == OUTSIDE)
            return decline(error, "an index is outside its dim");
        batch->places[i] += (index < 0 ? index + size : index) * formula->picked.stride;
    }
    return fetch(batch, &formula->taps[0], out, error);
}

static bool compute(const Batch *batch, char *out, GError **error) {
    const Formula *formula = batch->formula;
    if (formula->kind != FORMULA_LAYERS)
        return (formula->kind == FORMULA_MATH ? compute_math : compute_pick)(batch, out, error);
    memset(out, 0, batch->count * width_of(formula->type));
    for (int k = 0; k < formula->n_taps; k++) {
        locate(batch, &formula->taps[k]);
        if (!fetch(batch, &formula->taps[k], out, error))
            return false;
    }
    return true;
}

static void release(void *data) {
    const Formula *formula = data;
    for (int k = 0; k < formula->n_taps; k++)
        g_clear_pointer(&formula->taps[k].held, g_bytes_unref);
}

static bool read_formula(const Storage *storage, uint64_t offset, uint64_t length, void *out,
                         GError **error) {
    enum { WIDEST = 16 };
    const Formula *formula = storage->data;
    uint64_t width = width_of(formula->type), end = offset + length;
    uint64_t stop = (end + width - 1) / width;
    size_t room = MIN(stop - offset / width, BLOCK);
    g_autofree int64_t *places = g_new(int64_t, room);
    g_autofree Element *elements = g_new(Element, 3 * room);
    g_autofree char *raw = g_malloc(room * WIDEST), *block = g_malloc(room * width);
    Batch batch = {
        formula, offset / width, 0, places, raw, {elements, elements + room, elements + 2 * room}};
    for (; batch.first < stop; batch.first += batch.count) {
        batch.count = MIN(room, stop - batch.first);
        if (!compute(&batch, block, error))
            return false;
        uint64_t from = MAX(batch.first * width, offset);
        memcpy((char *)out + (from - offset), block + (from - batch.first * width),
               MIN((batch.first + batch.count) * width, end) - from);
    }
    if (end == storage->size)
        release(storage->data);
    return true;
}

static const Formula *formula_of(Constant constant) {
    return constant.storage->read == read_formula ? constant.storage->data : NULL;
}

Constant constant_in_memory(Model *model, const Type *type, void *elements) {
    Constant constant = {type_tensor(type->dtype, type->rank, type->sizes)};
    size_t size = constant_count(constant) * width_of(type);
    constant.storage = storage_in_memory(model, g_bytes_new_take(elements, size));
    return constant;
}

bool formula_constant(Model *model, const Formula *formula, const Type *type, Constant *out,
                      GError **error) {
    Formula draft = *formula;
    draft.type = type_tensor(type->dtype, type->rank, type->sizes);
    draft.cost = 1;
    for (int k = 0; k < draft.n_taps; k++) {
        const Formula *inner = formula_of(draft.taps[k].constant);
        draft.cost += inner ? inner->cost : 0;
    }
    uint64_t count = constant_count((Constant){draft.type}), size = count * width_of(type);
    if (count <= BLOCK || draft.cost > MAX_COST) {
        Storage storage = {.size = size, .read = read_formula, .data = &draft};
        GBytes *bytes = read_span(&storage, 0, size, error);
        release(&draft);
        *out = (Constant){draft.type, bytes ? storage_in_memory(model, bytes) : NULL};
        return bytes != NULL;
    }
    Formula *kept = model_keep(model, MODEL_NEW(model, Formula, 1), release);
    *kept = draft;
    kept->taps = MODEL_NEW(model, Tap, draft.n_taps);
    memcpy(kept->taps, draft.taps, sizeof(Tap) * (size_t)draft.n_taps);
    *out = (Constant){draft.type, storage_with_reader(model, size, read_formula, kept)};
    return true;
}

/* Arithmetic on wide floats always has a result, and so has moving elements by fixed steps. */
static bool may_decline(const Formula *formula) {
    if (!formula)
        return false;
    Dtype dtype = formula->type->dtype;
    bool may =
        formula->kind == FORMULA_PICK ||
        (formula->kind == FORMULA_MATH &&
         (formula->working == DTYPE_INT64 || gives_halves(formula) ||
          dtype_category(dtype) == CATEGORY_INT || !dtype_encode(dtype, &(double){0}, 0, 0)));
    for (int k = 0; k < formula->n_taps && !may; k++)
        may = may_decline(formula_of(formula->taps[k].constant));
    return may;
}

static void ignore(G_GNUC_UNUSED const void *elements, G_GNUC_UNUSED uint64_t count,
                   G_GNUC_UNUSED void *data) {
}

bool constant_verify(Constant constant, GError **error) {
    return !may_decline(formula_of(constant)) ||
           tensor_scan(constant.type, constant.storage, ignore, NULL, error);
}
