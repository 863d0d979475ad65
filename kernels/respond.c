/* R, the response stage: from probabilities to the likeliest answers, each in the story's own spelling.
 *
 * An answer is one of the model's fixed answers, a name from the story, or a list of names. Where two of those come
 * to the same words, their probabilities add up. */
#include <stdlib.h>

#include "memory.h"

typedef struct {
    const block *block;
    size_t row;
} position;

typedef struct {
    memrt_text text;
    bool shouted; /* known words in a sentence of capitals, which say nothing of their spelling */
} quotation;

typedef struct {
    uint64_t name;
    float probability;  /* that it alone is the answer */
    float membership;   /* that it belongs to the list */
    float strongest;    /* of its mentions, which is the one to quote */
    position mentioned;
    size_t joined_age;  /* 1 more than that of the oldest slot where it joins the list */
    quotation spelling;
} named;

typedef struct {
    float probability;
    const fixed_answer *fixed;
    named *name; /* neither this nor `fixed`: the list */
} candidate;

typedef struct {
    candidate *best; /* likeliest first */
    size_t count, most;
} ranking;

static inline void consider(ranking *ranks, candidate next) {
    bool full = ranks->count == ranks->most;
    if (full ? !(next.probability > ranks->best[ranks->most - 1].probability) : !(next.probability > 0)) return;
    size_t at = full ? ranks->most - 1 : ranks->count++;
    for (; at && ranks->best[at - 1].probability < next.probability; at--) ranks->best[at] = ranks->best[at - 1];
    ranks->best[at] = next;
}

/* Sums each name's weights over its mentions. */
static bool gather_names(run *now, bool listing) {
    const memrt_model *model = now->model;
    float least = negligible_weight(now);
    if (!memrt_table_start(&now->names, sizeof(named))) return false;
    for (size_t role = 0; role < model->roles; role++) {
        const float *pointers = series_of(now, &model->pointers, role),
                    *members = series_of(now, &model->members, role), *joins = series_of(now, &model->joins, role);
        FOR_STRETCHES(s, now) for (size_t i = 0, age = s.age; i < s.count; i++, age++) {
            bool joining = listing && joins[age] > 0.5f;
            float member = listing ? members[age] : 0, weight = pointers[age] + member;
            if (!(weight > least) && !joining) continue;
            int64_t name = name_at(slot_of(s.block, &model->names, s.first + i), role);
            if (!name) continue;
            named *entry = table_find_or_insert(&now->names, (uint64_t)name);
            if (!entry) return false;
            entry->probability += pointers[age];
            entry->membership += member;
            if (joining && age >= entry->joined_age) entry->joined_age = age + 1;
            if (weight > entry->strongest || !entry->mentioned.block) {
                entry->strongest = weight;
                entry->mentioned = (position){s.block, s.first + i};
            }
        }
    }
    return true;
}

static bool is_shouted(memrt_text text) {
    for (size_t i = 0; i < text.size; i++)
        if ((text.data[i] >= 'a' && text.data[i] <= 'z') || text.data[i] & 0x80) return false;
    return true;
}

/* Words `first` to `last` of a sentence. They come from its original if that splits into as many words. */
static quotation quote(position at, size_t first, size_t last) {
    token unfolded[MEMRT_MAX_WORDS];
    words text = words_of(at.block, at.row);
    memrt_text source = text_of(at.block, at.row), original = original_of(at.block, at.row).text;
    bool shouted = is_shouted(original);
    for (size_t i = first; i <= last; i++) shouted &= text.tokens[i].id != UNKNOWN_ID;
    if (original.data != source.data && memrt_tokenize(original, unfolded, MEMRT_MAX_WORDS) == text.count)
        source = original, text.tokens = unfolded;
    size_t start = text.tokens[first].start, end = (size_t)text.tokens[last].start + text.tokens[last].size;
    return (quotation){{source.data + start, end - start}, shouted};
}

/* Finds a name's words in the sentence of its mention or, for a pronoun, in the nearest one before. */
static quotation spell(const memrt_model *model, const named *entry) {
    position at = entry->mentioned;
    while (at.block) {
        words text = words_of(at.block, at.row);
        for (size_t first = 0; first < text.count; first++) {
            uint64_t hash = 0;
            for (size_t last = first; last < min_size(first + model->span, text.count); last++)
                if ((uint64_t)span_name(hash = span_extend(hash, text.tokens[last].hash)) == entry->name)
                    return quote(at, first, last);
        }
        if (++at.row == at.block->end && (at.block = at.block->older)) at.row = at.block->first;
    }
    return (quotation){{"", 0}, false};
}

/* The order of a list: by when each name first joined it, and then by place in the sentence. */
static int joined_earlier(const void *left, const void *right) {
    const named *a = left, *b = right;
    if (a->joined_age != b->joined_age) return a->joined_age > b->joined_age ? -1 : 1;
    uint64_t a_key = original_of(a->mentioned.block, a->mentioned.row).key;
    uint64_t b_key = original_of(b->mentioned.block, b->mentioned.row).key;
    if (a_key != b_key) return a_key < b_key ? -1 : 1;
    return (uintptr_t)a->spelling.text.data < (uintptr_t)b->spelling.text.data ? -1 : 1;
}

static bool write_out(buffer *spellings, quotation name) {
    char *out = buffer_append(spellings, name.text.size);
    for (size_t i = 0; out && i < name.text.size; i++) {
        char byte = name.text.data[i];
        out[i] = name.shouted && byte >= 'A' && byte <= 'Z' ? (char)(byte | 0x20) : byte;
    }
    return out;
}

static bool is_member(const named *entry) { return entry->membership > 0.5f; }

/* Joins the members' names. It sorts the table's entries, so it comes last. */
static bool write_list(memrt_memory *memory) {
    named *names = (named *)memory->run.names.entries.data;
    size_t count = 0;
    for (size_t i = 0; i < memory->run.names.count; i++)
        if (is_member(&names[i])) {
            names[i].spelling = spell(memory->model, &names[i]);
            names[count++] = names[i];
        }
    qsort(names, count, sizeof *names, joined_earlier);
    for (size_t i = 0; i < count; i++)
        if (!write_out(&memory->spellings, (quotation){{",", i > 0}, false}) ||
            !write_out(&memory->spellings, names[i].spelling))
            return false;
    return true;
}

/* The list is the names that are likelier in than out. A list of one counts as that name. */
static void consider_list(const table *names, float probability, ranking *ranks) {
    named *entries = (named *)names->entries.data, *member = NULL;
    size_t members = 0;
    for (named *entry = entries; entry < entries + names->count; entry++) {
        if (is_member(entry)) members++, member = entry;
        probability *= is_member(entry) ? fminf(entry->membership, 1) : 1 - entry->membership;
    }
    if (members == 1) member->probability += probability;
    if (members > 1) consider(ranks, (candidate){probability, NULL, NULL});
}

static bool consider_names(run *now, const float *probabilities, ranking *ranks) {
    const memrt_model *model = now->model;
    float of_list = probabilities[model->answer_count];
    bool listing = of_list > 1e-5f;
    if (!gather_names(now, listing)) return false;
    if (listing) consider_list(&now->names, of_list, ranks);
    for (size_t i = 0; i < model->answer_count; i++) {
        named *same = table_find(&now->names, (uint64_t)model->answers[i].name);
        if (same) same->probability += probabilities[i];
        else consider(ranks, (candidate){probabilities[i], &model->answers[i], NULL});
    }
    named *entries = (named *)now->names.entries.data;
    for (size_t i = 0; i < now->names.count; i++)
        consider(ranks, (candidate){entries[i].probability, NULL, &entries[i]});
    return true;
}

static bool spell_choices(memrt_memory *memory, ranking ranks) {
    buffer *spellings = &memory->spellings;
    memrt_choice *choices = buffer_append(&memory->choices, ranks.count * sizeof *choices), *list = NULL;
    if (!choices) return false;
    spellings->size = 0;
    for (size_t i = 0; i < ranks.count; i++) {
        candidate chosen = ranks.best[i];
        size_t start = spellings->size;
        if (chosen.name && !write_out(spellings, spell(memory->model, chosen.name))) return false;
        if (!chosen.name && !chosen.fixed) list = &choices[i];
        choices[i].text = chosen.fixed ? chosen.fixed->text : (memrt_text){NULL, spellings->size - start};
        choices[i].probability = chosen.probability < 1 ? chosen.probability : 1;
    }
    if (list && !write_list(memory)) return false;

    size_t at = 0; /* the spellings move no more */
    for (size_t i = 0; i < ranks.count; i++)
        if (ranks.best[i].name) choices[i].text.data = spellings->data + at, at += choices[i].text.size;
    if (list) list->text = (memrt_text){spellings->data + at, spellings->size - at};
    return true;
}

bool memrt_respond(memrt_memory *memory, size_t top) {
    const memrt_model *model = memory->model;
    run *now = &memory->run;
    const float *probabilities = row_of(now, &model->probabilities, 0);
    ranking ranks = {.most = min_size(top, model->answer_count + model->roles * now->slots + 1)};
    memory->candidates.size = 0;
    if (!(ranks.best = buffer_append(&memory->candidates, ranks.most * sizeof(candidate)))) return false;
    if (model->roles && !consider_names(now, probabilities, &ranks)) return false;
    for (size_t i = 0; !model->roles && i < model->answer_count; i++)
        consider(&ranks, (candidate){probabilities[i], &model->answers[i], NULL});

    return spell_choices(memory, ranks);
}
