package kube

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
)

const (
	// MaxLists bounds the lists in flight. More only opens connections and lowers throughput.
	MaxLists = 32
	// processLease is how long one list may count against the other clusters.
	processLease = time.Second
)

var processSlots = semaphore.NewWeighted(MaxLists)

// slots bounds the lists in flight so that what hangs cannot starve the rest: one API group gets half of a cluster's
// slots, and a cluster that has stopped answering fills its own but soon leaves those of the process.
type slots struct {
	cluster *semaphore.Weighted
	mu      sync.Mutex
	groups  map[string]*semaphore.Weighted
}

func newSlots() *slots {
	return &slots{cluster: semaphore.NewWeighted(MaxLists), groups: map[string]*semaphore.Weighted{}}
}

func (s *slots) acquire(ctx context.Context, group string) (release func(), err error) {
	own := s.of(group)
	levels := []*semaphore.Weighted{own, s.cluster, processSlots}
	for i, level := range levels {
		if err := level.Acquire(ctx, 1); err != nil {
			for _, held := range levels[:i] {
				held.Release(1)
			}
			return nil, err
		}
	}
	lease := time.AfterFunc(processLease, func() { processSlots.Release(1) })
	return func() {
		if lease.Stop() {
			processSlots.Release(1)
		}
		s.cluster.Release(1)
		own.Release(1)
	}, nil
}

func (s *slots) of(group string) *semaphore.Weighted {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.groups[group] == nil {
		s.groups[group] = semaphore.NewWeighted(MaxLists / 2)
	}
	return s.groups[group]
}
