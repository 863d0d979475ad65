/* Lays weights out as the kernels read them. The plan has them row by row, little-endian, in 16 or 32 bits. */
#include "model.h"

#define MOST_PACKED_BYTES ((size_t)1 << 30) /* padding and folding make weights larger than their file */

static memrt_status allocate(memrt_model *model, buffer *bytes, size_t rows, size_t row_bytes) {
    if (rows > (MOST_PACKED_BYTES - model->packed_bytes) / row_bytes) return MEMRT_BAD_PLAN;
    model->packed_bytes += rows * row_bytes;
    size_t size = rows * row_bytes + MOST_LANES * sizeof(float); /* a last vector may start inside the last row */
    if (!buffer_append(bytes, size)) return MEMRT_NO_MEMORY;
    memset(bytes->data, 0, size);
    return MEMRT_OK;
}

static void widen(const weight *w, size_t row, float *out) {
    const unsigned char *source = w->source + row * w->columns * element_size(w->type);
    if (w->type == MEMRT_FLOAT32) memcpy(out, source, w->columns * sizeof *out);
    else
        for (size_t c = 0; c < w->columns; c++)
            out[c] = float_from_half((uint16_t)(source[2 * c] | source[2 * c + 1] << 8));
}

memrt_status memrt_pack_table(memrt_model *model, operand *x) {
    weight *w = x->weight;
    x->stride = whole_vectors(w->columns);
    if (!w->as_table.data) {
        memrt_status status = allocate(model, &w->as_table, w->rows, x->stride * sizeof(float));
        if (status) return status;
        for (size_t row = 0; row < w->rows; row++) widen(w, row, (float *)w->as_table.data + row * x->stride);
    }
    x->table = (const float *)w->as_table.data;
    return MEMRT_OK;
}

memrt_status memrt_pack_matrix(memrt_model *model, operand *x) {
    weight *w = x->weight;
    size_t size = element_size(w->type);
    if (!w->as_matrix.data) {
        memrt_status status = allocate(model, &w->as_matrix, w->rows, whole_vectors(w->columns) * size);
        if (status) return status;
        char *out = w->as_matrix.data;
        for (size_t column = 0; column < w->columns; column += MATRIX_PANEL) {
            size_t width = min_size(MATRIX_PANEL, w->columns - column);
            for (size_t row = 0; row < w->rows; row++, out += whole_vectors(width) * size)
                memcpy(out, w->source + (row * w->columns + column) * size, width * size);
        }
    }
    x->matrix = (matrix){w->as_matrix.data, w->rows, w->columns, w->type};
    return MEMRT_OK;
}

/* Makes `left` the table left x right. */
memrt_status memrt_fold_product(memrt_model *model, operand *left, const operand *right, buffer *product) {
    size_t rows = left->weight->rows, stride = whole_vectors(right->width);
    memrt_status status = allocate(model, product, rows, stride * sizeof(float));
    if (status) return status;
    for (size_t row = 0; row < rows; row += BATCH_ROWS)
        model->kernels->multiply(left->table + row * left->stride, left->stride, min_size(BATCH_ROWS, rows - row),
                                 &right->matrix, (float *)product->data + row * stride, stride);
    left->table = (const float *)product->data;
    left->stride = stride;
    return MEMRT_OK;
}
