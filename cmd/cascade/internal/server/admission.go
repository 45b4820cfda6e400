package server

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/client-go/util/cert"

	"github.com/cascade/cascade/api/admission"
	"github.com/cascade/cascade/service"
	"github.com/cascade/cascade/service/cluster"
	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/external"
	"github.com/cascade/cascade/service/external/webhook"
	"github.com/cascade/cascade/service/utf8text"
)

// handOver is how long a replica that is told to stop still answers reviews, while its Service turns to the others.
const handOver = 5 * time.Second

// reviewSite is the listener for admission reviews, with what keeps each cluster's coverage in the log.
type reviewSite struct {
	site
	monitors []*external.Monitor
}

func (s *Config) bindReviews(ctx context.Context, cascade *service.Service, clusters cluster.Set, key []byte) (*reviewSite, error) {
	identity, err := webhook.NewIdentity(key)
	if err != nil {
		return nil, err
	}
	secure, err := s.reviewTLS()
	if err != nil {
		return nil, err
	}
	var chart webhook.Address
	if chart.Namespace, chart.Service, _ = strings.Cut(s.AdmissionService, "/"); s.AdmissionService != "" && (chart.Namespace == "" || chart.Service == "") {
		return nil, errors.New("--admission-service: name the Service as NAMESPACE/NAME")
	}
	host, err := os.Hostname()
	if err != nil {
		return nil, err
	}
	bound, err := bind(ctx, s.AdmissionListen, nil, s.Log)
	if err != nil {
		return nil, fmt.Errorf("--admission-listen: %w", err)
	}
	r := &reviewSite{site: bound}
	var reviewers []*external.Reviewer
	for _, c := range clusters {
		reviewer := cascade.Reviewer(c, external.Installation{Identity: identity, Replica: host + " " + bound.listener.Addr().String(), Chart: chart})
		monitor, err := reviewer.Join(ctx)
		if err != nil {
			return nil, errors.Join(err, bound.listener.Close())
		}
		// The chart is in the first cluster.
		reviewers, r.monitors, chart = append(reviewers, reviewer), append(r.monitors, monitor), webhook.Address{}
	}
	secure.GetCertificate = func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
		if hello.ServerName != "" {
			return identity.Certificate(hello.ServerName)
		}
		// A client that calls an address does not say which.
		local, _, _ := net.SplitHostPort(hello.Conn.LocalAddr().String())
		return identity.Certificate(append(deletion.Each(reviewers, (*external.Reviewer).Host), local)...)
	}
	r.server.Handler, r.server.TLSConfig, r.secure = admission.New(reviewers), secure, true
	return r, nil
}

func (s *Config) reviewTLS() (secure *tls.Config, err error) {
	secure = &tls.Config{MinVersion: tls.VersionTLS12}
	if s.AdmissionClientCA != "" {
		if secure.ClientCAs, err = readAuthorities(s.AdmissionClientCA); err != nil {
			return nil, fmt.Errorf("--admission-client-ca: %w", err)
		}
		secure.ClientAuth = tls.RequireAndVerifyClientCert
	}
	return secure, nil
}

func readAuthorities(path string) (*x509.CertPool, error) {
	saved, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	text, err := utf8text.Decode(saved)
	if err != nil {
		return nil, err
	}
	return cert.NewPoolFromBytes(text)
}

// serve answers reviews until shortly after ctx has ended, and logs when it stopped.
func (r *reviewSite) serve(ctx context.Context) error {
	listening, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	closed := make(chan time.Time, 1)
	var background sync.WaitGroup
	background.Go(func() {
		select {
		case <-ctx.Done():
			if slices.ContainsFunc(r.monitors, (*external.Monitor).HasPeers) {
				time.Sleep(handOver)
			}
		case <-listening.Done():
		}
		closed <- deletion.Now()
		stop()
	})
	for _, monitor := range r.monitors {
		background.Go(func() { monitor.Run(listening) })
	}
	err := r.site.serve(listening)
	stop()
	background.Wait()
	at := <-closed
	for _, monitor := range r.monitors {
		background.Go(func() { monitor.Leave(ctx, at) })
	}
	background.Wait()
	return err
}
