/* I, the input stage: words to vectors, as in memrt/nn/encoders.py. */
#ifndef MEMRT_LAYERS_ENCODERS_H
#define MEMRT_LAYERS_ENCODERS_H

#include "vectors.h"

/* VECTORS vectors from column `c` on. Position encoding weighs word j by 1 + k * tilt(j), where k varies by column. */
INLINE void sum_words(words text, const operand *table, size_t c, size_t VECTORS, bool TILTED, float *out) {
    static const float MIDDLES[MOST_LANES] = {0.5, 1.5, 2.5,  3.5,  4.5,  5.5,  6.5,  7.5,
                                              8.5, 9.5, 10.5, 11.5, 12.5, 13.5, 14.5, 15.5};
    vec plain[4], tilted[4];
    UNROLL for (size_t v = 0; v < VECTORS; v++) plain[v] = tilted[v] = v_zero();
    vec middle = v_broadcast(0.5f);
    for (size_t j = 0; j < text.count; j++, middle = v_add(middle, v_broadcast(1))) {
        if (text.tokens[j].id == UNKNOWN_ID) continue;
        const float *row = table->table + text.tokens[j].id * table->stride + c;
        UNROLL for (size_t v = 0; v < VECTORS; v++) {
            plain[v] = v_add(plain[v], v_load(row + v * LANES));
            if (TILTED) tilted[v] = v_fma(middle, v_load(row + v * LANES), tilted[v]);
        }
    }
    UNROLL for (size_t v = 0; v < VECTORS; v++) {
        if (TILTED) {
            vec column = v_add(v_load(MIDDLES), v_broadcast((float)(int)(c + v * LANES)));
            vec k = v_fma(column, v_broadcast(4 / (float)(int)table->width), v_broadcast(-2));
            vec tilt = v_fma(tilted[v], v_broadcast(1 / (float)(int)text.count), v_mul(plain[v], v_broadcast(-0.5f)));
            plain[v] = v_fma(k, tilt, plain[v]);
        }
        v_store(out + c + v * LANES, plain[v]);
    }
}

INLINE void encode_words(bool TILTED, const operand *x, run *now) {
    const operand table = x[1];
    float *out = row_of(now, &x[0], 0);
    size_t c = 0, stride = x[0].stride;
    for (; c + 3 * LANES < table.width; c += 4 * LANES)
        FOR_ROWS(r, now) sum_words(now->texts[r], &table, c, 4, TILTED, out + r * stride);
    for (; c + LANES < table.width; c += 2 * LANES)
        FOR_ROWS(r, now) sum_words(now->texts[r], &table, c, 2, TILTED, out + r * stride);
    if (c < table.width) FOR_ROWS(r, now) sum_words(now->texts[r], &table, c, 1, TILTED, out + r * stride);
}

OUTLINE void bag_of_words(const operand *x, run *now) { encode_words(false, x, now); }
OUTLINE void position_encoding(const operand *x, run *now) { encode_words(true, x, now); }

/* Each word's features are the sum of ten rows. The table holds, for each word, its row for each tap. */
OUTLINE void context(const operand *x, run *now) {
    const operand *table = &x[2], *marks = &x[4];
    size_t width = x[0].width, word = 0;
    FOR_ROWS(r, now) {
        words text = now->texts[r];
        float *total = row_of(now, &x[1], r);
        FOR_VECTORS(c, width) v_store(total + c, v_zero());
        for (size_t j = 0; j < text.count; j++) {
            const size_t marked[4] = {
                min_size(j, MARKED_PLACES - 1),
                MARKED_PLACES + min_size(text.count - 1 - j, MARKED_PLACES - 1),
                2 * MARKED_PLACES + (size_t)text.tokens[j].shape,
                2 * MARKED_PLACES + SHAPES + (size_t)(j + 1 < text.count ? text.tokens[j + 1].shape : 0),
            };
            const float *parts[TAPS + 4];
            UNROLL for (size_t tap = 0; tap < TAPS; tap++) {
                size_t at = j + tap - TAPS_BEFORE; /* wraps around before the first word */
                parts[tap] =
                    table->table + (at < text.count ? text.tokens[at].id : PADDING_ID) * table->stride + tap * width;
            }
            UNROLL for (size_t i = 0; i < 4; i++) parts[TAPS + i] = marks->table + marked[i] * marks->stride;
            float *features = row_of(now, &x[0], word++);
            FOR_VECTORS(c, width) {
                vec sum = v_load(parts[0] + c);
                UNROLL for (size_t i = 1; i < TAPS + 4; i++) sum = v_add(sum, v_load(parts[i] + c));
                sum = v_max(v_zero(), sum);
                v_store(features + c, sum);
                v_store(total + c, v_add(v_load(total + c), sum));
            }
        }
    }
}

#endif
