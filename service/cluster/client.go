package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"sync"
	"time"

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
	"github.com/cascade/cascade/service/plan"
)

// The server wants the first for a list, and the second for a watch or a single object.
const (
	asMetadataList = ";as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"
	asMetadata     = ";as=PartialObjectMetadata;g=meta.k8s.io;v=v1"
)

// codecs decode the built-in kinds and metadata-only replies.
var codecs = sync.OnceValue(func() runtime.NegotiatedSerializer {
	scheme := runtime.NewScheme()
	utilruntime.Must(builtin.AddToScheme(scheme))
	utilruntime.Must(metav1.AddMetaToScheme(scheme))
	return serializer.NewCodecFactory(scheme).WithoutConversion()
})

// client builds requests, which all share one pool of connections.
type client struct {
	// http alone goes on sending during an outage.
	http   *http.Client
	outage *outage
	base   *url.URL
	// typed decodes into Go types, and loose into unstructured objects.
	typed, loose *rest.RESTClient
}

func newClient(cfg *rest.Config) (*client, error) {
	cfg = rest.CopyConfig(cfg)
	cfg.QPS, cfg.RateLimiter = -1, nil // We bound what is in flight instead.
	cfg.Timeout = 0                    // It would cut watches; each request has its own.
	cfg.WarningHandlerWithContext = rest.NoWarnings{}
	cfg.UserAgent = cmp.Or(cfg.UserAgent, "cascade")

	c := &client{}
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

// request starts a request whose reply comes in the given form; trim is asMetadata or asMetadataList.
//
// client-go's retries are off. They would repeat a DELETE whose outcome is unknown, and hide a dead server for ten
// seconds.
func (c *client) request(verb string, r *plan.Resource, namespace string, form reduce.Form, trim string) *rest.Request {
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

// create posts a built-in object as Cascade itself, and reads the reply into it.
func (c *client) create(ctx context.Context, r *plan.Resource, namespace string, object runtime.Object) error {
	body, err := json.Marshal(object)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 2*silenceLimit)
	defer cancel()
	return c.request(http.MethodPost, r, namespace, reduce.Typed, "").SetHeader("Content-Type", runtime.ContentTypeJSON).Body(body).
		Do(quiet(ctx)).Into(object)
}

// reduced turns what a request in the reading's form returned into an Object.
func reduced(reading reduce.Reading, obj runtime.Object) *plan.Object {
	if whole, ok := obj.(*unstructured.Unstructured); ok && reading.Form == reduce.Metadata {
		obj = meta.AsPartialObjectMetadata(whole)
	}
	return reading.Reduce(obj)
}

// fetch sends a request that changes nothing. It tries again for a few seconds while the server sheds load, and once
// when a connection breaks.
func fetch(ctx context.Context, req *rest.Request) (runtime.Object, error) {
	for pause := firstPause; ; pause *= 2 {
		obj, err := req.Do(quiet(ctx)).Get()
		again := apierrors.IsTooManyRequests(err) && pause <= lastPause || err != nil && !answered(err) && pause == firstPause
		if !again || errors.Is(err, errOutage) || !sleep(ctx, pause) {
			return obj, err
		}
	}
}

const firstPause, lastPause = 50 * time.Millisecond, 2 * time.Second

// quiet keeps client-go from also printing, in a format of its own, the errors that it returns.
func quiet(ctx context.Context) context.Context { return klog.NewContext(ctx, klog.Logger{}) }

// sleep reports whether the whole time passed before the context ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
