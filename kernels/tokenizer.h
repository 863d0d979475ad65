/* I, the input stage: text to words. Training and every backend share this one tokenizer.
 * docs/onnx.md states its rules for other runtimes. */
#ifndef MEMRT_TOKENIZER_H
#define MEMRT_TOKENIZER_H

#include <stdbool.h>

#include "memrt.h"

enum { PADDING_ID, UNKNOWN_ID, FIRST_WORD_ID };

/* A word's shape is SHAPE_CAPITAL or 0, plus at most one of the other two. */
enum {
    SHAPE_CAPITAL = 1, /* "Mary", but neither "mary" nor "MARY" */
    SHAPE_PAUSE = 2,   /* punctuation and a space stand between it and the word before */
    SHAPE_JOINED = 4,  /* punctuation alone does: the "s" of "it's" */
    SHAPES = 6
};

typedef struct {
    uint64_t hash; /* of the folded spelling */
    uint32_t id;   /* set by a memory, like `unexplained` */
    uint16_t start, size;
    uint8_t shape;
    bool unexplained; /* unknown, and no part of a name */
} token;

/* Fills `tokens`, which has room for `room` of them, and returns how many. A text that has more words, or is
 * past MEMRT_MAX_BYTES, gives SIZE_MAX. */
size_t memrt_tokenize(memrt_text text, token *tokens, size_t room);

/* Writes a token's folded spelling, which takes at most `word.size` bytes, and returns its size. */
size_t memrt_fold(memrt_text word, char *folded);

/* The hash of a word's folded spelling. The word has at most MEMRT_MAX_BYTES. */
uint64_t memrt_hash(memrt_text word);

/* Hashes a span word by word, starting from 0. The mixing is SplitMix64's finaliser. */
static inline uint64_t span_extend(uint64_t span, uint64_t word) {
    uint64_t x = span ^ word;
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9u;
    x = (x ^ x >> 27) * 0x94d049bb133111ebu;
    return x ^ x >> 31;
}

/* A span's name: 48 bits, never 0, since 0 stands for no name. */
static inline int64_t span_name(uint64_t span) { return span >> 16 ? (int64_t)(span >> 16) : 1; }

static inline int64_t name_of_words(const token *tokens, size_t count) {
    uint64_t hash = 0;
    for (size_t i = 0; i < count; i++) hash = span_extend(hash, tokens[i].hash);
    return span_name(hash);
}

/* Writes the names of the spans of 1 to `span` words that start at each word: [count, span], 0 past the end. */
static inline void span_names(const token *tokens, size_t count, size_t span, int64_t *names) {
    for (size_t first = 0; first < count; first++) {
        uint64_t hash = 0;
        for (size_t last = first; last < first + span; last++)
            *names++ = last < count ? span_name(hash = span_extend(hash, tokens[last].hash)) : 0;
    }
}

#endif
