# Answers. Their lists are built when first read, since they would cost more than a small model does.


class Evidence(namedtuple("Evidence", "index sentence weight")):
    """A sentence that a hop read: its index in the story, or its key in a live memory, and the hop's weight on it."""

    __slots__ = ()

    @property
    def key(self):
        return self.index


cdef object new_tuple = tuple.__new__

cdef struct Clue:
    uint64_t key
    PyObject *sentence
    float weight
    uint32_t hop


@cython.final
@cython.no_gc
@cython.freelist(8)
cdef class Answer:
    """A model's answer to one question. `text` is None if it abstains."""

    cdef readonly str text
    cdef readonly double probability
    cdef readonly size_t dropped_sentences
    cdef list _alternatives, _evidence, _unknown_words
    cdef Clue *clues
    cdef size_t clue_count, hops

    def __dealloc__(self):
        cdef size_t i
        for i in range(self.clue_count):
            Py_XDECREF(self.clues[i].sentence)
        PyMem_Free(self.clues)

    @property
    def alternatives(self):
        """The `top` likeliest answers as (text, probability), starting with this one."""
        return self._alternatives or [(self.text, self.probability)]

    @property
    def evidence(self):
        """For each hop, the sentences that it read most, strongest first."""
        cdef Clue clue
        cdef list hops
        if self._evidence is None:
            hops = [[] for _ in range(self.hops)]
            for clue in self.clues[: self.clue_count]:
                (<list>hops[clue.hop]).append(new_tuple(Evidence, (clue.key, <object>clue.sentence, clue.weight)))
            self._evidence = hops
        return self._evidence

    @property
    def unknown_words(self):
        """The words of the story and question that the model neither knows nor took for names, in lower case."""
        return self._unknown_words or []

    def __getstate__(self):
        return self.alternatives, self.evidence, self.unknown_words, self.dropped_sentences

    def __setstate__(self, state):
        self._alternatives, self._evidence, self._unknown_words, self.dropped_sentences = state
        self.text, self.probability = self.alternatives[0]

    def __reduce__(self):
        return Answer, (), self.__getstate__()

    def __eq__(self, other):
        return self.__getstate__() == other.__getstate__() if isinstance(other, Answer) else NotImplemented

    def __repr__(self):
        return f"Answer(text={self.text!r}, probability={self.probability:.4g})"


cdef Answer answer_from(const memrt_answer *given, size_t hops, list story):
    """Evidence quotes `story` by key. Without one, it quotes the memory."""
    cdef Answer answer = Answer.__new__(Answer)
    cdef const memrt_evidence *read
    cdef size_t i
    answer.text = decoded(given.choices[0].text)
    answer.probability = given.choices[0].probability
    answer.dropped_sentences = given.dropped_sentences
    answer.hops = hops
    if given.choice_count > 1:
        answer._alternatives = [(decoded(c.text), c.probability) for c in given.choices[: given.choice_count]]
    if given.unknown_count:
        answer._unknown_words = [decoded(given.unknown_words[i]) for i in range(given.unknown_count)]
    answer.clues = <Clue *>PyMem_Malloc(given.evidence_count * sizeof(Clue))
    if not answer.clues:
        raise MemoryError
    for i in range(given.evidence_count):
        read = &given.evidence[i]
        sentence = decoded(read.sentence.text) if story is None else story[read.sentence.key]
        Py_INCREF(sentence)
        answer.clues[i] = Clue(read.sentence.key, <PyObject *>sentence, read.weight, read.hop)
        answer.clue_count += 1
    return answer
