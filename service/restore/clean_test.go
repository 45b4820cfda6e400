package restore

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/plan"
	"github.com/cascade/cascade/store/storetest"
)

func parse(kind schema.GroupKind, manifest string) *unstructured.Unstructured {
	s := step{ref: refTo(kind, ""), content: storetest.Must(yaml.YAMLToJSON([]byte(manifest)))}
	return storetest.Must(s.object())
}

func TestClean(t *testing.T) {
	const marked = "metadata: {annotations: {cascade/restored: mark}}\n"
	for _, c := range []struct {
		name       string
		kind       schema.GroupKind
		from, want string
	}{
		{"what the server sets goes, and the rest stays", kindWidget, `
metadata:
  name: a
  uid: old
  resourceVersion: "7"
  generation: 3
  creationTimestamp: "2026-01-01T00:00:00Z"
  managedFields: [{manager: kubectl}]
  finalizers: [orphan]
  ownerReferences: [{uid: gone}]
  annotations: {note: kept, cascade/restored: earlier}
status: {size: 1}`, `
metadata: {name: a, finalizers: [orphan], annotations: {note: kept, cascade/restored: mark}}
status: {size: 1}`},
		{"an earlier deletion leaves no trace", kindWidget, `
metadata: {deletionTimestamp: "2026-01-01T00:00:00Z", deletionGracePeriodSeconds: 0, finalizers: [foregroundDeletion, example.com/hold]}`, `
metadata: {finalizers: [example.com/hold], annotations: {cascade/restored: mark}}`},
		{"a pod is scheduled afresh", plan.KindPod,
			"spec: {nodeName: one, hostname: a, ephemeralContainers: [{name: debug}]}", marked + "spec: {hostname: a}"},
		{"a pod that was pinned stays so", plan.KindPod,
			`{metadata: {managedFields: [{fieldsV1: {"f:spec": {"f:nodeName": {}}}}]}, spec: {nodeName: one}}`, marked + "spec: {nodeName: one}"},
		{"what admission computed for a pod is computed again", plan.KindPod,
			"{metadata: {managedFields: [{manager: kubectl}]}, spec: {priority: 7, priorityClassName: usual, preemptionPolicy: Never, overhead: {cpu: 1}}}",
			marked + "spec: {}"},
		{"a pod's selector loses only what its label keys added", plan.KindPod, `
spec:
  topologySpreadConstraints:
  - matchLabelKeys: [tier, absent]
    labelSelector: {matchExpressions: [{key: app, operator: In, values: [a]}, {key: tier, operator: In, values: [b]}]}`, marked + `
spec:
  topologySpreadConstraints:
  - matchLabelKeys: [tier, absent]
    labelSelector: {matchExpressions: [{key: app, operator: In, values: [a]}]}`},
		{"a claim keeps its volume's name, but is not yet bound", plan.KindClaim, `
metadata: {annotations: {pv.kubernetes.io/bind-completed: "yes", pv.kubernetes.io/bound-by-controller: "yes", volume.kubernetes.io/selected-node: one}}
spec: {volumeName: disk}`, marked + "spec: {volumeName: disk}"},
		{"a token is issued anew", plan.KindSecret, `
metadata: {annotations: {kubernetes.io/service-account.uid: old}}
type: kubernetes.io/service-account-token
data: {token: b2xk, extra: eA==}`, marked + "type: kubernetes.io/service-account-token\ndata: {extra: eA==}"},
		{"another Secret keeps its token", plan.KindSecret, "data: {token: b2xk}", marked + "data: {token: b2xk}"},
		{"a custom kind of the same name is left alone", schema.GroupKind{Group: "example.com", Kind: "Pod"},
			"spec: {nodeName: one}", marked + "spec: {nodeName: one}"},
	} {
		got := parse(c.kind, c.from)
		clean(got, nil, "mark")
		if diff := cmp.Diff(parse(c.kind, c.want), got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", c.name, diff)
		}
	}
}

func TestAServiceGivesUpOnlyWhatIsTaken(t *testing.T) {
	const service = "spec: {clusterIP: 10.0.0.9, clusterIPs: [10.0.0.9], healthCheckNodePort: 3, ports: [{nodePort: 1}, {nodePort: 2}]}"
	for _, c := range []struct{ from, invalid, want string }{
		{service, "spec.clusterIPs", "spec: {healthCheckNodePort: 3, ports: [{nodePort: 1}, {nodePort: 2}]}"},
		{service, "spec.ports[1].nodePort", "spec: {clusterIP: 10.0.0.9, clusterIPs: [10.0.0.9], healthCheckNodePort: 3, ports: [{nodePort: 1}, {}]}"},
		{service, "spec.healthCheckNodePort", "spec: {clusterIP: 10.0.0.9, clusterIPs: [10.0.0.9], ports: [{nodePort: 1}, {nodePort: 2}]}"},
		{service, "spec.selector", service},
		{"spec: {clusterIP: None}", "spec.clusterIPs[0]", "spec: {clusterIP: None}"},
		{"spec: {ports: [{}]}", "spec.ports[0].nodePort", "spec: {ports: [{}]}"},
	} {
		got := parse(plan.KindService, c.from)
		said := giveUp(got, []string{c.invalid})
		if diff := cmp.Diff(parse(plan.KindService, c.want), got); diff != "" || (said == "") != (c.from == c.want) {
			t.Errorf("%s: it says %q (-want +got):\n%s", c.invalid, said, diff)
		}
	}
}

func TestStandingOfAVolume(t *testing.T) {
	const retain, wipe = corev1.PersistentVolumeReclaimRetain, corev1.PersistentVolumeReclaimDelete
	volume := func(policy corev1.PersistentVolumeReclaimPolicy, name string, uid types.UID) *corev1.PersistentVolume {
		spec := corev1.PersistentVolumeSpec{PersistentVolumeReclaimPolicy: policy}
		if name != "" {
			spec.ClaimRef = &corev1.ObjectReference{Namespace: "shop", Name: name, UID: uid}
		}
		return &corev1.PersistentVolume{Spec: spec}
	}
	going := volume(retain, "data", "old")
	going.DeletionTimestamp = &metav1.Time{}
	for _, c := range []struct {
		name   string
		volume *corev1.PersistentVolume
		want   standing
	}{
		{"retained", volume(retain, "data", "old"), released},
		{"bound to the restored claim", volume(wipe, "data", "new"), open},
		{"freed by hand", volume(retain, "", ""), open},
		{"reserved by hand", volume(retain, "data", ""), open},
		{"about to be wiped", volume(wipe, "data", "old"), lost},
		{"another claim's", volume(retain, "other", "other"), lost},
		{"being deleted", going, lost},
		{"gone", nil, lost},
	} {
		if got := standingOf(c.volume, deletion.ObjectRef{Namespace: "shop", Name: "data", UID: "old"}, "new"); got != c.want {
			t.Errorf("%s: got %d, want %d", c.name, got, c.want)
		}
	}
}
