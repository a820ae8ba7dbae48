package controllers

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
)

// report is what a resource's pod says, or why it says nothing.
type report struct {
	status  *v1alpha1.ChainIndexerStatus
	silence string
}

// role ranks pods by how well they speak for the resource.
type role int

const (
	silent role = iota
	disconnected
	standby
	writer
)

func (r report) role() role {
	switch {
	case r.status == nil:
		return silent
	case !meta.IsStatusConditionTrue(r.status.Conditions, v1alpha1.ConditionDatabaseReady):
		return disconnected
	}
	if c := meta.FindStatusCondition(r.status.Conditions, v1alpha1.ConditionSynced); c != nil && c.Reason == v1alpha1.ReasonStandby {
		return standby
	}
	return writer
}

func (r report) running() bool {
	return r.role() == writer && r.status.IndexedBlock > 0 && meta.IsStatusConditionTrue(r.status.Conditions, v1alpha1.ConditionReady)
}

func (r report) historyMissing() bool {
	return r.role() == writer && meta.IsStatusConditionFalse(r.status.Conditions, v1alpha1.ConditionBackfilled) &&
		slices.ContainsFunc(r.status.Contracts, func(c v1alpha1.ContractStatus) bool { return c.StoredBlocks < c.TotalBlocks })
}

// gist is the part of a report whose change is worth a status write at once.
func (r report) gist() string {
	if r.status == nil {
		return r.silence
	}
	var gist strings.Builder
	for _, c := range r.status.Conditions {
		fmt.Fprintln(&gist, c.Type, c.Status, c.Reason)
	}
	for _, e := range r.status.Endpoints {
		fmt.Fprintln(&gist, e.Name, e.Ready, e.Reason)
	}
	for _, s := range r.status.Sinks {
		fmt.Fprintln(&gist, s.Name, s.Ready, s.Reason)
	}
	for _, c := range r.status.Contracts {
		fmt.Fprintln(&gist, c.Name, c.StoredBlocks > 0)
	}
	fmt.Fprintln(&gist, r.status.HeadBlock > 0, r.status.IndexedBlock > 0, r.historyMissing(), r.status.Requests)
	if reorg := r.status.LastReorg; isDeep(reorg) {
		fmt.Fprintln(&gist, reorg.Ancestor, reorg.Depth)
	}
	return gist.String()
}

// movedFrom overlooks the counts of the probes, which a pod goes on with even while its chain is idle.
func (r report) movedFrom(last report) bool {
	steady := func(r report) *v1alpha1.ChainIndexerStatus {
		status := r.status.DeepCopy()
		for i := 0; status != nil && i < len(status.Endpoints); i++ {
			status.Endpoints[i].Probe = nil
		}
		return status
	}
	return !reflect.DeepEqual(steady(r), steady(last))
}
