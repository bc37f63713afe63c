#!/usr/bin/env bash
# Installs what a job needs and this machine lacks, and says so. System packages
# come from apt, through sudo unless run by root; tools go into .tools/.
#
# Usage: scripts/setup.sh go|build|demo|lint|test|test-drivers|test-rtk|test-slurm|test-view
#        scripts/setup.sh dist|test-dist [TARGET]...
set -euo pipefail
cd "$(dirname "$0")/.."

readonly go_release=1.26.8 # fetched if the system's Go is older than go.mod asks
readonly golangci_version=2.15.0
readonly apidiff_version=v0.0.0-20261211212107-2c960c75c82f # of golang.org/x/exp
readonly ruff_series=0.16 # its default rules change from one to the next
readonly nxtomo_version=3.1.2
readonly rtk_version=2.7.0.post1
readonly node_packages=(eslint@9 @eslint/js@9 globals@16 typescript@5.9) # the last that run on Debian's Node
readonly playwright_version=1.63.0 # later ones send a command that Debian's Firefox lacks
readonly mesa_series=26
readonly oldest_glibc=2.17 # that of CentOS 7
readonly tools=$PWD/.tools
export PATH=$tools/go/bin:$tools/bin:$PATH

# libhdf5 stands for the library's package, whose name changes with each release.
readonly build_packages=(gcc libc6-dev libgl-dev pkg-config)
readonly run_packages=(libegl1 libegl-mesa0 libgl1-mesa-dri libhdf5)
readonly lint_packages=(xorg-dev shellcheck python3-venv)
readonly test_packages=(
	libglx-mesa0 xvfb xauth glslang-tools qemu-user libtiff-tools dicom3tools binutils binutils-x86-64-linux-gnu make
	python3-{numpy,scipy,pywt,pil,tifffile,skimage,h5py,hdf5plugin,mrcfile,zarr,fabio,astropy,nibabel,pydicom}
)

say() { echo "setup: $*" >&2; }
die() { say "$@" && exit 1; }
have() { command -v "$1" >/dev/null; }

as_root() {
	if ((EUID == 0)); then
		"$@"
	elif have sudo; then
		sudo "$@"
	else
		die "there is no sudo here. Ask an administrator to run: $*"
	fi
}

installed() {
	local pattern=$1
	[[ $1 == libhdf5 ]] && pattern='libhdf5-[0-9]*'
	[[ $(dpkg-query --show --showformat='${db:Status-Status} ' "$pattern" 2>/dev/null) =~ (^| )installed ]]
}

hdf5_package() {
	apt-cache search --names-only '^libhdf5-[0-9]+(-[0-9]+)?(t64)?$' | cut -d ' ' -f 1 | sort -V | tail -n 1
}

need_packages() {
	local missing=() package
	if ! have apt-get || ! have dpkg-query; then
		say "this system has no apt. If the next step fails, install its equivalents of: $*"
		return
	fi
	for package; do
		installed "$package" || missing+=("$package")
	done
	((${#missing[@]} > 0)) || return 0

	say "missing: ${missing[*]}"
	# One unreachable third-party source must not stop the rest.
	as_root apt-get update -qq || say "apt-get update failed: trying with the lists at hand"
	package=$(hdf5_package)
	missing=("${missing[@]/#libhdf5/${package:-libhdf5-dev}}")
	say "installing with apt-get: ${missing[*]}"
	as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
		-o DPkg::Use-Pty=0 -o DPkg::Lock::Timeout=300 "${missing[@]}" ||
		die "apt-get could not install them. docs/development.md lists the releases that have them all"
}

# Outside the module, so that neither go.mod nor an old Go's failure to parse it matters.
go_outside() { (cd / && GOTOOLCHAIN=local GOFLAGS='' go "$@"); }

go_is_recent() {
	local wanted found
	wanted=$(sed -n 's/^go //p' go.mod)
	found=$(go_outside version 2>/dev/null | sed -E 's/.*go([0-9]+(\.[0-9]+)+).*/\1/') || return 1
	printf '%s\n' "$wanted" "$found" | sort --check=quiet --version-sort
}

# Go's releases are modules too, so any Go can fetch one and verify its checksum.
need_go() {
	go_is_recent && return
	if have go; then
		need_packages ca-certificates
	else
		need_packages ca-certificates golang-go
		have go || die "install Go $go_release or later, and put it on the PATH"
		go_is_recent && return
	fi
	say "this Go is too old: installing Go $go_release in .tools/go"
	local module answer source file
	module=golang.org/toolchain@v0.0.1-go$go_release.$(go_outside env GOHOSTOS)-$(go_outside env GOHOSTARCH)
	answer=$(go_outside mod download -json "$module") ||
		die "cannot fetch Go $go_release. Install it by hand and put it on the PATH. $answer"
	source=$(sed -n 's/^[[:space:]]*"Dir": "\(.*\)",$/\1/p' <<<"$answer")
	rm -rf "$tools/go" "$tools/go.partial"
	mkdir -p "$tools"
	cp -R "$source" "$tools/go.partial"
	# A module keeps no permissions, and cannot hold another's go.mod under that name.
	chmod -R u+w "$tools/go.partial"
	chmod -R +x "$tools/go.partial/bin" "$tools/go.partial/pkg/tool"
	find "$tools/go.partial" -name _go.mod | while read -r file; do
		cp "$file" "${file%_go.mod}go.mod"
	done
	mv "$tools/go.partial" "$tools/go"
	hash -r
}

need_golangci() {
	[[ $("$tools/bin/golangci-lint" version --short 2>/dev/null) == "$golangci_version" ]] && return
	say "installing golangci-lint $golangci_version in .tools/bin, which takes minutes the first time"
	GOBIN=$tools/bin go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$golangci_version"
}

need_apidiff() {
	[[ $(go version -m "$tools/bin/apidiff" 2>/dev/null) == *"$apidiff_version"* ]] && return
	say "installing apidiff in .tools/bin"
	GOBIN=$tools/bin go install "golang.org/x/exp/cmd/apidiff@$apidiff_version"
}

# need_venv FOLDER PACKAGE... makes a virtual environment in .tools.
need_venv() {
	local venv=$tools/$1 wanted=${*:2}
	[[ $(cat "$venv/wanted" 2>/dev/null) == "$wanted" ]] && return
	say "installing from PyPI in .tools/$1: $wanted"
	/usr/bin/python3 -m venv --clear "$venv"
	"$venv/bin/pip" install --quiet "${@:2}" || die "pip could not install them"
	echo "$wanted" >"$venv/wanted"
}

# The Python package is tested with today's releases of what it works with, and its wheels are made by hatchling.
need_python() {
	local packages
	read -ra packages < <(sed -n 's/^test = //p' pyproject.toml | tr -d '"' | sed 's/^.//; s/.$//; s/, / /g')
	need_venv python "${packages[@]}"
}

# Only the checks of the viewer's page need Node.
need_node() {
	[[ $(cat "$tools/node/wanted" 2>/dev/null) == "${node_packages[*]}" ]] && have node && return
	have npm || need_packages npm
	say "installing from npm in .tools/node: ${node_packages[*]}"
	mkdir -p "$tools/node"
	npm install --prefix "$tools/node" --silent --no-audit --no-fund --ignore-scripts "${node_packages[@]}" || die "npm could not install them"
	echo "${node_packages[*]}" >"$tools/node/wanted"
}

# Debian and Ubuntu have no ruff. check.sh says so if it has to do without.
want_ruff() {
	if have ruff || ! have micromamba || [[ -z $(find . -name '.?*' -prune -o -name '*.py' -print) ]]; then
		return
	fi
	say "installing ruff from conda-forge in .tools/ruff"
	if micromamba create --yes --quiet --prefix "$tools/ruff" --override-channels --channel conda-forge "ruff=$ruff_series"; then
		mkdir -p "$tools/bin"
		ln -sf ../ruff/bin/ruff "$tools/bin/ruff"
	else
		say "could not install ruff: going on without it"
	fi
}

# Debian has one release of Mesa. test-drivers.sh says so if it has to do without a newer one.
want_mesa() {
	[[ ! -d $tools/mesa/conda-meta ]] && have micromamba || return 0
	say "installing Mesa $mesa_series from conda-forge in .tools/mesa"
	micromamba create --yes --quiet --prefix "$tools/mesa" --override-channels --channel conda-forge "mesalib=$mesa_series" && return
	rm -rf "$tools/mesa"
	say "could not install that Mesa: going on without it"
}

# Debian has no older glibc than its own to link against. dist.sh says which one a package needs.
want_sysroot() {
	local installer
	[[ ! -d $tools/sysroot/conda-meta ]] || return 0
	if installer=$(command -v micromamba || command -v mamba || command -v conda); then
		say "installing glibc $oldest_glibc from conda-forge in .tools/sysroot"
		"$installer" create --yes --quiet --prefix "$tools/sysroot" --override-channels --channel conda-forge \
			sysroot_linux-{64,aarch64}="$oldest_glibc" && return
		rm -rf "$tools/sysroot"
	fi
	say "without glibc $oldest_glibc, which micromamba or conda fetches, the Linux packages need a glibc as new as this machine's"
}

# need_for_targets installs what it takes to make, or to test, the packages of the targets; no target means all.
need_for_targets() {
	local job=$1 targets=${2:-linux-arm64 windows-amd64} packages
	[[ $(uname -sm) == 'Linux x86_64' ]] || die "the packages are made on Linux on amd64"
	if [[ $job == dist ]]; then
		packages=("${build_packages[@]}" binutils python3-venv)
		[[ $targets != *linux-arm64* ]] || packages+=(gcc-aarch64-linux-gnu libc6-dev-arm64-cross)
		[[ $targets != *windows* ]] || packages+=(gcc-mingw-w64-x86-64-win32 zip)
	else
		packages=("${run_packages[@]}" git groff-base python3-venv)
		[[ $targets != *linux-arm64* ]] || packages+=(qemu-user)
		[[ $targets != *windows* ]] || packages+=(wine wine64 unzip xvfb xauth libglx-mesa0)
	fi
	need_packages "${packages[@]}"
	[[ $job != dist ]] || want_sysroot
}

case ${1:-} in
go) ;;
build) [[ ${CGO_ENABLED:-1} == 0 || $(uname) != Linux ]] || need_packages "${build_packages[@]}" ;;
demo) need_packages "${build_packages[@]}" "${run_packages[@]}" ;;
lint) need_packages "${build_packages[@]}" "${lint_packages[@]}" ;;
test) need_packages "${build_packages[@]}" "${run_packages[@]}" "${lint_packages[@]}" "${test_packages[@]}" ;;
test-drivers)
	# chromium-common has SwiftShader.
	need_packages "${run_packages[@]}" mesa-vulkan-drivers libvulkan1 chromium-common glslang-tools
	want_mesa
	;;
test-rtk)
	need_packages python3-venv
	need_venv rtk "itk-rtk==$rtk_version"
	;;
test-slurm) need_packages slurmctld slurmd slurm-client munge libnss-wrapper iproute2 libhdf5 ;;
test-view)
	need_packages "${run_packages[@]}" chromium firefox-esr fonts-dejavu-core python3-venv
	need_venv browser pytest "playwright==$playwright_version" numpy tifffile h5py
	;;
dist | test-dist) need_for_targets "$1" "${*:2}" ;;
*) die "usage: $0 go|build|demo|lint|dist|test-dist|test-drivers|test-rtk|test-slurm|test-view|test" ;;
esac
need_go
if [[ $1 == lint || $1 == test ]]; then
	need_golangci
	want_ruff
	need_node
fi
if [[ $1 == lint || $1 == test || $1 == dist ]]; then
	need_python
fi
if [[ $1 == test ]]; then
	need_apidiff
	# ESRF's own package writes the NXtomo files of a test. It needs newer modules than Debian's, so it has its own.
	need_venv nxtomo "nxtomo==$nxtomo_version"
fi
