"""What the data itself says about names, with no word lists: which words are names, and how questions use them."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import pairwise, takewhile
from typing import TypeAlias

import numpy as np

from memrt.training.corpus import ABSTAIN, Array, Corpus, ranges

SHORTEST_SPAN, LONGEST_SPAN = 3, 6  # bounds on the most words in a name
RARE = 2e-4  # the share of the text below which a word is rare

Example: TypeAlias = tuple[int, str, str]  # row, question, story


def _naming_words(sample: list[list[Example]]) -> set[str]:
    """Words that questions share with their stories, less those that are there anyway."""
    asked: Counter[str] = Counter()
    shared: Counter[str] = Counter()
    commonness: dict[str, float] = defaultdict(float)  # its largest share of a file's questions or sentences
    telling = set()  # far more often in the story when the question has it than when not
    for file in filter(None, sample):
        here = Counter(word for _, question, _ in file for word in set(question))
        both = Counter(word for _, question, story in file for word in set(question) if word in story)
        stories = Counter(word for _, _, story in file for word in set(story))
        sentences = [sentence for _, _, story in file for sentence in story.split("\0")]
        told = Counter(word for sentence in sentences for word in set(sentence))
        for word in here | told:
            commonness[word] = max(commonness[word], here[word] / len(file), told[word] / len(sentences))
            misses_by_chance = here[word] * (1 - stories[word] / len(file))
            if misses_by_chance > 5 + 20 * (here[word] - both[word]):
                telling.add(word)
        asked += here
        shared += both
    possible = {word for word in asked if shared[word] > 0.8 * asked[word] and commonness[word] < 0.9}
    naming = {word for word in possible if commonness[word] < 0.45 or word in telling}

    # A frequent word is a name too if it often stands between the same two words as a name does.
    questions = (f"\0{question}\0" for file in sample for _, question, _ in file)
    uses = [(text[at], text[at - 1] + text[at + 1]) for text in questions for at in range(1, len(text) - 1)]
    places = {place for word, place in uses if word in naming}
    in_place = Counter(word for word, place in uses if place in places)
    return naming | {word for word in possible if in_place[word] > 0.4 * asked[word]}


def _determiners(sample: list[list[Example]], answers: set[str]) -> set[str]:
    """Words that stand before many of the names that answers give, and that those answers leave out."""
    questions = {question for file in sample for _, question, _ in file}
    pairs = {pair for question in questions for pair in pairwise(question) if pair[1] in answers}
    return {word for word, count in Counter(word for word, _ in pairs).items() if count > 10} - set("".join(answers))


class Names:
    """A name is an answer that nearly always stands in its story, or a run of words that questions share with theirs.

    Sentences are handled here as strings with one character a word, so that `in` finds a phrase.
    """

    def __init__(self, corpus: Corpus) -> None:
        self.corpus = corpus
        self._text = "".join(map(chr, corpus.tokens.tolist()))
        self._count = cache(self._text.count)
        self._starts = corpus.starts.tolist()
        self.found = self._find_answers()  # [examples] the answer, or each item of it, stands in the story
        uses = np.bincount(corpus.answer, minlength=len(corpus.answers))
        self.is_name = np.bincount(corpus.answer, self.found, len(uses)) > 0.9 * uses  # [answers]

        sample = self._sample()
        phrases = {self._words(item) for answer in np.flatnonzero(self.is_name) for item in corpus.items[answer]}
        phrases |= set(self._asked_names(sample, phrases))
        self.span = max([SHORTEST_SPAN, *map(len, phrases)])
        self._mark(phrases)
        uses = np.bincount(np.concatenate([corpus.told, corpus.question]), minlength=len(corpus.starts) - 1)
        self._uses = np.bincount(corpus.tokens, np.repeat(uses, np.diff(corpus.starts)))  # [types]
        self.rare = self._uses < RARE * self._uses.sum()  # [types]
        self.links = self._find_links()  # [tokens]
        self._study_questions(sample)

    def _words(self, sentence: int) -> str:
        return self._text[self._starts[sentence] : self._starts[sentence + 1] - 1]

    def _story(self, row: int) -> str:
        first = self.corpus.first[row]
        return "\0".join(map(self._words, self.corpus.told[first : first + self.corpus.length[row]].tolist()))

    def _find_answers(self) -> Array:
        items = [[self._words(item) for item in answer] for answer in self.corpus.items]
        short = [bool(answer) and all(0 < len(item) <= LONGEST_SPAN for item in answer) for answer in items]
        return np.array(
            [
                short[answer] and all(map(self._story(row).__contains__, items[answer]))
                for row, answer in enumerate(self.corpus.answer.tolist())
            ]
        )

    def _sample(self) -> list[list[Example]]:
        """For each file, enough examples to meet its words a few times."""
        corpus, files = self.corpus, []
        for rows in corpus.by_file:
            types = len(np.unique(corpus.tokens[corpus.places(np.unique(corpus.question[rows]))]))
            rows = rows[corpus.answer[rows] != ABSTAIN][:: 1 + len(rows) // max(1000, 40 * types)]
            files.append([(row, self._words(corpus.question[row]), self._story(row)) for row in rows])
        return files

    def _asked_names(self, sample: list[list[Example]], answers: set[str]) -> Iterator[str]:
        naming = _naming_words(sample) - _determiners(sample, answers)
        for _, question, story in (example for file in sample for example in file):
            at, last_end, last = 0, -2, ""
            while at < len(question):
                run = "".join(takewhile(naming.__contains__, question[at : at + LONGEST_SPAN]))
                starts = (question[at : at + size] for size in range(LONGEST_SPAN, 0, -1))
                name = next((s for s in starts if (run.startswith(s) or s in answers) and s in story), "")
                if name:
                    joined = question[last_end - len(last) : at + len(name)]
                    linked = at == last_end + 1 and len(joined) <= LONGEST_SPAN and joined in story
                    yield joined if linked and self._inseparable(joined, last, name) else name
                    last_end, last = at + len(name), name
                at += len(name) or 1

    def _inseparable(self, joined: str, *parts: str) -> bool:
        """Whether one of two names never stands outside a phrase that links them, as in "jar of pickles"."""
        return min(map(self._count, parts)) == self._count(joined) >= 5

    def _mark(self, phrases: set[str]) -> None:
        """Finds the names among all the corpus's tokens."""
        tokens, base = self.corpus.tokens.astype(np.uint64), 1 << 20 | 7
        keys = [sum(ord(word) * base**n for n, word in enumerate(phrase)) % 2**64 for phrase in phrases]
        self.starts = np.zeros((len(tokens), self.span), bool)  # [tokens, n] a name of n + 1 words starts here
        key, whole = np.zeros_like(tokens), np.ones(len(tokens), bool)
        for n in range(self.span):
            key += np.roll(tokens, -n) * np.uint64(base**n % 2**64)
            whole &= np.roll(tokens, -n) > 0
            self.starts[:, n] = whole & np.isin(key, np.array(keys, np.uint64))
        place = np.arange(len(tokens))
        size = (self.starts * np.arange(1, self.span + 1, dtype=np.uint8)).max(1)
        reach = np.maximum.accumulate(place + size)
        self.inside = place < np.roll(reach, 1) * (place > 0)  # [tokens] continues a name
        self.longest = size * (place + size > np.roll(reach, 1))  # [tokens] the size of a name that is in no other

        types, named = len(self.corpus.types), place < reach
        self.words = np.bincount(self.corpus.tokens, named, types) > 0.5 * np.bincount(self.corpus.tokens, None, types)
        # [sentences] one bit for each name word. A collision only makes two sentences seem related.
        bits = np.where(self.words, np.uint64(1) << (np.cumsum(self.words) % 64).astype(np.uint64), np.uint64(0))
        self.bits = np.bitwise_or.reduceat(bits[self.corpus.tokens], self.corpus.starts[:-1])

    def _find_links(self) -> Array:
        """The rarest other word of each sentence that has just one name. No question asks for it, but it may be what
        ties two names together, and without supporting facts a model finds that out only if a role holds the word."""
        corpus, unguided = self.corpus, ~self.corpus.supported()
        told = np.unique(corpus.told[ranges(corpus.first[unguided], corpus.length[unguided])])
        lone = told[np.add.reduceat(self.longest > 0, corpus.starts[:-1])[told] == 1]
        plain = (corpus.tokens > 0) & (self.longest == 0) & ~self.inside
        uses = np.where(plain, self._uses[corpus.tokens], np.inf)
        links = np.zeros_like(plain)
        links[[self._starts[s] + uses[self._starts[s] : self._starts[s + 1]].argmin() for s in lone]] = True
        return links & plain

    def _frame(self, sentence: int) -> tuple[str, list[str]]:
        """A question with its names blanked, and the names."""
        frame, names, at = "", [], self._starts[sentence]
        while self._text[at] != "\0":
            size = int(self.longest[at])
            names += [self._text[at : at + size]] * bool(size)
            frame += "\0" if size else self._text[at]
            at += size or 1
        return frame, names

    def _study_questions(self, sample: list[list[Example]]) -> None:
        corpus = self.corpus
        questions, index = np.unique(corpus.question, return_inverse=True)
        frames = np.unique([hash(self._frame(question)[0]) for question in questions.tolist()], return_inverse=True)[1]
        several = np.array([len(items) > 1 for items in corpus.items]) & self.is_name
        # [examples] questions of this form have lists for answers
        self.lists = np.bincount(frames[index], several[corpus.answer])[frames[index]] > 0
        self._presumed: dict[tuple[str, int], list[bool]] = defaultdict(list)
        for row, _, story in (example for file in sample for example in file):
            frame, names = self._frame(corpus.question[row])
            for place, name in enumerate(names):
                self._presumed[frame, place].append(name in story)

    def presumed(self, question: int) -> list[str]:
        """The names without which a story cannot answer this question, since such questions always find them."""
        frame, names = self._frame(question)
        seen = (self._presumed.get((frame, place), [False]) for place in range(len(names)))
        return [name for name, found in zip(names, seen, strict=True) if sum(found) >= 0.98 * len(found)]

    def mentions(self, sentence: int, name: str) -> bool:
        """Whether a sentence holds one of the names that `presumed` gave."""
        return name in self._words(sentence)
