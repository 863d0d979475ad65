#!/usr/bin/env bash
# Fuzzes the C core with clang's libFuzzer, under AddressSanitizer and UndefinedBehaviorSanitizer:
#
#   tools/fuzz_c.sh text|plan SECONDS MODEL.onnx...
#
# `text` runs the tokenizer and a live memory of the first model. `plan` runs the plan reader and the executor, starting
# from the models' plans. Small models make both quicker. Inputs and findings are kept in build/fuzz.
set -euo pipefail
target=$1 seconds=$2
shift 2
root=$(dirname "$0")/.. work=$(dirname "$0")/../build/fuzz/$target
mkdir -p "$work/inputs"

python -m memrt export "$1" --format c -o "$work/c"
rm -f "$work/c/example.c"
if [[ $target == plan ]]; then
    for model in "$@"; do
        python -c 'import sys; from memrt.runtime import lowering, model
sys.stdout.buffer.write(bytes(lowering.lower(model.open_file(sys.argv[1]))))' "$model" >"$work/inputs/$(basename "$model").plan"
    done
else
    printf '!Mary went home.\n*She took a lamp.\n-a\n?What is Mary carrying?' >"$work/inputs/script"
    cp "$root"/tests/cases/*.txt "$work/inputs"
fi
clang -O0 -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all -I"$work/c" \
    "$root/tests/c/fuzz_$target.c" "$work"/c/*.c -lm -lpthread -o "$work/fuzzer"
"$work/fuzzer" -max_total_time="$seconds" -rss_limit_mb=4096 -artifact_prefix="$work/" "$work/inputs"
