/* Blocks of rows in any slot type: where each row lies, and loading it as floats. */
#ifndef MEMRT_ROWS_H
#define MEMRT_ROWS_H

#include "task.h"

typedef struct {
    const char *data;
    ptrdiff_t stride; /* in bytes */
    size_t count, width;
    memrt_dtype type;
    const size_t *counts;   /* or NULL: how many rows each query has, in place of `count` */
    ptrdiff_t query_stride; /* from one query's rows to the next one's; 0 if they share them */
} row_block;

INLINE row_block typed_block(memrt_dtype type, const char *data, ptrdiff_t stride, size_t count, size_t width) {
    return (row_block){data, stride, count, width, type, NULL, 0};
}

INLINE row_block float_block(const float *rows, ptrdiff_t stride, size_t count, size_t width) {
    return typed_block(MEMRT_FLOAT32, (const char *)rows, stride * (ptrdiff_t)sizeof(float), count, width);
}

/* The same block, with its type known to the compiler. */
INLINE row_block as_type(row_block rows, memrt_dtype TYPE) {
    rows.type = TYPE;
    return rows;
}

INLINE row_block rows_of_query(row_block rows, size_t q) {
    rows.data += (ptrdiff_t)q * rows.query_stride;
    if (rows.counts) rows.count = rows.counts[q];
    return rows;
}

INLINE const char *row_at(row_block rows, size_t r) { return rows.data + (ptrdiff_t)r * rows.stride; }

INLINE vec load_columns(memrt_dtype type, const char *row, size_t column) {
    if (type == MEMRT_FLOAT16) return v_load_half((const uint16_t *)row + column);
    if (type == MEMRT_INT8) return v_load_int8((const int8_t *)row + column);
    return v_load((const float *)row + column);
}

/* The first n columns from there. Narrow rows belong to packed slots, which have spare bytes after their last. */
INLINE vec load_first_columns(memrt_dtype type, const char *row, size_t column, size_t n) {
    if (__builtin_constant_p(n) && n == LANES) return load_columns(type, row, column);
    if (type == MEMRT_FLOAT32) return v_load_first((const float *)row + column, n);
    return v_select(v_first(n), load_columns(type, row, column), v_zero());
}

/* Prefetching never faults, so its address is an integer, and may lie past the end of an array. */
INLINE void prefetch(uintptr_t address) { __builtin_prefetch((const void *)address, 0, 2); }
INLINE void prefetch_near(uintptr_t address) { __builtin_prefetch((const void *)address, 0, 3); } /* into L1 */

/* Enough to cover the latency of RAM. Narrow rows take more instructions, so the CPU sees less far ahead in them. */
INLINE size_t bytes_ahead(memrt_dtype type) { return type == MEMRT_FLOAT32 ? 4096 : 8192; }

/* Brings a later row into L1, for rows of about BYTES that are taken four at a time. This is row i of its four, and
 * fetches the cache lines that it would begin. The barrier keeps the compiler from shuffling the rows' loads: reading
 * them out of order costs up to a third of the speed of RAM, since the CPU then fetches less ahead by itself. */
INLINE void fetch_ahead(row_block rows, const char *row, size_t i, size_t BYTES) {
    uintptr_t later = (uintptr_t)row + (uintptr_t)rows.stride * ((bytes_ahead(rows.type) - 1) / BYTES + 1);
    __asm__ volatile("" ::: "memory");
    UNROLL for (size_t at = (CACHE_LINE - i * BYTES % CACHE_LINE) % CACHE_LINE; at < BYTES; at += CACHE_LINE)
        prefetch_near(later + at);
}

#endif
