import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memrt.text import split_sentences
from memrt.text.plain import PlainReader
from memrt.text.records import RecordReader
from tools.fuzz_readers import check, read

seeded = settings(derandomize=True, deadline=None, max_examples=150, database=None)

WORDS = ["Ann", "Zoë", "went", "to", "hall", "B", "Dr", "etc", "it's", "7", "north-east", "花园"]
ODDITIES = [*'.?!。？\t\r\v"“”,:{}', "  ", "\n", "\n\n", "---", "1 ", "2. ", "- ", "# ", "Q: ", "A: ", "\ufeff", "\0"]
phrases = st.lists(st.sampled_from(WORDS), min_size=1, max_size=4).map(" ".join)
endings = st.sampled_from(
    [".", ".", ". Bo left.", "!", "", "?", "?\thall", "? \thall\t1", "?\thall, den\t2 1", "? den"]
)
lines = st.one_of(st.builds(str.__add__, phrases, endings), st.sampled_from(["---", ""]))
values = st.sampled_from([None, "", " den", "den", 3, 1.5, True, [], [0], [1, 0], [9], ["a", "b"], "\ud800"])
records = st.fixed_dictionaries(
    {"story": st.lists(lines, max_size=3) | st.lists(lines, max_size=3).map(" ".join), "question": lines},
    optional={"answer": values, "support": values, "id": values},
)


@st.composite
def numbered(draw):
    stories = draw(st.lists(st.lists(lines, min_size=1, max_size=5), min_size=1, max_size=3))
    return "\n".join(f"{number} {line}" for story in stories for number, line in enumerate(story, 1))


@st.composite
def damaged(draw, texts):
    text = draw(texts)
    for _ in range(draw(st.integers(0, 2))):
        at = draw(st.integers(0, len(text)))
        text = text[:at] + draw(st.sampled_from(ODDITIES)) + text[at:]
    return text.encode()


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("properties") / "story.txt"


FILES = {
    "plain": damaged(st.lists(lines, max_size=8).map("\n".join)),
    "numbered": damaged(numbered()),
    "records": damaged(st.lists(records.map(json.dumps), max_size=3).map("\n".join)),
    "bytes": st.binary(max_size=40),
}


@pytest.mark.parametrize("form", FILES)
@seeded
@given(st.data())
def test_any_file_reads_alike_on_both_paths_and_loses_nothing_in_silence(path, form, data):
    path.write_bytes(data.draw(FILES[form]))
    check(path)


@pytest.mark.parametrize(
    "text",
    [
        "Ann left. Bo came.\nWhere is Ann?\thall\n---\nCy left.\nWhere is Cy?\n",
        "ann left\nbo came\nwhere is ann?\n",
        "1 Ann left.\n2 Where is Ann? \thall\t1\n1 Cy left.\n2 Where is Cy?\n",
        '{"story": ["Ann left."], "question": "Who?", "answer": "Ann", "support": [0], "id": 1}\n',
    ],
)
def test_clean_files_need_only_the_scanner(path, monkeypatch, text):
    path.write_text(text)
    expected = read(path, scanner=False)
    slow = []
    for kind in (PlainReader, RecordReader):
        monkeypatch.setattr(kind, "read_line", lambda self, line: slow.append(line))
    assert read(path) == expected
    assert not any(slow)


@seeded
@given(
    st.lists(st.lists(st.sampled_from(["went", "to", "hall", "it's"]), min_size=1, max_size=9), min_size=1),
    st.randoms(use_true_random=False),
)
def test_prose_wrapped_anywhere_gives_its_sentences_back(predicates, random):
    sentences = ["Bo left.", *(f"Ann {' '.join(words)}." for words in predicates)]
    first, *rest = " ".join(sentences).split()
    assert split_sentences(first + "".join(random.choice(" \n") + word for word in rest)) == sentences
