/* Two loops that do nothing but multiply, or nothing but read: the limits that `memrt bench` measures against. */
#ifndef MEMRT_ROOFLINE_H
#define MEMRT_ROOFLINE_H

#include "rows.h"

#define CHAINS (REGISTERS == 32 ? 16 : 12) /* independent sums, enough to hide the latency of FMA */

/* Both return a sum, so that the compiler keeps their work. This one does `count` multiply-adds in registers. */
static float only_multiply(size_t count, float factor) {
    vec sums[CHAINS], by = v_broadcast(factor);
    UNROLL for (size_t i = 0; i < CHAINS; i++) sums[i] = v_broadcast((float)i);
    for (size_t done = 0; done < count; done += CHAINS * LANES)
        UNROLL for (size_t i = 0; i < CHAINS; i++) sums[i] = v_fma(by, by, sums[i]);
    UNROLL for (size_t i = 1; i < CHAINS; i++) sums[0] = v_add(sums[0], sums[i]);
    return v_reduce_sum(sums[0]);
}

/* Loads from every cache line of `streams` equal parts of the data, side by side, and prefetches `ahead` bytes on. */
static float only_read(const float *data, size_t count, size_t streams, size_t ahead) {
    const size_t LINE = CACHE_LINE / sizeof *data, STEP = 4 * LINE;
    size_t part = count / streams / STEP * STEP;
    vec sums[4] = {v_zero(), v_zero(), v_zero(), v_zero()};
    for (size_t at = 0; at < part; at += STEP)
        for (size_t stream = 0; stream < streams; stream++) UNROLL for (size_t i = 0; i < 4; i++) {
            const float *line = data + stream * part + at + i * LINE;
            if (ahead) __builtin_prefetch((const void *)((uintptr_t)line + ahead));
            sums[i] = v_add(sums[i], v_load(line));
        }
    for (size_t at = streams * part; at + LANES <= count; at += LINE) sums[0] = v_add(sums[0], v_load(data + at));
    return v_reduce_sum(v_add(v_add(sums[0], sums[1]), v_add(sums[2], sums[3])));
}

#endif
