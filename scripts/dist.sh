#!/usr/bin/env bash
# Writes the packages of the named targets, or of all, and their checksums to
# dist/. It runs on Linux on amd64, after scripts/setup.sh dist.
#
# Usage: scripts/dist.sh [TARGET]...
set -euo pipefail
cd "$(dirname "$0")/.."
umask 022

readonly all=(linux-amd64 linux-arm64 windows-amd64 darwin-arm64 darwin-amd64)
version=$(scripts/version.sh)
ldflags=$(scripts/version.sh --ldflags)
work=$(mktemp -d)
readonly version ldflags work
readonly runnable=$work/linux-amd64/tomogl
trap 'rm -rf "$work"' EXIT
SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-$(git log -1 --no-show-signature --format=%ct 2>/dev/null || date +%s)}
export SOURCE_DATE_EPOCH

# linux_compiler links against the old glibc that setup.sh fetches, if it is there.
# A binary needs at least the glibc that it was linked against.
linux_compiler() {
	local sysroot=$PWD/.tools/sysroot/$1-conda-linux-gnu/sysroot
	printf '%s-linux-gnu-gcc' "$1"
	[[ ! -d $sysroot ]] || printf " '%s'" "--sysroot=$sysroot" "-isystem$sysroot/usr/include" "-B$sysroot/usr/lib64" "-L$sysroot/usr/lib64"
	echo " -idirafter /usr/include" # for GL/glx.h, which is the same on every processor
}

build() {
	local target=$1 cgo=1 compiler=
	case $target in
	linux-amd64) compiler=$(linux_compiler x86_64) ;;
	linux-arm64) compiler=$(linux_compiler aarch64) ;;
	windows-amd64) compiler=x86_64-w64-mingw32-gcc ;;
	darwin-*) cgo=0 ;;
	esac
	echo "building $target" >&2
	# go-gl asks pkg-config for libGL, of which tomogl uses nothing: true answers with no flags.
	GOOS=${target%-*} GOARCH=${target#*-} GOAMD64=v1 CGO_ENABLED=$cgo CC=$compiler CGO_CFLAGS=-O2 PKG_CONFIG=true \
		go build -trimpath -ldflags "-s -w $ldflags" -o "$work/$target/" ./cmd/tomogl
}

glibc_needed() { LC_ALL=C readelf --version-info "$1" | grep -o 'GLIBC_[0-9.]*' | cut -d _ -f 2 | sort -V | tail -n 1; }

pack_tar() {
	local target=$1 name=tomogl-$version-$1
	scripts/stage.sh "$work/$name" "$work/$target/tomogl" "$runnable"
	tar -C "$work" --sort=name --owner=0 --group=0 --numeric-owner --mtime="@$SOURCE_DATE_EPOCH" -c "$name" | gzip -n >"dist/$name.tar.gz"
	[[ $target != linux-* ]] || echo "$target needs glibc $(glibc_needed "$work/$target/tomogl") or later" >&2
}

# Windows has no use for man pages or for bin/ and share/.
pack_zip() {
	local target=$1 name=tomogl-$version-$1 archive=$PWD/dist/tomogl-$version-$1.zip
	scripts/stage.sh "$work/staged" "$work/$target/tomogl.exe" "$runnable"
	mv "$work/staged/share/doc/tomogl" "$work/$name"
	mv "$work/staged/bin/tomogl.exe" "$work/$name/"
	"$runnable" completion powershell >"$work/$name/completion.ps1"
	{ printf '\n==== the MinGW-w64 runtime\n\n' && cat /usr/share/doc/mingw-w64-common/copyright; } >>"$work/$name/THIRD-PARTY-LICENSES"
	find "$work/$name" -exec touch -d "@$SOURCE_DATE_EPOCH" {} +
	(cd "$work" && find "$name" | LC_ALL=C sort | TZ=UTC zip -q -X -@ "$archive")
}

# pack_wheel puts the binary beside the Python package, so that installing that needs no Go.
pack_wheel() {
	local target=$1 programs=("$work/$1"/tomogl*) platform
	case $target in
	linux-amd64) platform=manylinux_$(glibc_needed "${programs[0]}" | at_least 2.17 | tr . _)_x86_64 ;;
	linux-arm64) platform=manylinux_$(glibc_needed "${programs[0]}" | at_least 2.17 | tr . _)_aarch64 ;;
	windows-amd64) platform=win_amd64 ;;
	darwin-amd64) platform=macosx_12_0_x86_64 ;;
	darwin-arm64) platform=macosx_12_0_arm64 ;;
	esac
	TOMOGL_WHEEL_PROGRAM=${programs[0]} TOMOGL_WHEEL_PLATFORM=$platform \
		TOMOGL_WHEEL_LICENSES=$(find "$work/tomogl-$version-$target" -name THIRD-PARTY-LICENSES) \
		.tools/python/bin/hatchling build --target wheel --directory dist >/dev/null
}

# at_least prints the later of a version and the one on its input.
at_least() { { cat && echo "$1"; } | sort -V | tail -n 1; }

pack_deb() {
	local root=$work/deb deb_version=${version//-/\~} # so that 1.0.0-rc1 comes before 1.0.0
	scripts/stage.sh "$root/usr" "$runnable"
	mv "$root"/usr/share/zsh/{site-functions,vendor-completions}
	mv "$root"/usr/share/doc/tomogl/{LICENSE,copyright}
	ln -s copyright "$root/usr/share/doc/tomogl/LICENSE"
	gzip -9n "$root"/usr/share/man/man1/*.1
	mkdir "$root/DEBIAN"
	(cd "$root" && find usr -type f -print0 | LC_ALL=C sort -z | xargs -0 md5sum >DEBIAN/md5sums)
	cat >"$root/DEBIAN/control" <<-END
		Package: tomogl
		Version: $deb_version
		Architecture: amd64
		Maintainer: ${MAINTAINER:-The tomogl authors}
		Installed-Size: $(du -sk --apparent-size "$root/usr" | cut -f 1)
		Depends: libc6 (>= $(glibc_needed "$runnable"))
		Recommends: libegl1, libhdf5-310 | libhdf5-103-1t64 | libhdf5-103-1
		Section: science
		Priority: optional
		Homepage: https://github.com/tomogl/tomogl
		Description: tomographic reconstruction with the same bits on GPU and CPU
		 tomogl turns tomography scans into slices by filtered backprojection, on
		 OpenGL compute shaders or on the processor. A GPU needs libegl1 and its
		 vendor's driver, and reading HDF5 files needs libhdf5.
	END
	# Older releases of dpkg cannot read zstd, which is Ubuntu's default.
	dpkg-deb --root-owner-group -Zxz -z1 --build "$root" "dist/tomogl_${deb_version}_amd64.deb" >/dev/null
}

(($# > 0)) || set -- "${all[@]}"
for target; do
	[[ " ${all[*]} " == *" $target "* ]] || { echo "unknown target $target: use ${all[*]}" >&2 && exit 2; }
done

rm -rf dist
mkdir dist
build linux-amd64 # it writes every target's man pages and completions
for target; do
	[[ $target == linux-amd64 ]] || build "$target"
	case $target in
	linux-amd64)
		pack_tar "$target"
		pack_deb
		;;
	windows-*) pack_zip "$target" ;;
	*) pack_tar "$target" ;;
	esac
	pack_wheel "$target"
done
(cd dist && sha256sum tomogl* >SHA256SUMS)
ls -1 dist/*
