#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* sched_getaffinity */
#endif
#include "threads.h"

static void work_alone(void (*work)(void *context, size_t part), void *context, size_t parts) {
    for (size_t part = 0; part < parts; part++) work(context, part);
}

#ifdef MEMRT_NO_THREADS

size_t memrt_cpu_count(void) { return 1; }

void memrt_parallel(void (*work)(void *context, size_t part), void *context, size_t parts, size_t threads) {
    (void)threads;
    work_alone(work, context, parts);
}

#else
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

#define LOOKS_BEFORE_SLEEP 500000 /* a few hundred microseconds */

size_t memrt_cpu_count(void) {
#ifdef __linux__
    cpu_set_t allowed;
    long count = sched_getaffinity(0, sizeof allowed, &allowed) ? sysconf(_SC_NPROCESSORS_ONLN) : CPU_COUNT(&allowed);
#else
    long count = sysconf(_SC_NPROCESSORS_ONLN);
#endif
    return count < 1 ? 1 : count > MEMRT_MAX_THREADS ? MEMRT_MAX_THREADS : (size_t)count;
}

/* On the heap, because a helper that starts late may look at it after the call has returned. */
typedef struct {
    void (*work)(void *context, size_t part);
    void *context;
    size_t parts;
    atomic_size_t taken, done, users;
    pthread_mutex_t lock;
    pthread_cond_t finished;
} job;

static void take_parts(job *self) {
    for (size_t part; (part = atomic_fetch_add(&self->taken, 1)) < self->parts;) {
        self->work(self->context, part);
        if (atomic_fetch_add(&self->done, 1) + 1 < self->parts) continue;
        pthread_mutex_lock(&self->lock);
        pthread_cond_signal(&self->finished);
        pthread_mutex_unlock(&self->lock);
    }
}

static void leave(job *self) {
    if (atomic_fetch_sub(&self->users, 1) > 1) return;
    pthread_mutex_destroy(&self->lock);
    pthread_cond_destroy(&self->finished);
    free(self);
}

static void *help(void *shared) {
    take_parts(shared);
    leave(shared);
    return NULL;
}

static bool start_helper(job *self) {
    pthread_t helper;
    atomic_fetch_add(&self->users, 1);
    if (pthread_create(&helper, NULL, help, self) != 0) return atomic_fetch_sub(&self->users, 1), false;
    pthread_detach(helper);
    return true;
}

/* A core that has gone to sleep takes tens of microseconds to wake, and the last part is usually about to end. */
static void wait_for_parts(job *self) {
    for (size_t looks = 0; looks < LOOKS_BEFORE_SLEEP; looks++)
        if (atomic_load(&self->done) == self->parts) return;
    pthread_mutex_lock(&self->lock);
    while (atomic_load(&self->done) < self->parts) pthread_cond_wait(&self->finished, &self->lock);
    pthread_mutex_unlock(&self->lock);
}

void memrt_parallel(void (*work)(void *context, size_t part), void *context, size_t parts, size_t threads) {
    job *shared = threads > 1 ? malloc(sizeof *shared) : NULL;
    if (!shared) {
        work_alone(work, context, parts);
        return;
    }
    *shared = (job){work, context, parts, 0, 0, 1, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};
    for (size_t running = 1; running < threads && running < MEMRT_MAX_THREADS && start_helper(shared);) running++;
    take_parts(shared);
    wait_for_parts(shared);
    leave(shared);
}

#endif
