# cython: language_level=3, boundscheck=False, wraparound=False
"""Short cuts for reading and printing text in bulk.

memrt.text defines how stories are read. `Scanner` takes only *simple* text, on which none of its finer rules can
bear, and declines the rest; a property test holds the two to the same result.
"""

from cpython.mem cimport PyMem_Free, PyMem_Realloc
from cpython.unicode cimport Py_UNICODE_ISALPHA, PyUnicode_DATA, PyUnicode_DecodeASCII
from libc.stdint cimport uint64_t
from libc.string cimport memcpy, strlen

from _json import encode_basestring_ascii

cdef extern from "Python.h":
    bint PyUnicode_IS_ASCII(object text)

cdef enum:
    LONGEST = 1024  # characters; a sentence this short is within the limits on bytes and words
    SHORT_WORD = 8  # letters that fit in a uint64_t; no abbreviation is longer
    MOST_ABBREVIATIONS = 128


cdef inline bint is_digit(Py_UCS4 c) noexcept:
    return "0" <= c <= "9"


cdef inline bint is_letter(Py_UCS4 c) noexcept:
    return 97 <= (<unsigned int>c | 32) <= 122 or (c > 127 and Py_UNICODE_ISALPHA(c))


cdef inline bint is_word(Py_UCS4 c) noexcept:
    return is_letter(c) or is_digit(c)


cdef inline uint64_t packed(str text, Py_ssize_t start, Py_ssize_t end) noexcept:
    cdef uint64_t key = 0
    cdef Py_ssize_t i
    for i in range(start, end):
        key = key << 8 | (<unsigned int>text[i] | 32) & 255
    return key


cdef class Scanner:
    """A simple sentence starts with a letter, has words, commas, apostrophes, hyphens and single spaces, and ends in
    one of `.?!` after a word. Before a full stop, that word is neither one letter nor an abbreviation."""

    cdef uint64_t abbreviations[MOST_ABBREVIATIONS]
    cdef Py_ssize_t count

    def __cinit__(self, abbreviations):
        for word in abbreviations:
            if self.count == MOST_ABBREVIATIONS or len(word) > SHORT_WORD:
                raise ValueError("too many abbreviations, or too long a one")
            self.abbreviations[self.count] = packed(word, 0, len(word))
            self.count += 1

    cdef Py_ssize_t end_of(self, str text, Py_ssize_t start) noexcept:
        """Where the simple sentence at `start` ends, or 0 if there is none."""
        cdef Py_ssize_t i, k, word = start
        cdef Py_UCS4 c
        cdef uint64_t key
        if start >= len(text) or not is_letter(text[start]):
            return 0
        for i in range(start + 1, min(len(text), start + LONGEST)):
            c = text[i]
            if is_word(c):
                continue
            if c in " ,'-_":
                if c == " " and text[i - 1] == " ":
                    return 0
                word = i + 1
                continue
            if c not in ".?!" or i == word:
                return 0
            if c == "." and i - word <= SHORT_WORD:
                key = packed(text, word, i)
                if i - word == 1:
                    return 0
                for k in range(self.count):
                    if self.abbreviations[k] == key:
                        return 0
            return i + 1
        return 0

    cdef bint extend(self, list sentences, str text, Py_ssize_t start, bint questions, Py_ssize_t most) except -1:
        """Appends the sentences from `start` on if all are simple, stopping once there are more than `most`."""
        cdef Py_ssize_t end, before = len(sentences)
        while True:
            end = self.end_of(text, start)
            if not end or (text[end - 1] == "?" and not questions) or (end < len(text) and text[end] not in " \n"):
                del sentences[before:]
                return False
            sentences.append(text[start:end])
            start = end
            while start < len(text) and text[start] in " \n":
                start += 1
            if start == len(text) or len(sentences) > most:
                return True

    def split(self, str text not None, Py_ssize_t most):
        cdef list sentences = []
        return sentences if self.extend(sentences, text, 0, True, most) else None

    def statements(self, list lines not None, Py_ssize_t index, list story not None, Py_ssize_t most):
        while 0 <= index < len(lines) and len(story) <= most and self.extend(story, lines[index], 0, False, most):
            index += 1
        return index

    def numbered_statements(self, list lines not None, Py_ssize_t index, list story not None, Py_ssize_t most,
                            Py_ssize_t number, dict starts not None):
        cdef Py_ssize_t start, before
        while 0 <= index < len(lines) and len(story) <= most:
            number += 1
            start, before = after_number(lines[index], number), len(story)
            if not start or not self.extend(story, lines[index], start, False, most):
                break
            starts[number] = before
            index += 1
        return index

    def question(self, str line not None, Py_ssize_t number=0, dict starts=None):
        cdef Py_ssize_t start = after_number(line, number) if number else 0
        cdef Py_ssize_t end = self.end_of(line, start), i, first, value
        if not end or line[end - 1] != "?" or (number and not start) or len(line) > LONGEST:
            return None
        i = end + (end < len(line) and line[end] == " ")
        if i == len(line):
            return line[start:end], None, ()
        if line[i] != "\t":
            return None
        first = i = i + 1
        while i < len(line) and (is_word(line[i]) or line[i] in ", "):
            i += 1
        if i == first or not is_word(line[first]) or not is_word(line[i - 1]):
            return None
        answer, support = line[first:i], []
        if i < len(line) and (starts is None or line[i] != "\t"):
            return None
        while i < len(line):
            first = i = i + 1
            value = 0
            while i < len(line) and is_digit(line[i]) and i - first < 9:
                value = value * 10 + (<int>line[i] - 48)
                i += 1
            if i == first or (i < len(line) and line[i] != " "):
                return None
            if (found := starts.get(value)) is not None:
                support.append(found)
        return line[start:end], answer, tuple(support)


cdef Py_ssize_t after_number(str line, Py_ssize_t number) except -1:
    """Where the text starts if the line begins with this number and a space, or else 0."""
    cdef Py_ssize_t i = 0, value = 0
    while i < len(line) and is_digit(line[i]) and i < 9:
        value = value * 10 + (<int>line[i] - 48)
        i += 1
    i += i < len(line) and line[i] == "."
    return i + 1 if value == number and i < len(line) and line[i] == " " else 0


def all_short(list sentences not None):
    for sentence in sentences:
        if type(sentence) is not str or len(<str>sentence) > LONGEST:
            return False
    return True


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
