# cython: language_level=3, boundscheck=False, wraparound=False
"""The tokenizer."""
from libc.stdint cimport uint8_t, uint16_t, uint32_t, uint64_t
from memrt.errors import LimitError
cdef extern from "tokenizer.h":
    ctypedef struct memrt_text:
        const char *data
        size_t size
    ctypedef struct token:
        uint16_t start, size
        uint8_t shape
    size_t memrt_tokenize(memrt_text text, token *tokens, size_t room)
    size_t memrt_fold(memrt_text word, char *folded)

def split(bytes data):
    cdef token tokens[1024]
    cdef char folded[16384]
    cdef const char *p = data
    cdef size_t i, n = memrt_tokenize(memrt_text(p, len(data)), tokens, 1024)
    if n > 1024:
        raise LimitError("a sentence is too long")
    return ([folded[:memrt_fold(memrt_text(p + tokens[i].start, tokens[i].size), folded)].decode() for i in range(n)], bytes([tokens[i].shape for i in range(n)]))
