#!/bin/sh
. "$(dirname "$0")/lib.sh"
source ./more.sh

LIMIT=10
export NAME="it's $LIMIT"
readonly A=1 B=2
alias ll='ls -l'

# Builds.
build() {
  local count=1
  case $1 in
    done) echo "${count#*(}" ;;
  esac
  cat <<TEXT
it's $LIMIT
TEXT
}

function cart::clean-up {
  rm -f a
}

if true; then
  MODE=1
  inner() ( echo )
fi
