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
    float *scores;
    size_t score_stride;
} probe;

INLINE probe skip_probes(probe with, size_t queries) {
    with.query += (ptrdiff_t)queries * with.query_stride;
    with.scores += queries * with.score_stride;
    return with;
}

/* A key's last vector. The query has zeros beyond `rest` lanes, and any int8 times zero is zero. */
INLINE vec load_key_end(memrt_dtype type, const char *row, size_t column, size_t rest) {
    return load_first_columns(type, row, column, type == MEMRT_INT8 ? LANES : rest);
}

/* Four rows of VECTORS vectors against a query in registers, folded. */
INLINE vec dot_narrow(row_block rows, const char **row, const vec *query, size_t VECTORS, size_t rest) {
    const size_t LAST = VECTORS - 1, BYTES = VECTORS * LANES * element_size(rows.type);
    vec dots[4];
    UNROLL for (size_t r = 0; r < 4; r++) {
        fetch_ahead(rows, row[r], r, BYTES);
        UNROLL for (size_t v = 0; v < VECTORS; v++) {
            vec key = v < LAST ? load_columns(rows.type, row[r], v * LANES)
                               : load_key_end(rows.type, row[r], v * LANES, rest);
            dots[r] = v ? v_fma(key, query[v], dots[r]) : v_mul(key, query[v]);
        }
    }
    return v_fold(dots[0], dots[1], dots[2], dots[3]);
}

/* Four rows of any width against each query, folded. FETCH prefetches the next four. */
INLINE void dot_wide(row_block rows, const char **row, probe with, size_t QUERIES, size_t rest, bool FETCH,
                     vec *folded) {
    vec dots[2][4];
    size_t whole = rows.width - rest;
    uintptr_t next = (uintptr_t)row[0] + 4 * (uintptr_t)rows.stride;
    UNROLL for (size_t r = 0; r < 4; r++) dots[0][r] = dots[1][r] = v_zero();
    UNROLL_4 for (size_t c = 0; c < whole; c += LANES) UNROLL for (size_t r = 0; r < 4; r++) {
        vec key = load_columns(rows.type, row[r], c);
        if (FETCH) prefetch_near(next + (4 * c + r * LANES) * element_size(rows.type));
        UNROLL for (size_t q = 0; q < QUERIES; q++)
            dots[q][r] = v_fma(key, v_load(skip_probes(with, q).query + c), dots[q][r]);
    }
    UNROLL for (size_t r = 0; r < 4; r++) {
        vec key = load_key_end(rows.type, row[r], whole, rest);
        UNROLL for (size_t q = 0; q < QUERIES; q++)
            dots[q][r] = v_fma(key, v_load_first(skip_probes(with, q).query + whole, rest), dots[q][r]);
    }
    UNROLL for (size_t q = 0; q < QUERIES; q++)
        folded[q * (STRIP_ROWS / 4)] = v_fold(dots[q][0], dots[q][1], dots[q][2], dots[q][3]);
}

/* Scores for QUERIES queries. VECTORS is the rows' width in vectors, or zero for any width. The last row stands in
 * for any that its four lacks. */
INLINE void dot_strip(row_block rows, probe with, size_t QUERIES, size_t VECTORS, bool FETCH) {
    vec query[8], folded[2][STRIP_ROWS / 4];
    size_t rest = rows.width ? (rows.width - 1) % LANES + 1 : 0, group = 0;
    UNROLL for (size_t v = 0; v < VECTORS; v++)
        query[v] = v + 1 < VECTORS ? v_load(with.query + v * LANES) : v_load_first(with.query + v * LANES, rest);

    for (ptrdiff_t offset = 0, left = (ptrdiff_t)rows.count; left > 0; left -= 4, offset += 4 * rows.stride, group++) {
        const char *row[4] = {rows.data + offset};
        if (__builtin_expect(left >= 4, 1)) UNROLL for (size_t r = 1; r < 4; r++) row[r] = row[r - 1] + rows.stride;
        else UNROLL for (ptrdiff_t r = 1; r < 4; r++) row[r] = row[r - 1] + (r < left ? rows.stride : 0);
        if (VECTORS) folded[0][group] = dot_narrow(rows, row, query, VECTORS, rest);
        else dot_wide(rows, row, with, QUERIES, rest, FETCH, *folded + group);
    }
    UNROLL for (size_t q = 0; q < QUERIES; q++)
        for (size_t first = 0; first < group; first += LANES / 4) {
            vec some[LANES / 4];
            UNROLL for (size_t i = 0; i < LANES / 4; i++)
                some[i] = !i || first + i < group ? folded[q][first + i] : v_zero();
            v_store(with.scores + q * with.score_stride + first * 4, v_join(some));
        }
}

/* scores[q][r] = query[q] . rows[r], one query at a time. */
INLINE void dot_singly(row_block rows, probe with, size_t queries) {
#define STRIPS(n)                                                                                             \
    for (size_t q = 0; q < queries; q++) dot_strip(rows_of_query(rows, q), skip_probes(with, q), 1, n, true); \
    break
    switch ((rows.width + LANES - 1) / LANES) {
    case 1: STRIPS(1);
    case 2: STRIPS(2);
    case 3: STRIPS(3);
    case 4: STRIPS(4);
    case 5: STRIPS(5);
    case 6: STRIPS(6);
    case 7: STRIPS(7);
    case 8: STRIPS(8);
    default: STRIPS(0);
    }
#undef STRIPS
}

/* The same for rows that the queries share, which are then loaded once for two. */
INLINE void dot_pairs(row_block rows, probe with, size_t pairs) {
    dot_strip(rows, with, 2, 0, true);
    for (size_t pair = 1; pair < pairs; pair++) dot_strip(rows, skip_probes(with, 2 * pair), 2, 0, false);
}

/* ---- Weighted sums of rows ---- */

/* For each query q: sums[q] = keep[q] * sums[q] + the sum over r of weights[q][r] * rows[r]. */
typedef struct {
    const float *weights;
    ptrdiff_t weight_stride;
    const float *keep; /* NULL overwrites the sums */
    float *sums;
    ptrdiff_t sum_stride;
    const float *factors; /* for each query, what its weights are to be multiplied by; or NULL */
} mixture;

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
INLINE void mix_tile(row_block rows, mixture mix, size_t QUERIES, size_t column, size_t VECTORS, size_t rest,
                     bool fetch) {
    const size_t SIZE = QUERIES * VECTORS, BYTES = VECTORS * LANES * element_size(rows.type);
    vec sums[16], odd[4];
    UNROLL for (size_t i = 0; i < SIZE; i++) sums[i] = odd[i % 4] = v_zero();
    size_t r = 0;
    ptrdiff_t offset = (ptrdiff_t)(column * element_size(rows.type));
    for (; r + 4 <= rows.count; r += 4, offset += 4 * rows.stride)
        UNROLL for (size_t i = 0; i < 4; i++) {
            const char *row = rows.data + offset + (ptrdiff_t)i * rows.stride;
            if (QUERIES == 1 || fetch) fetch_ahead(rows, row, i, BYTES);
            mix_row(rows, row, r + i, mix, QUERIES, VECTORS, rest, SIZE <= 4 && i % 2 ? odd : sums);
        }
    for (; r < rows.count; r++, offset += rows.stride)
        mix_row(rows, rows.data + offset, r, mix, QUERIES, VECTORS, rest, sums);
    if (SIZE <= 4) UNROLL for (size_t i = 0; i < SIZE; i++) sums[i] = v_add(sums[i], odd[i]);

    UNROLL for (size_t q = 0; q < QUERIES; q++) UNROLL for (size_t v = 0; v < VECTORS; v++) {
        float *out = mix.sums + (ptrdiff_t)q * mix.sum_stride + column + v * LANES;
        vec sum = mix.factors ? v_mul(sums[q * VECTORS + v], v_broadcast(mix.factors[q])) : sums[q * VECTORS + v];
        if (v + 1 < VECTORS || rest == LANES)
            v_store(out, mix.keep ? v_fma(v_broadcast(mix.keep[q]), v_load(out), sum) : sum);
        else
            v_store_first(out, mix.keep ? v_fma(v_broadcast(mix.keep[q]), v_load_first(out, rest), sum) : sum, rest);
    }
}

INLINE mixture skip_queries(mixture mix, size_t queries) {
    mix.weights += (ptrdiff_t)queries * mix.weight_stride;
    mix.sums += (ptrdiff_t)queries * mix.sum_stride;
    if (mix.keep) mix.keep += queries;
    if (mix.factors) mix.factors += queries;
    return mix;
}

/* Tiles of QUERIES queries over all columns, for `queries` in all. */
INLINE void mix_strips(row_block rows, mixture mix, size_t QUERIES, size_t queries) {
    const size_t MOST = QUERIES == 1 ? 8 : MIX_VECTORS;
    size_t column = rows.width ? (rows.width - 1) / (MOST * LANES) * (MOST * LANES) : 0; /* of the last tile */
    size_t vectors = (rows.width - column + LANES - 1) / LANES, rest = (rows.width - 1) % LANES + 1;
#define TILES(n)                                                                                      \
    case n:                                                                                           \
        for (size_t q = 0; n <= MOST && q < queries; q += QUERIES)                                    \
            mix_tile(rows_of_query(rows, q), skip_queries(mix, q), QUERIES, column, n, rest, !q); \
        break
    for (size_t q = 0; column && q < queries; q += QUERIES)
        for (size_t c = 0; c < column; c += MOST * LANES)
            mix_tile(rows_of_query(rows, q), skip_queries(mix, q), QUERIES, c, MOST, LANES, !q);
    switch (vectors) { TILES(1); TILES(2); TILES(3); TILES(4); TILES(5); TILES(6); TILES(7); TILES(8); }
#undef TILES
}

INLINE void mix_singly(row_block rows, mixture mix, size_t queries) { mix_strips(rows, mix, 1, queries); }

/* For rows that the queries share, which are then loaded once for two or four. */
INLINE void mix_pairs(row_block rows, mixture mix, size_t pairs) {
    mix_strips(rows, mix, 4, pairs / 2 * 4);
    if (pairs % 2) mix_strips(rows, skip_queries(mix, 2 * pairs - 2), 2, 2);
}

#endif
