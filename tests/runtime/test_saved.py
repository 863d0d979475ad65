import pytest

import memrt
from memrt.errors import FileError, InputError, UnknownKeyError
from memrt.runtime.journal import Journal

FORMAT_1 = """\
{"memrt_memory": 1, "lines": 4}
{"capacity": 3}
{"add": "Mary went to the garden.", "key": 2}
{"add": "Zoë took the milk.", "key": 5}
{"next_key": 7}
{"add": "John went to the office.", "key": 7}
{"forget": 5}
"""


@pytest.fixture
def model(tiny):
    return memrt.load(tiny)


def test_another_model_opens_a_saved_memory_with_its_keys(model, teller, tmp_path):
    memory = model.memory(100)
    keys = memory.extend([*teller.story(130), 'Ｚoë said "a\nb\u2028c".', "The last."])
    for key in (keys[40], keys[41], keys[-1]):
        memory.forget(key)
    memory.save(tmp_path / "memory.jsonl")
    assert memrt.load().load_memory(tmp_path / "memory.jsonl").contents() == memory.contents()


@pytest.mark.parametrize(
    "saved", [FORMAT_1, "\ufeff" + FORMAT_1.replace("\n", "\r\n") + "\r\n", FORMAT_1 + '{"add": "Cut sh']
)
def test_format_1_opens(model, tmp_path, saved):
    (tmp_path / "memory.jsonl").write_bytes(saved.encode())
    expected = [(2, "Mary went to the garden."), (7, "John went to the office.")], 8, 3
    assert model.load_memory(tmp_path / "memory.jsonl").contents() == expected


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        ("", "not a saved memory"),
        ("Mary went to the garden.\n", "not a saved memory"),
        (FORMAT_1.replace('memory": 1', 'memory": 2'), "upgrade"),
        (FORMAT_1[:110], "cut short"),
        (FORMAT_1.replace('"key": 5', '"key": 1'), "line 4 is damaged"),
        (FORMAT_1.replace('{"next', '["next'), "line 5 is damaged"),
    ],
)
def test_a_damaged_file_is_refused_and_left_alone(model, tmp_path, saved, cause):
    path = tmp_path / "memory.jsonl"
    path.write_text(saved, "utf-8")
    with pytest.raises(InputError, match=cause):
        model.load_memory(path)
    if saved:
        with pytest.raises(InputError, match=cause), Journal(path, model):
            pass
    assert path.read_text("utf-8") == saved


def test_a_failed_save_leaves_the_earlier_file(model, tmp_path, monkeypatch):
    path, memory = tmp_path / "memory.jsonl", model.memory()
    path.write_text(FORMAT_1, "utf-8")
    monkeypatch.setattr("os.fsync", lambda _: open(tmp_path))  # noqa: PTH123, SIM115 (any OSError)
    with pytest.raises(FileError):
        memory.save(path)
    assert (list(tmp_path.iterdir()), path.read_text("utf-8")) == ([path], FORMAT_1)


def test_a_journal_is_whole_at_every_moment_and_stays_small(model, teller, tmp_path):
    path = tmp_path / "state.jsonl"
    with Journal(path, model, capacity=5) as journal:
        for step in range(2500):
            name = teller.choice(["", "guard"])
            key = journal.add(name, teller.sentence())
            if step % 7 == 0:
                journal.forget(name, key)
                with pytest.raises(UnknownKeyError):
                    journal.forget(name, key)
            if step % 97 == 0:
                assert model.load_memory(path, name).contents() == journal.memory(name).contents()
        assert len(path.read_bytes().splitlines()) < 1100


def test_two_journals_cannot_share_a_file(model, tmp_path):
    with (
        Journal(tmp_path / "state.jsonl", model),
        pytest.raises(FileError, match="another process"),
        Journal(tmp_path / "state.jsonl", model),
    ):
        pass
