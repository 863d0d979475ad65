/* The kernels, compiled for NEON, which every 64-bit Arm CPU has. */
#include "dispatch.h"

#ifdef __aarch64__
#define ISA_NAME "neon"
#define ISA_TABLE memrt_kernels_neon
#include "simd/neon.h"

#include "isa_table.h"
#endif
