#!/usr/bin/env bash
# Builds bin/tomogl. Go would drop cgo, and with it the GPU backend, in silence
# if it found no C compiler, so cgo is asked for unless CGO_ENABLED says otherwise.
set -euo pipefail
cd "$(dirname "$0")/.."

export CGO_ENABLED=${CGO_ENABLED:-1}
echo "building bin/tomogl (the first build takes a few minutes)" >&2
go build -ldflags "$(scripts/version.sh --ldflags)" -o bin/ ./cmd/tomogl
