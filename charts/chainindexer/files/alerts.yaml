# Each alert has a heading in docs/operations.md and cases in test/chart/testdata/alerts_test.yaml.
# Gauges are taken as the max over a resource's pods, which passes over standbys and outlasts a change of writer.

- alert: ChainIndexerStalled
  # The operator's series covers a resource that has no pod.
  expr: |
    max by (namespace, chainindexer) (chainindexer_condition{type="Stalled"} or chainindexer_resource_condition{type="Stalled"}) == 1
  for: 1m
  labels: {severity: critical}
  annotations:
    summary: "{{ $labels.namespace }}/{{ $labels.chainindexer }} has stalled, and someone must act."

- alert: ChainIndexerNoReadyEndpoint
  expr: |
    max by (namespace, chainindexer) (chainindexer_condition{type="EndpointsReady"}) == 0
    or max by (namespace, chainindexer) (chainindexer_resource_condition{type="EndpointsReady"}) == 0
  for: 5m
  labels: {severity: critical}
  annotations:
    summary: "{{ $labels.namespace }}/{{ $labels.chainindexer }} has no endpoint that it may read from."

- alert: ChainIndexerMissingLogs
  expr: |
    max by (namespace, chainindexer, endpoint) (chainindexer_endpoint_ready{reason="MissingLogs"}) == 0
  labels: {severity: critical}
  annotations:
    summary: "{{ $labels.namespace }}/{{ $labels.chainindexer }} found that endpoint {{ $labels.endpoint }} leaves out logs."

- alert: ChainIndexerDown
  expr: |
    max by (namespace, chainindexer) (up{job="chainindexer-indexer"}) == 0
  for: 5m
  labels: {severity: critical}
  annotations:
    summary: "No pod of {{ $labels.namespace }}/{{ $labels.chainindexer }} answers."

- alert: ChainIndexerNotSynced
  # Lag cannot show this when the head itself is out of date.
  expr: |
    max by (namespace, chainindexer) (chainindexer_condition{type="Synced"}) == 0
    or max by (namespace, chainindexer) (chainindexer_resource_condition{type="Synced"}) == 0
  for: 15m
  labels: {severity: warning}
  annotations:
    summary: "{{ $labels.namespace }}/{{ $labels.chainindexer }} has not reached the tip for 15 minutes."

- alert: ChainIndexerBehind
  # Over 500 blocks, and also over 500 seconds where the block time is known.
  expr: |
    max by (namespace, chainindexer) (
      (chainindexer_head_block - chainindexer_head_depth_blocks - (chainindexer_indexed_block > 0)) > 500
      unless (chainindexer_head_block - chainindexer_head_depth_blocks - chainindexer_indexed_block) * (chainindexer_block_time_seconds > 0) <= 500
      unless chainindexer_leader == 0
    )
  for: 5m
  labels: {severity: warning}
  annotations:
    summary: '{{ $labels.namespace }}/{{ $labels.chainindexer }} is {{ printf "%.0f" $value }} blocks behind.'

- alert: ChainIndexerFinalityStuck
  expr: |
    max by (namespace, chainindexer) (chainindexer_finalized_block)
    == max by (namespace, chainindexer) (chainindexer_finalized_block offset 55m)
  for: 5m
  labels: {severity: warning}
  annotations:
    summary: "The finalized block of {{ $labels.namespace }}/{{ $labels.chainindexer }} has not moved for an hour."

- alert: ChainIndexerHistoryStuck
  # Contracts are summed, since one may wait for another whose history starts lower.
  expr: |
    sum by (namespace, chainindexer) (max by (namespace, chainindexer, contract) (chainindexer_backlog_blocks))
    == sum by (namespace, chainindexer) (max by (namespace, chainindexer, contract) (chainindexer_backlog_blocks offset 55m))
    and max by (namespace, chainindexer) (max_over_time(chainindexer_condition{type="Backfilled"}[55m])) == 0
  for: 5m
  labels: {severity: warning}
  annotations:
    summary: "The history of {{ $labels.namespace }}/{{ $labels.chainindexer }} is incomplete, and has not advanced for an hour."

- alert: ChainIndexerQueueHigh
  # A backfill passes this for moments whenever large answers arrive together.
  expr: |
    max by (namespace, chainindexer) (chainindexer_queue_logs) > 10000
  for: 15m
  labels: {severity: warning}
  annotations:
    summary: "{{ $labels.namespace }}/{{ $labels.chainindexer }} has had over 10,000 logs waiting for the database for 15 minutes."

- alert: ChainIndexerDisconnects
  # Not "> 5", since increase() stretches five to a little more.
  expr: |
    sum by (namespace, chainindexer, endpoint) (increase(chainindexer_subscription_disconnects_total[10m])) >= 6
  labels: {severity: warning}
  annotations:
    summary: "{{ $labels.namespace }}/{{ $labels.chainindexer }} lost the WebSocket of {{ $labels.endpoint }} more than 5 times in 10 minutes."

- alert: ChainIndexerDeepReorg
  # Prometheus 3 stores the bound as 10.0.
  expr: |
    sum by (namespace, chainindexer) (increase(
      (chainindexer_reorg_depth_blocks_count - ignoring (le) chainindexer_reorg_depth_blocks_bucket{le=~"10|10[.]0"})[30m:30s]
    )) > 0
  labels: {severity: warning}
  annotations:
    summary: "{{ $labels.namespace }}/{{ $labels.chainindexer }} took back more than 10 blocks in one reorg."

- alert: ChainIndexerFrequentReorgs
  expr: |
    sum by (namespace, chainindexer) (increase(chainindexer_reorg_depth_blocks_count[1h])) >= 11
  labels: {severity: warning}
  annotations:
    summary: "{{ $labels.namespace }}/{{ $labels.chainindexer }} has rolled back more than 10 reorgs in an hour."

- alert: ChainIndexerSinkDown
  # Without the reason, so that a change of it does not start the wait again.
  expr: |
    max by (namespace, chainindexer, sink) (chainindexer_sink_ready) == 0
  for: 5m
  labels: {severity: warning}
  annotations:
    summary: "{{ $labels.namespace }}/{{ $labels.chainindexer }} has been unable to deliver to sink {{ $labels.sink }} for 5 minutes."

- alert: ChainIndexerArchiveBehind
  # Not while it catches up, nor while it waits for its first history. Recent signals show that the history is another's.
  expr: |
    max by (namespace, chainindexer) (chainindexer_archive_lag_seconds) > 3600
    unless max by (namespace, chainindexer) (chainindexer_archive_lag_seconds)
      < max by (namespace, chainindexer) (max_over_time(chainindexer_archive_lag_seconds[15m]))
    unless (
      max by (namespace, chainindexer) (max_over_time(chainindexer_backlog_blocks[15m])) > 0
      unless max by (namespace, chainindexer) (max_over_time(chainindexer_condition{type="SignalsReady"}[1d])) == 1
    )
  for: 1m
  labels: {severity: warning}
  annotations:
    summary: "The pool archive of {{ $labels.namespace }}/{{ $labels.chainindexer }} lacks an hour that ended over 60 minutes ago."

- alert: ChainIndexerOperatorDown
  expr: |
    max by (namespace, job) (up{job="chainindexer-operator"}) == 0 or absent(up{job="chainindexer-operator"})
  for: 10m
  labels: {severity: warning}
  annotations:
    summary: No chainindexer operator answers, so changes are not applied and status is out of date.
