package client_test

import (
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/cascade/cascade/api/client"
	"github.com/cascade/cascade/deploy/sandbox/cascadetest"
	"github.com/cascade/cascade/deploy/sandbox/sandboxtest"
	"github.com/cascade/cascade/service/deletion"
)

func lostReplies(t *testing.T, w world) {
	var attempts atomic.Int32
	lossy := w.through(t, func(reply http.ResponseWriter, request *http.Request, forward http.Handler) {
		attempt := attempts.Add(1)
		if attempt > 3 {
			forward.ServeHTTP(reply, request)
			return
		}
		answer := httptest.NewRecorder()
		forward.ServeHTTP(answer, request)
		switch attempt {
		case 1:
			breakOff(reply, "")
		case 2:
			breakOff(reply, answer.Body.String()[:20])
		}
		reply.WriteHeader(http.StatusGatewayTimeout)
	})
	d := must(lossy.Delete(t.Context(), cascadetest.Targets(w.ConfigMap(t, w.ns, "once"))))(t)
	equal(t, "attempts", attempts.Load(), 4)
	equal(t, "state", must(w.client.Wait(t.Context(), d.ID))(t).State, deletion.StateSucceeded)
	equal(t, "deletions recorded", len(must(client.Collect(w.client.List(t.Context(), deletion.Filter{})))(t)), 1)
}

func ownKey(t *testing.T, w world) {
	request, key := cascadetest.Targets(w.ConfigMap(t, w.ns, "ticketed")), client.IdempotencyKey("OPS-142")
	first := must(w.client.Delete(t.Context(), request, key))(t)
	again := must(connect(t, w.server.URL, w.caller.Token).Delete(t.Context(), request, key))(t)
	equal(t, "the deletion", again.ID, first.ID)
	request.Reason = "another request"
	_, err := w.client.Delete(t.Context(), request, key)
	equal(t, "another request under the key", deletion.CodeOf(err), deletion.CodeIdempotencyMismatch)
}

// oneEvent passes a stream on until its first event is through, and then ends it.
type oneEvent struct {
	http.ResponseWriter
	sent string
}

func (o *oneEvent) Write(p []byte) (int, error) {
	for _, b := range p {
		if strings.Contains(o.sent, "data:") && strings.HasSuffix(o.sent, "\n\n") {
			break
		}
		o.sent += string(b)
	}
	if strings.Contains(o.sent, "data:") && strings.HasSuffix(o.sent, "\n\n") {
		return 0, io.ErrClosedPipe
	}
	return len(p), nil
}

func resumption(t *testing.T, w world) {
	var streams atomic.Int32
	// Each stream carries one event. By turns it then ends as at a shutdown, or breaks in the middle of the next.
	choppy := w.through(t, func(reply http.ResponseWriter, request *http.Request, forward http.Handler) {
		if !strings.HasSuffix(request.URL.Path, "/events") {
			forward.ServeHTTP(reply, request)
			return
		}
		first := &oneEvent{ResponseWriter: httptest.NewRecorder()}
		func() {
			defer func() { _ = recover() }() // The proxy aborts when its writer fails.
			forward.ServeHTTP(first, request)
		}()
		if streams.Add(1)%2 == 0 && strings.Contains(first.sent, "data:") {
			breakOff(reply, first.sent+`data: {"id":"99`)
		}
		_, _ = io.WriteString(reply, first.sent)
	})
	held := w.ConfigMap(t, w.ns, "held", sandboxtest.Finalizers(hold))
	id := must(w.client.Plan(t.Context(), cascadetest.Targets(held)))(t).ID

	var got []deletion.Event
	for event, err := range choppy.Events(t.Context(), id, "") {
		check(t, err)
		got = append(got, event)
		if event.State == deletion.StatePlanned && event.ID == "" {
			must(w.client.Execute(t.Context(), id, deletion.ExecuteRequest{}))(t)
		} else if len(event.Blockers) > 0 && w.Get(t, held) != nil {
			w.Patch(t, held, `{"metadata":{"finalizers":null}}`)
		}
	}
	want := must(client.Collect(w.client.Events(t.Context(), id, "")))(t)
	if diff := cmp.Diff(want, got[1:]); diff != "" || len(want) < 3 || int(streams.Load()) < len(want) {
		t.Fatalf("%d events over %d streams (-want +got):\n%s", len(want), streams.Load(), diff)
	}
	equal(t, "events after the first", len(must(client.Collect(w.client.Events(t.Context(), id, want[0].ID)))(t)), len(want)-1)
	equal(t, "events after the last", len(must(client.Collect(w.client.Events(t.Context(), id, want[len(want)-1].ID)))(t)), 0)
}

func proxyAnswers(t *testing.T, w world) {
	var calls atomic.Int32
	moved := w.through(t, func(reply http.ResponseWriter, request *http.Request, _ http.Handler) {
		calls.Add(1)
		http.Redirect(reply, request, w.server.URL+request.URL.Path, http.StatusMovedPermanently)
	})
	_, err := moved.Delete(t.Context(), cascadetest.Targets(w.ConfigMap(t, w.ns, "x")))
	if answer, ok := errors.AsType[*client.Error](err); !ok || answer.Code != "" || !strings.Contains(err.Error(), w.server.URL) || calls.Load() != 1 {
		t.Errorf("after %d calls: %v", calls.Load(), err)
	}

	var first atomic.Pointer[time.Time]
	busy := w.through(t, func(reply http.ResponseWriter, request *http.Request, forward http.Handler) {
		if first.CompareAndSwap(nil, new(time.Now())) {
			reply.Header().Set("Retry-After", "1")
			reply.WriteHeader(http.StatusBadGateway)
			return
		}
		equal(t, "Retry-After was honoured", time.Since(*first.Load()) >= time.Second, true)
		forward.ServeHTTP(reply, request)
	})
	equal(t, "the user", must(busy.WhoAmI(t.Context()))(t).User, w.caller.User)
}

func TestRetriesEnd(t *testing.T) {
	var calls atomic.Int32
	down := httptest.NewUnstartedServer(http.HandlerFunc(func(reply http.ResponseWriter, _ *http.Request) {
		calls.Add(1)
		reply.WriteHeader(http.StatusServiceUnavailable)
	}))
	down.Config.ErrorLog = log.New(io.Discard, "", 0)
	down.StartTLS()
	defer down.Close()
	for retryFor, several := range map[time.Duration]bool{-1: false, time.Second: true} {
		calls.Store(0)
		_, err := must(client.New(client.Config{Server: down.URL, HTTPClient: down.Client(), RetryFor: retryFor}))(t).WhoAmI(t.Context())
		if answer, ok := errors.AsType[*client.Error](err); !ok || answer.Status != http.StatusServiceUnavailable || calls.Load() > 1 != several {
			t.Errorf("RetryFor %s: %v after %d calls", retryFor, err, calls.Load())
		}
	}
	// Were an untrusted certificate tried again, this would take a day.
	_, err := must(client.New(client.Config{Server: down.URL, RetryFor: 24 * time.Hour}))(t).WhoAmI(t.Context())
	if err == nil || !strings.Contains(err.Error(), "certificate") {
		t.Errorf("an untrusted certificate: %v", err)
	}
}
