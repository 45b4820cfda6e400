package external

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	"github.com/cascade/cascade/service/cluster"
	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/external/webhook"
	"github.com/cascade/cascade/store"
)

const (
	// beatEvery is how often a replica checks that reviews arrive. It does so sooner when a gap is about to close.
	beatEvery, closingBeat = 2 * time.Second, 500 * time.Millisecond
	// Together with beatEvery these stay within silentAfter, unless both hang.
	checkTimeout, reportTimeout = 4 * time.Second, 4 * time.Second
)

// Monitor keeps one cluster's coverage in the log, for one replica.
type Monitor struct {
	*Reviewer
	since time.Time
	// filled is set once this process has brought the chart's configuration up to date.
	filled bool
	// reported is when the last report was committed, and complained is the fault that was last written to the server's log.
	reported   time.Time
	complained deletion.GapReason
}

// Join announces the replica, so that its crash at any later moment shows as a gap.
func (r *Reviewer) Join(ctx context.Context) (*Monitor, error) {
	since, err := logBegan(ctx, r.Store)
	if err != nil {
		return nil, err
	}
	m := &Monitor{Reviewer: r, since: since}
	_, err = m.report(ctx, beat{}, deletion.Now())
	return m, err
}

// Run checks and reports until ctx ends.
func (m *Monitor) Run(ctx context.Context) {
	for pause := time.Duration(0); ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		b := beat{began: deletion.Now()}
		var cause error
		if b.webhooks, b.fault, cause = m.check(ctx); ctx.Err() != nil {
			return
		}
		if b.fault != m.complained && b.fault != "" {
			log := m.Log.With("reason", b.fault)
			if cause != nil {
				log = log.With("error", cause)
			}
			log.WarnContext(ctx, "other tools' deletions may go unseen")
		}
		pause, m.complained = beatEvery, b.fault
		if open, err := m.report(ctx, b, deletion.Now()); err == nil && open && b.fault == "" {
			pause = closingBeat
		}
	}
}

// Leave is for a replica whose listener closed at a time. If it was the last, a gap begins.
func (m *Monitor) Leave(ctx context.Context, closed time.Time) {
	if _, err := m.report(ctx, beat{leaving: true}, closed); err != nil {
		m.Log.WarnContext(ctx, "this replica's end could not be logged, and will show as a gap", "error", err)
	}
}

func (m *Monitor) report(ctx context.Context, b beat, now time.Time) (open bool, err error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), reportTimeout)
	defer cancel()
	b.Replica = store.Replica{Name: m.Replica, Run: m.run, Beat: now}
	b.missed, b.Through = m.pending.take(now)
	err = m.Store.UpdateCoverage(ctx, m.Cluster.Name(), func(c *store.Coverage) []deletion.Gap {
		stated := b.apply(c, m.Cluster.Name(), m.since)
		open = c.Open != nil
		m.hasPeers.Store(len(c.Replicas) > 1)
		return stated
	})
	m.storeDown.Store(err != nil)
	m.Metrics.Covered(m.Cluster.Name(), err == nil && !open)
	if err != nil {
		// Without its database a replica is not ready, and is sent no reviews.
		m.pending.miss(b.missed)
		m.pending.miss(miss{m.reported, deletion.GapDatabaseDown})
		return open, err
	}
	m.reported = b.Through
	return open, nil
}

// check reads the webhook's configuration, and then sends a request through it.
func (m *Monitor) check(ctx context.Context) (webhooks string, fault deletion.GapReason, cause error) {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	name := m.Cluster.Name()
	configs, err := m.Cluster.WebhookConfigurations(ctx, webhook.Label)
	if err != nil {
		return "", deletion.GapNotChecked, err
	}
	fault = deletion.GapWebhookMissing
	for i := range configs {
		config := &configs[i]
		if err := m.fill(ctx, config); err != nil {
			cause = err
		}
		if at, ours := m.Identity.AddressIn(config, name); ours && webhooks == "" {
			m.host.Store(new(at.Host()))
			if fault = deletion.GapWebhookChanged; m.Identity.Covers(config, name, at) {
				webhooks = fmt.Sprint(config.UID, "/", config.Generation)
			}
		}
	}
	if webhooks == "" {
		return "", fault, cause
	}
	warnings, err := m.Cluster.DryRunEviction(ctx, webhook.ProbeNamespace, webhook.ProbePod)
	switch {
	case slices.Contains(warnings, m.Identity.ProbeAnswer(name)):
		return webhooks, "", nil
	case cluster.Classify(err) == cluster.Forbidden:
		return webhooks, deletion.GapNotChecked, err
	case cluster.Classify(err) == cluster.NotFound:
		err = errors.New("the API server went on without the webhook's answer; its own log says why")
	}
	return webhooks, deletion.GapWebhookUnreachable, err
}

// fill gives the chart's configuration its webhooks, which a template cannot: they are derived from the keys. After the
// start it leaves edits alone, so that two releases do not fight during an upgrade.
func (m *Monitor) fill(ctx context.Context, config *admissionv1.ValidatingWebhookConfiguration) error {
	name := m.Cluster.Name()
	if config.Name != m.Chart.Service+"."+m.Chart.Namespace || m.filled && len(config.Webhooks) > 0 {
		return nil
	}
	if !m.Identity.Covers(config, name, m.Chart) {
		whole := config.DeepCopy()
		whole.Webhooks = m.Identity.Configuration(name, m.Chart).Webhooks
		if err := m.Cluster.UpdateWebhookConfiguration(ctx, whole); err != nil {
			return err
		}
	}
	m.filled = true
	return nil
}
