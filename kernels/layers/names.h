/* G, the generalisation stage: whom a sentence is about, as in memrt/nn/names.py. */
#ifndef MEMRT_LAYERS_NAMES_H
#define MEMRT_LAYERS_NAMES_H

#include "vectors.h"

#define CODE_SCALE 0.144337567f /* 1 / sqrt(CODE) */

/* Roles are sharp, so most choices can be passed over: all below this share of one weigh under 1e-6 together. */
INLINE float negligible_choice(size_t choices) { return 1e-6f / (float)(int)choices; }

INLINE void add_code(float *code, int64_t name, float weight) {
    UNROLL for (size_t c = 0; c < CODE; c += LANES) {
        vec signs = v_signs((unsigned)((uint64_t)name >> c) & ((1u << LANES) - 1));
        v_store(code + c, v_fma(signs, v_broadcast(weight * CODE_SCALE), v_load(code + c)));
    }
}

/* out[q][i] = queries[q] . rows[i], for any number of rows. `out` has `stride` floats a query; `block` is scratch. */
INLINE void dot_products(const float *queries, size_t query_count, const float *rows, size_t row_stride, size_t count,
                         size_t width, float *block, float *out, size_t stride) {
    for (size_t first = 0; first < count; first += BLOCK_ROWS) {
        size_t some = min_size(BLOCK_ROWS, count - first);
        block_scores_many(queries, (ptrdiff_t)width, query_count, rows + first * row_stride, (ptrdiff_t)row_stride,
                          some, width, block);
        for (size_t q = 0; q < query_count; q++)
            FOR_VECTORS(c, some)
                v_store_first(out + q * stride + first + c, v_load(block + q * BLOCK_ROWS + c),
                              min_size(LANES, some - c));
    }
}

/* Scores the spans of each length in turn, a whole number of vectors for each, from the fit of each word as a span's
 * first and as its last. Returns the number of scores. */
INLINE size_t score_spans(const float *as_first, const float *as_last, const float *bias, size_t count, size_t span,
                          float *scores) {
    size_t done = 0;
    for (size_t n = 0; n < min_size(span, count); n++)
        FOR_VECTORS(i, count) {
            vec score = v_fma(v_add(v_load(as_first + i), v_load(as_last + i + n)), v_broadcast(0.35f),
                              v_broadcast(2 * bias[n]));
            v_store(scores + done, v_select(v_first(i + n < count ? min_size(LANES, count - i - n) : 0), score,
                                            v_broadcast(-INFINITY)));
            done += LANES;
        }
    return done;
}

/* Mixes the spans that a role chose into its code and traits. Returns the likeliest one's name if it beats `best`. */
INLINE int64_t hold_spans(words text, const float *choice, size_t count, const float *features, size_t feature_stride,
                          float best, float *code, float *traits) {
    int64_t likeliest = 0;
    vec least = v_broadcast(negligible_choice(count + 1));
    memset(code, 0, CODE * sizeof *code);
    memset(traits, 0, TRAITS * sizeof *traits);
    for (size_t length = 1, at = 0; at < count; length++)
        for (size_t i = 0; i < text.count; i += LANES, at += LANES)
            for (unsigned found = v_greater_bits(v_load(choice + at), least); found; found &= found - 1) {
                size_t lane = (size_t)__builtin_ctz(found), first = i + lane;
                if (first + length > text.count) break;
                float weight = choice[at + lane];
                int64_t name = name_of_words(text.tokens + first, length);
                add_code(code, name, weight);
                const float *leading = features + first * feature_stride;
                FOR_VECTORS(c, TRAITS)
                    v_store(traits + c, v_fma(v_broadcast(weight), v_load(leading + c), v_load(traits + c)));
                if (weight > best) best = weight, likeliest = name;
            }
    return likeliest;
}

OUTLINE void roles(const operand *x, run *now) {
    const operand *features = &x[5];
    size_t role_count = x[2].width, word = 0;
    FOR_ROWS(r, now) {
        words text = now->texts[r];
        const float *feature_rows = row_of(now, features, word), *others = input_of(now, &x[7], r);
        size_t stride = whole_vectors(text.count);
        float *fit = now->scratch + 2 * role_count * BLOCK_ROWS, *choice = fit + 2 * role_count * stride + MOST_SPAN;
        dot_products(input_of(now, &x[6], r), 2 * role_count, feature_rows, features->stride, text.count,
                     features->width, now->scratch, fit, stride);
        word += text.count;
        for (size_t role = 0; role < role_count; role++, fit += 2 * stride, others += 2) {
            size_t count = score_spans(fit, fit + stride, input_of(now, &x[4], r), text.count, x[4].width, choice);
            v_store(choice + count, v_broadcast(others[0])); /* "nobody" */
            float earlier = row_of(now, &x[2], r)[role] = softmax_beside(choice, count + 1, others[1]);
            float *code = row_of(now, &x[0], r) + role * CODE, *traits = row_of(now, &x[1], r) + role * TRAITS;
            float best = fmaxf(choice[count], earlier);
            int64_t name = hold_spans(text, choice, count, feature_rows, features->stride, best, code, traits);
            set_name(row_of(now, &x[3], r), role, name);
        }
    }
}

/* The name that one role of the slot in `row` most likely refers back to. Adds the mix of all such names to `code`. */
INLINE int64_t refer_back(const operand *x, run *now, size_t row, const float *query, const float *bias, float earlier,
                          float *code) {
    size_t role_count = x[5].width, count = 0;
    int64_t names[WINDOW * MOST_ROLES], likeliest = 0;
    float *choice = now->scratch;
    block *b = now->block;
    for (size_t age = 0; age < WINDOW; age++, count += role_count) {
        if (++row == b->end) {
            if (!(b = b->older)) break;
            row = b->first;
        }
        block_scores(query, slot_of(b, &x[4], row), TRAITS, role_count, TRAITS, choice + count);
        for (size_t i = count; i < count + role_count; i++) {
            names[i] = name_at(slot_of(b, &x[6], row), i - count);
            choice[i] = names[i] > 0 ? choice[i] + 4 * bias[i] : -INFINITY;
        }
    }
    float best = softmax_beside(choice, count, 0);
    for (size_t i = 0; i < count; i++) {
        if (choice[i] * earlier > negligible_choice(count)) add_code(code, names[i], choice[i] * earlier);
        if (choice[i] > best) best = choice[i], likeliest = names[i];
    }
    return likeliest;
}

OUTLINE void resolve(const operand *x, run *now) {
    FOR_ROWS(r, now) {
        float *codes = row_of(now, &x[0], r), *names = row_of(now, &x[1], r);
        memmove(codes, input_of(now, &x[3], r), x[0].width * sizeof(float));
        memmove(names, row_of(now, &x[6], r), x[1].width * sizeof(float));
        for (size_t role = 0; role < x[5].width; role++) {
            float earlier = input_of(now, &x[5], r)[role];
            if (!(earlier > negligible_choice(1))) continue;
            int64_t name = refer_back(x, now, now->first_row + r, input_of(now, &x[7], r) + role * TRAITS,
                                      x[2].table + role * x[2].stride, earlier, codes + role * CODE);
            if (earlier > 0.5f) set_name(names, role, name);
        }
    }
}

OUTLINE void compare(const operand *x, run *now) {
    size_t count = x[2].width / CODE;
    FOR_ROWS(r, now)
        dot_products(input_of(now, &x[1], r), x[1].width / CODE, input_of(now, &x[2], r), CODE, count, CODE,
                     now->scratch, row_of(now, &x[0], r), count);
}

#endif
