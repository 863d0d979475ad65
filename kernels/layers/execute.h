/* The executor: one fused kernel for each step of a program. The hop loop is a model's read program, unrolled. */
#ifndef MEMRT_LAYERS_EXECUTE_H
#define MEMRT_LAYERS_EXECUTE_H

#include "encoders.h"
#include "names.h"
#include "recall.h"

static void run_program(const program *steps, run *now) {
    for (const step *s = steps->steps, *end = s + steps->count; s < end; s++) {
        const operand *x = s->operands;
        switch (s->operation) {
        case COPY: copy(x, now); break;
        case ADD: elementwise(ADD, x, now); break;
        case SUB: elementwise(SUB, x, now); break;
        case MUL: elementwise(MUL, x, now); break;
        case RELU: elementwise(RELU, x, now); break;
        case SIGMOID: elementwise(SIGMOID, x, now); break;
        case TANH: elementwise(TANH, x, now); break;
        case SOFTMAX: softmax(x, now); break;
        case MATMUL:
            multiply(input_of(now, &x[1], 0), x[1].stride, now->rows, &x[2].matrix, row_of(now, x, 0), x->stride);
            break;
        case NORMALIZE: normalize(x, now); break;
        case BAG_OF_WORDS: s += bag_of_words(s, (size_t)(end - s), now) - 1; break;
        case POSITION_ENCODING: s += position_encoding(s, (size_t)(end - s), now) - 1; break;
        case CONTEXT: context(x, now); break;
        case ROLES: roles(x, now); break;
        case RESOLVE: resolve(x, now); break;
        case COMPARE: compare(x, now); break;
        case ATTEND: attend_slots(x, now); break;
        case TIMED_ATTEND: timed_attend(x, now); break;
        case PICK: pick(x, now); break;
        case FETCH: fetch(x, now); break;
        case RECALL: recall(x, now); break;
        case TALLY: tally(x, now); break;
        case POINT: point(x, now); break;
        case OPERATIONS: break;
        }
    }
}

#endif
