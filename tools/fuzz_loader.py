"""Fuzzes the model loader with edits that carry a good checksum: python -m tools.fuzz_loader MODEL.onnx...

Any outcome but an answer or a MemrtError is a finding. tools/fuzz_c.sh does the same for plans, under sanitizers.
"""

import argparse
import random
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import onnx

import memrt
from memrt.runtime.modelfile import BLANK_CHECKSUM, checksum

_NUMBERS = (-(1 << 31), -1, 0, 1, 2, 3, 7, 10, 16, 47, 64, 1000, 1 << 20, (1 << 31) - 1)
_JSON = ("null", "-1", "0", "1", "33", "1e9", "4294967296", "[]", "{}", '"\\ud800"', "true")
_PAIRS = [([], "Who?"), (["Mary went to the garden.", "She took a lamp."] * 35, "Where is the lamp?")]


def restamped(model: onnx.ModelProto) -> bytes:
    for entry in model.metadata_props:
        if entry.key == "memrt.checksum":
            entry.value = BLANK_CHECKSUM
            entry.value = checksum(model.SerializeToString())
    return bytes(model.SerializeToString())


def _fields(message: Any) -> Iterator[tuple[Any, Any]]:
    for field, value in message.ListFields():
        yield message, field
        if field.message_type and field.name != "functions":  # which only onnxruntime reads
            for part in value if field.is_repeated else [value]:
                yield from _fields(part)


def _changed(value: Any, names: list[str], rng: random.Random) -> Any:
    if isinstance(value, bytes):
        return rng.choice([value[:-1], value * 2, rng.randbytes(len(value))])
    if not isinstance(value, str):
        return rng.choice([*_NUMBERS, int(value) % 1000 + 1])
    if value[:1] not in ("[", "{"):
        return rng.choice(names)
    parts = value.split(",")
    at = rng.randrange(len(parts))
    parts[at] = "".join(parts[at].rpartition(":")[:2]) + rng.choice(_JSON)
    return ",".join(parts)


def mutated(original: onnx.ModelProto, rng: random.Random) -> onnx.ModelProto:
    model = onnx.ModelProto()
    model.CopyFrom(original)
    names = ["", "batch", "slots", *(name for node in model.graph.node for name in (node.op_type, *node.output))]
    metadata = [(entry, entry.DESCRIPTOR.fields_by_name["value"]) for entry in model.metadata_props]
    fields = list(_fields(model))
    for _ in range(rng.randint(1, 3)):
        message, field = rng.choice(metadata if rng.random() < 0.15 else fields)
        value = getattr(message, field.name)
        if field.is_repeated and value:
            at = rng.randrange(len(value))
            if field.message_type or rng.random() < 0.3:
                del value[at]
            else:
                value[at] = _changed(value[at], names, rng)
        elif field.is_repeated or field.message_type or field.enum_type:
            message.ClearField(field.name)
        else:
            setattr(message, field.name, _changed(value, names, rng))
    return model


def survives(data: bytes, backend: str) -> bool:
    """Whether the model answered. False if it was refused."""
    try:
        model = memrt.load(data, backend)
        repr((model.info(), [answer.evidence for answer in model.ask_many(_PAIRS, top=3)]))
    except memrt.MemrtError:
        return False
    return True


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", type=Path)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--last", type=Path, default=Path("build/fuzzed.onnx"), help="keeps the input of a finding")
    args = parser.parse_args()
    models, rng, results = [onnx.load(path) for path in args.models], random.Random(args.seed), []
    args.last.parent.mkdir(parents=True, exist_ok=True)
    end = time.monotonic() + args.seconds
    while time.monotonic() < end:
        args.last.write_bytes(data := restamped(mutated(rng.choice(models), rng)))
        results.append(survives(data, "onnxruntime" if rng.random() < 0.1 else "native"))
    print(f"{len(results):,} models: {sum(results):,} answered, and the rest were refused")


if __name__ == "__main__":
    main()
