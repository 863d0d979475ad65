"""From story files to sentences, questions and words. Nothing here needs numpy or a model."""

from memrt.text.reader import Question
from memrt.text.sentences import split_sentences
from memrt.text.sources import story_files
from memrt.text.stories import Story, read_questions, read_stories

__all__ = ["Question", "Story", "read_questions", "read_stories", "split_sentences", "story_files"]
