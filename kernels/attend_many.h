/* Attention for many queries on one memory, which arithmetic limits. Each block of slots is fetched once, while the
 * one before it is worked on, and meets every panel of a group of queries. */
#ifndef MEMRT_ATTEND_MANY_H
#define MEMRT_ATTEND_MANY_H

#include "attend_steps.h"
#include "panel.h"

/* Where a block's rows are, as floats. Narrow rows are widened into `room` once for all panels. */
typedef struct {
    const float *data;
    ptrdiff_t stride;
} float_rows;

INLINE void widen_rows(row_block rows, float *to, size_t stride) {
    for (size_t r = 0; r < rows.count; r++)
        for (size_t c = 0; c < rows.width; c += LANES)
            v_store(to + r * stride + c, load_columns(rows.type, row_at(rows, r), c));
}

OUTLINE float_rows as_float_rows(const row_block *rows, float *room) {
    if (rows->type == MEMRT_FLOAT32)
        return (float_rows){(const float *)rows->data, rows->stride / (ptrdiff_t)sizeof(float)};
    size_t stride = whole_vectors(rows->width);
    if (rows->type == MEMRT_FLOAT16) widen_rows(as_type(*rows, MEMRT_FLOAT16), room, stride);
    else widen_rows(as_type(*rows, MEMRT_INT8), room, stride);
    return (float_rows){room, (ptrdiff_t)stride};
}

/* Spreads the fetching of the block after `rows` evenly over the turns that `job` will take for all panels. */
INLINE void fetch_next_during(panel_product *job, row_block rows, size_t panels) {
    size_t bytes = rows.stride > 0 ? (size_t)rows.stride * rows.count : 0;
    size_t turns = panels * job->inner * job->rows / (2 * TILE_ROWS);
    job->upcoming = (uintptr_t)rows.data + bytes;
    job->upcoming_step = turns ? min_size(CACHE_LINE, bytes / turns + 1) : 0;
}

/* The queries from `first` on. `task->room` holds, for each panel, its queries, its sums and those set aside. */
OUTLINE void attend_many(const attention_task *task, size_t first, size_t queries) {
    _Alignas(CACHE_LINE) panel_row scores[PANEL_BLOCK_ROWS], keep;
    _Alignas(CACHE_LINE) panel_softmax softmax[GROUP_QUERIES / PANEL];
    size_t panels = (queries + PANEL - 1) / PANEL;
    size_t query_rows = whole_vectors(task->keys.width), width = task->values.width;
    size_t panel_rows = query_rows + 2 * width;
    panel_row *room = (panel_row *)task->room;
    float *wide_keys = task->room + panels * panel_rows * PANEL;
    float *wide_values = wide_keys + PANEL_BLOCK_ROWS * query_rows;

    for (size_t p = 0; p < panels; p++) {
        const float *query = task->query + (first + p * PANEL) * task->keys.width;
        panel_gather(query, min_size(PANEL, queries - p * PANEL), task->keys.width, task->scale, room + p * panel_rows);
        for (size_t i = 0; i < PANEL; i++) softmax[p].peak[i] = softmax_start().peak, softmax[p].total[i] = 0;
    }

    for (size_t slot = 0, block = 0; slot < task->slots; slot += PANEL_BLOCK_ROWS, block++) {
        size_t count = min_size(PANEL_BLOCK_ROWS, task->slots - slot);
        row_block key_block = block_of(task, &task->keys, 0, slot, count);
        row_block value_block = block_of(task, &task->values, 0, slot, count);
        float_rows keys = as_float_rows(&key_block, wide_keys), values = as_float_rows(&value_block, wide_values);
        panel_product score = {keys.data, keys.stride, count, task->keys.width, .out = scores};
        panel_product sum = {values.data, values.stride, width, count, scores, .keep = NULL};
        if (block % SETTLE_BLOCKS) sum.keep = keep;
        fetch_next_during(&score, key_block, panels);
        fetch_next_during(&sum, value_block, panels);

        for (size_t p = 0; p < panels; p++) {
            size_t lanes = min_size(PANEL, queries - p * PANEL), vectors = (lanes + LANES - 1) / LANES;
            score.panel = room + p * panel_rows, sum.out = score.panel + query_rows;
            panel_scores(&score, vectors);
            if (task->keys.scales) panel_scale_rows(scores, count, vectors, task->keys.scales + slot);
            if (task->weights)
                panel_scatter(scores, count, lanes, NULL, weights_of(task, first + p * PANEL) + slot,
                              task->weight_stride);
            for (size_t lane = 0; lane < lanes; lane += LANES) panel_weigh(softmax + p, lane, scores, count, keep);
            if (task->values.scales) panel_scale_rows(scores, count, vectors, task->values.scales + slot);
            panel_weighted_sum(&sum, vectors);
            if ((block + 1) % SETTLE_BLOCKS == 0 || slot + count == task->slots)
                panel_settle(softmax + p, vectors, sum.out, sum.out + width, width, block < SETTLE_BLOCKS);
        }
    }

    for (size_t p = 0; p < panels; p++) {
        size_t q = first + p * PANEL, lanes = min_size(PANEL, queries - p * PANEL);
        for (size_t i = 0; i < lanes; i++) {
            running_softmax last = {softmax[p].peak[i], softmax[p].settled_total[i]};
            keep[i] = softmax_normaliser(last);
            finish_query(task, q + i, task->slots, last);
        }
        panel_scatter(room + p * panel_rows + query_rows + width, width, lanes, keep, task->out + q * width, width);
    }
}

#endif
