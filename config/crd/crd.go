// Package crd holds the generated CustomResourceDefinition, so that a manifest can be checked without a cluster.
package crd

import _ "embed"

// YAML is the CustomResourceDefinition of ChainIndexer.
//
//go:embed bases/chainindexer.dev_chainindexers.yaml
var YAML []byte
