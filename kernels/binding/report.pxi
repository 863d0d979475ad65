# Answers as JSON, written without a dict, a float's repr or the answer's own lists.

from _json import encode_basestring_ascii

cdef bint ESCAPED[128]
ESCAPED[:] = [len(encode_basestring_ascii(chr(code))) > 3 for code in range(128)]


@cython.final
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
                special |= ESCAPED[data[i]]
            if not special:
                self.literal('"')
                self.ascii(text)
                return self.literal('"')
        return self.ascii(encode_basestring_ascii(text))

    cdef inline int whole(self, uint64_t value) except -1:
        cdef char digits[20]
        cdef int start = 20
        while value or start == 20:
            start -= 1
            digits[start] = <char>(48 + value % 10)
            value //= 10
        return self.write(digits + start, 20 - start)

    cdef int share(self, double value) except -1:
        """A probability or weight, to the seven places that float32 holds."""
        if not 0 <= value < 10:
            return self.literal("null")
        cdef uint32_t units = min(<uint32_t>(value * 1e7 + 0.5), 99_999_999)
        cdef char digits[9]
        cdef int place
        for place in range(8, 1, -1):
            digits[place] = <char>(48 + units % 10)
            units //= 10
        digits[0], digits[1] = <char>(48 + units), c"."
        return self.write(digits, 9)

    cdef str text(self):
        return PyUnicode_DecodeASCII(self.data, self.size, NULL)


def json_string(str text):
    return "null" if text is None else encode_basestring_ascii(text)


def json_answer(str question not None, Answer answer not None, size_t most_evidence, str more not None):
    """One line, with the members in `more` after the probability."""
    cdef JsonWriter out = JsonWriter.__new__(JsonWriter)
    cdef size_t hop, listed, at = 0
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
    out.whole(answer.dropped_sentences)
    out.literal(', "evidence": [')
    for hop in range(answer.hops):
        out.literal(", [" if hop else "[")
        listed = 0
        while at < answer.clue_count and answer.clues[at].hop == hop:
            if listed < most_evidence:
                out.literal(', {"index": ' if listed else '{"index": ')
                out.whole(answer.clues[at].key)
                out.literal(', "sentence": ')
                out.string(<str>answer.clues[at].sentence)
                out.literal(', "weight": ')
                out.share(answer.clues[at].weight)
                out.literal("}")
            listed, at = listed + 1, at + 1
        out.literal("]")
    out.literal("]}\n")
    return out.text()
