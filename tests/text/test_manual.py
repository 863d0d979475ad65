import re
from pathlib import Path

from memrt import limits

MANUAL = (Path(__file__).parents[2] / "docs" / "story-files.md").read_text("utf-8")


def test_the_manual_states_every_limit():
    rows = re.findall(r"\| ([\d,]+)(?: ([KM])iB)? \| `(\w+)` \|", MANUAL)
    stated = {name: int(figure.replace(",", "")) << {"": 0, "K": 10, "M": 20}[unit] for figure, unit, name in rows}
    assert stated == {name: value for name, value in vars(limits).items() if name.isupper()}


def test_the_examples_read_with_no_remark(read, caplog):
    examples = re.findall(r"```\w+\n(.*?)```", MANUAL, re.DOTALL)
    assert [[len(story) for story, *_ in read(example)] for example in examples] == [[3, 1], [2, 1], [2, 2]]
    assert not caplog.messages
