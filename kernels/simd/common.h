/* What every instruction set shares: compiler hints and the bits of a float. */
#ifndef MEMRT_SIMD_COMMON_H
#define MEMRT_SIMD_COMMON_H

#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Kernels are specialised by inlining them with constant arguments. Their loops over arrays of vectors must then
 * unroll, or the arrays would stay in memory. An unoptimised build would give each copy its own stack space. */
#ifdef __OPTIMIZE__
#define INLINE static inline __attribute__((always_inline))
#else
#define INLINE static inline
#endif
#define OUTLINE static __attribute__((noinline, unused))
#ifdef __clang__
#define UNROLL _Pragma("clang loop unroll(full)")
#define UNROLL_4
#else
#define UNROLL _Pragma("GCC unroll 16")
#define UNROLL_4 _Pragma("GCC unroll 4")
#endif

#define CACHE_LINE 64
#define MOST_LANES 16 /* of any instruction set */

/* Below this, exp gives zero. That is far above the subnormals, which are very slow on some CPUs, so that a
 * weight's product with an ordinary value is not one either. */
#define EXP_FLOOR -64.0f

INLINE size_t min_size(size_t a, size_t b) { return a < b ? a : b; }

/* Rounds up to whole vectors of any instruction set. */
INLINE size_t whole_vectors(size_t count) { return (count + MOST_LANES - 1) / MOST_LANES * MOST_LANES; }

INLINE uint32_t bits_of(float x) {
    uint32_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

INLINE int64_t bits_of_pair(const float *pair) {
    int64_t bits;
    memcpy(&bits, pair, sizeof bits);
    return bits;
}

INLINE float float_from_bits(uint32_t bits) {
    float x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

/* The largest finite magnitude. Clears `finite` if there is an infinity or a NaN. */
INLINE float largest_magnitude(const float *row, size_t width, bool *finite) {
    uint32_t largest = 0, infinity = bits_of(INFINITY);
    bool unusual = false;
    for (size_t c = 0; c < width; c++) {
        uint32_t magnitude = bits_of(row[c]) & 0x7fffffffu; /* ordered as the floats are */
        unusual |= magnitude >= infinity;
        largest = magnitude < infinity && magnitude > largest ? magnitude : largest;
    }
    if (unusual) *finite = false;
    return float_from_bits(largest);
}

INLINE float float_from_half(uint16_t half) {
    uint32_t magnitude = half & 0x7fffu, sign = (uint32_t)(half & 0x8000u) << 16;
    uint32_t normal = (magnitude << 13) + ((magnitude >= 0x7c00u ? 224u : 112u) << 23);
    return float_from_bits(sign | (magnitude < 0x400u ? bits_of((float)magnitude * 0x1p-24f) : normal));
}

#endif
