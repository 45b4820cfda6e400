package service

import (
	"context"
	"log/slog"

	"github.com/cascade/cascade/service/cluster"
	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/metrics"
)

// Preview plans a request as Submit plans a dry run, but live, with no policy file and with nothing saved: the plan
// has no id and cannot be executed. The cluster must not impersonate. Its own credentials are the caller, so there is
// nothing to hide.
func Preview(ctx context.Context, of *cluster.Cluster, request deletion.Request) (*deletion.Deletion, error) {
	s := &Service{
		clusters: []*cluster.Cluster{of}, limits: deletion.DefaultLimits, metrics: metrics.New(), log: slog.New(slog.DiscardHandler),
	}
	request.DryRun, request.Consistency = true, deletion.Live
	request, err := request.Normalize(s.limits)
	if err != nil {
		return nil, err
	}
	caller := deletion.Caller{User: "kubeconfig", Groups: []string{}}
	p, err := s.newPlanning("", caller, request)
	if err != nil {
		return nil, err
	}
	p.sight.All = true
	if err := p.run(ctx); err != nil {
		return nil, err
	}
	origin := deletion.Origin{Cluster: of.Name(), ClusterUID: p.clusterUID, Requester: caller, Request: p.request, CreatedAt: deletion.Now()}
	return newRecord("", origin, p, deletion.StatePlanned), nil
}
