"""`memrt train`: trains a model on story files, and writes its checkpoint."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

import memrt
from memrt.cli import options
from memrt.text.display import printable

_MANY = options.whole_number(1, 1_000_000_000)

# Each goes to the model or to its recipe, which says so if it has no such option.
_MODEL_OPTIONS: dict[str, dict[str, Any]] = {
    "hops": {"type": options.whole_number(1, 64), "help": "openmem: 4, memn2n: 3"},
    "dim": {"type": options.whole_number(1, 4096), "help": "openmem: 64, memn2n: 20 (50 on several files), memnn: 100"},
    "hidden": {"type": options.whole_number(1, 4096), "help": "openmem: the width inside a hop, 96"},
    "dropout": {"type": float, "help": "openmem: 0.1 on little data, else 0"},
    "encoding": {"choices": ["bow", "position"], "help": "memn2n: position"},
    "tying": {"choices": ["adjacent", "layerwise"], "help": "memn2n: adjacent"},
    "capacity": {"type": options.whole_number(2, 100_000), "help": "memn2n: the newest sentences that it reads, 50"},
    "time_noise": {"type": float, "help": "memn2n: the share of empty slots put in during training, 0.1"},
    "linear_start": {"type": options.whole_number(0, 1_000_000), "help": "memn2n: epochs without softmax; 0 for none"},
    "epochs": {"type": _MANY, "help": "memn2n: as in the paper"},
    "steps": {"type": _MANY, "help": "openmem, memnn: set from the data and the validation curve"},
    "rate": {"type": float, "help": "the learning rate"},
}


def add_arguments(parser: ArgumentParser) -> None:
    options.add_files(parser)
    parser.add_argument("-o", "--output", required=True, help="the checkpoint to write, such as model.pt")
    parser.add_argument("--arch", choices=["openmem", "memn2n", "memnn"], default="openmem", help="default: openmem")
    parser.add_argument("--seed", type=options.whole_number(0, 2**32 - 1), default=0, metavar="N", help="default: 0")
    parser.add_argument(
        "--valid",
        action="append",
        default=[],
        metavar="FILE",
        help="validate on this (default: a tenth of the stories)",
    )
    parser.add_argument("--restarts", type=_MANY, default=1, metavar="N", help="keep the best of N runs (default: 1)")
    parser.add_argument("--device", default="cpu", metavar="D", help="a torch device, such as cuda (default: cpu)")
    parser.add_argument("--resume", action="store_true", help="go on with an interrupted run of the same command")
    group = parser.add_argument_group("model options, and their defaults")
    for name, settings in _MODEL_OPTIONS.items():
        group.add_argument(f"--{name.replace('_', '-')}", **settings)


def run(args: Namespace) -> int:
    files = options.input_files(Namespace(files=args.files, model=None), args.output)
    chosen = {name: value for name in _MODEL_OPTIONS if (value := getattr(args, name)) is not None}
    try:
        memrt.train(
            files,
            args.arch,
            seed=args.seed,
            valid=args.valid,
            restarts=args.restarts,
            device=args.device,
            output=args.output,
            resume=args.resume,
            **chosen,
        )
    except KeyboardInterrupt:
        if Path(f"{args.output}.partial").exists():
            print("\ninterrupted: run the same command with --resume to go on", file=sys.stderr)
        raise
    exported = Path(args.output).with_suffix(".onnx")
    print(printable(f"wrote {args.output}; next, run memrt export {args.output} -o {exported}"), file=sys.stderr)
    return 0
