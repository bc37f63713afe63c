#!/usr/bin/env bash
# Draws the pictures of the manual with bin/tomogl, after make test-view.
set -euo pipefail
cd "$(dirname "$0")/.."

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# picture FILE RANGE SCAN FLAG... draws one slice, from black to white over a range.
picture() {
	bin/tomogl recon "${@:3}" -o "$work/slice.tif" --dtype uint8 --range "$2" --accept clipped,missing-angles --overwrite --quiet
	/usr/bin/python3 -c 'import sys; from PIL import Image; Image.open(sys.argv[1]).save(sys.argv[2], optimize=True)' \
		"$work/slice.tif" "$1"
}

# methods NAME ANGLES VIEWS NOISE FLAG... draws a head, or the phantom of some flags, by each method.
methods() {
	bin/tomogl phantom -o "$work/$1.h5" --rows 1 --angles "$2" --views "$3" --noise "$4" --value 0.02 --quiet "${@:5}"
	for method in fbp sirt tv; do
		picture "docs/pictures/$1-$method.png" 0:0.01 "$work/$1.h5" --center middle --method "$method"
	done
}

methods few 0:180 45 0.007
methods noisy 0:180 360 0.05
methods wedge -60:60 61 0.007
methods porous 0:180 60 0.007 --object porous --radius 120 --value 0.008

# step NAME FLAG... draws the beamline guide's slice with these flags and those of the steps before.
step() {
	flags+=("${@:2}")
	picture "docs/pictures/$1.png" 15:55 "${flags[@]}" --slices 32 --pixel-size 2um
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
	picture "docs/pictures/step-$number.png" -0.002:0.012 "$work/film.h5" --series auto --steps "$number" --slices 4
done

bin/tomogl phantom -o "$work/moving.h5" --object porous --radius 110 --views 600 --noise 0.005 --faults wander=0.3 --quiet
for model in mean dynamic; do
	picture "docs/pictures/$model.png" -0.002:0.013 "$work/moving.h5" --flat-model "$model" --slices 32
done

part=(phantom --object porous --radius 120 --length 200 --rows 80 --noise 0.005 --quiet)
bin/tomogl "${part[@]}" -o "$work/top.h5" --position 0,0,60.4 --seed 1
bin/tomogl "${part[@]}" -o "$work/middle.h5" --position 0,0,0 --seed 2 --center 130
bin/tomogl "${part[@]}" -o "$work/bottom.h5" --position 0,0,-59.8 --seed 3
bin/tomogl recon --join "$work"/{top,middle,bottom}.h5 -o "$work/rod.tif" --preview docs/pictures/rod.png --overwrite

cone=(--geometry cone --source-axis 100mm --source-detector 250mm --pixel-size 0.5mm)
bin/tomogl phantom -o "$work/pins.h5" "${cone[@]}" --object pins --radius 100 --rows 16 --value 0.2 --noise 0.003 --faults hardening=0.6 --quiet
picture docs/pictures/pins.png 0.1:0.28 "$work/pins.h5" "${cone[@]}" --slices 8
picture docs/pictures/metal.png 0.1:0.28 "$work/pins.h5" "${cone[@]}" --slices 8 --metal auto

bin/tomogl phantom -o "$work/neutron.h5" --object porous --radius 110 --rows 16 --noise 0.01 --faults spots,flicker --quiet
picture docs/pictures/spots.png -0.002:0.013 "$work/neutron.h5" --slices 8
picture docs/pictures/neutron.png -0.002:0.013 "$work/neutron.h5" --slices 8 --zingers auto --zinger-size 6 --dose 0,0,12,16

bin/tomogl phantom -o "$work/tilts.h5" --object porous --radius 100 --rows 64 --angles=-60:60 --views 61 --noise 0.01 --quiet
picture docs/pictures/wedge.png -0.002:0.014 "$work/tilts.h5" --center middle --slices 32

.tools/browser/bin/pytest -q -p no:cacheprovider internal/view/browser/picture.py
