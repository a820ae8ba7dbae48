package indexer

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/ingest"
	"github.com/chainindexer/chainindexer/indexer/probe"
	"github.com/chainindexer/chainindexer/indexer/store"
)

// syncedWithin is how long ago the follower may last have reached the tip.
const syncedWithin = time.Minute

// Ready reports whether the database is open, and takes the spec.
func (e *Engine) Ready() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.session != nil && (e.session.applied || e.session.checked)
}

// Status says how the indexer stands.
func (e *Engine) Status() v1alpha1.ChainIndexerStatus {
	e.mu.Lock()
	defer e.mu.Unlock()
	var status v1alpha1.ChainIndexerStatus
	status.Endpoints, _ = e.setup.pool.Verdicts()

	database := condition(v1alpha1.ConditionDatabaseReady, e.session != nil, "Connected", "")
	waiting := condition("", false, "Starting", "")
	switch {
	case e.session == nil && e.dbProblem != "":
		database.Reason, database.Message = "DatabaseError", e.dbProblem
		waiting = database
	case e.session == nil:
		database.Reason = "Connecting"
	case e.session.standby:
		waiting.Reason, waiting.Message = v1alpha1.ReasonStandby, "another indexer is writing this schema"
	}
	synced, backfilled := waiting, waiting
	synced.Type, backfilled.Type = v1alpha1.ConditionSynced, v1alpha1.ConditionBackfilled
	invalid := cmp.Or(e.rejected, e.blocked)
	stalled := condition(v1alpha1.ConditionStalled, invalid != "", "InvalidSpec", invalid)

	if s := e.session; s != nil && s.ingester != nil {
		l, report := s.store.Ledger(), s.ingester.Report()
		s.fillHeights(&status, l, report)
		fillAudits(&status, l)
		synced = syncedCondition(l, report)
		backfilled = s.backfilledCondition(l, report, synced)
		if problem := report.Problems[ingest.Upkeep]; problem.Reason == "InvalidSpec" {
			stalled = condition(v1alpha1.ConditionStalled, true, problem.Reason, problem.Message)
		}
		if l.Violation != "" {
			stalled = condition(v1alpha1.ConditionStalled, true, "FinalityViolated", l.Violation)
			synced = condition(synced.Type, false, stalled.Reason, stalled.Message)
		}
	}
	if e.session != nil {
		e.session.fillOverview(&status)
		e.session.fillSinks(&status)
	}
	endpoints := endpointsCondition(status.Endpoints)
	for _, c := range []*metav1.Condition{&synced, &backfilled} {
		if e.session != nil && !e.session.standby && endpoints.Status == metav1.ConditionFalse && c.Status == metav1.ConditionFalse {
			c.Reason, c.Message = "NoEndpoint", endpoints.Message
		}
	}
	ready := condition(v1alpha1.ConditionReady, true, "Indexing", "")
	for _, c := range []metav1.Condition{endpoints, database, stalled} {
		if holds := c.Status == metav1.ConditionTrue; holds == (c.Type == v1alpha1.ConditionStalled) {
			ready = condition(v1alpha1.ConditionReady, false, c.Reason, c.Message)
		}
	}
	for _, c := range []metav1.Condition{ready, endpoints, database, synced, backfilled, stalled} {
		meta.SetStatusCondition(&e.conditions, c)
	}
	if e.setup.plan.Pools == nil {
		meta.RemoveStatusCondition(&e.conditions, v1alpha1.ConditionSignalsReady)
	} else {
		meta.SetStatusCondition(&e.conditions, e.signalsCondition(waiting))
	}
	if stalled.Status == metav1.ConditionFalse {
		meta.RemoveStatusCondition(&e.conditions, stalled.Type)
	}
	status.Conditions = slices.Clone(e.conditions)
	return status
}

func condition(kind string, holds bool, reason, message string) metav1.Condition {
	c := metav1.Condition{Type: kind, Status: metav1.ConditionFalse, Reason: reason, Message: message}
	if holds {
		c.Status = metav1.ConditionTrue
	}
	return c
}

func endpointsCondition(endpoints []v1alpha1.EndpointStatus) metav1.Condition {
	var reasons []string
	for _, endpoint := range endpoints {
		// One that is missing logs still serves by block.
		if endpoint.Ready || endpoint.Reason == probe.MissingLogs {
			return condition(v1alpha1.ConditionEndpointsReady, true, probe.FailClosed, "")
		}
		reasons = append(reasons, endpoint.Name+": "+endpoint.Message)
	}
	return condition(v1alpha1.ConditionEndpointsReady, false, endpoints[0].Reason, strings.Join(reasons, "; "))
}

func syncedCondition(l *store.Ledger, report ingest.Report) metav1.Condition {
	if time.Since(report.CaughtUp) < syncedWithin {
		return condition(v1alpha1.ConditionSynced, true, "Following", "")
	}
	if problem, has := report.Problems[ingest.Follower]; has {
		return condition(v1alpha1.ConditionSynced, false, problem.Reason, problem.Message)
	}
	if 0 < report.Tip && report.Tip < l.Top.Number {
		return condition(v1alpha1.ConditionSynced, false, "NodeBehind", "the endpoints' head is below the newest stored block")
	}
	return condition(v1alpha1.ConditionSynced, false, "CatchingUp", "")
}

func (s *session) backfilledCondition(l *store.Ledger, report ingest.Report, synced metav1.Condition) metav1.Condition {
	switch whole := s.ingester.Backfilled(l); {
	case whole && synced.Status == metav1.ConditionTrue:
		return condition(v1alpha1.ConditionBackfilled, true, "Complete", "")
	case whole:
		return condition(v1alpha1.ConditionBackfilled, false, synced.Reason, synced.Message)
	}
	reason, messages := "Loading", []string(nil)
	var doubted chain.Ranges
	for _, c := range s.setup.plan.Contracts {
		a := l.Account(c)
		if doubted = doubted.Plus(a.Blocks(func(v store.Cover) bool { return v.Doubted })...); a.Rebuilding {
			reason = "Rebuilding"
		}
	}
	if len(doubted) > 0 {
		reason, messages = "Repairing", append(messages, s.repairCost(doubted.Len()))
	}
	for _, part := range slices.Sorted(maps.Keys(report.Problems)) {
		problem := report.Problems[part]
		reason, messages = problem.Reason, append(messages, part+": "+problem.Message)
	}
	return condition(v1alpha1.ConditionBackfilled, false, reason, strings.Join(messages, ". "))
}

func (s *session) repairCost(blocks uint64) string {
	if s.setup.pool.ServesRanges() {
		return "what an endpoint that is missing logs had served is being read again from another"
	}
	calls := 2 * blocks // a header and its receipts
	message := fmt.Sprintf("%d blocks are being read again one by one, which takes up to %d calls", blocks, calls)
	if limit := s.setup.config.Budget.Limit(); limit > 0 {
		message += fmt.Sprintf(", or %.1f days at %d a day", float64(calls)/float64(limit), limit)
	}
	return message + ". To shorten that, add an endpoint that has all logs, or raise verification.callsPerDay"
}

func (s *session) fillHeights(status *v1alpha1.ChainIndexerStatus, l *store.Ledger, report ingest.Report) {
	status.HeadBlock, status.IndexedBlock = int64(max(report.Tip, l.Head)), int64(l.Top.Number)
	status.FinalizedBlock = int64(l.Final.Number)
	for _, c := range s.setup.plan.Contracts {
		a := l.Account(c)
		if status.FinalizedBlock = min(status.FinalizedBlock, max(a.Finalized, 0)); c.Announces != nil {
			continue
		}
		wanted := a.Wanted.Within(chain.Range{To: l.Top.Number})
		progress := v1alpha1.ContractStatus{
			Name: c.Name, LastScannedBlock: a.Scanned, LastProvenBlock: a.Proven,
			StoredBlocks: int64(a.Blocks(store.Sound).Within(wanted).Len()), TotalBlocks: int64(wanted.Len()),
		}
		progress.EstimatedFinish = s.pace.finish(&progress)
		status.Contracts = append(status.Contracts, progress)
	}
	s.fillConfirmed(status, int64(l.Head))
}

func (s *session) fillConfirmed(status *v1alpha1.ChainIndexerStatus, head int64) {
	status.ConfirmedBlock = status.FinalizedBlock
	if depth := s.setup.ci.Spec.Confirmations; depth != nil {
		status.ConfirmedBlock = min(max(head-int64(*depth), 0), status.IndexedBlock)
	}
}

// fillOverview adds what only the database knows, which for a standby is everything.
func (s *session) fillOverview(status *v1alpha1.ChainIndexerStatus) {
	o := s.overview
	status.LastReorg, status.Requests = o.LastReorg, o.Requests
	if s.ingester == nil {
		status.HeadBlock, status.IndexedBlock, status.FinalizedBlock, status.Contracts = o.Head, o.Top, o.Finalized, o.Contracts
		s.fillConfirmed(status, o.Head)
	}
}

func fillAudits(status *v1alpha1.ChainIndexerStatus, l *store.Ledger) {
	for i := range status.Endpoints {
		endpoint := &status.Endpoints[i]
		audit := l.Audit(endpoint.Name)
		if audit.Samples > 0 {
			// The share of damaged blocks that a sample of this size misses one time in twenty.
			loss := 1 - math.Pow(0.05, 1/float64(audit.Samples))
			endpoint.Audit = &v1alpha1.AuditStatus{Blocks: audit.Samples, DetectableLoss: fmt.Sprintf("%.1f%%", 100*loss)}
		}
		if audit.MissingLogs != "" && endpoint.Ready {
			endpoint.Ready, endpoint.Reason = false, probe.MissingLogs
			endpoint.Message = audit.MissingLogs + ". It now serves by block only. When it is mended, give it a new URL or run `chainindexer reprobe`"
		}
	}
}

// pace remembers, for each contract, when its loading was first seen and how far it was.
type pace map[string]mark

type mark struct {
	at     time.Time
	stored int64
}

func (p *pace) finish(progress *v1alpha1.ContractStatus) *metav1.Time {
	first, seen := (*p)[progress.Name]
	left := progress.TotalBlocks - progress.StoredBlocks
	if *p == nil {
		*p = pace{}
	}
	if !seen || left == 0 || progress.StoredBlocks < first.stored {
		(*p)[progress.Name] = mark{time.Now(), progress.StoredBlocks}
		return nil
	}
	if progress.StoredBlocks == first.stored {
		return nil
	}
	const century = 100 * 365 * 24 * time.Hour
	remaining := float64(time.Since(first.at)) * float64(left) / float64(progress.StoredBlocks-first.stored)
	return new(metav1.NewTime(time.Now().Add(time.Duration(min(remaining, float64(century)))).Truncate(time.Second)))
}
