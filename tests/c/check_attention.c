/* Attention and packed slots against double precision. Every array ends at a page that may not be touched, since
 * sanitizers do not see masked loads and stores. */
#define _DEFAULT_SOURCE /* MAP_ANONYMOUS */
#include <math.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <unistd.h>

#include "check.h"
#include "memrt.h"

typedef struct {
    size_t queries, slots, key_width, value_width;
    bool shared, ragged;
    size_t threads;
} shape;

static size_t page_size(void) { return (size_t)sysconf(_SC_PAGESIZE); }
static size_t mapped_bytes(size_t count) { return (count * sizeof(float) / page_size() + 1) * page_size(); }

static float *fenced_floats(size_t count) {
    size_t bytes = mapped_bytes(count);
    char *pages = mmap(NULL, bytes + page_size(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(pages != MAP_FAILED && mprotect(pages + bytes, page_size(), PROT_NONE) == 0);
    float *floats = (float *)(pages + bytes) - count;
    for (size_t i = 0; i < count; i++) floats[i] = random_float();
    return floats;
}

static void free_fenced(const float *floats, size_t count) {
    CHECK(munmap((char *)(floats + count) - mapped_bytes(count), mapped_bytes(count) + page_size()) == 0);
}

static const float *row_of(memrt_rows rows, size_t q, size_t slot) {
    return rows.data + (ptrdiff_t)q * rows.query_stride + (ptrdiff_t)slot * rows.row_stride;
}

static void compare(const memrt_attention_call *call, double tolerance) {
    double *weights = calloc(call->slots + 1, sizeof *weights);
    CHECK(weights);
    for (size_t q = 0; q < call->queries; q++) {
        size_t length = call->lengths ? (size_t)call->lengths[q] : call->slots;
        double total = 0;
        for (size_t r = 0; r < length; r++) {
            const float *key = row_of(call->keys, q, r), *query = call->query + q * call->keys.width;
            double score = 0;
            for (size_t c = 0; c < call->keys.width; c++) score += (double)key[c] * query[c];
            total += weights[r] = exp(score * call->scale);
        }
        for (size_t r = 0; call->weights && r < call->slots; r++)
            CHECK(fabs(call->weights[q * call->slots + r] - (r < length ? weights[r] / total : 0)) <= tolerance);
        for (size_t c = 0; c < call->values.width; c++) {
            double sum = 0;
            for (size_t r = 0; r < length; r++) sum += weights[r] / total * row_of(call->values, q, r)[c];
            CHECK(fabs(call->out[q * call->values.width + c] - sum) <= tolerance);
        }
    }
    free(weights);
}

/* All numbers are within 1, so these are the documented bounds. */
static void check_packed(const memrt_attention_call *call, double float_tolerance) {
    const double steps[] = {[MEMRT_FLOAT32] = 0, [MEMRT_FLOAT16] = 0x1p-11, [MEMRT_INT8] = 1.0 / 254 + 0x1p-16};
    for (memrt_dtype type = MEMRT_FLOAT32; type <= MEMRT_INT8; type++) {
        memrt_slots *slots = NULL;
        CHECK(memrt_slots_new(call->keys, call->values, call->slots, type, &slots) == MEMRT_OK);
        for (size_t i = 0; i < call->queries * call->values.width; i++) call->out[i] = NAN;
        CHECK(memrt_slots_attend(slots, call->query, call->queries, call->scale, call->out, call->threads) == MEMRT_OK);
        compare(call, float_tolerance + steps[type] * (1 + call->scale * (double)call->keys.width));
        memrt_slots_free(slots);
    }
}

static void check_shape(shape s, float spread) {
    size_t rows = (s.shared ? 1 : s.queries) * s.slots, own_slots = s.shared ? 0 : s.slots;
    int64_t *lengths = s.ragged ? malloc(s.queries * sizeof *lengths) : NULL;
    for (size_t q = 0; lengths && q < s.queries; q++) lengths[q] = (int64_t)(s.slots - s.slots * q / s.queries);
    float *weights = fenced_floats(s.queries * s.slots);
    memrt_attention_call call = {
        .query = fenced_floats(s.queries * s.key_width),
        .queries = s.queries,
        .slots = s.slots,
        .keys = {fenced_floats(rows * s.key_width), s.key_width, s.key_width, own_slots * s.key_width},
        .values = {fenced_floats(rows * s.value_width), s.value_width, s.value_width, own_slots * s.value_width},
        .lengths = lengths,
        .scale = 3 * spread / sqrtf((float)s.key_width),
        .out = fenced_floats(s.queries * s.value_width),
        .weights = weights,
        .threads = s.threads,
    };
    double tolerance = 2e-6 * (1 + spread);
    CHECK(memrt_attention(&call) == MEMRT_OK);
    compare(&call, tolerance);
    call.weights = NULL;
    if (s.shared && !s.ragged) check_packed(&call, tolerance);

    free(lengths);
    free_fenced(weights, s.queries * s.slots);
    free_fenced(call.query, s.queries * s.key_width);
    free_fenced(call.keys.data, rows * s.key_width);
    free_fenced(call.values.data, rows * s.value_width);
    free_fenced(call.out, s.queries * s.value_width);
}

static void check_unusual_scores(void) {
    enum { QUERIES = 16, SLOTS = 200 };
    float query[QUERIES], keys[SLOTS], values[SLOTS], out[QUERIES];
    for (size_t q = 0; q < QUERIES; q++) query[q] = 1;
    for (size_t queries = 1; queries <= QUERIES; queries *= 4) {
        for (size_t r = 0; r < SLOTS; r++) keys[r] = r == 150 ? -1e30f : -INFINITY, values[r] = (float)r;
        memrt_attention_call call = {query, queries, SLOTS, {keys, 1, 1, 0}, {values, 1, 1, 0}, NULL, 1, out, NULL, 1};
        CHECK(memrt_attention(&call) == MEMRT_OK && out[queries - 1] == 150);
        keys[7] = NAN;
        CHECK(memrt_attention(&call) == MEMRT_OK && isnan(out[queries - 1]));
    }
}

static void check_refusals(void) {
    float one = 1, out = 7;
    int64_t length = 2;
    memrt_rows rows = {&one, 1, 1, 0};
    memrt_attention_call call = {&one, 1, 1, rows, rows, &length, 1, &out, NULL, 1};
    memrt_slots *slots = NULL;
    CHECK(memrt_attention(NULL) == MEMRT_BAD_ARGUMENT);
    CHECK(memrt_attention(&call) == MEMRT_BAD_ARGUMENT && out == 7);
    CHECK(memrt_slots_new(rows, rows, 1, (memrt_dtype)3, &slots) == MEMRT_BAD_ARGUMENT);
    CHECK(memrt_slots_new(rows, rows, SIZE_MAX / 2, MEMRT_INT8, &slots) == MEMRT_NO_MEMORY && !slots);
    CHECK(memrt_slots_attend(NULL, &one, 1, 1, &out, 1) == MEMRT_BAD_ARGUMENT);
}

int main(void) {
    const size_t widths[] = {1, 2, 3, 4, 5, 8, 11, 15, 16, 17, 20, 23, 28, 32, 33, 50, 64, 70, 90, 100, 128, 129};
    const size_t slots[] = {0, 1, 3, 10, 17, 63, 64, 65, 97, 272, 530}, queries[] = {1, 2, 3, 4, 7, 13, 16, 35};
    for (size_t w = 0; w < COUNT_OF(widths); w++)
        for (size_t n = 0; n < COUNT_OF(slots); n++)
            for (size_t form = 0; form < 3; form++) {
                size_t count = queries[(w + n + form) % COUNT_OF(queries)];
                size_t value_width = widths[(w + n) % COUNT_OF(widths)];
                check_shape((shape){count, slots[n], widths[w], value_width, form > 0, form != 1 && n % 2, 1}, 1);
            }

    check_shape((shape){1, 18001, 20, 64, true, false, 1}, 8);   /* value rows are skipped */
    check_shape((shape){17, 6200, 5, 7, true, false, 1}, 1);     /* sums are set aside */
    check_shape((shape){1, 48001, 64, 65, false, true, 2}, 1);   /* threads divide the slots */
    check_shape((shape){520, 400, 64, 65, true, false, 2}, 1);   /* and the queries */
    check_unusual_scores();
    check_refusals();
    return 0;
}
