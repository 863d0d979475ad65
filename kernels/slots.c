/* memrt_slots: one memory, copied once into aligned rows of float32, float16 or int8.
 *
 * A narrow row carries a scale of its own, so the error of each number is relative to the largest in its row, and
 * float16 neither overflows nor runs out of small numbers. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* madvise */
#endif
#include <stdlib.h>

#include "simd/common.h"
#include "task.h"

#ifdef __linux__
#include <sys/mman.h>
#endif

#define HUGE_PAGE ((size_t)2 << 20)
#define SKIP_FROM_BYTES ((size_t)1 << 20) /* values that stay in L2 are read quicker than they are picked */
#define ROUND_FROM_SLOTS 256              /* with fewer, rounding a query costs more than it saves */

struct memrt_slots {
    attention_task task; /* all but the call's own arguments */
    size_t bytes;
    void *storage;
};

/* ---- Rounding a row ---- */

/* To the nearest float16, for x that is below 2^15 or is not finite. */
static uint16_t half_from_float(float x) {
    uint32_t sign = bits_of(x) >> 16 & 0x8000u, bits = bits_of(fabsf(x));
    uint32_t normal = (bits - (112u << 23) + 0xfffu + (bits >> 13 & 1)) >> 13;
    uint32_t subnormal = bits_of(fabsf(x) + 0.5f) - bits_of(0.5f); /* floats near 0.5 are 2^-24 apart, as these are */
    return (uint16_t)(sign | (isnan(x) ? 0x7e00u : isinf(x) ? 0x7c00u : fabsf(x) < 0x1p-14f ? subnormal : normal));
}

/* These two return the row's scale. Here it is a power of two, which costs no precision. */
static float pack_half_row(const float *row, size_t width, float largest, uint16_t *to) {
    float scale = fmaxf(float_from_bits(bits_of(largest) & 0x7f800000u), FLT_MIN), inverse = 1 / scale;
    for (size_t c = 0; c < width; c++) to[c] = half_from_float(row[c] * inverse);
    return scale;
}

static float pack_int8_row(const float *row, size_t width, float largest, bool finite, int8_t *to) {
    if (!finite) { /* the signs of its infinities under an infinite scale give the scores that float32 would */
        float scale = INFINITY;
        for (size_t c = 0; c < width; c++) {
            to[c] = (int8_t)(!isinf(row[c]) ? 0 : row[c] > 0 ? 1 : -1);
            if (isnan(row[c])) scale = NAN;
        }
        return scale;
    }
    float scale = fmaxf(largest / 127, FLT_MIN), inverse = 1 / scale;
    for (size_t c = 0; c < width; c++) to[c] = (int8_t)(row[c] * inverse + copysignf(0.5f, row[c]));
    return scale;
}

/* ---- Packing ---- */

/* Kernels read whole vectors, so each array ends in at least a cache line of zeros. */
static size_t padded(size_t bytes) { return (bytes / CACHE_LINE + 2) * CACHE_LINE; }

static size_t rows_bytes(size_t count, size_t width, memrt_dtype type) {
    return padded(count * width * element_size(type));
}

static size_t scales_bytes(size_t count, memrt_dtype type) {
    return type == MEMRT_FLOAT32 ? 0 : padded(count * sizeof(float));
}

/* Writes the rows and then their scales. Clears `all_finite` if there is an infinity or a NaN. */
static slot_rows pack_rows(memrt_rows rows, size_t count, memrt_dtype type, char *to, bool *all_finite) {
    size_t stride = rows.width * element_size(type), bytes = rows_bytes(count, rows.width, type);
    float *scales = type == MEMRT_FLOAT32 ? NULL : (float *)(to + bytes);
    memset(to + count * stride, 0, bytes - count * stride + scales_bytes(count, type));
    for (size_t r = 0; r < count; r++) {
        const float *row = rows.data + (ptrdiff_t)r * rows.row_stride;
        void *packed = to + r * stride;
        bool finite = true;
        float largest = largest_magnitude(row, rows.width, &finite);
        if (type == MEMRT_FLOAT16) scales[r] = pack_half_row(row, rows.width, largest, packed);
        else if (type == MEMRT_INT8) scales[r] = pack_int8_row(row, rows.width, largest, finite, packed);
        else memcpy(packed, row, stride);
        *all_finite &= finite;
    }
    return (slot_rows){to, rows.width, (ptrdiff_t)stride, 0, scales};
}

static void *allocate(size_t bytes) {
    if (bytes < HUGE_PAGE) return aligned_alloc(CACHE_LINE, bytes);
    void *storage = aligned_alloc(HUGE_PAGE, (bytes + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE);
#ifdef MADV_HUGEPAGE
    if (storage) madvise(storage, bytes, MADV_HUGEPAGE);
#endif
    return storage;
}

memrt_status memrt_slots_new(memrt_rows keys, memrt_rows values, size_t count, memrt_dtype dtype, memrt_slots **slots) {
    if (!slots || (unsigned)dtype > MEMRT_INT8 || (count && (!keys.data || !values.data))) return MEMRT_BAD_ARGUMENT;
    size_t most = SIZE_MAX / 32 / (count ? count : 1);
    if (keys.width >= most || values.width >= most) return MEMRT_NO_MEMORY;

    bool same = keys.data == values.data && keys.width == values.width && keys.row_stride == values.row_stride;
    size_t key_bytes = same ? 0 : rows_bytes(count, keys.width, dtype) + scales_bytes(count, dtype);
    size_t value_bytes = rows_bytes(count, values.width, dtype) + scales_bytes(count, dtype);
    memrt_slots *self = malloc(sizeof *self);
    char *storage = self ? allocate(value_bytes + key_bytes) : NULL;
    if (!storage) return free(self), MEMRT_NO_MEMORY;

    bool finite_values = true, finite_keys = true;
    attention_task task = {.slots = count, .type = dtype};
    task.values = pack_rows(values, count, dtype, storage, &finite_values);
    task.keys = same ? task.values : pack_rows(keys, count, dtype, storage + value_bytes, &finite_keys);
    task.may_skip = finite_values && value_bytes >= SKIP_FROM_BYTES; /* a NaN must show, however light its row */
    task.may_round = (same ? finite_values : finite_keys) && dtype == MEMRT_INT8 && count >= ROUND_FROM_SLOTS;
    *self = (memrt_slots){task, value_bytes + key_bytes, storage};
    *slots = self;
    return MEMRT_OK;
}

memrt_status memrt_slots_attend(const memrt_slots *slots, const float *query, size_t queries, float scale, float *out,
                                size_t threads) {
    if (!slots || (queries && (!query || !out))) return MEMRT_BAD_ARGUMENT;
    attention_task task = slots->task;
    task.query = query, task.queries = queries, task.scale = scale, task.out = out;
    return memrt_run_task(&task, threads);
}

size_t memrt_slots_bytes(const memrt_slots *slots) { return slots ? slots->bytes : 0; }

void memrt_slots_free(memrt_slots *slots) {
    if (slots) free(slots->storage);
    free(slots);
}
