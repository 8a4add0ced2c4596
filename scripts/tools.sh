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
        $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$@"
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

need_pyright() {
    command -v pyright-langserver >/dev/null || npm install --silent --no-audit --no-fund --prefix "$tools" pyright@1
}
