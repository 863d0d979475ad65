/* exp and log, written once over the wrappers of whichever instruction set was included before. */
#ifndef MEMRT_SIMD_MATHS_H
#define MEMRT_SIMD_MATHS_H

/* ln 2 in two parts. The first is short, so that its product with an exponent is exact. */
#define LN2_HIGH 0.693359375f
#define LN2_LOW -2.12194440e-4f

/* e^x for x up to 88, within 3e-7 relative. NaN gives NaN. */
INLINE vec v_exp_bounded(vec x) {
    v_mask vanishes = v_greater(v_broadcast(EXP_FLOOR), x);
    x = v_max(v_broadcast(EXP_FLOOR), x);

    /* x = n ln 2 + r. Adding 1.5 * 2^23 rounds to an integer, and leaves n + 127 in the lowest bits. */
    const vec rounder = v_broadcast(0x1.8p23f + 127);
    vec biased = v_fma(x, v_broadcast(1.44269504f), rounder);
    vec n = v_sub(biased, rounder);
    vec r = v_fma(n, v_broadcast(-LN2_LOW), v_fma(n, v_broadcast(-LN2_HIGH), x));

    /* A minimax fit of e^r for |r| <= ln 2 / 2, exact at zero. */
    vec p = v_fma(v_broadcast(0.00829023452f), r, v_broadcast(0.0418984113f));
    p = v_fma(p, r, v_broadcast(0.166676401f));
    p = v_fma(p, r, v_broadcast(0.49999146f));
    p = v_fma(p, r, v_broadcast(0.999999705f));
    p = v_fma(p, r, v_broadcast(1));
    return v_select(vanishes, v_zero(), v_mul(p, v_shift_to_exponent(biased)));
}

/* e^x for any x: infinity from 88.38 on. */
INLINE vec v_exp(vec x) { return v_exp_bounded(v_min(v_broadcast(89), x)); }

INLINE float scalar_exp(float x) { return v_first_lane(v_exp(v_broadcast(x))); }

/* ln x, within 3e-7 relative. All below the smallest normal float gives minus infinity, and NaN gives NaN. */
INLINE vec v_log(vec x) {
    /* x = m 2^n, with m within a factor of sqrt 2 of one. */
    const vec one = v_broadcast(1);
    vec m = v_mantissa(x), n = v_exponent(x);
    v_mask high = v_greater(m, v_broadcast(1.41421356f));
    m = v_select(high, v_mul(m, v_broadcast(0.5f)), m);
    n = v_select(high, v_add(n, one), n);

    /* ln m = 2 atanh s, by its series: |s| < 0.172. */
    vec s = v_div(v_sub(m, one), v_add(m, one)), s2 = v_mul(s, s);
    vec p = v_fma(v_broadcast(2.0f / 9), s2, v_broadcast(2.0f / 7));
    p = v_fma(p, s2, v_broadcast(2.0f / 5));
    p = v_fma(p, s2, v_broadcast(2.0f / 3));
    vec y = v_fma(v_mul(p, s2), s, v_add(s, s));
    y = v_fma(n, v_broadcast(LN2_HIGH), v_fma(n, v_broadcast(LN2_LOW), y));

    y = v_select(v_greater(v_broadcast(INFINITY), x), y, x);
    return v_select(v_greater(v_broadcast(FLT_MIN), x), v_broadcast(-INFINITY), y);
}

#endif
