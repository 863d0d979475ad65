"""The examples, and the C library that `memrt export --format c` writes."""

import subprocess
import sys
from pathlib import Path

import pytest

import memrt
from memrt.errors import FileError
from memrt.runtime.c_project import write_c_project

EXAMPLES = Path(__file__).parents[1] / "examples"
GAME = """\
frame 30: Where is the silver key? armoury
frame 45: Where is the silver key? north tower
frame 59: Who has the silver key? Borin
"""


def output(*command, **options):
    return subprocess.check_output(list(map(str, command)), encoding="utf-8", **options)


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    """The bundled model as C, compiled unoptimised, which is many times quicker, and without threads."""
    folder = tmp_path_factory.mktemp("c")
    write_c_project(None, folder)
    output("cc", "-c", "-Wall", "-Wextra", "-Werror", "-DMEMRT_NO_THREADS", *folder.glob("*.c"), cwd=folder)
    return folder


def link(library, source, *compiler):
    objects = [path for path in library.glob("*.o") if path.name != "example.o"]
    output(*compiler, f"-I{library}", source, "-x", "none", *objects, "-lm", "-o", library / "program")
    return library / "program"


@pytest.mark.parametrize("compiler", [["cc"], ["c++", "-x", "c++"]])
def test_the_c_program_gives_pythons_answers(library, teller, compiler):
    pairs = [(teller.story(length), teller.question()) for length in (0, 1, 2, 3, 5, 8, 13, 70, 200) * 3]
    typed = "\r\n---\n".join("\n".join([*story, "", question]) for story, question in pairs)
    expected = [answer.text or "(no answer)" for answer in memrt.load().ask_many(pairs)]
    assert output(link(library, library / "example.c", *compiler), input=typed).splitlines() == expected


def test_the_c_program_refuses_a_line_past_the_limit(library):
    result = subprocess.run(
        link(library, library / "example.c", "cc"), input=b"One.\n" + b"a" * 10**5, capture_output=True
    )
    assert (result.returncode, result.stderr) == (1, b"line 2: a sentence is too long\n")


def test_exporting_c_overwrites_nothing_of_the_users(tiny, tmp_path):
    (tmp_path / "memory.c").write_text("mine")
    with pytest.raises(FileError, match=r"memory\.c"):
        write_c_project(tiny, tmp_path)
    write_c_project(tiny, tmp_path / "new")
    (tmp_path / "new" / "example.c").write_text("edited")
    write_c_project(tiny, tmp_path / "new")
    assert [(tmp_path / name).read_text() for name in ("memory.c", "new/example.c")] == ["mine", "edited"]


def test_the_game_loop_in_python_and_in_c(library):
    assert output(sys.executable, EXAMPLES / "game_loop.py") == GAME
    assert output(link(library, EXAMPLES / "game_loop.c", "cc")) == GAME


def test_a_corpus_across_dask_workers(tmp_path):
    for place in ("garden", "office"):
        (tmp_path / f"{place}.txt").write_text(f"Mary went to the {place}. Where is Mary?")
    printed = output(sys.executable, EXAMPLES / "dask_corpus.py", *sorted(tmp_path.iterdir()))
    assert printed == "Where is Mary? garden\nWhere is Mary? office\n"


def test_a_model_of_ones_own(corpus, tmp_path):
    assert output(sys.executable, EXAMPLES / "gated_model.py", corpus, tmp_path / "gated.onnx") == "garden\n"
