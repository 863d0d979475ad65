#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* sched_getaffinity */
#endif
#include "threads.h"

#ifdef MEMRT_NO_THREADS

size_t memrt_cpu_count(void) { return 1; }

void memrt_parallel(void (*work)(void *context, size_t part), void *context, size_t parts, size_t threads) {
    (void)threads;
    for (size_t part = 0; part < parts; part++) work(context, part);
}

#else
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

size_t memrt_cpu_count(void) {
#ifdef __linux__
    cpu_set_t allowed;
    long count = sched_getaffinity(0, sizeof allowed, &allowed) ? sysconf(_SC_NPROCESSORS_ONLN) : CPU_COUNT(&allowed);
#else
    long count = sysconf(_SC_NPROCESSORS_ONLN);
#endif
    return count < 1 ? 1 : count > MEMRT_MAX_THREADS ? MEMRT_MAX_THREADS : (size_t)count;
}

typedef struct {
    void (*work)(void *context, size_t part);
    void *context;
    size_t parts;
    atomic_size_t next;
} job;

static void *take_parts(void *shared) {
    job *self = shared;
    for (size_t part; (part = atomic_fetch_add(&self->next, 1)) < self->parts;) self->work(self->context, part);
    return NULL;
}

void memrt_parallel(void (*work)(void *context, size_t part), void *context, size_t parts, size_t threads) {
    job shared = {work, context, parts, 0};
    pthread_t helpers[MEMRT_MAX_THREADS];
    size_t started = 0;
    while (started + 1 < threads && started < MEMRT_MAX_THREADS &&
           pthread_create(helpers + started, NULL, take_parts, &shared) == 0)
        started++;
    take_parts(&shared);
    while (started) pthread_join(helpers[--started], NULL);
}

#endif
