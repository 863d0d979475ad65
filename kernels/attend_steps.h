/* What every form of the attention kernel shares: finding a task's rows, and reporting a query's weights. */
#ifndef MEMRT_ATTEND_STEPS_H
#define MEMRT_ATTEND_STEPS_H

#include "blocks.h"

/* A float that has grown large rounds away much of what is added to it. So after this many blocks or strips, sums
 * are set aside, and start again from zero. */
#define SETTLE_BLOCKS 64

INLINE size_t length_of(const attention_task *task, size_t q) {
    if (!task->lengths) return task->slots;
    size_t length = (size_t)task->lengths[q];
    return length > task->first_slot ? min_size(length - task->first_slot, task->slots) : 0;
}

INLINE row_block block_of(const attention_task *task, const slot_rows *rows, size_t q, size_t slot, size_t count) {
    const char *data = rows->data + (ptrdiff_t)q * rows->query_stride + (ptrdiff_t)slot * rows->row_stride;
    return (row_block){data, rows->row_stride, count, rows->width, task->type, NULL, rows->query_stride};
}

INLINE void scale_floats(float *floats, size_t count, float factor) {
    for (size_t c = 0; c < count; c += LANES) {
        size_t n = min_size(LANES, count - c);
        v_store_first(floats + c, v_mul(v_load_first(floats + c, n), v_broadcast(factor)), n);
    }
}

/* Holds query q's scores until `finish_query` turns them into probabilities. */
INLINE float *weights_of(const attention_task *task, size_t q) { return task->weights + q * task->weight_stride; }

OUTLINE void finish_weights(float *weights, size_t length, size_t slots, running_softmax softmax) {
    vec peak = v_broadcast(softmax.peak), normaliser = v_broadcast(softmax_normaliser(softmax));
    for (size_t r = 0; r < length; r += LANES) {
        size_t n = min_size(LANES, length - r);
        v_store_first(weights + r, v_mul(v_exp(v_sub(v_load_first(weights + r, n), peak)), normaliser), n);
    }
    memset(weights + length, 0, (slots - length) * sizeof *weights);
}

INLINE void finish_query(const attention_task *task, size_t q, size_t length, running_softmax softmax) {
    if (task->weights) finish_weights(weights_of(task, q), length, task->slots, softmax);
    if (task->softmax) task->softmax[q] = softmax;
}

#endif
