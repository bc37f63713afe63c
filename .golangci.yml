version: "2"

run:
  timeout: 20m
  allow-parallel-runners: true

linters:
  default: standard
  enable:
    - bidichk
    - copyloopvar
    - dupl
    - durationcheck
    - errname
    - errorlint
    - gocheckcompilerdirectives
    - gocognit
    - gocritic
    - godox
    - intrange
    - misspell
    - nilerr
    - nolintlint
    - reassign
    - revive
    - unconvert
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    gocognit:
      min-complexity: 35
    nolintlint:
      require-explanation: true
      require-specific: true
    staticcheck:
      # QF1001 would turn !(x > 0), which also catches NaN, into x <= 0.
      checks: [all, -QF1001, -QF1008]
  exclusions:
    generated: strict
    rules:
      # Closing what was only read cannot lose anything, and neither can a
      # message to a terminal that has gone.
      - linters: [errcheck]
        source: 'defer .*\.Close\(\)$|fmt\.Fprint'
      # avo is made to be dot-imported, so that a generator reads as assembly.
      - linters: [revive, staticcheck]
        source: '^\s*\. "github.com/mmcloughlin/avo/'
      - linters: [dupl, gocognit]
        path: _test\.go

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
