package indexer

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
)

var (
	sinkReady     = prometheus.NewDesc("chainindexer_sink_ready", "1 if the last attempt to reach the sink succeeded.", []string{"sink", "reason"}, nil)
	sinkBlock     = prometheus.NewDesc("chainindexer_sink_block", "The block through which the sink has acknowledged all.", []string{"sink"}, nil)
	sinkDelivered = prometheus.NewDesc("chainindexer_sink_messages_total", "Messages that the sink has acknowledged.", []string{"sink"}, nil)
)

func collectSinks(out chan<- prometheus.Metric, sinks []v1alpha1.SinkStatus) {
	for _, s := range sinks {
		out <- prometheus.MustNewConstMetric(sinkReady, prometheus.GaugeValue, map[bool]float64{true: 1}[s.Ready], s.Name, s.Reason)
		out <- prometheus.MustNewConstMetric(sinkBlock, prometheus.GaugeValue, float64(s.Block), s.Name)
		out <- prometheus.MustNewConstMetric(sinkDelivered, prometheus.CounterValue, float64(s.Delivered), s.Name)
	}
}
