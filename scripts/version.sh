#!/usr/bin/env bash
# Prints this source's version, or the linker flags that put it and the commit
# into the binary. Go's own stamp is not enough: it can be turned off, and a
# source archive has no .git.
#
# Usage: scripts/version.sh [--ldflags]
set -euo pipefail
cd "$(dirname "$0")/.."

# git archive fills this in, as .gitattributes asks.
# shellcheck disable=SC2016
stamp='$Format:%H %ct %(describe:tags,match=v[0-9]*)$'
modified=
if [[ -e .git ]] && git rev-parse --verify --quiet HEAD >/dev/null; then
	stamp="$(git log -1 --no-show-signature --format='%H %ct') $(git describe --tags --match 'v[0-9]*' 2>/dev/null || true)"
	[[ -z $(git status --porcelain) ]] || modified=', modified'
fi
read -r commit seconds tag <<<"$stamp"
[[ $commit =~ ^[0-9a-f]+$ ]] || commit='' seconds=0 tag=''
[[ $tag == v* ]] || tag=v0.0.0-0-g0

# A tag gives 1.2.0. Later commits add their time, so that package managers sort them.
version=${tag#v}
if [[ $version =~ ^(.*)-[0-9]+-g[0-9a-f]+$ ]]; then
	version=${BASH_REMATCH[1]}
	# The second form is that of macOS.
	[[ -z $commit ]] || version+=+$(date -u -d "@$seconds" +%Y%m%d%H%M%S 2>/dev/null || date -u -r "$seconds" +%Y%m%d%H%M%S)
fi

if [[ ${1:-} == --ldflags ]]; then
	package=github.com/tomogl/tomogl/internal/sys/version
	echo "-X $package.release=$version -X '$package.commit=${commit:0:12}$modified'"
else
	echo "$version"
fi
