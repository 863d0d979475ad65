/* A piece of attention as the kernels see it: a whole call, or one thread's share of its queries or slots. */
#ifndef MEMRT_TASK_H
#define MEMRT_TASK_H

#include <stdbool.h>

#include "memrt.h"

#define BLOCK_ROWS 64
#define STRIP_ROWS 512 /* the most that one call of typed_scores takes */
#define PANEL_BLOCK_ROWS 96 /* a block of attend_many: whole tiles of 6 rows or of 8 */
#define GROUP_QUERIES 256   /* walk a memory together there: their queries and sums stay in L2 */

/* Slots seen so far weigh exp(score - peak), and `total` is the sum of those weights. */
typedef struct {
    float peak;
    double total;
} running_softmax;

/* Keys or values. Strides count bytes. */
typedef struct {
    const char *data;
    size_t width;
    ptrdiff_t row_stride, query_stride;
    const float *scales; /* what each stored row is to be multiplied by, or NULL */
} slot_rows;

typedef struct {
    const float *query;
    size_t queries, slots;
    memrt_dtype type;
    slot_rows keys, values;
    const int64_t *lengths; /* or NULL */
    size_t first_slot;      /* where this task's slots begin, as `lengths` counts them */
    float scale;
    bool may_skip;  /* leave value rows unread, up to SKIPPED_WEIGHT in all */
    bool may_round; /* round a lone query to 16 bits */
    float *out;
    float *weights; /* or NULL */
    size_t weight_stride;
    running_softmax *softmax; /* [queries] or NULL: receives each query's last state, for merging tasks */
    float *room;              /* for attend_many, or NULL to use the other forms */
} attention_task;

#define SKIPPED_WEIGHT 1e-6f

static inline size_t element_size(memrt_dtype type) { return type == MEMRT_INT8 ? 1 : type == MEMRT_FLOAT16 ? 2 : 4; }

static inline bool shares_memory(const attention_task *task) {
    return !task->lengths && !task->keys.query_stride && !task->values.query_stride;
}

/* Whether so many slots are likely to be past the caches. */
static inline bool comes_from_ram(const attention_task *task, size_t slots) {
    return slots * (task->keys.width + task->values.width) * element_size(task->type) > (size_t)16 << 20;
}

/* Runs a task whose `softmax` and `room` are NULL on up to `threads` threads. */
memrt_status memrt_run_task(const attention_task *task, size_t threads);

/* For benchmarks: only reads `count` floats of `data` or, if that is NULL, only does `count` multiply-adds. */
memrt_status memrt_roofline(const float *data, size_t count, size_t streams, size_t ahead, size_t threads);

#endif
