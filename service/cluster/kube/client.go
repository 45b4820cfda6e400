// Package kube is Cascade's client for one API server: discovery, lists and watches, and whom to blame when one fails.
//
// It keeps no objects, and sends what it is given with Cascade's own credentials.
package kube

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/dynamic"
	builtin "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

	"github.com/cascade/cascade/service/cluster/reduce"
	"github.com/cascade/cascade/service/parallel"
	"github.com/cascade/cascade/service/plan"
)

// How to ask for metadata alone. The server wants the first for a list, and the second for a watch or a single object.
const (
	AsMetadataList = ";as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"
	AsMetadata     = ";as=PartialObjectMetadata;g=meta.k8s.io;v=v1"
)

// codecs decode the built-in kinds and metadata-only replies.
var codecs = sync.OnceValue(func() runtime.NegotiatedSerializer {
	scheme := runtime.NewScheme()
	utilruntime.Must(builtin.AddToScheme(scheme))
	utilruntime.Must(metav1.AddMetaToScheme(scheme))
	return serializer.NewCodecFactory(scheme).WithoutConversion()
})

// Client reads one cluster. Its requests all share one pool of connections. It is safe for concurrent use.
type Client struct {
	name    string
	log     *slog.Logger
	reducer *reduce.Reducer

	discovery discovery
	slots     *slots
	hangs     hangs
	lists     parallel.Shared[Scope, []*plan.Object]
	replays   parallel.Shared[replay, string]

	// http alone goes on sending during an outage.
	http   *http.Client
	outage *outage
	base   *url.URL
	// typed decodes into Go types, and loose into unstructured objects.
	typed, loose *rest.RESTClient
}

// New prepares a client. It sends nothing.
func New(name string, cfg *rest.Config, reducer *reduce.Reducer, log *slog.Logger) (*Client, error) {
	cfg = rest.CopyConfig(cfg)
	cfg.QPS, cfg.RateLimiter = -1, nil // We bound what is in flight instead.
	cfg.Timeout = 0                    // It would cut watches; each request has its own.
	cfg.WarningHandlerWithContext = rest.NoWarnings{}
	cfg.UserAgent = cmp.Or(cfg.UserAgent, "cascade")

	c := &Client{name: name, log: log, reducer: reducer, slots: newSlots()}
	c.discovery.api = c
	c.outage = newOutage(c.answers)
	var err error
	if c.http, err = rest.HTTPClientFor(cfg); err != nil {
		return nil, err
	}
	if c.base, _, err = rest.DefaultServerUrlFor(cfg); err != nil {
		return nil, err
	}
	guarded := &http.Client{Transport: failFast{c.outage, newGroupFilter(c)}}
	typed := rest.CopyConfig(cfg)
	typed.NegotiatedSerializer = codecs()
	if c.typed, err = rest.UnversionedRESTClientForConfigAndClient(typed, guarded); err != nil {
		return nil, err
	}
	c.loose, err = rest.UnversionedRESTClientForConfigAndClient(dynamic.ConfigFor(cfg), guarded)
	return c, err
}

// Name is the name under which the cluster was configured.
func (c *Client) Name() string { return c.name }

// Reducer says how it reads each kind.
func (c *Client) Reducer() *reduce.Reducer { return c.reducer }

// Request starts a request whose reply comes in the given form; trim is AsMetadata or AsMetadataList.
//
// client-go's retries are off. They would repeat a DELETE whose outcome is unknown, and hide a dead server for ten
// seconds.
func (c *Client) Request(verb string, r *plan.Resource, namespace string, form reduce.Form, trim string) *rest.Request {
	const protobuf, json = runtime.ContentTypeProtobuf, runtime.ContentTypeJSON
	via, accept := c.loose, json
	switch {
	case form == reduce.Typed:
		via, accept = c.typed, protobuf+","+json
	case form == reduce.Metadata && r.Aggregated: // An extension server may not know how to trim.
		accept = json + trim + "," + json
	case form == reduce.Metadata:
		via, accept = c.typed, protobuf+trim+","+json+trim
	}
	root := "/apis/" + r.Group
	if r.Group == "" {
		root = "/api"
	}
	return via.Verb(verb).AbsPath(root, r.Version).NamespaceIfScoped(namespace, r.Namespaced && namespace != "").
		Resource(r.Resource).SetHeader("Accept", accept).MaxRetries(0)
}

// Post sends a built-in object, such as a review, and returns the reply. It must be safe to send twice.
func Post[T runtime.Object](ctx context.Context, req *rest.Request, object T) (reply T, err error) {
	body, err := json.Marshal(object)
	if err != nil {
		return reply, err
	}
	ctx, cancel := context.WithTimeout(ctx, 2*silenceLimit)
	defer cancel()
	got, err := Fetch(ctx, req.SetHeader("Content-Type", runtime.ContentTypeJSON).Body(body))
	reply, ok := got.(T)
	if err == nil && !ok {
		err = fmt.Errorf("a %T was answered with a %T", object, got)
	}
	return reply, err
}

// Reduced turns what a request in the reading's form returned into an Object.
func Reduced(reading reduce.Reading, obj runtime.Object) *plan.Object {
	if whole, ok := obj.(*unstructured.Unstructured); ok && reading.Form == reduce.Metadata {
		obj = meta.AsPartialObjectMetadata(whole)
	}
	return reading.Reduce(obj)
}

// Fetch sends a request that changes nothing. It tries again for a few seconds while the server sheds load, and once
// when a connection breaks.
func Fetch(ctx context.Context, req *rest.Request) (obj runtime.Object, err error) {
	retry(ctx, func(first bool) bool {
		obj, err = req.Do(Quiet(ctx)).Get()
		return apierrors.IsTooManyRequests(err) || err != nil && first && !answered(err) && !errors.Is(err, errOutage)
	})
	return obj, err
}

// retry calls try at least once, and again for about three seconds while it asks for that.
func retry(ctx context.Context, try func(first bool) (again bool)) {
	pace := wait.Backoff{Duration: 50 * time.Millisecond, Factor: 2, Steps: 6}
	for again := try(true); again && pace.Steps > 0 && sleep(ctx, pace.Step()); {
		again = try(false)
	}
}

// Quiet keeps client-go from also printing, in a format of its own, the errors that it returns.
func Quiet(ctx context.Context) context.Context { return klog.NewContext(ctx, klog.Logger{}) }

// sleep reports whether the whole time passed before the context ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
