package controllers

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
)

func TestSignalsReadyIsCarriedWhileThereArePools(t *testing.T) {
	ci := &v1alpha1.ChainIndexer{Spec: v1alpha1.ChainIndexerSpec{Pools: &v1alpha1.Pools{}}}
	var found findings
	reason := func() string {
		ci.Status = nextStatus(ci, found)
		if c := meta.FindStatusCondition(ci.Status.Conditions, v1alpha1.ConditionSignalsReady); c != nil {
			return c.Reason
		}
		return ""
	}
	assert.Equal(t, reasonWaitingForPod, reason())
	found.report.status = &v1alpha1.ChainIndexerStatus{Conditions: []metav1.Condition{
		{Type: v1alpha1.ConditionSignalsReady, Status: metav1.ConditionFalse, Reason: "MissingState"},
	}}
	assert.Equal(t, "MissingState", reason())
	ci.Spec.Suspend = true
	assert.Equal(t, v1alpha1.ReasonSuspended, reason())
	ci.Spec.Pools = nil
	assert.Empty(t, reason())
}
