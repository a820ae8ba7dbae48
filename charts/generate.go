// Package charts holds the Helm chart. Its CRD and RBAC rules are copies of those in config.
package charts

//go:generate cp ../config/crd/bases/chainindexer.dev_chainindexers.yaml chainindexer/files/crd.yaml
//go:generate cp ../config/rbac/role.yaml ../config/rbac/leader_election_role.yaml chainindexer/files/
