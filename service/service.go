// Package service holds Cascade's use cases: submitting, executing, approving, replaying, restoring and reading deletions.
//
// A request flows one way: resolve its targets, plan, guard, then record and enqueue in one transaction. Package
// execute takes it from there. Every method decides for itself what its caller may do and see.
package service

import (
	"context"
	"log/slog"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cascade/cascade/service/cluster"
	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/execute"
	"github.com/cascade/cascade/service/metrics"
	"github.com/cascade/cascade/service/policy"
	"github.com/cascade/cascade/service/restore"
	"github.com/cascade/cascade/store"
)

const (
	// planLifetime is how long a plan waits to be executed, and then to be approved.
	planLifetime = 24 * time.Hour
	// parallelCalls bounds one request's concurrent calls to a cluster.
	parallelCalls = 32
)

// Config is what a Service works with.
type Config struct {
	Store *store.Store
	// Clusters holds at least one. The first is the default.
	Clusters []*cluster.Cluster
	// Rules may be nil, which leaves the built-in guards.
	Rules  *policy.Rules
	Limits deletion.Limits
	// RateLimit is each caller's requests a second, over all replicas. Zero means no limit.
	RateLimit int
	// SnapshotKey encrypts snapshots.
	SnapshotKey []byte
	// Accelerate lets the executor do the garbage collector's work sooner.
	Accelerate bool
	Metrics    *metrics.Metrics
	Log        *slog.Logger
}

// Service carries out the use cases. It is safe for concurrent use, and several may share one database.
type Service struct {
	store    *store.Store
	clusters []*cluster.Cluster
	rules    *policy.Rules
	limits   deletion.Limits
	limiter  *limiter
	executor *execute.Executor
	metrics  *metrics.Metrics
	log      *slog.Logger

	snapshotKey []byte
	capturer    *restore.Capturer
	restorer    *restorer
}

// New makes a Service. Nothing is deleted unless Attempt is handed to the store's workers.
func New(config Config) *Service {
	s := &Service{
		store: config.Store, clusters: config.Clusters, rules: config.Rules, limits: config.Limits,
		limiter: &limiter{store: config.Store, perSecond: config.RateLimit},
		metrics: config.Metrics, log: config.Log, snapshotKey: config.SnapshotKey,
	}
	s.capturer, s.restorer = restore.NewCapturer(), newRestorer()
	s.executor = &execute.Executor{
		Store: s.store, Cluster: s.cluster, Check: s.check, Capture: s.capture,
		Accelerate: config.Accelerate, Metrics: s.metrics, Log: s.log,
	}
	s.metrics.Watch(metrics.Status{Clusters: s.Clusters, Unfinished: s.store.CountUnfinished, GoneEndpoints: s.store.GoneEndpoints})
	return s
}

// Attempt moves one deletion on. It is what the store's workers run.
func (s *Service) Attempt(ctx context.Context, lease *store.Lease) (again time.Duration, err error) {
	again, err = s.executor.Attempt(ctx, lease)
	return again, s.unverified(ctx, lease.ID, err)
}

// Ready returns an error while deletions cannot be recorded.
func (s *Service) Ready(ctx context.Context) error { return s.store.Ping(ctx) }

// Clusters describes the configured clusters.
func (s *Service) Clusters() []deletion.ClusterInfo {
	infos := deletion.Each(s.clusters, (*cluster.Cluster).Info)
	infos[0].Default = true
	return infos
}

// cluster finds a cluster by name; the empty name is the default one.
func (s *Service) cluster(name string) (*cluster.Cluster, error) {
	for _, candidate := range s.clusters {
		if name == "" || candidate.Name() == name {
			return candidate, nil
		}
	}
	names := deletion.Each(s.clusters, (*cluster.Cluster).Name)
	return nil, deletion.Invalid("cluster", "%.64q is not one of %s", name, strings.Join(names, ", "))
}

// inParallel calls fn for each element and returns the error of the earliest that failed, so that the same request
// always meets the same error.
func inParallel[T any](elements []T, fn func(i int, element T) error) error {
	if len(elements) == 1 {
		return fn(0, elements[0])
	}
	errs := make([]error, len(elements))
	group, failed := errgroup.WithContext(context.Background())
	group.SetLimit(parallelCalls)
	for i, element := range elements {
		if failed.Err() != nil {
			break
		}
		group.Go(func() error {
			errs[i] = fn(i, element)
			return errs[i]
		})
	}
	_ = group.Wait()
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}
