package execute

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/visibility"
)

// begin records, before the first write, that writes may follow. Only what is missing at this moment can be called
// AlreadyGone: after a crash there is no telling whose DELETE removed an object.
func (r *run) begin(ctx context.Context) error {
	if r.lease.Begun || !slices.ContainsFunc(r.nodes, func(n *node) bool { return n.unread == nil }) && len(r.nodes) > 0 {
		return nil
	}
	now := deletion.Now()
	gone := r.where(func(n *node) bool { return n.gone })
	results := deletion.Each(gone, func(n *node) deletion.Result { return alreadyGone(n, now) })
	for _, missing := range r.record.Plan.Missing {
		item := deletion.Item{Object: missing, Fate: deletion.FateDelete}
		results = append(results, deletion.NewResult(item, deletion.OutcomeAlreadyGone, goneBefore, now))
	}
	for _, n := range r.where((*node).terminating) {
		n.deletedBy = deletion.SomeoneElse
	}
	r.lease.Begun = true
	err := r.commit(ctx, deletion.Change{Results: results}, gone)
	r.lease.Begun = err == nil
	return err
}

const goneBefore = "It was already gone before anything was deleted."

func alreadyGone(n *node, at time.Time) deletion.Result {
	n.deletedBy = deletion.SomeoneElse
	result := deletion.NewResult(n.Item, deletion.OutcomeAlreadyGone, goneBefore, at)
	result.ReplacedBy, result.DeletedBy = n.replacedBy, n.deletedBy
	return result
}

// report records what has settled so far, and learns whether the deletion was cancelled.
func (r *run) report(ctx context.Context) error {
	r.noteDeleted()
	nodes, results := r.news(false, r.stopping())
	return r.commit(ctx, deletion.Change{Results: results}, nodes)
}

// fail notes, for the next commit, that an owed write cannot be made. Writes stop, and what has begun is still watched.
func (r *run) fail(n *node, status metav1.Status, why *deletion.Error) {
	result := deletion.NewResult(n.Item, deletion.OutcomeFailed, status.Message, deletion.Now())
	result.Status, n.verdict = status, &result
	if !r.failed() {
		r.refusal = &refusal{failure: why.Failure()}
	}
}

// commit writes one change, whose first results are those of nodes. An empty change still renews the record in hand.
func (r *run) commit(ctx context.Context, change deletion.Change, nodes []*node) error {
	change.Type, change.At = deletion.ChangeProgress, deletion.Now()
	if change.State != "" {
		change.Type = deletion.ChangeState
	}
	known := r.record.Visibility
	if r.refusal != nil {
		change.Error, known = cmp.Or(change.Error, r.refusal.failure), *cmp.Or(r.refusal.visible, &known)
	}
	change.Attributions = r.unrecordedAttributions(nodes)
	if reflect.DeepEqual(change.Blockers, r.record.Blockers) {
		change.Blockers = nil
	}
	if wider := r.widenVisibility(ctx, known, change); !reflect.DeepEqual(wider, r.record.Visibility) {
		change.Visibility = &wider
	}
	r.lease.Tracked = r.strays()
	record, err := r.lease.Update(ctx, func(*deletion.Deletion) ([]deletion.Change, error) {
		if !r.isNews(change) {
			return nil, nil
		}
		return []deletion.Change{change}, nil
	})
	if err != nil {
		return err
	}
	r.record, r.refusal = record, nil
	r.recall(change.Attributions)
	for i, n := range nodes {
		n.recorded = &change.Results[i]
		if n.stray() {
			r.reported[n.Object.UID] = true
		}
	}
	r.Metrics.Recorded(change.Results)
	if change.State != "" {
		r.Metrics.Entered(change.State)
		r.Log.InfoContext(ctx, "deletion changed state", "deletion", record.ID, "state", record.State)
	}
	return nil
}

// commitNews is commit for a look at a waiting deletion. Most find nothing new, and then cost no write.
func (r *run) commitNews(ctx context.Context, change deletion.Change, nodes []*node) error {
	if !r.isNews(change) && reflect.DeepEqual(r.strays(), r.lease.Tracked) {
		return nil
	}
	return r.commit(ctx, change, nodes)
}

// isNews reports whether a change would alter the record.
func (r *run) isNews(change deletion.Change) bool {
	return change.State != "" || change.Error != nil || r.refusal != nil || len(change.Results) > 0 ||
		len(r.unrecordedAttributions(nil)) > 0 ||
		change.Blockers != nil && !reflect.DeepEqual(change.Blockers, r.record.Blockers)
}

// widenVisibility covers the objects that a change brings into the record.
func (r *run) widenVisibility(ctx context.Context, known deletion.Visibility, change deletion.Change) deletion.Visibility {
	unplanned := slices.DeleteFunc(slices.Clone(change.Results), func(result deletion.Result) bool {
		return result.Planned != "" && result.Status.Status == metav1.StatusSuccess
	})
	if r.cluster == nil || len(unplanned)+len(change.Blockers) == 0 {
		return known
	}
	survey := visibility.Survey{Cluster: r.cluster, Actor: r.actor, Consistency: deletion.Cached}
	wider, err := survey.Extend(ctx, known, visibility.Material{Results: unplanned, Blockers: change.Blockers})
	if err != nil {
		// What was not asked about stays hidden.
		wider.Hides = true
	}
	return wider
}
