/* The attention kernel, in three forms.
 *
 *   attend_long    one query, or a few, walk a memory strip by strip with the routines of blocks.h
 *   attend_short   memories of one strip each go through each of those routines in a batch, so that latencies overlap
 *   attend_many    queries on one memory are enough to fill the lanes of a vector: see attend_many.h
 */
#ifndef MEMRT_ATTEND_H
#define MEMRT_ATTEND_H

#include "attend_many.h"
#include "attend_steps.h"
#include "integer_scores.h"
#include "sparse.h"

#define BATCH_QUERIES 16                          /* take each step together, */
#define BATCH_SCORES (BATCH_QUERIES * BLOCK_ROWS) /* with scores that stay in L1 */
#define SETTLED_FLOATS 4096                       /* the most sums that attend_long can set aside */

/* ---- The steps between the block routines ---- */

/* These two work in whole vectors. Packed slots have spare scales after their last. */
INLINE void scale_scores(float *scores, size_t count, float factor) {
    for (size_t r = 0; r < count; r += LANES) v_store(scores + r, v_mul(v_load(scores + r), v_broadcast(factor)));
}

INLINE void apply_row_scales(float *scores, const slot_rows *rows, size_t slot, size_t count) {
    for (size_t r = 0; rows->scales && r < count; r += LANES) {
        prefetch((uintptr_t)(rows->scales + slot + r) + 2 * STRIP_ROWS * sizeof(float));
        v_store(scores + r, v_mul(v_load(scores + r), v_load(rows->scales + slot + r)));
    }
}

/* From query q's dot products with some slots to their scores. */
INLINE void finish_scores(const attention_task *task, size_t q, size_t slot, size_t count, float *scores) {
    apply_row_scales(scores, &task->keys, slot, count);
    if (task->scale != 1) scale_scores(scores, count, task->scale);
    if (task->weights) memcpy(weights_of(task, q) + slot, scores, count * sizeof *scores);
}

/* ---- A few queries on one memory ---- */

/* Up to BATCH_QUERIES queries, from `first` on, and how far they have got in the memory that they share. */
typedef struct {
    const attention_task *task;
    size_t first, queries, length;
    size_t step;                  /* slots in a strip, and from one query's scores to the next one's */
    running_softmax *softmax;     /* [queries] */
    float *sums;                  /* [queries][values.width] */
    const rounded_query *rounded; /* or NULL */
    sparse_sum *sparse;           /* or NULL */
} walk;

/* Several queries take a block at a time, which stays in L1 for them all. A lone query does better with long strips,
 * unless narrow rows come from RAM: converting them is slow, so keys and values must both be on their way at once. */
INLINE size_t strip_length(const attention_task *task, size_t queries, size_t length) {
    if (queries > 1) return BLOCK_ROWS;
    return task->type != MEMRT_FLOAT32 && comes_from_ram(task, length) ? 2 * BLOCK_ROWS : STRIP_ROWS;
}

INLINE row_block strip_from(walk self, const slot_rows *rows, size_t slot) {
    return block_of(self.task, rows, self.first, slot, min_size(self.step, self.length - slot));
}

INLINE void score_strip(walk self, size_t slot, float *scores) {
    row_block keys = strip_from(self, &self.task->keys, slot);
    probe with = {self.task->query + self.first * keys.width, (ptrdiff_t)keys.width, scores, self.step};
    if (self.rounded && keys.count % LANES == 0) integer_scores(&keys, self.rounded, scores);
    else typed_scores(keys, with, self.queries);
}

/* Takes in a strip whose `scores` are ready. It scores the next one meanwhile, so that loads go on while the softmax
 * waits for its own results. */
INLINE void attend_strip(walk self, size_t slot, float *scores, float *next) {
    float keep[BATCH_QUERIES];
    row_block values = strip_from(self, &self.task->values, slot);
    for (size_t i = 0; i < self.queries; i++) {
        finish_scores(self.task, self.first + i, slot, values.count, scores + i * self.step);
        keep[i] = block_softmax(self.softmax + i, scores + i * self.step, values.count);
    }
    if (slot + self.step < self.length) score_strip(self, slot + self.step, next);

    bool picked = self.sparse && sparse_choose(self.sparse, scores, values.count, *self.softmax, *keep);
    for (size_t i = 0; i < self.queries; i++)
        apply_row_scales(scores + i * self.step, &self.task->values, slot, values.count);
    mixture mix = {scores, (ptrdiff_t)self.step, slot ? keep : NULL, self.sums, (ptrdiff_t)values.width, NULL};
    if (picked) sparse_defer(self.sparse, &values, scores);
    else typed_weighted_sum(values, mix, self.queries);
}

/* to = keep * to + factor * from */
OUTLINE void add_sums(float *to, float keep, const float *from, float factor, size_t width) {
    block_weighted_sum(&factor, from, 0, 1, width, keep, to);
}

OUTLINE void attend_long(const attention_task *task, size_t first, size_t queries) {
    _Alignas(CACHE_LINE) float scores[2][BATCH_SCORES];
    running_softmax softmax[BATCH_QUERIES];
    size_t length = length_of(task, first), width = task->values.width, step = strip_length(task, queries, length);
    float *out = task->out + first * width;
    float settled[SETTLED_FLOATS], settled_peak[BATCH_QUERIES];
    bool settles = length > SETTLE_BLOCKS * step && queries * width <= SETTLED_FLOATS;
    for (size_t i = 0; i < queries; i++) softmax[i] = softmax_start(), settled_peak[i] = softmax[i].peak;
    if (settles) memset(settled, 0, queries * width * sizeof *settled);

    walk self = {task, first, queries, length, step, softmax, out, NULL, NULL};
    rounded_query rounded;
    sparse_sum sparse;
    const float *query = task->query + first * task->keys.width;
    if (task->may_round && queries == 1 && round_query(query, task->keys.width, &rounded)) self.rounded = &rounded;
    if (task->may_skip && queries == 1)
        sparse_start(self.sparse = &sparse, block_of(task, &task->values, first, 0, length), out);

    if (length) score_strip(self, 0, scores[0]);
    else memset(out, 0, queries * width * sizeof *out);
    for (size_t strip = 0; strip * step < length; strip++) {
        for (size_t i = 0; settles && strip && strip % SETTLE_BLOCKS == 0 && i < queries; i++) {
            add_sums(settled + i * width, scalar_exp(settled_peak[i] - softmax[i].peak), out + i * width, 1, width);
            memset(out + i * width, 0, width * sizeof *out);
            settled_peak[i] = softmax[i].peak;
        }
        attend_strip(self, strip * step, scores[strip % 2], scores[!(strip % 2)]);
    }
    if (self.sparse) sparse_flush(self.sparse);

    for (size_t i = 0; i < queries; i++, out += width) {
        if (settles) add_sums(out, 1, settled + i * width, scalar_exp(settled_peak[i] - softmax[i].peak), width);
        scale_floats(out, width, softmax_normaliser(softmax[i]));
        finish_query(task, first + i, length, softmax[i]);
    }
}

/* ---- Queries with a short memory each ---- */

INLINE row_block own_blocks(const attention_task *task, const slot_rows *rows, size_t first, const size_t *counts) {
    row_block blocks = block_of(task, rows, first, 0, 0);
    blocks.counts = counts;
    return blocks;
}

/* The steps of block_softmax on whole memories, each for all the queries before the next, so that they overlap. */
INLINE void softmax_each(float *scores, size_t stride, const size_t *counts, size_t queries, running_softmax *softmax,
                         float *normalisers) {
    vec totals[BATCH_QUERIES], lowest = v_broadcast(softmax_start().peak);
    for (size_t i = 0; i < queries; i++)
        softmax[i].peak = v_reduce_max(counts[i] ? v_max(lowest, top_scores(scores + i * stride, counts[i])) : lowest);
    for (size_t i = 0; i < queries; i++) {
        size_t vectors = (counts[i] + LANES - 1) / LANES;
        totals[i] = weigh_scores(scores + i * stride, LANES, vectors, v_broadcast(softmax[i].peak));
    }
    for (size_t i = 0; i < queries; i++) {
        softmax[i].total = v_reduce_sum(totals[i]);
        normalisers[i] = softmax_normaliser(softmax[i]);
    }
}

OUTLINE void attend_short(const attention_task *task, size_t first, size_t queries) {
    _Alignas(CACHE_LINE) float scores[BATCH_SCORES];
    size_t stride = whole_vectors(task->slots), width = task->values.width;
    float normalisers[BATCH_QUERIES];
    size_t counts[BATCH_QUERIES];
    for (size_t i = 0; i < queries; i++) counts[i] = length_of(task, first + i);
    probe with = {task->query + first * task->keys.width, (ptrdiff_t)task->keys.width, scores, stride};
    scores_singly(own_blocks(task, &task->keys, first, counts), with, queries);
    bool plain = !task->keys.scales && !task->weights && !task->softmax;
    for (size_t i = 0; (!plain || task->scale != 1) && i < queries; i++)
        finish_scores(task, first + i, 0, counts[i], scores + i * stride);

    running_softmax softmax[BATCH_QUERIES];
    softmax_each(scores, stride, counts, queries, softmax, normalisers);
    for (size_t i = 0; !plain && i < queries; i++) {
        apply_row_scales(scores + i * stride, &task->values, 0, counts[i]);
        finish_query(task, first + i, counts[i], softmax[i]);
    }

    mixture mix = {scores, (ptrdiff_t)stride, NULL, task->out + first * width, (ptrdiff_t)width, normalisers};
    sums_singly(own_blocks(task, &task->values, first, counts), mix, queries);
}

static void attend(const attention_task *task) {
    bool shared = shares_memory(task) && task->queries > 1, is_short = !shared && task->slots <= STRIP_ROWS;
    size_t group = task->room ? GROUP_QUERIES : shared || is_short ? BATCH_QUERIES : 1;
    while (is_short && group * whole_vectors(task->slots) > BATCH_SCORES) group /= 2;
    for (size_t q = 0; q < task->queries; q += group)
        (task->room ? attend_many : is_short ? attend_short : attend_long)(task, q, min_size(group, task->queries - q));
}

#endif
