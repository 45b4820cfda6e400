package disruptive

import (
	"bytes"
	"context"
	"encoding/json"
	"encoding/pem"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/cascade/cascade/deploy/sandbox/sandboxtest"
)

// call is one request from Cascade to the API server.
type call struct {
	method, path, user, deletionID string
	watch                          bool
	// write is set for a DELETE or PATCH that is no dry run, and uid is its precondition.
	write   bool
	uid     types.UID
	options metav1.DeleteOptions
	// status is the API server's answer to a write, or zero if there was none.
	status int
}

func (c call) name() string { return path.Base(c.path) }

func (c call) accepted() bool { return c.status == http.StatusOK }

// treatment is what the proxy does with a call.
type treatment int

const (
	forward treatment = iota
	// throttle answers as priority and fairness does.
	throttle
	// forbid answers as an API server does that has not yet loaded RBAC.
	forbid
	// delayReply lets the API server act, and answers a second later.
	delayReply
	// loseReply lets the API server act, and then breaks the stream.
	loseReply
	// pretend answers Success and does nothing, as a careless extension server might.
	pretend
	// misdirect answers with the namespace default, whatever was asked for.
	misdirect
)

// rule decides on a call. It may block, which holds the call up.
type rule func(call) treatment

// proxy stands between Cascade and the sandbox's API server. It notes every write, and lets a test interfere.
type proxy struct {
	kubeconfig string
	upstream   *httputil.ReverseProxy

	mu      sync.Mutex
	rules   map[*rule]bool
	writes  []call
	watches map[*http.Request]context.CancelFunc
}

func newProxy(t *testing.T, env *sandboxtest.Env) *proxy {
	t.Helper()
	config := env.Config()
	target, err := url.Parse(config.Host)
	check(t, err)
	p := &proxy{
		kubeconfig: filepath.Join(t.TempDir(), "kubeconfig"), upstream: httputil.NewSingleHostReverseProxy(target),
		rules: map[*rule]bool{}, watches: map[*http.Request]context.CancelFunc{},
	}
	p.upstream.Transport, err = rest.TransportFor(config)
	check(t, err)
	// A server that is down gives no answer, not a 502.
	p.upstream.ErrorHandler = func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) }
	p.upstream.ErrorLog = log.New(io.Discard, "", 0)

	server := httptest.NewUnstartedServer(p)
	server.EnableHTTP2, server.Config.ErrorLog = true, p.upstream.ErrorLog
	server.Config.HTTP2 = &http.HTTP2Config{MaxConcurrentStreams: 1000}
	server.StartTLS()
	t.Cleanup(server.Close)
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	check(t, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"proxy": {Server: server.URL, CertificateAuthorityData: authority}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"proxy": {Token: config.BearerToken}},
		Contexts:       map[string]*clientcmdapi.Context{"proxy": {Cluster: "proxy", AuthInfo: "proxy"}},
		CurrentContext: "proxy",
	}, p.kubeconfig))
	return p
}

func (p *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c := readCall(r)
	p.mu.Lock()
	rules := slices.Collect(maps.Keys(p.rules))
	p.mu.Unlock()
	decided := forward
	for _, decide := range rules {
		decided = max(decided, (*decide)(c))
	}
	switch {
	case decided == throttle:
		w.Header().Set("Retry-After", "1")
		http.Error(w, "Too many requests, please try again later.", http.StatusTooManyRequests)
	case decided == forbid:
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusForbidden)
		_, _ = io.WriteString(w, `{"kind": "Status", "apiVersion": "v1", "status": "Failure", "code": 403, "reason": "Forbidden",
			"message": "forbidden: User \"anybody\" cannot do this"}`)
	case decided == misdirect:
		r.URL.Path = "/api/v1/namespaces/default"
		p.upstream.ServeHTTP(w, r)
	case c.write:
		p.serveWrite(w, r, c, decided)
	case c.watch:
		p.serveWatch(w, r)
	default:
		p.upstream.ServeHTTP(w, r)
	}
}

func readCall(r *http.Request) call {
	c := call{method: r.Method, path: r.URL.Path, user: r.Header.Get("Impersonate-User"), deletionID: r.Header.Get("Audit-ID")}
	c.watch = r.URL.Query().Has("watch")
	if r.Method != http.MethodDelete && r.Method != http.MethodPatch {
		return c
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	var patch []struct{ Op, Path, Value string }
	if json.Unmarshal(body, &patch) == nil && len(patch) > 0 && patch[0].Op == "test" && patch[0].Path == "/metadata/uid" {
		c.uid = types.UID(patch[0].Value)
	} else if json.Unmarshal(body, &c.options) == nil && c.options.Preconditions != nil && c.options.Preconditions.UID != nil {
		c.uid = *c.options.Preconditions.UID
	}
	c.write = len(c.options.DryRun) == 0 && (r.Method == http.MethodDelete || !r.URL.Query().Has("dryRun"))
	return c
}

// serveWrite delivers a write even if its sender has died meanwhile, as a network may.
func (p *proxy) serveWrite(w http.ResponseWriter, r *http.Request, c call, decided treatment) {
	answer := httptest.NewRecorder()
	func() {
		defer func() {
			p.mu.Lock()
			defer p.mu.Unlock()
			p.writes = append(p.writes, c)
		}()
		if decided == pretend {
			answer.Header().Set("Content-Type", "application/json")
			_, _ = answer.WriteString(`{"kind": "Status", "apiVersion": "v1", "status": "Success"}`)
			return
		}
		p.upstream.ServeHTTP(answer, r.WithContext(context.WithoutCancel(r.Context())))
		c.status = answer.Code
	}()
	if decided == delayReply {
		time.Sleep(time.Second)
	}
	if decided == loseReply {
		panic(http.ErrAbortHandler)
	}
	maps.Copy(w.Header(), answer.Header())
	w.WriteHeader(answer.Code)
	_, _ = answer.Body.WriteTo(w)
}

func (p *proxy) serveWatch(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	p.mu.Lock()
	p.watches[r] = cancel
	p.mu.Unlock()
	defer func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.watches, r)
	}()
	p.upstream.ServeHTTP(w, r.WithContext(ctx))
}

// cutWatches breaks every open watch, and returns how many there were.
func (p *proxy) cutWatches() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, cancel := range p.watches {
		cancel()
	}
	return len(p.watches)
}

// apply puts a rule in force until it is lifted or the test ends.
func (p *proxy) apply(t *testing.T, decide rule) (lift func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.rules[&decide] = true
	lift = func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.rules, &decide)
	}
	t.Cleanup(lift)
	return lift
}

// written returns the writes that match and have been answered.
func (p *proxy) written(match func(call) bool) []call {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(p.writes), func(c call) bool { return !match(c) })
}

func writeTo(objects ...object) func(call) bool {
	return func(c call) bool {
		return c.write && slices.ContainsFunc(objects, func(o object) bool { return o.GetUID() == c.uid })
	}
}
