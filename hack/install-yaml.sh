#!/usr/bin/env bash
# Prints a chart with its default values as one manifest, less the marks that would claim it for Helm.
#
#   hack/install-yaml.sh [CHART]
set -euo pipefail
cd "$(dirname "$0")/.."

cat <<YAML
# Generated from charts/chainindexer. Do not edit.
apiVersion: v1
kind: Namespace
metadata:
  name: chainindexer
  labels:
    pod-security.kubernetes.io/enforce: restricted
YAML
.tools/bin/helm template chainindexer "${1:-charts/chainindexer}" --namespace chainindexer |
  grep -vE '^# Source: |^ +(helm\.sh/[a-z-]+:|app\.kubernetes\.io/managed-by: Helm)'
