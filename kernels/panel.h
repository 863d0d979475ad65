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

/* out[r] = keep * out[r] + the sum over i of matrix[r][i] * panel[i] or, if TRANSPOSED, of matrix[i][r] * panel[i] */
typedef struct {
    const float *matrix;
    ptrdiff_t stride;
    size_t rows, inner;
    panel_row *panel, *out;
    const float *keep;    /* [PANEL], or NULL to overwrite */
    uintptr_t upcoming;   /* memory to fetch meanwhile, */
    size_t upcoming_step; /* and how far that moves in each turn, which takes 2 * TILE_ROWS numbers */
} panel_product;

typedef vec tile_sums[TILE_ROWS][2];

/* Adds the products of two vectors with each of ROWS numbers, or pairs of numbers, that lie `apart`. */
INLINE void tile_step(tile_sums sums, size_t ROWS, const float *numbers, ptrdiff_t apart, bool PAIRS, vec a, vec b) {
    UNROLL for (size_t r = 0; r < ROWS; r++) {
        const float *at = numbers + (ptrdiff_t)r * apart;
        vec number = PAIRS ? v_broadcast_pair(at) : v_broadcast(*at);
        sums[r][0] = v_fma(number, a, sums[r][0]);
        sums[r][1] = v_fma(number, b, sums[r][1]);
    }
}

INLINE void store_product(panel_product job, size_t row, size_t lane, vec sum) {
    float *out = &job.out[row][lane];
    v_store(out, job.keep ? v_fma(v_load(job.keep + lane), v_load(out), sum) : sum);
}

/* ROWS rows for two vectors of queries. Each tile returns where its prefetching has got to. */
INLINE uintptr_t full_tile(panel_product job, bool TRANSPOSED, size_t first, size_t ROWS) {
    const ptrdiff_t apart = TRANSPOSED ? 1 : job.stride, step = TRANSPOSED ? job.stride : 1;
    const float *numbers = job.matrix + (ptrdiff_t)first * apart;
    tile_sums sums;
    UNROLL for (size_t r = 0; r < ROWS; r++) sums[r][0] = sums[r][1] = v_zero();
    ptrdiff_t at = 0;
    panel_row *lanes = job.panel;
    for (panel_row *end = lanes + job.inner / 2 * 2; lanes != end;) {
        prefetch(job.upcoming += job.upcoming_step);
        UNROLL for (size_t i = 0; i < 2; i++, lanes++, at += step)
            tile_step(sums, ROWS, numbers + at, apart, false, v_load(*lanes), v_load(*lanes + LANES));
    }
    if (job.inner % 2) tile_step(sums, ROWS, numbers + at, apart, false, v_load(*lanes), v_load(*lanes + LANES));
    UNROLL for (size_t r = 0; r < ROWS; r++) UNROLL for (size_t v = 0; v < 2; v++)
        store_product(job, first + r, v * LANES, sums[r][v]);
    return job.upcoming;
}

/* With one vector of queries, each multiply-add would need a load of its own, and loads would set the pace. So these
 * two tiles give each query two lanes, the even queries in one vector and the odd in another, and load two numbers at
 * once: here for two i, and in the next for two rows. */
INLINE uintptr_t half_tile(panel_product job, size_t first, size_t ROWS) {
    const float *numbers = job.matrix + (ptrdiff_t)first * job.stride;
    tile_sums sums;
    UNROLL for (size_t r = 0; r < ROWS; r++) sums[r][0] = sums[r][1] = v_zero();
    panel_row *lanes = job.panel;
    for (panel_row *end = lanes + job.inner / 2 * 2; lanes != end; lanes += 2, numbers += 2) {
        prefetch(job.upcoming += job.upcoming_step);
        vec a = v_load(lanes[0]), b = v_load(lanes[1]);
        tile_step(sums, ROWS, numbers, job.stride, true, v_evens(a, b), v_odds(a, b));
    }
    UNROLL for (size_t r = 0; r < ROWS; r++) {
        vec sum = v_add(v_evens(sums[r][0], sums[r][1]), v_odds(sums[r][0], sums[r][1]));
        if (job.inner % 2) sum = v_fma(v_broadcast(numbers[(ptrdiff_t)r * job.stride]), v_load(*lanes), sum);
        store_product(job, first + r, 0, sum);
    }
    return job.upcoming;
}

INLINE uintptr_t transposed_half_tile(panel_product job, size_t first_pair, size_t PAIRS) {
    tile_sums sums;
    UNROLL for (size_t r = 0; r < PAIRS; r++) sums[r][0] = sums[r][1] = v_zero();
    for (size_t i = 0; i < job.inner; i++) {
        prefetch(job.upcoming += job.upcoming_step);
        vec a = v_load(job.panel[i]);
        const float *numbers = job.matrix + (ptrdiff_t)i * job.stride + 2 * first_pair;
        tile_step(sums, PAIRS, numbers, 2, true, v_evens(a, a), v_odds(a, a));
    }
    UNROLL for (size_t r = 0; r < PAIRS; r++) {
        store_product(job, 2 * (first_pair + r), 0, v_evens(sums[r][0], sums[r][1]));
        store_product(job, 2 * (first_pair + r) + 1, 0, v_odds(sums[r][0], sums[r][1]));
    }
    return job.upcoming;
}

INLINE void product_tile(panel_product *job, bool TRANSPOSED, size_t VECTORS, size_t first, size_t COUNT) {
    job->upcoming = VECTORS == 2 ? full_tile(*job, TRANSPOSED, first, COUNT)
                    : TRANSPOSED ? transposed_half_tile(*job, first, COUNT)
                                 : half_tile(*job, first, COUNT);
}

/* A tile of under four rows waits on the latency of FMA, so the last rows go as 4 + 4 rather than as 6 + 2. */
INLINE void product_rows(panel_product *job, bool TRANSPOSED, size_t VECTORS) {
    const bool PAIRS = TRANSPOSED && VECTORS == 1;
    size_t r = 0, count = PAIRS ? job->rows / 2 : job->rows;
    for (; r + TILE_ROWS <= count && (TILE_ROWS == 8 || count - r != 8); r += TILE_ROWS)
        product_tile(job, TRANSPOSED, VECTORS, r, TILE_ROWS);
    for (; r + 4 <= count; r += 4) product_tile(job, TRANSPOSED, VECTORS, r, 4);
    if ((count - r) & 2) product_tile(job, TRANSPOSED, VECTORS, r, 2);
    if ((count - r) & 1) product_tile(job, TRANSPOSED, VECTORS, count - 1, 1);
    if (!PAIRS || job->rows % 2 == 0) return;
    const float *odd_row = job->matrix + job->rows - 1;
    vec sum = v_zero();
    for (size_t i = 0; i < job->inner; i++)
        sum = v_fma(v_broadcast(odd_row[(ptrdiff_t)i * job->stride]), v_load(job->panel[i]), sum);
    store_product(*job, job->rows - 1, 0, sum);
}

OUTLINE void panel_scores(panel_product *job, size_t vectors) {
    if (vectors == 2) product_rows(job, false, 2);
    else product_rows(job, false, 1);
}

OUTLINE void panel_weighted_sum(panel_product *job, size_t vectors) {
    if (vectors == 2) product_rows(job, true, 2);
    else product_rows(job, true, 1);
}

/* ---- Softmax ---- */

typedef struct {
    panel_row peak, total;
    panel_row settled_peak, settled_total; /* of the slots whose sums have been set aside */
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

/* Moves the totals and the sums to those set aside, which hold nothing yet if this is the `first` time. */
OUTLINE void panel_settle(panel_softmax *softmax, size_t vectors, panel_row *sums, panel_row *settled, size_t rows,
                          bool first) {
    for (size_t lane = 0; lane < vectors * LANES; lane += LANES) {
        vec peak = v_load(softmax->peak + lane), total = v_load(softmax->total + lane), shrink = v_zero();
        if (!first) {
            shrink = v_exp_bounded(v_sub(v_load(softmax->settled_peak + lane), peak));
            total = v_fma(v_load(softmax->settled_total + lane), shrink, total);
        }
        for (size_t r = 0; r < rows; r++) {
            vec sum = v_load(&sums[r][lane]);
            v_store(&settled[r][lane], first ? sum : v_fma(v_load(&settled[r][lane]), shrink, sum));
        }
        v_store(softmax->settled_peak + lane, peak);
        v_store(softmax->settled_total + lane, total);
        v_store(softmax->total + lane, v_zero());
    }
}

INLINE void panel_scale_rows(panel_row *rows, size_t count, size_t vectors, const float *factors) {
    for (size_t r = 0; r < count; r++)
        for (size_t lane = 0; lane < vectors * LANES; lane += LANES)
            v_store(&rows[r][lane], v_mul(v_load(&rows[r][lane]), v_broadcast(factors[r])));
}

#endif
