"""Training: story files in, a `MemoryNetwork` out."""

import hashlib
import inspect
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from memrt.errors import InputError
from memrt.extras import needs
from memrt.files import StrPath, check_output
from memrt.text import story_files

with needs("train"):
    import torch

from memrt import nn
from memrt.models import ARCHITECTURES, MemN2N, MemNN, OpenMem
from memrt.training.checkpoint import load, save
from memrt.training.corpus import Corpus
from memrt.training.openmem import OpenMemRecipe
from memrt.training.papers import MemN2NRecipe, MemNNRecipe
from memrt.training.recipe import Recipe
from memrt.training.run import Run

__all__ = ["load", "save", "train"]

RECIPES: dict[type, type[Recipe]] = {OpenMem: OpenMemRecipe, MemN2N: MemN2NRecipe, MemNN: MemNNRecipe}


def train(
    files: StrPath | Sequence[StrPath],
    arch: str | type[nn.MemoryNetwork] = "openmem",
    *,
    seed: int = 0,
    valid: StrPath | Sequence[StrPath] = (),
    restarts: int = 1,
    device: str = "cpu",
    output: StrPath | None = None,
    resume: bool = False,
    quiet: bool = False,
    **options: Any,
) -> nn.MemoryNetwork:
    """Trains a model on labelled story files, and returns it ready for `memrt.export`.

    `arch` is a built-in model's name or a subclass of `nn.MemoryNetwork`, and `options` go to it or to its recipe.
    Without `valid` files, a tenth of the stories is held out. With `output`, the checkpoint is written there at
    the end, and until then the run is kept beside it, for `resume` to pick up after an interruption.
    """
    model = ARCHITECTURES.get(arch) if isinstance(arch, str) else arch
    if not (isinstance(model, type) and issubclass(model, nn.MemoryNetwork)):
        raise InputError(f"arch must be one of {', '.join(ARCHITECTURES)} or a subclass of memrt.nn.MemoryNetwork")
    kind = next((RECIPES[base] for base in model.__mro__ if base in RECIPES), Recipe)
    settings, schedule = _sort_options(model, kind, options)
    if seed < 0 or restarts < 1:
        raise InputError("the seed must be 0 or more, and restarts 1 or more")
    paths, valid_paths = _paths(files), _paths(valid)
    if not paths:
        raise InputError("there are no files to train on")
    partial = None if output is None else Path(f"{os.fspath(output)}.partial")
    if output is not None:
        check_output(output, [*paths, *valid_paths])
    if resume and not (partial and partial.exists()):
        raise InputError(f"there is no interrupted run to resume for {output}: start one without resuming")

    place = _device(device)
    corpus = Corpus(paths, valid_paths, seed)
    with _own_torch_state():
        recipe = kind(corpus, place, **schedule)
        settings = recipe.settings | settings
        run = Run(recipe, lambda: model(recipe.vocabulary, **settings), seed, restarts, quiet=quiet)
        run.say(corpus.summary(recipe.capacity))
        rates = [optimizer.defaults["lr"] for optimizer in recipe.optimizers]
        identity = _identity(corpus, model.__name__, sorted(options.items()), rates, seed, restarts)
        if partial and resume:
            run.restore(partial, identity)
        network = run.train(lambda: run.save(partial, identity) if partial else None)
    network.settings = settings | network.settings
    if output is not None and partial:
        save(network, output)
        partial.unlink(missing_ok=True)
    return network


def _paths(files: StrPath | Sequence[StrPath]) -> list[StrPath]:
    return list(story_files([files] if isinstance(files, str | os.PathLike) else files))


def _sort_options(model: type, recipe: type, options: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Splits the options into the model's and the recipe's."""

    def accepted(function: Callable[..., Any], skip: int) -> dict[str, Any]:
        parameters = list(inspect.signature(function).parameters.values())[skip:]
        return {p.name: p.default for p in parameters if p.kind is not p.VAR_KEYWORD}

    of_model, of_recipe = accepted(model, 1), accepted(recipe, 2)
    for name, value in options.items():
        if name not in of_model | of_recipe:
            known = ", ".join(of_model | of_recipe)
            raise InputError(f"{model.__name__.lower()} has no option {name!r}; its options are {known}")
        if name in ("hops", "dim", "hidden", "capacity", "steps", "epochs", "rate") and not value > 0:
            raise InputError(f"{name} must be above 0, not {value}")
        if name in ("dropout", "time_noise") and not 0 <= value < 1:
            raise InputError(f"{name} must be at least 0 and below 1, not {value}")
    settings = {name: value for name, value in options.items() if name in of_model}
    return settings, {name: value for name, value in options.items() if name not in of_model}


def _device(name: str) -> torch.device:
    try:
        return torch.ones(1, device=name).cpu().to(name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).partition("\n")[0][:200]
        raise InputError(f"cannot train on device {name!r} ({cause}): use cpu") from error


def _identity(corpus: Corpus, *options: object) -> str:
    """What must be the same for a run to be resumed."""
    digest = hashlib.sha256(repr((options, corpus.answers, list(corpus.types))).encode())
    for array in (corpus.tokens, corpus.told, corpus.question, corpus.answer, corpus.length, corpus.train):
        digest.update(array.tobytes())
    return digest.hexdigest()


@contextmanager
def _own_torch_state() -> Iterator[None]:
    """One thread, which is the fastest for tensors this small and makes a seed repeatable, and no subnormals."""
    threads = torch.get_num_threads()
    flushing = bool(torch.tensor(1e-30) * 1e-10 == 0)
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    try:
        with torch.random.fork_rng(devices=[]), torch.enable_grad():
            yield
    finally:
        torch.set_num_threads(threads)
        torch.set_flush_denormal(flushing)
