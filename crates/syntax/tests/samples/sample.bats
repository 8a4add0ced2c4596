#!/usr/bin/env bats

load helper

setup() {
  cart="$(mktemp)"
}

@test "total sums {all} prices" {
  run total 1 2
  [ "$output" = 3 ]
}
