/* The attention kernel, in three forms.
 *
 *   attend_long    one query, or a few, walk a memory block by block with the routines of blocks.h
 *   attend_short   memories of one block each go through each of those routines in a batch, so that latencies overlap
 *   attend_many    queries on one memory are enough to fill the lanes of a vector: see attend_many.h
 */
#ifndef MEMRT_ATTEND_H
#define MEMRT_ATTEND_H

#include "attend_many.h"
#include "attend_steps.h"
#include "integer_scores.h"
#include "sparse.h"

#define BATCH_QUERIES 16       /* take each step together: their scores stay in L1 */
#define WEAVE_FROM_BYTES 32768 /* of keys */
#define SETTLED_FLOATS 4096    /* the most sums that attend_long can set aside */

/* A block's place in its memory: `count` slots from `slot` on or, if woven, in strands that are `leap` apart. */
typedef struct {
    size_t slot, count, leap;
} place;

/* ---- The steps between the block routines ---- */

/* These two work in whole vectors. Packed slots have spare scales after their last. */
INLINE void scale_scores(float *scores, size_t count, float factor) {
    for (size_t r = 0; r < count; r += LANES) v_store(scores + r, v_mul(v_load(scores + r), v_broadcast(factor)));
}

INLINE void apply_row_scales(float *scores, const slot_rows *rows, place at) {
    if (!rows->scales) return;
    const float *scales = rows->scales + at.slot;
    for (size_t i = 0; at.leap && i < STRANDS; i++) prefetch((uintptr_t)(scales + i * at.leap) + 4 * CACHE_LINE);
    for (size_t r = 0; r < at.count; r += LANES) {
        vec factors = at.leap ? v_load_woven(scales + r / STRANDS, at.leap) : v_load(scales + r);
        v_store(scores + r, v_mul(v_load(scores + r), factors));
    }
}

/* From query q's dot products with a block to its weights. Returns block_softmax's factor. */
INLINE float weigh(const attention_task *task, size_t q, place at, running_softmax *softmax, float *scores) {
    apply_row_scales(scores, &task->keys, at);
    if (task->scale != 1) scale_scores(scores, at.count, task->scale);
    if (task->weights) memcpy(weights_of(task, q) + at.slot, scores, at.count * sizeof *scores);
    return block_softmax(softmax, scores, at.count);
}

/* ---- A few queries on one memory ---- */

INLINE row_block block_at(const attention_task *task, const slot_rows *rows, size_t q, place at) {
    row_block block = block_of(task, rows, q, at.slot, at.count);
    return at.leap ? woven(block, at.leap) : block;
}

/* Wide rows take several passes, each over some of their columns. A few rows at a time keeps the reads in order. */
INLINE void sum_in_slices(row_block values, mixture mix, size_t queries) {
    float ones[BATCH_QUERIES];
    for (size_t i = 0; i < queries; i++) ones[i] = 1;
    for (size_t r = 0; r < BLOCK_ROWS; r += STRANDS, mix.weights += STRANDS, mix.keep = ones) {
        row_block slice = values;
        slice.data = row_at(values, r), slice.count = STRANDS;
        typed_weighted_sum(slice, mix, queries);
    }
}

INLINE void attend_block(const attention_task *task, size_t first, size_t queries, place at, running_softmax *softmax,
                         const rounded_query *rounded, sparse_sum *sparse) {
    _Alignas(CACHE_LINE) float scores[BATCH_QUERIES][BLOCK_ROWS];
    float keep[BATCH_QUERIES];
    row_block keys = block_at(task, &task->keys, first, at), values = block_at(task, &task->values, first, at);
    if (rounded && at.count == BLOCK_ROWS) integer_scores(&keys, rounded, *scores);
    else typed_scores(keys, (probe){task->query + first * keys.width, (ptrdiff_t)keys.width, *scores}, queries);
    for (size_t i = 0; i < queries; i++) keep[i] = weigh(task, first + i, at, softmax + i, scores[i]);

    uint64_t needed = sparse ? sparse_choose(sparse, *scores, at.count, *softmax, *keep) : ALL_ROWS;
    for (size_t i = 0; needed && i < queries; i++) apply_row_scales(scores[i], &task->values, at);
    mixture mix = {*scores, BLOCK_ROWS, at.slot ? keep : NULL, task->out + first * values.width, (ptrdiff_t)values.width};
    if (needed != ALL_ROWS) sparse_defer(sparse, values, *scores, needed);
    else if (at.leap && values.width > 8 * LANES) sum_in_slices(values, mix, queries);
    else typed_weighted_sum(values, mix, queries);
}

/* to = keep * to + factor * from */
OUTLINE void add_sums(float *to, float keep, const float *from, float factor, size_t width) {
    block_weighted_sum(&factor, from, 0, 1, width, keep, to);
}

OUTLINE void attend_long(const attention_task *task, size_t first, size_t queries) {
    running_softmax softmax[BATCH_QUERIES];
    size_t length = length_of(task, first), width = task->values.width;
    float *out = task->out + first * width;
    float settled[SETTLED_FLOATS], settled_peak[BATCH_QUERIES];
    bool settles = length > SETTLE_BLOCKS * BLOCK_ROWS && queries * width <= SETTLED_FLOATS;
    for (size_t i = 0; i < queries; i++) softmax[i] = softmax_start(), settled_peak[i] = softmax[i].peak;
    if (settles) memset(settled, 0, queries * width * sizeof *settled);
    if (!length) memset(out, 0, queries * width * sizeof *out);

    rounded_query rounded;
    bool is_rounded = task->may_round && queries == 1 &&
                      round_query(task->query + first * task->keys.width, task->keys.width, &rounded);
    sparse_sum skipping, *sparse = task->may_skip && queries == 1 ? &skipping : NULL;
    if (sparse) sparse_start(sparse, block_of(task, &task->values, first, 0, length), out);

    /* The whole blocks are woven, unless the slots' order is to be reported. */
    bool weave = !task->weights && length * task->keys.width * element_size(task->type) >= WEAVE_FROM_BYTES;
    size_t leap = weave ? length / BLOCK_ROWS * (BLOCK_ROWS / STRANDS) : 0;
    for (size_t done = 0; done < length; done += BLOCK_ROWS) {
        for (size_t i = 0; settles && done && done % (SETTLE_BLOCKS * BLOCK_ROWS) == 0 && i < queries; i++) {
            add_sums(settled + i * width, scalar_exp(settled_peak[i] - softmax[i].peak), out + i * width, 1, width);
            memset(out + i * width, 0, width * sizeof *out);
            settled_peak[i] = softmax[i].peak;
        }
        place at = {done, min_size(BLOCK_ROWS, length - done), 0};
        if (done < STRANDS * leap) at.slot = done / STRANDS, at.leap = leap;
        attend_block(task, first, queries, at, softmax, is_rounded ? &rounded : NULL, sparse);
    }
    if (sparse) sparse_flush(sparse);

    for (size_t i = 0; i < queries; i++, out += width) {
        if (settles) add_sums(out, 1, settled + i * width, scalar_exp(settled_peak[i] - softmax[i].peak), width);
        vec normaliser = v_broadcast(softmax_normaliser(softmax[i]));
        for (size_t c = 0; c < width; c += LANES) {
            size_t n = min_size(LANES, width - c);
            v_store_first(out + c, v_mul(v_load_first(out + c, n), normaliser), n);
        }
        finish_query(task, first + i, length, softmax[i]);
    }
}

/* ---- Queries with a short memory each ---- */

OUTLINE void attend_short(const attention_task *task, size_t first, size_t queries) {
    _Alignas(CACHE_LINE) float scores[BATCH_QUERIES][BLOCK_ROWS];
    running_softmax softmax[BATCH_QUERIES];
    place at[BATCH_QUERIES];
    for (size_t i = 0, q = first; i < queries; i++, q++) {
        at[i] = (place){0, length_of(task, q), 0};
        probe with = {task->query + q * task->keys.width, 0, scores[i]};
        typed_scores(block_of(task, &task->keys, q, 0, at[i].count), with, 1);
    }
    for (size_t i = 0; i < queries; i++) {
        softmax[i] = softmax_start();
        if (at[i].count) weigh(task, first + i, at[i], softmax + i, scores[i]);
    }
    for (size_t i = 0; i < queries; i++) {
        scale_scores(scores[i], at[i].count, softmax_normaliser(softmax[i]));
        apply_row_scales(scores[i], &task->values, at[i]);
        finish_query(task, first + i, at[i].count, softmax[i]);
    }
    for (size_t i = 0, q = first; i < queries; i++, q++) {
        mixture mix = {.weights = scores[i], .sums = task->out + q * task->values.width};
        typed_weighted_sum(block_of(task, &task->values, q, 0, at[i].count), mix, 1);
    }
}

static void attend(const attention_task *task) {
    bool shared = shares_memory(task) && task->queries > 1, is_short = !shared && task->slots <= BLOCK_ROWS;
    size_t group = task->room ? GROUP_QUERIES : shared || is_short ? BATCH_QUERIES : 1;
    for (size_t q = 0; q < task->queries; q += group)
        (task->room ? attend_many : is_short ? attend_short : attend_long)(task, q, min_size(group, task->queries - q));
}

#endif
