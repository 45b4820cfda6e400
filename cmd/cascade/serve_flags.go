package main

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"

	"github.com/spf13/cobra"

	"github.com/cascade/cascade/api"
	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/store"
)

// settings are the flags of cascade serve.
type settings struct {
	folders
	listen, pprof           string
	kubeconfig              string
	contexts                []string
	database                string
	auth, policy, webhooks  string
	tlsCert, tlsKey         string
	trustedProxies          []string
	impersonate, accelerate bool
	limits                  deletion.Limits
	maxBody, maxSavedPlans  int64
	rateLimit               int
	logFormat, logLevel     string
}

func newServeCommand() *cobra.Command {
	var s settings
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the server",
		Long:  "Run the server. Every flag is also a variable: --data-dir is CASCADE_DATA_DIR.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := s.check(); err != nil {
				return err
			}
			log, err := s.logger(cmd.ErrOrStderr())
			if err != nil {
				return err
			}
			return serve(cmd.Context(), s, log)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&s.listen, "listen", "127.0.0.1:8080", "address to serve on")
	flags.StringVar(&s.kubeconfig, "kubeconfig", "", "kubeconfig file (default: as kubectl finds it, else the pod's own credentials)")
	flags.StringSliceVar(&s.contexts, "contexts", nil, "kubeconfig contexts to serve as clusters, the default one first (default: the current context, named default)")
	flags.StringVar(&s.database, "database", "", "postgres:// URL (default: SQLite in the data folder)")
	s.bind(flags)
	flags.StringVar(&s.auth, "auth", "", "file of token issuers and delegates (default: local tokens only)")
	flags.StringVar(&s.policy, "policy", "", "file of rules that deny a deletion or require approval")
	flags.StringVar(&s.webhooks, "webhooks", "", "file of endpoints to notify")
	flags.StringVar(&s.tlsCert, "tls-cert", "", "certificate file; serves HTTPS, and is read again when it changes")
	flags.StringVar(&s.tlsKey, "tls-key", "", "key file for --tls-cert")
	flags.StringSliceVar(&s.trustedProxies, "trusted-proxies", nil, "addresses or CIDR ranges whose X-Forwarded-For is believed")
	flags.BoolVar(&s.impersonate, "impersonate", true, "act as the caller; false uses the kubeconfig's own rights, on a loopback address only")
	flags.BoolVar(&s.accelerate, "accelerate", true, "delete planned dependents without waiting for the garbage collector")
	flags.Int64Var(&s.maxBody, "max-body", api.DefaultMaxBody, "largest request body, in bytes")
	flags.IntVar(&s.limits.Targets, "max-targets", deletion.DefaultLimits.Targets, "most targets in a request")
	flags.IntVar(&s.limits.PlanItems, "max-plan-items", deletion.DefaultLimits.PlanItems, "most items in a plan")
	flags.IntVar(&s.limits.Labels, "max-labels", deletion.DefaultLimits.Labels, "most labels on a request")
	flags.IntVar(&s.limits.ReasonChars, "max-reason", deletion.DefaultLimits.ReasonChars, "most characters in a reason")
	flags.Int64Var(&s.maxSavedPlans, "max-saved-plan-bytes", store.DefaultSavedPlanBytes, "most bytes of saved plans for each caller; the oldest make room")
	flags.IntVar(&s.rateLimit, "rate-limit", 500, "requests a second for each caller, over all replicas; 0 for no limit")
	flags.StringVar(&s.logFormat, "log-format", "text", "text or json")
	flags.StringVar(&s.logLevel, "log-level", "info", "debug, info, warn or error")
	flags.StringVar(&s.pprof, "pprof", "", "loopback address on which to serve Go's profiles")
	return cmd
}

func (s *settings) check() error {
	switch {
	case !s.impersonate && !isLoopback(s.listen):
		return errors.New("--impersonate=false gives every caller the kubeconfig's rights, so --listen must be a loopback address")
	case s.pprof != "" && !isLoopback(s.pprof):
		return errors.New("--pprof needs no token, so it must be a loopback address")
	case (s.tlsCert == "") != (s.tlsKey == ""):
		return errors.New("--tls-cert and --tls-key go together")
	case min(s.maxBody, s.maxSavedPlans) < 1 || min(s.limits.Targets, s.limits.PlanItems, s.limits.Labels, s.limits.ReasonChars) < 1:
		return errors.New("every --max flag must be at least 1")
	case s.rateLimit < 0:
		return errors.New("--rate-limit must not be negative")
	}
	return nil
}

func isLoopback(address string) bool {
	host, _, err := net.SplitHostPort(address)
	return err == nil && (host == "localhost" || net.ParseIP(host).IsLoopback())
}

func (s *settings) logger(out io.Writer) (*slog.Logger, error) {
	var level slog.Level
	if err := level.UnmarshalText([]byte(s.logLevel)); err != nil {
		return nil, fmt.Errorf("--log-level: %q is not debug, info, warn or error", s.logLevel)
	}
	options := &slog.HandlerOptions{Level: level}
	switch s.logFormat {
	case "text":
		return slog.New(slog.NewTextHandler(out, options)), nil
	case "json":
		return slog.New(slog.NewJSONHandler(out, options)), nil
	}
	return nil, fmt.Errorf("--log-format: %q is not text or json", s.logFormat)
}
