/* The inner loops of blocks.h: tiles of a few queries by a few vectors, held in registers.
 *
 * Arguments named in capitals are constants wherever these functions are inlined, and so is a block's type. Each
 * `switch` below therefore makes a loop of its own for each size of tile. */
#ifndef MEMRT_TILES_H
#define MEMRT_TILES_H

#include "rows.h"

/* ---- Dot products of queries and rows ---- */

typedef struct {
    const float *query;
    ptrdiff_t query_stride;
    float *scores; /* [queries][BLOCK_ROWS] */
} probe;

/* A key's last vector. The query has zeros beyond `rest` lanes, and any int8 times zero is zero. */
INLINE vec load_key_end(memrt_dtype type, const char *row, size_t column, size_t rest) {
    return load_first_columns(type, row, column, type == MEMRT_INT8 ? LANES : rest);
}

/* Four rows against each query, folded. `whole` counts the columns before the last vector. */
INLINE void dot_tile(row_block rows, const char **row, probe with, size_t QUERIES, size_t whole, vec *folded) {
    vec dots[2][4];
    size_t rest = rows.width - whole;
    UNROLL for (size_t r = 0; r < 4; r++) {
        vec key = load_key_end(rows.type, row[r], whole, rest);
        UNROLL for (size_t q = 0; q < QUERIES; q++)
            dots[q][r] = v_mul(key, v_load_first(with.query + (ptrdiff_t)q * with.query_stride + whole, rest));
    }
    UNROLL_4 for (size_t c = 0; c < whole; c += LANES) UNROLL for (size_t r = 0; r < 4; r++) {
        vec key = load_columns(rows.type, row[r], c);
        UNROLL for (size_t q = 0; q < QUERIES; q++)
            dots[q][r] = v_fma(key, v_load(with.query + (ptrdiff_t)q * with.query_stride + c), dots[q][r]);
    }
    UNROLL for (size_t q = 0; q < QUERIES; q++)
        folded[q * (LANES / 4)] = v_fold(dots[q][0], dots[q][1], dots[q][2], dots[q][3]);
}

/* One vector of scores for each query, from the row at `data` on. If fewer than LANES rows are `left`, the last one
 * stands in for any that it lacks. */
INLINE void dot_vector(row_block rows, const char *data, size_t left, probe with, size_t QUERIES, size_t whole) {
    vec folded[LANES / 2];
    UNROLL for (size_t i = 0; i < QUERIES * (LANES / 4); i++) folded[i] = v_zero();
    UNROLL for (size_t first = 0; first < LANES; first += 4) if (first < left) {
        const char *row[4] = {data + (ptrdiff_t)(first / 4) * rows.group_stride};
        UNROLL for (size_t r = 1; r < 4; r++) row[r] = first + r < left ? row[r - 1] + rows.stride : row[r - 1];
        dot_tile(rows, row, with, QUERIES, whole, folded + first / 4);
    }
    UNROLL for (size_t q = 0; q < QUERIES; q++) v_store(with.scores + q * BLOCK_ROWS, v_join(folded + q * (LANES / 4)));
}

INLINE void dot_strip(row_block rows, probe with, size_t QUERIES, size_t whole) {
    ptrdiff_t offset = 0;
    for (size_t first = 0; first < rows.count; first += LANES, offset += LANES / 4 * rows.group_stride) {
        dot_vector(rows, rows.data + offset, rows.count - first, with, QUERIES, whole);
        with.scores += LANES;
    }
}

/* scores[q][r] = query[q] . rows[r] */
INLINE void dot_rows(row_block rows, probe with, size_t queries) {
    size_t whole = rows.width ? (rows.width - 1) / LANES * LANES : 0;
    for (; queries >= 2; queries -= 2) {
        dot_strip(rows, with, 2, whole);
        if (queries == 2) return;
        with.query += 2 * with.query_stride, with.scores += 2 * BLOCK_ROWS;
    }
    if (!queries) return;
    switch (rows.type == MEMRT_FLOAT32 ? whole / LANES : SIZE_MAX) {
    case 0: dot_strip(rows, with, 1, 0); break;
    case 1: dot_strip(rows, with, 1, LANES); break;
    case 2: dot_strip(rows, with, 1, 2 * LANES); break;
    case 3: dot_strip(rows, with, 1, 3 * LANES); break;
    default: dot_strip(rows, with, 1, whole);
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

#define MIX_QUERIES 4
#define MIX_VECTORS (REGISTERS == 32 ? 4 : 3) /* of a tile with several queries */

INLINE void mix_row(row_block rows, const char *row, size_t r, mixture mix, size_t QUERIES, size_t VECTORS, size_t rest,
                    vec *sums) {
    vec value[8];
    UNROLL for (size_t q = 0; q < QUERIES; q++) {
        vec weight = v_broadcast((mix.weights + (ptrdiff_t)q * mix.weight_stride)[r]);
        UNROLL for (size_t v = 0; v < VECTORS; v++) {
            /* Lanes past the width are never stored, so they are masked only to stay inside a caller's array. */
            bool masked = v + 1 == VECTORS && rows.type == MEMRT_FLOAT32;
            if (q == 0) value[v] = load_first_columns(rows.type, row, v * LANES, masked ? rest : LANES);
            sums[q * VECTORS + v] = v_fma(weight, value[v], sums[q * VECTORS + v]);
        }
    }
}

/* VECTORS vectors from `column` on, the last with `rest` lanes. A block is summed from zero and added once, which
 * keeps rounding errors small in long memories. Small tiles sum odd rows apart, to hide the latency of FMA. */
INLINE void mix_tile(row_block rows, mixture mix, size_t QUERIES, size_t column, size_t VECTORS, size_t rest) {
    const size_t SIZE = QUERIES * VECTORS;
    vec sums[16], odd[4];
    UNROLL for (size_t i = 0; i < SIZE; i++) sums[i] = odd[i % 4] = v_zero();
    size_t r = 0;
    ptrdiff_t offset = (ptrdiff_t)(column * element_size(rows.type));
    for (; r + STRANDS <= rows.count; r += STRANDS, offset += rows.group_stride)
        UNROLL for (size_t i = 0; i < STRANDS; i++) {
            const char *row = rows.data + offset + (ptrdiff_t)i * rows.stride;
            mix_row(rows, row, r + i, mix, QUERIES, VECTORS, rest, SIZE <= 4 && i % 2 ? odd : sums);
        }
    for (; r < rows.count; r++, offset += rows.stride)
        mix_row(rows, rows.data + offset, r, mix, QUERIES, VECTORS, rest, sums);
    if (SIZE <= 4) UNROLL for (size_t i = 0; i < SIZE; i++) sums[i] = v_add(sums[i], odd[i]);

    UNROLL for (size_t q = 0; q < QUERIES; q++) UNROLL for (size_t v = 0; v < VECTORS; v++) {
        float *out = mix.sums + (ptrdiff_t)q * mix.sum_stride + column + v * LANES;
        vec sum = sums[q * VECTORS + v];
        if (v + 1 < VECTORS || rest == LANES)
            v_store(out, mix.keep ? v_fma(v_broadcast(mix.keep[q]), v_load(out), sum) : sum);
        else
            v_store_first(out, mix.keep ? v_fma(v_broadcast(mix.keep[q]), v_load_first(out, rest), sum) : sum, rest);
    }
}

INLINE void mix_strip(row_block rows, mixture mix, size_t QUERIES) {
    const size_t MOST = QUERIES == 1 ? 8 : MIX_VECTORS;
    size_t column = 0;
    for (; column + MOST * LANES <= rows.width; column += MOST * LANES)
        mix_tile(rows, mix, QUERIES, column, MOST, LANES);
    size_t vectors = (rows.width - column + LANES - 1) / LANES, rest = (rows.width - 1) % LANES + 1;
#define TILE(n) case n: if (n <= MOST) mix_tile(rows, mix, QUERIES, column, n, rest); break
    switch (vectors) { TILE(1); TILE(2); TILE(3); TILE(4); TILE(5); TILE(6); TILE(7); TILE(8); }
#undef TILE
}

INLINE mixture skip_queries(mixture mix, size_t queries) {
    mix.weights += (ptrdiff_t)queries * mix.weight_stride;
    mix.sums += (ptrdiff_t)queries * mix.sum_stride;
    if (mix.keep) mix.keep += queries;
    return mix;
}

INLINE void mix_rows(row_block rows, mixture mix, size_t queries) {
    size_t q = 0;
    for (; q + MIX_QUERIES <= queries; q += MIX_QUERIES) mix_strip(rows, skip_queries(mix, q), MIX_QUERIES);
    if (queries & 2) mix_strip(rows, skip_queries(mix, q), 2);
    if (queries & 1) mix_strip(rows, skip_queries(mix, queries - 1), 1);
}

#endif
