/* A memory as the inputs of a model's ONNX graph, and that graph's outputs as what a read program would have left. */
#include "memory.h"

memrt_status memrt_memory_pose(memrt_memory *memory, memrt_text question, size_t *slots, size_t *story_length,
                               size_t *question_length) {
    memrt_status status = memrt_pose(memory, question);
    if (status) return status;
    const run *now = &memory->run;
    *slots = now->slots;
    *question_length = now->texts[0].count;
    *story_length = 0;
    FOR_STRETCHES(s, now) for (size_t row = s.first; row < s.first + s.count; row++)
        if (s.block->sentences[row].words > *story_length) *story_length = s.block->sentences[row].words;
    return MEMRT_OK;
}

static void encode(words text, size_t span, memrt_inputs out, size_t row) {
    size_t at = row * out.length;
    for (size_t i = 0; i < text.count; i++) {
        out.words[at + i] = text.tokens[i].id;
        out.shapes[at + i] = text.tokens[i].shape;
    }
    if (span) span_names(text.tokens, text.count, span, out.spans + at * span);
}

void memrt_memory_encode(const memrt_memory *memory, memrt_inputs story, memrt_inputs question) {
    const run *now = &memory->run;
    encode(now->texts[0], now->model->span, question, 0);
    FOR_STRETCHES(s, now) for (size_t i = 0; i < s.count; i++)
        encode(words_of(s.block, s.first + i), now->model->span, story, s.age + i);
}

/* Returns what follows the series that it took. */
static const float *take_series(run *now, const operand *x, const float *series, size_t stride) {
    for (size_t i = 0; i < x->width; i++, series += stride)
        memcpy(series_of(now, x, i), series, now->slots * sizeof(float));
    return series;
}

static void take_names(run *now, const memrt_outputs *outputs) {
    const memrt_model *model = now->model;
    size_t size = model->roles * sizeof(int64_t);
    memcpy(row_of(now, &model->asked, 0), outputs->asked, size);
    FOR_STRETCHES(s, now) for (size_t row = s.first, age = s.age; row < s.first + s.count; row++, age++) {
        memcpy(slot_of(s.block, &model->names, row), outputs->names + age * model->roles, size);
        explain_row(model, s.block, row);
    }
}

memrt_status memrt_memory_decode(memrt_memory *memory, const memrt_outputs *outputs, size_t top, size_t evidence,
                                 memrt_answer *answer) {
    const memrt_model *model = memory->model;
    run *now = &memory->run;
    if (!top || outputs->slots < now->slots) return MEMRT_BAD_ARGUMENT;
    memcpy(row_of(now, &model->scores, 0), outputs->scores, model->scores.width * sizeof(float));
    const float *attention = outputs->attention;
    for (size_t hop = 0; hop < model->hops; hop++)
        attention = take_series(now, &model->attention[hop], attention, outputs->slots);
    take_series(now, &model->pointers, outputs->pointers, outputs->slots);
    take_series(now, &model->members, outputs->members, outputs->slots);
    take_series(now, &model->joins, outputs->joins, outputs->slots);
    if (model->roles) take_names(now, outputs);
    return memrt_conclude(memory, top, evidence, answer);
}
