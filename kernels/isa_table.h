/* Every kernel body, and the table that names them. Each isa_*.c includes this once, after its SIMD wrappers. */
#include "attend.h"
#include "layers/execute.h"

const memrt_kernels ISA_TABLE = {.name = ISA_NAME, .attend = attend, .run_program = run_program, .multiply = multiply};
