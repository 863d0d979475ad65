/* O and R for slots that hold names, as in memrt/nn/recall.py. */
#ifndef MEMRT_LAYERS_RECALL_H
#define MEMRT_LAYERS_RECALL_H

#include "hops.h"

/* Heads that match slots by meaning and by code. Each has a row of `control`: see memrt/nn/recall.py. */
typedef struct {
    const float *control;
    size_t heads, control_width, bias_column;
    const operand *slots;
    float *queries, *scores; /* [heads][whole vectors] and [heads][BLOCK_ROWS] */
} matcher;

INLINE matcher start_matching(run *now, const operand *x, size_t heads, size_t roles) {
    const operand *registers = &x[1], *slots = &x[2];
    size_t dim = slots->width - roles * CODE, count = registers->width / CODE, stride = whole_vectors(slots->width);
    float *queries = now->scratch, *scores = queries + heads * stride;
    matcher m = {input_of(now, x, 0), heads, x->width / heads, dim + roles * count, slots, queries, scores};
    for (size_t head = 0; head < heads; head++) {
        const float *control = m.control + head * m.control_width;
        float *query = m.queries + head * stride;
        FOR_VECTORS(c, dim) v_store(query + c, v_mul(v_load(control + c), v_broadcast(2 / sqrtf((float)dim))));
        mixture mix = {
            .weights = control + dim, .weight_stride = (ptrdiff_t)count, .sums = query + dim, .sum_stride = CODE};
        typed_weighted_sum(float_block(input_of(now, registers, 0), CODE, count, CODE), mix, roles);
        FOR_VECTORS(c, roles * CODE) v_store(query + dim + c, v_mul(v_load(query + dim + c), v_broadcast(4)));
    }
    return m;
}

INLINE void match(const matcher *m, stretch s) {
    block_scores_many(m->queries, (ptrdiff_t)whole_vectors(m->slots->width), m->heads,
                      slot_of(s.block, m->slots, s.first), (ptrdiff_t)m->slots->stride, s.count, m->slots->width,
                      m->scores);
}

/* A head's bias, and whatever follows it in its control. */
INLINE const float *steering(const matcher *m, size_t head) {
    return m->control + head * m->control_width + m->bias_column;
}

INLINE vec matched(const matcher *m, size_t head, size_t i) {
    return v_add(v_load(m->scores + head * BLOCK_ROWS + i), v_broadcast(4 * steering(m, head)[0] - 2));
}

/* Adds the cues from the hop before: each head's attention, its running sum, and its attention one slot older. */
INLINE void add_cues(const run *now, const operand *before, const float *weights, float *scores) {
    for (size_t head = 0, heads = before->width; head < heads; head++) {
        const float *attention = series_of(now, before, head);
        vec here = v_broadcast(4 * weights[head]), passed = v_broadcast(4 * weights[heads + head]);
        vec next = v_broadcast(4 * weights[2 * heads + head]);
        double sum = 0;
        FOR_VECTORS(i, now->slots) {
            vec weight = v_load(attention + i);
            vec score = v_fma(next, v_load(attention + i + 1), v_fma(here, weight, v_load(scores + i)));
            v_store(scores + i, v_fma(passed, v_add(v_prefix_sum(weight), v_broadcast((float)sum)), score));
            sum += v_reduce_sum(weight);
        }
    }
}

/* Takes from each score the recency times the softplus of all up to it. Returns the logit of the null slot. */
INLINE float favour_newest(const run *now, float recency, float *scores) {
    double penalty = 0;
    FOR_VECTORS(i, now->slots) {
        vec score = v_load(scores + i);
        vec passed = v_select(inside(i, now->slots), v_mul(v_softplus(score), v_broadcast(recency)), v_zero());
        v_store(scores + i, v_sub(score, v_add(v_prefix_sum(passed), v_broadcast((float)penalty))));
        penalty += v_reduce_sum(passed);
    }
    return (float)-penalty;
}

OUTLINE void recall(const operand *x, run *now) {
    const operand *attention = &x[3], *slots = &x[6];
    size_t heads = attention->width, dim = x[0].width / heads, codes = x[1].width / heads;
    matcher m = start_matching(now, &x[4], heads, codes / CODE);
    FOR_STRETCHES(s, now) {
        match(&m, s);
        for (size_t head = 0; head < heads; head++)
            FOR_VECTORS(i, s.count) v_store(series_of(now, attention, head) + s.age + i, matched(&m, head, i));
    }
    for (size_t head = 0; head < heads; head++) {
        float *scores = series_of(now, attention, head);
        add_cues(now, &x[7], steering(&m, head) + 2, scores);
        float null = favour_newest(now, v_first_lane(v_sigmoid(v_broadcast(steering(&m, head)[1] + 1))), scores);
        row_of(now, &x[2], 0)[head] = softmax_beside(scores, now->slots, null);
        end_series(now, scores);
    }
    mix_slots(now, series_of(now, attention, 0), heads, slots, 0, dim, row_of(now, &x[0], 0));
    mix_slots(now, series_of(now, attention, 0), heads, slots, dim, codes, row_of(now, &x[1], 0));
}

typedef struct {
    uint64_t name;
    double settled; /* by its mentions so far */
} tallied;

/* Replaces how far each mention settles its name with minus how far newer mentions already have. */
INLINE bool overrule(run *now, stretch s, const operand *names, const operand *members, const operand *joins) {
    float *settles = series_of(now, members, 0) + s.age, *joining = series_of(now, joins, 0) + s.age;
    float least = negligible_weight(now) / (float)members->width;
    for (size_t i = 0; i < s.count; i++)
        for (size_t role = 0, at = i; role < members->width; role++, at += now->series_stride) {
            int64_t name = settles[at] > least ? name_at(slot_of(s.block, names, s.first + i), role) : 0;
            if (name <= 0) { /* a mention that settles nothing cannot join either */
                settles[at] = joining[at] = 0;
                continue;
            }
            tallied *entry = table_find_or_insert(&now->names, (uint64_t)name);
            if (!entry) return false;
            double earlier = entry->settled;
            entry->settled += settles[at];
            settles[at] = (float)-earlier;
        }
    return true;
}

OUTLINE void tally(const operand *x, run *now) {
    const operand *members = &x[1], *joins = &x[2];
    size_t role_count = members->width;
    matcher m = start_matching(now, &x[3], 2 * role_count, role_count);
    if ((now->out_of_memory = !memrt_table_start(&now->names, sizeof(tallied)))) return;
    FOR_STRETCHES(s, now) {
        match(&m, s);
        for (size_t role = 0; role < role_count; role++)
            FOR_VECTORS(i, s.count) {
                vec settles = matched(&m, role, i), belongs = matched(&m, role_count + role, i);
                v_store(series_of(now, joins, role) + s.age + i, v_mul(v_sigmoid(settles), v_sigmoid(belongs)));
                v_store(series_of(now, members, role) + s.age + i, v_softplus(settles));
            }
        if ((now->out_of_memory = !overrule(now, s, &x[6], members, joins))) return;
    }
    vec count = v_zero();
    for (size_t role = 0; role < role_count; role++) {
        float *belonging = series_of(now, members, role), *joining = series_of(now, joins, role);
        end_series(now, belonging), end_series(now, joining);
        FOR_VECTORS(i, now->slots) {
            v_store(belonging + i, v_mul(v_load(joining + i), v_exp_bounded(v_load(belonging + i))));
            count = v_add(count, v_load(belonging + i));
        }
    }
    *row_of(now, &x[0], 0) = v_reduce_sum(count);
}

/* The squared length of a code, at most 1: a role that hesitated between names has a shorter one. */
INLINE float sureness(const float *code) {
    vec squares = v_zero();
    UNROLL for (size_t c = 0; c < CODE; c += LANES) squares = v_fma(v_load(code + c), v_load(code + c), squares);
    return fminf(v_reduce_sum(squares), 1);
}

OUTLINE void point(const operand *x, run *now) {
    const operand *attention = &x[2], *slots = &x[3];
    size_t role_count = x[0].width, heads = attention->width;
    if (now->slots) {
        mixture mix = {.weights = input_of(now, &x[1], 0), .weight_stride = (ptrdiff_t)heads,
                       .sums = series_of(now, &x[0], 0), .sum_stride = (ptrdiff_t)now->series_stride};
        typed_weighted_sum(float_block(series_of(now, attention, 0), (ptrdiff_t)now->series_stride, heads, now->slots),
                           mix, role_count);
    }
    float least = negligible_weight(now);
    for (size_t role = 0; role < role_count; role++) {
        float *pointers = series_of(now, &x[0], role);
        size_t column = slots->width - (role_count - role) * CODE;
        FOR_STRETCHES(s, now) for (size_t row = s.first, age = s.age; row < s.first + s.count; row++, age++) {
            bool named = pointers[age] > least && name_at(slot_of(s.block, &x[4], row), role) > 0;
            pointers[age] = named ? pointers[age] * sureness(slot_of(s.block, slots, row) + column) : 0;
        }
        end_series(now, pointers);
    }
}

#endif
