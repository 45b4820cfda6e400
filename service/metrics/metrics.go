// Package metrics defines Cascade's Prometheus metrics. No label takes its value from a caller.
package metrics

import (
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/cascade/cascade/service/deletion"
)

// Metrics are the metrics of one server.
type Metrics struct {
	registry   *prometheus.Registry
	requests   *prometheus.CounterVec
	latency    *prometheus.HistogramVec
	plans      *prometheus.HistogramVec
	states     *prometheus.CounterVec
	results    *prometheus.CounterVec
	unverified prometheus.Counter
	reviews    *prometheus.HistogramVec
	covered    *prometheus.GaugeVec
}

// New makes a registry with Cascade's metrics and those of the Go runtime.
func New() *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	with := promauto.With(registry)
	seconds := prometheus.ExponentialBuckets(0.001, 4, 9)
	m := &Metrics{
		registry: registry,
		requests: with.NewCounterVec(prometheus.CounterOpts{
			Name: "cascade_http_requests_total", Help: "HTTP requests answered.",
		}, []string{"route", "code"}),
		latency: with.NewHistogramVec(prometheus.HistogramOpts{
			Name: "cascade_http_request_duration_seconds", Help: "Time to answer, waits and streams included.", Buckets: seconds,
		}, []string{"route"}),
		plans: with.NewHistogramVec(prometheus.HistogramOpts{
			Name: "cascade_plan_duration_seconds", Help: "Time to resolve, plan and probe a request.", Buckets: seconds,
		}, []string{"cluster", "consistency"}),
		states: with.NewCounterVec(prometheus.CounterOpts{
			Name: "cascade_deletions_total", Help: "Deletions that entered a state.",
		}, []string{"state"}),
		results: with.NewCounterVec(prometheus.CounterOpts{
			Name: "cascade_results_total", Help: "Results that the executor recorded.",
		}, []string{"outcome"}),
		unverified: with.NewCounter(prometheus.CounterOpts{
			Name: "cascade_unverified_records_total", Help: "Times that a stored deletion was not acted on, because the server's key does not vouch for it.",
		}),
		reviews: with.NewHistogramVec(prometheus.HistogramOpts{
			Name: "cascade_review_duration_seconds", Help: "Time to answer an admission review, by what became of it.", Buckets: seconds,
		}, []string{"cluster", "result"}),
		covered: with.NewGaugeVec(prometheus.GaugeOpts{
			Name: "cascade_coverage_up", Help: "1 while other tools' deletions are seen, and 0 during a gap.",
		}, []string{"cluster"}),
	}
	// A counter that first appears at 1 shows no increase.
	for _, state := range deletion.States {
		m.states.WithLabelValues(string(state))
	}
	return m
}

// Handler serves the metrics.
func (m *Metrics) Handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{})
}

// Answered counts an HTTP request.
func (m *Metrics) Answered(route string, status int, took time.Duration) {
	m.requests.WithLabelValues(route, strconv.Itoa(status)).Inc()
	m.latency.WithLabelValues(route).Observe(took.Seconds())
}

// Planned times a plan.
func (m *Metrics) Planned(cluster string, consistency deletion.Consistency, took time.Duration) {
	m.plans.WithLabelValues(cluster, string(consistency)).Observe(took.Seconds())
}

// Entered counts a deletion's change of state.
func (m *Metrics) Entered(state deletion.State) { m.states.WithLabelValues(string(state)).Inc() }

// Unverified counts a stored deletion that is not what the server signed.
func (m *Metrics) Unverified() { m.unverified.Inc() }

// Recorded counts results.
func (m *Metrics) Recorded(results []deletion.Result) {
	for _, result := range results {
		m.results.WithLabelValues(string(result.Outcome)).Inc()
	}
}

// Reviewed times an admission review.
func (m *Metrics) Reviewed(cluster, result string, took time.Duration) {
	m.reviews.WithLabelValues(cluster, result).Observe(took.Seconds())
}

// Covered says whether a cluster is outside a gap in coverage.
func (m *Metrics) Covered(cluster string, up bool) {
	value := 0.0
	if up {
		value = 1
	}
	m.covered.WithLabelValues(cluster).Set(value)
}
