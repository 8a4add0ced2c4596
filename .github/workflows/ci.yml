name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: true

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install
      - uses: Swatinem/rust-cache@v2
      - name: Allow the user namespaces that the sandbox's tests need
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: scripts/test -- --include-ignored

  macos:
    runs-on: macos-15
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install
      - uses: Swatinem/rust-cache@v2
      - name: Install what the tests need, with the GNU programs that their scripts use
        run: |
          brew install ripgrep git-lfs go bash coreutils gnu-sed flock util-linux
          mkdir "$RUNNER_TEMP/bin"
          ln -s "$(brew --prefix util-linux)/bin/setsid" "$RUNNER_TEMP/bin/"
          ln -s "$(brew --prefix)/bin/gsed" "$RUNNER_TEMP/bin/sed"
          ln -s "$(brew --prefix)/bin/gtimeout" "$RUNNER_TEMP/bin/timeout"
          echo "$RUNNER_TEMP/bin" >>"$GITHUB_PATH"
      - run: cargo clippy --locked --workspace --all-targets -- -D warnings
      - name: Try the sandbox's promises
        if: ${{ !cancelled() }}
        run: cargo test --locked --workspace --test run doctor_tries_the_promises
      - name: Run every suite, those of the sandbox and of commands included
        if: ${{ !cancelled() }}
        run: scripts/test
