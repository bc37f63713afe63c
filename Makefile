# Each target installs what it lacks, on Debian and Ubuntu. See docs/development.md.

# Tools that the scripts install come before the system's.
export PATH := $(CURDIR)/.tools/go/bin:$(CURDIR)/.tools/bin:$(PATH)

PREFIX ?= /usr/local

.PHONY: build install uninstall dist test-dist test-long test-race test-arch test-surveys test-iterative test-rtk test-drivers test-slurm test-view demo test lint generate bench clean help
.NOTPARALLEL:

build: ## build bin/tomogl; with CGO_ENABLED=0, for the CPU only
	@scripts/setup.sh build
	@scripts/build.sh

install: build ## install under PREFIX (/usr/local), inside DESTDIR if that is set
	@scripts/install.sh install '$(DESTDIR)$(PREFIX)'

uninstall: ## remove what install put under PREFIX
	@scripts/install.sh uninstall '$(DESTDIR)$(PREFIX)'

dist: ## write the packages to dist/, for all systems or those named in TARGETS
	@scripts/setup.sh dist $(TARGETS)
	@scripts/dist.sh $(TARGETS)

demo: ## reconstruct a phantom on both backends, compare them, and leave demo/slice.png
	@scripts/setup.sh demo
	@scripts/demo.sh

test: ## run the linters and the tests, or the checks named in CHECKS
	@scripts/setup.sh test
	@scripts/check.sh $(CHECKS)

test-long: ## run the longest tests and the guide's commands, which make test leaves out
	@scripts/setup.sh test
	@scripts/check.sh long guide

test-race: ## run the concurrent code under the race detector
	@scripts/setup.sh test
	@scripts/check.sh race

test-arch: ## check the bits on older processors, on arm64 and at GOAMD64=v3, and build for every system
	@scripts/setup.sh test
	@scripts/check.sh nehalem sandybridge nofma arm64 v3 cross

test-surveys: ## hold the searches for the center and the tilt, and the fit, against hundreds of seeded scans
	@scripts/setup.sh test
	@scripts/check.sh surveys fit

test-iterative: ## hold the iterative methods' defaults against their best settings on 60 seeded scans
	@scripts/setup.sh test
	@scripts/check.sh iterative

test-rtk: build ## reconstruct the scans of RTK's simulator, and hold them against its FDK
	@scripts/setup.sh test-rtk
	@scripts/check.sh rtk

test-dist: dist ## make the packages and use them as a user would, under qemu and Wine too
	@scripts/setup.sh test-dist $(TARGETS)
	@scripts/test-dist.sh $(TARGETS)

test-drivers: build ## run the GPU backend on every software OpenGL, and its shaders through AMD's compiler
	@scripts/setup.sh test-drivers
	@scripts/test-drivers.sh $(CHECKS)

test-slurm: build ## run tomogl submit on a private Slurm of one node
	@scripts/setup.sh test-slurm
	@scripts/test-slurm.sh

test-view: build ## drive the viewer in headless Chromium
	@scripts/setup.sh test-view
	@.tools/browser/bin/pytest -p no:cacheprovider internal/view/browser

lint: ## run the formatters' checks and the linters
	@scripts/setup.sh lint
	@scripts/check.sh format vet golangci shell python javascript

generate: ## write the generated assembly afresh
	@scripts/setup.sh go
	@env go generate ./...

bench: build ## time tomogl beside its peers
	@scripts/bench.sh

clean: ## remove what was built; .tools stays
	rm -rf bin demo dist

help: ## list the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile | expand -t 14
