/* A weighted sum for one query that leaves the lightest value rows unread (the idea of MnnFast, ISCA 2019).
 *
 * The weight left out stays under SKIPPED_WEIGHT of the total, so the result moves by at most that share of the
 * largest value. The budget is released evenly along the memory, and each strip spends what earlier ones have left.
 * The rows that remain are scattered, so they wait in a queue while they are fetched. */
#ifndef MEMRT_SPARSE_H
#define MEMRT_SPARSE_H

#include "attend_steps.h"

#define PICK_BYTES 256 /* picking a row costs as much as reading this many bytes in order, and the row twice */
#define DENSE_REST 3   /* after a strip that is quicker to read whole, the next few are not even looked at */
#define QUEUE_ROWS 32

typedef struct {
    row_block values; /* the whole memory */
    float *sum;
    size_t seen;
    size_t rest;   /* how many more strips to read whole without a look */
    float skipped; /* the weight left out so far */
    uint64_t needed[STRIP_ROWS / 64]; /* a bit for each row of the latest strip */
    size_t head, tail;
    const char *rows[QUEUE_ROWS];
    float weights[QUEUE_ROWS];
} sparse_sum;

INLINE void sparse_start(sparse_sum *sparse, row_block values, float *sum) {
    *sparse = (sparse_sum){.values = values, .sum = sum};
    memset(sum, 0, values.width * sizeof *sum);
}

/* Adds the rows at the head of the queue to the sum. Packed rows may be read past their width. */
INLINE void add_queued(sparse_sum *sparse, size_t count, memrt_dtype TYPE) {
    const char **rows = sparse->rows + sparse->head % QUEUE_ROWS;
    const float *weights = sparse->weights + sparse->head % QUEUE_ROWS;
    for (size_t c = 0; c < sparse->values.width; c += LANES) {
        size_t n = min_size(LANES, sparse->values.width - c), r = 0;
        vec sums[4] = {v_zero(), v_zero(), v_zero(), v_zero()};
        for (; r + 4 <= count; r += 4) UNROLL for (size_t i = 0; i < 4; i++)
            sums[i] = v_fma(v_broadcast(weights[r + i]), load_columns(TYPE, rows[r + i], c), sums[i]);
        for (; r < count; r++) sums[0] = v_fma(v_broadcast(weights[r]), load_columns(TYPE, rows[r], c), sums[0]);
        vec sum = v_add(v_add(sums[0], sums[1]), v_add(sums[2], sums[3]));
        v_store_first(sparse->sum + c, v_add(v_load_first(sparse->sum + c, n), sum), n);
    }
}

/* Takes the older half of the queue, or all that is in it. */
OUTLINE void sparse_pop(sparse_sum *sparse) {
    size_t count = min_size(QUEUE_ROWS / 2, sparse->tail - sparse->head);
    if (sparse->values.type == MEMRT_FLOAT32) add_queued(sparse, count, MEMRT_FLOAT32);
    else if (sparse->values.type == MEMRT_FLOAT16) add_queued(sparse, count, MEMRT_FLOAT16);
    else add_queued(sparse, count, MEMRT_INT8);
    sparse->head += count;
}

INLINE void sparse_flush(sparse_sum *sparse) {
    while (sparse->head != sparse->tail) sparse_pop(sparse);
    sparse->head = sparse->tail = 0; /* so that no half wraps round */
}

/* Takes in a strip's weights, and `keep` as block_softmax gave it. Returns true if it has chosen rows for sparse_defer
 * and rescaled the sum, and false if the caller is to add the whole strip. */
OUTLINE bool sparse_choose(sparse_sum *sparse, const float *weights, size_t count, running_softmax softmax,
                           float keep) {
    sparse->seen += count;
    sparse->skipped *= keep;
    if (keep != 1) sparse_flush(sparse);
    if (sparse->rest) return sparse->rest--, false;

    float budget = SKIPPED_WEIGHT * (float)softmax.total * ((float)sparse->seen / (float)sparse->values.count);
    vec limit = v_broadcast(budget > sparse->skipped ? (budget - sparse->skipped) / (float)count : 0);
    vec skipped = v_zero();
    size_t heavy = 0, bytes = sparse->values.width * element_size(sparse->values.type);
    for (size_t first = 0; first < count; first += 64) {
        uint64_t needed = 0;
        for (size_t r = 0; r < min_size(64, count - first); r += LANES) {
            vec weight = v_load(weights + first + r);
            needed |= (uint64_t)v_greater_bits(weight, limit) << r;
            skipped = v_add(skipped, v_select(v_greater(weight, limit), v_zero(), weight));
        }
        sparse->needed[first / 64] = needed;
        heavy += (size_t)__builtin_popcountll(needed);
    }
    if (heavy * (PICK_BYTES + 2 * bytes) > count * bytes) return sparse->rest = DENSE_REST, false;
    sparse->skipped += v_reduce_sum(skipped);
    if (keep != 1) scale_floats(sparse->sum, sparse->values.width, keep);
    return true;
}

OUTLINE void sparse_defer(sparse_sum *sparse, const row_block *strip, const float *weights) {
    size_t bytes = strip->width * element_size(strip->type);
    for (size_t first = 0; first < strip->count; first += 64)
        for (uint64_t needed = sparse->needed[first / 64]; needed; needed &= needed - 1) {
            if (sparse->tail - sparse->head == QUEUE_ROWS) sparse_pop(sparse);
            size_t r = first + (size_t)__builtin_ctzll(needed), at = sparse->tail++ % QUEUE_ROWS;
            sparse->rows[at] = row_at(*strip, r), sparse->weights[at] = weights[r];
            uintptr_t row = (uintptr_t)sparse->rows[at];
            for (uintptr_t line = row - row % CACHE_LINE; line < row + bytes; line += CACHE_LINE) prefetch(line);
        }
}

#endif
