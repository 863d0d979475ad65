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
    MEMRT_NO_WORDS, /* a sentence or question has no word in it */
    MEMRT_FULL,     /* a memory would be past MEMRT_MAX_SENTENCES */
    MEMRT_NO_SUCH_KEY
} memrt_status;

/* What a status means, as a static string. */
const char *memrt_status_text(memrt_status status);

typedef struct {
    const char *data;
    size_t size;
} memrt_text;

#define MEMRT_MAX_BYTES 16384 /* in a sentence or question */
#define MEMRT_MAX_WORDS 1024
#define MEMRT_MAX_SENTENCES 2000000 /* in a memory */

/* ---- Models ---- */

typedef struct memrt_model memrt_model;

/* Checks a plan and copies what it needs of it. `memrt export --format c` writes a model's plan as embedded.c.
 * A plan is no stored format: it fits the sources that were written with it. */
memrt_status memrt_model_new(const void *plan, size_t size, memrt_model **model);

/* Free a model's memories before it. Every `_free` accepts NULL. */
void memrt_model_free(memrt_model *model);

/* ---- Live memories: a story that changes, one slot a sentence ---- */

typedef struct memrt_memory memrt_memory;

typedef struct {
    uint64_t key;
    memrt_text text;
} memrt_sentence;

/* With a `capacity` other than 0, adding to a full memory evicts its oldest sentence. */
memrt_status memrt_memory_new(const memrt_model *model, size_t capacity, memrt_memory **memory);
void memrt_memory_free(memrt_memory *memory);

/* Copies one sentence in. Keys count up from 0. `key` may be NULL. */
memrt_status memrt_memory_add(memrt_memory *memory, memrt_text sentence, uint64_t *key);

/* Adds sentences in order, and faster than one at a time. One with no words uses up a key and is not stored.
 * `originals` is NULL, or holds each sentence as it was before you folded it, for answers to quote.
 * After MEMRT_NO_MEMORY, and no other failure, the first few may have been added. */
memrt_status memrt_memory_extend(memrt_memory *memory, const memrt_text *sentences, const memrt_text *originals,
                                 size_t count);

/* From then on, the memory answers as if the sentence had never been added. */
memrt_status memrt_memory_forget(memrt_memory *memory, uint64_t key);

/* Forgets everything, and goes on from `next_key`. */
void memrt_memory_reset(memrt_memory *memory, uint64_t next_key);

/* The key that the next sentence gets. To restore a saved memory, skip forwards to each key and add its sentence. */
uint64_t memrt_memory_next_key(const memrt_memory *memory);
memrt_status memrt_memory_skip_to(memrt_memory *memory, uint64_t next_key);

size_t memrt_memory_size(const memrt_memory *memory);

/* Finds the oldest sentence whose key is `key` or higher. Its text lasts until the memory changes. */
memrt_status memrt_memory_find(const memrt_memory *memory, uint64_t key, memrt_sentence *found);

/* ---- Questions ---- */

typedef struct {
    memrt_text text; /* text.data is NULL if the model abstains. A list is joined by commas */
    float probability;
} memrt_choice;

typedef struct {
    memrt_sentence sentence;
    float weight;
    uint32_t hop; /* from 0 */
} memrt_evidence;

/* All that an answer points to belongs to the memory, and lasts until the next call that takes that memory. */
typedef struct {
    const memrt_choice *choices; /* likeliest first: choices[0] is the answer, and is always there */
    size_t choice_count;
    const memrt_evidence *evidence; /* hop by hop, strongest first */
    size_t evidence_count;
    const memrt_text *unknown_words; /* folded, each once; words that were taken for names are left out */
    size_t unknown_count;
    size_t dropped_sentences; /* evicted, or older than a model of fixed capacity can read */
} memrt_answer;

/* Gives up to `top` choices, at least 1, and up to `evidence` sentences a hop. An empty memory abstains. */
memrt_status memrt_memory_ask(memrt_memory *memory, memrt_text question, size_t top, size_t evidence,
                              memrt_answer *answer);

/* ---- Running a model's ONNX graph in another runtime, with memrt's tokenizer before it and its answers after ---- */

/* The graph's inputs for some sentences, each padded with zeros to `length` words. See docs/onnx.md. */
typedef struct {
    int64_t *words, *shapes, *spans; /* [sentences, length], twice, and [sentences, length, span] */
    size_t length;
} memrt_inputs;

/* The graph's outputs for one question, where `slots` is the batch's padded count. A model that reads no names has
 * only the first two. */
typedef struct {
    const float *scores, *attention;
    const int64_t *names, *asked;
    const float *pointers, *members, *joins;
    size_t slots;
} memrt_outputs;

/* Starts on a question, and tells how many sentences the model reads and the most words in one, or in the question. */
memrt_status memrt_memory_pose(memrt_memory *memory, memrt_text question, size_t *slots, size_t *story_length,
                               size_t *question_length);

/* Then writes its inputs into arrays of zeros that are at least that large. */
void memrt_memory_encode(const memrt_memory *memory, memrt_inputs story, memrt_inputs question);

/* Then makes an answer of its outputs. The model must come from a plan that has no layers. */
memrt_status memrt_memory_decode(memrt_memory *memory, const memrt_outputs *outputs, size_t top, size_t evidence,
                                 memrt_answer *answer);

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
