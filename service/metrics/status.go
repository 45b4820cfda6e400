package metrics

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/cascade/cascade/service/deletion"
)

const scrapeTimeout = 2 * time.Second

// Status is where the gauges are read at each scrape.
type Status struct {
	Clusters      func() []deletion.ClusterInfo
	Unfinished    func(context.Context) (awaiting, running, blocked int, err error)
	GoneEndpoints func(context.Context) (map[string]bool, error)
}

var (
	storeUp      = prometheus.NewDesc("cascade_store_up", "Whether the database answers.", nil, nil)
	unfinished   = prometheus.NewDesc("cascade_deletions_unfinished", "Deletions in a state now, over all replicas.", []string{"state"}, nil)
	endpointGone = prometheus.NewDesc("cascade_webhook_endpoint_gone", "Whether an endpoint answered 410, and is sent nothing.", []string{"endpoint"}, nil)
	clusterUp    = clusterGauge("cascade_cluster_up", "Whether the cluster answers.")
	indexHealthy = clusterGauge("cascade_index_healthy", "Whether the index is synced with every watch running.")
	indexObjects = clusterGauge("cascade_index_objects", "Objects in the index.")
	indexDown    = clusterGauge("cascade_index_unhealthy_kinds", "Kinds whose watch is down.")
)

func clusterGauge(name, help string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, []string{"cluster"}, nil)
}

// Watch adds the gauges.
func (m *Metrics) Watch(status Status) { m.registry.MustRegister(status) }

// Describe implements prometheus.Collector.
func (Status) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{storeUp, unfinished, endpointGone, clusterUp, indexHealthy, indexObjects, indexDown} {
		out <- desc
	}
}

// Collect implements prometheus.Collector.
func (s Status) Collect(out chan<- prometheus.Metric) {
	gauge := func(desc *prometheus.Desc, value int, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(value), labels...)
	}
	for _, cluster := range s.Clusters() {
		gauge(clusterUp, oneIf(cluster.Reachable), cluster.Name)
		gauge(indexHealthy, oneIf(cluster.Index.Healthy), cluster.Name)
		gauge(indexObjects, cluster.Index.Objects, cluster.Name)
		gauge(indexDown, len(cluster.Index.Unhealthy), cluster.Name)
	}
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	awaiting, running, blocked, err := s.Unfinished(ctx)
	gauge(storeUp, oneIf(err == nil))
	if err == nil {
		gauge(unfinished, awaiting, string(deletion.StateAwaitingApproval))
		gauge(unfinished, running, string(deletion.StateRunning))
		gauge(unfinished, blocked, string(deletion.StateBlocked))
	}
	endpoints, _ := s.GoneEndpoints(ctx) // cascade_store_up tells of a failure.
	for name, gone := range endpoints {
		gauge(endpointGone, oneIf(gone), name)
	}
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
