/* The kernels in plain C, for any CPU. */

/* GCC 12's loop vectoriser reads past the end of a strided column. The lanes are still vectorised without it. */
#ifndef __clang__
#pragma GCC optimize("no-tree-loop-vectorize")
#endif

#include "dispatch.h"

#define ISA_NAME "plain"
#define ISA_TABLE memrt_kernels_plain
#include "simd/plain.h"

#include "isa_table.h"
