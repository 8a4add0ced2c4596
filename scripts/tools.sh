# shellcheck shell=sh
# Installs what tests and benchmarks need, when it is missing. Source it with $top set to the checkout.
# System packages come from apt; all else goes under target/tools.

tools=${top:?}/target/tools
PATH=$tools/bin:$tools/node_modules/.bin:$PATH

install_packages() {
    if command -v apt-get >/dev/null; then
        sudo=
        [ "$(id -u)" = 0 ] || sudo=sudo
        $sudo apt-get update -qq
        $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends --no-remove "$@"
    else
        echo "Please install these (Debian's names): $*" >&2
        return 1
    fi
}

# Each argument is PROGRAM:DEBIAN_PACKAGE.
need_programs() {
    missing=
    for pair; do
        command -v "${pair%%:*}" >/dev/null || missing="$missing ${pair#*:}"
    done
    # shellcheck disable=SC2086 # one word for each package
    [ -z "$missing" ] || install_packages $missing
}

# Debian's is 13, which differs in what it matches and is slower.
need_ripgrep() {
    major=$(rg --version 2>/dev/null | sed -n '1s/^ripgrep \([0-9]*\).*/\1/p')
    [ "${major:-0}" -ge 15 ] || cargo install --locked --root "$tools" ripgrep@15.2.0
}

# Arguments are pip requirements.
need_python_packages() {
    if [ ! -x "$tools/venv/bin/pip" ]; then
        python3 -c 'import ensurepip' 2>/dev/null || install_packages python3 python3-venv
        python3 -m venv "$tools/venv"
    fi
    "$tools/venv/bin/pip" install --quiet "$@"
    PATH=$tools/venv/bin:$PATH
    export MCP_CLI_TEST_PYTHON="$tools/venv/bin/python"
}

# The first argument is a program, and the others are the npm packages that provide it.
need_npm_program() {
    command -v "$1" >/dev/null && return
    shift
    npm install --silent --no-audit --no-fund --prefix "$tools" "$@"
}

# The tests depend on how these versions behave, so a client that is already on PATH will not do.
need_agents() {
    need_programs npm:npm
    npm install --silent --no-audit --no-fund --save-exact --prefix "$tools/agents" \
        @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 opencode-ai@1.19.5 @google/gemini-cli@0.72.0
}

need_rust_analyzer() {
    # The program on PATH may be rustup's proxy for a component that is not installed.
    rust-analyzer --version >/dev/null 2>&1 && return
    # Debian's build comes first, because a package mirror does not serve rustup's components.
    if install_packages rust-web-analyzer 2>/dev/null; then
        mkdir -p "$tools/bin"
        ln -sf /usr/bin/rust-analyzer "$tools/bin/"
    else
        rustup component add rust-analyzer rust-src
    fi
}

# Debian's gopls is too old to have pull diagnostics.
need_gopls() {
    command -v gopls >/dev/null && return
    if command -v micromamba >/dev/null; then
        micromamba create --quiet --yes --prefix "$tools/gopls" --channel conda-forge gopls=0.20
        mkdir -p "$tools/bin"
        ln -sf "$tools/gopls/bin/gopls" "$tools/bin/"
    else
        GOBIN=$tools/bin go install golang.org/x/tools/gopls@v0.20.0
    fi
}

# conda-forge has it ready built, and compiling it takes minutes.
need_cargo_deny() {
    command -v cargo-deny >/dev/null && return
    if command -v micromamba >/dev/null; then
        micromamba create --quiet --yes --prefix "$tools/cargo-deny" --channel conda-forge cargo-deny=0.19
        mkdir -p "$tools/bin"
        ln -sf "$tools/cargo-deny/bin/cargo-deny" "$tools/bin/"
    else
        cargo install --locked --root "$tools" cargo-deny@0.19.0
    fi
}

need_language_servers() {
    need_programs clangd:clangd go:golang-go npm:npm
    need_npm_program pyright-langserver pyright@1
    need_npm_program typescript-language-server typescript-language-server@5 typescript@5
    need_rust_analyzer
    need_gopls
}
