/* G, the generalisation stage: whom a sentence is about, as in memrt/nn/names.py. */
#ifndef MEMRT_LAYERS_NAMES_H
#define MEMRT_LAYERS_NAMES_H

#include "vectors.h"

#define CODE_SCALE 0.144337567f /* 1 / sqrt(CODE) */

/* Roles are sharp, so most choices can be passed over: all below this share of one weigh under 1e-6 together. */
INLINE float negligible_choice(size_t choices) { return 1e-6f / (float)(int)choices; }

/* A mix of names' codes, held in registers. */
typedef struct {
    vec part[CODE / LANES];
} code_sum;

INLINE code_sum load_code(const float *code) {
    code_sum sum;
    UNROLL for (size_t i = 0; i < CODE / LANES; i++) sum.part[i] = code ? v_load(code + i * LANES) : v_zero();
    return sum;
}

INLINE void add_code(code_sum *sum, int64_t name, float weight) {
    UNROLL for (size_t i = 0; i < CODE / LANES; i++) {
        vec signs = v_signs((unsigned)((uint64_t)name >> i * LANES) & ((1u << LANES) - 1));
        sum->part[i] = v_fma(signs, v_broadcast(weight * CODE_SCALE), sum->part[i]);
    }
}

INLINE void store_code(float *code, code_sum sum) {
    UNROLL for (size_t i = 0; i < CODE / LANES; i++) v_store(code + i * LANES, sum.part[i]);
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
 * first and as its last. */
INLINE void score_spans(const float *as_first, const float *as_last, const float *bias, size_t count, size_t span,
                        float *scores) {
    for (size_t n = 0; n < min_size(span, count); n++)
        FOR_VECTORS(i, count) {
            vec score = v_fma(v_add(v_load(as_first + i), v_load(as_last + i + n)), v_broadcast(0.35f),
                              v_broadcast(2 * bias[n]));
            v_store(scores, v_select(v_first(i + n < count ? min_size(LANES, count - i - n) : 0), score,
                                     v_broadcast(-INFINITY)));
            scores += LANES;
        }
}

/* Mixes the spans that a role chose into its code and traits. Returns the likeliest one's name if it beats `best`. */
INLINE int64_t hold_spans(words text, const float *choice, size_t count, const float *features, size_t feature_stride,
                          float best, float *code, float *traits) {
    int64_t likeliest = 0;
    vec least = v_broadcast(negligible_choice(count + 1));
    code_sum sum = load_code(NULL);
    FOR_VECTORS(c, TRAITS) v_store(traits + c, v_zero());
    for (size_t length = 1, at = 0; at < count; length++)
        for (size_t i = 0; i < text.count; i += LANES, at += LANES)
            for (unsigned found = v_greater_bits(v_load(choice + at), least); found; found &= found - 1) {
                size_t lane = (size_t)__builtin_ctz(found), first = i + lane;
                if (first + length > text.count) break;
                float weight = choice[at + lane];
                int64_t name = name_of_words(text.tokens + first, length);
                add_code(&sum, name, weight);
                const float *leading = features + first * feature_stride;
                FOR_VECTORS(c, TRAITS)
                    v_store(traits + c, v_fma(v_broadcast(weight), v_load(leading + c), v_load(traits + c)));
                likeliest = weight > best ? name : likeliest;
                best = weight > best ? weight : best;
            }
    store_code(code, sum);
    return likeliest;
}

OUTLINE void roles(const operand *x, run *now) {
    const operand *features = &x[5];
    size_t role_count = x[2].width, word = 0;
    FOR_ROWS(r, now) {
        words text = now->texts[r];
        const float *feature_rows = row_of(now, features, word), *others = input_of(now, &x[7], r);
        size_t stride = whole_vectors(text.count);
        size_t count = min_size(x[4].width, text.count) * ((text.count + LANES - 1) / LANES * LANES); /* of spans */
        float *fit = now->scratch + 2 * role_count * BLOCK_ROWS, *choices = fit + 2 * role_count * stride + MOST_SPAN;
        float *earlier = row_of(now, &x[2], r);
        dot_products(input_of(now, &x[6], r), 2 * role_count, feature_rows, features->stride, text.count,
                     features->width, now->scratch, fit, stride);
        word += text.count;
        for (size_t role = 0; role < role_count; role++, fit += 2 * stride, others += 2) {
            float *choice = choices + role * (count + LANES);
            score_spans(fit, fit + stride, input_of(now, &x[4], r), text.count, x[4].width, choice);
            v_store(choice + count, v_broadcast(others[0])); /* "nobody" */
            earlier[role] = others[1];
        }
        softmaxes_beside(choices, count + LANES, role_count, count + 1, earlier);
        for (size_t role = 0; role < role_count; role++) {
            const float *choice = choices + role * (count + LANES);
            float *code = row_of(now, &x[0], r) + role * CODE, *traits = row_of(now, &x[1], r) + role * TRAITS;
            float best = fmaxf(choice[count], earlier[role]);
            int64_t name = hold_spans(text, choice, count, feature_rows, features->stride, best, code, traits);
            set_name(row_of(now, &x[3], r), role, name);
        }
    }
}

/* The roles of the sentences before one, nearest first. */
typedef struct {
    size_t count;
    int64_t names[WINDOW * MOST_ROLES];
    float absent[WINDOW * MOST_ROLES + MOST_LANES]; /* minus infinity where there is no name, and else 0 */
} window;

/* Also copies their traits together. */
INLINE void look_back(const operand *traits, const operand *names, block *b, size_t row, window *seen, float *copies) {
    seen->count = 0;
    for (size_t age = 0; age < WINDOW; age++, copies += traits->width) {
        if (++row == b->end) {
            if (!(b = b->older)) break;
            row = b->first;
        }
        const float *source = slot_of(b, traits, row), *named = slot_of(b, names, row);
        FOR_VECTORS(c, traits->width) v_store(copies + c, v_load(source + c));
        for (size_t role = 0; role < names->width / NAME_FLOATS; role++, seen->count++) {
            static const float ABSENT[2] = {-INFINITY, 0};
            seen->absent[seen->count] = ABSENT[(seen->names[seen->count] = name_at(named, role)) > 0];
        }
    }
    v_store(seen->absent + seen->count, v_zero());
}

INLINE void add_bias(const window *seen, const float *bias, float *choice) {
    FOR_VECTORS(i, seen->count)
        v_store(choice + i,
                v_add(v_fma(v_broadcast(4), v_load(bias + i), v_load(choice + i)), v_load(seen->absent + i)));
}

/* Adds the mix of names that a role refers back to, to its code. Returns the likeliest one if it beats `best`. */
INLINE int64_t refer_back(const window *seen, const float *choice, float best, float earlier, float *code) {
    vec least = v_broadcast(negligible_choice(seen->count + 1) / earlier);
    int64_t likeliest = 0;
    code_sum sum = load_code(code);
    FOR_VECTORS(i, seen->count)
        for (unsigned found = v_greater_bits(v_load(choice + i), least); found; found &= found - 1) {
            size_t at = min_size(i + (size_t)__builtin_ctz(found), seen->count - 1);
            add_code(&sum, seen->names[at], choice[at] * earlier);
            likeliest = choice[at] > best ? seen->names[at] : likeliest;
            best = choice[at] > best ? choice[at] : best;
        }
    store_code(code, sum);
    return likeliest;
}

OUTLINE void resolve(const operand *x, run *now) {
    size_t role_count = x[5].width, stride = whole_vectors(WINDOW * role_count);
    float *traits = now->scratch, *choices = traits + WINDOW * role_count * TRAITS;
    FOR_ROWS(r, now) {
        float *codes = row_of(now, &x[0], r), *names = row_of(now, &x[1], r);
        const float *own = input_of(now, &x[3], r), *earlier = input_of(now, &x[5], r);
        window seen;
        look_back(&x[4], &x[6], now->block, now->first_row + r, &seen, traits);
        typed_scores(float_block(traits, TRAITS, seen.count, TRAITS),
                     (probe){input_of(now, &x[7], r), TRAITS, choices, stride}, role_count);
        float nobody[MOST_ROLES] = {0};
        for (size_t role = 0; role < role_count; role++)
            add_bias(&seen, x[2].table + role * x[2].stride, choices + role * stride);
        softmaxes_beside(choices, stride, role_count, seen.count, nobody);
        for (size_t role = 0; role < role_count; role++) {
            int64_t name = name_at(row_of(now, &x[6], r), role), referred = 0;
            store_code(codes + role * CODE, load_code(own + role * CODE));
            if (earlier[role] > negligible_choice(1))
                referred = refer_back(&seen, choices + role * stride, nobody[role], earlier[role], codes + role * CODE);
            set_name(names, role, earlier[role] > 0.5f ? referred : name);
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
