"""`memrt export`: writes a checkpoint as ONNX, or an ONNX model as C."""

import sys
from argparse import ArgumentParser, Namespace

import memrt
from memrt.errors import InputError
from memrt.text.display import printable


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "model", nargs="?", metavar="MODEL", help="a checkpoint; for C, an .onnx file (default: the bundled model)"
    )
    parser.add_argument("-o", "--output", required=True, help="the .onnx file to write; for C, a folder")
    parser.add_argument("--format", choices=["onnx", "c"], default="onnx", help="default: onnx")
    parser.add_argument("--inline", action="store_true", help="use no ONNX functions, for runtimes that refuse them")
    parser.set_defaults(misuse=parser.error)


def run(args: Namespace) -> int:
    if args.format == "c":
        if args.inline:
            args.misuse("--inline is for ONNX files, not for C")
        from memrt.runtime.c_project import write_c_project

        write_c_project(args.model, args.output)
        done = f"wrote {args.output}; build it there with cc -O2 *.c -lm -lpthread"
    else:
        if args.model is None:
            args.misuse("give the checkpoint that memrt train wrote")
        if args.model.endswith(".onnx"):
            raise InputError(f"{args.model} is ONNX already: give a checkpoint, or add --format c")
        backends = memrt.export(args.model, args.output, inline=args.inline)
        done = f"wrote {args.output}, which agrees with PyTorch on {' and '.join(backends)}"
    print(printable(done), file=sys.stderr)
    return 0
