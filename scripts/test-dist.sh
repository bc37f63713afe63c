#!/usr/bin/env bash
# Uses the packages in dist/ as a user would, outside the checkout: those of the
# named targets, or of all that can run here. Every one must give the same digest.
#
# Usage: scripts/test-dist.sh [TARGET]...
set -euo pipefail
cd "$(dirname "$0")/.."

(($# > 0)) || set -- linux-amd64 linux-arm64 windows-amd64
work=$(mktemp -d)
readonly checkout=$PWD work
# The axis search and the corrections are on, since their bits must not depend on the system either.
readonly flags=(--signal counts --center auto --rings all --zingers auto --tilt 0.2 --filter hann --quiet)
export WINEPREFIX=$work/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe='
export XDG_CACHE_HOME=$work/cache GOCACHE=${GOCACHE:-$(go env GOCACHE)}
server='' folder='' # the process of Xvfb; where reconstructs works

clean_up() {
	[[ ! -d $WINEPREFIX ]] || wineserver -k || true
	[[ -z $server ]] || kill "$server"
	rm -rf "$work"
}
trap clean_up EXIT

step() { printf '\n==> %s\n' "$*"; }
die() { echo "$*" >&2 && exit 1; }
unpack() { mkdir "$2" && tar -xzf "$checkout"/dist/tomogl-*-"$1".tar.gz -C "$2" --strip-components=1; }

# reconstructs makes a phantom and its slices with the command that it is given, in $folder or a new one.
reconstructs() (
	local backend=$1 got
	shift
	cd "${folder:-$(mktemp -d -p "$work")}"
	"$@" --version | grep 'commit [0-9a-f]'
	"$@" phantom -o scan.tif --columns 96 --views 120 --rows 5 --center 49.25 --radius 40 --signal counts --noise 0.01 --quiet >/dev/null
	got=$("$@" recon scan.tif "${flags[@]}" --backend "$backend" -o slices.tif --json | grep -oE '"sha256": *"[0-9a-f]{64}"')
	"$@" recon scan.tif "${flags[@]}" --backend reference -o exact/ >/dev/null
	"$@" diff slices.tif exact/ --tolerance 1e-4 >/dev/null || die "the slices are not those of the float64 reference"
	echo "$backend $got"
	[[ -f $work/digest ]] || echo "$got" >"$work/digest"
	[[ $got == "$(<"$work/digest")" ]] || die "the first digest was $(<"$work/digest")"
)

# has_manual checks the files under a prefix.
has_manual() {
	local page
	[[ -f $(echo "$1"/share/man/man1/tomogl-recon.1*) ]]
	for page in "$1"/share/man/man1/*; do
		[[ -z $(zcat -f "$page" | groff -man -ww -z 2>&1) ]] || die "groff warns about $page"
	done
	bash -n "$1/share/bash-completion/completions/tomogl"
	grep -q '^==== github.com/spf13/cobra' "$1/share/doc/tomogl/THIRD-PARTY-LICENSES"
}

# libc_of prints the folder of the oldest glibc at hand for a processor.
libc_of() {
	local sysroot=$checkout/.tools/sysroot/$1-conda-linux-gnu/sysroot
	if [[ -d $sysroot ]]; then echo "$sysroot"; else echo "$2"; fi
}

# pinned runs package cpu's test of the pinned digests for another system.
pinned() {
	GOOS=$1 GOARCH=$2 CGO_ENABLED=0 go -C "$checkout" test -c -o "$work/cpu.test.exe" ./cpu
	"$3" "$work/cpu.test.exe" -test.run Pinned -test.v | tee "$work/pinned.log"
	grep -q '^--- PASS' "$work/pinned.log"
}

test_bare_root() {
	local folder=$work/bare libc library enter=(chroot)
	libc=$(libc_of x86_64 /lib/x86_64-linux-gnu)
	[[ ! -d $libc/lib64 ]] || libc+=/lib64
	step "in a root that holds only $libc"
	mkdir -p "$folder"/lib{64,}
	ln -s ../lib64 "$folder/lib/x86_64-linux-gnu"
	for library in ld-linux-x86-64.so.2 libc.so.6 libdl.so.2 libpthread.so.0 libresolv.so.2; do
		cp "$libc/$library" "$folder/lib64/"
	done
	cp tar/bin/tomogl "$folder/"
	((EUID == 0)) || enter=(unshare --map-root-user /usr/sbin/chroot)
	reconstructs auto "${enter[@]}" "$folder" /tomogl
}

test_clone() {
	step "make install, from a clone of HEAD"
	git clone --quiet "$checkout" clone
	make -s -C clone install DESTDIR="$work/staging area" PREFIX=/opt/tomogl
	reconstructs gpu "$work/staging area/opt/tomogl/bin/tomogl"
	has_manual "staging area/opt/tomogl"
	make -s -C clone uninstall DESTDIR="$work/staging area" PREFIX=/opt/tomogl
	[[ -z $(find "staging area" -type f) ]] || die "make uninstall left files behind"
}

test_library() (
	step "the two programs of docs/library.md"
	mkdir -p example/{1,2} && cd example
	awk '/^package main$/ { file = ++n "/main.go" } /^```/ { file = "" } file { print >file }' "$checkout/docs/library.md"
	go mod init example
	go mod edit -replace "github.com/tomogl/tomogl=$checkout"
	go mod tidy
	go run ./1 | grep -x 'the middle of the disc is 1.00'
	go run ./2 | grep -x 'the middle of the disc is 1.00'
)

# test_python installs the package into a new environment, which has only what that needs and h5py.
test_python() {
	local name=$1 scan=$checkout/../shared/data/tooth.h5
	step "the Python package, through $name"
	/usr/bin/python3 -m venv "$name"
	"$name/bin/pip" install --quiet "$2" h5py
	if [[ ! -e $scan ]]; then
		echo "$scan is absent, so a phantom stands in"
		scan=$name/scan.h5
		"$name/bin/tomogl" phantom -o "$scan" --columns 96 --views 120 --rows 5 --noise 0.01 --quiet
	fi
	PATH=$work/$name/bin "$name/bin/python" "$checkout/python/tests/installed.py" "$scan"
}

test_linux-amd64() {
	step "the .tar.gz"
	unpack linux-amd64 tar
	reconstructs cpu "$work/tar/bin/tomogl"
	reconstructs gpu "$work/tar/bin/tomogl"
	has_manual tar
	test_bare_root

	step "the .deb, installed by dpkg into a root of its own"
	mkdir -p deb/var/lib/dpkg
	PATH=$PATH:/usr/sbin:/sbin dpkg --root="$work/deb" --log="$work/dpkg.log" --force-not-root --ignore-depends=libc6 \
		--path-include='*' --install "$checkout"/dist/tomogl_*_amd64.deb
	reconstructs cpu "$work/deb/usr/bin/tomogl"
	has_manual deb/usr

	test_clone
	test_library
	test_python wheel "$checkout"/dist/tomogl-*manylinux*_x86_64.whl
	test_python git "git+file://$work/clone"
}

test_linux-arm64() {
	step "arm64, under qemu"
	unpack linux-arm64 arm64
	reconstructs cpu qemu-aarch64 -L "$(libc_of aarch64 /usr/aarch64-linux-gnu)" "$work/arm64/bin/tomogl"
	pinned linux arm64 qemu-aarch64
}

# Go takes its random numbers from a library of Windows 10 that Wine 8.0 lacks, so this supplies it.
start_wine() {
	local library=$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll
	DISPLAY='' wine wineboot --init >/dev/null 2>&1
	[[ -f $library ]] || x86_64-w64-mingw32-gcc -shared -o "$library" -x c - <<-END
		#include <windows.h>
		#include <ntsecapi.h>
		__declspec(dllexport) BOOL WINAPI ProcessPrng(BYTE *data, SIZE_T size) { return RtlGenRandom(data, size); }
	END
}

test_windows-amd64() {
	local display number
	step "Windows, under Wine"
	unzip -q -j "$checkout"/dist/tomogl-*-windows-amd64.zip '*/tomogl.exe' -d windows
	# These two make a laptop use its discrete GPU.
	[[ $(x86_64-w64-mingw32-objdump -p windows/tomogl.exe | grep -cE '\] (NvOptimusEnablement|AmdPowerXpressRequestHighPerformance)$') == 2 ]]
	start_wine
	reconstructs cpu wine "$work/windows/tomogl.exe"
	pinned windows amd64 wine
	step "Windows, through GLFW under Xvfb"
	wineserver -k || true # it remembers that there was no display
	exec {display}< <(exec Xvfb -displayfd 1 -nolisten tcp)
	server=$!
	read -r -u "$display" number
	DISPLAY=:$number reconstructs gpu wine "$work/windows/tomogl.exe"
}

(cd dist && sha256sum --check SHA256SUMS)
cd "$work"
for target; do
	if [[ $target == darwin-* ]]; then
		step "$target cannot run here"
	else
		"test_$target"
	fi
done
step "all passed, with $(<"$work/digest")"
