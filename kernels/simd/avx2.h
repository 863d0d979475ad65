/* The SIMD wrappers for AVX2 with FMA and F16C. plain.h says what each one means. */
#ifndef MEMRT_SIMD_AVX2_H
#define MEMRT_SIMD_AVX2_H

#include <immintrin.h>

#include "common.h"

#define LANES 8
#define REGISTERS 16

typedef __m256 vec;
typedef __m256 v_mask;

INLINE v_mask v_first(size_t n) {
    const __m256i lanes = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
    return _mm256_castsi256_ps(_mm256_cmpgt_epi32(_mm256_set1_epi32((int)n), lanes));
}

INLINE vec v_broadcast(float x) { return _mm256_set1_ps(x); }
INLINE vec v_broadcast_pair(const float *p) { return _mm256_castsi256_ps(_mm256_set1_epi64x(bits_of_pair(p))); }
INLINE vec v_zero(void) { return _mm256_setzero_ps(); }
INLINE vec v_load(const float *p) { return _mm256_loadu_ps(p); }
INLINE vec v_load_first(const float *p, size_t n) { return _mm256_maskload_ps(p, _mm256_castps_si256(v_first(n))); }
INLINE vec v_load_half(const uint16_t *p) { return _mm256_cvtph_ps(_mm_loadu_si128((const void *)p)); }
INLINE vec v_load_int8(const int8_t *p) { return _mm256_cvtepi32_ps(_mm256_cvtepi8_epi32(_mm_loadu_si64(p))); }
INLINE void v_store(float *p, vec a) { _mm256_storeu_ps(p, a); }

/* In pieces, because the masked store is microcoded on AMD's cores. */
INLINE void v_store_first(float *p, vec a, size_t n) {
    __m128 rest = _mm256_castps256_ps128(a);
    if (n == LANES) v_store(p, a);
    if (n & 4) _mm_storeu_ps(p, rest), rest = _mm256_extractf128_ps(a, 1), p += 4;
    if (n & 2) _mm_storeu_si64(p, _mm_castps_si128(rest)), rest = _mm_movehl_ps(rest, rest), p += 2;
    if (n & 1) _mm_store_ss(p, rest);
}

INLINE vec v_add(vec a, vec b) { return _mm256_add_ps(a, b); }
INLINE vec v_sub(vec a, vec b) { return _mm256_sub_ps(a, b); }
INLINE vec v_mul(vec a, vec b) { return _mm256_mul_ps(a, b); }
INLINE vec v_div(vec a, vec b) { return _mm256_div_ps(a, b); }
INLINE vec v_fma(vec a, vec b, vec c) { return _mm256_fmadd_ps(a, b, c); }
INLINE vec v_max(vec a, vec b) { return _mm256_max_ps(a, b); }
INLINE vec v_min(vec a, vec b) { return _mm256_min_ps(a, b); }

INLINE v_mask v_greater(vec a, vec b) { return _mm256_cmp_ps(a, b, _CMP_GT_OQ); }
INLINE v_mask v_equal(vec a, vec b) { return _mm256_cmp_ps(a, b, _CMP_EQ_OQ); }
INLINE vec v_select(v_mask m, vec yes, vec no) { return _mm256_blendv_ps(no, yes, m); }
INLINE unsigned v_greater_bits(vec a, vec b) { return (unsigned)_mm256_movemask_ps(v_greater(a, b)); }
INLINE vec v_signs(unsigned bits) {
    __m256i on_top = _mm256_sllv_epi32(_mm256_set1_epi32((int)bits), _mm256_setr_epi32(31, 30, 29, 28, 27, 26, 25, 24));
    return _mm256_blendv_ps(v_broadcast(-1), v_broadcast(1), _mm256_castsi256_ps(on_top));
}

/* The low, or the high, 128-bit halves of a and of b. */
INLINE vec low_halves(vec a, vec b) { return _mm256_permute2f128_ps(a, b, 0x20); }
INLINE vec high_halves(vec a, vec b) { return _mm256_permute2f128_ps(a, b, 0x31); }

INLINE float v_first_lane(vec a) { return _mm256_cvtss_f32(a); }

INLINE float v_reduce_sum(vec a) {
    a = v_add(a, high_halves(a, a));
    a = v_add(a, _mm256_permute_ps(a, 0x4e));
    return v_first_lane(v_add(a, _mm256_permute_ps(a, 0xb1)));
}

INLINE float v_reduce_max(vec a) {
    a = v_max(a, high_halves(a, a));
    a = v_max(a, _mm256_permute_ps(a, 0x4e));
    return v_first_lane(v_max(a, _mm256_permute_ps(a, 0xb1)));
}

INLINE vec v_prefix_sum(vec a) {
    a = v_add(a, _mm256_castsi256_ps(_mm256_slli_si256(_mm256_castps_si256(a), 4)));
    a = v_add(a, _mm256_castsi256_ps(_mm256_slli_si256(_mm256_castps_si256(a), 8)));
    return v_add(a, low_halves(v_zero(), _mm256_permute_ps(a, 0xff)));
}

INLINE vec v_fold(vec a, vec b, vec c, vec d) {
    vec ab = v_add(_mm256_shuffle_ps(a, b, 0x44), _mm256_shuffle_ps(a, b, 0xee));
    vec cd = v_add(_mm256_shuffle_ps(c, d, 0x44), _mm256_shuffle_ps(c, d, 0xee));
    return v_add(_mm256_shuffle_ps(ab, cd, 0x88), _mm256_shuffle_ps(ab, cd, 0xdd));
}

INLINE vec v_join(const vec folded[LANES / 4]) {
    return v_add(low_halves(folded[0], folded[1]), high_halves(folded[0], folded[1]));
}

INLINE vec v_evens(vec a, vec b) { return _mm256_blend_ps(a, _mm256_moveldup_ps(b), 0xaa); }
INLINE vec v_odds(vec a, vec b) { return _mm256_blend_ps(b, _mm256_movehdup_ps(a), 0x55); }

INLINE void v_transpose(vec rows[LANES]) {
    vec t[LANES];
    UNROLL for (size_t i = 0; i < LANES; i += 4) { /* each 4 x 4 square in its place */
        vec a = _mm256_unpacklo_ps(rows[i], rows[i + 1]), b = _mm256_unpacklo_ps(rows[i + 2], rows[i + 3]);
        vec c = _mm256_unpackhi_ps(rows[i], rows[i + 1]), d = _mm256_unpackhi_ps(rows[i + 2], rows[i + 3]);
        t[i] = _mm256_shuffle_ps(a, b, 0x44), t[i + 1] = _mm256_shuffle_ps(a, b, 0xee);
        t[i + 2] = _mm256_shuffle_ps(c, d, 0x44), t[i + 3] = _mm256_shuffle_ps(c, d, 0xee);
    }
    UNROLL for (size_t i = 0; i < 4; i++) { /* then the squares themselves */
        rows[i] = low_halves(t[i], t[i + 4]);
        rows[i + 4] = high_halves(t[i], t[i + 4]);
    }
}

typedef __m256i ivec;
INLINE ivec v_zero_ints(void) { return _mm256_setzero_si256(); }
INLINE vec v_from_ints(ivec a) { return _mm256_cvtepi32_ps(a); }
INLINE ivec v_dot_pairs(const int8_t *a, const int16_t *b, ivec sums) {
    ivec wide = _mm256_cvtepi8_epi16(_mm_loadu_si128((const void *)a));
    return _mm256_add_epi32(sums, _mm256_madd_epi16(wide, _mm256_loadu_si256((const void *)b)));
}

INLINE vec v_shift_to_exponent(vec a) { return _mm256_castsi256_ps(_mm256_slli_epi32(_mm256_castps_si256(a), 23)); }
INLINE vec v_exponent(vec a) {
    return v_sub(_mm256_cvtepi32_ps(_mm256_srli_epi32(_mm256_castps_si256(a), 23)), v_broadcast(127));
}
INLINE vec v_mantissa(vec a) {
    return _mm256_or_ps(_mm256_and_ps(a, _mm256_castsi256_ps(_mm256_set1_epi32(0x007fffff))), v_broadcast(1));
}

#endif
