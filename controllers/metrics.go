package controllers

import (
	"context"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
)

var conditionDesc = prometheus.NewDesc("chainindexer_resource_condition",
	"1 if the condition is true in the resource's status, else 0. Suspended resources are left out.",
	[]string{"namespace", "chainindexer", "type"}, nil)

var exportedConditions = []string{
	v1alpha1.ConditionReady, v1alpha1.ConditionEndpointsReady, v1alpha1.ConditionDatabaseReady, v1alpha1.ConditionSynced,
	v1alpha1.ConditionBackfilled, v1alpha1.ConditionReconciling, v1alpha1.ConditionStalled,
}

// conditionGauges lets alerts see a resource that has no pod, and so no metrics of its own.
type conditionGauges struct {
	cached client.Reader
}

// Start exports the gauges for as long as this operator leads.
func (g conditionGauges) Start(ctx context.Context) error {
	if err := metrics.Registry.Register(g); err != nil {
		return err
	}
	defer metrics.Registry.Unregister(g)
	<-ctx.Done()
	return nil
}

func (conditionGauges) Describe(out chan<- *prometheus.Desc) { out <- conditionDesc }

func (g conditionGauges) Collect(out chan<- prometheus.Metric) {
	var list v1alpha1.ChainIndexerList
	if err := g.cached.List(context.Background(), &list, client.UnsafeDisableDeepCopy); err != nil {
		out <- prometheus.NewInvalidMetric(conditionDesc, err)
	}
	for _, ci := range list.Items {
		if ci.Spec.Suspend {
			continue
		}
		for _, condition := range exportedConditions {
			var value float64
			if meta.IsStatusConditionTrue(ci.Status.Conditions, condition) {
				value = 1
			}
			out <- prometheus.MustNewConstMetric(conditionDesc, prometheus.GaugeValue, value, ci.Namespace, ci.Name, condition)
		}
	}
}
