# cython: language_level=3, boundscheck=False, wraparound=False
"""The short cut for reading stories in bulk.

memrt.text defines how stories are read. `Scanner` takes only *simple* text, on which none of the finer rules can bear
and about which there is nothing to say, and leaves the rest to them. A property test holds the two to one result.
"""

from cpython.unicode cimport Py_UNICODE_ISALPHA
from libc.stdint cimport uint64_t

from memrt import limits
from memrt.text.reader import Question

cdef enum:
    LONGEST = 1024  # characters; a sentence this short is within the limits on bytes and words
    LONGEST_RECORD = 1 << 20  # characters; a longer one gains nothing, and might be decoded twice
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


cdef Py_ssize_t number_at(str line, Py_ssize_t *at) noexcept:
    """Reads up to nine digits, and moves past them. Gives -1 if there are none."""
    cdef Py_ssize_t first = at[0], value = 0
    while at[0] < min(len(line), first + 9) and is_digit(line[at[0]]):
        value = value * 10 + (<int>line[at[0]] - 48)
        at[0] += 1
    return value if at[0] > first else -1


cdef tuple columns_at(str line, Py_ssize_t i, dict starts):
    """The answer and support that follow a question, if they are simple. Only a numbered line has `starts`."""
    cdef Py_ssize_t first
    i += i < len(line) and line[i] == " "
    if i == len(line):
        return None, ()
    if line[i] != "\t" or len(line) > LONGEST:
        return None
    first = i = i + 1
    while i < len(line) and (is_word(line[i]) or line[i] in ", "):
        i += 1
    if i == first or not is_word(line[first]) or not is_word(line[i - 1]):
        return None
    if i < len(line) and (starts is None or line[i] != "\t"):
        return None
    answer, support = line[first:i], []
    while i < len(line):
        i += 1
        support.append(starts.get(number_at(line, &i)))
        if support[len(support) - 1] is None or (i < len(line) and line[i] != " "):
            return None
    return answer, tuple(support)


cpdef bint has_no_stop(str line):
    return line.isascii() and "." not in line


cdef bint is_short(object text) noexcept:
    return type(text) is str and 0 < len(<str>text) <= LONGEST


cdef bint is_trimmed(object text) noexcept:
    return is_short(text) and not (<str>text)[0].isspace() and not (<str>text)[len(<str>text) - 1].isspace()


cdef class Scanner:
    """A simple sentence starts with a letter, has words, commas, apostrophes, hyphens and single spaces, and ends in
    one of `.?!` after a word. Before a full stop, that word is no abbreviation, and in mid-line no initial."""

    cdef uint64_t abbreviations[MOST_ABBREVIATIONS]
    cdef Py_ssize_t count

    def __cinit__(self, abbreviations):
        for word in abbreviations:
            if self.count == MOST_ABBREVIATIONS or len(word) > SHORT_WORD:
                raise ValueError("too many abbreviations, or too long a one")
            self.abbreviations[self.count] = packed(word, 0, len(word))
            self.count += 1

    cdef Py_ssize_t end_of(self, str text, Py_ssize_t start) noexcept:
        """Where the simple sentence at `start` ends, -1 if it lacks only its stop, and 0 if there is none."""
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
                if i - word == 1 and i + 1 < len(text):
                    return 0
                for k in range(self.count):
                    if self.abbreviations[k] == key:
                        return 0
            return i + 1
        return -1 if word < len(text) <= start + LONGEST else 0

    cdef bint extend(self, list sentences, str text, Py_ssize_t start, bint questions, Py_ssize_t most) except -1:
        """Appends the sentences from `start` on if all are simple, stopping once there are more than `most`."""
        cdef Py_ssize_t end, before = len(sentences)
        while True:
            end = self.end_of(text, start)
            if end <= 0 or (text[end - 1] == "?" and not questions) or (end < len(text) and text[end] not in " \n"):
                del sentences[before:]
                return False
            sentences.append(text[start:end])
            start = end
            while start < len(text) and text[start] in " \n":
                start += 1
            if start == len(text) or len(sentences) > most:
                return True

    cpdef list split(self, str text):
        cdef list sentences = []
        cdef Py_ssize_t most = limits.STORY_SENTENCES
        return sentences if self.extend(sentences, text, 0, True, most) else None

    def skim_text(self, reader, list lines not None, Py_ssize_t first, bint numbered):
        cdef list story = reader.story, questions = reader.questions
        cdef dict starts = reader.starts if numbered else None
        cdef Py_ssize_t number = reader.number if numbered else 0, asked = reader.asked, stored_at = reader.stored_at
        cdef Py_ssize_t index = first, offset = reader.line + 1 - first, most = limits.STORY_SENTENCES
        cdef Py_ssize_t start, end, before, label = 0
        cdef bint punctuated = reader.paragraph.punctuated
        cdef str line
        while 0 <= index < len(lines) and len(story) <= most:
            line, start = lines[index], 0
            if numbered:
                label = number_at(line, &start)
                start += start < len(line) and line[start] == "."
                if label not in (1, number + 1) or start == len(line) or line[start] != " ":
                    break
                start += 1
            if label == 1 if numbered else line == "---":
                if len(story) > asked:
                    break
                story, starts, asked, number, punctuated = [], {} if numbered else None, 0, 0, False
                if not numbered:
                    index += 1
                    continue
            before = len(story)
            if self.extend(story, line, start, False, most):
                stored_at = offset + index
                punctuated = punctuated or numbered or "." in line
                if numbered:
                    starts[label] = before
            elif (end := self.end_of(line, start)) < 0:
                if numbered or punctuated or index + 1 == len(lines) or not has_no_stop(lines[index + 1]):
                    break
                story.append(line)
                stored_at = offset + index
            else:
                if not end or line[end - 1] != "?" or not (columns := columns_at(line, end, starts)):
                    break
                answer, support = columns
                asked, punctuated = before, punctuated or numbered
                fields = line[start:end], story, asked, offset + index, answer, answer is not None, support, None
                questions.append(tuple.__new__(Question, fields))
            number = label
            index += 1
        reader.story, reader.asked, reader.stored_at, reader.line = story, asked, stored_at, offset + index - 1
        reader.paragraph.punctuated = punctuated
        if numbered:
            reader.starts, reader.number = starts, number
        return index - first

    def skim_records(self, reader, list lines not None, Py_ssize_t first, decode):
        cdef list questions = reader.questions
        cdef Py_ssize_t index = first, offset = reader.line + 1 - first, most = limits.STORY_SENTENCES
        cdef str line
        while 0 <= index < len(lines):
            line = lines[index]
            if not 0 < len(line) <= min(most, LONGEST_RECORD) or ("\\" in line and ("\\ud" in line or "\\uD" in line)):
                break
            try:
                record, end = decode(line, 0)
            except (ValueError, RecursionError, StopIteration):
                break
            if end != len(line) or type(record) is not dict or not (fields := self.fields(record, offset + index)):
                break
            questions.append(tuple.__new__(Question, fields))
            index += 1
        reader.line = offset + index - 1
        return index - first

    cdef tuple fields(self, dict record, Py_ssize_t line):
        """Those of a Question, if the record is simple."""
        story, text, answer = record.get("story"), record.get("question"), record.get("answer")
        support, identity = record.get("support", []), record.get("id")
        if type(story) is str:
            story = self.split(story)
        if type(story) is not list or type(support) is not list or not is_trimmed(text):
            return None
        if not (answer is None or is_trimmed(answer)) or not (identity is None or type(identity) in (int, str)):
            return None
        for sentence in <list>story:
            if not is_short(sentence):
                return None
        for index in <list>support:
            if type(index) is not int or not 0 <= index < len(story):
                return None
        return text, story, len(story), line, answer, "answer" in record, tuple(<list>support), identity
