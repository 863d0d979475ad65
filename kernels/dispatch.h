/* The kernels are compiled once for each instruction set (isa_*.c), and one table of them is chosen at run time. */
#ifndef MEMRT_DISPATCH_H
#define MEMRT_DISPATCH_H

#include "task.h"

struct matrix;
struct program;
struct run;

typedef struct {
    const char *name;
    size_t lanes;
    void (*attend)(const attention_task *task);
    float (*only_multiply)(size_t count, float factor);
    float (*only_read)(const float *data, size_t count, size_t streams, size_t ahead);
    void (*run_program)(const struct program *program, struct run *run);
    void (*multiply)(const float *x, size_t x_stride, size_t rows, const struct matrix *by, float *y, size_t y_stride);
} memrt_kernels;

extern const memrt_kernels memrt_kernels_avx512, memrt_kernels_avx2, memrt_kernels_neon, memrt_kernels_plain;

/* The table in use. NULL if MEMRT_ISA names one that is unavailable: return MEMRT_BAD_ISA then. */
const memrt_kernels *memrt_dispatch(void);

#endif
