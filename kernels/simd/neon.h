/* The SIMD wrappers for 64-bit Arm. plain.h says what each one means. */
#ifndef MEMRT_SIMD_NEON_H
#define MEMRT_SIMD_NEON_H

#include <arm_neon.h>

#include "common.h"

#define LANES 4
#define REGISTERS 32

typedef float32x4_t vec;
typedef uint32x4_t v_mask;

INLINE vec v_broadcast(float x) { return vdupq_n_f32(x); }
INLINE vec v_broadcast_pair(const float *p) { return vreinterpretq_f32_s64(vdupq_n_s64(bits_of_pair(p))); }
INLINE vec v_zero(void) { return vdupq_n_f32(0); }
INLINE vec v_load(const float *p) { return vld1q_f32(p); }
INLINE vec v_load_half(const uint16_t *p) { return vcvt_f32_f16(vreinterpret_f16_u16(vld1_u16(p))); }
INLINE void v_store(float *p, vec a) { vst1q_f32(p, a); }

INLINE vec v_load_int8(const int8_t *p) {
    int32_t four;
    memcpy(&four, p, sizeof four);
    return vcvtq_f32_s32(vmovl_s16(vget_low_s16(vmovl_s8(vreinterpret_s8_s32(vdup_n_s32(four))))));
}

INLINE vec v_load_first(const float *p, size_t n) {
    if (n == LANES) return v_load(p);
    vec a = v_zero();
    if (n > 0) a = vld1q_lane_f32(p, a, 0);
    if (n > 1) a = vld1q_lane_f32(p + 1, a, 1);
    if (n > 2) a = vld1q_lane_f32(p + 2, a, 2);
    return a;
}

INLINE void v_store_first(float *p, vec a, size_t n) {
    if (n == LANES) v_store(p, a);
    if (n & 2) vst1_f32(p, vget_low_f32(a)), a = vextq_f32(a, a, 2), p += 2;
    if (n & 1) vst1q_lane_f32(p, a, 0);
}

INLINE vec v_add(vec a, vec b) { return vaddq_f32(a, b); }
INLINE vec v_sub(vec a, vec b) { return vsubq_f32(a, b); }
INLINE vec v_mul(vec a, vec b) { return vmulq_f32(a, b); }
INLINE vec v_div(vec a, vec b) { return vdivq_f32(a, b); }
INLINE vec v_fma(vec a, vec b, vec c) { return vfmaq_f32(c, a, b); }
INLINE vec v_max(vec a, vec b) { return vmaxq_f32(a, b); }
INLINE vec v_min(vec a, vec b) { return vminq_f32(a, b); }

INLINE uint32x4_t lane_bits(void) { return (uint32x4_t){1, 2, 4, 8}; }

INLINE v_mask v_greater(vec a, vec b) { return vcgtq_f32(a, b); }
INLINE v_mask v_equal(vec a, vec b) { return vceqq_f32(a, b); }
INLINE v_mask v_first(size_t n) { return vcltq_u32(lane_bits(), vdupq_n_u32(1u << n)); }
INLINE vec v_select(v_mask m, vec yes, vec no) { return vbslq_f32(m, yes, no); }
INLINE unsigned v_greater_bits(vec a, vec b) { return vaddvq_u32(vandq_u32(v_greater(a, b), lane_bits())); }
INLINE vec v_signs(unsigned bits) {
    return v_select(vtstq_u32(vdupq_n_u32(bits), lane_bits()), v_broadcast(1), v_broadcast(-1));
}

INLINE float v_first_lane(vec a) { return vgetq_lane_f32(a, 0); }
INLINE float v_reduce_sum(vec a) { return vaddvq_f32(a); }
INLINE float v_reduce_max(vec a) { return vmaxvq_f32(a); }

INLINE vec v_prefix_sum(vec a) {
    a = v_add(a, vextq_f32(v_zero(), a, 3));
    return v_add(a, vextq_f32(v_zero(), a, 2));
}

INLINE vec v_fold(vec a, vec b, vec c, vec d) { return vpaddq_f32(vpaddq_f32(a, b), vpaddq_f32(c, d)); }
INLINE vec v_join(const vec folded[LANES / 4]) { return folded[0]; }

INLINE vec v_evens(vec a, vec b) { return vtrn1q_f32(a, b); }
INLINE vec v_odds(vec a, vec b) { return vtrn2q_f32(a, b); }

INLINE void v_transpose(vec rows[LANES]) {
    vec a = vzip1q_f32(rows[0], rows[2]), b = vzip1q_f32(rows[1], rows[3]);
    vec c = vzip2q_f32(rows[0], rows[2]), d = vzip2q_f32(rows[1], rows[3]);
    rows[0] = vzip1q_f32(a, b), rows[1] = vzip2q_f32(a, b);
    rows[2] = vzip1q_f32(c, d), rows[3] = vzip2q_f32(c, d);
}

typedef int32x4_t ivec;
INLINE ivec v_zero_ints(void) { return vdupq_n_s32(0); }
INLINE vec v_from_ints(ivec a) { return vcvtq_f32_s32(a); }
INLINE ivec v_dot_pairs(const int8_t *a, const int16_t *b, ivec sums) {
    int16x8_t wide = vmovl_s8(vld1_s8(a)), other = vld1q_s16(b);
    return vmlal_high_s16(vmlal_s16(sums, vget_low_s16(wide), vget_low_s16(other)), wide, other);
}

INLINE vec v_shift_to_exponent(vec a) { return vreinterpretq_f32_u32(vshlq_n_u32(vreinterpretq_u32_f32(a), 23)); }
INLINE vec v_exponent(vec a) {
    return v_sub(vcvtq_f32_u32(vshrq_n_u32(vreinterpretq_u32_f32(a), 23)), v_broadcast(127));
}
INLINE vec v_mantissa(vec a) { return vbslq_f32(vdupq_n_u32(0x007fffff), a, v_broadcast(1)); }

#endif
