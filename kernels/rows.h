/* Blocks of rows in any slot type: loading them as floats, and fetching them before they are needed. */
#ifndef MEMRT_ROWS_H
#define MEMRT_ROWS_H

#include "task.h"

#ifndef PREFETCH_BYTES
#define PREFETCH_BYTES 4096 /* about what RAM delivers while one load waits */
#endif

typedef struct {
    const char *data;
    ptrdiff_t stride; /* in bytes */
    size_t count, width;
    memrt_dtype type;
    ptrdiff_t ahead; /* each load prefetches what lies this many bytes on */
} row_block;

INLINE row_block typed_block(memrt_dtype type, const char *data, ptrdiff_t stride, size_t count, size_t width) {
    ptrdiff_t ahead = stride >= 0 && 8 * stride < PREFETCH_BYTES ? PREFETCH_BYTES : 8 * stride;
    return (row_block){data, stride, count, width, type, ahead};
}

INLINE row_block float_block(const float *rows, ptrdiff_t stride, size_t count, size_t width) {
    return typed_block(MEMRT_FLOAT32, (const char *)rows, stride * (ptrdiff_t)sizeof(float), count, width);
}

/* The same block, with its type known to the compiler. */
INLINE row_block as_type(row_block rows, memrt_dtype TYPE) {
    rows.type = TYPE;
    return rows;
}

INLINE const char *row_at(row_block rows, size_t r) { return rows.data + (ptrdiff_t)r * rows.stride; }

INLINE vec load_columns(memrt_dtype type, const char *row, size_t column) {
    if (type == MEMRT_FLOAT16) return v_load_half((const uint16_t *)row + column);
    if (type == MEMRT_INT8) return v_load_int8((const int8_t *)row + column);
    return v_load((const float *)row + column);
}

/* The first n of them. Only packed slots have the narrow types, and those have spare bytes after their last row. */
INLINE vec load_first_columns(memrt_dtype type, const char *row, size_t column, size_t n) {
    if (type == MEMRT_FLOAT32) return v_load_first((const float *)row + column, n);
    return v_select(v_first(n), load_columns(type, row, column), v_zero());
}

/* columns[c][r] = rows[r][c], as floats, in whole squares. The last row stands in for any that the block lacks. */
INLINE void transpose_rows(row_block rows, float (*columns)[BLOCK_ROWS]) {
    for (size_t first = 0; first < rows.count; first += LANES)
        for (size_t c = 0; c < rows.width; c += LANES) {
            vec square[LANES];
            size_t n = min_size(LANES, rows.width - c);
            const char *row = row_at(rows, first);
            UNROLL for (size_t r = 0; r < LANES; r++) {
                square[r] = load_first_columns(rows.type, row, c, n);
                if (first + r + 1 < rows.count) row += rows.stride;
            }
            v_transpose(square);
            UNROLL for (size_t i = 0; i < LANES; i++) v_store(&columns[c + i][first], square[i]);
        }
}

/* ---- Prefetching. It never faults, so addresses are integers, and may lie past the end of an array. ---- */

/* For loops that bytes limit: keeps pace with the loads, once a cache line. */
INLINE void prefetch_ahead(row_block rows, const char *row, size_t column) {
    size_t offset = column * element_size(rows.type);
    if (offset % CACHE_LINE == 0) __builtin_prefetch((const void *)((uintptr_t)row + (uintptr_t)rows.ahead + offset));
}

/* For loops that arithmetic limits: the next block, fetched a little in each turn of the loop. */
typedef struct {
    uintptr_t next, step;
} trickle;

INLINE trickle trickle_after(row_block rows, size_t turns) {
    size_t bytes = rows.stride > 0 ? (size_t)rows.stride * BLOCK_ROWS : 0;
    return (trickle){(uintptr_t)rows.data + bytes, min_size(CACHE_LINE, bytes / (2 * turns + 1) + 1)};
}

INLINE void trickle_on(trickle *upcoming) {
    __builtin_prefetch((const void *)upcoming->next, 0, 2);
    __builtin_prefetch((const void *)(upcoming->next + upcoming->step), 0, 2);
    upcoming->next += 2 * upcoming->step;
}

#endif
