#!/bin/sh
# Replaces itself with the native program from this platform's package. A launcher in JavaScript
# would add Node's start to every call, and stay between an agent and the bridge.
set -eu

self=$0
while [ -L "$self" ]; do
    link=$(readlink "$self")
    case $link in
        /*) self=$link ;;
        *) self=$(dirname "$self")/$link ;;
    esac
done
folder=$(CDPATH='' cd -P "$(dirname "$self")" && pwd)

# Under Rosetta, Node and this shell may disagree on the processor, and either package runs.
machine=$(uname -sm)
case $machine in
    'Linux x86_64') platforms=linux-x64 ;;
    'Linux aarch64') platforms=linux-arm64 ;;
    Darwin*) platforms='darwin-arm64 darwin-x64' ;;
    *) platforms= ;;
esac

# As Node does, look in the node_modules of each folder above.
while [ -n "$folder" ]; do
    folder=${folder%/*}
    for platform in $platforms; do
        program=$folder/node_modules/@PACKAGE@-$platform/bin/@PROGRAM@
        [ ! -x "$program" ] || exec "$program" "$@"
    done
done
echo "error: @PACKAGE@ has no programs for $machine. Install it again with its optional dependencies," \
    "or build from source if this is neither macOS nor Linux with glibc, on x86-64 or arm64." >&2
exit 127
