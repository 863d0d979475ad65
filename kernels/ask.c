/* A question from start to end: pose it, run the read program, and gather the evidence and the unknown words. */
#include <stdlib.h>

#include "memory.h"

memrt_status memrt_pose(memrt_memory *memory, memrt_text question) {
    const memrt_model *model = memory->model;
    run *now = &memory->run;
    memory->question.size = 0;
    if (!buffer_reserve(&memory->question,
                        most_words(question) * sizeof(token) + min_size(question.size, MEMRT_MAX_BYTES)))
        return MEMRT_NO_MEMORY;
    token *tokens = (token *)memory->question.data;
    size_t count = memrt_tokenize(question, tokens, most_words(question));
    if (count == SIZE_MAX) return MEMRT_TOO_LONG;
    if (!count) return MEMRT_NO_WORDS;
    memcpy(tokens + count, question.data, question.size);
    memrt_identify(model, now->texts[0] = (words){tokens, count});
    now->rows = 1;
    now->slots = min_size(memory->size, model->capacity);
    now->block = newest_block(memory);
    now->series_stride = whole_vectors(now->slots) + BLOCK_ROWS + MOST_LANES;
    now->out_of_memory = false;
    if (!memrt_make_room(memory, count) ||
        !buffer_reserve(&memory->series, model->widths[SERIES] * now->series_stride * sizeof(float)))
        return MEMRT_NO_MEMORY;
    now->base[SERIES] = (float *)memory->series.data;
    return MEMRT_OK;
}

/* ---- Evidence ---- */

enum { FEW = 5 }; /* the default */

/* A slot's weight above its position, so that one comparison of integers ranks two slots, and a tie goes to the newer.
 */
typedef uint64_t ranked;

static inline ranked rank_of(const float *weights, size_t heads, size_t stride, size_t position) {
    float sum = *weights;
    for (size_t head = 1; head < heads; head++) sum += weights[head * stride];
    return (ranked)bits_of(sum > 0 ? sum : 0) << 32 | (uint32_t)~position;
}

static int stronger(const void *a, const void *b) { return *(const ranked *)a > *(const ranked *)b ? -1 : 1; }

/* Puts the `most` strongest slots first in `best`, which has room for all, or for FEW if no more are wanted.
 * A position counts rows from the first of the newest block. */
static void find_strongest(const run *now, const operand *attention, size_t most, ranked *best) {
    const float *weights = series_of(now, attention, 0);
    ranked few[FEW] = {0};
    size_t passed = 0;
    FOR_STRETCHES(s, now) {
        for (size_t i = 0; i < s.count; i++) {
            ranked slot = rank_of(weights + s.age + i, attention->width, now->series_stride, passed + s.first + i);
            if (most > FEW) best[s.age + i] = slot;
            else if (!passed || slot > few[FEW - 1]) /* in the first block, that branch would often be missed */
                UNROLL for (size_t at = 0; at < FEW; at++) {
                    ranked holder = few[at];
                    few[at] = slot > holder ? slot : holder;
                    slot = slot > holder ? holder : slot;
                }
        }
        passed += BLOCK_ROWS;
    }
    if (most > FEW) qsort(best, now->slots, sizeof *best, stronger);
    else memcpy(best, few, sizeof few);
}

/* A slot's weight in a hop is the mean over that hop's heads. */
static bool gather_evidence(memrt_memory *memory, size_t most) {
    const memrt_model *model = memory->model;
    memory->candidates.size = 0;
    ranked *best = buffer_append(&memory->candidates, (most > FEW ? memory->run.slots : FEW) * sizeof *best);
    if (!best || !buffer_reserve(&memory->evidence, model->hops * most * sizeof(memrt_evidence))) return false;
    memrt_evidence *first = (memrt_evidence *)memory->evidence.data, *out = first;
    for (uint32_t hop = 0; hop < model->hops; hop++) {
        find_strongest(&memory->run, &model->attention[hop], most, best);
        float share = 1 / (float)(int)model->attention[hop].width;
        for (size_t i = 0; i < most && best[i] >> 32; i++) {
            uint32_t position = ~(uint32_t)best[i];
            const block *b = blocks_of(memory)[block_count(memory) - 1 - position / BLOCK_ROWS];
            float weight = float_from_bits((uint32_t)(best[i] >> 32)) * share;
            *out++ = (memrt_evidence){original_of(b, position % BLOCK_ROWS), weight, hop};
        }
    }
    memory->evidence.size = (size_t)(out - first) * sizeof *out;
    return true;
}

/* ---- Unknown words ---- */

/* Lists the unexplained words that `run.names` has not seen. A text's bytes follow its tokens. */
static bool note_unknown(memrt_memory *memory, words text) {
    const char *bytes = (const char *)(text.tokens + text.count);
    for (const token *word = text.tokens; word < text.tokens + text.count; word++) {
        if (!word->unexplained || table_find(&memory->run.names, word->hash)) continue;
        memrt_text *listed = buffer_append(&memory->unknown, sizeof *listed);
        if (!listed || !memrt_table_insert(&memory->run.names, word->hash)) return false;
        *listed = (memrt_text){bytes + word->start, word->size};
    }
    return true;
}

static bool gather_unknown(memrt_memory *memory) {
    run *now = &memory->run;
    bool any = memrt_explain(memory->model, now->texts[0], now->base[QUESTION] + memory->model->asked.offset);
    FOR_STRETCHES(s, now) any |= s.block->unexplained;
    if (!any) return true;
    if (!memrt_table_start(&now->names, sizeof(uint64_t))) return false;
    size_t hidden = memory->size - now->slots;
    for (size_t i = 0; i < block_count(memory); i++) { /* in the order of the story */
        const block *b = blocks_of(memory)[i];
        size_t skipped = min_size(hidden, b->end - b->first);
        hidden -= skipped;
        for (size_t row = b->end - skipped; b->unexplained && row-- > b->first;)
            if (b->sentences[row].unexplained && !note_unknown(memory, words_of(b, row))) return false;
    }
    return note_unknown(memory, now->texts[0]);
}

/* Folds the unknown words into `candidates`, which has served its other uses by now. */
static bool fold_unknown(memrt_memory *memory) {
    memrt_text *listed = (memrt_text *)memory->unknown.data;
    size_t count = memory->unknown.size / sizeof *listed, size = 0;
    for (size_t i = 0; i < count; i++) size += listed[i].size;
    memory->candidates.size = 0;
    char *folded = buffer_append(&memory->candidates, size);
    for (size_t i = 0; folded && i < count; folded += listed[i++].size)
        listed[i] = (memrt_text){folded, memrt_fold(listed[i], folded)};
    return folded;
}

/* ---- The answer ---- */

memrt_status memrt_conclude(memrt_memory *memory, size_t top, size_t evidence, memrt_answer *answer) {
    static const memrt_choice ABSTAIN = {{NULL, 0}, 1};
    run *now = &memory->run;
    memory->choices.size = memory->evidence.size = memory->unknown.size = 0;
    memory->model->kernels->run_program(&memory->model->read, now);
    evidence = min_size(evidence, now->slots);
    if (now->out_of_memory || (now->slots && !memrt_respond(memory, top)) ||
        (evidence && !gather_evidence(memory, evidence)) || !gather_unknown(memory) || !fold_unknown(memory))
        return MEMRT_NO_MEMORY;
    size_t choices = memory->choices.size / sizeof(memrt_choice);
    *answer = (memrt_answer){
        .choices = choices ? (const memrt_choice *)memory->choices.data : &ABSTAIN,
        .choice_count = choices ? choices : 1,
        .evidence = (const memrt_evidence *)memory->evidence.data,
        .evidence_count = memory->evidence.size / sizeof(memrt_evidence),
        .unknown_words = (const memrt_text *)memory->unknown.data,
        .unknown_count = memory->unknown.size / sizeof(memrt_text),
        .dropped_sentences = memory->evicted + memory->size - now->slots,
    };
    return MEMRT_OK;
}

memrt_status memrt_memory_ask(memrt_memory *memory, memrt_text question, size_t top, size_t evidence,
                              memrt_answer *answer) {
    if (!memory || !answer || !top || (!question.data && question.size)) return MEMRT_BAD_ARGUMENT;
    memrt_status status = memrt_pose(memory, question);
    return status ? status : memrt_conclude(memory, top, evidence, answer);
}
