"""Holds an exported file to PyTorch, on each backend that can run it, before the file is kept."""

import random

import torch

from memrt import nn
from memrt.errors import BackendError, MissingExtraError, ModelError
from memrt.exporting.reference import Reference
from memrt.runtime import Answer, load
from memrt.runtime.model import BACKENDS
from memrt.text import display
from memrt.text.tokens import words

LENGTHS = (1, 2, 3, 7, 16, 17, 40, 65, 130)  # sentences: around a vector, and around one and two blocks
BATCHES = (1, 4, 32)
ROUNDS = 3

# Rounding errors grow most in random stories, which leave a model undecided. A fault is larger, or in most stories.
TYPICAL_ERROR, OUTLIER_ERROR, OUTLIERS = 1e-4, 1e-2, 2


def check(network: nn.MemoryNetwork, data: bytes, warn: bool) -> list[str]:
    """Returns the backends that agreed. With `warn`, says so if the native one cannot run the file."""
    if not all(torch.isfinite(weight).all() for weight in network.parameters()):
        raise ModelError("the model's weights are not finite: train it again, with a lower rate")
    reference, pairs = Reference(network), _random_pairs(network)
    readings = [reference.read(*pair) for pair in pairs]
    agreed, reasons = [], []
    for backend in BACKENDS:
        for batch in BATCHES:
            try:
                model = load(data, backend, batch_size=batch)
            except (BackendError, MissingExtraError) as error:
                reasons.append(str(error))
                if warn and backend == "native":
                    display.warn(f"{error}; the file will need onnxruntime")
                break
            answers = model.ask_many(pairs, evidence=max(LENGTHS))
            errors = sorted(_error(reference, *case) for case in zip(pairs, readings, answers, strict=True))
            if not (errors[len(errors) // 2] <= TYPICAL_ERROR and errors[-1 - OUTLIERS] <= OUTLIER_ERROR):
                raise ModelError(
                    f"on {backend}, the export differs from PyTorch by up to {errors[-1]:.2g}, so it was not kept: "
                    "check that the model is deterministic, and that padding cannot change its results"
                )
        else:
            agreed.append(backend)
    if not agreed:
        raise BackendError(f"no backend can check the export: {'; '.join(reasons)}")
    return agreed


def _random_pairs(network: nn.MemoryNetwork) -> list[tuple[list[str], str]]:
    rng = random.Random(0)
    known = [word for word in network.vocabulary.words if words(word) == [word]]
    choices = [*rng.sample(known, min(60, len(known))), "Qzx", "qzy"]

    def sentence() -> str:
        return " ".join(rng.choices(choices, k=rng.choice([1, 3, 4, 5, 6, 8, 17])))

    return [([sentence() for _ in range(length)], sentence()) for length in LENGTHS * ROUNDS]


def _error(reference: Reference, pair: tuple[list[str], str], reading: nn.Reading, answer: Answer) -> float:
    """The largest difference in the answer's probability or in any hop's weight on any sentence."""
    errors = [abs(answer.probability - reference.probability(reading, answer.text))]
    for attention, evidence in zip(reading.attention, answer.evidence, strict=True):
        weights = {len(pair[0]) - 1 - item.index: item.weight for item in evidence}
        errors += [abs(weight - weights.get(age, 0)) for age, weight in enumerate(attention[0].mean(0).tolist())]
    return float(torch.tensor(errors).nan_to_num(1).max())
