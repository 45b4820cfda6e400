package server

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/http/pprof"
	"sync"
	"time"
)

const (
	// drainTimeout leaves time to spare within a pod's default grace period of 30 s.
	drainTimeout = 20 * time.Second
	// certificateLifetime is how soon a renewed certificate is picked up.
	certificateLifetime = 10 * time.Second
)

// site is an HTTP server with its listener.
type site struct {
	server   *http.Server
	listener net.Listener
	secure   bool
}

// bindSites opens the API's listener, and the profiler's if one was asked for.
func (s *Config) bindSites(ctx context.Context, handler http.Handler, log *slog.Logger) ([]site, error) {
	var secure *tls.Config
	if s.TLSCert != "" {
		pair := &keyPair{certFile: s.TLSCert, keyFile: s.TLSKey}
		if _, err := pair.current(nil); err != nil {
			return nil, fmt.Errorf("--tls-cert: %w", err)
		}
		secure = &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: pair.current}
	}
	api, err := bind(ctx, s.Listen, handler, log)
	if err != nil {
		return nil, fmt.Errorf("--listen: %w", err)
	}
	api.server.TLSConfig, api.secure = secure, secure != nil
	if s.Pprof == "" {
		return []site{api}, nil
	}
	profiles := http.NewServeMux()
	profiles.HandleFunc("/debug/pprof/", pprof.Index)
	profiles.HandleFunc("/debug/pprof/profile", pprof.Profile)
	profiles.HandleFunc("/debug/pprof/trace", pprof.Trace)
	profiler, err := bind(ctx, s.Pprof, profiles, log)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("--pprof: %w", err), api.listener.Close())
	}
	return []site{api, profiler}, nil
}

func bind(ctx context.Context, address string, handler http.Handler, log *slog.Logger) (site, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	return site{listener: listener, server: &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       time.Minute,
		// Enough to plan a very large deletion and then hold the answer. Streams move their own deadline.
		WriteTimeout: 5 * time.Minute,
		IdleTimeout:  2 * time.Minute,
		ErrorLog:     slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}}, err
}

func (s site) url() string {
	if s.secure {
		return "https://" + s.listener.Addr().String()
	}
	return "http://" + s.listener.Addr().String()
}

// serve answers requests until ctx ends, and then lets those in flight finish.
func (s site) serve(ctx context.Context) error {
	failed := make(chan error, 1)
	go func() {
		if s.secure {
			failed <- s.server.ServeTLS(s.listener, "", "")
		} else {
			failed <- s.server.Serve(s.listener)
		}
	}()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	draining, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
	defer cancel()
	if s.server.Shutdown(draining) != nil {
		return s.server.Close()
	}
	return nil
}

// keyPair is a certificate that follows its files, as cert-manager renews them.
type keyPair struct {
	certFile, keyFile string

	mu     sync.Mutex
	loaded *tls.Certificate
	readAt time.Time
}

func (p *keyPair) current(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Since(p.readAt) > certificateLifetime {
		p.readAt = time.Now()
		// Halfway through a renewal the two files do not match, and the last good pair serves on.
		if certificate, err := tls.LoadX509KeyPair(p.certFile, p.keyFile); err == nil {
			p.loaded = &certificate
		} else if p.loaded == nil {
			return nil, err
		}
	}
	return p.loaded, nil
}
