package plan_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/cascade/cascade/service/cluster/reduce"
	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/plan"
	"github.com/cascade/cascade/service/plan/operators"
	"github.com/cascade/cascade/service/plan/plantest"
)

var now = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

// kinds are those of the tests' clusters, by the short names that the tables use.
var kinds = func() map[string]*plan.Resource {
	byShortName := map[string]*plan.Resource{}
	for namespaced, all := range map[bool]map[string]schema.GroupKind{
		true: {
			"cm": plan.KindConfigMap, "secret": plan.KindSecret, "sa": plan.KindServiceAccount, "pod": plan.KindPod, "pvc": plan.KindClaim,
			"svc": plan.KindService, "ep": plan.KindEndpoints, "slice": plan.KindEndpointSlice, "ing": plan.KindIngress,
			"deploy": plan.KindDeployment, "rs": plan.KindReplicaSet, "sts": plan.KindStatefulSet, "ds": plan.KindDaemonSet,
			"job": plan.KindJob, "cron": plan.KindCronJob, "role": plan.KindRole, "rb": plan.KindRoleBinding,
			"app": {Group: "argoproj.io", Kind: "Application"}, "set": {Group: "argoproj.io", Kind: "ApplicationSet"},
			"proj": {Group: "argoproj.io", Kind: "AppProject"}, "ks": {Group: "kustomize.toolkit.fluxcd.io", Kind: "Kustomization"},
			"hr": {Group: "helm.toolkit.fluxcd.io", Kind: "HelmRelease"}, "chart": {Group: "source.toolkit.fluxcd.io", Kind: "HelmChart"},
			"git": {Group: "source.toolkit.fluxcd.io", Kind: "GitRepository"}, "db": {Group: "postgresql.cnpg.io", Kind: "Database"},
			"es": {Group: "external-secrets.io", Kind: "ExternalSecret"}, "gadget": {Group: "example.com", Kind: "Gadget"},
			"netpol": plan.KindNetworkPolicy, "pdb": plan.KindDisruptionBudget, "quota": plan.KindResourceQuota,
			"pg": {Group: "postgresql.cnpg.io", Kind: "Cluster"}, "pooler": {Group: "postgresql.cnpg.io", Kind: "Pooler"},
			"gateway": {Group: "gateway.networking.k8s.io", Kind: "Gateway"}, "listeners": {Group: "gateway.networking.k8s.io", Kind: "ListenerSet"},
			"prometheus": {Group: "monitoring.coreos.com", Kind: "Prometheus"}, "alerts": {Group: "monitoring.coreos.com", Kind: "AlertmanagerConfig"},
			"pgrole": {Group: "postgresql.cnpg.io", Kind: "DatabaseRole"}, "pub": {Group: "postgresql.cnpg.io", Kind: "Publication"},
			"sub": {Group: "postgresql.cnpg.io", Kind: "Subscription"}, "store": {Group: "external-secrets.io", Kind: "SecretStore"},
			"issuer": {Group: "cert-manager.io", Kind: "Issuer"}, "cert": {Group: "cert-manager.io", Kind: "Certificate"},
			"oci": {Group: "source.toolkit.fluxcd.io", Kind: "OCIRepository"}, "artifact": {Group: "source.toolkit.fluxcd.io", Kind: "ExternalArtifact"},
			"hpa": plan.KindAutoscaler, "widget": {Group: "example.com", Kind: "Widget"},
		},
		false: {
			"ns": plan.KindNamespace, "node": plan.KindNode, "pv": plan.KindVolume, "ip": plan.KindIPAddress, "crd": plan.KindCRD,
			"api": plan.KindAPIService, "cr": plan.KindClusterRole, "crb": plan.KindClusterRoleBinding, "hook": plan.KindValidatingWebhooks,
			"vap": plan.KindAdmissionPolicy, "vapb": plan.KindAdmissionBinding, "flow": plan.KindFlowSchema,
			"sc": plan.KindStorageClass, "pc": plan.KindPriorityClass, "ic": plan.KindIngressClass,
			"cissuer": {Group: "cert-manager.io", Kind: "ClusterIssuer"},
			"cstore":  {Group: "external-secrets.io", Kind: "ClusterSecretStore"},
		},
	} {
		for short, kind := range all {
			plural, _ := meta.UnsafeGuessKindToResource(kind.WithVersion("v1"))
			byShortName[short] = &plan.Resource{GroupVersionResource: plural, Kind: kind.Kind, Namespaced: namespaced, Deletable: true, Collectable: true}
		}
	}
	return byShortName
}()

// cluster reads one object a line, and puts each through reduce as if it had come from an API server:
//
//	pod/web-1 <=rs/web <-cm/extra +example.com/hold terminating {metadata: {labels: {app: web}}}
//
// The first word is also its UID. Its namespace is "shop", unless one follows an @. "<=" adds a controller, which
// blocks, "<-" any other owner, and "+" a finalizer. An owner's apiVersion may follow a comma.
func cluster(t testing.TB, text string) *plantest.View {
	t.Helper()
	return fill(t, emptyCluster(), text)
}

func fill(t testing.TB, view *plantest.View, text string) *plantest.View {
	t.Helper()
	reducer := reduce.For(view.RuleSet)
	for _, line := range lines(text) {
		view.Put(parse(t, reducer, line))
	}
	return view
}

func emptyCluster() *plantest.View {
	view := &plantest.View{Graph: plan.NewGraph(), RuleSet: rules}
	for _, kind := range kinds {
		view.Served = append(view.Served, kind)
	}
	return view
}

func identify(id string) (kind *plan.Resource, namespace, name string) {
	short, name, _ := strings.Cut(id, "/")
	name, namespace, _ = strings.Cut(name, "@")
	if kinds[short].Namespaced {
		namespace = cmp.Or(namespace, "shop")
	}
	return kinds[short], namespace, name
}

func parse(t testing.TB, reducer *reduce.Reducer, line string) *plan.Object {
	t.Helper()
	head, body, _ := strings.Cut(line, "{")
	words, u := strings.Fields(head), &unstructured.Unstructured{Object: map[string]any{}}
	if body != "" {
		check(t, yaml.Unmarshal([]byte("{"+body), &u.Object))
	}
	kind, namespace, name := identify(words[0])
	u.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind))
	u.SetNamespace(namespace)
	u.SetName(name)
	u.SetUID(types.UID(words[0]))
	for _, word := range words[1:] {
		switch {
		case word == "terminating":
			u.SetDeletionTimestamp(&metav1.Time{Time: now})
		case word[0] == '+':
			u.SetFinalizers(append(u.GetFinalizers(), word[1:]))
		default:
			id, apiVersion, _ := strings.Cut(word[2:], ",")
			owner, _, name := identify(id)
			controls := strings.HasPrefix(word, "<=")
			u.SetOwnerReferences(append(u.GetOwnerReferences(), metav1.OwnerReference{
				APIVersion: cmp.Or(apiVersion, owner.GroupVersion().String()), Kind: owner.Kind, Name: name, UID: types.UID(id),
				Controller: &controls, BlockOwnerDeletion: &controls,
			}))
		}
	}
	readings := reducer.Readings(kind)
	reading := readings[len(readings)-1]
	if readings[0].FieldSelector == fmt.Sprint("type=", u.Object["type"]) {
		reading = readings[0]
	}
	var raw runtime.Object = u
	if reading.Form == reduce.Typed {
		encoded, err := json.Marshal(u)
		check(t, err)
		raw, _, err = scheme.Codecs.UniversalDeserializer().Decode(encoded, nil, nil)
		check(t, err)
	}
	return reading.Reduce(raw)
}

// example is one row of a table.
type example struct {
	name    string
	cluster string
	// rules is the content of an operators file.
	rules   string
	targets string
	policy  metav1.DeletionPropagation
	// adjust completes the input, or the view.
	adjust func(*plan.Input, *plantest.View)
	// items are as itemLines writes them, in any order. If empty they are not compared.
	items string
	// warnings are as warningLines writes them. They are always compared.
	warnings string
	// says is part of some message.
	says string
}

func (e example) input(t testing.TB) (*plantest.View, plan.Input) {
	t.Helper()
	view := emptyCluster()
	if e.rules != "" {
		path := filepath.Join(t.TempDir(), "operators.yaml")
		check(t, os.WriteFile(path, []byte(e.rules), 0o600))
		var err error
		view.RuleSet, err = operators.Load(path)
		check(t, err)
	}
	fill(t, view, e.cluster)
	in := plan.Input{Request: deletion.Request{PropagationPolicy: e.policy}, Targets: pick(view, e.targets), Now: now}
	if e.adjust != nil {
		e.adjust(&in, view)
	}
	return view, in
}

func (e example) plan(t testing.TB) deletion.Plan {
	t.Helper()
	made, err := plan.Make(e.input(t))
	check(t, err)
	return made
}

func run(t *testing.T, examples []example) {
	for _, e := range examples {
		t.Run(e.name, func(t *testing.T) {
			made := e.plan(t)
			if e.items != "" {
				wantLines(t, "items", itemLines(made.Items), e.items)
			}
			wantLines(t, "warnings", warningLines(made), e.warnings)
			messages := slices.Concat(
				deletion.Each(made.Items, func(item deletion.Item) string { return item.Message }),
				deletion.Each(made.Warnings, func(w deletion.Warning) string { return w.Message }))
			if all := strings.Join(messages, "\n"); !strings.Contains(all, e.says) {
				t.Errorf("no message says %q:\n%s", e.says, all)
			}
			for _, message := range messages {
				if !strings.HasSuffix(message, ".") || strings.Contains(message, "  ") || strings.Contains(message, ". ") {
					t.Errorf("not one sentence: %q", message)
				}
			}
			wantCausesFirst(t, made.Items)
			if diff := gocmp.Diff(made, e.plan(t)); diff != "" {
				t.Errorf("the same cluster gave another plan:\n%s", diff)
			}
		})
	}
}

func wantCausesFirst(t testing.TB, items []deletion.Item) {
	t.Helper()
	seen := map[types.UID]bool{}
	for _, item := range items {
		if seen[item.Object.UID] || slices.ContainsFunc(item.Via, func(uid types.UID) bool { return !seen[uid] }) {
			t.Fatalf("%s is listed twice, or before its causes %v", item.Object, item.Via)
		}
		seen[item.Object.UID] = true
	}
}

// itemLines writes "UID fate/reason", then whatever else the item says.
func itemLines(items []deletion.Item) []string {
	return deletion.Each(items, func(item deletion.Item) string {
		line := fmt.Sprintf("%s %s/%s", item.Object.UID, item.Fate, item.Reason)
		for _, cause := range item.Via {
			line += " <" + string(cause)
		}
		for _, wait := range item.WaitsOn {
			if wait.Object != nil {
				wait.Name = cmp.Or(string(wait.Object.UID), wait.Name)
			}
			line += fmt.Sprintf(" %s(%s)", wait.Type, wait.Name)
		}
		if item.Wave > 0 {
			line += fmt.Sprint(" wave=", item.Wave)
		}
		for i, set := range []bool{item.Uncertain, item.GoesLast, item.ReleaseFirst} {
			if set {
				line += []string{" uncertain", " last", " releaseFirst"}[i]
			}
		}
		return line
	})
}

// warningLines writes the code, with "!" for a danger, and the UIDs of the objects.
func warningLines(made deletion.Plan) []string {
	return deletion.Each(made.Warnings, func(w deletion.Warning) string {
		line := string(w.Code)
		if w.Severity == deletion.SeverityDanger {
			line += "!"
		}
		for _, o := range w.Objects {
			line += " " + string(o.UID)
		}
		return line
	})
}

func pick(view *plantest.View, ids string) []*plan.Object {
	return deletion.Each(strings.Fields(ids), func(id string) *plan.Object { return view.Get(types.UID(id)) })
}

func sweep(reasons ...deletion.Reason) func(*plan.Input, *plantest.View) {
	return func(in *plan.Input, _ *plantest.View) { in.Request.Sweep = reasons }
}

func deny(uid types.UID) func(*plan.Input, *plantest.View) {
	return func(in *plan.Input, _ *plantest.View) {
		verb := plan.VerbDelete
		if in.Request.PropagationPolicy == metav1.DeletePropagationOrphan {
			verb = plan.VerbRelease
		}
		in.Denied = map[types.UID]plan.Refusal{uid: {Verb: verb, Answer: "not on Fridays"}}
	}
}

func unreadable(short string) func(*plan.Input, *plantest.View) {
	return func(_ *plan.Input, view *plantest.View) {
		view.Unreadable = []plan.Unread{{Resource: kinds[short], GroupVersion: kinds[short].GroupVersion()}}
	}
}

func lines(text string) []string {
	return slices.DeleteFunc(deletion.Each(strings.Split(text, "\n"), strings.TrimSpace), func(line string) bool { return line == "" })
}

func wantLines(t testing.TB, what string, got []string, want string) {
	t.Helper()
	if diff := gocmp.Diff(slices.Sorted(slices.Values(lines(want))), slices.Sorted(slices.Values(got))); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// rules know the finalizers with which the tables hold objects, so that each row need not expect a warning of them.
var rules = operators.BuiltIn().With(plan.Rule{Handler: &plan.Handler{
	Operator: &plan.Operator{Name: "the test"}, Kind: plan.AnyKind, Finalizers: []string{"hold", "example.com/hold"},
}})

var reducer = reduce.For(rules)
