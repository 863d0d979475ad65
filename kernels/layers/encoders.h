/* I, the input stage: words to vectors, as in memrt/nn/encoders.py. */
#ifndef MEMRT_LAYERS_ENCODERS_H
#define MEMRT_LAYERS_ENCODERS_H

#include "vectors.h"

/* Two vectors of each of TABLES tables, from column `c` on, for every row. Position encoding weighs word j of J by
 * 1 + k * ((j + 1/2) / J - 1/2), where k runs from -2 to 2 across the columns. */
INLINE void sum_words(const step *steps, size_t TABLES, bool TILTED, size_t c, run *now) {
    static const float MIDDLES[MOST_LANES] = {0.5, 1.5, 2.5,  3.5,  4.5,  5.5,  6.5,  7.5,
                                              8.5, 9.5, 10.5, 11.5, 12.5, 13.5, 14.5, 15.5};
    size_t width = steps->operands[1].width, stride = steps->operands[1].stride;
    const size_t columns[2] = {c, c + LANES < width ? c + LANES : c}; /* a last, odd vector is done twice */
    const float *tables[4];
    float *out[4];
    vec k[2];
    UNROLL for (size_t t = 0; t < TABLES; t++) {
        tables[t] = steps[t].operands[1].table;
        out[t] = row_of(now, &steps[t].operands[0], 0);
    }
    UNROLL for (size_t v = 0; v < 2; v++) {
        vec column = v_add(v_load(MIDDLES), v_broadcast((float)(int)columns[v]));
        k[v] = v_fma(column, v_broadcast(4 / (float)(int)width), v_broadcast(-2));
    }
    FOR_ROWS(r, now) {
        words text = now->texts[r];
        float leap = 1 / (float)(int)text.count;
        vec sums[4][2];
        UNROLL for (size_t t = 0; t < TABLES; t++) sums[t][0] = sums[t][1] = v_zero();
        for (int j = 0; j < (int)text.count; j++) {
            if (text.tokens[j].id == UNKNOWN_ID) continue;
            vec tilt = v_broadcast(((float)j + 0.5f) * leap - 0.5f);
            UNROLL for (size_t v = 0; v < 2; v++) UNROLL for (size_t t = 0; t < TABLES; t++) {
                vec word = v_load(tables[t] + text.tokens[j].id * stride + columns[v]);
                sums[t][v] =
                    TILTED ? v_fma(v_fma(k[v], tilt, v_broadcast(1)), word, sums[t][v]) : v_add(sums[t][v], word);
            }
        }
        UNROLL for (size_t t = 0; t < TABLES; t++) UNROLL for (size_t v = 0; v < 2; v++)
            v_store(out[t] + r * steps[t].operands[0].stride + columns[v], sums[t][v]);
    }
}

/* Steps in a row that differ only in their tables share one pass over the words. Returns how many it ran. */
INLINE size_t encode_words(bool TILTED, const step *steps, size_t left, run *now) {
    size_t width = steps->operands[0].width, alike = 1;
    while (alike < min_size(4, left) && steps[alike].operation == steps->operation &&
           steps[alike].operands[0].width == width)
        alike++;
    for (size_t c = 0; c < width; c += 2 * LANES) {
        if (alike == 4) sum_words(steps, 4, TILTED, c, now);
        else if (alike > 1) sum_words(steps, 2, TILTED, c, now);
        else sum_words(steps, 1, TILTED, c, now);
    }
    return alike == 3 ? 2 : alike;
}

OUTLINE size_t bag_of_words(const step *steps, size_t left, run *now) { return encode_words(false, steps, left, now); }
OUTLINE size_t position_encoding(const step *steps, size_t left, run *now) {
    return encode_words(true, steps, left, now);
}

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
