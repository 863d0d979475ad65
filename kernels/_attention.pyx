# cython: language_level=3, boundscheck=False, wraparound=False, auto_pickle=False, embedsignature=True
"""`memrt.attention` and `memrt.Slots`: checks arrays, and hands them to memrt.h."""

cimport numpy as cnp
from libc.float cimport FLT_MAX
from libc.math cimport fabs
from libc.stddef cimport ptrdiff_t
from libc.stdint cimport int64_t

import os

import numpy as np

from memrt.errors import BackendError, InputError, InputTypeError

cnp.import_array()

cdef extern from "Python.h":
    Py_ssize_t PyNumber_AsSsize_t(object number, void *overflow_error) except? -1

cdef extern from "memrt.h" nogil:
    ctypedef enum memrt_status:
        MEMRT_OK, MEMRT_NO_MEMORY, MEMRT_BAD_ISA
    ctypedef enum memrt_dtype:
        MEMRT_FLOAT32, MEMRT_FLOAT16, MEMRT_INT8
    ctypedef struct memrt_rows:
        const float *data
        size_t width
        ptrdiff_t row_stride, query_stride
    ctypedef struct memrt_attention_call:
        const float *query
        size_t queries, slots
        memrt_rows keys, values
        const int64_t *lengths
        float scale
        float *out
        float *weights
        size_t threads
    ctypedef struct memrt_slots:
        pass
    const char *memrt_status_text(memrt_status status)
    const char *memrt_isa()
    const char *memrt_isa_available(size_t index)
    memrt_status memrt_attention(const memrt_attention_call *call)
    memrt_status memrt_slots_new(memrt_rows keys, memrt_rows values, size_t count, memrt_dtype dtype, memrt_slots **to)
    memrt_status memrt_slots_attend(const memrt_slots *slots, const float *query, size_t queries, float scale,
                                    float *out, size_t threads)
    size_t memrt_slots_bytes(const memrt_slots *slots)
    void memrt_slots_free(memrt_slots *slots)

cdef extern from "task.h" nogil:
    memrt_status memrt_roofline(const float *data, size_t count, size_t streams, size_t ahead, size_t threads)

cdef enum:
    TINY_CALL = 100000  # multiply-adds: a few microseconds, less than winning the GIL back can take

cdef dict DTYPES = {"float32": MEMRT_FLOAT32, "float16": MEMRT_FLOAT16, "int8": MEMRT_INT8}

include "arrays.pxi"


cdef inline int check(memrt_status status) except -1:
    if status == MEMRT_OK:
        return 0
    if status == MEMRT_BAD_ISA:
        raise BackendError(f"MEMRT_ISA={os.environ.get('MEMRT_ISA')} cannot run on this CPU: "
                           f"unset it, or choose from {', '.join(available_isas())}")
    raise (MemoryError if status == MEMRT_NO_MEMORY else InputError)(memrt_status_text(status).decode())


def available_isas():
    """The instruction sets that this CPU can run, best first."""
    names = []
    while memrt_isa_available(len(names)):
        names.append(memrt_isa_available(len(names)).decode())
    return names


def isa():
    """The instruction set in use."""
    check(MEMRT_OK if memrt_isa() else MEMRT_BAD_ISA)
    return memrt_isa().decode()


def only_read(cnp.ndarray data not None, size_t streams, size_t ahead, threads):
    """Reads `data` and does nothing else, to measure the machine's limit."""
    cdef cnp.ndarray floats = as_floats(data, "data", True)
    check(memrt_roofline(<const float *>floats.data, cnp.PyArray_SIZE(floats), streams, ahead, as_threads(threads)))


def only_multiply(size_t count, threads):
    """Does `count` multiply-adds in registers, to measure the machine's limit."""
    check(memrt_roofline(NULL, count, 0, 0, as_threads(threads)))


cdef inline float as_scale(scale) except? -1:
    cdef double number
    try:
        number = scale
    except (TypeError, ValueError, OverflowError):
        raise InputTypeError(f"scale must be one real number, not {type(scale).__name__}") from None
    if not fabs(number) <= FLT_MAX:
        raise InputError(f"scale must be finite in float32, not {number}")
    return <float>number


cdef inline size_t as_threads(threads) except 0:
    cdef Py_ssize_t count
    try:
        count = PyNumber_AsSsize_t(threads, NULL)  # which clips a huge one
    except TypeError:
        raise InputTypeError(f"threads must be an integer, not {type(threads).__name__}") from None
    if count < 1:
        raise InputError(f"threads must be at least 1, not {threads}")
    return min(count, 65536)


cdef inline bint is_tiny(double queries, double slots, double widths) noexcept:
    return queries * (slots + 1) * (widths + 1) < TINY_CALL


def attention(query, keys, values, lengths=None, *, scale=1.0, return_weights=False, out=None, threads=1):
    """softmax(scale * keys . query) applied to the values, in float32. An empty memory gives zeros.

    With a memory for each query:  query [B, d], keys [B, N, d], values [B, N, e]  ->  [B, e]
    With one memory for them all:  query [B, d], keys [N, d],    values [N, e]     ->  [B, e]

    Query b reads only its first `lengths[b]` slots. With `return_weights`, the result is a pair whose second item
    holds the weights [B, N]. `out` receives the result, and `threads` is the most to use.
    """
    cdef cnp.ndarray q = as_floats(query, "query", True)
    cdef cnp.ndarray k = as_floats(keys, "keys", False)
    cdef cnp.ndarray v = k if values is keys else as_floats(values, "values", False)
    cdef int rank = k.ndim
    if not (q.ndim == 2 and 2 <= rank <= 3 and v.ndim == rank and q.shape[1] == k.shape[rank - 1]
            and k.shape[rank - 2] == v.shape[rank - 2] and (rank == 2 or k.shape[0] == v.shape[0] == q.shape[0])):
        raise InputError(f"query {shape_of(q)}, keys {shape_of(k)} and values {shape_of(v)} do not fit together: give "
                         "[B, d] with [B, N, d] and [B, N, e], or [B, d] with [N, d] and [N, e]")

    cdef memrt_attention_call call
    call.query, call.queries, call.slots = <const float *>q.data, q.shape[0], k.shape[rank - 2]
    call.keys, call.values = rows_of(k), rows_of(v)
    call.scale, call.threads = as_scale(scale), as_threads(threads)
    cdef cnp.ndarray counts = None if lengths is None else as_lengths(lengths, call.queries, call.slots)
    cdef cnp.ndarray result = as_output(out, call.queries, call.values.width)
    cdef cnp.ndarray weights = new_floats(call.queries, call.slots) if return_weights else None
    if out is not None:
        check_apart(result, q, "query")
        check_apart(result, k, "keys")
        check_apart(result, v, "values")
        check_apart(result, counts, "lengths")
    call.lengths = NULL if counts is None else <int64_t *>counts.data
    call.out = <float *>result.data
    call.weights = NULL if weights is None else <float *>weights.data

    cdef memrt_status status
    if is_tiny(call.queries, call.slots, call.keys.width + call.values.width):
        status = memrt_attention(&call)
    else:
        with nogil:
            status = memrt_attention(&call)
    check(status)
    return result if weights is None else (result, weights)


cdef class Slots:
    """One memory, keys [N, d] and values [N, e], copied and packed once as "float32", "float16" or "int8".

    It never changes afterwards, so threads may share it. docs/attention.md gives each type's error bound.
    """

    cdef memrt_slots *packed
    cdef size_t count
    cdef readonly size_t key_width, value_width
    cdef readonly str dtype

    def __cinit__(self, keys, values, dtype="float32"):
        self.dtype = dtype_name(dtype)
        cdef memrt_dtype code = DTYPES[self.dtype]
        cdef cnp.ndarray k = as_floats(keys, "keys", False)
        cdef cnp.ndarray v = k if values is keys else as_floats(values, "values", False)
        if not (k.ndim == v.ndim == 2 and k.shape[0] == v.shape[0]):
            raise InputError(f"keys {shape_of(k)} and values {shape_of(v)} do not fit together: give [N, d] and [N, e]")
        self.count, self.key_width, self.value_width = k.shape[0], k.shape[1], v.shape[1]
        cdef memrt_rows key_rows = rows_of(k), value_rows = rows_of(v)
        cdef memrt_status status
        with nogil:
            status = memrt_slots_new(key_rows, value_rows, self.count, code, &self.packed)
        check(status)

    def __dealloc__(self):
        memrt_slots_free(self.packed)

    def __len__(self):
        return self.count

    def __repr__(self):
        return f"<Slots: {self.count} x ({self.key_width}, {self.value_width}) {self.dtype}>"

    @property
    def nbytes(self):
        """The size of the packed copy."""
        return memrt_slots_bytes(self.packed)

    def attend(self, query, scale=1.0, out=None, threads=1):
        """As `attention` on this memory: query [B, d] -> [B, e]."""
        cdef cnp.ndarray q = as_floats(query, "query", True)
        if q.ndim != 2 or <size_t>q.shape[1] != self.key_width:
            raise InputError(f"query {shape_of(q)} does not fit these keys: give [B, {self.key_width}]")
        cdef size_t queries = q.shape[0], most = as_threads(threads)
        cdef float factor = as_scale(scale)
        cdef cnp.ndarray result = as_output(out, queries, self.value_width)
        if out is not None:
            check_apart(result, q, "query")

        cdef const float *source = <const float *>q.data
        cdef float *target = <float *>result.data
        cdef memrt_status status
        if is_tiny(queries, self.count, self.key_width + self.value_width):
            status = memrt_slots_attend(self.packed, source, queries, factor, target, most)
        else:
            with nogil:
                status = memrt_slots_attend(self.packed, source, queries, factor, target, most)
        check(status)
        return result


cdef str dtype_name(dtype):
    try:
        name = np.dtype(dtype).name
    except (TypeError, ValueError):
        name = None
    if name not in DTYPES:
        raise InputError(f"slots cannot be {dtype!r}: choose from {', '.join(DTYPES)}")
    return name
