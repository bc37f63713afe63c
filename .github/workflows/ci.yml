name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  test:
    runs-on: ubuntu-24.04
    # The release whose Mesa and Python readers the tests were written against.
    container: golang:1.26-bookworm
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - name: Let Go read the commit from a checkout that another user owns
        run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: actions/cache@v4
        with:
          path: |
            .tools
            /go/pkg/mod
            ~/.cache/go-build
          key: go-${{ hashFiles('**/go.sum', 'scripts/setup.sh') }}
          restore-keys: go-
      - run: bash .ci/run
      - uses: actions/upload-artifact@v4
        with:
          name: demo
          path: demo/slice.png
