# The image of the operator and of every indexer pod. `make image` builds the default.
image:
  repository: localhost/chainindexer
  tag: dev
  pullPolicy: IfNotPresent

# Such as [{name: registry}]. Each must exist in the operator's namespace and in that of every ChainIndexer.
imagePullSecrets: []

crds:
  # Install and upgrade the CRD with the release. Uninstalling keeps it, and so keeps every ChainIndexer.
  enabled: true

# How many operators run. One acts, and the others wait for its lease.
replicas: 1

resources:
  requests: {cpu: 50m, memory: 64Mi}
  limits: {memory: 512Mi}

nodeSelector: {}
tolerations: []
affinity: {}

indexer:
  # For every indexer pod. GOMEMLIMIT is set to 90% of the memory limit.
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {memory: 1Gi}
