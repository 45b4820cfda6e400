package client

import (
	"context"
	"crypto/tls"
	"errors"
	"math"
	"net"
	"net/http"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// pauses grow from under a tenth of a second to at most five.
var pauses = wait.Backoff{Duration: 50 * time.Millisecond, Factor: 2, Jitter: 1, Steps: math.MaxInt, Cap: 2500 * time.Millisecond}

// backoff paces the attempts after one run of failures.
type backoff struct {
	budget   time.Duration
	deadline time.Time
	pauses   wait.Backoff
}

// after waits until the next attempt is due and returns nil, or returns why there is to be none.
func (b *backoff) after(ctx context.Context, failure error) error {
	if ctx.Err() != nil || !temporary(failure) {
		return failure
	}
	if b.deadline.IsZero() {
		b.deadline, b.pauses = time.Now().Add(b.budget), pauses
	}
	pause := b.pauses.Step()
	if answer, ok := errors.AsType[*Error](failure); ok {
		pause += answer.RetryAfter
	}
	if time.Until(b.deadline) < pause {
		return failure
	}
	select {
	case <-time.After(pause):
		return nil
	case <-ctx.Done():
		return errors.Join(ctx.Err(), failure)
	}
}

// temporary counts every failure of the network, but those that come from a wrong address or certificate.
func temporary(err error) bool {
	if answer, ok := errors.AsType[*Error](err); ok {
		return answer.temporary()
	}
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		return !lookup.IsNotFound
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return !untrusted && !errors.Is(err, http.ErrSchemeMismatch)
}

func retry[T any](ctx context.Context, budget time.Duration, attempt func() (T, error)) (T, error) {
	pace := backoff{budget: budget}
	for {
		value, err := attempt()
		if err == nil {
			return value, nil
		}
		if err := pace.after(ctx, err); err != nil {
			return value, err
		}
	}
}
