/* exp and log, written once over the wrappers of whichever instruction set was included before. */
#ifndef MEMRT_SIMD_MATHS_H
#define MEMRT_SIMD_MATHS_H

/* ln 2 in two parts. The first is short, so that its product with an exponent is exact. */
#define LN2_HIGH 0.693359375f
#define LN2_LOW -2.12194440e-4f

#define EXP_VECTORS 4
#define EACH UNROLL for (size_t i = 0; i < COUNT; i++)

/* x[i] = e^x[i] for x up to 88, within 3e-7 relative. NaN gives NaN. Each step waits for the one before, so up to
 * EXP_VECTORS vectors take the steps side by side. */
INLINE void v_exp_each(vec *x, size_t COUNT) {
    const vec floor = v_broadcast(EXP_FLOOR), rounder = v_broadcast(0x1.8p23f + 127);
    vec r[EXP_VECTORS], n[EXP_VECTORS], power[EXP_VECTORS];

    /* x = n ln 2 + r. Adding 1.5 * 2^23 rounds to an integer, and leaves n + 127 in the lowest bits. */
    EACH r[i] = v_max(floor, x[i]);
    EACH n[i] = v_fma(r[i], v_broadcast(1.44269504f), rounder);
    EACH power[i] = v_select(v_greater(floor, x[i]), v_zero(), v_shift_to_exponent(n[i]));
    EACH n[i] = v_sub(n[i], rounder);
    EACH r[i] = v_fma(n[i], v_broadcast(-LN2_HIGH), r[i]);
    EACH r[i] = v_fma(n[i], v_broadcast(-LN2_LOW), r[i]);

    /* A minimax fit of e^r for |r| <= ln 2 / 2, exact at zero. */
    EACH x[i] = v_fma(v_broadcast(0.00829023452f), r[i], v_broadcast(0.0418984113f));
    EACH x[i] = v_fma(x[i], r[i], v_broadcast(0.166676401f));
    EACH x[i] = v_fma(x[i], r[i], v_broadcast(0.49999146f));
    EACH x[i] = v_fma(x[i], r[i], v_broadcast(0.999999705f));
    EACH x[i] = v_fma(x[i], r[i], v_broadcast(1));
    EACH x[i] = v_mul(x[i], power[i]);
}

#undef EACH

INLINE vec v_exp_bounded(vec x) { return v_exp_each(&x, 1), x; }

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
