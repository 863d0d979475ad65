# cython: language_level=3, boundscheck=False, wraparound=False
"""Answers as JSON, written without a dict or a float's repr. A property test holds it to `json.loads`."""

from cpython.mem cimport PyMem_Free, PyMem_Realloc
from cpython.unicode cimport PyUnicode_DATA, PyUnicode_DecodeASCII
from libc.stdint cimport uint64_t
from libc.string cimport memcpy, strlen

from _json import encode_basestring_ascii

cdef extern from "Python.h":
    bint PyUnicode_IS_ASCII(object text)


cdef class JsonWriter:
    """A growing buffer of ASCII."""

    cdef char *data
    cdef size_t size, room

    def __dealloc__(self):
        PyMem_Free(self.data)

    cdef inline int write(self, const char *data, size_t size) except -1:
        cdef void *grown
        if self.size + size > self.room:
            grown = PyMem_Realloc(self.data, 2 * (self.size + size) + 2048)
            if not grown:
                raise MemoryError
            self.data, self.room = <char *>grown, 2 * (self.size + size) + 2048
        memcpy(self.data + self.size, data, size)
        self.size += size
        return 0

    cdef inline int literal(self, const char *text) except -1:
        return self.write(text, strlen(text))

    cdef int ascii(self, str text) except -1:
        if not PyUnicode_IS_ASCII(text):
            raise ValueError("not ASCII")
        return self.write(<const char *>PyUnicode_DATA(text), len(text))

    cdef int string(self, str text) except -1:
        cdef const unsigned char *data
        cdef Py_ssize_t i
        cdef bint special = False
        if text is None:
            return self.literal("null")
        if PyUnicode_IS_ASCII(text):
            data = <const unsigned char *>PyUnicode_DATA(text)
            for i in range(len(text)):
                special |= (data[i] < 32) | (data[i] == 127) | (data[i] == c'"') | (data[i] == c"\\")
            if not special:
                self.literal('"')
                self.ascii(text)
                return self.literal('"')
        return self.ascii(encode_basestring_ascii(text))

    cdef int whole(self, uint64_t value, int least_digits) except -1:
        cdef char digits[20]
        cdef int start = 20
        while value or 20 - start < least_digits:
            start -= 1
            digits[start] = <char>(48 + value % 10)
            value //= 10
        return self.write(digits + start, 20 - start)

    cdef int share(self, double value) except -1:
        """A probability or weight, to the seven places that float32 holds."""
        if not 0 <= value < 10:
            return self.literal("null")
        cdef uint64_t units = <uint64_t>(value * 1e7 + 0.5)
        self.whole(units // 10_000_000, 1)
        self.literal(".")
        return self.whole(units % 10_000_000, 7)

    cdef str text(self):
        return PyUnicode_DecodeASCII(self.data, self.size, NULL)


def json_string(str text):
    return "null" if text is None else encode_basestring_ascii(text)


def json_answer(str question not None, answer, Py_ssize_t most_evidence, str more not None):
    cdef JsonWriter out = JsonWriter.__new__(JsonWriter)
    cdef Py_ssize_t i, k
    cdef list hop
    out.literal('{"question": ')
    out.string(question)
    out.literal(', "answer": ')
    out.string(answer.text)
    out.literal(', "probability": ')
    out.share(answer.probability)
    out.ascii(more)
    out.literal(', "unknown_words": [')
    for i, word in enumerate(answer.unknown_words):
        out.literal(", " if i else "")
        out.string(word)
    out.literal('], "dropped_sentences": ')
    out.whole(answer.dropped_sentences, 1)
    out.literal(', "evidence": [')
    for i, hop in enumerate(answer.evidence):
        out.literal(", [" if i else "[")
        for k in range(min(len(hop), most_evidence)):
            item = hop[k]
            if not isinstance(item, tuple):
                raise TypeError("evidence must be tuples")
            index, sentence, weight = <tuple>item
            out.literal(', {"index": ' if k else '{"index": ')
            out.whole(index, 1)
            out.literal(', "sentence": ')
            out.string(sentence)
            out.literal(', "weight": ')
            out.share(weight)
            out.literal("}")
        out.literal("]")
    out.literal("]}\n")
    return out.text()
