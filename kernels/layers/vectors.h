/* The standard operators, on the rows of a run. signatures.c has checked every shape that the layers rely on. */
#ifndef MEMRT_LAYERS_VECTORS_H
#define MEMRT_LAYERS_VECTORS_H

#include "../blocks.h"
#include "../memory.h"

#define FOR_ROWS(r, now) for (size_t r = 0, rows_ = (now)->rows; r < rows_; r++)
#define FOR_VECTORS(c, width) for (size_t c = 0, width_ = (width); c < width_; c += LANES)

/* The lanes of the vector at `c` that lie inside `width`. */
INLINE v_mask inside(size_t c, size_t width) { return v_first(min_size(LANES, width - c)); }

INLINE vec v_sigmoid(vec x) {
    const vec one = v_broadcast(1);
    return v_div(one, v_add(one, v_exp_bounded(v_min(v_broadcast(-EXP_FLOOR), v_sub(v_zero(), x)))));
}

/* ln(1 + e^x). The series keeps tiny results accurate, since a long memory adds up many of them. */
INLINE vec v_softplus(vec x) {
    vec e = v_exp_bounded(v_min(x, v_sub(v_zero(), x)));
    vec series = v_mul(e, v_fma(e, v_fma(e, v_broadcast(1.0f / 3), v_broadcast(-0.5f)), v_broadcast(1)));
    vec logarithm = v_log(v_add(e, v_broadcast(1)));
    return v_add(v_max(v_zero(), x), v_select(v_greater(e, v_broadcast(0x1p-6f)), logarithm, series));
}

#define SOFTMAXES_AT_ONCE 4

/* Each stage waits on the one before, so a few rows go through it together. */
INLINE void softmax_stages(float *scores, size_t stride, size_t ROWS, size_t count, float *others) {
    vec peaks[SOFTMAXES_AT_ONCE];
    double totals[SOFTMAXES_AT_ONCE];
    UNROLL for (size_t r = 0; r < ROWS; r++)
        peaks[r] = v_broadcast(
            v_reduce_max(v_max(v_broadcast(fmaxf(others[r], -FLT_MAX)), top_scores(scores + r * stride, count))));
    UNROLL for (size_t r = 0; r < ROWS; r++)
        totals[r] = others[r] = v_first_lane(v_exp_bounded(v_sub(v_broadcast(others[r]), peaks[r])));
    for (size_t at = 0; at < count; at += 16 * BLOCK_ROWS) { /* in pieces, to keep a long sum accurate */
        size_t vectors = (min_size(count - at, 16 * BLOCK_ROWS) + LANES - 1) / LANES;
        UNROLL for (size_t r = 0; r < ROWS; r++)
            totals[r] += v_reduce_sum(weigh_scores(scores + r * stride + at, LANES, vectors, peaks[r]));
    }
    UNROLL for (size_t r = 0; r < ROWS; r++) {
        float normaliser = softmax_normaliser((running_softmax){0, totals[r]}), *row = scores + r * stride;
        FOR_VECTORS(c, count) v_store(row + c, v_mul(v_load(row + c), v_broadcast(normaliser)));
        others[r] *= normaliser;
    }
}

/* The softmax of `count` scores and one `other`, in place, with zeros to the end of their last vector.
 * Returns the other's weight. */
OUTLINE float softmax_beside(float *scores, size_t count, float other) {
    if (!count) return 1;
    softmax_stages(scores, 0, 1, count, &other);
    return other;
}

/* The same for several rows, `stride` floats apart. Their `others` become weights too. */
OUTLINE void softmaxes_beside(float *scores, size_t stride, size_t rows, size_t count, float *others) {
    size_t r = 0;
    for (; count && r + SOFTMAXES_AT_ONCE <= rows; r += SOFTMAXES_AT_ONCE)
        softmax_stages(scores + r * stride, stride, SOFTMAXES_AT_ONCE, count, others + r);
    for (; r < rows; r++) others[r] = softmax_beside(scores + r * stride, count, others[r]);
}

INLINE vec apply(operation OPERATION, vec a, vec b) {
    switch (OPERATION) {
    case ADD: return v_add(a, b);
    case SUB: return v_sub(a, b);
    case MUL: return v_mul(a, b);
    case RELU: return v_max(v_zero(), a);
    case SIGMOID: return v_sigmoid(a);
    default: return v_fma(v_sigmoid(v_add(a, a)), v_broadcast(2), v_broadcast(-1)); /* tanh */
    }
}

/* An input of width 1 applies to every column. */
INLINE void elementwise(operation OPERATION, const operand *x, run *now) {
    const operand *left = &x[1], *right = OPERATION <= MUL ? &x[2] : left;
    bool one_left = left->width == 1, one_right = right->width == 1;
    FOR_ROWS(r, now) {
        float *y = row_of(now, &x[0], r);
        const float *a = input_of(now, left, r), *b = input_of(now, right, r);
        FOR_VECTORS(c, x[0].width)
            v_store(y + c, apply(OPERATION, one_left ? v_broadcast(*a) : v_load(a + c),
                                 one_right ? v_broadcast(*b) : v_load(b + c)));
    }
}

/* Writes no more than its width, since Concat is a copy into each part of a row. */
OUTLINE void copy(const operand *x, run *now) {
    if (x[0].place == SERIES)
        for (size_t i = 0; i < x[0].width; i++)
            memmove(series_of(now, &x[0], i), series_of(now, &x[1], i),
                    (whole_vectors(now->slots) + LANES) * sizeof(float));
    else FOR_ROWS(r, now) memmove(row_of(now, &x[0], r), input_of(now, &x[1], r), x[0].width * sizeof(float));
}

OUTLINE void softmax(const operand *x, run *now) {
    copy(x, now);
    FOR_ROWS(r, now) softmax_beside(row_of(now, &x[0], r), x[0].width, -INFINITY);
}

OUTLINE void normalize(const operand *x, run *now) {
    size_t width = x[0].width;
    FOR_ROWS(r, now) {
        const float *in = input_of(now, &x[1], r);
        float *out = row_of(now, &x[0], r);
        vec squares = v_zero();
        FOR_VECTORS(c, width) {
            vec part = v_select(inside(c, width), v_load(in + c), v_zero());
            squares = v_fma(part, part, squares);
        }
        vec scale = v_broadcast(1 / sqrtf(v_reduce_sum(squares) / (float)width + 1e-6f));
        FOR_VECTORS(c, width) v_store(out + c, v_mul(v_load(in + c), scale));
    }
}

/* A row times a matrix is a weighted sum of the matrix's rows. */
static void multiply(const float *x, size_t x_stride, size_t rows, const matrix *by, float *y, size_t y_stride) {
    size_t size = element_size(by->type);
    for (size_t column = 0; column < by->columns; column += MATRIX_PANEL) {
        size_t width = whole_vectors(min_size(MATRIX_PANEL, by->columns - column));
        row_block panel =
            typed_block(by->type, by->panels + column * by->rows * size, (ptrdiff_t)(width * size), by->rows, width);
        mixture mix = {
            .weights = x, .weight_stride = (ptrdiff_t)x_stride, .sums = y + column, .sum_stride = (ptrdiff_t)y_stride};
        typed_weighted_sum(panel, mix, rows);
    }
}

#endif
