/* The kernels, compiled for AVX-512 whatever the compiler's flags. */
#include "dispatch.h"

#ifdef __x86_64__
#include <immintrin.h>

#include "simd/common.h"

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx512f,avx512bw,avx2,fma,f16c"))), apply_to = function)
#else
#pragma GCC target("avx512f,avx512bw,avx2,fma,f16c")
#endif

#define ISA_NAME "avx512"
#define ISA_TABLE memrt_kernels_avx512
#include "simd/avx512.h"

#include "isa_table.h"

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
