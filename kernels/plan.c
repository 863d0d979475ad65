/* Reads a plan into a model. memrt/runtime/plan.py writes it, as little-endian 32-bit numbers:
 *
 *     plan     version, capacity or 0, span, [word], [answer], [value], [weight], [step] to write, [step] to read,
 *              scores, probabilities, names, asked, pointers, members, joins, [attention]     (all operands)
 *     [x]      a count, then that many
 *     word     a size, then that many bytes; so is any text
 *     answer   1 and a text, or 0 to abstain
 *     value    place, width
 *     weight   rows, columns, memrt_dtype, then the elements
 *     step     the operation's name, [operand]
 *     operand  0 for none; 1 and a weight's index; or 2, a value's index, a column and a width
 */
#include <stdlib.h>

#include "model.h"

enum { PLAN_VERSION = 1, MOST_WIDTH = 1 << 20, MOST_TOTAL_WIDTH = 1 << 22, MOST_STEPS = 1 << 14 };
enum { MOST_KEPT_WIDTH = 1 << 16 }; /* of the places that have a row for each slot or word */

typedef struct {
    const unsigned char *at, *end;
    memrt_status status; /* the first failure. After it, reads give zeros, and so every loop ends */
    memrt_model *model;
    operand *values;
    size_t value_count;
} reader;

static bool require(reader *in, bool condition) {
    if (!condition && !in->status) in->status = MEMRT_BAD_PLAN;
    return !in->status;
}

static bool allocated(reader *in, bool success) {
    if (!success && !in->status) in->status = MEMRT_NO_MEMORY;
    return !in->status;
}

static const unsigned char *read_bytes(reader *in, uint64_t size) {
    if (!require(in, size <= (size_t)(in->end - in->at))) return NULL;
    in->at += size;
    return in->at - size;
}

static size_t read_number(reader *in, size_t most) {
    const unsigned char *b = read_bytes(in, 4);
    size_t number = b ? b[0] | (size_t)b[1] << 8 | (size_t)b[2] << 16 | (size_t)b[3] << 24 : 0;
    return require(in, number <= most) ? number : 0;
}

static memrt_text read_text(reader *in) {
    size_t size = read_number(in, UINT32_MAX);
    const char *data = (const char *)read_bytes(in, size);
    return data ? (memrt_text){data, size} : (memrt_text){"", 0};
}

/* Reads a count, and allocates that many items of zeros. Each takes at least four bytes of the plan. */
static void *read_list(reader *in, size_t most, size_t item_size, size_t *count) {
    *count = read_number(in, min_size(most, (size_t)(in->end - in->at) / 4));
    void *items = calloc(*count + 1, item_size);
    if (!allocated(in, items)) *count = 0;
    return items;
}

static void read_words(reader *in) {
    table *words = &in->model->words;
    allocated(in, memrt_table_start(words, sizeof(known_word)));
    for (size_t i = 0, count = read_number(in, UINT32_MAX - FIRST_WORD_ID); i < count; i++) {
        memrt_text spelling = read_text(in);
        if (!require(in, spelling.size <= MEMRT_MAX_BYTES)) return;
        uint64_t hash = memrt_hash(spelling);
        if (!require(in, !table_find(words, hash))) return;
        known_word *word = memrt_table_insert(words, hash);
        if (!allocated(in, word)) return;
        word->id = (uint32_t)(FIRST_WORD_ID + i);
    }
}

static void read_answers(reader *in) {
    memrt_model *model = in->model;
    model->answers = read_list(in, MOST_WIDTH, sizeof(fixed_answer), &model->answer_count);
    const char *start = (const char *)in->at;
    for (size_t i = 0; i < model->answer_count; i++)
        if (read_number(in, 1)) model->answers[i].text = read_text(in);
    size_t size = (size_t)((const char *)in->at - start);
    if (!require(in, model->answer_count) || !allocated(in, buffer_append(&model->answer_texts, size))) return;
    memcpy(model->answer_texts.data, start, size);
    for (fixed_answer *answer = model->answers; answer < model->answers + model->answer_count; answer++) {
        if (!answer->text.data) continue;
        answer->text.data = model->answer_texts.data + (answer->text.data - start);
        token words[MOST_SPAN];
        size_t count = memrt_tokenize(answer->text, words, MOST_SPAN);
        if (count && count != SIZE_MAX) answer->name = name_of_words(words, count);
    }
}

/* Gives each value its room. Words keep all their values in one row; any other value has a plane of rows. */
static void read_values(reader *in) {
    static const size_t ROWS[PLACES] = {
        [SENTENCE] = BATCH_ROWS, [QUESTION] = 1, [SLOT] = BLOCK_ROWS, [WORD] = 1, [SERIES] = 1};
    memrt_model *model = in->model;
    in->values = read_list(in, MOST_OPERANDS * MOST_STEPS, sizeof(operand), &in->value_count);
    model->planes = calloc(in->value_count + 1, sizeof(size_t));
    if (!allocated(in, model->planes)) return;
    for (operand *value = in->values; value < in->values + in->value_count; value++) {
        location where = value->place = (location)read_number(in, SERIES);
        value->width = read_number(in, MOST_WIDTH);
        value->stride = where == SERIES ? value->width : whole_vectors(value->width);
        value->offset = model->widths[where] * ROWS[where];
        model->widths[where] += value->stride;
        if (where == SLOT) model->planes[model->plane_count++] = value->stride;
        size_t most = where == SENTENCE || where == QUESTION ? MOST_TOTAL_WIDTH : MOST_KEPT_WIDTH;
        if (!require(in, where != NOWHERE && value->width && model->widths[where] <= most)) return;
    }
}

static void read_weights(reader *in) {
    memrt_model *model = in->model;
    model->weights = read_list(in, MOST_OPERANDS * MOST_STEPS, sizeof(weight), &model->weight_count);
    for (weight *w = model->weights; w < model->weights + model->weight_count; w++) {
        w->rows = read_number(in, UINT32_MAX);
        w->columns = read_number(in, MOST_WIDTH);
        w->type = (memrt_dtype)read_number(in, MEMRT_FLOAT16);
        w->source = read_bytes(in, (uint64_t)w->rows * w->columns * element_size(w->type));
        require(in, w->rows && w->columns);
    }
}

static operand read_operand(reader *in) {
    memrt_model *model = in->model;
    size_t kind = read_number(in, 2), index = kind ? read_number(in, UINT32_MAX) : 0;
    if (!kind || !require(in, index < (kind == 1 ? model->weight_count : in->value_count))) return (operand){0};
    if (kind == 1)
        return (operand){.place = WEIGHT, .width = model->weights[index].columns, .weight = &model->weights[index]};
    operand x = in->values[index];
    size_t column = read_number(in, x.width);
    x.offset += column;
    x.width = read_number(in, x.width - column);
    if (x.place == WORD) x.stride = model->widths[WORD];
    return require(in, x.width) ? x : (operand){0};
}

static void read_program(reader *in, program *p) {
    p->steps = read_list(in, MOST_STEPS, sizeof(step), &p->count);
    for (step *s = p->steps; s < p->steps + p->count && !in->status; s++) {
        s->operation = memrt_operation_named(read_text(in));
        for (size_t i = 0, count = read_number(in, MOST_OPERANDS); i < count; i++) s->operands[i] = read_operand(in);
        if (!in->status) in->status = memrt_prepare_step(in->model, s, p == &in->model->read);
    }
}

static operand read_result(reader *in, location where, size_t width) {
    operand x = read_operand(in);
    require(in, x.place == (width ? where : NOWHERE) && x.width == width);
    return x;
}

static void read_results(reader *in) {
    memrt_model *model = in->model;
    model->scores = read_operand(in);
    model->probabilities = read_result(in, QUESTION, model->scores.width);
    model->names = read_operand(in);
    size_t roles = model->roles = model->names.width / NAME_FLOATS;
    require(in, model->scores.place == QUESTION && model->scores.width >= model->answer_count + (roles > 0));
    require(in, model->names.place == (roles ? SLOT : NOWHERE) && roles <= MOST_ROLES);
    model->asked = read_result(in, QUESTION, roles * NAME_FLOATS);
    model->pointers = read_result(in, SERIES, roles);
    model->members = read_result(in, SERIES, roles);
    model->joins = read_result(in, SERIES, roles);
    model->hops = read_number(in, MOST_HOPS);
    for (size_t hop = 0; hop < model->hops; hop++)
        require(in, (model->attention[hop] = read_operand(in)).place == SERIES);
}

memrt_status memrt_model_new(const void *plan, size_t size, memrt_model **result) {
    if (!plan || !result) return MEMRT_BAD_ARGUMENT;
    if (!memrt_dispatch()) return MEMRT_BAD_ISA;
    memrt_model *model = calloc(1, sizeof *model);
    if (!model) return MEMRT_NO_MEMORY;
    model->kernels = memrt_dispatch();
    reader in = {.at = plan, .end = (const unsigned char *)plan + size, .model = model};
    require(&in, read_number(&in, UINT32_MAX) == PLAN_VERSION);
    model->capacity = read_number(&in, UINT32_MAX);
    if (!model->capacity) model->capacity = SIZE_MAX;
    model->span = read_number(&in, MOST_SPAN);
    read_words(&in);
    read_answers(&in);
    read_values(&in);
    read_weights(&in);
    read_program(&in, &model->write);
    read_program(&in, &model->read);
    read_results(&in);
    free(in.values);
    if (require(&in, in.at == in.end)) *result = model;
    else memrt_model_free(model);
    return in.status;
}

static void free_program(program *p) {
    for (size_t i = 0; i < p->count; i++) memrt_buffer_free(&p->steps[i].folded);
    free(p->steps);
}

void memrt_model_free(memrt_model *model) {
    if (!model) return;
    for (size_t i = 0; i < model->weight_count; i++) {
        memrt_buffer_free(&model->weights[i].as_table);
        memrt_buffer_free(&model->weights[i].as_matrix);
    }
    free_program(&model->write);
    free_program(&model->read);
    memrt_table_free(&model->words);
    memrt_buffer_free(&model->answer_texts);
    free(model->weights);
    free(model->planes);
    free(model->answers);
    free(model);
}
