#!/usr/bin/env bash
# Builds the C core and every tests/c/check_*.c, and runs each check on each instruction set that the CPU has.
#
#   CC       the compiler (default: cc)
#   CFLAGS   its flags (default: -O2)
#   PYTHON   a Python that has memrt, to embed the bundled model in the checks (default: python)
#   RUNNER   an emulator to run the programs with, and its options
#   EXPECT   the instruction sets that the CPU must turn out to have, best first
set -euo pipefail
cd "$(dirname "$0")/.."

read -ra compile <<<"${CC:-cc} -std=c11 -Wall -Wextra -Werror -Ikernels ${CFLAGS:--O2}"
read -ra runner <<<"${RUNNER:-env}"
python=${PYTHON:-python}
for program in "$python" "${compile[0]}" "${runner[0]}"; do
    command -v "$program" >/dev/null || { echo "$program is not installed" >&2; exit 1; }
done
build=$(mktemp -d)
trap 'rm -rf "$build"' EXIT

"$python" -m memrt export memrt/runtime/bundled.onnx --format c -o "$build/exported" >/dev/null
cp "$build"/exported/embedded.[ch] "$build"
compile+=("-I$build")
for source in kernels/*.c "$build/embedded.c"; do
    "${compile[@]}" -c "$source" -o "$build/$(basename "$source" .c).o"
done
link() { "${compile[@]}" "$1" "$build"/*.o -lm -lpthread -o "$build/program"; }

link tests/c/list_isas.c
isas=$("${runner[@]}" "$build/program" | xargs)
if [[ $isas != "${EXPECT:-$isas}" ]]; then
    echo "expected the instruction sets '$EXPECT', and found '$isas'" >&2
    exit 1
fi

for check in tests/c/check_*.c; do
    link "$check"
    for isa in $isas; do
        printf '%s on %s: ' "$check" "$isa"
        MEMRT_ISA=$isa "${runner[@]}" "$build/program"
        echo ok
    done
done
