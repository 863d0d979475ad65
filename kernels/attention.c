/* memrt_attention: checks a call, shares it among threads, and merges what they found. The kernel is in attend.h. */
#include <math.h>
#include <stdlib.h>

#include "dispatch.h"
#include "simd/common.h"
#include "threads.h"

/* Starting a thread and waiting for it costs about 60 us, so each must have twice that to do. Work is counted
 * in multiply-adds at full speed, about 100,000 a microsecond; a number that is used once costs as much as four. */
#define WORK_PER_THREAD 12e6
#define QUERIES_PER_PART 32 /* with fewer, threads that share a memory do better to divide its slots */

/* ---- One thread ---- */

static attention_task some_queries(attention_task task, size_t first, size_t count) {
    task.queries = count;
    task.query += first * task.keys.width;
    task.keys.data += (ptrdiff_t)first * task.keys.query_stride;
    task.values.data += (ptrdiff_t)first * task.values.query_stride;
    task.out += first * task.values.width;
    if (task.lengths) task.lengths += first;
    if (task.weights) task.weights += first * task.weight_stride;
    if (task.softmax) task.softmax += first;
    return task;
}

/* How many of the queries go to attend_many. It pays for whole vectors of them, so a few that are left over go to
 * another form. But it alone keeps RAM busy while it multiplies, which makes up for more empty lanes. */
static size_t queries_for_lanes(const attention_task *task, size_t lanes) {
    if (task->queries < 4 || !task->slots || !shares_memory(task)) return 0;
    if (comes_from_ram(task, task->slots)) return 8 * task->queries >= 3 * lanes ? task->queries : 0;
    if (4 * task->queries < 3 * lanes) return 0;
    size_t left_over = task->queries % lanes;
    return task->queries - (left_over <= lanes / 4 ? left_over : 0);
}

static void run_alone(const memrt_kernels *kernels, const attention_task *task) {
    size_t count = queries_for_lanes(task, kernels->lanes);
    if (!count) {
        kernels->attend(task);
        return;
    }
    attention_task many = some_queries(*task, 0, count), rest = some_queries(*task, count, task->queries - count);
    size_t rows = whole_vectors(min_size(count, GROUP_QUERIES)) + MOST_LANES + PANEL_BLOCK_ROWS;
    size_t columns = whole_vectors(task->keys.width) + 2 * whole_vectors(task->values.width);
    many.room = aligned_alloc(CACHE_LINE, rows * columns * sizeof(float));
    kernels->attend(&many); /* which, given no room, is only slower */
    free(many.room);
    kernels->attend(&rest);
}

/* ---- Several threads ---- */

typedef struct {
    const memrt_kernels *kernels;
    const attention_task *whole;
    size_t parts, step; /* each part has `step` queries or slots, and the last what is left */
    float *outs;              /* by slots: [parts][queries][width] */
    running_softmax *softmax; /* by slots: [parts][queries] */
} division;

static division divide(const memrt_kernels *kernels, const attention_task *whole, size_t count, size_t parts,
                       size_t multiple) {
    size_t step = ((count + parts - 1) / parts + multiple - 1) / multiple * multiple;
    return (division){.kernels = kernels, .whole = whole, .parts = (count + step - 1) / step, .step = step};
}

static void run_some_queries(void *context, size_t part) {
    const division *plan = context;
    size_t first = part * plan->step;
    attention_task task = some_queries(*plan->whole, first, min_size(plan->step, plan->whole->queries - first));
    run_alone(plan->kernels, &task);
}

static void skip_slots(slot_rows *rows, size_t slots) {
    rows->data += (ptrdiff_t)slots * rows->row_stride;
    if (rows->scales) rows->scales += slots;
}

/* Parts keep their sums a cache line apart, since each writes to its own all the time. */
static float *out_of_part(const division *plan, size_t part) {
    return plan->outs + part * (plan->whole->queries * plan->whole->values.width + CACHE_LINE);
}

static void run_some_slots(void *context, size_t part) {
    const division *plan = context;
    attention_task task = *plan->whole;
    task.first_slot = part * plan->step;
    task.slots = min_size(plan->step, task.slots - task.first_slot);
    skip_slots(&task.keys, task.first_slot);
    skip_slots(&task.values, task.first_slot);
    task.out = out_of_part(plan, part);
    task.softmax = plan->softmax + part * task.queries;
    if (task.weights) task.weights += task.first_slot;
    run_alone(plan->kernels, &task);
}

static float weight_under(running_softmax softmax, float peak) {
    return (float)softmax.total * (softmax.peak - peak < EXP_FLOOR ? 0 : expf(softmax.peak - peak));
}

/* Each part gave query q a softmax over its own slots. Weighs them by their shares of the whole. */
static void merge_parts(const division *plan, size_t q) {
    const attention_task *task = plan->whole;
    const running_softmax *softmax = plan->softmax + q;
    size_t width = task->values.width, apart = task->queries;
    float peak = -FLT_MAX, total = 0, *out = task->out + q * width;
    for (size_t part = 0; part < plan->parts; part++) peak = fmaxf(peak, softmax[part * apart].peak);
    for (size_t part = 0; part < plan->parts; part++) total += weight_under(softmax[part * apart], peak);

    memset(out, 0, width * sizeof *out);
    for (size_t part = 0; part < plan->parts; part++) {
        float share = total == 0 ? 0 : weight_under(softmax[part * apart], peak) / total;
        const float *sum = out_of_part(plan, part) + q * width;
        for (size_t c = 0; c < width; c++) out[c] += share * sum[c];
        if (!task->weights) continue;
        size_t end = min_size((part + 1) * plan->step, task->lengths ? (size_t)task->lengths[q] : task->slots);
        float *weights = task->weights + q * task->weight_stride;
        for (size_t slot = part * plan->step; slot < end; slot++) weights[slot] *= share;
    }
}

static memrt_status run_by_slots(division plan, size_t threads) {
    size_t queries = plan.whole->queries;
    plan.outs = malloc(plan.parts * (queries * plan.whole->values.width + CACHE_LINE) * sizeof *plan.outs);
    plan.softmax = malloc(plan.parts * queries * sizeof *plan.softmax);
    memrt_status status = plan.outs && plan.softmax ? MEMRT_OK : MEMRT_NO_MEMORY;
    if (status == MEMRT_OK) {
        memrt_parallel(run_some_slots, &plan, plan.parts, threads);
        for (size_t q = 0; q < queries; q++) merge_parts(&plan, q);
    }
    free(plan.outs);
    free(plan.softmax);
    return status;
}

static size_t threads_worth_starting(const attention_task *task, size_t threads) {
    double rows = task->lengths ? 0 : (double)task->queries * (double)task->slots;
    for (size_t q = 0; task->lengths && q < task->queries; q++) rows += (double)task->lengths[q];
    double fetched = shares_memory(task) ? (double)task->slots : rows;
    double worth = (rows + 3 * fetched) * (double)(task->keys.width + task->values.width) / WORK_PER_THREAD;
    if (worth < 2) return 1;
    return min_size(worth < (double)threads ? (size_t)worth : threads, memrt_cpu_count());
}

memrt_status memrt_run_task(const attention_task *task, size_t threads) {
    const memrt_kernels *kernels = memrt_dispatch();
    if (!kernels) return MEMRT_BAD_ISA;
    if (threads > 1) threads = threads_worth_starting(task, threads);
    if (threads <= 1) return run_alone(kernels, task), MEMRT_OK;

    size_t parts = 4 * threads, least = shares_memory(task) ? QUERIES_PER_PART : 1;
    if (least > 1 && comes_from_ram(task, task->slots)) least *= 2; /* since each part reads it all */
    if (task->queries < parts * least && task->slots >= parts * BLOCK_ROWS)
        return run_by_slots(divide(kernels, task, task->slots, parts, BLOCK_ROWS), threads);
    division plan = divide(kernels, task, task->queries, parts, shares_memory(task) ? 2 * kernels->lanes : 1);
    memrt_parallel(run_some_queries, &plan, plan.parts, min_size(threads, plan.parts));
    return MEMRT_OK;
}

/* ---- The public call ---- */

static slot_rows in_bytes(memrt_rows rows) {
    const ptrdiff_t size = sizeof(float);
    if (!rows.data) return (slot_rows){"", rows.width, 0, 0, NULL}; /* there is nothing to read */
    return (slot_rows){(const char *)rows.data, rows.width, rows.row_stride * size, rows.query_stride * size, NULL};
}

memrt_status memrt_attention(const memrt_attention_call *call) {
    if (!call) return MEMRT_BAD_ARGUMENT;
    if (!call->queries) return MEMRT_OK;
    if (!call->query || !call->out || (call->slots && (!call->keys.data || !call->values.data)))
        return MEMRT_BAD_ARGUMENT;
    for (size_t q = 0; call->lengths && q < call->queries; q++)
        if (call->lengths[q] < 0 || (uint64_t)call->lengths[q] > call->slots) return MEMRT_BAD_ARGUMENT;

    attention_task task = {
        .query = call->query,
        .queries = call->queries,
        .slots = call->slots,
        .type = MEMRT_FLOAT32,
        .keys = in_bytes(call->keys),
        .values = in_bytes(call->values),
        .lengths = call->lengths,
        .first_slot = 0, /* naming every field spares the compiler from clearing the whole struct first */
        .scale = call->scale,
        .may_skip = false,
        .may_round = false,
        .out = call->out,
        .weights = call->weights,
        .weight_stride = call->slots,
        .softmax = NULL,
        .room = NULL,
    };
    return memrt_run_task(&task, call->threads);
}
