import pytest

from memrt.text import read_stories


@pytest.fixture
def read(tmp_path):
    """Reads text as a story file: for each question, its sentences, its text and, if it has one, its answer."""

    def read(text):
        path = tmp_path / "story.txt"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return [
            (story.sentences[: question.seen], question.text, *([question.answer] if question.labelled else []))
            for story in read_stories(path)
            for question in story.questions
        ]

    return read
