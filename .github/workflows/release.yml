name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

env:
  REPOSITORY: ${{ github.server_url }}/${{ github.repository }}

jobs:
  package:
    strategy:
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install
      - run: scripts/package --repository "$REPOSITORY"
      - name: Search with the archive, the wheel and the npm packages
        run: |
          mkdir "$RUNNER_TEMP/archive"
          tar -xzf target/package/*.tar.gz -C "$RUNNER_TEMP/archive" --strip-components 1
          python3 -m venv "$RUNNER_TEMP/wheel"
          "$RUNNER_TEMP/wheel/bin/pip" install --no-index target/package/*.whl
          npm install --global --offline --prefix "$RUNNER_TEMP/npm" ./target/package/*.tgz
          for prefix in archive wheel npm; do
            test "$("$RUNNER_TEMP/$prefix/bin/mcp-cli" --version)" = "mcp-cli ${GITHUB_REF_NAME#v}"
            "$RUNNER_TEMP/$prefix/bin/mcp-cli" grep 'rust-version =' | grep Cargo.toml
            "$RUNNER_TEMP/$prefix/bin/mcp-cli" stop
          done
      - name: Search on glibc 2.28
        if: runner.os == 'Linux'
        run: >-
          docker run --rm -v "$RUNNER_TEMP/archive:/opt/mcp-cli:ro" -v "$PWD/doc:/project:ro" -w /project
          almalinux:8 /opt/mcp-cli/bin/mcp-cli grep Installing | grep install.md
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          # The small npm package is the same everywhere, and only one job's copy may be kept.
          path: |
            target/package/mcp?cli*
            !target/package/*.rb
            ${{ matrix.os != 'ubuntu-24.04' && '!target/package/mcp-cli-sidecar-[0-9]*.tgz' || '' }}

  draft:
    needs: package
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v5
        with:
          path: packages
          merge-multiple: true
      - run: scripts/package --index --out packages --repository "$REPOSITORY"
      - run: gh release create "$GITHUB_REF_NAME" --draft --generate-notes packages/mcp?cli* packages/binstall/Cargo.toml
        env:
          GH_TOKEN: ${{ github.token }}
