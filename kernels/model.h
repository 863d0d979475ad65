/* A model in memory: two straight programs of layers, their weights, and the words and answers. It is read-only. */
#ifndef MEMRT_MODEL_H
#define MEMRT_MODEL_H

#include "containers.h"
#include "dispatch.h"
#include "simd/common.h"
#include "tokenizer.h"

/* These match memrt/nn. */
enum { CODE = 48, TRAITS = 16, WINDOW = 6, TAPS = 6, TAPS_BEFORE = 3, MARKED_PLACES = 12 };

enum { NAME_FLOATS = 2 }; /* a name is an int64, kept in the room of two floats */
enum { BATCH_ROWS = 16 }; /* sentences written at once */
enum { MOST_OPERANDS = 9, MOST_ROLES = 16, MOST_HEADS = 16, MOST_SPAN = 32, MOST_HOPS = 256 };

/* Where a value lies. Each row starts on a whole vector, and kernels may read and write it in whole vectors. */
typedef enum {
    NOWHERE,  /* an optional input that was left out */
    SENTENCE, /* a row for each sentence that is being written */
    QUESTION, /* one row */
    SLOT,     /* a row for each sentence, kept in the memory */
    WORD,     /* a row for each word of the sentences being written, or of the question */
    SERIES,   /* `width` series of one float a slot, newest first, each followed by a vector of zeros */
    WEIGHT,
    PLACES
} location;

/* Columns in panels of MATRIX_PANEL, each panel contiguous, so that a product reads the weights in one sweep. */
enum { MATRIX_PANEL = 64 };
typedef struct matrix {
    const char *panels;
    size_t rows, columns;
    memrt_dtype type;
} matrix;

typedef struct {
    size_t rows, columns;
    memrt_dtype type;
    const unsigned char *source; /* in the plan, while that is being read */
    buffer as_table, as_matrix;  /* packed when a step first needs them */
} weight;

typedef struct {
    location place;
    size_t offset, width, stride; /* in floats, but in series for SERIES */
    weight *weight;
    const float *table; /* a weight's rows, `stride` apart */
    matrix matrix;
} operand;

typedef enum {
    COPY, ADD, SUB, MUL, RELU, SIGMOID, TANH, SOFTMAX, MATMUL, NORMALIZE,
    BAG_OF_WORDS, POSITION_ENCODING, CONTEXT,
    ROLES, RESOLVE, COMPARE,
    ATTEND, TIMED_ATTEND, PICK, FETCH,
    RECALL, TALLY, POINT,
    OPERATIONS
} operation;

typedef struct {
    operation operation;
    operand operands[MOST_OPERANDS]; /* outputs, then weights, then inputs, each in the order of the PyTorch layer */
    buffer folded;                   /* Context's word table times its taps */
} step;

typedef struct program {
    step *steps;
    size_t count;
} program;

typedef struct {
    uint64_t hash;
    uint32_t id;
} known_word;

typedef struct {
    memrt_text text; /* NULL data abstains */
    int64_t name;    /* what a story that spelled it out would call it */
} fixed_answer;

struct memrt_model {
    const memrt_kernels *kernels;
    size_t capacity; /* the newest slots that `read` sees */
    size_t span, roles;
    table words; /* of known_word */
    fixed_answer *answers;
    size_t answer_count;
    buffer answer_texts;

    weight *weights;
    size_t weight_count, packed_bytes;
    size_t widths[PLACES]; /* floats in a row of all the values in each place */
    size_t *planes;        /* the stride of each SLOT value: a block holds one plane of rows for each */
    size_t plane_count;
    size_t scratch;    /* floats that the hungriest step needs */
    size_t looks_back; /* a slot depends on this many sentences before its own */
    program write, read;

    /* What `read` leaves behind, as in memrt.nn.Reading. */
    operand scores, probabilities, names, asked, pointers, members, joins;
    operand attention[MOST_HOPS];
    size_t hops;
};

/* signatures.c: finds an operation by its name in the ONNX file. OPERATIONS if there is none. */
operation memrt_operation_named(memrt_text name);

/* signatures.c: checks that a step's kernel stays inside its operands, and packs its weights. */
memrt_status memrt_prepare_step(memrt_model *model, step *s, bool reading);

/* weights.c */
memrt_status memrt_pack_table(memrt_model *model, operand *x);
memrt_status memrt_pack_matrix(memrt_model *model, operand *x);
memrt_status memrt_fold_product(memrt_model *model, operand *left, const operand *right, buffer *product);

#endif
