"""Checkpoints: tensors and plain values only, so that `torch.load(..., weights_only=True)` opens them."""

import io
from pathlib import Path
from typing import Any

import torch

from memrt import nn
from memrt.errors import ModelError
from memrt.files import StrPath, atomic_write, explained
from memrt.models import ARCHITECTURES

FORMAT = 1


def write(path: StrPath, contents: dict[str, Any]) -> None:
    buffer = io.BytesIO()  # torch reports a failed write as a RuntimeError with no cause
    torch.save({"memrt_checkpoint": FORMAT, **contents}, buffer)
    with atomic_write(path) as file:
        file.write(buffer.getbuffer())


def read(path: StrPath) -> dict[str, Any]:
    with explained("read", path):
        data = Path(path).read_bytes()
    try:
        contents = torch.load(io.BytesIO(data), map_location="cpu", weights_only=True)
        version = contents["memrt_checkpoint"]
    except Exception as error:  # unpickling a stranger's bytes can raise anything
        raise ModelError(
            f"{path} is damaged or is no memrt checkpoint: give the file that memrt train wrote"
        ) from error
    if version != FORMAT:
        raise ModelError(f"{path} has checkpoint format {version}, and this memrt reads {FORMAT}: upgrade memrt")
    return contents


def save(network: nn.MemoryNetwork, path: StrPath) -> None:
    """Writes a trained model's checkpoint."""
    words, answers, span = network.vocabulary.words, network.vocabulary.answers, network.vocabulary.span
    contents = {
        "arch": network.arch,
        "settings": network.settings,
        "vocabulary": {"words": list(words), "answers": list(answers), "span": span},
        "weights": network.state_dict(),
    }
    write(path, contents)


def load(path: StrPath, arch: type[nn.MemoryNetwork] | None = None) -> nn.MemoryNetwork:
    """Opens a checkpoint. One of your own class needs that class as `arch`, since a file never names code to run."""
    contents = read(path)
    if "arch" not in contents:
        raise ModelError(f"{path} holds an unfinished run: finish it with memrt train --resume")
    arch = arch or ARCHITECTURES.get(contents["arch"])
    if arch is None:
        raise ModelError(f"{path} holds a {contents['arch']!r}: open it with memrt.training.load(path, arch=YourClass)")
    try:
        with torch.random.fork_rng(devices=[]):
            network = arch(nn.Vocabulary(**contents["vocabulary"]), **contents["settings"])
        network.load_state_dict(contents["weights"])
    except (KeyError, TypeError, RuntimeError) as error:
        raise ModelError(f"the weights in {path} do not fit {arch.__name__}: train the model again") from error
    return network.eval()
