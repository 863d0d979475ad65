# The C interface, and its statuses as exceptions.

cdef extern from "Python.h":
    bint PyUnicode_IS_ASCII(object text)
    PyThreadState *PyEval_SaveThread()
    void PyEval_RestoreThread(PyThreadState *state)

cdef extern from "memrt.h" nogil:
    enum: MEMRT_MAX_BYTES, MEMRT_MAX_WORDS, MEMRT_MAX_SENTENCES
    ctypedef enum memrt_status:
        MEMRT_OK, MEMRT_NO_MEMORY, MEMRT_BAD_PLAN, MEMRT_BAD_ISA, MEMRT_TOO_LONG, MEMRT_FULL, MEMRT_NO_SUCH_KEY
    ctypedef struct memrt_model
    ctypedef struct memrt_memory
    ctypedef struct memrt_text:
        const char *data
        size_t size
    ctypedef struct memrt_sentence:
        uint64_t key
        memrt_text text
    ctypedef struct memrt_choice:
        memrt_text text
        float probability
    ctypedef struct memrt_evidence:
        memrt_sentence sentence
        float weight
        uint32_t hop
    ctypedef struct memrt_answer:
        const memrt_choice *choices
        const memrt_evidence *evidence
        const memrt_text *unknown_words
        size_t choice_count, evidence_count, unknown_count, dropped_sentences
    ctypedef struct memrt_inputs:
        int64_t *words
        int64_t *shapes
        int64_t *spans
        size_t length
    ctypedef struct memrt_outputs:
        const float *scores
        const float *attention
        const int64_t *names
        const int64_t *asked
        const float *pointers
        const float *members
        const float *joins
        size_t slots

    const char *memrt_status_text(memrt_status status)
    const char *memrt_isa()
    memrt_status memrt_model_new(const void *plan, size_t size, memrt_model **model)
    void memrt_model_free(memrt_model *model)
    memrt_status memrt_memory_new(const memrt_model *model, size_t capacity, memrt_memory **memory)
    void memrt_memory_free(memrt_memory *memory)
    memrt_status memrt_memory_extend(memrt_memory *, const memrt_text *texts, const memrt_text *originals, size_t count)
    memrt_status memrt_memory_forget(memrt_memory *memory, uint64_t key)
    void memrt_memory_reset(memrt_memory *memory, uint64_t next_key)
    uint64_t memrt_memory_next_key(const memrt_memory *memory)
    memrt_status memrt_memory_skip_to(memrt_memory *memory, uint64_t next_key)
    size_t memrt_memory_size(const memrt_memory *memory)
    memrt_status memrt_memory_find(const memrt_memory *memory, uint64_t key, memrt_sentence *found)
    memrt_status memrt_memory_ask(memrt_memory *, memrt_text question, size_t top, size_t evidence, memrt_answer *)
    memrt_status memrt_memory_pose(memrt_memory *, memrt_text question, size_t *slots, size_t *story, size_t *asked)
    void memrt_memory_encode(const memrt_memory *memory, memrt_inputs story, memrt_inputs question)
    memrt_status memrt_memory_decode(memrt_memory *, const memrt_outputs *, size_t top, size_t evidence, memrt_answer *)

cdef extern from "tokenizer.h" nogil:
    ctypedef struct token:
        uint16_t start, size
        uint8_t shape
    size_t memrt_tokenize(memrt_text text, token *tokens, size_t room)
    size_t memrt_fold(memrt_text word, char *folded)
    void c_span_names "span_names"(const token *tokens, size_t count, size_t span, int64_t *names)


cdef int fail(memrt_status status) except -1:
    message = memrt_status_text(status).decode()
    if status == MEMRT_NO_MEMORY:
        raise MemoryError
    if status == MEMRT_BAD_PLAN:
        raise errors.ModelError(message)
    if status == MEMRT_BAD_ISA:
        raise errors.BackendError(f"{message}: unset it")
    if status == MEMRT_TOO_LONG:
        raise errors.LimitError(
            f"a sentence is over the limit of {limits.SENTENCE_WORDS:,} words or {limits.SENTENCE_BYTES:,} bytes; "
            "break it up"
        )
    if status == MEMRT_FULL:
        raise errors.LimitError(f"a story or memory is over the limit of {limits.STORY_SENTENCES:,} sentences")
    raise errors.InputError(message)


cdef inline int check(memrt_status status) except -1:
    return fail(status) if status else 0


def isa():
    """The instruction set in use, or None if MEMRT_ISA names one that this CPU lacks."""
    return memrt_isa().decode() if memrt_isa() else None
