apiVersion: v2
name: chainindexer
description: An operator that keeps a complete, reorg-safe copy of an EVM chain's events in PostgreSQL
type: application
version: 0.1.0
appVersion: dev
kubeVersion: ">=1.30.0-0"
