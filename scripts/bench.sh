#!/usr/bin/env bash
# Times bin/tomogl beside ASTRA and scikit-image, which it installs from
# conda-forge into .tools/peers. Its arguments go to bench.py.
set -euo pipefail
cd "$(dirname "$0")/.."

readonly peers=$PWD/.tools/peers

if ! "$peers/bin/python" -c 'import astra, skimage, tifffile' 2>/dev/null; then
	installer=$(command -v micromamba || command -v mamba || command -v conda) || {
		echo "the peers come from conda-forge: install micromamba, mamba or conda, and try again" >&2
		exit 2
	}
	echo "installing astra-toolbox, scikit-image and tifffile into $peers"
	"$installer" create --yes --quiet --prefix "$peers" --override-channels --channel conda-forge astra-toolbox scikit-image tifffile
fi
exec "$peers/bin/python" scripts/bench.py "$@"
