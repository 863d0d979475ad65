from typing import Any

def json_string(text: str | None) -> str: ...
def json_answer(question: str, answer: Any, most_evidence: int, more: str) -> str:
    """An answer as one line of JSON, with the members in `more` after its probability."""
