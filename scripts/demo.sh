#!/usr/bin/env bash
# Reconstructs a phantom on the CPU and through OpenGL, and shows that the two
# volumes are equal. Without a GPU, OpenGL runs on Mesa's software renderer.
set -euo pipefail
cd "$(dirname "$0")/.."

run() {
	printf '\n$ tomogl %s\n' "$*"
	bin/tomogl "$@"
}

CGO_ENABLED=1 scripts/build.sh
mkdir -p demo
run phantom -o demo/scan.tif --overwrite
run recon demo/scan.tif --backend cpu -o demo/cpu.tif --preview demo/slice.png --overwrite
run recon demo/scan.tif --backend gpu -o demo/gpu.tif --overwrite
run diff demo/cpu.tif demo/gpu.tif
printf '\nBoth backends gave the same bits. The picture is demo/slice.png.\n'
