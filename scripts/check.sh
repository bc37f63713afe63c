#!/usr/bin/env bash
# Runs the named checks, or all but the slow ones. One that fails does not stop the rest.
# scripts/setup.sh installs what they need; `make test` runs both.
#
# Usage: scripts/check.sh [CHECK]...
set -uo pipefail
cd "$(dirname "$0")/.." || exit

readonly usual=(format vet golangci shell python javascript generated api test haswell pytest glfw links)
readonly all=("${usual[@]}" long guide race nehalem sandybridge nofma arm64 v3 cross surveys fit iterative rtk)
readonly generator=internal/arith/asmgen # a module of its own
readonly glfw_packages=(./internal/gpu/glctx/... ./shaders/...)
export PATH=$PWD/.tools/go/bin:$PWD/.tools/bin:$PATH
export CGO_ENABLED=1

# sources prints the project's files whose names match a pattern.
sources() { find . -name '.?*' -prune -o -type f -name "$1" -print; }

# packages_with prints the folders of the Go files that have a line which matches a pattern.
packages_with() { sources '*.go' | xargs grep -lE "$1" | xargs dirname | sort -u; }

# pinned_packages prints those that pin their bits and need no GPU.
pinned_packages() { packages_with '^func Test.*Pinned' | grep -v '^./shaders'; }

# go_test never replays a cached result: Go cannot see a change of driver or of Python. Vet has a check of its own.
go_test() { go test -count=1 -vet=off -timeout 30m "$@"; }

# go_test_some fails if its -run pattern matches no test, as after a renaming.
go_test_some() {
	local output status=0
	output=$(go_test -v "$@" 2>&1) || status=$?
	echo "$output"
	((status == 0)) || return "$status"
	[[ $output == *'--- PASS'* ]] || { echo "no test ran" && return 1; }
}

check_format() {
	local files unformatted
	mapfile -t files < <(sources '*.go')
	unformatted=$(gofmt -l "${files[@]}")
	[[ -z $unformatted ]] || { echo "run gofmt -w on:"$'\n'"$unformatted" && return 1; }
}

check_vet() {
	go vet ./...
	go vet -tags glfw,drivers "${glfw_packages[@]}" ./cmd/tomogl
	go -C "$generator" vet ./...
}

check_golangci() {
	golangci-lint run --build-tags drivers ./...
	(cd "$generator" && golangci-lint run ./...)
}

check_shell() { shellcheck scripts/*.sh .ci/run; }

check_python() {
	local files
	mapfile -t files < <(sources '*.py')
	# The oracles in testdata are left out: most of their libraries have no types.
	.tools/python/bin/mypy --cache-dir .tools/mypy scripts/*.py python/*.py python/tomogl
	if command -v ruff >/dev/null; then
		ruff check --no-cache "${files[@]}"
		ruff format --no-cache --force-exclude --diff "${files[@]}"
	else
		echo "SKIPPED ruff: it is not installed"
	fi
}

check_javascript() {
	local modules=$PWD/.tools/node/node_modules
	"$modules/.bin/tsc" --project internal/view
	(cd internal/view && NODE_PATH=$modules "$modules/.bin/eslint" .)
}

check_generated() {
	local folders before
	mapfile -t folders < <(packages_with '^//go:generate ')
	before=$(find "${folders[@]}" -type f -exec cksum {} + | sort -k 3)
	go generate "${folders[@]}"
	diff <(echo "$before") <(find "${folders[@]}" -type f -exec cksum {} + | sort -k 3) ||
		{ echo "those files were out of date, and have been generated afresh: commit them" && return 1; }
}

# apidiff ends with status 0 whatever it finds.
check_api() {
	local pinned package changes status=0
	for pinned in testdata/release/api/*.export; do
		package=./$(basename "$pinned" .export)
		[[ $package != ./tomogl ]] || package=. # the module's root
		changes=$(apidiff -incompatible "$pinned" "$package" | sed "s|^|$package: |")
		changes=$(grep -vxFf testdata/release/api/removed.txt <<<"$changes" || true)
		echo "${changes:-$package: compatible with the release}"
		[[ -z $changes ]] || status=1
	done
	return "$status"
}

# The tests that take longest: those of memory budgets, and those that try many settings, corrections and ways to cut a run.
readonly long_tests='StaysWithinIt|WithinTheBudget|DoNotDependOnSlabs|AreOrdinaryOnes|SixtyDegrees|TwentyKills|FourierOnMeasured|ShiftsInACone|EachFileOfASweep|BenchChecks|ChangeNoBit'\
'|ResumingIsRefusedIfA|BadViewsAreNamed|MetalLoses|ShiftsAreFoundOnEvery|SameBitsAndCountsHowever'
check_long() {
	local packages
	mapfile -t packages < <(packages_with "^func Test\w*($long_tests)")
	go_test_some -run "$long_tests" "${packages[@]}"
}

# The GPU backend's longer tests are in scripts/test-drivers.sh.
readonly long_shader_tests='ItsHostileForm|SmallDevice'

check_test() {
	local packages shaders status=0
	mapfile -t packages < <(go list ./... | grep -vE '/(shaders|cmd/tomogl)$')
	go_test -v -skip "$long_tests" ./cmd/tomogl || status=$?
	shaders=$(mktemp)
	go_test -v -short -skip "$long_shader_tests" ./shaders >"$shaders" 2>&1 & # it keeps only one processor busy
	go_test -v -skip "$long_tests" "${packages[@]}" || status=$?
	wait $! || status=$?
	cat "$shaders" && rm "$shaders"
	go -C "$generator" test -count=1 -v ./...
	return "$status"
}

# emulated MODEL KERNEL runs the self-test and the pinned digests on an emulated processor, whose fastest kernel that must be.
emulated() {
	local emulator="qemu-x86_64 -cpu $1" program=bin/tomogl pinned selftest status=0 slower=
	if [[ $(uname -m) == x86_64 ]]; then
		scripts/build.sh
	else
		export GOARCH=amd64 CGO_ENABLED=0
		program=bin/amd64/tomogl
		go build -o "$program" ./cmd/tomogl
	fi
	[[ $($emulator "$program" selftest --kernel neon 2>&1) == *"use auto, $2"* ]] ||
		{ echo "the fastest kernel should be $2" && return 1; }
	$emulator "$program" selftest --kernel "$2" --threads 1 &
	selftest=$!
	mapfile -t pinned < <(pinned_packages)
	[[ $2 == generic ]] || slower=TestPinnedDigests/generic
	go_test_some -exec "$emulator" -run Pinned -skip "$slower" "${pinned[@]}" || status=$?
	wait "$selftest"
	return "$status"
}

# The features that are taken off are those that qemu cannot emulate, and would warn of.
readonly haswell=Haswell-noTSX,-pcid,-x2apic,-tsc-deadline,-invpcid
check_haswell() { emulated "$haswell" avx2; }
check_nofma() { emulated "$haswell,-fma" avx2; } # as some virtual machines are
check_sandybridge() { emulated SandyBridge,-x2apic,-tsc-deadline generic; }
check_nehalem() { emulated Nehalem generic; }

check_surveys() { go_test_some -run Survey ./internal/decide -phantoms 200; }
check_fit() { go_test_some -run 'LeftAlone|AreCalibrated' ./internal/decide -benches 100; }
check_iterative() { go test -v -timeout 2h -run 'IterativeDefaults|OnWideScans' ./internal/decide -iterative 60; }

check_rtk() { .tools/rtk/bin/python -B testdata/oracles/rtk_fdk.py "$PWD/bin/tomogl"; }

check_pytest() {
	scripts/build.sh
	.tools/python/bin/pytest -p no:cacheprovider -rs -m "${1:-not guide}"
}
check_guide() { check_pytest guide; }

# A package counts as concurrent if it imports a means of synchronising.
check_race() {
	local packages
	mapfile -t packages < <(go list -f '{{.ImportPath}} {{join .Imports " "}} ' ./... |
		grep -E ' (sync|sync/atomic|[^ ]*/errgroup|[^ ]*/internal/sys/parallel) ' | cut -d ' ' -f 1 | grep -vE '/cmd/|/decide$')
	# The root's tests have several runs at once. Those of decide take many scans through the same loops, so a few will do.
	go_test -v -race -short -skip "$long_tests|$long_shader_tests|EveryWayOf|Float64|TheBalls|SavedVectors|EachRoutine" . "${packages[@]}"
	go_test_some -race -short -run 'CrookedBenches|MovedStage|AMemoChanges|NoResource|ABadFlat' ./internal/decide
	# The command's tests build it and run it, and through GOFLAGS that build gets the detector too.
	GOFLAGS="${GOFLAGS:-} -race" go_test_some -run 'Together|ZingersAndStripes|OtherCommandsOnACone|OneBadScan|ReportShows|ShardsThatRun' ./cmd/tomogl
}

# One package at a time, or two X servers could pick the same display.
check_glfw() { go_test_some -p 1 -exec 'xvfb-run --auto-servernum' -tags glfw -run GLFW "${glfw_packages[@]}"; }

# On arm64, and at GOAMD64=v3, Go fuses multiplications and additions unless the code forbids it.
check_arm64() {
	local pinned
	mapfile -t pinned < <(pinned_packages | grep -vxE './(cpu|internal/arith/exact)')
	export QEMU_CPU=cortex-a53 # which has nothing beyond the first ARMv8
	GOARCH=arm64 CGO_ENABLED=0 go_test -v -short -exec qemu-aarch64 ./cpu ./internal/arith/vector ./internal/arith/exact ./array ./internal/arith/lanes
	GOARCH=arm64 CGO_ENABLED=0 go_test_some -exec qemu-aarch64 -run Pinned "${pinned[@]}"
}

check_v3() {
	local emulator=() pinned
	mapfile -t pinned < <(pinned_packages)
	grep -qw avx2 /proc/cpuinfo || emulator=(-exec 'qemu-x86_64 -cpu max')
	GOARCH=amd64 GOAMD64=v3 CGO_ENABLED=0 go_test_some "${emulator[@]}" -run Pinned "${pinned[@]}"
}

check_cross() {
	local target
	for target in linux/amd64 linux/arm64 windows/amd64 darwin/arm64; do
		echo "$target"
		GOOS=${target%/*} GOARCH=${target#*/} CGO_ENABLED=0 go build ./...
	done
	[[ $(GOOS=linux GOARCH=s390x CGO_ENABLED=0 go build ./array 2>&1) == *'only on little-endian'* ]] ||
		{ echo "a big-endian build is not refused" && return 1; }
}

# The binary must start on a node without GL, X11 or HDF5. The names allowed here are all parts of glibc.
check_links() {
	local needed
	scripts/build.sh
	needed=$(LC_ALL=C readelf --dynamic bin/tomogl | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p')
	echo "bin/tomogl needs: ${needed//$'\n'/ }"
	! grep -vE '^(lib(c|dl|pthread|resolv)\.so\.[0-9]+|ld-linux.*|)$' <<<"$needed"
}

(($# > 0)) || set -- "${usual[@]}"
for check; do
	[[ " ${all[*]} " == *" $check "* ]] || { echo "unknown check $check: use ${all[*]}" >&2 && exit 2; }
done

run_check() { "check_$1"; }

# shellcheck source=scripts/summary.sh
source scripts/summary.sh
run_checks run_check "$@"
