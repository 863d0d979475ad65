"""Answers story files across the workers of a Dask cluster: python examples/dask_corpus.py FILE...

It starts a local cluster. For a real one, give `Client` the scheduler's address.
"""

import sys

from distributed import Client

import memrt
from memrt.text import read_stories


def answer_file(path: str, model: memrt.Model) -> list[tuple[str, str | None]]:
    questions = [question for story in read_stories(path) for question in story.questions]
    answers = model.ask_many((question.story[: question.seen], question.text) for question in questions)
    return [(question.text, answer.text) for question, answer in zip(questions, answers, strict=True)]


if __name__ == "__main__":
    with Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as client:
        model = client.scatter(memrt.load(), broadcast=True)  # each worker unpickles it once
        for results in client.gather(client.map(answer_file, sys.argv[1:], model=model)):
            for question, answer in results:
                print(question, answer)
