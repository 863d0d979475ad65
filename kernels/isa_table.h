/* Every kernel body, and the table that names them. Each isa_*.c includes this once, after its SIMD wrappers. */
#include "attend.h"
#include "layers/execute.h"
#include "roofline.h"

/* In order and without names, so that the compiler warns of a missing one. */
const memrt_kernels ISA_TABLE = {ISA_NAME, LANES, attend, only_multiply, only_read, run_program, multiply};
