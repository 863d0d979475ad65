/* Blocks of rows in any slot type: where each row lies, and loading it as floats. */
#ifndef MEMRT_ROWS_H
#define MEMRT_ROWS_H

#include "task.h"

/* Rows come in fours, so that a block can be woven from four distant strands of a memory. A core that follows several
 * streams of addresses draws half as much again from RAM as a core that follows one. */
#define STRANDS 4

typedef struct {
    const char *data;
    ptrdiff_t stride, group_stride; /* in bytes: within four rows, and from one four to the next */
    size_t count, width;
    memrt_dtype type;
} row_block;

/* Consecutive rows that are `stride` bytes apart. */
INLINE row_block typed_block(memrt_dtype type, const char *data, ptrdiff_t stride, size_t count, size_t width) {
    return (row_block){data, stride, STRANDS * stride, count, width, type};
}

INLINE row_block float_block(const float *rows, ptrdiff_t stride, size_t count, size_t width) {
    return typed_block(MEMRT_FLOAT32, (const char *)rows, stride * (ptrdiff_t)sizeof(float), count, width);
}

/* Turns consecutive rows into rows 0, leap, 2 leap, 3 leap, 1, leap + 1... */
INLINE row_block woven(row_block rows, size_t leap) {
    rows.group_stride = rows.stride;
    rows.stride *= (ptrdiff_t)leap;
    return rows;
}

/* The same block, with its type known to the compiler. */
INLINE row_block as_type(row_block rows, memrt_dtype TYPE) {
    rows.type = TYPE;
    return rows;
}

INLINE const char *row_at(row_block rows, size_t r) {
    return rows.data + (ptrdiff_t)(r / STRANDS) * rows.group_stride + (ptrdiff_t)(r % STRANDS) * rows.stride;
}

INLINE vec load_columns(memrt_dtype type, const char *row, size_t column) {
    if (type == MEMRT_FLOAT16) return v_load_half((const uint16_t *)row + column);
    if (type == MEMRT_INT8) return v_load_int8((const int8_t *)row + column);
    return v_load((const float *)row + column);
}

/* The first n columns from there. Only packed slots have the narrow types, and those have spare bytes after their last row. */
INLINE vec load_first_columns(memrt_dtype type, const char *row, size_t column, size_t n) {
    if (__builtin_constant_p(n) && n == LANES) return load_columns(type, row, column);
    if (type == MEMRT_FLOAT32) return v_load_first((const float *)row + column, n);
    return v_select(v_first(n), load_columns(type, row, column), v_zero());
}

/* Prefetching never faults, so its address is an integer, and may lie past the end of an array. */
INLINE void prefetch(uintptr_t address) { __builtin_prefetch((const void *)address, 0, 2); }

#endif
