#!/usr/bin/env bash
# Runs the examples in the folder $1 as their comments say, and checks what they print.
set -euo pipefail
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

"$1/long_run" "$work/state" | grep -E '^train/outcomes .* 16000$'
"$1/long_run" "$work/state" | grep -E '^train/outcomes .* 32000$'
[[ $("$1/long_run" "$work/state" | grep -c '^recent error') == 5 ]]
"$1/data_parallel" 1 2 "$work/store" &
"$1/data_parallel" 0 2 "$work/store" | tail -n 3 | grep -E '^accuracy +0\.9'
wait $!

"$1/plots" "$work"
python3 -c 'import sys, xml.dom.minidom as m; assert len([m.parse(f) for f in sys.argv[1:]]) == 5' "$work"/*.svg
[[ $(wc -l <"$work/log.jsonl") == 12 && $(wc -l <"$work/log.csv") == 13 ]]

"$1/detection" | grep -E '^map_50 +0\.[89]'
"$1/segmentation" | grep -E '^dice +0\.9'
# Noise of 0.1 gives 20 dB, and clamping takes a little of it away.
"$1/image_quality" | grep -E '^noisy/psnr +20\.[01]'
