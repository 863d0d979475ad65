/* The attention kernel: the routines of blocks.h, put together in two ways.
 *
 *   attend_together   queries walk one memory block by block, so that each block is fetched once for them all
 *   attend_short      memories of one block each go through every step in a batch, so that their latencies overlap
 */
#ifndef MEMRT_ATTEND_H
#define MEMRT_ATTEND_H

#include "blocks.h"
#include "sparse.h"

#define GROUP_QUERIES 256 /* walk a memory together: their queries and sums stay in L2 */
#ifndef BATCH_QUERIES
#define BATCH_QUERIES 16  /* take each step together: their scores stay in L1 */
#endif

INLINE size_t length_of(const attention_task *task, size_t q) {
    if (!task->lengths) return task->slots;
    size_t length = (size_t)task->lengths[q];
    return length > task->first_slot ? min_size(length - task->first_slot, task->slots) : 0;
}

INLINE row_block block_of(const attention_task *task, const slot_rows *rows, size_t q, size_t slot, size_t count) {
    const char *data = rows->data + (ptrdiff_t)q * rows->query_stride + (ptrdiff_t)slot * rows->row_stride;
    return typed_block(task->type, data, rows->row_stride, count, rows->width);
}

/* ---- The steps between the block routines ---- */

/* These two work in whole vectors. Packed slots have spare scales after their last. */
INLINE void scale_scores(float *scores, size_t count, float factor) {
    for (size_t r = 0; r < count; r += LANES) v_store(scores + r, v_mul(v_load(scores + r), v_broadcast(factor)));
}

INLINE void scale_each_score(float *scores, size_t count, const float *factors) {
    for (size_t r = 0; r < count; r += LANES) v_store(scores + r, v_mul(v_load(scores + r), v_load(factors + r)));
}

/* From query q's dot products with a block to the weights of its stored value rows. Returns block_softmax's factor. */
INLINE float weigh(const attention_task *task, size_t q, size_t slot, size_t count, running_softmax *softmax,
                   float *scores) {
    if (task->keys.scales) scale_each_score(scores, count, task->keys.scales + slot);
    if (task->scale != 1) scale_scores(scores, count, task->scale);
    if (task->weights) memcpy(task->weights + q * task->weight_stride + slot, scores, count * sizeof *scores);
    return block_softmax(softmax, scores, count);
}

/* Turns the scores that `weigh` left in a row of weights into probabilities. */
OUTLINE void finish_weights(float *weights, size_t length, size_t slots, running_softmax softmax) {
    vec peak = v_broadcast(softmax.peak), normaliser = v_broadcast(softmax_normaliser(softmax));
    for (size_t r = 0; r < length; r += LANES) {
        size_t n = min_size(LANES, length - r);
        v_store_first(weights + r, v_mul(v_exp(v_sub(v_load_first(weights + r, n), peak)), normaliser), n);
    }
    memset(weights + length, 0, (slots - length) * sizeof *weights);
}

INLINE void finish_query(const attention_task *task, size_t q, size_t length, running_softmax softmax) {
    if (task->weights) finish_weights(task->weights + q * task->weight_stride, length, task->slots, softmax);
    if (task->softmax) task->softmax[q] = softmax;
}

/* ---- Queries on one memory ---- */

OUTLINE void transpose_keys(const row_block *keys, float *columns) {
    float(*to)[BLOCK_ROWS] = (float(*)[BLOCK_ROWS])columns;
    if (keys->type == MEMRT_FLOAT32) transpose_rows(as_type(*keys, MEMRT_FLOAT32), to);
    else if (keys->type == MEMRT_FLOAT16) transpose_rows(as_type(*keys, MEMRT_FLOAT16), to);
    else transpose_rows(as_type(*keys, MEMRT_INT8), to);
}

/* How often the loop of a tile turns, in a weighted sum of `count` rows for `queries` queries. */
INLINE size_t mix_turns(size_t queries, size_t count, size_t width) {
    return queries / MIX_QUERIES * count * ((width + MIX_VECTORS * LANES - 1) / (MIX_VECTORS * LANES));
}

/* One block, for the queries from `first` on. Once keys are transposed, scores are a weighted sum of their columns,
 * and need no sums across lanes. */
INLINE void attend_block(const attention_task *task, size_t first, size_t queries, size_t slot, size_t count,
                         running_softmax *softmax, sparse_sum *sparse) {
    _Alignas(CACHE_LINE) float scores[BATCH_QUERIES][BLOCK_ROWS];
    float keep[BATCH_QUERIES];
    row_block keys = block_of(task, &task->keys, first, slot, count);
    row_block values = block_of(task, &task->values, first, slot, count);
    row_block columns = float_block(task->columns, BLOCK_ROWS, keys.width, (count + LANES - 1) / LANES * LANES);
    trickle next_keys = {0, 0}, next_values = {0, 0};
    if (queries >= MIX_QUERIES) {
        next_keys = trickle_after(keys, mix_turns(queries, columns.count, columns.width));
        next_values = trickle_after(values, mix_turns(queries, count, values.width));
    }
    columns.ahead = 0;
    if (task->columns) transpose_keys(&keys, task->columns);

    for (size_t done = 0; done < queries; done += BATCH_QUERIES) {
        size_t batch = min_size(BATCH_QUERIES, queries - done), q = first + done;
        const float *query = task->query + q * keys.width;
        ptrdiff_t query_stride = (ptrdiff_t)keys.width;
        if (task->columns)
            typed_weighted_sum(columns, (mixture){query, query_stride, NULL, *scores, BLOCK_ROWS, &next_keys}, batch);
        else
            typed_scores(keys, (probe){query, query_stride, *scores}, batch);

        for (size_t i = 0; i < batch; i++) keep[i] = weigh(task, q + i, slot, count, softmax + done + i, scores[i]);

        uint64_t needed = sparse ? sparse_choose(sparse, *scores, count, *softmax, *keep) : ALL_ROWS;
        if (task->values.scales)
            for (size_t i = 0; i < batch; i++) scale_each_score(scores[i], count, task->values.scales + slot);

        float *sums = task->out + q * values.width;
        mixture mix = {*scores, BLOCK_ROWS, slot ? keep : NULL, sums, (ptrdiff_t)values.width, &next_values};
        if (needed == ALL_ROWS) typed_weighted_sum(values, mix, batch);
        else sparse_defer(sparse, values, *scores, needed);
    }
}

OUTLINE void attend_together(const attention_task *task, size_t first, size_t queries) {
    running_softmax softmax[GROUP_QUERIES];
    size_t length = length_of(task, first), width = task->values.width;
    float *out = task->out + first * width;
    for (size_t i = 0; i < queries; i++) softmax[i] = softmax_start();
    if (!length) memset(out, 0, queries * width * sizeof *out);

    sparse_sum skipping, *sparse = task->may_skip && queries == 1 ? &skipping : NULL;
    if (sparse) sparse_start(sparse, block_of(task, &task->values, first, 0, length), out);
    for (size_t slot = 0; slot < length; slot += BLOCK_ROWS)
        attend_block(task, first, queries, slot, min_size(BLOCK_ROWS, length - slot), softmax, sparse);
    if (sparse) sparse_flush(sparse);

    for (size_t i = 0; i < queries; i++, out += width) {
        vec normaliser = v_broadcast(softmax_normaliser(softmax[i]));
        for (size_t c = 0; c < width; c += LANES) {
            size_t n = min_size(LANES, width - c);
            v_store_first(out + c, v_mul(v_load_first(out + c, n), normaliser), n);
        }
        finish_query(task, first + i, length, softmax[i]);
    }
}

/* ---- Queries with a short memory each ---- */

/* Query q's whole memory. The rows after its last may be padding, so it prefetches the next query's. */
INLINE row_block short_block(const attention_task *task, const slot_rows *rows, size_t q) {
    row_block block = block_of(task, rows, q, 0, length_of(task, q));
    if (task->lengths) block.ahead = 2 * rows->query_stride;
    return block;
}

OUTLINE void attend_short(const attention_task *task, size_t first, size_t queries) {
    _Alignas(CACHE_LINE) float scores[BATCH_QUERIES][BLOCK_ROWS];
    running_softmax softmax[BATCH_QUERIES];
    for (size_t i = 0, q = first; i < queries; i++, q++)
        typed_scores(short_block(task, &task->keys, q), (probe){task->query + q * task->keys.width, 0, scores[i]}, 1);

    for (size_t i = 0, q = first; i < queries; i++, q++) {
        size_t count = length_of(task, q);
        softmax[i] = softmax_start();
        if (count) weigh(task, q, 0, count, softmax + i, scores[i]);
    }
    for (size_t i = 0, q = first; i < queries; i++, q++) {
        size_t count = length_of(task, q);
        scale_scores(scores[i], count, softmax_normaliser(softmax[i]));
        if (task->values.scales) scale_each_score(scores[i], count, task->values.scales);
        finish_query(task, q, count, softmax[i]);
    }

    for (size_t i = 0, q = first; i < queries; i++, q++) {
        mixture mix = {.weights = scores[i], .sums = task->out + q * task->values.width};
        typed_weighted_sum(short_block(task, &task->values, q), mix, 1);
    }
}

static void attend(const attention_task *task) {
    bool shared = shares_memory(task) && task->queries > 1;
    bool is_short = !shared && task->slots <= BLOCK_ROWS;
    size_t group = shared ? GROUP_QUERIES : is_short ? BATCH_QUERIES : 1;
    for (size_t q = 0; q < task->queries; q += group)
        (is_short ? attend_short : attend_together)(task, q, min_size(group, task->queries - q));
}

#endif
