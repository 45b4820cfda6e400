package admission

import (
	"crypto/tls"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"sync/atomic"
	"testing"

	"k8s.io/client-go/util/cert"

	"github.com/cascade/cascade/deploy/sandbox/cascadetest"
	"github.com/cascade/cascade/service/external/webhook"
	"github.com/cascade/cascade/service/keys"
	st "github.com/cascade/cascade/store/storetest"
)

// balancer stands for a Service: it hands each review to the next replica, whether or not that is alive.
type balancer struct {
	address string
	// cut makes every call fail.
	cut atomic.Bool
}

func identityOf(server *cascadetest.Server) (*webhook.Identity, *tls.Config) {
	identity := st.Must(webhook.NewIdentity(st.Must(keys.Read(server.DataDir, keys.Snapshot))))
	return identity, &tls.Config{RootCAs: st.Must(cert.NewPoolFromBytes(identity.Authority()))}
}

func newBalancer(t *testing.T, replicas ...*cascadetest.Server) *balancer {
	b, calls := &balancer{}, atomic.Int64{}
	identity, trust := identityOf(replicas[0])
	proxy := &httputil.ReverseProxy{
		Transport: &http.Transport{TLSClientConfig: trust, ForceAttemptHTTP2: true}, ErrorLog: log.New(io.Discard, "", 0),
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.Scheme, r.Out.URL.Host = "https", replicas[calls.Add(1)%int64(len(replicas))].AdmissionAddress
		},
	}
	front := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if b.cut.Load() {
			panic(http.ErrAbortHandler)
		}
		proxy.ServeHTTP(w, r)
	}))
	front.TLS = &tls.Config{Certificates: []tls.Certificate{*st.Must(identity.Certificate("127.0.0.1"))}}
	front.StartTLS()
	t.Cleanup(front.Close)
	b.address = front.Listener.Addr().String()
	return b
}
