/* Attention as three routines on a block of at most BLOCK_ROWS slots: scores, softmax and weighted sum.
 *
 *     running_softmax softmax = softmax_start();           // and zero `sum`
 *     for each block:
 *         block_scores(query, keys, stride, count, width, scores);
 *         float keep = block_softmax(&softmax, scores, count);
 *         block_weighted_sum(scores, values, stride, count, width, keep, sum);
 *     multiply `sum` by softmax_normaliser(softmax)
 *
 * A query's scores take BLOCK_ROWS floats, since they are read and written in whole vectors. Nothing else is touched
 * beyond its end. Strides count elements. The typed_ forms take any type of slot, and strips of up to STRIP_ROWS.
 * The inner loops are in tiles.h. */
#ifndef MEMRT_BLOCKS_H
#define MEMRT_BLOCKS_H

#include "simd/maths.h"
#include "task.h"
#include "tiles.h"

/* Makes `name` from a loop of tiles.h. Its copies are kept out of line, and float32's apart from the others. */
#define FOR_EACH_TYPE(name, loop, argument)                                                                 \
    OUTLINE void name##_float32(const row_block *rows, const argument *with, size_t n) {                    \
        loop(as_type(*rows, MEMRT_FLOAT32), *with, n);                                                      \
    }                                                                                                       \
    OUTLINE void name##_narrow(const row_block *rows, const argument *with, size_t n) {                     \
        if (rows->type == MEMRT_FLOAT16) loop(as_type(*rows, MEMRT_FLOAT16), *with, n);                     \
        else loop(as_type(*rows, MEMRT_INT8), *with, n);                                                    \
    }                                                                                                       \
    INLINE void name(row_block rows, argument with, size_t n) {                                             \
        if (n) (rows.type == MEMRT_FLOAT32 ? name##_float32 : name##_narrow)(&rows, &with, n);              \
    }

FOR_EACH_TYPE(scores_singly, dot_singly, probe)
FOR_EACH_TYPE(scores_in_pairs, dot_pairs, probe)
FOR_EACH_TYPE(sums_singly, mix_singly, mixture)
FOR_EACH_TYPE(sums_in_pairs, mix_pairs, mixture)
#undef FOR_EACH_TYPE

/* ---- Scores ---- */

/* scores[q][r] = query[q] . rows[r]. Those from `count` to the end of its vector hold nothing of use. */
INLINE void typed_scores(row_block rows, probe with, size_t queries) {
    size_t pairs = queries / 2;
    scores_in_pairs(rows, with, pairs);
    if (queries > 2 * pairs) scores_singly(rows, skip_probes(with, 2 * pairs), queries - 2 * pairs);
}

/* For float32 rows, and queries that are `query_stride` apart. */
INLINE void block_scores_many(const float *query, ptrdiff_t query_stride, size_t queries, const float *rows,
                              ptrdiff_t stride, size_t count, size_t width, float *scores) {
    typed_scores(float_block(rows, stride, count, width), (probe){query, query_stride, scores, BLOCK_ROWS}, queries);
}

INLINE void block_scores(const float *query, const float *rows, ptrdiff_t stride, size_t count, size_t width,
                         float *scores) {
    block_scores_many(query, 0, 1, rows, stride, count, width, scores);
}

/* ---- Softmax ---- */

/* The peak starts finite, so that a score of minus infinity gets no weight, and not NaN. */
INLINE running_softmax softmax_start(void) { return (running_softmax){-FLT_MAX, 0}; }

/* What turns weights into probabilities. Zero if no slot had any weight. */
INLINE float softmax_normaliser(running_softmax softmax) { return softmax.total == 0 ? 0 : 1 / (float)softmax.total; }

INLINE vec weigh_vectors(float *scores, size_t stride, size_t COUNT, vec peak, vec total) {
    vec weights[EXP_VECTORS];
    UNROLL for (size_t i = 0; i < COUNT; i++) weights[i] = v_sub(v_load(scores + i * stride), peak);
    v_exp_each(weights, COUNT);
    UNROLL for (size_t i = 0; i < COUNT; i++) v_store(scores + i * stride, weights[i]);
    UNROLL for (size_t i = 0; i < COUNT; i++) total = v_add(total, weights[i]);
    return total;
}

/* Turns `count` vectors of scores, `stride` floats apart, into exp(score - peak). Returns their sum, lane by lane. */
INLINE vec weigh_scores(float *scores, size_t stride, size_t count, vec peak) {
    vec total = v_zero();
    size_t i = 0;
    for (; i + EXP_VECTORS <= count; i += EXP_VECTORS)
        total = weigh_vectors(scores + i * stride, stride, EXP_VECTORS, peak, total);
    switch (count - i) {
    case 1: return weigh_vectors(scores + i * stride, stride, 1, peak, total);
    case 2: return weigh_vectors(scores + i * stride, stride, 2, peak, total);
    case 3: return weigh_vectors(scores + i * stride, stride, 3, peak, total);
    default: return total;
    }
}

/* The highest of one or more scores, lane by lane. Fills the rest of their last vector with minus infinity. */
INLINE vec top_scores(float *scores, size_t count) {
    size_t last = (count - 1) / LANES * LANES;
    vec top = v_select(v_first(count - last), v_load(scores + last), v_broadcast(-INFINITY));
    v_store(scores + last, top);
    for (size_t r = 0; r < last; r += LANES) top = v_max(top, v_load(scores + r));
    return top;
}

/* Turns one or more scores into weights, in place, with zeros up to the end of the last vector.
 * Returns the factor by which all earlier weights shrink, because the peak has risen. */
INLINE float block_softmax(running_softmax *softmax, float *scores, size_t count) {
    vec top = top_scores(scores, count);
    float keep = 1;
    if (v_greater_bits(top, v_broadcast(softmax->peak))) { /* rare after the first few blocks */
        float peak = v_reduce_max(top);
        if (softmax->total != 0) keep = scalar_exp(softmax->peak - peak);
        softmax->peak = peak;
    }
    vec total = weigh_scores(scores, LANES, (count + LANES - 1) / LANES, v_broadcast(softmax->peak));
    softmax->total = softmax->total * keep + v_reduce_sum(total);
    return keep;
}

/* ---- Weighted sum ---- */

/* sums[q] = keep[q] * sums[q] + the sum over r of weights[q][r] * rows[r], for any number of rows. */
INLINE void typed_weighted_sum(row_block rows, mixture mix, size_t queries) {
    size_t pairs = queries / 2;
    sums_in_pairs(rows, mix, pairs);
    if (queries > 2 * pairs) sums_singly(rows, skip_queries(mix, 2 * pairs), queries - 2 * pairs);
}

/* For float32 rows, weights[queries][BLOCK_ROWS], and sums that are `sum_stride` apart.
 * If `keep` is NULL, the sums are overwritten and not read. */
INLINE void block_weighted_sum_many(const float *weights, size_t queries, const float *rows, ptrdiff_t stride,
                                    size_t count, size_t width, const float *keep, float *sums, ptrdiff_t sum_stride) {
    mixture mix = {weights, BLOCK_ROWS, keep, sums, sum_stride, NULL};
    typed_weighted_sum(float_block(rows, stride, count, width), mix, queries);
}

INLINE void block_weighted_sum(const float *weights, const float *rows, ptrdiff_t stride, size_t count, size_t width,
                               float keep, float *sum) {
    block_weighted_sum_many(weights, 1, rows, stride, count, width, &keep, sum, 0);
}

#endif
