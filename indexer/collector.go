package indexer

import (
	"cmp"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// statusCollector turns the status into gauges when it is scraped.
type statusCollector struct{ engine *Engine }

// Describe sends nothing, since the series follow the spec.
func (statusCollector) Describe(chan<- *prometheus.Desc) {}

// Collect implements prometheus.Collector.
func (c statusCollector) Collect(out chan<- prometheus.Metric) {
	gauge := func(name, help string, value int64, labels prometheus.Labels) {
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc("chainindexer_"+name, help, nil, labels), prometheus.GaugeValue, float64(value))
	}
	truth := map[bool]int64{true: 1}
	status := c.engine.Status()
	gauge("head_block", "The newest block seen.", status.HeadBlock, nil)
	gauge("indexed_block", "The newest block stored.", status.IndexedBlock, nil)
	gauge("confirmed_block", "The newest block whose rows are confirmed.", status.ConfirmedBlock, nil)
	gauge("finalized_block", "The newest block whose rows are finalized.", status.FinalizedBlock, nil)
	for _, contract := range status.Contracts {
		labels := prometheus.Labels{"contract": contract.Name}
		gauge("scanned_block", "The block up to which the contract is whole and checked.", contract.LastScannedBlock, labels)
		gauge("proven_block", "The block up to which the contract is proven.", contract.LastProvenBlock, labels)
		gauge("backlog_blocks", "Blocks of the contract that are still to be stored.", contract.TotalBlocks-contract.StoredBlocks, labels)
	}
	for _, endpoint := range status.Endpoints {
		gauge("endpoint_ready", "1 if the endpoint may be used.", truth[endpoint.Ready], prometheus.Labels{"endpoint": endpoint.Name, "reason": endpoint.Reason})
	}
	for _, condition := range status.Conditions {
		gauge("condition", "1 if the condition holds.", truth[condition.Status == metav1.ConditionTrue], prometheus.Labels{"type": condition.Type})
	}
	collectSinks(out, status.Sinks)
	if keeper := c.engine.poolKeeper(); keeper != nil {
		progress := keeper.Progress()
		gauge("pools_tracked", "Pools that get hourly figures.", int64(len(progress.Pools)), nil)
		gauge("archive_lag_seconds", "How long ago the first hour that the archive lacks ended.", int64(keeper.Overdue(progress.Archived).Seconds()), nil)
		gauge("evaluator_lag_seconds", "How long ago the first hour that is not judged ended.", int64(keeper.Overdue(progress.Judged).Seconds()), nil)
	}
	setup := c.engine.current()
	leading, measured := c.engine.role()
	gauge("leader", "1 while this process is the schema's writer.", truth[leading], nil)
	gauge("head_depth_blocks", "Blocks kept back from the tip.", int64(setup.config.HeadDepth), nil)
	out <- prometheus.MustNewConstMetric(prometheus.NewDesc("chainindexer_block_time_seconds", "The time between blocks, or 0 while unknown.", nil, nil),
		prometheus.GaugeValue, cmp.Or(measured, setup.config.Preset.BlockTime).Seconds())
	for name, budget := range setup.config.Budgets(setup.pool) {
		_, calls := budget.Spent()
		labels := prometheus.Labels{"endpoint": name}
		gauge("budget_spent_calls", "Calls made today, in UTC.", calls, labels)
		gauge("budget_limit_calls", "Calls allowed in a day, or 0 for any number.", budget.Limit(), labels)
	}
}

// role reports whether the engine is writing and, if so, the block time that it has measured.
func (e *Engine) role() (leading bool, blockTime time.Duration) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.session == nil || e.session.ingester == nil {
		return e.session != nil && e.session.applied, 0
	}
	return true, e.session.ingester.Report().BlockTime
}
