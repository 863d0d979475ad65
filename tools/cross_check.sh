#!/usr/bin/env bash
# Runs the C checks under qemu, on 64-bit Arm and on an x86 CPU without AVX2.
# Needs Debian's qemu-user, and gcc-aarch64-linux-gnu (on Arm: gcc-x86-64-linux-gnu).
set -euo pipefail
checks=$(dirname "$0")/c_checks.sh
export CFLAGS="-O2 -static"

echo "aarch64"
CC=aarch64-linux-gnu-gcc RUNNER=qemu-aarch64 EXPECT="neon plain" "$checks"
echo "x86-64 without AVX2"
CC=x86_64-linux-gnu-gcc RUNNER="qemu-x86_64 -cpu Nehalem" EXPECT=plain "$checks"
