# Each target installs what it lacks, on Debian and Ubuntu. See docs/development.md.

# Tools that the scripts install come before the system's.
export PATH := $(CURDIR)/.tools/go/bin:$(CURDIR)/.tools/bin:$(PATH)

.PHONY: build demo test lint generate bench clean help
.NOTPARALLEL:

build: ## build bin/tomogl; with CGO_ENABLED=0, for the CPU only
	@scripts/setup.sh build
	@scripts/build.sh

demo: ## reconstruct a phantom on both backends, compare them, and leave demo/slice.png
	@scripts/setup.sh demo
	@scripts/demo.sh

test: ## run every check and test, or those named in CHECKS
	@scripts/setup.sh test
	@scripts/check.sh $(CHECKS)

lint: ## run the formatters' checks and the linters
	@scripts/setup.sh lint
	@scripts/check.sh format vet golangci shell python

generate: ## write the assembly in internal/vector and internal/lanes afresh
	@scripts/setup.sh go
	@env go generate ./internal/vector ./internal/lanes

bench: build ## time tomogl beside its peers
	@scripts/bench.sh

clean: ## remove what was built; .tools stays
	rm -rf bin demo dist

help: ## list the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile | expand -t 12
