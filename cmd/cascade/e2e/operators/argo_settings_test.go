package operators

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/cascade/cascade/deploy/sandbox"
	"github.com/cascade/cascade/deploy/sandbox/cascadetest"
	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/store/storetest"
)

// These cases change what holds for all of Argo CD, so they run one at a time.

const localServer = `server: "https://kubernetes.default.svc"`

func (r rig) configureArgoCD(data string) {
	r.env.Patch(r, r.await("v1", "ConfigMap", "argocd/argocd-cm"), `{"data": {`+data+`}}`)
	r.env.StopOperator(sandbox.ArgoCD) // It takes a new setting up only by and by.
	storetest.Check(r, r.env.StartOperator(r.Context(), sandbox.ArgoCD))
}

func renamedCluster(r rig) {
	const credential = "in-no-record"
	r.apply(`{apiVersion: v1, kind: Secret, metadata: {name: $NS, namespace: argocd, labels: {argocd.argoproj.io/secret-type: cluster}},
 stringData: {name: prod, server: "https://kubernetes.default.svc", config: '{"bearerToken": "` + credential + `"}'}}`)
	r.project("destinations: [{name: prod, namespace: '*'}]")
	spec := strings.Replace(r.applicationSpec(configMap("name: a"), "$NS", ""), localServer, "name: prod", 1)
	d := r.preview("", r.synced(r.apply(application("$NS", resources, spec))))
	r.planned(d, goes, r.await("v1", "ConfigMap", "a"))
	if strings.Contains(fmt.Sprint(d.Plan), string(deletion.WarnExternalEffect)) || strings.Contains(fmt.Sprint(r.comesTrue(d), r.server.Log()), credential) {
		r.Errorf("it takes the cluster for another, or has its credential: %+v", d.Plan)
	}

	// It answers to the usual name as well.
	spec = strings.Replace(r.applicationSpec(configMap("name: b"), "$NS", ""), localServer, "name: in-cluster", 1)
	d = r.preview("", r.synced(r.apply(application("$NS-usual", resources, spec))))
	r.planned(d, goes, r.await("v1", "ConfigMap", "b"))
	r.comesTrue(d)
}

func outsideAddress(r rig) {
	config := r.env.Config()
	secret := r.apply(fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: $NS, namespace: argocd, labels: {argocd.argoproj.io/secret-type: cluster}},
 stringData: {name: outside, project: $NS, server: %q, config: '{"bearerToken": %q, "tlsClientConfig": {"caData": %s}}'}}`,
		config.Host, config.BearerToken, storetest.Must(json.Marshal(config.CAData))))
	defer r.env.Delete(r, secret, "")
	r.project(fmt.Sprintf("destinations: [{server: %q, namespace: '*'}], permitOnlyProjectScopedClusters: true", config.Host))
	spec := strings.Replace(r.applicationSpec(configMap("name: a"), "$NS", ""), localServer, fmt.Sprintf("server: %q", config.Host), 1)
	app := r.synced(r.apply(application("$NS", resources, spec)))
	made := r.env.Patch(r, r.await("v1", "ConfigMap", "a"), `{"metadata": {"labels": {"cascade/protect": "true"}}}`)
	request := cascadetest.Targets(app)
	request.Acknowledge = deletion.Dangers
	r.admin.Submit(r, request).Problem(r, http.StatusForbidden, deletion.CodeProtected)

	r.env.Patch(r, made, `{"metadata": {"labels": {"cascade/protect": null}}}`)
	d := r.preview("", app)
	r.planned(d, goes+" uncertain", made)
	cascadetest.WantOutcome(r, r.comesTrue(d), deletion.OutcomeDeleted, made)
	r.restored(r.restoreWhole(d.ID), deletion.RestoreRestored, "", app, made)
}

func trackedByInstallation(r rig) {
	r.configureArgoCD(`"installationID": "ours"`)
	r.apply(configMap("name: theirs, annotations: {argocd.argoproj.io/installation-id: theirs, argocd.argoproj.io/tracking-id: '$NS:/ConfigMap:$NS/theirs'}"))
	d := r.preview("", r.deploy("$NS", resources, configMap("name: a")))
	r.planned(d, goes, r.await("v1", "ConfigMap", "a"))
	r.comesTrue(d)
}

func trackedByLabel(r rig) {
	r.configureArgoCD(`"application.resourceTrackingMethod": "label", "application.instanceLabelKey": "example.com/app"`)
	stray := r.apply(configMap("name: stray, labels: {example.com/app: $NS}"))
	r.apply(configMap("name: other, labels: {app.kubernetes.io/instance: $NS}, annotations: {argocd.argoproj.io/tracking-id: '$NS:/ConfigMap:$NS/other'}"))
	// A claim gets its set's selector labels, and so counts as the application's once the set has gone.
	app := r.apply(application("$NS", resources, r.applicationSpec(`{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db},
 spec: {selector: {matchLabels: {example.com/app: $NS}}, template: {metadata: {labels: {example.com/app: $NS}}, spec: {containers: [{name: db, image: db}]}},
 volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]}}`, "default", "")))
	r.env.AwaitCondition(r, r.await("v1", "Pod", "db-0"), "Ready")
	d := r.preview("", app)
	r.planned(d, goes, r.await("apps/v1", "StatefulSet", "db"), r.await("v1", "PersistentVolumeClaim", "data-db-0"), stray)
	r.endangered(d, deletion.WarnDataLoss)
	r.comesTrue(d)
}

func destinationTurnedOff(r rig) {
	app := r.deploy("$NS", resources, configMap("name: a"))
	r.configureArgoCD(`"cluster.inClusterEnabled": "false"`)
	d := r.preview("", app)
	r.planned(d, stays, r.await("v1", "ConfigMap", "a"))
	r.comesTrue(d)
}
