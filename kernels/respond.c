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
    uint64_t name;
    float probability;  /* that it alone is the answer */
    float membership;   /* that it belongs to the list */
    float strongest;    /* of its mentions, which is the one to quote */
    position mentioned;
    size_t joined_age;  /* 1 more than that of the oldest slot where it joins the list */
    memrt_text spelling;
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

/* Words `first` to `last` of a sentence. They come from its original if that splits into as many words. */
static memrt_text quote(position at, size_t first, size_t last) {
    token unfolded[MEMRT_MAX_WORDS];
    words text = words_of(at.block, at.row);
    memrt_text source = text_of(at.block, at.row), original = original_of(at.block, at.row).text;
    if (original.data != source.data && memrt_tokenize(original, unfolded, MEMRT_MAX_WORDS) == text.count)
        source = original, text.tokens = unfolded;
    size_t start = text.tokens[first].start;
    return (memrt_text){source.data + start, (size_t)text.tokens[last].start + text.tokens[last].size - start};
}

/* Finds a name's words in the sentence of its mention or, for a pronoun, in one of those before. */
static memrt_text spell(const memrt_model *model, const named *entry) {
    position at = entry->mentioned;
    for (size_t back = 0; at.block && back <= model->looks_back; back++) {
        words text = words_of(at.block, at.row);
        for (size_t first = 0; first < text.count; first++) {
            uint64_t hash = 0;
            for (size_t last = first; last < min_size(first + model->span, text.count); last++)
                if ((uint64_t)span_name(hash = span_extend(hash, text.tokens[last].hash)) == entry->name)
                    return quote(at, first, last);
        }
        if (++at.row == at.block->end && (at.block = at.block->older)) at.row = at.block->first;
    }
    return (memrt_text){"", 0};
}

/* The order of a list: by when each name first joined it, and then by place in the sentence. */
static int joined_earlier(const void *left, const void *right) {
    const named *a = left, *b = right;
    if (a->joined_age != b->joined_age) return a->joined_age > b->joined_age ? -1 : 1;
    uint64_t a_key = original_of(a->mentioned.block, a->mentioned.row).key;
    uint64_t b_key = original_of(b->mentioned.block, b->mentioned.row).key;
    if (a_key != b_key) return a_key < b_key ? -1 : 1;
    return ((uintptr_t)a->spelling.data > (uintptr_t)b->spelling.data) -
           ((uintptr_t)a->spelling.data < (uintptr_t)b->spelling.data);
}

static bool is_member(const named *entry) { return entry->membership > 0.5f; }

/* Joins the members' names. It reorders the table's entries, so it comes last. */
static bool spell_list(memrt_memory *memory, memrt_text *text) {
    named *names = (named *)memory->run.names.entries.data;
    size_t count = 0;
    for (size_t i = 0; i < memory->run.names.count; i++)
        if (is_member(&names[i])) {
            names[count] = names[i];
            names[count].spelling = spell(memory->model, &names[count]);
            count++;
        }
    qsort(names, count, sizeof *names, joined_earlier);
    memory->spellings.size = 0;
    for (size_t i = 0; i < count; i++) {
        char *out = buffer_append(&memory->spellings, names[i].spelling.size + 1);
        if (!out) return false;
        memcpy(out, names[i].spelling.data, names[i].spelling.size);
        out[names[i].spelling.size] = ',';
    }
    *text = (memrt_text){memory->spellings.data, memory->spellings.size - 1};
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
    bool listing = of_list > 1e-7f;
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

    memrt_choice *choices = buffer_append(&memory->choices, ranks.count * sizeof *choices), *list = NULL;
    if (!choices) return false;
    for (size_t i = 0; i < ranks.count; i++) {
        candidate chosen = ranks.best[i];
        choices[i].probability = chosen.probability < 1 ? chosen.probability : 1;
        if (chosen.fixed) choices[i].text = chosen.fixed->text;
        else if (chosen.name) choices[i].text = spell(model, chosen.name);
        else list = &choices[i];
    }
    return !list || spell_list(memory, &list->text);
}
