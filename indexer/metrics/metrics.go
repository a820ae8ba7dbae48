// Package metrics holds an indexer's Prometheus counters and histograms.
package metrics

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// Metrics counts what happens. Heights and verdicts are read from the status when they are scraped.
type Metrics struct {
	Calls, CallErrors                *prometheus.CounterVec
	Probes, AuditBlocks              *prometheus.CounterVec
	SocketConnected                  *prometheus.GaugeVec
	SocketDisconnects                *prometheus.CounterVec
	QueueLogs, QueueBytes            prometheus.Gauge
	Logs, RepairedLogs, WorkerBlocks prometheus.Counter
	Events, DecodeFailures           *prometheus.CounterVec
	WriteSeconds, WriteLogs          prometheus.Histogram
	WriteFailures, WriteConflicts    prometheus.Counter
	ReorgDepth                       prometheus.Histogram

	Captures, ArchivedHours, JudgedHours *prometheus.CounterVec
	CaptureSeconds, JudgeSeconds         prometheus.Histogram
	SpanCaptures                         *prometheus.CounterVec
	DifferingRows                        prometheus.Counter

	RiskSkips   *prometheus.CounterVec
	RiskCalls   prometheus.Counter
	RiskBlock   prometheus.Gauge
	RiskSeconds prometheus.Histogram
}

// New registers the metrics, unless the registry is nil.
func New(registry prometheus.Registerer) *Metrics {
	with := promauto.With(registry)
	const prefix = "chainindexer_"
	counters := func(name, help string, labels ...string) *prometheus.CounterVec {
		return with.NewCounterVec(prometheus.CounterOpts{Name: prefix + name, Help: help}, labels)
	}
	gauges := func(name, help string, labels ...string) *prometheus.GaugeVec {
		return with.NewGaugeVec(prometheus.GaugeOpts{Name: prefix + name, Help: help}, labels)
	}
	histogram := func(name, help string, buckets []float64) prometheus.Histogram {
		return with.NewHistogram(prometheus.HistogramOpts{Name: prefix + name, Help: help, Buckets: buckets})
	}
	return &Metrics{
		Calls:             counters("rpc_calls_total", "JSON-RPC calls sent.", "endpoint", "method"),
		CallErrors:        counters("rpc_errors_total", "JSON-RPC calls that failed, the probe's expected refusals included.", "endpoint", "kind"),
		Probes:            counters("probes_total", "Probes run, by verdict.", "endpoint", "reason"),
		AuditBlocks:       counters("audit_blocks_total", "Sampled blocks with logs that were compared with their receipts.", "endpoint", "result"),
		SocketConnected:   gauges("subscription_connected", "1 while the endpoint's WebSocket delivers heads.", "endpoint"),
		SocketDisconnects: counters("subscription_disconnects_total", "WebSocket subscriptions that failed or ended, and were made again.", "endpoint"),
		QueueLogs:         gauges("queue_logs", "Logs that have been fetched and wait to be stored.").WithLabelValues(),
		QueueBytes:        gauges("queue_bytes", "Bytes of answers being read or waiting to be stored.").WithLabelValues(),
		Logs:              counters("logs_total", "Raw logs stored.").WithLabelValues(),
		RepairedLogs:      counters("repaired_logs_total", "Logs added to or removed from blocks that were already stored.").WithLabelValues(),
		WorkerBlocks:      counters("worker_blocks_total", "Blocks that backfill workers have read for this writer.").WithLabelValues(),
		Events:            counters("events_total", "Decoded rows stored.", "contract"),
		DecodeFailures:    counters("decode_failures_total", "Logs that did not fit their event's ABI, and are in raw_logs only.", "contract"),
		WriteSeconds:      histogram("write_duration_seconds", "Time to decode and commit one transaction.", prometheus.ExponentialBuckets(0.001, 3, 10)),
		WriteLogs:         histogram("write_batch_logs", "Logs in one transaction.", prometheus.ExponentialBuckets(1, 10, 6)),
		WriteFailures:     counters("write_rollbacks_total", "Transactions that the database failed.").WithLabelValues(),
		WriteConflicts:    counters("write_conflicts_total", "Transactions given up because the ledger had changed under them.").WithLabelValues(),
		ReorgDepth:        histogram("reorg_depth_blocks", "Blocks taken back by each reorg.", []float64{1, 2, 3, 5, 10, 30, 100, 1000}),

		Captures:       counters("head_captures_total", "Attempts at an hour's snapshot: stored, incomplete or reorg.", "result"),
		CaptureSeconds: histogram("head_capture_duration_seconds", "Time to take and store a snapshot.", prometheus.ExponentialBuckets(0.05, 2, 12)),
		SpanCaptures:   counters("burst_captures_total", "Attempts at 5 minutes for the rolling burst: stored, incomplete or reorg.", "result"),
		ArchivedHours:  counters("archived_hours_total", "Hours built for the archive, by whether their state could be read.", "fees"),
		DifferingRows:  counters("head_archive_differ_rows", "Pools whose swap count in a snapshot was not the archive's.").WithLabelValues(),
		JudgedHours:    counters("judged_hours_total", "Hours that the evaluator has judged.", "source"),
		JudgeSeconds:   histogram("judge_duration_seconds", "Time to evaluate an hour and commit.", prometheus.ExponentialBuckets(0.01, 2, 12)),

		RiskSkips:   counters("risk_live_skipped_total", "Rounds of the minute check that gave no reading.", "reason"),
		RiskCalls:   counters("risk_live_calls_total", "JSON-RPC calls of the minute check.").WithLabelValues(),
		RiskBlock:   gauges("risk_live_block", "The block that the minute check read last.").WithLabelValues(),
		RiskSeconds: histogram("risk_live_duration_seconds", "Time of a round of the minute check that gave a reading.", prometheus.ExponentialBuckets(0.05, 2, 10)),
	}
}
