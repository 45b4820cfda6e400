package e2e

import (
	"net/http"
	"path/filepath"
	"testing"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/cascade/cascade/deploy/sandbox"
	"github.com/cascade/cascade/deploy/sandbox/cascadetest"
	"github.com/cascade/cascade/deploy/sandbox/sandboxtest"
	"github.com/cascade/cascade/service/deletion"
)

func TestOneClusterThatIsDownHarmsNoOther(t *testing.T) {
	t.Parallel()
	prod, staging := sandboxtest.Shared(t), sandboxtest.New(t, sandbox.Options{NoPostgres: true})
	both, path := clientcmdapi.NewConfig(), filepath.Join(t.TempDir(), "kubeconfig")
	for name, env := range map[string]*sandboxtest.Env{"prod": prod, "staging": staging} {
		config, err := clientcmd.LoadFromFile(env.Kubeconfig())
		check(t, err)
		both.Clusters[name], both.AuthInfos[name] = config.Clusters["sandbox"], config.AuthInfos["sandbox"]
		both.Contexts[name] = &clientcmdapi.Context{Cluster: name, AuthInfo: name}
	}
	check(t, clientcmd.WriteToFile(*both, path))
	w := setupOn(t, prod, cascadetest.Options{Kubeconfig: path, Flags: []string{"--contexts", "prod,staging"}})
	staging.Grant(t, w.admin.User, "", rule("*", "*", "*"))
	staging.Apply(t, "", `{apiVersion: v1, kind: Namespace, metadata: {name: `+w.ns+`}}`)
	inProd, inStaging := prod.ConfigMap(t, w.ns, "x"), staging.ConfigMap(t, w.ns, "x")

	request := cascadetest.Targets(inStaging)
	request.Cluster = "staging"
	rehearsal := w.admin.Delete(t, request)
	wantOutcome(t, rehearsal, deletion.OutcomeDeleted, inStaging)
	w.MustBeUntouched(t, inProd)

	held := staging.ConfigMap(t, w.ns, "held", sandboxtest.Finalizers(hold))
	request.Targets = cascadetest.Targets(held).Targets
	waiting := w.admin.Begin(t, request)
	staging.StopAPIServer()
	w.server.Kill()
	w.server.Restart(t)
	w.admin.Submit(t, request).Problem(t, http.StatusServiceUnavailable, deletion.CodeClusterUnavailable)
	mustContain(t, "/readyz", cascadetest.Decode[struct{ Status string }](t, w.admin.Do(t, http.MethodGet, "/readyz", nil), http.StatusOK).Status, "degraded")

	replay := w.admin.Act(t, rehearsal.ID, "replay", deletion.ReplayRequest{Cluster: "prod"}).Deletion(t, http.StatusOK)
	wantOutcome(t, w.admin.Execute(t, replay.ID), deletion.OutcomeDeleted, inProd)
	equal(t, "by cluster", list(t, w.admin, "cluster=prod"), []string{replay.ID})
	clusters := func() []deletion.ClusterInfo {
		return cascadetest.Decode[deletion.Page[deletion.ClusterInfo]](t, w.admin.Do(t, http.MethodGet, "/v1/clusters", nil), http.StatusOK).Items
	}
	if now := clusters(); now[0].Name != "prod" || !now[0].Default || !now[0].Reachable || now[1].Reachable {
		t.Errorf("the clusters are %+v", now)
	}

	check(t, staging.StartAPIServer(t.Context()))
	staging.Patch(t, held, `{"metadata":{"finalizers":null}}`)
	w.admin.Await(t, waiting.ID, deletion.StateSucceeded)
	sandboxtest.Eventually(t, "staging's index", func() bool { return clusters()[1].Index.Healthy })
}
