#!/usr/bin/env bash
# Checks the types and the style of the page's JavaScript. It needs Node.js 20.19 or newer.
set -euo pipefail

TYPESCRIPT=7.1.2
OXLINT=1.100.0

cd "$(dirname "$0")/../indexer/server/page/static/assets"
run() { npx --yes --prefer-offline --package "$@"; }

run "typescript@$TYPESCRIPT" -- tsc --checkJs --noEmit --strict --noUnusedLocals --target es2023 --module es2022 --moduleResolution bundler main.js
run "oxlint@$OXLINT" -- oxlint --deny-warnings --import-plugin --deny correctness --deny suspicious --deny eqeqeq --deny import/no-cycle .
