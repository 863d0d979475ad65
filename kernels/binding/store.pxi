# One C memory and the calls on it. A store is never shared: its owner has taken it from a pool, or holds a lock.

cdef enum:
    TINY_WORK = 8192  # floats to read, about 5 microseconds: a smaller call keeps the GIL


cdef struct Traits:
    size_t capacity, hops, span
    size_t slot_width, question_work


cdef inline PyThreadState *let_others_run(size_t work) noexcept:
    return PyEval_SaveThread() if work > TINY_WORK else NULL


cdef inline void take_gil_back(PyThreadState *state) noexcept:
    if state:
        PyEval_RestoreThread(state)


@cython.final
@cython.no_gc
cdef class Store:
    cdef memrt_memory *memory
    cdef Traits traits
    cdef memrt_text *views
    cdef size_t view_room
    cdef list owner  # of the bytes behind views of text that is not ASCII
    cdef list story  # what `tell` was last given
    cdef size_t skipped  # of its first sentences, which the model could not have read

    def __dealloc__(self):
        memrt_memory_free(self.memory)
        PyMem_Free(self.views)

    cdef int extend(self, list sentences, size_t start) except -1:
        """Adds sentences[start:]. No other thread may know that list."""
        cdef size_t i, count = len(sentences) - start
        cdef void *grown
        if count > self.view_room:
            grown = PyMem_Realloc(self.views, 2 * count * sizeof(memrt_text))
            if not grown:
                raise MemoryError
            self.views, self.view_room = <memrt_text *>grown, count
        if self.owner:
            self.owner = []
        for i in range(count):
            view(<object>PyList_GET_ITEM(sentences, start + i), &self.views[i], &self.views[count + i], self.owner)
        cdef PyThreadState *state = let_others_run(count * self.traits.slot_width)
        cdef memrt_status status = memrt_memory_extend(self.memory, self.views, self.views + count, count)
        take_gil_back(state)
        return check(status)

    cdef bint continues(self, list story) noexcept:
        cdef Py_ssize_t i
        if self.story is None or not 0 <= len(story) - len(self.story) <= <Py_ssize_t>self.traits.capacity:
            return False
        for i in range(len(self.story)):
            if PyList_GET_ITEM(story, i) != PyList_GET_ITEM(self.story, i):
                return False
        return True

    cdef int tell(self, list story) except -1:
        """Makes the memory hold a story, with indices for keys. One that continues the last keeps its slots."""
        cdef size_t start
        if len(story) > <Py_ssize_t>MEMRT_MAX_SENTENCES:
            fail(MEMRT_FULL)
        if self.continues(story):
            start = len(self.story)
        else:
            start = self.skipped = len(story) - min(<size_t>len(story), self.traits.capacity)
            memrt_memory_reset(self.memory, start)
        self.story = story
        self.extend(story, start)
        if self.skipped and memrt_memory_size(self.memory) < self.traits.capacity:  # some had no words
            self.skipped = 0
            memrt_memory_reset(self.memory, 0)
            self.extend(story, 0)
        return 0

    cdef memrt_text question(self, text) except *:
        cdef memrt_text folded, original
        if self.owner:
            self.owner = []
        view(text, &folded, &original, self.owner)
        return folded

    cdef Answer ask(self, question, size_t top, size_t evidence):
        cdef memrt_text text = self.question(question)
        cdef memrt_answer answer
        cdef size_t slots = min(memrt_memory_size(self.memory), self.traits.capacity)
        cdef PyThreadState *state = let_others_run(self.traits.question_work + slots * self.traits.slot_width)
        cdef memrt_status status = memrt_memory_ask(self.memory, text, top, evidence, &answer)
        take_gil_back(state)
        check(status)
        return self.answer(&answer)

    cdef Answer answer(self, memrt_answer *given):
        given.dropped_sentences += self.skipped
        return answer_from(given, self.traits.hops, self.story)
