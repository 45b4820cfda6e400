package admission

import (
	"crypto/ed25519"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"math/big"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/util/cert"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cascade/cascade/deploy/sandbox"
	"github.com/cascade/cascade/deploy/sandbox/cascadetest"
	"github.com/cascade/cascade/deploy/sandbox/sandboxtest"
	"github.com/cascade/cascade/service/deletion"
	st "github.com/cascade/cascade/store/storetest"
)

func protected(t *testing.T, w world) {
	owner := w.ConfigMap(t, w.ns, "owner")
	secret := w.Create(t, "v1", "Secret", w.ns, "crown-jewels", sandboxtest.OwnedBy(owner, false), sandboxtest.Labels(deletion.ProtectLabel, "true"))
	for range 3 {
		says(t, refused(t)(w.kubectl(t, w.person.User, "delete", "configmap", "owner")), `Secret "`+w.ns+`/crown-jewels"`, deletion.ProtectLabel)
	}
	d := w.only(t, deletion.StateRefused)
	equal(t, "why", d.Error.Code, deletion.CodeProtected)
	refused(t)(w.kubectl(t, w.person.User, "delete", "namespace", w.ns))
	refused(t)(w.kubectl(t, w.account(t, w.ns, "gitops"), "delete", "secret", "crown-jewels"))

	narrow := w.server.User(t).User
	w.Grant(t, narrow, w.ns, rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{"configmaps"}, Verbs: []string{"*"}})
	for _, dryRun := range []string{"none", "server"} {
		out := refused(t)(w.kubectl(t, narrow, "delete", "configmap", "owner", "--dry-run="+dryRun))
		says(t, out, "a hidden Secret")
		equal(t, "the name in "+out, strings.Contains(out, "crown-jewels"), false)
	}
	w.MustBeUntouched(t, owner, secret)
	w.do(t, "delete", "configmap", "owner", "--cascade=orphan")
}

func dryRun(t *testing.T, w world) {
	deployment, replicaSet, pods := w.Deployment(t, w.ns, "web")
	says(t, w.do(t, "delete", "deployment", "web", "--dry-run=server"),
		"4 to delete (1 Deployment, 2 Pod, 1 ReplicaSet)", replicaSet.GetName(), pods[0].GetName(), pods[1].GetName())

	narrow := w.server.User(t).User
	w.Grant(t, narrow, w.ns, rbacv1.PolicyRule{APIGroups: []string{"apps"}, Resources: []string{"deployments"}, Verbs: []string{"*"}})
	out := must(t)(w.kubectl(t, narrow, "delete", "deployment", "web", "--dry-run=server"))
	says(t, out, "2 Pod", "a hidden Pod")
	equal(t, "a hidden name in "+out, strings.Contains(out, replicaSet.GetName()), false)
	w.MustBeUntouched(t, deployment)
	equal(t, "records", len(w.records(t)), 0)
}

// claim makes a claim whose deletion takes its volume's data.
func (w world) claim(t *testing.T, name string) object {
	t.Helper()
	claim := w.Apply(t, w.ns, fmt.Sprintf(`
{apiVersion: v1, kind: PersistentVolume, metadata: {name: %[1]s-%[2]s}, spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce],
  persistentVolumeReclaimPolicy: Delete, csi: {driver: example.com, volumeHandle: disk}, claimRef: {namespace: %[1]s, name: %[2]s}}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: %[2]s}, spec: {accessModes: [ReadWriteOnce], volumeName: %[1]s-%[2]s,
  resources: {requests: {storage: 1Gi}}}}`, w.ns, name))[1]
	sandboxtest.Eventually(t, "Cascade to see the claim bound", func() bool {
		out, _ := w.kubectl(t, w.person.User, "delete", "pvc", name, "--dry-run=server")
		return strings.Contains(out, string(deletion.WarnDataLoss))
	})
	return claim
}

func warnings(t *testing.T, w world) {
	w.claim(t, "data")
	says(t, w.do(t, "delete", "pvc", "data"), "Warning: Cascade danger DataLoss")

	set := w.Apply(t, w.ns, `{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}, spec: {selector: {matchLabels: {app: db}},
  template: {metadata: {labels: {app: db}}, spec: {containers: [{name: c, image: example.com/c}]}},
  volumeClaimTemplates: [{metadata: {name: disk}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]}}`)[0]
	w.AwaitOwned(t, "v1", "Pod", set, 1)
	w.label(t, "environment", "production")
	sandboxtest.Eventually(t, "Cascade to see the label", func() bool {
		return strings.Contains(w.do(t, "delete", "statefulset", "db", "--dry-run=server"), "only-through-cascade")
	})
	says(t, w.do(t, "delete", "statefulset", "db"), "leftover PersistentVolumeClaim", "disk-db-0", "NotEnforced", "only-through-cascade")
	cascadetest.WarningOf(t, w.auditor.Await(t, w.records(t)[0].ID, deletion.StateSucceeded), deletion.WarnNotEnforced)
}

// follow runs the command that a refusal ends with.
func (w world) follow(t *testing.T, refusal string) {
	t.Helper()
	_, command, _ := strings.Cut(refusal, "To go on, run: cascade ")
	must(t)(w.cascade(t, w.person, append(strings.Fields(command), "--yes", "--wait=false")...))
}

func enforced(t *testing.T, w world) {
	claim := w.claim(t, "data")
	crd, apiVersion := w.WidgetCRD(t)
	w.Create(t, apiVersion, "Widget", w.ns, "one")
	w.ConfigMap(t, w.ns, "harmless")
	w.enforce(t)
	says(t, refused(t)(w.kubectl(t, w.person.User, "delete", "pvc", "data", "--dry-run=server")), "DataLoss")
	says(t, refused(t)(w.kubectl(t, w.person.User, "delete", "namespace", w.ns)), "DataLoss")
	out := refused(t)(w.kubectl(t, w.person.User, "delete", "pvc", "data"))
	says(t, out, "cascade delete persistentvolumeclaims/data -n "+w.ns+" --acknowledge DataLoss")
	w.MustBeUntouched(t, claim)
	w.do(t, "delete", "configmap", "harmless")
	w.follow(t, out)
	w.WaitGone(t, claim)

	// A CRD is in no namespace, but its instances are.
	w.label(t, "environment", "production")
	sandboxtest.Eventually(t, "the CRD to be refused", func() bool {
		_, err := w.kubectl(t, w.person.User, "delete", "crd", crd.GetName(), "--dry-run=server")
		return err != nil
	})
}

func onlyWay(t *testing.T, w world) {
	deployment, _, pods := w.Deployment(t, w.ns, "web")
	w.ConfigMap(t, w.ns, "pruned")
	w.label(t, "environment", "production")
	w.enforce(t)
	out := refused(t)(w.kubectl(t, w.person.User, "delete", "deployment", "web", "--cascade=foreground"))
	says(t, out, "only-through-cascade", "--cascade foreground")
	w.MustBeUntouched(t, deployment)
	w.follow(t, out)
	w.WaitGone(t, append(pods, deployment)...)

	deployer := w.account(t, "argocd", "argocd-application-controller")
	says(t, must(t)(w.kubectl(t, deployer, "delete", "configmap", "pruned")), "NotEnforced")
	equal(t, "who pruned", w.auditor.Await(t, w.records(t)[0].ID, deletion.StateSucceeded).Requester.User, deployer)
}

func forged(t *testing.T, w world) {
	target := w.ConfigMap(t, w.ns, "target")
	hooks := st.Must(w.Client.AdmissionregistrationV1().ValidatingWebhookConfigurations().Get(t.Context(), w.config.GetName(), metav1.GetOptions{})).Webhooks
	_, trust := identityOf(w.server)
	caller, url := &http.Client{Transport: &http.Transport{TLSClientConfig: trust, ForceAttemptHTTP2: true}}, *hooks[0].ClientConfig.URL
	review := func(old string) string {
		return `{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": {"uid": "1", "operation": "DELETE", "userInfo": {"username": "mallory"},
			"kind": {"version": "v1", "kind": "ConfigMap"}, "resource": {"version": "v1", "resource": "configmaps"}, "oldObject": ` + old + `}}`
	}
	genuine := review(string(st.Must(target.MarshalJSON())))
	for _, c := range []struct {
		name, url, body string
		status          int
	}{
		{"no secret", "https://" + w.server.AdmissionAddress + "/review/", genuine, http.StatusForbidden},
		{"a wrong secret", url + "0", genuine, http.StatusForbidden},
		{"the secret of enforced namespaces", *hooks[1].ClientConfig.URL, genuine, http.StatusForbidden},
		{"not JSON", url, `{"hunter2`, http.StatusBadRequest},
		{"no request", url, `{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview"}`, http.StatusBadRequest},
		{"no object", url, review(`"hunter2"`), http.StatusBadRequest},
		{"too large", url, genuine + strings.Repeat(" ", 8<<20), http.StatusRequestEntityTooLarge},
		{"an object that does not exist", url, review(`{"metadata": {"namespace": "` + w.ns + `", "name": "target", "uid": "other"}}`), http.StatusOK},
	} {
		response, err := caller.Post(c.url, "application/json", strings.NewReader(c.body))
		st.Check(t, err)
		answer := string(st.Must(io.ReadAll(response.Body)))
		st.Check(t, response.Body.Close())
		equal(t, c.name, response.StatusCode, c.status)
		equal(t, "the body in "+answer, strings.Contains(answer, "hunter2"), false)
	}
	equal(t, "records", len(w.records(t)), 0)
	equal(t, "the secret in the log", strings.Contains(w.server.Log(), path.Base(url)), false)
}

func TestAClientCertificateCanBeRequired(t *testing.T) {
	t.Parallel()
	certificate, key, err := cert.GenerateSelfSignedCertKey("other", nil, nil)
	st.Check(t, err)
	_, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{SerialNumber: big.NewInt(1), NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true}
	raw := st.Must(x509.CreateCertificate(nil, template, template, private.Public(), private))
	authority := filepath.Join(t.TempDir(), "ca.crt")
	st.Check(t, os.WriteFile(authority, append([]byte("\ufeff"), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: raw})...), 0o600))
	env := sandboxtest.New(t, sandbox.Options{ShareCluster: true, NoPostgres: true})
	server := cascadetest.Start(t, env, cascadetest.Options{SQLite: true, Admission: true, Flags: []string{"--admission-client-ca", authority}})

	_, trust := identityOf(server)
	reaches := func(certificates ...tls.Certificate) bool {
		caller := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: trust.RootCAs, Certificates: certificates}}}
		response, err := caller.Get("https://" + server.AdmissionAddress)
		return err == nil && response.Body.Close() == nil
	}
	equal(t, "with none, another's and the right one",
		[]bool{reaches(), reaches(st.Must(tls.X509KeyPair(certificate, key))), reaches(tls.Certificate{Certificate: [][]byte{raw}, PrivateKey: private})},
		[]bool{false, false, true})
}
