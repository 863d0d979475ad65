/* Scores of int8 keys in integers. Converting keys to floats takes longer than RAM takes to deliver them; a query
 * that is rounded to 16 bits can multiply them as they are, twice as many at a time. */
#ifndef MEMRT_INTEGER_SCORES_H
#define MEMRT_INTEGER_SCORES_H

#include "rows.h"

#define ROUNDED_WIDTH 1024 /* the widest query: sums of products then stay far inside 32 bits */

typedef struct {
    _Alignas(CACHE_LINE) int16_t steps[ROUNDED_WIDTH]; /* with zeros up to the end of a pair of vectors */
    float step;
} rounded_query;

/* False if the query cannot be rounded: it is too wide, too small, or not finite. */
OUTLINE bool round_query(const float *query, size_t width, rounded_query *rounded) {
    bool finite = true;
    float largest = width <= ROUNDED_WIDTH ? largest_magnitude(query, width, &finite) : 0;
    if (!finite || largest < 0x1p-64f) return false;
    float inverse = INT16_MAX / largest;
    rounded->step = largest / INT16_MAX;
    for (size_t c = 0; c < width; c++) rounded->steps[c] = (int16_t)(query[c] * inverse + copysignf(0.5f, query[c]));
    for (size_t c = width; c % (2 * LANES); c++) rounded->steps[c] = 0;
    return true;
}

/* For a multiple of LANES packed rows, which may be read past their width. */
OUTLINE void integer_scores(const row_block *keys, const rounded_query *query, float *scores) {
    enum { ROWS = LANES < 8 ? LANES : 8 };
    const row_block rows = *keys;
    for (size_t first = 0; first < rows.count; first += LANES) {
        vec folded[LANES / 4];
        UNROLL for (size_t tile = 0; tile < LANES; tile += ROWS) {
            const int8_t *row[ROWS];
            ivec dots[ROWS];
            UNROLL for (size_t r = 0; r < ROWS; r++) {
                row[r] = (const int8_t *)row_at(rows, first + tile + r);
                prefetch_near((uintptr_t)row[r] + bytes_ahead(MEMRT_INT8));
                dots[r] = v_dot_pairs(row[r], query->steps, v_zero_ints());
            }
            for (size_t c = 2 * LANES; c < rows.width; c += 2 * LANES)
                UNROLL for (size_t r = 0; r < ROWS; r++) {
                    if (c % CACHE_LINE == 0) prefetch_near((uintptr_t)(row[r] + c) + bytes_ahead(MEMRT_INT8));
                    dots[r] = v_dot_pairs(row[r] + c, query->steps + c, dots[r]);
                }
            UNROLL for (size_t r = 0; r < ROWS; r += 4)
                folded[(tile + r) / 4] = v_fold(v_from_ints(dots[r]), v_from_ints(dots[r + 1]),
                                                v_from_ints(dots[r + 2]), v_from_ints(dots[r + 3]));
        }
        v_store(scores + first, v_mul(v_join(folded), v_broadcast(query->step)));
    }
}

#endif
