/* The SIMD wrappers for AVX-512. plain.h says what each one means. */
#ifndef MEMRT_SIMD_AVX512_H
#define MEMRT_SIMD_AVX512_H

#include <immintrin.h>

#include "common.h"

#define LANES 16
#define REGISTERS 32

typedef __m512 vec;
typedef __mmask16 v_mask;

INLINE v_mask v_first(size_t n) { return (v_mask)((1u << n) - 1); }

INLINE vec v_broadcast(float x) { return _mm512_set1_ps(x); }
INLINE vec v_broadcast_pair(const float *p) { return _mm512_castsi512_ps(_mm512_set1_epi64(bits_of_pair(p))); }
INLINE vec v_zero(void) { return _mm512_setzero_ps(); }
INLINE vec v_load(const float *p) { return _mm512_loadu_ps(p); }
INLINE vec v_load_first(const float *p, size_t n) { return _mm512_maskz_loadu_ps(v_first(n), p); }
INLINE vec v_load_half(const uint16_t *p) { return _mm512_cvtph_ps(_mm256_loadu_si256((const void *)p)); }
INLINE vec v_load_int8(const int8_t *p) {
    return _mm512_cvtepi32_ps(_mm512_cvtepi8_epi32(_mm_loadu_si128((const void *)p)));
}
INLINE void v_store(float *p, vec a) { _mm512_storeu_ps(p, a); }
INLINE void v_store_first(float *p, vec a, size_t n) { _mm512_mask_storeu_ps(p, v_first(n), a); }

INLINE vec v_add(vec a, vec b) { return _mm512_add_ps(a, b); }
INLINE vec v_sub(vec a, vec b) { return _mm512_sub_ps(a, b); }
INLINE vec v_mul(vec a, vec b) { return _mm512_mul_ps(a, b); }
INLINE vec v_div(vec a, vec b) { return _mm512_div_ps(a, b); }
INLINE vec v_fma(vec a, vec b, vec c) { return _mm512_fmadd_ps(a, b, c); }
INLINE vec v_max(vec a, vec b) { return _mm512_max_ps(a, b); }
INLINE vec v_min(vec a, vec b) { return _mm512_min_ps(a, b); }

INLINE v_mask v_greater(vec a, vec b) { return _mm512_cmp_ps_mask(a, b, _CMP_GT_OQ); }
INLINE v_mask v_equal(vec a, vec b) { return _mm512_cmp_ps_mask(a, b, _CMP_EQ_OQ); }
INLINE vec v_select(v_mask m, vec yes, vec no) { return _mm512_mask_blend_ps(m, no, yes); }
INLINE unsigned v_greater_bits(vec a, vec b) { return v_greater(a, b); }
INLINE vec v_signs(unsigned bits) { return v_select((v_mask)bits, v_broadcast(1), v_broadcast(-1)); }

INLINE float v_first_lane(vec a) { return _mm512_cvtss_f32(a); }
INLINE float v_reduce_sum(vec a) { return _mm512_reduce_add_ps(a); }
INLINE float v_reduce_max(vec a) { return _mm512_reduce_max_ps(a); }

INLINE vec v_prefix_sum(vec a) {
    const __m512i zero = _mm512_setzero_si512();
    a = v_add(a, _mm512_castsi512_ps(_mm512_alignr_epi32(_mm512_castps_si512(a), zero, 15)));
    a = v_add(a, _mm512_castsi512_ps(_mm512_alignr_epi32(_mm512_castps_si512(a), zero, 14)));
    a = v_add(a, _mm512_castsi512_ps(_mm512_alignr_epi32(_mm512_castps_si512(a), zero, 12)));
    return v_add(a, _mm512_castsi512_ps(_mm512_alignr_epi32(_mm512_castps_si512(a), zero, 8)));
}

/* The even, or the odd, 128-bit quarters of a and then of b. */
INLINE vec even_quarters(vec a, vec b) { return _mm512_shuffle_f32x4(a, b, 0x88); }
INLINE vec odd_quarters(vec a, vec b) { return _mm512_shuffle_f32x4(a, b, 0xdd); }

INLINE vec v_fold(vec a, vec b, vec c, vec d) {
    vec ab = v_add(_mm512_shuffle_ps(a, b, 0x44), _mm512_shuffle_ps(a, b, 0xee));
    vec cd = v_add(_mm512_shuffle_ps(c, d, 0x44), _mm512_shuffle_ps(c, d, 0xee));
    return v_add(_mm512_shuffle_ps(ab, cd, 0x88), _mm512_shuffle_ps(ab, cd, 0xdd));
}

INLINE vec v_join(const vec folded[LANES / 4]) {
    vec low = v_add(even_quarters(folded[0], folded[1]), odd_quarters(folded[0], folded[1]));
    vec high = v_add(even_quarters(folded[2], folded[3]), odd_quarters(folded[2], folded[3]));
    return v_add(even_quarters(low, high), odd_quarters(low, high));
}

INLINE vec v_evens(vec a, vec b) { return _mm512_mask_moveldup_ps(a, 0xaaaa, b); }
INLINE vec v_odds(vec a, vec b) { return _mm512_mask_movehdup_ps(b, 0x5555, a); }

INLINE void v_transpose(vec rows[LANES]) {
    vec t[LANES];
    UNROLL for (size_t i = 0; i < LANES; i += 4) { /* each 4 x 4 square in its place */
        vec a = _mm512_unpacklo_ps(rows[i], rows[i + 1]), b = _mm512_unpacklo_ps(rows[i + 2], rows[i + 3]);
        vec c = _mm512_unpackhi_ps(rows[i], rows[i + 1]), d = _mm512_unpackhi_ps(rows[i + 2], rows[i + 3]);
        t[i] = _mm512_shuffle_ps(a, b, 0x44), t[i + 1] = _mm512_shuffle_ps(a, b, 0xee);
        t[i + 2] = _mm512_shuffle_ps(c, d, 0x44), t[i + 3] = _mm512_shuffle_ps(c, d, 0xee);
    }
    UNROLL for (size_t i = 0; i < 4; i++) { /* then the squares themselves */
        vec a = even_quarters(t[i], t[i + 4]), b = even_quarters(t[i + 8], t[i + 12]);
        vec c = odd_quarters(t[i], t[i + 4]), d = odd_quarters(t[i + 8], t[i + 12]);
        rows[i] = even_quarters(a, b), rows[i + 4] = even_quarters(c, d);
        rows[i + 8] = odd_quarters(a, b), rows[i + 12] = odd_quarters(c, d);
    }
}

typedef __m512i ivec;
INLINE ivec v_zero_ints(void) { return _mm512_setzero_si512(); }
INLINE vec v_from_ints(ivec a) { return _mm512_cvtepi32_ps(a); }
INLINE ivec v_dot_pairs(const int8_t *a, const int16_t *b, ivec sums) {
    ivec wide = _mm512_cvtepi8_epi16(_mm256_loadu_si256((const void *)a));
    return _mm512_add_epi32(sums, _mm512_madd_epi16(wide, _mm512_loadu_si512(b)));
}

INLINE vec v_shift_to_exponent(vec a) { return _mm512_castsi512_ps(_mm512_slli_epi32(_mm512_castps_si512(a), 23)); }
INLINE vec v_exponent(vec a) { return _mm512_getexp_ps(a); }
INLINE vec v_mantissa(vec a) { return _mm512_getmant_ps(a, _MM_MANT_NORM_1_2, _MM_MANT_SIGN_zero); }

#endif
