/* Scores, softmax and weighted sum for a panel: one or two vectors of queries, with a query in each lane.
 *
 * Keys and values are broadcast a number at a time, from wherever they lie. So nothing is summed across lanes, and
 * no width or alignment is slower than another. Arrays are [rows][PANEL], and VECTORS says how much of a row counts. */
#ifndef MEMRT_PANEL_H
#define MEMRT_PANEL_H

#include "blocks.h"

#define PANEL (2 * LANES)
#define TILE_ROWS (REGISTERS == 32 ? 8 : 6)

typedef float panel_row[PANEL];

/* ---- Into and out of lanes ---- */

/* to[c][q] = factor * from[q][c], with zeros in the lanes that have no query. Rounds `width` up to whole vectors. */
OUTLINE void panel_gather(const float *from, size_t queries, size_t width, float factor, panel_row *to) {
    for (size_t first = 0; first < queries; first += LANES)
        for (size_t c = 0; c < width; c += LANES) {
            vec square[LANES];
            size_t n = min_size(LANES, width - c);
            UNROLL for (size_t i = 0; i < LANES; i++)
                square[i] = first + i < queries ? v_load_first(from + (first + i) * width + c, n) : v_zero();
            v_transpose(square);
            UNROLL for (size_t i = 0; i < LANES; i++) v_store(&to[c + i][first], v_mul(square[i], v_broadcast(factor)));
        }
}

/* to[q][r] = factors[q] * from[r][q], where the rows of `to` are `stride` apart. */
OUTLINE void panel_scatter(panel_row *from, size_t rows, size_t queries, const float *factors, float *to,
                           size_t stride) {
    for (size_t first = 0; first < queries; first += LANES)
        for (size_t r = 0; r < rows; r += LANES) {
            vec square[LANES], factor = factors ? v_load(factors + first) : v_broadcast(1);
            size_t n = min_size(LANES, rows - r);
            UNROLL for (size_t i = 0; i < LANES; i++)
                square[i] = i < n ? v_mul(v_load(&from[r + i][first]), factor) : v_zero();
            v_transpose(square);
            UNROLL for (size_t i = 0; i < LANES; i++) if (first + i < queries)
                v_store_first(to + (first + i) * stride + r, square[i], n);
        }
}

/* ---- Both products ---- */

/* out[r] = keep * out[r] + the sum over i of matrix[r * row_step + i * inner_step] * panel[i] */
typedef struct {
    const float *matrix;
    ptrdiff_t row_step, inner_step;
    size_t rows, inner;
    panel_row *panel, *out;
    const float *keep;   /* [PANEL], or NULL to overwrite */
    uintptr_t upcoming;  /* memory to fetch meanwhile, */
    size_t upcoming_step; /* and how far that moves in each turn of the inner loop */
} panel_product;

INLINE void product_tile(const panel_product *job, size_t first, size_t ROWS, size_t VECTORS, uintptr_t *upcoming) {
    vec sums[TILE_ROWS][2];
    const float *row[TILE_ROWS];
    UNROLL for (size_t r = 0; r < ROWS; r++) {
        row[r] = job->matrix + (ptrdiff_t)(first + r) * job->row_step;
        sums[r][0] = sums[r][1] = v_zero();
    }
    ptrdiff_t at = 0;
    for (size_t i = 0; i < job->inner; i++, at += job->inner_step) {
        vec lanes[2];
        UNROLL for (size_t v = 0; v < VECTORS; v++) lanes[v] = v_load(&job->panel[i][v * LANES]);
        prefetch(*upcoming += job->upcoming_step);
        UNROLL for (size_t r = 0; r < ROWS; r++) {
            vec number = v_broadcast(row[r][at]);
            UNROLL for (size_t v = 0; v < VECTORS; v++) sums[r][v] = v_fma(number, lanes[v], sums[r][v]);
        }
    }
    panel_row *out = job->out + first;
    const float *keep = job->keep;
    if (keep)
        UNROLL for (size_t r = 0; r < ROWS; r++) UNROLL for (size_t v = 0; v < VECTORS; v++)
            sums[r][v] = v_fma(v_load(keep + v * LANES), v_load(&out[r][v * LANES]), sums[r][v]);
    UNROLL for (size_t r = 0; r < ROWS; r++) UNROLL for (size_t v = 0; v < VECTORS; v++)
        v_store(&out[r][v * LANES], sums[r][v]);
}

/* A tile of under four rows waits on the latency of FMA, so the last rows go as 4 + 4 rather than as 6 + 2. */
INLINE void product_rows(panel_product *job, size_t VECTORS) {
    uintptr_t upcoming = job->upcoming;
    size_t r = 0;
    for (; r + TILE_ROWS <= job->rows && (TILE_ROWS == 8 || job->rows - r != 8); r += TILE_ROWS)
        product_tile(job, r, TILE_ROWS, VECTORS, &upcoming);
    for (; r + 4 <= job->rows; r += 4) product_tile(job, r, 4, VECTORS, &upcoming);
    if ((job->rows - r) & 2) product_tile(job, r, 2, VECTORS, &upcoming);
    if ((job->rows - r) & 1) product_tile(job, job->rows - 1, 1, VECTORS, &upcoming);
    job->upcoming = upcoming;
}

OUTLINE void panel_multiply(panel_product *job, size_t vectors) {
    if (vectors == 2) product_rows(job, 2);
    else product_rows(job, 1);
}

/* ---- Softmax ---- */

typedef struct {
    panel_row peak, total;
} panel_softmax;

/* As block_softmax, for the queries from `lane` on in one vector. */
INLINE void panel_weigh(panel_softmax *softmax, size_t lane, panel_row *scores, size_t count, float *keep) {
    vec before = v_load(softmax->peak + lane), tops[4] = {before, before, before, before};
    size_t r = 0;
    for (; r + 4 <= count; r += 4)
        UNROLL for (size_t i = 0; i < 4; i++) tops[i] = v_max(tops[i], v_load(&scores[r + i][lane]));
    for (; r < count; r++) tops[0] = v_max(tops[0], v_load(&scores[r][lane]));
    vec peak = v_max(v_max(tops[0], tops[1]), v_max(tops[2], tops[3]));

    vec total = weigh_scores(&scores[0][lane], PANEL, count, peak);
    vec shrink = v_exp_bounded(v_sub(before, peak));
    v_store(keep + lane, shrink);
    v_store(softmax->peak + lane, peak);
    v_store(softmax->total + lane, v_fma(v_load(softmax->total + lane), shrink, total));
}

INLINE void panel_scale_rows(panel_row *rows, size_t count, size_t vectors, const float *factors) {
    for (size_t r = 0; r < count; r++)
        for (size_t lane = 0; lane < vectors * LANES; lane += LANES)
            v_store(&rows[r][lane], v_mul(v_load(&rows[r][lane]), v_broadcast(factors[r])));
}

#endif
