/* The kernels in plain C, for any CPU. */
#include "dispatch.h"

#define ISA_NAME "plain"
#define ISA_TABLE memrt_kernels_plain
#include "simd/plain.h"

#include "isa_table.h"
