package restores

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/cascade/cascade/deploy/sandbox/cascadetest"
	"github.com/cascade/cascade/deploy/sandbox/sandboxtest"
	"github.com/cascade/cascade/service/deletion"
)

func healthCheckPort(t *testing.T, w world) {
	service := func(name string) object {
		return w.Apply(t, w.ns, `
apiVersion: v1
kind: Service
metadata: {name: `+name+`}
spec: {type: LoadBalancer, externalTrafficPolicy: Local, healthCheckNodePort: 30003, ports: [{port: 80}]}
`)[0]
	}
	moved := service("moved")
	id := remove(t, w.admin, moved)
	service("squatter")

	want(t, restore(t, w.admin, id), deletion.RestoreRestored, http.StatusCreated, "health check port is no longer free", moved)
	if port, _, _ := unstructured.NestedInt64(w.successor(t, moved).Object, "spec", "healthCheckNodePort"); port == 0 || port == 30003 {
		t.Errorf("its health check port is %d", port)
	}
}

// awaitAccount waits for the default ServiceAccount, without which a pod is refused.
func (w world) awaitAccount(t *testing.T) (account object) {
	t.Helper()
	sandboxtest.Eventually(t, "the default account", func() bool {
		account = w.named(t, "v1", "ServiceAccount", w.ns, "default")
		return account != nil
	})
	return account
}

func labelKeys(t *testing.T, w world) {
	w.awaitAccount(t)
	pod := w.Apply(t, w.ns, `
apiVersion: v1
kind: Pod
metadata: {name: spread, labels: {app: web, version: one, tenant: a}}
spec:
  containers: [{name: app, image: app}]
  affinity:
    podAntiAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
      - {topologyKey: zone, labelSelector: {matchLabels: {app: web}}, matchLabelKeys: [version], mismatchLabelKeys: [tenant]}
    podAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
      - {weight: 1, podAffinityTerm: {topologyKey: zone, labelSelector: {}, matchLabelKeys: [tenant, version]}}
  topologySpreadConstraints:
  - {maxSkew: 1, topologyKey: zone, whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: {app: web}}, matchLabelKeys: [version]}
`)[0]
	w.mustMatch(t, restore(t, w.admin, remove(t, w.admin, pod)), pod)
}

func pausedDeployment(t *testing.T, w world) {
	deployment, _, _ := w.Deployment(t, w.ns, "web")
	deployment = w.Patch(t, deployment, `{"spec":{"paused":true}}`)
	id := remove(t, w.admin, deployment)
	cascadetest.WarningOf(t, w.admin.Get(t, id), deletion.WarnRolloutLost)
	for _, r := range []deletion.Restoration{rehearse(t, w.admin, id), restore(t, w.admin, id)} {
		wantRestored(t, r, deployment)
		equal(t, "warnings", warnings(r), []deletion.WarningCode{deletion.WarnRolloutLost})
	}
}

func heldRollout(t *testing.T, w world) {
	set := w.Apply(t, w.ns, `
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  updateStrategy: {type: OnDelete}
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec: {containers: [{name: app, image: app}]}
`)[0]
	w.awaitPods(t, 1)
	w.Patch(t, set, `{"spec":{"template":{"spec":{"containers":[{"name":"app","image":"newer"}]}}}}`)
	sandboxtest.Eventually(t, "its pod to be out of date", func() bool {
		now := w.Get(t, set)
		return field(now, "status", "currentRevision") != field(now, "status", "updateRevision")
	})
	id := remove(t, w.admin, set)
	cascadetest.WarningOf(t, w.admin.Get(t, id), deletion.WarnRolloutLost)
	equal(t, "warnings", warnings(restore(t, w.admin, id)), []deletion.WarningCode{deletion.WarnRolloutLost})
}

func pullSecret(t *testing.T, w world) {
	account := w.Patch(t, w.awaitAccount(t), `{"imagePullSecrets":[{"name":"registry"}]}`)
	_, _, pods := w.Deployment(t, w.ns, "web")
	id := remove(t, w.admin, w.namespace(t))

	dry, r := rehearse(t, w.admin, id), restore(t, w.admin, id)
	equal(t, "what the dry run showed", outcomes(dry), outcomes(r))
	want(t, r, deletion.RestoreRestored, http.StatusCreated, "pull secrets", account)
	for _, pod := range w.awaitPods(t, len(pods)) {
		secrets, _, _ := unstructured.NestedSlice(pod.Object, "spec", "imagePullSecrets")
		equal(t, "a new pod's pull secrets", fmt.Sprint(secrets), "[map[name:registry]]")
	}
	want(t, restore(t, w.admin, id), deletion.RestoreAlready, http.StatusOK, "already", account)
}

func ephemeralClaim(t *testing.T, w world) {
	w.awaitAccount(t)
	w.volume(t)
	pod := w.Apply(t, w.ns, `
apiVersion: v1
kind: Pod
metadata: {name: db}
spec:
  containers: [{name: app, image: app}]
  volumes:
  - name: data
    ephemeral:
      volumeClaimTemplate:
        spec: {accessModes: [ReadWriteOnce], storageClassName: `+w.ns+`, resources: {requests: {storage: 1Gi}}}
`)[0]
	claim := w.awaitBound(t, "db-data")

	r := restore(t, w.admin, remove(t, w.admin, pod))
	want(t, r, deletion.RestoreRestored, http.StatusCreated, "gets back", claim)
	w.awaitBound(t, "db-data")
	w.mustMatch(t, r, pod, claim)
}

func foreseen(t *testing.T, w world) {
	user := w.server.User(t)
	w.Grant(t, user.User, w.ns, rule("", "configmaps", "*"), rule("", "secrets", "list", "delete"), rule("batch", "jobs", "*"))
	settings, secret := w.ConfigMap(t, w.ns, "settings"), w.Create(t, "v1", "Secret", w.ns, "unreadable")
	job := w.Apply(t, w.ns, `
apiVersion: batch/v1
kind: Job
metadata: {name: migrate}
spec: {suspend: true, template: {spec: {restartPolicy: Never, containers: [{name: app, image: app}]}}}
`)[0]
	warned := func(request deletion.Request) (said []string) {
		for _, warning := range user.Preview(t, request).Plan.Warnings {
			for _, ref := range warning.Objects {
				said = append(said, fmt.Sprint(warning.Code, " ", ref.Name))
			}
		}
		slices.Sort(said)
		return said
	}
	equal(t, "warnings when all comes back", warned(cascadetest.Targets(settings)), nil)
	request := cascadetest.Targets(settings, secret, job)
	equal(t, "warnings", warned(request), []string{"NoSnapshot unreadable", "NotRestorable migrate"})

	equal(t, "summary", restore(t, user, user.Delete(t, request).ID).Summary, deletion.RestoreSummary{Total: 3, Restored: 1, Failed: 2})
}
