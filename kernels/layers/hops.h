/* O, the output stage: one reading of the memory, as in memrt/nn/hops.py.
 * Every hop keeps its whole attention as a series, for later hops and for evidence. */
#ifndef MEMRT_LAYERS_HOPS_H
#define MEMRT_LAYERS_HOPS_H

#include "vectors.h"

INLINE void end_series(const run *now, float *series) {
    v_store(series + now->slots, v_zero());
    v_store(series + now->slots + LANES, v_zero());
}

INLINE void score_slots(const run *now, const float *query, const operand *keys, float *scores) {
    FOR_STRETCHES(s, now)
        block_scores(query, slot_of(s.block, keys, s.first), (ptrdiff_t)keys->stride, s.count, keys->width,
                     scores + s.age);
}

INLINE bool worth_reading(const run *now, const float *weights, size_t heads, size_t count) {
    if (count == now->slots) return true;
    vec top = v_zero();
    for (size_t head = 0; head < heads; head++)
        FOR_VECTORS(i, count) top = v_max(top, v_load(weights + head * now->series_stride + i));
    return !(v_reduce_max(top) < negligible_weight(now));
}

/* For each of `heads` series, adds its weighted sum of `width` columns of the slots to a row of `sums`. */
OUTLINE void mix_slots(const run *now, const float *weights, size_t heads, const operand *values, size_t column,
                       size_t width, float *sums) {
    static const float KEEP[MOST_HEADS] = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
    mixture mix = {.weight_stride = (ptrdiff_t)now->series_stride, .sums = sums, .sum_stride = (ptrdiff_t)width};
    FOR_STRETCHES(s, now) {
        mix.weights = weights + s.age;
        if (!worth_reading(now, mix.weights, heads, s.count)) continue;
        typed_weighted_sum(
            float_block(slot_of(s.block, values, s.first) + column, (ptrdiff_t)values->stride, s.count, width), mix,
            heads);
        mix.keep = KEEP;
    }
    if (!mix.keep) memset(sums, 0, heads * width * sizeof(float));
}

OUTLINE void fetch(const operand *x, run *now) {
    mix_slots(now, series_of(now, &x[1], 0), 1, &x[2], 0, x[0].width, row_of(now, &x[0], 0));
}

OUTLINE void attend_slots(const operand *x, run *now) {
    float *attention = series_of(now, &x[1], 0);
    score_slots(now, input_of(now, &x[2], 0), &x[3], attention);
    softmax_beside(attention, now->slots, -INFINITY);
    end_series(now, attention);
    mix_slots(now, attention, 1, &x[4], 0, x[0].width, row_of(now, &x[0], 0));
}

OUTLINE void timed_attend(const operand *x, run *now) {
    const operand *key_time = &x[2], *value_time = &x[3];
    const float *query = input_of(now, &x[4], 0);
    float *attention = series_of(now, &x[1], 0), *out = row_of(now, &x[0], 0);
    score_slots(now, query, &x[5], attention);
    for (size_t age = 0; age < now->slots; age += BLOCK_ROWS) {
        size_t count = min_size(BLOCK_ROWS, now->slots - age);
        block_scores(query, key_time->table + age * key_time->stride, (ptrdiff_t)key_time->stride, count,
                     key_time->width, now->scratch);
        FOR_VECTORS(i, count)
            v_store(attention + age + i, v_add(v_load(attention + age + i), v_load(now->scratch + i)));
    }
    size_t empty = key_time->weight->rows - now->slots; /* each scores 0 */
    softmax_beside(attention, now->slots, empty ? logf((float)empty) : -INFINITY);
    end_series(now, attention);
    mix_slots(now, attention, 1, &x[6], 0, x[0].width, out);
    block_weighted_sum(attention, value_time->table, (ptrdiff_t)value_time->stride, now->slots, x[0].width, 1, out);
}

OUTLINE void pick(const operand *x, run *now) {
    const float *time = input_of(now, &x[2], 0), *anchor = x[4].place ? series_of(now, &x[4], 0) : NULL;
    float *scores = series_of(now, &x[0], 0), best = -INFINITY, after = anchor ? 1 : 0;
    score_slots(now, input_of(now, &x[1], 0), &x[3], scores);
    for (size_t age = 0; anchor && age < now->slots; age++) after -= anchor[age];
    size_t winner = now->slots;
    for (size_t age = now->slots; age--;) {
        if (scores[age] - after * time[1] > best) winner = age, best = scores[age] + after * time[0] + time[2];
        if (anchor) after += anchor[age];
    }
    memset(scores, 0, now->slots * sizeof(float));
    scores[winner] = 1;
    end_series(now, scores);
}

#endif
