/* The kernels are compiled once for each instruction set (isa_*.c), and one table of them is chosen at run time. */
#ifndef MEMRT_DISPATCH_H
#define MEMRT_DISPATCH_H

#include "task.h"

struct memrt_step;
struct memrt_run;

typedef struct {
    const char *name;
    size_t lanes;
    void (*attend)(const attention_task *task);
    float (*only_multiply)(size_t count, float factor);
    float (*only_read)(const float *data, size_t count, size_t streams, size_t ahead);
    void (*run_step)(const struct memrt_step *step, struct memrt_run *run);
} memrt_kernels;

extern const memrt_kernels memrt_kernels_avx512, memrt_kernels_avx2, memrt_kernels_neon, memrt_kernels_plain;

/* The table in use. NULL if MEMRT_ISA names one that is unavailable: return MEMRT_BAD_ISA then. */
const memrt_kernels *memrt_dispatch(void);

#endif
