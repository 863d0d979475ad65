/* Runs the loops of roofline.h on several threads, as a call of attention would. */
#include "dispatch.h"
#include "threads.h"

typedef struct {
    const memrt_kernels *kernels;
    const float *data; /* NULL to multiply */
    size_t count;      /* for each part */
    size_t streams, ahead;
} trial;

static void run_part(void *context, size_t part) {
    const trial *self = context;
    if (self->data) self->kernels->only_read(self->data + part * self->count, self->count, self->streams, self->ahead);
    else self->kernels->only_multiply(self->count, 0.5f);
}

memrt_status memrt_roofline(const float *data, size_t count, size_t streams, size_t ahead, size_t threads) {
    trial self = {memrt_dispatch(), data, count / threads, streams ? streams : 1, ahead};
    if (!self.kernels) return MEMRT_BAD_ISA;
    memrt_parallel(run_part, &self, threads, threads);
    return MEMRT_OK;
}
