package external

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/cascade/cascade/service/cluster"
	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/store"
)

const (
	// silentAfter is short of the webhook's timeout, so that a replica cannot hang through a review unnoticed.
	silentAfter = 8 * time.Second
	// forgetAfter is how long a lost replica may still be sent reviews: Kubernetes takes 50 seconds to give a node up.
	forgetAfter = time.Minute
)

// beat is one replica's report.
type beat struct {
	store.Replica
	// began is when its check of the webhook did. It is zero if it has made none.
	began time.Time
	// webhooks identifies the configuration that it read, and fault is empty if the check passed.
	webhooks string
	fault    deletion.GapReason
	missed   miss
	leaving  bool
}

// apply brings coverage up to date with a beat, and returns what the log must state. Since is when the log began.
func (b beat) apply(c *store.Coverage, name string, since time.Time) (stated []deletion.Gap) {
	trouble := func(from time.Time, reason deletion.GapReason) {
		if b.Beat.After(c.Troubled) {
			c.Troubled = b.Beat
		}
		switch {
		case c.Open == nil:
			c.Open = &deletion.Gap{Cluster: name, From: from, Reason: reason}
		case from.Before(c.Open.From):
			c.Open.From = from
		default:
			return
		}
		stated = []deletion.Gap{*c.Open}
	}
	if c.Seen.IsZero() && c.Open == nil {
		trouble(since, deletion.GapWebhookMissing)
	}
	// The first cause names the gap. A database that is down explains silence, and a hang explains a missed review.
	if b.missed.reason == deletion.GapDatabaseDown {
		trouble(b.missed.from, b.missed.reason)
	}
	c.Replicas = slices.DeleteFunc(c.Replicas, func(r store.Replica) bool {
		if silence := b.Beat.Sub(r.Beat); silence > silentAfter || r.Name == b.Name && r.Run != b.Run {
			trouble(r.Through, deletion.GapCascadeDown)
			return silence > forgetAfter || r.Name == b.Name
		}
		return r.Name == b.Name
	})
	if b.missed.reason != "" {
		trouble(b.missed.from, b.missed.reason)
	}
	if !b.leaving {
		c.Replicas = append(c.Replicas, b.Replica)
	} else if len(c.Replicas) == 0 || b.Through.Before(b.Beat) {
		trouble(b.Through, deletion.GapCascadeDown)
	}
	switch lastSeen := cmp.Or(c.Seen, since); {
	case b.began.IsZero():
	case b.fault != "" && b.began.Before(lastSeen): // Another replica's probe got through meanwhile.
		trouble(b.began, b.fault)
	case b.fault != "":
		trouble(lastSeen, b.fault)
	case b.began.After(c.Seen):
		if b.webhooks != c.Webhooks {
			trouble(lastSeen, deletion.GapWebhookChanged)
		}
		c.Seen, c.Webhooks = b.began, b.webhooks
		if c.Open != nil && b.began.After(c.Troubled) {
			c.Open.Until = &b.Beat
			stated, c.Open = []deletion.Gap{*c.Open}, nil
		}
	}
	return stated
}

// Gaps returns the gaps that overlap a filter's period, oldest first. They are those of the log, and any that no replica
// has been there to log.
func Gaps(ctx context.Context, records *store.Store, clusters cluster.Set, filter deletion.Filter) ([]deletion.Gap, error) {
	states := make([]store.Coverage, len(clusters))
	for i, c := range clusters {
		var err error
		if states[i], err = records.Coverage(ctx, c.Name()); err != nil {
			return nil, err
		}
	}
	// The log is read second, so that a gap which opens meanwhile is in one or the other.
	stated, err := records.LoggedGaps(ctx)
	if err != nil {
		return nil, err
	}
	since, err := logBegan(ctx, records)
	if err != nil {
		return nil, err
	}
	var gaps []deletion.Gap
	open, known := map[string]deletion.Gap{}, map[string]bool{}
	for _, gap := range stated {
		if open[gap.Cluster], known[gap.Cluster] = gap, true; gap.Until != nil {
			gaps = append(gaps, gap)
			delete(open, gap.Cluster)
		}
	}
	for i, c := range clusters {
		name := c.Name()
		if !known[name] {
			open[name] = deletion.Gap{Cluster: name, From: since, Reason: deletion.GapWebhookMissing}
		}
		for _, r := range states[i].Replicas {
			if gap, lasts := open[name]; time.Since(r.Beat) > silentAfter && (!lasts || r.Through.Before(gap.From)) {
				open[name] = deletion.Gap{Cluster: name, From: r.Through, Reason: cmp.Or(gap.Reason, deletion.GapCascadeDown)}
			}
		}
	}
	gaps = slices.DeleteFunc(slices.AppendSeq(gaps, maps.Values(open)), func(gap deletion.Gap) bool { return !gap.Within(filter) })
	slices.SortStableFunc(gaps, func(a, b deletion.Gap) int { return cmp.Or(a.From.Compare(b.From), cmp.Compare(a.Cluster, b.Cluster)) })
	return gaps, nil
}

func logBegan(ctx context.Context, records *store.Store) (time.Time, error) {
	keys, err := records.Keys(ctx)
	if len(keys) == 0 {
		return time.Time{}, err
	}
	return keys[0].CreatedAt, err
}
