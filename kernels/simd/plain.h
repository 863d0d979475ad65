/* The SIMD wrappers in plain C, four lanes wide. This file is also their reference: the other three in this folder
 * give the same names the same meaning. No pointer needs more than its element's alignment. */
#ifndef MEMRT_SIMD_PLAIN_H
#define MEMRT_SIMD_PLAIN_H

#include "common.h"

#define LANES 4
#define REGISTERS 16

typedef struct {
    float lane[LANES];
} vec;
typedef vec v_mask; /* a yes or no for each lane */

#define RETURN_LANES(value)                                      \
    vec result;                                                  \
    UNROLL for (size_t i = 0; i < LANES; i++) result.lane[i] = (value); \
    return result

/* ---- Memory. The `_first` forms take 0 to LANES lanes, touch no memory beyond, and read the rest as zero. ---- */

INLINE vec v_broadcast(float x) { RETURN_LANES(x); }
INLINE vec v_broadcast_pair(const float *p) { RETURN_LANES(p[i % 2]); }
INLINE vec v_zero(void) { return v_broadcast(0); }
INLINE vec v_load(const float *p) { RETURN_LANES(p[i]); }
INLINE vec v_load_first(const float *p, size_t n) { RETURN_LANES(i < n ? p[i] : 0); }
INLINE vec v_load_half(const uint16_t *p) { RETURN_LANES(float_from_half(p[i])); }
INLINE vec v_load_int8(const int8_t *p) { RETURN_LANES(p[i]); }
INLINE void v_store(float *p, vec a) { UNROLL for (size_t i = 0; i < LANES; i++) p[i] = a.lane[i]; }
INLINE void v_store_first(float *p, vec a, size_t n) {
    UNROLL for (size_t i = 0; i < LANES; i++) if (i < n) p[i] = a.lane[i];
}

/* ---- Arithmetic. v_fma is a * b + c. v_max and v_min give NaN if b is NaN; if only a is, either. ---- */

INLINE vec v_add(vec a, vec b) { RETURN_LANES(a.lane[i] + b.lane[i]); }
INLINE vec v_sub(vec a, vec b) { RETURN_LANES(a.lane[i] - b.lane[i]); }
INLINE vec v_mul(vec a, vec b) { RETURN_LANES(a.lane[i] * b.lane[i]); }
INLINE vec v_div(vec a, vec b) { RETURN_LANES(a.lane[i] / b.lane[i]); }
INLINE vec v_fma(vec a, vec b, vec c) { RETURN_LANES(a.lane[i] * b.lane[i] + c.lane[i]); }
INLINE vec v_max(vec a, vec b) { RETURN_LANES(a.lane[i] > b.lane[i] ? a.lane[i] : b.lane[i]); }
INLINE vec v_min(vec a, vec b) { RETURN_LANES(a.lane[i] < b.lane[i] ? a.lane[i] : b.lane[i]); }

/* ---- Choices. A comparison with NaN says no. ---- */

INLINE v_mask v_greater(vec a, vec b) { RETURN_LANES(a.lane[i] > b.lane[i] ? 1.0f : 0.0f); }
INLINE v_mask v_equal(vec a, vec b) { RETURN_LANES(a.lane[i] == b.lane[i] ? 1.0f : 0.0f); }
INLINE v_mask v_first(size_t n) { RETURN_LANES(i < n ? 1.0f : 0.0f); }
INLINE vec v_select(v_mask m, vec yes, vec no) { RETURN_LANES(m.lane[i] != 0 ? yes.lane[i] : no.lane[i]); }

/* Bit i is set where lane i of a is greater than that of b. */
INLINE unsigned v_greater_bits(vec a, vec b) {
    unsigned bits = 0;
    UNROLL for (size_t i = 0; i < LANES; i++) bits |= (unsigned)(a.lane[i] > b.lane[i]) << i;
    return bits;
}

/* Lane i is +1 if bit i is set, and -1 if not. */
INLINE vec v_signs(unsigned bits) { RETURN_LANES(bits >> i & 1 ? 1.0f : -1.0f); }

/* ---- Across lanes ---- */

INLINE float v_first_lane(vec a) { return a.lane[0]; }
INLINE float v_reduce_sum(vec a) { return (a.lane[0] + a.lane[2]) + (a.lane[1] + a.lane[3]); }
INLINE float v_reduce_max(vec a) {
    vec pairs = v_max(a, (vec){{a.lane[2], a.lane[3], a.lane[0], a.lane[1]}});
    return pairs.lane[0] > pairs.lane[1] ? pairs.lane[0] : pairs.lane[1];
}

/* Lane i is the sum of lanes 0 to i. */
INLINE vec v_prefix_sum(vec a) {
    UNROLL for (size_t i = 1; i < LANES; i++) a.lane[i] += a.lane[i - 1];
    return a;
}

/* Sums LANES vectors at once, in two steps: fold them four at a time, then join the LANES / 4 results.
 * Lane i of the outcome is the sum of vector i. */
INLINE vec v_fold(vec a, vec b, vec c, vec d) {
    return (vec){{v_reduce_sum(a), v_reduce_sum(b), v_reduce_sum(c), v_reduce_sum(d)}};
}
INLINE vec v_join(const vec folded[LANES / 4]) { return folded[0]; }

/* The even, or the odd, lanes of a and of b in turn: a0 b0 a2 b2, and a1 b1 a3 b3. */
INLINE vec v_evens(vec a, vec b) { RETURN_LANES(i % 2 ? b.lane[i & ~1u] : a.lane[i]); }
INLINE vec v_odds(vec a, vec b) { RETURN_LANES(i % 2 ? b.lane[i] : a.lane[i | 1]); }

INLINE void v_transpose(vec rows[LANES]) {
    UNROLL for (size_t i = 0; i < LANES; i++) UNROLL for (size_t j = 0; j < LANES; j++) if (j < i) {
        float below = rows[i].lane[j];
        rows[i].lane[j] = rows[j].lane[i];
        rows[j].lane[i] = below;
    }
}

/* ---- Integers ---- */

typedef struct {
    int32_t lane[LANES];
} ivec;

INLINE ivec v_zero_ints(void) { return (ivec){{0}}; }
INLINE vec v_from_ints(ivec a) { RETURN_LANES((float)a.lane[i]); }

/* Adds the 2 * LANES products a[i] * b[i] to `sums`, two to each lane. Which go to which is left open. */
INLINE ivec v_dot_pairs(const int8_t *a, const int16_t *b, ivec sums) {
    UNROLL for (size_t i = 0; i < 2 * LANES; i++) sums.lane[i % LANES] += a[i] * b[i];
    return sums;
}

/* ---- The bits of a float, for exp and log ---- */

/* The floats whose sign and exponent are a's lowest nine bits. */
INLINE vec v_shift_to_exponent(vec a) { RETURN_LANES(float_from_bits(bits_of(a.lane[i]) << 23)); }

/* A positive, normal a is v_mantissa(a) * 2^v_exponent(a), with the mantissa in [1, 2). */
INLINE vec v_exponent(vec a) { RETURN_LANES((float)((int32_t)(bits_of(a.lane[i]) >> 23) - 127)); }
INLINE vec v_mantissa(vec a) { RETURN_LANES(float_from_bits((bits_of(a.lane[i]) & 0x007fffff) | 0x3f800000)); }

#undef RETURN_LANES
#endif
