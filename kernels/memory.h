/* G, the generalisation stage: a memory's slots, and the room in which its programs run. */
#ifndef MEMRT_MEMORY_H
#define MEMRT_MEMORY_H

#include "model.h"

typedef struct {
    uint64_t key;
    uint32_t at; /* in its block's text: its tokens, then its bytes, then the original's if those differ */
    uint32_t original_size;
    uint16_t size, words;
    bool unknown, unexplained; /* one of its tokens is */
} sentence;

/* Up to BLOCK_ROWS slots, newest first. A block fills from its last row, and loses rows there to eviction. */
typedef struct block {
    struct block *older;
    size_t first, end;
    bool unexplained; /* one of its sentences is, or was */
    buffer text;
    sentence sentences[BLOCK_ROWS];
    _Alignas(CACHE_LINE) float rows[];
} block;

typedef struct {
    token *tokens;
    size_t count;
} words;

/* All that one run of a program changes. */
typedef struct run {
    const memrt_model *model;
    float *base[PLACES], *scratch;
    size_t rows; /* sentences to write, or 1 to read a question */
    words texts[BATCH_ROWS];
    block *block; /* writing: the one with those sentences, from row `first_row` on. Reading: the newest */
    size_t first_row;
    size_t slots, series_stride; /* reading: the slots in sight, and the floats from one series to the next */
    table names;                 /* for steps that gather mentions by name */
    bool out_of_memory;
} run;

struct memrt_memory {
    const memrt_model *model;
    size_t capacity, size, evicted;
    uint64_t next_key;
    buffer blocks; /* of block *, oldest first */
    block *spare;
    run run;
    buffer workspace, series;
    size_t word_room; /* rows that the workspace has for words */

    buffer question; /* its tokens, then its bytes */
    buffer candidates, choices, evidence, unknown, spellings; /* what the last answer is made of */
};

static inline block **blocks_of(const memrt_memory *memory) { return (block **)memory->blocks.data; }
static inline size_t block_count(const memrt_memory *memory) { return memory->blocks.size / sizeof(block *); }
static inline block *newest_block(const memrt_memory *memory) {
    return block_count(memory) ? blocks_of(memory)[block_count(memory) - 1] : NULL;
}

static inline token *tokens_of(const block *b, size_t row) { return (token *)(b->text.data + b->sentences[row].at); }

static inline words words_of(const block *b, size_t row) { return (words){tokens_of(b, row), b->sentences[row].words}; }

static inline memrt_text text_of(const block *b, size_t row) {
    return (memrt_text){(const char *)(tokens_of(b, row) + b->sentences[row].words), b->sentences[row].size};
}

static inline memrt_sentence original_of(const block *b, size_t row) {
    const sentence *s = &b->sentences[row];
    memrt_text text = text_of(b, row);
    return (memrt_sentence){s->key, s->original_size ? (memrt_text){text.data + text.size, s->original_size} : text};
}

/* ---- Where an operand's numbers are ---- */

static inline float *slot_of(block *b, const operand *x, size_t row) { return b->rows + x->offset + row * x->stride; }

/* Row r of a SENTENCE, QUESTION, SLOT or WORD operand. */
static inline float *row_of(const run *now, const operand *x, size_t r) {
    return x->place == SLOT ? slot_of(now->block, x, now->first_row + r)
                            : now->base[x->place] + x->offset + r * x->stride;
}

/* Likewise, for an input that may be a constant. */
static inline const float *input_of(const run *now, const operand *x, size_t r) {
    return x->table ? x->table : row_of(now, x, r);
}

static inline float *series_of(const run *now, const operand *x, size_t index) {
    return now->base[SERIES] + (x->offset + index) * now->series_stride;
}

static inline int64_t name_at(const float *names, size_t role) {
    int64_t name;
    memcpy(&name, names + role * NAME_FLOATS, sizeof name);
    return name;
}

static inline void set_name(float *names, size_t role, int64_t name) {
    memcpy(names + role * NAME_FLOATS, &name, sizeof name);
}

/* ---- Walking the slots in sight, newest first, a block at a time ---- */

typedef struct {
    block *block;
    size_t first, count; /* its rows */
    size_t age;          /* of the first: 0 is the newest slot */
} stretch;

static inline stretch stretch_from(const run *now, block *b, size_t age) {
    if (age == now->slots) return (stretch){0};
    return (stretch){b, b->first, min_size(b->end - b->first, now->slots - age), age};
}

#define FOR_STRETCHES(s, now)                                                                                          \
    for (stretch s = stretch_from(now, (now)->block, 0); s.count;                                                      \
         s = stretch_from(now, s.block->older, s.age + s.count))

/* A slot with less weight than this may go unread: all such slots together weigh under 1e-5. */
static inline float negligible_weight(const run *now) { return 1e-5f / (float)now->slots; }

/* ---- memory.c ---- */

/* Gives each token its id. Returns whether any is unknown. */
bool memrt_identify(const memrt_model *model, words text);

static inline size_t most_words(memrt_text text) { return min_size(text.size / 2 + 1, MEMRT_MAX_WORDS); }

/* Makes the workspace fit a sentence of this many words. */
bool memrt_make_room(memrt_memory *memory, size_t words);

/* Clears `unexplained` on the words that are part of one of `names`. Returns whether any is left. */
bool memrt_explain(const memrt_model *model, words text, const float *names);

/* The same for a sentence whose slot has its names. */
static inline void explain_row(const memrt_model *model, block *b, size_t row) {
    sentence *s = &b->sentences[row];
    if (s->unknown)
        b->unexplained |= s->unexplained = memrt_explain(model, words_of(b, row), slot_of(b, &model->names, row));
}

/* ---- ask.c and respond.c ---- */

/* Tokenizes the question, and sets `memory->run` up for reading. */
memrt_status memrt_pose(memrt_memory *memory, memrt_text question);

/* Runs the read program, and makes an answer of what it leaves. */
memrt_status memrt_conclude(memrt_memory *memory, size_t top, size_t evidence, memrt_answer *answer);

/* R, the response stage: fills `memory->choices`. */
bool memrt_respond(memrt_memory *memory, size_t top);

#endif
