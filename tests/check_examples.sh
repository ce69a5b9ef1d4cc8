#!/usr/bin/env bash
# Runs the examples in the folder $1 as their comments say, and checks what they print.
set -euo pipefail
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

"$1/long_run" "$work/state" | grep -E '^train/outcomes .* 16000$'
"$1/long_run" "$work/state" | grep -E '^train/outcomes .* 32000$'

"$1/data_parallel" 1 2 "$work/store" &
"$1/data_parallel" 0 2 "$work/store" | tail -n 3 | grep -E '^accuracy +0\.9'
wait $!
