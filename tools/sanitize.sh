#!/usr/bin/env bash
# Runs the C checks under AddressSanitizer and UndefinedBehaviorSanitizer. CC chooses the compiler.
# The build is unoptimised: with every tile inlined and instrumented, it would take many minutes.
set -euo pipefail
CFLAGS="-O0 -g -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all" "$(dirname "$0")/c_checks.sh"
