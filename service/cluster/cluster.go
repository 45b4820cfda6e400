// Package cluster is all that Cascade says to a Kubernetes API server.
//
// It reads with Cascade's own credentials, from two sources behind one plan.View: parallel live lists, and an index
// kept by watches. It writes, and checks rights, as the caller: see Actor.
package cluster

import (
	"fmt"
	"log/slog"

	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/client-go/rest"

	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/plan"
)

// Options are the settings of one cluster.
type Options struct {
	// Impersonate makes an Actor act as its caller. Without it, everything is done with the config's own credentials.
	Impersonate bool
	// Log may be nil, for silence.
	Log *slog.Logger
}

// Cluster is one Kubernetes cluster. It is safe for concurrent use.
type Cluster struct {
	name        string
	impersonate bool
	log         *slog.Logger

	api       *client
	discovery discovery
	slots     *slots
	hangs     hangs
	lists     shared[scope, []*plan.Object]
	index     *index
	// answers are recent access reviews, by question.
	answers *cache.LRUExpireCache
}

// New prepares a cluster. It sends nothing, so it also works while the cluster is down.
func New(name string, cfg *rest.Config, opts Options) (*Cluster, error) {
	api, err := newClient(cfg)
	if err != nil {
		return nil, fmt.Errorf("cluster %s: %w", name, err)
	}
	log := opts.Log
	if log == nil {
		log = slog.New(slog.DiscardHandler)
	}
	return &Cluster{
		name: name, impersonate: opts.Impersonate, log: log.With("cluster", name),
		api: api, discovery: discovery{api: api}, slots: newSlots(), index: newIndex(), answers: cache.NewLRUExpireCache(maxAnswers),
	}, nil
}

// Name is the name under which the cluster was configured.
func (c *Cluster) Name() string { return c.name }

// Info describes the cluster as it was last seen. It sends nothing, and leaves Default to its caller.
func (c *Cluster) Info() deletion.ClusterInfo {
	info := deletion.ClusterInfo{Name: c.name, UID: c.indexedUID(), Reachable: c.discovery.reachable.Load(), Index: c.index.health()}
	if known := c.discovery.latest.Load(); known != nil {
		info.Version = known.version
	}
	return info
}
