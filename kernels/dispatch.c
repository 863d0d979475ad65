/* Chooses the instruction set. */
#include "dispatch.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* The tables that this CPU can run, best first. NULL once `index` is past the last. */
static const memrt_kernels *available(size_t index) {
    const memrt_kernels *tables[3];
    size_t count = 0;
#if defined(__x86_64__)
    __builtin_cpu_init();
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) { /* every such CPU has F16C too */
        if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw"))
            tables[count++] = &memrt_kernels_avx512;
        tables[count++] = &memrt_kernels_avx2;
    }
#elif defined(__aarch64__)
    tables[count++] = &memrt_kernels_neon;
#endif
    tables[count++] = &memrt_kernels_plain;
    return index < count ? tables[index] : NULL;
}

static const memrt_kernels *choose(void) {
    const char *wanted = getenv("MEMRT_ISA");
    const memrt_kernels *table;
    for (size_t index = 0; (table = available(index)); index++)
        if (!wanted || !*wanted || strcmp(wanted, table->name) == 0) break;
    return table;
}

const memrt_kernels *memrt_dispatch(void) {
    static const memrt_kernels *_Atomic chosen; /* threads that race here all store the same table */
    const memrt_kernels *table = atomic_load_explicit(&chosen, memory_order_relaxed);
    if (!table) atomic_store_explicit(&chosen, table = choose(), memory_order_relaxed);
    return table;
}

const char *memrt_isa(void) {
    const memrt_kernels *table = memrt_dispatch();
    return table ? table->name : NULL;
}

const char *memrt_isa_available(size_t index) {
    const memrt_kernels *table = available(index);
    return table ? table->name : NULL;
}
