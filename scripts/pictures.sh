#!/usr/bin/env bash
# Draws the pictures of docs/iterative.md with bin/tomogl.
set -euo pipefail
cd "$(dirname "$0")/.."

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# draw NAME ANGLES VIEWS NOISE makes a picture of a head by each method, all on one grey scale.
draw() {
	bin/tomogl phantom -o "$work/$1.h5" --rows 1 --angles "$2" --views "$3" --noise "$4" --value 0.02 --quiet
	for method in fbp sirt tv; do
		bin/tomogl recon "$work/$1.h5" -o "$work/slice.tif" --center middle --method "$method" --dtype uint8 --range 0:0.01 \
			--accept clipped,missing-angles --overwrite --quiet
		/usr/bin/python3 -c 'import sys; from PIL import Image; Image.open(sys.argv[1]).save(sys.argv[2], optimize=True)' \
			"$work/slice.tif" "docs/iterative/$1-$method.png"
	done
}

mkdir -p docs/iterative
draw few 0:180 45 0.007
draw noisy 0:180 360 0.05
draw wedge -60:60 61 0.007
