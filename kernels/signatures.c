/* What each operation takes. A plan is not trusted, and the kernels check nothing: all that keeps them inside their
 * buffers is here. */
#include "model.h"

enum { IN_WRITE = 1, IN_READ = 2, IN_BOTH = 3 };

/* One letter an operand:  o  a row to write     v  a row to read, or a constant     s  slots     w  words
 *                         a  series             ?  series, or nothing               t  a table   m  a matrix */
static const struct {
    const char *name, *kinds;
    int programs;
} SIGNATURES[OPERATIONS] = {
    [COPY] = {"Copy", NULL, IN_BOTH},
    [ADD] = {"Add", "ovv", IN_BOTH},
    [SUB] = {"Sub", "ovv", IN_BOTH},
    [MUL] = {"Mul", "ovv", IN_BOTH},
    [RELU] = {"Relu", "ov", IN_BOTH},
    [SIGMOID] = {"Sigmoid", "ov", IN_BOTH},
    [TANH] = {"Tanh", "ov", IN_BOTH},
    [SOFTMAX] = {"Softmax", "ov", IN_BOTH},
    [MATMUL] = {"MatMul", "ovm", IN_BOTH},
    [NORMALIZE] = {"Normalize", "ov", IN_BOTH},
    [BAG_OF_WORDS] = {"BagOfWords", "ot", IN_BOTH},
    [POSITION_ENCODING] = {"PositionEncoding", "ot", IN_BOTH},
    [CONTEXT] = {"Context", "wotmt", IN_BOTH},
    [ROLES] = {"Roles", "oooovwvv", IN_BOTH},
    [RESOLVE] = {"Resolve", "ootvsvsv", IN_WRITE},
    [COMPARE] = {"Compare", "ovv", IN_BOTH},
    [ATTEND] = {"Attend", "oavss", IN_READ},
    [TIMED_ATTEND] = {"TimedAttend", "oattvss", IN_READ},
    [PICK] = {"Pick", "avvs?", IN_READ},
    [FETCH] = {"Fetch", "oas", IN_READ},
    [RECALL] = {"Recall", "oooavvs?", IN_READ},
    [TALLY] = {"Tally", "oaavvss", IN_READ},
    [POINT] = {"Point", "avass", IN_READ},
};

operation memrt_operation_named(memrt_text name) {
    for (operation op = 0; op < OPERATIONS; op++)
        if (strlen(SIGNATURES[op].name) == name.size && !memcmp(SIGNATURES[op].name, name.data, name.size)) return op;
    return OPERATIONS;
}

static memrt_status prepare_operand(memrt_model *model, operand *x, char kind, bool reading) {
    bool row = reading ? x->place == QUESTION : x->place == SENTENCE || x->place == SLOT, fits = false;
    switch (kind) {
    case 'v':
        if (x->place == WEIGHT && x->weight->rows == 1) {
            memrt_status status = memrt_pack_table(model, x);
            x->stride = 0;
            return status;
        }
        fits = row;
        break;
    case 'o': fits = row; break;
    case 's': fits = x->place == SLOT; break;
    case 'w': fits = x->place == WORD; break;
    case 'a': fits = reading && x->place == SERIES; break;
    case '?': fits = x->place == SERIES || x->place == NOWHERE; break;
    case 't': return x->place == WEIGHT ? memrt_pack_table(model, x) : MEMRT_BAD_PLAN;
    case 'm': return x->place == WEIGHT ? memrt_pack_matrix(model, x) : MEMRT_BAD_PLAN;
    default: fits = x->place == NOWHERE;
    }
    return fits ? MEMRT_OK : MEMRT_BAD_PLAN;
}

#define WIDTH(i) ((uint64_t)x[i].width)
#define ROWS(i) (x[i].weight->rows)

/* A head's control holds a query for the meaning, a mix of the registers for each role, a bias, and `rest`. */
static bool control_fits(const operand *x, uint64_t heads, uint64_t roles, uint64_t rest) {
    return roles && WIDTH(1) % CODE == 0 && WIDTH(2) > roles * CODE &&
           WIDTH(0) == heads * (WIDTH(2) - roles * CODE + roles * (WIDTH(1) / CODE) + 1 + rest);
}

/* Whether the widths agree as the layer's documentation says. Sets the floats of scratch that its kernel uses. */
static bool shapes_fit(const memrt_model *model, const step *s, uint64_t *scratch) {
    const operand *x = s->operands;
    size_t words = FIRST_WORD_ID + model->words.count;
    switch (s->operation) {
    case ADD: case SUB: case MUL:
        return (WIDTH(1) == WIDTH(0) || WIDTH(1) == 1) && (WIDTH(2) == WIDTH(0) || WIDTH(2) == 1);
    case COPY: case RELU: case SIGMOID: case TANH: case SOFTMAX: case NORMALIZE: return WIDTH(0) == WIDTH(1);
    case MATMUL: return WIDTH(0) == WIDTH(2) && WIDTH(1) == ROWS(2);
    case BAG_OF_WORDS: case POSITION_ENCODING: return WIDTH(0) == WIDTH(1) && ROWS(1) >= words;
    case CONTEXT:
        return WIDTH(1) == WIDTH(0) && ROWS(2) >= words && WIDTH(2) == ROWS(3) && WIDTH(3) == TAPS * WIDTH(0) &&
               WIDTH(4) == WIDTH(0) && ROWS(4) == 2 * MARKED_PLACES + 2 * SHAPES;
    case ROLES: {
        uint64_t roles = WIDTH(2);
        *scratch = 2 * roles * BLOCK_ROWS + (roles * (model->span + 2) + 1) * (MEMRT_MAX_WORDS + 2 * BLOCK_ROWS);
        return WIDTH(0) == roles * CODE && WIDTH(1) == roles * TRAITS && WIDTH(3) == roles * NAME_FLOATS &&
               WIDTH(4) == model->span && WIDTH(5) >= TRAITS && WIDTH(6) == 2 * roles * WIDTH(5) &&
               WIDTH(7) == 2 * roles;
    }
    case RESOLVE: { /* a slot is written once, so it cannot tell when a capacity hides the sentences before it */
        uint64_t roles = WIDTH(5);
        *scratch = roles * (WINDOW * TRAITS + WINDOW * roles + MOST_LANES);
        return roles <= MOST_ROLES && model->capacity == SIZE_MAX && WIDTH(0) == roles * CODE &&
               WIDTH(1) == roles * NAME_FLOATS && ROWS(2) == roles && WIDTH(2) == WINDOW * roles &&
               WIDTH(3) == WIDTH(0) && WIDTH(4) == roles * TRAITS && WIDTH(6) == WIDTH(1) && WIDTH(7) == WIDTH(4);
    }
    case COMPARE:
        *scratch = WIDTH(1) / CODE * BLOCK_ROWS;
        return WIDTH(1) % CODE == 0 && WIDTH(2) % CODE == 0 && WIDTH(0) == WIDTH(1) / CODE * (WIDTH(2) / CODE);
    case ATTEND: return WIDTH(1) == 1 && WIDTH(2) == WIDTH(3) && WIDTH(0) == WIDTH(4);
    case TIMED_ATTEND:
        return WIDTH(1) == 1 && WIDTH(4) == WIDTH(2) && WIDTH(4) == WIDTH(5) && WIDTH(0) == WIDTH(3) &&
               WIDTH(0) == WIDTH(6) && ROWS(2) >= model->capacity && ROWS(3) == ROWS(2);
    case PICK: return WIDTH(0) == 1 && WIDTH(1) == WIDTH(3) && WIDTH(2) == 3 && WIDTH(4) <= 1;
    case FETCH: return WIDTH(1) == 1 && WIDTH(0) == WIDTH(2);
    case RECALL: {
        uint64_t heads = WIDTH(3), roles = WIDTH(1) / heads / CODE;
        *scratch = heads * (whole_vectors(WIDTH(6)) + BLOCK_ROWS);
        return heads <= MOST_HEADS && control_fits(x + 4, heads, roles, 1 + 3 * WIDTH(7)) &&
               WIDTH(1) == heads * roles * CODE && WIDTH(0) + WIDTH(1) == heads * WIDTH(6) && WIDTH(2) == heads;
    }
    case TALLY: {
        uint64_t roles = WIDTH(1);
        *scratch = 2 * roles * (whole_vectors(WIDTH(5)) + BLOCK_ROWS);
        return control_fits(x + 3, 2 * roles, roles, 0) && WIDTH(0) == 1 && WIDTH(2) == roles &&
               WIDTH(6) == roles * NAME_FLOATS;
    }
    case POINT:
        return WIDTH(1) == WIDTH(0) * WIDTH(2) && WIDTH(3) >= WIDTH(0) * CODE && WIDTH(4) == WIDTH(0) * NAME_FLOATS;
    case OPERATIONS: break;
    }
    return false;
}

#define MOST_SCRATCH (1 << 24)

memrt_status memrt_prepare_step(memrt_model *model, step *s, bool reading) {
    if (s->operation == OPERATIONS || !(SIGNATURES[s->operation].programs & (reading ? IN_READ : IN_WRITE)))
        return MEMRT_BAD_PLAN;
    operand *x = s->operands;
    const char *kinds = s->operation != COPY ? SIGNATURES[s->operation].kinds : x[0].place == SERIES ? "aa" : "ov";
    for (size_t i = 0; i < MOST_OPERANDS; i++) {
        memrt_status status = prepare_operand(model, &x[i], i < strlen(kinds) ? kinds[i] : 0, reading);
        if (status) return status;
    }
    uint64_t scratch = BLOCK_ROWS;
    if (!shapes_fit(model, s, &scratch) || scratch > MOST_SCRATCH) return MEMRT_BAD_PLAN;
    if (scratch > model->scratch) model->scratch = (size_t)scratch;
    if (s->operation == RESOLVE) model->looks_back += WINDOW;
    return s->operation == CONTEXT ? memrt_fold_product(model, &x[2], &x[3], &s->folded) : MEMRT_OK;
}
