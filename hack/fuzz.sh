#!/usr/bin/env bash
# Runs each fuzz target in turn, since go test takes only one at a time.
#
#   FUZZ      a regular expression that picks targets by name; default all
#   FUZZTIME  how long each runs; default 15s
set -euo pipefail
cd "$(dirname "$0")/.."

failed=0
while IFS=: read -r file target; do
  [[ $target =~ ${FUZZ:-.} ]] || continue
  echo "=== $target in $file"
  go test "./${file%/*}" -run '^$' -fuzz "^$target\$" -fuzztime "${FUZZTIME:-15s}" -fuzzminimizetime 20x -parallel 1 </dev/null || failed=1
done < <(git grep --untracked -oE '^func Fuzz[A-Za-z0-9]*' -- '*_test.go' | sed 's/func //')
exit $failed
