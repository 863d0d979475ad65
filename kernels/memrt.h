/* memrt: memory networks and slot attention in C11, with no dependency beyond libm and, optionally, pthreads.
 *
 * Build:    cc -O2 *.c -lm -lpthread       (or, with no threads: cc -O2 -DMEMRT_NO_THREADS *.c -lm)
 * Errors:   functions return a status. They never print or exit, and a failed call changes nothing.
 * Threads:  a model and packed slots are read-only, and any number of threads may share them.
 *           A memory belongs to one thread at a time.
 * Text:     UTF-8, with its size in bytes; no terminating zero is needed or given. The library folds ASCII case
 *           alone, so apply NFKC and Unicode case folding to other text before you pass it.
 */
#ifndef MEMRT_H
#define MEMRT_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
    MEMRT_OK = 0,
    MEMRT_NO_MEMORY,
    MEMRT_BAD_ARGUMENT,
    MEMRT_BAD_PLAN,
    MEMRT_BAD_ISA,  /* MEMRT_ISA names an instruction set that this CPU or build lacks */
    MEMRT_TOO_LONG, /* a sentence is past MEMRT_MAX_BYTES or MEMRT_MAX_WORDS */
    MEMRT_NO_SUCH_KEY
} memrt_status;

/* What a status means, as a static string. */
const char *memrt_status_text(memrt_status status);

typedef struct {
    const char *data;
    size_t size;
} memrt_text;

/* The longest sentence or question. */
#define MEMRT_MAX_BYTES 16384
#define MEMRT_MAX_WORDS 1024

/* ---- Instruction sets ---- */

/* The set in use: "avx512", "avx2", "neon" or "plain". It is the best that the CPU has, unless the environment
 * variable MEMRT_ISA named another at the first call. NULL if that one is unavailable. */
const char *memrt_isa(void);

/* The sets that this CPU can run, best first. NULL once `index` is past the last. */
const char *memrt_isa_available(size_t index);

/* ---- Attention: softmax(scale * keys . query) applied to the values ---- */

/* Rows of floats. Each row is contiguous, and strides count floats. */
typedef struct {
    const float *data;
    size_t width;
    ptrdiff_t row_stride;
    ptrdiff_t query_stride; /* from one query's memory to the next; 0 if all queries share one */
} memrt_rows;

typedef struct {
    const float *query; /* [queries, keys.width] */
    size_t queries, slots;
    memrt_rows keys, values;
    const int64_t *lengths; /* [queries], each from 0 to `slots`; NULL if every slot counts */
    float scale;
    float *out;     /* [queries, values.width]; must not overlap an input. An empty memory gives zeros */
    float *weights; /* [queries, slots], or NULL */
    size_t threads; /* the most to use; small calls use one */
} memrt_attention_call;

memrt_status memrt_attention(const memrt_attention_call *call);

/* One memory, copied and packed once for many calls. */
typedef struct memrt_slots memrt_slots;
typedef enum { MEMRT_FLOAT32, MEMRT_FLOAT16, MEMRT_INT8 } memrt_dtype;

memrt_status memrt_slots_new(memrt_rows keys, memrt_rows values, size_t count, memrt_dtype dtype, memrt_slots **slots);
memrt_status memrt_slots_attend(const memrt_slots *slots, const float *query, size_t queries, float scale, float *out,
                                size_t threads);
size_t memrt_slots_bytes(const memrt_slots *slots);
void memrt_slots_free(memrt_slots *slots);

#ifdef __cplusplus
}
#endif
#endif
