# The bases of memrt.Model and memrt.Memory: all that lies on the path from text to answer.

cdef enum:
    POOLED_SENTENCES = 4096  # a store that has held more is let go, and its buffers with it
    GRAPH_SENTENCES = 8192  # in one padded batch of another runtime, unless it has a single story

cdef object split_sentences


cdef list sentences_of(story):
    """A list that no other thread knows."""
    global split_sentences
    if type(story) is list:
        return (<list>story)[:]
    if isinstance(story, str):
        if split_sentences is None:
            from memrt.text import split_sentences
        return split_sentences(story)
    if isinstance(story, (bytes, bytearray, dict, set, frozenset)) or not hasattr(story, "__iter__"):
        raise errors.InputTypeError(f"a story is a list of sentences or one string, not {type(story).__name__}")
    return list(story)


cdef size_t count_of(value, str name, Py_ssize_t least) except? 0:
    if type(value) is not int and not hasattr(value, "__index__"):
        raise errors.InputTypeError(f"{name} must be a whole number, not {type(value).__name__}")
    if value < least:
        raise errors.InputError(f"{name} must be at least {least}, not {value}")
    return min(value, 1 << 31)


cdef class Engine:
    cdef memrt_model *model
    cdef Traits traits
    cdef list pool  # of idle stores. The GIL guards it
    cdef object graph  # None for the native backend
    cdef size_t batch_size

    def __init__(self, bytes plan, *, capacity, hops, span, slot_width, question_work, graph=None, batch_size=1):
        if self.model:
            raise TypeError("a model cannot be changed")
        check(memrt_model_new(<const char *>plan, len(plan), &self.model))
        self.traits = Traits(capacity or limits.STORY_SENTENCES + 1, hops, span, slot_width, question_work)
        self.pool, self.graph, self.batch_size = [], graph, batch_size

    def __dealloc__(self):
        memrt_model_free(self.model)

    cdef Store new_store(self, size_t capacity):
        cdef Store store = Store.__new__(Store)
        check(memrt_memory_new(self.model, capacity, &store.memory))
        store.traits, store.owner = self.traits, []
        return store

    cdef inline Store borrow(self):
        return self.pool.pop() if self.pool else self.new_store(0)

    cdef inline int give_back(self, Store store) except -1:
        if store.story is None or len(store.story) <= POOLED_SENTENCES:
            store.story = None
            self.pool.append(store)
        return 0

    cdef Answer ask_store(self, Store store, question, size_t top, size_t evidence):
        if self.graph is None:
            return store.ask(question, top, evidence)
        return ask_graph(self.graph, [store], [question], top, evidence)[0]

    def ask(self, story, question, *, top=None, evidence=None):
        """Answers a question about a story, which is a list of sentences or one string of text.

        The answer lists the `top` likeliest alternatives (default 1), and `evidence` sentences a hop (default 5).
        """
        cdef size_t choices = 1 if top is None else count_of(top, "top", 1)
        cdef size_t clues = 5 if evidence is None else count_of(evidence, "evidence", 0)
        cdef Store store = self.borrow()
        store.tell(sentences_of(story))
        answer = self.ask_store(store, question, choices, clues)
        self.give_back(store)
        return answer

    def _frees_gil(self, pair):
        """Whether a question like this one is long enough for threads to gain."""
        story = pair[0] if isinstance(pair, (tuple, list)) and pair else None
        cdef size_t slots = len(story) if isinstance(story, (tuple, list)) else 0
        return self.traits.question_work + min(slots, self.traits.capacity) * self.traits.slot_width > TINY_WORK

    def _ask_many(self, pairs, top, evidence):
        cdef size_t choices = count_of(top, "top", 1), clues = count_of(evidence, "evidence", 0), longest = 0, waiting
        cdef list stores = [self.borrow()], questions = [], answers = [], sentences = None
        cdef Store store = stores[0]
        last = None
        for pair in pairs:
            if not isinstance(pair, (tuple, list)) or len(pair) != 2:
                raise errors.InputTypeError("ask_many takes (story, question) pairs")
            story, question = pair
            if not (isinstance(story, str) and story is last):  # a text with many questions is split once
                sentences, last = sentences_of(story), story
            if self.graph is None:
                store.tell(sentences)
                answers.append(store.ask(question, choices, clues))
                continue
            longest = max(longest, min(<size_t>len(sentences), self.traits.capacity))
            waiting = len(questions)
            if waiting == self.batch_size or (waiting and (waiting + 1) * longest > GRAPH_SENTENCES):
                answers += ask_graph(self.graph, stores, questions, choices, clues)
                questions, longest = [], min(<size_t>len(sentences), self.traits.capacity)
            if len(questions) == len(stores):
                stores.append(self.borrow())
            (<Store>stores[len(questions)]).tell(sentences)
            questions.append(question)
        if questions:
            answers += ask_graph(self.graph, stores, questions, choices, clues)
        for store in stores:
            self.give_back(store)
        return answers


cdef class LiveMemory:
    cdef Engine engine
    cdef Store store
    cdef cython.pymutex lock

    def __init__(self, Engine engine not None, size_t capacity):
        self.engine, self.store = engine, engine.new_store(capacity)

    def add(self, sentence):
        """Stores one sentence, and returns its key. Keys count up from 0."""
        cdef token first
        with self.lock:
            if not memrt_tokenize(self.store.question(sentence), &first, 0):
                raise errors.InputError("the sentence has no words")
            self.store.extend([sentence], 0)
            return memrt_memory_next_key(self.store.memory) - 1

    def extend(self, sentences):
        """Stores a list of sentences, or those of a text, and returns their keys. One with no words is not stored."""
        cdef list story = sentences_of(sentences)
        with self.lock:
            first = memrt_memory_next_key(self.store.memory)
            self.store.extend(story, 0)
        return range(first, first + len(story))

    def forget(self, key):
        """Removes a sentence. From then on, the memory answers as if it had never been added."""
        cdef memrt_status status = MEMRT_NO_SUCH_KEY
        if not hasattr(key, "__index__"):
            raise errors.InputTypeError(f"a key is the whole number that add returned, not {type(key).__name__}")
        if 0 <= index(key) <= UINT64_MAX:
            with self.lock:
                status = memrt_memory_forget(self.store.memory, index(key))
        if status:
            raise errors.UnknownKeyError(f"the memory holds no sentence with the key {key}")

    def clear(self):
        """Forgets every sentence. No key is used again."""
        with self.lock:
            memrt_memory_reset(self.store.memory, memrt_memory_next_key(self.store.memory))

    def ask(self, question, *, top=None, evidence=None):
        """Answers a question about the sentences in the memory, as `Model.ask` does. Evidence gives their keys."""
        cdef size_t choices = 1 if top is None else count_of(top, "top", 1)
        cdef size_t clues = 5 if evidence is None else count_of(evidence, "evidence", 0)
        with self.lock:
            return self.engine.ask_store(self.store, question, choices, clues)

    def __len__(self):
        with self.lock:
            return memrt_memory_size(self.store.memory)

    def __contains__(self, key):
        cdef memrt_sentence found
        if not (isinstance(key, int) and 0 <= key <= UINT64_MAX):
            return False
        with self.lock:
            return not memrt_memory_find(self.store.memory, key, &found) and found.key == key

    @property
    def next_key(self):
        """The key that the next sentence will get."""
        with self.lock:
            return memrt_memory_next_key(self.store.memory)

    def _contents(self):
        """The (key, sentence) pairs, oldest first, and the next key, both of one moment."""
        cdef memrt_sentence found
        cdef uint64_t key = 0
        cdef list items = []
        with self.lock:
            while not memrt_memory_find(self.store.memory, key, &found):
                items.append((found.key, decoded(found.text)))
                key = found.key + 1
            return items, memrt_memory_next_key(self.store.memory)

    def _skip_to(self, uint64_t key):
        with self.lock:
            check(memrt_memory_skip_to(self.store.memory, key))
