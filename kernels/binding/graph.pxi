# A batch of questions through another runtime, which `graph` stands for: see memrt/runtime/ort.py.


cdef memrt_inputs inputs_in(list arrays, size_t row, size_t rows, size_t length, size_t span) except *:
    """Where one question's `rows` sentences go, in the arrays of words, shapes and spans."""
    cdef size_t at = row * rows * length
    return memrt_inputs(
        <int64_t *><char *><bytearray>arrays[0] + at,
        <int64_t *><char *><bytearray>arrays[1] + at,
        <int64_t *><char *><bytearray>arrays[2] + at * span,
        length,
    )


cdef list blank_inputs(size_t words, size_t span):
    return [bytearray(8 * words), bytearray(8 * words), bytearray(8 * words * span)]


cdef list ask_graph(graph, list stores, list questions, size_t top, size_t evidence):
    """`graph(story, lengths, question, shape)` takes int64 buffers, and returns its outputs as flat bytes, checked."""
    cdef size_t row, i, batch = len(questions), span = (<Store>stores[0]).traits.span
    cdef size_t slots = 1, length = 1, question_length = 1, told = 0, longest = 0, asked = 0
    cdef bytearray lengths = bytearray(8 * batch)
    cdef Store store
    for row in range(batch):
        store = stores[row]
        check(memrt_memory_pose(store.memory, store.question(questions[row]), &told, &longest, &asked))
        (<int64_t *><char *>lengths)[row] = told
        slots, length, question_length = max(slots, told), max(length, longest), max(question_length, asked)

    story, question = blank_inputs(batch * slots * length, span), blank_inputs(batch * question_length, span)
    for row in range(batch):
        memrt_memory_encode(
            (<Store>stores[row]).memory,
            inputs_in(story, row, slots, length, span),
            inputs_in(question, row, 1, question_length, span),
        )
    cdef list results = graph(story, lengths, question, (batch, slots, length, question_length)), answers = []

    cdef const char *starts[7]
    cdef size_t sizes[7]
    cdef const char *at[7]
    cdef memrt_outputs outputs
    cdef memrt_answer answer
    for i in range(7):
        starts[i], sizes[i] = NULL, 0
        if i < <size_t>len(results):
            starts[i], sizes[i] = <bytes>results[i], len(<bytes>results[i]) // batch
    for row in range(batch):
        for i in range(7):
            at[i] = starts[i] + row * sizes[i]
        outputs = memrt_outputs(
            <const float *>at[0], <const float *>at[1], <const int64_t *>at[2], <const int64_t *>at[3],
            <const float *>at[4], <const float *>at[5], <const float *>at[6], slots,
        )
        store = stores[row]
        check(memrt_memory_decode(store.memory, &outputs, top, evidence, &answer))
        answers.append(store.answer(&answer))
    return answers
