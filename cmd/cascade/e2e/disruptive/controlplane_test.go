package disruptive

import (
	"context"
	"net/http"
	"sync"
	"testing"

	"github.com/cascade/cascade/service/deletion"
)

// An unavailable APIService holds up every namespace, so this test has the cluster to itself.
func TestADeadAPIServiceBlocksANamespace(t *testing.T) {
	w := newWorld(t)
	api := w.Apply(t, "", `
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1.dead.example.com}
spec:
  group: dead.example.com
  version: v1
  groupPriorityMinimum: 100
  versionPriority: 100
  insecureSkipTLSVerify: true
  service: {namespace: default, name: absent}`)[0]
	settings, namespace := w.ConfigMap(t, w.ns, "settings"), w.namespace(t)
	var preview deletion.Deletion
	eventually(t, "the plan to wait on the APIService", func() bool {
		preview = w.admin.Preview(t, impatient("", namespace))
		return waitsOn(t, preview, namespace, deletion.WaitAPIService) && !preview.Plan.Complete
	})

	w.admin.Act(t, preview.ID, "execute", nil).Deletion(t, http.StatusAccepted)
	w.WaitGone(t, settings)
	_, blocker := w.admin.BlockedOn(t, preview.ID, deletion.WaitAPIService, namespace)
	equal(t, "the cause", blocker.Name, api.GetName())

	w.Delete(t, api, "")
	w.wantSuccess(t, w.admin, preview.ID, namespace, settings)
}

func TestWithoutCollectorOrAccelerationDependentsRemain(t *testing.T) {
	w := newWorld(t, "--accelerate=false")
	deployment, replicaSet, pods := w.Deployment(t, w.ns, "web")
	w.StopControllers()
	restart := sync.OnceFunc(func() { check(t, w.StartControllers(context.Background())) })
	t.Cleanup(restart)

	d, _ := w.admin.BlockedOn(t, w.admin.Begin(t, impatient("", deployment)).ID, deletion.WaitGarbageCollector, replicaSet)
	wantOutcome(t, d, deletion.OutcomeDeleted, deployment)
	wantOutcome(t, d, deletion.OutcomeRemaining, replicaSet, pods[0], pods[1])

	restart()
	w.wantSuccess(t, w.admin, d.ID, replicaSet, pods[0], pods[1])
	equal(t, "writes to dependents", len(w.proxy.written(writeTo(replicaSet, pods[0], pods[1]))), 0)
}
