"""An exported model as a folder of C: its plan, the library's sources and an example."""

from pathlib import Path

from memrt.errors import FileError
from memrt.files import StrPath, atomic_write, explained
from memrt.runtime.lowering import lower
from memrt.runtime.model import Model, open_file

SOURCES = Path(__file__).parent.with_name("csrc")
_LINE_BYTES = 32

# No word of a model reaches the source as anything but letters and escapes.
_ESCAPES = [chr(byte) if bytes([byte]).isalpha() else f"\\{byte:03o}" for byte in range(256)]


def write_c_project(source: StrPath | bytes | None, folder: StrPath) -> None:
    """Exporting to the same folder again renews the model and the library, and leaves the example as it is."""
    file = open_file(source)
    Model(file, ["native"], 1, None, 1)  # says why, if the C library cannot run it
    target = Path(folder)
    with explained("write", folder):
        renewing = (target / "embedded.h").exists()
        files = {path.relative_to(SOURCES): path for path in SOURCES.rglob("*.[ch]") if path.parent.name != "example"}
        if not renewing:
            files = {Path(name): SOURCES / "example" / name for name in ("embedded.h", "example.c")} | files
            if taken := [str(name) for name in (*files, Path("embedded.c")) if (target / name).exists()]:
                raise FileError(f"{folder} has a file named {taken[0]} that memrt did not write: choose another folder")
        for name, path in files.items():
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            with atomic_write(target / name) as copy:
                copy.write(path.read_bytes())
    with atomic_write(target / "embedded.c") as embedded:
        embedded.write(_as_c(bytes(lower(file))).encode())


def _as_c(plan: bytes) -> str:
    """A string, which compilers read many times faster than a list of numbers."""
    lines = (
        plan[at : at + _LINE_BYTES].decode("latin-1").translate(_ESCAPES) for at in range(0, len(plan), _LINE_BYTES)
    )
    quoted = "".join(f'\n"{line}"' for line in lines)
    return (
        '/* Written by memrt export. */\n#include "embedded.h"\n\n'
        f"const size_t memrt_embedded_size = {len(plan)};\nconst char memrt_embedded_plan[] ={quoted};\n"
    )
