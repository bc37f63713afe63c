#!/usr/bin/env bash
# Lays out a binary with its manual, completions and licences, as under /usr.
# A binary that cannot run here needs a second one that can.
#
# Usage: scripts/stage.sh DIR BINARY [RUNNABLE]
set -euo pipefail
umask 022

root=$(dirname "$0")/..
readonly root dir=$1 binary=$2 runnable=${3:-$2}
readonly share=$dir/share doc=$dir/share/doc/tomogl

# quote_licences prints the licences and notices anywhere in a module's folder.
quote_licences() {
	local name=$1 folder=$2 files file
	files=$(cd "$folder" && find . -type f ! -name '*.go' \
		\( -iname '*licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' -o -name PATENTS \) | LC_ALL=C sort)
	[[ -n $files ]] || { echo "$name has no licence in $folder" >&2 && return 1; }
	while read -r file; do
		printf '\n==== %s: %s\n\n' "$name" "${file#./}"
		cat "$folder/$file"
	done <<<"$files"
}

third_party() {
	local modules module goroot
	modules=$(go version -m "$binary" | awk '$1 == "dep" { print $2 }')
	goroot=$(go env GOROOT)
	printf 'tomogl contains code from these projects, under these terms.\n\n==== Go\n\n'
	if [[ -f $goroot/LICENSE ]]; then
		cat "$goroot/LICENSE"
	else # distributions move it, and Go's own modules have the same text
		cat "$(go -C "$root" list -m -f '{{.Dir}}' golang.org/x/sys)/LICENSE"
	fi
	for module in $modules; do
		quote_licences "$module" "$(go -C "$root" list -m -f '{{.Dir}}' "$module")"
	done
}

mkdir -p "$dir/bin" "$doc/docs" "$share"/{man/man1,bash-completion/completions,zsh/site-functions,fish/vendor_completions.d}
install -m 755 "$binary" "$dir/bin/"
"$runnable" man-pages "$share/man/man1"
"$runnable" completion bash >"$share/bash-completion/completions/tomogl"
"$runnable" completion zsh >"$share/zsh/site-functions/_tomogl"
"$runnable" completion fish >"$share/fish/vendor_completions.d/tomogl.fish"
find "$root" -maxdepth 1 \( -name README.md -o -name CHANGELOG.md -o -name LICENSE \) -exec install -m 644 {} "$doc/" \;
cp -R "$root/docs/." "$doc/docs/"
third_party >"$doc/THIRD-PARTY-LICENSES"
