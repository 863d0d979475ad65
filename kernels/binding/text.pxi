# Python's strings as the C library's texts.

import re
import unicodedata

cdef object NOT_ASCII = re.compile(r"[^\x00-\x7f]+")


cpdef str normalise(str text):
    """NFKC and case folding for all but ASCII, which the tokenizer folds itself after noting the capitals."""
    if PyUnicode_IS_ASCII(text):
        return text
    folded = NOT_ASCII.sub(fold_run, unicodedata.normalize("NFKC", text))
    return unicodedata.normalize("NFKC", folded)


def fold_run(run):
    return run[0].casefold()


cdef inline str decoded(memrt_text text):
    return PyUnicode_DecodeUTF8(text.data, text.size, "replace") if text.data else None


cdef memrt_text kept(bytes data, list owner) except *:
    owner.append(data)
    return memrt_text(data, len(data))


cdef int view_unicode(text, memrt_text *folded, memrt_text *original, list owner) except -1:
    if len(text) > <Py_ssize_t>MEMRT_MAX_BYTES:
        fail(MEMRT_TOO_LONG)
    text = str(text)
    normal = normalise(text)
    folded[0] = kept(normal.encode(errors="replace"), owner)
    original[0] = folded[0] if normal == text else kept(text.encode(errors="replace"), owner)
    return 0


cdef inline int view(text, memrt_text *folded, memrt_text *original, list owner) except -1:
    """Both views last as long as `text` and `owner` do."""
    if not isinstance(text, str):
        raise errors.InputTypeError(f"a sentence or question must be a string, not {type(text).__name__}")
    if not PyUnicode_IS_ASCII(text):
        return view_unicode(text, folded, original, owner)
    folded[0] = original[0] = memrt_text(<const char *>PyUnicode_DATA(text), PyUnicode_GET_LENGTH(text))
    return 0


cdef size_t tokens_in(text, token *tokens, memrt_text *folded, list owner) except? 0:
    cdef memrt_text original
    view(text, folded, &original, owner)
    cdef size_t count = memrt_tokenize(folded[0], tokens, MEMRT_MAX_WORDS)
    if count == SIZE_MAX:
        fail(MEMRT_TOO_LONG)
    return count


def tokenize(text):
    """The folded words of one sentence, and the shape of each."""
    cdef token tokens[MEMRT_MAX_WORDS]
    cdef char word[MEMRT_MAX_BYTES]
    cdef memrt_text folded
    cdef list owner = [], words = []
    cdef size_t i, size, count = tokens_in(text, tokens, &folded, owner)
    for i in range(count):
        size = memrt_fold(memrt_text(folded.data + tokens[i].start, tokens[i].size), word)
        words.append(word[:size].decode())
    return words, bytes([tokens[i].shape for i in range(count)])


def span_names(text, uint16_t span):
    """For each word, the names of the spans of 1 to `span` words that start there, and 0 for those past the end."""
    cdef token tokens[MEMRT_MAX_WORDS]
    cdef memrt_text folded
    cdef size_t i, n, count = tokens_in(text, tokens, &folded, [])
    cdef bytearray room = bytearray(count * span * sizeof(int64_t))
    cdef int64_t *names = <int64_t *><char *>room
    c_span_names(tokens, count, span, names)
    return [[names[i * span + n] for n in range(span)] for i in range(count)]
