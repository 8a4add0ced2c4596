# shellcheck shell=sh
# Starts rust-analyzer, in the sandbox. The arguments are its command line.
#
# It loads the standard library through Cargo, which must download that library's own dependencies.
# Where that fails it resolves no standard macro, and misses every use inside one. Shown the crates
# without their workspace's manifest, it needs no download.

library=${RUST_SRC_PATH:-$(rustc --print sysroot 2>/dev/null)/lib/rustlib/src/rust/library}
manifest=$library/Cargo.toml

is_fetched() {
    RUSTC_BOOTSTRAP=1 cargo metadata --offline --locked --format-version 1 \
        --manifest-path "$manifest" </dev/null >/dev/null 2>&1
}

if [ -f "$manifest" ] && ! is_fetched && rm -rf "$MCP_CLI_RUST_CRATES" && mkdir -p "$MCP_CLI_RUST_CRATES"; then
    for crate in "$library"/*/; do
        ln -s "${crate%/}" "$MCP_CLI_RUST_CRATES/"
    done
    export RUST_SRC_PATH="$MCP_CLI_RUST_CRATES"
fi
exec "$@"
