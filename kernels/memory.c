/* Adding and forgetting sentences. Each costs the same however many the memory holds. */
#include "memory.h"

#include <stdlib.h>

#define FIRST_WORD_ROOM 128
#define SLACK MOST_LANES /* floats after the last row of any place, for its last whole vector */

/* ---- Words ---- */

bool memrt_identify(const memrt_model *model, words text) {
    const table known = model->words;
    bool unknown = false;
    for (token *word = text.tokens; word < text.tokens + text.count; word++) {
        const known_word *entry = table_find(&known, word->hash);
        word->id = entry ? entry->id : UNKNOWN_ID;
        unknown |= !entry;
    }
    return unknown;
}

bool memrt_explain(const memrt_model *model, words text, const float *names) {
    bool unknown = false;
    for (size_t i = 0; i < text.count; i++) unknown |= text.tokens[i].unexplained = text.tokens[i].id == UNKNOWN_ID;
    if (!unknown || !model->roles) return unknown;
    unknown = false;
    for (size_t first = 0; first < text.count; first++) {
        uint64_t hash = 0;
        for (size_t last = first; last < min_size(first + model->span, text.count); last++) {
            int64_t name = span_name(hash = span_extend(hash, text.tokens[last].hash));
            for (size_t role = 0; role < model->roles; role++)
                if (name == name_at(names, role))
                    for (size_t i = first; i <= last; i++) text.tokens[i].unexplained = false;
        }
        unknown |= text.tokens[first].unexplained;
    }
    return unknown;
}

/* ---- Writing slots ---- */

bool memrt_make_room(memrt_memory *memory, size_t words) {
    if (words <= memory->word_room) return true;
    const memrt_model *model = memory->model;
    size_t sentences = BATCH_ROWS * model->widths[SENTENCE] + SLACK, question = model->widths[QUESTION] + SLACK;
    size_t scratch = whole_vectors(model->scratch), floats = sentences + question + scratch;
    if (!buffer_reserve(&memory->workspace, (floats + words * model->widths[WORD] + SLACK) * sizeof(float)))
        return false;
    run *now = &memory->run;
    now->base[SENTENCE] = (float *)memory->workspace.data;
    now->base[QUESTION] = now->base[SENTENCE] + sentences;
    now->scratch = now->base[QUESTION] + question;
    now->base[WORD] = now->scratch + scratch;
    memset(now->base[SENTENCE], 0, (sentences + question) * sizeof(float)); /* a stray subnormal would be slow */
    memory->word_room = words;
    return true;
}

/* Runs the write program on rows of one block, oldest first, since a slot may look back. */
static void write_rows(memrt_memory *memory, block *b, size_t first, size_t end) {
    const memrt_model *model = memory->model;
    run *now = &memory->run;
    now->block = b;
    for (; end > first; end = now->first_row) {
        size_t rows = 0, words = 0;
        while (rows < min_size(BATCH_ROWS, end - first) &&
               (words += b->sentences[end - 1 - rows].words) <= memory->word_room)
            rows++;
        now->rows = rows;
        now->first_row = end - rows;
        for (size_t r = 0; r < rows; r++) now->texts[r] = words_of(b, now->first_row + r);
        model->kernels->run_program(&model->write, now);
        for (size_t row = now->first_row; row < end; row++) explain_row(model, b, row);
    }
}

/* ---- Blocks ---- */

static void free_block(block *b) {
    if (b) memrt_buffer_free(&b->text);
    free(b);
}

static void retire_block(memrt_memory *memory, block *b) {
    if (memory->spare) free_block(b);
    else memory->spare = b;
}

/* An empty block that is not part of the memory yet, with a place kept for it. */
static block *spare_block(memrt_memory *memory) {
    if (!buffer_reserve(&memory->blocks, sizeof(block *))) return NULL;
    block *b = memory->spare;
    if (!b) {
        b = aligned_alloc(CACHE_LINE, sizeof *b + (BLOCK_ROWS * memory->model->widths[SLOT] + SLACK) * sizeof(float));
        if (!b) return NULL;
        b->text = (buffer){0};
    }
    b->older = newest_block(memory);
    b->first = b->end = BLOCK_ROWS;
    b->text.size = 0;
    b->unexplained = false;
    return memory->spare = b;
}

static void remove_block(memrt_memory *memory, size_t index) {
    block **blocks = blocks_of(memory), *b = blocks[index];
    memory->blocks.size -= sizeof b;
    memmove(blocks + index, blocks + index + 1, (block_count(memory) - index) * sizeof b);
    if (index < block_count(memory)) blocks[index]->older = b->older;
    retire_block(memory, b);
}

static void move_rows(const memrt_model *model, block *to, size_t to_row, block *from, size_t from_row, size_t count) {
    memmove(&to->sentences[to_row], &from->sentences[from_row], count * sizeof(sentence));
    for (size_t i = 0, at = 0; i < model->plane_count; at += BLOCK_ROWS * model->planes[i++]) {
        size_t stride = model->planes[i];
        memmove(to->rows + at + to_row * stride, from->rows + at + from_row * stride, count * stride * sizeof(float));
    }
}

/* Pours a block into the one before it if it fits, which keeps blocks half full on average. */
static void merge_block(memrt_memory *memory, size_t index) {
    if (index == 0 || index >= block_count(memory)) return;
    block *b = blocks_of(memory)[index], *older = b->older;
    size_t count = b->end - b->first, at = older->text.size;
    if (count > older->first || !buffer_append(&older->text, b->text.size)) return;
    memcpy(older->text.data + at, b->text.data, b->text.size);
    move_rows(memory->model, older, older->first -= count, b, b->first, count);
    for (size_t i = 0; i < count; i++) older->sentences[older->first + i].at += (uint32_t)at;
    older->unexplained |= b->unexplained;
    remove_block(memory, index);
}

/* The block and row of the oldest sentence whose key is `key` or higher. */
static bool locate(const memrt_memory *memory, uint64_t key, size_t *index, size_t *row) {
    size_t low = 0, high = block_count(memory);
    while (low < high) {
        size_t middle = (low + high) / 2;
        const block *b = blocks_of(memory)[middle];
        if (b->sentences[b->first].key < key) low = middle + 1;
        else high = middle;
    }
    if ((*index = low) == block_count(memory)) return false;
    const block *b = blocks_of(memory)[low];
    for (*row = b->end - 1; b->sentences[*row].key < key;) --*row;
    return true;
}

/* The sentence before `key` has gone: rewrites the slots that could see it. */
static void rewrite_from(memrt_memory *memory, uint64_t key) {
    size_t left = memory->model->looks_back, index, row;
    if (!left || !locate(memory, key, &index, &row)) return;
    for (size_t end = row + 1; left && index < block_count(memory); index++, end = BLOCK_ROWS) {
        block *b = blocks_of(memory)[index];
        size_t count = min_size(left, end - b->first);
        write_rows(memory, b, end - count, end);
        left -= count;
    }
}

static void evict(memrt_memory *memory) {
    for (; memory->size > memory->capacity; memory->size--, memory->evicted++) {
        block *oldest = blocks_of(memory)[0];
        if (--oldest->end == oldest->first) remove_block(memory, 0);
    }
}

static size_t stored_size(const sentence *s) {
    return (s->words * sizeof(token) + s->size + s->original_size + _Alignof(token) - 1) & ~(_Alignof(token) - 1);
}

/* Stores a sentence's text in a block that has a free row, unless it has no words. */
static bool store(memrt_memory *memory, block *b, memrt_text text, memrt_text original) {
    size_t original_size = original.data == text.data ? 0 : original.size;
    if (!buffer_reserve(&b->text, (most_words(text) + 1) * sizeof(token) + text.size + original_size)) return false;
    token *tokens = (token *)(b->text.data + b->text.size);
    size_t count = memrt_tokenize(text, tokens, most_words(text));
    if (!memrt_make_room(memory, count)) return false;
    uint64_t key = memory->next_key++;
    if (!count) return true;
    memcpy(tokens + count, text.data, text.size);
    if (original_size) memcpy((char *)(tokens + count) + text.size, original.data, original_size);
    sentence *s = &b->sentences[--b->first];
    *s = (sentence){key, (uint32_t)b->text.size, (uint32_t)original_size, (uint16_t)text.size, (uint16_t)count, 0, 0};
    s->unknown = memrt_identify(memory->model, (words){tokens, count});
    b->text.size += stored_size(s);
    memory->size++;
    return true;
}

static bool too_long(memrt_text text) {
    token tokens[MEMRT_MAX_WORDS];
    return memrt_tokenize(text, tokens, MEMRT_MAX_WORDS) == SIZE_MAX;
}

/* ---- The interface ---- */

memrt_status memrt_memory_new(const memrt_model *model, size_t capacity, memrt_memory **result) {
    if (!model || !result || capacity > MEMRT_MAX_SENTENCES) return MEMRT_BAD_ARGUMENT;
    memrt_memory *memory = calloc(1, sizeof *memory);
    if (!memory) return MEMRT_NO_MEMORY;
    memory->model = memory->run.model = model;
    memory->capacity = capacity ? capacity : SIZE_MAX;
    if (!memrt_make_room(memory, FIRST_WORD_ROOM)) return memrt_memory_free(memory), MEMRT_NO_MEMORY;
    *result = memory;
    return MEMRT_OK;
}

void memrt_memory_free(memrt_memory *m) {
    if (!m) return;
    memrt_memory_reset(m, 0);
    free_block(m->spare);
    memrt_table_free(&m->run.names);
    buffer *owned[] = {&m->blocks,  &m->workspace, &m->series,  &m->question, &m->candidates,
                       &m->choices, &m->evidence,  &m->unknown, &m->spellings};
    for (size_t i = 0; i < sizeof owned / sizeof *owned; i++) memrt_buffer_free(owned[i]);
    free(m);
}

void memrt_memory_reset(memrt_memory *memory, uint64_t next_key) {
    for (size_t i = 0; i < block_count(memory); i++) retire_block(memory, blocks_of(memory)[i]);
    memory->blocks.size = memory->size = memory->evicted = 0;
    memory->next_key = next_key;
}

memrt_status memrt_memory_extend(memrt_memory *memory, const memrt_text *texts, const memrt_text *originals,
                                 size_t count) {
    if (!memory || (count && !texts) || count > UINT64_MAX - memory->next_key) return MEMRT_BAD_ARGUMENT;
    if (memory->capacity == SIZE_MAX && count > MEMRT_MAX_SENTENCES - memory->size) return MEMRT_FULL;
    if (!originals) originals = texts;
    for (size_t i = 0; i < count; i++) {
        if ((!texts[i].data && texts[i].size) || (!originals[i].data && originals[i].size)) return MEMRT_BAD_ARGUMENT;
        if (originals[i].size > UINT16_MAX || (texts[i].size >= 2 * MEMRT_MAX_WORDS && too_long(texts[i])))
            return MEMRT_TOO_LONG;
    }
    size_t evicted = memory->evicted, done = 0;
    for (bool fits = true; fits && done < count;) {
        block *b = newest_block(memory);
        if (!(b && b->first) && !(b = spare_block(memory))) break;
        size_t end = b->first;
        while (done < count && b->first && (fits = store(memory, b, texts[done], originals[done]))) done++;
        if (b == memory->spare && b->first < end) {
            *(block **)buffer_append(&memory->blocks, sizeof b) = b;
            memory->spare = NULL;
        }
        write_rows(memory, b, b->first, end);
        evict(memory);
    }
    if (memory->evicted > evicted) rewrite_from(memory, 0);
    return done == count ? MEMRT_OK : MEMRT_NO_MEMORY;
}

memrt_status memrt_memory_add(memrt_memory *memory, memrt_text text, uint64_t *key) {
    if (!memory || (!text.data && text.size)) return MEMRT_BAD_ARGUMENT;
    token first;
    if (!memrt_tokenize(text, &first, 0)) return MEMRT_NO_WORDS;
    memrt_status status = memrt_memory_extend(memory, &text, NULL, 1);
    if (!status && key) *key = memory->next_key - 1;
    return status;
}

memrt_status memrt_memory_forget(memrt_memory *memory, uint64_t key) {
    if (!memory) return MEMRT_BAD_ARGUMENT;
    size_t index, row;
    if (!locate(memory, key, &index, &row) || blocks_of(memory)[index]->sentences[row].key != key)
        return MEMRT_NO_SUCH_KEY;
    block *b = blocks_of(memory)[index];
    size_t at = b->sentences[row].at, size = stored_size(&b->sentences[row]);
    b->text.size -= size;
    memmove(b->text.data + at, b->text.data + at + size, b->text.size - at);
    for (size_t newer = b->first; newer < row; newer++) b->sentences[newer].at -= (uint32_t)size;
    move_rows(memory->model, b, b->first + 1, b, b->first, row - b->first);
    memory->size--;
    if (++b->first == b->end) remove_block(memory, index);
    merge_block(memory, index + 1);
    merge_block(memory, index);
    rewrite_from(memory, key);
    return MEMRT_OK;
}

uint64_t memrt_memory_next_key(const memrt_memory *memory) { return memory->next_key; }

memrt_status memrt_memory_skip_to(memrt_memory *memory, uint64_t next_key) {
    if (!memory || next_key < memory->next_key) return MEMRT_BAD_ARGUMENT;
    memory->next_key = next_key;
    return MEMRT_OK;
}

size_t memrt_memory_size(const memrt_memory *memory) { return memory->size; }

memrt_status memrt_memory_find(const memrt_memory *memory, uint64_t key, memrt_sentence *found) {
    if (!memory || !found) return MEMRT_BAD_ARGUMENT;
    size_t index, row;
    if (!locate(memory, key, &index, &row)) return MEMRT_NO_SUCH_KEY;
    *found = original_of(blocks_of(memory)[index], row);
    return MEMRT_OK;
}
