/* Every kernel body, and the table that names them. Each isa_*.c includes this once, after its SIMD wrappers. */
#include "attend.h"
#include "roofline.h"

#if __has_include("layers/all.h")
#include "layers/all.h"
#define RUN_STEP run_step
#else
#define RUN_STEP NULL
#endif

const memrt_kernels ISA_TABLE = {
    .name = ISA_NAME,
    .lanes = LANES,
    .attend = attend,
    .only_multiply = only_multiply,
    .only_read = only_read,
    .run_step = RUN_STEP,
};
