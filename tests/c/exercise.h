/* Drives a live memory through a script of bytes, and checks what must hold of any model. The C check and the fuzzers
 * share it. */
#ifndef MEMRT_EXERCISE_H
#define MEMRT_EXERCISE_H

#include <string.h>

#include "check.h"
#include "memrt.h"

/* Reads every byte, so that a sanitizer sees a stale pointer. */
static inline void touch(memrt_text text) {
    static volatile char sink;
    for (size_t i = 0; i < text.size; i++) sink = (char)(sink ^ text.data[i]);
}

static inline void check_answer(memrt_memory *memory, memrt_text question, size_t top, size_t evidence) {
    memrt_answer answer;
    if (memrt_memory_ask(memory, question, top, evidence, &answer) != MEMRT_OK) return;
    CHECK(answer.choice_count >= 1 && answer.choice_count <= top);
    for (size_t i = 0; i < answer.choice_count; i++) {
        CHECK(answer.choices[i].probability > 0 && answer.choices[i].probability <= 1);
        touch(answer.choices[i].text);
    }
    for (size_t i = 0; i < answer.unknown_count; i++) touch(answer.unknown_words[i]);
    for (size_t i = 0; i < answer.evidence_count; i++) {
        memrt_sentence quoted = answer.evidence[i].sentence, held;
        CHECK(memrt_memory_find(memory, quoted.key, &held) == MEMRT_OK && held.key == quoted.key);
        CHECK(held.text.size == quoted.text.size && !memcmp(held.text.data, quoted.text.data, held.text.size));
    }
}

/* Each line is a command in its first byte, and then a text: ? asks, - forgets, * adds many, and any other adds one. */
static inline void exercise(const memrt_model *model, size_t capacity, memrt_text script) {
    memrt_memory *memory;
    if (memrt_memory_new(model, capacity, &memory) != MEMRT_OK) return;
    for (size_t at = 0, end; at < script.size; at = end + 1) {
        for (end = at + 1; end < script.size && script.data[end] != '\n';) end++;
        memrt_text text = {script.data + at + 1, end - at - 1}, copies[40], originals[40];
        size_t size = memrt_memory_size(memory);
        memrt_sentence found;
        if (script.data[at] == '?') {
            check_answer(memory, text, 1 + text.size % 5, text.size % 7);
        } else if (script.data[at] == '-') {
            for (size_t i = 0; i < text.size; i++)
                if (memrt_memory_find(memory, (unsigned char)text.data[i], &found) == MEMRT_OK)
                    CHECK(memrt_memory_forget(memory, found.key) == MEMRT_OK && memrt_memory_size(memory) == --size);
        } else if (script.data[at] == '*' && size < 200) {
            for (size_t i = 0; i < COUNT_OF(copies); i++)
                copies[i] = text, originals[i] = (memrt_text){text.data - i % 2, text.size};
            memrt_memory_extend(memory, copies, originals, COUNT_OF(copies));
        } else if (memrt_memory_add(memory, text, NULL) != MEMRT_OK) {
            CHECK(memrt_memory_size(memory) == size);
        }
        CHECK(!capacity || memrt_memory_size(memory) <= capacity);
    }
    memrt_memory_free(memory);
}

static const char SCRIPT[] =
    "?Where is Mary?\n Mary went to the garden.\n She took the red lamp.\n She took an apple.\n"
    "?What is Mary carrying?\n*John moved to the Zzyzx office.\n*Then he left.\n?Where is John?\n"
    "-\x01\x20\x20\x20\x50\n?Who has the red lamp?";

#endif
