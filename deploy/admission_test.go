package deploy_test

import (
	"net"
	"net/http"
	"strconv"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cascade/cascade/deploy/sandbox/cascadetest"
	"github.com/cascade/cascade/deploy/sandbox/sandboxtest"
	"github.com/cascade/cascade/service/deletion"
)

func (r release) webhooks(t *testing.T) *admissionv1.ValidatingWebhookConfiguration {
	return must(r.Client.AdmissionregistrationV1().ValidatingWebhookConfigurations().Get(t.Context(), "cascade-admission."+r.namespace, metav1.GetOptions{}))
}

// startBehindService stands in for kube-proxy: the chart's Service comes to mean the container's port on loopback.
func (r release) startBehindService(t *testing.T, c *container) (auditor cascadetest.Caller) {
	services := r.Client.CoreV1().Services(r.namespace)
	service := must(services.Get(t.Context(), "cascade-admission", metav1.GetOptions{}))
	check(t, services.Delete(t.Context(), service.Name, metav1.DeleteOptions{}))
	c.start(t)
	sandboxtest.Eventually(t, "the server to fill in its webhooks", func() bool { return len(r.webhooks(t).Webhooks) > 0 })

	config := r.webhooks(t)
	_, port, _ := net.SplitHostPort(c.reviews)
	for _, hook := range config.Webhooks {
		called, served := hook.ClientConfig.Service, service.Spec.Ports[0]
		if called.Name != service.Name || *called.Port != served.Port || served.TargetPort.StrVal != c.spec.Ports[1].Name {
			t.Errorf("%+v does not lead to the container through %+v", called, served)
		}
		*called.Port = int32(must(strconv.Atoi(port)))
	}
	must(r.Client.AdmissionregistrationV1().ValidatingWebhookConfigurations().Update(t.Context(), config, metav1.UpdateOptions{}))
	service.ResourceVersion, service.Spec = "", corev1.ServiceSpec{Type: corev1.ServiceTypeExternalName, ExternalName: "localhost"}
	must(services.Create(t.Context(), service, metav1.CreateOptions{}))

	auditor = cascadetest.Caller{URL: c.url, Token: output(t, c.command(t, "token", "--user", "audrey", "--group", deletion.GroupAuditors))}
	auditor.AwaitCoverage(t)
	return auditor
}

// webhookJob shows that the chart's rights are enough to record, and that Helm can work while the server is down.
func (r release) webhookJob(t *testing.T, c *container, auditor cascadetest.Caller) {
	ns := r.Namespace(t)
	owner := r.ConfigMap(t, ns, "owner")
	r.Create(t, "v1", "Secret", ns, "dependent", sandboxtest.OwnedBy(owner, false))
	r.Delete(t, owner, "")
	records := cascadetest.Decode[deletion.Page[deletion.Deletion]](t, auditor.Do(t, http.MethodGet, "/v1/deletions?source=Cluster&namespace="+ns, nil), http.StatusOK)
	if len(records.Items) != 1 {
		t.Fatalf("the records are %+v", records.Items)
	}
	if d := auditor.Await(t, records.Items[0].ID, deletion.StateSucceeded); d.Results.Summary.Deleted != 2 || d.Snapshots.Objects != 2 {
		t.Errorf("the record is %+v", d)
	}

	// A Service with no address keeps the API server from dialling one.
	check(t, r.Client.CoreV1().Services(r.namespace).Delete(t.Context(), "cascade-admission", metav1.DeleteOptions{}))
	r.Apply(t, r.namespace, `{apiVersion: v1, kind: Service, spec: {clusterIP: None, ports: [{name: https, port: 443, targetPort: admission}],
  selector: {app.kubernetes.io/name: cascade, app.kubernetes.io/instance: cascade}}, metadata: {name: cascade-admission,
  labels: {app.kubernetes.io/managed-by: Helm}, annotations: {meta.helm.sh/release-name: cascade, meta.helm.sh/release-namespace: `+r.namespace+`}}}`)
	check(t, r.Client.AdmissionregistrationV1().ValidatingWebhookConfigurations().Delete(t.Context(), r.webhooks(t).Name, metav1.DeleteOptions{}))
	output(t, r.helm(t, "upgrade", "cascade", chart))
	sandboxtest.Eventually(t, "an upgrade to bring the webhooks back", func() bool { return len(r.webhooks(t).Webhooks) > 0 })

	c.stop()
	r.Apply(t, "", `{apiVersion: v1, kind: Namespace, metadata: {name: `+r.namespace+`, labels: {cascade/enforce: "true"}}}`)
	before := r.webhooks(t)
	output(t, r.helm(t, "upgrade", "cascade", chart, "--set", "logFormat=text"))
	if after := r.webhooks(t); after.Generation != before.Generation {
		t.Errorf("the upgrade changed the webhooks to %+v", after.Webhooks)
	}
	output(t, r.helm(t, "uninstall", "cascade"))
	if left := r.List(t, "admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", ""); len(left) > 0 {
		t.Errorf("the uninstall left %s", left[0].GetName())
	}
}
