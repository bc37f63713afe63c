#!/usr/bin/env bash
# Runs the GPU backend on every OpenGL implementation that needs no GPU, and puts
# each shader through AMD's compiler. It runs after scripts/setup.sh test-drivers.
#
# Usage: scripts/test-drivers.sh [CHECK]...
set -uo pipefail
cd "$(dirname "$0")/.." || exit

readonly all=(llvmpipe narrow lavapipe swiftshader newer faulty amd barriers)
readonly tomogl=$PWD/bin/tomogl tooth=$PWD/../shared/data/tooth.h5 icds=/usr/share/vulkan/icd.d
readonly cone=(--geometry cone --source-axis 100mm --source-detector 200mm --pixel-size 1mm --angles 0:360)
readonly helix=("${cone[@]}" --angles 0:1080 --pitch 4mm --slant 3 --tip -2 --center middle)
work=$(mktemp -d)
readonly work
trap 'rm -rf "$work"' EXIT
export XDG_RUNTIME_DIR=$work LIBGL_ALWAYS_SOFTWARE=1

# expect runs tomogl, and fails unless it ends with a status and prints a pattern.
expect() {
	local wanted=$1 pattern=$2 status=0
	shift 2
	echo "\$ tomogl $*"
	"$tomogl" "$@" --quiet >"$work/out" 2>"$work/err" || status=$?
	cat "$work/out"
	if ((status != wanted)) || ! grep -qE "$pattern" "$work/out" "$work/err"; then
		cat "$work/err"
		echo "got the status $status; wanted $wanted, and $pattern"
		return 1
	fi
}

# software prints the number of the device whose name matches a pattern, since the machine may have a GPU too.
software() {
	"$tomogl" devices 2>/dev/null | sed -nE "s/^gpu ([0-9]+): .*$1.*/\1/p" | grep -m 1 . ||
		{ echo "no device is named $1" >&2 && return 1; }
}

# same_bits checks the implementation that the environment selects, which must have that name.
same_bits() {
	local device
	device=$(software "$1")
	expect 0 'cone .* ok' selftest --device "$device"
	expect 0 '^0 samples differ' compare "$work/cone.tif" "${cone[@]}" --device "$device"
	expect 0 '^0 samples differ' compare "$work/helix.tif" "${helix[@]}" --device "$device"
	expect 0 '^0 samples differ' compare "$work/helix.tif" "${helix[@]}" --method cgls --iterations 1 --bin 2 --device "$device"
	expect 0 '^0 samples differ' compare "$work/dense.tif" "${cone[@]}" --method hierarchical --device "$device"
	for kernel in auto texture hybrid; do
		expect 0 '^0 samples differ' compare "$work/counts.h5" --kernel "$kernel" --device "$device"
	done
	expect 0 '^0 samples differ' compare "$work/counts.h5" --method fourier --device "$device"
	expect 0 '^0 samples differ' compare "$work/counts.h5" --method tv --iterations 2 --slices 0:3 --device "$device"
	if [[ -e $tooth ]]; then
		for method in fbp fourier; do
			expect 0 '^0 samples differ' compare "$tooth" --method "$method" --device "$device"
		done
	else
		echo "SKIPPED the measured scan: $tooth is absent"
	fi
}

use_zink() { export GALLIUM_DRIVER=zink VK_ICD_FILENAMES=$1; }

# The tests that compile many shaders. make test runs only the short ones.
check_llvmpipe() {
	go test -count=1 -v -timeout 30m -tags drivers -skip 'AMDsCompiler|EveryBarrier' ./shaders &
	local shaders=$! status=0
	go test -count=1 -v -tags drivers -run 'AFaultyShader|TextureUnitRounds' ./cmd/tomogl || status=$?
	wait "$shaders"
	return "$status"
}

check_narrow() {
	export LP_NATIVE_VECTOR_WIDTH=128
	same_bits 'llvmpipe.*128 bits'
}

check_lavapipe() {
	use_zink "$icds/lvp_icd.$(uname -m).json"
	export ZINK_INLINE_UNIFORMS=false
	same_bits 'zink.*llvmpipe'
}

# SwiftShader has a compiler and a sampler of its own. It lacks only features of OpenGL 4.3 that tomogl does not use.
check_swiftshader() {
	use_zink /usr/lib/chromium/vk_swiftshader_icd.json
	export ZINK_INLINE_UNIFORMS=false MESA_GL_VERSION_OVERRIDE=4.3 MESA_GLSL_VERSION_OVERRIDE=430
	export MESA_EXTENSION_OVERRIDE=+GL_ARB_compute_shader
	same_bits 'zink.*SwiftShader'
}

check_newer() {
	local mesa=$PWD/.tools/mesa
	if [[ ! -d $mesa/conda-meta ]]; then
		echo "SKIPPED the whole check: there is no Mesa in .tools/mesa, which takes micromamba"
		return
	fi
	export __EGL_VENDOR_LIBRARY_FILENAMES=$mesa/share/glvnd/egl_vendor.d/50_mesa.json LD_LIBRARY_PATH=$mesa/lib
	expect 0 'Mesa 26\.' devices
	same_bits llvmpipe
}

# Zink of Mesa 22.3 compiles uniforms' values into a shader, and may keep them after they change.
check_faulty() {
	local device
	use_zink "$icds/lvp_icd.$(uname -m).json"
	device=$(software 'zink.*llvmpipe')
	if [[ $("$tomogl" devices) != *'Mesa 22.3'* ]]; then
		echo "SKIPPED the whole check: the fault is that of Mesa 22.3, and this is another"
		return
	fi
	expect 1 'not usable' selftest --device "$device" --usable
	expect 2 'no kernel passes the self-test' recon "$work/counts.h5" -o "$work/wrong.tif" --device "$device"
	expect 1 'first stage that differs: normalise' compare "$work/counts.h5" --device "$device"
}

check_amd() {
	VK_ICD_FILENAMES=$icds/radeon_icd.$(uname -m).json go test -count=1 -v -tags drivers -run AMDsCompiler ./shaders
}

check_barriers() { go test -count=1 -v -tags drivers -run EveryBarrier ./shaders; }

(($# > 0)) || set -- "${all[@]}"
for check; do
	[[ " ${all[*]} " == *" $check "* ]] || { echo "unknown check $check: use ${all[*]}" >&2 && exit 2; }
done
"$tomogl" phantom -q -o "$work/cone.tif" --columns 64 --views 90 --rows 32 "${cone[@]}" || exit
"$tomogl" phantom -q -o "$work/dense.tif" --columns 48 --views 800 --rows 8 "${cone[@]}" || exit
"$tomogl" phantom -q -o "$work/helix.tif" --columns 48 --views 150 --rows 16 "${helix[@]}" || exit
"$tomogl" phantom -q -o "$work/counts.h5" --columns 96 --views 300 --rows 20 --center 46.3 --noise 0.01 || exit

# A cache for each, because Mesa would give one implementation the shaders that it compiled for another.
with_own_cache() { MESA_SHADER_CACHE_DIR=$work/cache-$1 "check_$1"; }

# shellcheck source=scripts/summary.sh
source scripts/summary.sh
run_checks with_own_cache "$@"
