package main

import (
	"context"
	"crypto/ed25519"
	"log/slog"

	"golang.org/x/sync/errgroup"
	"k8s.io/klog/v2"

	"github.com/cascade/cascade/api"
	"github.com/cascade/cascade/api/auth"
	"github.com/cascade/cascade/service"
	"github.com/cascade/cascade/service/cluster"
	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/keys"
	"github.com/cascade/cascade/service/ledger"
	"github.com/cascade/cascade/service/metrics"
	"github.com/cascade/cascade/service/policy"
	"github.com/cascade/cascade/service/webhook"
	"github.com/cascade/cascade/store"
)

// files are the operator's files, read before anything is started so that a mistake in one stops the start.
type files struct {
	auth     *auth.Config
	rules    *policy.Rules
	webhooks webhook.Endpoints
}

func (s *settings) readFiles() (f files, err error) {
	if s.auth != "" {
		if f.auth, err = auth.LoadConfig(s.auth); err != nil {
			return f, err
		}
	}
	if s.policy != "" {
		if f.rules, err = policy.Load(s.policy); err != nil {
			return f, err
		}
	}
	if s.webhooks != "" {
		f.webhooks, err = webhook.Load(s.webhooks)
	}
	return f, err
}

// serve runs the server until ctx ends, and then drains it.
func serve(ctx context.Context, s settings, log *slog.Logger) error {
	klog.SetSlogLogger(log)
	f, err := s.readFiles()
	if err != nil {
		return err
	}
	clusters, err := s.connect(log)
	if err != nil {
		return err
	}
	secrets, records, err := s.openStore(ctx, f.webhooks.Subscribers(), log)
	if err != nil {
		return err
	}
	defer func() { _ = records.Close() }()

	group, ctx := errgroup.WithContext(ctx)
	authenticator, err := auth.New(ctx, f.auth, auth.Sources{
		LocalKey: ed25519.PublicKey(secrets.Token[ed25519.SeedSize:]), Revoked: records.TokenRevoked,
		Clusters: deletion.Each(clusters, func(c *cluster.Cluster) auth.Cluster { return c }),
	}, log)
	if err != nil {
		return err
	}
	gauges := metrics.New()
	cascade := service.New(service.Config{
		Store: records, Clusters: clusters, Rules: f.rules, Limits: s.limits, RateLimit: s.rateLimit, Accelerate: s.accelerate,
		SnapshotKey: secrets.Snapshot, Metrics: gauges, Log: log,
	})
	handler, err := api.New(ctx, api.Config{
		Service: cascade, Auth: authenticator, Metrics: gauges, Log: log, MaxBody: s.maxBody, TrustedProxies: s.trustedProxies,
	})
	if err != nil {
		return err
	}
	sites, err := s.bindSites(ctx, handler, log)
	if err != nil {
		return err
	}

	for _, site := range sites {
		group.Go(func() error { return site.serve(ctx) })
	}
	for _, c := range clusters {
		group.Go(func() error {
			c.Run(ctx)
			return nil
		})
	}
	group.Go(func() error {
		return records.Work(ctx, store.Workers{Attempt: cascade.Attempt, Tend: cascade.Tend, Deliver: f.webhooks.Deliver})
	})
	group.Go(func() error {
		<-ctx.Done()
		cascade.StopRestores()
		return nil
	})
	log.InfoContext(ctx, "serving", "url", sites[0].url(), "version", buildVersion())
	err = group.Wait()
	log.InfoContext(ctx, "stopped")
	return err
}

func (s *settings) connect(log *slog.Logger) ([]*cluster.Cluster, error) {
	configs, err := cluster.LoadConfigs(s.kubeconfig, s.contexts)
	if err != nil {
		return nil, err
	}
	clusters := make([]*cluster.Cluster, len(configs))
	for i, config := range configs {
		if clusters[i], err = cluster.New(config.Name, config.Config, cluster.Options{Impersonate: s.impersonate, Log: log}); err != nil {
			return nil, err
		}
	}
	return clusters, nil
}

// openStore opens the database and makes sure that it belongs with these keys.
func (s *settings) openStore(ctx context.Context, subscribers []store.Subscriber, log *slog.Logger) (*keys.Keys, *store.Store, error) {
	keyDir, err := s.keyDir()
	if err != nil {
		return nil, nil, err
	}
	secrets, err := keys.Load(keyDir)
	if err != nil {
		return nil, nil, err
	}
	config := store.Config{URL: s.database, Log: log, Subscribers: subscribers, SavedPlanBytes: s.maxSavedPlans}
	if config.Signer, err = ledger.NewSigner(secrets.Ledger); err != nil {
		return nil, nil, err
	}
	if config.DataDir, err = s.sqliteDir(s.database); err != nil {
		return nil, nil, err
	}
	records, err := store.Open(ctx, config)
	if err != nil {
		return nil, nil, err
	}
	if err = records.CheckKey(ctx, keys.Token, keys.Fingerprint(secrets.Token)); err == nil {
		err = records.CheckKey(ctx, keys.Snapshot, keys.Fingerprint(secrets.Snapshot))
	}
	if err != nil {
		_ = records.Close()
		return nil, nil, err
	}
	return secrets, records, nil
}

// sqliteDir is where the records are kept when no database is named.
func (f *folders) sqliteDir(database string) (string, error) {
	if database != "" {
		return "", nil
	}
	return f.dataDir()
}
