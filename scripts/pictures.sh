#!/usr/bin/env bash
# Draws the pictures of the manual with bin/tomogl, after make test-view.
set -euo pipefail
cd "$(dirname "$0")/.."

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# picture FILE RANGE SCAN FLAG... draws one slice, from black to white over a range.
picture() {
	bin/tomogl recon "${@:3}" -o "$work/slice.tif" --dtype uint8 --range "$2" --accept clipped,missing-angles --overwrite --quiet
	mkdir -p "$(dirname "$1")"
	/usr/bin/python3 -c 'import sys; from PIL import Image; Image.open(sys.argv[1]).save(sys.argv[2], optimize=True)' \
		"$work/slice.tif" "$1"
}

# methods NAME ANGLES VIEWS NOISE FLAG... draws a head, or the phantom of some flags, by each method.
methods() {
	bin/tomogl phantom -o "$work/$1.h5" --rows 1 --angles "$2" --views "$3" --noise "$4" --value 0.02 --quiet "${@:5}"
	for method in fbp sirt tv; do
		picture "docs/iterative/$1-$method.png" 0:0.01 "$work/$1.h5" --center middle --method "$method"
	done
}

methods few 0:180 45 0.007
methods noisy 0:180 360 0.05
methods wedge -60:60 61 0.007
methods porous 0:180 60 0.007 --object porous --radius 120 --value 0.008

# step NAME FLAG... draws the tutorial's slice with these flags and those of the steps before.
step() {
	flags+=("${@:2}")
	picture "docs/tutorial/$1.png" 15:55 "${flags[@]}" --slices 32 --pixel-size 2um
}

rod=(phantom --object porous --radius 120 --views 600 --center 131.5 --noise 0.005 --quiet)
bin/tomogl "${rod[@]}" -o "$work/scan.h5" --faults rings=0.005,zingers=0.0005,fringes=1.2,hardening=0.6
flags=("$work/scan.h5")
step raw
step rings --rings all
step zingers --zingers auto
step phase --phase paganin --delta-beta 30 --energy 25keV --propagation-distance 50mm
step hardening --hardening auto

bin/tomogl "${rod[@]}" -o "$work/shaken.h5" --faults motion
flags=("$work/shaken.h5")
step shaken
step shifts --shifts auto

bin/tomogl phantom -o "$work/film.h5" --object porous --radius 120 --rows 8 --views 3000 --angles 0:1800 --noise 0.005 --faults growth=0.8 --quiet
for number in 0 4 9; do
	picture "docs/series/step-$number.png" -0.002:0.012 "$work/film.h5" --series auto --steps "$number" --slices 4
done

bin/tomogl phantom -o "$work/moving.h5" --object porous --radius 110 --views 600 --noise 0.005 --faults wander=0.3 --quiet
for model in mean dynamic; do
	picture "docs/normalisation/$model.png" -0.002:0.013 "$work/moving.h5" --flat-model "$model" --slices 32
done

part=(phantom --object porous --radius 120 --length 200 --rows 80 --noise 0.005 --quiet)
bin/tomogl "${part[@]}" -o "$work/top.h5" --position 0,0,60.4 --seed 1
bin/tomogl "${part[@]}" -o "$work/middle.h5" --position 0,0,0 --seed 2 --center 130
bin/tomogl "${part[@]}" -o "$work/bottom.h5" --position 0,0,-59.8 --seed 3
mkdir -p docs/joining
bin/tomogl recon --join "$work"/{top,middle,bottom}.h5 -o "$work/rod.tif" --preview docs/joining/rod.png --overwrite

.tools/browser/bin/pytest -q -p no:cacheprovider internal/view/browser/picture.py
