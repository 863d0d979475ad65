/* A weighted sum for one query that leaves the lightest value rows unread (the idea of MnnFast, ISCA 2019).
 *
 * The weight left out stays under SKIPPED_WEIGHT of the total, so the result moves by at most that share of the
 * largest value. The budget is released evenly along the memory, and each block spends what earlier ones have left.
 * The rows that remain are scattered, so they wait in a queue while they are fetched. */
#ifndef MEMRT_SPARSE_H
#define MEMRT_SPARSE_H

#include "blocks.h"

#define ALL_ROWS UINT64_MAX
#define SPARSE_ROWS 16 /* a block that needs more is quicker to read whole */
#define DENSE_ROWS 48  /* and one that needs more than this tells of flat scores, */
#define DENSE_REST 7   /* so the next few are not even looked at */
#define QUEUE_ROWS 32

typedef struct {
    row_block values; /* the whole memory */
    float *sum;
    size_t seen;
    size_t rest; /* how many more blocks to read whole without a look */
    float skipped; /* the weight left out so far */
    size_t head, tail;
    const char *rows[QUEUE_ROWS];
    float weights[QUEUE_ROWS];
} sparse_sum;

INLINE void sparse_start(sparse_sum *sparse, row_block values, float *sum) {
    *sparse = (sparse_sum){.values = values, .sum = sum};
}

OUTLINE void sparse_pop(sparse_sum *sparse) {
    static const float keep = 1;
    size_t at = sparse->head++ % QUEUE_ROWS;
    row_block row = sparse->values;
    row.data = sparse->rows[at], row.count = 1;
    typed_weighted_sum(row, (mixture){.weights = sparse->weights + at, .keep = &keep, .sums = sparse->sum}, 1);
}

INLINE void sparse_flush(sparse_sum *sparse) {
    while (sparse->head != sparse->tail) sparse_pop(sparse);
}

/* The rows of a block that must be read, as bits, or ALL_ROWS. A block that raises the peak is read whole, which
 * rescales the sum, and so is the first, which starts it. */
INLINE uint64_t sparse_choose(sparse_sum *sparse, const float *weights, size_t count, running_softmax softmax,
                              float keep) {
    sparse->seen += count;
    if (keep != 1 || sparse->seen == count) {
        sparse_flush(sparse);
        sparse->skipped *= keep;
        return ALL_ROWS;
    }
    if (sparse->rest) return sparse->rest--, ALL_ROWS;
    float budget = SKIPPED_WEIGHT * (float)softmax.total * ((float)sparse->seen / (float)sparse->values.count);
    vec limit = v_broadcast((budget - sparse->skipped) / BLOCK_ROWS), skipped = v_zero();
    uint64_t needed = 0;
    for (size_t r = 0; r < count; r += LANES) {
        vec weight = v_load(weights + r);
        needed |= (uint64_t)v_greater_bits(weight, limit) << r;
        skipped = v_add(skipped, v_select(v_greater(weight, limit), v_zero(), weight));
    }
    int heavy = __builtin_popcountll(needed);
    if (heavy > DENSE_ROWS) sparse->rest = DENSE_REST;
    if (count < BLOCK_ROWS || heavy > SPARSE_ROWS) return ALL_ROWS;
    sparse->skipped += v_reduce_sum(skipped);
    return needed;
}

INLINE void sparse_defer(sparse_sum *sparse, row_block block, const float *weights, uint64_t needed) {
    size_t bytes = block.width * element_size(block.type);
    for (; needed; needed &= needed - 1) {
        if (sparse->tail - sparse->head == QUEUE_ROWS) sparse_pop(sparse);
        size_t r = (size_t)__builtin_ctzll(needed), at = sparse->tail++ % QUEUE_ROWS;
        sparse->rows[at] = row_at(block, r), sparse->weights[at] = weights[r];
        uintptr_t row = (uintptr_t)sparse->rows[at];
        for (uintptr_t line = row - row % CACHE_LINE; line < row + bytes; line += CACHE_LINE) prefetch(line);
    }
}

#endif
