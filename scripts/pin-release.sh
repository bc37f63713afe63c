#!/usr/bin/env bash
# Records testdata/release afresh from a released commit, by default the one in testdata/release/commit.
# The stored files of every release stay as they are.
# It needs that commit in the clone, and what `make test` installs.
#
# Usage: scripts/pin-release.sh [COMMIT]
set -euo pipefail
cd "$(dirname "$0")/.."
export PATH=$PWD/.tools/go/bin:$PWD/.tools/bin:$PATH
export CGO_ENABLED=1

readonly pins=$PWD/testdata/release
commit=$(git rev-parse --verify "${1:-$(<"$pins/commit")}^{commit}")
source=$(mktemp -d)
trap 'rm -rf "$source"' EXIT

git archive "$commit" | tar -x -C "$source"
go -C "$source" build -tags purego -o tomogl-released ./cmd/tomogl # the same bits, whatever the processor
echo "$commit" >"$pins/commit"
go test -count=1 ./internal/testkit/release -released "$source/tomogl-released"

rm -f "$pins"/api/*.export
for package in $(go -C "$source" list ./... | grep -vE '/(cmd|internal)/'); do
	(cd "$source" && GOFLAGS=-trimpath apidiff -w "$pins/api/${package##*/}.export" "$package")
done
