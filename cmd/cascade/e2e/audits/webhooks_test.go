package audits

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/cascade/cascade/deploy/sandbox/cascadetest"
	"github.com/cascade/cascade/deploy/sandbox/sandboxtest"
	st "github.com/cascade/cascade/store/storetest"
)

// receiver refuses the first try of every notice, and keeps the others.
type receiver struct {
	t      *testing.T
	secret string
	// tried holds ids, and arrived each checkpoint, and each deletion's id with a state.
	tried, arrived sync.Map
}

func (r *receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	body, err := io.ReadAll(request.Body)
	if err != nil {
		return
	}
	if err := st.Must(standardwebhooks.NewWebhook(r.secret)).Verify(body, request.Header); err != nil {
		r.t.Errorf("%s: %v", body, err)
	}
	var notice struct {
		Data struct{ ID, State, Checkpoint string }
	}
	st.Must(0, json.Unmarshal(body, &notice))
	if _, tried := r.tried.LoadOrStore(request.Header.Get("Webhook-Id"), true); !tried {
		w.WriteHeader(http.StatusBadGateway)
		return
	}
	r.arrived.Store(notice.Data.Checkpoint+notice.Data.ID+notice.Data.State, true)
}

func TestWebhooksTellOfStatesAndCheckpointsDespiteFailuresAndARestart(t *testing.T) {
	t.Parallel()
	r := &receiver{t: t, secret: "whsec_" + strings.Repeat("Zm9v", 8)}
	endpoint := httptest.NewServer(r)
	t.Cleanup(endpoint.Close)
	config := fmt.Sprintf("endpoints:\n- {name: portal, url: %q, secret: %s, checkpointEvery: 1s}\n", endpoint.URL+"/t0ken", r.secret)
	w := setup(t, cascadetest.Options{Flags: []string{"--webhooks", save(t, config)}})
	id := w.remove("web").ID
	sandboxtest.Eventually(t, "a refused try", func() bool { return strings.Contains(w.server.Log(), "webhookId="+id) })
	w.server.Stop(t)
	w.server.Restart(t)

	for _, notice := range []string{id + "Running", id + "Succeeded", w.succeeds("cascade/", "checkpoint")} {
		sandboxtest.Eventually(t, "the notice "+notice, func() bool {
			_, arrived := r.arrived.Load(notice)
			return arrived
		})
	}
	if log := w.server.Log(); strings.Contains(log, "t0ken") || strings.Contains(log, "Zm9v") {
		t.Errorf("the log shows the endpoint's URL or secret:\n%s", log)
	}
}
