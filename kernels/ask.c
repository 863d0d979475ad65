/* A question from start to end: pose it, run the read program, and gather the evidence and the unknown words. */
#include "memory.h"

memrt_status memrt_pose(memrt_memory *memory, memrt_text question) {
    const memrt_model *model = memory->model;
    run *now = &memory->run;
    memory->question.size = 0;
    if (!buffer_reserve(&memory->question,
                        most_words(question) * sizeof(token) + min_size(question.size, MEMRT_MAX_BYTES)))
        return MEMRT_NO_MEMORY;
    token *tokens = (token *)memory->question.data;
    size_t count = memrt_identify(model, question, tokens, most_words(question));
    if (count == SIZE_MAX) return MEMRT_TOO_LONG;
    if (!count) return MEMRT_NO_WORDS;
    memcpy(tokens + count, question.data, question.size);
    now->texts[0] = (words){tokens, count};
    now->rows = 1;
    now->slots = min_size(memory->size, model->capacity);
    now->block = memory->size ? ((block **)(memory->blocks.data + memory->blocks.size))[-1] : NULL;
    now->series_stride = whole_vectors(now->slots) + BLOCK_ROWS + MOST_LANES;
    now->out_of_memory = false;
    if (!memrt_make_room(memory, count) ||
        !buffer_reserve(&memory->series, model->widths[SERIES] * now->series_stride * sizeof(float)))
        return MEMRT_NO_MEMORY;
    now->base[SERIES] = (float *)memory->series.data;
    return MEMRT_OK;
}

/* ---- Evidence ---- */

typedef struct {
    float weight;
    uint32_t row;
    const block *block;
} strong_slot;

/* Keeps `best` strongest first. A tie goes to the newer slot, which came earlier. Returns the weight to beat. */
static float keep_strongest(strong_slot *best, size_t *count, size_t most, strong_slot slot) {
    size_t at = *count < most ? (*count)++ : most - 1;
    for (; at && best[at - 1].weight < slot.weight; at--) best[at] = best[at - 1];
    best[at] = slot;
    return *count < most ? 0 : best[most - 1].weight;
}

/* A slot's weight in a hop is the mean over that hop's heads. */
static bool gather_evidence(memrt_memory *memory, size_t most) {
    const run *now = &memory->run;
    const memrt_model *model = memory->model;
    memory->candidates.size = 0;
    if (!buffer_reserve(&memory->candidates, most * sizeof(strong_slot)) ||
        !buffer_reserve(&memory->evidence, model->hops * most * sizeof(memrt_evidence)))
        return false;
    strong_slot *best = (strong_slot *)memory->candidates.data;
    for (uint32_t hop = 0; hop < model->hops; hop++) {
        size_t heads = model->attention[hop].width, count = 0;
        const float *weights = series_of(now, &model->attention[hop], 0);
        float to_beat = 0;
        FOR_STRETCHES(s, now) for (size_t i = 0; i < s.count; i++) {
            float sum = weights[s.age + i];
            for (size_t head = 1; head < heads; head++) sum += weights[head * now->series_stride + s.age + i];
            if (sum > to_beat)
                to_beat = keep_strongest(best, &count, most, (strong_slot){sum, (uint32_t)(s.first + i), s.block});
        }
        memrt_evidence *out = buffer_append(&memory->evidence, count * sizeof *out);
        for (size_t i = 0; i < count; i++)
            out[i] = (memrt_evidence){original_of(best[i].block, best[i].row), best[i].weight / (float)heads, hop};
    }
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
    block **blocks = (block **)memory->blocks.data;
    size_t hidden = memory->size - now->slots;
    for (size_t i = 0; i < memory->blocks.size / sizeof *blocks; i++) { /* in the order of the story */
        const block *b = blocks[i];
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
