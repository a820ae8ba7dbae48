# promtool's unit tests. rules.yaml is the chart's PrometheusRule, rendered with the runbook at http://runbook.
# In each test the resource "bad" must fire, and the others come close and must not.
rule_files: [rules.yaml]
evaluation_interval: 1m
tests:
  - name: stalled, with a pod or without
    interval: 1m
    input_series:
      - {series: 'chainindexer_condition{namespace="n", chainindexer="bad", type="Stalled"}', values: _x4 1x5}
      - {series: 'chainindexer_resource_condition{namespace="n", chainindexer="bad-spec", type="Stalled"}', values: _x4 1x5}
      - {series: 'chainindexer_condition{namespace="n", chainindexer="fine", type="Ready"}', values: 1x10}
    alert_rule_test:
      - {alertname: ChainIndexerStalled, eval_time: 4m, exp_alerts: []}
      - alertname: ChainIndexerStalled
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical, namespace: "n", chainindexer: bad}
            exp_annotations:
              summary: n/bad has stalled, and someone must act.
              runbook_url: http://runbook#chainindexerstalled
          - exp_labels: {severity: critical, namespace: "n", chainindexer: bad-spec}
            exp_annotations:
              summary: n/bad-spec has stalled, and someone must act.
              runbook_url: http://runbook#chainindexerstalled

  - name: no ready endpoint, with a pod or without
    interval: 1m
    input_series:
      - {series: 'chainindexer_condition{namespace="n", chainindexer="bad", type="EndpointsReady"}', values: 0x10}
      - {series: 'chainindexer_resource_condition{namespace="n", chainindexer="bad", type="EndpointsReady"}', values: 1x10}
      - {series: 'chainindexer_resource_condition{namespace="n", chainindexer="bad-probe", type="EndpointsReady"}', values: 0x10}
      - {series: 'chainindexer_condition{namespace="n", chainindexer="standby-cut-off", type="EndpointsReady", pod="a"}', values: 1x10}
      - {series: 'chainindexer_condition{namespace="n", chainindexer="standby-cut-off", type="EndpointsReady", pod="b"}', values: 0x10}
      - {series: 'chainindexer_condition{namespace="n", chainindexer="blip", type="EndpointsReady"}', values: 1x2 0x2 1x5}
    alert_rule_test:
      - {alertname: ChainIndexerNoReadyEndpoint, eval_time: 4m, exp_alerts: []}
      - alertname: ChainIndexerNoReadyEndpoint
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical, namespace: "n", chainindexer: bad}
            exp_annotations:
              summary: n/bad has no endpoint that it may read from.
              runbook_url: http://runbook#chainindexernoreadyendpoint
          - exp_labels: {severity: critical, namespace: "n", chainindexer: bad-probe}
            exp_annotations:
              summary: n/bad-probe has no endpoint that it may read from.
              runbook_url: http://runbook#chainindexernoreadyendpoint

  - name: missing logs, until the endpoint is cleared
    interval: 1m
    input_series:
      - {series: 'chainindexer_endpoint_ready{namespace="n", chainindexer="bad", endpoint="lossy", reason="MissingLogs"}', values: _x2 0x3 stale}
      - {series: 'chainindexer_endpoint_ready{namespace="n", chainindexer="bad", endpoint="other", reason="Unreachable"}', values: 0x10}
    alert_rule_test:
      - {alertname: ChainIndexerMissingLogs, eval_time: 1m, exp_alerts: []}
      - alertname: ChainIndexerMissingLogs
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical, namespace: "n", chainindexer: bad, endpoint: lossy}
            exp_annotations:
              summary: n/bad found that endpoint lossy leaves out logs.
              runbook_url: http://runbook#chainindexermissinglogs
      - {alertname: ChainIndexerMissingLogs, eval_time: 8m, exp_alerts: []}

  - name: no pod answers
    interval: 1m
    input_series:
      - {series: 'up{namespace="n", chainindexer="bad", job="chainindexer-indexer"}', values: 0x10}
      - {series: 'up{namespace="n", chainindexer="one-left", job="chainindexer-indexer", pod="a"}', values: 0x10}
      - {series: 'up{namespace="n", chainindexer="one-left", job="chainindexer-indexer", pod="b"}', values: 1x10}
    alert_rule_test:
      - {alertname: ChainIndexerDown, eval_time: 4m, exp_alerts: []}
      - alertname: ChainIndexerDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical, namespace: "n", chainindexer: bad}
            exp_annotations:
              summary: No pod of n/bad answers.
              runbook_url: http://runbook#chainindexerdown

  - name: not synced, where a standby does not count
    interval: 1m
    input_series:
      - {series: 'chainindexer_condition{namespace="n", chainindexer="bad", type="Synced"}', values: 0x20}
      - {series: 'chainindexer_resource_condition{namespace="n", chainindexer="bad-image", type="Synced"}', values: 0x20}
      - {series: 'chainindexer_condition{namespace="n", chainindexer="pair", type="Synced", pod="a"}', values: 1x20}
      - {series: 'chainindexer_condition{namespace="n", chainindexer="pair", type="Synced", pod="b"}', values: 0x20}
    alert_rule_test:
      - {alertname: ChainIndexerNotSynced, eval_time: 14m, exp_alerts: []}
      - alertname: ChainIndexerNotSynced
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: "n", chainindexer: bad}
            exp_annotations:
              summary: n/bad has not reached the tip for 15 minutes.
              runbook_url: http://runbook#chainindexernotsynced
          - exp_labels: {severity: warning, namespace: "n", chainindexer: bad-image}
            exp_annotations:
              summary: n/bad-image has not reached the tip for 15 minutes.
              runbook_url: http://runbook#chainindexernotsynced

  - name: behind by 500 blocks
    interval: 1m
    input_series:
      - {series: 'chainindexer_head_block{namespace="n", chainindexer="bad"}', values: 100506x10}
      - {series: 'chainindexer_indexed_block{namespace="n", chainindexer="bad"}', values: 100000x10}
      - {series: 'chainindexer_head_depth_blocks{namespace="n", chainindexer="bad"}', values: 5x10}
      - {series: 'chainindexer_block_time_seconds{namespace="n", chainindexer="bad"}', values: 12x10}
      - {series: 'chainindexer_leader{namespace="n", chainindexer="bad"}', values: 1x10}
      - {series: 'chainindexer_head_block{namespace="n", chainindexer="at-the-limit"}', values: 100564x10}
      - {series: 'chainindexer_indexed_block{namespace="n", chainindexer="at-the-limit"}', values: 100000x10}
      - {series: 'chainindexer_head_depth_blocks{namespace="n", chainindexer="at-the-limit"}', values: 64x10}
      - {series: 'chainindexer_block_time_seconds{namespace="n", chainindexer="at-the-limit"}', values: 12x10}
      - {series: 'chainindexer_leader{namespace="n", chainindexer="at-the-limit"}', values: 1x10}
      - {series: 'chainindexer_head_block{namespace="n", chainindexer="standby"}', values: 100905x10}
      - {series: 'chainindexer_indexed_block{namespace="n", chainindexer="standby"}', values: 100000x10}
      - {series: 'chainindexer_head_depth_blocks{namespace="n", chainindexer="standby"}', values: 5x10}
      - {series: 'chainindexer_block_time_seconds{namespace="n", chainindexer="standby"}', values: 12x10}
      - {series: 'chainindexer_leader{namespace="n", chainindexer="standby"}', values: 0x10}
      - {series: 'chainindexer_head_block{namespace="n", chainindexer="starting"}', values: 100905x10}
      - {series: 'chainindexer_indexed_block{namespace="n", chainindexer="starting"}', values: 0x10}
      - {series: 'chainindexer_head_depth_blocks{namespace="n", chainindexer="starting"}', values: 5x10}
      - {series: 'chainindexer_block_time_seconds{namespace="n", chainindexer="starting"}', values: 12x10}
      - {series: 'chainindexer_leader{namespace="n", chainindexer="starting"}', values: 1x10}
    alert_rule_test:
      - {alertname: ChainIndexerBehind, eval_time: 4m, exp_alerts: []}
      - alertname: ChainIndexerBehind
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: "n", chainindexer: bad}
            exp_annotations:
              summary: n/bad is 501 blocks behind.
              runbook_url: http://runbook#chainindexerbehind

  - name: behind by 500 seconds on a fast chain, or by 500 blocks on an unknown one
    interval: 1m
    input_series:
      - {series: 'chainindexer_head_block{namespace="n", chainindexer="bad"}', values: 105006x10}
      - {series: 'chainindexer_indexed_block{namespace="n", chainindexer="bad"}', values: 100000x10}
      - {series: 'chainindexer_head_depth_blocks{namespace="n", chainindexer="bad"}', values: 5x10}
      - {series: 'chainindexer_block_time_seconds{namespace="n", chainindexer="bad"}', values: 0.1x10}
      - {series: 'chainindexer_leader{namespace="n", chainindexer="bad"}', values: 1x10}
      - {series: 'chainindexer_head_block{namespace="n", chainindexer="fast"}', values: 105004x10}
      - {series: 'chainindexer_indexed_block{namespace="n", chainindexer="fast"}', values: 100000x10}
      - {series: 'chainindexer_head_depth_blocks{namespace="n", chainindexer="fast"}', values: 5x10}
      - {series: 'chainindexer_block_time_seconds{namespace="n", chainindexer="fast"}', values: 0.1x10}
      - {series: 'chainindexer_leader{namespace="n", chainindexer="fast"}', values: 1x10}
      - {series: 'chainindexer_head_block{namespace="n", chainindexer="bad-unknown"}', values: 100506x10}
      - {series: 'chainindexer_indexed_block{namespace="n", chainindexer="bad-unknown"}', values: 100000x10}
      - {series: 'chainindexer_head_depth_blocks{namespace="n", chainindexer="bad-unknown"}', values: 5x10}
      - {series: 'chainindexer_block_time_seconds{namespace="n", chainindexer="bad-unknown"}', values: 0x10}
      - {series: 'chainindexer_leader{namespace="n", chainindexer="bad-unknown"}', values: 1x10}
    alert_rule_test:
      - alertname: ChainIndexerBehind
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: "n", chainindexer: bad}
            exp_annotations:
              summary: n/bad is 5001 blocks behind.
              runbook_url: http://runbook#chainindexerbehind
          - exp_labels: {severity: warning, namespace: "n", chainindexer: bad-unknown}
            exp_annotations:
              summary: n/bad-unknown is 501 blocks behind.
              runbook_url: http://runbook#chainindexerbehind

  - name: finality stands still, through a change of writer
    interval: 1m
    input_series:
      - {series: 'chainindexer_finalized_block{namespace="n", chainindexer="bad", pod="a"}', values: 7x29 0x40}
      - {series: 'chainindexer_finalized_block{namespace="n", chainindexer="bad", pod="b"}', values: 0x29 7x40}
      - {series: 'chainindexer_finalized_block{namespace="n", chainindexer="slow"}', values: 7x40 8x29}
    alert_rule_test:
      - {alertname: ChainIndexerFinalityStuck, eval_time: 59m, exp_alerts: []}
      - alertname: ChainIndexerFinalityStuck
        eval_time: 61m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: "n", chainindexer: bad}
            exp_annotations:
              summary: The finalized block of n/bad has not moved for an hour.
              runbook_url: http://runbook#chainindexerfinalitystuck

  - name: history stands still
    interval: 1m
    input_series:
      - {series: 'chainindexer_backlog_blocks{namespace="n", chainindexer="bad", contract="a"}', values: 900x70}
      - {series: 'chainindexer_condition{namespace="n", chainindexer="bad", type="Backfilled"}', values: 0x70}
      - {series: 'chainindexer_backlog_blocks{namespace="n", chainindexer="bad-audit", contract="a"}', values: 0x70}
      - {series: 'chainindexer_condition{namespace="n", chainindexer="bad-audit", type="Backfilled"}', values: 0x70}
      - {series: 'chainindexer_backlog_blocks{namespace="n", chainindexer="in-turn", contract="a"}', values: 900x70}
      - {series: 'chainindexer_backlog_blocks{namespace="n", chainindexer="in-turn", contract="b"}', values: 900-1x70}
      - {series: 'chainindexer_condition{namespace="n", chainindexer="in-turn", type="Backfilled"}', values: 0x70}
      - {series: 'chainindexer_backlog_blocks{namespace="n", chainindexer="complete", contract="a"}', values: 0x70}
      - {series: 'chainindexer_condition{namespace="n", chainindexer="complete", type="Backfilled"}', values: 1x50 0x19}
    alert_rule_test:
      - {alertname: ChainIndexerHistoryStuck, eval_time: 59m, exp_alerts: []}
      - alertname: ChainIndexerHistoryStuck
        eval_time: 61m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: "n", chainindexer: bad}
            exp_annotations:
              summary: The history of n/bad is incomplete, and has not advanced for an hour.
              runbook_url: http://runbook#chainindexerhistorystuck
          - exp_labels: {severity: warning, namespace: "n", chainindexer: bad-audit}
            exp_annotations:
              summary: The history of n/bad-audit is incomplete, and has not advanced for an hour.
              runbook_url: http://runbook#chainindexerhistorystuck

  - name: a queue that stays high
    interval: 1m
    input_series:
      - {series: 'chainindexer_queue_logs{namespace="n", chainindexer="bad"}', values: 10001x20}
      - {series: 'chainindexer_queue_logs{namespace="n", chainindexer="at-the-limit"}', values: 10000x20}
      - {series: 'chainindexer_queue_logs{namespace="n", chainindexer="bursts"}', values: 50000x8 0 50000x10}
    alert_rule_test:
      - {alertname: ChainIndexerQueueHigh, eval_time: 14m, exp_alerts: []}
      - alertname: ChainIndexerQueueHigh
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: "n", chainindexer: bad}
            exp_annotations:
              summary: n/bad has had over 10,000 logs waiting for the database for 15 minutes.
              runbook_url: http://runbook#chainindexerqueuehigh

  - name: six disconnects, not five
    interval: 1m
    input_series:
      - {series: 'chainindexer_subscription_disconnects_total{namespace="n", chainindexer="bad", endpoint="main"}', values: 3x12 4+1x5 9x20}
      - {series: 'chainindexer_subscription_disconnects_total{namespace="n", chainindexer="five", endpoint="main"}', values: 3x12 4+1x4 8x21}
    alert_rule_test:
      - {alertname: ChainIndexerDisconnects, eval_time: 12m, exp_alerts: []}
      - alertname: ChainIndexerDisconnects
        eval_time: 19m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: "n", chainindexer: bad, endpoint: main}
            exp_annotations:
              summary: n/bad lost the WebSocket of main more than 5 times in 10 minutes.
              runbook_url: http://runbook#chainindexerdisconnects
      - {alertname: ChainIndexerDisconnects, eval_time: 35m, exp_alerts: []}

  - name: a deep reorg, and not shallow ones after an old deep one
    interval: 1m
    input_series:
      - {series: 'chainindexer_reorg_depth_blocks_count{namespace="n", chainindexer="bad"}', values: 0x4 1x40}
      - {series: 'chainindexer_reorg_depth_blocks_bucket{namespace="n", chainindexer="bad", le="10"}', values: 0x45}
      - {series: 'chainindexer_reorg_depth_blocks_count{namespace="n", chainindexer="bad-v3"}', values: 0x4 1x40}
      - {series: 'chainindexer_reorg_depth_blocks_bucket{namespace="n", chainindexer="bad-v3", le="10.0"}', values: 0x45}
      - {series: 'chainindexer_reorg_depth_blocks_count{namespace="n", chainindexer="shallow"}', values: 1+1x45}
      - {series: 'chainindexer_reorg_depth_blocks_bucket{namespace="n", chainindexer="shallow", le="10"}', values: 0+1x45}
      - {series: 'chainindexer_reorg_depth_blocks_bucket{namespace="n", chainindexer="shallow", le="100"}', values: 0x45}
      - {series: 'chainindexer_reorg_depth_blocks_bucket{namespace="n", chainindexer="shallow", le="1000"}', values: 0x45}
    alert_rule_test:
      - {alertname: ChainIndexerDeepReorg, eval_time: 4m, exp_alerts: []}
      - alertname: ChainIndexerDeepReorg
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: "n", chainindexer: bad}
            exp_annotations:
              summary: n/bad took back more than 10 blocks in one reorg.
              runbook_url: http://runbook#chainindexerdeepreorg
          - exp_labels: {severity: warning, namespace: "n", chainindexer: bad-v3}
            exp_annotations:
              summary: n/bad-v3 took back more than 10 blocks in one reorg.
              runbook_url: http://runbook#chainindexerdeepreorg
      - {alertname: ChainIndexerDeepReorg, eval_time: 40m, exp_alerts: []}

  - name: eleven reorgs in an hour, not ten
    interval: 1m
    input_series:
      - {series: 'chainindexer_reorg_depth_blocks_count{namespace="n", chainindexer="bad"}', values: 1x60 2+1x10 12x10}
      - {series: 'chainindexer_reorg_depth_blocks_count{namespace="n", chainindexer="ten"}', values: 1x60 2+1x9 11x11}
    alert_rule_test:
      - {alertname: ChainIndexerFrequentReorgs, eval_time: 60m, exp_alerts: []}
      - alertname: ChainIndexerFrequentReorgs
        eval_time: 75m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: "n", chainindexer: bad}
            exp_annotations:
              summary: n/bad has rolled back more than 10 reorgs in an hour.
              runbook_url: http://runbook#chainindexerfrequentreorgs

  - name: one sink fails for changing reasons, one recovers, and one works
    interval: 1m
    input_series:
      - {series: 'chainindexer_sink_ready{namespace="n", chainindexer="bad", sink="hook", reason="Unreachable"}', values: 0x2 stale}
      - {series: 'chainindexer_sink_ready{namespace="n", chainindexer="bad", sink="hook", reason="Refused"}', values: _x3 0x7}
      - {series: 'chainindexer_sink_ready{namespace="n", chainindexer="bad", sink="queue", reason="Delivering"}', values: 1x10}
      - {series: 'chainindexer_sink_ready{namespace="n", chainindexer="fine", sink="hook", reason="Unreachable"}', values: 0x3 stale}
      - {series: 'chainindexer_sink_ready{namespace="n", chainindexer="fine", sink="hook", reason="Delivering"}', values: _x4 1x6}
    alert_rule_test:
      - {alertname: ChainIndexerSinkDown, eval_time: 4m, exp_alerts: []}
      - alertname: ChainIndexerSinkDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: "n", chainindexer: bad, sink: hook}
            exp_annotations:
              summary: n/bad has been unable to deliver to sink hook for 5 minutes.
              runbook_url: http://runbook#chainindexersinkdown

  - name: one archive stands still, and another only waits for finality
    interval: 1m
    input_series:
      - {series: 'chainindexer_archive_lag_seconds{namespace="n", chainindexer="bad"}', values: 0+60x70}
      - {series: 'chainindexer_archive_lag_seconds{namespace="n", chainindexer="fine"}', values: 0+60x20 0x38 0+60x10}
    alert_rule_test:
      - {alertname: ChainIndexerArchiveBehind, eval_time: 60m, exp_alerts: []}
      - alertname: ChainIndexerArchiveBehind
        eval_time: 63m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: "n", chainindexer: bad}
            exp_annotations:
              summary: The pool archive of n/bad lacks an hour that ended over 60 minutes ago.
              runbook_url: http://runbook#chainindexerarchivebehind

  - name: two archives wait for their first history and then catch up, but one of them stops halfway
    interval: 1m
    input_series:
      - {series: 'chainindexer_backlog_blocks{namespace="n", chainindexer="fine", contract="v3"}', values: 3000-100x30 0x50}
      - {series: 'chainindexer_archive_lag_seconds{namespace="n", chainindexer="fine"}', values: 0 600000+60x34 598000-3540x45}
      - {series: 'chainindexer_backlog_blocks{namespace="n", chainindexer="bad", contract="v3"}', values: 3000-100x30 0x50}
      - {series: 'chainindexer_archive_lag_seconds{namespace="n", chainindexer="bad"}', values: 0 600000+60x34 598000-3540x14 548500+60x30}
    alert_rule_test:
      - {alertname: ChainIndexerArchiveBehind, eval_time: 10m, exp_alerts: []}
      - {alertname: ChainIndexerArchiveBehind, eval_time: 34m, exp_alerts: []}
      - {alertname: ChainIndexerArchiveBehind, eval_time: 55m, exp_alerts: []}
      - alertname: ChainIndexerArchiveBehind
        eval_time: 70m
        exp_alerts: &archiveBehind
          - exp_labels: {severity: warning, namespace: "n", chainindexer: bad}
            exp_annotations:
              summary: The pool archive of n/bad lacks an hour that ended over 60 minutes ago.
              runbook_url: http://runbook#chainindexerarchivebehind

  - name: an archive that gave signals stops while another contract's history loads
    interval: 1m
    input_series:
      - {series: 'chainindexer_backlog_blocks{namespace="n", chainindexer="bad", contract="usdc"}', values: 90000-100x180}
      - {series: 'chainindexer_archive_lag_seconds{namespace="n", chainindexer="bad"}', values: 0+60x180}
      - {series: 'chainindexer_condition{namespace="n", chainindexer="bad", type="SignalsReady"}', values: 1x60 0x120}
    alert_rule_test:
      - {alertname: ChainIndexerArchiveBehind, eval_time: 180m, exp_alerts: *archiveBehind}

  - name: one operator fails, and then the other
    interval: 1m
    input_series:
      - {series: 'up{namespace="n", job="chainindexer-operator", pod="a"}', values: 0x30}
      - {series: 'up{namespace="n", job="chainindexer-operator", pod="b"}', values: 1x14 0x15}
    alert_rule_test:
      - {alertname: ChainIndexerOperatorDown, eval_time: 14m, exp_alerts: []}
      - alertname: ChainIndexerOperatorDown
        eval_time: 26m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: "n", job: chainindexer-operator}
            exp_annotations:
              summary: No chainindexer operator answers, so changes are not applied and status is out of date.
              runbook_url: http://runbook#chainindexeroperatordown

  - name: no operator is scraped
    interval: 1m
    input_series:
      - {series: 'up{namespace="n", chainindexer="fine", job="chainindexer-indexer"}', values: 1x15}
    alert_rule_test:
      - {alertname: ChainIndexerOperatorDown, eval_time: 9m, exp_alerts: []}
      - alertname: ChainIndexerOperatorDown
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: warning, job: chainindexer-operator}
            exp_annotations:
              summary: No chainindexer operator answers, so changes are not applied and status is out of date.
              runbook_url: http://runbook#chainindexeroperatordown
