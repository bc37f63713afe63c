#!/usr/bin/env bash
# Times bin/tomogl beside its peers, which it installs from conda-forge and PyPI
# into .tools/peers. Its arguments go to bench.py.
set -euo pipefail
cd "$(dirname "$0")/.."

readonly peers=$PWD/.tools/peers

has() { "$peers/bin/python" -c "import importlib.util, sys; sys.exit(not importlib.util.find_spec('$1'))" 2>/dev/null; }

from_conda() {
	local installer action=install
	installer=$(command -v micromamba || command -v mamba || command -v conda) || {
		echo "the peers come from conda-forge: install micromamba, mamba or conda, and try again" >&2
		return 2
	}
	[[ -d $peers/conda-meta ]] || action=create
	echo "installing $* into $peers"
	"$installer" "$action" --yes --quiet --prefix "$peers" --override-channels --channel conda-forge "$@"
}

from_pypi() {
	echo "installing $* into $peers"
	"$peers/bin/python" -m pip install --quiet --only-binary :all: --root-user-action ignore "$@"
}

{ has astra && has pip; } || from_conda pip astra-toolbox scikit-image tifffile
# Not every system has these, and the table names those that it lacks.
has tomopy || from_conda tomopy || true
has finufft || from_pypi finufft || true
has itk || from_pypi itk-rtk || true
has algotom || from_pypi algotom || true
has svmbir || from_pypi svmbir || true
"$peers/bin/python" scripts/bench_corrections.py
"$peers/bin/python" scripts/bench.py "$@"
exec "$peers/bin/python" scripts/bench_iterative.py
