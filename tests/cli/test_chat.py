import io
import json
import sys

import pytest

from memrt import limits

GARDEN, OFFICE, WHERE = "Mary went to the garden.", "Mary moved to the office.", "Where is Mary?"


@pytest.fixture
def chat(cli, monkeypatch):
    def chat(lines, *options):
        data = [line if isinstance(line, bytes) else json.dumps(line).encode() for line in lines]
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"\n".join(data))))
        return cli("chat", *options)

    return chat


def gist(replies):
    return [reply.get("answer", reply) for reply in replies]


def test_each_request_gets_its_reply_from_its_own_memory(chat):
    requests = [
        {"add": GARDEN},
        {"add": OFFICE, "id": "x"},
        {"ask": WHERE},
        {"ask": WHERE, "memory": "other"},
        {"forget": 1},
        {"ask": WHERE, "id": 5},
        {"forget": 0, "id": None},
    ]
    replies = chat(requests, "--format", "jsonl").records
    assert gist(replies) == [{"key": 0}, {"key": 1, "id": "x"}, "office", None, {}, "garden", {"id": None}]
    assert replies[5]["id"] == 5
    assert replies[5]["evidence"][0][0]["sentence"] == GARDEN


def test_a_bad_line_gets_an_error_and_the_stream_goes_on(chat, monkeypatch):
    monkeypatch.setattr(limits, "LINE_BYTES", 200_000)
    bad = [b"{", b"\xff", b"[" * 100_000, b" " * 300_000, b'{"add": "\\ud800"}', b'{"ask": "a", "id": NaN}', [], {}]
    bad += [{"add": 1}, {"add": " "}, {"add": "a " * 2000}, {"ask": "a " * 2000}, {"add": GARDEN, "ask": WHERE}]
    bad += [{"forget": key} for key in (9, -1, 10**30, True, "0")] + [{"add": OFFICE, "memory": 1, "id": 3}]
    result = chat([{"add": GARDEN}, *bad, {"ask": WHERE}], "--format", "jsonl")
    _, *errors, answer = result.records
    assert [bool(reply["error"]) for reply in errors] == [True] * len(bad)
    assert errors[-1]["id"] == 3
    assert (answer["answer"], result.status) == ("garden", 0)


def test_capacity_lets_the_oldest_go(chat):
    replies = chat([{"add": GARDEN}, {"add": OFFICE}, {"forget": 0}], "--format", "jsonl", "--capacity", 1).records
    assert "error" in replies[2]


def test_an_acknowledged_fact_survives_kill_9(spawn, chat, tmp_path):
    options = ["--format", "jsonl", "--state", tmp_path / "state.jsonl"]
    process = spawn("chat", *options)
    for request in ({"add": GARDEN}, {"add": OFFICE}, {"forget": 1}, {"add": OFFICE, "memory": "b"}):
        process.stdin.write(json.dumps(request).encode() + b"\n")
        process.stdin.flush()
        assert "error" not in json.loads(process.stdout.readline())
    process.kill()
    process.wait()
    replies = chat([{"ask": WHERE}, {"ask": WHERE, "memory": "b"}, {"add": GARDEN}], *options).records
    assert gist(replies) == ["garden", "office", {"key": 2}]


def test_a_story_file_is_not_taken_for_a_state_file(chat, story):
    path = story(GARDEN)
    assert chat([OFFICE.encode()], "--state", path).status == 1
    assert path.read_text() == GARDEN


def test_typed_facts_questions_and_commands(chat):
    typed = [f"{GARDEN} {OFFICE}", WHERE, "/forget 1", "/forget 7", "/what", WHERE, "/memory b", WHERE, "/memory"]
    typed += ["/list", "/clear", WHERE, "/quit", GARDEN]
    result = chat([line.encode() for line in typed])
    lines = [line.split("  (")[0] for line in result.out.splitlines() if not line.startswith(" ")]
    assert lines == [
        f"[0] {GARDEN}",
        f"[1] {OFFICE}",
        "office",
        "garden",
        "(no answer)",
        f"[0] {GARDEN}",
        "(no answer)",
    ]
    assert "hop 1" in result.out
    assert result.err.count("error:") == 2
