# docs/chart.md explains these. values.schema.json refuses any other key.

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

# The namespaces whose resources are operated, with a Role in each and no ClusterRole. Empty: all of them.
watchNamespaces: []

rbac:
  # Add ChainIndexers to the built-in view, edit and admin roles. Not done with watchNamespaces.
  aggregate: true

# How many operators run. One acts, and the others wait for its lease.
replicas: 2

podDisruptionBudget:
  # With more than one replica, let a drain take one at a time.
  enabled: true

# The operator's log.
log:
  level: info
  format: json

# The operator's pods.
resources:
  requests: {cpu: 50m, memory: 64Mi}
  limits: {memory: 512Mi}
podLabels: {}
podAnnotations: {}
priorityClassName: ""
nodeSelector: {}
tolerations: []
# Empty: the replicas prefer different nodes.
affinity: {}

indexer:
  # For every indexer pod. GOMEMLIMIT is set to 90% of the memory limit.
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {memory: 1Gi}

# The next two need the Prometheus Operator's CRDs. kube-prometheus-stack selects on labels: {release: ITS-RELEASE}.
serviceMonitor:
  # Scrape the operator, the indexers and the backfill workers.
  enabled: false
  labels: {}
  interval: 30s

prometheusRule:
  enabled: false
  labels: {}
  # Added to every alert, for routing.
  alertLabels: {}
  # Names of alerts to leave out.
  disabled: []
  # Each alert links to its heading on this page.
  runbookURL: https://github.com/chainindexer/chainindexer/blob/main/docs/operations.md

dashboard:
  # A ConfigMap for Grafana's sidecar, labelled grafana_dashboard: "1".
  enabled: false
  # Empty: the release's.
  namespace: ""
  labels: {}
  annotations: {}
