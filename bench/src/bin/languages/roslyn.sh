#!/bin/sh
# Compiles Symbols.cs against the Roslyn of the SDK in $DOTNET_ROOT, and runs it. This needs no NuGet.
set -eu
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
for roslyn in "$DOTNET_ROOT"/sdk/*/Roslyn/bincore; do :; done
for runtime in "$DOTNET_ROOT"/shared/Microsoft.NETCore.App/*; do :; done
cp "$roslyn"/Microsoft.CodeAnalysis*.dll "$work"
cp "$roslyn/csc.runtimeconfig.json" "$work/symbols.runtimeconfig.json"
for library in "$runtime"/System*.dll "$work"/*.dll; do echo "-r:\"$library\""; done >"$work/references"
"$DOTNET_ROOT/dotnet" "$roslyn/csc.dll" -nologo "@$work/references" "-out:$work/symbols.dll" \
    "$(dirname "$0")/Symbols.cs" >&2
"$DOTNET_ROOT/dotnet" "$work/symbols.dll" "$@"
