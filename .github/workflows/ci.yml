# Lints and tests each push and pull request. The tests that need the public corpus are skipped.
name: CI

on:
  push:
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-go@v7
        with:
          go-version-file: go.mod
      - uses: actions/setup-node@v7
        with:
          node-version: 26
      - uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none
      - name: Install the programs and fonts that the tests use
        run: |
          sudo apt-get update -qq
          sudo apt-get install -y -qq fonts-ipaexfont-gothic fonts-noto-cjk nginx-light poppler-data poppler-utils python3-pytest python3-venv strace tzdata
      - name: Allow unprivileged user namespaces, which the sandbox tests use
        run: |
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
          unshare -Urm true
      - run: make lint
      - run: make uv test
      - run: make cross test-dist

  test:
    strategy:
      fail-fast: false
      matrix:
        runner: [macos-15, windows-2025]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-go@v7
        with:
          go-version-file: go.mod
      - uses: actions/setup-node@v7
        with:
          node-version: 26
      # doctor runs the sandbox's self-test, whose output explains most failures of the other tests.
      - run: go run ./cmd/skillmcp doctor
      - name: Run the guard tests of the sandbox, which must not be skipped
        if: ${{ !cancelled() && runner.os == 'macOS' }}
        run: go test -count 1 -v -run 'Confined|GuardProbes|NetworkGrant|ProtectedWorkspace|OnlyProxy|OtherSpellings' ./internal/e2e
        env:
          SKILLMCP_TEST_NO_SKIP: "1"
      - if: ${{ !cancelled() }}
        run: go test -timeout 40m ./...
