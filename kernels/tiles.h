/* The inner loops of blocks.h: tiles of a few queries by a few vectors, held in registers.
 *
 * Arguments named in capitals are constants wherever these functions are inlined, and so is a block's type. Each
 * `switch` below therefore makes a loop of its own for each size of tile. */
#ifndef MEMRT_TILES_H
#define MEMRT_TILES_H

#include "memrt.h"

#define BLOCK_ROWS 64

/* ---- Rows of any slot type ---- */

typedef struct {
    const char *data;
    ptrdiff_t stride; /* in bytes */
    size_t count, width;
    memrt_dtype type;
} row_block;

INLINE row_block float_block(const float *rows, ptrdiff_t stride, size_t count, size_t width) {
    return (row_block){(const char *)rows, stride * (ptrdiff_t)sizeof(float), count, width, MEMRT_FLOAT32};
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

/* ---- Dot products of queries and rows ---- */

/* Four rows from `first` on, against each query, folded. The last row stands in for any that the block lacks. */
INLINE void dot_tile(row_block rows, size_t first, const float *query, ptrdiff_t query_stride, size_t QUERIES,
                     size_t whole, vec *folded, void *ahead) {
    (void)ahead;
    const char *row[4];
    vec dots[4][4];
    UNROLL for (size_t r = 0; r < 4; r++) row[r] = row_at(rows, min_size(first + r, rows.count - 1));
    size_t rest = rows.width - whole;
    UNROLL for (size_t r = 0; r < 4; r++) {
        vec key = load_first_columns(rows.type, row[r], whole, rest);
        UNROLL for (size_t q = 0; q < QUERIES; q++)
            dots[q][r] = v_mul(key, v_load_first(query + (ptrdiff_t)q * query_stride + whole, rest));
    }
    for (size_t c = 0; c < whole; c += LANES) UNROLL for (size_t r = 0; r < 4; r++) {
        vec key = load_columns(rows.type, row[r], c);
        UNROLL for (size_t q = 0; q < QUERIES; q++)
            dots[q][r] = v_fma(key, v_load(query + (ptrdiff_t)q * query_stride + c), dots[q][r]);
    }
    UNROLL for (size_t q = 0; q < QUERIES; q++)
        folded[q * (LANES / 4)] = v_fold(dots[q][0], dots[q][1], dots[q][2], dots[q][3]);
}

INLINE void dot_strip(row_block rows, const float *query, ptrdiff_t query_stride, size_t QUERIES, size_t whole,
                      float *scores, void *ahead) {
    for (size_t first = 0; first < rows.count; first += LANES) {
        vec folded[LANES];
        UNROLL for (size_t i = 0; i < QUERIES * (LANES / 4); i++) folded[i] = v_zero();
        UNROLL for (size_t i = 0; i < LANES / 4; i++) if (first + 4 * i < rows.count)
            dot_tile(rows, first + 4 * i, query, query_stride, QUERIES, whole, folded + i, ahead);
        UNROLL for (size_t q = 0; q < QUERIES; q++)
            v_store(scores + q * BLOCK_ROWS + first, v_join(folded + q * (LANES / 4)));
    }
}

/* scores[q][r] = query[q] . rows[r] */
INLINE void dot_rows(row_block rows, const float *query, ptrdiff_t query_stride, size_t queries, float *scores,
                     void *ahead) {
    size_t whole = rows.width ? (rows.width - 1) / LANES * LANES : 0; /* the columns before the last vector */
    for (; queries >= 2; queries -= 2, query += 2 * query_stride, scores += 2 * BLOCK_ROWS)
        dot_strip(rows, query, query_stride, 2, whole, scores, ahead);
    if (!queries) return;
    switch (whole / LANES) {
    case 0: dot_strip(rows, query, 0, 1, 0, scores, ahead); break;
    case 1: dot_strip(rows, query, 0, 1, LANES, scores, ahead); break;
    default: dot_strip(rows, query, 0, 1, whole, scores, ahead);
    }
}

/* ---- Weighted sums of rows ---- */

/* For each query q: sums[q] = keep[q] * sums[q] + the sum over r of weights[q][r] * rows[r]. */
typedef struct {
    const float *weights;
    ptrdiff_t weight_stride;
    const float *keep; /* NULL overwrites the sums */
    float *sums;
    ptrdiff_t sum_stride;
} mixture;

#define MIX_VECTORS (REGISTERS == 32 ? 4 : 3) /* of a tile with several queries */

INLINE void mix_row(row_block rows, size_t r, mixture mix, size_t QUERIES, size_t column, size_t VECTORS, size_t rest,
                    vec *sums) {
    vec value[8];
    UNROLL for (size_t v = 0; v < VECTORS; v++)
        value[v] = v + 1 < VECTORS ? load_columns(rows.type, row_at(rows, r), column + v * LANES)
                                   : load_first_columns(rows.type, row_at(rows, r), column + v * LANES, rest);
    UNROLL for (size_t q = 0; q < QUERIES; q++) {
        vec weight = v_broadcast((mix.weights + (ptrdiff_t)q * mix.weight_stride)[r]);
        UNROLL for (size_t v = 0; v < VECTORS; v++) sums[q * VECTORS + v] = v_fma(weight, value[v], sums[q * VECTORS + v]);
    }
}

/* VECTORS vectors from `column` on, the last with `rest` lanes. A block is summed from zero and added once, which
 * keeps rounding errors small in long memories. Small tiles sum odd rows apart, to hide the latency of FMA. */
INLINE void mix_tile(row_block rows, mixture mix, size_t QUERIES, size_t column, size_t VECTORS, size_t rest,
                     void *ahead) {
    (void)ahead;
    const size_t SIZE = QUERIES * VECTORS;
    vec sums[16], odd[4];
    size_t r = 0;
    UNROLL for (size_t i = 0; i < SIZE; i++) sums[i] = v_zero();
    if (SIZE <= 4) {
        UNROLL for (size_t i = 0; i < SIZE; i++) odd[i] = v_zero();
        for (; r + 1 < rows.count; r += 2) {
            mix_row(rows, r, mix, QUERIES, column, VECTORS, rest, sums);
            mix_row(rows, r + 1, mix, QUERIES, column, VECTORS, rest, odd);
        }
        UNROLL for (size_t i = 0; i < SIZE; i++) sums[i] = v_add(sums[i], odd[i]);
    }
    for (; r < rows.count; r++) mix_row(rows, r, mix, QUERIES, column, VECTORS, rest, sums);

    UNROLL for (size_t q = 0; q < QUERIES; q++) UNROLL for (size_t v = 0; v < VECTORS; v++) {
        float *out = mix.sums + (ptrdiff_t)q * mix.sum_stride + column + v * LANES;
        vec sum = sums[q * VECTORS + v];
        if (v + 1 < VECTORS || rest == LANES)
            v_store(out, mix.keep ? v_fma(v_broadcast(mix.keep[q]), v_load(out), sum) : sum);
        else
            v_store_first(out, mix.keep ? v_fma(v_broadcast(mix.keep[q]), v_load_first(out, rest), sum) : sum, rest);
    }
}

INLINE void mix_strip(row_block rows, mixture mix, size_t QUERIES, void *ahead) {
    const size_t MOST = QUERIES == 1 ? 8 : MIX_VECTORS;
    size_t column = 0;
    for (; column + MOST * LANES <= rows.width; column += MOST * LANES)
        mix_tile(rows, mix, QUERIES, column, MOST, LANES, ahead);
    size_t vectors = (rows.width - column + LANES - 1) / LANES, rest = (rows.width - 1) % LANES + 1;
#define TILE(n) case n: if (n <= MOST) mix_tile(rows, mix, QUERIES, column, n, rest, ahead); break
    switch (vectors) { TILE(1); TILE(2); TILE(3); TILE(4); TILE(5); TILE(6); TILE(7); TILE(8); }
#undef TILE
}

INLINE mixture skip_queries(mixture mix, ptrdiff_t n) {
    return (mixture){mix.weights + n * mix.weight_stride, mix.weight_stride, mix.keep ? mix.keep + n : NULL,
                     mix.sums + n * mix.sum_stride, mix.sum_stride};
}

INLINE void mix_rows(row_block rows, mixture mix, size_t queries, void *ahead) {
    for (; queries >= 4; queries -= 4, mix = skip_queries(mix, 4)) mix_strip(rows, mix, 4, ahead);
    if (queries & 2) mix_strip(rows, mix, 2, ahead), mix = skip_queries(mix, 2);
    if (queries & 1) mix_strip(rows, mix, 1, ahead);
}

#endif
