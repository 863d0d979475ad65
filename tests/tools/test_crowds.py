from random import Random

from memrt.text import Question, read_stories
from tools.crowds import crowds

STORY = ["Mary went to the garden.", "Mary took the milk.", "John moved to the garden.", "Mary went to the office."]
QUESTIONS = [
    Question("Where is the milk?", STORY, 4, 5, "office", True, (1, 3)),
    Question("Where is John?", STORY, 3, 4, "garden", True, (2,)),
] * 10


class EveryWord(frozenset):
    def __contains__(self, word):
        return True


def test_each_thread_keeps_its_own_names_and_its_supporting_facts(tmp_path):
    (tmp_path / "crowds.txt").write_text("".join(crowds(QUESTIONS, EveryWord(), 30, Random(0))), encoding="utf-8")
    stories = list(read_stories(tmp_path / "crowds.txt"))
    assert len(stories) == 30
    for story in stories:
        assert len({question.text for question in story.questions}) == len(story.questions) >= 3
        for question in story.questions:
            facts = [story.sentences[index] for index in question.support]
            assert question.text.removeprefix("Where is ")[:-1] in facts[0]
            assert facts[-1].endswith(f" to the {question.answer}.")
            assert list(question.support) == sorted(question.support)
