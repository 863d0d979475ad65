/* Threads that are started for one call. With no pool, nothing runs while idle and nothing is left behind by fork. */
#ifndef MEMRT_THREADS_H
#define MEMRT_THREADS_H

#include <stddef.h>

#define MEMRT_MAX_THREADS 256

/* How many threads this process can run at once, up to MEMRT_MAX_THREADS. */
size_t memrt_cpu_count(void);

/* Calls work(context, part) for every part, on up to `threads` threads, of which the caller is one. Each thread takes
 * the next part when it is free, and only parts are waited for: on a busy machine, a thread that starts late, or cannot
 * be started, only does less. It then ends by itself. */
void memrt_parallel(void (*work)(void *context, size_t part), void *context, size_t parts, size_t threads);

#endif
