/* Every tight packing is what first fit makes of some order of the boxes, so the search is over
 * orders, as in MiniMalloc. A few that often reach the lower bound come first. After those, the
 * boxes that end above the bound are moved forward, round after round. */
#include "target/executorch/memory/pack.h"

#include <stdlib.h>

/* In visits to a neighbour, of which a round makes one for each. */
enum { WORK = 3000000, MOST_PAIRS = 2000000, WORK_PER_BOX = 24 };

typedef struct {
    double urgency;
    guint box;
} Turn;

typedef struct {
    uint64_t start, end;
} Span;

typedef struct {
    Box *boxes;
    guint count;       /* of those that are packed; the others are stacked on top */
    guint *first;      /* where each one's neighbours start */
    guint *neighbours; /* those that it meets in time */
    Turn *turns;
    uint64_t *offsets;
    Span *taken;
    uint64_t bound, best;
} Packer;

static const uint64_t UNPLACED = UINT64_MAX;

static int compare_turns(const void *a, const void *b) {
    const Turn *left = a, *right = b;

    if (left->urgency != right->urgency)
        return left->urgency < right->urgency ? 1 : -1;
    return (left->box > right->box) - (left->box < right->box);
}

static int compare_spans(const void *a, const void *b) {
    uint64_t left = ((const Span *)a)->start, right = ((const Span *)b)->start;

    return (left > right) - (left < right);
}

static void sort_spans(Span *spans, guint count) {
    if (count > 24) {
        qsort(spans, count, sizeof *spans, compare_spans);
        return;
    }
    for (guint i = 1, k; i < count; i++) {
        Span span = spans[i];

        for (k = i; k > 0 && spans[k - 1].start > span.start; k--)
            spans[k] = spans[k - 1];
        spans[k] = span;
    }
}

static uint64_t lowest_gap(const Packer *packer, guint box) {
    guint count = 0;
    uint64_t offset = 0;

    for (guint i = packer->first[box]; i < packer->first[box + 1]; i++) {
        guint other = packer->neighbours[i];
        uint64_t start = packer->offsets[other];

        if (start != UNPLACED)
            packer->taken[count++] = (Span){start, start + packer->boxes[other].size};
    }
    sort_spans(packer->taken, count);
    for (guint i = 0; i < count && packer->taken[i].start < offset + packer->boxes[box].size; i++)
        offset = MAX(offset, packer->taken[i].end);
    return offset;
}

/* The boxes keep the best offsets so far. */
static uint64_t fit_in_turn(Packer *packer) {
    uint64_t top = 0;

    qsort(packer->turns, packer->count, sizeof(Turn), compare_turns);
    for (guint i = 0; i < packer->count; i++)
        packer->offsets[i] = packer->boxes[i].is_fixed ? packer->boxes[i].offset : UNPLACED;
    for (guint i = 0; i < packer->count; i++) {
        guint box = packer->turns[i].box;

        if (packer->offsets[box] == UNPLACED)
            packer->offsets[box] = lowest_gap(packer, box);
        top = MAX(top, packer->offsets[box] + packer->boxes[box].size);
    }
    for (guint i = 0; top < packer->best && i < packer->count; i++)
        packer->boxes[i].offset = packer->offsets[i];
    packer->best = MIN(packer->best, top);
    return top;
}

typedef enum { BY_SIZE, BY_AREA, BY_LENGTH, BY_START, N_ORDERS } Order;

static uint64_t fit_by(Packer *packer, Order order) {
    for (guint i = 0; i < packer->count; i++) {
        const Box *box = &packer->boxes[i];
        double size = (double)box->size, length = box->period.end - box->period.start + 1.0;
        const double urgencies[] = {size + length / (length + 1), size * length,
                                    length + size / (size + 1), packer->count - i};

        packer->turns[i] = (Turn){urgencies[order], i};
    }
    return fit_in_turn(packer);
}

/* Moves each box that sticks out before one of the neighbours that pushed it up. */
static void promote(Packer *packer, GRand *random, double *urgencies) {
    for (guint i = 0; i < packer->count; i++)
        urgencies[packer->turns[i].box] = packer->count - i;
    for (guint i = 0; i < packer->count; i++) {
        guint box = packer->turns[i].box,
              n_neighbours = packer->first[box + 1] - packer->first[box];
        double urgency = urgencies[box];

        if (n_neighbours && packer->offsets[box] + packer->boxes[box].size > packer->bound) {
            guint pick = (guint)g_rand_int_range(random, 0, (gint32)n_neighbours);
            double other = urgencies[packer->neighbours[packer->first[box] + pick]];

            urgency = MAX(urgency, other + g_rand_double(random));
        }
        packer->turns[i].urgency = urgency;
    }
}

static void search(Packer *packer) {
    uint64_t round = packer->first[packer->count] + (uint64_t)WORK_PER_BOX * packer->count + 1;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autofree double *urgencies = g_new(double, packer->count + 1);

    for (Order order = 0; order < N_ORDERS && packer->best > packer->bound; order++)
        fit_by(packer, order);
    for (Order order = 0; order < N_ORDERS && packer->best > packer->bound; order++) {
        for (uint64_t work = 0; work + round < WORK / N_ORDERS && packer->best > packer->bound;
             work += round) {
            if (work) {
                promote(packer, random, urgencies);
                fit_in_turn(packer);
            } else {
                fit_by(packer, order);
            }
        }
    }
}

/* The boxes are in the order of their starts. */
static void link_neighbours(Packer *packer) {
    const Box *boxes = packer->boxes;
    g_autofree guint *next = NULL;

    for (int round = 0; round < 2; round++) {
        for (guint i = 0; i < packer->count; i++) {
            for (guint k = i + 1; k < packer->count && boxes[k].period.start <= boxes[i].period.end;
                 k++) {
                if (round) {
                    packer->neighbours[next[i]++] = k;
                    packer->neighbours[next[k]++] = i;
                } else {
                    packer->first[i + 1]++;
                    packer->first[k + 1]++;
                }
            }
        }
        if (round)
            break;
        for (guint i = 0; i < packer->count; i++)
            packer->first[i + 1] += packer->first[i];
        packer->neighbours = g_new(guint, packer->first[packer->count] + 1);
        next = g_memdup2(packer->first, sizeof(guint) * (packer->count + 1));
    }
}

/* Over the boxes that last less than `length`: the most bytes at one time, and how many pairs meet.
 */
static uint64_t measure(const Box *boxes, guint count, guint horizon, guint length,
                        uint64_t *pairs) {
    g_autofree uint64_t *bytes = g_new0(uint64_t, horizon + 2);
    g_autofree guint *starts = g_new0(guint, horizon + 2), *ends = g_new0(guint, horizon + 2);
    uint64_t bound = 0, alive = 0, present = 0;

    for (guint i = 0; i < count; i++) {
        Period period = boxes[i].period;

        if (!boxes[i].is_fixed && period.end - period.start >= length)
            continue;
        bytes[period.start] += boxes[i].size;
        bytes[period.end + 1] -= boxes[i].size;
        starts[period.start]++;
        ends[period.end + 1]++;
        if (boxes[i].is_fixed)
            bound = MAX(bound, boxes[i].offset + boxes[i].size);
    }
    *pairs = 0;
    for (guint time = 0; time <= horizon; time++) {
        alive += bytes[time];
        bound = MAX(bound, alive);
        present = present + starts[time] - ends[time];
        *pairs += starts[time] * present;
    }
    return bound;
}

uint64_t pack(Box *boxes, guint count) {
    g_autofree Turn *by_start = g_new(Turn, count + 1), *turns = g_new(Turn, count + 1);
    g_autofree Box *packed = g_new(Box, count + 1);
    g_autofree guint *first = g_new0(guint, count + 1);
    g_autofree uint64_t *offsets = g_new(uint64_t, count + 1);
    g_autofree Span *taken = g_new(Span, count + 1);
    Packer packer = {packed, 0, first, NULL, turns, offsets, taken, 0, UINT64_MAX};
    guint horizon = 0;
    uint64_t pairs;

    for (guint i = 0; i < count; i++)
        horizon = MAX(horizon, boxes[i].period.end);
    /* What is always alive is stacked, and so is what lives longest if too many boxes meet. */
    guint length = horizon;
    while (packer.bound = measure(boxes, count, horizon, length, &pairs),
           pairs > MOST_PAIRS && length)
        length = length / 4 * 3;
    for (guint i = 0; i < count; i++)
        if (boxes[i].is_fixed || boxes[i].period.end - boxes[i].period.start < length)
            by_start[packer.count++] = (Turn){-(double)boxes[i].period.start, i};
    qsort(by_start, packer.count, sizeof(Turn), compare_turns);
    for (guint i = 0; i < packer.count; i++)
        packed[i] = boxes[by_start[i].box];
    link_neighbours(&packer);
    search(&packer);
    g_free(packer.neighbours);

    uint64_t top = packer.best;
    for (guint i = 0; i < count; i++) {
        if (!boxes[i].is_fixed && boxes[i].period.end - boxes[i].period.start >= length) {
            boxes[i].offset = top;
            top += boxes[i].size;
        }
    }
    for (guint i = 0; i < packer.count; i++)
        boxes[by_start[i].box].offset = packed[i].offset;
    return top;
}
